import { randomBytes } from 'node:crypto';
import { type Alert, type AlertEnd, alertId, type Question } from '../model/alert.ts';
import { DAY_MS } from '../model/duration.ts';
import type { HistoryKind } from '../model/history.ts';
import { stableText } from '../model/json.ts';
import { timeOf } from '../model/records.ts';
import type { Transaction } from '../store/transaction.ts';

const EXPIRES_AFTER_MS = 3 * DAY_MS;

/** The alert that asks this question: the open one, revised if it showed something else, or a new one. */
export function alertFor(question: Question, open: Alert | undefined, now: number): Alert {
  if (open?.fingerprint === question.fingerprint) {
    // An event that comes late adds its author, and leaves the question as it was.
    const revised = { ...open, ...question };
    return stableText(revised) === stableText(open) ? open : revised;
  }
  const asked = { ...question, askedAt: timeOf(now), expiresAt: timeOf(now + EXPIRES_AFTER_MS) };
  return open
    ? { ...open, ...asked, revision: open.revision + 1, decision: undefined }
    : { ...asked, episode: `a${randomBytes(4).toString('hex')}`, revision: 1, openedAt: timeOf(now) };
}

export function storeAlert(transaction: Transaction, alert: Alert, before: Alert | undefined): void {
  if (alert === before) return;
  transaction.putAlert(alert);
  if (alert.revision === before?.revision) return;
  const { stack, address, authors, changes, reason, rollout } = alert;
  const message = before ? `asked again, since what was shown has changed: ${reason}` : reason;
  const actor = authors[0]?.actor;
  transaction.log({ stack, address, kind: 'asked', actor, message, changes, alert: alertId(alert), rollout });
}

/** A decision is logged when it is made, so its end needs no entry of its own. */
const LOGGED_ENDS: Partial<Record<AlertEnd, [HistoryKind, string]>> = {
  expired: ['expired', 'nobody decided, so nothing was done'],
  resolved: ['resolved', 'the alert closed itself, since there is nothing left to decide'],
};

export function endAlert(transaction: Transaction, alert: Alert | undefined, end: AlertEnd): void {
  if (!alert || alert.end) return;
  transaction.putAlert({ ...alert, end });
  const [kind, message] = LOGGED_ENDS[end] ?? [];
  if (kind && message) {
    transaction.log({ stack: alert.stack, address: alert.address, kind, message, alert: alertId(alert) });
  }
}
