import type { Severity } from '../model/compliance.ts';
import { count } from '../model/describe.ts';
import type { Notice } from '../model/notice.ts';
import { clip } from '../model/text.ts';
import { isAtLeast, worstFirst } from './severity.ts';

// Many resources' findings, in a few lines.

const MAX_RULES = 15;
const MAX_EXAMPLES = 3;
const MAX_NAME_LENGTH = 60;

export const isFinding = ({ kind }: Notice): boolean => kind === 'flagged';

export interface BrokenRule {
  rule: string;
  severity: Severity;
  resources: string[];
}

/** The worst first, and among those the most widely broken. */
export function brokenRules(notices: Notice[], least: Severity = 'low'): BrokenRule[] {
  const byRule = new Map<string, BrokenRule>();
  for (const { stack, address, findings = [] } of notices) {
    for (const { rule, severity, id } of findings.filter((one) => isAtLeast(one.severity, least))) {
      // Two bundles can each have a rule of one name.
      const key = `${severity} ${rule}`;
      const broken = byRule.get(key) ?? { rule, severity, resources: [] };
      broken.resources.push(address === stack ? id : address);
      byRule.set(key, broken);
    }
  }
  return [...byRule.values()].sort((a, b) => worstFirst(a, b) || b.resources.length - a.resources.length);
}

export function ruleLines(rules: BrokenRule[]): string[] {
  const lines = rules.slice(0, MAX_RULES).map(({ rule, severity, resources }) => {
    const examples = resources.slice(0, MAX_EXAMPLES).map((name) => clip(name, MAX_NAME_LENGTH));
    const more = resources.length > MAX_EXAMPLES ? ', …' : '';
    return `${rule} (${severity}), ${count(resources.length, 'resource')}: ${examples.join(', ')}${more}`;
  });
  const rest = rules.slice(MAX_RULES);
  return rest[0] ? [...lines, `and ${count(rest.length, 'more rule')}, none above ${rest[0].severity}`] : lines;
}
