import type { SourceFile, Span } from '../../hcl/syntax.ts';

// How a file is laid out, so that what is added looks like its neighbours.

export const lineStart = (text: string, offset: number): number => text.lastIndexOf('\n', offset - 1) + 1;

export const indentAt = (text: string, offset: number): string =>
  /^[ \t]*/.exec(text.slice(lineStart(text, offset), offset + 1))?.[0] ?? '';

export const startsLine = ({ file, start }: Span): boolean =>
  !file.text.slice(lineStart(file.text, start), start).trim();

const TRAILER = /[ \t]*,?(?:[ \t]*\/\*.*?\*\/)*[ \t]*(?:(?:#|\/\/)[^\r\n]*)?(?=\r?\n|$)/y;

/** Where the line ends, if nothing but a comma and comments stand between the offset and that. */
export function lineEndAfter(text: string, offset: number): number | undefined {
  TRAILER.lastIndex = offset;
  return TRAILER.test(text) ? TRAILER.lastIndex : undefined;
}

export const hasOwnLines = (span: Span): boolean =>
  startsLine(span) && lineEndAfter(span.file.text, span.end) !== undefined;

/** The start of the comments that stand directly above a line. */
export function startWithComments(text: string, offset: number): number {
  let start = lineStart(text, offset);
  while (start > 1 && /^[ \t]*(#|\/\/)/.test(text.slice(lineStart(text, start - 1), start)))
    start = lineStart(text, start - 1);
  return start;
}

/** Gives printed lines the file's indent and line ends. The first is put where the caller has indented it. */
export function laidOut({ text }: SourceFile, offset: number, lines: string[], indent: string): string {
  const unit = /^([ \t]+)[\w"]/m.exec(text)?.[1] ?? '  ';
  const next = text.indexOf('\n', offset);
  const lineEnd = text[(next < 0 ? text.lastIndexOf('\n') : next) - 1] === '\r' ? '\r\n' : '\n';
  const widened = (line: string): string => line.replace(/^\t+/, (tabs) => unit.repeat(tabs.length));
  return lines.map((line, index) => (index > 0 && line ? indent : '') + widened(line)).join(lineEnd);
}
