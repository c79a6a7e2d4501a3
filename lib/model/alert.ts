import type { Change } from './change.ts';
import type { Author } from './cloudtrail.ts';
import { differencesOf, digestsOf, without } from './differences.ts';
import type { Named } from './origin.ts';
import type { Step } from './plan.ts';
import type { Versioned } from './records.ts';
import type { ResourceKey } from './resource-record.ts';
import { describeHolder } from './teams.ts';

export type Verdict = 'approve' | 'reject' | 'accept' | 'snooze';

export const ENDED_BY = { approve: 'approved', reject: 'rejected', accept: 'accepted', snooze: 'snoozed' } as const;

export type AlertEnd = (typeof ENDED_BY)[Verdict] | 'expired' | 'resolved' | 'superseded';

/** What is put before a person. */
export interface Question extends Named {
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
  /** People count them as `differencesOf` lists them. */
  changes: Change[];
  /** The digests of the differences that no approval can heal. */
  unhealable?: string[];
  /** It is about another resource under the same name, which is taken over whole or not at all. */
  isWhole?: true;
  /** For a fight: who has changed it again and again, the most persistent first. */
  rivals?: string[];
  resource?: ResourceKey;
  /** For a plan: its rollout, and who asked for that. */
  rollout?: string;
  requestedBy?: string;
  /** For a plan that touches what is another team's: the stacks for each of which an approver must approve it. */
  approvers?: { stack: string; teams: string[] }[];
  /** The steps of a plan, those that need the approval first, or the heals beyond a cap. A long list is cut short. */
  steps?: Step[];
  /** For a cap, or a state that is overdue: the fingerprint of each resource's drift, by logical id. */
  members?: Record<string, string>;
}

export interface Alert extends Question, Versioned {
  /** One episode is one alert, however often the question changes. */
  episode: string;
  /** Goes up whenever what is shown changes, so that an id always stands for one exact question. */
  revision: number;
  /** Since this revision, only the values have moved. Left out while that is the present one. */
  samePathsSince?: number;
  openedAt: string;
  askedAt: string;
  /** Left out once the reminder has been sent. */
  remindAt?: string;
  expiresAt: string;
  /** The last revision that people were told of. */
  announced?: number;
  /** By stack, who has approved so far, where it takes several. */
  approvedFor?: Record<string, string>;
  /** `only` has the numbers of what was decided, if that is not all. `until` is the end of a snooze. */
  decision?: { verdict: Verdict; by: string; at: string; only?: number[]; until?: string };
  /** For a cap: its resources have been told of the decision, and have until then to carry it out. */
  forwardedUntil?: string;
  end?: AlertEnd;
}

export const alertId = ({ episode, revision }: Alert): string => (revision > 1 ? `${episode}-${revision}` : episode);

export const episodeOf = (id: string): string => id.replace(/-\d+$/, '');

/** The decisions that an alert can take. */
export function verdictsFor({ effect, resource, changes }: Alert): Verdict[] {
  const canBeKept = resource && changes.every(({ path }) => path.length > 0);
  return [effect && 'approve', 'reject', canBeKept && 'accept', resource && 'snooze'].filter(
    (verdict): verdict is Verdict => Boolean(verdict),
  );
}

/** The digests of the differences that a decision on some of them has left open. */
export function undecidedIn({ changes, decision }: Alert): string[] {
  const { only } = decision ?? {};
  return only ? differencesOf(changes).flatMap((change, at) => (only.includes(at + 1) ? [] : digestsOf(change))) : [];
}

export const decidedIn = (alert: Alert): Change[] => without(alert.changes, undecidedIn(alert));

/** Whether the decision on an alert about many resources is about this one. */
export const isDecidedFor = ({ steps = [], decision }: Alert, address: string): boolean =>
  decision?.only?.includes(steps.findIndex((step) => step.address === address) + 1) ?? true;

/** How many things can be picked from it by number: its differences, or the resources beyond a cap. */
export function choicesIn({ kind, steps = [], changes, resource, isWhole }: Alert): number {
  if (kind === 'cap') return steps.length;
  return resource && !isWhole ? differencesOf(changes).length : 0;
}

/** Why these numbers cannot be decided apart from the rest, as the end of a sentence about the alert. */
export function whyNotInPart(alert: Alert, verdict: Verdict, only: number[]): string | undefined {
  const choices = choicesIn(alert);
  if (verdict !== 'approve' && verdict !== 'accept') return 'can only be approved or accepted in part.';
  if (choices === 0) return 'can only be decided whole.';
  const beyond = only.find((number) => number > choices);
  if (beyond) return `has no number ${beyond}: the last that it lists is ${choices}.`;
  if (verdict === 'accept' || alert.kind === 'cap') return undefined;
  const differences = differencesOf(alert.changes);
  const numberWhere = (test: (change: Change) => unknown): number | undefined =>
    only.find((number) => test(differences[number - 1] as Change));
  const unhealable = numberWhere((change) => digestsOf(change).some((digest) => alert.unhealable?.includes(digest)));
  if (unhealable) return `has a difference that Setpoint cannot put back: number ${unhealable}.`;
  const replacing = only.length < choices && numberWhere(({ replaces }) => replaces);
  return replacing ? `replaces the resource for number ${replacing}, which would undo the others too.` : undefined;
}

/** The stacks whose approvers have yet to approve. */
export const awaitedFor = ({
  stack,
  approvers = [{ stack, teams: [] }],
  approvedFor = {},
  decision,
}: Alert): string[] => approvers.map((one) => one.stack).filter((one) => decision || !Object.hasOwn(approvedFor, one));

/** Whose approval a plan still needs after one that did not decide it. */
export function describeAwaited(alert: Alert): string {
  const awaited = alert.approvers?.filter(({ stack }) => awaitedFor(alert).includes(stack)) ?? [];
  if (!alert.approvedFor) return 'Its uploader is not known, so a second person must approve it too.';
  return `It also needs ${awaited.map(({ teams }) => describeHolder('an approver', teams)).join(', and ')}.`;
}
