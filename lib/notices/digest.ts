import type { Scope } from '../model/address.ts';
import { type Alert, alertId, choicesIn, verdictsFor } from '../model/alert.ts';
import type { Severity } from '../model/compliance.ts';
import { count, describeAlert, describeAll, printable } from '../model/describe.ts';
import type { Notice } from '../model/notice.ts';
import type { NoticeRoute } from '../model/notice-route.ts';
import { withOrigin } from '../model/origin.ts';
import { brokenRules, isFinding, ruleLines } from './findings.ts';
import { type RankedNotice, takes } from './routing.ts';
import { worstFirst, worstOf } from './severity.ts';

// What a digest says, in whichever form it is then shown.

/** Notices that are sent together. */
export interface Digest {
  scope: Scope;
  /** Of alerts that still wait for a decision, and of holds that are about to end. */
  waiting: RankedNotice[];
  others: RankedNotice[];
  /** Its route's. A resource can have findings on both sides of it. */
  leastSeverity?: Severity;
}

/** One notice, or many findings. Only `label` is free of users' text. */
export interface Item {
  label: string;
  subject: string;
  severity: Severity;
  details: string[];
  commands: string[];
  /** The command that shows what there is no room for. */
  seeAlso: string;
  /** What it is counted as, where there is no room for it at all. */
  counts: string[];
}

/** Up to this many resources, each finding is told in full. */
const MAX_FLAGGED_IN_FULL = 3;

const TROUBLE: Notice['kind'][] = ['failed', 'refused', 'expired', 'drifted', 'flagged'];
const FIXES: Notice['kind'][] = ['healed', 'approved'];

/** What needs a decision comes first, and what went wrong next. Within each, the most severe is first. */
export function digestOf(scope: Scope, notices: RankedNotice[], isWaiting: (episode: string) => boolean): Digest {
  const waits = ({ kind, alert }: Notice): boolean => kind === 'ending' || (!!alert && isWaiting(alert.episode));
  const rank = ({ kind }: Notice): number => (TROUBLE.includes(kind) ? 0 : 1);
  const others = notices.filter((notice) => !waits(notice)).sort((a, b) => rank(a) - rank(b) || worstFirst(a, b));
  return { scope, waiting: notices.filter(waits).sort(worstFirst), others };
}

export const noticesIn = ({ waiting, others }: Digest): RankedNotice[] => [...waiting, ...others];

/** Its headline and its counts come from these notices alone, so they tell nothing of anyone else's. */
export const digestFor = (route: NoticeRoute, { scope, waiting, others }: Digest): Digest => ({
  scope,
  waiting: waiting.filter((notice) => takes(route, notice)),
  others: others.filter((notice) => takes(route, notice)),
  leastSeverity: route.severity,
});

export const tally = (items: Item[]): string => {
  const all = items.flatMap(({ counts }) => counts);
  return [...new Set(all)].map((word) => `${all.filter((other) => other === word).length} ${word}`).join(', ');
};

const nameOf = (address: string): string => (address === '*' ? 'every stack' : address);

function stacksIn(notices: Notice[]): string {
  const [only = '', ...others] = new Set(notices.map(({ stack }) => stack));
  return others.length === 0 ? nameOf(only) : `${others.length + 1} stacks`;
}

const STILL_OPEN: Partial<Record<Notice['kind'], string>> = {
  asked: 'needs a decision',
  reminder: 'still needs a decision',
  ending: 'has a hold that ends soon',
};

export function headlineOf(digest: Digest): string {
  const notices = noticesIn(digest);
  const [first] = notices;
  if (first && notices.length === 1) {
    const state = digest.waiting.length > 0 ? STILL_OPEN[first.kind] : first.kind;
    // Last, since a subject is cut at 100 characters.
    return printable(withOrigin(`Setpoint: ${nameOf(first.address)} ${state}`, first.origin));
  }
  return printable(`Setpoint: ${tally(itemsOf(digest))} in ${stacksIn(notices)}`);
}

export const sourceOf = ({ scope }: Digest): string => `From Setpoint in account ${scope.account}, ${scope.region}`;

type Command = [command: string, meaning: string];

