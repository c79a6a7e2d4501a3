import { itemsOf, type Node, walk } from '../../bundle/syntax/node.ts';
import type { Context } from '../../bundle/template/context.ts';
import { evaluate } from '../../bundle/template/evaluate.ts';
import { isText } from '../../bundle/template/value.ts';

export function callOf(node: Node): [name: string, argument: Node] | undefined {
  const [first, second] = node.kind === 'mapping' ? node.entries : [];
  return first && !second && /^(Ref$|Fn::(?!ForEach::))/.test(first[0]) ? first : undefined;
}

export function callsIn(root: Node | undefined): [name: string, argument: Node][] {
  const calls: [string, Node][] = [];
  if (root) walk(root, (node) => calls.push(...[callOf(node)].filter((call) => call !== undefined)));
  return calls;
}

/** Whether the condition of a `Fn::If` holds. Undefined if that is not known. */
export function holds(argument: Node | undefined, context: Context): boolean | undefined {
  const [condition] = itemsOf(argument);
  const name = condition && evaluate(condition, context);
  return isText(name) ? context.module.decide(name, context) : undefined;
}
