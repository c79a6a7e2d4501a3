import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { NotYet } from '../../lib/aws/errors.ts';
import { Pacer } from '../../lib/aws/pacing.ts';

function virtualClock() {
  let now = 1_000_000;
  return {
    now: () => now,
    async sleep(ms: number) {
      now += ms;
    },
  };
}

/** When each of so many calls, made one after the other, was sent. */
async function timesOf(share: number, calls: string[], deadline?: number) {
  const clock = virtualClock();
  const start = clock.now();
  const pacer = new Pacer(clock, share, deadline && start + deadline);
  const times: number[] = [];
  for (const call of calls) await pacer.call(call, async () => times.push(clock.now() - start)).catch(() => {});
  return { times, pacer };
}

describe('a pacer', () => {
  it('sends no more than its share of the quota, and three seconds’ worth at once', async () => {
    const property = fc.asyncProperty(fc.double({ min: 0.05, max: 2, noNaN: true }), async (share) => {
      const rate = 10 * share;
      const { times } = await timesOf(share, Array(200).fill('IAM GetRole'));
      for (const [index, time] of times.entries()) expect(index).toBeLessThanOrEqual(rate * (time / 1000 + 3) + 1e-6);
      expect(times.at(-1)).toBeCloseTo((199 / rate - 3) * 1000, 3);
    });
    await fc.assert(property, { seed: 6, numRuns: 25 });
  });

  it("holds up no service for another's calls, nor for a call that has a quota of its own", async () => {
    const { times } = await timesOf(1, [
      ...Array(10).fill('SSM DescribeParameters'),
      'SSM GetParameters',
      'IAM GetRole',
    ]);
    expect(times.at(-1)).toBeCloseTo(0);
    expect((await timesOf(1, Array(11).fill('SSM DescribeParameters'))).times.at(-1)).toBeCloseTo(1000 / 3);
  });

  it('refuses the calls whose turn would come after its deadline', async () => {
    const { times, pacer } = await timesOf(0.1, Array(20).fill('IAM GetRole'), 5000);
    expect([times.length, pacer.ranOut]).toEqual([9, true]);
  });

  it('leaves a service alone once it has failed ten times in a row, but not for denials', async () => {
    const attempts = async (error: Error) => {
      const pacer = new Pacer(virtualClock(), 1);
      let sent = 0;
      const fail = () => Promise.reject(Object.assign(error, { sent: ++sent }));
      for (let call = 0; call < 30; call++) await expect(pacer.call('SQS ListQueues', fail)).rejects.toBe(error);
      expect(await pacer.call('IAM GetRole', async () => 'read')).toBe('read');
      return sent;
    };
    expect([await attempts(new NotYet('slow down')), await attempts(new Error('denied'))]).toEqual([10, 30]);
  });
});
