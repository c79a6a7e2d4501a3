import { EventBridge } from '@aws-sdk/client-eventbridge';
import { IAM } from '@aws-sdk/client-iam';
import { S3 } from '@aws-sdk/client-s3';
import { SQS } from '@aws-sdk/client-sqs';
import { expect, it } from 'vitest';
import { aResource, sensitive } from '../../import/support.ts';
import { ACCOUNT, as, uniqueName } from '../../support/aws.ts';
import { anEstate } from './estate.ts';
import { region } from './stack.ts';

const hand = { ...as('alice'), region };
const [events, iam, s3, sqs] = [
  new EventBridge(hand),
  new IAM(hand),
  new S3({ ...hand, forcePathStyle: true }),
  new SQS(hand),
];

const ADMIN = 'arn:aws:iam::aws:policy/AdministratorAccess';
const READER = 'arn:aws:iam::aws:policy/ReadOnlyAccess';
const IN_SYNC = { status: 'in-sync' };

const policy = (Action: string, Resource = '*') =>
  JSON.stringify({
    Version: '2012-10-17',
    Statement: [{ Effect: 'Allow', Principal: { Service: 'sns.amazonaws.com' }, Action, Resource }],
  });

const inState = (address: string, attributes: object, instance = {}) =>
  aResource(address, { region, ...attributes }, instance);

/** Under the default, a plan that puts a part on a host waits for approval. */
async function aStack(...given: Parameters<typeof anEstate>) {
  const estate = await anEstate(...given);
  estate.world.engine.limits.approval = 'destructive';
  return estate;
}

async function twoEstates() {
  const host = await aStack();
  return { host, parts: await aStack({}, host.world) };
}

async function aRole(RoleName: string) {
  const trust = policy('sts:AssumeRole').replace(',"Resource":"*"', '');
  await iam.createRole({ RoleName, AssumeRolePolicyDocument: trust });
  return {
    role: (managed_policy_arns: string[] = []) =>
      inState('aws_iam_role.api', { id: RoleName, name: RoleName, assume_role_policy: trust, managed_policy_arns }),
    attach: (PolicyArn: string) => iam.attachRolePolicy({ RoleName, PolicyArn }),
    detach: (PolicyArn: string) => iam.detachRolePolicy({ RoleName, PolicyArn }),
    attached: async () =>
      (await iam.listAttachedRolePolicies({ RoleName })).AttachedPolicies?.map(({ PolicyArn }) => PolicyArn),
    attachment: (...marked: string[]) =>
      inState('aws_iam_role_policy_attachment.read', { role: RoleName, policy_arn: READER }, sensitive(...marked)),
  };
}

async function aQueue(QueueName: string) {
  const { QueueUrl = '' } = await sqs.createQueue({ QueueName });
  return {
    queue: (attributes = {}) => inState('aws_sqs_queue.jobs', { id: QueueUrl, name: QueueName, ...attributes }),
    queuePolicy: (text: string, ...marked: string[]) =>
      inState('aws_sqs_queue_policy.jobs', { queue_url: QueueUrl, policy: text }, sensitive(...marked)),
    setPolicy: (Policy: string) => sqs.setQueueAttributes({ QueueUrl, Attributes: { Policy } }),
    livePolicy: async () => (await sqs.getQueueAttributes({ QueueUrl, AttributeNames: ['Policy'] })).Attributes?.Policy,
  };
}

async function aBucket(Bucket: string) {
  await s3.createBucket({ Bucket, CreateBucketConfiguration: { LocationConstraint: region } });
  return inState('aws_s3_bucket.logs', { id: Bucket, bucket: Bucket });
}

it('declares and heals an attachment on a role of another state, until it leaves its own', async () => {
  const { host, parts } = await twoEstates();
  const { role, attach, detach, attached, attachment } = await aRole(host.name);
  const { queue } = await aQueue(parts.name);
  await attach(READER);
  await host.apply(role());
  expect(await host.look('ApiRole')).toMatchObject({ status: 'waiting' });
  await parts.apply(queue(), attachment());
  expect([await host.look('ApiRole'), await parts.look('ReadManagedPolicyArnsPart')]).toMatchObject([IN_SYNC, IN_SYNC]);

  await attach(ADMIN);
  expect(await parts.look('ReadManagedPolicyArnsPart')).toMatchObject(IN_SYNC);
  expect(await host.approve('ApiRole')).toMatchObject(IN_SYNC);
  expect(await attached()).toEqual([READER]);
  await detach(READER);
  expect(await parts.approve('ReadManagedPolicyArnsPart')).toMatchObject(IN_SYNC);
  expect(await attached()).toEqual([READER]);

  await parts.apply(queue());
  expect((await host.look('ApiRole')).drift.changes).toMatchObject([{ extra: [READER] }]);
});

