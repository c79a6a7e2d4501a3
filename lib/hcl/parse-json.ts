import { Problems, refuse } from '../bundle/shared/problems.ts';
import { parseJson } from '../bundle/syntax/json.ts';
import { itemsOf, type Node } from '../bundle/syntax/node.ts';
import { own } from '../model/json.ts';
import type { Grammar } from './grammar.ts';
import { parseHcl } from './parse.ts';
import { type Block, type Body, type Expression, partsOf, type SourceFile, type Span } from './syntax.ts';

// Terraform's JSON syntax. Its spans give no more than the line, and it is never edited.

/** How many labels each type of block has. JSON does not tell other nested blocks from attributes. */
const TOP: Record<string, number> = {
  ...{ resource: 2, data: 2, ephemeral: 2, module: 1, variable: 1, output: 1, provider: 1, check: 1 },
  ...{ locals: 0, terraform: 0, import: 0, moved: 0, removed: 0 },
};
const NESTED: Record<string, number> = { lifecycle: 0, dynamic: 1 };

class JsonReader {
  private readonly lineStarts: number[];

  constructor(
    private readonly grammar: Grammar,
    private readonly file: SourceFile,
  ) {
    this.lineStarts = [0, ...[...file.text.matchAll(/\n/g)].map(({ index }) => index + 1)];
  }

  body(node: Node, types: Record<string, number>, hasTemplates: boolean): Body {
    const body: Body = { attributes: [], blocks: [] };
    for (const [name, value] of this.entries(node)) {
      const labels = own(types, name);
      if (labels !== undefined) body.blocks = body.blocks.concat(this.blocks(value, name, [], labels));
      else body.attributes.push({ ...this.span(value), name, value: this.expression(value, hasTemplates) });
    }
    return body;
  }

  private span({ line }: Node): Span {
    const start = this.lineStarts[line - 1] ?? 0;
    return { file: this.file, start, end: start };
  }

  private entries(node: Node): [string, Node][] {
    if (node.kind !== 'mapping') refuse(node, 'Terraform expects an object here');
    return [...node.entries].filter(([name]) => name !== '//');
  }

  private blocks(node: Node, type: string, labels: string[], count: number): Block[] {
    return itemsOf(node).flatMap((item) => {
      if (labels.length < count)
        return this.entries(item).flatMap(([label, inner]) => this.blocks(inner, type, [...labels, label], count));
      const body = this.body(item, type === 'resource' ? NESTED : {}, type !== 'variable');
      return [{ ...this.span(item), type, labels, open: this.span(item).start, ...body }];
    });
  }

  private expression(node: Node, hasTemplates: boolean): Expression {
    const span = this.span(node);
    const read = (inner: Node): Expression => this.expression(inner, hasTemplates);
    if (node.kind === 'list') return { ...span, kind: 'tuple', items: node.items.map(read) };
    if (node.kind === 'scalar')
      return hasTemplates && /[$%]\{/.test(node.text)
        ? this.template(node, node.text)
        : { ...span, kind: 'literal', value: node.value };
    const entries = [...node.entries].map(([name, value]) => ({
      ...this.span(value),
      key: read({ file: value.file, line: value.line, kind: 'scalar', text: name, value: name }),
      value: read(value),
    }));
    return { ...span, kind: 'object', entries };
  }

  /** A heredoc takes a template without escapes, but adds a line end. */
  private template(node: Node, text: string): Expression {
    const wrapped = { path: this.file.path, text: `value = <<END_OF_TEMPLATE\n${text}\nEND_OF_TEMPLATE\n` };
    const value = new Problems().attempt(() => parseHcl(this.grammar, wrapped))?.attributes[0]?.value;
    if (!value) refuse(node, 'this string has an interpolation that cannot be read');
    const locate = (expression: Expression): void => {
      for (const it of [expression, ...(expression.kind === 'object' ? expression.entries : [])])
        Object.assign(it, this.span(node));
      partsOf(expression).forEach(locate);
    };
    locate(value);
    if (value.kind === 'literal') return { ...value, value: String(value.value).slice(0, -1) };
    if (value.kind !== 'template') return value;
    const last = String(value.parts.at(-1)).slice(0, -1);
    return { ...value, parts: [...value.parts.slice(0, -1), ...(last ? [last] : [])] };
  }
}

/** A `.tf.json` file, or a `.tfvars.json` file, which has only attributes and no templates. */
export function parseJsonBody(grammar: Grammar, file: SourceFile): Body {
  const isValues = file.path.endsWith('.tfvars.json');
  const root = parseJson(file.text, file.path, refuse);
  return new JsonReader(grammar, file).body(root, isValues ? {} : TOP, !isValues);
}
