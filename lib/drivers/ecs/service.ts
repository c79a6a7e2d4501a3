import type { Deployment, ECS, Service } from '@aws-sdk/client-ecs';
import { NotYet } from '../../aws/errors.ts';
import { asInput } from '../../aws/inputs.ts';
import { blocks, choice, firstOf, itself, pairs, when } from '../../catalog/terraform.ts';
import { type TrailEvent, textsAt } from '../../model/cloudtrail.ts';
import { holdsUnknown } from '../../model/definition.ts';
import { digestOf, type Json, type JsonObject, own, type Properties, valueAt } from '../../model/json.ts';
import type { PropertyRule, PropertyRules } from '../../model/rules.ts';
import { ANY_CASE, asText, isOn, objectOf, scalarText } from '../../model/values.ts';
import { linkedRoleFor } from '../shared/conditions.ts';
import { entry, type Listed } from '../shared/kind.ts';
import type { Provider } from '../shared/provider.ts';
import { declares, isLeftToBaseline } from '../shared/reads.ts';
import { initialTagList } from '../shared/tags.ts';
import { type At, namesIn, type Writing } from '../table/facet.ts';
import { table } from '../table/table.ts';
import {
  clusterArns,
  ecsClient,
  NAME_OR_ARN,
  nameIn,
  requireOnlyMissing,
  serviceArns,
  strategyIn,
  tagOf,
  tagsBy,
  withoutNamespaceArn,
} from './api.ts';
import { SCALING_RANGE, scalingRangeOf, withLatestPlatform, withoutOwnedValues } from './service-owners.ts';

const TYPE = 'AWS::ECS::Service';

/** The long ARN, which names the cluster. An old ARN lacks it, and Cloud Control puts it after a bar. */
function identify(id: string, desired: Properties): string {
  const [arn = '', cluster = desired.Cluster] = id.split('|');
  return arn.replace(/(^|:service\/)([\w-]+)$/, `$1${nameIn(cluster) || 'default'}/$2`);
}

/** Such as `shop/web`. */
const clusterAndName = (id: string): string => id.replace(/^arn:.*:service\/|\|.*/g, '');

function idsIn(event: TrailEvent): string[] {
  const [Cluster] = textsAt(event, 'responseElements.service.clusterArn', 'requestParameters.cluster');
  const named = textsAt(
    event,
    'responseElements.service.serviceArn',
    'requestParameters.service',
    'requestParameters.serviceName',
    'requestParameters.resourceArn',
    'requestParameters.serviceDeploymentArn',
  );
  return named
    .slice(0, 1)
    .map((text) => text.replace(/:service-deployment\/(.*)\/.*/, ':service/$1'))
    .filter((text) => !text.startsWith('arn:') || text.includes(':service/'))
    .map((text) => identify(text, { Cluster }));
}

/** A deleted service stays in view, first while its tasks drain and then for a while longer. */
async function activeService(ecs: ECS, id: string): Promise<Service | undefined> {
  const [cluster, name = ''] = clusterAndName(id).split('/');
  const { services, failures } = await ecs.describeServices({ cluster, services: [name], include: ['TAGS'] });
  requireOnlyMissing('DescribeServices', failures);
  return services?.find(({ status }) => status === 'ACTIVE');
}

const primaryOf = ({ deployments }: Service): Deployment | undefined =>
  deployments?.find(({ status }) => status === 'PRIMARY');

/** Two settings show only in a revision. While a deployment runs there are two, and the new one has its number. */
async function ofRevision(ecs: ECS, service: Service): Promise<object | undefined> {
  const arns = (service.currentServiceRevisions ?? []).flatMap(({ arn }) => arn ?? []);
  const current = arns.filter((arn) => arns.length === 1 || nameIn(arn) === nameIn(primaryOf(service)?.id));
  if (current.length === 0) return undefined;
  const { serviceRevisions: [revision] = [] } = await ecs.describeServiceRevisions({ serviceRevisionArns: current });
  return revision && { GatewayConnectors: revision.gatewayConnectors ?? [], Monitoring: revision.monitoring ?? {} };
}

