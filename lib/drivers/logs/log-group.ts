import type { CloudWatchLogs, LogGroup, ResourcePolicy } from '@aws-sdk/client-cloudwatch-logs';
import { hasCode, tolerate } from '../../aws/errors.ts';
import { allPages, inChunks } from '../../aws/paging.ts';
import { type Aws, lazyClient } from '../../aws/session.ts';
import { partOf } from '../../catalog/terraform.ts';
import { textsAt } from '../../model/cloudtrail.ts';
import { SECOND_MS } from '../../model/duration.ts';
import { UserError } from '../../model/errors.ts';
import { asList, isObject, type Json, parseIfJson } from '../../model/json.ts';
import type { PropertyRule, Sides } from '../../model/rules.ts';
import { asText, isOn, optionalText } from '../../model/values.ts';
import { checkAlias, withAliasResolved } from '../kms/key-names.ts';
import { BY_CREATION_TIME, isoTime } from '../shared/creation-time.ts';
import { removalHarm } from '../shared/guarded-policy.ts';
import { anyValueOf } from '../shared/harmless.ts';
import { entry } from '../shared/kind.ts';
import type { Provider } from '../shared/provider.ts';
import { initialTags } from '../shared/tags.ts';
import { type At, tagsFacet } from '../table/facet.ts';
import { table } from '../table/table.ts';
import { FILTERS, subscriptionFilters } from './subscription-filters.ts';

const TYPE = 'AWS::Logs::LogGroup';
const GONE = 'ResourceNotFoundException';
const ID_FIELDS = ['logGroupName', 'logGroupIdentifier', 'resourceArn', 'resourceIdentifier'];

const logsClient = lazyClient(async () => (await import('@aws-sdk/client-cloudwatch-logs')).CloudWatchLogs);

/** The ARN that calls take. The one that templates get ends in `:*`. */
const arnOf = ({ partition, region, account }: Aws, name: string): string =>
  `arn:${partition}:logs:${region}:${account}:log-group:${name}`;

/** Another change to the group is under way, or a new key or its policy has not reached CloudWatch Logs. */
const isEarly = (error: Error): boolean =>
  hasCode(error, 'OperationAbortedException') || /KMS key does not exist or is not allowed/i.test(error.message);

/** A log group's name, from its name or either form of its ARN. Undefined for the ARN of anything else. */
const nameIn = (id: string): string | undefined => (id.startsWith('arn:') ? /:log-group:([^:]+)/.exec(id)?.[1] : id);

/** A prefix matches longer names too, but the listing is sorted, so only its first entry can be the one. */
async function describeGroup(logs: CloudWatchLogs, name: string): Promise<LogGroup | undefined> {
  const [first] = await allPages(
    (nextToken: string | undefined) => logs.describeLogGroups({ logGroupNamePrefix: name, limit: 1, nextToken }),
    ({ logGroups, nextToken }) => [logGroups, logGroups?.length ? undefined : nextToken],
  );
  return first?.logGroupName === name ? first : undefined;
}

/** The policies that belong to log groups, as opposed to the account: one group's, or all. */
function resourcePolicies(logs: CloudWatchLogs, resourceArn?: string): Promise<ResourcePolicy[]> {
  return allPages(
    (nextToken: string | undefined) =>
      logs.describeResourcePolicies({ policyScope: 'RESOURCE', resourceArn, nextToken }),
    (page) => [page.resourcePolicies, page.nextToken],
  );
}

const resourcePolicyOf = async (logs: CloudWatchLogs, { aws, id }: At): Promise<ResourcePolicy | undefined> =>
  (await tolerate(GONE, resourcePolicies(logs, arnOf(aws, id))))?.[0];

async function indexPoliciesOf(logs: CloudWatchLogs, name: string): Promise<Json[]> {
  const indexPolicies = await allPages(
    (nextToken: string | undefined) => logs.describeIndexPolicies({ logGroupIdentifiers: [name], nextToken }),
    (page) => [page.indexPolicies, page.nextToken],
  );
  // A group with no policy of its own shows the account's.
  const own = indexPolicies.filter(({ source }) => source !== 'ACCOUNT');
  return own.map(({ policyDocument }) => parseIfJson(policyDocument) ?? null);
}

