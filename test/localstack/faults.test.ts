import { CloudWatch } from '@aws-sdk/client-cloudwatch';
import { EC2 } from '@aws-sdk/client-ec2';
import { IAM } from '@aws-sdk/client-iam';
import { Lambda } from '@aws-sdk/client-lambda';
import { S3 } from '@aws-sdk/client-s3';
import { SNS } from '@aws-sdk/client-sns';
import { SQS } from '@aws-sdk/client-sqs';
import { SSM } from '@aws-sdk/client-ssm';
import { describe, expect, it } from 'vitest';
import type { Fault } from '../../localstack/controls.ts';
import { aUser, controls, PATIENTLY, unique } from './support.ts';

const reads: [string, (config: object) => Promise<unknown>, string[]][] = [
  ['s3', (config) => new S3(config).listBuckets(), ['SlowDown', 'AccessDenied', 'InternalError']],
  [
    'ec2',
    (config) => new EC2(config).describeVpcs(),
    ['RequestLimitExceeded', 'UnauthorizedOperation', 'InternalError'],
  ],
  ['iam', (config) => new IAM(config).listRoles(), ['Throttling', 'AccessDenied', 'ServiceFailureException']],
  ['sqs', (config) => new SQS(config).listQueues(), ['RequestThrottled', 'AccessDenied', 'InternalFailure']],
  [
    'sns',
    (config) => new SNS(config).listTopics(),
    ['Throttling', 'AuthorizationErrorException', 'InternalErrorException'],
  ],
  [
    'ssm',
    (config) => new SSM(config).describeParameters(),
    ['ThrottlingException', 'AccessDeniedException', 'InternalServerError'],
  ],
  [
    'lambda',
    (config) => new Lambda(config).listFunctions(),
    ['TooManyRequestsException', 'AccessDeniedException', 'ServiceException'],
  ],
  [
    'monitoring',
    (config) => new CloudWatch(config).describeAlarms(),
    ['Throttling', 'AccessDenied', 'InternalFailure'],
  ],
];

describe('a fault', () => {
  it.each(reads)('reaches the SDK as the error that %s gives, as often as asked', async (service, read, names) => {
    const user = aUser();
    for (const kind of ['throttle', 'deny', 'error'] as const) {
      await controls.addFault({ caller: user.arn, service, kind, times: 1 });
    }
    for (const name of names) await expect(read(user.config)).rejects.toMatchObject({ name });
    await expect(read(user.config)).resolves.toBeDefined();
  });

  it('spares the calls that are within a rate', async () => {
    const user = aUser();
    const ssm = new SSM(user.config);
    await controls.addFault({ caller: user.arn, kind: 'throttle', above: 2 });
    const answers = await Promise.allSettled(Array.from({ length: 20 }, () => ssm.describeParameters({})));
    const calls = await controls.calls({ caller: user.arn });
    const spared = calls.filter(({ status }) => status === 200).map(({ time }) => Date.parse(time));

    expect(calls.slice(0, 2)).toMatchObject([{ status: 200 }, { status: 200 }]);
    expect(answers).toContainEqual({
      status: 'rejected',
      reason: expect.objectContaining({ name: 'ThrottlingException' }),
    });
    for (const [index, time] of spared.slice(2).entries()) expect(time - spared[index]).toBeGreaterThanOrEqual(1000);
  });

  it('stops only the calls that it names, until it is removed', async () => {
    const user = aUser();
    const ssm = new SSM(user.config);
    const put = (Name: string) => ssm.putParameter({ Name, Type: 'String', Value: '1' });
    const [denied, other] = [unique('denied'), unique('other')];
    const remove = await controls.addFault({ kind: 'deny', write: true, mentions: denied });

    await expect(put(denied)).rejects.toThrow(user.arn);
    await expect(ssm.getParameter({ Name: denied })).rejects.toMatchObject({ name: 'ParameterNotFound' });
    await put(other);
    const since = await controls.sequence();
    await remove();
    await put(denied);

    expect((await user.events()).map(({ errorCode }) => errorCode)).toEqual(['AccessDenied', undefined, undefined]);
    expect(await controls.calls({ caller: user.arn, since })).toMatchObject([
      { service: 'ssm', operation: 'PutParameter', write: true, data: false, status: 200 },
    ]);
  });

  it.each<[Pick<Fault, 'kind' | 'ms'>]>([[{ kind: 'hang' }], [{ kind: 'delay', ms: 600_000 }]])(
    'leaves a call unanswered: %o',
    async (fault) => {
      const user = aUser();
      await controls.addFault({ ...fault, caller: user.arn, times: 1 });
      const sqs = new SQS(user.config);
      const giveUp = new AbortController();
      const waiting = sqs.listQueues({}, { abortSignal: giveUp.signal });
      await expect.poll(() => controls.calls({ caller: user.arn }), PATIENTLY).toHaveLength(1);
      await sqs.listQueues();
      expect(await controls.calls({ caller: user.arn })).toMatchObject([{ status: 0 }, { status: 200 }]);
      giveUp.abort();
      await expect(waiting).rejects.toMatchObject({ name: 'AbortError' });
    },
  );

  it('lets a delayed call through, and cuts a hanging one', async () => {
    const user = aUser();
    await controls.addFault({ kind: 'delay', ms: 10, caller: user.arn });
    await controls.addFault({ kind: 'hang', ms: 10, caller: user.arn, times: 1 });
    await expect(new SQS(user.config).listQueues()).rejects.toMatchObject({ code: 'ECONNRESET' });
    await expect(new SQS(user.config).listQueues()).resolves.toBeDefined();
  });

  it('is refused when its filter is misspelt, since it would strike every call', async () => {
    await expect(controls.addFault({ kind: 'deny', mention: 'x' } as Fault)).rejects.toThrow('mention');
  });
});
