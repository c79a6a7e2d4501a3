import { randomUUID } from 'node:crypto';
import { CloudFormation } from '@aws-sdk/client-cloudformation';
import { Lambda } from '@aws-sdk/client-lambda';
import { SQS } from '@aws-sdk/client-sqs';
import { zipSync } from 'fflate';
import { describe, expect, it, vi } from 'vitest';
import { commit } from '../../../lib/engine/commit.ts';
import { doWhatIsDue } from '../../../lib/engine/entry/approval.ts';
import { decideAlert, requestUndo } from '../../../lib/engine/entry/decision.ts';
import { notCheckedOfStack } from '../../../lib/engine/not-checked.ts';
import { accept } from '../../../lib/engine/reconcile/accept.ts';
import { assess } from '../../../lib/engine/reconcile/decide.ts';
import { changeEventOf } from '../../../lib/engine/reconcile/events.ts';
import { reconcile } from '../../../lib/engine/reconcile/reconcile.ts';
import { readRecord } from '../../../lib/engine/resource/compare.ts';
import { RecordWriter } from '../../../lib/engine/resource/lease.ts';
import { sweepDrift } from '../../../lib/engine/sweep/drift.ts';
import { HOUR_MS } from '../../../lib/model/duration.ts';
import { timeOf } from '../../../lib/model/records.ts';
import type { ResourceRecord } from '../../../lib/model/resource-record.ts';
import { fromFormat1 } from '../../../lib/store/format-1.ts';
import { RESOURCES } from '../../../lib/store/keys.ts';
import { ACCOUNT, arnOfUser, as, uniqueName } from '../../support/aws.ts';
import { anEmptyStack, aStack, region } from './stack.ts';

type World = Awaited<ReturnType<typeof aStack>>;

const alice = { ...as('alice'), region };
const sqs = new SQS(alice);
const QUEUE = 'AWS::SQS::Queue';
const aQueue = (Properties: object) => ({ Orders: { Type: QUEUE, Properties } });

const TERRAFORM = arnOfUser('terraform');
const AUTOSCALING = `arn:aws:iam::${ACCOUNT}:role/aws-service-role/autoscaling.amazonaws.com/Scaling`;

async function answer({ engine, look }: World, logicalId: string, verdict: 'approve' | 'accept') {
  const { drift } = await look(logicalId);
  await doWhatIsDue(engine, await decideAlert(engine, drift.alert, verdict, { actor: arnOfUser('bob') }));
  return look(logicalId);
}

/** What people can do to the stack's queue, which is in sync. */
async function withItsQueue(world: World) {
  const { engine, look, record } = world;
  const { id: QueueUrl, status } = await look('Orders');
  expect(status).toBe('in-sync');

  /** Returns the call's event, which the test delivers or loses. */
  async function set(attributes: Record<string, string>, arn = arnOfUser('alice')) {
    await engine.clock.sleep(HOUR_MS);
    await sqs.setQueueAttributes({ QueueUrl, Attributes: attributes });
    const call = {
      eventSource: 'sqs.amazonaws.com',
      eventName: 'SetQueueAttributes',
      requestParameters: { attributes },
    };
    const userIdentity = { arn, sessionContext: { sessionIssuer: { arn } } };
    return changeEventOf(
      { ...call, eventID: randomUUID(), eventTime: timeOf(engine.clock.now()), userIdentity },
      QUEUE,
    );
  }
  async function tell(event: Awaited<ReturnType<typeof set>>) {
    await reconcile(engine, await record('Orders'), [event]);
    return record('Orders');
  }
  const delay = async () =>
    (await sqs.getQueueAttributes({ QueueUrl, AttributeNames: ['All'] })).Attributes?.DelaySeconds;
  async function rewrite(change: (before: ResourceRecord) => Partial<ResourceRecord>) {
    const before = await record('Orders');
    await commit(engine, (transaction) => transaction.putResource(before, change(before)));
  }
  return { ...world, set, tell, delay, rewrite, answer: (verdict) => answer(world, 'Orders', verdict) };
}

const aManagedQueue = async (settings?: object) =>
  withItsQueue(await aStack(aQueue({ VisibilityTimeout: 60 }), undefined, settings));

/** A queue that declares only its timeout, and whose delay someone has then set. */
async function aDelayedQueue(settings?: object) {
  const world = await aManagedQueue(settings);
  await world.set({ DelaySeconds: '900' });
  return world;
}

async function aGuardedQueue(settings: object = {}) {
  const { QueueUrl } = await sqs.createQueue({
    QueueName: uniqueName('orders'),
    Attributes: { VisibilityTimeout: '60' },
  });
  const manifest = { mode: 'guard', deployers: [TERRAFORM], ids: { Orders: QueueUrl }, ...settings };
  return withItsQueue(await aStack(aQueue({ VisibilityTimeout: 60 }), undefined, manifest));
}

