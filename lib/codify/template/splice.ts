import { isAlias, isCollection, isMap, isPair, isScalar, isSeq, type ParsedNode, type Scalar } from 'yaml';
import { isObject, type Json, parseIfJson } from '../../model/json.ts';
import { type Collection, type Entry, type Found, Positions } from './positions.ts';
import {
  asListItem,
  blockLines,
  blockPair,
  flowText,
  indented,
  indentUnderKey,
  jsonLines,
  keyText,
  literalLines,
  needsBlock,
  type Quote,
  scalarText,
} from './render.ts';
import type { Path, Step } from './step.ts';

// One step, as the least change of a file's text.

type Splice = [start: number, end: number, text: string];

const QUOTES: Record<string, Quote> = { QUOTE_SINGLE: "'", QUOTE_DOUBLE: '"' };

/** After a member of a list or a mapping in brackets: perhaps a comma, and perhaps a comment, to the end of the line. */
const REST_OF_LINE = /^[ \t]*(,?)[ \t]*(#.*|\/\/.*|\/\*.*\*\/[ \t]*)?$/;

/** The text has `\n` for line ends. Undefined if it has no such place. Keys that are missing on the way are added. */
export function withStep(text: string, step: Step): string | undefined {
  const splices = splicesFor(new Positions(text), step);
  return splices
    ?.toReversed()
    .reduce((edited, [start, end, added]) => edited.slice(0, start) + added + edited.slice(end), text);
}

const nested = (path: Path, value: Json): Json => path.reduceRight<Json>((inner, key) => ({ [key]: inner }), value);

/** They come in the order of the text. */
function splicesFor(at: Positions, step: Step): Splice[] | undefined {
  const reached = at.find(step.kind === 'insert' ? step.path.slice(0, -1) : step.path);
  const [key, ...inner] = reached.rest;
  if (step.kind === 'remove' && key === undefined) return reached.holder && removal(at, reached.holder);
  const found = isAlias(reached.node) ? at.anchorOf(reached.node) : reached;
  const { node } = found;

  const rest = step.kind === 'insert' ? [...reached.rest, ...step.path.slice(-1)] : reached.rest;
  if (isScalar(node) && rest.length > 0 && typeof parseIfJson(node.source) === 'object') {
    const document = withStep(node.source, { ...step, path: rest });
    return document === undefined ? undefined : replacement(at, found, document);
  }
  if (step.kind === 'remove') return undefined;
  if (step.kind === 'insert') {
    return isSeq(node) && key === undefined ? addition(at, found, Number(rest[0]), step.value) : undefined;
  }
  // A key of its own overrides a merged one, and leaves the anchor's other users as they are.
  if (key === undefined && reached.mergedInto) {
    return addition(at, { node: reached.mergedInto, rest: [] }, String(step.path.at(-1)), step.value);
  }
  if (key === undefined) return replacement(at, found, step.value);
  if (isMap(node)) return addition(at, found, String(key), nested(inner, step.value));
  const isBlank = isScalar(node) && node.type === 'PLAIN' && /^(|~|null)$/i.test(node.source);
  return isBlank ? replacement(at, found, nested(rest, step.value)) : undefined;
}

function replacement(at: Positions, found: Found, value: Json): Splice[] | undefined {
  const { node, holder, isArgument } = found;
  if (!node || !holder) return undefined;
  const [start, end] = [at.startOf(node, !isArgument), at.endOf(node)];
  const inFlow = holder.collection.flow === true;
  if (isScalar(node) && end > node.range[0] && typeof value !== 'object') {
    return [[start, end, scalarLike(at, node as Scalar.Parsed, value, inFlow)]];
  }
  if (inFlow || (isCollection(node) && node.flow && node.items.length > 0)) {
    return [[start, end, inBrackets(at, value, at.indentAt(start), node)]];
  }

  const item = holder.collection.items[holder.index];
  if (!isPair(item)) return [[start, end, blockLines(value, at.layout).join(`\n${at.paddingTo(start)}`)]];
  // The old value goes, with its own lines if it has any. A comment beside the key stays.
  const hasOwnLines = end > start && at.startsLine(start);
  const from = hasOwnLines ? at.lineStart(start) - 1 : at.text.slice(0, start).trimEnd().length;
  const to = hasOwnLines ? at.lineEnd(end) : end > start ? end : from;
  if (needsBlock(value, at.layout)) {
    const lines = indented(
      blockLines(value, at.layout),
      at.paddingTo(at.startOf(item)) + indentUnderKey(value, at.layout),
    );
    return [
      [from, to, ''],
      [at.lineEnd(to), at.lineEnd(to), `\n${lines.join('\n')}`],
    ];
  }
  const colon = at.afterColon(item);
  const afterAnchor = Math.min(from, colon + (/^ +&\S+/.exec(at.text.slice(colon, start))?.[0].length ?? 0));
  return [
    [afterAnchor, afterAnchor, ` ${flowText(value, at.layout, false)}`],
    [from, to, ''],
  ];
}

/** In the old one's quotes, or as a block like it. */
function scalarLike(at: Positions, old: Scalar.Parsed, value: string | number | boolean, inFlow: boolean): string {
  const quote = QUOTES[old.type ?? ''] ?? (at.layout.isJson ? '"' : '');
  if (typeof value !== 'string') {
    const wasQuoted = old.type !== 'PLAIN' && /^(-?[\d.]+|true|false)$/i.test(old.source);
    return scalarText(wasQuoted ? String(value) : value, quote, inFlow);
  }
  const [header = '', ...body] = at.text.slice(old.range[0], at.endOf(old)).split('\n');
  if (!old.type?.startsWith('BLOCK')) return scalarText(value, quote, inFlow);
  const [, style, comment = ''] = /^([|>])[-+]?(\s.*)?$/.exec(header) ?? [];
  const [lines, indent] = [literalLines(value), /^ +(?=\S)/m.exec(body.join('\n'))?.[0]];
  if (!lines || !style || !indent) return scalarText(value, '"', false) + comment;
  const indicator = `${lines.length > 1 ? '|' : style}${value.endsWith('\n') ? '' : '-'}`;
  return [indicator + comment, ...indented(lines, indent)].join('\n');
}

const isOnOneLine = (at: Positions, node: ParsedNode): boolean => at.endOf(node) <= at.lineEnd(at.startOf(node));

const isCompact = (at: Positions, node: unknown): boolean =>
  isCollection(node) && node.flow === true && node.items.length > 0 && isOnOneLine(at, node as ParsedNode);

/** For a place inside brackets. JSON that has a line for each member gets that too, unless `like` is on one line. */
function inBrackets(at: Positions, value: Json, indent: string, like: unknown): string {
  const isSpread = at.layout.isJson && at.layout.unit !== '' && !isCompact(at, like);
  return isSpread ? jsonLines(value, at.layout).join(`\n${indent}`) : flowText(value, at.layout);
}

/** With its keys in the order of its neighbour's. */
function orderedLike(neighbour: unknown, value: Json): Json {
  if (!isMap(neighbour) || !isObject(value)) return value;
  const keys = neighbour.items.map(({ key }) => String(key));
  const rank = (key: string): number => (keys.includes(key) ? keys.indexOf(key) : keys.length);
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => rank(a) - rank(b)));
}

