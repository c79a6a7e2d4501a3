import type { Finding, RuleSummary, Severity } from '../model/compliance.ts';
import type { Period, Report, RuleResult } from '../model/report.ts';
import { episodeOf, isWithin, lengthOf } from './period.ts';
import { ruleFinder } from './reading.ts';
import { bySeverity } from './trend.ts';

// The one place where a report is counted. The terminal, the console and every format show these figures.

export interface TimeToFix {
  fixed: number;
  /** From when a finding was first seen until the resource was seen to pass. Null where none was fixed. */
  medianMs: number | null;
  longestMs: number | null;
}

export interface PeriodFigures extends TimeToFix {
  days: number;
  opened: number;
  deleted: number;
  /** Those that ended without a fix, or for a reason that is not on record. */
  dropped: number;
  bySeverity: Record<Severity, TimeToFix & { opened: number }>;
  heals: number;
  /** Those that began. */
  holds: number;
  decisions: number;
}

export interface Figures {
  resources: number;
  notChecked: number;
  open: number;
  openBySeverity: Record<Severity, number>;
  /** Findings under an exception, however many of them one exception covers. */
  excepted: number;
  driftLeft: number;
  healed: number;
  unmanaged: number;
  period?: PeriodFigures;
}

function timeToFix(resolved: Finding[]): TimeToFix {
  const times = resolved
    .filter(({ resolution }) => resolution === 'fixed')
    .map(({ firstSeen, resolvedAt = '' }) => Date.parse(resolvedAt) - Date.parse(firstSeen))
    .sort((a, b) => a - b);
  const [low, high] = [times[Math.floor((times.length - 1) / 2)], times[Math.floor(times.length / 2)]];
  const medianMs = low === undefined || high === undefined ? null : Math.round((low + high) / 2);
  return { fixed: times.length, medianMs, longestMs: times.at(-1) ?? null };
}

function periodFigures({ findings }: Report, period: Period): PeriodFigures {
  const { resolved, heals, holds, decisions } = period;
  const episodes = new Map([...findings, ...resolved].map((finding) => [episodeOf(finding), finding]));
  const opened = [...episodes.values()].filter(({ firstSeen }) => isWithin(firstSeen, period));
  const fixes = timeToFix(resolved);
  const deleted = resolved.filter(({ resolution }) => resolution === 'deleted').length;
  return {
    ...{ days: lengthOf(period), opened: opened.length, ...fixes, deleted },
    dropped: resolved.length - fixes.fixed - deleted,
    bySeverity: bySeverity((severity) => {
      const isSuch = (finding: Finding): boolean => finding.severity === severity;
      return { opened: opened.filter(isSuch).length, ...timeToFix(resolved.filter(isSuch)) };
    }),
    heals: heals.length,
    holds: holds.filter(({ kind }) => kind !== 'released' && kind !== 'resumed').length,
    decisions: decisions.length,
  };
}

export function figuresOf(report: Report): Figures {
  const { findings, gaps, period } = report;
  const open = findings.filter(({ status }) => status === 'open');
  return {
    resources: report.checked,
    notChecked: (gaps.length || report.unknown) + report.passedOver.length,
    open: open.length,
    openBySeverity: bySeverity((severity) => open.filter((finding) => finding.severity === severity).length),
    excepted: findings.filter(({ status }) => status === 'excepted').length,
    driftLeft: report.drift.filter(({ status }) => status !== 'in-sync').length,
    healed: report.healed,
    unmanaged: report.unmanaged.length,
    ...(period && { period: periodFigures(report, period) }),
  };
}

export interface RuleFigures extends RuleResult {
  open: number;
  excepted: number;
}

/** Each of the report's rules, in their order, with its findings counted. */
export function figuresOfRules(report: Report): RuleFigures[] {
  const tallies = new Map(report.rules.map((rule) => [rule as RuleSummary, { ...rule, open: 0, excepted: 0 }]));
  const ruleOf = ruleFinder(report);
  for (const finding of report.findings) {
    const tally = tallies.get(ruleOf(finding));
    if (tally && finding.status !== 'resolved') tally[finding.status]++;
  }
  return [...tallies.values()];
}
