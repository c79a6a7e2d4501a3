import { broughtUpToDate } from '../compliance/findings.ts';
import { combined, NOTHING } from '../compliance/report.ts';
import { accountSubject, OWN_STACK, scopeOfSubject, scopesOf } from '../model/address.ts';
import { globalScopeOf } from '../model/global-resources.ts';
import { hasPack } from '../model/limits.ts';
import type { StackRecord } from '../model/records.ts';
import type { Gap, Report } from '../model/report.ts';
import type { ControlPlane } from './client.ts';

/** The little of a control plane that finding reports takes. */
export interface ReportSource extends Pick<ControlPlane, 'scope' | 'limits' | 'clock'> {
  ledger: Pick<ControlPlane['ledger'], 'stacks' | 'sweepStates' | 'history'>;
  bundles: Pick<ControlPlane['bundles'], 'report'>;
}

/**
 * The accounts and regions that go with these stacks: those that a pack covers, with the region that checks their global
 * resources, or for "everything" all of them.
 */
export async function accountsWith(plane: ReportSource, named: StackRecord[] | undefined): Promise<string[]> {
  const all = await plane.ledger.stacks();
  if (!named) return scopesOf([plane, ...all]).map(accountSubject);
  const covered = scopesOf(named).filter((scope) => hasPack(all, scope, plane.limits));
  const states = covered.length > 0 ? await plane.ledger.sweepStates() : [];
  const global = covered.flatMap(({ account }) => globalScopeOf(plane, account, all, states) ?? []);
  return [...new Set([...covered, ...global].map(accountSubject))];
}

/** Setpoint's own stack, if any rule covers it. Its findings are the account's like any others. */
export async function ownWithRules({ ledger, scope, limits }: ReportSource): Promise<StackRecord[]> {
  const stacks = await ledger.stacks();
  const hasRules =
    hasPack(stacks, scope, limits) || Boolean(limits.compliance?.rules.length || limits.compliance?.enforced?.length);
  return stacks.filter(({ stack }) => hasRules && stack === OWN_STACK);
}

/** What a report on these stacks, or on everything, is made of. */
export async function subjectsWith(plane: ReportSource, named: StackRecord[] | undefined): Promise<string[]> {
  const stacks = named ?? [
    ...(await plane.ledger.stacks()).filter(({ stack }) => stack !== OWN_STACK),
    ...(await ownWithRules(plane)),
  ];
  return [...stacks.map(({ stack }) => stack), ...(await accountsWith(plane, named))];
}

/** The words for a report or a sweep of an account that leaves out Setpoint's own findings in it. */
export async function ownLeftOut(plane: ReportSource, subjects: string[]): Promise<string[]> {
  const isLeftOut =
    subjects.includes(accountSubject(plane.scope)) &&
    !subjects.includes(OWN_STACK) &&
    (await ownWithRules(plane)).length > 0;
  return isLeftOut
    ? [`Other stacks are left out, and so are Setpoint's own resources: see "setpoint report ${OWN_STACK}".`]
    : [];
}

export async function reportsOf({ bundles }: ReportSource, sweeps: { report?: string }[]): Promise<Report[]> {
  const reports = await Promise.all(sweeps.map(({ report }) => (report ? bundles.report(report) : undefined)));
  return reports.filter((report) => report !== undefined);
}

/** What approvers decide shows at once, and not only after the next sweep. `end` is that of a period in the past. */
export async function withDecisions({ ledger, clock }: ReportSource, report: Report, end?: string): Promise<Report> {
  const accounts = report.sweeps.filter(({ subject }) => scopeOfSubject(subject));
  const entries = await Promise.all(
    accounts.map(({ subject, startedAt }) => ledger.history(subject, { since: startedAt, before: end })),
  );
  const decided = entries.flat().flatMap(({ finding }) => finding ?? []);
  return { ...report, findings: broughtUpToDate(report.findings, decided, end ? Date.parse(end) - 1 : clock.now()) };
}

/** An account none of whose reports has its global resources must not look clean. */
export function globalGapsIn(reports: Report[]): Gap[] {
  const sweeps = reports.flatMap((report) => report.sweeps).filter(({ subject }) => scopeOfSubject(subject));
  const lacking = sweeps.filter(({ account }) =>
    sweeps.every((sweep) => sweep.account !== account || sweep.leavesGlobal),
  );
  const reason = "the account's global resources have not been swept yet";
  return [
    ...new Map(
      lacking.map(({ account, region }) => [
        account,
        { account, region, type: 'resource', id: null, address: null, reason },
      ]),
    ).values(),
  ];
}

/** The last report of each subject that has one. One that has none is a gap, so that their sum does not look clean. */
export async function latestReports(
  plane: ReportSource,
  subjects: string[],
  { forRules = true } = {},
): Promise<{ reports: Report[]; gaps: Gap[] }> {
  const [states, stacks] = await Promise.all([plane.ledger.sweepStates(), plane.ledger.stacks()]);
  const stateOf = (wanted: string) => states.find(({ subject }) => subject === wanted);
  const reports = await reportsOf(
    plane,
    subjects.flatMap((subject) => stateOf(subject) ?? []),
  );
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
  return { reports, gaps: [...gaps, ...globalGapsIn(reports)] };
}

export const withGaps = (reports: Report[], gaps: Gap[]): Report =>
  combined(reports, { ...NOTHING, gaps, unknown: gaps.length });

/** Those reports, added up. */
export async function latestReport(...query: Parameters<typeof latestReports>): Promise<Report | undefined> {
  const [[plane], { reports, gaps }] = [query, await latestReports(...query)];
  return reports.length > 0 ? withDecisions(plane, withGaps(reports, gaps)) : undefined;
}
