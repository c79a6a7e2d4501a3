import { afterAll, beforeAll } from 'vitest';
import { converge } from '../../../lib/engine/converge.ts';
import { compare } from '../../../lib/index.ts';
import { awsAs, controls, uniqueName } from '../../support/aws.ts';
import { startStub } from '../../support/stub.ts';

export const policyFor = (AWS, Action, Effect = 'Allow') => ({
  Version: '2012-10-17',
  Statement: [{ Effect, Principal: { AWS }, Action, Resource: '*' }],
});

export const refusal = (code, message) => ({ __type: code, message });

/** A stub for a JSON API. A handler gets the input and a way to ask the emulator, and returns the output or nothing. */
export const jsonStub = (handlers) => async (request, passOn) => {
  const handler = handlers[String(request.headers['x-amz-target']).split('.').pop()];
  const output = await handler?.(JSON.parse(request.body), async () => JSON.parse((await passOn()).body.toString()));
  const headers = { 'content-type': 'application/x-amz-json-1.1' };
  return output && { status: output.__type ? 400 : 200, headers, body: JSON.stringify(output) };
};

/** The engine's own read and write path for one type, optionally through a stub. */
export function driving(provider, stub?) {
  const caller = uniqueName('setpoint');
  const aws = awsAs(caller, { clock: { now: Date.now, sleep: async () => {} } });
  let server: Awaited<ReturnType<typeof startStub>> | undefined;
  beforeAll(async () => {
    server = stub && (await startStub(stub));
    aws.endpoint = server?.endpoint ?? aws.endpoint;
  });
  afterAll(() => server?.close());
  const read = (subject) => provider.read(aws, subject);
  return {
    aws,
    read,
    async create(desired) {
      const subject = { id: await provider.create(aws, desired, uniqueName('token')), desired };
      await converge(provider, aws, { subject });
      return subject;
    },
    diff: async (subject, claims?) =>
      compare(provider, subject.desired, await read(subject), { previous: subject.previous, claims }),
    heal: async (subject, claims?) => converge(provider, aws, { subject, live: await read(subject), claims }),
    /** The calls that reached the emulator while `work` ran. */
    async callsDuring(work, filter = {}) {
      const since = await controls().sequence();
      await work();
      return controls().calls({ caller, since, ...filter });
    },
  };
}