const DELAYED = [{ path: ['DelaySeconds'], desired: 0, actual: 900, undeclared: true }];

it('asks about a setting that has left its baseline, while a declared one heals', async () => {
  const { look, set, delay } = await aDelayedQueue();
  await set({ VisibilityTimeout: '5' });
  expect(await look('Orders')).toMatchObject({ status: 'waiting', drift: { changes: DELAYED } });
  expect(await delay()).toBe('900');
});

it('writes the baseline back when that is approved', async () => {
  const { answer, delay } = await aDelayedQueue();
  expect(await answer('approve')).toMatchObject({ status: 'in-sync' });
  expect(await delay()).toBe('0');
});

it('moves the baseline when the change is accepted, and declares nothing', async () => {
  const { answer, look, set } = await aDelayedQueue();
  const { status, declared } = await answer('accept');
  expect([status, declared.properties]).toEqual(['in-sync', { VisibilityTimeout: 60 }]);
  await set({ DelaySeconds: '0' });
  expect((await look('Orders')).drift.changes).toMatchObject([{ desired: 900, actual: 0 }]);
});

it('stops saying that it waits in the very write that ends an accepted alert', async () => {
  const world = await aStack(aQueue({ VisibilityTimeout: 60 }));
  const { engine, look, record } = world;
  await (await withItsQueue(world)).set({ DelaySeconds: '900' });
  await decideAlert(engine, (await look('Orders')).drift.alert, 'accept', { actor: arnOfUser('bob') });
  const waiting = await record('Orders');

  await accept(
    engine,
    new RecordWriter(engine, waiting),
    await assess(engine, waiting, await readRecord(engine, waiting)),
  );

  expect((await engine.ledger.alert(waiting.drift.alert)).end).toBe('accepted');
  expect(await record('Orders')).toMatchObject({ status: 'in-sync', drift: { changes: [] } });
});

it.each([true, false])('lets no deployment absorb drift, whether it has been seen (%s) or not', async (isSeen) => {
  const { look, rollOut } = await aDelayedQueue();
  if (isSeen) await look('Orders');
  expect(await rollOut(aQueue({ VisibilityTimeout: 90 }))).toMatchObject({ status: 'applied' });
  expect(await look('Orders')).toMatchObject({ status: 'waiting', drift: { changes: DELAYED } });
});

it('takes the default that a dropped property goes back to for its baseline', async () => {
  const { look, rollOut } = await aStack(aQueue({ VisibilityTimeout: 60 }));
  await rollOut(aQueue({}));
  const { status, observed, version } = await look('Orders');
  expect([status, observed.baseline?.properties.VisibilityTimeout]).toEqual(['in-sync', 30]);
  expect((await look('Orders')).version).toBe(version);
});

it('puts back what an approval has overwritten, on an undo', async () => {
  const { engine, answer, look, delay } = await aDelayedQueue();
  const { stack } = await answer('approve');
  await requestUndo(engine, { stack, logicalId: 'Orders', forMs: 24 * HOUR_MS }, arnOfUser('bob'));
  expect(await look('Orders')).toMatchObject({ status: 'drifted', drift: { changes: DELAYED } });
  expect(await delay()).toBe('900');
});

it.each([
  [{ undeclared: 'ignore' }, 'in-sync', '900'],
  [{ undeclared: 'report' }, 'drifted', '900'],
  [{ undeclared: 'heal' }, 'in-sync', '0'],
  [{ default: 'report' }, 'drifted', '900'],
  [{ rules: [{ paths: ['DelaySeconds'], action: 'heal' }] }, 'in-sync', '0'],
  [{ undeclared: 'heal', rules: [{ resource: 'Orders', action: 'ask' }] }, 'waiting', '900'],
])('under %j is left %s, with a delay of %s', async (drift, status, left) => {
  const { look, delay } = await aDelayedQueue({ drift });
  const { version, ...record } = await look('Orders');
  expect([record.status, await delay()]).toEqual([status, left]);
  expect((await look('Orders')).version).toBe(version);
});

it('is recorded by a refresh, which neither absorbs it nor asks about it', async () => {
  const { engine, record } = await aDelayedQueue();
  const before = await record('Orders');
  const live = { ...before.observed.properties, DelaySeconds: 900 };
  const pass = { stack: await engine.ledger.stack(before.stack), readOnly: true, deadline: 1 + engine.clock.now() };
  await sweepDrift(engine, [{ record: before, observation: { kind: 'present', live } }], pass);
  const { status, drift, observed } = await record('Orders');
  expect([status, drift.changes, drift.alert]).toEqual(['drifted', DELAYED, undefined]);
  expect(observed.baseline).toEqual(before.observed.baseline);
});

