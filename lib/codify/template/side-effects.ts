import type { Node } from '../../bundle/syntax/node.ts';
import type { Target } from '../../bundle/target.ts';
import type { Context } from '../../bundle/template/context.ts';
import { evaluate } from '../../bundle/template/evaluate.ts';
import { sketchOf, type Value } from '../../bundle/template/value.ts';
import { digestOf, type Json } from '../../model/json.ts';
import { callsIn, holds } from './calls.ts';
import type { Source } from './source.ts';

// What else an edit changes. A loop, an anchor or a module can give one text to many resources.

function plain(value: Value): Json {
  if (value.kind === 'list') return value.items.map(plain);
  if (value.kind === 'mapping') return [...value.entries].map(([key, member]) => [key, plain(member)]);
  return value.kind === 'nothing' ? null : sketchOf(value);
}

/** Where a condition is not decided, either branch can be the one, so the text counts too. */
function digestOfEntry(node: Node, context: Context): string {
  const isOpen = callsIn(node).some(([name, argument]) => name === 'Fn::If' && holds(argument, context) === undefined);
  return digestOf([plain(evaluate(node, context)), isOpen && plain(node)]);
}

function digestsIn(source: Source, target: Target): Map<string, string> {
  const main = source.mainModule(target);
  const resources = source.declarations(target).filter(({ resource }) => resource.role !== 'module');
  const entries = [
    ...resources.map(({ resource: { logicalId, node }, context }) => ({ name: logicalId, node, context })),
    ...[...main.outputs.values()].map(({ key, node, bindings }) => ({
      name: `the output ${key}`,
      node,
      context: source.contextOf(main, bindings, target),
    })),
  ];
  return new Map(entries.map(({ name, node, context }) => [name, digestOfEntry(node, context)]));
}

/** For each of the bundle's environments, the resources and outputs that differ. */
export function changedBetween(before: Source, after: Source): string[][] {
  return before.targets.map((target, at) => {
    const [was, is] = [digestsIn(before, target), digestsIn(after, after.targets[at] ?? target)];
    return [...new Set([...was.keys(), ...is.keys()])].filter((name) => was.get(name) !== is.get(name));
  });
}
