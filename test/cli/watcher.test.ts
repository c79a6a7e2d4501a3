import { expect, it } from 'vitest';
import { NotYet } from '../../lib/aws/errors.ts';
import { Watcher } from '../../lib/cli/watcher.ts';
import type { HistoryEntry, HistoryKind } from '../../lib/model/history.ts';

function aWorld() {
  const world = {
    now: Date.parse('2027-01-01T12:00:00Z'),
    entries: [] as HistoryEntry[],
    failure: undefined as Error | undefined,
    warnings: [] as unknown[],
    log(id: string, kind: HistoryKind, secondsAgo = 0, stack = 'a') {
      const time = new Date(world.now - secondsAgo * 1000).toISOString();
      world.entries.push({ id, kind, time, stack, address: stack, actor: null, message: '' });
    },
    next: async (subjects = ['a']) =>
      (await watcher.next(subjects, (error) => world.warnings.push(error))).map(({ id }) => id),
  };
  const history = async (subject: string, { since = '' }) => {
    if (world.failure) throw world.failure;
    return world.entries.filter(({ stack, time }) => stack === subject && time >= since);
  };
  const watcher = new Watcher({ history }, { now: () => world.now, sleep: async () => {} });
  return { world, watcher };
}

it('gives what comes after its start, once', async () => {
  const { world, watcher } = aWorld();
  world.log('earlier', 'changed', 300);
  await watcher.skipPast(['a']);
  world.log('new', 'healed');

  expect([await world.next(), await world.next()]).toEqual([['new'], []]);
});

it('finds a change that CloudTrail told of minutes late: with its heal, or else within a minute', async () => {
  const { world } = aWorld();
  world.log('heal', 'healed');
  world.log('cause', 'changed', 300);
  expect(await world.next()).toEqual(['cause', 'heal']);

  world.log('harmless', 'changed', 300);
  world.now += 60_000;
  expect(await world.next()).toEqual(['harmless']);
});

it('takes in a new stack, and the last entry of one that has gone', async () => {
  const { world } = aWorld();
  await world.next();
  world.log('last', 'applied', 1);
  world.log('first', 'applied', 0, 'b');

  expect(await world.next(['b'])).toEqual(['last', 'first']);
});

it('catches up after an outage, and stops at a denial', async () => {
  const { world } = aWorld();
  world.failure = new NotYet('throttled');
  world.log('missed', 'healed');
  expect([await world.next(), world.warnings]).toEqual([[], [world.failure]]);

  world.failure = undefined;
  world.now += 3_600_000;
  expect(await world.next()).toEqual(['missed']);

  world.failure = new Error('denied');
  await expect(world.next()).rejects.toThrow('denied');
});
