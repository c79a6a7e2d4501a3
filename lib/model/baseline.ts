import { stillAttached } from './attached.ts';
import { contradicts, upToDate } from './baseline-lists.ts';
import { type Change, propertyOf } from './change.ts';
import { isWithheld } from './definition.ts';
import { differences, memberPlace, type Place, placeInside, placeOf } from './equivalence.ts';
import {
  digestOf,
  isObject,
  type Json,
  own,
  type Properties,
  parseIfJson,
  sortedSet,
  stableText,
  valueAt,
  withoutNulls,
  withValueAt,
} from './json.ts';
import { isHandled, isReadOnly, pathsWhere, ruleAt, type Sides, type TypeRules } from './rules.ts';
import { holdsDigest } from './secrets.ts';

// What a resource's undeclared settings were after its last deployment, or when it was first guarded. Here it is taken and
// moved. diff.ts compares live state with it.

export interface Baseline {
  /** A setting that is not here was not set. */
  properties: Properties;
  /** The top-level properties that it says nothing of: they were declared, or had drifted from what was. */
  except?: string[];
  /** The top-level properties whose values the bundle withholds. They are held to it even if they are guarded. */
  withheld?: string[];
  /** Stands for what Setpoint could read of the type. */
  reads: string;
  /** For an undo, which also brings back what was attached. It is never stored. */
  wantsAttachments?: true;
  /** A call from before this time had shown when it was first taken. */
  since?: string;
  /** By dotted path, the time of the last change that was accepted, or that a deployer or a service made. */
  movedAt?: Record<string, string>;
  /** By top-level property, the last runs of the custom resources that write it. */
  customWrites?: Record<string, string>;
}

const topLevel = (rules: TypeRules): string[] => Object.keys(rules.properties).filter((path) => !path.includes('.'));

/** Whether it is a setting that people change. Tags are anyone's, and what is guarded is held to its default, if it has one. */
function isSetting(rules: TypeRules, property: string, withheld: readonly string[] = []): boolean {
  const {
    writeOnly,
    volatile,
    guarded,
    filled,
    createOnly = rules.schema.createOnly.includes(property),
  } = ruleAt(rules, property);
  const hasDefault = guarded === true && !filled && !withheld.includes(property);
  const isLeftOut = writeOnly || volatile || hasDefault || createOnly === true || property === rules.schema.tags;
  return isHandled(rules, property) && !isLeftOut && !isReadOnly(rules, property);
}

/** What a read must give for a baseline, declared or not. Tags are not among them, which spares many types a call. */
export const settingsOf = (rules: TypeRules, withheld?: string[]): string[] =>
  topLevel(rules).filter((name) => isSetting(rules, name, withheld));

/** The withheld properties that a baseline can stand for. */
const withheldIn = (rules: TypeRules, desired: Properties): string[] =>
  sortedSet(Object.keys(desired).filter((name) => isWithheld(desired[name]) && isSetting(rules, name, [name])));

/** A declared property is compared whole, unless its type has members whose defaults are not known. */
export function hasBaseline(rules: TypeRules, desired: Properties, property: string): boolean {
  const declared = own(desired, property) ?? null;
  if (isWithheld(declared)) return isSetting(rules, property, [property]);
  const { shape } = placeOf(rules, property);
  const { kind } = shape.kind === 'map' ? shape.of : shape;
  const hasMembers = kind === 'object' || shape.kind === 'list' || ruleAt(rules, property).addedKeys !== undefined;
  const mayHaveMore = rules.unknownDefaults === true && hasMembers;
  return isSetting(rules, property) && (declared === null || mayHaveMore);
}

/** Without what AWS sets or moves, what another member says already, and members that are newer than the schema. */
function settingAt(place: Place, value: Json | undefined, beside?: Properties): Json | undefined {
  const { rules, shape, rulePath } = place;
  const { volatile, writeOnly, restates } = ruleAt(rules, rulePath);
  if (restates?.some((name) => own(beside, name))) return undefined;
  if (volatile || writeOnly || (place.path.length > 1 && rules.schema.attributes.includes(rulePath))) return undefined;
  if (Array.isArray(value)) return value.map((member) => settingAt(memberPlace(place), member) ?? null);
  if (!isObject(value)) return value ?? undefined;
  const fields = shape.kind === 'object' ? own(rules.schema.definitions, shape.definition) : undefined;
  const members = Object.entries(value).flatMap(([key, member]) => {
    const inside = placeInside(place, key);
    const isKnown = !fields || Object.hasOwn(fields, key) || Object.hasOwn(rules.properties, inside.rulePath);
    const setting = isKnown ? settingAt(inside, member, value) : undefined;
    return setting === undefined ? [] : [[key, setting]];
  });
  return Object.fromEntries(members);
}

/** `to`, with what `from` has at a path inside. An object on the way that is left out stands for its default. */
export function withSettingAt(
  place: Place,
  to: Json | undefined,
  from: Json | undefined,
  [key, ...rest]: string[],
): Json | undefined {
  if (key === undefined) return from;
  const { default: usual, whenAbsent = usual } = ruleAt(place.rules, place.rulePath);
  const [target, source] = [parseIfJson(to ?? whenAbsent) ?? {}, parseIfJson(from ?? whenAbsent)];
  if (!isObject(target)) return to;
  const member = withSettingAt(placeInside(place, key), own(target, key), valueAt(source, [key]), rest);
  return stableText(member) === stableText(own(target, key)) ? to : withValueAt(target, [key], member);
}

export const settingOf = (rules: TypeRules, live: Properties, property: string): Json | undefined =>
  settingAt(placeOf(rules, property), own(live, property), live);