async function describe(ecs: ECS, at: At): Promise<object | undefined> {
  const found = await activeService(ecs, at.id);
  if (!found) return undefined;
  const primary = primaryOf(found);
  const countDiffers = [at.desired, at.previous ?? {}].some(
    ({ DesiredCount = found.desiredCount }) => Number(DesiredCount) !== found.desiredCount,
  );
  const mayBeScaled = countDiffers || (isLeftToBaseline(at, 'DesiredCount') && found.schedulingStrategy !== 'DAEMON');
  return {
    // What a read leaves out is taken to be unread, so what is not set is spelled as empty.
    ...{ capacityProviderStrategy: [], launchType: '', loadBalancers: [], networkConfiguration: {} },
    ...found,
    Cluster: found.clusterArn,
    Name: found.serviceName,
    PlacementStrategies: found.placementStrategy,
    Role: found.roleArn,
    ...(primary && {
      ServiceConnectConfiguration: primary.serviceConnectConfiguration ?? { enabled: false },
      VolumeConfigurations: primary.volumeConfigurations ?? [],
      VpcLatticeConfigurations: primary.vpcLatticeConfigurations ?? [],
    }),
    ...(declares(at, 'GatewayConnectors', 'Monitoring') && (await ofRevision(ecs, found))),
    [SCALING_RANGE]: mayBeScaled ? await scalingRangeOf(at.aws, clusterAndName(at.id)) : undefined,
  };
}

/** What is built on a new service, and the deletion of the one that it replaces, wait until its tasks run. */
function onceRunning(service: Service): string {
  if (primaryOf(service)?.rolloutState === 'IN_PROGRESS') {
    throw new NotYet(`the service ${service.serviceName} is still starting its tasks`);
  }
  return identify(String(service.serviceArn), { Cluster: service.clusterArn });
}

const RESTARTS: PropertyRule = { harm: () => "it replaces the service's tasks" };

/** It can be missing from a read: Cloud Control's lack it, and so do ours where a deployment owns it. */
const DEPLOYED: PropertyRule = { ...RESTARTS, writeOnly: undefined, unreadWhenAbsent: true };

/** `UpdateService` keeps a member of the deployment configuration that it is not given. */
const DEPLOYMENT_DEFAULTS: JsonObject = {
  Alarms: { AlarmNames: [], Enable: false, Rollback: false },
  DeploymentCircuitBreaker: { Enable: false, Rollback: false },
  LifecycleHooks: [],
};

