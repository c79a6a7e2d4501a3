import { describe, expect, it } from 'vitest';
import { Mirror } from '../../lib/console/mirror/mirror.ts';
import { frameOf, VIEWS } from '../../lib/console/views/index.ts';
import { timeOf } from '../../lib/model/records.ts';
import { World } from './world.ts';

const stack = 'shop/prod';

function watching(resources: number, stacks = [stack]) {
  const world = new World();
  for (const name of stacks) world.addStack(name, resources);
  const mirror = new Mirror(world.plane);
  /** The overview, after the page has asked for it every two seconds for this long. */
  async function after(seconds: number) {
    for (let passed = 2; passed < seconds; passed += 2) await after(2);
    world.now += 2000;
    return VIEWS.overview(mirror, {});
  }
  return { world, mirror, after };
}

describe('a page that stays open', () => {
  it('reads 10,000 resources once, and then a few items a turn', async () => {
    const { world, after } = watching(10_000);
    expect((await after(2)).counts).toEqual({ 'in-sync': 10_000 });
    world.itemsRead = 0;
    await after(60);
    expect(world.itemsRead).toBeLessThanOrEqual(30 * 4);

    world.put(stack, 'R7777', { status: 'drifted' });
    world.log(stack, 'R7777', 'drifted');
    world.itemsRead = 0;
    expect((await after(2)).counts).toEqual({ drifted: 1, 'in-sync': 9999 });
    expect(world.itemsRead).toBeLessThan(10);
  });

  it('lets many stacks take turns, and leaves none out', async () => {
    const names = Array.from({ length: 100 }, (_, index) => `app${index}/prod`);
    const { world, after } = watching(20, names);
    await after(2);
    for (const name of names) {
      world.put(name, 'R1', { status: 'drifted' });
      world.log(name, 'R1', 'drifted');
    }
    world.itemsRead = 0;
    expect((await after(26)).counts).toMatchObject({ drifted: 100 });
    expect(world.itemsRead / 26).toBeLessThan(70);
  });

  it('stops reading the end of a burst of history again', async () => {
    const { world, after } = watching(1);
    for (let index = 0; index < 300; index++) world.log(stack, 'R0', 'created', { time: timeOf(world.now - index) });
    await after(16);
    world.itemsRead = 0;
    await after(2);
    expect(world.itemsRead).toBeLessThanOrEqual(4);
  });

  it('finds changes that leave no history: soon if the resource was not in sync, and otherwise within a lap', async () => {
    const { world, after } = watching(1000);
    world.put(stack, 'R1', { status: 'drifted' });
    await after(2);
    world.put(stack, 'R1', { status: 'in-sync' });
    world.put(stack, 'R2', { status: 'unknown' });
    expect((await after(2)).counts).toEqual({ 'in-sync': 1000 });
    expect((await after(60)).counts).toEqual({ unknown: 1, 'in-sync': 999 });
  });

  it('finds an entry that lands just behind the newest', async () => {
    const { world, after } = watching(1000);
    world.log(stack, 'R1', 'healed');
    await after(2);
    world.put(stack, 'R2', { status: 'failed' });
    world.log(stack, 'R2', 'failed', { time: timeOf(world.now - 5000) });
    expect((await after(2)).counts).toMatchObject({ failed: 1 });
  });

  it('times a heal from its change, though CloudTrail told of that minutes late', async () => {
    const { world, after } = watching(2);
    world.log(stack, 'R0', 'created');
    await after(20);
    world.log(stack, 'R1', 'changed', { actor: 'alice', time: timeOf(world.now - 180_000) });
    world.log(stack, 'R1', 'healed', { actor: 'alice' });
    expect((await after(2)).trend?.unaskedMs).toBe(180_000);
  });

  it('never calls a stack healthy that it could not read, and loses no news to a failed read', async () => {
    const { world, mirror, after } = watching(1000);
    world.failure = 'RESOURCES';
    expect(await after(2)).toMatchObject({ counts: undefined, stacks: { items: [{ health: undefined }] } });
    expect((await frameOf(mirror, 'me')).trouble).toBe('shop/prod could not be read: throttled');
    world.failure = undefined;
    await after(2);
    expect((await frameOf(mirror, 'me')).trouble).toBeUndefined();

    world.put(stack, 'R1', { status: 'failed' });
    world.log(stack, 'R1', 'failed');
    world.failure = 'RESOURCES';
    await after(2);
    world.failure = undefined;
    expect((await after(2)).stacks.items).toMatchObject([{ health: 'failed' }]);
  });
});
