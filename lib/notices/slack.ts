import type { Severity } from '../model/compliance.ts';
import { type Digest, headlineOf, type Item, itemsOf, sourceOf } from './digest.ts';
import { CHAT, detailLines, fenced, fitting, safeLine } from './text.ts';

// A digest in Slack's Block Kit. Users' text appears only as code, or in the header, which takes no markup.

/** Without `verbatim`, Slack makes links and mentions of whatever looks like one. */
interface Markup {
  type: 'mrkdwn';
  text: string;
  verbatim: true;
}

export type Block =
  | { type: 'header'; text: { type: 'plain_text'; text: string; emoji: false } }
  | { type: 'section'; text: Markup }
  | { type: 'context'; elements: Markup[] }
  | { type: 'divider' };

const MAX_BLOCKS = 50;
const MAX_HEADER_LENGTH = 150;

/** A section takes 3,000 characters. This leaves room for its title and its fences. */
const MAX_DETAILS_LENGTH = 2400;

/** Slack documents no such limit, but refuses blocks of about 13,000 characters in all with `msg_blocks_too_long`. */
const MAX_JSON_LENGTH = 12_000;

/** For the last line, which counts what there is no room for. */
const REST_LENGTH = 600;

const SIGNS: Record<Severity, string> = {
  critical: ':rotating_light:',
  high: ':red_circle:',
  medium: ':large_orange_diamond:',
  low: ':white_circle:',
};

const markup = (text: string): Markup => ({ type: 'mrkdwn', text, verbatim: true });
const section = (...parts: string[]): Block => ({ type: 'section', text: markup(parts.join('\n')) });
const context = (text: string): Block => ({ type: 'context', elements: [markup(text)] });

function formsOf(item: Item): Block[][] {
  const { label, subject, severity, commands } = item;
  const title = `${SIGNS[severity]} *${label}* · ${severity}\n\`${safeLine(subject, CHAT)}\``;
  const details = fenced(detailLines(item, CHAT, MAX_DETAILS_LENGTH).join('\n'));
  const toRun = commands.length > 0 ? [section(fenced(commands.map((line) => safeLine(line, CHAT)).join('\n')))] : [];
  return [[{ type: 'divider' }, section(title, details), ...toRun], [section(title)]];
}

export function blocksOf(digest: Digest): Block[] {
  const headline = safeLine(headlineOf(digest), { ...CHAT, maxLine: MAX_HEADER_LENGTH });
  const opening: Block[] = [
    { type: 'header', text: { type: 'plain_text', text: headline, emoji: false } },
    context(sourceOf(digest)),
  ];
  let blocksLeft = MAX_BLOCKS - opening.length - 1;
  let room = MAX_JSON_LENGTH - JSON.stringify(opening).length - REST_LENGTH;
  const { shown, rest } = fitting(itemsOf(digest), formsOf, (blocks) => {
    const { length } = JSON.stringify(blocks);
    if (blocks.length > blocksLeft || length > room) return false;
    blocksLeft -= blocks.length;
    room -= length;
    return true;
  });
  return [...opening, ...shown.flat(), ...(rest ? [context(safeLine(rest, CHAT))] : [])];
}
