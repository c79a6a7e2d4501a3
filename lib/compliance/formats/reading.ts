import { type Finding, SEVERITIES } from '../../model/compliance.ts';
import type { Report, RuleResult } from '../../model/report.ts';

const STATUSES: Finding['status'][] = ['open', 'excepted', 'resolved'];

/** Puts `EC2.2` before `EC2.18`, whatever the machine's locale. */
export const naturally: (a: string, b: string) => number = new Intl.Collator('en', { numeric: true }).compare;

/** Open ones first, and of those the gravest. */
export const findingsInOrder = ({ findings }: Report): Finding[] =>
  findings.toSorted(
    (a, b) =>
      STATUSES.indexOf(a.status) - STATUSES.indexOf(b.status) ||
      SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) ||
      naturally(a.rule, b.rule) ||
      naturally(a.address ?? a.id, b.address ?? b.id),
  );

/** Looks up a finding's rule. A resolved finding can outlive its rule, which then has only its id. */
export function ruleFinder({ rules }: Report): (finding: Finding) => RuleResult {
  const byId = new Map(rules.map((rule) => [rule.id, rule]));
  const blank = { explanation: '', fix: '', passed: 0, failed: 0, unknown: 0 };
  return ({ rule: id, severity }) => byId.get(id) ?? { id, title: id, severity, ...blank };
}
