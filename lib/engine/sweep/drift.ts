import pLimit from 'p-limit';
import { namesOfRecord } from '../../drivers/names.ts';
import { addressOf } from '../../model/address.ts';
import { authorsOf, credited } from '../../model/attribution.ts';
import { turnsOnAuthor } from '../../model/decide.ts';
import { describeAll, printable } from '../../model/describe.ts';
import { changeDigest } from '../../model/differences.ts';
import { SECOND_MS } from '../../model/duration.ts';
import { messageOf } from '../../model/errors.ts';
import type { Observation } from '../../model/observation.ts';
import type { StackRecord } from '../../model/records.ts';
import type { Drifted } from '../../model/report.ts';
import type { ResourceRecord } from '../../model/resource-record.ts';
import { unlessDamaged } from '../../store/damaged-item.ts';
import type { ListedResource } from '../../store/ledger.ts';
import type { Engine } from '../engine.ts';
import { hasReleased } from '../reconcile/accept.ts';
import type { Assessment } from '../reconcile/decide.ts';
import { assess, mayHeal } from '../reconcile/decide.ts';
import { actAndVerify, reconcile, working } from '../reconcile/reconcile.ts';
import type { Outcome } from '../reconcile/record.ts';
import { isOnRecord, outcomeOf, recordAfter, recordUncreated, refresh } from '../reconcile/record.ts';
import { readRecord } from '../resource/compare.ts';
import { isLeased, RecordWriter } from '../resource/lease.ts';
import { RECONCILES_AT_ONCE, replayEvents } from './authors.ts';
import { LOOKUP_LAG_MS } from './lookup.ts';

/** Drift whose fate turns on its author waits this long for CloudTrail, and is then decided without. */
const HOLD_MS = 5 * SECOND_MS;

/** Other drift has been dealt with by the time it is traced, so there is less hurry. */
const TRACE_MS = 20 * SECOND_MS;

export const BEING_APPLIED = 'a rollout is under way';

export interface Swept extends Outcome {
  record: ResourceRecord;
  drift?: Drifted;
  /** Why it is unknown. */
  reason?: string;
  /** New drift whose fate turns on its author is left undecided, until CloudTrail has been asked. */
  needsAuthor?: true;
  /** The paths that this sweep's comparison left out. `record` can be from before it. */
  notChecked?: string[];
}

interface Pass {
  stack: StackRecord;
  /** A refresh: it updates the ledger, and neither heals nor asks. */
  readOnly?: boolean;
  /** No heal begins after this. */
  deadline: number;
}

/** Reconciles resources that have just been read, and finds out who made their drift. */
export async function sweepDrift(
  engine: Engine,
  observed: { record: ListedResource; observation?: Observation }[],
  pass: Pass,
): Promise<Swept[]> {
  const limit = pLimit(RECONCILES_AT_ONCE);
  const looked = await limit.map(observed, ({ record, observation }): Swept | Promise<Swept> =>
    record.damage
      ? { record, found: 'unknown', reason: record.damage.message }
      : sweepOne(engine, record, pass, () => fromObservation(engine, record, observation, pass)),
  );

  const held = looked.filter(({ needsAuthor }) => needsAuthor);
  await trace(engine, held, pass, HOLD_MS);
  const decided = await limit.map(looked, (one) => (one.needsAuthor ? decideHeld(engine, one, pass) : one));

  const anonymous = pass.readOnly ? [] : decided.filter((one) => isWorthTracing(one, pass));
  await trace(engine, anonymous, pass, TRACE_MS);
  return limit.map(decided, (one) => (one.found === 'nothing' ? one : described(engine, one)));
}

/** The loop's own steps, on a read that has been made in bulk. A resource at rest costs no further call. */
function fromObservation(
  engine: Engine,
  record: ResourceRecord,
  observation: Observation | undefined,
  { readOnly }: Pass,
): Promise<Omit<Swept, 'record'>> {
  const { intent, undoing } = record.operation;
  const isLeft = isLeased(record, engine.clock.now());
  if (isLeft || !observation || (!readOnly && (intent || undoing || hasReleased(record)))) {
    return readOnly && !isLeft
      ? working(engine, record, (writer) => recordUncreated(engine, writer))
      : reconcile(engine, record);
  }
  return working(engine, record, async (writer): Promise<Omit<Swept, 'record'>> => {
    const assessment = await assess(engine, record, await readRecord(engine, record, observation));
    const { notChecked = [] } = assessment;
    if (readOnly) return refresh(engine, writer, assessment);
    if (needsAuthor(record, assessment)) return { found: 'drift', needsAuthor: true };
    const found = recordAfter(record, assessment, engine.clock.now());
    const isIdle = assessment.observation.kind !== 'unknown' && !assessment.wait && !mayHeal(assessment);
    const isAtRest =
      isIdle && !found.drift.capped && !record.operation.recreated && isOnRecord(record, assessment, found);
    return {
      ...(isAtRest ? outcomeOf(assessment, found) : await actAndVerify(engine, writer, assessment)),
      notChecked,
    };
  });
}

