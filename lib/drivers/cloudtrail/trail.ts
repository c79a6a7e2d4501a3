import type { CloudTrail, Trail, UpdateTrailRequest } from '@aws-sdk/client-cloudtrail';
import { cloudTrailClient } from '../../aws/clients.ts';
import { tolerate } from '../../aws/errors.ts';
import { keyIdIn } from '../../catalog/key-names.ts';
import { textsAt } from '../../model/cloudtrail.ts';
import { SECOND_MS } from '../../model/duration.ts';
import type { Json, Properties } from '../../model/json.ts';
import type { PropertyRules, Sides } from '../../model/rules.ts';
import { tagList } from '../../model/tags.ts';
import type { Update } from '../../model/update.ts';
import { asProperties, asText, isOn } from '../../model/values.ts';
import { checkAlias, withAliasResolved } from '../kms/key-names.ts';
import { linkedRoleFor } from '../shared/conditions.ts';
import { entry } from '../shared/kind.ts';
import { ONLY_COMPARED } from '../shared/only-compared.ts';
import type { Provider } from '../shared/provider.ts';
import { declares } from '../shared/reads.ts';
import { unlessFound } from '../shared/repeats.ts';
import { initialTagList } from '../shared/tags.ts';
import { tagsFacet } from '../table/facet.ts';
import { table } from '../table/table.ts';
import { selectorRules, withOneKindOfSelector, writeSelectors } from './selectors.ts';

const TYPE = 'AWS::CloudTrail::Trail';

/** What CreateTrail and UpdateTrail set. */
const settings: PropertyRules = {
  CloudWatchLogsLogGroupArn: { canonical: (arn) => asText(arn).replace(/:\*$/, '') },
  CloudWatchLogsRoleArn: {},
  EnableLogFileValidation: { default: false },
  // Not guarded: a trail that CloudFormation made without this property can have it off.
  IncludeGlobalServiceEvents: { default: true },
  IsMultiRegionTrail: { default: false },
  IsOrganizationTrail: { default: false },
  KMSKeyId: { canonical: keyIdIn },
  RecursiveLogging: { default: true, guarded: true },
  S3BucketName: {},
  S3KeyPrefix: {},
  SnsTopicName: {},
};

const LOGS_PAIR = ['CloudWatchLogsLogGroupArn', 'CloudWatchLogsRoleArn'];

type Settings = Omit<UpdateTrailRequest, 'Name'>;

/** Empty text clears a setting. */
const toRequest = (trail: Properties, names: string[]): Settings =>
  Object.fromEntries(
    names.filter((name) => name in settings).map((name) => [name.replace('KMSKeyId', 'KmsKeyId'), trail[name] ?? '']),
  );

/** CloudTrail takes the log group and its role only together, and clears them only together. */
function changedSettings({ changed, target }: Update): Settings {
  const request = toRequest(target, [...changed]);
  if (!LOGS_PAIR.some((name) => changed.has(name))) return request;
  const isCleared = LOGS_PAIR.some((name) => changed.has(name) && !target[name]);
  return { ...request, ...toRequest(isCleared ? {} : target, LOGS_PAIR) };
}

function fromTrail(trail: Trail): Properties {
  const read = asProperties({
    ...trail,
    EnableLogFileValidation: trail.LogFileValidationEnabled,
    KMSKeyId: trail.KmsKeyId,
    SnsTopicName: trail.SnsTopicARN || trail.SnsTopicName,
  });
  return {
    ...Object.fromEntries(Object.entries(read).filter(([name, value]) => name in settings && value !== '')),
    ...asProperties({ TrailName: trail.Name, Arn: trail.TrailARN, SnsTopicArn: trail.SnsTopicARN || undefined }),
  };
}

/** A topic is given by name or by ARN. A bare name means one in the trail's own account and region. */
function withTopicArns({ desired, live }: Sides): Sides {
  const [, partition, , region, account] = asText(live.Arn).split(':');
  if (!account || typeof desired.SnsTopicName !== 'string') return { desired, live };
  const arnOf = (topic: Json | undefined): Json | undefined =>
    topic && !asText(topic).startsWith('arn:') ? `arn:${partition}:sns:${region}:${account}:${topic}` : topic;
  const actual = arnOf(live.SnsTopicArn || live.SnsTopicName);
  return {
    desired,
    live: { ...live, SnsTopicName: actual === arnOf(desired.SnsTopicName) ? desired.SnsTopicName : actual },
  };
}

/** CloudTrail tries the bucket and the log group at once, when a new policy or role may not have spread yet. */
const isEarly = ({ name, message }: Error): boolean =>
  name === 'ConflictException' ||
  name === 'InsufficientS3BucketPolicyException' ||
  (name.startsWith('InvalidCloudWatchLogs') && /access denied/i.test(message));

