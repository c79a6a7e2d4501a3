import { accessIn } from '../drivers/grants-access.ts';
import { EVERY_STACK } from '../engine/entry/pause.ts';
import type { Change } from '../model/change.ts';
import { SEVERITIES, type Severity } from '../model/compliance.ts';
import { isDeletion } from '../model/decide.ts';
import type { Notice, NoticeKind } from '../model/notice.ts';

// docs/notices.md gives this rule to users.

export const isAtLeast = (severity: Severity, least: Severity): boolean =>
  SEVERITIES.indexOf(severity) <= SEVERITIES.indexOf(least);

export const worstFirst = (a: { severity: Severity }, b: { severity: Severity }): number =>
  SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity);

export const worstOf = (all: { severity: Severity }[]): Severity =>
  SEVERITIES.find((severity) => all.some((one) => one.severity === severity)) ?? 'low';

/** A notice does not carry its resource's type, so this goes by the property's name and value alone. */
const concernsAccess = (change: Change): boolean => accessIn('')(change) !== 'none';

/** Their changes are drift that is there, or was until just now. */
const OF_DRIFT: NoticeKind[] = ['asked', 'reminder', 'drifted', 'healed', 'undone', 'ending'];

const MEDIUM: NoticeKind[] = [
  'asked',
  'reminder',
  'ending',
  'drifted',
  'undone',
  'expired',
  'refused',
  'paused',
  'resumed',
];

export function severityOf({ kind, stack, alert, changes = [], findings }: Notice): Severity {
  if (kind === 'flagged') return findings ? worstOf(findings) : 'medium';
  const drift = [...changes, ...(alert?.kind === 'plan' ? [] : (alert?.steps ?? []).flatMap((step) => step.changes))];
  const isHigh =
    kind === 'failed' ||
    stack === EVERY_STACK ||
    (alert !== undefined && ['fight', 'failure', 'cap'].includes(alert.kind)) ||
    (OF_DRIFT.includes(kind) && drift.some((change) => isDeletion(change) || concernsAccess(change)));
  if (isHigh) return 'high';
  return MEDIUM.includes(kind) ? 'medium' : 'low';
}
