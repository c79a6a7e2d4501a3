import type { Block } from '../../catalog/terraform.ts';
import { quote } from '../../hcl/strings.ts';
import { isObject, type Json } from '../../model/json.ts';
import { isPolicyDocument } from '../../model/policy-document.ts';
import { documentIn, isBlocks } from './attributes.ts';

// Values as HCL, laid out as `terraform fmt` would. Each gives lines, in which a leading tab is one level of indent.

/** An expression that is written as it is. No value from AWS is ever one. */
export class Code {
  constructor(readonly text: string) {}
}

export type Printable = Json | Code;

const LONGEST_LIST = 80;

/** These would be read as something else than a name. */
const KEYWORDS = ['for', 'if', 'in', 'null', 'true', 'false'];

const indented = (lines: string[]): string[] => lines.map((line) => line && `\t${line}`);

const around = (before: string, lines: string[], after = ''): string[] =>
  lines.map((line, index) => (index === 0 ? before : '') + line + (index === lines.length - 1 ? after : ''));

const separated = (members: string[][]): string[] =>
  members.flatMap((lines, index) => around('', lines, index < members.length - 1 ? ',' : ''));

/** JSON has no escape of eight digits. */
const quoteJson = (text: string): string =>
  quote(text).replace(/\\(?:U([\da-f]{8})|.)/g, (all, code?: string) =>
    code ? String.fromCodePoint(Number.parseInt(code, 16)) : all,
  );

export const printKey = (key: string, isJson = false): string =>
  isJson ? quoteJson(key) : /^[A-Za-z_][\w-]*$/.test(key) && !KEYWORDS.includes(key) ? key : quote(key);

/** The equals signs of neighbouring values of one line stand under one another. */
export function aligned(members: [string, string[]][]): string[] {
  const widthFrom = (index: number, step: number): number => {
    let width = 0;
    for (let at = index; members[at]?.[1].length === 1; at += step)
      width = Math.max(width, members[at]?.[0].length ?? 0);
    return width;
  };
  return members.flatMap(([name, lines], index) =>
    around(`${name.padEnd(Math.max(widthFrom(index, 1), widthFrom(index, -1)))} = `, lines),
  );
}

/** `jsonencode` escapes some characters, which changes a text but not a policy. */
function encodedIn(text: string): Json | undefined {
  const document = documentIn(text);
  return isPolicyDocument(document) || !/[<>&\u2028\u2029]/.test(text) ? document : undefined;
}

export function printValue(value: Printable, isJson = false): string[] {
  if (value instanceof Code) return [value.text];
  if (typeof value === 'string') {
    const document = isJson ? undefined : encodedIn(value);
    return document ? around('jsonencode(', printValue(document), ')') : [isJson ? quoteJson(value) : quote(value)];
  }
  if (Array.isArray(value)) {
    const members = value.map((member) => printValue(member, isJson));
    const line = `[${members.join(', ')}]`;
    if (members.every(({ length }) => length === 1) && line.length <= LONGEST_LIST) return [line];
    return ['[', ...indented(isJson ? separated(members) : members.flatMap((lines) => around('', lines, ','))), ']'];
  }
  if (!isObject(value)) return [JSON.stringify(value)];
  const members = Object.entries(value).flatMap(([key, member]): [string, string[]][] =>
    member === undefined ? [] : [[printKey(key, isJson), printValue(member, isJson)]],
  );
  if (members.length === 0) return ['{}'];
  return [
    '{',
    ...indented(isJson ? separated(members.map(([key, it]) => around(`${key}: `, it))) : aligned(members)),
    '}',
  ];
}

export const printEntry = (key: string, value: Printable, isJson = false): string[] =>
  around(`${printKey(key, isJson)}${isJson ? ':' : ' ='} `, printValue(value, isJson));

/** Attributes come first, and then nested blocks with an empty line before each. */
export function printBlock(header: string, body: Record<string, Printable | undefined>): string[] {
  const members = Object.entries(body).filter((member): member is [string, Printable] => member[1] !== undefined);
  const nestedIn = (value: Printable): Block[] => (!(value instanceof Code) && isBlocks(value) ? value : []);
  const attributes = members.filter(
    ([, value]) => nestedIn(value).length === 0 && !(Array.isArray(value) && value.length === 0),
  );
  const lines = [
    ...aligned(attributes.map(([name, value]) => [name, printValue(value)])),
    ...members.flatMap(([name, value]) => nestedIn(value).flatMap((block) => ['', ...printBlock(name, block)])),
  ];
  return lines.length === 0 ? [`${header} {}`] : [`${header} {`, ...indented(lines.slice(lines[0] ? 0 : 1)), '}'];
}

/** For a message, and for a collection that is written on one line. */
export function printInline(value: Printable, isJson = false): string {
  if (value instanceof Code) return value.text;
  if (Array.isArray(value)) return `[${value.map((member) => printInline(member, isJson)).join(', ')}]`;
  if (isObject(value)) {
    const members = Object.entries(value).flatMap(([key, member]) =>
      member === undefined ? [] : `${printKey(key, isJson)}${isJson ? ':' : ' ='} ${printInline(member, isJson)}`,
    );
    return members.length > 0 ? `{ ${members.join(', ')} }` : '{}';
  }
  const document = typeof value === 'string' && !isJson ? encodedIn(value) : undefined;
  return document ? `jsonencode(${printInline(document)})` : printValue(value, isJson).join('');
}
