import { onTestFinished } from 'vitest';
import type { Aws } from '../../../lib/aws/session.ts';
import { converge } from '../../../lib/engine/converge.ts';
import { compare } from '../../../lib/index.ts';
import type { Properties } from '../../../lib/model/json.ts';
import type { Provider, Subject } from '../../../lib/providers/provider.ts';
import { awsAs, uniqueName } from '../../support/aws.ts';
import { type Stub, type StubAnswer, type StubRequest, startStub } from '../../support/stub.ts';

// Shared by the tests of Lambda, EventBridge, CloudTrail and CloudWatch, which all speak JSON.

export const json = (body: unknown): StubAnswer => ({
  headers: { 'content-type': 'application/json' },
  body: JSON.stringify(body),
});

export const refusal = (code: string, message: string, status = 400): StubAnswer => ({
  status,
  headers: { 'content-type': 'application/json', 'x-amzn-errortype': code },
  body: JSON.stringify({ __type: code, message }),
});

export const operationOf = ({ headers }: StubRequest) => String(headers['x-amz-target']).replace(/.*\./, '');

/** The local cloud's answer, edited if it is a success. */
// biome-ignore lint/suspicious/noExplicitAny: any service's answer
export async function edited(passOn: Parameters<Stub>[1], edit: (body: any) => void): Promise<StubAnswer> {
  const answer = await passOn();
  if ((answer.status ?? 200) >= 300) return answer;
  const body = JSON.parse(answer.body.toString());
  edit(body);
  return { ...json(body), status: answer.status };
}

/** Access through a stub, for the length of one test. */
export async function awsThrough(stub: Stub, overrides: Partial<Aws> = {}) {
  const server = await startStub(stub);
  onTestFinished(() => server.close());
  return awsAs(uniqueName('setpoint'), { endpoint: server.endpoint, ...overrides });
}

export const noWaiting = { clock: { now: Date.now, sleep: async () => {} } };

export async function created(provider: Provider, aws: Aws, desired: Properties) {
  const id = (await provider.create?.(aws, desired, 'token')) as string;
  await converge(provider, aws, { subject: { id, desired } });
  return id;
}

/** A heal, or with `previous` a rollout. */
export const converged = async (provider: Provider, aws: Aws, subject: Subject) =>
  converge(provider, aws, { subject, live: await provider.read(aws, subject) });

export const differing = (...sides: Parameters<typeof compare>) => [
  ...new Set(compare(...sides).changes.map(({ path }) => path[0])),
];
