import type { EventBridge, PutRuleRequest, Rule, RuleState } from '@aws-sdk/client-eventbridge';
import { eventBridgeClient } from '../../aws/clients.ts';
import { allPages } from '../../aws/paging.ts';
import type { Aws } from '../../aws/session.ts';
import { type Block, blocks, choice, type Field, firstOf, itself, pairs, partOf } from '../../catalog/terraform.ts';
import { type TrailEvent, textsAt } from '../../model/cloudtrail.ts';
import { type Properties, sortedSet } from '../../model/json.ts';
import type { PropertyRules } from '../../model/rules.ts';
import { tagList } from '../../model/tags.ts';
import { asText, optionalText } from '../../model/values.ts';
import { canonicalPattern, parseExactly } from '../shared/filter-pattern.ts';
import { anyValueOf } from '../shared/harmless.ts';
import { entry } from '../shared/kind.ts';
import type { Provider } from '../shared/provider.ts';
import { initialTagList } from '../shared/tags.ts';
import { tagsFacet } from '../table/facet.ts';
import { table } from '../table/table.ts';
import { busIn, busNameOf, DEFAULT_BUS, idOf, placeOf, type RulePlace, shortIdOf } from './rule-id.ts';
import { readTargets, removeAllTargets, targetRules, writeTargets } from './targets.ts';

const TYPE = 'AWS::Events::Rule';

/** What PutRule sets. A second trigger is one more way to invoke the targets, and a role lends its access. */
const settings: PropertyRules = {
  Description: {},
  EventPattern: { canonical: canonicalPattern, guarded: true },
  RoleArn: { guarded: true },
  ScheduleExpression: { guarded: true },
  State: { default: 'ENABLED' },
};

const isEarly = ({ name, message }: Error): boolean =>
  name === 'ConcurrentModificationException' || /cannot be assumed by principal/.test(message);

const declaredPlace = (aws: Aws, { Name, EventBusName }: Properties): RulePlace => ({
  Name: asText(Name),
  EventBusName: busIn(aws, asText(EventBusName)),
});

/** PutRule clears whatever it is not given, so every setting is sent each time. */
const ruleRequest = (place: RulePlace, rule: Properties): PutRuleRequest => ({
  ...place,
  Description: asText(rule.Description),
  EventPattern: optionalText(rule.EventPattern),
  RoleArn: optionalText(rule.RoleArn),
  ScheduleExpression: optionalText(rule.ScheduleExpression),
  State: optionalText<RuleState>(rule.State) ?? 'ENABLED',
});

function stateOf({ Name, Arn, Description, RoleArn, ScheduleExpression, State, ...found }: Rule, id: string): object {
  const [{ EventBusName }, EventPattern] = [placeOf(id), parseExactly(found.EventPattern)];
  return { Name, RuleName: Name, Arn, Description, RoleArn, ScheduleExpression, State, EventBusName, EventPattern };
}

/** The rules on these buses, by id. */
async function rulesOn(events: EventBridge, buses: string[]): Promise<Map<string, Rule>> {
  const listed = new Map<string, Rule>();
  for (const EventBusName of buses) {
    const rules = await allPages(
      (NextToken?: string) => events.listRules({ EventBusName, NextToken, Limit: 100 }),
      (page) => [page.Rules, page.NextToken],
    );
    for (const found of rules) listed.set(idOf({ Name: asText(found.Name), EventBusName }), found);
  }
  return listed;
}

function idsIn(event: TrailEvent): string[] {
  const [EventBusName = DEFAULT_BUS] = textsAt(event, 'requestParameters.eventBusName');
  const named = textsAt(event, 'requestParameters.name', 'requestParameters.rule');
  const tagged = textsAt(event, 'requestParameters.resourceARN').filter((arn) => arn.includes(':rule/'));
  return [...named.map((Name) => idOf({ Name, EventBusName })), ...tagged].map(shortIdOf);
}

const ruleId = (name: string) => (block: Block) =>
  `${/(^|\/)default$|^$/.test(asText(block.event_bus_name)) ? '' : `${block.event_bus_name}|`}${block[name]}`;

const eventTarget: Field = itself({
  Id: 'target_id',
  AppSyncParameters: 'appsync_target',
  BatchParameters: blocks('batch_target', {
    ArrayProperties: { Size: 'array_size' },
    RetryStrategy: { Attempts: 'job_attempts' },
  }),
  EcsParameters: blocks('ecs_target', {
    NetworkConfiguration: {
      AwsVpcConfiguration: blocks('network_configuration', {
        AssignPublicIp: choice('assign_public_ip', 'ENABLED', 'DISABLED'),
      }),
    },
    PlacementStrategies: 'ordered_placement_strategy',
    ReferenceId: null,
    TagList: pairs('tags'),
  }),
  HttpParameters: 'http_target',
  InputTransformer: blocks('input_transformer', { InputPathsMap: 'input_paths' }),
  KinesisParameters: 'kinesis_target',
  RedshiftDataParameters: blocks('redshift_target', { SecretManagerArn: 'secrets_manager_arn', Sqls: null }),
  RunCommandParameters: { RunCommandTargets: 'run_command_targets' },
  SageMakerPipelineParameters: 'sagemaker_pipeline_target',
  SqsParameters: 'sqs_target',
});

