import { randomUUID } from 'node:crypto';
import { isPassing } from '../../aws/errors.ts';
import { addressOf } from '../../model/address.ts';
import { authorsOf, type Sighting, trace } from '../../model/attribution.ts';
import { propertyOf } from '../../model/change.ts';
import { isDeletion, recentHeals } from '../../model/decide.ts';
import { MINUTE_MS } from '../../model/duration.ts';
import { messageOf } from '../../model/errors.ts';
import type { Properties } from '../../model/json.ts';
import type { Observation } from '../../model/observation.ts';
import { type LastWrite, type ResourceRecord, timeOf } from '../../model/records.ts';
import { endAlert } from '../alerts.ts';
import { converge, Unconfirmed } from '../converge.ts';
import { create } from '../create.ts';
import type { Engine } from '../engine.ts';
import type { RecordWriter } from '../lease.ts';
import type { Assessment } from './assess.ts';

/** How long AWS may keep saying "not yet" before the work counts as failed. */
export const PATIENCE_MS = 30 * MINUTE_MS;

/**
 * Undoes the drift that the assessment says to heal, under the resource's lease. Returns what to record next: the
 * read-back, or after a failure the read from before. Returns nothing when the heal must go on later.
 */
export async function heal(
  engine: Engine,
  writer: RecordWriter,
  assessment: Assessment,
  sightings: Sighting[],
): Promise<Observation | undefined> {
  const { response, concealer, subject, traces, changes } = assessment;
  const now = engine.clock.now();
  const { lastWrite, heals = [] } = writer.record;
  const unfinished = lastWrite?.stage === 'writing' ? lastWrite : undefined;
  const write: LastWrite = unfinished ?? {
    at: timeOf(now),
    stage: 'writing',
    changes: response.heal,
    eventIds: sightings.map(({ eventId }) => eventId),
    actor: authorsOf(response.heal, traces).authors[0]?.actor,
    approvedBy: response.approvedBy,
  };
  const begun = unfinished ? heals : [...recentHeals(heals, now), write.at];
  await writer.save({ status: 'applying', reason: undefined, drift: changes, traces, lastWrite: write, heals: begun });

  // Once written, the same difference is news again only if another event accounts for it.
  const left = changes.filter((change) => !response.heal.includes(change));
  const written = { lastWrite: { ...write, stage: 'written' as const }, traces: trace(left, traces, []) };
  try {
    const live = await act(engine, writer, assessment);
    writer.record = { ...writer.record, ...written };
    return { kind: 'present', live };
  } catch (error) {
    const reason = concealer.message(messageOf(error), subject.desired);
    if (isPassing(error) && now - Date.parse(write.at) < PATIENCE_MS) {
      await writer.save({ ...(error instanceof Unconfirmed && written), reason, lease: undefined });
      return undefined;
    }
    await writer.save({ lastWrite: { ...write, stage: 'failed', failure: reason } });
    return assessment.observation;
  }
}

async function act(engine: Engine, writer: RecordWriter, assessment: Assessment): Promise<Properties> {
  const { driver, subject, observation, changes, response, context } = assessment;
  const { provider, aws } = driver;
  if (observation.kind === 'present') {
    // Approving a resource that has taken this one's name makes it ours.
    if (response.heal.some((change) => propertyOf(change) === provider.incarnation)) {
      await writer.save({ incarnation: undefined });
    }
    const left = changes.filter((change) => !response.heal.includes(change)).map(({ path }) => path);
    const keep = [...(context?.ignored ?? []), ...left];
    return converge(provider, aws, { subject, live: observation.live, claims: context?.claims, keep });
  }
  const { declared, generatedName } = writer.record;
  const id = await create(engine, writer, driver, { desired: subject.desired, declared, generatedName });
  await followUp(engine, writer.record, id !== subject.id);
  return converge(provider, aws, { subject: { ...subject, id }, claims: context?.claims });
}

/** What depends on a recreated resource may have gone with it, or may name its old id. */
async function followUp(engine: Engine, record: ResourceRecord, hasNewId: boolean): Promise<void> {
  const siblings = await engine.ledger.resources(record);
  const dependants = siblings.filter(({ dependsOn }) => dependsOn.includes(record.logicalId));
  if (hasNewId && dependants.length > 0) await applyAgain(engine, record, []);
  else await engine.recheck(dependants);
}

/** Rolls out the stack's current bundle once more. */
async function applyAgain(
  engine: Engine,
  { stack }: ResourceRecord,
  approved: string[],
  actor?: string,
): Promise<void> {
  const digest = (await engine.ledger.stack(stack))?.bundle;
  if (!digest) return;
  await engine.workflows.startRollout({ id: randomUUID(), stack, source: { kind: 'stored', digest }, approved, actor });
}

/** A replacement touches dependants, so an approved one is handed to a rollout. */
export async function replace(engine: Engine, writer: RecordWriter, { alert, response }: Assessment): Promise<void> {
  const { record } = writer;
  await applyAgain(engine, record, [addressOf(record.stack, record.logicalId)], response.approvedBy);
  await writer.save({ status: 'applying', alert: undefined, lease: undefined }, (transaction) =>
    endAlert(transaction, alert, 'approved'),
  );
}

/** The dependency that must come back before this resource can be recreated, if there is one. */
export async function missingDependency(
  { ledger }: Engine,
  record: ResourceRecord,
  { response }: Assessment,
): Promise<string | undefined> {
  if (!response.heal.some(isDeletion)) return undefined;
  const dependencies = await Promise.all(
    record.dependsOn.map((logicalId) => ledger.resource({ ...record, logicalId })),
  );
  return dependencies.find((dependency) => dependency?.drift?.some(isDeletion))?.logicalId;
}
