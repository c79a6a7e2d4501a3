import { randomUUID } from 'node:crypto';
import { IAM } from '@aws-sdk/client-iam';
import { Lambda } from '@aws-sdk/client-lambda';
import { strToU8, zipSync } from 'fflate';
import { controlsOf, type TrailRecord } from '../../localstack/controls.ts';

export const endpoint = process.env.AWS_ENDPOINT_URL as string;
export const controls = controlsOf(endpoint);

export const unique = (prefix: string): string => `${prefix}-${randomUUID().slice(0, 8)}`;

/** A caller that no other test shares, so that logs and faults can be scoped to it. */
export function aUser(accessKeyId = unique('user')) {
  const arn = `arn:aws:iam::000000000000:user/${accessKeyId}`;
  return {
    name: accessKeyId,
    arn,
    config: { credentials: { accessKeyId, secretAccessKey: 'local' }, maxAttempts: 1 },
    events: () => controls.events({ caller: arn }),
    lastEvent: async () => (await controls.events({ caller: arn })).at(-1) as TrailRecord,
  };
}

export const PATIENTLY = { timeout: 30_000, interval: 100 };

export async function aRole(config = {}): Promise<{ name: string; arn: string }> {
  const name = unique('role');
  const trust = { Effect: 'Allow', Principal: { Service: 'lambda.amazonaws.com' }, Action: 'sts:AssumeRole' };
  const { Role } = await new IAM(config).createRole({
    RoleName: name,
    Path: '/team/',
    AssumeRolePolicyDocument: JSON.stringify({ Version: '2012-10-17', Statement: [trust] }),
  });
  return { name, arn: Role?.Arn as string };
}

/** A Lambda whose handler has this body. In it, `call(service, target, input)` makes a JSON call as the function. */
export async function aFunction(body: string, config = {}) {
  const source = `
    const call = (service, target, input) => fetch(process.env.AWS_ENDPOINT_URL, {
      method: 'POST',
      body: JSON.stringify(input),
      headers: {
        'content-type': 'application/x-amz-json-1.0',
        'x-amz-target': target,
        authorization: 'AWS4-HMAC-SHA256 Credential=' + process.env.AWS_ACCESS_KEY_ID + '/20260101/us-east-1/' + service + '/aws4_request',
      },
    });
    export const handler = async (event) => { ${body} };`;
  const name = unique('function');
  const role = await aRole(config);
  const { FunctionArn } = await new Lambda(config).createFunction({
    FunctionName: name,
    Runtime: 'nodejs24.x',
    Handler: 'index.handler',
    Timeout: 30,
    Role: role.arn,
    Code: { ZipFile: zipSync({ 'index.mjs': strToU8(source) }) },
  });
  return { name, arn: FunctionArn as string, role };
}
