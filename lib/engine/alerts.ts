import { randomBytes } from 'node:crypto';
import { type Alert, type AlertEnd, alertId, type Question } from '../model/alert.ts';
import type { Author } from '../model/cloudtrail.ts';
import type { StackSettings } from '../model/definition.ts';
import { count } from '../model/describe.ts';
import type { HistoryKind } from '../model/history.ts';
import { sortedSet, stableText } from '../model/json.ts';
import { timeOf } from '../model/records.ts';
import type { Transaction } from '../store/transaction.ts';

/** An alert is one ledger item. A whole plan is in the bucket, and each resource's drift in its record. */
export const MAX_STEPS_SHOWN = 200;

/** An item holds 400 KB, and a step that brings policies or inline code can be long. */
const MAX_STEPS_BYTES = 200_000;

function withinRoom(question: Question): Question {
  const { kind, steps: all, effect } = question;
  if (kind !== 'plan' || !all) return question;
  let bytes = 0;
  const steps = all.filter((step) => {
    bytes += Buffer.byteLength(JSON.stringify(step));
    return bytes <= MAX_STEPS_BYTES;
  });
  if (steps.length === all.length && steps.length < MAX_STEPS_SHOWN) return question;
  const warning = `This alert lists only its first ${count(steps.length, 'step')}: read them all in "setpoint console".`;
  return { ...question, steps, effect: `${effect} ${warning}` };
}

/** For an alert about many resources: each actor once, and no more than a notice can show. */
export const someOf = (authors: Author[]): Author[] =>
  [...new Map(authors.map((author) => [author.actor, author])).values()].slice(0, 10);

const pathsIn = ({ changes }: Question): string[][] => sortedSet(changes.map(({ path }) => path));

/** The alert that asks this question: the open one, revised if it showed something else, or a new one. */
export function alertFor(whole: Question, open: Alert | undefined, { alerts }: StackSettings, now: number): Alert {
  const question = withinRoom(whole);
  if (open?.fingerprint === question.fingerprint) {
    // An event that comes late leaves the question as it was, but people should hear who is behind it.
    const isAuthorNews = question.authors.some(({ actor }) => !open.authors.some((known) => known.actor === actor));
    const revised = { ...open, ...question, announced: isAuthorNews ? undefined : open.announced };
    return stableText(revised) === stableText(open) ? open : revised;
  }
  const times = {
    askedAt: timeOf(now),
    remindAt: timeOf(now + alerts.remindAfterMs),
    expiresAt: timeOf(now + alerts.expireAfterMs),
  };
  const { episode = `a${randomBytes(4).toString('hex')}`, revision = 0, openedAt = timeOf(now), version } = open ?? {};
  const isSamePaths = open && stableText(pathsIn(open)) === stableText(pathsIn(question)) && question.resource;
  const samePathsSince = isSamePaths ? (open.samePathsSince ?? revision) : undefined;
  return { ...question, ...times, samePathsSince, episode, revision: revision + 1, openedAt, version };
}

export function storeAlert(transaction: Transaction, alert: Alert, before: Alert | undefined): void {
  if (alert === before) return;
  transaction.putAlert(alert);
  if (alert.revision === before?.revision) return;
  const { stack, address, authors, changes, reason, rollout } = alert;
  const message = before ? `asked again, since what was shown has changed: ${reason}` : reason;
  const actor = authors[0]?.actor ?? alert.requestedBy;
  transaction.log({ stack, address, kind: 'asked', actor, message, changes, alert: alertId(alert), rollout });
}

/** A decision is logged when it is made, so its end needs no entry of its own. */
const LOGGED_ENDS: Partial<Record<AlertEnd, [HistoryKind, string]>> = {
  expired: ['expired', 'expired: nobody decided, so nothing was done'],
  resolved: ['resolved', 'closed itself: there is nothing left to decide'],
};

export function endAlert(transaction: Transaction, alert: Alert | undefined, end: AlertEnd): void {
  if (!alert || alert.end) return;
  transaction.putAlert({ ...alert, end });
  const [kind, what] = LOGGED_ENDS[end] ?? [];
  const { stack, address } = alert;
  if (kind)
    transaction.log({ stack, address, kind, message: `alert ${alertId(alert)} ${what}`, alert: alertId(alert) });
}
