import { join } from 'node:path';
import { SFN } from '@aws-sdk/client-sfn';
import { describe, expect, it } from 'vitest';
import { controls, uniqueName } from '../support/aws.ts';
import { folderWith, run, setpoint } from '../support/cli.ts';
import {
  aBucket,
  aGroup,
  aParameter,
  aQueue,
  aRole,
  bucketExists,
  eventually,
  executionsOf,
  OWN_ROLES,
  observer,
  parameterValue,
  person,
  plane,
  queueAttribute,
  queueUrl,
  TestStack,
  tick,
  writesTo,
} from './world.ts';

const saying = (Value: unknown) => ({ It: aParameter({ Value }) });

it('a plan waits out throttling that would end any other read', async () => {
  const stack = await TestStack.of({ Queue: aQueue() });
  const reads = { caller: '/setpoint-deployments', operation: 'GetQueueAttributes', mentions: await stack.id('Queue') };
  await controls().addFault({ kind: 'throttle', ...reads, times: 3 });
  expect((await run(['plan', stack.folder({ Queue: aQueue() })])).stdout).toContain('No changes.');
  const calls = await controls().calls(reads);
  expect(calls.map(({ status }) => status)).toEqual([400, 400, 400, 200]);
});

describe('uploads', () => {
  it('that race end with the one uploaded last, also under one key', async () => {
    const stack = await TestStack.of(saying('0'));
    const Name = await stack.id('It');
    const lift = await controls().addFault({ kind: 'delay', ms: 1500, operation: 'PutParameter', mentions: Name });

    const files = [];
    for (const [at, file] of ['z.zip', 'same.zip', 'same.zip', 'a.zip'].entries())
      files.push(await stack.upload(saying(`${at + 1}`), file));
    const results = await Promise.all(files.map((file) => stack.result(file)));
    await lift();

    expect(results.at(-1)).toMatchObject({ status: 'applied' });
    for (const { status } of results) expect(['applied', 'superseded']).toContain(status);
    await eventually(async () => expect((await stack.state())?.lock).toBeUndefined());
    expect(await parameterValue(Name)).toBe('4');
  });

  it('do not go back to an older one whose rollout begins late', async () => {
    const stack = await TestStack.of(saying('0'));
    const lift = await controls().addFault({
      kind: 'delay',
      ms: 5000,
      operation: 'GetObject',
      mentions: `${stack.name}/default/older`,
    });

    const older = await stack.upload(saying('older'), 'older.zip');
    await stack.deploy(saying('newer'));

    expect(await stack.result(older)).toMatchObject({ status: 'superseded' });
    expect(await parameterValue(await stack.id('It'))).toBe('newer');
    await lift();
  });

  it('that destroy wait for approval, go on being healed meanwhile, and give way to a newer one', async () => {
    const stack = await TestStack.of({ ...saying('old'), Extra: aQueue() });
    const [Name, url] = [await stack.id('It'), await stack.id('Extra')];

    const first = await stack.upload(saying('new'));
    await stack.result(first, ['waiting']);
    await person().ssm.putParameter({ Name, Value: 'by hand', Overwrite: true });
    await stack.logged('It', 'healed');
    expect(await parameterValue(Name)).toBe('old');

    const second = await stack.upload(saying('newer'));
    expect(await stack.result(first)).toMatchObject({ status: 'superseded' });
    await setpoint('reject', (await stack.result(second, ['waiting'])).alert);
    expect(await stack.result(second)).toMatchObject({ status: 'rejected' });
    expect(await queueAttribute(url, 'QueueArn')).toBeDefined();

    await setpoint('approve', (await stack.result(await stack.upload(saying('newest')), ['waiting'])).alert);
    expect([await parameterValue(Name), await queueUrl(url.replace(/.*\//, ''))]).toEqual(['newest', undefined]);
  });

  it('do not undo, unasked, a change that waits for a decision', async () => {
    const stack = await TestStack.of(saying('declared'), { drift: { default: 'ask' } });
    const Name = await stack.id('It');
    await person().ssm.putParameter({ Name, Value: 'emergency fix', Overwrite: true });
    await stack.alert();

    await stack.result(await stack.upload({ ...saying('declared'), Unrelated: aQueue() }), ['waiting']);

    expect(await parameterValue(Name)).toBe('emergency fix');
  });
});

describe('a plan', () => {
  it('that is saved applies, but not once it is stale', async () => {
    const stack = await TestStack.of(saying('1'), { drift: { default: 'report' } });
    const [Name, file] = [await stack.id('It'), join(folderWith(), 'saved.plan')];
    const stale = { code: 1, stderr: expect.stringContaining('stale') };

    expect(await stack.plan(saying('2'), '--out', file, '--detailed-exitcode')).toMatchObject({ code: 2 });
    await person().ssm.putParameter({ Name, Value: 'by hand', Overwrite: true });
    expect(await run(['apply', file])).toMatchObject(stale);
    expect(await parameterValue(Name)).toBe('by hand');

    await stack.plan(saying('2'), '--out', file);
    await setpoint('apply', file);
    expect(await parameterValue(Name)).toBe('2');
    expect(await run(['apply', file])).toMatchObject(stale);
  });

  it('that is saved applies with its secret, and with no other', async () => {
    const stack = new TestStack({}, { Parameters: { Token: { Type: 'String', NoEcho: true } } });
    const file = join(folderWith(), 'saved.plan');
    const { stdout } = await stack.plan(
      { It: aParameter({ Value: { Ref: 'Token' } }) },
      '-p',
      'Token=a',
      '--out',
      file,
    );
    expect(stdout).toContain(`setpoint apply ${file} -p Token=...`);

    expect(await run(['apply', file, '-p', 'Token=b'])).toMatchObject({ code: 1 });
    await setpoint('apply', file, '-p', 'Token=a');

    expect(await parameterValue(await stack.id('It'))).toBe('a');
  });

  it('that was approved is asked again if live state has moved since', async () => {
    const stack = await TestStack.of({ ...saying('1'), Extra: aQueue() }, { drift: { default: 'report' } });
    const [Name, since] = [await stack.id('It'), await controls().sequence()];
    const { alert } = await stack.result(await stack.upload(saying('2')), ['waiting']);
    await person().ssm.putParameter({ Name, Value: 'by hand', Overwrite: true });

    expect(await run(['approve', alert])).toMatchObject({ code: 1, stderr: expect.stringContaining('no longer') });

    expect((await stack.alert({ kind: 'plan' })).id).not.toBe(alert);
    expect(await writesTo(stack.name, since)).toEqual([]);
  });

  it('writes nothing anywhere', async () => {
    const stack = await TestStack.of(saying('1'));
    const planner = person('planner');

    expect(await run(['plan', stack.folder({ ...saying('2'), New: aBucket() })], planner)).toMatchObject({ code: 0 });

    // The control plane makes the plan, so the command's one call that could write is the one that asks for it.
    expect(await controls().calls({ caller: planner.user, write: true })).toMatchObject([{ operation: 'Invoke' }]);
    expect(await controls().calls({ caller: '/setpoint-deployments', mentions: stack.name, write: true })).toEqual([]);
  });
});

describe('a rollout', () => {
  it('that fails halfway stops only the dependants, and the next one resumes', async () => {
    const [stack, QueueName] = [new TestStack(), uniqueName('fails')];
    const resources = {
      Fine: aParameter(),
      Fails: aQueue({ QueueName }),
      Dependant: aParameter({ Value: { Ref: 'Fails' } }),
    };
    const lift = await controls().addFault({ kind: 'deny', operation: 'CreateQueue', mentions: QueueName });

    const failed = await run(['apply', stack.folder(resources), '--yes', '--json']);

    expect(failed).toMatchObject({ code: 1, json: { status: 'failed' } });
    expect(failed.json.errors).toEqual([
      { address: stack.address('Fails'), message: expect.stringContaining('SQS CreateQueue') },
    ]);
    expect(failed.json.failure.heldUp).toMatchObject([
      { address: stack.address('Dependant'), by: [stack.address('Fails')] },
    ]);
    expect(failed.stderr).toMatch(/Held up:\n.*Dependant: it was not created, since Fails failed\n\nWhat to do next:/);
    const statuses = () => Promise.all(Object.keys(resources).map(async (name) => (await stack.record(name))?.status));
    expect(await statuses()).toEqual(['in-sync', 'failed', undefined]);

    await lift();
    expect((await stack.apply(resources, '--json')).json).toMatchObject({ status: 'applied', summary: { add: 2 } });
    expect(await statuses()).toEqual(['in-sync', 'in-sync', 'in-sync']);
    expect(await stack.logged('Fine', 'created')).toHaveLength(1);
  });

  it('replaces by creating first, moving the dependants, and deleting last', async () => {
    const [before, after] = [uniqueName('before'), uniqueName('after')];
    const named = (QueueName: string) => ({
      Queue: aQueue({ QueueName }),
      Pointer: aParameter({ Value: { Ref: 'Queue' } }),
    });
    const stack = await TestStack.of(named(before));

    const { stdout } = await stack.apply(named(after));

    expect(stdout).toContain(`-/+ ${after}`);
    expect(stdout).toContain(`QueueName: "${before}" → "${after}"  # forces replacement`);
    expect(stdout).toMatch(/Value: ".*" → \(known after apply\)\n\s+# follows Queue/);
    expect([await queueUrl(before), await parameterValue(await stack.id('Pointer'))]).toEqual([
      undefined,
      await queueUrl(after),
    ]);
    const kinds = (await stack.history()).filter(({ address }) => address !== stack.stack).map(({ kind }) => kind);
    expect(kinds.slice(-3)).toEqual(['replaced', 'updated', 'destroyed']);
  });

  it('deletes first where the replacement keeps the name', async () => {
    const GroupName = uniqueName('web');
    const stack = await TestStack.of({ It: aGroup({ GroupName, GroupDescription: 'one' }) });

    await stack.apply({ It: aGroup({ GroupName, GroupDescription: 'two' }) });

    const { SecurityGroups } = await observer.ec2.describeSecurityGroups({
      Filters: [{ Name: 'group-name', Values: [GroupName] }],
    });
    expect(SecurityGroups).toMatchObject([{ Description: 'two', GroupId: await stack.id('It') }]);
  });

  it('puts back the parts that went with a resource which was deleted first', async () => {
    const RoleName = uniqueName('host');
    const PolicyDocument = { Statement: [{ Effect: 'Allow', Action: 's3:GetObject', Resource: 'arn:aws:s3:::a/*' }] };
    const Part = { Type: 'AWS::IAM::RolePolicy', Properties: { PolicyName: 'part', RoleName, PolicyDocument } };
    // Taken over, since a resource that Setpoint has just created is not believed gone for a minute.
    const AssumeRolePolicyDocument = JSON.stringify(aRole().Properties.AssumeRolePolicyDocument);
    await observer.iam.createRole({ RoleName, AssumeRolePolicyDocument });
    await observer.iam.putRolePolicy({ ...Part.Properties, PolicyDocument: JSON.stringify(PolicyDocument) });
    const stack = new TestStack({ drift: { default: 'ask' }, ids: { Role: RoleName, Part: `part|${RoleName}` } });
    await stack.apply({ Role: aRole({ RoleName }), Part });

    await stack.apply({ Role: aRole({ RoleName, Path: '/new/' }), Part });

    expect((await observer.iam.listRolePolicies({ RoleName })).PolicyNames).toEqual(['part']);
  });

  it('is refused where resources of the stack stand in the way of each other', async () => {
    const [RoleName, QueueName] = [uniqueName('held'), uniqueName('twin')];
    const Profile = { Type: 'AWS::IAM::InstanceProfile', Properties: { Roles: [{ Ref: 'Role' }] } };
    const stack = await TestStack.of({ Role: aRole({ RoleName }), Profile });

    const twins = { A: aQueue({ QueueName }), B: aQueue({ QueueName }) };
    const upload = await stack.upload({ Role: aRole({ RoleName, Path: '/new/' }), Profile, ...twins });

    const { status, errors } = await stack.result(upload);
    expect([status, errors.length]).toEqual(['refused', 2]);
    expect(JSON.stringify(errors)).toContain('is in use by Profile. Give it a new name.');
    expect(JSON.stringify(errors)).toContain('it has the same name as A.');
  });

  it('asks before it manages what was guarded, and destroys none of it', async () => {
    const names = [uniqueName('kept'), uniqueName('dropped')];
    for (const QueueName of names) await observer.sqs.createQueue({ QueueName });
    const [Kept, Dropped] = names.map((QueueName) => aQueue({ QueueName }));
    const stack = await TestStack.of({ Kept, Dropped }, { mode: 'guard' });

    stack.manifest = {};
    const { alert, summary } = await stack.result(await stack.upload({ Kept }), ['waiting']);
    expect(summary).toMatchObject({ adopt: 1, forget: 1, destroy: 0 });

    await setpoint('approve', alert);
    expect((await stack.plan({ Other: aQueue() })).stdout).toContain('1 to destroy');
  });

  it('leaves retained resources running', async () => {
    const names = [uniqueName('first'), uniqueName('second')] as const;
    const retained = (QueueName: string) => ({
      It: aQueue({ QueueName }, { DeletionPolicy: 'Retain', UpdateReplacePolicy: 'Retain' }),
    });
    const stack = await TestStack.of(retained(names[0]));

    await stack.apply(retained(names[1]));
    await setpoint('destroy', stack.stack, '--yes');

    for (const name of names) expect(await queueUrl(name)).toContain(name);
    expect(await stack.state()).toBeUndefined();
  });

  it('never empties a bucket to delete it', async () => {
    const stack = await TestStack.of({ Full: aBucket(), Other: aQueue() });
    const object = { Bucket: await stack.id('Full'), Key: 'precious' };
    await observer.s3.putObject({ ...object, Body: 'data' });

    expect(await run(['destroy', stack.stack, '--yes'])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/empty|empties/),
    });

    expect(await observer.s3.headObject(object)).toMatchObject({ ContentLength: 4 });
    expect([(await stack.record('Full'))?.status, await stack.record('Other')]).toEqual(['failed', undefined]);
    await observer.s3.deleteObject(object);
    await setpoint('destroy', stack.stack, '--yes');
    expect(await bucketExists(object.Bucket)).toBe(false);
  });

  it('refuses a name that is taken, until it is imported, and then for every other stack', async () => {
    const [stack, QueueName] = [new TestStack(), uniqueName('taken')];
    const { QueueUrl = '' } = await observer.sqs.createQueue({ QueueName });
    const resources = { Fine: aParameter(), It: aQueue({ QueueName, DelaySeconds: 9 }) };

    expect(await stack.result(await stack.upload(resources))).toMatchObject({
      status: 'refused',
      reason: expect.stringContaining('import'),
    });
    expect([await queueAttribute(QueueUrl, 'DelaySeconds'), await writesTo(stack.name)]).toEqual(['0', []]);

    stack.manifest = { ids: { It: QueueUrl } };
    await stack.apply(resources);
    expect(await queueAttribute(QueueUrl, 'DelaySeconds')).toBe('9');
    const second = await run(['plan', new TestStack().folder(resources)]);
    expect(second).toMatchObject({ code: 1, stderr: expect.stringContaining(`belongs to ${stack.address('It')}`) });
  });

  it('puts a property that is no longer declared back to its default', async () => {
    const stack = await TestStack.of({ It: aQueue({ VisibilityTimeout: 99, Tags: [{ Key: 'ours', Value: '1' }] }) });
    const QueueUrl = await stack.id('It');
    await person().sqs.tagQueue({ QueueUrl, Tags: { theirs: '2' } });

    await stack.apply({ It: aQueue() });

    expect(await queueAttribute(QueueUrl, 'VisibilityTimeout')).toBe('30');
    expect((await observer.sqs.listQueueTags({ QueueUrl })).Tags).toEqual({ theirs: '2' });
  });

  it('renames a logical id without touching the resource, which goes on being healed', async () => {
    const stack = await TestStack.of({ Old: aParameter(), User: aParameter({ Value: { Ref: 'Old' } }) });
    const [Name, since] = [await stack.id('Old'), await controls().sequence()];

    stack.manifest = { renamed: { New: 'Old' } };
    await stack.deploy({ New: aParameter(), User: aParameter({ Value: { Ref: 'New' } }) });

    expect([await stack.record('Old'), await stack.id('New'), await writesTo(Name, since)]).toEqual([
      undefined,
      Name,
      [],
    ]);
    await person().ssm.putParameter({ Name, Value: 'by hand', Overwrite: true });
    await stack.logged('New', 'healed');
  });

  it('deletes what must be absent only with approval, and never what is recorded', async () => {
    const Bucket = uniqueName('old-exports');
    await observer.s3.createBucket({ Bucket });
    const stack = new TestStack({ absent: [{ type: 'AWS::S3::Bucket', id: Bucket }] });

    const { alert } = await stack.result(await stack.upload(saying('1')), ['waiting']);
    expect(await bucketExists(Bucket)).toBe(true);
    await setpoint('approve', alert);
    expect(await bucketExists(Bucket)).toBe(false);

    const other = new TestStack({ absent: [{ type: 'AWS::SSM::Parameter', id: await stack.id('It') }] });
    expect(await other.result(await other.upload(saying('1')))).toMatchObject({
      status: 'refused',
      reason: expect.stringContaining('recorded'),
    });
  });

  it('whose execution dies has its lock freed by the tick, and the next one resumes with no twin', async () => {
    const stack = new TestStack();
    const resources = { First: aQueue(), Stuck: aParameter({ Value: { Ref: 'First' } }) };
    const lift = await controls().addFault({
      kind: 'throttle',
      operation: 'PutParameter',
      mentions: stack.name,
      caller: OWN_ROLES,
    });
    const file = await stack.upload(resources);
    await eventually(async () =>
      expect(await stack.record('Stuck')).toMatchObject({ reason: expect.stringContaining('PutParameter') }),
    );
    const [execution] = await executionsOf('rollout', (await stack.state())?.lock as string);
    await new SFN(observer.hand).stopExecution({ executionArn: execution?.executionArn });

    await eventually(async () => {
      await tick();
      expect((await stack.state())?.lock).toBeUndefined();
    });
    expect(await stack.result(file)).toMatchObject({
      status: 'failed',
      failure: { heldUp: [{ address: stack.address('Stuck') }] },
    });
    await lift();
    await stack.deploy(resources);

    expect((await observer.sqs.listQueues({ QueueNamePrefix: stack.name })).QueueUrls).toEqual([
      await stack.id('First'),
    ]);
  });

  it('whose execution dies while it waits for a person is ended by the tick, with its alert', async () => {
    const stack = await TestStack.of({ Kept: aParameter(), Dropped: aParameter() });
    const file = await stack.upload({ Kept: aParameter() });
    const { rollout } = await stack.alert({ kind: 'plan' });
    const [execution] = await executionsOf('rollout', rollout as string);
    await new SFN(observer.hand).stopExecution({ executionArn: execution?.executionArn });

    await tick();

    expect(await stack.result(file)).toMatchObject({ status: 'failed', reason: expect.stringContaining('stopped') });
    await eventually(async () => expect(await stack.alerts()).toEqual([]));
    expect(await (await plane()).ledger.unfinishedRollouts()).not.toContain(rollout);
  });
});

describe('stacks', () => {
  it('of two environments share a template and nothing else', async () => {
    const environments = { dev: { parameters: { Delay: 1 } }, prod: { parameters: { Delay: 2 } } };
    const bundle = new TestStack({ environments }, { Parameters: { Delay: { Type: 'Number' } } });
    const resources = { It: aQueue({ DelaySeconds: { Ref: 'Delay' } }) };
    await Promise.all([
      bundle.apply(resources, '--env', 'dev'),
      bundle.apply(resources, '--env', 'prod', '-p', 'Delay=3'),
    ]);
    const listed = async () => (await setpoint('status', bundle.name, '--json')).json.resources;
    const [dev, prod] = await listed();

    expect([await queueAttribute(dev.id, 'DelaySeconds'), await queueAttribute(prod.id, 'DelaySeconds')]).toEqual([
      '1',
      '3',
    ]);
    await setpoint('destroy', `${bundle.name}/dev`, '--yes');

    expect(await listed()).toEqual([prod]);
    expect(await queueAttribute(prod.id, 'DelaySeconds')).toBe('3');
  });

  it('roll back to the previous bundle, as a new rollout', async () => {
    const stack = await TestStack.of(saying('1'));
    expect(await run(['rollback', stack.stack, '--yes'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('no earlier'),
    });
    await stack.deploy({ ...saying('2'), Added: aQueue() });

    await setpoint('rollback', stack.stack, '--yes');

    expect([await parameterValue(await stack.id('It')), await stack.record('Added')]).toEqual(['1', undefined]);
    expect(await stack.state()).toMatchObject({ sequence: 3 });
  });

  it('import what others export, which must then stay exported', async () => {
    const [Name, exporter] = [uniqueName('export'), new TestStack()];
    exporter.rest = { Outputs: { Url: { Value: { Ref: 'It' }, Export: { Name } } } };
    await exporter.deploy({ It: aQueue() });

    const importer = await TestStack.of(saying({ 'Fn::ImportValue': Name }));

    const { outputs } = (await setpoint('outputs', exporter.stack, '--json')).json;
    expect(await parameterValue(await importer.id('It'))).toBe(outputs.Url);
    expect(await run(['destroy', exporter.stack, '--yes'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(importer.stack),
    });
  });

  it('forget a resource and leave it running, unwatched', async () => {
    const stack = await TestStack.of({ ...saying('1'), Kept: aQueue() });
    const Name = await stack.id('It');

    await setpoint('forget', stack.address('It'));
    await person().ssm.putParameter({ Name, Value: 'by hand', Overwrite: true });

    expect(await stack.sweep()).toMatchObject({ checked: 1, drifted: 0 });
    expect(await parameterValue(Name)).toBe('by hand');
  });
});

describe('check', () => {
  it('compares by name, and touches neither the control plane nor the ledger', async () => {
    const [same, differs, gone] = [uniqueName('same'), uniqueName('differs'), uniqueName('gone')];
    for (const QueueName of [same, differs]) await observer.sqs.createQueue({ QueueName });
    const resources = {
      Same: aQueue({ QueueName: same }),
      Differs: aQueue({ QueueName: differs, DelaySeconds: 5 }),
      Gone: aQueue({ QueueName: gone }),
      Unnamed: aQueue(),
    };
    const checker = person('checker');

    const { code, json } = await run(['check', new TestStack().folder(resources), '--json'], checker);

    expect(code).toBe(2);
    const statuses = json.resources.map(({ address, status }: Record<string, string>) => [
      address?.split('/')[2],
      status,
    ]);
    expect(Object.fromEntries(statuses)).toEqual({
      Same: 'in-sync',
      Differs: 'drifted',
      Gone: 'missing',
      Unnamed: 'unknown',
    });
    const services = (await controls().calls({ caller: checker.user })).map(({ service }) => service);
    expect(new Set(services)).toEqual(new Set(['sts', 'sqs']));
  });
});
