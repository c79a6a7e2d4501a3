import type { Exception, Excuse } from '../model/compliance.ts';
import { matchesGlob } from '../model/drift-policy.ts';
import { DAY_MS } from '../model/duration.ts';
import type { Rule } from './shared/rule.ts';

export const hasExpired = ({ until }: Pick<Exception, 'until'>, now: number): boolean =>
  !(now < Date.parse(until) + DAY_MS);

/** The exceptions that are about this rule and a resource with one of these names, the longest-lasting first. */
export const exceptionsAbout = (exceptions: readonly Exception[], rule: Rule, names: string[]): Exception[] =>
  exceptions
    .filter((exception) => exception.rule === rule.id && names.some((name) => matchesGlob(exception.resource, name)))
    .sort((a, b) => b.until.localeCompare(a.until));

export const mayExcuse = (exception: Exception, rule: Rule): boolean => !rule.mandatory || exception.mandatory === true;

/** The exception that excuses a resource from a rule. `names` are its logical id, address, name, physical id and ARN. */
export const exceptionFor = (
  exceptions: readonly Exception[] | undefined,
  rule: Rule,
  names: string[],
  now: number,
): Exception | undefined =>
  exceptionsAbout(exceptions ?? [], rule, names).find(
    (exception) => mayExcuse(exception, rule) && !hasExpired(exception, now),
  );

export const ownerOf = ({ builtIn, mandatory }: Exception): Excuse['owner'] =>
  builtIn ? 'setpoint' : mandatory ? 'installer' : 'stack';

const OWNERS = { stack: 'its stack', installer: 'the installer', approver: 'an approver', setpoint: 'Setpoint itself' };

/** Who has granted an exception, as the end of a sentence. */
export function describeOwner({ owner, by }: Excuse): string | undefined {
  return by ?? (owner && OWNERS[owner]);
}
