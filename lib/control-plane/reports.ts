import { broughtUpToDate } from '../compliance/findings.ts';
import { combined, NOTHING } from '../compliance/report.ts';
import { accountSubject, scopeOfSubject, scopesOf } from '../model/address.ts';
import { hasPack } from '../model/limits.ts';
import type { StackRecord } from '../model/records.ts';
import type { Gap, Report } from '../model/report.ts';
import type { ControlPlane } from './client.ts';

/** The little of a control plane that finding reports takes. */
export interface ReportSource extends Pick<ControlPlane, 'scope' | 'limits' | 'clock'> {
  ledger: Pick<ControlPlane['ledger'], 'stacks' | 'sweepStates' | 'history'>;
  bundles: Pick<ControlPlane['bundles'], 'report'>;
}

/** The accounts and regions that go with these stacks: those that a pack covers, or for "everything" all of them. */
export async function accountsWith(plane: ReportSource, named: StackRecord[] | undefined): Promise<string[]> {
  const all = await plane.ledger.stacks();
  if (!named) return scopesOf([plane, ...all]).map(accountSubject);
  return scopesOf(named)
    .filter((scope) => hasPack(all, scope, plane.limits))
    .map(accountSubject);
}

export async function reportsOf({ bundles }: ReportSource, sweeps: { report?: string }[]): Promise<Report[]> {
  const reports = await Promise.all(sweeps.map(({ report }) => (report ? bundles.report(report) : undefined)));
  return reports.filter((report) => report !== undefined);
}

/** What approvers decide shows at once, and not only after the next sweep. */
export async function withDecisions({ ledger, clock }: ReportSource, report: Report): Promise<Report> {
  const accounts = report.sweeps.filter(({ subject }) => scopeOfSubject(subject));
  const entries = await Promise.all(
    accounts.map(({ subject, startedAt }) => ledger.history(subject, { since: startedAt })),
  );
  const decided = entries.flat().flatMap(({ finding }) => finding ?? []);
  return { ...report, findings: broughtUpToDate(report.findings, decided, clock.now()) };
}

/** The last report of each subject, added up. One that has none is a gap, so that the sum does not look clean. */
export async function latestReport(
  plane: ReportSource,
  subjects: string[],
  { forRules = true } = {},
): Promise<Report | undefined> {
  const [states, stacks] = await Promise.all([plane.ledger.sweepStates(), plane.ledger.stacks()]);
  const stateOf = (wanted: string) => states.find(({ subject }) => subject === wanted);
  const reports = await reportsOf(
    plane,
    subjects.flatMap((subject) => stateOf(subject) ?? []),
  );
  if (reports.length === 0) return undefined;
  const gaps = subjects.flatMap((subject): Gap[] => {
    const stack = stacks.find((record) => record.stack === subject);
    const scope = stack?.scope ?? scopeOfSubject(subject) ?? plane.scope;
    const isSwept = reports.some(({ sweeps }) => sweeps[0]?.subject === subject);
    const lacksPack = forRules && hasPack(stacks, scope, plane.limits) && !stateOf(subject)?.hadPack;
    if (isSwept && !lacksPack) return [];
    const reason = `${stack ? 'the stack' : 'what no stack records'} has not been swept ${isSwept ? 'since the pack was switched on' : 'yet'}`;
    const { account, region } = scope;
    return [{ account, region, type: 'resource', id: null, address: stack?.stack ?? null, reason }];
  });
  return withDecisions(plane, combined(reports, { ...NOTHING, gaps, unknown: gaps.length }));
}
