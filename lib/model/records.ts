import type { Scope } from './address.ts';
import type { Finding } from './compliance.ts';
import type { DriftAction, StackDefinition, StackSettings } from './definition.ts';
import type { Json, JsonObject } from './json.ts';
import type { Summary } from './plan.ts';
import type { LooseEntry } from './resource-record.ts';

// What the ledger holds. Times are ISO 8601 text, and no secret appears except as its digest.

export interface Versioned {
  /** New with every write, which succeeds only against the version that was read. Absent until first stored. */
  version?: string;
}

export interface Pause extends Versioned {
  until: string;
  by: string;
  reason?: string;
}

/** The CloudFormation stack, or the Terraform state, that a guarded stack's bundles are made from. */
export interface Following {
  id: string;
  name: string;
  /** The keys of `setpoint.yaml` that each of those bundles gets. */
  settings: JsonObject;
  /** The root and its nested stacks, each with how it stood for the last bundle that was applied whole. */
  parts: { path: string; id: string; stamp: string }[];
  /** The settings that its custom resources write. A stamp changes whenever CloudFormation has run that one. */
  customWrites?: { logicalId: string; property: string; stamp: string }[];
  /** Why the last deployment could not be followed. */
  trouble?: string;
  /** Only for a Terraform state. Its URL is the `id`, and it is its own one part. */
  state?: FollowedState;
}

export interface FollowedState {
  lineage?: string;
  serial?: number;
  writtenAt: string;
  /** Of its bucket, and so of its lock table. */
  region: string;
  lockTables: string[];
  /** The lock table that a person has named, which is then not looked for. */
  namedTable?: string;
  /** A state has a stack for each of these. The first has what is global, too. */
  regions: string[];
  isFirst: boolean;
  /** Whether its bundle holds what the source says. */
  knowsCode: boolean;
  copiesParameters?: boolean;
  /** How the state stood that could not be followed. Nothing waits for that one. */
  troubledStamp?: string;
}

export interface StackRecord extends Versioned {
  stack: string;
  scope: Scope;
  settings: StackSettings;
  /** Counts the rollouts that began to apply. A rollback is a new one. */
  sequence: number;
  /** The bundle that was last applied, whole or in part. */
  bundle?: string;
  /** The last bundles that were applied whole, newest first. */
  applied: string[];
  /** The place in line of the newest accepted rollout. Any older one is superseded. */
  newest?: string;
  /** The rollout that is planning or applying. */
  lock?: string;
  /** The alert that asks to approve the newest rollout. */
  planAlert?: string;
  /** The latest alert about a Terraform state that has failed to arrive. */
  stateAlert?: string;
  pause?: Pause;
  outputs: Record<string, { value: Json; exportName?: string; description?: string }>;
  /** The exports that its resources may be using. */
  imports: string[];
  /** Those that the rollout which has the lock is about to use. */
  importing?: string[];
  /** The vault entry that holds what the bundle's lookups gave when it was admitted. */
  lookups?: string;
  follows?: Following;
  /** In guard mode, the resources that are not checked at all. */
  skipped?: StackDefinition['skipped'];
  sweepStartedAt?: string;
  /** When every resource was last read, by a sweep or by a rollout. */
  sweptAt?: string;
  /** When its resources' holds end, and when their owners are to be told of that. The tick looks at them then. */
  holdsDue?: string[];
}

/** What outlives a stack that has been destroyed or forgotten, for the next one of its name. */
export type StackRemains = Pick<StackRecord, 'newest' | 'pause'> & Versioned;

/** A stack's heals, counted in one item so that two workers cannot both take the last one. */
export interface HealBudget extends Versioned {
  stack: string;
  heals: string[];
  /** The alert that asks for the heals beyond the cap. */
  alert?: string;
}

/** A CloudFormation stack, as it stands when the rollout reads it. */
export interface Deployment {
  kind: 'cloudformation';
  scope: Scope;
  /** Its name or its id. */
  name: string;
  /** Nobody asked: Setpoint is following a deployment. */
  isFollowing?: true;
  settings?: JsonObject;
  drift?: DriftAction;
}

/** A Terraform state in S3, as it stands when the rollout reads it. What is left out stays as it was. */
export interface StateSource
  extends Pick<Deployment, 'isFollowing' | 'settings' | 'drift'>,
    Pick<FollowedState, 'copiesParameters'> {
  kind: 'terraform';
  url: string;
  /** How it stood when it was noticed. */
  stamp?: string;
  place?: Partial<Pick<Scope, 'account' | 'region'>>;
  /** Another stack has the state's first region. */
  isFurther?: boolean;
  deployers?: string[];
  lockTable?: string;
  /** The vault entry with what its source says. */
  code?: string;
}

/** Whether another tool has deployed what this rollout only takes on record. */
export const isDeployment = (source: RolloutSource): source is Deployment | StateSource =>
  source.kind === 'cloudformation' || source.kind === 'terraform';

