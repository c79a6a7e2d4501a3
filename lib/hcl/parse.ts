import type { Node } from 'web-tree-sitter';
import { LIMITS } from '../bundle/shared/limits.ts';
import { Problems, quoted, refuse, topOf } from '../bundle/shared/problems.ts';
import type { Grammar } from './grammar.ts';
import { readHeredoc, readQuoted } from './strings.ts';
import type { Attribute, Block, Body, Entry, Expression, Form, SourceFile, Span } from './syntax.ts';
import { attributeOf, placeOf, textOf } from './syntax.ts';

const childrenOf = (node: Node): Node[] => node.children.filter(({ type }) => type !== 'comment');

const ofType = (node: Node, type: string): Node[] => node.children.filter((child) => child.type === type);

/** Turns the grammar's tree into the syntax of `syntax.ts`. */
class Reader {
  private depth = 0;

  constructor(private readonly file: SourceFile) {}

  body(node: Node | undefined): Body {
    const body: Body = { attributes: [], blocks: [] };
    const names = new Set<string>();
    for (const child of node ? childrenOf(node) : []) {
      if (child.type === 'block') body.blocks.push(this.nested(child, () => this.block(child)));
      if (child.type !== 'attribute') continue;
      const attribute = this.attribute(child);
      const first = names.has(attribute.name) && attributeOf(body, attribute.name);
      if (first) refuse(placeOf(attribute), `${quoted(first.name)} is already set on line ${placeOf(first).line}`);
      names.add(attribute.name);
      body.attributes.push(attribute);
    }
    return body;
  }

  private span({ startIndex, endIndex }: Node): Span {
    return { file: this.file, start: startIndex, end: endIndex };
  }

  private text(node: Node | undefined): string {
    return node ? textOf(this.span(node)) : '';
  }

  private nested<T>(node: Node, read: () => T, levels = 1): T {
    this.depth += levels;
    if (this.depth > LIMITS.evaluationDepth)
      refuse(placeOf(this.span(node)), `this is nested more than ${LIMITS.evaluationDepth} deep, which is the limit`);
    const result = read();
    this.depth -= levels;
    return result;
  }

  private attribute(node: Node): Attribute {
    const [name, , value] = childrenOf(node) as [Node, Node, Node];
    return { ...this.span(node), name: this.text(name), value: this.expression(value) };
  }

  private block(node: Node): Block {
    const children = childrenOf(node);
    const opening = children.findIndex(({ type }) => type === 'block_start');
    const [type = '', ...labels] = children
      .slice(0, opening)
      .map((it) => (it.type === 'string_lit' ? readQuoted(this.text(it).slice(1, -1)) : this.text(it)));
    const open = children[opening]?.startIndex ?? 0;
    return { ...this.span(node), type, labels, open, ...this.body(ofType(node, 'body')[0]) };
  }

  private expression(node: Node): Expression {
    return this.term(childrenOf(node));
  }

  private expressionsIn(node: Node): Expression[] {
    return ofType(node, 'expression').map((child) => this.expression(child));
  }

  /** The grammar gives `(a).b[0]` as a flat row of nodes. */
  term(nodes: Node[]): Expression {
    const [first, inner, closing] = nodes as [Node, Node, Node];
    const isWrapped = first.type === '(';
    const read = (): Expression => {
      const head = isWrapped
        ? { ...this.expression(inner), start: first.startIndex, end: closing.endIndex }
        : { ...this.form(first), ...this.span(first) };
      return this.steps(head, nodes.slice(isWrapped ? 3 : 1));
    };
    return this.nested(first, read, nodes.length);
  }

  private steps(head: Expression, steps: Node[]): Expression {
    return steps.reduce((of, step) => ({ ...this.step(of, step), ...this.span(step), start: of.start }), head);
  }

  private splat(of: Expression, node: Node): Form {
    const steps = childrenOf(node).slice(1);
    // After the older `.*`, an index applies to the result and not to each member.
    if (node.type === 'attr_splat' && ofType(node, 'index').length > 0)
      return { kind: 'other', inner: [of, ...this.within(node)] };
    const read = (): Expression => this.steps({ ...this.span(node), kind: 'name', name: '*' }, steps);
    return { kind: 'splat', of, each: this.nested(node, read, steps.length) };
  }

  private step(of: Expression, node: Node): Form {
    if (node.type === 'splat') return this.splat(of, childrenOf(node)[0] as Node);
    const [computed] = this.within(node);
    const name = this.text(node.type === 'get_attr' ? childrenOf(node)[1] : node).replace(/^\.\s*/, '');
    return { kind: 'member', of, key: computed ?? { ...this.span(node), kind: 'literal', value: name } };
  }

  /** The outermost expressions under a node. */
  private within(node: Node): Expression[] {
    const read = (child: Node): Expression[] =>
      child.type === 'expression' ? [this.expression(child)] : this.within(child);
    return this.nested(node, () => node.namedChildren.flatMap(read));
  }

  private form(node: Node): Form {
    switch (node.type) {
      case 'literal_value':
      case 'collection_value':
      case 'template_expr':
      case 'for_expr':
      case 'operation':
        return this.form(childrenOf(node)[0] as Node);
      case 'numeric_lit':
        return { kind: 'literal', value: Number(this.text(node)) };
      case 'bool_lit':
      case 'null_lit':
        return { kind: 'literal', value: JSON.parse(this.text(node)) };
      case 'string_lit':
      case 'quoted_template':
      case 'heredoc_template':
        return this.template(node);
      case 'variable_expr':
        return { kind: 'name', name: this.text(node) };
      case 'tuple':
        return { kind: 'tuple', items: this.expressionsIn(node) };
      case 'object':
        return { kind: 'object', entries: ofType(node, 'object_elem').map((child) => this.entry(child)) };
      case 'function_call':
        return this.call(node);
      case 'conditional':
        return this.conditional(node);
      case 'unary_operation':
      case 'binary_operation':
        return this.operation(node);
      case 'for_tuple_expr':
      case 'for_object_expr':
        return this.loop(node);
      default:
        return { kind: 'other', inner: this.within(node) };
    }
  }

