import type { RolloutRecord } from '../model/records.ts';
import type { Page, StepDetail } from './api.ts';

// What the server hands the page of a rollout.

export interface RolloutSummary
  extends Pick<RolloutRecord, 'id' | 'stack' | 'status' | 'startedAt' | 'actor' | 'reason'> {
  source: string;
  summary?: string;
  progress?: { done: number; failed: number; total: number };
}

/** `unfinished` is a replacement whose old resource still exists. `not-started` is for a plan that was never applied. */
export type StepState = 'failed' | 'unfinished' | 'held-up' | 'applying' | 'pending' | 'not-started' | 'done';

export interface FailureDetail {
  sections: {
    title: string;
    entries: { address: string; name: string; hasPage: boolean; message: string }[];
    leftOut: number;
  }[];
  next: string[];
  /** What has happened to the stack since. */
  since?: 'mended' | 'gone' | 'newer';
}

export interface RolloutDetail extends RolloutSummary {
  alert?: string;
  failure?: FailureDetail;
  /** Those that `failure` does not give. */
  errors: string[];
  warnings: string[];
  steps: Page<StepDetail & { state: StepState; reason?: string }>;
}

/** The step at which a rollout has left a resource. */
export interface FailedStep {
  rollout: string;
  reason: string;
  /** What the bundle wanted. Left out once the plan has expired. */
  step?: StepDetail;
}
