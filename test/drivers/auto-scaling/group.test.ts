import { AutoScaling } from '@aws-sdk/client-auto-scaling';
import { EC2 } from '@aws-sdk/client-ec2';
import { describe, expect, it } from 'vitest';
import { autoScalingGroup } from '../../../lib/drivers/auto-scaling/group.ts';
import { compare } from '../../../lib/index.ts';
import type { Properties } from '../../../lib/model/json.ts';
import { aResource } from '../../import/support.ts';
import { ACCOUNT, as, REGION, uniqueName } from '../../support/aws.ts';
import { type Hand, type HandChange, providerContract } from '../contract.ts';
import { fromLive, fromTerraform } from '../imported.ts';
import { awsThrough, deployed, differing } from '../lifecycle.ts';

const arnOf = (service: string, rest: string) => `arn:aws:${service}:${REGION}:${ACCOUNT}:${rest}`;
const targetGroup = (name: string) => arnOf('elasticloadbalancing', `targetgroup/${name}/1234567890123456`);
const LATTICE = { Identifier: arnOf('vpc-lattice', 'targetgroup/tg-1234567890123456'), Type: 'vpc-lattice' };
const DRAIN = { LifecycleHookName: 'drain', LifecycleTransition: 'autoscaling:EC2_INSTANCE_TERMINATING' };
const TEMPLATE = { LaunchTemplateId: 'lt-1', Version: '1' };
const tagOn = (ResourceId: string, Key: string) => ({ ResourceId, ResourceType: 'auto-scaling-group', Key });

const aGroup = (more: Properties = {}): Properties => ({
  AutoScalingGroupName: uniqueName('web'),
  MinSize: '1',
  MaxSize: '4',
  DesiredCapacity: '2',
  LaunchTemplate: TEMPLATE,
  VPCZoneIdentifier: ['subnet-1', 'subnet-2'],
  ...more,
});

const call = (method: keyof AutoScaling, input: object) => (hand: Hand, id: string) =>
  new AutoScaling(hand)[method as 'deleteTags']({ AutoScalingGroupName: id, ...input } as never);

const updates = (values: Properties, more: Partial<HandChange> = {}): HandChange[] =>
  Object.entries(values).map(([differs, value]) => ({
    differs,
    change: call('updateAutoScalingGroup', { [differs === 'Cooldown' ? 'DefaultCooldown' : differs]: value }),
    ...more,
  }));

const mixed = (OnDemandPercentageAboveBaseCapacity: number) => ({
  LaunchTemplate: { LaunchTemplateSpecification: TEMPLATE, Overrides: [{ InstanceType: 'm5.large' }] },
  InstancesDistribution: { OnDemandPercentageAboveBaseCapacity },
});

