import { type Evaluator, type Scope, withNames } from './evaluate.ts';
import { attributeOf, type Block, type Expression, literalOf } from './syntax.ts';
import { counterOf, keyOf, mapOf, membersOf, outlineOf, scalar, unknown, type Value } from './value.ts';

/** Goes into the value of each of the root module's variables, which a `-var-file` or the environment can override. */
export const OVERRIDABLE: Value = unknown();

export type Key = string | number;

/** One instance of a block. */
export interface Turn {
  /** Left out for a block that is not repeated, and for the turn that stands for those that the source does not tell. */
  key?: Key;
  scope: Scope;
  /** The source does not say that it exists. */
  isDoubtful: boolean;
}

export interface Repetition {
  by?: 'count' | 'for_each';
  /** What decides which instances there are. */
  over: Value[];
  turns: Turn[];
}

/** `enabled ? 1 : 0` never makes a second instance. */
const isSwitch = (count: Expression): boolean =>
  count.kind === 'conditional' && [count.yes, count.no].every((side) => literalOf(side) === 0 || literalOf(side) === 1);

/** The instances of a block. `deployed` are keys that a state is known to have. */
export function repetitionOf(evaluator: Evaluator, block: Block, scope: Scope, deployed: Key[]): Repetition {
  const written = attributeOf(block, 'count') ?? attributeOf(block, 'for_each');
  if (!written) return { over: [], turns: [{ scope, isDoubtful: false }] };
  const by = written.name === 'count' ? 'count' : 'for_each';
  const given = evaluator.evaluate(written.value, scope);
  const turn = (key: Key | undefined, index: Value, value: Value, isDoubtful = false): Turn => {
    const names =
      by === 'count' ? { count: mapOf([['index', index]]) } : { each: mapOf(Object.entries({ key: index, value })) };
    return { key, scope: withNames(scope, Object.entries(names)), isDoubtful };
  };
  if (by === 'count' && isSwitch(written.value))
    return { by, over: [given], turns: [turn(0, scalar(0), unknown(), keyOf(given) !== '1' && !deployed.includes(0))] };

  const members = by === 'count' ? numbered(evaluator, block, given) : keyed(given);
  const turns = (members ?? []).map(([key, index, value]) => turn(key, index, value));
  const over = members && given.kind === 'map' ? outlineOf(given) : given;
  if (!members || counterOf((value) => value === OVERRIDABLE)(over) > 0) {
    const others = deployed.filter((key) => !turns.some((known) => known.key === key));
    turns.push(...others.map((key) => turn(key, scalar(key), unknown())), turn(undefined, unknown(), unknown(), true));
  }
  return { by, over: [over], turns };
}

type Members = [Key, Value, Value][] | undefined;

function numbered(evaluator: Evaluator, block: Block, count: Value): Members {
  const length = Number(keyOf(count));
  if (!Number.isInteger(length) || length < 0) return undefined;
  evaluator.spend(block, length * 10);
  return Array.from({ length }, (_, index) => [index, scalar(index), unknown()]);
}

/** A list can only have come through a variable whose type makes it a set. */
function keyed(collection: Value): Members {
  const members = membersOf(collection.kind === 'list' ? { ...collection, isSet: true } : collection);
  if (!members || members.some(([key]) => keyOf(key) === undefined)) return undefined;
  return members.map(([key, value]) => [keyOf(key) ?? '', key, value]);
}
