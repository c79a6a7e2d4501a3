import type { Figures, RuleFigures } from '../compliance/figures.ts';
import type { RequirementResult, StandardResult } from '../compliance/standards.ts';
import type { Alert, Verdict } from '../model/alert.ts';
import type { Author } from '../model/cloudtrail.ts';
import type { Exception, Finding } from '../model/compliance.ts';
import type { HistoryEntry } from '../model/history.ts';
import type { InForce } from '../model/in-force.ts';
import type { Level } from '../model/limits.ts';
import type { Named } from '../model/origin.ts';
import type { Action } from '../model/plan.ts';
import type { Pause } from '../model/records.ts';
import type { Act, Days, Unmanaged } from '../model/report.ts';
import type { ResourceStatus } from '../model/resource-record.ts';
import type { FailedStep, RolloutDetail, RolloutSummary } from './api-rollout.ts';

export type { RolloutSummary };

// What the server hands the page. Values arrive as text to show, and every long list as one page of it.

export interface Page<Item> {
  items: Item[];
  total: number;
  /** From 1. */
  number: number;
  size: number;
}

/** One property that differs. A side is left out where it has no value. */
export interface Difference {
  path: string;
  /** Where Terraform sets it. */
  attribute?: string;
  declared?: string;
  live?: string;
  /** The sides hold only those members of a set or a policy that the other lacks. */
  isPartial: boolean;
  /** Nothing declares it, so `declared` is its baseline. */
  isUndeclared?: true;
  warnings: string[];
  /** Who made it, the latest first. Left out where nobody is known. */
  actors?: string[];
  isHeld?: boolean;
}

/** Changes in brief, for a list. */
export interface Gist {
  /** Each has its own `actors` unless all have the same. They are empty where nobody is known. */
  lines: { text: string; actors?: string[] }[];
  leftOut: number;
  /** Of all the lines, also those that are left out. */
  actors: string[];
}

export type Counts = Partial<Record<ResourceStatus, number>>;

export interface StackSummary {
  stack: string;
  account: string;
  region: string;
  mode: string;
  /** Left out, as are the counts, until its resources have been read. */
  health?: ResourceStatus | 'incomplete';
  counts?: Counts;
  alerts: number;
  sweptAt?: string;
  isSweepOverdue: boolean;
  pause?: Pause;
  trouble?: string;
}

export interface AlertSummary extends Pick<Alert, 'kind' | 'stack' | 'address' | 'askedAt'> {
  id: string;
  /** The Terraform address or the CDK path, here and below. */
  origin?: string;
  gist: Gist;
}

export interface Entry extends Pick<HistoryEntry, 'id' | 'time' | 'address' | 'kind' | 'actor' | 'message' | 'alert'> {
  origin?: string;
  gist: Gist;
}

/** What has become of the request to undo a heal. */
export type Undo = { state: 'undoing' } | { state: 'undone' | 'failed'; by?: string; at: string; message: string };

export interface Heal {
  id: string;
  stack: string;
  logicalId: string;
  origin?: string;
  at: string;
  gist: Gist;
  differences: Difference[];
  /** The time by which the control plane knows it. Left out unless it can be undone. */
  undoable?: string;
  undo?: Undo;
}

/** A list that is drawn from the history. */
export interface Past<Item> {
  list: Page<Item>;
  /** Older items are still being read. */
  isReading: boolean;
  /** Set when older items have not been asked for. */
  from?: string;
}

export interface Bucket {
  from: number;
  healed: number;
  asked: number;
  left: number;
  /** The median milliseconds from a change to its heal. */
  unaskedMs?: number;
  approvedMs?: number;
}

export type Period = '24h' | '7d' | '30d';

export interface Trend {
  buckets: Bucket[];
  bucketMs: number;
  unaskedMs?: number;
  approvedMs?: number;
  /** Set when a busy stack's history before this time has not been read. */
  wholeFrom?: string;
}

export interface Overview {
  stacks: Page<StackSummary>;
  counts?: Counts;
  openAlerts: number;
  /** The newest few. */
  alerts: AlertSummary[];
  sweptAt?: string;
  trend?: Trend;
}

export interface Alerts {
  alerts: Page<AlertSummary>;
  heals: Heal[];
}

export interface StepDetail {
  address: string;
  origin?: string;
  type: string;
  action: Action;
  /** Whether the record at its address is that of the resource which it concerns. */
  hasRecord: boolean;
  /** Which resource that is, and what becomes of it. */
  notes: string[];
  needsApproval?: string;
  differences: Difference[];
}

export interface AlertDetail
  extends AlertSummary,
    Pick<Alert, 'reason' | 'effect' | 'expiresAt' | 'decision' | 'end' | 'rollout' | 'requestedBy' | 'rivals'> {
  /** The stack's account and region, which need not be the control plane's. */
  place?: string;
  authors: Author[];
  differences: Difference[];
  steps: StepDetail[];
  stepsLeftOut: number;
  /** For an alert about many resources: how they stand now. */
  members?: Counts;
  verdicts: Verdict[];
  /** Its differences, or else its steps, are numbered from 1, and some can be decided apart from the rest. */
  isDivisible: boolean;
  /** It is a fight in which only the values have moved since the revision that was asked for. */
  isMoving: boolean;
  pause?: Pause;
  resource?: ResourceRow;
  /** It was approved and healed, and the same properties differ once more. */
  differsAgain: boolean;
  /** The alert that is open about its resource now, once this one has ended. */
  successor?: string;
  snoozedUntil?: string;
  /** It was accepted or snoozed, and a later decision or a deployment has taken its place. */
  isOvertaken: boolean;
  /** Its values are live, and can be put into the source. */
  canCodify: boolean;
}

