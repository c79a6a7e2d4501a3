import { ArnFormat, Stack } from 'aws-cdk-lib';
import type { Construct } from 'constructs';

// Functions start the state machines that call them. Fixed names let each know the other's ARN without a cycle.

export const FUNCTIONS = [
  'reconcile',
  'rollout',
  'sweep',
  'approval',
  'inbox',
  'tick',
  'decisions',
  'deployments',
] as const;

export type FunctionName = (typeof FUNCTIONS)[number];

/** Only these can write to a watched resource. */
export const WRITERS = ['reconcile', 'rollout', 'sweep'] as const satisfies FunctionName[];

export type MachineName = 'rollout' | 'sweep' | 'approval';

/** The IAM path of Setpoint's own roles and policies, which no bundle can change. */
export const IAM_PATH = '/setpoint/';

export const nameOf = (part: FunctionName | MachineName): string => `setpoint-${part}`;

const arnOf = (scope: Construct, service: string, resource: string, resourceName: string): string =>
  Stack.of(scope).formatArn({ service, resource, resourceName, arnFormat: ArnFormat.COLON_RESOURCE_NAME });

export const functionArn = (scope: Construct, name: FunctionName): string =>
  arnOf(scope, 'lambda', 'function', nameOf(name));

export const machineArn = (scope: Construct, name: MachineName): string =>
  arnOf(scope, 'states', 'stateMachine', nameOf(name));

export const executionsArn = (scope: Construct, name: MachineName): string =>
  arnOf(scope, 'states', 'execution', `${nameOf(name)}:*`);

export const byFunction = <Value>(valueFor: (name: FunctionName) => Value): Record<FunctionName, Value> =>
  Object.fromEntries(FUNCTIONS.map((name) => [name, valueFor(name)])) as Record<FunctionName, Value>;
