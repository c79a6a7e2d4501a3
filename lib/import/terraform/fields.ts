import { asList, isObject, type Json, type JsonObject, own } from '../../model/json.ts';
import { objectsOf } from '../../providers/shared/values.ts';
import type { Dialect } from '../values.ts';

// The vocabulary of the table in types.ts.

/** A resource's attributes, or one of its nested blocks. */
export type Block = JsonObject;

export type Value = Json | undefined;

/** Where a value comes from: a dotted path of attributes, a function, or members that each say so. `null` is nowhere. */
export type Field = string | null | ((block: Block) => Value) | Fields;

export interface Fields {
  [name: string]: Field;
}

/** For a value that a template has no way to declare. */
export const INEXPRESSIBLE = '\0inexpressible';

/** Terraform stores a single nested block as a list of one. */
export const at = (block: Block, path: string): Value =>
  path.split('.').reduce<Value>((parent, key) => own(objectsOf(parent)[0], key), block);

export function read(field: Field, block: Block): Value {
  if (field === null) return null;
  if (typeof field === 'string') return at(block, field) ?? null;
  if (typeof field === 'function') return field(block) ?? null;
  return Object.fromEntries(Object.entries(field).map(([name, member]) => [name, read(member, block)]));
}

export const isSet = (value: Value): boolean =>
  Boolean(value) && (typeof value !== 'object' || Object.keys(value ?? {}).length > 0);

/** Each nested block at a path, with these members beside the ones that are matched by name. */
export const blocks =
  (path: string, fields: Fields = {}) =>
  (block: Block): Block[] =>
    objectsOf(at(block, path)).map((inner) => ({ ...inner, ...(read(fields, inner) as Block) }));

/** The block itself, likewise. */
export const itself =
  (fields: Fields = {}) =>
  (block: Block): Block => ({ ...block, ...(read(fields, block) as Block) });

export const when =
  (path: string, field: Field) =>
  (block: Block): Value =>
    isSet(at(block, path)) ? read(field, block) : undefined;

export const firstOf =
  (...fields: Field[]) =>
  (block: Block): Value =>
    fields.map((field) => read(field, block)).find(isSet);

export const constant = (value: Json) => (): Json => value;

export const choice =
  (path: string, on: Json, off?: Json) =>
  (block: Block): Value =>
    isSet(at(block, path)) ? on : off;

/** A map, as a list of pairs. */
export const pairs =
  (path: string, key = 'Key') =>
  (block: Block): Block[] => {
    const map = at(block, path);
    return Object.entries(isObject(map) ? map : {}).map(([name, Value]) => ({ [key]: name, Value }));
  };

/** Terraform's way to say "none" in some numbers. */
export const unless =
  (path: string, none: Json) =>
  (block: Block): Value =>
    at(block, path) === none ? undefined : at(block, path);

export const texts = (block: Block, path: string): string[] => asList(at(block, path)).map(String).filter(Boolean);

// A large state has few names, and each of them thousands of times.
const plainNames = new Map<string, string>();

function plain(name: string): string {
  const known = plainNames.get(name) ?? name.toLowerCase().replaceAll('_', '').replace(/s$/, '');
  plainNames.set(name, known);
  return known;
}

/** Elsewhere, Terraform stores 0 for a number that is not set. */
const CAN_BE_ZERO =
  /^(DelaySeconds|FromPort|ToPort|MaximumBatchingWindowInSeconds|MaximumRetryAttempts|Priority|ReceiveMessageWaitTimeSeconds|ReservedConcurrentExecutions|Threshold|TransitionInDays|VisibilityTimeout)$/;

/** A member that the table does not mention comes from the attribute of the same name: `CorsRules` from `cors_rule`. */
export const TERRAFORM: Dialect = {
  memberOf: (block, name) =>
    Object.hasOwn(block, name)
      ? block[name]
      : block[Object.keys(block).find((key) => plain(key) === plain(name)) ?? ''],
  isUnset: (name, value) => value === 0 && !CAN_BE_ZERO.test(name),
};