it("does not hold a host to what a refresh has copied from another state's part", async () => {
  const { host, parts } = await twoEstates();
  const { role, attach, detach, attachment } = await aRole(host.name);
  const { queue, queuePolicy, setPolicy } = await aQueue(host.name);
  const [first, second] = [policy('sqs:SendMessage'), policy('sqs:GetQueueUrl')];
  await Promise.all([attach(READER), setPolicy(first)]);
  const refreshed = [role([READER]), queue({ policy: first })];
  await host.apply(...refreshed);
  await parts.apply(attachment(), queuePolicy(first));

  await Promise.all([detach(READER), setPolicy(second)]);
  await parts.apply(queuePolicy(second));
  expect([await host.look('ApiRole'), await host.look('JobsQueue')]).toMatchObject([IN_SYNC, IN_SYNC]);
  const { files, adopted } = await host.apply(...refreshed);
  expect(files?.['template.yaml']).not.toContain('SendMessage');
  expect(adopted?.flatMap(({ changes }) => changes)).toEqual([]);
});

it("declares a bucket's settings and a rule's target from another state, whose stack comes first", async () => {
  const { host, parts } = await twoEstates();
  const { name: Bucket } = host;
  const bucket = await aBucket(Bucket);
  const versioning = (Status: 'Enabled' | 'Suspended') =>
    s3.putBucketVersioning({ Bucket, VersioningConfiguration: { Status } });
  await versioning('Enabled');
  await s3.putPublicAccessBlock({ Bucket, PublicAccessBlockConfiguration: { BlockPublicAcls: true } });
  const Arn = `arn:aws:sqs:${region}:${ACCOUNT}:${Bucket}`;
  await events.putRule({ Name: Bucket, ScheduleExpression: 'rate(1 day)' });
  await events.putTargets({ Rule: Bucket, Targets: [{ Id: 'theirs', Arn }] });
  await parts.apply(
    inState('aws_s3_bucket_versioning.kept', { bucket: Bucket, versioning_configuration: [{ status: 'Enabled' }] }),
    inState('aws_s3_bucket_public_access_block.open', { bucket: Bucket, block_public_acls: true }),
    inState('aws_cloudwatch_event_target.it', { rule: Bucket, target_id: 'theirs', arn: Arn }),
  );
  const rule = { id: Bucket, name: Bucket, schedule_expression: 'rate(1 day)', state: 'ENABLED' };
  await host.apply(bucket, inState('aws_cloudwatch_event_rule.daily', rule));
  expect(await parts.look('OpenPublicAccessBlockPart')).toMatchObject(IN_SYNC);

  await versioning('Suspended');
  await events.putTargets({ Rule: Bucket, Targets: [{ Id: 'theirs', Arn: `${Arn}-elsewhere` }] });
  expect([await host.look('LogsBucket'), await host.look('DailyRule')]).toMatchObject([IN_SYNC, IN_SYNC]);
  expect([await parts.approve('KeptVersioningPart'), await parts.approve('ItTargetsPart')]).toMatchObject([
    IN_SYNC,
    IN_SYNC,
  ]);
  expect((await s3.getBucketVersioning({ Bucket })).Status).toBe('Enabled');
  expect((await events.listTargetsByRule({ Rule: Bucket })).Targets).toEqual([{ Id: 'theirs', Arn }]);
});

it('keeps a sensitive part on its host and out of both stacks, and watches it by digest', async () => {
  const { host, parts } = await twoEstates();
  const { role, attach, attachment } = await aRole(host.name);
  const { queue, queuePolicy, setPolicy, livePolicy } = await aQueue(host.name);
  const secret = policy('sqs:SendMessage', 'hunter2');
  await Promise.all([attach(READER), setPolicy(secret)]);
  const theirs = await parts.apply(attachment('policy_arn'), queuePolicy(secret, 'policy'));
  const ours = await host.apply(role(), queue({ policy: secret }));
  expect([await host.look('ApiRole'), await host.look('JobsQueue')]).toMatchObject([IN_SYNC, IN_SYNC]);
  expect(await parts.notChecked()).toMatchObject([{ properties: ['ManagedPolicyArns'] }]);

  await setPolicy(policy('sqs:*'));
  expect(await parts.approve('JobsPolicyPart')).toMatchObject(IN_SYNC);
  expect(await livePolicy()).toContain('hunter2');
  await attach(ADMIN);
  expect(await host.look('ApiRole')).toMatchObject({ drift: { changes: [{ perhapsDeclared: true }] } });
  expect(JSON.stringify([theirs.files, ours.files, await host.stored(), await parts.stored()])).not.toMatch(
    /hunter2|ReadOnlyAccess/,
  );
});

