import { Aws } from 'aws-cdk-lib';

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

export const MACHINES = ['rollout', 'sweep', 'approval'] as const;

export type MachineName = (typeof MACHINES)[number];

/** The IAM path of Setpoint's own roles and policies, which no bundle can change. */
export const IAM_PATH = '/setpoint/';

export const LOG_PATH = '/setpoint/functions/';
export const KEY_ALIAS = 'alias/setpoint';
export const TRAIL = 'setpoint';
export const TOPIC = 'setpoint-notices';
export const ALARM_PREFIX = 'setpoint/';

/** Dashboards' names are shared by all regions. */
export const DASHBOARD: string = `setpoint-${Aws.REGION}`;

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
