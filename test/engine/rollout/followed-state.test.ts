import { randomUUID } from 'node:crypto';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { EC2 } from '@aws-sdk/client-ec2';
import { IAM } from '@aws-sdk/client-iam';
import { SQS } from '@aws-sdk/client-sqs';
import { describe, expect, it, vi } from 'vitest';
import { packBundle } from '../../../lib/bundle/bundle.ts';
import { codifyResource } from '../../../lib/codify/entry/codify.ts';
import { decideAlert } from '../../../lib/engine/entry/decision.ts';
import { notCheckedOfStack } from '../../../lib/engine/not-checked.ts';
import { storedBundle } from '../../../lib/engine/rollout/definition.ts';
import { bundleOf } from '../../../lib/import/folder.ts';
import { importTerraform } from '../../../lib/import/terraform/import.ts';
import { HOUR_MS, MINUTE_MS } from '../../../lib/model/duration.ts';
import { aResource, aState, instancesIn, sensitive } from '../../import/support.ts';
import { arnOfUser, as, controls, uniqueName } from '../../support/aws.ts';
import { region } from './stack.ts';
import { ALICE, aBackend, aFollowedQueue, dynamo, PIPELINE } from './terraform.ts';

const PAST_GRACE_MS = 16 * MINUTE_MS;
const BOB = { actor: arnOfUser('bob') };