/** A member of a list at a position, or an entry of a mapping after its last. */
function addition(at: Positions, found: Found, key: Path[number], given: Json): Splice[] | undefined {
  const collection = found.node as Collection;
  const items: (ParsedNode | Entry)[] = collection.items;
  const last = items.at(-1);
  if (!last) return replacement(at, found, typeof key === 'number' ? [given] : { [key]: given });
  const next = typeof key === 'number' ? items[key] : undefined;
  const value = orderedLike(next ?? last, given);
  if (collection.flow) return additionInBrackets(at, collection, key, value);

  const end = at.lineEnd(at.endOf(last));
  if (typeof key === 'string') {
    const lines = indented(blockPair(key, value, at.layout), at.paddingTo(at.startOf(last)));
    return [[end, end, `\n${lines.join('\n')}`]];
  }
  const dashes = at.dashesOf(collection);
  const like = next ?? last;
  const quote = isScalar(like) && !like.tag ? QUOTES[like.type ?? ''] : undefined;
  const lines =
    quote && typeof value === 'string'
      ? [scalarText(value, quote, false)]
      : isCompact(at, like)
        ? [flowText(value, at.layout)]
        : blockLines(value, at.layout);
  const [dash = 0, before] = [dashes[key] ?? dashes[0], items[key - 1]];
  const added = indented(asListItem(lines), at.paddingTo(dash)).join('\n');
  // After the member before it, since a comment above the next one belongs to that.
  if (before) return [[at.lineEnd(at.endOf(before)), at.lineEnd(at.endOf(before)), `\n${added}`]];
  return [[dash, dash, `${added.trimStart()}\n${at.paddingTo(dash)}`]];
}