providerContract(autoScalingGroup, {
  examples: [
    {
      desired: () =>
        aGroup({
          AvailabilityZoneDistribution: { CapacityDistributionStrategy: 'balanced-only' },
          AvailabilityZoneImpairmentPolicy: {
            ZonalShiftEnabled: true,
            ImpairedZoneHealthCheckBehavior: 'IgnoreUnhealthy',
          },
          CapacityRebalance: true,
          CapacityReservationSpecification: { CapacityReservationPreference: 'none' },
          Cooldown: '60',
          DefaultInstanceWarmup: 30,
          DeletionProtection: 'prevent-force-deletion',
          DesiredCapacityType: 'units',
          HealthCheckGracePeriod: 120,
          HealthCheckType: 'ELB',
          InstanceLifecyclePolicy: { RetentionTriggers: { TerminateHookAbandon: 'retain' } },
          InstanceMaintenancePolicy: { MinHealthyPercentage: 100, MaxHealthyPercentage: 200 },
          LifecycleHookSpecificationList: [DRAIN],
          LoadBalancerNames: ['classic'],
          MaxInstanceLifetime: 604800,
          MetricsCollection: [{ Granularity: '1Minute' }],
          NewInstancesProtectedFromScaleIn: true,
          NotificationConfigurations: [
            { TopicARN: arnOf('sns', 'ops'), NotificationTypes: ['autoscaling:EC2_INSTANCE_LAUNCH_ERROR'] },
          ],
          PlacementGroup: 'spread',
          ServiceLinkedRoleARN: `arn:aws:iam::${ACCOUNT}:role/scaling`,
          Tags: [{ Key: 'team', Value: 'shop', PropagateAtLaunch: true }],
          TargetGroupARNs: [targetGroup('web')],
          TerminationPolicies: ['OldestInstance', 'Default'],
          TrafficSources: [LATTICE],
        }),
      changes: [
        ...updates({
          CapacityReservationSpecification: { CapacityReservationPreference: 'default' },
          Cooldown: 1,
          DefaultInstanceWarmup: -1,
          DeletionProtection: 'none',
          DesiredCapacity: 1,
          HealthCheckGracePeriod: 0,
          InstanceLifecyclePolicy: { RetentionTriggers: { TerminateHookAbandon: 'terminate' } },
          InstanceMaintenancePolicy: { MinHealthyPercentage: -1, MaxHealthyPercentage: -1 },
          MaxSize: 3,
          MinSize: 0,
          NewInstancesProtectedFromScaleIn: false,
          PlacementGroup: '',
          ServiceLinkedRoleARN: `arn:aws:iam::${ACCOUNT}:role/other`,
          TerminationPolicies: ['Default', 'OldestInstance'],
        }),
        ...updates(
          {
            AvailabilityZoneDistribution: { CapacityDistributionStrategy: 'balanced-best-effort' },
            AvailabilityZoneImpairmentPolicy: {
              ZonalShiftEnabled: false,
              ImpairedZoneHealthCheckBehavior: 'IgnoreUnhealthy',
            },
            CapacityRebalance: false,
            DesiredCapacityType: 'vcpu',
            HealthCheckType: 'EC2',
            LaunchTemplate: { ...TEMPLATE, Version: '$Latest' },
            MaxInstanceLifetime: 0,
            VPCZoneIdentifier: 'subnet-1,subnet-3',
          },
          { asks: true },
        ),
        ...updates({ DesiredCapacity: 4, MaxSize: 9, MinSize: 2 }, { how: 'upwards', asks: true }),
        {
          differs: 'LifecycleHookSpecificationList',
          change: call('deleteLifecycleHook', { LifecycleHookName: 'drain' }),
        },
        { differs: 'MetricsCollection', change: call('disableMetricsCollection', { Metrics: ['GroupMinSize'] }) },
        {
          differs: 'NotificationConfigurations',
          sets: ['NotificationConfiguration'],
          change: call('putNotificationConfiguration', {
            TopicARN: arnOf('sns', 'other'),
            NotificationTypes: ['autoscaling:EC2_INSTANCE_LAUNCH'],
          }),
        },
        {
          differs: 'LoadBalancerNames',
          also: ['TrafficSources'],
          asks: true,
          change: call('detachLoadBalancers', { LoadBalancerNames: ['classic'] }),
        },
        {
          differs: 'TargetGroupARNs',
          also: ['TrafficSources'],
          asks: true,
          change: call('attachLoadBalancerTargetGroups', { TargetGroupARNs: [targetGroup('public')] }),
        },
        { differs: 'TrafficSources', asks: true, change: call('detachTrafficSources', { TrafficSources: [LATTICE] }) },
        { differs: 'Tags', change: (hand, id) => new AutoScaling(hand).deleteTags({ Tags: [tagOn(id, 'team')] }) },
        {
          differs: 'TagsPropagatedAtLaunch',
          change: (hand, id) =>
            new AutoScaling(hand).createOrUpdateTags({
              Tags: [{ ...tagOn(id, 'team'), Value: 'shop', PropagateAtLaunch: false }],
            }),
        },
      ],
    },
    {
      title: 'with mixed instances, in named zones',
      desired: () => ({
        AutoScalingGroupName: uniqueName('batch'),
        MinSize: '0',
        MaxSize: '1',
        AvailabilityZones: ['us-east-1a'],
        MixedInstancesPolicy: mixed(0),
      }),
      changes: [
        ...updates({ AvailabilityZones: ['us-east-1b'], MixedInstancesPolicy: mixed(100) }, { asks: true }),
        {
          differs: 'MixedInstancesPolicy',
          how: 'to a plain template',
          also: ['LaunchTemplate'],
          asks: true,
          change: call('updateAutoScalingGroup', { LaunchTemplate: TEMPLATE }),
        },
        { differs: 'LifecycleHookSpecificationList', undeclared: true, change: call('putLifecycleHook', DRAIN) },
        ...updates({ DefaultInstanceWarmup: 30, PlacementGroup: 'spread' }, { undeclared: true }),
        ...updates({ DesiredCapacity: 1 }, { undeclared: true, asks: true }),
      ],
    },
    {
      title: 'with a launch configuration, in zones named by id',
      desired: () => ({
        AutoScalingGroupName: uniqueName('old'),
        MinSize: '0',
        MaxSize: '1',
        AvailabilityZoneIds: ['use1-az1'],
        Context: 'ours',
        LaunchConfigurationName: 'one',
      }),
      changes: [
        ...updates({ AvailabilityZoneIds: ['use1-az2'], LaunchConfigurationName: 'two' }, { asks: true }),
        ...updates({ Context: 'theirs' }),
      ],
    },
  ],
  alwaysDeclared: {
    AvailabilityZoneIds: 'otherwise a read gives the same zones by name, or as subnets',
    TagsPropagatedAtLaunch: "undeclared tags are anyone's",
  },
});