export type RolloutSource =
  | Deployment
  | StateSource
  | { kind: 'upload'; key: string; versionId: string }
  | { kind: 'stored'; digest: string }
  | { kind: 'current'; logicalId?: string } // The stack's bundle, only for what refers to this healed resource.
  | { kind: 'destroy' };

export type RolloutEnd = 'applied' | 'failed' | 'refused' | 'rejected' | 'superseded';

export interface RolloutError {
  message: string;
  file?: string;
  line?: number;
  address?: string;
}

/** What starts a rollout. Its id also names the execution, so the same request starts only one. */
export interface RolloutRequest {
  id: string;
  /** Empty for an upload whose key names no stack. */
  stack: string;
  source: RolloutSource;
  actor?: string;
  /** The role behind an uploader's session, with its path. */
  role?: string;
  /** Addresses whose replacement was approved before the rollout began. */
  approved?: string[];
}

export interface RolloutRecord extends RolloutRequest, Versioned {
  /** Its place in line, as text that sorts. */
  order: string;
  startedAt: string;
  status: 'queued' | 'waiting' | 'applying' | RolloutEnd;
  reason?: string;
  /** The fingerprint of a saved plan. Any other plan is refused. */
  expectedPlan?: string;
  bundle?: string;
  /** What that bundle was made from. */
  follows?: Following;
  /** What the parts of that deployment which cannot be checked declare on other resources. */
  uncheckedParts?: LooseEntry[];
  /** By logical id, the properties that become its `NotTaken`. */
  notTaken?: Record<string, string[]>;
  sequence?: number;
  /** When it began to apply. */
  appliedFrom?: string;
  alert?: string;
  /** The name of its plan in the bucket. In format 1 that was its own id. */
  plan?: string;
  summary?: Summary;
  errors?: RolloutError[];
  /** What the compliance rules said of the bundle, short of refusing it. */
  warnings?: RolloutError[];
}

export interface SweepTally {
  checked: number;
  drifted: number;
  healed: number;
  unknown: number;
}

export interface SweepRecord extends SweepTally, Versioned {
  id: string;
  subject: string;
  endedAt: string;
  /** The key of its report in the bucket. A refresh leaves none. */
  report?: string;
  /** Why it came to no end of its own. */
  failure?: string;
}

/** Where the sweeps of a stack, or of an account and region, stand. */
export interface SweepState extends Versioned {
  subject: string;
  scope: Scope;
  /** When the latest began. */
  startedAt: string;
  /** The lock. `width` is how many of its shards can be calling one service at a time. */
  running?: { id: string; width: number; hasPack?: boolean };
  /** The key of the latest report. */
  report?: string;
  /** Whether a pack was on when the sweep that made it began. */
  hadPack?: boolean;
  /** For an account and region: whether the latest sweep took in the account's global resources. */
  hasGlobal?: boolean;
}

/** The last sweep of a subject on one day. Reports on a period are made from these. */
export interface SweptDay {
  subject: string;
  scope: Scope;
  day: string;
  /** The key of its report. */
  report: string;
  ranRules: boolean;
  unknown: number;
}

/** A stack that was destroyed or forgotten. What happened in it still belongs in the report on that time. */
export interface PastStack {
  stack: string;
  endedAt: string;
}

/** One resource's findings. */
export interface FindingsRecord extends Versioned {
  subject: string;
  /** Its logical id, if a stack records it. */
  name: string;
  findings: Finding[];
}

/** When the next call to CloudTrail's LookupEvents may be made, in milliseconds since the epoch. */
export interface LookupTurns extends Versioned {
  next: number;
}

/** What an event needs to know of the whole control plane. */
export interface Heartbeat {
  /** When the tick last ran. */
  tickedAt?: string;
  /** It is another whenever the stacks, or their compliance rules, are others. */
  rulesVersion?: string;
}

/** Of a stack's own pause and that of every stack, the one that is in force for longest. */
export const pauseInForce = (pauses: (Pause | undefined)[], now: number): Pause | undefined =>
  pauses
    .flatMap((pause) => (pause && isAhead(pause.until, now) ? pause : []))
    .sort((a, b) => b.until.localeCompare(a.until))[0];

export const timeOf = (ms: number): string => new Date(ms).toISOString();

export const isAhead = (time: string | undefined, now: number): boolean => time !== undefined && Date.parse(time) > now;

export const hasEnded = ({ status }: RolloutRecord): boolean => !['queued', 'waiting', 'applying'].includes(status);

export const rolloutStateOf = ({ lock, bundle, applied }: StackRecord): 'applying' | 'applied' | 'incomplete' =>
  lock ? 'applying' : bundle && bundle === applied[0] ? 'applied' : 'incomplete';

export function totalOf(tallies: SweepTally[]): SweepTally {
  const total = (field: keyof SweepTally): number => tallies.reduce((sum, tally) => sum + tally[field], 0);
  return { checked: total('checked'), drifted: total('drifted'), healed: total('healed'), unknown: total('unknown') };
}
