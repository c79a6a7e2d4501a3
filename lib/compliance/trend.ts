import { SEVERITIES, type Severity } from '../model/compliance.ts';
import type { TrendPoint } from '../model/report.ts';

/** A trend has every one of the latest sweeps, and before those the last of each day. */
const LATEST_POINTS = 24;
const MAX_POINTS = 100;

export const bySeverity = <Value>(valueFor: (severity: Severity) => Value): Record<Severity, Value> =>
  Object.fromEntries(SEVERITIES.map((severity) => [severity, valueFor(severity)])) as Record<Severity, Value>;

const dayOf = (point: TrendPoint | undefined): string | undefined => point?.time.slice(0, 10);

export const thinned = (trend: TrendPoint[]): TrendPoint[] =>
  trend
    .filter((point, index) => index >= trend.length - LATEST_POINTS || dayOf(point) !== dayOf(trend[index + 1]))
    .slice(-MAX_POINTS);

/**
 * What people call one sweep is one of each stack and account, and those end moments apart. So a round lasts until a
 * subject comes again, and is then cut off at the longest pause since that subject's last sweep.
 */
function endsOfRounds(trends: TrendPoint[][]): string[] {
  const all = trends.flatMap((trend, subject) => trend.map(({ time }) => ({ subject, time, ms: Date.parse(time) })));
  const ends: string[] = [];
  let round: typeof all = [];
  for (const sweep of all.sort((a, b) => a.ms - b.ms)) {
    const earlier = round.findIndex(({ subject }) => subject === sweep.subject);
    round.push(sweep);
    if (earlier < 0) continue;
    const pauses = round.slice(earlier + 1).map(({ ms }, at) => ms - (round[earlier + at]?.ms ?? ms));
    const last = earlier + pauses.indexOf(Math.max(...pauses));
    ends.push(round[last]?.time ?? sweep.time);
    round = round.slice(last + 1);
  }
  return [...new Set([...ends, ...round.slice(-1).map(({ time }) => time)])];
}

/** Several subjects' trends as one. Each point adds up what each of them had last found by the end of a round. */
export function combinedTrend(trends: TrendPoint[][]): TrendPoint[] {
  const rounds = endsOfRounds(trends).map((time): TrendPoint => {
    const points = trends.flatMap((trend) => trend.findLast((point) => point.time <= time) ?? []);
    const total = (field: Exclude<keyof TrendPoint, 'time'>): number =>
      points.reduce((sum, point) => sum + (point[field] ?? 0), 0);
    const open = bySeverity((severity) => (points.some((point) => point[severity] !== null) ? total(severity) : null));
    return { time, drifted: total('drifted'), unknown: total('unknown'), ...open };
  });
  return thinned(rounds);
}
