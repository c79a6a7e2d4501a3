import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { EC2 } from '@aws-sdk/client-ec2';
import { S3 } from '@aws-sdk/client-s3';
import { SQS } from '@aws-sdk/client-sqs';
import { describe, expect, it } from 'vitest';
import { abandon, advance } from '../../../lib/engine/entry/rollout.ts';
import type { EndedRollout } from '../../../lib/model/failure.ts';
import { as, controls, uniqueName } from '../../support/aws.ts';
import { region } from './stack.ts';
import { aBucket, aPointer, aQueue, aUser, deny } from './user.ts';

// Each test has a rollout fail or be refused, does what it advises, and expects the next one to be applied.

const alice = { ...as('alice'), region };
const [s3, sqs, db] = [new S3(alice), new SQS(alice), new DynamoDB(alice)];

const fill = (Bucket: string) => s3.putObject({ Bucket, Key: 'kept', Body: 'data' });
const contentOf = async (Bucket: string) => (await s3.getObject({ Bucket, Key: 'kept' })).Body?.transformToString();

const adviceIn = ({ failure }: EndedRollout, start: string) => failure.next.find((line) => line.startsWith(start));

describe('a replaced bucket that is not empty', () => {
  async function failing() {
    const [user, before, after] = [await aUser(), uniqueName('before'), uniqueName('after')];
    await user.deploy({ Files: aBucket(before) });
    await fill(before);
    return { user, before, after, failed: await user.apply({ Files: aBucket(after) }) };
  }

  it('is named in the result, and is kept by following the advice, also under a new logical id', async () => {
    const { user, before, after, failed } = await failing();
    expect(failed.reason).toBe('1 step failed');
    expect((await user.resultOf(failed)).failure).toEqual(failed.failure);
    expect(failed.failure).toMatchObject({
      failed: [{ address: user.at('Files'), isHalfDone: true, message: expect.stringMatching(/old one.*not empty/) }],
      heldUp: [],
      standing: [{ id: before, message: expect.stringContaining(`still exists beside ${after}`) }],
    });
    expect(JSON.stringify(failed)).not.toContain('DeletionPolicy');

    const policy = await user.follow(adviceIn(failed, `To keep ${before}`));
    // A level that deletes nothing gives the same advice, and allows what follows from it.
    user.engine.limits.level = 'heal-only';
    const { reason } = await user.apply({ Files: aBucket(after) });
    expect(await user.follow(reason.slice(reason.indexOf(`To leave ${before}`)))).toEqual(policy);
    await user.deploy({ Uploads: aBucket(after, policy) }, { renamed: { Uploads: 'Files' } });

    expect(await contentOf(before)).toBe('data');
    expect(await user.record('Uploads')).toMatchObject({ id: after, status: 'in-sync' });
    expect((await user.record('Uploads')).operation.leftovers).toBeUndefined();
  });

  it('is put back to use by the rollback that is advised', async () => {
    const { user, before, after, failed } = await failing();
    await user.follow(adviceIn(failed, 'To go back'));
    expect(await user.record('Files')).toMatchObject({ id: before, status: 'in-sync' });
    expect(await contentOf(before)).toBe('data');
    await expect(s3.headBucket({ Bucket: after })).rejects.toThrow();
  });
});

it('a destroy that fails at a full bucket names what that held up, and ends by following the advice', async () => {
  const [user, name] = [await aUser(), uniqueName('full')];
  await user.deploy({ Jobs: aQueue(name), Files: aBucket(name, { DependsOn: 'Jobs' }) });
  await fill(name);
  const failed = await user.seeThrough({ kind: 'destroy' });
  expect(failed.failure).toMatchObject({
    heldUp: [{ address: user.at('Jobs'), by: [user.at('Files')] }],
    standing: [{ address: user.at('Files') }, { address: user.at('Jobs') }],
  });

  await user.follow(adviceIn(failed, `To keep ${name}`));
  await user.follow(adviceIn(failed, 'Mend the cause'));

  expect(await user.engine.ledger.stack(user.stack)).toBeUndefined();
  expect(await contentOf(name)).toBe('data');
});