  private entry(node: Node): Entry {
    const [written, value] = this.expressionsIn(node) as [Expression, Expression];
    const isBare = /^[\p{ID_Start}_][\p{ID_Continue}-]*$/u.test(textOf(written));
    const key: Expression = isBare ? { ...written, kind: 'literal', value: textOf(written) } : written;
    return { ...this.span(node), key, value };
  }

  private call(node: Node): Form {
    const args = this.within(node);
    const isSpread = ofType(node, 'function_arguments').some((child) => ofType(child, 'ellipsis').length > 0);
    return isSpread ? { kind: 'other', inner: args } : { kind: 'call', name: this.text(childrenOf(node)[0]), args };
  }

  /** The grammar groups `a ? b : c ? d : e` from the left, and HCL from the right. */
  private conditional(node: Node): Form {
    const row = (at: Node): Expression[] => {
      const [first, ...rest] = ofType(at, 'expression') as [Node, Node, Node];
      const inner = ofType(first, 'conditional')[0];
      const head = inner ? this.nested(inner, () => row(inner)) : [this.expression(first)];
      return [...head, ...rest.map((child) => this.expression(child))];
    };
    const grouped = (expressions: Expression[]): Expression => {
      const [condition, yes, ...rest] = expressions as [Expression, Expression | undefined];
      if (!yes) return condition;
      const no = grouped(rest);
      return { kind: 'conditional', condition, yes, no, file: this.file, start: condition.start, end: no.end };
    };
    return grouped(row(node));
  }

  private operation(node: Node): Form {
    const children = childrenOf(node);
    const at = children.findIndex(({ isNamed, type }) => !isNamed && type !== '(' && type !== ')');
    const operands = [children.slice(0, at), children.slice(at + 1)].flatMap((side) =>
      side.length > 0 ? [this.term(side)] : [],
    );
    const [operator, [only, second]] = [children[at]?.type ?? '', operands];
    const isNegative = operator === '-' && !second && only?.kind === 'literal' && typeof only.value === 'number';
    return isNegative ? { kind: 'literal', value: -Number(only.value) } : { kind: 'operation', operator, operands };
  }

  private loop(node: Node): Form {
    if (ofType(node, 'ellipsis').length > 0) return { kind: 'other', inner: this.within(node) };
    const [intro] = ofType(node, 'for_intro') as [Node];
    const [value, key] = this.expressionsIn(node).reverse() as [Expression, Expression | undefined];
    const [collection] = this.expressionsIn(intro) as [Expression];
    const [condition] = ofType(node, 'for_cond').flatMap((child) => this.expressionsIn(child));
    const names = ofType(intro, 'identifier').map((child) => this.text(child));
    return { kind: 'for', names, collection, key, value, condition };
  }

  /** The grammar leaves white space out of a string's nodes, so its text is what lies between the interpolations. */
  private template(node: Node): Form {
    const { text } = this.file;
    const holes = ofType(node, 'template_interpolation');
    const inner = this.within(node);
    const isPlain = (hole: Node): boolean =>
      ofType(hole, 'strip_marker').length === 0 && text[hole.startIndex - 1] !== '$';
    if (ofType(node, 'template_directive').length > 0 || inner.length !== holes.length || !holes.every(isPlain))
      return { kind: 'other', inner };

    const isHeredoc = node.type === 'heredoc_template';
    const start = isHeredoc ? text.indexOf('\n', node.startIndex) + 1 : node.startIndex + 1;
    const end = isHeredoc ? text.lastIndexOf('\n', node.endIndex - 1) + 1 : node.endIndex - 1;
    const written = [start, ...holes.map(({ endIndex }) => endIndex)].map((from, index) =>
      text.slice(from, holes[index]?.startIndex ?? end),
    );
    if (!isHeredoc && written.some((piece) => piece.includes('\n')))
      refuse(placeOf(this.span(node)), 'invalid HCL: this line has no closing quote');
    const pieces = isHeredoc ? readHeredoc(written, text.startsWith('<<-', node.startIndex)) : written.map(readQuoted);
    if (holes.length === 0) return { kind: 'literal', value: pieces.join('') };
    const parts = pieces.flatMap((piece, index) => [piece, inner[index] ?? '']).filter((part) => part !== '');
    return { kind: 'template', parts };
  }
}

/** A file in HCL's own syntax. */
export const parseHcl = (grammar: Grammar, file: SourceFile): Body =>
  grammar(file, (root) => {
    if (ofType(root, 'object').length > 0) refuse(topOf(file.path), 'this is JSON, so its name must end in .json');
    return new Reader(file).body(ofType(root, 'body')[0]);
  });

/** The JSON object that a heredoc holds, if it holds one. JSON is HCL too, and so are the interpolations in its strings. */
export function parseHeredocJson(grammar: Grammar, heredoc: Expression): Expression | undefined {
  const [text, file] = [textOf(heredoc), { ...heredoc.file, isJson: true as const }];
  if (!/^<<.*\r?\n\s*\{/.test(text)) return undefined;
  const part = { start: heredoc.start + text.indexOf('{'), end: heredoc.start + text.lastIndexOf('\n') };
  const read = (root: Node): Expression | undefined =>
    ofType(root, 'object').map((object) => new Reader(file).term([object]))[0];
  return new Problems().attempt(() => grammar(file, read, part));
}
