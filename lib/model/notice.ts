import type { Alert } from './alert.ts';
import type { HistoryEntry, HistoryKind } from './history.ts';

/** Something that people are told of. It waits in the ledger's outbox, so that many at once become one digest. */
export interface Notice extends Omit<HistoryEntry, 'kind' | 'alert'> {
  kind: HistoryKind | 'reminder';
  /** For `asked` and `reminder`. A newer notice of the same episode takes the place of one that is still unsent. */
  alert?: Alert;
}

/** The history entries that are notices too. An alert is announced by its approval flow. */
export const NOTICED: readonly HistoryKind[] = [
  'healed',
  'undone',
  'drifted',
  'failed',
  'flagged',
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
