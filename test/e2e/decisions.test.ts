import { describe, expect, it } from 'vitest';
import { endExpiredPause } from '../../lib/engine/entry/pause.ts';
import { controls } from '../support/aws.ts';
import { run, setpoint } from '../support/cli.ts';
import {
  aGroup,
  aParameter,
  aQueue,
  eventually,
  executionsOf,
  OWN_ROLES,
  openPort,
  openPorts,
  parameterValue,
  person,
  plane,
  queueAttribute,
  TestStack,
  tick,
  writesTo,
} from './world.ts';

const ASK = { drift: { default: 'ask' } };

async function aParameterUnder(manifest: object = {}) {
  const stack = await TestStack.of({ It: aParameter() }, manifest);
  const [alice, Name] = [person(), await stack.id('It')];
  const set = (Value: string) => alice.ssm.putParameter({ Name, Value, Overwrite: true });
  return { stack, alice, Name, set, since: await controls().sequence() };
}

describe('undo', () => {
  it('restores what the heal removed, and it stays', async () => {
    const stack = await TestStack.of({ It: aGroup() });
    const id = await stack.id('It');
    expect(await run(['undo', stack.address('It')])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('no heal to undo'),
    });
    await openPort(person(), id, 5432);
    await stack.logged('It', 'healed');

    expect((await setpoint('undo', stack.address('It'))).stdout).toContain('5432');
    await stack.sweep();

    expect(await openPorts(id)).toEqual([5432]);
    expect([(await stack.record('It'))?.status, await stack.alerts()]).toEqual(['drifted', []]);
  });

  it('covers what a held-up heal took in along the way', async () => {
    const stack = await TestStack.of({ It: aQueue({ VisibilityTimeout: 60, DelaySeconds: 0 }) });
    const [{ sqs }, QueueUrl] = [person(), await stack.id('It')];
    const fault = { operation: 'SetQueueAttributes', mentions: stack.name, caller: OWN_ROLES };
    const lift = await controls().addFault({ kind: 'throttle', ...fault });
    await sqs.setQueueAttributes({ QueueUrl, Attributes: { VisibilityTimeout: '5' } });
    await stack.reaches('It', 'applying');
    await sqs.setQueueAttributes({ QueueUrl, Attributes: { DelaySeconds: '7' } });
    await eventually(async () => expect((await stack.record('It'))?.operation.lastWrite?.changes).toHaveLength(2));
    await lift();
    await stack.logged('It', 'healed');

    await setpoint('undo', stack.address('It'));

    const values = ['VisibilityTimeout', 'DelaySeconds'].map((name) => queueAttribute(QueueUrl, name));
    expect(await Promise.all(values)).toEqual(['5', '7']);
  });

  it('asks when its hold ends, and does not heal', async () => {
    const { stack, Name, set } = await aParameterUnder();
    await set('the fix');
    await stack.logged('It', 'healed');

    await setpoint('undo', stack.address('It'), '--for', '1s');
    await eventually(async () => {
      await tick();
      expect(await stack.alerts()).toMatchObject([{ reason: expect.stringMatching(/the hold by .* has ended/) }]);
    });

    expect(await parameterValue(Name)).toBe('the fix');
  });
});

describe('accept', () => {
  it('holds across sweeps and rollouts, until a bundle changes that property', async () => {
    const declaring = (VisibilityTimeout: number, DelaySeconds: number) => ({
      It: aQueue({ VisibilityTimeout, DelaySeconds }),
    });
    const stack = await TestStack.of(declaring(60, 0), ASK);
    const QueueUrl = await stack.id('It');
    const set = (VisibilityTimeout: string) =>
      person().sqs.setQueueAttributes({ QueueUrl, Attributes: { VisibilityTimeout } });
    await set('5');

    expect((await setpoint('accept', (await stack.alert()).id)).stdout).toContain(
      `setpoint codify ${stack.address('It')} --source DIR --write`,
    );
    expect(await stack.sweep()).toMatchObject({ drifted: 0 });
    await stack.deploy(declaring(60, 1));
    expect([
      await queueAttribute(QueueUrl, 'VisibilityTimeout'),
      await queueAttribute(QueueUrl, 'DelaySeconds'),
    ]).toEqual(['5', '1']);

    await set('6');
    await setpoint('approve', (await stack.alert({ changes: [{ desired: 5, actual: 6 }] })).id);
    expect(await queueAttribute(QueueUrl, 'VisibilityTimeout')).toBe('5');

    await stack.deploy(declaring(90, 1));
    await stack.deploy(declaring(60, 1));
    expect(await queueAttribute(QueueUrl, 'VisibilityTimeout')).toBe('60');
  });

  it('of one added rule does not let the next one in', async () => {
    const stack = await TestStack.of({ It: aGroup() }, ASK);
    const id = await stack.id('It');
    await openPort(person(), id, 443);
    await setpoint('accept', (await stack.alert()).id);

    await openPort(person(), id, 22);
    await setpoint('approve', (await stack.alert({ changes: [{ extra: [{ FromPort: 22 }] }] })).id);

    expect(await openPorts(id)).toEqual([443]);
  });
});