describe.concurrent('an apply', () => {
  it.each([
    ['a named deployer', { deployers: [PIPELINE.arn] }],
    ['any caller that is Terraform', {}],
  ])('by %s causes no alert and no write, and a later hand change is healed to its value', async (_, given) => {
    const { queue, state, deliver, tick, jobs, asked, engine } = await aFollowedQueue(given);
    await state.lock();
    await deliver(await queue.set(PIPELINE, 120));
    expect(await jobs()).toMatchObject({ status: 'applying', reason: 'Terraform has locked its state' });
    await state.write([queue.inState(120)]);
    await state.unlock();
    await tick();
    expect([(await jobs())?.status, (await jobs())?.operation.heals]).toEqual(['in-sync', undefined]);

    await engine.clock.sleep(MINUTE_MS);
    await deliver(await queue.set(ALICE, 5));
    expect([await queue.timeout(), await asked(state.stack)]).toEqual([120, []]);
  });

  it('is followed before anything is decided, though no tick has come', async () => {
    const { queue, state, deliver, jobs, asked } = await aFollowedQueue();
    const event = await queue.set(PIPELINE, 120);
    await state.write([queue.inState(120)]);
    await deliver(event);
    expect(await jobs()).toMatchObject({ status: 'in-sync', declared: { properties: { VisibilityTimeout: 120 } } });
    expect(await asked(state.stack)).toEqual([]);
  });

  it('is followed although its event comes minutes after its state', async () => {
    const { queue, state, deliver, tick, look, jobs, asked, engine } = await aFollowedQueue();
    const event = await queue.set(PIPELINE, 120);
    await state.write([queue.inState(120)]);
    await tick();
    await engine.clock.sleep(5 * MINUTE_MS);
    await look();
    expect(await jobs()).toMatchObject({ declared: { properties: { VisibilityTimeout: 60 } } });
    await deliver(event);
    expect(await jobs()).toMatchObject({ status: 'in-sync', declared: { properties: { VisibilityTimeout: 120 } } });
    expect([await queue.timeout(), await asked(state.stack)]).toEqual([120, []]);
  });

  it("is followed although its event is lost, since CloudTrail's history has it", async () => {
    const { queue, state, tick, jobs, restoreHistory } = await aFollowedQueue();
    await restoreHistory();
    const pipeline = new SQS({ ...as('pipeline'), region });
    await pipeline.setQueueAttributes({ QueueUrl: queue.id, Attributes: { VisibilityTimeout: '120' } });
    await state.write([queue.inState(120)]);
    await tick();
    expect(await jobs()).toMatchObject({ status: 'in-sync', declared: { properties: { VisibilityTimeout: 120 } } });
  });

  it.each([
    ['come during it, and are then gone', true],
    ['come one by one after its state', false],
  ])('may change settings that no state shows, whose events %s', async (_, areEarly) => {
    const { queue, state, deliver, dropMessages, tick, look, jobs, asked, engine } = await aFollowedQueue();
    await state.lock();
    const events = [
      await queue.set(PIPELINE, { DelaySeconds: '9' }),
      await queue.set(PIPELINE, { MessageRetentionPeriod: '999999' }),
    ];
    if (areEarly) await deliver(...events);
    dropMessages();
    await state.write([queue.inState()]);
    await state.unlock();
    await tick();
    await look();
    for (const event of areEarly ? [] : events) {
      dropMessages();
      await deliver(event);
    }
    await engine.clock.sleep(PAST_GRACE_MS);
    await look();
    expect([(await jobs())?.status, await asked(state.stack)]).toEqual(['in-sync', []]);
  });

  it('does not take in such a setting that someone else has changed meanwhile', async () => {
    const { queue, state, deliver, tick, alerts, engine } = await aFollowedQueue();
    await state.lock();
    await deliver(await queue.set(PIPELINE, { MessageRetentionPeriod: '999999' }));
    await deliver(await queue.set(ALICE, { DelaySeconds: '9' }));
    await state.write([queue.inState()]);
    await state.unlock();
    await tick();
    await engine.clock.sleep(MINUTE_MS);
    await deliver();
    expect(await alerts()).toMatchObject([{ changes: [{ path: ['DelaySeconds'] }], authors: [{ actor: ALICE.arn }] }]);
  });

  it('may add and destroy resources', async () => {
    const { queue, state, aQueue, deliver, jobs, asked } = await aFollowedQueue();
    const [added, deleted] = [await aQueue('mail'), await queue.delete(PIPELINE)];
    await deliver(deleted);
    await state.write([added.inState()]);
    await deliver();
    expect([await jobs(), (await state.record('MailQueue'))?.status]).toEqual([undefined, 'in-sync']);
    expect(await asked(state.stack)).toEqual([]);
  });

  it("keeps to the source's ignore_changes, also for a resource that it adds, and asks nobody", async () => {
    const { aQueue, aState, deliver, tick, asked, engine } = await aBackend();
    const [first, second, state] = [await aQueue('jobs'), await aQueue('jobs'), aState()];
    const counted = (...queues) => ({
      ...first.inState(),
      instances: queues.map((queue, index_key) => ({ ...queue.inState().instances[0], index_key })),
    });
    const code = { 'aws_sqs_queue.jobs': { sets: ['name'], ignores: [['visibility_timeout_seconds']] } };
    await state.write([counted(first)]);
    await state.guard({ deployers: [PIPELINE.arn], code: await engine.vault.seal({ code }) });
    engine.limits.approval = 'all';
    await state.write([counted(first, second)]);
    await tick();
    await deliver(await second.set(ALICE, 5));
    expect([(await state.record('JobsQueue1'))?.status, await second.timeout()]).toEqual(['in-sync', 5]);
    expect(await asked(state.stack)).toEqual([]);
  });

  it('that begins after a heal was decided is not reverted by it', async () => {
    const { queue, state, deliver, engine } = await aFollowedQueue();
    const { checks } = engine;
    // The gate makes this check between its read and its write.
    const obstacle = vi.fn(checks.obstacle);
    const stackAndPause = engine.ledger.stackAndPause.bind(engine.ledger);
    engine.checks = { ...checks, obstacle };
    engine.ledger.stackAndPause = async (...given) => {
      if ((await state.record('JobsQueue'))?.lease) await state.lock().then(() => queue.set(PIPELINE, 120));
      return stackAndPause(...given);
    };
    await deliver(await queue.set(ALICE, 5));
    expect([obstacle.mock.calls.length, await queue.timeout()]).toEqual([1, 120]);
  });

  it('that puts an accepted value back ends the acceptance, though its state is as before', async () => {
    const { queue, state, deliver, look, jobs, alerts, engine } = await aFollowedQueue({
      deployers: [PIPELINE.arn],
      drift: 'ask',
    });
    await deliver(await queue.set(ALICE, 500));
    await decideAlert(engine, (await alerts())[0].episode, 'accept', BOB);
    await look();
    expect((await jobs())?.declared.accepted).toHaveProperty('VisibilityTimeout');
    await deliver(await queue.set(PIPELINE, 60));
    expect(await jobs()).toMatchObject({ status: 'in-sync', declared: { properties: { VisibilityTimeout: 60 } } });
    expect([await alerts(), (await state.stackRecord())?.follows?.state?.serial]).toEqual([[], 1]);
  });

  it("of codify's patch ends the acceptance that codify asks for", async () => {
    const given = { deployers: [PIPELINE.arn], drift: 'ask' };
    const { queue, state, deliver, tick, look, jobs, alerts, engine } = await aFollowedQueue(given);
    const source = await mkdtemp(join(tmpdir(), 'setpoint-test-'));
    await writeFile(
      join(source, 'main.tf'),
      'resource "aws_sqs_queue" "jobs" {\n  visibility_timeout_seconds = 60\n}\n',
    );
    await deliver(await queue.set(ALICE, 500));
    const [{ episode }] = await alerts();
    const codified = await codifyResource(engine.ledger, await jobs(), { source });
    await rm(source, { recursive: true });
    expect(codified).toMatchObject({
      files: [{ patch: expect.stringContaining('+  visibility_timeout_seconds = 500') }],
      notes: [expect.stringContaining(`setpoint accept ${episode}`)],
    });
    await decideAlert(engine, episode, 'accept', BOB);
    await look();
    await state.write([queue.inState(500)]);
    await tick();
    const { status, declared } = await jobs();
    expect([status, declared.properties.VisibilityTimeout, declared.accepted]).toEqual(['in-sync', 500, undefined]);
  });

  it('leaves a value that its state marks as sensitive nowhere in the ledger or the bundle', async () => {
    const { queue, state, deliver, look, jobs, engine } = await aFollowedQueue();
    const key = uniqueName('alias/hush');
    const kept = async () => JSON.stringify([await jobs(), await engine.ledger.history(state.stack, {})]);
    // Times have only whole seconds, and this one must not be that of the first state.
    await setTimeout(1000);
    await deliver(await queue.set(PIPELINE, { KmsMasterKeyId: key }));
    expect(await kept()).not.toContain(key);
    await state.write([queue.inState(60, { kms_master_key_id: key }, sensitive('kms_master_key_id'))]);
    await deliver();
    await look();
    expect(await jobs()).toMatchObject({ status: 'in-sync' });
    const { files } = await storedBundle(engine, (await state.stackRecord()).bundle);
    expect([await kept(), ...[...files.values()].map(({ bytes }) => Buffer.from(bytes))].join()).not.toContain(key);
  });
});

