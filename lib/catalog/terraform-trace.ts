import { asList, isObject, type Json, own, stableText } from '../model/json.ts';
import { type Block, type Field, read, type Value } from './terraform.ts';

// A field can be a function, so where its value comes from is found by running it on a block that has every attribute.

/** Holds a stand-in's path. It is a key like any other, so that a copy of a block keeps it. */
const PATH = '\0path';

interface Run {
  looked: Set<string>;
  /** The attribute that is left out. */
  without?: string;
  /** Attributes that have a value of their own. */
  given?: Block;
}

function standIn(path: string[], run: Run): Block {
  const get = (_target: Block, key: string | symbol): unknown => {
    if (key === PATH) return path.join('.');
    if (key === Symbol.toPrimitive) return () => path.join('.');
    // Attributes are in snake case. Anything else, such as `toJSON`, is asked for by the runtime.
    if (typeof key === 'symbol' || !/^[a-z][a-z0-9_]*$/.test(key)) return undefined;
    const inner = [...path, key];
    run.looked.add(inner.join('.'));
    const given = path.length === 0 ? own(run.given, key) : undefined;
    if (given !== undefined && typeof given !== 'object') return given;
    return inner.join('.') === run.without ? undefined : standIn(inner, run);
  };
  const getOwnPropertyDescriptor = (): PropertyDescriptor => ({ configurable: true, enumerable: true });
  return new Proxy({}, { get, getOwnPropertyDescriptor, ownKeys: () => [PATH] });
}

/** Follows a path for as long as the field spells its members out. */
function follow(field: Field, members: string[], run: Run): { value: Value; depth: number } {
  let [value, depth] = [read(field, standIn([], run)), 0];
  for (const member of members) {
    const [block] = asList(value);
    if (!isObject(block) || !Object.keys(block).includes(member)) break;
    [value, depth] = [block[member], depth + 1];
  }
  return { value, depth };
}

function pathOf(value: Value): string | undefined {
  const [only, ...others] = asList<Json>(value);
  return isObject(only) && others.length === 0 ? (own(only, PATH) as string | undefined) : undefined;
}

function sharedStart(paths: string[]): string[] {
  const [first = [], ...others] = paths.map((path) => path.split('.'));
  const end = first.findIndex((step, index) => others.some((other) => other[index] !== step));
  return end < 0 ? first : first.slice(0, end);
}

/** The dotted paths that a field looks at. Which those are can depend on the attributes that are given. */
export function attributesRead(field: Field, given: Block): string[] {
  const looked = new Set<string>();
  for (const run of [{ looked, given }, { looked }]) read(field, standIn([], run));
  return [...looked].filter((path) => ![...looked].some((other) => other.startsWith(`${path}.`)));
}

export interface Traced {
  /** Empty where the value comes from several of the resource's attributes. */
  attribute: string[];
  /** How many of the members the attribute accounts for. */
  depth: number;
  /** The value is the attribute's own, so any further members are matched by name. Otherwise it is worked out. */
  isCopy: boolean;
}

/** Where a field takes the value under these members from. Undefined if that cannot be told. */
export function traceField(field: Field, members: string[]): Traced | undefined {
  const looked = new Set<string>();
  const whole = follow(field, members, { looked });
  const lacking = [...looked].map((without) => ({
    without,
    ...follow(field, members, { looked: new Set(), without }),
  }));
  const isFound = ({ value, depth }: typeof whole): boolean =>
    pathOf(value) !== undefined || (depth === members.length && asList(value).length > 0);
  // One attribute can switch another off, as `auto_deploy` does `deployment_id`.
  const { value, depth } = isFound(whole) ? whole : (lacking.find(isFound) ?? whole);
  const copied = pathOf(value);
  if (copied !== undefined) return { attribute: copied.split('.').filter(Boolean), depth, isCopy: true };
  if (!isFound(whole)) return undefined;

  const needed = lacking.filter((run) => stableText(run.value) !== stableText(value)).map(({ without }) => without);
  // A function can pass a stand-in over, so all that it has read counts, unless that was for the other members too.
  const sources = (depth === 0 ? [...looked] : needed).filter((path) => path !== 'id');
  const deepest = sources.filter((path) => !sources.some((other) => other.startsWith(`${path}.`)));
  return deepest.length > 0 ? { attribute: sharedStart(deepest), depth, isCopy: false } : undefined;
}
