import { authorsOf, type Trace } from './attribution.ts';
import { type Change, propertyOf } from './change.ts';
import { type Author, secondOf } from './cloudtrail.ts';
import type { StackSettings } from './definition.ts';
import { matchesActor } from './drift-policy.ts';
import { MINUTE_MS } from './duration.ts';
import type { StackRecord } from './records.ts';
import type { NotTaken } from './resource-record.ts';

// Terraform changes resources first, and writes its state afterwards. Until that state has reached Setpoint, by
// following or by an import, an apply's changes look like drift. These are the rules for the time in between.

export type Stack = Pick<StackRecord, 'settings' | 'follows'>;

const EVENTS_LAG_MS = 2 * MINUTE_MS;

const graceOf = ({ drift }: StackSettings): number => drift.graceMs ?? 15 * MINUTE_MS;

export const isWithinGrace = (settings: StackSettings, time: string, now: number): boolean =>
  now < Date.parse(time) + graceOf(settings);

export interface Appliers {
  deployers: string[];
  isFollowed: boolean;
}

/**
 * Whether this caller applies the stack. A followed state needs no `deployers`: then it is whoever says that it is
 * Terraform. Anyone can say so, which is why that alone only puts a question off, and takes a state to settle it.
 */
export function isApplier({ deployers, isFollowed }: Appliers, author: Author): boolean {
  if (deployers.length === 0) return isFollowed && author.isTerraform === true;
  return deployers.some((pattern) => matchesActor(pattern, author));
}

export const applies = ({ settings: { deployers }, follows }: Stack, author: Author): boolean =>
  isApplier({ deployers, isFollowed: follows?.state !== undefined }, author);

/** Whether the state that is followed now was written after this call of Terraform's, and so accounts for it. */
export const isInState = (stack: Stack, author: Author): boolean =>
  applies(stack, author) && secondOf(author.time) <= secondOf(stack.follows?.state?.writtenAt);

/** Whether a followed state may yet come for a change that was made at this time. */
export const isStateAwaited = ({ settings, follows }: Stack, time: string, now: number): boolean =>
  follows?.state !== undefined &&
  secondOf(time) > secondOf(follows.state.writtenAt) &&
  isWithinGrace(settings, time, now);

/**
 * An apply's events keep coming back until its state has been followed. One of them can seem to account for a later
 * change by hand too, since events do not name switches and removals.
 */
export const withoutOvertaken = (traces: Trace[], stack: Stack): Trace[] =>
  traces.filter(
    ({ part, author }) =>
      !isInState(stack, author) ||
      !traces.some((other) => other.part === part && other.certain && other.author.time > author.time),
  );

/** What is known of the applies of a resource that Terraform deploys. */
export interface Applies {
  stack: Stack;
  /** The latest call of Terraform's about it that this look knows of. */
  latest?: Author;
  notTaken?: NotTaken;
  /** Whether its author no longer matters: it has been asked about, or was there when the stack was first guarded. */
  isAsked(change: Change): boolean;
}

export const isNotTaken = ({ notTaken }: Pick<Applies, 'notTaken'>, change: Change): boolean =>
  notTaken?.properties.includes(propertyOf(change)) === true;

export function stillNotTaken(notTaken: NotTaken | undefined, changes: Change[]): NotTaken | undefined {
  const properties = notTaken?.properties.filter((name) => changes.some((change) => propertyOf(change) === name));
  return notTaken && properties?.length ? { ...notTaken, properties } : undefined;
}

/** Why it is too early to do anything about this change. */
export function reasonToAwait(known: Applies, change: Change, traces: Trace[], now: number): string | undefined {
  const { stack, latest, notTaken } = known;
  const isRecent = (time = ''): boolean => isWithinGrace(stack.settings, time, now);
  const awaiting = ({ actor }: Author): string =>
    `${actor} is applying Terraform, and ${stack.follows ? 'its state' : 'the import'} has yet to arrive`;
  const { authors, complete } = authorsOf([change], traces);
  const applier = authors.find((author) => applies(stack, author));
  if (applier && isRecent(applier.time)) return awaiting(applier);
  if (complete || known.isAsked(change)) return undefined;
  // An apply makes many calls, and their events come one by one.
  if (latest && isRecent(latest.time)) return awaiting(latest);
  // No state shows a function's environment, so only its event can tell that an apply has changed it.
  const endedAgoMs = now - Date.parse(stack.follows?.state?.writtenAt ?? '');
  if (change.undeclared && endedAgoMs < Math.min(EVENTS_LAG_MS, graceOf(stack.settings)))
    return 'an apply has just ended, and its events may still be on their way';
  return isNotTaken(known, change) && isRecent(notTaken?.at)
    ? "Terraform's state has this too, and no event has said yet who made the change"
    : undefined;
}
