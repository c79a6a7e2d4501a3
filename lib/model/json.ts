import { createHash } from 'node:crypto';

export type Json = string | number | boolean | null | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json | undefined };

/** A resource's properties, spelled as in a CloudFormation template. */
export type Properties = JsonObject;

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Templates and AWS both write a list of one as the bare value. */
export const asList = <T>(value: T | T[] | null | undefined): T[] =>
  value === undefined || value === null ? [] : Array.isArray(value) ? value : [value];

/** A member of the object itself: users' keys, such as `constructor`, must not find the prototype's. */
export const own = <T>(object: Readonly<Record<string, T>> | undefined, key: string): T | undefined =>
  object && Object.hasOwn(object, key) ? object[key] : undefined;

export function valueAt(value: Json | undefined, path: readonly string[]): Json | undefined {
  return path.reduce<Json | undefined>((parent, key) => (isObject(parent) ? own(parent, key) : undefined), value);
}

/** A copy with `value` at `path`; undefined removes what is there. */
export function withValueAt(object: JsonObject, path: readonly string[], value: Json | undefined): JsonObject {
  const [key, ...rest] = path;
  if (key === undefined) return object;
  const { [key]: child, ...others } = object;
  if (value === undefined && (rest.length === 0 || !isObject(child))) return rest.length === 0 ? others : object;
  return { ...object, [key]: rest.length === 0 ? value : withValueAt(isObject(child) ? child : {}, rest, value) };
}

/** Text that holds a JSON object or list becomes that value. Anything else is returned as it is. */
export function parseIfJson(value: Json | undefined): Json | undefined {
  if (typeof value !== 'string' || !/^\s*[[{]/.test(value)) return value;
  try {
    return JSON.parse(value);
  } catch {
    return value;
  }
}

/** JSON with sorted keys, so that equal values give equal text. */
export function stableText(value: unknown): string {
  if (typeof value !== 'object') return JSON.stringify(value ?? null);
  const sorted = (_key: string, member: unknown): unknown =>
    isObject(member) ? Object.fromEntries(Object.entries(member).sort(([a], [b]) => (a < b ? -1 : 1))) : member;
  return JSON.stringify(value ?? null, sorted);
}

/** The distinct members, in an order that depends only on their values. */
export function sortedSet<T>(members: readonly T[]): T[] {
  const byText = new Map(members.map((member) => [stableText(member), member]));
  return [...byText].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, member]) => member);
}

export const digestOf = (value: unknown): string => createHash('sha256').update(stableText(value)).digest('hex');

/** YAML reads a key with no value as null, which declares nothing. */
export function withoutNulls(properties: Properties): Properties {
  const rest = { ...properties };
  for (const key of Object.keys(rest)) if (rest[key] === undefined || rest[key] === null) delete rest[key];
  return rest;
}

/** Undefined for an empty list, which a record need not hold and many calls refuse. */
export const orNone = <Member>(list: Member[]): Member[] | undefined => (list.length > 0 ? list : undefined);
