import type { ResourceDefinition } from '../../model/definition.ts';
import { holdsUnknown } from '../../model/definition.ts';
import { messageOf, UserError } from '../../model/errors.ts';
import { stableText } from '../../model/json.ts';
import type { Step } from '../../model/plan.ts';
import type { ResourceRecord } from '../../model/resource-record.ts';
import { unlessConflict } from '../../store/table.ts';
import type { Driver } from '../engine.ts';
import { isUnfinished } from '../resource/compare.ts';
import { concealerFor, declarationOf, declare } from '../resource/declared.ts';
import { driverFor } from '../resource/driver.ts';
import { resolveIntent } from '../resource/intent.ts';
import { isLeased, RecordWriter } from '../resource/lease.ts';
import { bothIndexes, indexFor } from '../resource/physical-index.ts';
import type { Wanted } from './accepted.ts';
import { keepingAccepted } from './accepted.ts';
import { editedByCustom } from './baseline.ts';
import { dropCopies } from './copies.ts';
import type { Progress } from './graph.ts';
import { adopt, garbledIn, guard, isRedeployed, leftByDeployment } from './guard.ts';
import { leaveHostBaselines } from './host-baselines.ts';
import { manage } from './manage.ts';
import { resolveDesired } from './references.ts';
import { blankRecord, type Run } from './run.ts';
import { takingBack } from './take-back.ts';

/** Brings one resource to the bundle, or as far as this turn can. */
export async function applyResource(run: Run, resource: ResourceDefinition, step: Step): Promise<Progress> {
  const { engine, definition } = run;
  const isManaged = definition.settings.mode === 'manage';
  const record = recordFor(run, resource, step);
  const stage = run.stageOf(record);
  if (stage === 'done' || stage === 'failed') return stage;
  // After a heal, a step with nothing to do leaves its record alone too, with whatever drift that holds.
  if (definition.only && step.action === 'none' && stage === undefined && !run.hasNewHost(record) && !step.follows) {
    if (!definition.only.has(resource.logicalId) || step.outside) return 'done';
  }

  const observed = record.type === resource.type ? record.observed : undefined;
  const driver = await driverFor(engine, { type: resource.type, scope: definition.scope, observed });
  const referents = await run.referents(resource.dependsOn);
  let resolved: Wanted;
  try {
    resolved = resolveDesired(resource, driver, referents);
    if (isManaged && holdsUnknown(resolved.desired))
      throw new UserError('it refers to a resource that does not exist.');
  } catch (error) {
    return run.attempt(record, () => Promise.reject(new UserError(`${messageOf(error)} (${resource.where})`)));
  }
  const wanted = await keepingAccepted(engine.vault, record, resolved);
  // A step that has begun is seen through, even if another look has since found the resource in sync.
  const isIdle = step.action === 'none' && stage === undefined && !isUnfinished(record);
  const isSettled = isManaged
    ? record.status === 'in-sync' && !run.hasNewHost(record)
    : !hasNews(run, driver, record, step, wanted);
  if (isIdle && isSettled && (await isRecorded(run, driver, record, resource, wanted))) return 'done';

  async function work(writer: RecordWriter): Promise<void> {
    await resolveIntent(engine, writer);
    const leftover = writer.record.operation.leftovers?.find(({ id }) => id === step.id);
    if (leftover && step.takesBack) await writer.save(await takingBack(engine, writer.record, leftover, resource));
    const current = writer.record.operation.intent?.declared ?? writer.record.declared;
    const declared = declarationOf(await declare(engine.vault, wanted.desired, wanted.secret, current));
    const job = { run, writer, driver, resource, step, wanted, declared };
    if (step.action === 'adopt' && writer.record.id !== step.id) {
      if (!isManaged) await dropCopies(job);
      await adopt(job);
    }
    if (step.action === 'adopt') await leaveHostBaselines(job);
    await (isManaged ? manage(job) : guard(job));
  }
  return run.attempt(record, work, (message) => engine.checks.redact(message, wanted.secret, wanted.desired));
}

/**
 * Records, before any step, what must hold even if this one is never reached: a new `Retain`, and the claims on what its
 * hosts are about to stop declaring. A new origin is recorded here too, since a step could write to the resource.
 */
export async function prepareResource(run: Run, resource: ResourceDefinition, step: Step): Promise<Progress> {
  const record = recordFor(run, resource, step);
  const stage = run.stageOf(record);
  const index = bothIndexes(record.index, step.takesFromHosts ?? []);
  const isNewlyRetained = resource.deletionPolicy === 'Retain' && record.declared.deletionPolicy !== 'Retain';
  const hasNewOrigin = stableText(resource.origin) !== stableText(record.declared.origin);
  if (stage === 'done' || (index.length === record.index.length && !isNewlyRetained && !hasNewOrigin)) return 'done';
  if (!(await run.mayWrite()) || isLeased(record, run.engine.clock.now())) return 'pending';
  const writer = new RecordWriter(run.engine, record);
  if (isNewlyRetained) writer.note('declared', { deletionPolicy: 'Retain' });
  writer.note('declared', { origin: resource.origin });
  // This is no step, and cannot fail as one: until it is on record, no host may be written to.
  await writer.save({ index }).catch(unlessConflict);
  run.records.set(record.logicalId, writer.record);
  return writer.record.version === record.version ? 'pending' : 'done';
}

const recordFor = (run: Run, resource: ResourceDefinition, step: Step): ResourceRecord =>
  run.records.get(resource.logicalId) ?? run.records.get(step.renamedFrom ?? '') ?? blankRecord(run, resource);

/** Whether a guarded resource's record must learn something of its drift from this rollout. */
function hasNews(run: Run, driver: Driver, record: ResourceRecord, step: Step, { desired }: Wanted): boolean {
  const { definition, rollout } = run;
  const { drift, observed } = record;
  const garbled = garbledIn(definition, record, drift.changes, { desired, live: observed.properties }, []);
  return (
    step.bringsIn !== undefined ||
    editedByCustom(run, record).length > 0 ||
    Object.hasOwn(rollout.notTaken ?? {}, record.logicalId) ||
    isRedeployed(definition, driver, record) ||
    leftByDeployment(definition, record, step.outside).length > 0 ||
    garbled.some((name) => !drift.garbled?.includes(name))
  );
}

/** Whether the record already says all that the bundle does. */
async function isRecorded(
  run: Run,
  driver: Driver,
  record: ResourceRecord,
  resource: ResourceDefinition,
  wanted: Wanted,
): Promise<boolean> {
  const properties = (await concealerFor(run.engine.vault, wanted.secret)).properties(wanted.desired);
  const { declared, operation } = record;
  const recorded = [
    declared.properties,
    declared.secret,
    declared.accepted,
    declared.dependsOn,
    declared.deletionPolicy,
  ];
  const bundled = [properties, wanted.secret, wanted.accepted, resource.dependsOn, resource.deletionPolicy];
  // A step that failed can have left claims that no bundle makes any more, and an upgrade can bring new ones.
  const entries = new Set(
    indexFor(driver, { id: record.id ?? '', desired: wanted.desired }, wanted.secret).map(stableText),
  );
  const isIndexed =
    record.index.length === entries.size && record.index.every((entry) => entries.has(stableText(entry)));
  return !operation.intent && !operation.inDoubt && isIndexed && stableText(recorded) === stableText(bundled);
}
