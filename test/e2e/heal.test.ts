import { describe, expect, it } from 'vitest';
import { controls, uniqueName } from '../support/aws.ts';
import { run, setpoint } from '../support/cli.ts';
import {
  aBucket,
  aGroup,
  aParameter,
  aQueue,
  aRole,
  bucketExists,
  eventually,
  OWN_ROLES,
  observer,
  openPort,
  openPorts,
  parameterValue,
  person,
  queueAttribute,
  TestStack,
  tick,
  writesTo,
} from './world.ts';

type Person = ReturnType<typeof person>;

const ADMINISTRATOR = 'arn:aws:iam::aws:policy/AdministratorAccess';
const https = { IpProtocol: 'tcp', FromPort: 443, ToPort: 443, CidrIp: '0.0.0.0/0' };

const handChanges = [
  {
    type: 'a bucket',
    declared: aBucket({ VersioningConfiguration: { Status: 'Enabled' } }),
    change: ({ s3 }: Person, Bucket: string) =>
      s3.putBucketVersioning({ Bucket, VersioningConfiguration: { Status: 'Suspended' } }),
    read: async (Bucket: string) => (await observer.s3.getBucketVersioning({ Bucket })).Status,
    healed: 'Enabled',
  },
  {
    type: 'a security group',
    declared: aGroup({ SecurityGroupIngress: [https] }),
    change: (alice: Person, id: string) => openPort(alice, id, 22),
    read: openPorts,
    healed: [443],
  },
  {
    type: 'a queue',
    declared: aQueue({ VisibilityTimeout: 60 }),
    change: ({ sqs }: Person, QueueUrl: string) =>
      sqs.setQueueAttributes({ QueueUrl, Attributes: { VisibilityTimeout: '5' } }),
    read: (url: string) => queueAttribute(url, 'VisibilityTimeout'),
    healed: '60',
  },
  {
    type: 'a role',
    declared: aRole(),
    change: ({ iam }: Person, RoleName: string) => iam.attachRolePolicy({ RoleName, PolicyArn: ADMINISTRATOR }),
    read: async (RoleName: string) => (await observer.iam.listAttachedRolePolicies({ RoleName })).AttachedPolicies,
    healed: [],
  },
  {
    type: 'a parameter',
    declared: aParameter(),
    change: ({ ssm }: Person, Name: string) => ssm.putParameter({ Name, Value: 'by hand', Overwrite: true }),
    read: parameterValue,
    healed: 'declared',
  },
];

describe('a change by hand', () => {
  it.each(handChanges)('to $type is healed from its event, and names its caller', async (example) => {
    const stack = await TestStack.of({ It: example.declared });
    const [alice, id] = [person(), await stack.id('It')];
    const { sweptAt } = (await stack.state()) ?? {};

    await example.change(alice, id);
    await stack.logged('It', 'healed');

    expect(await example.read(id)).toEqual(example.healed);
    expect((await stack.state())?.sweptAt).toBe(sweptAt);
    const { events } = (await setpoint('history', stack.address('It'), '--json')).json;
    expect(events).toMatchObject([
      { kind: 'created', address: stack.address('It') },
      { kind: 'changed', actor: alice.arn, time: expect.stringMatching(/^\d{4}-/) },
      { kind: 'healed', actor: alice.arn },
    ]);
    const { resources } = (await setpoint('status', stack.stack, '--json')).json;
    expect(resources).toEqual([{ address: stack.address('It'), type: example.declared.Type, id, status: 'in-sync' }]);
  });

  it("is written once: the heal's own event causes no further write", async () => {
    const stack = await TestStack.of({ It: aParameter(), Witness: aParameter() });
    const [alice, Name] = [person(), await stack.id('It')];
    const since = await controls().sequence();
    const release = await controls().holdEvents({ caller: OWN_ROLES, mentions: Name });

    await alice.ssm.putParameter({ Name, Value: 'by hand', Overwrite: true });
    await stack.logged('It', 'healed');
    expect(await controls().events({ since, caller: OWN_ROLES, mentions: Name })).toHaveLength(1);
    const { version } = (await stack.record('It')) ?? {};
    await release();
    // A later event that has been handled shows that ours has been too.
    await alice.ssm.putParameter({ Name: await stack.id('Witness'), Value: 'by hand', Overwrite: true });
    await stack.logged('Witness', 'healed');

    expect(await writesTo(Name, since)).toEqual(['PutParameter']);
    expect((await stack.record('It'))?.version).toBe(version);
  });

  it("is healed by the tick's sweep when its event is lost", async () => {
    const stack = await TestStack.of({ It: aQueue({ VisibilityTimeout: 60 }) }, { sweep: '1s' });
    const [alice, QueueUrl] = [person(), await stack.id('It')];
    await controls().dropEvents({ caller: alice.user });

    await alice.sqs.setQueueAttributes({ QueueUrl, Attributes: { VisibilityTimeout: '5' } });
    await tick();

    await stack.logged('It', 'healed');
    expect(await queueAttribute(QueueUrl, 'VisibilityTimeout')).toBe('60');
    await eventually(async () =>
      expect(await stack.history('It')).toMatchObject([
        { kind: 'created' },
        { kind: 'changed', actor: alice.arn },
        { kind: 'healed', actor: alice.arn },
      ]),
    );
    await setpoint('destroy', stack.stack, '--yes');
  });

  it('to a bucket that no stack declares is left alone, by events, sweeps and destroy', async () => {
    const stack = await TestStack.of({ Ours: aBucket({ VersioningConfiguration: { Status: 'Enabled' } }) });
    const [alice, Bucket] = [person(), uniqueName('theirs')];
    await alice.s3.createBucket({ Bucket });
    await alice.s3.deletePublicAccessBlock({ Bucket });
    await alice.s3.deletePublicAccessBlock({ Bucket: await stack.id('Ours') });
    await stack.logged('Ours', 'healed');

    await stack.sweep();
    const ours = await stack.id('Ours');
    await setpoint('destroy', stack.stack, '--yes');

    expect([await bucketExists(ours), await bucketExists(Bucket)]).toEqual([false, true]);
    expect(await controls().calls({ caller: OWN_ROLES, service: 's3', mentions: Bucket })).toEqual([]);
  });

  it('that deletes a bucket brings it back under its name, with its policy', async () => {
    const Statement = [
      { Effect: 'Deny', Principal: '*', Action: 's3:DeleteObject', Resource: { 'Fn::Sub': '${It.Arn}/*' } },
    ];
    const stack = await TestStack.of({
      It: aBucket(),
      Policy: { Type: 'AWS::S3::BucketPolicy', Properties: { Bucket: { Ref: 'It' }, PolicyDocument: { Statement } } },
    });
    const Bucket = await stack.id('It');

    await person().s3.deleteBucket({ Bucket });

    expect(await stack.logged('It', 'healed')).toMatchObject([{ message: expect.stringContaining('are gone') }]);
    await stack.logged('Policy', 'healed');
    expect((await observer.s3.getBucketPolicy({ Bucket })).Policy).toContain('s3:DeleteObject');
  });
});

