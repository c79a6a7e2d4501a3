import { accessIn, isAboutAccess } from '../../drivers/grants-access.ts';
import { namesOfRecord } from '../../drivers/names.ts';
import { pathsTyped } from '../../drivers/typed-paths.ts';
import { addressOf } from '../../model/address.ts';
import { credited } from '../../model/attribution.ts';
import { afterTruce } from '../../model/brakes.ts';
import type { Change } from '../../model/change.ts';
import { UserError } from '../../model/errors.ts';
import {
  describeCovers,
  divided,
  endAfter,
  endedAt,
  type Hold,
  liesWithin,
  reachOf,
  reminderOf,
} from '../../model/holds.ts';
import { acceptancesOf, type InForce, inForceOn } from '../../model/in-force.ts';
import { orNone, sortedSet } from '../../model/json.ts';
import { isAhead, type StackRecord, timeOf } from '../../model/records.ts';
import type { Acceptance, ResourceKey, ResourceRecord } from '../../model/resource-record.ts';
import { resourceKey } from '../../store/keys.ts';
import { Conflict } from '../../store/table.ts';
import type { Transaction } from '../../store/transaction.ts';
import { changeStack, commit, requireStack, retryingConflicts } from '../commit.ts';
import type { Engine } from '../engine.ts';
import { isLeased } from '../resource/lease.ts';

/** They share one ledger item with all else of their resource. */
const MAX_HOLDS = 50;

interface Subject {
  stack: string;
  logicalId: string;
  /** As a person has typed them. */
  paths?: string[];
}

/**
 * Runs `work` on a record once nobody is writing to its resource. A write that begins later starts from what `work` has
 * stored, so no order is given while a write that goes against it is on its way.
 */
function onceFree<Result>(
  engine: Engine,
  key: ResourceKey,
  work: (record: ResourceRecord) => Promise<Result>,
): Promise<Result> {
  return retryingConflicts(engine, async () => {
    const record = await engine.ledger.resource(key);
    if (!record) throw new UserError(`There is no resource ${addressOf(key.stack, key.logicalId)}.`);
    if (isLeased(record, engine.clock.now())) throw new Conflict(resourceKey(key));
    return work(record);
  });
}

/** The same for a person, who is told if that takes too long. */
export const whenFree: typeof onceFree = (engine, key, work) =>
  onceFree(engine, key, work).catch((error) => {
    if (!(error instanceof Conflict)) throw error;
    const address = addressOf(key.stack, key.logicalId);
    throw new UserError(`Setpoint is busy with ${address}, so nothing was done. Try again in a moment.`);
  });

export const keyOf = async (engine: Engine, { stack, logicalId }: Subject): Promise<ResourceKey> => ({
  stack,
  logicalId,
  scope: (await requireStack(engine, stack)).scope,
});

/** Stores a hold and the times at which the tick tends it in one write, so that the tick never finds one without the other. */
export async function commitHold(
  engine: Engine,
  { stack: name }: ResourceKey,
  hold: Pick<Hold, 'since' | 'until'>,
  store: (transaction: Transaction) => void,
): Promise<void> {
  const stack = await requireStack(engine, name);
  const holdsDue = sortedSet([...(stack.holdsDue ?? []), reminderOf(hold), hold.until]);
  await commit(engine, (transaction) => {
    store(transaction);
    transaction.putStack({ ...stack, holdsDue });
  });
}

const about = (record: ResourceRecord): { stack: string; address: string } => ({
  stack: record.stack,
  address: addressOf(record.stack, record.logicalId),
  ...namesOfRecord(record, record.drift.changes),
});

/** The drift on record that lies under a hold, as people are shown it. */
const driftUnder = ({ type, drift }: ResourceRecord, hold: Hold): Change[] =>
  credited(
    drift.changes.filter((change) => reachOf(hold, change, accessIn(type)) === 'all'),
    drift.traces,
  );

const pathsIn = ({ type, declared }: ResourceRecord, typed: string[]): string[] =>
  sortedSet(typed.flatMap((path) => pathsTyped(type, declared.origin, path)));

/** Leaves some properties alone, or without `paths` all but what grants access. */
export async function placeHold(
  engine: Engine,
  { forMs, reason, ...subject }: Subject & { forMs: number; reason?: string },
  by: string,
): Promise<InForce> {
  const key = await keyOf(engine, subject);
  const placed = await whenFree(engine, key, async (record) => {
    const now = engine.clock.now();
    const paths = subject.paths?.length ? pathsIn(record, subject.paths) : undefined;
    if (!paths && isAboutAccess(record.type)) {
      throw new UserError(`All of an ${record.type} is about access, so name the properties to hold with --path.`);
    }
    const covers = paths?.map((path) => ({ path }));
    const hold: Hold = { kind: 'hold', covers, by, reason, since: timeOf(now), until: endAfter(forMs, now) };
    const holds = [...(record.holds ?? []).flatMap((other) => leftOf(other, hold) ?? []), hold];
    if (holds.length > MAX_HOLDS) throw new UserError(`A resource can have ${MAX_HOLDS} holds. Release some first.`);
    await commitHold(engine, record, hold, (transaction) => {
      const message = `${describeCovers(hold)} is held until ${hold.until}${reason ? `: ${reason}` : ''}`;
      transaction.log({ ...about(record), kind: 'held', actor: by, message, changes: driftUnder(record, hold) });
      const isHeld = (change: Change): boolean => reachOf(hold, change, accessIn(record.type)) === 'all';
      const { operation } = record;
      const isTruce = operation.lastWrite?.stage === 'confirmed' && operation.lastWrite.changes.every(isHeld);
      transaction.putResource(record, { holds, operation: isTruce ? afterTruce(operation) : operation });
    });
    return inForceOn({ ...record, holds: [hold] }, now)[0] as InForce;
  });
  // An alert about what is now held closes itself.
  await engine.recheck([key]);
  return placed;
}

