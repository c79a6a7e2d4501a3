import { episodeOf } from '../../model/alert.ts';
import { DAY_MS, HOUR_MS } from '../../model/duration.ts';
import type { Period, Trend } from '../api.ts';
import type { Event } from '../mirror/history-tail.ts';

export const PERIODS: Record<Period, { buckets: number; bucketMs: number }> = {
  '24h': { buckets: 24, bucketMs: HOUR_MS },
  '7d': { buckets: 28, bucketMs: 6 * HOUR_MS },
  '30d': { buckets: 30, bucketMs: DAY_MS },
};

interface Point {
  time: number;
  kind: 'healed' | 'approved' | 'asked' | 'left';
  /** For a heal whose change has a known time. */
  tookMs?: number;
}

/** A heal is timed from the last change by the caller whom it names, or else from when the drift was found. */
function startOf(heal: Event, since: Event[]): Event | undefined {
  const change = since.findLast(({ kind, actor }) => kind === 'changed' && actor === heal.actor);
  return change ?? since.findLast(({ kind }) => kind === 'drifted' || kind === 'asked');
}

function pointsIn(events: readonly Event[]): Point[] {
  const points: Point[] = [];
  const sinceLastHeal = new Map<string, Event[]>();
  for (const event of events) {
    const { stack, address, kind, alert = '', message } = event;
    if (address === stack) continue;
    const time = Date.parse(event.time);
    const since = sinceLastHeal.get(address) ?? [];
    if (kind === 'healed') {
      const start = startOf(event, since);
      const tookMs = start && time - Date.parse(start.time);
      points.push({ time, kind: message.includes('approved by') ? 'approved' : 'healed', tookMs });
      sinceLastHeal.delete(address);
    } else if (kind === 'changed' || kind === 'drifted' || kind === 'asked') {
      since.push(event);
      sinceLastHeal.set(address, since);
    }
    if (kind === 'drifted') points.push({ time, kind: 'left' });
    // An alert that is asked again is still one drift.
    if (kind === 'asked' && alert === episodeOf(alert)) points.push({ time, kind });
  }
  return points;
}

function medianOf(points: Point[], kind: Point['kind']): number | undefined {
  const times = points.flatMap((point) => (point.kind === kind ? (point.tookMs ?? []) : [])).sort((a, b) => a - b);
  const [low, high] = [times[Math.floor((times.length - 1) / 2)], times[Math.floor(times.length / 2)]];
  return low === undefined || high === undefined ? undefined : (low + high) / 2;
}

const mediansOf = (points: Point[]): Pick<Trend, 'unaskedMs' | 'approvedMs'> => ({
  unaskedMs: medianOf(points, 'healed'),
  approvedMs: medianOf(points, 'approved'),
});

/** `offsetMs` is the reader's time zone, so that a day's bar starts at their midnight. */
export function trendOf(histories: (readonly Event[])[], period: Period, now: number, offsetMs: number): Trend {
  const { buckets: length, bucketMs } = PERIODS[period];
  const start = (Math.floor((now + offsetMs) / bucketMs) - length + 1) * bucketMs - offsetMs;
  const points = histories.flatMap(pointsIn).filter(({ time }) => time >= start);
  const buckets = Array.from({ length }, (_, index) => {
    const from = start + index * bucketMs;
    const own = points.filter(({ time }) => time >= from && (time < from + bucketMs || index === length - 1));
    const countOf = (kind: Point['kind']): number => own.filter((point) => point.kind === kind).length;
    return { from, healed: countOf('healed'), asked: countOf('asked'), left: countOf('left'), ...mediansOf(own) };
  });
  return { buckets, bucketMs, ...mediansOf(points) };
}
