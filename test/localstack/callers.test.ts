import { execFile, spawnSync } from 'node:child_process';
import { promisify } from 'node:util';
import { IAM } from '@aws-sdk/client-iam';
import { Lambda } from '@aws-sdk/client-lambda';
import { SQS } from '@aws-sdk/client-sqs';
import { STS } from '@aws-sdk/client-sts';
import { describe, expect, it } from 'vitest';
import { aFunction, aRole, aUser, controls, endpoint, unique } from './support.ts';

/** Makes a change with a key, and checks that the record, STS and the emulator agree on who made it and where. */
async function identityOf(accessKeyId = '') {
  const { config } = aUser(accessKeyId);
  const QueueName = unique('queue');
  const { QueueUrl } = await new SQS(config).createQueue({ QueueName });
  const { Arn, Account } = await new STS(config).getCallerIdentity();
  const [event] = await controls.events({ mentions: QueueName });
  expect(event).toMatchObject({ userIdentity: { arn: Arn }, recipientAccountId: Account });
  expect(QueueUrl).toContain(`/${Account}/`);
  return event?.userIdentity;
}

const elsewhere = aUser('222233334444').config;

describe('the caller', () => {
  it.each(['alice', 'test'])('is the user named by the key %s', async (key) => {
    expect(await identityOf(key)).toMatchObject({ type: 'IAMUser', arn: `arn:aws:iam::000000000000:user/${key}` });
  });

  it('is the root of the account that a 12-digit key selects', async () => {
    expect(await identityOf('222233334444')).toMatchObject({ type: 'Root', arn: 'arn:aws:iam::222233334444:root' });
  });

  it('is the IAM user who owns the key', async () => {
    const iam = new IAM(elsewhere);
    const UserName = unique('user');
    await iam.createUser({ UserName, Path: '/team/' });
    const { AccessKey } = await iam.createAccessKey({ UserName });
    expect(await identityOf(AccessKey?.AccessKeyId)).toMatchObject({
      arn: `arn:aws:iam::222233334444:user/team/${UserName}`,
      userName: UserName,
    });
    expect(JSON.stringify(await controls.events({ mentions: UserName }))).not.toContain(AccessKey?.SecretAccessKey);
  });

  it("is an assumed role's session, in the role's account", async () => {
    const role = await aRole(elsewhere);
    const { Credentials } = await new STS().assumeRole({ RoleArn: role.arn, RoleSessionName: 'bob' });
    expect(await identityOf(Credentials?.AccessKeyId)).toMatchObject({
      type: 'AssumedRole',
      arn: `arn:aws:sts::222233334444:assumed-role/${role.name}/bob`,
      sessionContext: { sessionIssuer: { arn: `arn:aws:iam::222233334444:role/team/${role.name}` } },
    });
  });

  it("is a Lambda's execution role", async () => {
    const { name, role } = await aFunction(`await call('sqs', 'AmazonSQS.CreateQueue', { QueueName: event });`);
    const queue = unique('queue');
    await new Lambda().invoke({ FunctionName: name, Payload: JSON.stringify(queue) });
    const [event] = await controls.events({ mentions: queue });
    expect(event?.userIdentity).toMatchObject({
      arn: `arn:aws:sts::000000000000:assumed-role/${role.name}/${name}`,
      sessionContext: { sessionIssuer: { arn: role.arn } },
    });
  });

  it.skipIf(spawnSync('aws', ['--version']).error)('is known when the aws command makes the change', async () => {
    const user = aUser();
    const name = unique('name');
    const env = { ...process.env, AWS_ACCESS_KEY_ID: user.name };
    const aws = (...args: string[]) => promisify(execFile)('aws', ['--endpoint-url', endpoint, ...args], { env });
    await aws('s3', 'mb', `s3://${name}`);
    await aws('sqs', 'create-queue', '--queue-name', name);
    expect(await user.events()).toMatchObject([
      { eventName: 'CreateBucket', requestParameters: { bucketName: name } },
      { eventName: 'CreateQueue', requestParameters: { queueName: name } },
    ]);
  });
});
