import pLimit from 'p-limit';
import { resolving } from '../compliance/findings.ts';
import { daysAsked, daysKept, withPeriod } from '../compliance/period.ts';
import { EVERY_STACK } from '../engine/entry/pause.ts';
import { OWN_STACK, scopeOfSubject } from '../model/address.ts';
import { dayAfter } from '../model/duration.ts';
import { type PastStack, type StackRecord, type SweptDay, timeOf } from '../model/records.ts';
import type { Days, Gap, Report } from '../model/report.ts';
import type { ControlPlane } from './client.ts';
import {
  globalGapsIn,
  latestReports,
  ownLeftOut,
  type ReportSource,
  reportsOf,
  subjectsWith,
  withDecisions,
  withGaps,
} from './reports.ts';

// Reads the records of a period, for `report` and the console.

export interface PeriodSource extends ReportSource {
  ledger: ReportSource['ledger'] & Pick<ControlPlane['ledger'], 'pastStacks' | 'sweptDays' | 'resolved'>;
}

/** Some stacks, by the name that was typed. That also takes in those that have had the name and are gone. */
export interface Named {
  name: string;
  stacks: StackRecord[];
}

const SUBJECTS_AT_ONCE = 8;

export const goesBy = (stack: string, name: string): boolean => `${stack}/`.startsWith(`${name}/`);

/** The last report of each subject in a period that is over. */
async function reportsAtEnd(
  plane: PeriodSource,
  subjects: string[],
  sweptDays: SweptDay[],
): Promise<{ reports: Report[]; gaps: Gap[]; notes: string[] }> {
  const last = new Map(sweptDays.map((day) => [day.subject, day]));
  const wanted = subjects.flatMap((subject) => last.get(subject) ?? []);
  const reports = await reportsOf(plane, wanted);
  const expired = wanted
    .filter(({ subject }) => !reports.some(({ sweeps }) => sweeps[0]?.subject === subject))
    .map(({ subject, scope: { account, region } }) => ({
      ...{ account, region, type: 'resource', id: null, address: scopeOfSubject(subject) ? null : subject },
      reason: 'the report of its last sweep in the period is no longer stored',
    }));
  const unswept = subjects.filter((subject) => !last.has(subject));
  const notes = unswept.length > 0 ? [`No sweep in the period is on record for ${unswept.join(', ')}.`] : [];
  return { reports, gaps: [...expired, ...globalGapsIn(reports)], notes };
}

/** The report on some stacks or on everything, as the period's last sweeps found them, with what happened in the period. */
export async function periodReport(
  plane: PeriodSource,
  named: Named | undefined,
  given: Partial<Days>,
): Promise<Report> {
  const { ledger, clock } = plane;
  const today = timeOf(clock.now()).slice(0, 10);
  const asked = daysAsked(given, today);
  const kept = daysKept(asked, today);
  const end = dayAfter(kept.to);
  const [present, pastStacks, states] = await Promise.all([
    subjectsWith(plane, named?.stacks),
    ledger.pastStacks(),
    ledger.sweepStates(),
  ]);
  const isMeant = ({ stack }: PastStack): boolean => (named ? goesBy(stack, named.name) : stack !== OWN_STACK);
  const past = pastStacks.filter((one) => isMeant(one) && one.endedAt >= kept.from);
  // A region whose last stack has gone keeps its state.
  const regions = states.flatMap(({ subject, startedAt }) =>
    !named && scopeOfSubject(subject) && startedAt >= kept.from ? subject : [],
  );
  const subjects = [...new Set([...present, ...regions, ...past.map(({ stack }) => stack)])];

  const limit = pLimit(SUBJECTS_AT_ONCE);
  const ofAll = async <Item>(some: string[], read: (subject: string) => Promise<Item[]>): Promise<Item[]> =>
    (await limit.map(some, read)).flat();
  const [sweptDays, resolved, history] = await Promise.all([
    ofAll(subjects, (subject) => ledger.sweptDays(subject, kept)),
    ofAll(subjects, (subject) => ledger.resolved(subject, kept)),
    ofAll([...subjects, EVERY_STACK], (subject) => ledger.history(subject, { since: kept.from, before: end })),
  ]);

  const isOver = kept.to < today;
  const hadEnded = (subject: string): boolean =>
    past.some(
      ({ stack, endedAt }) =>
        stack === subject && endedAt < end && !sweptDays.some((one) => one.subject === subject && one.day > endedAt),
    );
  const { reports, gaps, notes } = isOver
    ? await reportsAtEnd(
        plane,
        subjects.filter((subject) => !hadEnded(subject)),
        sweptDays,
      )
    : { ...(await latestReports(plane, present)), notes: [] };
  const report = await withDecisions(plane, withGaps(reports, gaps), isOver ? end : undefined);
  // No sweep goes to a region without stacks, so none has resolved what was open there.
  const deserted = states.filter(({ subject }) => !isOver && regions.includes(subject) && !present.includes(subject));
  const dropped = (await reportsOf(plane, deserted)).flatMap(({ findings, sweeps }) =>
    resolving(findings, Date.parse(sweeps[0]?.endedAt ?? '')),
  );
  const records = { asked, kept, reports, sweptDays, resolved: [...dropped, ...resolved], history };
  return withPeriod(report, records, [...notes, ...(await ownLeftOut(plane, subjects))]);
}