const nameIn = (nameOrArn: string): string => nameOrArn.replace(/^arn:.*?:trail\//, '');

export const trail: Provider = table<CloudTrail>({
  type: TYPE,
  service: 'cloudtrail',
  client: cloudTrailClient,
  goneOn: 'TrailNotFoundException',
  busyOn: isEarly,
  knowsEveryDefault: true,
  verbatim: true,
  settlesInMs: 30 * SECOND_MS,
  name: { property: 'TrailName', maxLength: 128 },
  whenDeleted: { recreate: true, warning: 'nothing was logged while it was gone' },
  knownByName: true,
  indexKey: nameIn,
  adjust: (sides) => withAliasResolved(withTopicArns(withOneKindOfSelector(sides)), ['KMSKeyId']),
  events: {
    calls: {
      PutEventSelectors: ['EventSelectors', 'AdvancedEventSelectors'],
      PutInsightSelectors: ['InsightSelectors'],
    },
    idsIn: (event) =>
      textsAt(event, 'requestParameters.name', 'requestParameters.trailName', 'requestParameters.resourceId')
        .map(nameIn)
        // Event data stores, channels and dashboards are tagged by the same calls.
        .filter((name) => !name.startsWith('arn:')),
  },
  conditions: linkedRoleFor('cloudtrail.amazonaws.com'),
  stubbed: ['InsightSelectors'],
  harmless: { always: { EnableLogFileValidation: [true] } },
  terraform: {
    aws_cloudtrail: {
      type: TYPE,
      lacks: 'AggregationConfigurations InsightSelectors.EventCategories RecursiveLogging',
      id: 'name',
      fields: {
        CloudWatchLogsLogGroupArn: 'cloud_watch_logs_group_arn',
        IsLogging: 'enable_logging',
        TrailName: 'name',
      },
    },
  },

  reads: ['GetEventSelectors', 'GetInsightSelectors', 'GetTrail', 'GetTrailStatus', 'kms:DescribeKey'],
  async describe(cloudTrail, at) {
    const TrailName = at.id;
    const { Trail: found = {} } = await cloudTrail.getTrail({ Name: TrailName });
    const [{ IsLogging }, { EventSelectors, AdvancedEventSelectors }, insights, key] = await Promise.all([
      cloudTrail.getTrailStatus({ Name: TrailName }),
      cloudTrail.getEventSelectors({ TrailName }),
      declares(at, 'InsightSelectors') && found.HasInsightSelectors
        ? tolerate('InsightNotEnabledException', cloudTrail.getInsightSelectors({ TrailName }))
        : undefined,
      checkAlias(at.aws, at.desired.KMSKeyId, found.KmsKeyId),
    ]);
    const InsightSelectors = insights?.InsightSelectors;
    return { ...fromTrail(found), ...key, IsLogging, EventSelectors, AdvancedEventSelectors, InsightSelectors };
  },
  facets: [
    { properties: { TrailName: { filled: true } } },
    {
      properties: settings,
      calls: ['UpdateTrail'],
      actions: [
        ...['UpdateTrail', 'iam:GetRole', 'iam:PassRole'],
        ...['organizations:DescribeOrganization', 'organizations:ListAWSServiceAccessForOrganization'],
      ],
      write: (cloudTrail, at) => cloudTrail.updateTrail({ Name: at.id, ...changedSettings(at) }),
    },
    {
      properties: selectorRules,
      actions: ['PutEventSelectors', 'PutInsightSelectors'],
      write: (cloudTrail, at) => writeSelectors(cloudTrail, at.id, at),
    },
    {
      properties: { AggregationConfigurations: ONLY_COMPARED },
      reads: ['GetEventConfiguration'],
      unsetOn: 'UnsupportedOperationException',
      read: async (api, { id: TrailName }) => ({
        AggregationConfigurations: (await api.getEventConfiguration({ TrailName })).AggregationConfigurations,
      }),
      calls: ['PutEventConfiguration'],
    },
    // Only now, so that nothing is logged to the wrong place.
    {
      properties: { IsLogging: {} },
      calls: ['StartLogging', 'StopLogging'],
      write: (api, { id: Name, target }) =>
        isOn(target.IsLogging) ? api.startLogging({ Name }) : api.stopLogging({ Name }),
    },
    tagsFacet({
      reads: ['ListTags'],
      get: async (api, { live }) =>
        (await api.listTags({ ResourceIdList: [asText(live.Arn)] })).ResourceTagList?.[0]?.TagsList,
      calls: ['AddTags', 'RemoveTags'],
      set: (api, { live }, tags) => api.addTags({ ResourceId: asText(live.Arn), TagsList: tagList(tags) }),
      remove: (api, { live }, keys) =>
        api.removeTags({ ResourceId: asText(live.Arn), TagsList: keys.map((Key) => ({ Key })) }),
    }),
  ],

  find: async (cloudTrail, { desired }) => (await cloudTrail.getTrail({ Name: asText(desired.TrailName) })).Trail?.Name,
  create: {
    calls: ['CreateTrail'],
    // An organization's trail needs a role.
    actions: ['CreateTrail', 'iam:CreateServiceLinkedRole'],
    async run(cloudTrail, { aws, desired }) {
      const Name = asText(desired.TrailName);
      const given = Object.keys(desired).filter((name) => asText(desired[name]) !== '');
      const created = cloudTrail.createTrail({
        ...toRequest(desired, given),
        TagsList: initialTagList(desired),
        Name,
        S3BucketName: asText(desired.S3BucketName),
      });
      await unlessFound('TrailAlreadyExistsException', created, () => trail.find(aws, desired));
      return Name;
    },
  },
  delete: { calls: ['DeleteTrail'], run: (cloudTrail, { id: Name }) => cloudTrail.deleteTrail({ Name }) },
  list: {
    actions: ['DescribeTrails'],
    async run(cloudTrail, { region, account }) {
      const { trailList = [] } = await cloudTrail.describeTrails({ includeShadowTrails: false });
      // A delegated administrator also sees the organization's trails, which belong to the management account.
      const ours = trailList.filter(({ TrailARN }) => TrailARN?.includes(`:${region}:${account}:`));
      return ours.map(({ Name }) => entry(Name, { name: Name }));
    },
  },
});
