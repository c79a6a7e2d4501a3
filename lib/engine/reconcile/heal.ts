import { isPassing, NotYet } from '../../aws/errors.ts';
import type { ChangeEvent } from '../../model/attribution.ts';
import { creditedWith, trace } from '../../model/attribution.ts';
import { countingHeal, isCapReached, spendingOne } from '../../model/brakes.ts';
import type { Change } from '../../model/change.ts';
import { propertyOf } from '../../model/change.ts';
import { isDeletion } from '../../model/decide.ts';
import { digestsOf, only, without } from '../../model/differences.ts';
import { messageOf } from '../../model/errors.ts';
import { firstSeenAfter } from '../../model/intended.ts';
import type { Properties } from '../../model/json.ts';
import { orNone } from '../../model/json.ts';
import type { Observation } from '../../model/observation.ts';
import { isWithin } from '../../model/permit.ts';
import { timeOf } from '../../model/records.ts';
import type { LastWrite, ResourceRecord } from '../../model/resource-record.ts';
import { isNewerThan, secretsOf } from '../../model/resource-record.ts';
import { type Response, sparedBy } from '../../model/response.ts';
import { budgetKey } from '../../store/keys.ts';
import { Conflict } from '../../store/table.ts';
import { retryingConflicts } from '../commit.ts';
import type { Engine } from '../engine.ts';
import type { Diffed, Reading } from '../resource/compare.ts';
import { compare, inContext } from '../resource/compare.ts';
import { Unconfirmed } from '../resource/converge.ts';
import { declarationOf, declare, desiredOf, withoutSecrets } from '../resource/declared.ts';
import { readForWrite, write } from '../resource/gate.ts';
import { PATIENCE_MS, type RecordWriter } from '../resource/lease.ts';
import type { CreateRequest, Target, UpdateRequest } from '../resource/request.ts';
import { Moved, Stopped } from '../resource/request.ts';
import type { Assessment } from './decide.ts';

/**
 * Has the gate undo the drift that the assessment says to heal. Call it under the lease. Returns what to verify: the
 * read-back, or after a failure the read from before. Returns nothing when the heal must go on later, or be decided again.
 */
export async function heal(
  engine: Engine,
  writer: RecordWriter,
  assessment: Assessment,
  events: ChangeEvent[],
): Promise<Reading | undefined> {
  const { response, subject, traces, changes } = assessment;
  const { lastWrite } = writer.record.operation;
  let isBegun = lastWrite?.stage === 'writing';
  const note = (progress: Partial<LastWrite>): void => {
    const begun = isBegun ? writer.record.operation.lastWrite : undefined;
    // A hold can have been placed since the heal began.
    const spared = orNone(sparedBy(response));
    writer.note('operation', {
      lastWrite: { ...(begun ?? writeFor(engine, assessment, events)), spared, ...progress },
    });
  };
  const noteWritten = (): void => {
    if (!writer.record.operation.lastWrite?.hasBegun) return;
    note({ stage: 'written' });
    // From now on, the same difference is news again only if another event accounts for it.
    const left = without(changes, response.heal.flatMap(digestsOf));
    writer.note('drift', { traces: orNone(trace(left, traces, [])) });
  };

  // The gate conceals what the record calls secret, and must see each change as the assessment did.
  const known = [...secretsOf(writer.record), ...(assessment.context?.secret ?? [])];
  const shown = assessment.concealer.secret.filter((name) => !known.includes(name));
  if (shown.length > 0) writer.note('observed', { secret: [...(writer.record.observed.secret ?? []), ...shown] });

  try {
    const target = await readForWrite(engine, writer, { ...subject, type: writer.record.type });
    const reading = await inContext(engine, writer.record, assessment, target.context);
    const { live = {} } = await write(engine, target, {
      ...requestFor(engine, writer.record, target, assessment),
      permit: { changes: response.heal, isApproved: response.approvedBy !== undefined },
      async begin() {
        // Secrets and siblings' members are told from the rest by what the gate has read, not by the first look.
        const fresh = compare(engine, writer.record, { ...reading, observation: observationOf(target.live) });
        await (isBegun
          ? goOn(engine, writer, response, fresh)
          : begin(engine, writer, { ...assessment, ...reading }, fresh, events));
        isBegun = true;
      },
      onWrite: () => note({ hasBegun: true }),
    });
    noteWritten();
    // What has been created again has no baseline yet.
    const baseline = writer.record.observed.baseline && reading.baseline;
    return {
      ...reading,
      baseline,
      isBaselineMoved: undefined,
      subject: { ...subject, id: writer.record.id ?? '' },
      observation: observationOf(live),
    };
  } catch (error) {
    if (error instanceof Conflict) throw error;
    if (error instanceof Moved || error instanceof Stopped || (!isBegun && isPassing(error))) return undefined;
    const reason = await withoutSecrets(engine, writer.record, messageOf(error));
    const since = Date.parse(writer.record.operation.lastWrite?.at ?? '');
    if (isPassing(error) && engine.clock.now() - since < PATIENCE_MS) {
      // The note that its create was sent can have been lost with the function that sent it.
      if (error instanceof Unconfirmed && isRecreating(writer.record)) note({ hasBegun: true });
      if (error instanceof Unconfirmed) noteWritten();
      await writer.save({ reason, lease: undefined });
      return undefined;
    }
    engine.measure('Failures', 1);
    note({ stage: 'failed', failure: reason });
    writer.note('drift', { traces: orNone(traces) });
    await writer.save();
    return assessment;
  }
}

