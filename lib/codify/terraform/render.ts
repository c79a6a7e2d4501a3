import type { Block, Collection, Span } from '../../hcl/syntax.ts';
import { textOf } from '../../hcl/syntax.ts';
import { isObject, stableText } from '../../model/json.ts';
import type { Edit } from '../edit.ts';
import { hasOwnLines, indentAt, laidOut, lineEndAfter, lineStart, startsLine, startWithComments } from './layout.ts';
import { aligned, printBlock, printEntry, printInline, printKey, printValue } from './print.ts';
import type { Step } from './step.ts';

// From steps to edits of text. All the steps in one block or collection are laid out together.

type Addition = Extract<Step, { kind: 'add' | 'add-block' }>;

const edit = ({ file }: Span, start: number, end: number, text: string): Edit => ({
  path: file.path,
  start,
  end,
  text,
});

const insert = (at: Span, offset: number, lines: string[], indent: string): Edit =>
  edit(at, offset, offset, laidOut(at.file, offset, lines, indent));

function replacement({ at, value }: Extract<Step, { kind: 'replace' }>): Edit {
  const { text, isJson } = at.file;
  const lines = hasLineOfItsOwn(at) ? printValue(value, isJson) : [printInline(value, isJson)];
  return edit(at, at.start, at.end, laidOut(at.file, at.start, lines, indentAt(text, at.start)));
}

const hasLineOfItsOwn = ({ file, end }: Span): boolean => lineEndAfter(file.text, end) !== undefined;

/** Its lines go. So does an empty line that would be left beside another, or at either end of a block or the file. */
function removal(at: Span): Edit {
  const { text } = at.file;
  if (!hasOwnLines(at)) return edit(at, at.start, at.end + (/^[ \t]*/.exec(text.slice(at.end))?.[0].length ?? 0), '');
  const start = lineStart(text, at.start);
  const end = text.indexOf('\n', lineEndAfter(text, at.end)) + 1 || text.length;
  const above = start > 0 ? lineStart(text, start - 1) : 0;
  const isUnderGap = start > 0 && !text.slice(above, start).trim();
  return edit(at, isUnderGap && /^[ \t]*(\r?\n|[}\]]|$)/.test(text.slice(end)) ? above : start, end, '');
}

/** In the column of the attributes above if it fits. Otherwise an empty line sets it apart, so that they need not move. */
function attributeLines(additions: Addition[], above: (Span & { value: Span }) | undefined, isJson = false): string[] {
  const members = additions.map(({ name = '', value }): [string, string[]] => [
    printKey(name),
    printValue(value, isJson),
  ]);
  const [, lead] = above && !textOf(above).includes('\n') ? (/^([^=]*) =/.exec(textOf(above)) ?? []) : [];
  if (lead === undefined) return aligned(members);
  const fits = members.every(([name, lines]) => name.length <= lead.length || lines.length > 1);
  return fits ? aligned([[lead, ['']], ...members]).slice(1) : ['', ...aligned(members)];
}