describe("a deployer's change", () => {
  it('moves only what it has changed, and no drift that it sends again', async () => {
    const { set, tell, look } = await aGuardedQueue();
    await set({ DelaySeconds: '900' });
    await look('Orders');
    const { drift, observed } = await tell(await set({ DelaySeconds: '900', MaximumMessageSize: '2048' }, TERRAFORM));
    expect(drift.changes).toEqual(DELAYED);
    expect(observed.baseline?.properties).toMatchObject({ DelaySeconds: 0, MaximumMessageSize: 2048 });
  });

  it('closes the alert when its event is late, also behind an earlier one', async () => {
    const { set, tell } = await aGuardedQueue();
    const [first, second] = [await set({ DelaySeconds: '5' }, TERRAFORM), await set({ DelaySeconds: '7' }, TERRAFORM)];
    expect(await tell(first)).toMatchObject({ status: 'waiting' });
    expect(await tell(second)).toMatchObject({ status: 'in-sync' });

    // The first comes once more, when someone has gone back to its value.
    await set({ DelaySeconds: '5' });
    expect((await tell(first)).drift.changes).toMatchObject([{ desired: 7, actual: 5 }]);
  });

  it('accounts for no removal if it can have changed anything, though that is then not healed unasked', async () => {
    const { set, tell, answer } = await aGuardedQueue({ drift: { rules: [{ actor: TERRAFORM, action: 'heal' }] } });
    await set({ KmsMasterKeyId: 'alias/aws/sqs' });
    await answer('accept');
    const removal = await set({ KmsMasterKeyId: '', SqsManagedSseEnabled: 'true' }, TERRAFORM);
    const { status, drift } = await tell({ ...removal, properties: undefined, values: [] });
    expect(drift.changes).toMatchObject([{ path: ['KmsMasterKeyId'], desired: 'alias/aws/sqs', undeclared: true }]);
    expect(status).toBe('waiting');
  });

  it('is drift in a managed stack, where only a service moves a baseline', async () => {
    const { set, tell } = await aManagedQueue({ deployers: [TERRAFORM] });
    expect(await tell(await set({ MaximumMessageSize: '2048' }, AUTOSCALING))).toMatchObject({ status: 'in-sync' });
    expect((await tell(await set({ DelaySeconds: '900' }, TERRAFORM))).drift.changes).toEqual(DELAYED);
  });
});

describe('open drift', () => {
  it('outlasts a guard bundle, also one that drops the property', async () => {
    const { set, look, rollOut } = await aGuardedQueue();
    await set({ DelaySeconds: '900', VisibilityTimeout: '5' });
    await look('Orders');
    expect(await rollOut(aQueue({}))).toMatchObject({ status: 'applied' });
    const dropped = { path: ['VisibilityTimeout'], desired: 60, actual: 5, undeclared: true };
    expect(await look('Orders')).toMatchObject({ status: 'waiting', drift: { changes: [...DELAYED, dropped] } });
  });

  it('outlasts a deployment of CloudFormation', async () => {
    const [cloudFormation, StackName] = [new CloudFormation(alice), uniqueName('shop')];
    const template = (VisibilityTimeout: number) => ({
      StackName,
      TemplateBody: JSON.stringify({ Resources: aQueue({ QueueName: StackName, VisibilityTimeout }) }),
    });
    const isDone = () =>
      vi.waitFor(async () => {
        expect((await cloudFormation.describeStacks({ StackName })).Stacks?.[0]?.StackStatus).toMatch(/E_COMPLETE$/);
      }, 20_000);
    const world = await anEmptyStack();
    await cloudFormation.createStack(template(60)).then(isDone);
    await world.follow(StackName);
    const { set, look } = await withItsQueue(world);
    await set({ DelaySeconds: '900' });
    await look('Orders');
    await cloudFormation.updateStack(template(90)).then(isDone);
    // The emulator's update resets what a template leaves out.
    await set({ DelaySeconds: '900' });
    expect(await world.follow(StackName)).toMatchObject({ status: 'applied' });
    const { declared, ...record } = await look('Orders');
    expect(declared.properties.VisibilityTimeout).toBe(90);
    expect(record).toMatchObject({ status: 'waiting', drift: { changes: DELAYED } });
  });
});

