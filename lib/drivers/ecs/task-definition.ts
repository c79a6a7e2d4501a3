import type { DescribeTaskDefinitionResponse, ECS } from '@aws-sdk/client-ecs';
import { hasCode } from '../../aws/errors.ts';
import { asInput } from '../../aws/inputs.ts';
import { allPages } from '../../aws/paging.ts';
import { blocks, pairs } from '../../catalog/terraform.ts';
import { textsAt } from '../../model/cloudtrail.ts';
import { digestOf, isObject, type Json, type Properties } from '../../model/json.ts';
import type { PropertyRule } from '../../model/rules.ts';
import { ANY_CASE, objectOf, scalarText } from '../../model/values.ts';
import { entry } from '../shared/kind.ts';
import type { Provider } from '../shared/provider.ts';
import { INTENT_TAG, initialTagList } from '../shared/tags.ts';
import { each } from '../table/facet.ts';
import { table } from '../table/table.ts';
import { ecsClient, NAME_OR_ARN, nameIn, tagOf, tagsBy } from './api.ts';

// A resource is one revision of a family. Only its tags can change, and any other edit registers the next revision.

const TYPE = 'AWS::ECS::TaskDefinition';

/** How many of a family's latest revisions are read in search of an intent tag. */
const MAX_CANDIDATES = 10;

const familyIn = (arn: string): string => nameIn(arn).replace(/:.*/, '');

const familyFor = ({ Family }: Properties, token: string): string =>
  scalarText(Family) || `setpoint-${digestOf(token).slice(0, 12)}`;

/** ECS turns `0.5 vCPU` into 512 units, and `2GB` into 2048 MiB. */
const IN_UNITS: PropertyRule = {
  canonical(value) {
    const [, amount] = /^([\d.]+) ?(vcpu|gb)$/i.exec(scalarText(value)) ?? [];
    return amount ? String(Number(amount) * 1024) : value;
  },
};

/** Outside bridge mode, ECS answers with the container's own port for a host port of 0. */
const withHostPort = (mapping: Json): Json =>
  isObject(mapping) && scalarText(mapping.HostPort) === '0' ? { ...mapping, HostPort: mapping.ContainerPort } : mapping;

/** A deregistered revision can be described for ever, but no new task or service can use it. */
async function describe(ecs: ECS, taskDefinition: string): Promise<DescribeTaskDefinitionResponse | undefined> {
  try {
    const found = await ecs.describeTaskDefinition({ taskDefinition, include: ['TAGS'] });
    return found.taskDefinition?.status === 'ACTIVE' ? found : undefined;
  } catch (error) {
    // ECS has this one code for many a mistake.
    if (hasCode(error, 'ClientException') && /Unable to describe task definition/.test(String(error))) return undefined;
    throw error;
  }
}

/** Revisions have no name of their own, so nothing is ever in the way of a new one. */
async function madeWith(ecs: ECS, desired: Properties, token: string): Promise<string | undefined> {
  const { taskDefinitionArns = [] } = await ecs.listTaskDefinitions({
    familyPrefix: familyFor(desired, token),
    sort: 'DESC',
    maxResults: MAX_CANDIDATES,
  });
  for (const arn of taskDefinitionArns) {
    const { tags = [] } = (await describe(ecs, arn)) ?? {};
    if (tags.some(({ key, value }) => key === INTENT_TAG && value === token)) return arn;
  }
  return undefined;
}

async function register(ecs: ECS, desired: Properties, token: string): Promise<string> {
  const { ProxyConfigurationProperties: properties, ...proxy } = objectOf(desired.ProxyConfiguration);
  const { taskDefinition } = await ecs.registerTaskDefinition(
    asInput({
      ...desired,
      Family: familyFor(desired, token),
      ProxyConfiguration: desired.ProxyConfiguration && { ...proxy, properties },
      Tags: initialTagList(desired, { [INTENT_TAG]: token }),
    }),
  );
  return String(taskDefinition?.taskDefinitionArn);
}

