import { stillAttached } from './attached.ts';
import { againstBaseline, type Baseline, coveredBy, settingOf } from './baseline.ts';
import { bundleDifferences, lacksDefault, lingering, unreadPaths } from './bundle-diff.ts';
import { type Change, changeAt } from './change.ts';
import type { Claim } from './claims.ts';
import { hasLeft, sparingRetained, withoutClaims, withoutOverruled } from './claims.ts';
import { isGuarded, withConsequences } from './consequences.ts';
import { holdsUnknown } from './definition.ts';
import { differences, placeOf } from './equivalence.ts';
import { isObject, own, type Properties, stableText, valueAt, withoutNulls, withValueAt } from './json.ts';
import { withMaskedUnread } from './masked.ts';
import { holdsAny, overlaps, withLiveAt } from './paths.ts';
import {
  isHandled,
  isReadOnly,
  type PropertyRule,
  pathsWhere,
  ruleAt,
  type Sides,
  startsWith,
  type TypeRules,
} from './rules.ts';
import { tagDifferences, tagsOf } from './tags.ts';

export interface DiffOptions {
  /** What the last bundle declared. A property that has been dropped since goes back to its default. */
  previous?: Properties;
  /** Leaves out what differs only from `previous` because it cannot be read. For reading back a write. */
  readableOnly?: boolean;
  /** With it, an undeclared setting that has left it is a change too. */
  baseline?: Baseline;
  claims?: readonly Claim[];
  /** Paths that stay as they are: neither compared nor written. */
  keep?: readonly string[][];
  /** Parts of lists that stay as they are, while other members of those lists are written. */
  spared?: readonly Change[];
}

export interface Diff {
  action: 'none' | 'update' | 'replace';
  changes: Change[];
  /** The dotted paths of declared properties that could not be compared. Left out when there are none. */
  notChecked?: string[];
}

export function diff(typeRules: TypeRules, given: Sides, options: DiffOptions = {}): Diff {
  const rules = withMaskedUnread(typeRules, given);
  const sides = effectiveSides(rules, given, options);
  const previous = options.previous && withoutNulls(options.previous);
  const guarded = pathsWhere(rules, (rule) => rule.guarded)
    .map(([property = '']) => property)
    .filter((property) => !options.baseline?.withheld?.includes(property))
    .filter((property) => !isSiblings(property, sides, options.claims));
  const properties = new Set([...Object.keys(sides.desired), ...Object.keys(previous ?? {}), ...guarded]);
  const notChecked = uncheckedPaths(rules, sides, ownedPaths(rules, given, options.previous));

  const shown = [...properties]
    .filter((property) => !isReadOnly(rules, property) && !notChecked.includes(property))
    .flatMap((property) => propertyDifferences(rules, property, sides, previous ?? {}))
    .map((change) => withConsequences(rules, change, sides))
    .map((change) => sparingRetained(rules, change, options.claims));
  const unshown = previous ? (options.readableOnly ? lingering : bundleDifferences)(rules, sides, previous, shown) : [];

  const undeclared = offBaseline(rules, given, options).filter(
    ({ path }) => ![...shown, ...unshown].some((other) => overlaps(other.path, path)),
  );

  const changes = [...shown, ...unshown, ...undeclared].filter(
    (change) => !options.keep?.some((path) => startsWith(change.path, path)),
  );
  const action = changes.some((change) => change.replaces) ? 'replace' : changes.length > 0 ? 'update' : 'none';
  const unseen = withBaselineCounted(rules, notChecked, given.live, options.baseline);
  return { action, changes, ...(unseen.length > 0 && { notChecked: unseen }) };
}

/** A value that a sibling claims whole has been taken out of live state, and must not pass for one that is switched off. */
const isSiblings = (property: string, { live }: Sides, claims: readonly Claim[] = []): boolean =>
  own(live, property) === undefined &&
  claims.some((it) => it.property === property && it.member === undefined && !it.field && !hasLeft(it));

/** A baseline watches some unread values by their digests, and holds some lists that a read gives only in part. */
function withBaselineCounted(rules: TypeRules, notChecked: string[], live: Properties, baseline?: Baseline): string[] {
  if (!baseline) return notChecked;
  const isWatched = ({ digest }: PropertyRule): boolean =>
    digest !== undefined && [baseline.properties, live].every((side) => own(side, digest) !== undefined);
  const partlyRead = pathsWhere(rules, (rule) => rule.isPartlyRead?.(live)).flat();
  return [...notChecked.filter((path) => !isWatched(ruleAt(rules, path))), ...partlyRead];
}