const listGroups = (logs: CloudWatchLogs, logGroupIdentifiers?: string[]): Promise<LogGroup[]> =>
  allPages(
    (nextToken?: string) => logs.describeLogGroups({ logGroupIdentifiers, nextToken }),
    (page) => [page.logGroups, page.nextToken],
  );

const stateOf = (group: LogGroup, policy: ResourcePolicy | undefined): object => ({
  Arn: group.arn,
  BearerTokenAuthenticationEnabled: group.bearerTokenAuthenticationEnabled || undefined,
  CreatedAt: isoTime(group.creationTime),
  DeletionProtectionEnabled: group.deletionProtectionEnabled || undefined,
  KmsKeyId: group.kmsKeyId,
  LogGroupClass: group.logGroupClass,
  LogGroupName: group.logGroupName,
  ResourcePolicyDocument: parseIfJson(policy?.policyDocument),
  RetentionInDays: group.retentionInDays,
});

/** An empty document stands for none. */
const documentIn = (value: Json | undefined): string => asText(value).replace(/^\s*\{\s*\}\s*$/, '');

/** Protection that may be added unasked, but is not taken away unasked. */
const protection = (loss: string): PropertyRule => ({ harm: (desired) => (desired === undefined ? loss : undefined) });

/** Templates have both `Statement` and `statement`: CDK has written each. */
function withLowerFirstKeys(value: Json): Json {
  if (Array.isArray(value)) return value.map(withLowerFirstKeys);
  if (!isObject(value)) return value;
  const lowerFirst = (key: string): string => key.charAt(0).toLowerCase() + key.slice(1);
  return Object.fromEntries(
    Object.entries(value).map(([key, member]) => [lowerFirst(key), withLowerFirstKeys(member ?? null)]),
  );
}

/** In the delivery class, AWS fixes the retention. */
const withoutFixedRetention = ({ desired, live }: Sides): Sides =>
  live.LogGroupClass === 'DELIVERY' && desired.RetentionInDays === undefined
    ? { desired, live: { ...live, RetentionInDays: undefined } }
    : { desired, live };

