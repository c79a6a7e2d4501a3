import { type Change, changeAt } from './change.ts';
import { asList, isObject, type Json, type JsonObject, own, parseIfJson, sortedSet, stableText } from './json.ts';
import { decodedPolicy, isPolicyDocument, sameVersion, statementsBeyond } from './policy-document.ts';
import { NO_SCHEMA, type Place, ruleAt, type Sides, type TypeRules } from './rules.ts';
import type { Shape } from './schema.ts';

export type { Place };

type Value = Json | undefined;

const DOCUMENT: Shape = { kind: 'json' };

/** Some respellings depend on other properties, and are seen only if `sides` is given. */
export function placeOf(rules: TypeRules, property: string, sides?: Sides): Place {
  const shape = ruleAt(rules, property).shape ?? own(rules.schema.properties, property) ?? DOCUMENT;
  return { rules, shape, path: [property], rulePath: property, holder: sides?.desired, sides };
}

export function placeInside(parent: Place, key: string, holder?: JsonObject): Place {
  const { rules, shape, path, sides, stopsAtFirst } = parent;
  const byName = `${parent.rulePath}.${key}`;
  const rulePath = shape.kind === 'map' && !Object.hasOwn(rules.properties, byName) ? `${parent.rulePath}.*` : byName;
  const field = shape.kind === 'object' ? own(rules.schema.definitions[shape.definition], key) : undefined;
  const published = shape.kind === 'map' ? shape.of : field;
  return {
    rules,
    shape: ruleAt(rules, rulePath).shape ?? published ?? DOCUMENT,
    path: [...path, key],
    rulePath,
    isFreeForm: shape.kind !== 'object',
    holder,
    sides,
    stopsAtFirst,
  };
}

export const memberPlace = (place: Place): Place => ({
  ...place,
  shape: place.shape.kind === 'list' ? place.shape.of : DOCUMENT,
});

const isEmptyObject = (value: Value): boolean => isObject(value) && Object.keys(value).length === 0;

const isEmpty = (value: Value): boolean =>
  value === undefined || value === '' || isEmptyObject(value) || (Array.isArray(value) && value.length === 0);

/** Where two values of one property differ in meaning. What is left out on either side stands for its default. */
export function differences(place: Place, declared: Value, read: Value): Change[] {
  const rule = ruleAt(place.rules, place.rulePath);
  const isDeclared = declared !== undefined && declared !== null;
  const isRead = read !== undefined && read !== null;
  const defaultIsUnknown = place.rules.unknownDefaults && place.path.length > 1 && rule.default === undefined;
  if (rule.writeOnly || (!isDeclared && !place.rules.isEarlierRead && (rule.filled || defaultIsUnknown))) return [];
  if (!isRead && rule.unreadWhenAbsent) return [];
  const isInOneRead =
    place.rules.isEarlierRead && isDeclared !== isRead && (rule.whenAbsent ?? rule.default) === undefined;
  if (isInOneRead && place.rules.meansUnset?.(declared ?? read ?? null, place)) return [];
  // Anywhere else, a switch that is left out is off.
  if (isInOneRead && read === false && place.rules.meansUnset) return [changeAt(place.path, undefined, false)];
  return valueDifferences(place, declared ?? rule.default, read ?? rule.whenAbsent ?? rule.default);
}

export const sameMember = (list: Place, desired: Json, actual: Json): boolean =>
  valueDifferences({ ...memberPlace(list), stopsAtFirst: true }, desired, actual).length === 0;

/** Whether two documents, such as policies, mean the same. */
export const sameDocument = (one: Value, other: Value): boolean =>
  valueDifferences(placeOf({ schema: NO_SCHEMA, properties: {} }, ''), one, other).length === 0;

function valueDifferences(place: Place, desired: Value, actual: Value): Change[] {
  if (desired === actual || (isEmpty(desired) && isEmpty(actual))) return [];
  const changes = differencesByShape(place, desired, actual);
  return changes.length > 0 && isSpelledBack(place, desired, actual) ? [] : changes;
}

function isSpelledBack(place: Place, desired: Value, actual: Value): boolean {
  if (desired === undefined || desired === null || actual === undefined || actual === null) return false;
  if (place.shape.kind === 'list') return false;
  const { rules, rulePath } = place;
  return [ruleAt(rules, rulePath).readsAs, rules.readsAs].some((readsAs) => readsAs?.(desired, actual, place));
}