/** The top-level properties that are held to this baseline. */
export const coveredBy = (rules: TypeRules, desired: Properties, { except = [], withheld = [] }: Baseline): string[] =>
  topLevel(rules).filter(
    (property) => (withheld.includes(property) || hasBaseline(rules, desired, property)) && !except.includes(property),
  );

const DECLARATION = 'DeclarationBehindBaseline';

/** The two sides of a comparison with the baseline. The declaration rides along in `live`, as a read's marks do. */
export const againstBaseline = ({ desired, live }: Sides, was: Properties): Sides => ({
  desired: { ...desired, ...was },
  live: { ...live, [DECLARATION]: desired },
});

/** For a type's rules: what is really declared, while `desired` is the baseline. Undefined in any other comparison. */
export function behindBaseline({ live }: Sides): Properties | undefined {
  const declared = own(live, DECLARATION);
  return isObject(declared) ? declared : undefined;
}

/** For a type's `adjust`: leaves these properties out of a comparison with the baseline, and any other as it is. */
export function sparedByBaseline(sides: Sides, properties: string[]): Sides {
  if (!behindBaseline(sides)) return sides;
  const asLive = properties.map((property) => [property, own(sides.live, property)]);
  return { ...sides, desired: { ...sides.desired, ...Object.fromEntries(asLive) } };
}

const digests = new WeakMap<TypeRules, string>();

function readsOf(rules: TypeRules): string {
  const read = (): Json => [topLevel(rules).sort(), settingsOf(rules).sort(), rules.schema.definitions];
  const digest = digests.get(rules) ?? digestOf(read()).slice(0, 8);
  digests.set(rules, digest);
  return digest;
}

/** Whether the next read has something to add to it, even if nothing has changed. */
export const isIncomplete = (rules: TypeRules, desired: Properties, baseline: Baseline | undefined): boolean =>
  baseline?.reads !== readsOf(rules) ||
  withheldIn(rules, desired).join() !== (baseline.withheld ?? []).join() ||
  (baseline.except ?? []).some((name) => hasBaseline(rules, desired, name));

/** Whether a difference can be a setting that was there all along, and that an earlier Setpoint did not read. */
export function isNewlyRead(rules: TypeRules, { reads, properties }: Baseline, change: Change): boolean {
  const { path, missing = [], extra = [] } = change;
  const was = valueAt(properties, path);
  if (was === undefined && ruleAt(rules, path.join('.')).filledLater) return true;
  // A list's members can have gained a field. Their number stays the same.
  return reads !== readsOf(rules) && (was === undefined || (Array.isArray(was) && missing.length === extra.length));
}

export interface Move {
  /** All that differs in this read. A declared value that has drifted must not get into the baseline. */
  drift: Change[];
  /** The differences from the baseline that become part of it. */
  taken?: Change[];
  /** The top-level properties that a deployment has written. */
  edited?: string[];
  /** The differences from the baseline that were known before that deployment, and so are not its doing. */
  open?: Change[];
  /** Those of them that still show, after a deployment that may never have been made. */
  unwritten?: Change[];
  /** The top-level properties that the bundle knows not to be set. Their first baseline says so, whatever is live. */
  unset?: readonly string[];
}

/** The baseline after a read. `live` is without what siblings declare. */
export function baselineAfter(
  rules: TypeRules,
  { desired, live }: Sides,
  before: Baseline | undefined,
  { drift, taken = [], edited = [], open = [], unwritten = [], unset = [] }: Move,
): Baseline {
  const following = pathsWhere(rules, ({ movesWith }) => movesWith?.some((name) => edited.includes(name)));
  const written = [...edited, ...following.map(([property]) => property)];
  const earlier = stillAttached(rules, before?.properties ?? {}, live);
  const properties: Properties = {};
  const except: string[] = [];
  const withheld = withheldIn(rules, desired);
  for (const property of settingsOf(rules, withheld)) {
    const within = (changes: Change[]): string[][] =>
      changes.filter((change) => propertyOf(change) === property).map(({ path }) => path.slice(1));
    const [was, is] = [own(earlier, property), settingOf(rules, live, property)];
    const place = placeOf(rules, property);
    const hasDrifted = within(drift.filter(({ undeclared }) => !undeclared)).length > 0;
    const isCovered =
      before !== undefined && isSetting(rules, property, before.withheld) && !before.except?.includes(property);
    // What follows a written property, as a digest follows the code, has been overwritten along with its drift.
    const stillOpen = isCovered ? within(edited.includes(property) ? open : unwritten) : [];
    const isAnew = !isCovered || (written.includes(property) && !(hasDrifted && stillOpen.length > 0));
    const isSetByHand = unset.includes(property) && differences(place, undefined, is).length > 0;
    const first = isSetByHand ? undefined : is;
    // An earlier value where the bundle now has its own would have an approval write over what is declared.
    const kept = stillOpen.filter((path) => !contradicts(place, own(desired, property), was, path));
    if (!hasBaseline(rules, desired, property) || (isAnew && hasDrifted)) except.push(property);
    else if (isAnew) properties[property] = kept.reduce((value, path) => withSettingAt(place, value, was, path), first);
    else properties[property] = within(taken).reduce((value, path) => withSettingAt(place, value, is, path), was);
    if (own(properties, property) !== undefined && !hasDrifted)
      properties[property] = upToDate(place, own(desired, property), properties[property], is);
  }
  return {
    properties: withoutNulls(properties),
    except: sortedSet(except),
    ...(withheld.length > 0 && { withheld }),
    reads: readsOf(rules),
  };
}

/** A stored baseline without its secrets, for those who cannot open the vault. */
export function withoutDigests(stored: Baseline): Baseline {
  const { properties, except = [] } = stored;
  return { ...stored, except: [...except, ...Object.keys(properties).filter((name) => holdsDigest(properties[name]))] };
}
