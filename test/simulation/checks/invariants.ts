import { holdsUnknown } from '../../../lib/model/definition.ts';
import { isObject, type Json, type Properties, stableText } from '../../../lib/model/json.ts';
import { rulesOn } from '../aws/account.ts';
import { GROUP } from '../aws/providers.ts';
import { FROM_A_SECRET, SECRET_PORT, SIBLING_PORTS } from '../design.ts';

/** docs/guarantees.md states each in full. */
export const INVARIANTS = {
  0: 'The engine has no bug that throws',
  1: 'Converges',
  2: 'Quiet at rest',
  3: 'Same end as without faults',
  4: 'No leaks or twins',
  5: 'Touches only ours',
  6: 'Unknown is not absent',
  7: 'Never goes back',
  8: 'Dependency order',
  9: 'Honest status',
  10: 'Event or sweep',
  11: 'Recovers from a crash after any write',
  12: 'Events are optional',
  13: 'One writer',
  14: 'Only what was allowed',
  15: 'Removes nothing that is wanted',
  16: 'Secrets stay out',
  17: 'Healed means written',
  18: 'No write stays in doubt',
  19: 'What has ended stays ended',
  20: 'A pause holds',
  21: 'An export in use stays',
  22: 'Nothing is dropped',
  23: 'No change by hand is absorbed',
  24: 'The baseline is what people decide about',
  25: 'What was intended is no drift',
  26: 'No held value is written',
  27: 'What was held is asked about',
  28: 'Nothing outside a hold is spared',
  29: 'A decision in part is about nothing else',
  30: 'The owner is told',
} as const;

export interface Violation {
  invariant: keyof typeof INVARIANTS;
  what: string;
}

export const portsOf = (group: Properties | undefined): number[] =>
  rulesOn(group)
    .map(({ FromPort }) => Number(FromPort))
    .sort();

const textOf = (value: Json | undefined): string =>
  Array.isArray(value)
    ? value.map(textOf).sort().join()
    : isObject(value) && value.Statement
      ? textOf(value.Statement)
      : stableText(value ?? '').replaceAll('"', '');

export const isSame = (one: Json | undefined, other: Json | undefined): boolean => textOf(one) === textOf(other);

/**
 * Whether live state is as declared, judged without the engine's diff. A group may also have what siblings declare.
 * What no read shows is left to invariant 18.
 */
export function matches(
  type: string,
  declared: Properties,
  live: Properties | undefined,
  siblingPorts = [...SIBLING_PORTS, FROM_A_SECRET, SECRET_PORT],
): boolean {
  if (!live) return false;
  const isAsDeclared = ([name, value]: [string, Json | undefined]): boolean =>
    value === undefined ||
    ['SecurityGroupIngress', 'SecretString'].includes(name) ||
    holdsUnknown(value) ||
    isSame(value, live[name]);
  const [wanted, open] = type === GROUP ? [portsOf(declared), portsOf(live)] : [[], []];
  return (
    Object.entries(declared).every(isAsDeclared) &&
    wanted.every((port) => open.includes(port)) &&
    open.every((port) => wanted.includes(port) || siblingPorts.includes(port))
  );
}