function differencesByShape(given: Place, desiredValue: Value, actualValue: Value): Change[] {
  const whole = changeAt(given.path, desiredValue, actualValue);
  const place = holdsDocument(given, desiredValue, actualValue) ? { ...given, shape: DOCUMENT } : given;
  const { kind } = place.shape;
  if (kind === 'list') return listDifferences(place, whole, listOf(desiredValue), listOf(actualValue));

  const [desired, actual] = [respelled(place, desiredValue), respelled(place, actualValue)];
  if (isEmpty(desired) && isEmpty(actual)) return [];
  if (kind === 'json' && [desired, actual].every((side) => isPolicyDocument(side) || isEmpty(side))) {
    return policyDifferences(whole, isObject(desired) ? desired : {}, isObject(actual) ? actual : {});
  }
  if (Array.isArray(desired) || Array.isArray(actual)) {
    return listDifferences(place, whole, asList(desired), asList(actual));
  }
  if (isObject(desired) && isObject(actual)) return objectDifferences(place, whole, desired, actual);
  if (isObject(desired)) {
    return isEmpty(actual) && objectDifferences(place, whole, desired, {}).length === 0 ? [] : [whole];
  }
  if (isObject(actual)) {
    return isEmpty(desired) && objectDifferences(place, whole, {}, actual).length === 0 ? [] : [whole];
  }
  return sameScalar(kind, desired, actual) ? [] : [whole];
}

/** Text is compared byte for byte, unless one side is an object, or no table says which texts are documents. */
function holdsDocument({ rules, shape }: Place, ...sides: Value[]): boolean {
  if (shape.kind !== 'string') return false;
  const isJsonText = (side: Value): boolean => parseIfJson(side) !== side;
  return sides.some(isObject) || (rules.unknownDefaults === true && sides.every(isJsonText));
}

const listOf = (value: Value): Json[] => (value === '' ? [] : asList(value));

function respelled({ rules, shape, rulePath }: Place, value: Value): Value {
  const single = Array.isArray(value) && value.length === 1 && shape.kind !== 'json' ? value[0] : value;
  const parsed = shape.kind === 'string' ? single : decodedPolicy(parseIfJson(single));
  const { canonical } = ruleAt(rules, rulePath);
  return canonical && parsed !== undefined && parsed !== null && parsed !== '' ? canonical(parsed) : parsed;
}

function sameScalar(kind: Shape['kind'], desired: Value, actual: Value): boolean {
  if (kind === 'json' && (desired === null || actual === null)) return desired === actual;
  const [a, b] = [String(desired ?? ''), String(actual ?? '')];
  if (kind === 'boolean') return (a || 'false').toLowerCase() === (b || 'false').toLowerCase();
  return a === b || (kind === 'number' && a !== '' && b !== '' && Number(a) === Number(b));
}

function policyDifferences(whole: Change, desired: JsonObject, actual: JsonObject): Change[] {
  // Most come back as they were written, and taking statements apart is the dearest part of a sweep's diff.
  if (stableText(desired) === stableText(actual)) return [];
  const missing = statementsBeyond(desired, actual);
  const extra = statementsBeyond(actual, desired);
  if (missing.length + extra.length > 0) return [{ ...whole, missing, extra }];
  return sameVersion(desired, actual) ? [] : [whole];
}

function objectDifferences(place: Place, whole: Change, desired: JsonObject, actual: JsonObject): Change[] {
  if (choosesOtherwise(place, desired, actual)) return [whole];
  const { addedKeys } = ruleAt(place.rules, place.rulePath);
  const isAdded = (key: string): boolean =>
    addedKeys instanceof RegExp ? addedKeys.test(key) : Boolean(addedKeys?.(key, place));
  const actualKeys = Object.keys(actual).filter((key) => !isAdded(key));
  const differencesAt = (key: string): Change[] => {
    const inside = placeInside(place, key, desired);
    const [declared, read] = [own(desired, key) ?? undefined, own(actual, key) ?? undefined];
    // In a map or a document the keys are the user's own, so even an empty member counts.
    const keyIsMeaning = place.shape.kind !== 'object' && !Object.hasOwn(place.rules.properties, inside.rulePath);
    if (!keyIsMeaning) return differences(inside, declared, read);
    return (declared === undefined) === (read === undefined)
      ? valueDifferences(inside, declared, read)
      : [changeAt(inside.path, declared, read)];
  };
  const changes: Change[] = [];
  for (const key of new Set([...Object.keys(desired), ...actualKeys])) {
    changes.push(...differencesAt(key));
    if (place.stopsAtFirst && changes.length > 0) break;
  }
  return changes;
}

/** Here a choice counts even if nothing has taken its place. Elsewhere AWS may not echo an empty member. */
const CHOICE = /(Action|ActionToUse|FieldToMatch)$/;

/**
 * Some objects state a choice by an empty member alone, as `{ Allow: {} }` does against `{ Block: {} }`. The other
 * choice can hold defaults, and so look like nothing as well.
 */
