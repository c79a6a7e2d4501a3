import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { waitFor } from '../../../lib/cli/wait.ts';
import { MINUTE_MS, SECOND_MS } from '../../../lib/model/duration.ts';
import type { Row } from '../bench.ts';
import { atMost, exactly, figure, inTurns } from '../figures.ts';
import { changeByHand, requireHealed } from '../hand-change.ts';
import { PERSON, RECONCILE, type Site } from '../site.ts';
import { callsBy, type Seen } from '../traffic.ts';

const BURST = 1000;

/** Ample time for any further call to come. */
const APART_MS = 500;

const counted = (runs: Seen[][], isCounted: (call: Seen) => boolean): number[] =>
  runs.map((calls) => callsBy(calls, RECONCILE).filter(isCounted).length);

const isLedgerRead = ({ request }: Seen): boolean => request.service === 'dynamodb' && /Get|Query/.test(request.name);

export const stranger: Row = {
  title: 'An event for a queue that is not ours, with no compliance rule on its type',
  async measure(bench) {
    const site = await bench.site(100);
    const { QueueUrl = '' } = await site.sqs.createQueue({ QueueName: 'not-ours' });
    await site.traffic.lull(APART_MS);
    const { runs } = await inTurns(bench.settings.runs, {
      runs: () =>
        site.traffic.during(async () => {
          await Promise.all([site.traffic.next(RECONCILE), changeByHand(site, QueueUrl)]);
          await site.traffic.lull(APART_MS);
        }),
    });
    return [
      figure('Ledger reads', '', counted(runs, isLedgerRead), atMost(1)),
      figure(
        'Other calls',
        '',
        counted(runs, (call) => !isLedgerRead(call)),
        exactly(0),
      ),
    ];
  },
};

/** Until no message is waiting or being handled. One that is to come back later counts as being handled. */
async function drained({ sqs, plane }: Site): Promise<void> {
  const isEmpty = await waitFor(async () => {
    const { Attributes = {} } = await sqs.getQueueAttributes({
      QueueUrl: plane.description.queueUrl,
      AttributeNames: ['ApproximateNumberOfMessages', 'ApproximateNumberOfMessagesNotVisible'],
    });
    return Object.values(Attributes).every((count) => count === '0') || undefined;
  }, 5 * MINUTE_MS);
  if (!isEmpty) throw new Error('the work queue did not drain');
}

/** The changes come first, and a second later all their events at once, as when CloudTrail catches up. */
async function burstOn(site: Site, queue: string): Promise<Seen[]> {
  const release = await site.controls.holdEvents({ caller: PERSON });
  await pLimit(8).map(Array.from({ length: BURST }), () => changeByHand(site, queue));
  await sleep(SECOND_MS);
  const calls = await site.traffic.during(() => release().then(() => drained(site)));
  await requireHealed(site, queue);
  return calls;
}

export const burst: Row = {
  title: '1,000 events for one queue, in a burst',
  async measure(bench) {
    const site = await bench.site(100);
    const queues = site.queues;
    const { runs } = await inTurns(Math.min(3, bench.settings.runs), { runs: () => burstOn(site, queues.pop() ?? '') });
    const callsTo = (name: string): number[] => counted(runs, ({ request }) => request.name === name);
    const toLedger = counted(runs, ({ request }) => request.service === 'dynamodb');
    return [
      figure('Heals', '', callsTo('SetQueueAttributes'), exactly(1)),
      figure('Live reads', '', callsTo('GetQueueAttributes'), atMost(20)),
      figure('Ledger calls', '', toLedger),
    ];
  },
};