it("writes a host's sensitive name only once a stack has that host", async () => {
  const { host, parts } = await twoEstates();
  const { role, attach, attachment } = await aRole(host.name);
  const state = [(await aQueue(parts.name)).queue(), attachment('role')];
  await attach(READER);
  expect(JSON.stringify((await parts.apply(...state)).files)).not.toContain(host.name);
  await host.apply(role());
  await parts.apply(...state);
  expect(await host.look('ApiRole')).toMatchObject(IN_SYNC);
});

it('takes an old bucket as it is, and finds what is weakened later or was declared', async () => {
  const { apply, look } = await aStack();
  const [Bucket, modern] = [uniqueName('old'), uniqueName('modern')];
  const [old, other] = [await aBucket(Bucket), { ...(await aBucket(modern)), name: 'modern' }];
  const ownership = (ObjectOwnership: 'BucketOwnerPreferred' | 'ObjectWriter') =>
    s3.putBucketOwnershipControls({ Bucket, OwnershipControls: { Rules: [{ ObjectOwnership }] } });
  await Promise.all([s3.deletePublicAccessBlock({ Bucket }), ownership('BucketOwnerPreferred')]);
  expect((await apply(old, other)).adopted?.flatMap(({ changes }) => changes)).toEqual([]);
  expect(await look('LogsBucket')).toMatchObject(IN_SYNC);

  await Promise.all([ownership('ObjectWriter'), s3.deletePublicAccessBlock({ Bucket: modern })]);
  await apply(old, other);
  const differing = async (logicalId: string) =>
    new Set((await look(logicalId)).drift.changes.map(({ path }) => path[0]));
  expect(await differing('LogsBucket')).toEqual(new Set(['OwnershipControls']));
  expect(await differing('ModernBucket')).toEqual(new Set(['PublicAccessBlockConfiguration']));

  const declared = inState('aws_s3_bucket_public_access_block.it', { bucket: Bucket, block_public_acls: true });
  const { adopted } = await (await aStack()).apply(old, declared);
  expect(adopted?.[0]?.changes).toMatchObject([{ path: ['PublicAccessBlockConfiguration', 'BlockPublicAcls'] }]);
});

it('leaves alone what ignore_changes names, and under "all" still finds an attached policy', async () => {
  const code = {
    'aws_iam_role.api': { sets: ['assume_role_policy', 'name'], ignores: [[]] },
    'aws_cloudwatch_event_target.it': { sets: ['input'], ignores: [['input']] },
  };
  const { name, apply, look, approve, notChecked } = await aStack({ code });
  const { attach, role } = await aRole(name);
  const Arn = `arn:aws:sqs:${region}:${ACCOUNT}:${name}`;
  await events.putRule({ Name: name, ScheduleExpression: 'rate(1 day)' });
  await events.putTargets({ Rule: name, Targets: [{ Id: 'it', Arn, Input: '"first"' }] });
  const described = role();
  Object.assign(described.instances[0].attributes, { description: '' });
  await apply(
    described,
    inState('aws_cloudwatch_event_rule.daily', {
      id: name,
      name,
      schedule_expression: 'rate(1 day)',
      state: 'ENABLED',
    }),
    inState('aws_cloudwatch_event_target.it', { rule: name, target_id: 'it', arn: Arn, input: '"first"' }),
  );
  await Promise.all([iam.updateRole({ RoleName: name, Description: 'by hand' }), attach(ADMIN)]);
  expect((await look('ApiRole')).drift.changes).toMatchObject([{ extra: [ADMIN] }]);

  await events.putTargets({ Rule: name, Targets: [{ Id: 'it', Arn, Input: '"second"' }] });
  expect([await look('DailyRule'), await look('ItTargetsPart')]).toMatchObject([IN_SYNC, IN_SYNC]);
  await events.putTargets({ Rule: name, Targets: [{ Id: 'it', Arn: `${Arn}-elsewhere`, Input: '"second"' }] });
  await approve('ItTargetsPart');
  expect((await events.listTargetsByRule({ Rule: name })).Targets).toEqual([{ Id: 'it', Arn, Input: '"second"' }]);
  expect((await notChecked()).map(({ reason }) => reason).join()).toMatch(
    /its Input.*ignore_changes ignores .*Description/,
  );
});
