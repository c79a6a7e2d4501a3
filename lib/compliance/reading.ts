import { type Finding, type RuleSummary, SEVERITIES } from '../model/compliance.ts';
import { printable } from '../model/describe.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../model/duration.ts';
import type { NotChecked, Report } from '../model/report.ts';

// What every format reads from a report in the same way.

const STATUSES: Finding['status'][] = ['open', 'excepted', 'resolved'];

/** Puts `EC2.2` before `EC2.18`, whatever the machine's locale. */
export const naturally: (a: string, b: string) => number = new Intl.Collator('en', { numeric: true }).compare;

export const gravestFirst = (a: Pick<Finding, 'severity'>, b: Pick<Finding, 'severity'>): number =>
  SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity);

/** Open ones first, and of those the gravest. */
export const findingsInOrder = ({ findings }: Report): Finding[] =>
  findings.toSorted(
    (a, b) =>
      STATUSES.indexOf(a.status) - STATUSES.indexOf(b.status) ||
      gravestFirst(a, b) ||
      naturally(a.rule, b.rule) ||
      naturally(a.address ?? a.id, b.address ?? b.id),
  );

/** For people, a report on a period lists what was resolved in it, in place of the last 30 days. */
export const withResolvedOfPeriod = (report: Report): Report =>
  report.period
    ? {
        ...report,
        findings: [...report.findings.filter(({ status }) => status !== 'resolved'), ...report.period.resolved],
      }
    : report;

export type RuleOf = (finding: Finding) => RuleSummary;

/** A resolved finding can outlive its rule, of which only the id is then known. */
export function ruleFinder({ rules }: Report): RuleOf {
  return ({ rule: id, severity, address }) =>
    rules.find(
      (rule) => rule.id === id && (rule.stacks?.some((stack) => address?.startsWith(`${stack}/`)) ?? true),
    ) ?? { id, title: id, severity, explanation: '', fix: '' };
}

/** Anything but a web address, such as `javascript:`, is no link. */
export const linkOf = ({ url }: RuleSummary): string | undefined =>
  url?.startsWith('https://') && URL.canParse(url) ? new URL(url).href : undefined;

/** Nothing that should have been read or judged has failed. */
export const hasSucceeded = ({ sweeps, gaps, unknown, rules }: Report): boolean =>
  sweeps.length > 0 && gaps.length === 0 && unknown === 0 && rules.every((rule) => rule.unknown === 0);

export const isComplete = (report: Report): boolean => hasSucceeded(report) && report.passedOver.length === 0;

/** From the first sweep's start to the last one's end. */
export function sweptDuring({ sweeps }: Report): { start?: string; end?: string } {
  const times = sweeps.flatMap(({ startedAt, endedAt }) => [startedAt, endedAt]).sort();
  return { start: times[0], end: times.at(-1) };
}

export function describeGap({ type, id, address, rules, properties, reason, failed }: NotChecked): string {
  const name = address ?? id;
  const subject = name === null ? `Resources of type ${type}` : `${type} ${name}`;
  if (!failed)
    return `${subject}${properties ? ` (${properties.join(', ')})` : ''} was not checked${type === 'stack' ? ' in full' : ''}: ${reason}`;
  return `${subject} could not be checked${rules?.length ? ` against ${rules.join(', ')}` : ''}: ${reason}`;
}

/** In the largest unit of which it has at least two. */
export function describeSpan(ms: number): string {
  const units = Object.entries({ days: DAY_MS, h: HOUR_MS, min: MINUTE_MS });
  const [unit, size] = units.find(([, length]) => ms >= 2 * length) ?? ['s', SECOND_MS];
  return `${Math.round(ms / size)} ${unit}`;
}

/** Keeps line breaks, and spells out every other control character. */
export const visible = (text: string): string => text.split(/\r?\n/).map(printable).join('\n');