export interface ResourceRow {
  logicalId: string;
  origin?: string;
  type: string;
  id?: string;
  status: ResourceStatus;
  reason?: string;
  /** The kinds of what is in force on it. */
  heldAs: InForce['kind'][];
}

/** A hold, a snooze, an accepted value or a pause. */
export interface HoldRow extends Omit<InForce, 'origin'> {
  origin?: string;
  /** Left out for a pause. */
  resource?: { stack: string; logicalId: string };
  /** What else of its resource a release would end. */
  takesAlong: string[];
}

export interface Holds {
  list: Page<HoldRow>;
  isReading: boolean;
}

/** What a hold on a resource can name. */
export interface Holdable {
  /** Those that differ first, then those that are declared. */
  properties: string[];
  /** What a hold of all else leaves guarded. Left out for a type that is all about access, which takes no such hold. */
  granting?: string[];
}

/** How live values would be put into the source. */
export interface Codify {
  command: string;
  /** This and the next are left out unless the console was started with a source. */
  edits?: {
    files: { path: string; patch: string }[];
    manual: { where: string; why: string }[];
    notes: string[];
    /** Whether there was anything to write down. */
    differs: boolean;
  };
  failure?: string;
}

export interface Graph {
  nodes: Pick<ResourceRow, 'logicalId' | 'type' | 'status'>[];
  /** From a resource to one that depends on it. */
  edges: [from: string, to: string][];
  /** Neighbours for which there was no room. */
  leftOut: number;
  /** The resource to bring into view. */
  start?: string;
}

/** Only the history tells of a rollout whose record has expired, and it has no page. */
export type RolloutRow = RolloutSummary & { hasExpired?: true };

export interface StackDetail extends StackSummary {
  newestAlerts: AlertSummary[];
  /** The frame shows that of every stack. */
  ownPause?: Pause;
  resources: Page<ResourceRow>;
  graph: Graph;
  rollouts: RolloutSummary[];
  notChecked: { total: number; first: string[] };
  timeline: Entry[];
}

/** Top-level properties as text, and the names of those that count as drift. */
export interface State {
  values: Record<string, string>;
  drifted: string[];
  /** Those of them whose every difference is held. */
  held: string[];
}

export interface ResourceDetail extends ResourceRow {
  stack: string;
  version?: string;
  account: string;
  region: string;
  /** The Terraform addresses of its parts. */
  parts: string[];
  /** Where Terraform sets each top-level property. */
  attributes: Record<string, string>;
  desired: State['values'];
  failedStep?: FailedStep;
  recorded?: State;
  recordedAt?: string;
  differences: Difference[];
  /** Why, by top-level property. */
  notChecked: Record<string, string>;
  alert?: string;
  holds: HoldRow[];
  holdable: Holdable;
  /** The latest, unless a rollout has come since. */
  heal?: Heal;
  graph: Graph;
  timeline: Entry[];
}

/** `version` is that of the record which it was compared with. */
export type Live = { at: string; version?: string } & (
  | ({ kind: 'present' } & State)
  | { kind: 'absent' }
  | { kind: 'unknown'; reason: string }
);

export type ComplianceList = 'controls' | 'findings' | 'exceptions' | 'standards' | 'period' | 'unmanaged' | 'gaps';

export interface Control extends RuleFigures {
  /** Two stacks can have different rules under one id. This is another for each. */
  key: string;
}

/** One that excuses no finding at present. */
export interface ExceptionRow extends Pick<Exception, 'rule' | 'resource' | 'until' | 'reason'> {
  /** Left out for the installer's. */
  stack?: string;
  hasExpired: boolean;
}

export type FindingRow = Omit<Finding, keyof Named> & { origin?: string; attributes: string[]; ruleKey: string };

export interface Compliance {
  /** Left out before the first sweep. */
  sweptAt?: string;
  /** As a report has them. Heals and the period's figures are read only for the list `period`. */
  totals: Omit<Figures, 'healed'> & { healed?: number };
  controls: Page<Control>;
  /** The one that the findings are narrowed to. */
  control?: Control;
  findings: Page<FindingRow>;
  exceptions: Page<FindingRow>;
  idleExceptions: ExceptionRow[];
  standards: Omit<StandardResult, 'requirements'>[];
  /** Of the standard that is chosen, or else of the first. */
  requirements: Page<RequirementResult>;
  period?: Days & { notes: string[]; acts: Page<Act> };
  unmanaged: Page<Unmanaged>;
  gaps: Page<string>;
}

export interface Views {
  overview: Overview;
  alerts: Alerts;
  alert: AlertDetail;
  heals: Past<Heal>;
  holds: Holds;
  stack: StackDetail;
  rollouts: Past<RolloutRow>;
  rollout: RolloutDetail;
  resource: ResourceDetail;
  live: Live;
  codify: Codify;
  compliance: Compliance;
}

/** What surrounds every view. */
export interface Frame {
  account: string;
  region: string;
  caller: string;
  level: Level;
  alerts: number;
  /** The pause of every stack. */
  pause?: Pause;
  /** Why a part of what is shown may be out of date. */
  trouble?: string;
}

export interface Answer<View> {
  frame: Frame;
  view: View;
}

export interface Actions {
  decide: { id: string; verdict: Exclude<Verdict, 'snooze'>; only?: number[] };
  snooze: { id: string; forMs: number };
  undo: { stack: string; logicalId: string; healedAt: string; forMs: number; reason?: string };
  hold: { stack: string; logicalId: string; paths?: string[]; forMs: number; reason: string };
  release: { stack: string; logicalId: string; paths?: string[] };
  pause: { stack?: string; forMs: number; reason?: string };
  resume: { stack?: string };
}
