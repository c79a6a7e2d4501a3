import { NotYet } from '../../aws/errors.ts';
import type { Change } from '../../model/change.ts';
import { propertyOf } from '../../model/change.ts';
import { DELETED, isDeletion } from '../../model/decide.ts';
import { changeDigest } from '../../model/differences.ts';
import { driftFrom } from '../../model/drift.ts';
import { MINUTE_MS } from '../../model/duration.ts';
import { messageOf, UserError } from '../../model/errors.ts';
import type { Properties } from '../../model/json.ts';
import { overlaps } from '../../model/paths.ts';
import type { ResourcePlan, ThreeWay } from '../../model/plan.ts';
import { planResource } from '../../model/plan.ts';
import { timeOf } from '../../model/records.ts';
import { isNewerThan } from '../../model/resource-record.ts';
import { contextOf } from '../resource/compare.ts';
import { Unconfirmed } from '../resource/converge.ts';
import { isSameDeclaration } from '../resource/declared.ts';
import { write } from '../resource/gate.ts';
import type { Target } from '../resource/request.ts';
import { Moved } from '../resource/request.ts';
import { WHILE_NEW } from '../resource/update.ts';
import { withBaseline } from './baseline.ts';
import type { Job } from './job.ts';
import { beginning, concealerOf, finish, permitFor, readSides } from './job.ts';

/** As long as EC2's guide says to look for a new resource. Until the step ends, the stack is locked against heals. */
const SHOWS_WITHIN_MS = 5 * MINUTE_MS;

/** A step in manage mode: creates, replaces or updates, as far as the plan has allowed. */
export async function manage(job: Job): Promise<void> {
  const { run, writer, resource, step } = job;
  const { engine } = run;
  const { target, sides: read } = await readSides(job);
  const sides = step.action === 'adopt' ? { ...read, previous: undefined, inDoubt: undefined } : read;
  const planned = planResource(sides);
  const { live } = sides;
  const isAnothers = live && engine.checks.successor(target.driver.provider, target.recorded, live).length > 0;
  const action =
    isAnothers && step.action === 'add'
      ? 'add'
      : live && writer.record.type !== resource.type
        ? 'replace'
        : planned.action;
  // One that an earlier turn has created is only filled in, even if a lagging read does not show it yet.
  // What an unfinished heal or an earlier bundle has created is taken on record now too, but may be declared otherwise.
  const isCreated = run.hasCreated(writer.record) && isSameDeclaration(writer.record.declared, job.declared);
  if (isCreated && !live) {
    if (isNewerThan(writer.record, SHOWS_WITHIN_MS, engine.clock.now())) throw new Unconfirmed('it does not show yet');
    throw new UserError('it was created, and has been deleted since. Plan and apply again.');
  }
  const concealer = await concealerOf(job, target);
  const outside = (planned.outside ?? []).map((change) => concealer.change(change));
  if (live && !isCreated && !isAnothers && mayLag(job, target, planned, outside)) {
    throw new NotYet('the read may be lagging');
  }
  if (planned.undoesHeld && !isCreated && !step.needsApproval && !run.hasNewHost(writer.record)) {
    throw new Moved('it would undo a change that is held, which the plan did not show');
  }
  const mustCreate = !isCreated && (action === 'add' || action === 'replace');
  if (mustCreate && !isAsPlanned(job, action, isAnothers)) throw new Moved('it has changed since the plan was made');

  const written = planned.changes.map((change) => concealer.change(change));
  const readBack = mustCreate
    ? await createAnew(job, target, isAnothers)
    : await change(job, target, sides, planned, isCreated);
  const changes = mustCreate || isCreated ? [DELETED] : written;
  const claims = mustCreate ? ((await contextOf(engine, writer.record))?.claims ?? []) : sides.claims;
  const after = await withBaseline(job, target, { ...sides, live: readBack, claims });
  const { drift, operation } = writer.record;
  // What the step has left as it was is the reconciler's, as is what someone has done to it meanwhile.
  const isLeft = driftFrom(after).changes.length > 0;
  const lastWrite =
    changes.length > 0 ? ({ at: timeOf(engine.clock.now()), changes, stage: 'confirmed' } as const) : undefined;
  await finish(job, {
    ...{ target, sides: after, written },
    status: !isLeft ? 'in-sync' : drift.alert || drift.capped ? 'waiting' : 'drifted',
    drift: isLeft ? drift : { changes: [] },
    lastWrite: lastWrite ?? (isLeft && operation.lastWrite?.stage === 'failed' ? operation.lastWrite : undefined),
  });
  // A read-back that has shown the resource before this one has left it without a baseline.
  if (isLeft || !after.baseline) await engine.recheck([writer.record]).catch((error) => engine.warn(messageOf(error)));
}

