import { printable } from '../model/describe.ts';
import { lengthOf, sendable } from '../model/text.ts';
import { type Digest, headlineOf, type Item, itemsOf, sourceOf, tally } from './digest.ts';

// A digest as lines of text, within the room that a channel has.

/** What a channel has room for, in characters, and what keeps users' text from being markup there. */
export interface Medium {
  maxLine: number;
  maxNotice: number;
  maxTotal: number;
  escape(line: string): string;
}

/** At three bytes a character, this is still well within SNS's 256 KB. */
export const EMAIL: Medium = { maxLine: 900, maxNotice: 12_000, maxTotal: 50_000, escape: (line) => line };

const IN_CHAT: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '`': '\\u0060', '://': '[:]//' };

/** The text goes in a code block, which Slack would split in two past 4,000 characters. */
export const CHAT: Medium = {
  maxLine: 300,
  maxNotice: 2600,
  maxTotal: 3900,
  escape: (line) =>
    line
      .replace(/[&<>`]|:\/\//g, (markup) => IN_CHAT[markup] ?? '')
      // Hosts that imitate Slack take these for mentions even without its brackets.
      .replace(/@(?=(channel|here|everyone|all)\b)/gi, '[@]'),
};

/** The last details of an alert say who is behind it, why it is asked, and until when. */
const CLOSING_LINES = 3;

/** A long line loses its middle, since a change ends with its author. */
export function safeLine(line: string, medium: Medium): string {
  const { maxLine } = medium;
  const whole = medium.escape(printable(line));
  const tail = Math.floor(maxLine * 0.45);
  return sendable(whole.length > maxLine ? `${whole.slice(0, maxLine - tail - 1)}…${whole.slice(-tail)}` : whole);
}

/** An item's details in this much room. They are cut in the middle. */
export function detailLines({ details, seeAlso }: Item, medium: Medium, maxLength: number, indent = ''): string[] {
  const lines = details.map((line) => safeLine(indent + line, medium));
  if (lengthOf(lines) <= maxLength || lines.length <= CLOSING_LINES) return lines;
  const closing = lines.slice(-CLOSING_LINES);
  const gap = (left: number): string => `${indent}… ${left} more lines: see "setpoint ${seeAlso}"`;
  let room = maxLength - lengthOf([gap(lines.length), ...closing]);
  const opening = lines.slice(0, -CLOSING_LINES).filter((line) => {
    room -= line.length + 1;
    return room >= 0;
  });
  return [...opening, gap(lines.length - opening.length - closing.length), ...closing];
}

/**
 * Each item in the first of its forms that `take` still finds room for. From the first that has none, the rest are
 * only counted, in the sentence `rest`.
 */
export function fitting<Form>(
  items: Item[],
  formsOf: (item: Item) => Form[],
  take: (form: Form) => boolean,
): { shown: Form[]; rest?: string } {
  const shown: Form[] = [];
  for (const item of items) {
    const form = formsOf(item).find(take);
    if (form === undefined) break;
    shown.push(form);
  }
  const untold = tally(items.slice(shown.length));
  return { shown, ...(untold && { rest: `Also ${untold}: see "setpoint alerts" and "setpoint history".` }) };
}

function linesOf(item: Item, medium: Medium): string[] {
  const { label, subject, severity, commands } = item;
  const title = safeLine(`${label}: ${subject}`, medium);
  const closing = [
    ...(severity === 'low' ? [] : [`  Severity: ${severity}`]),
    ...(commands.length > 0 ? ['  Commands:', ...commands.map((command) => safeLine(`    ${command}`, medium))] : []),
  ];
  return [title, ...detailLines(item, medium, medium.maxNotice - lengthOf([title, ...closing]), '  '), ...closing];
}

/** The digest as plain text. Where room runs out, a notice shrinks to its title, and then to a count. */
export function textOf(digest: Digest, medium: Medium): string {
  const opening = [safeLine(headlineOf(digest), medium), sourceOf(digest)];
  // Two lines are kept for the count.
  let room = medium.maxTotal - lengthOf(opening) - 2 * medium.maxLine;
  const formsOf = (item: Item): string[][] => {
    const whole = ['', ...linesOf(item, medium)];
    return [whole, whole.slice(0, 2)];
  };
  const { shown, rest } = fitting(itemsOf(digest), formsOf, (lines) => {
    if (lengthOf(lines) > room) return false;
    room -= lengthOf(lines);
    return true;
  });
  return [...opening, ...shown.flat(), ...(rest ? ['', safeLine(rest, medium)] : [])].join('\n');
}

/** In a code block nothing is formatted, and `CHAT` lets no text end one. */
export const fenced = (text: string): string => ['```', text, '```'].join('\n');