const SETTINGS: PropertyRules = {
  AvailabilityZoneRebalancing: {
    default: undefined,
    filled: true,
    harm: (desired) => (desired === 'ENABLED' ? 'it lets ECS stop tasks to move them to another zone' : undefined),
  },
  CapacityProviderStrategy: { ...DEPLOYED, filled: true, movesWith: ['LaunchType'] },
  ...strategyIn('CapacityProviderStrategy'),
  DeploymentConfiguration: { default: { MaximumPercent: 200, MinimumHealthyPercent: 100, Strategy: 'ROLLING' } },
  'DeploymentConfiguration.Strategy': { whenAbsent: 'ROLLING' },
  'DeploymentConfiguration.Alarms': { default: DEPLOYMENT_DEFAULTS.Alarms },
  'DeploymentConfiguration.DeploymentCircuitBreaker': { default: DEPLOYMENT_DEFAULTS.DeploymentCircuitBreaker },
  'DeploymentConfiguration.LifecycleHooks': { default: [] },
  DeploymentController: {
    default: { Type: 'ECS' },
    createOnly: false,
    harm: () => 'it changes what deploys the service',
  },
  'DeploymentController.Type': { default: 'ECS' },
  DesiredCount: {
    filled: true,
    harm: (desired, actual) => (Number(desired) < Number(actual) ? 'it stops running tasks' : undefined),
  },
  EnableECSManagedTags: { default: false },
  EnableExecuteCommand: { default: false, guarded: true },
  ForceNewDeployment: RESTARTS,
  GatewayConnectors: { ...DEPLOYED, default: [] },
  HealthCheckGracePeriodSeconds: { default: 0 },
  // A service can go back from capacity providers to its own launch type, but not to another.
  LaunchType: {
    ...DEPLOYED,
    filled: true,
    movesWith: ['CapacityProviderStrategy'],
    createOnly: (desired, actual) => Boolean(desired && actual),
  },
  LoadBalancers: { ...DEPLOYED, default: [], harm: () => "it replaces the service's tasks, and moves traffic" },
  Monitoring: { ...DEPLOYED, default: { MetricConfigurations: [] } },
  NetworkConfiguration: { ...DEPLOYED, default: {} },
  'NetworkConfiguration.AwsvpcConfiguration': { default: {} },
  'NetworkConfiguration.AwsvpcConfiguration.Subnets': { default: [] },
  'NetworkConfiguration.AwsvpcConfiguration.AssignPublicIp': { default: 'DISABLED' },
  'NetworkConfiguration.AwsvpcConfiguration.SecurityGroups': { default: [] },
  PlacementConstraints: { default: [] },
  PlacementStrategies: { default: [] },
  'PlacementStrategies.Field': {
    canonical: (field) =>
      asText(field)
        .toLowerCase()
        .replace(/^host$/, 'instanceid'),
  },
  PlatformVersion: { ...DEPLOYED, movesWith: ['CapacityProviderStrategy', 'LaunchType'] },
  PropagateTags: { default: 'NONE' },
  ServiceConnectConfiguration: {
    ...DEPLOYED,
    default: { Enabled: false },
    canonical: (given) => (isOn(valueAt(given, ['Enabled'])) ? given : { Enabled: false }),
  },
  'ServiceConnectConfiguration.Namespace': { unreadWhenAbsent: true },
  ServiceRegistries: { ...RESTARTS, default: [] },
  TaskDefinition: { ...DEPLOYED, ...NAME_OR_ARN },
  VolumeConfigurations: { ...DEPLOYED, default: [] },
  'VolumeConfigurations.ManagedEBSVolume.Encrypted': { default: true },
  'VolumeConfigurations.ManagedEBSVolume.FilesystemType': ANY_CASE,
  VpcLatticeConfigurations: { ...DEPLOYED, default: [] },
};

/** The whole of it: what has changed and is not declared goes back to its default, and the rest stays as it is. */
function deploymentConfigurationFor({ changes, live, target }: Writing): JsonObject {
  const isDaemon = live.SchedulingStrategy === 'DAEMON';
  const limits = { MaximumPercent: isDaemon ? 100 : 200, MinimumHealthyPercent: isDaemon ? 0 : 100 };
  const hasChanged = ([member]: [string, unknown]): boolean =>
    changes.some(({ path: [property, at = member] }) => property === 'DeploymentConfiguration' && at === member);
  const defaults = Object.entries({ ...DEPLOYMENT_DEFAULTS, ...limits, Strategy: 'ROLLING' }).filter(hasChanged);
  return {
    ...objectOf(live.DeploymentConfiguration),
    ...Object.fromEntries(defaults),
    ...objectOf(target.DeploymentConfiguration),
  };
}