describe.concurrent('a lock', () => {
  it('puts off the heal of a hand change, until it is gone or an hour old', async () => {
    const { queue, state, deliver, engine } = await aFollowedQueue();
    await state.lock();
    await deliver(await queue.set(ALICE, 5));
    expect(await queue.timeout()).toBe(5);
    await engine.clock.sleep(HOUR_MS);
    await deliver();
    expect(await queue.timeout()).toBe(60);
  });

  it('is found in a table that nobody has named', async () => {
    const { aQueue, aState, deliver, engine } = await aBackend();
    const [queue, state, TableName] = [await aQueue('jobs'), aState(), uniqueName('locks')];
    const AttributeName = 'LockID';
    await dynamo.createTable({
      ...{ TableName, BillingMode: 'PAY_PER_REQUEST', KeySchema: [{ AttributeName, KeyType: 'HASH' }] },
      AttributeDefinitions: [{ AttributeName, AttributeType: 'S' }],
    });
    await state.write([queue.inState()]);
    await dynamo.putItem({ TableName, Item: { LockID: { S: `${state.lockId}-md5` } } });
    await state.guard();

    const Key = { LockID: { S: state.lockId } };
    await dynamo.putItem({ TableName, Item: { ...Key, Info: { S: JSON.stringify({ Created: new Date() }) } } });
    await deliver(await queue.set(ALICE, 5));
    expect(await queue.timeout()).toBe(5);
    await dynamo.deleteItem({ TableName, Key });
    await engine.clock.sleep(MINUTE_MS);
    await deliver();
    expect(await queue.timeout()).toBe(60);
  });

  it("on another state puts off only the removal of what that state's deployer has added", async () => {
    const { aState, deliver, eventOf, aQueue, asked, tick, engine } = await aBackend();
    const ec2 = new EC2({ ...as('alice'), region });
    const { GroupId } = await ec2.createSecurityGroup({ GroupName: uniqueName('web'), Description: 'web' });
    const [network, app, queue] = [aState('network'), aState('app'), await aQueue('jobs')];
    await network.write([aResource('aws_security_group.web', { id: GroupId, region, description: 'web' })]);
    await app.write([queue.inState()]);
    await network.guard({ deployers: [arnOfUser('network')] });
    await app.guard();
    async function open(who, port: number) {
      const rule = { IpProtocol: 'tcp', FromPort: port, ToPort: port, CidrIp: '10.0.0.0/8' };
      await ec2.authorizeSecurityGroupIngress({ GroupId, ...rule });
      await deliver(eventOf(who, 'ec2', 'AuthorizeSecurityGroupIngress', { groupId: GroupId, ...rule }));
    }
    const ports = async () =>
      (await ec2.describeSecurityGroups({ GroupIds: [GroupId] })).SecurityGroups[0].IpPermissions.map(
        (it) => it.ToPort,
      );

    await app.lock();
    await open(ALICE, 22);
    expect(await ports()).toEqual([]);
    await open(PIPELINE, 443);
    const rule = { type: 'ingress', protocol: 'tcp', from_port: 443, to_port: 443, cidr_blocks: ['10.0.0.0/8'] };
    const part = aResource('aws_security_group_rule.https', {
      id: 'sgrule-1',
      region,
      security_group_id: GroupId,
      ...rule,
    });
    await app.write([queue.inState(), part]);
    await app.unlock();
    await tick();
    await engine.clock.sleep(PAST_GRACE_MS);
    await deliver();
    expect([await ports(), await asked(network.stack)]).toEqual([[443], []]);
  });
});

