import { isBlank, itemsOf, member, type Node, textOf } from '../../bundle/syntax/node.ts';
import type { Context } from '../../bundle/template/context.ts';
import { evaluate } from '../../bundle/template/evaluate.ts';
import { isPresent } from '../../bundle/template/value.ts';
import { isObject, own, parseIfJson } from '../../model/json.ts';
import type { Place } from '../../model/problem.ts';
import { callOf, callsIn, holds } from './calls.ts';
import type { Declaration, Source } from './source.ts';
import type { Path, Step } from './step.ts';
import { subWith } from './sub.ts';
import { Uncertain } from './uncertain.ts';

// From a value of a resource's properties, through the functions that give it, to the text that has it.

/** A step, in terms of a file. */
export interface Traced {
  step: Step;
  place: Place;
  /** What leads there, such as `the parameter Size`. Such a place must be this environment's alone. */
  via?: string;
}

interface Cursor {
  node: Node;
  path: Path;
  context: Context;
  via?: string;
}

const NO_VALUE = 'AWS::NoValue';

function pathTo(wanted: Node, from: Node): Path | undefined {
  if (from === wanted) return [];
  for (const [key, child] of from.kind === 'scalar' ? [] : from.kind === 'list' ? from.items.entries() : from.entries) {
    const path = pathTo(wanted, child);
    if (path) return [key, ...path];
  }
  return undefined;
}

function cursorAt({ resource: { node }, context }: Declaration): Cursor {
  return { node, context, path: ['Resources', ...(pathTo(node, context.module.template.Resources) ?? [])] };
}

const below = (cursor: Cursor, node: Node, ...keys: Path): Cursor => ({
  ...cursor,
  node,
  path: [...cursor.path, ...keys],
});

const landed = ({ node, path, via }: Cursor, step: Step): Traced => ({
  step: { ...step, path: [...path, ...step.path] },
  place: node,
  via,
});

/** The step's path is one of the evaluated properties. Throws `Uncertain`. */
export const trace = (source: Source, declaration: Declaration, step: Step): Traced =>
  follow(source, cursorAt(declaration), { ...step, path: ['Properties', ...step.path] });

function follow(source: Source, cursor: Cursor, step: Step): Traced {
  const { node, context } = cursor;
  const [key, ...path] = step.path;
  const call = callOf(node);
  if (step.kind === 'remove' && key === undefined) return removal(cursor, step);
  if (call) return throughCall(source, cursor, call, step);
  if (node.kind === 'scalar' && node.text.includes('{{resolve:')) {
    throw new Uncertain(node, 'Its value comes from a dynamic reference, so change it where it is stored.');
  }
  if (key === undefined) {
    if (callsIn(node).length > 0)
      throw new Uncertain(node, 'The whole value would have to go, with the functions in it.');
    return landed(cursor, step);
  }
  if (node.kind === 'scalar' && (isBlank(node) || isObject(parseIfJson(node.text)))) return landed(cursor, step);
  if (typeof key === 'string') {
    const child = member(node, key);
    return child ? follow(source, below(cursor, child, key), { ...step, path }) : landed(cursor, step);
  }
  if (node.kind !== 'list') {
    // One value can stand for a list of one.
    if (step.kind === 'insert' && path.length === 0) throw new Uncertain(node, 'It is not written as a list.');
    return follow(source, cursor, { ...step, path });
  }
  const positions = node.items.flatMap((item, index) => (isPresent(evaluate(item, context)) ? index : []));
  const index = positions[key] ?? node.items.length;
  const item = node.items[index];
  if (!item || (step.kind === 'insert' && path.length === 0))
    return landed(cursor, { ...step, path: [index, ...path] });
  return follow(source, below(cursor, item, index), { ...step, path });
}

function removal(cursor: Cursor, step: Step): Traced {
  const [name] = callOf(cursor.node) ?? [];
  if (name === 'Fn::If') return removal(branchOf(cursor), step);
  if (cursor.path.at(-2) === 'Fn::If') return landed(cursor, { kind: 'set', path: [], value: { Ref: NO_VALUE } });
  const varies = name === 'Ref' || callsIn(cursor.node).some(([inner]) => /^Fn::(If|FindInMap)$/.test(inner));
  return landed({ ...cursor, via: cursor.via ?? (varies ? 'a function' : undefined) }, step);
}

function throughCall(source: Source, cursor: Cursor, [name, argument]: [string, Node], step: Step): Traced {
  const { node, context } = cursor;
  if (name === 'Fn::If') return follow(source, branchOf(cursor), step);
  if (name === 'Fn::FindInMap') return follow(source, mappingEntry(source, cursor, argument), step);
  if (name === 'Fn::ToJsonString' && step.path.length > 0) return follow(source, below(cursor, argument, name), step);
  const referred = name === 'Ref' ? textOf(argument) : undefined;
  if (referred === NO_VALUE) return landed(cursor, step);
  if (referred && context.module.parameters.has(referred) && !context.bindings.has(referred)) {
    return throughParameter(source, cursor, referred, step);
  }
  if (name === 'Fn::Sub' && step.kind === 'set' && step.path.length === 0 && typeof step.value === 'string') {
    const value = subWith(argument, step.value, context);
    const path = argument.kind === 'list' ? [name, 0] : [name];
    if (value !== undefined) return landed(cursor, { kind: 'set', path, value });
  }
  throw new Uncertain(node, `Its value comes from ${referred ? `a Ref to ${referred}` : name}.`);
}

