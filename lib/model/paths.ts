import { isObject, type Json, type JsonObject, own, parseIfJson, withValueAt } from './json.ts';

// A rule's path runs through lists unmarked, and through a map's keys as `*`.

type Value = Json | undefined;

const membersNamed = (value: JsonObject, key: string): [string, Value][] =>
  Object.entries(value).filter(([name]) => key === '*' || name === key);

/** Whether one path leads to the other. */
export const overlaps = (rulePath: readonly string[], path: readonly string[]): boolean =>
  rulePath.every((key, index) => index >= path.length || key === '*' || key === path[index]);

/** Whether there is anything at a rule's path. */
export function holdsAny(value: Value, rulePath: readonly string[]): boolean {
  const [key, ...rest] = rulePath;
  if (key === undefined) return value !== undefined && value !== null;
  if (Array.isArray(value)) return value.some((member) => holdsAny(member, rulePath));
  return isObject(value) && membersNamed(value, key).some(([, member]) => holdsAny(member, rest));
}

/** The value with only what lies on a rule's path. */
export function narrowed(value: Value, rulePath: readonly string[]): Value {
  const [key, ...rest] = rulePath;
  if (key === undefined) return value;
  const parsed = parseIfJson(value);
  if (Array.isArray(parsed)) return parsed.map((member) => narrowed(member, rulePath) ?? null);
  if (!isObject(parsed)) return parsed;
  return Object.fromEntries(membersNamed(parsed, key).map(([name, member]) => [name, narrowed(member, rest)]));
}

/** The part of a rule's path that a `Change` can name: up to the first list or map. */
export function upToList(value: Value, [key, ...rest]: readonly string[]): string[] {
  if (key === undefined || key === '*' || Array.isArray(value)) return [];
  return [key, ...upToList(isObject(value) ? own(value, key) : undefined, rest)];
}

/** `desired`, with what `live` has at the path. Either can hold JSON text on the way. */
export function withLiveAt(desired: Value, live: Value, [key, ...rest]: readonly string[]): Value {
  if (key === undefined) return live;
  const [to, from] = [parseIfJson(desired) ?? {}, parseIfJson(live)];
  if (!isObject(to)) return desired;
  const member = withLiveAt(own(to, key), isObject(from) ? own(from, key) : undefined, rest);
  return member === undefined && desired === undefined ? undefined : withValueAt(to, [key], member);
}
