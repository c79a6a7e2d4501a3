import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Lambda } from '@aws-sdk/client-lambda';
import { SQS } from '@aws-sdk/client-sqs';
import { zipSync } from 'fflate';
import { expect, it } from 'vitest';
import { aResource, aState, sensitive } from '../import/support.ts';
import { as, controls, uniqueName } from '../support/aws.ts';
import { folderWith, run, setpoint } from '../support/cli.ts';
import {
  aBucket,
  aGroup,
  aQueue,
  aRole,
  eventually,
  OWN_ROLES,
  observer,
  openPort,
  openPorts,
  person,
  plane,
  queueAttribute,
  TestStack,
  TRUST,
  writesTo,
} from './world.ts';

const ADMIN = 'arn:aws:iam::aws:policy/AdministratorAccess';
const READER = 'arn:aws:iam::aws:policy/ReadOnlyAccess';
const PUBLIC = JSON.stringify({ Statement: [{ Effect: 'Allow', Principal: '*', Action: 'sqs:*', Resource: '*' }] });

const templateIn = (folder: string) => readFileSync(join(folder, 'template.yaml'), 'utf8');

/** A queue, a role and a group as Terraform would make them, with a state that a test can move on. */
async function anEstate() {
  const stack = new TestStack();
  const { name } = stack;
  const pipeline = person('pipeline');
  const { QueueUrl = '' } = await pipeline.sqs.createQueue({
    QueueName: name,
    Attributes: { VisibilityTimeout: '60' },
  });
  await pipeline.iam.createRole({ RoleName: name, AssumeRolePolicyDocument: JSON.stringify(TRUST) });
  const { GroupId = '' } = await pipeline.ec2.createSecurityGroup({ GroupName: name, Description: 'web' });
  await openPort(pipeline, GroupId, 443);

  const queue = { id: QueueUrl, name, visibility_timeout_seconds: 60, delay_seconds: 0, policy: '' };
  const role = { id: name, name, assume_role_policy: JSON.stringify(TRUST), managed_policy_arns: [] as string[] };
  const ingress = [{ protocol: 'tcp', from_port: 443, to_port: 443, cidr_blocks: ['0.0.0.0/0'] }];
  const group = { id: GroupId, name, description: 'web', ingress };
  const state = () =>
    aState(
      aResource('aws_sqs_queue.jobs', queue),
      aResource('aws_iam_role.api', role),
      aResource('aws_security_group.web', group),
    );

  const out = folderWith();
  const importFrom = async (from: string, ...flags: string[]) =>
    (await setpoint('import', 'terraform', from, '--name', name, '--out', out, '--json', ...flags)).json;
  async function refresh(...flags: string[]) {
    const result = await importFrom(folderWith({ 'terraform.tfstate': state() }), ...flags);
    await setpoint('apply', out, '--yes');
    return result;
  }
  return { stack, pipeline, queue, role, group, state, out, importFrom, refresh };
}

it('guards a state in S3 without a write, flags what it does not account for, and heals later drift', async () => {
  const { stack, pipeline, queue, role, group, state, out, importFrom } = await anEstate();
  const alice = person();
  await alice.iam.attachRolePolicy({ RoleName: role.id, PolicyArn: ADMIN });
  const Bucket = uniqueName('states');
  await pipeline.s3.createBucket({ Bucket });
  const gone = aResource('aws_sqs_queue.gone', { id: `${queue.id}-gone`, name: `${queue.name}-gone` });
  await pipeline.s3.putObject({ Bucket, Key: 'env:/prod/app', Body: aState(...JSON.parse(state()).resources, gone) });

  const result = await importFrom(`s3://${Bucket}/env:/prod/app`, '--drift', 'heal');
  expect(result).toMatchObject({
    imported: 3,
    skipped: [{ address: 'aws_sqs_queue.gone', reason: expect.stringContaining('does not exist') }],
    resources: [{ changes: [{ path: ['ManagedPolicyArns'], extra: [ADMIN] }] }, { changes: [] }, { changes: [] }],
  });
  await setpoint('apply', out, '--yes');
  await stack.alert({ address: stack.address('ApiRole') });
  expect([await writesTo(stack.name), await writesTo(group.id)]).toEqual([[], []]);

  await alice.sqs.setQueueAttributes({ QueueUrl: queue.id, Attributes: { DelaySeconds: '9' } });
  await openPort(alice, group.id, 22);
  await eventually(async () =>
    expect([await queueAttribute(queue.id, 'DelaySeconds'), await openPorts(group.id)]).toEqual(['0', [443]]),
  );
});

