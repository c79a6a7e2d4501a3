import type { DescribeStateMachineOutput, SFN } from '@aws-sdk/client-sfn';
import { stepFunctionsClient } from '../../aws/clients.ts';
import { tolerate } from '../../aws/errors.ts';
import { asInput } from '../../aws/inputs.ts';
import { allPages } from '../../aws/paging.ts';
import type { Aws } from '../../aws/session.ts';
import { keyIdIn } from '../../catalog/key-names.ts';
import { blocks, when } from '../../catalog/terraform.ts';
import { textsAt } from '../../model/cloudtrail.ts';
import { holdsUnknown } from '../../model/definition.ts';
import { UserError } from '../../model/errors.ts';
import { isObject, type Json, own, type Properties, parseIfJson, stableText } from '../../model/json.ts';
import type { PropertyRule, Sides } from '../../model/rules.ts';
import { tagList } from '../../model/tags.ts';
import { asText, objectOf } from '../../model/values.ts';
import { keyUseThrough } from '../shared/conditions.ts';
import { entry } from '../shared/kind.ts';
import type { Provider } from '../shared/provider.ts';
import { textStoredAt } from '../shared/stored-text.ts';
import { initialTagList } from '../shared/tags.ts';
import { tagsFacet, type Writing } from '../table/facet.ts';
import { table } from '../table/table.ts';

const TYPE = 'AWS::StepFunctions::StateMachine';

const nameIn = (id: string): string => id.replace(/^arn:.*:stateMachine:/, '');

const arnOf = ({ partition, region, account }: Aws, id: string): string =>
  id.startsWith('arn:') ? id : `arn:${partition}:states:${region}:${account}:stateMachine:${id}`;

/** How Step Functions words a role that IAM has not spread yet. */
const NOT_SPREAD = /authorized to (assume the provided role|access the Log Destination|create managed-rule)/;

/** A definition is a program: `5` is not `"5"` in it, lists have an order, and half of a change may not be valid. */
const WHOLE_DEFINITION: PropertyRule = {
  unreadWhenAbsent: true,
  filled: true,
  filledFrom: 'DefinitionSubstitutions',
  canonical: (definition) => stableText(parseIfJson(definition)),
};

/** A value may hold the placeholder of another, so there are as many rounds as there are values. */
function substituted(text: string, substitutions: Json | undefined): string {
  const values = objectOf(substitutions);
  const once = (template: string): string =>
    template.replace(/\$\{([^{}]*)\}/g, (placeholder, key) => asText(own(values, key) ?? placeholder));
  return Object.keys(values).reduce(once, text);
}

/** Step Functions has only the finished text, which is compared under the property that declares it. */
function adjust({ desired, live }: Sides): Sides {
  const { DefinitionString: actual, ...others } = live;
  const property = desired.Definition === undefined ? 'DefinitionString' : 'Definition';
  const { [property]: declared, DefinitionSubstitutions } = desired;
  if (actual === undefined || declared === undefined) return { desired, live };
  const spelled = (text: Json): Json | undefined => (property === 'Definition' ? parseIfJson(text) : text);
  const shown = { ...others, [property]: spelled(actual) };
  if (holdsUnknown([declared, DefinitionSubstitutions])) return { desired, live: shown };
  return {
    desired: { ...desired, [property]: spelled(substituted(asText(declared), DefinitionSubstitutions)) },
    // They are checked as part of the definition.
    live: { ...shown, DefinitionSubstitutions },
  };
}

async function definitionOf(aws: Aws, desired: Properties): Promise<string> {
  const { Definition, DefinitionString = Definition, DefinitionS3Location, DefinitionSubstitutions } = desired;
  if (DefinitionString !== undefined) return substituted(asText(DefinitionString), DefinitionSubstitutions);
  if (!DefinitionS3Location) {
    throw new UserError('the state machine declares no Definition, DefinitionString or DefinitionS3Location');
  }
  const text = substituted(await textStoredAt(aws, DefinitionS3Location), DefinitionSubstitutions);
  // A file may be YAML, and Step Functions takes only JSON.
  return isObject(parseIfJson(text)) ? text : JSON.stringify((await import('yaml')).parse(text));
}