async function aDeployedGroup(more?: Properties) {
  const group = await deployed(autoScalingGroup, aGroup(more));
  const hand = as(uniqueName('alice'));
  return {
    ...group,
    byHand: (method: keyof AutoScaling, input: object) => call(method, input)(hand, group.id),
    differs: async () => (await group.drift()).changes.map(({ path }) => path.join()),
    now: async () =>
      (await new AutoScaling(hand).describeAutoScalingGroups({ AutoScalingGroupNames: [group.id] }))
        .AutoScalingGroups?.[0],
    hooks: async () =>
      (await new AutoScaling(hand).describeLifecycleHooks({ AutoScalingGroupName: group.id })).LifecycleHooks,
  };
}

describe('what scales a group', () => {
  const policy = { PolicyName: 'out', AdjustmentType: 'ChangeInCapacity', ScalingAdjustment: 1 };

  it('owns its capacity, in the diff and in the write, until a bundle changes it', async () => {
    const group = await aDeployedGroup({ Cooldown: '60' });
    await group.byHand('putScalingPolicy', policy);
    await group.byHand('updateAutoScalingGroup', { DesiredCapacity: 4, DefaultCooldown: 1 });
    expect(await group.differs()).toEqual(['Cooldown']);
    await group.heal();
    expect(await group.now()).toMatchObject({ DesiredCapacity: 4, DefaultCooldown: 60 });

    await group.rollOut({ DesiredCapacity: '3' });
    expect(await group.now()).toMatchObject({ DesiredCapacity: 3 });
  });

  it('owns a capacity that is only in the baseline', async () => {
    const group = await aDeployedGroup({ DesiredCapacity: undefined });
    const differs = await group.watch();
    await group.byHand('setDesiredCapacity', { DesiredCapacity: 4 });
    expect(await differs()).toEqual(['DesiredCapacity']);
    await group.byHand('putScalingPolicy', policy);
    expect(await differs()).toEqual([]);
  });

  it('owns nothing while it is turned off', async () => {
    const group = await aDeployedGroup();
    await group.byHand('putScalingPolicy', { ...policy, Enabled: false });
    await group.byHand('setDesiredCapacity', { DesiredCapacity: 4 });
    expect(await group.differs()).toEqual(['DesiredCapacity']);
  });

  it('owns a limit only at a value that its schedule sets', async () => {
    const group = await aDeployedGroup();
    await group.byHand('putScheduledUpdateGroupAction', {
      ScheduledActionName: 'day',
      Recurrence: '0 8 * * *',
      MinSize: 3,
    });
    await group.byHand('updateAutoScalingGroup', { MinSize: 3 });
    expect(await group.differs()).toEqual([]);
    await group.byHand('updateAutoScalingGroup', { MinSize: 0, MaxSize: 9 });
    expect(await group.differs()).toEqual(['MinSize', 'MaxSize']);
  });
});