function additionsToBlock(block: Block, additions: Addition[], removed: Span[]): Edit[] {
  const { file, open, end } = block;
  const outer = indentAt(file.text, block.start);
  const isInside = (it: Span): boolean => it.file === file && it.start > open && it.end < end && !removed.includes(it);
  const [attributes, blocks] = [block.attributes.filter(isInside), block.blocks.filter(isInside)];
  const newAttributes = additions.filter(({ kind }) => kind === 'add');
  const newBlocks = additions.filter(({ kind }) => kind === 'add-block');
  const linesOf = ({ name = '', value }: Addition): string[] => printBlock(name, isObject(value) ? value : {});
  const deeper = (lines: string[]): string[] => lines.map((line) => line && `\t${line}`);

  if (!file.text.slice(open, end).includes('\n') || [...attributes, ...blocks].some((it) => !startsLine(it))) {
    // A block of one line can hold only one attribute.
    const [, before = '', held = '', after = ''] = /^(\s*)(.*?)(\s*)$/s.exec(file.text.slice(open + 1, end - 1)) ?? [];
    const isEmpty = attributes.length === 0;
    const lines = [...attributeLines(newAttributes, attributes[0]), ...newBlocks.flatMap((it) => ['', ...linesOf(it)])];
    const added = deeper(lines.filter((line, index) => line || index > 0 || !isEmpty));
    const closing = edit(
      block,
      end - 1 - after.length,
      end - 1,
      laidOut(file, open, ['', ...added, ' '], outer).slice(0, -1),
    );
    if (!held) return [{ ...closing, start: open + 1 }];
    const opening = laidOut(file, open, isEmpty && removed.length > 0 ? [''] : ['', '\t'], outer);
    return [edit(block, open + 1, open + 1 + before.length, opening), closing];
  }

  const [first] = [...attributes, ...blocks];
  const indent = first ? indentAt(file.text, first.start) : outer + laidOut(file, open, ['\t'], '');
  const after = (member: Span | undefined): number =>
    lineEndAfter(file.text, member?.end ?? open + 1) ?? member?.end ?? open + 1;
  // Tags and `depends_on` are kept last by custom, and so is `lifecycle`.
  const above = attributes.findLast(({ name }) => !['tags', 'depends_on'].includes(name)) ?? attributes.at(-1);
  const edits =
    newAttributes.length > 0
      ? [insert(block, after(above), ['', ...attributeLines(newAttributes, above)], indent)]
      : [];
  for (const addition of newBlocks) {
    const last = [...attributes, ...blocks.filter(({ type }) => type !== 'lifecycle')]
      .sort((a, b) => a.end - b.end)
      .at(-1);
    const anchor = blocks.findLast(({ type }) => type === addition.name) ?? last;
    if (addition.before) edits.push(insertAbove(addition.before, [...linesOf(addition), '']));
    else edits.push(insert(block, after(anchor), [...(anchor ? ['', ''] : ['']), ...linesOf(addition)], indent));
  }
  return edits;
}

function insertAbove(member: Span, lines: string[]): Edit {
  const [offset, indent] = [
    startWithComments(member.file.text, member.start),
    indentAt(member.file.text, member.start),
  ];
  const text = indent + laidOut(member.file, offset, [...lines, ''], indent);
  return edit(member, offset, offset, text);
}

const commaAfter = ({ file, end }: Span): number | undefined => {
  const found = /^[ \t]*,/.exec(file.text.slice(end, end + 80))?.[0];
  return found ? end + found.length : undefined;
};

