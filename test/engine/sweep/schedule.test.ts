import { SSM } from '@aws-sdk/client-ssm';
import { describe, expect, it } from 'vitest';
import { withCreators } from '../../../lib/engine/sweep/creators.ts';
import { SWEEPS_AT_ONCE, stacksDue, tidySweep } from '../../../lib/engine/sweep/schedule.ts';
import { turnsForOneOf, widthFor } from '../../../lib/engine/sweep/shard.ts';
import { sweepAfterRollout } from '../../../lib/engine/sweep/start.ts';
import { beginSweep } from '../../../lib/engine/sweep/sweep.ts';
import { accountSubject } from '../../../lib/model/address.ts';
import { HOUR_MS } from '../../../lib/model/duration.ts';
import { DEFAULT_LIMITS } from '../../../lib/model/limits.ts';
import { type SweepState, timeOf } from '../../../lib/model/records.ts';
import { arnOfUser, as, uniqueName } from '../../support/aws.ts';
import { aStack, aWorld, SCOPE } from './world.ts';

const ACCOUNT = accountSubject(SCOPE);

it('starts the stacks that have waited longest, as far as each region has room', () => {
  const now = Date.now();
  const many = Array.from({ length: 20 }, (_, age) => aStack(`s/${age}`, { sweptAt: timeOf(now - HOUR_MS - age) }));
  const elsewhere = aStack('far/away', { scope: { ...SCOPE, region: 'eu-west-1' } });
  const running = [{ subject: 's/19', scope: SCOPE, startedAt: '', running: { id: 'x', width: 1 } }];

  const due = stacksDue([...many, elsewhere, aStack('being/applied', { lock: 'x' })], running, now);

  expect(due).toEqual([elsewhere, ...many.slice(-SWEEPS_AT_ONCE, -1).reverse()]);
});

it.each([
  { sweepEveryMs: HOUR_MS, started: 50 },
  { sweepEveryMs: HOUR_MS / 6, started: 200 },
])('spreads 1,000 sweeps that fall due together, and keeps up with them: %o', ({ sweepEveryMs, started }) => {
  const now = Date.now();
  const stacks = Array.from({ length: 1000 }, (_, n) =>
    aStack(`s/${n}`, {
      scope: { ...SCOPE, account: String(n) },
      sweptAt: timeOf(now - HOUR_MS - n),
      settings: { sweepEveryMs },
    }),
  );

  expect(stacksDue(stacks, [], now)).toEqual(stacks.slice(-started).reverse());
});

it("runs a stack's shards side by side only if there is quota for them, and an account's always", async () => {
  const widths = [0.01, 0.3, 1, 2.5, 1000].map((sweepQuotaShare) =>
    widthFor(10, { ...DEFAULT_LIMITS, sweepQuotaShare }),
  );
  expect(widths).toEqual([1, 1, 1, 2, 4]);

  const { engine } = await aWorld();
  expect(await beginSweep(engine, { request: { id: 'a', subject: 'shop/prod' } })).toMatchObject({ atOnce: 1 });
  expect(await beginSweep(engine, { request: { id: 'b', subject: ACCOUNT } })).toMatchObject({ atOnce: 4 });
});

it("keeps the turns of a sweep of any size within an execution's history", () => {
  const EVENTS_OF_A_TURN = 7;
  for (const shards of [1, 16, 40, 200]) expect(shards * turnsForOneOf(shards) * EVENTS_OF_A_TURN).toBeLessThan(20_000);
});

it('frees the lock of a sweep that died, and tells whoever waits for it', async () => {
  const { engine } = await aWorld();
  const begin = (id: string) => beginSweep(engine, { request: { id, subject: ACCOUNT } });
  await begin('dies');
  expect((await begin('follows')).shards).toBeUndefined();

  await tidySweep(engine, (await engine.ledger.sweepState(ACCOUNT)) as SweepState, []);

  expect(await engine.ledger.sweep('dies')).toMatchObject({ failure: expect.stringContaining('stopped') });
  expect((await begin('follows')).shards).toBeDefined();
});

describe('after a rollout', () => {
  it('the account is swept, unless a recent sweep had the pack', async () => {
    const { engine, sweep, add, started } = await aWorld();
    await sweep(ACCOUNT);
    const stack = await add(aStack('shop/prod'));

    await sweepAfterRollout(engine, stack.stack, await engine.ledger.stacks());
    await sweep(ACCOUNT);
    await sweepAfterRollout(engine, stack.stack, await engine.ledger.stacks());

    expect(started).toEqual(['shop/prod', ACCOUNT, 'shop/prod']);
  });

  it("a stack is swept if a neighbour's pack covers it", async () => {
    const { engine, add, started } = await aWorld();
    const plain = aStack('plain/prod');
    delete plain.settings.compliance;
    await sweepAfterRollout(engine, (await add(plain)).stack, await engine.ledger.stacks());
    expect(started).toEqual([]);

    await add(aStack('shop/prod'));
    await sweepAfterRollout(engine, plain.stack, await engine.ledger.stacks());

    expect(started).toEqual(['plain/prod']);
  });
});

it('does not take whoever last updated a resource for its creator', async () => {
  const { engine } = await aWorld();
  const Name = uniqueName('theirs');
  for (const user of ['maker', 'editor']) {
    await new SSM({ ...as(user), region: SCOPE.region }).putParameter({
      Name,
      Value: user,
      Type: 'String',
      Overwrite: true,
    });
  }

  const listed = [{ ...SCOPE, type: 'AWS::SSM::Parameter', id: Name, creator: null }];

  expect(await withCreators(engine, SCOPE, listed, undefined)).toMatchObject([{ creator: arnOfUser('maker') }]);
});

it('a sweep that was started and never began is due again in minutes, and one that began is not', () => {
  const now = Date.now();
  const ago = (minutes: number) => new Date(now - minutes * 60_000).toISOString();
  const started = (name: string, minutes: number) => aStack(name, { sweptAt: ago(30), sweepStartedAt: ago(minutes) });
  const begun = (subject: string, minutes: number) => ({ subject, scope: SCOPE, startedAt: ago(minutes) });
  const stacks = [started('lost/a', 3), started('slow/a', 1), started('begun/a', 3)];

  const due = stacksDue(stacks, [begun('lost/a', 30), begun('slow/a', 30), begun('begun/a', 2)], now);

  expect(due.map(({ stack }) => stack)).toEqual(['lost/a']);
});