it('leaves alone what others attach to it, and takes away what a bundle drops', async () => {
  const dropped = {
    DefaultInstanceWarmup: 30,
    InstanceMaintenancePolicy: { MinHealthyPercentage: 100, MaxHealthyPercentage: 200 },
    LifecycleHookSpecificationList: [DRAIN],
    MaxInstanceLifetime: 604800,
    MetricsCollection: [{ Granularity: '1Minute' }],
    NotificationConfiguration: {
      TopicARN: arnOf('sns', 'ops'),
      NotificationTypes: ['autoscaling:EC2_INSTANCE_LAUNCH'],
    },
    PlacementGroup: 'spread',
    Tags: [{ Key: 'team', Value: 'shop', PropagateAtLaunch: true }],
  };
  const group = await aDeployedGroup(dropped);
  await group.byHand('putLifecycleHook', { ...DRAIN, LifecycleHookName: 'CodeDeploy-managed' });
  await group.byHand('attachLoadBalancerTargetGroups', { TargetGroupARNs: [targetGroup('theirs')] });
  expect(await group.differs()).toEqual([]);

  await group.rollOut(Object.fromEntries(Object.keys(dropped).map((name) => [name, undefined])));

  const now = await group.now();
  expect(now).toMatchObject({ TargetGroupARNs: [targetGroup('theirs')], EnabledMetrics: [], Tags: [] });
  expect(Object.keys(dropped).filter((name) => name !== 'Tags' && now?.[name] !== undefined)).toEqual([]);
  expect(await group.hooks()).toMatchObject([{ LifecycleHookName: 'CodeDeploy-managed' }]);
  expect((await group.read(dropped)).NotificationConfigurations).toEqual([]);
});

it('keeps its instances when it is protected from a delete', async () => {
  const group = await aDeployedGroup({ DeletionProtection: 'prevent-all-deletion' });
  await expect(group.destroy()).rejects.toThrow(/protected from deletion/);
  expect(await group.now()).toMatchObject({ DesiredCapacity: 2 });
});

it('gives a call only the id of a launch template that is declared with its name too', async () => {
  const LaunchTemplateName = uniqueName('web');
  const ec2 = new EC2(as(uniqueName('alice')));
  const made = await ec2.createLaunchTemplate({ LaunchTemplateName, LaunchTemplateData: { ImageId: 'ami-1' } });
  const LaunchTemplate = { LaunchTemplateId: made.LaunchTemplate?.LaunchTemplateId, LaunchTemplateName, Version: '1' };
  const sent: string[] = [];
  const aws = await awsThrough(({ body }) => void sent.push(...new URLSearchParams(body).keys()));

  await deployed(autoScalingGroup, aGroup({ LaunchTemplate }), aws);

  expect(sent.filter((name) => name.startsWith('LaunchTemplate.'))).toEqual([
    'LaunchTemplate.LaunchTemplateId',
    'LaunchTemplate.Version',
  ]);
});

const named = (Version: string) => ({
  LaunchTemplate: { LaunchTemplateId: 'lt-1', LaunchTemplateName: 'web', Version },
});
const source = { Identifier: targetGroup('web'), Type: 'elbv2' };

it.each<[string, Properties, Properties, string[]]>([
  ['the latest version', { LaunchTemplate: { LaunchTemplateName: 'web', Version: '$Latest' } }, named('$Latest'), []],
  ['a version pinned by hand', named('$Latest'), named('3'), ['LaunchTemplate']],
  ['subnets in one text', { VPCZoneIdentifier: ['a, b'] }, { VPCZoneIdentifier: ['b', 'a'] }, []],
  ['checks in another order', { HealthCheckType: 'ELB,EBS' }, { HealthCheckType: 'EBS,ELB' }, []],
  [
    'a target group as a source',
    { TrafficSources: [source], TargetGroupARNs: [] },
    { TrafficSources: [source], TargetGroupARNs: [source.Identifier] },
    [],
  ],
  [
    'a target group beside the declared sources',
    { TrafficSources: [LATTICE] },
    { TrafficSources: [LATTICE, source] },
    ['TrafficSources'],
  ],
])('compares %s', (_, desired, live, differs) => {
  expect(differing(autoScalingGroup, desired, live)).toEqual(differs);
});

it('asks before it lifts a protection that was added by hand', () => {
  const { changes } = compare(autoScalingGroup, {}, { DeletionProtection: 'prevent-all-deletion' });
  expect(changes).toMatchObject([{ harm: 'it lifts a protection' }]);
});

