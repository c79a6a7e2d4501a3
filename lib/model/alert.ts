import type { Change } from './change.ts';
import type { Author } from './cloudtrail.ts';
import type { Step } from './plan.ts';
import type { ResourceKey, Versioned } from './records.ts';

export type Verdict = 'approve' | 'reject';

export type AlertEnd = 'approved' | 'rejected' | 'expired' | 'resolved' | 'superseded';

/** What is put before a person. */
export interface Question {
  /**
   * `fight`: heals keep being undone. `failure`: a heal did not work. `cap`: more has drifted than a stack may heal
   * unasked. `behind`: a deployer has changed a guarded resource, and the bundle does not say so yet.
   */
  kind: 'drift' | 'fight' | 'failure' | 'cap' | 'behind' | 'plan';
  stack: string;
  address: string;
  /** Why Setpoint asks instead of acting. */
  reason: string;
  /** What approving will do. Absent when there is nothing that Setpoint may do. */
  effect?: string;
  /** Identifies exactly what is shown. */
  fingerprint: string;
  authors: Author[];
  changes: Change[];
  resource?: ResourceKey;
  /** For a plan: the rollout, and the steps that need the approval. */
  rollout?: string;
  steps?: Step[];
}

export interface Alert extends Question, Versioned {
  /** One episode is one alert, however often the question changes. */
  episode: string;
  /** Goes up whenever what is shown changes, so that an id always stands for one exact question. */
  revision: number;
  openedAt: string;
  askedAt: string;
  expiresAt: string;
  /** The last revision that people were told of. */
  announced?: number;
  decision?: { verdict: Verdict; by: string; at: string };
  end?: AlertEnd;
}

export const alertId = ({ episode, revision }: Alert): string => (revision > 1 ? `${episode}-${revision}` : episode);

export const episodeOf = (id: string): string => id.replace(/-\d+$/, '');
