import type { Aws } from '../../../lib/aws/session.ts';
import { converge } from '../../../lib/engine/converge.ts';
import { compare } from '../../../lib/index.ts';
import type { DiffOptions } from '../../../lib/model/diff.ts';
import type { Properties } from '../../../lib/model/json.ts';
import type { Provider } from '../../../lib/providers/provider.ts';
import { awsAs, uniqueName } from '../../support/aws.ts';
import { type Stub, startStub } from '../../support/stub.ts';

/** Creates a resource, and then takes it through the engine's own read and write path. */
export async function deployed(provider: Provider, declared: Properties, aws = awsAs(uniqueName('setpoint'))) {
  let desired = declared;
  const id = (await provider.create?.(aws, desired, uniqueName('token'))) as string;
  await converge(provider, aws, { subject: { id, desired } });

  const read = async (previous?: Properties) => (await provider.read(aws, { id, desired, previous })) as Properties;
  const heal = async ({ previous, ...options }: DiffOptions = {}) =>
    converge(provider, aws, { ...options, subject: { id, desired, previous }, live: await read(previous) });
  return {
    id,
    aws,
    read,
    heal,
    drift: async (options?: DiffOptions) => compare(provider, desired, await read(), options),
    /** Applies a bundle that differs in these properties. Undefined drops one. */
    rollOut(edits: Properties, options?: DiffOptions) {
      const previous = desired;
      desired = JSON.parse(JSON.stringify({ ...desired, ...edits }));
      return heal({ ...options, previous });
    },
    destroy: async () => provider.delete?.(aws, { id, desired }),
    /** What it declares on another resource. */
    claimsOn: (hostId: string) =>
      (provider.links?.({ id, desired }) ?? []).flatMap((link) => (link.id === hostId && link.claim) || []),
  };
}

/** Runs the test against the local cloud behind a stub, with no waiting. */
export async function behind(stub: Stub, test: (aws: Aws) => Promise<void>) {
  const server = await startStub(stub);
  try {
    const clock = { now: Date.now, sleep: async () => {} };
    await test(awsAs(uniqueName('setpoint'), { endpoint: server.endpoint, clock }));
  } finally {
    server.close();
  }
}

export const operationOf = ({ headers }: Parameters<Stub>[0]) => String(headers['x-amz-target']).split('.')[1];

export const jsonAnswer = (body: object, status = 200) => ({
  status,
  headers: { 'content-type': 'application/x-amz-json-1.1' },
  body: JSON.stringify(body),
});

export const jsonRefusal = (__type: string, message: string, status = 400) => jsonAnswer({ __type, message }, status);

/** A CloudTrail record with only what names a resource. */
export const eventOf = (service: string, eventName: string, requestParameters: object | null, rest = {}) => ({
  eventSource: `${service}.amazonaws.com`,
  eventName,
  requestParameters,
  ...rest,
});
