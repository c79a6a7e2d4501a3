import type { RolloutRecord } from '../model/records.ts';
import type { Page, StepDetail } from './api.ts';

// What the server hands the page of a rollout.

export interface RolloutSummary
  extends Pick<RolloutRecord, 'id' | 'stack' | 'status' | 'startedAt' | 'actor' | 'reason'> {
  source: string;
  summary?: string;
  progress?: { done: number; failed: number; total: number };
}

export type StepState = 'applying' | 'failed' | 'pending' | 'done';

export interface RolloutDetail extends RolloutSummary {
  alert?: string;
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