/** Whether a read shows a resource that was just seen to be gone, or spares a write by showing what the last one replaced. */
function mayLag({ run, writer, step }: Job, { driver }: Target, planned: ResourcePlan, outside: Change[]): boolean {
  const { drift, operation } = writer.record;
  const isRecent = (time = ''): boolean => run.engine.clock.now() - Date.parse(time) < driver.provider.settlesInMs;
  if (step.action === 'add' || drift.changes.some(isDeletion)) return isRecent(run.rollout.appliedFrom);
  const undone = operation.lastWrite?.changes.map(changeDigest) ?? [];
  const isSpared = ({ path }: Change): boolean =>
    ![...planned.changes.map((change) => change.path), ...planned.keep].some((other) => overlaps(other, path));
  return (
    isRecent(operation.lastWrite?.at) &&
    outside.some((change) => undone.includes(changeDigest(change)) && isSpared(change))
  );
}

/** An approval covers what the plan showed, so a step may turn out milder than planned, but never harsher. */
function isAsPlanned({ step, run, writer: { record } }: Job, action: 'add' | 'replace', isAnothers?: boolean): boolean {
  if (action === 'replace') return step.action === 'replace' && record.id === step.id && !isAnothers;
  return step.action === 'add' || step.action === 'replace' || run.hasNewHost(record);
}

async function createAnew(job: Job, old: Target, isAnothers?: boolean): Promise<Properties | undefined> {
  const { run, writer, driver, step, wanted, declared } = job;
  const common = { permit: permitFor(run, step), begin: beginning(job) };
  const isDeletedFirst = old.live && step.deleteFirst;
  if (isDeletedFirst) {
    const subject = { id: old.subject.id, desired: old.subject.previous ?? {} };
    await write(run.engine, { ...old, subject }, { verb: 'delete', ...common });
  }
  // One that was deleted by hand comes back under the name it had.
  const isUnnamed = wanted.desired[driver.provider.name?.property ?? ''] === undefined;
  const comesBack = step.action === 'add' && !old.live && writer.record.type === step.type && isUnnamed;
  const { live } = await write(run.engine, isDeletedFirst ? { ...old, live: undefined } : old, {
    ...{ verb: 'create', ...common, driver, desired: wanted.desired, declared },
    generatedName: comesBack ? writer.record.declared.generatedName : undefined,
    old: isAnothers || step.retains ? 'left running' : step.action === 'replace' ? 'deleted later' : undefined,
  });
  return live;
}

async function change(
  job: Job,
  target: Target,
  sides: ThreeWay,
  planned: ResourcePlan,
  isNew: boolean,
): Promise<Properties | undefined> {
  const { run, writer, driver, step, declared } = job;
  const shown = permitFor(run, step);
  // Another resource under its name shows among what was done outside.
  const takenOver = step.outside?.filter((it) => propertyOf(it) === driver.provider.incarnation) ?? [];
  // A read-back can show someone's change that the first read did not, so each read is planned for itself.
  const isFree = (it: Change, live: Properties): boolean =>
    !it.harm &&
    (run.hasNewHost(writer.record) ||
      !(planned.reasonToAsk(it) ?? (it.extra && planResource({ ...sides, live }).reasonToAsk(it))));
  // A hold can have been placed since the plan, on a change that only a read-back shows.
  const changes = sides.isHeld && !shown.isApproved ? [] : shown.changes;
  const permit = isNew ? { ...shown, ...WHILE_NEW } : { ...shown, changes: [...changes, ...takenOver], allows: isFree };
  const subject = { ...target.subject, previous: sides.previous && target.subject.previous };
  const { live } = await write(
    run.engine,
    { ...target, subject },
    {
      ...{ verb: 'update', permit, declared, begin: beginning(job) },
      keep: isNew ? [] : planned.keep,
      written: run.stageOf(writer.record) === 'written',
    },
  );
  return live;
}
