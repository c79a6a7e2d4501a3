import { can } from '../../drivers/index.ts';
import { addressOf, type ResourceRef } from '../../model/address.ts';
import { DELETED } from '../../model/decide.ts';
import type { ResourceDefinition, StackDefinition } from '../../model/definition.ts';
import type { Observation } from '../../model/observation.ts';
import { withoutParts } from '../../model/origin.ts';
import type { Step } from '../../model/plan.ts';
import type { RolloutError } from '../../model/records.ts';
import { isConcealed } from '../../model/secrets.ts';
import type { Reader } from '../engine.ts';
import { driverFor } from '../resource/driver.ts';
import { isPart } from '../resource/hosts.ts';
import { isGone, observeAll } from '../resource/observe.ts';
import { ownerAmong, physicalOf } from '../resource/physical-index.ts';
import type { Handovers } from './handovers.ts';
import { PlanError, type Recorded } from './survey.ts';

const DESTROYS = { action: 'destroy', changes: [], needsApproval: 'it destroys the resource' } satisfies Partial<Step>;
const RETAINS = { action: 'forget', changes: [], retains: true } satisfies Partial<Step>;

interface Removable {
  records: Recorded[];
  dropped: Recorded[];
  /** The bundle's resource for each record that it keeps, which a rename gives another logical id. */
  declaredAs: ReadonlyMap<Recorded | undefined, ResourceDefinition>;
  handovers: Handovers;
}

/** The steps for what a bundle no longer declares, what replacements have left over, and what must be absent. */
export async function planRemovals(
  reader: Reader,
  definition: StackDefinition,
  { records, dropped, declaredAs, handovers }: Removable,
): Promise<Step[]> {
  const leftovers = records.flatMap((recorded) => {
    const { record } = recorded;
    const { logicalId = record.logicalId, updateReplacePolicy } = declaredAs.get(recorded) ?? {};
    // Today's policy counts, and not that of the bundle which made the replacement: the deletion is still to come.
    const fate = updateReplacePolicy === 'Retain' ? RETAINS : DESTROYS;
    const address = addressOf(record.stack, logicalId);
    return (record.operation.leftovers ?? []).map(
      ({ type, id }): Step => ({ ...fate, address, type, id, removes: 'leftover' }),
    );
  });
  const errors: RolloutError[] = [];
  const steps = [
    ...(await planDropped(reader, definition, dropped, handovers, errors)),
    ...leftovers,
    ...(await planAbsent(reader, definition, errors)),
  ];
  if (errors.length > 0) throw new PlanError(errors);
  return steps;
}

async function planDropped(
  reader: Reader,
  { settings }: StackDefinition,
  dropped: Recorded[],
  handovers: Handovers,
  errors: RolloutError[],
): Promise<Step[]> {
  const doomed = dropped.filter(
    ({ record }) =>
      record.id &&
      !record.declared.guardedOnly &&
      record.declared.deletionPolicy === 'Delete' &&
      settings.mode === 'manage',
  );
  const subjects = doomed.map(({ record, previous, inDoubt }) => ({
    ...record,
    id: record.id ?? '',
    desired: inDoubt ?? previous,
  }));
  const observations = await observeAll(reader, subjects);
  const observed = new Map(doomed.map((recorded, index) => [recorded, observations[index]]));

  return Promise.all(
    dropped.map(async (recorded): Promise<Step> => {
      const { record } = recorded;
      const base = {
        address: addressOf(record.stack, record.logicalId),
        origin: withoutParts(record.declared.origin),
        type: record.type,
        id: record.id,
        changes: [],
      };
      const observation = observed.get(recorded);
      if (!observation) return { ...base, action: 'forget', ...(record.id && { retains: true }) };
      if (observation.kind === 'unknown')
        errors.push({ ...base, message: `it could not be read: ${observation.reason}` });
      if (observation.kind !== 'present' || isGone(observation.live))
        return { ...base, action: 'forget', outside: [DELETED] };

      const driver = await driverFor(reader, record);
      // What has taken the name of a resource of ours is not ours to destroy.
      const outside = reader.checks.successor(driver.provider, record.observed, observation.live);
      if (outside.length > 0) return { ...base, action: 'forget', retains: true, outside };
      const { hosts: givesToHosts, isAll } = handovers.toHosts(driver, recorded);
      if (givesToHosts && isAll && isPart(driver)) return { ...base, action: 'forget', givesToHosts };
      const refusal =
        driver.provider.unwritable ?? (!can(driver.provider, 'delete') && `Setpoint never deletes a ${record.type}.`);
      if (refusal)
        errors.push({
          address: base.address,
          message: `${refusal} To leave it running, run "setpoint forget ${base.address}".`,
        });
      const name = record.observed.properties?.[driver.provider.name?.property ?? ''];
      return {
        ...base,
        ...DESTROYS,
        givesToHosts,
        name: typeof name === 'string' && !isConcealed(name) ? name : undefined,
      };
    }),
  );
}

async function planAbsent(
  reader: Reader,
  { stack, scope, absent }: StackDefinition,
  errors: RolloutError[],
): Promise<Step[]> {
  const observations = await observeAll(
    reader,
    absent.map((ref) => ({ ...ref, scope, desired: {} })),
  );
  const stepFor = async (ref: ResourceRef, observation: Observation | undefined): Promise<Step[]> => {
    const owner = ownerAmong(await reader.ledger.holders(physicalOf(scope, ref)));
    const problem = owner
      ? `it is recorded as ${addressOf(owner.stack, owner.logicalId)}`
      : observation?.kind === 'unknown' && `it could not be read: ${observation.reason}`;
    if (problem) errors.push({ message: `setpoint.yaml lists ${ref.id} as absent, but ${problem}` });
    if (problem || observation?.kind !== 'present' || isGone(observation.live)) return [];
    return [{ ...DESTROYS, ...ref, address: addressOf(stack, 'absent'), name: ref.id, removes: 'absent' }];
  };
  return (await Promise.all(absent.map((ref, index) => stepFor(ref, observations[index])))).flat();
}
