import { episodeOf } from '../../model/alert.ts';
import { DAY_MS, HOUR_MS } from '../../model/duration.ts';
import type { Period, Trend } from '../api.ts';
import type { Event } from '../mirror/history-tail.ts';

export const PERIODS: Record<Period, { buckets: number; bucketMs: number }> = {
  '24h': { buckets: 24, bucketMs: HOUR_MS },
  '7d': { buckets: 28, bucketMs: 6 * HOUR_MS },
  '30d': { buckets: 30, bucketMs: DAY_MS },
};

type Outcome = 'healed' | 'asked' | 'left';

/** One drift, under the one outcome that it has come to so far. */
interface Drift {
  time: number;
  outcome: Outcome;
  /** Left out where they are not known. */
  properties?: string[];
  isSnoozed?: boolean;
}

/** A heal whose change has a known time. */
interface Timing {
  time: number;
  isApproved: boolean;
  tookMs: number;
}

const isApproved = ({ message }: Event): boolean => message.includes('approved by');

/** The empty name stands for the resource's deletion, which concerns every property. */
const concerns = ({ properties: these }: Event, { properties: those }: Drift): boolean =>
  !these?.length || !those?.length || these.some((name) => name === '' || those.includes(name));

/** Of one resource. What was first left, as during a pause, and then healed or asked about, counts only as the latter. */
function driftsIn(events: Event[]): Drift[] {
  const all = new Set<Drift>();
  let open: Drift[] = [];
  for (const event of events) {
    const { kind, properties, alert = '' } = event;
    const same = open.filter((drift) => concerns(event, drift));
    const asked = same.filter(({ outcome }) => outcome === 'asked');
    const close = (ended: Drift[]): void => {
      open = open.filter((drift) => !ended.includes(drift));
    };
    const add = (outcome: Outcome): Drift => {
      const drift = { time: Date.parse(event.time), outcome, properties };
      all.add(drift);
      return drift;
    };
    if (kind === 'healed' || kind === 'asked')
      for (const drift of same) if (drift.outcome === 'left') all.delete(drift);

    if (kind === 'drifted' && asked.length === 0) open.push(add('left'));
    else if (kind === 'asked') {
      close(same.filter((drift) => !asked.includes(drift)));
      // An alert that is asked again, at once or after a snooze, is still one drift.
      for (const drift of asked) Object.assign(drift, { properties, isSnoozed: false });
      if (asked.length === 0 && alert === episodeOf(alert)) open.push(add('asked'));
    } else if (kind === 'healed') {
      if (asked.every(({ isSnoozed }) => isSnoozed)) add(isApproved(event) ? 'asked' : 'healed');
      close(same);
    } else if (kind === 'snoozed') for (const drift of asked) drift.isSnoozed = true;
    else if (['accepted', 'rejected', 'expired', 'resolved'].includes(kind)) close(asked);
  }
  return [...all];
}

/** A heal is timed from the last change by the caller whom it names, or else from when the drift was found. */
function timingsIn(events: Event[]): Timing[] {
  let since: Event[] = [];
  return events.flatMap((event) => {
    since.push(event);
    if (event.kind !== 'healed') return [];
    const start =
      since.findLast(({ kind, actor }) => kind === 'changed' && actor === event.actor) ??
      since.findLast(({ kind }) => kind === 'drifted' || kind === 'asked');
    since = [];
    const time = Date.parse(event.time);
    return start ? { time, isApproved: isApproved(event), tookMs: time - Date.parse(start.time) } : [];
  });
}

function byResource(events: readonly Event[]): Event[][] {
  const groups = new Map<string, Event[]>();
  for (const event of events.filter(({ address, stack }) => address !== stack)) {
    if (!groups.has(event.address)) groups.set(event.address, []);
    groups.get(event.address)?.push(event);
  }
  return [...groups.values()];
}

function medianOf(timings: Timing[]): number | undefined {
  const times = timings.map(({ tookMs }) => tookMs).sort((a, b) => a - b);
  const [low, high] = [times[Math.floor((times.length - 1) / 2)], times[Math.floor(times.length / 2)]];
  return low === undefined || high === undefined ? undefined : (low + high) / 2;
}

const mediansOf = (timings: Timing[]): Pick<Trend, 'unaskedMs' | 'approvedMs'> => ({
  unaskedMs: medianOf(timings.filter((timing) => !timing.isApproved)),
  approvedMs: medianOf(timings.filter((timing) => timing.isApproved)),
});

/** `offsetMs` is the reader's time zone, so that a day's bar starts at their midnight. */
export function trendOf(histories: (readonly Event[])[], period: Period, now: number, offsetMs: number): Trend {
  const { buckets: length, bucketMs } = PERIODS[period];
  const start = (Math.floor((now + offsetMs) / bucketMs) - length + 1) * bucketMs - offsetMs;
  const resources = histories.flatMap(byResource);
  const [drifts, timings] = [resources.flatMap(driftsIn), resources.flatMap(timingsIn)];
  const buckets = Array.from({ length }, (_, index) => {
    const from = start + index * bucketMs;
    const isOwn = ({ time }: Drift | Timing): boolean =>
      time >= from && (time < from + bucketMs || index === length - 1);
    const countOf = (outcome: Outcome): number => drifts.filter((one) => isOwn(one) && one.outcome === outcome).length;
    const counts = { healed: countOf('healed'), asked: countOf('asked'), left: countOf('left') };
    return { from, ...counts, ...mediansOf(timings.filter(isOwn)) };
  });
  return { buckets, bucketMs, ...mediansOf(timings.filter(({ time }) => time >= start)) };
}
