import { Aws } from 'aws-cdk-lib';
import { type IRole, type ManagedPolicy, Policy, type PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { Construct } from 'constructs';
import { GENERIC_ACTIONS } from '../drivers/cloud-control/actions.ts';
import { grantsFor } from '../drivers/grants.ts';
import { handlerActions } from '../drivers/handler-actions.ts';
import { firstClassProviders } from '../drivers/index.ts';
import { inventoryKinds, packKinds } from '../drivers/inventory.ts';
import type { Actions } from '../drivers/shared/provider.ts';
import { CLOUDFORMATION_ACTIONS } from '../engine/resource/cloudformation.ts';
import { UserError } from '../model/errors.ts';
import { sortedSet } from '../model/json.ts';
import type { Level } from '../model/limits.ts';
import { keepingBoundary } from './boundary.ts';
import { sparingForwarding, sparingOtherControlPlanes } from './member-access.ts';
import { type FunctionName, HOME, PLANNERS, VISITORS, WRITERS } from './names.ts';
import type { Settings } from './props.ts';
import { keepingApiKeys, keepingSecrets, readingSecrets } from './secrets.ts';
import { sparing } from './sparing.ts';
import { allow, MAX_MANAGED_POLICIES, managedPolicies } from './statements.ts';
import type { Storage } from './storage.ts';
import { readingStates, watchingStates } from './terraform-states.ts';
import { TypeReaders } from './type-readers.ts';

// What may be done to the account's own resources. It is derived from the providers.

/** What a bundle's own values are looked up with. */
export const lookups = (secrets: readonly string[]): PolicyStatement[] => [
  allow(
    ['cloudformation:ListExports', 'ec2:DescribeAvailabilityZones', 'ec2:DescribeSubnets', 'ssm:GetParameter'],
    ['*'],
  ),
  ...readingSecrets(secrets),
];

const actionsFor = (genericWrites: readonly string[]): Actions[] => [
  ...firstClassProviders.map(({ actions }) => actions),
  { read: [...inventoryKinds, ...packKinds].flatMap(({ actions }) => actions), write: [] },
  // A sweep looks up who made a change whose event has not come.
  { read: [...CLOUDFORMATION_ACTIONS, 'cloudtrail:LookupEvents'], write: [] },
  // For finding the lock table of a Terraform state.
  { read: ['dynamodb:DescribeTable', 'dynamodb:ListTables'], write: [] },
  genericWrites.length > 0 ? GENERIC_ACTIONS : { read: GENERIC_ACTIONS.read, write: [] },
  handlerActions(genericWrites),
];

export const reading = (genericWrites: readonly string[]): PolicyStatement[] =>
  grantsFor(actionsFor(genericWrites), 'read').map(({ actions, conditions }) => allow(actions, ['*'], conditions));

export function writing(genericWrites: readonly string[], level: Level): PolicyStatement[] {
  if (level === 'read-only') return [];
  const tables = actionsFor(genericWrites);
  const read = new Set(grantsFor(tables, 'read').find(({ conditions }) => !conditions)?.actions);
  const onAny = grantsFor(tables, level === 'heal-only' ? 'change' : 'write').flatMap(({ actions, conditions }) => {
    const needed = actions.filter((action) => !read.has(action));
    return needed.length > 0 ? allow(needed, ['*'], conditions) : [];
  });
  if (level === 'read-write') return onAny;
  const onSettings = sortedSet(tables.flatMap((table) => Object.entries(table.onSettings ?? {})));
  return [
    ...onAny,
    ...onSettings.map(([action, arns]) =>
      allow(
        [action],
        arns.map((arn) => arn.replace('*', Aws.PARTITION)),
      ),
    ),
  ];
}

/** CloudFormation would find out only as it attaches one policy too many, and then roll back. */
export function requireRoom({ length }: ManagedPolicy[], genericWrites: readonly string[]): void {
  if (length <= MAX_MANAGED_POLICIES) return;
  const sizes = genericWrites
    .map((service) => ({ service, size: JSON.stringify(writing([service], 'read-write')).length }))
    .sort((a, b) => b.size - a.size);
  throw new UserError(
    `With the services in genericWrites, a role would need ${length} managed policies, and IAM allows ${MAX_MANAGED_POLICIES}. Name only those that Setpoint must write to: it reads the others anyway. The largest come first here: ${sizes.map(({ service }) => service).join(', ')}.`,
  );
}

export function grantWatchedAccess(
  parent: Construct,
  byName: Record<FunctionName, IRole>,
  storage: Storage,
  settings: Settings,
): void {
  const scope = new Construct(parent, 'Access');
  const rolesOf = (names: readonly FunctionName[]): IRole[] => names.map((name) => byName[name]);
  const roles = rolesOf(VISITORS);
  const { level, permissionsBoundary, secrets, terraformStates } = settings.limits;
  const { genericWrites } = settings;
  const denials = [
    ...sparing(storage),
    sparingForwarding(),
    ...keepingSecrets(secrets),
    ...keepingApiKeys(genericWrites),
    ...sparingOtherControlPlanes(Aws.REGION),
    ...(permissionsBoundary ? keepingBoundary(permissionsBoundary) : []),
  ];

  const typeReaders = new TypeReaders(scope, HOME);
  const limits = managedPolicies(scope, 'Limits', denials, { roles: [...roles, ...typeReaders.roles] });
  const onWriters = [
    ...managedPolicies(scope, 'Read', reading(genericWrites), { roles }),
    ...managedPolicies(scope, 'Write', writing(genericWrites, level), { roles: rolesOf(WRITERS) }),
  ];
  requireRoom([...limits, ...onWriters], genericWrites);
  // Inline, to leave room for one more managed policy.
  const inline = new Policy(scope, 'Lookups', { statements: lookups(secrets), roles: rolesOf(PLANNERS) });
  for (const statement of readingStates(terraformStates)) byName.rollout.addToPrincipalPolicy(statement);
  for (const role of rolesOf(WRITERS))
    for (const statement of watchingStates(terraformStates)) role.addToPrincipalPolicy(statement);
  // So that there is no moment, in an install or an uninstall, with the one and not the other.
  for (const policy of [...onWriters, inline, ...typeReaders.policies]) policy.node.addDependency(...limits);
}
