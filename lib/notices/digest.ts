import type { Scope } from '../model/address.ts';
import { describeAlert, describeAll, printable } from '../model/describe.ts';
import type { Notice } from '../model/notice.ts';
import { withOrigin } from '../model/origin.ts';
import { clip, lengthOf } from '../model/text.ts';

/** Notices that are sent together. */
export interface Digest {
  scope: Scope;
  /** Of alerts that still wait for a decision. */
  waiting: Notice[];
  others: Notice[];
}

/** What a channel has room for, in characters, and what keeps users' text from being markup there. */
export interface Medium {
  maxLine: number;
  maxNotice: number;
  maxTotal: number;
  escape(line: string): string;
}

/** The last lines of an alert say why it is asked, and how to decide it. */
const CLOSING_LINES = 8;

const TROUBLE: Notice['kind'][] = ['failed', 'refused', 'expired', 'drifted', 'flagged'];
const FIXES: Notice['kind'][] = ['healed', 'approved'];

/** What needs a decision comes first, and what went wrong next. */
export function digestOf(scope: Scope, notices: Notice[], isWaiting: (episode: string) => boolean): Digest {
  const waits = ({ alert }: Notice): boolean => alert !== undefined && isWaiting(alert.episode);
  const rank = ({ kind }: Notice): number => (TROUBLE.includes(kind) ? 0 : 1);
  const others = notices.filter((notice) => !waits(notice)).sort((a, b) => rank(a) - rank(b));
  return { scope, waiting: notices.filter(waits), others };
}

function tally({ waiting, others }: Pick<Digest, 'waiting' | 'others'>): string {
  const kinds = [...waiting.map(() => 'to decide'), ...others.map(({ kind }) => kind)];
  return [...new Set(kinds)].map((kind) => `${kinds.filter((other) => other === kind).length} ${kind}`).join(', ');
}

const nameOf = (address: string): string => (address === '*' ? 'every stack' : address);

export function headlineOf(digest: Digest): string {
  const [first, ...rest] = [...digest.waiting, ...digest.others];
  if (first && rest.length === 0) {
    const needs = first.kind === 'reminder' ? 'still needs a decision' : 'needs a decision';
    const headline = `Setpoint: ${nameOf(first.address)} ${digest.waiting.length > 0 ? needs : first.kind}`;
    // Last, since a subject is cut at 100 characters.
    return printable(withOrigin(headline, first.origin));
  }
  const stacks = new Set(rest.map(({ stack }) => stack)).add(first?.stack ?? '');
  const where = stacks.size === 1 ? nameOf(first?.stack ?? '') : `${stacks.size} stacks`;
  return printable(`Setpoint: ${tally(digest)} in ${where}`);
}

function alertLines({ kind, alert }: Notice): string[] {
  const [title = '', ...rest] = alert ? describeAlert(alert) : [];
  return [kind === 'reminder' ? `Reminder. ${title}` : title, ...rest];
}

function entryLines(notice: Notice): string[] {
  const { kind, actor, message, time, alert } = notice;
  const isChanger = kind === 'healed' || kind === 'drifted' || alert !== undefined;
  const details = [
    ...describeAll(notice, FIXES.includes(kind) ? 'fix' : 'drift'),
    message,
    alert ? 'It no longer waits for a decision.' : '',
    `${time.slice(0, 19)}Z${actor ? `, ${isChanger ? 'changed by' : 'by'} ${actor}` : ''}`,
  ];
  const title = `${kind.charAt(0).toUpperCase()}${kind.slice(1)}: ${withOrigin(nameOf(notice.address), notice.origin)}`;
  return [title, ...details.filter(Boolean).map((line) => `  ${line}`)];
}

/** Cuts from the middle, so that the title and the commands stay. */
function shortened(lines: string[], { maxNotice }: Medium, command: string): string[] {
  if (lengthOf(lines) <= maxNotice) return lines;
  const closing = lines.slice(1).slice(-CLOSING_LINES);
  const gap = (left: number): string => `  … ${left} more lines: see "setpoint ${command}"`;
  let room = maxNotice - lengthOf([gap(lines.length), ...closing]);
  const opening = lines.slice(0, -closing.length).filter((line) => {
    room -= line.length + 1;
    return room >= 0;
  });
  return [...opening, gap(lines.length - opening.length - closing.length), ...closing];
}

/** The digest as plain text. Where room runs out, a notice shrinks to its title, and then to a count. */
export function textOf(digest: Digest, medium: Medium): string {
  const safe = (line: string): string => clip(medium.escape(printable(line)), medium.maxLine);
  const { account, region } = digest.scope;
  const lines = [safe(headlineOf(digest)), `From Setpoint in account ${account}, ${region}`];
  const untold: Pick<Digest, 'waiting' | 'others'> = { waiting: [], others: [] };
  // Two lines are kept for the count.
  let room = medium.maxTotal - lengthOf(lines) - 2 * medium.maxLine;

  for (const [part, linesOf, command] of [
    ['waiting', alertLines, 'alerts'],
    ['others', entryLines, 'history'],
  ] as const) {
    for (const notice of digest[part]) {
      const whole = ['', ...shortened(linesOf(notice).map(safe), medium, command)];
      const fitting = [whole, whole.slice(0, 2)].find((form) => lengthOf(form) <= room);
      if (!fitting) untold[part].push(notice);
      lines.push(...(fitting ?? []));
      room = fitting ? room - lengthOf(fitting) : 0;
    }
  }
  const rest = tally(untold);
  return [...lines, ...(rest ? ['', safe(`Also ${rest}: see "setpoint alerts" and "setpoint history".`)] : [])].join(
    '\n',
  );
}
