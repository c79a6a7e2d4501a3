import type { JsonObject } from '../model/json.ts';
import { type Evaluator, type Scope, withNames } from './evaluate.ts';
import { attributeOf, type Block, blocksOf, nameOfBlock, stepsOf } from './syntax.ts';
import { mapOf, membersOf, outlineOf, plainOf, unknown, type Value } from './value.ts';

/** A block with the values that it has in one instance. */
export interface Filled {
  block: Block;
  attributes: Map<string, Value>;
  blocks: Map<string, Filled[]>;
  /** What decides how many blocks its `dynamic` blocks make. */
  repeats: Value[];
  /** It is the `content` of a `dynamic` block, or inside one. */
  isGenerated: boolean;
}

/** These say how many instances there are, or name other blocks without using their values. */
const WITHOUT_VALUE = ['count', 'for_each', 'provider', 'providers', 'depends_on', 'lifecycle'];

/** What a `dynamic` block runs over, and the scope of each turn. */
function turnsOf(evaluator: Evaluator, dynamic: Block, scope: Scope): { over: Value; scopes: Scope[] } {
  const [each, iterator] = ['for_each', 'iterator'].map((name) => attributeOf(dynamic, name)?.value);
  const collection = each ? evaluator.evaluate(each, scope) : unknown();
  const name = (iterator && stepsOf(iterator)?.[0]) ?? nameOfBlock(dynamic);
  const members = membersOf(collection);
  const scopes = (members ?? [[unknown(), unknown()]]).map(([key, value]) =>
    withNames(scope, [[name, mapOf(Object.entries({ key, value }))]]),
  );
  return { over: members ? outlineOf(collection) : collection, scopes };
}

export function fill(evaluator: Evaluator, block: Block, scope: Scope, isGenerated = false): Filled {
  evaluator.spend(block);
  const filled: Filled = { block, attributes: new Map(), blocks: new Map(), repeats: [], isGenerated };
  const isMeta = (name: string): boolean => block.labels.length > 0 && WITHOUT_VALUE.includes(name);
  for (const { name, value } of block.attributes)
    if (!isMeta(name)) filled.attributes.set(name, evaluator.evaluate(value, scope));
  for (const inner of block.blocks.filter(({ type }) => !isMeta(type))) {
    const made = filled.blocks.get(nameOfBlock(inner)) ?? [];
    filled.blocks.set(nameOfBlock(inner), made);
    if (inner.type !== 'dynamic') {
      made.push(fill(evaluator, inner, scope, isGenerated));
      continue;
    }
    const { over, scopes } = turnsOf(evaluator, inner, scope);
    filled.repeats.push(over);
    for (const turn of scopes) made.push(fill(evaluator, blocksOf(inner, 'content')[0] ?? inner, turn, true));
  }
  return filled;
}

export const valuesIn = ({ attributes, blocks, repeats }: Filled): Value[] => [
  ...attributes.values(),
  ...repeats,
  ...[...blocks.values()].flat().flatMap(valuesIn),
];

/** As a state would have it, but only with what the source sets. */
export const plainBody = ({ attributes, blocks }: Filled): JsonObject =>
  Object.fromEntries([
    ...[...attributes].map(([name, value]) => [name, plainOf(value)]),
    ...[...blocks].map(([name, made]) => [name, made.map(plainBody)]),
  ]);

/** As an expression that refers to the block sees it. */
export const membersIn = ({ attributes, blocks }: Filled): [string, Value][] => [
  ...attributes,
  ...[...blocks].map(([name, made]): [string, Value] => {
    const items = made.map((inner) => ({ ...mapOf(membersIn(inner)), others: () => unknown() }));
    return [name, { kind: 'list', items, from: [] }];
  }),
];