it('a bucket that must be absent is deleted once it has been emptied, as advised', async () => {
  const [user, id] = [await aUser(), uniqueName('absent')];
  await s3.createBucket({ Bucket: id, CreateBucketConfiguration: { LocationConstraint: region } });
  await fill(id);
  const manifest = { absent: [{ type: 'AWS::S3::Bucket', id }] };
  const failed = await user.apply({ Note: aPointer('a') }, manifest);
  expect(failed.failure).toMatchObject({ totals: { failed: 1, heldUp: 0 }, standing: [{ id }] });
  expect(adviceIn(failed, 'To keep')).toContain(`take ${id} out of "absent"`);
  await s3.deleteObject({ Bucket: id, Key: 'kept' });
  await user.deploy({ Note: aPointer('a') }, manifest);
  await expect(s3.headBucket({ Bucket: id })).rejects.toThrow();
});

it('a protected table is deleted by following the advice', async () => {
  const [user, TableName] = [await aUser(), uniqueName('protected')];
  const aTable = (DeletionProtectionEnabled: boolean) => ({
    Type: 'AWS::DynamoDB::Table',
    Properties: {
      ...{ TableName, DeletionProtectionEnabled, BillingMode: 'PAY_PER_REQUEST' },
      AttributeDefinitions: [{ AttributeName: 'id', AttributeType: 'S' }],
      KeySchema: [{ AttributeName: 'id', KeyType: 'HASH' }],
    },
  });
  const Note = aPointer('a');
  await user.deploy({ Note, Orders: aTable(true) });
  expect(adviceIn(await user.apply({ Note }), 'To delete')).toContain('with DeletionProtectionEnabled switched off');
  await user.deploy({ Note, Orders: aTable(false) });
  await user.deploy({ Note });
  await expect(db.describeTable({ TableName })).rejects.toThrow();
});

it('a failure names all that it held up, however far away, and applying again does the rest', async () => {
  const [user, before, after, denied] = [await aUser(), ...['before', 'after', 'denied'].map(uniqueName)];
  const Same = { ...aPointer('same'), DependsOn: 'Pointer' };
  await user.deploy({ Jobs: aQueue(before), Pointer: aPointer({ Ref: 'Jobs' }), Same, Dropped: aPointer('a') });
  const lift = await deny('CreateQueue', denied);
  const resources = {
    ...{ Jobs: aQueue(after), Denied: aQueue(denied), Same },
    Pointer: { ...aPointer({ Ref: 'Jobs' }), DependsOn: 'Denied' },
    Far: { ...aPointer('far'), DependsOn: 'Same' },
  };
  const failed = await user.apply(resources);

  const by = [user.at('Denied')];
  expect(failed.failure.failed).toMatchObject([
    { message: expect.stringMatching(/^it could not be created: SQS Create/) },
  ]);
  expect(failed.failure.heldUp.toSorted((a, b) => a.address.localeCompare(b.address))).toMatchObject([
    { address: user.at('Far'), by, message: 'it was not created, since Denied failed' },
    { address: user.at('Jobs'), by, isHalfDone: true, message: 'the old one was not deleted, since Denied failed' },
    { address: user.at('Pointer'), by },
  ]);
  expect(failed.reason).toBe('1 step failed, which held up 3 more');
  expect(failed.failure.standing).toMatchObject([{ id: (await sqs.getQueueUrl({ QueueName: before })).QueueUrl }]);

  await lift();
  await user.deploy(resources);
  await expect(sqs.getQueueUrl({ QueueName: before })).rejects.toThrow();
});

