import type { Row } from '../bench.ts';
import { VISIBILITY_TIMEOUT } from '../estate.ts';
import { atMost, exactly, figure, inTurns, medianOf, percentile, ratios, under } from '../figures.ts';
import { timeHeal } from '../hand-change.ts';
import { RECONCILE, type Site } from '../site.ts';
import { callsBy } from '../traffic.ts';

const FLOOR = 'one-write';

/** All that the smallest estate has. The largest uses no more, so that its records are no younger. */
const QUEUES = 20;

/** Long enough for a heal's own event to have come round. */
const LULL_MS = 40;

interface Sample {
  ms: number;
  /** The duration of the invocation that made the write. */
  ownMs: number;
  calls: number;
}

async function sample(site: Site, healer: string, count: number): Promise<Sample[]> {
  const since = Date.now();
  const heals: { ms: number; writtenAt: number; calls: number }[] = [];
  for (let n = 0; n < count; n++) {
    let heal = { ms: 0, writtenAt: 0 };
    const calls = await site.traffic.during(async () => {
      heal = await timeHeal(site, site.queues[n % QUEUES] ?? '', healer);
      await site.traffic.lull(LULL_MS);
    });
    heals.push({ ...heal, calls: callsBy(calls, healer).length });
  }
  await site.traffic.lull(10 * LULL_MS);
  const invocations = await site.invocations(healer, since);
  return heals.map(({ writtenAt, ...heal }) => {
    // The heal's own event can start a second invocation, and end it, before the first is over. That one is shorter.
    const around = invocations.filter(({ endedAt, ms }) => endedAt >= writtenAt && endedAt - ms <= writtenAt + LULL_MS);
    if (around.length === 0) throw new Error(`the log of ${healer} has no invocation for a heal`);
    return { ...heal, ownMs: Math.max(...around.map(({ ms }) => ms)) };
  });
}

/** Deploys the floor behind Setpoint's own rule and queue. Gives the way to do some work with it in Setpoint's place. */
async function addFloor(site: Site): Promise<<Result>(work: () => Promise<Result>) => Promise<Result>> {
  const { lambda } = site;
  await site.addFloor(FLOOR, { VISIBILITY_TIMEOUT: String(VISIBILITY_TIMEOUT) });
  const { EventSourceMappings: [ours] = [] } = await lambda.listEventSourceMappings({ FunctionName: RECONCILE });
  const { EventSourceArn, BatchSize, ScalingConfig } = ours ?? {};
  const settings = { EventSourceArn, BatchSize, ScalingConfig, Enabled: false };
  const floors = await lambda.createEventSourceMapping({ ...settings, FunctionName: FLOOR });
  async function handOver(from: string | undefined, to: string | undefined): Promise<void> {
    await lambda.updateEventSourceMapping({ UUID: from, Enabled: false });
    await lambda.updateEventSourceMapping({ UUID: to, Enabled: true });
  }
  return async (work) => {
    await handOver(ours?.UUID, floors.UUID);
    return work().finally(() => handOver(floors.UUID, ours?.UUID));
  };
}

export const heal: Row = {
  title: 'A hand change to a queue, until it is healed and read back',
  async measure(bench) {
    const [small, large] = [await bench.site(100), await bench.site(10_000)];
    const withFloor = await addFloor(small);
    const contenders = (count: number) => ({
      ours: () => sample(small, RECONCILE, count),
      floor: () => withFloor(() => sample(small, FLOOR, count)),
      among10000: () => sample(large, RECONCILE, count),
    });
    await inTurns(1, contenders(5));
    const { runs, samples } = bench.settings;
    const { ours, floor, among10000 } = await inTurns(runs, contenders(Math.ceil(samples / runs)));

    const medians = (taken: Sample[][], field: keyof Sample): number[] =>
      taken.map((run) => medianOf(run.map((one) => one[field])));
    const times = ours.flat().map(({ ms }) => ms);
    const growth = (field: keyof Sample): number[] => ratios(medians(among10000, field), medians(ours, field));
    return [
      figure('Setpoint, with 100 resources recorded', 'ms', medians(ours, 'ms')),
      figure('The floor: a function that only makes the one write', 'ms', medians(floor, 'ms')),
      figure('Setpoint against the floor', '×', ratios(medians(ours, 'ms'), medians(floor, 'ms')), atMost(1.25)),
      figure(`Setpoint's 99th percentile, of ${times.length}`, 'ms', [percentile(times, 99)], under(3000)),
      figure("Setpoint's own share: its invocation", 'ms', medians(ours, 'ownMs'), under(100)),
      figure("The floor's invocation", 'ms', medians(floor, 'ownMs')),
      figure("Setpoint's calls, the ledger's included", '', medians(ours, 'calls'), atMost(12)),
      figure('With 10,000 recorded against 100: the whole time', '×', growth('ms'), atMost(1.2)),
      figure("With 10,000 recorded against 100: Setpoint's share", '×', growth('ownMs'), atMost(1.2)),
      figure('With 10,000 recorded against 100: calls', '×', growth('calls'), exactly(1)),
    ];
  },
};
