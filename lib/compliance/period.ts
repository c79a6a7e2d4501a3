import { scopeOfSubject } from '../model/address.ts';
import { type Finding, SEVERITIES } from '../model/compliance.ts';
import { describeAll } from '../model/describe.ts';
import { DAY_MS, dayAfter } from '../model/duration.ts';
import { UserError } from '../model/errors.ts';
import { FIXES, type HistoryEntry, type HistoryKind } from '../model/history.ts';
import type { SweptDay } from '../model/records.ts';
import type { Act, Days, Period, PeriodCoverage, Report } from '../model/report.ts';
import { KEEP_HISTORY_DAYS } from '../store/transaction.ts';

// What happened over some days, from the records that there are of them.

const DEFAULT_DAYS = 30;

export const lengthOf = ({ from, to }: Days): number => (Date.parse(to) - Date.parse(from)) / DAY_MS + 1;

export const isWithin = (time: string | undefined, { from, to }: Days): boolean =>
  time !== undefined && from <= time && time < dayAfter(to);

export const describeDays = ({ from, to }: Days): string => (from === to ? from : `${from} to ${to}`);

/** By default the last 30 days, with today. */
export function daysAsked(given: Partial<Days>, today: string): Days {
  const { to = today, from = dayAfter(to < today ? to : today, 1 - DEFAULT_DAYS) } = given;
  if (from > today) throw new UserError(`The period cannot begin on ${from}: today is ${today}, in UTC.`);
  if (from > to) throw new UserError(`The period cannot begin on ${from}, which is after its end on ${to}.`);
  return { from, to };
}

/** The part of which no record has expired. DynamoDB removes items late, so what is left of earlier days is only a part. */
export function daysKept({ from, to }: Days, today: string): Days {
  const oldest = dayAfter(today, 1 - KEEP_HISTORY_DAYS);
  if (to < oldest)
    throw new UserError(
      `Setpoint keeps its records for ${KEEP_HISTORY_DAYS} days, so it has none from before ${oldest}.`,
    );
  return { from: from < oldest ? oldest : from, to: to < today ? to : today };
}

/** What is on record for the days that are kept. */
export interface Records {
  asked: Days;
  kept: Days;
  /** Each subject's last report in the period. */
  reports: Report[];
  sweptDays: SweptDay[];
  resolved: Finding[];
  history: HistoryEntry[];
}

type Day = Omit<SweptDay, 'report'>;

/** For the days before a subject's sweeps were put on record, its trend still says something. */
const daysInTrend = ({ sweeps: [sweep], trend }: Report): Day[] =>
  trend.flatMap((point) => {
    const ranRules = SEVERITIES.some((severity) => point[severity]);
    return sweep
      ? { subject: sweep.subject, scope: sweep, day: point.time.slice(0, 10), ranRules, unknown: point.unknown }
      : [];
  });

function unsweptIn({ from, to }: Days, swept: string[]): Days[] {
  const starts = [from, ...swept.map((day) => dayAfter(day))];
  const ends = [...swept.map((day) => dayAfter(day, -1)), to];
  return starts.map((start, at) => ({ from: start, to: ends[at] ?? to })).filter((days) => days.from <= days.to);
}

/** Of two entries for one day, the later counts. */
function coverageOf(all: Day[], period: Days): PeriodCoverage[] {
  const bySubject = new Map<string, { scope: Day['scope']; days: Map<string, Day> }>();
  for (const one of all) {
    if (!bySubject.has(one.subject)) bySubject.set(one.subject, { scope: one.scope, days: new Map() });
    if (isWithin(one.day, period)) bySubject.get(one.subject)?.days.set(one.day, one);
  }
  return [...bySubject].map(([subject, { scope, days }]) => ({
    ...{ subject, account: scope.account, region: scope.region, daysSwept: days.size },
    daysWithRules: [...days.values()].filter(({ ranRules }) => ranRules).length,
    daysWithGaps: [...days.values()].filter(({ unknown }) => unknown > 0).length,
    unswept: unsweptIn(period, [...days.keys()].sort()),
  }));
}

/** One time that a finding was open. Its id stays the same when it comes back. */
export const episodeOf = ({ findingId, firstSeen }: Finding): string => `${findingId} ${firstSeen}`;