export const rule: Provider = table<EventBridge>({
  type: TYPE,
  service: 'events',
  client: eventBridgeClient,
  goneOn: 'ResourceNotFoundException',
  busyOn: isEarly,
  knowsEveryDefault: true,
  verbatim: true,
  name: { property: 'Name', maxLength: 64 },
  whenDeleted: { recreate: true, warning: 'events from while it was gone were not delivered' },
  knownByName: true,
  indexKey: shortIdOf,
  events: {
    idsIn,
    calls: { PutRule: [...Object.keys(settings), 'Tags'], EnableRule: ['State'], DisableRule: ['State'] },
  },
  harmless: { always: anyValueOf('Description') },
  terraform: {
    aws_cloudwatch_event_rule: {
      type: TYPE,
      id: ruleId('name'),
      fields: { State: firstOf('state', choice('is_enabled', 'ENABLED', 'DISABLED')) },
    },
    aws_cloudwatch_event_target: partOf(TYPE, ruleId('rule'))({ Targets: eventTarget }),
  },

  reads: ['DescribeRule', 'ListRules'],
  describe: async (events, { id }) => stateOf(await events.describeRule(placeOf(id)), id),
  async describeMany(events, subjects) {
    const listed = await rulesOn(events, sortedSet(subjects.map(({ id }) => placeOf(id).EventBusName)));
    const states = subjects.map(({ id }) => {
      const found = listed.get(idOf(placeOf(id)));
      return [id, found && stateOf(found, id)] as const;
    });
    return new Map(states);
  },
  facets: [
    {
      properties: {
        EventBusName: { default: DEFAULT_BUS, canonical: (bus) => busNameOf(asText(bus)) },
        Name: { filled: true },
      },
    },
    // Targets come first, so that a rule which is switched back on does not fire at the wrong ones.
    {
      properties: targetRules,
      reads: ['ListTargetsByRule'],
      read: async (_events, { aws, id }) => ({ Targets: await readTargets(aws, placeOf(id)) }),
      calls: ['PutTargets', 'RemoveTargets'],
      write: (_events, at) => writeTargets(at.aws, placeOf(at.id), at),
    },
    {
      properties: settings,
      actions: ['EnableRule', 'PutRule', 'iam:PassRole'],
      write(events, { id, values, target, live }) {
        const request = ruleRequest(placeOf(id), target);
        const enables =
          Object.keys(values).join() === 'State' && live.State === 'DISABLED' && request.State === 'ENABLED';
        // The narrower call cannot overwrite a change to another setting, and is all that Setpoint may do to its own rules.
        return enables ? events.enableRule(placeOf(id)) : events.putRule(request);
      },
    },
    tagsFacet({
      reads: ['ListTagsForResource'],
      get: async (events, { live }) => (await events.listTagsForResource({ ResourceARN: asText(live.Arn) })).Tags,
      calls: ['TagResource', 'UntagResource'],
      set: (events, { live }, tags) => events.tagResource({ ResourceARN: asText(live.Arn), Tags: tagList(tags) }),
      remove: (events, { live }, TagKeys) => events.untagResource({ ResourceARN: asText(live.Arn), TagKeys }),
    }),
  ],

  async find(events, { aws, desired }) {
    const place = declaredPlace(aws, desired);
    return (await events.describeRule(place)) && idOf(place);
  },
  create: {
    calls: ['PutRule'],
    async run(events, { aws, desired }) {
      const place = declaredPlace(aws, desired);
      await events.putRule({ ...ruleRequest(place, desired), Tags: initialTagList(desired) });
      return idOf(place);
    },
  },
  delete: {
    calls: ['DeleteRule'],
    // EventBridge refuses to delete a rule that has targets.
    run: (events, { aws, id }) => removeAllTargets(aws, placeOf(id)).then(() => events.deleteRule(placeOf(id))),
  },
  list: {
    actions: ['ListEventBuses'],
    async run(events) {
      const buses = await allPages(
        (NextToken?: string) => events.listEventBuses({ Limit: 100, NextToken }),
        (page) => [page.EventBuses?.map(({ Name = DEFAULT_BUS }) => Name), page.NextToken],
      );
      const rules = [...(await rulesOn(events, buses))];
      return rules.map(([id, { Name, ManagedBy }]) => entry(id, { name: Name, isDefault: Boolean(ManagedBy) }));
    },
  },
});
