import { differences, memberPlace, type Place, placeInside, sameDocument } from '../../model/equivalence.ts';
import { asList, isObject, type Json, type JsonObject, own, parseIfJson, stableText } from '../../model/json.ts';
import { decodedPolicy, isPolicyDocument, sameVersion } from '../../model/policy-document.ts';
import { ruleAt } from '../../model/rules.ts';
import { pairNames } from '../../model/tags.ts';
import type { Path, Step } from './step.ts';

// The fewest steps from a declared value to a live one. What means the same on both sides is left as it is written.

type Value = Json | undefined;

/** Each step's positions count on those before it having been made. */
export function stepsBetween(place: Place, declared: Value, read: Value, path: Path): Step[] {
  if (stableText(declared) === stableText(read)) return [];
  if (read === undefined) return [{ kind: 'remove', path }];
  const isText = place.shape.kind === 'string' && !isObject(declared) && !isObject(read);
  const [from, to = read] = isText ? [declared, read] : [parseIfJson(declared), decodedPolicy(parseIfJson(read))];
  if (isPolicyDocument(from) && isPolicyDocument(to)) return policySteps(place, from, to, path);
  if (Array.isArray(from)) return listSteps(place, from, asList(to), path);
  if (!isObject(from) || !isObject(to)) return [{ kind: 'set', path, value: to }];
  const named = differences(place, from, to).map((change) => change.path[place.path.length]);
  return keySteps(place, from, to, path, (key) =>
    named.includes(undefined) ? stableText(own(from, key)) !== stableText(own(to, key)) : named.includes(key),
  );
}

/** New keys come first, so that a mapping is not emptied on the way and keeps its style. */
const keySteps = (
  place: Place,
  from: JsonObject,
  to: JsonObject,
  path: Path,
  differs: (key: string) => boolean,
): Step[] =>
  [...new Set([...Object.keys(to), ...Object.keys(from)])]
    .filter(differs)
    .flatMap((key) => stepsBetween(placeInside(place, key, from), own(from, key), own(to, key), [...path, key]));

function listSteps(place: Place, from: Json[], to: Json[], path: Path): Step[] {
  const within: Within = (one, other, at) => stepsBetween(memberPlace(place), one, other, at);
  const [{ missing, extra } = {}] = differences(place, from, to);
  if (!missing || !extra) {
    const isSame = (one: Value, other: Value): boolean => differences(place, asList(one), asList(other)).length === 0;
    return isSame(from, to) ? [] : orderedSteps(from, to, path, isSame, within);
  }
  return memberSteps(from, { missing, extra }, path, ruleAt(place.rules, place.rulePath).key ?? nameOf, within);
}

type Within = (from: Json, to: Json, path: Path) => Step[];

const nameOf = (member: Json): string | undefined =>
  Object.entries(isObject(member) ? member : {})
    .filter(([key]) => /^(Sid|Id|Key|\w*Name)$/.test(key))
    .map(stableText)
    .sort()[0];

/** Whether a live member is a declared one that has been edited. That is then edited in place, and keeps its references. */
function isEditOf(one: Json, other: Json, keyOf: (member: Json) => string | undefined): boolean {
  if (!isObject(one) || !isObject(other)) return false;
  if (keyOf(one) !== undefined && keyOf(one) === keyOf(other)) return true;
  const keys = [...new Set([...Object.keys(one), ...Object.keys(other)])];
  return keys.filter((key) => stableText(own(one, key)) === stableText(own(other, key))).length > keys.length / 2;
}

function memberSteps(
  from: Json[],
  { missing, extra }: { missing: Json[]; extra: Json[] },
  path: Path,
  keyOf: (member: Json) => string | undefined,
  within: Within,
): Step[] {
  const gone = new Set(missing.map(stableText));
  const added = [...extra];
  const [edits, removals]: [Step[], Step[]] = [[], []];
  from.forEach((member, index) => {
    if (!gone.has(stableText(member))) return;
    const named = added.findIndex((other) => isObject(other) && keyOf(member) && keyOf(other) === keyOf(member));
    const twin = named >= 0 ? named : added.findIndex((other) => isEditOf(member, other, keyOf));
    if (twin < 0) removals.unshift({ kind: 'remove', path: [...path, index] });
    else edits.push(...within(member, added.splice(twin, 1)[0] as Json, [...path, index]));
  });
  const inserts = added.map((value, at): Step => ({ kind: 'insert', path: [...path, from.length + at], value }));
  return [...edits, ...inserts, ...removals];
}

