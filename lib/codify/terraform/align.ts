import { isObject, type Json, own } from '../../model/json.ts';
import { agreement, holdsUnknown, meaningOf } from './attributes.ts';
import { unsure } from './step.ts';

// Finds the members of a list in the source. Some of their values are not known there, so the count has to agree too.

export interface Alignment<Item> {
  changed: { item: Item; before: Json; after: Json }[];
  removed: Item[];
  /** `next` is the item that it must stand before, in a list whose order matters. */
  added: { member: Json; next?: Item }[];
}

export interface List<Item> {
  items: Item[];
  before: Json[];
  after: Json[];
  isOrdered: boolean;
  /** What the source says in an item, and what it would say if the item were this member. */
  compare(item: Item, member: Json): [Json, Json];
  /** Whether a member that has gone and one that has come are the same one, changed. */
  isSame(before: Json, after: Json): boolean;
}

const NAMES = ['Sid', 'Id', 'PolicyName', 'IndexName', 'id', 'name', 'key', 'origin_id', 'path_pattern'];

export const nameOfMember = (member: Json): Json | undefined =>
  isObject(member) ? NAMES.map((name) => own(member, name)).find(Boolean) : undefined;

/** By name if they have one, and otherwise if they have more in common than not. */
export function isAlike(before: Json, after: Json): boolean {
  if (!isObject(before) || !isObject(after)) return false;
  if (nameOfMember(before) || nameOfMember(after)) return nameOfMember(before) === nameOfMember(after);
  const names = Object.keys({ ...before, ...after });
  return (
    names.filter((name) => meaningOf(own(before, name)) === meaningOf(own(after, name))).length * 2 >= names.length
  );
}

const UNTOLD = 'Setpoint cannot tell which of its members in the source is meant';

export function align<Item>({ items, before, after, isOrdered, compare, isSame }: List<Item>): Alignment<Item> {
  const meanings = (members: Json[]): string[] => members.map((member) => meaningOf(member, isOrdered));
  const among = (members: Json[], others: Json[], isIn: boolean): Json[] => {
    const known = new Set(meanings(others));
    return members.filter((member) => known.has(meaningOf(member, isOrdered)) === isIn);
  };
  const [gone, come, kept] = [among(before, after, false), among(after, before, false), among(before, after, true)];
  if (isOrdered && meanings(kept).join() !== meanings(among(after, before, true)).join())
    unsure('Its members have changed their order');

  const score = (item: Item, member: Json): number => agreement(...compare(item, member));
  const isWhole = (item: Item, member: Json): boolean => !holdsUnknown(compare(item, member)[0]);
  /** The item is known to have every value of the member. */
  const has = (item: Item, member: Json): boolean => {
    const [source, expected] = compare(item, member);
    return agreement(source, expected) === agreement(expected, expected);
  };
  const taken = new Set<Item>();
  /** The one item that is more like this member than like any of its rivals. */
  const find = (member: Json, rivals: Json[]): Item | undefined => {
    const scored = items.filter((item) => !taken.has(item)).map((item) => ({ item, points: score(item, member) }));
    const [best, second] = scored
      .filter(
        ({ item, points }) => points >= 0 && rivals.every((rival) => rival === member || score(item, rival) < points),
      )
      .sort((a, b) => b.points - a.points);
    return best && best.points !== second?.points ? best.item : undefined;
  };

  const result: Alignment<Item> = { changed: [], removed: [], added: [] };
  const unpaired = new Set(come);
  let expected = before.length;
  const absent: Json[] = [];
  for (const member of gone) {
    const partner = [...unpaired].find((other) => isSame(member, other));
    if (partner !== undefined) unpaired.delete(partner);
    const item = find(member, before) ?? (partner === undefined ? undefined : find(partner, kept));
    if (!item) partner === undefined ? absent.push(member) : unsure(UNTOLD);
    else if (partner !== undefined) result.changed.push({ item, before: member, after: partner });
    else result.removed.push(item);
    if (item) taken.add(item);
  }
  for (const member of unpaired) {
    const item = find(member, kept);
    if (item !== undefined && has(item, member)) expected++;
    else if (item !== undefined && !isWhole(item, member) && items.length > before.length) unsure(UNTOLD);
    else {
      const follower = isOrdered ? after.slice(after.indexOf(member) + 1).find((it) => !unpaired.has(it)) : undefined;
      const next =
        follower === undefined
          ? undefined
          : (result.changed.find((it) => it.after === follower)?.item ?? find(follower, after) ?? unsure(UNTOLD));
      result.added.push({ member, next });
    }
  }
  // A member that is not found may have been removed already, or be spelled in a way that is not recognized.
  const isCountRight = items.length === expected - absent.length;
  if (!isCountRight && absent.length + result.removed.length > 0) unsure(UNTOLD);
  // One block can make several members, as a rule with two kinds of peer does.
  const givesAnother = (item: Item): boolean => kept.some((member) => score(item, member) >= 0 && !find(member, kept));
  const isStillGiven = (member: Json): boolean => items.some((item) => has(item, member));
  if (result.removed.some(givesAnother) || absent.some(isStillGiven)) unsure(UNTOLD);
  return result;
}
