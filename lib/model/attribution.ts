import { type Change, propertyOf } from './change.ts';
import type { Author } from './cloudtrail.ts';
import { cutBy } from './differences.ts';
import { digestOf, isObject, type Json, orNone, parseIfJson } from './json.ts';
import { isConcealed, leavesOf } from './secrets.ts';

// A read shows everyone's changes, whoever's event prompted it. So each part of a difference is tied to the event
// that accounts for it, and a part that no event accounts for has no known author.

/** An event, as evidence about one resource. */
export interface ChangeEvent {
  eventId: string;
  author: Author;
  /** The top-level properties that the call can change. Left out when it can change any. */
  properties?: string[];
  /** The values in its request and response. */
  values: string[];
  /** The resource's revision that the call made, for a type that counts them. */
  revision?: Json;
  /** When Setpoint got it. Left out for an event about a host, which does not belong in its part's history. */
  receivedAt?: number;
}

export interface Trace {
  part: string;
  author: Author;
  /** The event holds the very value. Otherwise it only touched the property. */
  certain: boolean;
  /** Even so, the call may only have sent again what someone else had set, whose event is still on its way. */
  mayRepeat?: true;
  /** It only touched the property, and is known to have made another change there. So it counts for the rules, but gets no blame. */
  didOtherwise?: true;
}

interface Piece {
  key: string;
  /** The value or the member. */
  evidence?: Json;
  /** Whether an event that touched the property can have brought this about. */
  isDoneBy(call: string, values: string[]): boolean;
}

// A call's verb can rule it out: opening one port is no reason why another is closed.
const ONLY_ADDS = /^(Add|Attach|Authorize|CreateTags|Subscribe|Tag)/;
const ONLY_REMOVES = /^(Delete|Detach|Disable|Disassociate|Remove|Revoke|Unsubscribe|Untag)/;
const PUTS_MEMBERS =
  /^(Associate|Create(?!PolicyVersion)|Register|Put(Role|User|Group)Policy|PutSubscriptionFilter|PutTargets)/;
const REMOVES_NAMED_TAGS = /^(DeleteTags|RemoveTags|Untag)/;

/** Calls leave out switches and placeholders, and CloudTrail hides secrets. */
const nameableIn = (evidence: Json | undefined): string[] =>
  leavesOf(evidence).filter((text) => !/^(true|false|-1|)$/.test(text) && !isConcealed(text));

const isNamedIn = (values: string[], evidence: Json | undefined): boolean =>
  nameableIn(evidence).every((text) => values.includes(text));

const namesOf = (member: Json): Json =>
  Object.fromEntries(Object.entries(isObject(member) ? member : {}).filter(([key]) => /(Name|Id)$/.test(key)));

function piecesOf(change: Change): Piece[] {
  const { path, actual, missing = [], extra = [] } = change;
  const part = (side: string, evidence: Json | undefined, isDoneBy: Piece['isDoneBy']): Piece => ({
    key: digestOf([path, side, evidence ?? null]).slice(0, 16),
    evidence,
    isDoneBy,
  });
  if (path.length === 0) return [part('value', undefined, (call) => !ONLY_ADDS.test(call) && !/^Create/.test(call))];
  if (missing.length + extra.length === 0) return [part('value', actual, (call, values) => sets(change, call, values))];
  return [
    ...extra.map((member) =>
      part('extra', member, (call, values) => !ONLY_REMOVES.test(call) && isNamedIn(values, member)),
    ),
    ...missing.map((member) => part('missing', member, (call, values) => drops(change, member, call, values))),
  ];
}

function sets({ path, actual }: Change, call: string, values: string[]): boolean {
  if (REMOVES_NAMED_TAGS.test(call)) return actual === undefined && isNamedIn(values, path.slice(1));
  // A removal leaves nothing, or a default that its event does not mention.
  if (ONLY_REMOVES.test(call)) return true;
  return actual === undefined ? !ONLY_ADDS.test(call) : isNamedIn(values, actual);
}

/** Of several missing members, each must be named. A lone one need not be: a call that writes a whole list omits it. */
function drops({ missing = [], extra = [] }: Change, member: Json, call: string, values: string[]): boolean {
  if (ONLY_ADDS.test(call)) return false;
  if (missing.length > 1) return isNamedIn(values, member);
  // A call that puts one member replaces only the one of the same name.
  return ONLY_REMOVES.test(call) || extra.length === 0 || isNamedIn(values, namesOf(member));
}

export const touches = ({ properties }: ChangeEvent, change: Change): boolean =>
  !properties || (change.path.length > 0 && properties.includes(propertyOf(change)));

