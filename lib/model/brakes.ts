import type { Alert, Question } from './alert.ts';
import type { Trace } from './attribution.ts';
import { authorsOf, type ChangeEvent, creditedWith, trace } from './attribution.ts';
import { type Change, propertyOf } from './change.ts';
import { type Facts, isDeletion, isService } from './decide.ts';
import type { StackSettings } from './definition.ts';
import { changeDigest, digestsOf, isSamePath, without } from './differences.ts';
import { DAY_MS, MINUTE_MS, SECOND_MS } from './duration.ts';
import type { Properties } from './json.ts';
import { orNone, own, stableText } from './json.ts';
import { type HealBudget, timeOf } from './records.ts';
import type { LastWrite, Operation, ResourceRecord } from './resource-record.ts';
import { isNewerThan } from './resource-record.ts';

// What keeps Setpoint from writing again and again: to a lagging read, against a rival, or into a denial.

/** The facts of a drift, with what has happened about it so far. */
export interface Situation extends Facts {
  record: ResourceRecord;
  alert?: Alert;
  /** Whether the stack has had all the heals that it may, and the alert that asks for more. */
  cap: { isReached: boolean; alert?: Alert };
  /** Whether an event has brought news since the last write. */
  hasNews: boolean;
  /** Those that have prompted this look. */
  events?: ChangeEvent[];
  settlesInMs: number;
}

const WINDOW_MS = 10 * MINUTE_MS;
const HEALS_A_DAY = 10;

const within = (heals: readonly string[], now: number, ms: number): string[] =>
  heals.filter((time) => now - Date.parse(time) < ms);

/** A resource's heals that still count, with one more that undoes these actors' changes. */
export function countingHeal({ heals = [], undid }: Operation, actors: string[], now: number): Operation {
  const earlier = within(heals, now, DAY_MS);
  const entries = [...earlier.map((time) => [time, own(undid, time) ?? []] as const), [timeOf(now), actors] as const];
  const known = entries.filter(([, some]) => some.length > 0);
  return { heals: [...earlier, timeOf(now)], undid: known.length > 0 ? Object.fromEntries(known) : undefined };
}

/** Once what was fought over is held, those heals must not keep all else of the resource from being healed. */
export const afterTruce = (operation: Operation): Operation => ({ ...operation, heals: undefined, undid: undefined });

export const isCapReached = ({ heals }: HealBudget, { drift }: StackSettings, now: number): boolean =>
  within(heals, now, WINDOW_MS).length >= drift.limits.stack;

export const spendingOne = (budget: HealBudget, now: number): HealBudget => ({
  ...budget,
  heals: [...within(budget.heals, now, WINDOW_MS), timeOf(now)],
});

/** An event from before the last write says nothing new about the properties that the write has mended. */
export function newsIn(events: ChangeEvent[], lastWrite: LastWrite | undefined): ChangeEvent[] {
  if (!lastWrite || lastWrite.stage === 'failed') return events;
  // CloudTrail's times have only whole seconds.
  const since = Math.floor(Date.parse(lastWrite.at) / SECOND_MS) * SECOND_MS;
  const mended = lastWrite.changes.map(propertyOf);
  return events.flatMap((event) => {
    if (Date.parse(event.author.time) >= since && !lastWrite.eventIds?.includes(event.eventId)) return [event];
    const properties = event.properties?.filter((property) => !mended.includes(property)) ?? [];
    return properties.length > 0 ? [{ ...event, properties }] : [];
  });
}

/**
 * Whether a heal has undone all that this event can have done, so that it is no reason to read again. A heal of a set
 * removes only the members that it saw, so there the event must be one that names them.
 */
export function isUndone(event: ChangeEvent, { status, operation: { lastWrite } }: ResourceRecord): boolean {
  if (status !== 'in-sync' || lastWrite?.stage !== 'confirmed' || !event.properties?.length) return false;
  // A rollout's write lists no events. Its time is that of its end, so an earlier event can still have come after it.
  if (!lastWrite.eventIds) return false;
  const isWrittenWhole = ({ path, missing, extra }: Change): boolean => path.length === 1 && !missing && !extra;
  const isItsDoing = (change: Change): boolean => trace([change], [], [event]).some(({ certain }) => certain);
  const undone = lastWrite.changes.filter((change) => isWrittenWhole(change) || isItsDoing(change)).map(propertyOf);
  return newsIn([event], lastWrite).length === 0 && event.properties.every((name) => undone.includes(name));
}

/** The changes that look just as they did before our last write, with no event to say that anyone made them again. */
function unmended({ record, changes, traces }: Situation): Change[] {
  const { changes: mended = [], spared = [] } = record.operation.lastWrite ?? {};
  const written = mended.map(changeDigest);
  return without(changes, spared).filter(
    (change) => written.includes(changeDigest(change)) && authorsOf([change], traces).authors.length === 0,
  );
}

/**
 * Whether a call shows that an old value has been set again. One that has set another value, or has deleted the resource, is
 * rather a sign that the read has yet to catch up with it.
 */
function isEvidence({ events = [], changes }: Situation, { certain, author }: Trace): boolean {
  const hasDeleted = events.some(
    (event) => !event.properties && stableText(event.author) === stableText(author) && /^Delete/.test(author.call),
  );
  return changes.some(isDeletion) || (certain && !hasDeleted);
}