const observationOf = (live: Properties | undefined): Observation =>
  live ? { kind: 'present', live } : { kind: 'absent' };

/** Whether the heal under way has already created the resource again. */
const isRecreating = ({ observed, operation: { lastWrite } }: ResourceRecord): boolean =>
  lastWrite?.stage === 'writing' && (observed.createdAt ?? '') >= lastWrite.at;

type Verb = Pick<UpdateRequest, 'verb' | 'keep' | 'spared' | 'baseline'> | Omit<CreateRequest, 'permit'>;

function requestFor(
  { clock }: Engine,
  record: ResourceRecord,
  { driver, subject, live }: Target,
  assessment: Assessment,
): Verb {
  const baseline = assessment.response.heal.some(({ undeclared }) => undeclared) ? assessment.baseline : undefined;
  const { response, keep } = assessment;
  if (!response.heal.some(isDeletion)) return { verb: 'update', keep, spared: sparedBy(response), baseline };
  const { declared } = record;
  if (!live && isRecreating(record)) {
    if (isNewerThan(record, driver.provider.settlesInMs, clock.now())) {
      throw new NotYet('it has been created again, but does not show yet');
    }
    // That ends this heal. The next look starts another if an event tells of a new deletion, and asks if none does.
    throw new Unconfirmed('it has been created again, and is gone again');
  }
  const { generatedName } = declared;
  return { verb: 'create', driver, desired: subject.desired, declared: declarationOf(declared), generatedName };
}

const writeFor = ({ clock }: Engine, { response, traces }: Assessment, events: ChangeEvent[]): LastWrite => ({
  at: timeOf(clock.now()),
  stage: 'writing',
  changes: response.heal,
  eventIds: events.map(({ eventId }) => eventId),
  actor: creditedWith(response.heal, traces)[0]?.actor,
  traces: orNone(trace(response.heal, traces, [])),
  spared: orNone(sparedBy(response)),
  approvedBy: response.approvedBy,
  why: response.rulings.find(({ change }) => only([change], response.heal.flatMap(digestsOf)).length > 0)?.why,
});

/** The live values that these changes would overwrite. */
function overwrittenBy(changes: Change[], response: Response, fresh: Diffed): Properties {
  const unspared = without(fresh.changes, sparedBy(response));
  return fresh.liveValues(unspared.filter((change) => changes.some((chosen) => isWithin(change, chosen))));
}

/** Records the intent to heal, and in the same write counts it against the resource's budget and the stack's cap. */
async function begin(
  engine: Engine,
  writer: RecordWriter,
  assessment: Assessment,
  fresh: Diffed,
  events: ChangeEvent[],
): Promise<void> {
  const { response, traces, changes, concealer, context, driver } = assessment;
  const { stack, drift, operation } = writer.record;
  const now = engine.clock.now();
  const overwritten = overwrittenBy(response.heal, response, fresh);
  const canBeUndone = Object.keys(overwritten).length > 0;
  const before = canBeUndone ? await declare(engine.vault, overwritten, [...concealer.secret], undefined) : undefined;
  const isAnew = response.heal.some(
    (change) => isDeletion(change) || propertyOf(change) === driver.provider.incarnation,
  );
  const actors = creditedWith(response.heal, traces).map(({ actor }) => actor);
  const intent: Partial<ResourceRecord> = {
    status: 'applying',
    reason: undefined,
    drift: { ...drift, changes, traces, firstSeen: firstSeenAfter(drift, changes, timeOf(now)) },
    operation: {
      ...operation,
      lastWrite: { ...writeFor(engine, assessment, events), before },
      ...countingHeal(operation, actors, now),
      recreated: isAnew || operation.recreated,
    },
  };
  if (response.approvedBy || !context) return writer.save(intent);
  let attempts = 0;
  const isCounted = await retryingConflicts(engine, async () => {
    const budget = attempts++ === 0 ? context.budget : await engine.ledger.budget(stack);
    if (isCapReached(budget, context.stack.settings, now)) return false;
    await writer.save(intent, (transaction) => transaction.putBudget(spendingOne(budget, now)));
    return true;
  });
  // Others have taken the last heals. The next look finds the cap reached.
  if (!isCounted) throw new Conflict(budgetKey(stack));
}

/** A heal that was held up takes in what has drifted since, so that the history and `undo` cover all that it writes. */
async function goOn({ vault }: Engine, writer: RecordWriter, response: Response, fresh: Diffed): Promise<void> {
  const write = writer.record.operation.lastWrite as LastWrite;
  if (response.heal.some(isDeletion)) writer.note('operation', { recreated: true });
  const begun = write.changes.map(propertyOf);
  const added = response.heal.filter((change) => !begun.includes(propertyOf(change)));
  if (!write.before || added.length === 0) return;
  const overwritten = { ...overwrittenBy(added, response, fresh), ...(await desiredOf(vault, write.before)) };
  const before = await declare(vault, overwritten, write.before.secret, write.before);
  writer.note('operation', { lastWrite: { ...write, changes: [...write.changes, ...added], before } });
}
