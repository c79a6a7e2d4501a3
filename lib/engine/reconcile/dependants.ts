import { randomUUID } from 'node:crypto';
import { addressOf } from '../../model/address.ts';
import { isDeletion } from '../../model/decide.ts';
import type { ResourceRecord } from '../../model/records.ts';
import { endAlert } from '../alerts.ts';
import type { Engine } from '../engine.ts';
import type { RecordWriter } from '../lease.ts';
import type { Assessment } from './assess.ts';

// Where healing one resource concerns others of its stack.

export async function dependantsOf(
  { ledger }: Pick<Engine, 'ledger'>,
  record: ResourceRecord,
): Promise<ResourceRecord[]> {
  return (await ledger.resources(record)).filter(({ dependsOn }) => dependsOn.includes(record.logicalId));
}

/** Whether something that this resource needs must come back before it can be recreated. */
export async function lacksDependency(
  { ledger }: Engine,
  record: ResourceRecord,
  { response }: Assessment,
): Promise<boolean> {
  if (!response.heal.some(isDeletion)) return false;
  const dependencies = await Promise.all(
    record.dependsOn.map((logicalId) => ledger.resource({ ...record, logicalId })),
  );
  return dependencies.some((dependency) => dependency?.drift?.some(isDeletion));
}

/** What depends on a recreated resource may have gone with it, or may name what it no longer is. */
export async function followUp(engine: Engine, record: ResourceRecord, { driver }: Assessment): Promise<void> {
  const dependants = await dependantsOf(engine, record);
  const hasNewIdentity = 'ask' in driver.provider.whenDeleted;
  if (!hasNewIdentity) await engine.recheck(dependants);
  else if (dependants.length > 0) await applyAgain(engine, record, [], record.lastWrite?.approvedBy);
}

/** A replacement touches dependants, so an approved one is handed to a rollout. */
export async function replace(engine: Engine, writer: RecordWriter, { alert, response }: Assessment): Promise<void> {
  const { record } = writer;
  await applyAgain(engine, record, [addressOf(record.stack, record.logicalId)], response.approvedBy);
  await writer.save({ status: 'applying', alert: undefined, lease: undefined }, (transaction) =>
    endAlert(transaction, alert, 'approved'),
  );
}

/** Rolls out the stack's current bundle once more. */
async function applyAgain(
  engine: Engine,
  { stack }: ResourceRecord,
  approved: string[],
  actor?: string,
): Promise<void> {
  await engine.workflows.startRollout({ id: randomUUID(), stack, source: { kind: 'current' }, approved, actor });
}
