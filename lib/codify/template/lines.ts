import { diffLines } from 'diff';
import type { Edit } from '../edit.ts';

const LINE_END = /\r\r?\n|\r|\n/g;

/** Makes an edit of the text with `\n` for line ends. New lines end as the line that is edited does. */
export function keepingLineEnds(text: string, edit: (plain: string) => string | undefined): string | undefined {
  const plain = text.replace(LINE_END, '\n');
  const edited = edit(plain);
  if (edited === undefined) return undefined;
  const shorter = Math.min(plain.length, edited.length);
  let [head, tail] = [0, 0];
  while (head < shorter && plain[head] === edited[head]) head++;
  while (head + tail < shorter && plain.at(-1 - tail) === edited.at(-1 - tail)) tail++;

  const ends = text.match(LINE_END) ?? [];
  const linesBefore = (offset: number): number => plain.slice(0, offset).split('\n').length - 1;
  const inText = (offset: number): number =>
    offset + ends.slice(0, linesBefore(offset)).join('').length - linesBefore(offset);
  const added = edited
    .slice(head, edited.length - tail)
    .replaceAll('\n', ends[linesBefore(head)] ?? ends.at(-1) ?? '\n');
  return text.slice(0, inText(head)) + added + text.slice(inText(plain.length - tail));
}

/** What turns one text into another, by whole lines. */
export function editsBetween(path: string, before: string, after: string): Edit[] {
  const edits: Edit[] = [];
  let offset = 0;
  for (const { value, added, removed } of diffLines(before, after)) {
    const end = added ? offset : offset + value.length;
    const last = edits.at(-1);
    if ((added || removed) && last?.end === offset)
      Object.assign(last, { end, text: last.text + (added ? value : '') });
    else if (added || removed) edits.push({ path, start: offset, end, text: added ? value : '' });
    offset = end;
  }
  return edits;
}

/** The number that a line had before the edits. For a new line, that of the one above it. */
export function lineBefore(before: string, after: string, line: number): number {
  let [was, is] = [0, 0];
  for (const { count, added, removed } of diffLines(before, after)) {
    if (!removed && is + count >= line) return Math.max(1, was + (added ? 0 : line - is));
    was += added ? 0 : count;
    is += removed ? 0 : count;
  }
  return line;
}
