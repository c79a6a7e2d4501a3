import type { Claim } from './claims.ts';
import { type Json, type JsonObject, own, type Properties } from './json.ts';
import type { Schema, Shape } from './schema.ts';

/** A place inside a resource's properties. */
export interface Place {
  rules: TypeRules;
  shape: Shape;
  path: string[];
  /** The same path, as the type's table spells it. */
  rulePath: string;
  /** Its key is the user's own, as in a map or a document, and so says nothing about the value. */
  isFreeForm?: boolean;
  /** The declared object that it is a member of. */
  holder?: JsonObject;
  /** The whole resource. */
  sides?: Sides;
  /** All that is asked is whether anything differs, so the first difference will do. */
  stopsAtFirst?: boolean;
}

/** Whether `read` is how AWS spells `declared` back. It is asked only about values that differ as they stand. */
export type ReadsAs = (declared: Json, read: Json, at: Place) => boolean;

/** What the diff must know about one property beyond its schema. Most need nothing: `{}`. */
export interface PropertyRule {
  /** What AWS uses when it is left out. Unless given here, that is false, or empty. */
  default?: Json;
  /** What it means when a read leaves it out, if not the default. */
  whenAbsent?: Json;
  /** AWS's reference has this switch on unless it is set, so a read that starts to give it as off shows a change. */
  onByDefault?: true;
  /** Only some reads return it, so its absence says nothing. */
  unreadWhenAbsent?: true;
  /** AWS picks a value when none is declared, so it is compared only when one is. */
  filled?: true;
  /** It grants access or protects data: off its default it is drift even when undeclared. A function narrows that. */
  guarded?: true | ((actual: Json) => boolean);
  /** A list whose order is part of its meaning. All others are sets. */
  ordered?: true;
  /** Rewrites the value, or each member of a list, in one spelling. Applied to both sides. */
  canonical?(value: Json): Json;
  /** For a respelling that goes one way only, such as a version that AWS resolves. In a list, it sees each member. */
  readsAs?: ReadsAs;
  /** In a list, the members that stand for several, as `ALL` may. */
  shorthands?: Record<string, string[]>;
  /** Whether AWS puts this member into the list by itself. Such a member is compared only if it is declared. */
  added?(member: Json, declared: Json[], at: Place): boolean;
  /** The same for the keys of a map or a document. */
  addedKeys?: RegExp | ((key: string, at: Place) => boolean);
  /** In a top-level list in which AWS gives every setting, a member's key. A new key joins the baseline. */
  settingKey?(member: Json): string;
  /** Whether a service has moved it from `declared` to `read`, as autoscaling does. Not for paths through a list. */
  owned?(declared: Json, read: Json, sides: Sides): boolean;
  /** AWS or everyday use moves it, so it has no baseline. A declared value is compared all the same. */
  volatile?: true;
  /** It is never unset, but an early read can lack it. The first value that shows becomes its baseline. */
  filledLater?: true;
  /** The top-level properties whose deployment changes it too, so that its baseline moves with them. */
  movesWith?: string[];
  /** Its members grant access: a new one leaves the baseline, and one that goes away does not. It needs a `key`. */
  attached?: true;
  /** No read gives its value, but this other property is a digest of it. It is checked once that has a baseline. */
  digest?: string;
  /** Whether this read has left some of it out, so that it is listed as not checked. Top-level only. */
  isPartlyRead?(live: Properties): boolean;
  /** The members beside it whose setting it spells a second time. While a read has one of them, it has no baseline. */
  restates?: string[];
  /** What identifies a member of this list, when a sibling's claim should not have to match it whole. */
  key?(member: Json): string;
  /** Overrides the schema on whether a change needs a new resource. */
  createOnly?: boolean | ((desired: Json | undefined, actual: Json | undefined) => boolean);
  /** It cannot be read back, so it is written only when a bundle changes it. */
  writeOnly?: true;
  /** Setpoint never writes it, so manage mode refuses a template that declares it. Top-level only. */
  onlyCompared?: true;
  /** Its value is never shown or stored in the clear. In a map, the keys stay visible. A member hides its whole property. */
  secret?: true;
  /** The property whose values are filled into this one, which is therefore as secret as that is. Top-level only. */
  filledFrom?: string;
  /** The list that it declares one more member of, and under which it is compared. Top-level only. */
  memberOf?: string;
  /** Why going from `actual` to `desired` loses data or cannot be undone, if so. Top-level only. */
  harm?(desired: Json | undefined, actual: Json | undefined): string | undefined;
  /** Overrides the schema's shape, or gives one to a property that only reads have, such as a queue's `Policy`. */
  shape?: Shape;
}

/** By dotted path. A path runs through lists unmarked, and through a map's keys as `*` or by name. */
export type PropertyRules = Record<string, PropertyRule>;

export interface Sides {
  desired: Properties;
  live: Properties;
}

export interface TypeRules {
  schema: Schema;
  /** A top-level property that is not listed is one that the provider neither reads nor writes. */
  properties: PropertyRules;
  /**
   * For what no single property can say, such as one setting that overrides another. What siblings claim is already
   * gone from `live`. Claims are read only after a diff without them has found something.
   */
  adjust?(sides: Sides, claims: readonly Claim[], baseline?: Properties): Sides;
  /** The type's nested defaults are not known, so a nested member that is not declared is never drift. */
  unknownDefaults?: true;
  /** The desired side is an earlier read, so what it leaves out was not set. */
  isEarlierRead?: true;
  /** Whether one read says by this value what another says by leaving it out. Only where no default is known. */
  meansUnset?(value: Json, at: Place): boolean;
  /** The respellings that hold for all of its properties. */
  readsAs?: ReadsAs;
}

export const NO_SCHEMA: Schema = { properties: {}, definitions: {}, attributes: [], createOnly: [], identifier: [] };

export const ruleAt = (rules: TypeRules, path: string): PropertyRule => own(rules.properties, path) ?? {};

export const isHandled = (rules: TypeRules, property: string): boolean => Object.hasOwn(rules.properties, property);

export const isReadOnly = ({ schema }: TypeRules, property: string): boolean =>
  schema.attributes.includes(property) && !Object.hasOwn(schema.properties, property);

/** Every diff goes through a type's rules several times. */
const listed = new WeakMap<PropertyRules, [string, PropertyRule][]>();

/** The paths, as lists of keys, whose rule passes the test. */
export function pathsWhere({ properties }: TypeRules, test: (rule: PropertyRule) => unknown): string[][] {
  const entries = listed.get(properties) ?? Object.entries(properties);
  listed.set(properties, entries);
  return entries.filter((entry) => test(entry[1])).map(([path]) => path.split('.'));
}

export const startsWith = (path: readonly string[], prefix: readonly string[]): boolean =>
  prefix.every((key, index) => path[index] === key);
