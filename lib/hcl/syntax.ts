import { lineAt } from '../bundle/syntax/text.ts';
import type { Place } from '../model/problem.ts';

// A parsed Terraform file. Everything in it knows which characters it was read from.

export interface SourceFile {
  /** Relative to the root module, with forward slashes. */
  path: string;
  /** With its own line ends, and without a byte order mark. */
  text: string;
  /** Why it must not be edited. */
  readOnly?: string;
  /** What has been read of it is the JSON inside a heredoc. */
  isJson?: true;
}

export interface Span {
  file: SourceFile;
  start: number;
  end: number;
}

export type Scalar = string | number | boolean | null;

export interface Entry extends Span {
  key: Expression;
  value: Expression;
}

export interface Loop {
  /** The value's name, after the key's if there is one. */
  names: string[];
  collection: Expression;
  /** Only a loop that makes an object has one. */
  key?: Expression;
  value: Expression;
  condition?: Expression;
}

export type Form =
  | { kind: 'literal'; value: Scalar }
  | { kind: 'template'; parts: (string | Expression)[] }
  | { kind: 'tuple'; items: Expression[] }
  | { kind: 'object'; entries: Entry[] }
  | { kind: 'name'; name: string }
  /** Both `a.b` and `a["b"]`. */
  | { kind: 'member'; of: Expression; key: Expression }
  | { kind: 'call'; name: string; args: Expression[] }
  | { kind: 'conditional'; condition: Expression; yes: Expression; no: Expression }
  | { kind: 'operation'; operator: string; operands: Expression[] }
  | ({ kind: 'for' } & Loop)
  /** `a[*].b`, in which `each` is `b` of the name `*`. */
  | { kind: 'splat'; of: Expression; each: Expression }
  /** Template directives and the like, of which only the references matter. */
  | { kind: 'other'; inner: Expression[] };

export type Expression = Span & Form;

export type Collection = Extract<Expression, { kind: 'tuple' | 'object' }>;

export interface Attribute extends Span {
  name: string;
  value: Expression;
}

export interface Body {
  attributes: Attribute[];
  blocks: Block[];
}

export interface Block extends Span, Body {
  type: string;
  labels: string[];
  /** The offset of its opening brace. */
  open: number;
}

export const placeOf = ({ file, start }: Span): Place => ({ file: file.path, line: lineAt(file.text, start) });

export const textOf = ({ file, start, end }: Span): string => file.text.slice(start, end);

export const attributeOf = (body: Body | undefined, name: string): Attribute | undefined =>
  body?.attributes.find((attribute) => attribute.name === name);

export const blocksOf = (body: Body | undefined, type: string): Block[] =>
  body?.blocks.filter((block) => block.type === type) ?? [];

/** The name that a nested block sets, which a `dynamic` block gives as its label. */
export const nameOfBlock = ({ type, labels }: Block): string => (type === 'dynamic' ? (labels[0] ?? type) : type);

export const literalOf = (expression: Expression | undefined): Scalar | undefined =>
  expression?.kind === 'literal' ? expression.value : undefined;

/** The steps of `tags["Owner"]` or `var.size`. Undefined if one of them is computed. */
export function stepsOf(expression: Expression): string[] | undefined {
  if (expression.kind === 'name') return [expression.name];
  if (expression.kind !== 'member' || expression.key.kind !== 'literal') return undefined;
  const before = stepsOf(expression.of);
  return before && [...before, String(expression.key.value)];
}

export function partsOf(expression: Expression): Expression[] {
  switch (expression.kind) {
    case 'literal':
    case 'name':
      return [];
    case 'template':
      return expression.parts.filter((part) => typeof part !== 'string');
    case 'tuple':
      return expression.items;
    case 'object':
      return expression.entries.flatMap(({ key, value }) => [key, value]);
    case 'member':
      return [expression.of, expression.key];
    case 'splat':
      return [expression.of, expression.each];
    case 'call':
      return expression.args;
    case 'conditional':
      return [expression.condition, expression.yes, expression.no];
    case 'operation':
      return expression.operands;
    case 'for':
      return [expression.collection, expression.key ?? [], expression.value, expression.condition ?? []].flat();
    case 'other':
      return expression.inner;
  }
}