function needsAuthor({ drift }: ResourceRecord, { response }: Assessment): boolean {
  const known = drift.changes.map(changeDigest);
  return response.rulings.some((ruling) => turnsOnAuthor(ruling) && !known.includes(changeDigest(ruling.change)));
}

/** One resource's trouble must not keep the others from being checked. */
async function sweepOne(
  engine: Engine,
  record: ResourceRecord,
  { deadline }: Pass,
  look: () => Promise<Omit<Swept, 'record'>>,
): Promise<Swept> {
  if (engine.clock.now() > deadline) return { record, found: 'unknown', again: true, reason: 'time ran out' };
  try {
    const outcome = await look();
    // The difference may be the rollout's own work, which is no drift.
    return { ...outcome, record, ...(outcome.isApplying && { found: 'unknown', reason: BEING_APPLIED }) };
  } catch (error) {
    const reason = messageOf(error);
    engine.warn(`${addressOf(record.stack, record.logicalId)}: ${reason}`);
    if (record.status !== 'unknown') {
      // The trouble may be with the ledger itself. The report has the gap either way.
      await new RecordWriter(engine, record).save({ status: 'unknown', reason }).catch(() => {});
    }
    return { record, found: 'unknown', reason };
  }
}

const lastSweepOf = ({ stack }: Pass): number => Date.parse(stack.sweptAt ?? '') || 0;

/** Two sweeps back, since an event can show too late for the one that first sees its change. */
const tracedSince = (pass: Pass): number => lastSweepOf(pass) - pass.stack.settings.sweepEveryMs;

function trace(engine: Engine, some: Swept[], pass: Pass, withinMs: number): Promise<void> {
  const records = some.map(({ record }) => record);
  return replayEvents(engine, records, {
    since: Math.max(0, tracedSince(pass) - LOOKUP_LAG_MS),
    lastSweep: lastSweepOf(pass),
    deadline: Math.min(pass.deadline, engine.clock.now() + withinMs),
  });
}

/** Its event, if that was found, has been handled and may have healed it. What is left is decided without. */
async function decideHeld(engine: Engine, held: Swept, pass: Pass): Promise<Swept> {
  const current = await engine.ledger.resource(held.record);
  if (!current) return { record: held.record, found: 'nothing' };
  const second = await sweepOne(engine, current, pass, () => reconcile(engine, current));
  const { lastWrite } = current.operation;
  const isHealedByEvent = lastWrite?.stage === 'confirmed' && lastWrite.at !== held.record.operation.lastWrite?.at;
  const healed = second.healed || isHealedByEvent;
  // If it differs no more and nothing healed it, then what is declared has moved since the first look.
  if (!healed && (second.found === 'nothing' || second.isApplying)) return second;
  return { ...held, again: second.again, healed };
}

/** `record` is as it was before the sweep. Drift that has gone without an author for two sweeps is left so. */
function isWorthTracing({ record, found, needsAuthor, healed }: Swept, pass: Pass): boolean {
  if (found !== 'drift' || needsAuthor) return false;
  const [{ changes: drift, traces = [] }, { at: seenAt = '' }] = [record.drift, record.observed];
  const isNew = healed || drift.length === 0;
  return isNew || (!authorsOf(drift, traces).complete && Date.parse(seenAt) > tracedSince(pass));
}

/** Adds what the report says of a resource, from its record as the sweep has left it. */
async function described(engine: Engine, swept: Swept): Promise<Swept> {
  const { record: before, found, healed, again } = swept;
  const record = (await engine.ledger.resource(before).catch(unlessDamaged)) ?? before;
  if (found === 'unknown') {
    const reason = swept.reason ?? (record.status === 'unknown' ? record.reason : 'Setpoint was writing to it');
    return { ...swept, record, reason };
  }
  const { stack, logicalId, type, id = '' } = record;
  const { changes: drift, traces } = record.drift;
  const { lastWrite } = record.operation;
  const mended = healed && lastWrite ? credited(lastWrite.changes, lastWrite.traces) : [];
  const failure = record.status === 'failed' ? [printable(`its last rollout failed: ${record.reason}`)] : [];
  const differences = [...mended, ...credited(drift, traces)];
  const names = namesOfRecord(record, differences);
  const actors = [...new Set(differences.flatMap((change) => change.actors ?? []))];
  const [actor = null] = actors;
  const changes = [...describeAll({ ...names, actor, changes: differences }), ...failure];
  // In a report `in-sync` means healed, and drift that is left for another look is not in the record yet.
  const status = again && !healed && record.status === 'in-sync' ? 'drifted' : record.status;
  return {
    ...swept,
    record,
    drift: { address: addressOf(stack, logicalId), type, id, status, changes, actor, actors, ...names },
  };
}
