import type { Change } from './change.ts';
import type { Finding } from './compliance.ts';
import type { Named } from './origin.ts';

export type HistoryKind =
  // A resource
  | 'changed'
  | 'drifted'
  | 'healed'
  | 'undone'
  | 'created'
  | 'updated'
  | 'replaced'
  | 'destroyed'
  | 'adopted'
  | 'renamed'
  | 'forgotten'
  | 'failed'
  | 'flagged'
  // A hold
  | 'held'
  | 'ending'
  | 'released'
  // An alert
  | 'asked'
  | 'approved'
  | 'rejected'
  | 'accepted'
  | 'snoozed'
  | 'expired'
  | 'resolved'
  // A stack
  | 'applied'
  | 'refused'
  | 'superseded'
  | 'paused'
  | 'resumed';

export interface HistoryEntry extends Named {
  /** Entries with the same id are the same entry, as when an event is delivered twice. */
  id: string;
  time: string;
  stack: string;
  /** A resource's address, or the stack's name. */
  address: string;
  kind: HistoryKind;
  /** Who changed or decided. For a heal, the caller whose change was undone. Null when that is not known. */
  actor: string | null;
  message: string;
  changes?: Change[];
  alert?: string;
  rollout?: string;
  /** Where a finding was accepted or released: the finding, as that has left it. */
  finding?: Finding;
}

export type NewEntry = Omit<HistoryEntry, 'id' | 'time' | 'actor'> &
  Partial<Pick<HistoryEntry, 'id' | 'time'>> & { actor?: string };

/** What a rollout logs of each resource that it is done with. */
export const PROGRESS: HistoryKind[] = [
  'created',
  'updated',
  'replaced',
  'destroyed',
  'adopted',
  'renamed',
  'forgotten',
  'failed',
];

/** Their changes read from live to declared. All others tell of drift, the other way round. */
export const FIXES: HistoryKind[] = ['healed', 'updated', 'replaced', 'approved'];
