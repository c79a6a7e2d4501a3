import {
  type Document,
  isAlias,
  isCollection,
  isMap,
  isPair,
  isScalar,
  isSeq,
  type Pair,
  type ParsedNode,
  parseAllDocuments,
  visit,
  type YAMLMap,
  type YAMLSeq,
} from 'yaml';
import { BundleError, ignore } from '../../bundle/shared/problems.ts';
import { parseJson } from '../../bundle/syntax/json.ts';
import { functionOfTag } from '../../bundle/syntax/yaml.ts';
import type { Layout } from './render.ts';
import type { Path } from './step.ts';

// Where each value of a YAML or JSON file stands in its text. The bundle's parser keeps only lines.

export type Entry = Pair<ParsedNode, ParsedNode | null>;
export type Collection = YAMLMap.Parsed | YAMLSeq.Parsed;

/** As far along a path as the file goes. */
export interface Found {
  node: ParsedNode | null;
  /** What is left of the path. */
  rest: Path;
  holder?: { collection: Collection; index: number };
  /** The path has gone into the node's tag, as `Fn::Sub` goes into `!Sub`, so the tag is no part of the value. */
  isArgument?: boolean;
  /** The mapping that has this key only through `<<`. */
  mergedInto?: YAMLMap.Parsed;
}

const isEmpty = (node: ParsedNode | null): boolean => !node || (node.range[0] === node.range[1] && !node.tag);

function isJson(text: string): boolean {
  try {
    parseJson(text, '', ignore);
    return true;
  } catch (error) {
    if (error instanceof BundleError) return false;
    throw error;
  }
}

/** JSON is YAML once its comments and tabs are spaces, and all stays where it was. */
const asYaml = (json: string): string =>
  json.replace(/"(?:[^"\\]|\\.)*"|\/\/.*|\/\*[\s\S]*?\*\/|[^\S\n]/g, (found) =>
    found.startsWith('"') ? found : found.replace(/[^\n]/g, ' '),
  );

/** A text with `\n` for line ends, which the bundle's parser has accepted. */
export class Positions {
  readonly layout: Layout;
  private readonly document: Document;

  constructor(readonly text: string) {
    const json = isJson(text);
    const options = { schema: 'failsafe', uniqueKeys: false, resolveKnownTags: false, keepSourceTokens: true };
    const documents = parseAllDocuments(json ? asYaml(text) : text, options);
    const document = documents.find(({ contents }) => isCollection(contents));
    if (!document) throw new Error('The text holds neither a mapping nor a list.');
    this.document = document;
    this.layout = json ? this.jsonLayout() : this.yamlLayout();
  }

  find(path: Path): Found {
    let found: Found = { node: this.document.contents as ParsedNode, rest: path };
    for (;;) {
      const { node, rest: left, isArgument } = found;
      const [key, ...rest] = left;
      if (key === undefined) return found;
      const name = !isArgument && functionOfTag(node?.tag);
      const next = isAlias(node)
        ? { ...this.anchorOf(node), rest: left }
        : name
          ? name === key && { ...found, rest, isArgument: true }
          : this.inside(node, key, rest);
      if (!next) return found;
      found = next;
    }
  }

  /** Where the value of an alias is written. */
  anchorOf(alias: ParsedNode): Found {
    const node = isAlias(alias) ? (alias.resolve(this.document) as ParsedNode) : alias;
    let holder: Found['holder'];
    visit(this.document, {
      Collection(_, collection) {
        const index = collection.items.findIndex((item) => (isPair(item) ? item.value : item) === node);
        if (index >= 0) holder = { collection: collection as Collection, index };
      },
    });
    return { node, rest: [], holder };
  }

  /** With its tag, unless that is to stay. */
  startOf(item: ParsedNode | Entry, withTag = true): number {
    if (isPair(item)) return this.startOf(item.key);
    const [start] = item.range;
    return withTag && item.tag && functionOfTag(item.tag) ? this.text.lastIndexOf(item.tag, start) : start;
  }

  /** After its last character. The parser's own end can lie beyond comments and blank lines. */
  endOf(item: ParsedNode | Entry): number {
    if (isPair(item)) return isEmpty(item.value) ? this.afterColon(item) : this.endOf(item.value as ParsedNode);
    const last = isCollection(item) && !item.flow && item.items.at(-1);
    if (last) return this.endOf(last);
    const [start, end] = item.range;
    return start + this.text.slice(start, end).trimEnd().length;
  }

  afterColon({ key, srcToken }: Entry): number {
    const colon = srcToken?.sep?.find(({ type }) => type === 'map-value-ind');
    return colon ? colon.offset + 1 : key.range[1];
  }

  /** Where each item of a block list has its dash. */
  dashesOf({ srcToken }: Collection): number[] {
    const items = srcToken?.type === 'block-seq' ? srcToken.items : [];
    return items.flatMap(({ start }) => start.find(({ type }) => type === 'seq-item-ind')?.offset ?? []);
  }

  lineStart = (offset: number): number => (offset === 0 ? 0 : this.text.lastIndexOf('\n', offset - 1) + 1);

  lineEnd(offset: number): number {
    const end = this.text.indexOf('\n', offset);
    return end < 0 ? this.text.length : end;
  }

  startsLine = (offset: number): boolean => this.text.slice(this.lineStart(offset), offset).trim() === '';

  /** The indentation of the line that it is on. */
  indentAt = (offset: number): string => /^[ \t]*/.exec(this.text.slice(this.lineStart(offset), offset))?.[0] ?? '';

  /** The spaces that reach its column. */
  paddingTo = (offset: number): string => ' '.repeat(offset - this.lineStart(offset));

  private inside(node: ParsedNode | null, key: Path[number], rest: Path): Found | undefined {
    if (isSeq(node) && typeof key === 'number' && key < node.items.length) {
      return { node: node.items[key] as ParsedNode, rest, holder: { collection: node, index: key } };
    }
    if (!isMap(node)) return undefined;
    const named = (name: unknown): number =>
      node.items.findIndex((pair) => isScalar(pair.key) && pair.key.source === name);
    const index = named(key);
    if (index >= 0) return { node: node.items[index]?.value ?? null, rest, holder: { collection: node, index } };
    const merge = node.items[named('<<')]?.value;
    for (const source of isSeq(merge) ? merge.items : merge ? [merge] : []) {
      const found = this.inside(this.anchorOf(source as ParsedNode).node, key, rest);
      if (found) return { ...found, mergedInto: node };
    }
    return undefined;
  }

  private jsonLayout(): Layout {
    return { isJson: true, unit: /^[ \t]+(?=")/m.exec(this.text)?.[0] ?? '', listIndent: '', usesTags: false };
  }

  private yamlLayout(): Layout {
    const found: Partial<Layout> = {};
    visit(this.document, {
      Pair: (_, pair) => {
        const { key, value } = pair as Entry;
        if (!isCollection(value) || value.flow || !key) return;
        const first = isMap(value) ? value.items[0]?.key.range[0] : this.dashesOf(value)[0];
        const indent = this.paddingTo(first ?? 0).slice(this.paddingTo(key.range[0]).length);
        found[isMap(value) ? 'unit' : 'listIndent'] ??= indent;
      },
    });
    const unit = found.unit || '  ';
    const usesTags = /\s!(Ref|Sub|GetAtt|If)\b/.test(this.text) || !/\b(Ref|Fn::\w+)["']?:/.test(this.text);
    return { isJson: false, unit, listIndent: found.listIndent ?? unit, usesTags };
  }
}