function choosesOtherwise(place: Place, desired: JsonObject, actual: JsonObject): boolean {
  if (!Object.values(desired).some(isEmptyObject) && !Object.values(actual).some(isEmptyObject)) return false;
  const onlyIn = (one: JsonObject, other: JsonObject): [string, Value][] =>
    Object.entries(one).filter(([key]) => own(other, key) === undefined);
  const [declared, read] = [onlyIn(desired, actual), onlyIn(actual, desired)];
  const shareNothing = declared.length === Object.keys(desired).length;
  if (CHOICE.test(place.rulePath) && shareNothing && declared.some(([, value]) => isEmptyObject(value))) return true;
  const isChoice = ([key, value]: [string, Value]): boolean =>
    isObject(value) && (shareNothing || valueDifferences(placeInside(place, key), value, {}).length === 0);
  const rivals = (one: [string, Value][], other: [string, Value][]): boolean =>
    one.some(([, value]) => isEmptyObject(value)) && other.some(isChoice);
  return rivals(declared, read) || rivals(read, declared);
}

function listDifferences(place: Place, whole: Change, declared: Json[], given: Json[]): Change[] {
  const { ordered, added, shorthands } = ruleAt(place.rules, place.rulePath);
  const inFull = (members: Json[]): Json[] =>
    shorthands ? members.flatMap((member) => own(shorthands, String(member)) ?? [member]) : members;
  const [desired, read] = [inFull(declared), inFull(given)];
  const isDeclared = (member: Json): boolean => desired.some((other) => sameMember(place, other, member));
  const actual = added ? read.filter((member) => !added(member, desired, place) || isDeclared(member)) : read;
  // In a document that no table describes, such as a state machine's, any order can be meaning.
  if (ordered || (place.rules.unknownDefaults && place.shape.kind === 'json')) {
    const inStep = desired.every((member, index) => sameMember(place, member, actual[index] ?? null));
    return desired.length === actual.length && inStep ? [] : [whole];
  }
  const { missing, extra } = unmatched(place, desired, actual);
  if (missing.length + extra.length > 0) return [{ ...whole, missing, extra }];
  // With unknown defaults one member can match several, which would hide an addition or a removal.
  const count = (members: Json[]): number => sortedSet(members.filter(isObject)).length;
  const outnumber = (some: Json[], others: Json[]): boolean =>
    some.length > others.length && count(some) > others.length;
  return place.rules.unknownDefaults && (outnumber(actual, desired) || outnumber(desired, actual)) ? [whole] : [];
}

/** Up to this many pairs, each member of a list is tried against all of the other side. */
const MAX_PAIRS = 10_000;

/** What two members must share to be the same, where a list has such a thing. */
function groupingOf(place: Place): ((member: Json) => string) | undefined {
  const { rules, rulePath } = place;
  const { key, readsAs } = ruleAt(rules, rulePath);
  const inside = memberPlace(place);
  const isPlainText = inside.shape.kind === 'string' && !readsAs && !rules.readsAs && !rules.unknownDefaults;
  return key ?? (isPlainText ? (member) => String(respelled(inside, member) ?? '') : undefined);
}

/** For a member of the other side, the positions in `members` that can match it. */
function candidatesIn(members: Json[], groupOf: (member: Json) => string): (member: Json) => number[] {
  const groups = new Map<string, number[]>();
  for (const [at, name] of members.map((member) => groupOf(member)).entries())
    if (!groups.get(name)?.push(at)) groups.set(name, [at]);
  return (member) => groups.get(groupOf(member)) ?? [];
}

/** No pair is compared twice, since that would double the work at each level of lists within lists. */
function unmatched(place: Place, desired: Json[], actual: Json[]): { missing: Json[]; extra: Json[] } {
  const [desiredTexts, actualTexts] = [desired.map(stableText), actual.map(stableText)];
  const [declaredAsIs, readAsIs] = [new Set(desiredTexts), new Set(actualTexts)];
  const answers = new Map<number, boolean>();
  const match = (wanted: number, found: number): boolean => {
    const pair = wanted * actual.length + found;
    const answer = answers.get(pair) ?? sameMember(place, desired[wanted] ?? null, actual[found] ?? null);
    answers.set(pair, answer);
    return answer;
  };
  const groupOf = (desired.length * actual.length > MAX_PAIRS && groupingOf(place)) || (() => '');
  const [inDesired, inActual] = [candidatesIn(desired, groupOf), candidatesIn(actual, groupOf)];
  return {
    missing: desired.filter(
      (member, wanted) =>
        !readAsIs.has(desiredTexts[wanted] ?? '') && !inActual(member).some((at) => match(wanted, at)),
    ),
    extra: actual.filter(
      (member, found) =>
        !declaredAsIs.has(actualTexts[found] ?? '') && !inDesired(member).some((at) => match(at, found)),
    ),
  };
}
