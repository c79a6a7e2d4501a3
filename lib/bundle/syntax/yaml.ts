import { Composer, type CST, isAlias, isMap, isSeq, Lexer, LineCounter, type ParsedNode, Parser } from 'yaml';
import { counted, LIMITS, TOO_DEEP } from '../shared/limits.ts';
import { type Place, type Report, refuse } from '../shared/problems.ts';
import { repeatedKey } from './json.ts';
import { isBlank, itemsOf, list, mapping, type Node, numeral, type Scalar, scalar } from './node.ts';
import { flagIn, integerIn } from './yaml-1-1.ts';

const CORE_TAG = 'tag:yaml.org,2002:';

/** CloudFormation reads YAML 1.1. Dates, and digits with a leading zero, stay text. */
function unquoted(place: Place, text: string): Scalar {
  if (/^(|~|null|Null|NULL)$/.test(text)) return scalar(place, null);
  const flag = flagIn(text);
  if (flag !== undefined) return { ...scalar(place, flag, text), flag };
  const isDecimal = /^[-+]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][-+]?\d+)?$/.test(text);
  const [read, integer] = [isDecimal ? numeral(place, text) : scalar(place, text), integerIn(text)];
  return integer === undefined || String(integer) === text ? read : { ...read, integer };
}

/** `!Sub` is short for `Fn::Sub`. Undefined for YAML's own tags. */
export function functionOfTag(tag: string | undefined): string | undefined {
  if (!tag || tag === '!' || tag.startsWith(CORE_TAG)) return undefined;
  const name = tag.slice(1);
  return /^(Ref|Condition)$|::/.test(name) ? name : `Fn::${name}`;
}

const NO_BREAK_SPACE =
  'this line has a no-break space where YAML needs a plain one, as text copied from a web page does';

/** The parser's own message would not name these causes. */
function refusePasted(text: string, placeAt: PlaceAt): void {
  const fence = text.search(/^```/m);
  if (fence >= 0) refuse(placeAt(fence), 'this is a Markdown code fence; remove the lines with ```');
  const space = text.search(/^ *-?\u00A0|:\u00A0/m);
  if (space >= 0) refuse(placeAt(space), NO_BREAK_SPACE);
}

type PlaceAt = (offset: number) => Place;

/** Drives the parser by hand to stop at the first level too many, before anything recurses into it. */
function* tokensOf(text: string, lines: LineCounter, placeAt: PlaceAt): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) yield token;
    if (parser.stack.length > LIMITS.nesting + 2) refuse(placeAt(parser.offset), TOO_DEEP);
  }
  yield* parser.end();
}

function toNodes(root: ParsedNode | null, placeAt: PlaceAt, report: Report): Node {
  const anchors = new Map<string, { node: Node; size: number; height: number }>();
  let size = 0;
  let aliased = 0;
  let deepest = 0;

  function follow(name: string, place: Place, depth: number): Node {
    const anchor =
      anchors.get(name) ?? refuse(place, 'this alias has no anchor before it; text that starts with "*" needs quotes');
    size += anchor.size;
    aliased += anchor.size;
    deepest = Math.max(deepest, depth + anchor.height);
    if (deepest > LIMITS.nesting) refuse(place, TOO_DEEP);
    if (aliased > LIMITS.aliasedValues) {
      refuse(place, `YAML aliases stand for more than ${counted(LIMITS.aliasedValues)} values, which is the limit`);
    }
    return { ...anchor.node, ...place };
  }

  function entriesOf(pairs: { key: ParsedNode; value: ParsedNode | null }[], depth: number): Map<string, Node> {
    const entries = new Map<string, Node>();
    const merged: Node[] = [];
    for (const pair of pairs) {
      const place = placeAt(pair.key.range[0]);
      const key = convert(pair.key, place, depth);
      if (key.kind !== 'scalar') refuse(place, 'a key must be text; a value that starts with "{" needs quotes');
      const name = isBlank(key) ? String(pair.key) : key.text;
      if (name.startsWith('\u00A0')) refuse(place, NO_BREAK_SPACE);
      const value = convert(pair.value, place, depth);
      const earlier = entries.get(name);
      if (earlier) report(place, repeatedKey(name, earlier));
      if (name === '<<') for (const source of itemsOf(value)) merged.push(source);
      else entries.set(name, value);
    }
    for (const source of merged) {
      if (source.kind !== 'mapping') refuse(source, '"<<" merges mappings only');
      for (const [name, value] of source.entries) if (!entries.has(name)) entries.set(name, value);
    }
    return entries;
  }

  function untagged(parsed: ParsedNode, place: Place, depth: number): Node {
    if (isAlias(parsed)) return follow(parsed.source, place, depth);
    if (isMap(parsed)) return mapping(place, entriesOf(parsed.items, depth + 1));
    if (isSeq(parsed)) {
      const items = parsed.items.map((item) => convert(item, placeAt(item.range?.[0] ?? parsed.range[0]), depth + 1));
      return list(place, items);
    }
    const isTyped = parsed.tag ? /:(int|float|bool|null)$/.test(parsed.tag) : parsed.type === 'PLAIN';
    return isTyped ? unquoted(place, parsed.source) : scalar(place, parsed.source);
  }

  function convert(parsed: ParsedNode | null, place: Place, depth: number): Node {
    if (!parsed) return scalar(place, null);
    const before = { size: size++, deepest };
    deepest = depth;
    const name = functionOfTag(parsed.tag);
    const inner = untagged(parsed, name ? placeAt(parsed.range[0]) : place, depth);
    const node = name ? mapping(place, new Map([[name, inner]])) : inner;
    if (parsed.anchor) anchors.set(parsed.anchor, { node, size: size - before.size, height: deepest - depth });
    deepest = Math.max(deepest, before.deepest);
    return node;
  }

  return convert(root, placeAt(root?.range[0] ?? 0), 0);
}

export function parseYaml(text: string, file: string, report: Report): Node {
  const lines = new LineCounter();
  const placeAt: PlaceAt = (offset) => ({ file, line: lines.linePos(offset).line });
  // The library's own check for repeated keys is quadratic.
  const composer = new Composer({ schema: 'failsafe', uniqueKeys: false, resolveKnownTags: false });
  let root: Node | undefined;
  for (const { errors, contents } of composer.compose(tokensOf(text, lines, placeAt), true, text.length)) {
    // Later errors are mostly echoes of the first. What a message quotes is cut, since it may be a secret.
    const [error] = errors;
    if (error) refusePasted(text, placeAt);
    if (error) refuse(placeAt(error.pos[0]), `invalid YAML: ${error.message.replace(/(?<=\w): .*/s, '')}`);
    const node = toNodes(contents, placeAt, report);
    if (isBlank(node)) continue;
    if (root) refuse(node, 'a second YAML document starts here; a file holds one');
    root = node;
  }
  return root ?? scalar(placeAt(0), null);
}
