import { NotYet } from '../../aws/errors.ts';
import type { ChangeEvent } from '../../model/attribution.ts';
import { touches } from '../../model/attribution.ts';
import { hasBaseline } from '../../model/baseline.ts';
import { isUndone, newsIn } from '../../model/brakes.ts';
import { changeDigest } from '../../model/differences.ts';
import { SECOND_MS } from '../../model/duration.ts';
import { messageOf } from '../../model/errors.ts';
import { stableText } from '../../model/json.ts';
import { isAhead } from '../../model/records.ts';
import type { Intent, ResourceKey, ResourceRecord } from '../../model/resource-record.ts';
import { isNewerThan } from '../../model/resource-record.ts';
import { pathsWhere } from '../../model/rules.ts';
import { Conflict } from '../../store/table.ts';
import type { Engine } from '../engine.ts';
import type { Reading } from '../resource/compare.ts';
import { readRecord } from '../resource/compare.ts';
import { withoutSecrets } from '../resource/declared.ts';
import { findIntended, hasLapsed, resolveIntent } from '../resource/intent.ts';
import { isLeased, RecordWriter } from '../resource/lease.ts';
import { accept, dropReleased, hasReleased } from './accept.ts';
import { awaitState } from './awaiting.ts';
import { noteBaseline } from './baseline.ts';
import { askBeyondCap, leaveCap } from './cap.ts';
import { creditLastHeal } from './credit.ts';
import type { Assessment } from './decide.ts';
import { assess, decideAbout, diffWithAuthors, mayHeal } from './decide.ts';
import { lacksDependency, moveDependants, recheckDependants, replace } from './dependants.ts';
import { heal } from './heal.ts';
import { askAboutState } from './overdue.ts';
import type { Outcome } from './record.ts';
import { historyOfEvents, isHealed, outcomeOf, recordAfter, recordUncreated, recordUnknown, store } from './record.ts';
import { undo } from './undo.ts';

const BUSY: Outcome = { found: 'unknown', again: true };

/**
 * Brings one resource back to what is declared, or puts it before a person. The events say who may have changed it, and
 * never what is true. `wasHealed` says that a heal had undone all that they tell of, so that nothing was read.
 */
export async function reconcile(
  engine: Engine,
  key: ResourceKey,
  events: ChangeEvent[] = [],
): Promise<Outcome & { record?: ResourceRecord; wasHealed?: true }> {
  const record = await engine.ledger.resource(key);
  if (!record) return { found: 'nothing' };
  const outcome = await working(engine, record, async (writer) => {
    writer.noteHistory(historyOfEvents(record, events));
    if (events.length > 0) await creditLastHeal(engine, writer, events);
    // So that the rest of a burst costs no reads of the resource.
    if (events.length > 0 && events.every((event) => isUndone(event, record))) return undefined;
    if (isLeased(record, engine.clock.now()) || !(await finishWhatWasBegun(engine, writer))) return BUSY;
    return writer.record.id ? loop(engine, writer, events) : recordUncreated(engine, writer);
  });
  // If the event that the heal answered is back, the function that healed it may have died before it checked the rules.
  const isRepeated = events.some(({ eventId }) => record.operation.lastWrite?.eventIds?.includes(eventId));
  return outcome ? { ...outcome, record } : { found: 'nothing', wasHealed: true, ...(isRepeated && { record }) };
}

/** Observe, record, diff, decide, act, verify. */
async function loop(engine: Engine, writer: RecordWriter, events: ChangeEvent[]): Promise<Outcome> {
  const reading = await readRecord(engine, writer.record);
  // What a read has shown is recorded along with what follows from it, in one write. From a failed one nothing follows.
  if (reading.observation.kind === 'unknown') return recordUnknown(engine, writer, reading.observation);
  const drift = diffWithAuthors(engine, writer.record, reading, events);
  const assessment = await decideAbout(engine, writer.record, drift, events);
  return actAndVerify(engine, writer, assessment, events);
}

/** Carries out what has been decided. A sweep, which reads in bulk, joins the loop here. */
export async function actAndVerify(
  engine: Engine,
  writer: RecordWriter,
  assessment: Assessment,
  events: ChangeEvent[] = [],
): Promise<Outcome> {
  await noteBaseline(engine, writer, assessment);
  const before = writer.record;
  if (assessment.response.answer === 'accepted') {
    await accept(engine, writer, assessment);
    return loop(engine, writer, events);
  }
  if (!mayHeal(assessment)) return conclude(engine, writer, assessment, events);
  const lack = await lacksDependency(engine, before, assessment);
  if (lack) {
    const outcome = await conclude(engine, writer, assessment, events);
    // The read may be lagging, and then no heal of the dependency will come back to this resource.
    return { ...outcome, again: outcome.again || lack === 'read' };
  }
  return writer.underLease(async () => {
    if (assessment.response.heal.some(({ replaces }) => replaces)) return replace(engine, writer, assessment);
    const readBack = await heal(engine, writer, assessment, events);
    if (!readBack) return { found: 'drift', again: true };
    const { healed, again } = await verify(engine, writer, readBack, events);
    return { found: 'drift', healed, again: again || isAwaited(engine, before, assessment, events) };
  });
}