describe.concurrent('a refresh that copies a hand change into the state', () => {
  it('leaves its alert open', async () => {
    const { queue, state, deliver, tick, look, jobs } = await aFollowedQueue({
      deployers: [PIPELINE.arn],
      drift: 'ask',
    });
    await deliver(await queue.set(ALICE, 5));
    await state.write([queue.inState(5)]);
    await tick();
    await look();
    expect((await state.stackRecord())?.follows?.state?.serial).toBe(2);
    expect(await jobs()).toMatchObject({ status: 'waiting', drift: { changes: [{ desired: 60, actual: 5 }] } });
  });

  it.each([
    ['comes while the state is locked', true],
    ['is lost', false],
  ])('has it asked about when its event %s, and neither takes nor reverts it', async (_, isDelivered) => {
    const { queue, state, deliver, tick, look, alerts, engine } = await aFollowedQueue({});
    await state.lock();
    const event = await queue.set(ALICE, 5);
    if (isDelivered) await deliver(event);
    await state.write([queue.inState(5)]);
    await state.unlock();
    await tick();
    await engine.clock.sleep(isDelivered ? MINUTE_MS : PAST_GRACE_MS);
    await look();
    const reason = expect.stringContaining("Terraform's state has this too");
    expect(await alerts()).toMatchObject([{ kind: 'drift', reason, changes: [{ desired: 60, actual: 5 }] }]);
    expect(await queue.timeout()).toBe(5);
  });

  it('does not make a deletion stand', async () => {
    const { queue, state, aQueue, deliver, tick, look, jobs } = await aFollowedQueue();
    await state.lock();
    await deliver(await queue.delete(ALICE));
    await state.write([(await aQueue('mail')).inState()]);
    await state.unlock();
    await tick();
    await look();
    expect(await jobs()).toMatchObject({ status: 'waiting', drift: { changes: [{ actual: 'deleted' }] } });
  });

  it.each([
    ['by hand stays drift', ALICE, 'waiting'],
    ['by the deployer ends its declaration', PIPELINE, undefined],
  ])("or drops a policy from another state's role: detaching it %s", async (_, who, status) => {
    const { aState, aQueue, deliver, eventOf, tick, engine } = await aBackend();
    const [iam, RoleName, state, queue] = [new IAM(as('alice')), uniqueName('api'), aState(), await aQueue('jobs')];
    const PolicyArn = 'arn:aws:iam::aws:policy/ReadOnlyAccess';
    await iam.createRole({ RoleName, AssumeRolePolicyDocument: '{"Statement":[]}' });
    await iam.attachRolePolicy({ RoleName, PolicyArn });
    const attachment = { id: 'one', region, role: RoleName, policy_arn: PolicyArn };
    await state.write([queue.inState(), aResource('aws_iam_role_policy_attachment.read', attachment)]);
    await state.guard();
    const logicalId = 'ReadManagedPolicyArnsPart';
    expect(await state.record(logicalId)).toMatchObject({ status: 'in-sync' });

    await state.lock();
    await iam.detachRolePolicy({ RoleName, PolicyArn });
    await deliver(eventOf(who, 'iam', 'DetachRolePolicy', { roleName: RoleName, policyArn: PolicyArn }));
    await state.write([queue.inState()]);
    await state.unlock();
    await tick();
    await engine.clock.sleep(MINUTE_MS);
    await deliver();
    expect((await state.record(logicalId))?.status).toBe(status);
  });

  it('does not have it written again, once it has been healed', async () => {
    const { queue, state, deliver, tick, look, alerts, engine } = await aFollowedQueue();
    await deliver(await queue.set(ALICE, 5));
    await state.write([queue.inState(5)]);
    await tick();
    await engine.clock.sleep(PAST_GRACE_MS);
    await look();
    expect([await queue.timeout(), await alerts()]).toMatchObject([60, [{ changes: [{ desired: 5, actual: 60 }] }]]);
  });
});

