import { NotYet } from '../../aws/errors.ts';
import { hasUnseenQuestionMark } from '../../bundle/lost-characters.ts';
import { OWN_STACK } from '../../model/address.ts';
import { authorsOf } from '../../model/attribution.ts';
import type { Change } from '../../model/change.ts';
import { propertyOf } from '../../model/change.ts';
import type { Author } from '../../model/cloudtrail.ts';
import { isAddition, isDeletion } from '../../model/decide.ts';
import type { StackDefinition } from '../../model/definition.ts';
import { digestsOf } from '../../model/differences.ts';
import { driftFrom } from '../../model/drift.ts';
import { firstSeenAfter } from '../../model/intended.ts';
import type { Properties } from '../../model/json.ts';
import { orNone, own, sortedSet, stableText } from '../../model/json.ts';
import { overlaps } from '../../model/paths.ts';
import type { ThreeWay } from '../../model/plan.ts';
import { timeOf } from '../../model/records.ts';
import type { Drift, ResourceRecord } from '../../model/resource-record.ts';
import { secretsOf } from '../../model/resource-record.ts';
import { isApplier, stillNotTaken } from '../../model/terraform-apply.ts';
import { OWNER } from '../../store/keys.ts';
import { Conflict } from '../../store/table.ts';
import type { Driver } from '../engine.ts';
import { baselineOf } from '../resource/baseline.ts';
import { declarationOf } from '../resource/declared.ts';
import { write } from '../resource/gate.ts';
import { isPart, onHosts, presentHosts } from '../resource/hosts.ts';
import { indexFor } from '../resource/physical-index.ts';
import { nameTaken } from '../resource/places.ts';
import type { Target } from '../resource/request.ts';
import { withBaseline } from './baseline.ts';
import { isOvertaken, mayNotShowYet } from './deployment.ts';
import { beginning, concealerOf, finish, type Job, permitFor, readSides } from './job.ts';

/** Takes on record a resource that exists already, unless another address has it. */
export async function adopt({ run, writer, driver, step, wanted, declared }: Job): Promise<void> {
  const subject = { id: step.id ?? '', desired: wanted.desired };
  const { record } = writer;
  try {
    // What the address knew of a resource that this one has replaced is of no use any more.
    await writer.save({
      id: subject.id,
      index: indexFor(driver, subject, declared.secret),
      declared: { ...record.declared, ...declarationOf(declared), guardedOnly: true },
      observed: { incarnation: step.incarnation, secret: orNone(secretsOf(record)) },
      drift: { changes: [], alert: record.drift.alert },
      // Until the step ends, none of its differences is known to be inherited, and so none may be healed.
      operation: { step: run.stepAt(record, 'writing'), heals: record.operation.heals, adopting: true },
    });
  } catch (error) {
    const isOwned = error instanceof Conflict && error.key?.sk === OWNER;
    throw isOwned ? await nameTaken(run.engine, writer.record, step.type, subject.id) : error;
  }
}

/**
 * What has been added to a resource by the time that a deployment is followed. A custom resource may have done it, which
 * no template shows, so it is asked about. A declared value that differs is no deployment's doing.
 */
export function leftByDeployment(
  { isDeployed, isFromState }: StackDefinition,
  record: ResourceRecord,
  drift: Change[] = [],
): string[] {
  const known = record.drift.changes.flatMap(digestsOf);
  return isDeployed && !isFromState
    ? drift
        .filter(isAddition)
        .flatMap(digestsOf)
        .filter((digest) => !known.includes(digest))
    : [];
}

/** A deployer has made it anew under the same id. No property of a bundle can catch up with that, so any rollout does. */
export function isRedeployed(
  { settings, isDeployed, isFromState }: StackDefinition,
  driver: Driver,
  { drift }: ResourceRecord,
): boolean {
  const another = drift.changes.filter((change) => propertyOf(change) === driver.provider.incarnation);
  const { authors } = authorsOf(another, drift.traces ?? []);
  const isDeployer = (author: Author): boolean =>
    isApplier({ deployers: settings.deployers, isFollowed: isFromState === true }, author) ||
    (isDeployed === true && !isFromState && author.via === 'cloudformation.amazonaws.com');
  return settings.mode === 'guard' && authors.some(isDeployer);
}

/** How it would differ if it still had the last bundle's values. The reads that show otherwise may both be lagging. */
function unlessEdited(sides: ThreeWay, edited: string[]): Change[] {
  const { previous = {}, live = previous } = sides;
  const unedited = { ...live, ...Object.fromEntries(edited.map((name) => [name, previous[name]])) };
  return driftFrom({ ...sides, live: unedited }).changes.filter((change) => edited.includes(propertyOf(change)));
}

/** The differences that are never healed unasked. */
function inheritedBy(
  { run: { definition }, writer: { record }, step }: Job,
  drift: Change[],
  possible: Change[],
): string[] | undefined {
  // A rule of our own that was off before we first looked is still to be switched on.
  if (definition.stack === OWN_STACK) return undefined;
  if (record.operation.adopting) return orNone(drift.flatMap(digestsOf));
  const broughtIn = drift.filter(({ path }) => step.bringsIn?.some((brought) => overlaps(brought, path)));
  const earlier = record.drift.inherited ?? [];
  return orNone([
    ...earlier,
    ...[...broughtIn, ...possible].flatMap(digestsOf),
    ...leftByDeployment(definition, record, drift),
  ]);
}