it('follows a state in S3 through an apply, with a stack for each region, and tells of one that is damaged', async () => {
  const { stack, pipeline, queue, state } = await anEstate();
  const region = 'eu-west-3';
  const { QueueUrl: id } = await new SQS({ ...as(pipeline.user), region }).createQueue({ QueueName: stack.name });
  const far = aResource('aws_sqs_queue.far', { id, region, name: stack.name });
  const [Bucket, Key] = [uniqueName('states'), 'env:/prod/app'];
  const put = (Body: string, key = Key) => pipeline.s3.putObject({ Bucket, Key: key, Body });
  const write = () => put(aState(...JSON.parse(state()).resources, far));
  await pipeline.s3.createBucket({ Bucket });
  await write();

  const flags = ['--name', stack.name, '--drift', 'heal', '--deployer', pipeline.arn, '--json'];
  const refused = await run(['guard', 'terraform', 's3://elsewhere/app', ...flags]);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('terraformStates') });
  const terraform = `s3://${Bucket}/${Key}`;
  const { json } = await setpoint('guard', 'terraform', terraform, ...flags);
  const stacks = [stack.name, `${stack.name}-${region}`].map((name) => ({ stack: `${name}/default`, terraform }));
  expect(json).toMatchObject({ stacks, resources: Array(4).fill({ status: 'in-sync' }), notChecked: [] });

  await put('{}', `${Key}.tflock`);
  await pipeline.sqs.setQueueAttributes({ QueueUrl: queue.id, Attributes: { VisibilityTimeout: '120' } });
  await eventually(async () => expect(await stack.record('JobsQueue')).toMatchObject({ status: 'applying' }));
  queue.visibility_timeout_seconds = 120;
  await write();
  await pipeline.s3.deleteObject({ Bucket, Key: `${Key}.tflock` });
  await eventually(async () => expect(await stack.record('JobsQueue')).toMatchObject({ status: 'in-sync' }));
  expect([await stack.alerts(), await writesTo(stack.name)]).toEqual([[], []]);

  await put('{"version": 4,');
  await person().sqs.setQueueAttributes({ QueueUrl: queue.id, Attributes: { VisibilityTimeout: '5' } });
  await eventually(async () => expect(await queueAttribute(queue.id, 'VisibilityTimeout')).toBe('120'));
  expect((await setpoint('status', stack.name)).stdout).toContain(`could not be followed: ${terraform}:1`);
});

it("takes in a deployer's changes and replacements, but never open drift", async () => {
  const { stack, pipeline, queue, role, group, out, refresh } = await anEstate();
  await refresh('--deployer', pipeline.arn);

  // By hand, and then copied into the state by a refresh. Nothing has seen the queue's policy yet.
  const alice = person();
  await alice.sqs.setQueueAttributes({ QueueUrl: queue.id, Attributes: { VisibilityTimeout: '5' } });
  await openPort(alice, group.id, 22);
  await pipeline.iam.attachRolePolicy({ RoleName: role.id, PolicyArn: READER });
  await eventually(async () => expect(await stack.alerts()).toHaveLength(2));
  await eventually(async () => expect((await stack.record('ApiRole'))?.drift.behind).toEqual(['ManagedPolicyArns']));
  const quiet = person();
  const deliverAgain = await controls().dropEvents({ caller: quiet.user });
  await quiet.sqs.setQueueAttributes({ QueueUrl: queue.id, Attributes: { Policy: PUBLIC } });
  await deliverAgain();
  Object.assign(queue, { visibility_timeout_seconds: 5, policy: PUBLIC });
  group.ingress.push({ protocol: 'tcp', from_port: 22, to_port: 22, cidr_blocks: ['0.0.0.0/0'] });
  role.managed_policy_arns = [READER];

  // As in a pipeline, whose checkout does not hold the last import.
  rmSync(out, { recursive: true });
  const { held } = await refresh();
  expect(held).toEqual([
    { address: 'aws_sqs_queue.jobs', property: 'Policy' },
    { address: 'aws_security_group.web', property: 'SecurityGroupIngress' },
    { address: 'aws_sqs_queue.jobs', property: 'VisibilityTimeout' },
  ]);
  expect(await stack.sweep()).toMatchObject({ drifted: 2 });
  expect(await stack.record('ApiRole')).toMatchObject({ status: 'in-sync' });
  expect((await stack.state())?.settings.deployers).toEqual([pipeline.arn]);

  await pipeline.iam.detachRolePolicy({ RoleName: role.id, PolicyArn: READER });
  await pipeline.iam.deleteRole({ RoleName: role.id });
  await pipeline.iam.createRole({ RoleName: role.id, AssumeRolePolicyDocument: role.assume_role_policy });
  role.managed_policy_arns = [];
  await eventually(async () => expect((await stack.record('ApiRole'))?.drift.behind).toContain('RoleId'));
  await pipeline.ec2.deleteSecurityGroup({ GroupId: group.id });
  const { GroupId = '' } = await pipeline.ec2.createSecurityGroup({ GroupName: group.name, Description: 'new' });
  Object.assign(group, { id: GroupId, description: 'new', ingress: [] });
  await refresh('--accept', 'aws_sqs_queue.jobs');
  expect(await stack.sweep()).toMatchObject({ checked: 4, drifted: 0 });
  expect(await stack.id('WebSecurityGroup')).toBe(GroupId);
  expect(await writesTo(stack.name)).toEqual([]);
});