/** Without the right to decrypt it, the definition is left out. A machine that is being deleted is gone. */
async function describe(sfn: SFN, stateMachineArn: string): Promise<Partial<DescribeStateMachineOutput> | undefined> {
  const unreadable = ['KmsAccessDeniedException', 'KmsInvalidStateException'];
  const found = (await tolerate(unreadable, sfn.describeStateMachine({ stateMachineArn }))) ?? {
    ...(await sfn.describeStateMachine({ stateMachineArn, includedData: 'METADATA_ONLY' })),
    definition: undefined,
  };
  return found.status === 'DELETING' ? undefined : found;
}

/** One call, so that a new definition never runs under the old role. */
async function update(sfn: SFN, { aws, id, desired, live, target, values }: Writing): Promise<unknown> {
  const { LoggingConfiguration, TracingConfiguration, EncryptionConfiguration } = values;
  const isEdited = Object.keys(values).some((name) => name.startsWith('Definition'));
  // Another key encrypts the definition anew, so the call must bring one.
  const kept = isEdited ? undefined : (live.DefinitionString ?? live.Definition);
  return sfn.updateStateMachine(
    asInput({
      stateMachineArn: arnOf(aws, id),
      definition: isEdited || EncryptionConfiguration ? (kept ?? (await definitionOf(aws, desired))) : undefined,
      // It refuses a call that has neither this nor a definition.
      roleArn: target.RoleArn,
      LoggingConfiguration: LoggingConfiguration && { ...NO_LOGGING, ...objectOf(LoggingConfiguration) },
      TracingConfiguration: TracingConfiguration && { Enabled: false, ...objectOf(TracingConfiguration) },
      EncryptionConfiguration,
    }),
  );
}

const NO_LOGGING = { Level: 'OFF', IncludeExecutionData: false };

