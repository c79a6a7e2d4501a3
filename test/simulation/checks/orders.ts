import type { Change } from '../../../lib/model/change.ts';
import { asList, type Json, type Properties, parseIfJson, valueAt } from '../../../lib/model/json.ts';
import { settingsOf } from '../aws/account.ts';

// What people order and decide, in the simulation's own terms. None of it comes from the engine's holds.

export const [RULES, POLICY_OF_A_QUEUE, DELETION] = ['SecurityGroupIngress', 'Policy', ''];

/** What a request of a person's asks for. It takes effect when its function first writes the resource's record. */
export type Request =
  | { kind: 'hold'; by: string; askedAt: number; forMs: number; paths?: string[] }
  | { kind: 'snooze'; by: string; askedAt: number; forMs: number; shown: Change[] }
  | { kind: 'release'; askedAt: number; paths?: string[] };

/** Any value of a property, or with `item` only the presence or the absence of that member. */
export interface Scope {
  property: string;
  item?: string;
  isPresent?: boolean;
}

export interface Order {
  by: string;
  /** Left out, it is about all that grants no access. */
  scopes?: Scope[];
  from: number;
  /** It is in force until `sureUntil`, and is over after `mayUntil`. A slow request leaves some time in between. */
  sureUntil: number;
  mayUntil: number;
  /** A deployment may have ended it. */
  isInDoubt?: boolean;
  isTold?: boolean;
}

const statementName = (statement: Json): string =>
  `Policy ${/reader-\d+|delivery/.exec(JSON.stringify(statement))?.[0]}`;

/** What can differ by itself: each property, each rule of a group, and each statement of a queue's policy. */
export function itemsOf(live: Properties | undefined): Properties {
  const { Policy, ...items } = settingsOf(live);
  for (const statement of asList(valueAt(Policy, ['Statement']))) items[statementName(statement)] = true;
  return items;
}

export const propertyOfItem = (item: string): string =>
  item.startsWith('port ') ? RULES : (item.split(' ')[0] as string);

export const isMember = (item: string): boolean => item.includes(' ');

/** Another resource under the name could have anything in it. */
const grantsAccess = (property: string): boolean => [RULES, POLICY_OF_A_QUEUE, 'CreatedAt'].includes(property);

/** What some differences are about. A rule that is shown as a digest has the item `port NaN`. */
export function scopesIn(changes: Change[]): Scope[] {
  return changes.flatMap(({ path: [property = DELETION], extra, missing, actual, desired }): Scope[] => {
    if (property !== RULES && property !== POLICY_OF_A_QUEUE) return [{ property }];
    const membersIn = (value: Json | undefined): Json[] =>
      asList(property === RULES ? value : valueAt(parseIfJson(value), ['Statement']));
    const scopeOf = (isPresent: boolean) => (member: Json) => {
      const item = property === RULES ? `port ${Number(valueAt(member, ['FromPort']))}` : statementName(member);
      return { property, item, isPresent };
    };
    return [...(extra ?? membersIn(actual)).map(scopeOf(true)), ...(missing ?? membersIn(desired)).map(scopeOf(false))];
  });
}

export function takesIn(scopes: Scope[] | undefined, item: string, value: Json | undefined): boolean {
  const property = propertyOfItem(item);
  if (!scopes) return !grantsAccess(property);
  return scopes.some(
    (scope) =>
      scope.property === property &&
      (!scope.item || (scope.item === item && scope.isPresent === (value !== undefined))),
  );
}

/** The same, or it may be the rule that was shown as a digest. */
export const mayTakeIn = (scopes: Scope[] | undefined, item: string, value: Json | undefined): boolean =>
  takesIn(scopes, item, value) || (item.startsWith('port ') && takesIn(scopes, 'port NaN', value));