const GIVE_PARAMETERS = "that the source does not have. Give the stack's parameters with -p.";

function branchOf(cursor: Cursor): Cursor {
  const { node, context } = cursor;
  const items = itemsOf(member(node, 'Fn::If'));
  const isTrue = holds(member(node, 'Fn::If'), context);
  const [condition, branch] = [`the condition ${textOf(items[0])}`, items[isTrue ? 1 : 2]];
  if (isTrue === undefined || !branch)
    throw new Uncertain(node, `It depends on ${condition}, which needs a value ${GIVE_PARAMETERS}`);
  return { ...below(cursor, branch, 'Fn::If', isTrue ? 1 : 2), via: `a branch of ${condition}` };
}

function mappingEntry(source: Source, { node, context }: Cursor, argument: Node): Cursor {
  const { file, Mappings } = context.module.template;
  const keys = itemsOf(argument)
    .slice(0, 3)
    .map((key) => evaluate(key, context));
  const path = keys.flatMap((key) => (key.kind === 'scalar' && !key.secret ? key.text : []));
  if (path.length < 3) throw new Uncertain(node, `It comes from a mapping, by a key ${GIVE_PARAMETERS}`);
  const [via, entry] = [`the mapping ${path.join('.')}`, path.reduce<Node | undefined>(member, Mappings)];
  if (!entry) throw new Uncertain(node, `It comes from the default of ${via}.`);
  const uses = callsIn(source.rootOf(file)).filter(
    ([name, other]) => name === 'Fn::FindInMap' && path.every((key, at) => (textOf(itemsOf(other)[at]) ?? key) === key),
  );
  if (uses.length > 1) throw new Uncertain(entry, `Its value comes from ${via}, which other values may use too.`);
  return { node: entry, path: ['Mappings', ...path], context, via };
}

function usesOf(parameter: string, root: Node | undefined): number {
  const inSub = (argument: Node): number =>
    (textOf(itemsOf(argument)[0]) ?? '')
      .split(/\$\{\s*([^{}]*?)\s*\}/)
      .filter((piece, at) => at % 2 && piece === parameter).length;
  return callsIn(root).reduce(
    (uses, [name, argument]) =>
      uses + (name === 'Fn::Sub' ? inSub(argument) : Number(name === 'Ref' && textOf(argument) === parameter)),
    0,
  );
}

function throughParameter(source: Source, { node, context }: Cursor, name: string, step: Step): Traced {
  const { template, instance } = context.module;
  const { deployment, manifest, targets } = source;
  const via = `the parameter ${name}`;
  const declared = member(template.Parameters, name) ?? node;
  const refused = (why: string): Uncertain => new Uncertain(node, `Its value comes from ${via}, ${why}.`);
  if (textOf(member(declared, 'Type'))?.startsWith('AWS::SSM::Parameter::Value'))
    throw refused('which is read from SSM');
  if (usesOf(name, source.rootOf(template.file)) > 1) throw refused('which other values use too');
  if (step.kind !== 'set' || step.path.length > 0 || typeof step.value === 'object')
    throw refused('which is a list or a document');
  const fallback = member(declared, 'Default');
  const atDefault = fallback && { node: fallback, path: ['Parameters', name, 'Default'], context, via };

  if (instance.parent) {
    const { module, resource } = instance.parent;
    const outer = cursorAt({ resource, context: source.contextOf(module, resource.bindings, targets[0]) });
    const passed = member(member(resource.node, 'Properties'), 'Parameters');
    if (atDefault && !member(passed, name) && !(passed && callOf(passed))) return follow(source, atDefault, step);
    // What the parent passes is as much this resource's own as a literal would be.
    return follow(source, outer, { ...step, path: ['Properties', 'Parameters', name] });
  }
  if (deployment.follows) throw refused("so give it to CloudFormation at the stack's next deployment");
  const path = ['environments', targets[0].environment, 'parameters', name];
  const [environment, listed] = [path.slice(0, 2), path].map((keys) =>
    keys.reduce<Node | undefined>(member, manifest.root),
  );
  if (own(deployment.parameters, name) !== undefined || !(listed ?? fallback))
    throw refused('so give it with -p at the next apply');
  const place = listed ?? (targets.length > 1 ? environment : undefined);
  if (listed?.kind === 'scalar' && listed.text.includes('{{resolve:')) throw refused('which is a dynamic reference');
  return place ? { step: { ...step, path }, place, via } : follow(source, atDefault as Cursor, step);
}