describe('a sweep', () => {
  it('of a stack at rest writes to no resource and to no record', async () => {
    const stack = await TestStack.of(Object.fromEntries(handChanges.map(({ declared }, at) => [`R${at}`, declared])));
    const records = () => Promise.all(handChanges.map((_, at) => stack.record(`R${at}`)));
    const [before, since] = [await records(), await controls().sequence()];

    const ran = await setpoint('sweep', stack.stack, '--json');

    expect(ran).toMatchObject({ code: 0, json: { checked: 5, drifted: 0, unknown: 0, findings: [] } });
    expect(await records()).toEqual(before);
    for (const record of before) expect(await writesTo(record?.id as string, since)).toEqual([]);
  });

  it('finds what a refresh only records', async () => {
    const stack = await TestStack.of({ It: aParameter() });
    const [alice, Name] = [person(), await stack.id('It')];
    await controls().dropEvents({ caller: alice.user });
    await alice.ssm.putParameter({ Name, Value: 'by hand', Overwrite: true });

    await setpoint('refresh', stack.stack);
    const [shown] = (await setpoint('show', stack.address('It'), '--json')).json.resources;
    expect(shown).toMatchObject({ status: 'drifted', desired: { Value: 'declared' }, live: { Value: 'by hand' } });
    expect(await parameterValue(Name)).toBe('by hand');

    expect(await setpoint('sweep', stack.stack, '--json')).toMatchObject({ code: 2, json: { drifted: 1, healed: 1 } });
    expect(await parameterValue(Name)).toBe('declared');
  });

  it.each(['throttle', 'deny'] as const)('calls a resource unknown, not missing, when AWS says %s', async (kind) => {
    const stack = await TestStack.of({ It: aQueue(), Other: aParameter() });
    const [url, since] = [await stack.id('It'), await controls().sequence()];
    const lift = await controls().addFault({ kind, operation: 'GetQueueAttributes', mentions: url });

    expect(await run(['sweep', stack.stack, '--json'])).toMatchObject({
      code: 1,
      json: { checked: 2, drifted: 0, unknown: 1 },
    });
    expect(await stack.record('It')).toMatchObject({ status: 'unknown', reason: expect.stringContaining('SQS') });

    await lift();
    await eventually(async () => expect(await stack.sweep()).toMatchObject({ unknown: 0 }));
    await stack.reaches('It', 'in-sync');
    expect(await writesTo(url.replace(/.*\//, ''), since)).toEqual([]);
  });
});