it('a replacement that has deleted first, and then failed, does not claim that the old one stands', async () => {
  const [user, Name] = [await aUser(), uniqueName('first')];
  const aRepository = (EncryptionType: string) => ({
    Type: 'AWS::ECR::Repository',
    Properties: { RepositoryName: Name, EncryptionConfiguration: { EncryptionType } },
  });
  await user.deploy({ Images: aRepository('AES256') });
  const [liftDelete, liftCreate] = [await deny('DeleteRepository', Name), await deny('CreateRepository', Name)];
  const undeleted = await user.apply({ Images: aRepository('KMS') });
  expect(undeleted.failure.standing).toMatchObject([{ message: expect.stringContaining('has not been replaced') }]);
  expect(adviceIn(undeleted, 'To keep')).toContain('a new name and "UpdateReplacePolicy: Retain"');

  await liftDelete();
  const deleted = await user.apply({ Images: aRepository('KMS') });
  expect(deleted.failure.standing).toMatchObject([{ message: expect.stringContaining('may be gone') }]);
  expect(adviceIn(deleted, 'To keep')).toBeUndefined();

  await liftCreate();
  await user.deploy({ Images: aRepository('KMS') });
});

it('a rollout that is stopped says which steps it has left', async () => {
  const [user, name] = [await aUser(), uniqueName('stopped')];
  const resources = { Fine: aPointer('a'), Slow: aQueue(name), Later: aPointer({ Ref: 'Slow' }) };
  const lift = await controls().addFault({ kind: 'throttle', operation: 'CreateQueue', mentions: name });
  const request = await user.upload(resources);
  await advance(user.engine, await advance(user.engine, { request }));
  await abandon(user.engine, request, 'its execution stopped before it was done');

  const { failure } = await user.resultOf(request);
  expect(failure.heldUp.map(({ address }) => address).sort()).toEqual([user.at('Later'), user.at('Slow')]);
  expect(failure.next).toEqual([expect.stringMatching(/^Find out why it was stopped, and apply the bundle again/)]);
  await lift();
  await user.deploy(resources);
});

describe('a name that is taken', () => {
  const adviceOf = ({ status, errors }: EndedRollout) => (status === 'refused' ? errors[0].message : '');

  it('is imported by following the advice, for a new resource and for a replacement', async () => {
    const [user, first, second] = [await aUser(), uniqueName('first'), uniqueName('second')];
    for (const QueueName of [first, second]) {
      const { QueueUrl } = await sqs.createQueue({ QueueName });
      const resources = { Jobs: aQueue(QueueName) };
      await user.deploy(resources, await user.follow(adviceOf(await user.apply(resources))));
      expect((await user.record('Jobs')).id).toBe(QueueUrl);
    }
    await expect(sqs.getQueueUrl({ QueueName: first })).resolves.toBeDefined();
  });

  it('is imported once the bundle declares what the refusal names', async () => {
    const [user, GroupName] = [await aUser(), uniqueName('theirs')];
    await new EC2(alice).createSecurityGroup({ GroupName, Description: 'theirs' });
    const withGroup = (GroupDescription: string) => ({
      Web: { Type: 'AWS::EC2::SecurityGroup', Properties: { GroupName, GroupDescription } },
    });
    const ids = await user.follow(adviceOf(await user.apply(withGroup('ours'))));
    expect(adviceOf(await user.apply(withGroup('ours'), ids))).toMatch(/Declare GroupDescription as sg-\w+ has it/);
    await user.deploy(withGroup('theirs'), ids);
  });

  it('is renamed by following the advice, also to a logical id that is on record', async () => {
    const [user, kept, other] = [await aUser(), uniqueName('kept'), uniqueName('other')];
    await user.deploy({ Old: aQueue(kept), Other: aQueue(other) });
    const { id } = await user.record('Old');
    const lift = await deny('CreateQueue', `${other}-denied`);
    expect(
      (await user.apply({ Old: aQueue(kept), Other: aQueue(other), Failed: aQueue(`${other}-denied`) })).status,
    ).toBe('failed');
    await lift();
    for (const resources of [{ Failed: aQueue(kept), Other: aQueue(other) }, { Other: aQueue(kept) }]) {
      await user.deploy(resources, await user.follow(adviceOf(await user.apply(resources))));
      expect((await user.record(Object.keys(resources)[0])).id).toBe(id);
    }
  });
});
