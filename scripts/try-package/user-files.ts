// What a user writes. Each `@ts-expect-error` fails to compile if the types are missing.

const LIBRARY = `
import { deepStrictEqual } from 'node:assert';
import { affectedResources, compare } from 'setpoint';
import { Setpoint, type SetpointProps } from 'setpoint/cdk';

const { action } = compare('AWS::SQS::Queue', { VisibilityTimeout: 60 }, { VisibilityTimeout: '5' });
deepStrictEqual([action, affectedResources({}), typeof Setpoint], ['update', [], 'function']);

// @ts-expect-error
export const notAnAction: typeof action = 'explode';
// @ts-expect-error
export const notProps: SetpointProps = { approval: 'never' };
`;

const APP = `
import { App, Stack } from 'aws-cdk-lib';
import { Setpoint } from 'setpoint/cdk';

new Setpoint(new Stack(new App(), 'Platform'), 'Guard', {
  createTrail: true,
  readOnly: false,
  administrators: ['arn:aws:iam::000000000000:user/developer'],
});
`;

export const USER_FILES: Record<string, string> = {
  'library.mts': LIBRARY,
  'library.cts': LIBRARY,
  'app.cts': APP,
  'tsconfig.json': JSON.stringify({
    compilerOptions: { strict: true, module: 'NodeNext', target: 'ES2022', types: ['node'] },
  }),
  'cdk.json': JSON.stringify({ app: 'node app.cjs', notices: false, versionReporting: false }),
};