/** The baseline stands in for a declaration, so that the type's own rules tell what a service has moved. */
function offBaseline(
  typeRules: TypeRules,
  { desired, live }: Sides,
  { baseline, claims, spared = [] }: DiffOptions,
): Change[] {
  if (!baseline) return [];
  const rules: TypeRules = { ...typeRules, isEarlierRead: true };
  const [recorded = {}, is = {}] = [baseline.properties, live].map((side) =>
    withoutClaims(rules, { desired, live: side }, claims),
  );
  const was = baseline.wantsAttachments ? recorded : stillAttached(rules, recorded, is);
  const moved = coveredBy(typeRules, desired, baseline).filter(
    (property) => stableText(own(was, property)) !== stableText(settingOf(rules, is, property)),
  );
  if (moved.length === 0) return [];
  const wanted = spared.filter(({ undeclared }) => undeclared).map(({ undeclared: _, ...part }) => part);
  const sides = effectiveSides(rules, againstBaseline({ desired, live: is }, was), { claims, spared: wanted });
  const isDeclared = ({ path }: Change): boolean => {
    const value = valueAt(desired, path) ?? null;
    return value !== null && !isObject(value) && !Array.isArray(value);
  };
  return moved
    .flatMap((property) => {
      const [before, after] = [sides.desired, sides.live].map((side) => settingOf(rules, side, property));
      return differences(placeOf(rules, property, sides), before, after);
    })
    .filter((change) => !isDeclared(change))
    .map((change) => ({ ...withConsequences(rules, change, sides), undeclared: true }));
}

/** These properties, with the actual side of a change in its place. */
export function withActual(properties: Properties, { path: [property = '', ...inside], actual }: Change): Properties {
  const nested = inside.reduceRight((value, key) => ({ [key]: value }), actual);
  return withValueAt(properties, [property], withLiveAt(own(properties, property), nested, inside));
}

/** The two sides as they are compared and written: without what siblings declare, and with kept values in place. */
export function effectiveSides(rules: TypeRules, sides: Sides, options: DiffOptions): Sides {
  const { claims = [], keep = [], spared = [], previous } = options;
  const declared = withoutOverruled(rules, sides, claims);
  const live = withoutClaims(rules, sides, claims);
  const desired = [...keep, ...ownedPaths(rules, sides, previous)].reduce((kept, [property = '', ...path]) => {
    if (path.length > 0 && (own(kept, property) ?? own(previous, property)) === undefined) return kept;
    const wanted = own(kept, property) ?? ruleAt(rules, property).default;
    return withValueAt(kept, [property], withLiveAt(wanted, own(live, property), path));
  }, declared);
  const standing = claims.filter((claim) => !hasLeft(claim));
  const adjusted = rules.adjust?.({ desired, live }, standing, options.baseline?.properties) ?? { desired, live };
  const wanted = spared.filter(({ undeclared }) => !undeclared).reduce(withActual, adjusted.desired);
  return { desired: withoutNulls(wanted), live: adjusted.live };
}

/** The declared values that a service has moved. One that a bundle has just changed is the bundle's to set. */
function ownedPaths(rules: TypeRules, sides: Sides, previous = sides.desired): string[][] {
  return pathsWhere(rules, (rule) => rule.owned).filter((path) => {
    const [declared, read, before] = [sides.desired, sides.live, previous].map((side) => valueAt(side, path));
    if (declared === undefined || read === undefined || String(declared) === String(read)) return false;
    return stableText(before) === stableText(declared) && ruleAt(rules, path.join('.')).owned?.(declared, read, sides);
  });
}

function uncheckedPaths(rules: TypeRules, { desired, live }: Sides, owned: string[][]): string[] {
  const unread = unreadPaths(rules, live).filter((path) => holdsAny(desired, path));
  const unhandled = Object.keys(desired).filter(
    (property) => !isHandled(rules, property) && !isReadOnly(rules, property) && own(live, property) === undefined,
  );
  const outermost = unread.filter((path) => !unread.some((other) => other !== path && startsWith(path, other)));
  const paths = [...[...outermost, ...owned].map((path) => path.join('.')), ...unhandled];
  return Object.keys(desired).flatMap((property) => paths.filter((path) => path.split('.')[0] === property));
}

function propertyDifferences(rules: TypeRules, property: string, sides: Sides, previous: Properties): Change[] {
  const [desired, actual, before] = [sides.desired, sides.live, previous].map((side) => own(side, property));
  if (holdsUnknown(desired)) return [changeAt([property], desired, actual)];
  if (property === rules.schema.tags) return tagDifferences(property, tagsOf(desired), tagsOf(actual), tagsOf(before));
  const changes = differences(placeOf(rules, property, sides), desired, actual);
  if (desired !== undefined || (before !== undefined && !lacksDefault(rules, property))) return changes;
  return changes.filter((change) => isGuarded(rules, change, sides));
}