it("says of a deployment's resource whether its read has failed, or none can be made", async () => {
  const [cloudFormation, StackName] = [new CloudFormation(alice), uniqueName('shop')];
  const Resources = {
    ...aQueue({}),
    Logs: { Type: 'AWS::Logs::LogGroup' },
    Handle: { Type: 'AWS::CloudFormation::WaitConditionHandle' },
  };
  await cloudFormation.createStack({ StackName, TemplateBody: JSON.stringify({ Resources }) });
  await vi.waitFor(async () => {
    expect((await cloudFormation.describeStacks({ StackName })).Stacks?.[0]?.StackStatus).toBe('CREATE_COMPLETE');
  }, 20_000);
  const { engine, follow } = await anEmptyStack();
  const { providerFor } = engine;
  const read = () => Promise.reject(new Error('denied'));
  engine.providerFor = async (type, aws) => ({ ...(await providerFor(type, aws)), ...(type === QUEUE && { read }) });
  const { stack } = await follow(StackName);
  const gaps = notCheckedOfStack(await engine.ledger.stack(stack));
  expect(Object.fromEntries(gaps.map(({ address, failed }) => [address.split('/')[2], failed]))).toEqual({
    Orders: true,
    Handle: false,
  });
});

describe('after an upgrade', () => {
  it('a record of format 1 gets its baseline at the first read, and is then quiet', async () => {
    const { look, set, rewrite } = await aDelayedQueue();
    await rewrite(({ declared, observed, drift: _drift, operation: _operation, ...rest }) => {
      const flat = { ...rest, ...declared, declared, seen: observed.properties, seenAt: observed.at };
      return fromFormat1({ pk: RESOURCES, sk: 'Orders' }, flat) as ResourceRecord;
    });
    const { status, observed, version } = await look('Orders');
    expect([status, observed.baseline?.properties.DelaySeconds]).toEqual(['in-sync', 900]);
    expect((await look('Orders')).version).toBe(version);
    await set({ DelaySeconds: '1' });
    expect((await look('Orders')).drift.changes).toMatchObject([{ desired: 900, actual: 1 }]);
  });

  it.each(['look', 'rollout'])('a %s takes in a property that was not read before, and nothing else', async (first) => {
    const { look, set, rewrite, rollOut } = await aDelayedQueue();
    await set({ MaximumMessageSize: '2048' });
    await rewrite(({ observed: { baseline, ...observed } }) => {
      const properties = { ...baseline.properties, MaximumMessageSize: undefined };
      return { observed: { ...observed, baseline: { ...baseline, properties, reads: 'earlier' } } };
    });
    if (first === 'rollout') await rollOut(aQueue({ VisibilityTimeout: 90 }));
    const { drift, observed } = await look('Orders');
    expect([drift.changes, observed.baseline?.properties.MaximumMessageSize]).toEqual([DELAYED, 2048]);
  });
});

it("watches a function's undeclared environment by digests, and writes it back from the vault", async () => {
  const [lambda, FunctionName] = [new Lambda(alice), uniqueName('worker')];
  const declared = { FunctionName, Role: `arn:aws:iam::${ACCOUNT}:role/worker`, Handler: 'index.handler' };
  const withToken = (TOKEN: string) => ({ FunctionName, Environment: { Variables: { TOKEN } } });
  const Code = { ZipFile: zipSync({ 'index.js': Buffer.from('') }) };
  await lambda.createFunction({ ...declared, ...withToken('hush-one'), Runtime: 'nodejs22.x', Code });
  const isAtRest = () =>
    vi.waitFor(async () => {
      expect(await lambda.getFunctionConfiguration({ FunctionName })).toMatchObject({
        State: 'Active',
        LastUpdateStatus: 'Successful',
      });
    }, 20_000);
  await isAtRest();
  const Worker = { Type: 'AWS::Lambda::Function', Properties: { ...declared, Code: { ZipFile: '//' } } };
  const world = await aStack({ Worker }, undefined, { mode: 'guard' });
  const { engine, look } = world;

  await lambda.updateFunctionConfiguration(withToken('hush-two')).then(isAtRest);
  const found = await look('Worker');
  const digest = expect.stringMatching(/^\(secret:[0-9a-f]+\)$/);
  expect(found.drift.changes).toMatchObject([
    { path: ['Environment', 'Variables', 'TOKEN'], desired: digest, actual: digest, undeclared: true },
  ]);
  const alert = await engine.ledger.alert(found.drift.alert);
  await answer(world, 'Worker', 'approve').then(isAtRest);
  const healed = await look('Worker');
  expect(healed.status).toBe('in-sync');
  expect((await lambda.getFunctionConfiguration({ FunctionName })).Environment?.Variables).toEqual({
    TOKEN: 'hush-one',
  });
  const told = [await engine.ledger.outbox(), await engine.ledger.history(found.stack, {})];
  expect(JSON.stringify([found, alert, healed, told])).not.toContain('hush');
});