describe('an alert', () => {
  it('is one alert and one execution, however many events arrive', async () => {
    const { stack, set } = await aParameterUnder(ASK);

    for (let round = 0; round < 12; round++) await set('the same');
    await stack.logged('It', 'changed', 12);

    const { episode } = await stack.alert({ revision: 1, announced: 1 });
    expect(await executionsOf('approval', episode)).toHaveLength(1);
  });

  it('that is snoozed is quiet until the snooze ends', async () => {
    const [long, short] = await Promise.all([aParameterUnder(ASK), aParameterUnder(ASK)]);
    for (const [{ stack, set }, time] of [
      [long, '2h'],
      [short, '1s'],
    ] as const) {
      await set('by hand');
      await setpoint('snooze', (await stack.alert()).id, '--for', time);
    }

    await eventually(async () => {
      await tick();
      expect(await short.stack.alerts()).toHaveLength(1);
    });
    await long.stack.sweep();

    expect([await long.stack.alerts(), await writesTo(long.Name, long.since)]).toEqual([[], []]);
  });

  it('that has expired writes nothing', async () => {
    const { stack, Name, set, since } = await aParameterUnder({ ...ASK, alerts: { expire: '1s' } });
    await set('by hand');
    const [{ alert = '' } = {}] = await stack.logged('It', 'asked');

    await eventually(async () => {
      await tick();
      expect((await stack.history('It')).at(-1)).toMatchObject({ kind: 'expired' });
    });

    expect(await run(['approve', alert])).toMatchObject({ code: 1, stderr: expect.stringContaining('expired') });
    await stack.sweep();
    expect([(await stack.record('It'))?.status, await writesTo(Name, since)]).toEqual(['drifted', []]);
  });
});

describe('the brakes', () => {
  it('name a script that keeps reverting a heal in one alert after three rounds, and the writes stop', async () => {
    const { stack, alice: script, Name, set, since } = await aParameterUnder();

    for (const round of [1, 2, 3]) {
      await set('mine');
      await stack.logged('It', 'healed', round);
    }
    for (const _ of [4, 5, 6]) await set('mine');
    await stack.logged('It', 'changed', 6);

    await stack.alert({ kind: 'fight', revision: 1, reason: expect.stringContaining(script.arn) });
    await stack.sweep();
    expect([await parameterValue(Name), await writesTo(Name, since)]).toEqual(['mine', Array(3).fill('PutParameter')]);
  });

  it('do not retry a heal that AWS denies, until someone approves', async () => {
    const { stack, Name, set, since } = await aParameterUnder();
    const lift = await controls().addFault({
      kind: 'deny',
      operation: 'PutParameter',
      mentions: Name,
      caller: OWN_ROLES,
    });
    await set('by hand');

    const first = await stack.alert({ kind: 'failure', reason: expect.stringContaining('AccessDenied') });
    await stack.sweep();
    expect(await writesTo(Name, since)).toHaveLength(1);

    expect(await run(['approve', first.id])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('did not work'),
    });
    expect(await writesTo(Name, since)).toHaveLength(2);
    await lift();
    await setpoint('approve', (await stack.alert()).id);
    expect(await parameterValue(Name)).toBe('declared');
  });

  it('see a throttled heal through, and count it once', async () => {
    const { stack, Name, set } = await aParameterUnder();
    await controls().addFault({
      kind: 'throttle',
      times: 5,
      operation: 'PutParameter',
      mentions: Name,
      caller: OWN_ROLES,
    });

    await set('by hand');

    await stack.logged('It', 'healed');
    expect([await parameterValue(Name), (await stack.record('It'))?.operation.heals?.length]).toEqual(['declared', 1]);
  });
});

describe('a pause', () => {
  it('lets nothing be written, by a heal or a rollout, and what drifted is handled on resume', async () => {
    const { stack, Name, set, since } = await aParameterUnder();
    await setpoint('pause', stack.stack, '--for', '1h', '--reason', 'incident');

    await set('by hand');
    await stack.reaches('It', 'drifted');
    await stack.sweep();
    expect(await run(['apply', stack.folder({ It: aParameter() }), '--yes'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('paused'),
    });
    const file = await stack.upload({ It: aParameter(), Added: aQueue() });
    expect((await setpoint('status', stack.stack)).stdout).toContain('(incident)');
    expect(await writesTo(stack.name, since)).toEqual([]);

    await setpoint('resume', stack.stack);
    expect(await stack.result(file)).toMatchObject({ status: 'applied' });
    expect(await parameterValue(Name)).toBe('declared');
  });

  it('is not ended by a tick that has read the one before it', async () => {
    const { stack } = await aParameterUnder();
    await setpoint('pause', stack.stack, '--for', '1s');
    const readByTick = await stack.state();
    await setpoint('pause', stack.stack, '--reason', 'not over yet');

    await endExpiredPause(await plane(), readByTick);

    expect((await stack.state())?.pause).toMatchObject({ reason: 'not over yet' });
  });

  it('runs out by itself', async () => {
    const { stack, alice, Name, set } = await aParameterUnder();
    await controls().dropEvents({ caller: alice.user });
    await set('by hand');
    await setpoint('pause', stack.stack, '--for', '1s');

    await eventually(async () => {
      await tick();
      expect(await parameterValue(Name)).toBe('declared');
    });
    expect((await stack.state())?.pause).toBeUndefined();
  });
});