describe.concurrent('a state that fails to arrive', () => {
  it('gets one alert for the stack after the grace period, which ends when it does arrive', async () => {
    const { aQueue, aState, deliver, tick, engine } = await aBackend();
    const [queues, state] = [[await aQueue('jobs'), await aQueue('mail')], aState()];
    await state.write(queues.map((queue) => queue.inState()));
    await state.guard();
    for (const queue of queues) await deliver(await queue.set(PIPELINE, 120));
    await engine.clock.sleep(14 * MINUTE_MS);
    await tick();
    expect(await engine.ledger.openAlerts()).toEqual([]);

    await engine.clock.sleep(2 * MINUTE_MS);
    await tick();
    const steps = ['JobsQueue', 'MailQueue'].map((id) => ({
      address: `${state.stack}/${id}`,
      attributes: [{ attribute: 'visibility_timeout_seconds' }],
    }));
    expect(await engine.ledger.openAlerts()).toMatchObject([{ kind: 'behind', address: state.stack, steps }]);
    expect(await queues[0].timeout()).toBe(120);

    await state.write(queues.map((queue) => queue.inState(120)));
    await tick();
    expect(await engine.ledger.openAlerts()).toEqual([]);
  });

  it('is not asked about again once that is rejected', async () => {
    const { queue, deliver, tick, look, alerts, engine } = await aFollowedQueue();
    await deliver(await queue.set(PIPELINE, 120));
    await engine.clock.sleep(PAST_GRACE_MS);
    await tick();
    await decideAlert(engine, (await alerts())[0].episode, 'reject', BOB);
    await tick();
    await look();
    expect(await alerts()).toEqual([]);
  });

  it('leaves a change that only says it is by Terraform to be approved away', async () => {
    const { queue, deliver, look, alerts, engine } = await aFollowedQueue({});
    await deliver(await queue.set({ ...PIPELINE, ...ALICE }, 5));
    await engine.clock.sleep(PAST_GRACE_MS);
    await deliver();
    await decideAlert(engine, (await alerts())[0].episode, 'approve', BOB);
    await look();
    expect(await queue.timeout()).toBe(60);
  });
});

