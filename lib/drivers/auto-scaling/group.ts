import type { AutoScaling, AutoScalingGroup } from '@aws-sdk/client-auto-scaling';
import { hasCode } from '../../aws/errors.ts';
import { asInput } from '../../aws/inputs.ts';
import { allPages, inChunks } from '../../aws/paging.ts';
import { type Block, blocks, type Field, type Fields, itself, type Part, when } from '../../catalog/terraform.ts';
import { textsAt } from '../../model/cloudtrail.ts';
import { UserError } from '../../model/errors.ts';
import { isObject, type Json, orNone, type Properties } from '../../model/json.ts';
import type { PropertyRule } from '../../model/rules.ts';
import { tagsOf } from '../../model/tags.ts';
import { membersOf } from '../../model/update.ts';
import { asProperties, asText, asTexts, isOn, objectOf, objectsOf } from '../../model/values.ts';
import { linkedRoleFor, throughAService } from '../shared/conditions.ts';
import { entry } from '../shared/kind.ts';
import type { Provider } from '../shared/provider.ts';
import { writeTags } from '../shared/tags.ts';
import { type At, each, type Facet, type Writing } from '../table/facet.ts';
import { table } from '../table/table.ts';
import { autoScalingClient } from './api.ts';
import * as lists from './lists.ts';
import { SCALED, SIZE_RULES, scaledSizes } from './sizes.ts';

const TYPE = 'AWS::AutoScaling::AutoScalingGroup';