/** All in one call, since each call can start a deployment. CodeDeploy's services refuse most values, even unchanged. */
function update(ecs: ECS, at: Writing): Promise<unknown> {
  const { ForceNewDeployment, LaunchType, PlacementStrategies, ...values } = at.values;
  const [cluster, service] = clusterAndName(at.id).split('/');
  const strategy = values.CapacityProviderStrategy ?? (LaunchType && []);
  const isForced = isOn(valueAt(ForceNewDeployment, ['EnableForceNewDeployment']));
  return ecs.updateService(
    asInput({
      ...values,
      ...{ cluster, service, placementStrategy: PlacementStrategies, CapacityProviderStrategy: strategy },
      ...(at.changed.has('DeploymentConfiguration') && { DeploymentConfiguration: deploymentConfigurationFor(at) }),
      // ECS takes another strategy only with a new deployment.
      ...((isForced || strategy) && { forceNewDeployment: true }),
    }),
  );
}

/** Autoscaling calls `UpdateService` all day, and must not be named as the author of another property's change. */
function touchedByUpdate({ requestParameters: given }: TrailEvent): string[] {
  const all = namesIn({ properties: SETTINGS });
  const parameters: Record<string, string> = {
    LaunchType: 'capacityProviderStrategy',
    PlacementStrategies: 'placementStrategy',
  };
  const parameterOf = (name: string): string => own(parameters, name) ?? name.replace(/^./, (it) => it.toLowerCase());
  const named = all.filter((name) => parameterOf(name) in (given ?? {}));
  return named.length > 0 ? named : all;
}

/** Reads show the linked role of a service that was given none, but ECS refuses to be given it. */
const unlessLinked = (role: Json | undefined): Json | undefined =>
  scalarText(role).includes('aws-service-role') ? undefined : role;

async function create(ecs: ECS, { desired }: Omit<At, 'id'>, token: string): Promise<string> {
  const { ForceNewDeployment: _, PlacementStrategies, Role, ...rest } = desired;
  const { service = {} } = await ecs.createService(
    asInput({
      ...rest,
      DesiredCount: desired.SchedulingStrategy === 'DAEMON' ? undefined : (desired.DesiredCount ?? 1),
      Tags: initialTagList(desired),
      clientToken: digestOf(token).slice(0, 32),
      placementStrategy: PlacementStrategies,
      role: unlessLinked(Role),
    }),
  );
  return onceRunning(service);
}

async function list(ecs: ECS): Promise<Listed[]> {
  const listed: Listed[] = [];
  for (const Cluster of await clusterArns(ecs)) {
    const arns = await serviceArns(ecs, Cluster);
    listed.push(...arns.map((arn) => entry(identify(arn, { Cluster }), { name: nameIn(arn) })));
  }
  return listed;
}

const SERVICE_CONNECT = blocks('service_connect_configuration', {
  Services: blocks('service', {
    ClientAliases: blocks('client_alias', { TestTrafficRules: 'test_traffic_rules' }),
    Tls: blocks('tls', { IssuerCertificateAuthority: 'issuer_cert_authority' }),
  }),
});

const EBS_VOLUME = blocks('managed_ebs_volume', {
  FilesystemType: 'file_system_type',
  SizeInGiB: 'size_in_gb',
  TagSpecifications: blocks('tag_specifications', { Tags: pairs('tags') }),
});