/** A person's new hold takes the place of their own on the same paths. Nobody else's is shortened. */
function leftOf(earlier: Hold, hold: Hold): Hold | undefined {
  if (earlier.by !== hold.by) return earlier;
  if (!earlier.covers || !hold.covers) return earlier.covers || hold.covers ? earlier : undefined;
  return divided(earlier, ({ path }) => hold.covers?.some((cover) => cover.path === path) === true).left;
}

/** Ends a resource's holds, snoozes and accepted values, or those on some paths. Returns what it has ended. */
export async function releaseHolds(engine: Engine, subject: Subject, by: string): Promise<InForce[]> {
  const key = await keyOf(engine, subject);
  const released = await whenFree(engine, key, async (record) => {
    const now = engine.clock.now();
    const paths = subject.paths?.length ? pathsIn(record, subject.paths) : undefined;
    const isMeant = (path: string): boolean => paths?.some((outer) => liesWithin(path, outer)) ?? true;
    const parts = (record.holds ?? []).map((hold): ReturnType<typeof divided> => {
      if (!isAhead(hold.until, now) || (paths && !hold.covers)) return { left: hold };
      return paths ? divided(hold, ({ path }) => isMeant(path)) : { taken: hold };
    });
    const taken = parts.flatMap((part) => part.taken ?? []);
    const accepted = acceptancesOf(record);
    const dropped = accepted.filter(({ path, releasedBy }) => !releasedBy && isMeant(path.join('.')));
    const isEnded = ({ kind, what }: InForce): boolean =>
      kind !== 'accepted' || dropped.some(({ path }) => path.join('.') === what);
    const ended = inForceOn({ ...record, holds: taken }, now).filter(isEnded);
    if (ended.length === 0) throw nothingToRelease(record, now);

    const holds = [...parts.flatMap((part) => part.left ?? []), ...taken.map((hold) => endedAt(hold, now))];
    const acceptances = accepted.map((one): Acceptance => (dropped.includes(one) ? { ...one, releasedBy: by } : one));
    await commit(engine, (transaction) => {
      const message = `released ${ended.map(describeEnded).join(', and ')}`;
      transaction.log({ ...about(record), kind: 'released', actor: by, message });
      transaction.putResource(record, { holds: orNone(holds), acceptances: orNone(acceptances) });
    });
    return ended;
  });
  await engine.recheck([key]);
  return released;
}

const describeEnded = ({ kind, what, by }: InForce): string =>
  kind === 'accepted' ? `the accepted value of ${what}` : `the ${kind} on ${what} by ${by}`;

function nothingToRelease(record: ResourceRecord, now: number): UserError {
  const { address } = about(record);
  const others = inForceOn(record, now).map(describeEnded);
  if (others.length === 0) return new UserError(`${address} has no hold, snooze or accepted value.`);
  return new UserError(`${address} has nothing that lies within those paths. It has ${others.join(', and ')}.`);
}

/** Tells the owners of holds that are about to end, and has a look taken at what those that have ended leave behind. */
export async function tendHolds(engine: Engine, stack: StackRecord): Promise<void> {
  const now = engine.clock.now();
  const records = await engine.ledger.listResources(stack);
  const held = records.filter(({ holds }) => holds);
  const stageOf = (hold: Hold): Hold['told'] =>
    !isAhead(hold.until, now) ? 'ended' : isAhead(reminderOf(hold), now) ? undefined : 'ending';
  const isDue = (hold: Hold): boolean => stageOf(hold) !== undefined && stageOf(hold) !== hold.told;
  // An undo's hold is not stored before it is done.
  let isDone = !records.some(({ operation }) => operation.undoing);
  for (const key of held.filter(({ holds }) => holds?.some(isDue))) {
    await onceFree(engine, key, (record) =>
      commit(engine, (transaction) => {
        for (const hold of record.holds?.filter(isDue) ?? []) tell(transaction, record, hold, now);
        const holds = record.holds?.map((hold) => (isDue(hold) ? { ...hold, told: stageOf(hold) } : hold));
        transaction.putResource(record, { holds });
      }),
    ).catch((error) => {
      // One that is being written to, or is gone, must not keep the others' owners waiting.
      if (!(error instanceof Conflict || error instanceof UserError)) throw error;
      isDone = false;
    });
  }
  // A rollout has its stack's record to itself, and heals nothing meanwhile.
  if (stack.lock) return;
  await engine.recheck(held.filter(({ holds }) => holds?.some(({ until }) => !isAhead(until, now))));
  if (!isDone) return;
  // One that was scheduled while the records were listed stays, however soon it is due.
  const seen = stack.holdsDue?.filter((time) => !isAhead(time, now)) ?? [];
  await changeStack(engine, stack.stack, ({ holdsDue = [] }) => ({
    holdsDue: orNone(holdsDue.filter((time) => !seen.includes(time))),
  }));
}

function tell(transaction: Transaction, record: ResourceRecord, hold: Hold, now: number): void {
  const name = `the ${hold.kind} on ${describeCovers(hold)}${hold.reason ? ` (${hold.reason})` : ''}`;
  if (!isAhead(hold.until, now)) {
    transaction.log({ ...about(record), kind: 'released', message: `${name} by ${hold.by} has run out` });
    return;
  }
  const message = `${name} ends at ${hold.until}. What still differs then is asked about, and not reverted`;
  transaction.log({ ...about(record), kind: 'ending', actor: hold.by, message, changes: driftUnder(record, hold) });
}