/** Whether the read may only be lagging behind our own write or a deployment, and must be repeated before it is believed. */
export function mayBeLagging(situation: Situation): boolean {
  const { record, changes, traces, settlesInMs, now } = situation;
  const stage = record.operation.lastWrite?.stage;
  const isRecent = stage !== undefined && stage !== 'writing' && stage !== 'failed' && isSettling(situation);
  // Drift that was there before the write, and was left, does not make the rest any more believable.
  const known = record.drift.changes.map(changeDigest);
  // Its creation is such a write, whatever has been written since.
  const isNew = isNewerThan(record, settlesInMs, now);
  const isUnexplained = (change: Change): boolean =>
    !known.includes(changeDigest(change)) && authorsOf([change], traces).authors.length === 0;
  if (isNew && changes.filter(isDeletion).some(isUnexplained)) return true;
  const { deployed } = record.observed;
  const isDeployed = (change: Change): boolean =>
    deployed?.properties.includes(propertyOf(change)) === true && !authorsOf([change], traces).complete;
  if (deployed && now - Date.parse(deployed.at) < settlesInMs && changes.some(isDeployed)) return true;
  const isJustMoved = (change: Change): boolean =>
    now - Date.parse(own(record.observed.baseline?.movedAt, change.path.join('.')) ?? '') < settlesInMs;
  if (changes.some((change) => change.undeclared && isJustMoved(change) && isUnexplained(change))) return true;
  const stale = unmended({ ...situation, traces: traces.filter((known) => isEvidence(situation, known)) });
  return (
    isRecent &&
    stale.length > 0 &&
    without(changes, stale.flatMap(digestsOf)).every((change) => known.includes(changeDigest(change)))
  );
}

/** Why not to heal what the rules would heal. It holds for as long as its alert is open. */
export function brakeOn(situation: Situation): Pick<Question, 'kind' | 'reason' | 'rivals'> | undefined {
  const { record, alert } = situation;
  const { lastWrite } = record.operation;
  if (lastWrite?.stage === 'failed') return { kind: 'failure', reason: `the heal failed: ${lastWrite.failure}` };
  if (lastWrite?.stage === 'written' && unmended(situation).length > 0 && !isSettling(situation)) {
    return { kind: 'failure', reason: 'the heal was written, but no read has shown it' };
  }

  if (alert?.kind === 'fight' || alert?.kind === 'failure') {
    return { kind: alert.kind, reason: alert.reason.replace(/;.*/s, ''), rivals: alert.rivals };
  }
  const spent = lastWrite?.stage === 'writing' ? undefined : spentBudget(situation);
  if (!spent) return undefined;
  const rivals = rivalsIn(situation, spent.heals);
  const blame = rivals ? `${rivals.join(' and ')} ${rivals.length > 1 ? 'keep' : 'keeps'}` : 'something keeps';
  return {
    kind: 'fight',
    reason: `it was healed ${spent.heals.length} times ${spent.period}, and ${blame} changing it`,
    rivals,
  };
}

/** Who has changed it more than once, or else who has undone the last heal. One change beside a fight makes nobody a rival. */
function rivalsIn({ record, changes, traces }: Situation, heals: string[]): string[] | undefined {
  const { undid, lastWrite } = record.operation;
  const actorsOf = (some: Change[]): string[] => creditedWith(some, traces).map(({ actor }) => actor);
  const all = [...heals.flatMap((time) => own(undid, time) ?? []), ...actorsOf(changes)];
  const timesOf = (actor: string): number => all.filter((other) => other === actor).length;
  const repeated = [...new Set(all)].filter((actor) => timesOf(actor) > 1).sort((a, b) => timesOf(b) - timesOf(a));
  const undone = changes.filter((change) => lastWrite?.changes.some((healed) => isSamePath(healed, change)));
  return (
    orNone(repeated) ??
    orNone(actorsOf(undone)) ??
    (undone.length > 0 && lastWrite?.actor ? [lastWrite.actor] : undefined)
  );
}

const isSettling = ({ record, settlesInMs, now }: Situation): boolean =>
  now - Date.parse(record.operation.lastWrite?.at ?? '') < settlesInMs;

function spentBudget({ settings, record, now }: Situation): { heals: string[]; period: string } | undefined {
  const { heals = [] } = record.operation;
  const limit = settings.drift.limits.resource;
  const [lately, today] = [within(heals, now, WINDOW_MS), within(heals, now, DAY_MS)];
  if (lately.length >= limit) return { heals: lately, period: 'in 10 minutes' };
  return today.length >= Math.max(HEALS_A_DAY, limit) ? { heals: today, period: 'in a day' } : undefined;
}

/**
 * Whether this read lacks what a service has only just added, or a deployer has only just changed. If it merely lags, to
 * believe it would forget who did that, and the next read could have it undone unasked.
 */
export function mayHideAnAuthor(
  { drift }: ResourceRecord,
  { changes, traces }: Pick<Facts, 'changes' | 'traces'>,
  settlesInMs: number,
  now: number,
): boolean {
  if (!drift.alert) return false;
  const lacksDeployers = drift.behind?.some((name) => !changes.some((change) => propertyOf(change) === name)) === true;
  const isRecent = ({ author }: Trace): boolean =>
    (lacksDeployers || isService(author)) && now - Date.parse(author.time) < settlesInMs;
  return drift.traces?.filter(isRecent).some(({ part }) => !traces.some((known) => known.part === part)) ?? false;
}

/** Whether this read shows our resource, though another has just been seen under its name. Ours cannot have come back. */
export function showsWhatIsGone(
  { drift, observed }: ResourceRecord,
  attribute: string | undefined,
  live: Properties,
  settlesInMs: number,
  now: number,
): boolean {
  const isSucceeded = ({ path, desired }: Change): boolean =>
    path[0] === attribute && desired !== undefined && desired === live[attribute ?? ''];
  return drift.changes.some(isSucceeded) && now - Date.parse(observed.at ?? '') < settlesInMs;
}
