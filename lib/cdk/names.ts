import { Aws } from 'aws-cdk-lib';
import type { Scope } from '../model/address.ts';
import { TOPIC } from '../model/control-plane.ts';
import type { Limits } from '../model/limits.ts';
import { type Access, IAM_PATH } from '../model/members.ts';

// Functions start the state machines that call them. Fixed names let each know the other's ARN without a cycle.
// They also keep short the policies that list the whole control plane, and let the docs give commands that work as typed.

export const FUNCTIONS = [
  'reconcile',
  'rollout',
  'sweep',
  'audit',
  'approval',
  'inbox',
  'tick',
  'decisions',
  'deployments',
  'notify',
  'webhook',
] as const;

export type FunctionName = (typeof FUNCTIONS)[number];

/** Only these can write to a watched resource. */
export const WRITERS = ['reconcile', 'rollout', 'sweep'] as const satisfies FunctionName[];

/** These turn a bundle into a plan, and so look up the values that it refers to. */
export const PLANNERS = ['rollout', 'deployments'] as const satisfies FunctionName[];

/** These read watched resources, here and in member accounts. */
export const VISITORS = [...WRITERS, 'audit', 'deployments'] as const satisfies FunctionName[];

export const accessOf = (name: FunctionName, limits?: Pick<Limits, 'level'>): Access =>
  limits?.level !== 'read-only' && WRITERS.some((one) => one === name) ? 'Writer' : 'Reader';

export const MACHINES = ['rollout', 'sweep', 'approval'] as const;

export type MachineName = (typeof MACHINES)[number];

export { IAM_PATH, TOPIC };

/** Other accounts know Setpoint's roles by their paths, since their names are generated. */
export const ROLE_PATHS: Record<Access, string> = {
  Reader: `${IAM_PATH}functions/`,
  Writer: `${IAM_PATH}functions/writers/`,
};
export const FORWARDER_PATH: string = `${IAM_PATH}forwarders/`;

export const LOG_PATH = '/setpoint/functions/';
/** Under another path, each group would take room in a policy of the account's, which is limited to 5,120 characters. */
export const MACHINE_LOG_PATH = '/aws/vendedlogs/states/setpoint/';
export const KEY_ALIAS = 'alias/setpoint';
export const TRAIL = 'setpoint';
export const ALARM_PREFIX = 'setpoint/';

/** Dashboards' names are shared by all regions. */
export const DASHBOARD: string = `setpoint-${Aws.REGION}`;

export const HOME: Scope = { partition: Aws.PARTITION, account: Aws.ACCOUNT_ID, region: Aws.REGION };

export const nameOf = (part: FunctionName | MachineName): string => `setpoint-${part}`;

/** In this account and, unless another is given, this region. */
export const arnOf = (service: string, resource: string, region: string = Aws.REGION): string =>
  `arn:${Aws.PARTITION}:${service}:${region}:${Aws.ACCOUNT_ID}:${resource}`;

export const functionArn = (name: FunctionName): string => arnOf('lambda', `function:${nameOf(name)}`);

export const machineArn = (name: MachineName): string => arnOf('states', `stateMachine:${nameOf(name)}`);

export const executionsArn = (name: MachineName): string => arnOf('states', `execution:${nameOf(name)}:*`);

export const parameterArn = (name: string): string => arnOf('ssm', `parameter${name}`);

export const ALARMS_ARN: string = arnOf('cloudwatch', `alarm:${ALARM_PREFIX}*`);

export const byFunction = <Value>(valueFor: (name: FunctionName) => Value): Record<FunctionName, Value> =>
  Object.fromEntries(FUNCTIONS.map((name) => [name, valueFor(name)])) as Record<FunctionName, Value>;