export const service: Provider = table<ECS>({
  type: TYPE,
  service: 'ecs',
  client: ecsClient,
  goneOn: ['ClusterNotFoundException', 'ServiceNotFoundException', 'ServiceNotActiveException'],
  // The listener that attaches a target group can be made at the same time as the service.
  busyOn: ({ message }) => /still Draining|does not have an associated load balancer/i.test(message),
  conditions: linkedRoleFor('ecs.amazonaws.com'),
  name: { property: 'ServiceName', maxLength: 255 },
  whenDeleted: { ask: 'a new service starts tasks, and takes traffic' },
  createdIn: 'createdAt',
  identify,
  indexKey: clusterAndName,
  extras: [SCALING_RANGE],
  adjust: (sides) => withoutNamespaceArn(withoutOwnedValues(withLatestPlatform(sides)), 'ServiceConnectConfiguration'),
  harmless: {
    always: { AvailabilityZoneRebalancing: 'any value', HealthCheckGracePeriodSeconds: 'any value' },
  },
  events: {
    idsIn,
    // To stop a deployment rolls the service back.
    calls: { UpdateService: touchedByUpdate, StopServiceDeployment: namesIn({ properties: SETTINGS }) },
  },
  terraform: {
    aws_ecs_service: {
      type: TYPE,
      lacks: `DeploymentConfiguration.DeploymentCircuitBreaker.ResetOnHealthyTask
        DeploymentConfiguration.DeploymentCircuitBreaker.ThresholdConfiguration
        DeploymentConfiguration.EarlySuccessCriteria GatewayConnectors Monitoring
        ServiceConnectConfiguration.ContainerConfigurations VpcLatticeConfigurations.AdvancedConfiguration`,
      id: firstOf('arn', 'id'),
      fields: {
        DeploymentConfiguration: (block) => ({
          ...blocks('deployment_configuration')(block)[0],
          Alarms: block.alarms,
          DeploymentCircuitBreaker: block.deployment_circuit_breaker,
          // The state keeps its own defaults for a daemon, which has others.
          ...(block.scheduling_strategy !== 'DAEMON' && {
            MaximumPercent: block.deployment_maximum_percent,
            MinimumHealthyPercent: block.deployment_minimum_healthy_percent,
          }),
        }),
        // A daemon has one task for each instance. The state has whatever that came to.
        DesiredCount: (block) => (block.scheduling_strategy === 'DAEMON' ? undefined : block.desired_count),
        ForceNewDeployment: null,
        LoadBalancers: blocks('load_balancer', { LoadBalancerName: 'elb_name' }),
        NetworkConfiguration: blocks('network_configuration', {
          AwsvpcConfiguration: itself({ AssignPublicIp: choice('assign_public_ip', 'ENABLED', 'DISABLED') }),
        }),
        PlacementConstraints: 'placement_constraints',
        PlacementStrategies: 'ordered_placement_strategy',
        ServiceRegistries: 'service_registries',
        VpcLatticeConfigurations: 'vpc_lattice_configurations',
        Role: ({ iam_role: role }) => unlessLinked(role),
        ServiceConnectConfiguration: when('service_connect_configuration.enabled', SERVICE_CONNECT),
        ServiceName: 'name',
        VolumeConfigurations: blocks('volume_configuration', { ManagedEBSVolume: EBS_VOLUME }),
      },
    },
    aws_ecs_tag: tagOf(TYPE, 'service'),
  },

  reads: ['DescribeServices', 'DescribeServiceRevisions', 'application-autoscaling:DescribeScalableTargets'],
  describe,
  facets: [
    {
      properties: {
        Cluster: { ...NAME_OR_ARN, default: 'default' },
        Role: { ...NAME_OR_ARN, filled: true },
        SchedulingStrategy: { default: 'REPLICA' },
        ServiceName: { filled: true },
      },
    },
    { properties: SETTINGS, calls: ['UpdateService'], actions: ['UpdateService', 'iam:PassRole'], write: update },
    tagsBy('ServiceArn'),
  ],

  async find(ecs, { desired }, token) {
    // A cluster that is still to be made has no services.
    if (holdsUnknown(desired.Cluster)) return undefined;
    const found = await activeService(ecs, identify(asText(desired.ServiceName), desired));
    return found && (token ? onceRunning(found) : identify(String(found.serviceArn), desired));
  },
  create: { calls: ['CreateService'], actions: ['CreateService', 'iam:CreateServiceLinkedRole'], run: create },
  delete: {
    calls: ['DeleteService'],
    run(ecs, { id }) {
      const [cluster, name] = clusterAndName(id).split('/');
      return ecs.deleteService({ cluster, service: name, force: true });
    },
  },
  list: { actions: ['ListClusters', 'ListServices'], run: list },
});
