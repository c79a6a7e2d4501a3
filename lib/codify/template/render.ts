import { flagIn } from '../../bundle/syntax/yaml-1-1.ts';
import { isObject, type Json } from '../../model/json.ts';

// Values as YAML or JSON. The yaml package can only write a whole document, in a layout of its own.

/** How a file is written, so that what is added looks like the rest. */
export interface Layout {
  isJson: boolean;
  /** One level of indentation. */
  unit: string;
  /** What a list's dashes are indented by, beyond its key. */
  listIndent: string;
  /** It writes `!Ref`, and not `Ref:`. */
  usesTags: boolean;
}

export type Quote = '' | "'" | '"';

/** YAML does not allow these as they are, or YAML 1.1 takes them for line ends, or nobody could see them in a review. */
const UNSEEN = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}\u00A0\uFEFF\uFFFD-\uFFFF]/u;

const doubleQuoted = (text: string): string =>
  JSON.stringify(text).replace(
    new RegExp(UNSEEN, 'gu'),
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

/** Whether every reader of YAML, 1.1 or 1.2, takes it for this text without quotes. */
function canBePlain(text: string, inFlow: boolean): boolean {
  if (/^\d+(\.\d+){3}(\/\d+)?$/.test(text)) return true;
  const isWord = /^(null|y|n)$/i.test(text) || flagIn(text.toLowerCase()) !== undefined;
  const isSimple = inFlow ? /^[A-Za-z/][\w./ +=@-]*$/ : /^[A-Za-z/$][\w./ +=@:*(),${}!-]*$/;
  return isSimple.test(text) && !isWord && !/: |[: ]$/.test(text);
}

export function scalarText(value: Json, quote: Quote, inFlow: boolean): string {
  if (typeof value !== 'string') return JSON.stringify(value);
  if (quote === '' && canBePlain(value, inFlow)) return value;
  return quote === "'" && !UNSEEN.test(value) ? `'${value.replaceAll("'", "''")}'` : doubleQuoted(value);
}

/** The lines of a block scalar, if one can hold this text. */
export function literalLines(text: string): string[] | undefined {
  const lines = text.replace(/\n$/, '').split('\n');
  const isFit =
    /^\S/.test(text) && /\S\n?$/.test(text) && !lines.some((line) => UNSEEN.test(line.replaceAll('\t', '')));
  return isFit ? lines : undefined;
}

const entriesOf = (value: Json): [string, Json][] =>
  Object.entries(isObject(value) ? value : {}).filter((entry): entry is [string, Json] => entry[1] !== undefined);

/** `!Ref Queue`, for a reference in a file that writes them so. */
function tagged(value: Json, { usesTags }: Layout): string | undefined {
  const [[name, argument] = [], other] = entriesOf(value);
  if (!usesTags || other || (name !== 'Ref' && name !== 'Fn::GetAtt')) return undefined;
  return `!${name.replace('Fn::', '')} ${[argument].flat().join('.')}`;
}

export const keyText = (key: string, { isJson }: Layout, inFlow: boolean): string =>
  scalarText(key, isJson ? '"' : '', inFlow);

/** On one line. */
export function flowText(value: Json, layout: Layout, inFlow = true): string {
  if (Array.isArray(value)) return `[${value.map((member) => flowText(member, layout)).join(', ')}]`;
  if (!isObject(value)) return scalarText(value, layout.isJson ? '"' : '', inFlow);
  const pairs = entriesOf(value).map(([key, member]) => `${keyText(key, layout, true)}: ${flowText(member, layout)}`);
  return tagged(value, layout) ?? (pairs.length > 0 ? `{ ${pairs.join(', ')} }` : '{}');
}

export const needsBlock = (value: Json, layout: Layout): boolean =>
  Array.isArray(value) ? value.length > 0 : entriesOf(value).length > 0 && !tagged(value, layout);

export const indented = (lines: string[], indent: string): string[] => lines.map((line) => line && indent + line);

export const asListItem = ([first, ...rest]: string[]): string[] => [`- ${first}`, ...indented(rest, '  ')];

/** What stands under a key is indented by this. */
export const indentUnderKey = (value: Json, { unit, listIndent }: Layout): string =>
  Array.isArray(value) ? listIndent : unit;

export function blockPair(key: string, value: Json, layout: Layout): string[] {
  const [name, lines] = [keyText(key, layout, false), blockLines(value, layout)];
  if (!needsBlock(value, layout)) return [`${name}: ${lines[0]}`];
  return [`${name}:`, ...indented(lines, indentUnderKey(value, layout))];
}

/** In YAML's block style, with no indentation of its own. */
export function blockLines(value: Json, layout: Layout): string[] {
  if (!needsBlock(value, layout)) return [flowText(value, layout, false)];
  if (Array.isArray(value)) return value.flatMap((member) => asListItem(blockLines(member, layout)));
  return entriesOf(value).flatMap(([key, member]) => blockPair(key, member, layout));
}

/** As JSON, with a line for each member. */
export function jsonLines(value: Json, layout: Layout): string[] {
  if (!needsBlock(value, layout)) return [flowText(value, layout)];
  const members = Array.isArray(value)
    ? value.map((member) => jsonLines(member, layout).join('\n'))
    : entriesOf(value).map(([key, member]) => `${doubleQuoted(key)}: ${jsonLines(member, layout).join('\n')}`);
  const [open = '', close = ''] = Array.isArray(value) ? '[]' : '{}';
  return [open, ...indented(members.join(',\n').split('\n'), layout.unit), close];
}
