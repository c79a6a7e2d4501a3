import { type Properties, stableText } from '../../../lib/model/json.ts';
import { GROUP, rulesOn } from '../aws/providers.ts';
import { SIBLING_PORTS } from '../design.ts';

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
} as const;

export interface Violation {
  invariant: keyof typeof INVARIANTS;
  what: string;
}

export const portsOf = (group: Properties | undefined): number[] =>
  rulesOn(group)
    .map(({ FromPort }) => Number(FromPort))
    .sort();

const textOf = (value: unknown): string => stableText(value).replaceAll('"', '');

/** Whether live state is as declared, judged without the engine's diff. A group may also have what siblings declare. */
export function matches(
  type: string,
  declared: Properties,
  live: Properties | undefined,
  siblingPorts = SIBLING_PORTS,
): boolean {
  if (!live) return false;
  const ownPorts = (group: Properties): string =>
    portsOf(group)
      .filter((port) => !siblingPorts.includes(port))
      .join();
  const isSame = ([name, value]: [string, unknown]): boolean =>
    value === undefined || name === 'SecurityGroupIngress' || textOf(value) === textOf(live[name]);
  return Object.entries(declared).every(isSame) && (type !== GROUP || ownPorts(live) === ownPorts(declared));
}
