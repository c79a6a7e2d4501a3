import { patient } from '../../aws/session.ts';
import { splitAddress } from '../../model/address.ts';
import type { ResourceDefinition, StackDefinition } from '../../model/definition.ts';
import type { Properties } from '../../model/json.ts';
import { orNone } from '../../model/json.ts';
import { settingsInForce } from '../../model/limits.ts';
import type { Plan, Step } from '../../model/plan.ts';
import type { ResourceRecord } from '../../model/resource-record.ts';
import type { Reader } from '../engine.ts';
import { desiredOf } from '../resource/declared.ts';
import { afterCreate, findIntended } from '../resource/intent.ts';
import type { Foreseen } from './exports.ts';
import { isRecordOf } from './given-id.ts';
import { Handovers } from './handovers.ts';
import { requireLevel } from './limits.ts';
import { planRemovals } from './plan-removals.ts';
import { Planner } from './planner.ts';
import { renamesToUndo } from './renames.ts';
import { requireRoom } from './room.ts';
import { requireReach } from './scope.ts';
import type { Recorded, Surveyed } from './survey.ts';
import { inDependencyOrder, survey, withoutQuotedSecrets } from './survey.ts';
import { leftoverWanted, takingBack } from './take-back.ts';
import { isJudged, judgeLettingGo, settingsSteps } from './widening.ts';

/** Desired, recorded and live state side by side. It writes nothing. Throws `PlanError`. */
export async function planStack(
  hasty: Reader,
  definition: StackDefinition,
): Promise<{ plan: Plan; unseen: string[] } & Foreseen> {
  // One failed read spoils a plan, and a large stack has more to read than AWS allows in a burst.
  const reader: Reader = { ...hasty, awsFor: (scope) => patient(hasty.awsFor(scope)) };
  const { stack, settings, resources, only } = definition;
  await requireReach(reader, definition);
  const stored = await reader.ledger.resources(definition);
  const records = await Promise.all(stored.map((record) => open(reader, record)));
  const byLogicalId = new Map(records.map((recorded) => [recorded.record.logicalId, recorded]));
  const declared = new Set(resources.map(({ logicalId }) => logicalId));
  const renamedSince = only || definition.isDeployed ? undefined : await renamesToUndo(reader, definition, stored);
  const recordedFor = ({ logicalId, renamedFrom = '' }: ResourceDefinition): Recorded | undefined =>
    byLogicalId.get(logicalId) ??
    (declared.has(renamedFrom) ? undefined : byLogicalId.get(renamedFrom)) ??
    byLogicalId.get(renamedSince?.get(logicalId) ?? '');

  // The tool that owns a guarded resource can replace it. The bundle then gives the new id, which is adopted.
  const recordInForce = (resource: ResourceDefinition, desired: Properties): Recorded | undefined => {
    const { record } = byLogicalId.get(resource.logicalId) ?? {};
    const namesOne = settings.mode === 'guard' && resource.physicalId !== undefined;
    const isReplaced =
      namesOne && record?.id && record.type === resource.type && !isRecordOf(record, resource, desired);
    return isReplaced ? undefined : recordedFor(resource);
  };

  let surveyed = new Map<string, Surveyed>();
  try {
    // What is taken back changes what its dependants resolve to, so they are surveyed again.
    do surveyed = await survey(reader, definition, recordInForce, { byName: settings.mode === 'guard' });
    while (settings.mode === 'manage' && (await takeBackOne(reader, surveyed)));
    const handovers = new Handovers(definition.scope, surveyed.values());
    const mustJudge = isJudged(definition, reader.limits);
    const before = await reader.ledger.stack(stack);
    const planner = new Planner(
      reader,
      definition,
      surveyed,
      handovers,
      before && settingsInForce(before, reader.limits),
    );
    const steps = new Map<string, Step>();
    await inDependencyOrder(definition, async ({ logicalId }) => {
      const entry = surveyed.get(logicalId);
      if (entry) steps.set(logicalId, await planner.stepFor(entry));
    });
    const { referents, returning, unseen } = planner;
    const declaredAs = new Map(resources.map((resource) => [recordedFor(resource), resource]));
    const covered = records.filter(({ record }) => !only || only.has(record.logicalId));
    const dropped = only ? [] : records.filter((recorded) => !declaredAs.has(recorded));
    if (settings.mode === 'manage') requireRoom(definition, { steps, referents, records });
    const removals = await planRemovals(reader, definition, { records: covered, dropped, declaredAs, handovers });
    const all = [...resources.flatMap(({ logicalId }) => steps.get(logicalId) ?? []), ...removals];
    const isTracked = ({ address }: Step): boolean =>
      byLogicalId.get(splitAddress(address).logicalId)?.record.id !== undefined;
    const judged = (step: Step): Step => judgeLettingGo(step, !definition.isDeployed && isTracked(step));
    // Until its first rollout is admitted, a stack's record only holds the lock, and that rollout's own settings.
    const ofSettings = settingsSteps(definition, reader.limits, before?.sequence ? before.settings : undefined);
    const plan = {
      stack,
      steps: [...ofSettings, ...(mustJudge ? all.map(judged) : all)],
      skipped: orNone(definition.skipped),
    };
    await requireLevel(reader, definition.scope, plan);
    return { plan, referents, returning, unseen };
  } catch (error) {
    throw withoutQuotedSecrets(error, records, [...surveyed.values()]);
  }
}

/** A record as it will be once any unfinished create has been taken on record. */
async function open(reader: Reader, stored: ResourceRecord): Promise<Recorded> {
  const { intent } = stored.operation;
  const { id } = intent ? await findIntended(reader, stored, intent) : {};
  const record = intent && id ? afterCreate(stored, intent, id, reader.clock.now()) : stored;
  const { inDoubt } = record.operation;
  return {
    record,
    previous: await desiredOf(reader.vault, record.declared),
    inDoubt: inDoubt && (await desiredOf(reader.vault, inDoubt)),
  };
}

/** Changes a record as applying will, if the bundle wants one of its leftovers. Says whether there was one. */
async function takeBackOne(reader: Reader, surveyed: Map<string, Surveyed>): Promise<boolean> {
  for (const entry of surveyed.values()) {
    const { recorded, resource } = entry;
    const leftover = recorded && !recorded.givesUp && (await leftoverWanted(reader, entry));
    if (!leftover) continue;
    const { record } = recorded;
    recorded.givesUp = record.id;
    recorded.record = { ...record, ...(await takingBack(reader, record, leftover, resource)) };
    recorded.previous = await desiredOf(reader.vault, leftover.declared);
    recorded.inDoubt = undefined;
    return true;
  }
  return false;
}