it('shows and records no sensitive value, and keeps drift beside one out of a second import', async () => {
  const stack = new TestStack();
  const [{ name }, { sqs, ssm }, out] = [stack, person('pipeline'), folderWith()];
  const tags = { Team: 'ours', Token: 'hunter2-tag' };
  const { QueueUrl = '' } = await sqs.createQueue({ QueueName: name, tags });
  await ssm.putParameter({ Name: name, Type: 'String', Value: 'hunter2-value' });
  const importing = (folder = out, by = setpoint) => {
    const state = aState(
      aResource('aws_sqs_queue.jobs', { id: QueueUrl, name, tags }, sensitive('tags.Token')),
      aResource('aws_ssm_parameter.api', { name, type: 'String', value: 'hunter2-value' }),
    );
    return by('import', 'terraform', folderWith({ 'terraform.tfstate': state }), '--name', name, '--out', folder);
  };
  const said = [await importing(), await setpoint('apply', out, '--yes')];

  tags.Team = 'theirs';
  await person().sqs.tagQueue({ QueueUrl, Tags: { ...tags, Token: 'hunter2-rotated' } });
  await stack.alert({ address: stack.address('JobsQueue') });
  // Only the folder of the last import has the declared tags: the vault is not for people to read.
  const afresh = await importing(folderWith(), (...args) => run(args));
  expect([afresh.code, afresh.stderr]).toEqual([1, expect.stringContaining('--accept aws_sqs_queue.jobs')]);
  said.push(afresh, await importing());

  expect(templateIn(out)).toMatch(/Key: Team, Value: ours/);
  said.push(...(await Promise.all([run(['check', out]), run(['sweep', name]), run(['alerts', name])])));
  const { ledger, bundles } = await plane();
  const report = await bundles.report((await ledger.sweepState(stack.stack))?.report ?? '');
  const recorded = await ledger.scan((item) => !item.damage && JSON.stringify(item).includes(name));
  expect([report?.checked, recorded.length > 0]).toEqual([2, true]);
  const output = said.map(({ stdout, stderr }) => stdout + stderr);
  expect(JSON.stringify([output, report, recorded, templateIn(out)])).not.toContain('hunter2');
});

