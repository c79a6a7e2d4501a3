import type { Stack } from '@aws-sdk/client-cloudformation';
import { cloudFormationClient } from '../../aws/clients.ts';
import { allPages } from '../../aws/paging.ts';
import type { Aws } from '../../aws/session.ts';
import type { DeployedStack } from '../../bundle/shared/deployed.ts';
import { MODULE_TYPE } from '../../bundle/template/support.ts';
import type { StackDefinition } from '../../model/definition.ts';
import { UserError } from '../../model/errors.ts';
import { describeStack, isBusy, isSettled, listResources, stampOf } from '../resource/cloudformation.ts';

/** What CloudFormation shows for the value of a `NoEcho` parameter. */
const MASKED = /^\*{4,}$/;

/** One stack of a deployment: the root, or a nested one. */
export interface StackSnapshot extends Omit<DeployedStack, 'template'> {
  stamp: string;
  /** Its template after macros and transforms. */
  body: string;
  /** The type of each of its resources. */
  types: Record<string, string>;
  /** When CloudFormation last changed each of them. */
  times: Record<string, string | undefined>;
}

/** A deployment as it stood at one moment. The root comes first. */
export interface Snapshot {
  parts: StackSnapshot[];
  exports: Record<string, string>;
}

/** CloudFormation is at work on the stack. */
export class UnderWay extends UserError {}

export async function snapshotOf(aws: Aws, root: Stack): Promise<Snapshot> {
  const parts = await partsFrom(aws, root, '');
  const exports = parts.some(({ body }) => body.includes('ImportValue')) ? await exportsIn(aws) : {};
  // The reads above are not one read. Only if nothing has moved since the first do they belong together.
  for (const { id, name, stamp } of parts) {
    if (stampOf(await describeStack(aws, id)) !== stamp) {
      throw new UnderWay(`The CloudFormation stack ${name} changed while it was read. Try again.`);
    }
  }
  return { parts, exports };
}

async function partsFrom(aws: Aws, stack: Stack, path: string): Promise<StackSnapshot[]> {
  const { StackId: id = '', StackName: name = '', Parameters = [], NotificationARNs: notificationArns = [] } = stack;
  if (!isSettled(stack)) {
    const message = `The CloudFormation stack ${name} is ${stack.StackStatus}. Guard it once a deployment has ended well.`;
    throw isBusy(stack) ? new UnderWay(message) : new UserError(message);
  }
  const cloudFormation = await cloudFormationClient(aws);
  const [{ TemplateBody: body = '' }, listed] = await Promise.all([
    cloudFormation.getTemplate({ StackName: id, TemplateStage: 'Processed' }),
    listResources(aws, id),
  ]);
  const existing = listed.filter((one) => one.PhysicalResourceId && !one.ResourceStatus?.startsWith('DELETE_'));
  const byLogicalId = (field: 'PhysicalResourceId' | 'ResourceType'): Record<string, string> =>
    Object.fromEntries(existing.map((one) => [one.LogicalResourceId, one[field]]));
  const [resources, types] = [byLogicalId('PhysicalResourceId'), byLogicalId('ResourceType')];
  const times = Object.fromEntries(
    existing.map((one) => [one.LogicalResourceId, one.LastUpdatedTimestamp?.toISOString()]),
  );
  // For an SSM type, the value is the parameter's name, and what it held at the deployment is the resolved value.
  const values = Parameters.map((one) => [one.ParameterKey, one.ResolvedValue ?? one.ParameterValue ?? ''] as const);
  const parameters = Object.fromEntries(values.filter(([, value]) => !MASKED.test(value)));

  const parts: StackSnapshot[] = [
    { path, name, id, stamp: stampOf(stack), body, parameters, notificationArns, resources, types, times },
  ];
  for (const [key, nestedId] of Object.entries(resources)) {
    const nested = types[key] === MODULE_TYPE ? await describeStack(aws, nestedId) : undefined;
    if (nested) parts.push(...(await partsFrom(aws, nested, logicalIdIn({ path }, key))));
  }
  return parts;
}

/** Any deployer can read a stored bundle, so it holds no secret parameter, and no export that it does not use. */
export function fitToStore(
  { parts, exports }: Snapshot,
  { exposedParameters, exportsRead }: StackDefinition,
): Snapshot {
  const safe = parts.map((part) => {
    const exposed = exposedParameters?.get(part.path) ?? [];
    const parameters = Object.entries(part.parameters).filter(([name]) => !exposed.includes(name));
    return { ...part, parameters: Object.fromEntries(parameters) };
  });
  return {
    parts: safe,
    exports: Object.fromEntries(Object.entries(exports).filter(([name]) => exportsRead?.has(name))),
  };
}

export const logicalIdIn = ({ path }: Pick<StackSnapshot, 'path'>, key: string): string =>
  path ? `${path}.${key}` : key;

async function exportsIn(aws: Aws): Promise<Snapshot['exports']> {
  const cloudFormation = await cloudFormationClient(aws);
  const listed = await allPages(
    (NextToken?: string) => cloudFormation.listExports({ NextToken }),
    (page) => [page.Exports, page.NextToken],
  );
  return Object.fromEntries(listed.map(({ Name, Value = '' }) => [Name, Value]));
}