export const logGroup: Provider = table<CloudWatchLogs>({
  type: TYPE,
  service: 'logs',
  client: logsClient,
  // Only the listing says that a group is gone. Other calls give the same error for a policy that it lacks.
  goneOn: [],
  busyOn: isEarly,
  knowsEveryDefault: true,
  verbatim: true,
  settlesInMs: 30 * SECOND_MS,
  name: { property: 'LogGroupName', maxLength: 512 },
  whenDeleted: { recreate: true, warning: 'its log events are gone' },
  ...BY_CREATION_TIME,
  lifecycleProperties: [FILTERS],
  adjust: (sides) => withAliasResolved(withoutFixedRetention(sides), ['KmsKeyId']),
  events: {
    idsIn: (event) =>
      textsAt(event, ...ID_FIELDS.map((field) => `requestParameters.${field}`)).flatMap((id) => nameIn(id) ?? []),
  },
  stubbed: [
    'BearerTokenAuthenticationEnabled',
    'DataProtectionPolicy',
    'DeletionProtectionEnabled',
    'FieldIndexPolicies',
    'KmsKeyId',
  ],
  harmless: {
    always: { ...anyValueOf('RetentionInDays'), DeletionProtectionEnabled: [true] },
    whenNew: anyValueOf('LogGroupName', 'LogGroupClass'),
  },
  terraform: {
    aws_cloudwatch_log_group: {
      type: TYPE,
      lacks: 'BearerTokenAuthenticationEnabled',
      fields: { LogGroupName: 'name' },
    },
    aws_cloudwatch_log_data_protection_policy: partOf(
      TYPE,
      'log_group_name',
    )({ DataProtectionPolicy: 'policy_document' }),
    aws_cloudwatch_log_index_policy: partOf(TYPE, 'log_group_name')({ FieldIndexPolicies: 'policy_document' }),
    aws_cloudwatch_log_resource_policy: {
      of: TYPE,
      owner: ({ resource_arn: arn }) => asText(arn).split(':')[6],
      place: 'resource_arn',
      when: 'resource_arn',
      fields: { ResourcePolicyDocument: 'policy_document' },
    },
  },

  reads: ['DescribeLogGroups', 'DescribeResourcePolicies'],
  async describe(logs, at) {
    const group = await describeGroup(logs, at.id);
    return group && stateOf(group, await resourcePolicyOf(logs, at));
  },
  async describeMany(logs, subjects) {
    const groups: LogGroup[] = [];
    for (const names of inChunks([...new Set(subjects.map(({ id }) => id))], 50))
      groups.push(...(await listGroups(logs, names)));
    const policies = new Map(
      (await resourcePolicies(logs)).map((policy) => [nameIn(policy.resourceArn ?? ''), policy]),
    );
    return new Map(groups.map((group) => [group.logGroupName, stateOf(group, policies.get(group.logGroupName))]));
  },
  // What protects the events comes before what lets them in.
  facets: [
    { properties: { LogGroupClass: { default: 'STANDARD', createOnly: true }, LogGroupName: { filled: true } } },
    {
      properties: { KmsKeyId: protection('new log events would no longer be encrypted with the key') },
      reads: ['kms:DescribeKey'],
      read: (_logs, { aws, desired, live }) => checkAlias(aws, desired.KmsKeyId, live.KmsKeyId),
      calls: ['AssociateKmsKey', 'DisassociateKmsKey'],
      write: (logs, { id: logGroupName, target: { KmsKeyId: key } }) =>
        key ? logs.associateKmsKey({ logGroupName, kmsKeyId: asText(key) }) : logs.disassociateKmsKey({ logGroupName }),
    },
    {
      properties: {
        DataProtectionPolicy: {
          ...protection('sensitive data would no longer be masked'),
          canonical: withLowerFirstKeys,
        },
        'DataProtectionPolicy.configuration': {},
        'DataProtectionPolicy.configuration.customDataIdentifier': {},
        'DataProtectionPolicy.description': {},
      },
      reads: ['GetDataProtectionPolicy'],
      unsetOn: GONE,
      read: async (logs, { id: logGroupIdentifier }) => ({
        DataProtectionPolicy: parseIfJson((await logs.getDataProtectionPolicy({ logGroupIdentifier })).policyDocument),
      }),
      calls: ['PutDataProtectionPolicy', 'DeleteDataProtectionPolicy'],
      async write(logs, { id: logGroupIdentifier, target }) {
        const policyDocument = documentIn(target.DataProtectionPolicy);
        if (policyDocument) await logs.putDataProtectionPolicy({ logGroupIdentifier, policyDocument });
        else await tolerate(GONE, logs.deleteDataProtectionPolicy({ logGroupIdentifier }));
      },
    },
    {
      properties: { DeletionProtectionEnabled: protection('the log group could then be deleted') },
      calls: ['PutLogGroupDeletionProtection'],
      write: (logs, { id: logGroupIdentifier, target: { DeletionProtectionEnabled: on } }) =>
        logs.putLogGroupDeletionProtection({ logGroupIdentifier, deletionProtectionEnabled: isOn(on) }),
    },
    {
      properties: {
        // By default events are kept for ever, so any retention deletes some.
        RetentionInDays: {
          guarded: true,
          harm: (desired, actual) =>
            Number(desired ?? Infinity) < Number(actual ?? Infinity)
              ? 'a shorter retention deletes log events'
              : undefined,
        },
      },
      calls: ['PutRetentionPolicy', 'DeleteRetentionPolicy'],
      write: (logs, { id: logGroupName, target: { RetentionInDays: days } }) =>
        days
          ? logs.putRetentionPolicy({ logGroupName, retentionInDays: Number(days) })
          : logs.deleteRetentionPolicy({ logGroupName }),
    },
    {
      properties: { BearerTokenAuthenticationEnabled: { guarded: true } },
      calls: ['PutBearerTokenAuthentication'],
      write: (logs, { id: logGroupIdentifier, target: { BearerTokenAuthenticationEnabled: on } }) =>
        logs.putBearerTokenAuthentication({ logGroupIdentifier, bearerTokenAuthenticationEnabled: isOn(on) }),
    },
    {
      properties: { ResourcePolicyDocument: { guarded: true, harm: removalHarm } },
      calls: ['PutResourcePolicy', 'DeleteResourcePolicy'],
      async write(logs, at) {
        const current = await resourcePolicyOf(logs, at);
        const revision = { resourceArn: arnOf(at.aws, at.id), expectedRevisionId: current?.revisionId };
        const policyDocument = documentIn(at.target.ResourcePolicyDocument);
        if (policyDocument) await logs.putResourcePolicy({ ...revision, policyDocument });
        else if (current) await tolerate(GONE, logs.deleteResourcePolicy(revision));
      },
    },
    {
      properties: { FieldIndexPolicies: {} },
      reads: ['DescribeIndexPolicies'],
      // Only the standard class has indexes.
      read: async (logs, { id, live: { LogGroupClass = 'STANDARD' } }) =>
        LogGroupClass === 'STANDARD' ? { FieldIndexPolicies: await indexPoliciesOf(logs, id) } : {},
      calls: ['PutIndexPolicy', 'DeleteIndexPolicy'],
      async write(logs, { id: logGroupIdentifier, target }) {
        const [policy, ...more] = asList(target.FieldIndexPolicies);
        if (more.length > 0)
          throw new UserError(`${logGroupIdentifier} can have only one of FieldIndexPolicies: merge them`);
        if (policy) await logs.putIndexPolicy({ logGroupIdentifier, policyDocument: asText(policy) });
        else await tolerate(GONE, logs.deleteIndexPolicy({ logGroupIdentifier }));
      },
    },
    subscriptionFilters,
    tagsFacet({
      reads: ['ListTagsForResource'],
      get: async (logs, { aws, id }) => (await logs.listTagsForResource({ resourceArn: arnOf(aws, id) })).tags,
      calls: ['TagResource', 'UntagResource', 'TagLogGroup', 'UntagLogGroup'],
      actions: ['TagResource', 'UntagResource'],
      set: (logs, { aws, id }, tags) => logs.tagResource({ resourceArn: arnOf(aws, id), tags }),
      remove: (logs, { aws, id }, tagKeys) => logs.untagResource({ resourceArn: arnOf(aws, id), tagKeys }),
    }),
  ],

  find: async (logs, { desired }) => (await describeGroup(logs, asText(desired.LogGroupName)))?.logGroupName,
  create: {
    calls: ['CreateLogGroup'],
    // A data protection policy sets up the delivery of its findings in the caller's name.
    actions: ['CreateLogGroup', 'CreateLogDelivery'],
    async run(logs, { desired }) {
      const logGroupName = asText(desired.LogGroupName);
      await logs.createLogGroup({
        logGroupName,
        deletionProtectionEnabled: isOn(desired.DeletionProtectionEnabled) || undefined,
        kmsKeyId: optionalText(desired.KmsKeyId),
        logGroupClass: optionalText(desired.LogGroupClass),
        tags: initialTags(desired),
      });
      return logGroupName;
    },
  },
  // Deletion protection stays on: a group that has it is not deleted.
  delete: {
    calls: ['DeleteLogGroup'],
    // A subscription filter is a resource of its own.
    actions: ['DeleteLogGroup', 'DeleteSubscriptionFilter', 'PutSubscriptionFilter', 'iam:PassRole'],
    run: (logs, { id }) => tolerate(GONE, logs.deleteLogGroup({ logGroupName: id })),
  },
  list: {
    run: async (logs) =>
      (await listGroups(logs)).map(({ logGroupName: name, creationTime }) =>
        entry(name, {
          name,
          created: creationTime ? new Date(creationTime) : undefined,
          // Only AWS can start a name this way, with no slash in front.
          isDefault: name?.startsWith('aws/'),
        }),
      ),
  },
});