function changesToCollection(collection: Collection, additions: Addition[], removed: Span[]): Edit[] {
  const { file } = collection;
  const members: Span[] = collection.kind === 'tuple' ? collection.items : collection.entries;
  const kept = members.filter((member) => !removed.includes(member));
  const [last, [first]] = [kept.at(-1), members];
  const inline = ({ name, value }: Addition): string =>
    name === undefined ? printInline(value, file.isJson) : printInline({ [name]: value }, file.isJson).slice(2, -2);

  if (!first || !members.every(hasOwnLines)) {
    const closing = file.text.lastIndexOf(collection.kind === 'tuple' ? ']' : '}', collection.end);
    const pad = !first && collection.kind === 'object' ? ' ' : '';
    const tail = additions
      .filter(({ before }) => !before)
      .map(inline)
      .join(', ');
    // A member goes with the comma before it, or if it leads, with the one after it.
    const cut = (member: Span): Edit => {
      const index = members.indexOf(member);
      const isLeading = !kept.some(({ start }) => start < member.start);
      const [start, end] = isLeading
        ? [member.start, members[index + 1]?.start ?? commaAfter(member) ?? member.end]
        : [members[index - 1]?.end ?? member.start, member.end];
      return edit(member, start, end, '');
    };
    const offset = last?.end ?? first?.start ?? closing;
    return [
      ...additions.flatMap((it) =>
        it.before ? edit(it.before, it.before.start, it.before.start, `${inline(it)}, `) : [],
      ),
      ...(tail ? [edit(collection, offset, offset, last ? `, ${tail}` : pad + tail + pad)] : []),
      ...removed.map(cut),
    ];
  }

  const hasCommas = collection.kind === 'tuple' || file.isJson || members.some(commaAfter);
  const trails = commaAfter(members.at(-1) ?? first) !== undefined;
  const linesOf = ({ name, value }: Addition, isLast: boolean): string[] => {
    const lines = name === undefined ? printValue(value, file.isJson) : printEntry(name, value, file.isJson);
    return hasCommas && (trails || !isLast) ? lines.with(-1, `${lines.at(-1)},`) : lines;
  };
  const tail = additions.filter(({ before }) => !before);
  const above = collection.kind === 'object' ? collection.entries.find((entry) => entry === last) : undefined;
  const lines = hasCommas ? tail.flatMap((it) => linesOf(it, it === tail.at(-1))) : attributeLines(tail, above);
  const edits = [
    ...additions.flatMap((it) => (it.before ? insertAbove(it.before, linesOf(it, false)) : [])),
    ...removed.map(removal),
  ];
  const comma = last && commaAfter(last);
  if (last && hasCommas && tail.length > 0 && !comma) edits.push(edit(last, last.end, last.end, ','));
  if (last && comma && tail.length === 0 && !trails) edits.push(edit(last, comma - 1, comma, ''));
  const offset = last
    ? (lineEndAfter(file.text, last.end) ?? last.end)
    : file.text.slice(0, lineStart(file.text, first.start)).trimEnd().length;
  if (tail.length > 0) edits.push(insert(collection, offset, ['', ...lines], indentAt(file.text, first.start)));
  return edits;
}

/** Two properties can ask for the same thing, such as the block that they both belong in. */
function distinct(steps: Step[]): Step[] {
  const keyOf = (step: Step): string => {
    const { kind, at, ...rest } = { ...step, of: undefined, before: undefined };
    return stableText([kind, at.file.path, at.start, at.end, rest]);
  };
  return [...new Map(steps.map((step) => [keyOf(step), step])).values()];
}

export function render(given: Step[]): Edit[] {
  const steps = distinct(given);
  const additions = steps.filter((step) => step.kind === 'add' || step.kind === 'add-block');
  const removals = steps.filter((step) => step.kind === 'remove');
  const holders = new Set([...additions.map(({ at }) => at), ...removals.flatMap(({ of }) => of ?? [])]);
  const within = [...holders].flatMap((holder) => {
    const added = additions.filter(({ at }) => at === holder);
    const isOwn = (span: Span): boolean =>
      'open' in holder && [...holder.attributes, ...holder.blocks].some((it) => it === span);
    const removed = removals.filter(({ at, of }) => of === holder || isOwn(at)).map(({ at }) => at);
    return 'open' in holder ? additionsToBlock(holder, added, removed) : changesToCollection(holder, added, removed);
  });
  const others = steps.flatMap((step) => {
    if (step.kind === 'replace') return replacement(step);
    if (step.kind === 'remove' && !step.of) return removal(step.at);
    if (step.kind !== 'append') return [];
    return insert(step.at, lineEndAfter(step.at.file.text, step.at.end) ?? step.at.end, ['', '', ...step.lines], '');
  });
  return [...within, ...others].sort((a, b) => a.start - b.start || a.end - b.end);
}

/** The text of each file with its edits made, or undefined if two of them overlap. */
export function edited(steps: Step[], edits: Edit[]): Map<string, string> | undefined {
  const texts = new Map(steps.map(({ at: { file } }) => [file.path, file.text]));
  for (const [path, text] of texts) {
    let [result, done] = ['', 0];
    for (const { start, end, text: added } of edits.filter((it) => it.path === path)) {
      if (start < done) return undefined;
      [result, done] = [result + text.slice(done, start) + added, end];
    }
    texts.set(path, result + text.slice(done));
  }
  return texts;
}