export const taskDefinition: Provider = table<ECS>({
  type: TYPE,
  service: 'ecs',
  client: ecsClient,
  goneOn: [],
  whenDeleted: { ask: 'a new revision has another ARN, and the services that use it restart their tasks' },
  indexKey: nameIn,
  events: {
    idsIn(event) {
      const named = textsAt(
        event,
        'responseElements.taskDefinition.taskDefinitionArn',
        'requestParameters.taskDefinition',
        'requestParameters.resourceArn',
      );
      return named.filter((text) => /(^|:task-definition\/)[\w-]+:\d+$/.test(text)).slice(0, 1);
    },
  },
  terraform: {
    aws_ecs_task_definition: {
      type: TYPE,
      lacks: 'InferenceAccelerators TrustedExecutionConfiguration',
      id: 'arn',
      fields: {
        ContainerDefinitions: 'container_definitions',
        EphemeralStorage: blocks('ephemeral_storage', { SizeInGiB: 'size_in_gib' }),
        PlacementConstraints: 'placement_constraints',
        ProxyConfiguration: blocks('proxy_configuration', {
          ProxyConfigurationProperties: pairs('properties', 'Name'),
        }),
        Volumes: blocks('volume', { ConfiguredAtLaunch: 'configure_at_launch', Host: { SourcePath: 'host_path' } }),
      },
    },
    aws_ecs_tag: tagOf(TYPE, 'task-definition'),
  },

  reads: ['DescribeTaskDefinition', 'ListTaskDefinitions'],
  async describe(ecs, { id }) {
    const { taskDefinition: found, tags = [] } = (await describe(ecs, id)) ?? {};
    const proxy = found?.proxyConfiguration;
    const ProxyConfiguration = proxy && { ...proxy, ProxyConfigurationProperties: proxy.properties };
    return found && { ...found, ProxyConfiguration, tags };
  },
  facets: [
    {
      properties: {
        ...each('Family NetworkMode', { filled: true }),
        ...each('Cpu Memory', IN_UNITS),
        ...each('ExecutionRoleArn TaskRoleArn', NAME_OR_ARN),
        ...each(`EnableFaultInjection EphemeralStorage InferenceAccelerators IpcMode PidMode PlacementConstraints
          ProxyConfiguration RequiresCompatibilities RuntimePlatform Volumes`),
        // People put passwords into a container's environment.
        ContainerDefinitions: { secret: true },
        'ContainerDefinitions.MountPoints': { ordered: undefined },
        'ContainerDefinitions.PortMappings': { canonical: withHostPort },
        'ContainerDefinitions.PortMappings.Protocol': ANY_CASE,
        'RuntimePlatform.CpuArchitecture': { default: 'X86_64' },
        'RuntimePlatform.OperatingSystemFamily': { default: 'LINUX' },
        TrustedExecutionConfiguration: { createOnly: true, writeOnly: undefined, unreadWhenAbsent: true },
      },
    },
    tagsBy('TaskDefinitionArn'),
  ],

  find: async (ecs, { desired }, token) => token && madeWith(ecs, desired, token),
  create: {
    calls: ['RegisterTaskDefinition'],
    actions: ['RegisterTaskDefinition', 'iam:PassRole'],
    run: async (ecs, { desired }, token) => (await madeWith(ecs, desired, token)) ?? register(ecs, desired, token),
  },
  delete: {
    calls: ['DeregisterTaskDefinition'],
    run: async (ecs, { id }) => (await describe(ecs, id)) && ecs.deregisterTaskDefinition({ taskDefinition: id }),
  },
  list: {
    // Pipelines leave thousands of old revisions active, so only the latest of each family is listed.
    async run(ecs) {
      const oldestFirst = await allPages(
        (nextToken?: string) => ecs.listTaskDefinitions({ nextToken, sort: 'ASC' }),
        (page) => [page.taskDefinitionArns, page.nextToken],
      );
      const latest = new Map(oldestFirst.map((arn) => [familyIn(arn), arn]));
      return [...latest].map(([name, arn]) => entry(arn, { name }));
    },
  },
});