const HOLDS: HistoryKind[] = ['held', 'snoozed', 'undone', 'paused', 'released', 'resumed'];
const DECISIONS: HistoryKind[] = ['approved', 'rejected', 'accepted'];

function listOf({ kind, finding }: HistoryEntry): 'heals' | 'holds' | 'decisions' | undefined {
  if (finding || DECISIONS.includes(kind)) return 'decisions';
  return HOLDS.includes(kind) ? 'holds' : kind === 'healed' ? 'heals' : undefined;
}

function actOf(entry: HistoryEntry): Act {
  const { time, kind, address, actor, message } = entry;
  return { time, kind, address, actor, message, changes: describeAll(entry, FIXES.includes(kind) ? 'fix' : 'drift') };
}

const earliest = (times: string[]): string | undefined =>
  times.reduce<string | undefined>((first, time) => (first && first < time ? first : time), undefined)?.slice(0, 10);

function notesOn({ asked, kept, sweptDays }: Records, from: string | undefined, trendDays: Day[]): string[] {
  const recorded = earliest(sweptDays.map(({ day }) => day));
  const hasOlderSweeps = trendDays.some(({ day }) => isWithin(day, kept) && !(recorded && day >= recorded));
  return [
    !from && 'Setpoint has no record of these days, so this report says nothing about them.',
    from &&
      from > asked.from &&
      `Setpoint has no record of ${describeDays({ from: asked.from, to: dayAfter(from, -1) })}, so the period begins on ${from}.`,
    asked.from < kept.from && `Records are kept for ${KEEP_HISTORY_DAYS} days.`,
    asked.to > kept.to && `The period ends today, on ${kept.to}.`,
    hasOlderSweeps &&
      `${recorded ? `The sweeps before ${recorded}` : 'These sweeps'} were made by an earlier release, which kept a resolved finding for only 30 days and did not say how it was resolved. More findings may have been opened and fixed then than are counted.`,
  ].flatMap((note) => note || []);
}

/** `report` is what the records' reports add up to. `notes` are for what the caller knows to be left out. */
export function withPeriod(report: Report, records: Records, notes: string[] = []): Report {
  const { asked, kept, sweptDays } = records;
  const trendDays = records.reports.flatMap(daysInTrend);
  // Until the next sweep, the report has a finding as open that an event has resolved. It is not counted as both.
  const standing = new Set(report.findings.filter(({ resolvedAt }) => !resolvedAt).map(episodeOf));
  const ended = [...records.resolved, ...report.findings].filter(
    (one) => isWithin(one.resolvedAt, kept) && !standing.has(episodeOf(one)),
  );
  const resolved = [...new Map(ended.map((finding) => [episodeOf(finding), finding])).values()];
  const history = records.history
    .filter(({ time }) => isWithin(time, kept))
    .sort((a, b) => a.time.localeCompare(b.time));
  const times = [
    ...[...sweptDays, ...trendDays].map(({ day }) => day),
    ...history.map(({ time }) => time),
    ...[...resolved, ...report.findings].flatMap(({ firstSeen, resolvedAt }) => [firstSeen, resolvedAt ?? []].flat()),
  ];
  const first = earliest(times);
  const from = first && first < kept.from ? kept.from : first;
  const days = { from: from ?? kept.to, to: kept.to };
  const acts = (list: ReturnType<typeof listOf>): Act[] => history.filter((entry) => listOf(entry) === list).map(actOf);
  const period: Period = {
    ...{ ...days, asked, notes: [...notesOn(records, from, trendDays), ...notes] },
    coverage: coverageOf([...trendDays, ...sweptDays], days).sort(
      (a, b) =>
        Number(!scopeOfSubject(b.subject)) - Number(!scopeOfSubject(a.subject)) || a.subject.localeCompare(b.subject),
    ),
    resolved: resolved.sort((a, b) => (a.resolvedAt ?? '').localeCompare(b.resolvedAt ?? '')),
    ...{ heals: acts('heals'), holds: acts('holds'), decisions: acts('decisions') },
  };
  // Most heals follow an event, and no sweep hears of those.
  return {
    ...report,
    healed: period.heals.length,
    trend: report.trend.filter(({ time }) => isWithin(time, days)),
    period,
  };
}
