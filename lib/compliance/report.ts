import { scopeOfSubject } from '../model/address.ts';
import { type Finding, SEVERITIES } from '../model/compliance.ts';
import { GLOBAL } from '../model/global-resources.ts';
import { stableText } from '../model/json.ts';
import { type SweepTally, totalOf } from '../model/records.ts';
import { type Coverage, type Gap, REPORT_FORMAT, type Report, type RuleResult } from '../model/report.ts';
import type { Judgement } from './findings.ts';
import { isControl } from './rules.ts';
import { bySeverity, combinedTrend, thinned } from './trend.ts';

// Reports, and the parts that they are added up from.

export type ReportPart = SweepTally &
  Pick<Report, 'rules' | 'findings' | 'drift' | 'gaps' | 'passedOver' | 'unmanaged'>;

export const NOTHING: ReportPart = {
  ...totalOf([]),
  rules: [],
  findings: [],
  drift: [],
  gaps: [],
  passedOver: [],
  unmanaged: [],
};

/** What these judgements add to a report, besides findings. */
export function partOf(judgements: readonly Judgement[]): ReportPart {
  const rules = judgements.flatMap(({ verdicts }) =>
    verdicts.flatMap(([{ id, title, severity, explanation, fix, url }, { kind }]): RuleResult[] => {
      const counts = { passed: +(kind === 'pass'), failed: +(kind === 'fail'), unknown: +(kind === 'unknown') };
      return kind === 'skip' ? [] : [{ id, title, severity, explanation, fix, url, ...counts }];
    }),
  );
  const gaps = judgements.flatMap(({ type, id, scope: { account, region }, declared, verdicts }): Gap[] => {
    const unknown = verdicts.flatMap(([rule, verdict]) => (verdict.kind === 'unknown' ? { rule, ...verdict } : []));
    const reason = [...new Set(unknown.map((verdict) => verdict.reason))].join('; ');
    const gap = { account, region, type, id, address: declared?.address ?? null, reason };
    return unknown.length > 0 ? [{ ...gap, rules: unknown.map(({ rule }) => rule.id) }] : [];
  });
  return { ...NOTHING, rules: addedUp(rules), gaps, checked: judgements.length, unknown: gaps.length };
}

const byRuleId = (a: string, b: string): number => a.localeCompare(b, 'en', { numeric: true });

function addedUp(results: RuleResult[]): RuleResult[] {
  const totals = new Map<string, RuleResult>();
  for (const result of results) {
    const { id, title, severity, explanation, fix, stacks } = result;
    const key = isControl(result) ? id : stableText([id, title, severity, explanation, fix]);
    const total = totals.get(key) ?? { ...result, passed: 0, failed: 0, unknown: 0 };
    for (const outcome of ['passed', 'failed', 'unknown'] as const) total[outcome] += result[outcome];
    if (stacks) total.stacks = [...new Set([...(total.stacks ?? []), ...stacks])];
    totals.set(key, total);
  }
  return [...totals.values()].sort((a, b) => byRuleId(a.id, b.id));
}

const gravestFirst = (a: Finding, b: Finding): number =>
  SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) ||
  byRuleId(a.rule, b.rule) ||
  (a.address ?? a.id).localeCompare(b.address ?? b.id);

/** A resource that a stack has adopted or forgotten is in two reports, resolved in one of them. */
function distinct(findings: Finding[]): Finding[] {
  const resolved = findings.filter(({ status }) => status === 'resolved');
  const standing = findings.filter(({ status }) => status !== 'resolved');
  return [...new Map([...resolved, ...standing].map((finding) => [finding.findingId, finding])).values()];
}

export const sumOf = (parts: ReportPart[]): ReportPart => ({
  ...totalOf(parts),
  rules: addedUp(parts.flatMap(({ rules }) => rules)),
  findings: distinct(parts.flatMap(({ findings }) => findings)).sort(gravestFirst),
  drift: parts.flatMap(({ drift }) => drift),
  gaps: parts.flatMap(({ gaps }) => gaps),
  // A sweep that is under way during an upgrade has parts without it.
  passedOver: parts.flatMap(({ passedOver = [] }) => passedOver),
  unmanaged: parts.flatMap(({ unmanaged }) => unmanaged),
});

export const openIn = ({ findings }: Pick<ReportPart, 'findings'>): Finding[] =>
  findings.filter(({ status }) => status === 'open');

/** The report of one sweep, which carries on the trend of the one before it. */
export function reportOf(coverage: Coverage, parts: ReportPart[], previous?: Report): Report {
  const sum = sumOf(parts);
  const isJudged = sum.rules.length + openIn(sum).length > 0;
  const open = bySeverity((severity) =>
    isJudged ? openIn(sum).filter((one) => one.severity === severity).length : null,
  );
  const point = { time: coverage.endedAt, drifted: sum.drifted, unknown: sum.unknown, ...open };
  return { format: REPORT_FORMAT, sweeps: [coverage], ...sum, trend: thinned([...(previous?.trend ?? []), point]) };
}

function withStacksOfRules(report: Report): Report {
  const stacks = report.sweeps.map(({ subject }) => subject);
  return { ...report, rules: report.rules.map((rule) => (isControl(rule) ? rule : { stacks, ...rule })) };
}

/** Until both have been swept again, two regions' reports can hold an account's global resources. The later one counts. */
function withGlobalOnce(reports: Report[]): Report[] {
  const accountOf = ({ sweeps: [sweep] }: Report): string | undefined =>
    sweep && scopeOfSubject(sweep.subject) && !sweep.leavesGlobal ? sweep.account : undefined;
  const endOf = ({ sweeps }: Report): string => sweeps[0]?.endedAt ?? '';
  const latest = new Map(
    reports.toSorted((a, b) => endOf(a).localeCompare(endOf(b))).map((one) => [accountOf(one), one]),
  );
  const isRegional = ({ region }: { region: string }): boolean => region !== GLOBAL;
  return reports.map((report) =>
    !accountOf(report) || latest.get(accountOf(report)) === report
      ? report
      : { ...report, findings: report.findings.filter(isRegional), unmanaged: report.unmanaged.filter(isRegional) },
  );
}

/** Several reports as one. */
export function combined(reports: Report[], more: ReportPart = NOTHING): Report {
  const sweeps = reports.flatMap((report) => report.sweeps);
  const sum = sumOf([...withGlobalOnce(reports).map(withStacksOfRules), more]);
  return { format: REPORT_FORMAT, sweeps, ...sum, trend: combinedTrend(reports.map(({ trend }) => trend)) };
}