describe.concurrent('a state that cannot be followed', () => {
  it.each([
    ['is damaged', (state) => state.put('{"version": 4, "password": "hunter2'), /orders\.tfstate:1/],
    ['is empty', (state) => state.write([]), /holds no resources/],
    ['is older', (state, queue) => state.write([queue.inState(9)], { serial: 0 }), /is older than 1/],
    ['is of another lineage', (state, queue) => state.write([queue.inState(9)], { lineage: 'two' }), /another lineage/],
  ])('since it %s changes nothing, is told, and leaves the last one in force', async (_, spoil, trouble) => {
    const { queue, state, deliver, tick } = await aFollowedQueue();
    const { bundle } = (await state.stackRecord()) ?? {};
    await spoil(state, queue);
    await tick();
    const record = await state.stackRecord();
    expect(record).toMatchObject({ bundle, follows: { trouble: expect.stringMatching(trouble) } });
    expect(JSON.stringify(record)).not.toContain('hunter2');
    expect(notCheckedOfStack(record)).toMatchObject([{ failed: true }]);
    await deliver(await queue.set(ALICE, 5));
    expect(await queue.timeout()).toBe(60);

    await state.write([queue.inState()]);
    await tick();
    expect((await state.stackRecord())?.follows?.trouble).toBeUndefined();
  });

  it('since reading it is denied is followed again once that has passed', async () => {
    const { state, tick, caller, Bucket, engine } = await aFollowedQueue();
    const lift = await controls().addFault({ kind: 'deny', caller, service: 's3', mentions: Bucket });
    await tick();
    expect((await state.stackRecord())?.follows?.trouble).toMatch(/cannot be read: .*AccessDenied/);
    await lift();
    await engine.clock.sleep(2 * MINUTE_MS);
    await tick();
    expect((await state.stackRecord())?.follows?.trouble).toBeUndefined();
  });

  it("is not read at all if the installer's patterns leave it out", async () => {
    const { aQueue, aState, engine, caller, Bucket } = await aBackend();
    const state = aState('secret/all.tfstate');
    await state.write([(await aQueue('jobs')).inState()]);
    engine.limits.terraformStates = [`s3://${Bucket}/prod/*`];
    expect(await state.guard()).toMatchObject({
      status: 'refused',
      reason: expect.stringContaining('terraformStates'),
    });
    expect(await controls().calls({ caller, service: 's3', mentions: Bucket })).toEqual([]);
  });
});

describe.concurrent('a stack that imports keep up', () => {
  async function anImportedQueue() {
    const backend = await aBackend();
    const { engine, roll } = backend;
    const [queue, state] = [await backend.aQueue('jobs'), backend.aState()];
    const request = { name: state.stack.split('/')[0], environment: 'default', accepted: [], copiesParameters: false };
    async function reimport(timeout: number) {
      const given = { ...request, folder: 'never-written', region, drift: 'ask', deployers: [PIPELINE.arn] };
      const [{ files }] = (await importTerraform(instancesIn(aState(queue.inState(timeout))), given)).bundles;
      const bundle = bundleOf({ manifest: files['setpoint.yaml'], template: files['template.yaml'] });
      const digest = await engine.bundles.putBundle(packBundle(bundle, {}));
      return roll({ id: randomUUID(), stack: state.stack, source: { kind: 'stored', digest } });
    }
    await reimport(60);
    const look = () =>
      backend.deliver({ recheck: { stack: state.stack, scope: engine.scope, logicalId: 'JobsQueue' } });
    return { ...backend, queue, state, reimport, look, alerts: () => engine.ledger.openAlerts() };
  }

  it('has the same grace period, and then one alert', async () => {
    const { queue, state, deliver, tick, reimport, alerts, asked, engine } = await anImportedQueue();
    await deliver(await queue.set(PIPELINE, 120));
    await reimport(120);
    expect(await asked(state.stack)).toEqual([]);

    await deliver(await queue.set(PIPELINE, 180));
    await engine.clock.sleep(PAST_GRACE_MS);
    await deliver();
    expect(await alerts()).toMatchObject([{ kind: 'behind', address: state.stack }]);
    await reimport(180);
    await tick();
    expect(await alerts()).toEqual([]);
  });

  it('drops an accepted value that Terraform has put back', async () => {
    const { queue, state, deliver, reimport, look, alerts, engine } = await anImportedQueue();
    await deliver(await queue.set(ALICE, 500));
    await decideAlert(engine, (await alerts())[0].episode, 'accept', BOB);
    await look();
    await deliver(await queue.set(PIPELINE, 60));
    await reimport(60);
    await engine.clock.sleep(PAST_GRACE_MS);
    await look();
    expect([(await state.record('JobsQueue'))?.status, await alerts()]).toEqual(['in-sync', []]);
  });

  it('can begin to follow its state, with its settings and its open drift, and then takes no upload', async () => {
    const { queue, state, deliver, reimport, look, alerts } = await anImportedQueue();
    await deliver(await queue.set(ALICE, 5));
    await state.write([queue.inState(5)]);
    expect(await state.guard({ drift: undefined })).toMatchObject({ status: 'applied' });
    await look();
    expect((await state.stackRecord())?.settings).toMatchObject({
      deployers: [PIPELINE.arn],
      drift: { default: 'ask' },
    });
    expect(await alerts()).toMatchObject([{ changes: [{ desired: 60, actual: 5 }] }]);
    expect(await reimport(5)).toMatchObject({ status: 'refused', reason: expect.stringContaining(state.url) });
  });
});