describe('an import', () => {
  const declared = {
    MinSize: '0',
    LifecycleHookSpecificationList: [DRAIN],
    MetricsCollection: [{ Granularity: '1Minute', Metrics: ['GroupMinSize'] }],
    NotificationConfigurations: [
      { TopicARN: arnOf('sns', 'ops'), NotificationTypes: ['autoscaling:EC2_INSTANCE_LAUNCH'] },
    ],
    Tags: [
      { Key: 'owner', Value: 'ann', PropagateAtLaunch: false },
      { Key: 'team', Value: 'shop', PropagateAtLaunch: true },
    ],
    TargetGroupARNs: [targetGroup('web'), targetGroup('admin')],
    TrafficSources: [LATTICE],
  };
  const attributesOf = (name: string) => ({
    id: name,
    name,
    min_size: 0,
    max_size: 4,
    desired_capacity: 2,
    default_cooldown: 300,
    max_instance_lifetime: 0,
    availability_zones: ['us-east-1f'],
    vpc_zone_identifier: ['subnet-1', 'subnet-2'],
    termination_policies: [],
    launch_configuration: '',
    placement_group: '',
    health_check_type: 'EC2',
    default_instance_warmup: 0,
    enabled_metrics: ['GroupMinSize'],
    metrics_granularity: '1Minute',
    protect_from_scale_in: false,
    load_balancers: [],
    target_group_arns: [targetGroup('web')],
    mixed_instances_policy: [],
    launch_template: [{ id: 'lt-1', name: '', version: '1' }],
    traffic_source: [{ identifier: targetGroup('web'), type: 'elbv2' }],
    tag: [
      { key: 'team', value: 'shop', propagate_at_launch: true },
      { key: 'owner', value: 'ann', propagate_at_launch: false },
    ],
  });

  it('from Terraform joins the resources that are parts of the group', async () => {
    const { id } = await aDeployedGroup(declared);
    const part = (type: string, attributes: object) =>
      aResource(`aws_autoscaling_${type}.web`, { autoscaling_group_name: id, ...attributes });

    const desired = await fromTerraform(
      autoScalingGroup,
      id,
      aResource('aws_autoscaling_group.web', attributesOf(id)),
      part('attachment', { elb: null, lb_target_group_arn: targetGroup('admin') }),
      part('lifecycle_hook', { name: 'drain', lifecycle_transition: DRAIN.LifecycleTransition, role_arn: '' }),
      part('notification', {
        group_names: [id],
        topic_arn: arnOf('sns', 'ops'),
        notifications: ['autoscaling:EC2_INSTANCE_LAUNCH'],
      }),
      part('traffic_source_attachment', { traffic_source: [{ identifier: LATTICE.Identifier, type: 'vpc-lattice' }] }),
    );

    expect(desired).toMatchObject({ ...declared, LaunchTemplate: TEMPLATE });
  });

  it('from Terraform takes mixed instances, and a tag that is a resource of its own', async () => {
    const { id } = await aDeployedGroup({ ...declared, LaunchTemplate: undefined, MixedInstancesPolicy: mixed(25) });
    const { tag, ...attributes } = attributesOf(id);
    const policy = {
      instances_distribution: [
        { on_demand_percentage_above_base_capacity: 25, spot_instance_pools: 0, spot_max_price: '' },
      ],
      launch_template: [
        {
          launch_template_specification: [{ launch_template_id: 'lt-1', version: '1' }],
          override: [{ instance_type: 'm5.large', weighted_capacity: '', instance_requirements: [] }],
        },
      ],
    };
    const more = { launch_template: [], mixed_instances_policy: [policy], target_group_arns: [], tag: [tag[0]] };

    const desired = await fromTerraform(
      autoScalingGroup,
      id,
      aResource('aws_autoscaling_group.web', { ...attributes, ...more }),
      aResource('aws_autoscaling_group_tag.owner', { autoscaling_group_name: id, tag: [tag[1]] }),
    );

    expect(desired).toMatchObject({ MixedInstancesPolicy: mixed(25), Tags: [{ Key: 'owner' }, { Key: 'team' }] });
  });

  it('from live gives a bundle that can create the group again', async () => {
    const { id } = await aDeployedGroup(declared);
    const { LifecycleHookSpecificationList, ...expected } = declared;
    const desired = await fromLive(autoScalingGroup, id);
    expect(desired).toMatchObject(expected);
    expect(desired).not.toHaveProperty('AvailabilityZones');
  });
});