function orderedSteps(
  from: Json[],
  to: Json[],
  path: Path,
  isSame: (one: Value, other: Value) => boolean,
  within: Within,
): Step[] {
  const shorter = Math.min(from.length, to.length);
  let tail = 0;
  while (tail < shorter && isSame(from.at(-1 - tail), to.at(-1 - tail))) tail++;
  let head = 0;
  while (head + tail < shorter && isSame(from[head], to[head])) head++;
  const [old, wanted] = [from.slice(head, from.length - tail), to.slice(head, to.length - tail)];
  return [
    ...wanted.flatMap((value, at): Step[] => {
      const member = [...path, head + at];
      if (at >= old.length) return [{ kind: 'insert', path: member, value }];
      return isSame(old[at], value) ? [] : within(old[at] as Json, value, member);
    }),
    ...old.slice(wanted.length).map((): Step => ({ kind: 'remove', path: [...path, head + wanted.length] })),
  ];
}

const sameStatement = (one: Json, other: Json): boolean => sameDocument({ Statement: [one] }, { Statement: [other] });

/** By statement as it is written. The diff takes statements apart, and would have a widened one stand beside the old. */
function policySteps(place: Place, from: JsonObject, to: JsonObject, path: Path): Step[] {
  const version = keySteps(place, from, to, path, (key) => key === 'Version' && !sameVersion(to, from));
  const [declared, read] = [asList(from.Statement), asList(to.Statement)];
  const missing = declared.filter((one) => !read.some((other) => sameStatement(one, other)));
  const extra = read.filter((one) => !declared.some((other) => sameStatement(one, other)));
  const statements = [...path, 'Statement'];
  const within: Within = (one, other, at) => {
    const [old, wanted] = [one as JsonObject, other as JsonObject];
    return keySteps(memberPlace(place), old, wanted, at, (key) =>
      key === 'Sid' ? old.Sid !== (wanted.Sid || undefined) : !sameStatement(old, { ...old, [key]: own(wanted, key) }),
    );
  };
  if (missing.length + extra.length === 0) return version;
  if (Array.isArray(from.Statement)) {
    return [...version, ...memberSteps(declared, { missing, extra }, statements, nameOf, within)];
  }
  const [only = null, another] = read;
  const isStillOne = isObject(from.Statement) && isObject(only) && another === undefined;
  const whole: Step = { kind: 'set', path: statements, value: read };
  return [...version, ...(isStillOne ? within(from.Statement as Json, only, statements) : [whole])];
}

/** A tag is one change, whether the type has its tags as a map or as a list of pairs. */
export function tagSteps(place: Place, declared: Value, key: string, value: Value): Step[] {
  const { path, shape, rules } = place;
  const isList = Array.isArray(declared) || (declared === undefined && shape.kind === 'list');
  if (!isList)
    return [
      value === undefined ? { kind: 'remove', path: [...path, key] } : { kind: 'set', path: [...path, key], value },
    ];
  const fields =
    shape.kind === 'list' && shape.of.kind === 'object' ? rules.schema.definitions[shape.of.definition] : {};
  const { key: keyName = 'Key', value: valueName = 'Value' } = pairNames(Object.keys(fields ?? {}));
  const pairs = asList(declared);
  const index = pairs.findIndex((pair) => isObject(pair) && String(pair[keyName]) === key);
  if (value === undefined) return index < 0 ? [] : [{ kind: 'remove', path: [...path, index] }];
  if (index >= 0) return [{ kind: 'set', path: [...path, index, valueName], value }];
  const pair = { [keyName]: key, [valueName]: value };
  return [
    declared ? { kind: 'insert', path: [...path, pairs.length], value: pair } : { kind: 'set', path, value: [pair] },
  ];
}