export const stateMachine: Provider = table<SFN>({
  type: TYPE,
  service: 'states',
  client: stepFunctionsClient,
  goneOn: 'StateMachineDoesNotExist',
  busyOn: ({ name, message }) => /^(StateMachineDeleting|ConflictException)$/.test(name) || NOT_SPREAD.test(message),
  name: { property: 'StateMachineName', maxLength: 80 },
  whenDeleted: { recreate: true, warning: 'its executions, versions and aliases are gone' },
  knowsEveryDefault: true,
  createdIn: 'creationDate',
  indexKey: nameIn,
  adjust,
  conditions: keyUseThrough('states'),
  harmless: { always: { TracingConfiguration: 'any value' } },
  events: {
    idsIn: (event) =>
      textsAt(
        event,
        'requestParameters.stateMachineArn',
        'requestParameters.resourceArn',
        'responseElements.stateMachineArn',
      ).filter((arn) => /:stateMachine:[^:]+$/.test(arn)),
  },
  terraform: {
    aws_sfn_state_machine: {
      type: TYPE,
      lacks: 'DefinitionSubstitutions',
      fields: {
        StateMachineName: 'name',
        StateMachineType: 'type',
        DefinitionString: 'definition',
        Definition: null,
        LoggingConfiguration: blocks('logging_configuration', {
          Destinations: when('log_destination', { CloudWatchLogsLogGroup: { LogGroupArn: 'log_destination' } }),
        }),
      },
    },
  },

  reads: ['DescribeStateMachine'],
  async describe(sfn, { aws, id }) {
    const found = await describe(sfn, arnOf(aws, id));
    if (!found) return undefined;
    const { definition, ...settings } = found;
    return {
      ...settings,
      Arn: found.stateMachineArn,
      DefinitionString: definition,
      StateMachineName: found.name,
      StateMachineType: found.type,
      StateMachineRevisionId: found.revisionId ?? 'INITIAL',
    };
  },
  facets: [
    { properties: { StateMachineName: { filled: true }, StateMachineType: { default: 'STANDARD' } } },
    {
      properties: {
        Definition: WHOLE_DEFINITION,
        // Its baseline is all that a definition from S3 can be compared with.
        DefinitionString: {
          ...WHOLE_DEFINITION,
          filledLater: true,
          movesWith: ['Definition', 'DefinitionS3Location', 'DefinitionSubstitutions'],
        },
        DefinitionSubstitutions: { unreadWhenAbsent: true },
        // Whoever can write the object could otherwise have a heal deploy it.
        DefinitionS3Location: { writeOnly: true },
        RoleArn: {},
        LoggingConfiguration: { default: NO_LOGGING },
        'LoggingConfiguration.Level': { default: 'OFF' },
        'LoggingConfiguration.IncludeExecutionData': { default: false },
        TracingConfiguration: { default: { Enabled: false } },
        'TracingConfiguration.Enabled': { default: false },
        // A key that nobody declared would hide the definition from every read.
        EncryptionConfiguration: {
          default: { Type: 'AWS_OWNED_KEY' },
          guarded: true,
          harm: (_desired, actual) =>
            objectOf(actual).KmsKeyId ? 'it changes how the definition and new executions are encrypted' : undefined,
        },
        'EncryptionConfiguration.KmsKeyId': { canonical: (key) => keyIdIn(asText(key)) },
        'EncryptionConfiguration.KmsDataKeyReusePeriodSeconds': { default: 300 },
      },
      calls: ['UpdateStateMachine'],
      actions: ['UpdateStateMachine', 'iam:PassRole', 'kms:DescribeKey', 'kms:GenerateDataKey'],
      write: update,
    },
    tagsFacet({
      calls: ['TagResource', 'UntagResource'],
      reads: ['ListTagsForResource'],
      get: async (sfn, { aws, id }) => (await sfn.listTagsForResource({ resourceArn: arnOf(aws, id) })).tags,
      set: (sfn, { aws, id }, tags) => sfn.tagResource(asInput({ resourceArn: arnOf(aws, id), tags: tagList(tags) })),
      remove: (sfn, { aws, id }, tagKeys) => sfn.untagResource({ resourceArn: arnOf(aws, id), tagKeys }),
    }),
  ],

  find: async (sfn, { aws, desired: { StateMachineName: name } }) =>
    name ? (await describe(sfn, arnOf(aws, asText(name))))?.stateMachineArn : undefined,
  create: {
    calls: ['CreateStateMachine'],
    async run(sfn, { aws, desired }) {
      const { RoleArn, LoggingConfiguration, TracingConfiguration, EncryptionConfiguration } = desired;
      // Step Functions answers a repeat of this call as it did the first.
      const { stateMachineArn } = await sfn.createStateMachine(
        asInput({
          ...{ RoleArn, LoggingConfiguration, TracingConfiguration, EncryptionConfiguration },
          name: desired.StateMachineName,
          type: desired.StateMachineType,
          definition: await definitionOf(aws, desired),
          tags: initialTagList(desired),
        }),
      );
      return asText(stateMachineArn);
    },
  },
  delete: {
    calls: ['DeleteStateMachine'],
    run: (sfn, { aws, id }) => sfn.deleteStateMachine({ stateMachineArn: arnOf(aws, id) }),
  },
  list: {
    actions: ['ListStateMachines'],
    async run(sfn) {
      const machines = await allPages(
        (nextToken?: string) => sfn.listStateMachines({ nextToken, maxResults: 1000 }),
        (page) => [page.stateMachines, page.nextToken],
      );
      return machines.map(({ stateMachineArn, name, creationDate: created }) =>
        entry(stateMachineArn, { name, created }),
      );
    },
  },
});