/** A heal counts only if the same comparison, made of the read-back, no longer finds what it set out to mend. */
async function verify(
  engine: Engine,
  writer: RecordWriter,
  readBack: Reading,
  events: ChangeEvent[],
): Promise<Outcome> {
  const after = await assess(engine, writer.record, readBack);
  await noteBaseline(engine, writer, after);
  const outcome = await conclude(engine, writer, after, []);
  const changedAt = Math.min(...events.map(({ author }) => Date.parse(author.time)));
  if (outcome.healed && Number.isFinite(changedAt)) {
    engine.measure('SecondsToHeal', (engine.clock.now() - changedAt) / SECOND_MS);
  }
  return { ...outcome, again: outcome.again || mayHeal(after) };
}

/** Records what was found, and passes on what follows from it. */
async function conclude(
  engine: Engine,
  writer: RecordWriter,
  assessment: Assessment,
  events: ChangeEvent[],
): Promise<Outcome> {
  const { observation, wait, context } = assessment;
  if (observation.kind === 'unknown') return recordUnknown(engine, writer, observation);
  if (wait) return assessment.awaitsState ? awaitState(writer, assessment, events) : outcomeOf(assessment);
  const before = writer.record;
  const found = recordAfter(before, assessment, engine.clock.now());
  // A recreation that failed half way can be finished by a later heal, or by hand.
  const isBack = before.operation.recreated && (isHealed(before, found) || found.drift.changes.length === 0);
  if (isBack) await moveDependants(engine, before, assessment);
  await store(
    engine,
    writer,
    assessment,
    isBack ? { ...found, operation: { ...found.operation, recreated: undefined } } : found,
  );

  const { capped } = found.drift;
  if (capped && context) await askBeyondCap(engine, context.stack, [writer.record]);
  if (before.drift.capped && !capped) await leaveCap(engine, before.stack);
  if (found.drift.overdue || before.drift.overdue) await askAboutState(engine, writer.record);
  if (isBack) await recheckDependants(engine, writer.record, assessment);
  // Until a read shows what has just been created, it has no baseline.
  const isNew = isNewerThan(before, assessment.driver.provider.settlesInMs, engine.clock.now());
  const isInGrace = assessment.response.rulings.some(({ state }) => state === 'awaited');
  const again =
    found.isPassing ||
    isInGrace ||
    (isNew && !found.observed.baseline) ||
    isAwaited(engine, before, assessment, events);
  return { ...outcomeOf(assessment, found), healed: isHealed(before, found), again };
}

/** Runs `work` on a record. Losing a race is no error, and no error leaves here with a secret in it. */
export async function working<Result>(
  engine: Engine,
  record: ResourceRecord,
  work: (writer: RecordWriter) => Promise<Result>,
): Promise<Result | Outcome> {
  const writer = new RecordWriter(engine, record);
  try {
    return await work(writer);
  } catch (error) {
    if (error instanceof Conflict || error instanceof NotYet) return BUSY;
    const message = await withoutSecrets(engine, writer.record, messageOf(error));
    throw message === messageOf(error) ? error : new Error(message);
  } finally {
    await writer.logTheRest();
  }
}

/** Finishes a create that was interrupted, and a release or an undo that was asked for. Says whether all are done with. */
async function finishWhatWasBegun(engine: Engine, writer: RecordWriter): Promise<boolean> {
  if (hasReleased(writer.record)) await dropReleased(engine, writer);
  const { intent, undoing } = writer.record.operation;
  if (!undoing && !(intent && (await needsResolving(engine, writer.record, intent)))) return true;
  return writer.underLease(async () => {
    await resolveIntent(engine, writer);
    return !undoing || undo(engine, writer, undoing);
  });
}

/** An intent that has made nothing needs no lease, or each sweep would write to its record. */
async function needsResolving(engine: Engine, record: ResourceRecord, intent: Intent): Promise<boolean> {
  const now = engine.clock.now();
  if (isAhead(intent.inDoubtUntil, now) || hasLapsed(intent, now)) return true;
  const { id, isTaken } = await findIntended(engine, record, intent);
  return id !== undefined || isTaken === true;
}

/** Whether an event told of a change that matters, that no read shows yet, and that one still might. */
function isAwaited(engine: Engine, before: ResourceRecord, assessment: Assessment, events: ChangeEvent[]): boolean {
  const { driver, subject, changes, seen } = assessment;
  const guarded = pathsWhere(driver.rules, (rule) => rule.guarded).map(([property]) => property);
  const known = before.drift.changes.map(changeDigest);
  const matters = (property: string): boolean =>
    property in subject.desired || guarded.includes(property) || hasBaseline(driver.rules, subject.desired, property);
  const hasMoved = (property: string): boolean =>
    stableText(seen?.[property]) !== stableText(before.observed.properties?.[property]);
  return newsIn(events, before.operation.lastWrite).some(
    (event) =>
      engine.clock.now() - Date.parse(event.author.time) < driver.provider.settlesInMs &&
      (event.properties?.some(matters) ?? true) &&
      !changes.some((change) => touches(event, change) && !known.includes(changeDigest(change))) &&
      !event.properties?.some(hasMoved),
  );
}
