import type { Json } from '../model/json.ts';
import type { Block, Collection, Expression, Scalar } from './syntax.ts';

// A value as far as the source alone tells it, with the place that it is written at.

export type Site =
  | { kind: 'written'; expression: Expression }
  /** It is not given, and could be: a module's argument, or a member of an object. */
  | { kind: 'absent'; holder: Block | Collection; name: string };

export type Content =
  | { kind: 'scalar'; value: Scalar }
  | { kind: 'list'; items: Value[]; isSet?: true }
  /** Members are worked out when asked for, since two modules can use each other's outputs. */
  | { kind: 'map'; entries: Map<string, () => Value>; others?: (name: string) => Value }
  | { kind: 'unknown' };

export type Value = Content & {
  site?: Site;
  /** What else it depends on, such as the condition that chose it. */
  from: Value[];
  /** The object that this text is the JSON of. */
  document?: () => Value | undefined;
  /** It is this attribute of the resource at this address. */
  reference?: { address: string; attribute: string };
};

export const unknown = (...from: Value[]): Value => ({ kind: 'unknown', from });

export const scalar = (value: Scalar, ...from: Value[]): Value => ({ kind: 'scalar', value, from });

export const mapOf = (entries: [string, Value][], from: Value[] = []): Value => ({
  kind: 'map',
  entries: new Map(entries.map(([name, value]) => [name, () => value])),
  from,
});

export const dependingOn = (value: Value, others: Value[]): Value =>
  others.length === 0 ? value : { ...value, from: [...value.from, ...others] };

/** For what depends on which members a collection has, and not on their values. */
export const outlineOf = ({ site, from }: Value): Value => ({ kind: 'unknown', site, from });

export const keyOf = (value: Value): string | undefined =>
  value.kind === 'scalar' && value.value !== null ? String(value.value) : undefined;

/** Works a value out once. One that needs itself is not known. */
export function lazy(work: () => Value): () => Value {
  let value: Value | undefined;
  return () => {
    if (value) return value;
    value = unknown();
    value = work();
    return value;
  };
}

export function memberOf(collection: Value, name: string): Value {
  const { site, from } = collection;
  if (collection.kind === 'list')
    return dependingOn(collection.items[Number(name)] ?? unknown(), [outlineOf(collection)]);
  if (collection.kind !== 'map') return unknown(collection);
  const member = collection.entries.get(name)?.() ?? collection.others?.(name);
  if (member) return dependingOn(member, from);
  const holder = site?.kind === 'written' && site.expression.kind === 'object' ? site.expression : undefined;
  return holder ? { kind: 'unknown', site: { kind: 'absent', holder, name }, from } : unknown(outlineOf(collection));
}

/** Keys with their values, if it is known which there are. A set's members are their own keys. */
export function membersOf(collection: Value): [Value, Value][] | undefined {
  if (collection.kind === 'list')
    return collection.items.map((item, index) => [collection.isSet ? item : scalar(index), item]);
  if (collection.kind !== 'map' || collection.others) return undefined;
  const names = [...collection.entries.keys()].sort();
  return names.map((name) => [scalar(name), memberOf(collection, name)]);
}

/** Stands in a plain value for what is not known. */
export const UNKNOWN = '\0unknown';

/** As JSON. A text that is the JSON of an object is given as that object. */
export function plainOf(value: Value): Json {
  const document = value.document?.();
  if (document) return plainOf(document);
  if (value.kind === 'list') return value.items.map(plainOf);
  if (value.kind === 'map') return Object.fromEntries([...value.entries].map(([name, it]) => [name, plainOf(it())]));
  return value.kind === 'scalar' ? value.value : UNKNOWN;
}

function inputsOf(value: Value): Value[] {
  const members = value.kind === 'list' ? value.items : value.kind === 'map' ? [...value.entries.values()] : [];
  const all = [...members, ...value.from, value.document];
  return all.flatMap((input) => (typeof input === 'function' ? input() : input) ?? []);
}

/** Counts how often what passes the test goes into a value. */
export function counterOf(test: (value: Value) => boolean): (value: Value) => number {
  const counts = new Map<Value, number>();
  return function count(value: Value): number {
    if (!counts.has(value)) {
      counts.set(value, 0);
      counts.set(value, test(value) ? 1 : inputsOf(value).reduce((sum, input) => sum + count(input), 0));
    }
    return counts.get(value) ?? 0;
  };
}
