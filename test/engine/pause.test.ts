import { describe, expect, it } from 'vitest';
import type { Engine } from '../../lib/engine/engine.ts';
import { pause, resume } from '../../lib/engine/entry/pause.ts';
import { HOUR_MS } from '../../lib/model/duration.ts';
import { describePaused, describeResumed } from '../../lib/model/pause.ts';
import { Ledger } from '../../lib/store/ledger.ts';
import { Items } from '../simulation/aws/table.ts';

const SHOP = 'shop/prod';
const START = Date.parse('2026-03-10T03:00:00Z');
const at = (hours: number) => new Date(START + hours * HOUR_MS).toISOString();

async function anEngine() {
  const [items, swept, time] = [new Items(), [] as string[], { now: START }];
  const clock = { now: () => time.now, sleep: async () => {} };
  const table = {
    get: async (key) => items.get(key),
    getMany: async (keys) => keys.map((key) => items.get(key)),
    query: async (pk, range) => items.query(pk, range),
    write: async (writes) => items.write(writes),
  };
  const ledger = new Ledger(table as never, clock);
  const workflows = { startSweep: async ({ subject }) => swept.push(subject) };
  const engine = { ledger, clock, workflows, sendNotices: async () => {} } as unknown as Engine;
  const transaction = ledger.begin();
  transaction.putStack({ stack: SHOP } as never);
  await ledger.commit(transaction);
  return {
    ...{ engine, ledger, swept, time },
    pauseFor: (stack: string | undefined, hours: number, more = {}) =>
      pause(engine, stack, { forMs: hours * HOUR_MS, by: 'alice', ...more }),
    end: async () => (await ledger.stackAndPause(SHOP)).pause?.until,
    traces: async () => [
      await ledger.history(SHOP, {}),
      await ledger.history('*', {}),
      await ledger.outbox(),
      [...swept],
    ],
  };
}

describe.each([SHOP, undefined])('the pause of %s', (stack) => {
  it('is not shortened by a later one, which says how to do that', async () => {
    const { pauseFor, end, traces } = await anEngine();
    await pauseFor(stack, 8, { reason: 'migration' });
    const before = await traces();

    const second = await pauseFor(stack, 1, { by: 'bob' });

    expect(second).toEqual({ outcome: 'kept', until: at(8), by: 'alice', reason: 'migration' });
    expect(describePaused(stack, second).join(' ')).toMatch(/by alice until .*\(migration\).*--shorten/);
    expect([await end(), await traces()]).toEqual([at(8), before]);
  });

  it('is extended by a longer one, and shortened on purpose with no sweep in between', async () => {
    const { pauseFor, end, swept } = await anEngine();
    expect(await pauseFor(stack, 2, { reason: 'migration' })).toMatchObject({ outcome: 'paused' });

    expect(await pauseFor(stack, 8)).toMatchObject({
      outcome: 'extended',
      reason: 'migration',
      replaced: { until: at(2) },
    });
    expect(await end()).toBe(at(8));
    expect(await pauseFor(stack, 1, { shorten: true })).toMatchObject({ outcome: 'shortened', until: at(1) });
    expect([await end(), swept]).toEqual([at(1), []]);
  });

  it('is resumed once: without one, nothing is logged, sent or swept', async () => {
    const { engine, pauseFor, end, traces, swept } = await anEngine();
    await pauseFor(stack, 1);
    expect(await resume(engine, stack, 'bob')).toEqual({ outcome: 'resumed', remaining: [] });
    expect([await end(), swept]).toEqual([undefined, [SHOP]]);
    const before = await traces();

    const again = await resume(engine, stack, 'bob');

    expect(describeResumed(stack, again)).toEqual([expect.stringContaining('nothing to resume')]);
    expect([again.outcome, await traces()]).toEqual(['not-paused', before]);
  });

  it('counts for nothing once it has run out', async () => {
    const { engine, pauseFor, time } = await anEngine();
    await pauseFor(stack, 1, { reason: 'over' });
    time.now += 2 * HOUR_MS;

    expect(await resume(engine, stack, 'bob')).toEqual({ outcome: 'not-paused', remaining: [] });
    expect(await pauseFor(stack, 1)).toEqual({ outcome: 'paused', until: at(3), by: 'alice' });
  });
});

it.each([SHOP, undefined])('of two pauses of %s at once, the longer stands', async (stack) => {
  const { pauseFor, end } = await anEngine();
  await Promise.all([pauseFor(stack, 8), pauseFor(stack, 1)]);
  expect(await end()).toBe(at(8));
});

it("resuming every stack tells of a stack's own pause, and leaves it", async () => {
  const { engine, pauseFor, end } = await anEngine();
  await pauseFor(SHOP, 8, { reason: 'migration' });
  await pauseFor(undefined, 1);

  for (const outcome of ['resumed', 'not-paused']) {
    const resumed = await resume(engine, undefined, 'bob');
    expect(resumed).toEqual({ outcome, remaining: [{ stack: SHOP, until: at(8), by: 'alice', reason: 'migration' }] });
    expect(describeResumed(undefined, resumed).at(-1)).toContain('"setpoint resume shop/prod" ends that');
  }
  expect(await end()).toBe(at(8));
});

it('pausing or resuming one stack tells of the pause of every stack', async () => {
  const { engine, pauseFor } = await anEngine();
  await pauseFor(undefined, 8);

  expect(describePaused(SHOP, await pauseFor(SHOP, 1)).at(-1)).toContain(
    `every stack is paused by alice until ${at(8)}`,
  );
  const said = describeResumed(SHOP, await resume(engine, SHOP, 'bob')).join(' ');
  expect(said).toContain('still under the pause of every stack');
  expect(said).not.toMatch(/Resumed|sweep/);
});