/** The differing properties with a question mark that neither this read nor an earlier one has shown to be one. */
export function garbledIn(
  { isDeployed, isFromState }: StackDefinition,
  record: ResourceRecord,
  drift: Change[],
  { desired, live = {} }: Pick<ThreeWay, 'desired' | 'live'>,
  edited: string[],
): string[] {
  if (!isDeployed || isFromState) return [];
  const { garbled = [], inherited = [] } = record.drift;
  const wasNeverSeen = (change: Change): boolean =>
    record.operation.adopting === true ||
    [...garbled, ...edited].includes(propertyOf(change)) ||
    digestsOf(change).some((digest) => inherited.includes(digest));
  const names = sortedSet(drift.filter(wasNeverSeen).map(propertyOf));
  return names.filter((name) => hasUnseenQuestionMark(desired[name], live[name]));
}

/** A step in guard mode records the bundle, and writes only those of its edits that a person has approved. */
export async function guard(job: Job): Promise<void> {
  const { run, writer, driver, declared, step } = job;
  const { engine, definition } = run;
  if (isRedeployed(definition, driver, writer.record)) {
    writer.note('observed', { incarnation: undefined, at: undefined, createdAt: undefined, baseline: undefined });
  }
  const { target, sides: before } = await readSides(job);
  const wasSeen = !step.outside?.some(isDeletion);
  if (!before.live && wasSeen && mayNotShowYet(engine, run.rollout)) throw new NotYet('it does not show yet');
  const read = step.action === 'change' ? { ...before, live: await writeEdits(job, target, before) } : before;
  const baseline = await baselineOf(engine.vault, writer.record.observed);
  const differing = driftFrom({ ...read, baseline }).changes.filter((change) => !isDeletion(change));
  if (differing.length > 0 && (await isOvertaken(engine, definition.scope, run.rollout))) {
    writer.note('observed', { secret: sortedSet([...secretsOf(writer.record), ...differing.map(propertyOf)]) });
  }
  const sides = await withBaseline(job, target, read);
  const concealer = await concealerOf(job, target, sides.live);
  const changes = driftFrom(sides).changes.map((change) => concealer.change(change));

  const { record } = writer;
  const names = Object.keys({ ...record.declared.properties, ...declared.properties });
  const edited = names.filter(
    (name) => stableText(declared.properties[name]) !== stableText(record.declared.properties[name]),
  );
  const at = timeOf(engine.clock.now());
  if (definition.isDeployed && edited.length > 0) writer.note('observed', { deployed: { at, properties: edited } });
  if (isPart(driver) && sides.live && (definition.isDeployed || edited.length > 0 || !record.observed.hosts)) {
    writer.note('observed', { hosts: await presentHosts(engine, onHosts(record, driver, target.subject)) });
  }
  const written = step.action === 'change' ? step.changes : [];
  const { traces, told, declined, overdue, notTaken } = record.drift;
  const behind = orNone(
    (record.drift.behind ?? []).filter((name) => !edited.includes(name) && name !== driver.provider.incarnation),
  );
  const newly = own(run.rollout.notTaken, record.logicalId) ?? [];
  const left = sortedSet([...(notTaken?.properties.filter((name) => !edited.includes(name)) ?? []), ...newly]);
  const drift: Drift = {
    ...{ changes, traces, told, declined },
    firstSeen: firstSeenAfter(record.drift, changes, at),
    inherited: inheritedBy(
      job,
      changes,
      definition.isDeployed
        ? []
        : unlessEdited(
            sides,
            edited.filter((name) => !written.some((change) => propertyOf(change) === name)),
          ).map((change) => concealer.change(change)),
    ),
    behind,
    overdue: behind && changes.length > 0 ? overdue : undefined,
    notTaken: stillNotTaken({ at: newly.length > 0 || !notTaken ? at : notTaken.at, properties: left }, changes),
    garbled: orNone(garbledIn(definition, record, changes, sides, edited)),
  };
  // A heal of what the bundle has since edited is no longer one that can be finished, or undone.
  const { lastWrite } = record.operation;
  const isOutdated = lastWrite?.changes.some((change) => edited.includes(propertyOf(change)));
  await finish(job, {
    ...{ target, sides, drift, written },
    status: !sides.live ? 'missing' : changes.length > 0 ? 'drifted' : 'in-sync',
    guardedOnly: record.declared.guardedOnly,
    lastWrite: written.length > 0 ? { at, changes: written, stage: 'confirmed' } : isOutdated ? undefined : lastWrite,
  });
}

async function writeEdits(job: Job, target: Target, sides: ThreeWay): Promise<Properties | undefined> {
  const { run, step, declared } = job;
  const { changes, keep } = driftFrom(sides);
  const others = changes.filter(({ path }) => !step.changes.some((shown) => overlaps(shown.path, path)));
  const subject = { ...target.subject, previous: undefined };
  const { live } = await write(
    run.engine,
    { ...target, subject },
    {
      ...{ verb: 'update', permit: permitFor(run, step), declared, begin: beginning(job) },
      keep: [...keep, ...others.map(({ path }) => path)],
    },
  );
  return live;
}
