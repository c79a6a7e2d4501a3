import type { Exception } from '../model/compliance.ts';
import { matchesGlob } from '../model/drift-policy.ts';
import type { Rule } from './shared/rule.ts';

// A bundle's exception excuses only the bundle's own resources. One that names none of them is pointed out.

/** What is known of a declared resource's names. */
export interface Nameable {
  type: string;
  names: string[];
  /** Its physical id and its ARN are among them. */
  isWhole: boolean;
}

const ELSEWHERE =
  'A bundle excuses only its own resources. For one that no stack records, have the installer add the exception, ' +
  'or have an approver run "setpoint accept FINDING_ID --reason TEXT --until DAY".';

/** An ARN or a queue's URL ends with the resource's name. */
const nameAtEndOf = (pattern: string): string | undefined =>
  /^(arn|https?):/.test(pattern) ? pattern.split(/[:/]/).at(-1) : undefined;

const mayMean = (pattern: string, { names, isWhole }: Nameable): boolean =>
  names.some((name) => matchesGlob(pattern, name) || (!isWhole && nameAtEndOf(pattern) === name));

/** Why an exception of this stack excuses nothing, and what to do, if that is so. */
export function whyStray(exception: Exception, rule: Rule, stack: string, resources: Nameable[]): string | undefined {
  const { resource: pattern } = exception;
  // One manifest serves all of a bundle's environments.
  const [bundle] = stack.split('/');
  if (/^[^/*]+\/[^/*]+\/[^/]+$/.test(pattern) && pattern.startsWith(`${bundle}/`) && !pattern.startsWith(`${stack}/`))
    return undefined;
  const covered = resources.filter(({ type }) => rule.covers(type));
  if (covered.some((resource) => mayMean(pattern, resource))) return undefined;
  const subject = `the exception from ${rule.id} for ${pattern}`;
  if (covered.length === 0)
    return `${subject} excuses nothing: the rule covers no resource of this stack. Take it out. ${ELSEWHERE}`;
  if (covered.every(({ isWhole }) => isWhole))
    return `${subject} excuses nothing: no resource of this stack that the rule covers has that name. Correct it or take it out. ${ELSEWHERE}`;
  return `${subject} matches no name that the template gives. If it means a resource of this stack, use its logical id. If not, take it out. ${ELSEWHERE}`;
}