function additionInBrackets(at: Positions, collection: Collection, key: Path[number], value: Json): Splice[] {
  const items: (ParsedNode | Entry)[] = collection.items;
  const next = typeof key === 'number' ? items[key] : undefined;
  const neighbour = next ?? (items.at(-1) as ParsedNode | Entry);
  const [start, end] = [at.startOf(neighbour), at.endOf(neighbour)];
  const indent = at.indentAt(start);
  const written = at.startsLine(start) ? inBrackets(at, value, indent, neighbour) : flowText(value, at.layout);
  const member = typeof key === 'string' ? `${keyText(key, at.layout, true)}: ${written}` : written;
  const gap = at.startsLine(start) ? `\n${indent}` : ' ';
  if (next) return [[start, start, `${member},${gap}`]];
  const lineEnd = at.lineEnd(end);
  const [, comma] = (at.startsLine(start) && REST_OF_LINE.exec(at.text.slice(end, lineEnd))) || [];
  if (comma === undefined) return [[end, end, `,${gap}${member}`]];
  return [
    [end, end, comma ? '' : ','],
    [lineEnd, lineEnd, gap + member + comma],
  ];
}

function removal(at: Positions, { collection, index }: NonNullable<Found['holder']>): Splice[] | undefined {
  const items: (ParsedNode | Entry)[] = collection.items;
  const [before, item, next] = [items[index - 1], items[index] as ParsedNode | Entry, items[index + 1]];
  if (!before && !next) {
    const emptied = isMap(collection) ? '{}' : '[]';
    if (collection.flow) return [[collection.range[0], at.endOf(collection), emptied]];
    return replacement(at, { ...at.anchorOf(collection), isArgument: true }, JSON.parse(emptied));
  }
  const dashes = at.dashesOf(collection);
  const [start, end] = [dashes[index] ?? at.startOf(item), at.endOf(item)];
  const lineEnd = at.lineEnd(end);
  const [, comma] = REST_OF_LINE.exec(at.text.slice(end, lineEnd)) ?? [];
  if (at.startsLine(start) && (!collection.flow || comma !== undefined)) {
    const lines: Splice = start === 0 ? [0, lineEnd + 1, ''] : [at.lineStart(start) - 1, lineEnd, ''];
    if (!collection.flow || next || comma || !before) return [lines];
    const lastComma = at.text.indexOf(',', at.endOf(before));
    return [[lastComma, lastComma + 1, ''], lines];
  }
  if (!next) return before && [[at.endOf(before), end, '']];
  // It shares its line with a bracket or a dash, which the next one takes over unless a comment stands between.
  const nextStart = dashes[index + 1] ?? at.startOf(next);
  const hasComment = !collection.flow && at.text.slice(lineEnd, nextStart).includes('#');
  return [hasComment ? [at.text.slice(0, start).trimEnd().length, lineEnd, ''] : [start, nextStart, '']];
}