it('imports live resources by tag and by id into manage mode, and adds to the bundle later', async () => {
  const { name, stack } = new TestStack();
  const { sqs, iam, hand } = person();
  const Attributes = { Policy: PUBLIC, DelaySeconds: '3' };
  const { QueueUrl } = await sqs.createQueue({ QueueName: `${name}-a`, Attributes, tags: { Team: name } });
  await sqs.createQueue({ QueueName: `${name}-b`, tags: { Team: 'another' } });
  const { Role } = await iam.createRole({ RoleName: name, AssumeRolePolicyDocument: JSON.stringify(TRUST) });
  await new Lambda(hand).createFunction({
    ...{ FunctionName: name, Role: Role?.Arn, Runtime: 'nodejs22.x', Handler: 'a.b', Code: { ZipFile: zipSync({}) } },
    Environment: { Variables: { PASSWORD: 'hunter2' } },
  });

  const out = folderWith();
  const live = async (...flags: string[]) =>
    setpoint('import', 'live', '--name', name, '--out', out, '--json', ...flags);
  const tagged = await live('--type', 'AWS::SQS::Queue', '--tag', `Team=${name}`, '--mode', 'manage');
  expect(tagged.json.resources.map(({ type }: { type: string }) => type)).toEqual([
    'AWS::SQS::Queue',
    'AWS::SQS::QueuePolicy',
  ]);

  await sqs.setQueueAttributes({ QueueUrl, Attributes: { DelaySeconds: '4' } });
  const types = ['SQS::Queue', 'IAM::Role', 'Lambda::Function'].flatMap((type) => ['--type', `AWS::${type}`]);
  const more = await live(...types, '--id', name, '--id', `${name}-a`);
  expect(more.json).toMatchObject({
    imported: 1,
    skipped: [
      { reason: expect.stringContaining('needs its Code') },
      { reason: expect.stringContaining('in the bundle already') },
    ],
  });
  expect(templateIn(out)).toContain('DelaySeconds: 3');
  await sqs.setQueueAttributes({ QueueUrl, Attributes: { DelaySeconds: '3' } });

  await setpoint('apply', out, '--yes');
  expect((await setpoint('plan', out, '--detailed-exitcode')).code).toBe(0);
  expect(await writesTo(name)).toEqual([]);

  const elsewhere = await run(['import', 'live', ...types, '--id', name, '--name', name, '--out', folderWith()]);
  expect([elsewhere.code, elsewhere.stderr]).toEqual([1, expect.stringContaining('Give --out the folder that does')]);

  const guarded = folderWith();
  const other = await setpoint('import', 'live', ...types, '--id', name, '--name', `${name}-2`, '--out', guarded);
  expect(other.stdout).toContain(`it belongs to the stack ${stack}`);
  expect(other.stdout + templateIn(guarded)).toMatch(/AWS::Lambda::Function/);
  expect(other.stdout + templateIn(guarded)).not.toContain('hunter2');
});

it('rebuilds a lost ledger with no twins, also where names were generated or there are none', async () => {
  const stack = new TestStack();
  const table = { Type: 'AWS::EC2::RouteTable', Properties: { VpcId: { Ref: 'Vpc' } } };
  const resources = {
    Uploads: aBucket(),
    Jobs: aQueue({ VisibilityTimeout: 60 }),
    JobsPolicy: { Type: 'AWS::SQS::QueuePolicy', Properties: { Queues: [{ Ref: 'Jobs' }], PolicyDocument: PUBLIC } },
    Worker: aRole(),
    Vpc: {
      Type: 'AWS::EC2::VPC',
      Properties: { CidrBlock: '10.77.0.0/16', Tags: [{ Key: 'Name', Value: stack.name }] },
    },
    Web: aGroup({ VpcId: { Ref: 'Vpc' } }),
    Left: table,
    Right: table,
  };
  await stack.deploy(resources);
  const ids = () => Promise.all(Object.keys(resources).map(stack.id));
  const [before, left, jobs] = [await ids(), await stack.id('Left'), await stack.id('Jobs')];
  await setpoint('forget', stack.stack);
  await observer.sqs.setQueueAttributes({ QueueUrl: jobs, Attributes: { VisibilityTimeout: '5' } });
  const since = (await controls().calls({ mentions: jobs })).at(-1)?.sequence;

  const [bundle, out] = [stack.folder(resources), folderWith()];
  const rebuild = (...flags: string[]) => run(['import', 'live', '--bundle', bundle, '--out', out, '--json', ...flags]);
  expect((await rebuild()).json.error).toMatch(
    /Left: it could be any of rtb-\w+, rtb-\w+\. Say which with --id Left=ID/,
  );
  expect((await rebuild('--id', `Left=${left}`)).json).toMatchObject({ imported: 8, skipped: [] });
  await setpoint('apply', out, '--yes');

  expect(await ids()).toEqual(before);
  const writes = await controls().events({ since, caller: OWN_ROLES, mentions: stack.name });
  expect(writes.map(({ eventName }) => eventName).filter((call) => call.startsWith('Create'))).toEqual([]);
  expect(await queueAttribute(jobs, 'VisibilityTimeout')).toBe('60');
  expect((await stack.plan(resources, '--detailed-exitcode')).code).toBe(0);
});
