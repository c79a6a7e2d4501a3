import type { Change } from './change.ts';
import { asList, digestOf, isObject, type Json, parseIfJson, stableText } from './json.ts';
import { isPolicyDocument } from './policy-document.ts';

// A change to a list can consist of several differences: one for each member that was added, removed or edited. People
// decide and hold differences, so a change can be cut between them, and joined again for a write.

const membersOf = ({ missing = [], extra = [] }: Change): Json[] => [...missing, ...extra];

const memberDigest = ({ path }: Change, member: Json): string => digestOf([path, member]).slice(0, 16);

/** Stands for exactly this change, in whatever order AWS lists its members. */
export function changeDigest({ path, desired, actual, missing, extra }: Change): string {
  const sides = missing && extra ? [missing, extra].map((members) => members.map(digestOf).sort()) : [desired, actual];
  return digestOf([path, sides]).slice(0, 16);
}

/** One for each member of a list, which stays the same whatever else comes and goes in the list. */
export function digestsOf(change: Change): string[] {
  const members = membersOf(change);
  return members.length > 0 ? members.map((member) => memberDigest(change, member)) : [changeDigest(change)];
}

/** Beyond this many pairs of a missing and an extra member, a list is one difference. */
const MAX_PAIRS = 10_000;

const NAMING = /(Name|Id|Sid|Key|Number|Priority|Block)$/;

/** A list may not hold two members of one name, so to decide such a pair apart could ask for an impossible write. */
function isEditOf(was: Json, is: Json): boolean {
  if (!isObject(was) || !isObject(is)) return false;
  const fields = Object.keys({ ...was, ...is });
  const same = fields.filter((field) => stableText(was[field]) === stableText(is[field]));
  return (
    same.some((field) => NAMING.test(field) && was[field]) || (same.length > 0 && same.length === fields.length - 1)
  );
}

type Members = Required<Pick<Change, 'missing' | 'extra'>>;

function groupsIn({ missing = [], extra = [], replaces, perhapsDeclared }: Change): Members[] {
  if (replaces || perhapsDeclared || missing.length * extra.length > MAX_PAIRS) return [{ missing, extra }];
  let groups: Members[] = missing.map((member) => ({ missing: [member], extra: [] }));
  const added: Members[] = [];
  for (const member of extra) {
    const edited = groups.filter((group) => group.missing.some((was) => isEditOf(was, member)));
    const all = (side: keyof Members): Json[] => edited.flatMap((group) => group[side]);
    if (edited.length === 0) added.push({ missing: [], extra: [member] });
    else
      groups = [
        ...groups.filter((it) => !edited.includes(it)),
        { missing: all('missing'), extra: [...all('extra'), member] },
      ];
  }
  return [...added, ...groups];
}

const canBeCut = (change: Change): boolean => membersOf(change).length > 1;

/** The desired list or policy, as it would be if only these members differed. */
function withMembers({ desired, actual }: Change, { missing, extra }: Members): Json {
  const [declared, read] = [parseIfJson(desired), parseIfJson(actual)];
  const policy = [declared, read].find(isPolicyDocument);
  const gone = new Set(missing.map(stableText));
  const list = policy ? (isPolicyDocument(declared) ? declared.Statement : []) : declared === '' ? [] : declared;
  const members = [...asList(list).filter((member) => !gone.has(stableText(member))), ...extra];
  const value = policy ? { ...policy, Statement: members } : members;
  return declared === desired ? value : JSON.stringify(value);
}

function partOf(change: Change, groups: Members[]): Change {
  const members = { missing: groups.flatMap((it) => it.missing), extra: groups.flatMap((it) => it.extra) };
  return { ...change, ...members, actual: withMembers(change, members) };
}

/** The change, cut wherever `kindOf` tells its differences apart. One that needs no cut is returned as it is. */
export function cutBy(change: Change, kindOf: (difference: Change) => unknown): Change[] {
  if (!canBeCut(change)) return [change];
  const kinds = new Map<string, Members[]>();
  for (const group of groupsIn(change)) {
    const kind = stableText(kindOf({ ...change, ...group }));
    if (!kinds.get(kind)?.push(group)) kinds.set(kind, [group]);
  }
  return kinds.size === 1 ? [change] : [...kinds.values()].map((groups) => partOf(change, groups));
}

function sifted(changes: readonly Change[], digests: readonly string[], isWanted: boolean): Change[] {
  const named = new Set(digests);
  const isNamed = (change: Change): boolean => digestsOf(change).some((digest) => named.has(digest));
  if (named.size === 0) return isWanted ? [] : [...changes];
  return changes.flatMap((change) => cutBy(change, isNamed)).filter((part) => isNamed(part) === isWanted);
}

/** Of these changes, only the differences that have one of the digests. */
export const only = (changes: readonly Change[], digests: readonly string[]): Change[] =>
  sifted(changes, digests, true);

export const without = (changes: readonly Change[], digests: readonly string[]): Change[] =>
  sifted(changes, digests, false);

export const isSamePath = (one: Change, other: Change): boolean => stableText(one.path) === stableText(other.path);

/** With the parts of each list as one change again, since a list is written once. */
export function joined(changes: readonly Change[]): Change[] {
  const isPart = (change: Change): boolean => membersOf(change).length > 0 && !change.perhapsDeclared;
  return changes.flatMap((change) => {
    const parts = isPart(change) ? changes.filter((other) => isPart(other) && isSamePath(change, other)) : [];
    if (parts.length < 2) return [change];
    const groups = parts.map(({ missing = [], extra = [] }) => ({ missing, extra }));
    return parts[0] === change ? [partOf(change, groups)] : [];
  });
}

/**
 * The same part of a change that still has its secrets. `concealed` is the whole change as the ledger has it, and `part`
 * some of that. Concealing keeps the members in their places.
 */
export function unconcealed(change: Change, concealed: Change, part: Change): Change {
  if (membersOf(part).length === membersOf(change).length) return change;
  const inPart = (side: keyof Members): Json[] =>
    (change[side] ?? []).filter((_, at) => part[side]?.includes(concealed[side]?.[at] as Json));
  return partOf(change, [{ missing: inPart('missing'), extra: inPart('extra') }]);
}

/**
 * The differences that people see and count from 1. The order depends on nothing but what differs, so a number means the
 * same for as long as an alert's id does. Where a list has several, each has only its own members as its two sides.
 */
export function differencesOf(changes: readonly Change[]): Change[] {
  const all = changes.flatMap((change): Change[] => {
    const groups = canBeCut(change) ? groupsIn(change) : [];
    if (groups.length < 2) return [change];
    return groups.map((group) => ({ ...change, ...group, desired: group.missing, actual: group.extra }));
  });
  const placeOf = ({ path, missing = [], extra = [] }: Change): string =>
    [path.join('.'), extra.length > 0 ? '+' : '-', ...[...extra, ...missing].map(stableText).sort()].join('\n');
  return all
    .map((change) => ({ change, place: placeOf(change) }))
    .sort((a, b) => (a.place < b.place ? -1 : 1))
    .map(({ change }) => change);
}
