import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import {
  brakeOn,
  countingHeal,
  isCapReached,
  isUndone,
  mayBeLagging,
  newsIn,
  spendingOne,
} from '../../lib/model/brakes.ts';
import { ago, arnOf, event, MINUTE, NOTE, NOW, RUNS, SIZE, settingsOf, situation } from './drift-example.ts';

const write = (stage, agoMs, rest = {}) => ({ stage, at: ago(agoMs), changes: [SIZE], ...rest });
const minutesAgo = (...minutes) => minutes.map((minute) => ago(minute * MINUTE));
const again = [event('script', 'Set', [5])];

describe("a resource's budget", () => {
  it('is spent by three heals in ten minutes, and names the rival', () => {
    const heals = minutesAgo(9, 5, 1);
    const undid = Object.fromEntries(heals.map((time) => [time, [arnOf('script')]]));
    for (const events of [again, [event('passer-by', 'Set', [5])], []]) {
      expect(brakeOn(situation({ record: { operation: { heals, undid } }, events }))).toEqual({
        kind: 'fight',
        reason: `it was healed 3 times in 10 minutes, and ${arnOf('script')} keeps changing it`,
        rivals: [arnOf('script')],
      });
    }
    expect(brakeOn(situation({ record: { operation: { heals } }, events: again }))?.rivals).toBeUndefined();
    expect(brakeOn(situation({ record: { operation: { heals: minutesAgo(10, 5, 1) } } }))).toBeUndefined();
  });

  it('is spent by ten in a day', () => {
    const hourly = minutesAgo(...Array.from({ length: 9 }, (_, hour) => 60 * (hour + 1)));
    expect(brakeOn(situation({ record: { operation: { heals: [ago(1439 * MINUTE), ...hourly] } } }))?.reason).toContain(
      'in a day',
    );
    expect(brakeOn(situation({ record: { operation: { heals: [ago(1440 * MINUTE), ...hourly] } } }))).toBeUndefined();
  });

  it('lets the last heal that it counted finish', () => {
    expect(
      brakeOn(situation({ record: { operation: { heals: minutesAgo(3, 2, 1), lastWrite: write('writing', 0) } } })),
    ).toBeUndefined();
  });

  it('stays spent for as long as its alert is open', () => {
    const alert = { kind: 'fight', reason: 'a script keeps changing it; drift rule 1 says ask' };
    expect(brakeOn(situation({ alert }))).toEqual({ kind: 'fight', reason: 'a script keeps changing it' });
  });

  it('forgets heals after a day', () => {
    const heals = minutesAgo(1441, 1439);
    expect(countingHeal({ heals, undid: { [heals[0]]: ['old'] } }, ['new'], NOW)).toEqual({
      heals: minutesAgo(1439, 0),
      undid: { [ago(0)]: ['new'] },
    });
  });
});

it("a stack's cap allows just so many heals in any ten minutes", () => {
  const settings = settingsOf({ limits: { stack: 3 } });
  const holds = fc.property(fc.array(fc.nat(6 * MINUTE), { minLength: 10, maxLength: 40 }), (gaps) => {
    const healed: number[] = [];
    let [budget, now] = [{ stack: 'shop/prod', heals: [] }, NOW];
    for (const gap of gaps) {
      now += gap;
      const isFull = now - (healed.at(-3) ?? 0) < 10 * MINUTE;
      expect(isCapReached(budget, settings, now)).toBe(isFull);
      if (isFull) continue;
      healed.push(now);
      budget = spendingOne(budget, now);
      expect(budget.heals.length).toBeLessThanOrEqual(3);
    }
  });
  fc.assert(holds, RUNS);
});

describe('a read that still shows what was just mended', () => {
  it.each([
    ['is doubted while the type settles', { record: { operation: { lastWrite: write('confirmed', 1000) } } }, true],
    ['is believed after that', { record: { operation: { lastWrite: write('confirmed', MINUTE) } } }, false],
    [
      'is believed if an event made it again',
      { record: { operation: { lastWrite: write('written', 1000) } }, events: again },
      false,
    ],
    [
      'is believed if it shows news too',
      { record: { operation: { lastWrite: write('written', 1000) } }, changes: [SIZE, NOTE] },
      false,
    ],
    [
      'is doubted beside old drift',
      {
        record: { operation: { lastWrite: write('written', 1000) }, drift: { changes: [NOTE] } },
        changes: [SIZE, NOTE],
      },
      true,
    ],
  ])('%s', (_, facts, isDoubted) => {
    expect(mayBeLagging(situation(facts))).toBe(isDoubted);
  });

  it('is a failure in the end, if no read ever showed the heal', () => {
    expect(brakeOn(situation({ record: { operation: { lastWrite: write('written', MINUTE) } } }))?.kind).toBe(
      'failure',
    );
    expect(brakeOn(situation({ record: { operation: { lastWrite: write('confirmed', MINUTE) } } }))).toBeUndefined();
  });
});

it('a heal that failed is not tried again', () => {
  const record = { operation: { lastWrite: write('failed', 600 * MINUTE, { failure: 'AccessDenied' }) } };
  expect(brakeOn(situation({ record }))).toEqual({ kind: 'failure', reason: 'the heal failed: AccessDenied' });
});

describe('an event', () => {
  const at = (agoMs, properties = ['Size']) => event('alice', 'Set', [5], { time: ago(agoMs), properties });

  it('from before the last write is news only about what that left alone', () => {
    expect(newsIn([at(5000), at(5000, ['Size', 'Note'])], write('confirmed', 1000))).toEqual([at(5000, ['Note'])]);
  });

  it("from the write's own second is news, unless the write answered it", () => {
    expect(newsIn([at(1000)], write('confirmed', 400))).toEqual([at(1000)]);
    expect(newsIn([at(1000)], write('confirmed', 400, { eventIds: [at(1000).eventId] }))).toEqual([]);
  });

  it('is still news after a write that failed', () => {
    expect(newsIn([at(5000)], write('failed', 1000))).toEqual([at(5000)]);
  });
});

describe('an event that a heal has undone', () => {
  const healed = (changes, status = 'in-sync') =>
    ({ status, operation: { lastWrite: write('confirmed', 5000, { changes, eventIds: [] }) } }) as never;
  const earlier = (call, values, properties) => event('alice', call, values, { properties, time: ago(MINUTE) });

  it('is one from before the heal, about a value that was written whole', () => {
    expect(isUndone(earlier('Set', [7], ['Size']), healed([SIZE]))).toBe(true);
    expect(isUndone(event('alice', 'Set', [5], { properties: ['Size'] }), healed([SIZE]))).toBe(false);
    expect(isUndone(earlier('Set', [5], ['Size']), healed([SIZE], 'unknown'))).toBe(false);
  });

  it("is none from before the end of a rollout's write", () => {
    const record = { status: 'in-sync', operation: { lastWrite: write('confirmed', 5000) } } as never;
    expect(isUndone(earlier('Set', [7], ['Size']), record)).toBe(false);
  });

  it('is none that can have changed more', () => {
    expect(isUndone(earlier('Set', [5], ['Size', 'Note']), healed([SIZE]))).toBe(false);
    expect(isUndone(earlier('Create', [5], undefined), healed([SIZE]))).toBe(false);
  });

  it('is none that added a member which the heal did not see', () => {
    const record = healed([{ path: ['Ports'], extra: [{ Port: 22 }] }]);
    expect(isUndone(earlier('Authorize', [22], ['Ports']), record)).toBe(true);
    expect(isUndone(earlier('Authorize', [3389], ['Ports']), record)).toBe(false);
  });
});