const nameIn = (id: string): string => id.replace(/^arn:.*?:autoScalingGroupName\//, '');

async function groupsNamed(api: AutoScaling, AutoScalingGroupNames?: string[]): Promise<AutoScalingGroup[]> {
  const groups = await allPages(
    (NextToken?: string) =>
      api.describeAutoScalingGroups({ AutoScalingGroupNames, IncludeInstances: false, NextToken }),
    (page) => [page.AutoScalingGroups, page.NextToken],
  );
  // Only a group that is being deleted has a status.
  return groups.filter(({ Status }) => !Status);
}

async function spelled(api: AutoScaling, group: AutoScalingGroup, at: At): Promise<Properties> {
  const { desired, previous } = at;
  const subnets = lists.subnetsIn(group.VPCZoneIdentifier);
  const Metrics = orNone(group.EnabledMetrics?.map(({ Metric }) => Metric) ?? []);
  const live = asProperties({
    ...group,
    // A template can give only one of the three ways to say where it runs.
    AvailabilityZoneIds: desired.AvailabilityZoneIds && group.AvailabilityZoneIds,
    AvailabilityZones: desired.AvailabilityZones || subnets.length === 0 ? group.AvailabilityZones : undefined,
    VPCZoneIdentifier: subnets,
    Cooldown: asText(group.DefaultCooldown),
    DesiredCapacity: asText(group.DesiredCapacity),
    MaxSize: asText(group.MaxSize),
    MinSize: asText(group.MinSize),
    MetricsCollection: Metrics ? [{ Granularity: group.EnabledMetrics?.[0]?.Granularity, Metrics }] : [],
    [lists.EARLIER_HOOKS]: orNone(lists.hookNamesIn(previous)),
    [lists.PROPAGATED]: group.Tags?.filter((tag) => tag.PropagateAtLaunch).map(({ Key }) => Key),
    [SCALED]: orNone(await scaledSizes(api, group, at)),
  });
  return lists.withEachSourceOnce({ desired, live }).live;
}

/** A read and a state give a launch template's id and its name, but a call takes only one. */
function withOneName(value: Json | undefined): Json | undefined {
  if (Array.isArray(value)) return value.map((member) => withOneName(member) ?? null);
  if (!isObject(value)) return value;
  const members = Object.entries(value).filter(([name]) => name !== 'LaunchTemplateName' || !value.LaunchTemplateId);
  return Object.fromEntries(members.map(([name, member]) => [name, withOneName(member)]));
}

/** Settings as a create and an update take them. */
function inputFrom(AutoScalingGroupName: Json | undefined, values: Properties): object {
  const { Cooldown, VPCZoneIdentifier, LaunchTemplate, MixedInstancesPolicy, ...rest } = values;
  return {
    ...rest,
    AutoScalingGroupName,
    DefaultCooldown: Cooldown,
    LaunchTemplate: withOneName(LaunchTemplate),
    MixedInstancesPolicy: withOneName(MixedInstancesPolicy),
    VPCZoneIdentifier: lists.subnetsIn(VPCZoneIdentifier).join() || undefined,
  };
}

const asks = (harm: string): PropertyRule => ({ filled: true, harm: () => harm });

const REBALANCES = asks('the group can replace instances to balance its zones');

// Each of these lists has several ways to say one thing.
const PLACES = ['AvailabilityZoneIds', 'AvailabilityZones', 'VPCZoneIdentifier'];
const LAUNCHES = ['LaunchConfigurationName', 'LaunchTemplate', 'MixedInstancesPolicy'];

/** EC2's own check is always on. */
const checksIn = (value: Json | undefined): string[] =>
  asText(value)
    .split(/[,\s]+/)
    .filter((check) => check && check !== 'EC2');

const PROTECTIONS = ['none', 'prevent-force-deletion', 'prevent-all-deletion'];

/** Auto Scaling tries a launch with its caller's rights before it takes a launch template. */
const LAUNCHING = ['ec2:CreateTags', 'ec2:RunInstances', 'ssm:GetParameters'];

const settings: Facet<AutoScaling> = {
  properties: {
    ...SIZE_RULES,
    ...each('AvailabilityZoneDistribution AvailabilityZoneImpairmentPolicy', REBALANCES),
    ...each(PLACES.join(' '), { ...REBALANCES, movesWith: PLACES }),
    ...each('LaunchConfigurationName LaunchTemplate', {
      ...asks('it changes what new instances run'),
      movesWith: LAUNCHES,
    }),
    MixedInstancesPolicy: { ...asks('the group can replace instances to match it'), movesWith: LAUNCHES },
    DesiredCapacityType: { ...asks('it changes what the sizes count'), default: 'units' },
    CapacityRebalance: {
      default: false,
      harm: (desired) => (isOn(desired) ? 'the group then replaces Spot Instances that are at risk' : undefined),
    },
    CapacityReservationSpecification: { default: { CapacityReservationPreference: 'default' } },
    Context: { filled: true },
    Cooldown: { default: '300' },
    DefaultInstanceWarmup: { default: -1 },
    DeletionProtection: {
      default: 'none',
      guarded: true,
      harm: (desired, actual) =>
        PROTECTIONS.indexOf(asText(desired)) < PROTECTIONS.indexOf(asText(actual))
          ? 'it lifts a protection'
          : undefined,
    },
    HealthCheckGracePeriod: {
      default: 0,
      harm: (desired, actual) =>
        Number(desired) < Number(actual) ? 'instances that are still starting can be terminated' : undefined,
    },
    HealthCheckType: {
      default: 'EC2',
      canonical: (value) => ['EC2', ...checksIn(value).sort()].join(),
      harm: (desired, actual) =>
        checksIn(desired).every((check) => checksIn(actual).includes(check))
          ? undefined
          : 'instances that fail the check are terminated',
    },
    InstanceLifecyclePolicy: { default: { RetentionTriggers: { TerminateHookAbandon: 'terminate' } }, harm: undefined },
    InstanceMaintenancePolicy: { default: { MinHealthyPercentage: -1, MaxHealthyPercentage: -1 } },
    MaxInstanceLifetime: {
      default: 0,
      harm: (desired) => (Number(desired) > 0 ? 'instances that are older are replaced' : undefined),
    },
    NewInstancesProtectedFromScaleIn: { default: false },
    PlacementGroup: { default: '' },
    ServiceLinkedRoleARN: { filled: true },
    TerminationPolicies: { default: ['Default'] },
  },
  calls: ['UpdateAutoScalingGroup'],
  actions: ['UpdateAutoScalingGroup', 'iam:PassRole', ...LAUNCHING],
  write: (api, { id, values, desired: { SkipZonalShiftValidation } }) =>
    api.updateAutoScalingGroup(asInput(inputFrom(id, { ...values, SkipZonalShiftValidation }))),
};

const SOURCES = ['LoadBalancerNames', 'TargetGroupARNs', 'TrafficSources'];

type Call = (input: never) => Promise<unknown>;

type Attaching = 'LoadBalancers' | 'LoadBalancerTargetGroups' | 'TrafficSources';

/** The new ones are attached first, so that the group is never without traffic. A call takes ten. */
const attachments = (property: string, noun: Attaching): Facet<AutoScaling> => ({
  properties: { [property]: { ordered: undefined, movesWith: SOURCES } },
  asks: 'it moves traffic',
  calls: [`Attach${noun}`, `Detach${noun}`],
  async write(api, at) {
    const { missing, extra } = membersOf(at, property);
    const send = (verb: 'attach' | 'detach', members: Json[]): Promise<unknown> =>
      (api[`${verb}${noun}`] as Call).call(api, asInput({ AutoScalingGroupName: at.id, [property]: members }));
    for (const some of inChunks(missing, 10)) await send('attach', some);
    for (const some of inChunks(extra, 10)) await send('detach', some);
  },
});

/** For a list whose members are put whole, each under a name. */
async function writeNamed(
  at: Writing,
  [property, name]: [string, string],
  calls: Record<'put' | 'remove', Call>,
): Promise<void> {
  const { missing, extra } = membersOf(at, property);
  const AutoScalingGroupName = at.id;
  for (const member of objectsOf(missing)) await calls.put(asInput({ AutoScalingGroupName, ...member }));
  for (const { [name]: gone } of objectsOf(extra)) {
    const isWanted = objectsOf(at.target[property]).some((member) => member[name] === gone);
    if (!isWanted) await calls.remove(asInput({ AutoScalingGroupName, [name]: gone }));
  }
}

const notifications: Facet<AutoScaling> = {
  properties: {
    NotificationConfiguration: { shape: { kind: 'json' }, memberOf: 'NotificationConfigurations' },
    NotificationConfigurations: { ordered: undefined, movesWith: ['NotificationConfiguration'] },
  },
  calls: ['PutNotificationConfiguration', 'DeleteNotificationConfiguration'],
  reads: ['DescribeNotificationConfigurations'],
  async read(api, { id, desired, previous }) {
    const entries = await allPages(
      (NextToken?: string) => api.describeNotificationConfigurations({ AutoScalingGroupNames: [id], NextToken }),
      (page) => [page.NotificationConfigurations, page.NextToken],
    );
    const all = lists.byTopic(entries);
    // The older, single property is compared as a member of the list. It shows by itself only once it has been dropped.
    const isDropped = !desired.NotificationConfiguration && !desired.NotificationConfigurations;
    const dropped = isDropped ? objectOf(previous?.NotificationConfiguration).TopicARN : undefined;
    return {
      NotificationConfigurations: all,
      NotificationConfiguration: all.find(({ TopicARN }) => TopicARN === dropped),
    };
  },
  async write(api, at) {
    const TopicARN = asText(objectOf(at.live.NotificationConfiguration).TopicARN);
    if (TopicARN) await api.deleteNotificationConfiguration({ AutoScalingGroupName: at.id, TopicARN });
    await writeNamed(at, ['NotificationConfigurations', 'TopicARN'], {
      put: (input) => api.putNotificationConfiguration(input),
      remove: (input) => api.deleteNotificationConfiguration(input),
    });
  },
};

async function writeMetrics(api: AutoScaling, { id: AutoScalingGroupName, target, live }: Writing): Promise<void> {
  const wanted = lists.metricsIn(target);
  const isAll = wanted.includes(lists.ALL_METRICS);
  const extra = isAll ? [] : lists.metricsIn(live).filter((metric) => !wanted.includes(metric));
  if (wanted.length > 0) {
    const Metrics = isAll ? undefined : wanted;
    await api.enableMetricsCollection({ AutoScalingGroupName, Granularity: '1Minute', Metrics });
  }
  if (extra.length > 0) await api.disableMetricsCollection({ AutoScalingGroupName, Metrics: extra });
}

function writeGroupTags(api: AutoScaling, at: Writing): Promise<void> {
  const { id: ResourceId, tags, desired, live } = at;
  const { missing, extra } = membersOf(at, lists.PROPAGATED);
  // A tag that is there stays as it is, unless that is what has changed.
  const isPropagated = (key: string): boolean =>
    missing.includes(key) ||
    (!extra.includes(key) && lists.propagatedIn(key in tagsOf(live.Tags) ? live.Tags : desired.Tags).includes(key));
  const turned = Object.fromEntries(asTexts([...missing, ...extra]).map((key) => [key, tags.all[key] ?? '']));
  const on = { ResourceId, ResourceType: 'auto-scaling-group' };
  return writeTags(
    { ...tags, set: { ...turned, ...tags.set } },
    {
      set: (set) =>
        api.createOrUpdateTags({
          Tags: Object.entries(set).map(([Key, Value]) => ({
            ...on,
            Key,
            Value,
            PropagateAtLaunch: isPropagated(Key),
          })),
        }),
      remove: (keys) => api.deleteTags({ Tags: keys.map((Key) => ({ ...on, Key })) }),
    },
  );
}

/** The first instances launch at once, so all that concerns them goes into the create. */
async function create(api: AutoScaling, { desired }: Omit<At, 'id'>): Promise<string> {
  const { AutoScalingGroupName, MetricsCollection, NotificationConfiguration, NotificationConfigurations, ...rest } =
    desired;
  const Tags = orNone(objectsOf(desired.Tags).filter(({ Key }) => !asText(Key).startsWith('aws:')));
  await api.createAutoScalingGroup(asInput(inputFrom(AutoScalingGroupName, { ...rest, Tags })));
  return asText(AutoScalingGroupName);
}

/** It is emptied first. A forced delete would skip its hooks, and terminate instances that are protected. */
async function destroy(api: AutoScaling, { id: AutoScalingGroupName }: At): Promise<void> {
  const [group] = await groupsNamed(api, [AutoScalingGroupName]);
  if (!group) return;
  if (group.DeletionProtection === 'prevent-all-deletion') {
    throw new UserError(
      `the group ${AutoScalingGroupName} is protected from deletion; set DeletionProtection to none first`,
    );
  }
  if (group.MaxSize)
    await api.updateAutoScalingGroup({ AutoScalingGroupName, MinSize: 0, MaxSize: 0, DesiredCapacity: 0 });
  await api.deleteAutoScalingGroup({ AutoScalingGroupName });
}

const isBusy = (error: Error): boolean =>
  hasCode(error, ['ResourceContentionFault', 'ResourceInUseFault', 'ScalingActivityInProgressFault']) ||
  /pending delete|Invalid IAM Instance Profile/i.test(error.message);

const ofGroup = (fields: Fields, owner = 'autoscaling_group_name'): Part => ({ of: TYPE, owner, fields });

const sourcesOf = (block: Block, kind: string): Block[] =>
  blocks('traffic_source')(block).filter(({ type }) => type === kind);

const identifiersOf =
  (kind: string): Field =>
  (block) =>
    sourcesOf(block, kind).map(({ identifier }) => asText(identifier));

export const autoScalingGroup: Provider = table<AutoScaling>({
  type: TYPE,
  service: 'autoscaling',
  client: autoScalingClient,
  // A group that does not exist is only left out of the answer.
  goneOn: [],
  busyOn: isBusy,
  name: { property: 'AutoScalingGroupName', maxLength: 255 },
  whenDeleted: { ask: 'a new group launches instances, and has none of the scaling policies of the old one' },
  // It holds an id that a later group does not share.
  incarnation: 'AutoScalingGroupARN',
  createdIn: 'CreatedTime',
  identify: nameIn,
  extras: [SCALED, lists.EARLIER_HOOKS],
  adjust: lists.withListsAlike,
  harmless: {
    always: {
      Cooldown: 'any value',
      DefaultInstanceWarmup: 'any value',
      DesiredCapacity: 'any value',
      MaxSize: 'any value',
      MetricsCollection: 'any value',
      MinSize: 'any value',
    },
  },
  events: {
    idsIn: (event) =>
      textsAt(
        event,
        'requestParameters.autoScalingGroupName',
        'requestParameters.tags.resourceId',
        'responseElements.activity.autoScalingGroupName',
      ).map(nameIn),
    calls: {
      AttachInstances: ['DesiredCapacity'],
      AttachTrafficSources: SOURCES,
      DetachInstances: ['DesiredCapacity'],
      DetachTrafficSources: SOURCES,
      EnterStandby: ['DesiredCapacity'],
      ExitStandby: ['DesiredCapacity'],
      SetDesiredCapacity: ['DesiredCapacity'],
      TerminateInstanceInAutoScalingGroup: ['DesiredCapacity'],
    },
  },
  conditions: { ...linkedRoleFor('autoscaling.amazonaws.com'), ...throughAService(...LAUNCHING) },
  terraform: {
    aws_autoscaling_group: {
      type: TYPE,
      lacks: `AvailabilityZoneIds AvailabilityZoneImpairmentPolicy DeletionProtection InstanceLifecyclePolicy
        MixedInstancesPolicy.InstancesDistribution.DistributionSegments
        MixedInstancesPolicy.LaunchTemplate.Overrides.ImageId NotificationConfiguration`,
      id: 'name',
      fields: {
        AutoScalingGroupName: 'name',
        AvailabilityZones: (block) => (asTexts(block.vpc_zone_identifier).length > 0 ? null : block.availability_zones),
        Cooldown: 'default_cooldown',
        // As text, a zero does not pass for a value that is not set.
        DesiredCapacity: (block) => asText(block.desired_capacity),
        MaxSize: (block) => asText(block.max_size),
        MinSize: (block) => asText(block.min_size),
        LaunchConfigurationName: 'launch_configuration',
        LaunchTemplate: blocks('launch_template', { LaunchTemplateId: 'id', LaunchTemplateName: 'name' }),
        MetricsCollection: when('enabled_metrics', { Granularity: 'metrics_granularity', Metrics: 'enabled_metrics' }),
        NewInstancesProtectedFromScaleIn: 'protect_from_scale_in',
        Tags: 'tag',
      },
      joinsInline: true,
      inline: {
        LoadBalancerNames: 'load_balancers',
        TargetGroupARNs: 'target_group_arns',
        TrafficSources: (block) => sourcesOf(block, 'vpc-lattice'),
      },
    },
    aws_autoscaling_attachment: ofGroup({ LoadBalancerNames: 'elb', TargetGroupARNs: 'lb_target_group_arn' }),
    aws_autoscaling_group_tag: ofGroup({ Tags: 'tag' }),
    aws_autoscaling_lifecycle_hook: ofGroup({ LifecycleHookSpecificationList: itself({ LifecycleHookName: 'name' }) }),
    aws_autoscaling_notification: ofGroup(
      { NotificationConfigurations: { TopicARN: 'topic_arn', NotificationTypes: 'notifications' } },
      'group_names',
    ),
    aws_autoscaling_traffic_source_attachment: ofGroup({
      LoadBalancerNames: identifiersOf('elb'),
      TargetGroupARNs: identifiersOf('elbv2'),
      TrafficSources: (block) => sourcesOf(block, 'vpc-lattice'),
    }),
  },

  reads: ['DescribeAutoScalingGroups', 'DescribePolicies', 'DescribeScheduledActions'],
  async describe(api, at) {
    const [group] = await groupsNamed(api, [at.id]);
    return group && spelled(api, group, at);
  },
  facets: [
    { properties: { AutoScalingGroupName: { filled: true }, InstanceId: {} } },
    // It is only an option of other calls, so a change to it alone needs none.
    { properties: { SkipZonalShiftValidation: {} }, write: async () => {} },
    {
      properties: {
        Tags: {},
        // It lists other people's tags too.
        [lists.PROPAGATED]: { filled: true, volatile: true, shape: { kind: 'list', of: { kind: 'string' } } },
      },
      calls: ['CreateOrUpdateTags', 'DeleteTags'],
      write: writeGroupTags,
    },
    {
      properties: { LifecycleHookSpecificationList: { harm: undefined } },
      calls: ['PutLifecycleHook', 'DeleteLifecycleHook'],
      reads: ['DescribeLifecycleHooks'],
      read: async (api, { id }) => ({
        LifecycleHookSpecificationList: (await api.describeLifecycleHooks({ AutoScalingGroupName: id })).LifecycleHooks,
      }),
      write: (api, at) =>
        writeNamed(at, ['LifecycleHookSpecificationList', 'LifecycleHookName'], {
          put: (input) => api.putLifecycleHook(input),
          remove: (input) => api.deleteLifecycleHook(input),
        }),
    },
    notifications,
    {
      properties: { MetricsCollection: { ordered: undefined } },
      calls: ['EnableMetricsCollection', 'DisableMetricsCollection'],
      write: writeMetrics,
    },
    attachments('TargetGroupARNs', 'LoadBalancerTargetGroups'),
    attachments('LoadBalancerNames', 'LoadBalancers'),
    attachments('TrafficSources', 'TrafficSources'),
    // These come last, so that instances which they launch find the rest in place.
    settings,
  ],

  find: async (api, { desired }) =>
    (await groupsNamed(api, [asText(desired.AutoScalingGroupName)]))[0]?.AutoScalingGroupName,
  create: {
    calls: ['CreateAutoScalingGroup'],
    actions: ['CreateAutoScalingGroup', 'iam:CreateServiceLinkedRole'],
    run: create,
  },
  delete: { calls: ['DeleteAutoScalingGroup'], run: destroy },
  list: {
    run: async (api) =>
      (await groupsNamed(api)).map(({ AutoScalingGroupName: name, CreatedTime: created, Operator }) =>
        entry(name, { name, created, isDefault: Operator !== undefined }),
      ),
    facts: {
      /** A read gives only its subnets, which can share a zone. */
      async ZoneCount(aws) {
        const groups = await groupsNamed(await autoScalingClient(aws));
        return ({ id }) =>
          groups.find(({ AutoScalingGroupName }) => AutoScalingGroupName === id)?.AvailabilityZones?.length;
      },
    },
  },
});
