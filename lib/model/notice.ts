import type { Alert } from './alert.ts';
import type { Finding } from './compliance.ts';
import type { HistoryEntry, HistoryKind } from './history.ts';

/** Something that people are told of. It waits in the ledger's outbox, so that many at once become one digest. */
export interface Notice extends Omit<HistoryEntry, 'kind' | 'alert'> {
  kind: HistoryKind | 'reminder';
  /** For `asked` and `reminder`. A newer notice of the same episode takes the place of one that is still unsent. */
  alert?: Alert;
  /** For `flagged`: the rules that one resource has newly broken. */
  findings?: Pick<Finding, 'findingId' | 'rule' | 'severity' | 'type' | 'id'>[];
  /** A sweep has found those, so they wait for the rest of its findings. */
  bySweep?: true;
}

/** The history entries that are notices too. An alert is announced by its approval flow, and a finding by its audit. */
export const NOTICED: readonly HistoryKind[] = [
  'healed',
  'undone',
  'drifted',
  'failed',
  'refused',
  'applied',
  'approved',
  'rejected',
  'accepted',
  'snoozed',
  'held',
  'ending',
  'released',
  'expired',
  'resolved',
  'paused',
  'resumed',
];

export type NoticeKind = Notice['kind'];

export const NOTICE_KINDS: readonly NoticeKind[] = ['asked', 'reminder', 'flagged', ...NOTICED];
