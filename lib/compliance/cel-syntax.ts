import { type ASTNode, Environment, type ParseError } from '@marcbachmann/cel-js';
import { RE2JS } from 're2js';
import { messageOf, UserError } from '../model/errors.ts';
import { didYouMean } from '../model/suggest.ts';

export const CEL_LIMITS = {
  characters: 2000,
  depth: 50,
  patternCharacters: 300,
  patternInstructions: 2000,
  /** For one rule on one resource. */
  steps: 100_000,
};

const VARIABLES = ['properties', 'tags', 'resource'];
const RESOURCE_FIELDS = ['type', 'id', 'name'];

export const MACROS = ['all', 'exists', 'exists_one', 'filter', 'map', 'bind'];

/** Only parses and checks types. `cel-evaluate.ts` does the running. */
const checker = new Environment({ homogeneousAggregateLiterals: false, limits: { maxDepth: CEL_LIMITS.depth } })
  .registerVariable('properties', 'map<string, dyn>')
  .registerVariable('tags', 'map<string, string>')
  .registerVariable('resource', 'map<string, string>')
  .registerFunction('matches(string, string): bool', () => false);

function childrenOf(node: ASTNode): ASTNode[] {
  if (node.op === 'value' || node.op === 'id') return [];
  return [node.args].flat(2).filter((child) => typeof child !== 'string');
}

/** Every node, but for the uses of a macro's variable, which could be named like one of ours. */
function nodesOf(node: ASTNode, bound: string[] = []): ASTNode[] {
  if (node.op === 'id' && bound.includes(node.args)) return [];
  if (node.op !== 'rcall' || !MACROS.includes(node.args[0]))
    return [node, ...childrenOf(node).flatMap((child) => nodesOf(child, bound))];
  const [, receiver, [variable, ...body]] = node.args;
  const inner = [...bound, String(variable?.args)];
  return [node, ...nodesOf(receiver, bound), ...body.flatMap((child) => nodesOf(child, inner))];
}

const literalText = (node: ASTNode | undefined): string | undefined =>
  node?.op === 'value' && typeof node.args === 'string' ? node.args : undefined;

/** The member that `a.b`, `a["b"]` or `"b" in a` asks for, and of what. */
function accessOf(node: ASTNode): [ASTNode, string | undefined] | undefined {
  if (node.op === '.') return node.args;
  if (node.op === '[]') return [node.args[0], literalText(node.args[1])];
  return node.op === 'in' ? [node.args[1], literalText(node.args[0])] : undefined;
}

/** The chains of members that start at a variable: `["properties", "RedrivePolicy", "maxReceiveCount"]`. */
function pathsOf(nodes: ASTNode[]): string[][] {
  const pathOf = (node: ASTNode): string[] | undefined => {
    if (node.op === 'id') return nodes.includes(node) ? [node.args] : undefined;
    const [owner, key] = accessOf(node) ?? [];
    const above = owner && pathOf(owner);
    return above && key !== undefined ? [...above, key] : undefined;
  };
  return nodes.map(pathOf).filter((path) => path !== undefined);
}

/** RE2, as CEL has it: no pattern can take more than linear time. */
export function patternOf(text: string): RE2JS {
  const { patternCharacters, patternInstructions } = CEL_LIMITS;
  if (text.length > patternCharacters) throw new Error(`it has over ${patternCharacters} characters`);
  const pattern = RE2JS.compile(text);
  if (pattern.programSize() > patternInstructions) throw new Error('it repeats too much');
  return pattern;
}

function checkNode(node: ASTNode): void {
  // A map that is keyed by maps has a type that doubles in size with each level.
  if (node.op === 'map' && node.args.some(([key]) => key.op !== 'value'))
    throw new UserError('has a map whose keys are not written out; put them in quotes');
  if (node.op !== 'call' && node.op !== 'rcall') return;
  const text = node.args[0] === 'matches' ? literalText(childrenOf(node).at(-1)) : undefined;
  try {
    if (text !== undefined) patternOf(text);
  } catch (error) {
    throw new UserError(`has a pattern that is not usable RE2: ${messageOf(error)}`);
  }
}

function adviceOn({ code, node }: ParseError): string {
  if (code === 'invalid_macro_argument' && node?.op === '[]') return '; write "key" in tags, or has(tags.key)';
  if (code !== 'unknown_variable') return '';
  const name = String(node?.args);
  return didYouMean(name, VARIABLES) || `; did you mean "properties.${name}"?`;
}

function notCel(error: ParseError): UserError {
  const where = error.range ? ` at character ${error.range.start + 1}` : '';
  return new UserError(`is not valid CEL${where}: ${error.summary ?? error.message}${adviceOn(error)}`);
}

export interface Expression {
  tree: ASTNode;
  /** What it reads, as far as that is written out. */
  paths: string[][];
}

function parsed(text: string): ReturnType<Environment['parse']> {
  if (text.length > CEL_LIMITS.characters)
    throw new UserError(`has ${text.length} characters, and the limit is ${CEL_LIMITS.characters}`);
  try {
    return checker.parse(text);
  } catch (error) {
    throw notCel(error as ParseError);
  }
}

/** Throws a `UserError` whose message completes "the expression …". */
export function parseExpression(text: string): Expression {
  const { ast: tree, check } = parsed(text);
  const nodes = nodesOf(tree);
  nodes.forEach(checkNode);
  const { type, error } = check();
  if (error) throw notCel(error as ParseError);
  if (type !== 'bool' && type !== 'dyn')
    throw new UserError(`must be true or false, but gives a value of type ${type}`);
  const paths = pathsOf(nodes);
  for (const [variable, field] of paths) {
    if (variable !== 'resource' || field === undefined || RESOURCE_FIELDS.includes(field)) continue;
    throw new UserError(`reads resource.${field}, but a resource has only ${RESOURCE_FIELDS.join(', ')}`);
  }
  return { tree, paths };
}
