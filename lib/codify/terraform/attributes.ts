import type { Block, Value } from '../../catalog/terraform.ts';
import { UNKNOWN } from '../../hcl/value.ts';
import { asList, isObject, type Json, own, parseIfJson, sortedSet, stableText } from '../../model/json.ts';

// Attribute values as a state has them: a nested block is a list of objects, and a document is its JSON text.

export const isBlocks = (value: Value): value is Block[] =>
  Array.isArray(value) && value.length > 0 && value.every(isObject);

/** The object or list of a text that is spelled as `jsonencode` spells it. */
export function documentIn(value: Value): Json | undefined {
  const parsed = parseIfJson(value);
  return parsed !== value && stableText(parsed) === value ? parsed : undefined;
}

/** `a.b` is `b` of the one block `a`. */
export function nestedAt(path: string, value: Value): Block {
  const [name = '', ...rest] = path.split('.');
  return value === undefined ? {} : { [name]: rest.length === 0 ? value : [nestedAt(rest.join('.'), value)] };
}

export function merged(one: Block, other: Block): Block {
  const result = { ...one };
  for (const [name, value] of Object.entries(other)) {
    const earlier = own(one, name);
    const areSingle = isBlocks(earlier) && isBlocks(value) && earlier.length === 1 && value.length === 1;
    if (value !== undefined) result[name] = areSingle ? [merged(earlier[0] ?? {}, value[0] ?? {})] : value;
  }
  return result;
}

/** AWS gives a list of one as the bare value, and numbers as text, and keeps few lists in order. */
function normal(given: Value, isOrdered: boolean): Json {
  const value = parseIfJson(given) ?? null;
  if (Array.isArray(value)) {
    const members = value.map((member) => normal(member, isOrdered));
    const all = isOrdered ? members : sortedSet(members);
    return all.length === 1 ? (all[0] ?? null) : all;
  }
  if (!isObject(value)) return value === null ? null : String(value);
  const present = Object.entries(value).filter(([, member]) => member !== undefined && member !== null);
  return Object.fromEntries(present.map(([name, member]) => [name, normal(member, isOrdered)]));
}

/** The same for values that mean the same. */
export const meaningOf = (value: Value, isOrdered = false): string => stableText(normal(value, isOrdered));

export const holdsUnknown = (value: Value): boolean => stableText(value).includes(JSON.stringify(UNKNOWN));

/** How many values the source is known to share with what is expected of it, or -Infinity if one of them differs. */
export function agreement(source: Value, expected: Value): number {
  const [have, want] = [parseIfJson(source) ?? undefined, parseIfJson(expected) ?? undefined];
  if (have === UNKNOWN || have === undefined || want === undefined) return 0;
  if (Array.isArray(have) || Array.isArray(want)) {
    const [mine, theirs] = [asList(have), asList(want)];
    if (mine.length !== theirs.length) return -Infinity;
    const best = (member: Json): number =>
      theirs.reduce<number>((most, it) => Math.max(most, agreement(member, it)), -Infinity);
    return mine.reduce<number>((sum, member) => sum + best(member), 0);
  }
  if (isObject(have) && isObject(want))
    return Object.keys(want).reduce((sum, name) => sum + agreement(own(have, name), want[name]), 0);
  return typeof have !== 'object' && String(have) === String(want) ? 1 : -Infinity;
}

/** One attribute, block or key that differs. */
export interface Difference {
  path: string[];
  before: Value;
  after: Value;
}

/** Down to the innermost attribute or key, through blocks that there is one of. */
export function differencesOf(before: Value, after: Value, path: string[] = []): Difference[] {
  if (meaningOf(before, true) === meaningOf(after, true)) return [];
  const [one, other] = [before, after].map((side) => (isBlocks(side) && side.length === 1 ? side[0] : side));
  if (!isObject(one) || !isObject(other)) return [{ path, before, after }];
  const names = Object.keys({ ...one, ...other });
  return names.flatMap((name) => differencesOf(own(one, name), own(other, name), [...path, name]));
}