/** Whether the event names a member that the change has too many. */
export const hasAdded = (event: ChangeEvent, change: Change): boolean =>
  touches(event, change) &&
  !ONLY_REMOVES.test(event.author.call) &&
  (change.extra ?? []).some((member) => isNamedIn(event.values, member));

/**
 * Whether a call that accounts for a piece is the only one that can. It must name it, and must be about nothing else: one
 * that writes a whole list, object or resource also names what others have put there.
 */
function isItsOwn({ author: { call }, properties, values }: ChangeEvent, change: Change, { evidence }: Piece): boolean {
  if (change.path.length === 0) return true;
  if (nameableIn(evidence).length === 0 || !isNamedIn(values, evidence)) return false;
  if (ONLY_ADDS.test(call) || ONLY_REMOVES.test(call) || (change.extra && PUTS_MEMBERS.test(call))) return true;
  return properties?.length === 1 && change.path.length === 1 && typeof parseIfJson(change.actual) !== 'object';
}

/** Times have only whole seconds. If the order of arrival broke the ties, each sweep would record another author. */
const oldestFirst = ({ author: a }: Trace, { author: b }: Trace): number =>
  a.time.localeCompare(b.time) || a.actor.localeCompare(b.actor);

/** Each actor's latest trace, oldest first. Events come in any order. */
const latestOfEach = (traces: Trace[]): Trace[] =>
  [...new Map(traces.toSorted(oldestFirst).map((known) => [known.author.actor, known])).values()].sort(oldestFirst);

/**
 * What is known of who made these changes: the earlier traces that still apply, and what new events add. The call that
 * made the `revision` which was read accounts for all that it touches.
 */
export function trace(changes: Change[], earlier: Trace[], events: ChangeEvent[], revision?: Json): Trace[] {
  const isLastWrite = (event: ChangeEvent): boolean => revision !== undefined && event.revision === revision;
  const didOtherwise = (event: ChangeEvent, change: Change): boolean =>
    changes.some(
      (other) =>
        propertyOf(other) === propertyOf(change) &&
        piecesOf(other).some((part) => part.isDoneBy(event.author.call, event.values)),
    );
  return changes.flatMap((change) => {
    const explained = events.filter((event) => touches(event, change) && didOtherwise(event, change));
    return piecesOf(change).flatMap((part) => {
      const fresh = events
        .filter((event) => touches(event, change))
        .map((event): Trace => {
          const certain = isLastWrite(event) || part.isDoneBy(event.author.call, event.values);
          // The call that made what was read, where one value is all that differs, has set that value on purpose.
          const isSoleWrite = isLastWrite(event) && changes.length === 1 && !change.extra;
          const mayRepeat = !isSoleWrite && !isItsOwn(event, change, part);
          const doubt = certain
            ? mayRepeat && { mayRepeat }
            : explained.includes(event) && ({ didOtherwise: true } as const);
          return { part: part.key, author: event.author, certain, ...doubt };
        });
      const all = [...earlier.filter((known) => known.part === part.key), ...fresh];
      const certain = all.filter((known) => known.certain);
      return certain.length > 0 ? latestOfEach(certain) : latestOfEach(all).slice(-1);
    });
  });
}

/** Who made a change, latest first, and whether that accounts for all of it. */
export function authorsOf(changes: Change[], traces: Trace[]): { authors: Author[]; complete: boolean } {
  const byPart = changes.flatMap(piecesOf).map(({ key }) => traces.filter((known) => known.part === key));
  return {
    authors: latestOfEach(byPart.flat())
      .map(({ author }) => author)
      .reverse(),
    complete: byPart.every((found) => found.some(({ certain }) => certain)),
  };
}

/** The time of the latest call that is credited with some of this change, and may only have repeated someone else's. */
export function repeatedAt(change: Change, traces: Trace[]): string | undefined {
  const parts = piecesOf(change).map(({ key }) => key);
  const times = traces
    .filter(({ part, mayRepeat }) => mayRepeat && parts.includes(part))
    .map(({ author }) => author.time);
  return times.sort().at(-1);
}

/** Whom people are told to have made these changes, latest first. */
export const creditedWith = (changes: Change[], traces: Trace[] = []): Author[] =>
  authorsOf(
    changes,
    traces.filter(({ didOtherwise }) => !didOtherwise),
  ).authors;

/** The changes as people see them: each with its own authors, and a list cut between the members of different ones. */
export function credited(changes: readonly Change[], traces: Trace[] = []): Change[] {
  if (traces.length === 0) return [...changes];
  const actorsOf = (change: Change): string[] | undefined =>
    orNone(creditedWith([change], traces).map(({ actor }) => actor));
  return changes
    .flatMap((change) => cutBy(change, actorsOf))
    .map((change) => ({ ...change, ...(actorsOf(change) && { actors: actorsOf(change) }) }));
}
