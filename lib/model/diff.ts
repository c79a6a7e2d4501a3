import { type Change, changeAt, propertyOf } from './change.ts';
import { holdsUnknown } from './definition.ts';
import { differences, placeOf, sameMember } from './equivalence.ts';
import { asList, isObject, type Json, own, type Properties, stableText, valueAt, withValueAt } from './json.ts';
import { isHandled, isReadOnly, pathsWhere, ruleAt, type Sides, startsWith, type TypeRules } from './rules.ts';
import { tagDifferences, tagsOf } from './tags.ts';

/** What a sibling resource declares on this one: a member of a list, or without `member` the whole property. */
export interface Claim {
  property: string;
  member?: Json;
}

export interface DiffOptions {
  /** What the last bundle declared. A property that has been dropped since goes back to its default. */
  previous?: Properties;
  /** Leaves out what differs only from `previous` because it cannot be read. For reading back a write. */
  readableOnly?: boolean;
  claims?: readonly Claim[];
  /** Paths that stay as they are: neither compared nor written. */
  keep?: readonly string[][];
}

export interface Diff {
  action: 'none' | 'update' | 'replace';
  changes: Change[];
  /** Declared properties that could not be compared. Left out when there are none. */
  notChecked?: string[];
}

export function diff(rules: TypeRules, sides: Sides, options: DiffOptions = {}): Diff {
  const { desired, live } = effectiveSides(rules, sides, options);
  const { previous, keep = [] } = options;
  const guarded = pathsWhere(rules, (rule) => rule.guarded).map(([property = '']) => property);
  const properties = new Set([...Object.keys(desired), ...Object.keys(previous ?? {}), ...guarded]);
  const notChecked = Object.keys(desired).filter((property) => !canCheck(rules, property, live));

  const changes = [...properties]
    .filter((property) => !isReadOnly(rules, property) && !notChecked.includes(property))
    .flatMap((property) => propertyDifferences(rules, property, { desired, live }, previous ?? {}))
    .concat(previous && !options.readableOnly ? unreadableDifferences(rules, { desired, live }, previous) : [])
    .filter((change) => !keep.some((path) => startsWith(change.path, path)))
    .map((change) => withConsequences(rules, change, { desired, live }));

  const action = changes.some((change) => change.replaces) ? 'replace' : changes.length > 0 ? 'update' : 'none';
  return { action, changes, ...(notChecked.length > 0 && { notChecked }) };
}

/** The two sides as they are compared and written: without what siblings declare, and with kept values in place. */
export function effectiveSides(rules: TypeRules, sides: Sides, { claims = [], keep = [] }: DiffOptions): Sides {
  const live = claims.reduce((rest, claim) => withoutClaim(rules, sides.desired, rest, claim), sides.live);
  const desired = keep
    .filter((path) => path.length === 1 || isObject(valueAt(sides.desired, path.slice(0, 1))))
    .reduce((kept, path) => withValueAt(kept, path, valueAt(live, path)), sides.desired);
  return rules.adjust?.({ desired, live }) ?? { desired, live };
}

function withoutClaim(rules: TypeRules, desired: Properties, live: Properties, claim: Claim): Properties {
  const { property, member } = claim;
  if (member === undefined) return property in desired ? live : withValueAt(live, [property], undefined);
  const { key } = ruleAt(rules, property);
  const same = (declared: Json, actual: Json): boolean =>
    key ? key(declared) === key(actual) : sameMember(placeOf(rules, property), declared, actual);
  const isOwn = (actual: Json): boolean => asList(desired[property]).some((declared) => same(declared, actual));
  return { ...live, [property]: asList(live[property]).filter((actual) => !same(member, actual) || isOwn(actual)) };
}

function canCheck(rules: TypeRules, property: string, live: Properties): boolean {
  const rule = ruleAt(rules, property);
  if (rule.writeOnly) return false;
  if (own(live, property) !== undefined || isReadOnly(rules, property)) return true;
  return isHandled(rules, property) && !rule.unreadWhenAbsent;
}

function propertyDifferences(rules: TypeRules, property: string, sides: Sides, previous: Properties): Change[] {
  const [desired, actual, before] = [sides.desired, sides.live, previous].map((side) => own(side, property));
  const rule = ruleAt(rules, property);
  if (holdsUnknown(desired)) return [changeAt([property], desired, actual)];
  if (property === rules.schema.tags) return tagDifferences(property, tagsOf(desired), tagsOf(actual), tagsOf(before));
  if (desired === undefined && before !== undefined && rule.filled) {
    // A name that is no longer declared can only be shed with the resource.
    const dropped = changeAt([property], undefined, actual);
    return needsReplacement(rules, dropped, sides) ? [dropped] : [];
  }
  const changes = differences(placeOf(rules, property), desired, actual);
  if (desired !== undefined || before !== undefined) return changes;
  return changes.filter((change) => isGuarded(rules, change, sides.live));
}

function isGuarded(rules: TypeRules, change: Change, live: Properties): boolean {
  return pathsWhere(rules, (rule) => rule.guarded).some((path) => {
    const { guarded, whenAbsent } = ruleAt(rules, path.join('.'));
    if (!startsWith(change.path, path) && !startsWith(path, change.path)) return false;
    return typeof guarded === 'function' ? guarded(valueAt(live, path) ?? whenAbsent ?? null) : true;
  });
}

/** What cannot be read is compared with the last bundle instead. */
function unreadableDifferences(rules: TypeRules, { desired, live }: Sides, previous: Properties): Change[] {
  const unread = pathsWhere(rules, (rule) => rule.unreadWhenAbsent).filter(
    (path) => path.length === 1 && valueAt(live, path) === undefined,
  );
  return [...pathsWhere(rules, (rule) => rule.writeOnly), ...unread]
    .map((path) => changeAt(path, valueAt(desired, path), valueAt(previous, path)))
    .filter((change) => stableText(change.desired) !== stableText(change.actual));
}

function needsReplacement(rules: TypeRules, change: Change, { desired, live }: Sides): boolean {
  const overridden = pathsWhere(rules, (rule) => rule.createOnly !== undefined);
  return [...rules.schema.createOnly.map((path) => path.split('.')), ...overridden].some((path) => {
    const { createOnly = true, filled, default: fallback } = ruleAt(rules, path.join('.'));
    const [to, from] = [valueAt(desired, path), valueAt(live, path)];
    const differsBelow = (): boolean =>
      !(filled && to === undefined) && stableText(to ?? fallback) !== stableText(from ?? fallback);
    if (!startsWith(change.path, path) && !(startsWith(path, change.path) && differsBelow())) return false;
    return typeof createOnly === 'function' ? holdsUnknown(to) || createOnly(to, from) : createOnly;
  });
}

function withConsequences(rules: TypeRules, change: Change, sides: Sides): Change {
  const property = propertyOf(change);
  const rule = ruleAt(rules, property);
  const desired = own(sides.desired, property) ?? rule.default;
  const actual = own(sides.live, property) ?? rule.whenAbsent ?? rule.default;
  const harm = holdsUnknown(desired) ? undefined : rule.harm?.(desired, actual);
  return { ...change, ...(needsReplacement(rules, change, sides) && { replaces: true }), ...(harm && { harm }) };
}