/** Each with what it does, in a comment that a shell passes over. */
function commandLines(commands: Command[]): string[] {
  const width = Math.max(...commands.map(([command]) => command.length));
  return commands.map(([command, meaning]) => `${command.padEnd(width)} # ${meaning}`);
}

function alertItem({ kind, severity }: RankedNotice, alert: Alert): Item {
  const id = alertId(alert);
  const [, ...lines] = describeAlert(alert).map((line) => line.replace(/^ {2}/, ''));
  const decide = lines.lastIndexOf('Decide:');
  const decisions = lines.slice(decide + 1).flatMap((line): Command[] => {
    const [, command, meaning = ''] = /^ *(setpoint .*?) +# (.*)$/s.exec(line) ?? [];
    return command ? [[command, meaning]] : [];
  });
  const inPart = verdictsFor(alert)
    .filter((verdict) => choicesIn(alert) > 1 && (verdict === 'approve' || verdict === 'accept'))
    .map((verdict): Command => [`setpoint ${verdict} ${id} --only N`, `Just those numbers, as in --only 1,2.`]);
  return {
    label: `${kind === 'reminder' ? 'Reminder. ' : ''}Alert ${id} (${alert.kind})`,
    subject: withOrigin(alert.address, alert.origin),
    severity,
    details: lines.slice(0, decide),
    commands: commandLines([...decisions, ...inPart, [`setpoint console ${id}`, 'Opens it in a browser.']]),
    seeAlso: 'alerts',
    counts: ['to decide'],
  };
}

function entryItem(notice: RankedNotice): Item {
  const { kind, severity, actor, message, time, alert, address, origin } = notice;
  const isChanger = kind === 'healed' || kind === 'drifted' || alert !== undefined;
  const details = [
    ...describeAll(notice, FIXES.includes(kind) ? 'fix' : 'drift'),
    message,
    alert ? 'It no longer waits for a decision.' : '',
    `${time.slice(0, 19)}Z${actor ? `, ${isChanger ? 'changed by' : 'by'} ${actor}` : ''}`,
  ];
  return {
    label: `${kind.charAt(0).toUpperCase()}${kind.slice(1)}`,
    subject: withOrigin(nameOf(address), origin),
    severity,
    details: details.filter(Boolean),
    commands: [],
    seeAlso: 'history',
    counts: [kind],
  };
}

function endingItem(notice: RankedNotice): Item {
  const { severity, actor, message, stack, address, origin } = notice;
  return {
    label: 'A hold ends soon',
    subject: withOrigin(address, origin),
    severity,
    details: [`Owner: ${actor ?? 'not known'}`, ...describeAll(notice), message],
    commands: commandLines([
      [`setpoint holds ${stack}`, 'Lists the holds. To keep this one, hold again.'],
      [`setpoint codify ${address} --source DIR`, 'Shows how to put the live values into your source.'],
      [`setpoint console ${address}`, 'Opens it in a browser.'],
    ]),
    seeAlso: 'holds',
    counts: ['ending'],
  };
}

function findingsItem(notices: RankedNotice[], least: Severity | undefined): Item {
  const [{ stack } = { stack: '' }] = notices;
  const isOneStack = !stack.startsWith('@') && notices.every((notice) => notice.stack === stack);
  return {
    label: `New findings on ${count(notices.length, 'resource')}`,
    subject: stacksIn(notices),
    severity: worstOf(notices),
    details: ruleLines(brokenRules(notices, least)),
    commands: commandLines([[`setpoint report${isOneStack ? ` ${stack}` : ''}`, 'Lists them all, each with its fix.']]),
    seeAlso: 'report',
    counts: notices.map(({ kind }) => kind),
  };
}

export function itemsOf({ waiting, others, leastSeverity }: Digest): Item[] {
  const flagged = others.filter((notice) => isFinding(notice) && notice.findings);
  const grouped = new Set(flagged.length > MAX_FLAGGED_IN_FULL ? flagged : []);
  return [
    ...waiting.map((notice) => (notice.alert ? alertItem(notice, notice.alert) : endingItem(notice))),
    ...others.filter((notice) => !grouped.has(notice)).map(entryItem),
    ...(grouped.size > 0 ? [findingsItem(flagged, leastSeverity)] : []),
  ];
}
