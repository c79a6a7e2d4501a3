import { isPassing, NotYet } from '../../aws/errors.ts';
import { rulesOfHost } from '../../drivers/index.ts';
import { addressOf, splitAddress } from '../../model/address.ts';
import type { Claim } from '../../model/claims.ts';
import { isClaimed } from '../../model/claims.ts';
import { knownPart, type StackDefinition } from '../../model/definition.ts';
import { messageOf, UserError } from '../../model/errors.ts';
import type { HistoryKind, NewEntry } from '../../model/history.ts';
import { orNone } from '../../model/json.ts';
import { inTerraform } from '../../model/origin.ts';
import type { Step } from '../../model/plan.ts';
import type { RolloutError } from '../../model/records.ts';
import type { Leftover, ResourceRecord } from '../../model/resource-record.ts';
import { commit } from '../commit.ts';
import type { Engine } from '../engine.ts';
import { desiredOf } from '../resource/declared.ts';
import { forget } from '../resource/forget.ts';
import { readForWrite, write } from '../resource/gate.ts';
import { hostsOf } from '../resource/hosts.ts';
import { resolveIntent } from '../resource/intent.ts';
import { PATIENCE_MS, RecordWriter } from '../resource/lease.ts';
import { isGone } from '../resource/observe.ts';
import type { Target } from '../resource/request.ts';
import { Moved, Stopped } from '../resource/request.ts';
import { endRetention, noteLeaving, retain } from '../resource/siblings.ts';
import type { Progress, Task } from './graph.ts';
import { beginning, permitFor } from './job.ts';
import { releaseTasks } from './release.ts';
import { blankRecord, type Run, readRecorded } from './run.ts';

/**
 * The tasks that take things away, each after all that depended on it. `isSettled` tells whether a resource that the
 * bundle declares has been brought up to date, and so has let go of what it used before.
 */
export function removalTasks(run: Run, steps: Step[], isSettled: (logicalId: string) => boolean): Task[] {
  const dropped = new Map(
    steps
      .filter((step) => ['destroy', 'forget'].includes(step.action) && !step.removes)
      .map((step) => [splitAddress(step.address).logicalId, step]),
  );
  const { only } = run.definition;
  const records = [...run.records.values()].filter(({ logicalId }) => !only || only.has(logicalId));
  const users = new Map<string, string[]>();
  for (const { logicalId, declared, operation } of records) {
    const used = [declared, ...(operation.leftovers ?? [])].flatMap(({ dependsOn }) => dependsOn);
    for (const other of new Set(used)) users.set(other, [...(users.get(other) ?? []), logicalId]);
  }
  const releases = releaseTasks(
    run,
    records.filter(({ logicalId }) => dropped.get(logicalId)?.action === 'destroy'),
  );

  const removals = records.flatMap(({ logicalId, operation }): Task[] => {
    const step = dropped.get(logicalId);
    if (!step && !operation.leftovers?.length) return [];
    const others = users.get(logicalId) ?? [];
    const heirs = Object.values(step?.givesToHosts ?? {});
    const isNeeded = [logicalId, ...others, ...heirs].some((user) => !dropped.has(user) && !isSettled(user));
    const work = async (writer: RecordWriter): Promise<void> => {
      await resolveIntent(run.engine, writer);
      await removeLeftovers(run, writer, steps);
      if (step) await removeRecorded(run, writer, step);
    };
    const start = async (): Promise<Progress> => {
      const record = run.records.get(logicalId) as ResourceRecord;
      return isNeeded || run.stageOf(record) === 'failed' ? 'failed' : run.attempt(record, work);
    };
    const first = releases.filter(({ before }) => before.includes(logicalId));
    const needs = [...others, ...heirs, ...first.map(({ holder }) => holder)];
    return [{ key: logicalId, after: [...others, ...first.map(({ key }) => key)], needs, run: start }];
  });
  return [...releases, ...removals];
}

/** A create that was in doubt when the plan was made can have left over a resource that nobody agreed to destroy. */
const stepAway = ({ id }: Leftover, address: string, steps: Step[]): Step | undefined =>
  steps.find(
    (step) => step.id === id && (step.removes === 'leftover' || ['destroy', 'replace'].includes(step.action)),
  ) ?? steps.find((step) => step.address === address && step.takesBack);

async function removeLeftovers(run: Run, writer: RecordWriter, steps: Step[]): Promise<void> {
  const address = addressOf(writer.record.stack, writer.record.logicalId);
  for (const leftover of writer.record.operation.leftovers ?? []) {
    const { id } = leftover;
    const step = stepAway(leftover, address, steps);
    if (!step) throw new Moved(`${id} has been replaced since the plan was made`);
    // Its claims went when it was replaced, and it gets none back: a heal of its host may have removed it since.
    const [kind, message]: Logged =
      step.action === 'forget'
        ? ['forgotten', `${id}, now replaced, is left running`]
        : await deleteLeftover(run, writer, leftover, step);
    writer.note('operation', {
      leftovers: orNone(writer.record.operation.leftovers?.filter((other) => other.id !== id) ?? []),
    });
    await writer.save({}, (transaction) => transaction.log(run.entry({ address, changes: [] }, kind, message)));
  }
}

type Logged = [kind: HistoryKind, message: string];

async function deleteLeftover(run: Run, writer: RecordWriter, leftover: Leftover, step: Step): Promise<Logged> {
  const { engine } = run;
  const { type, id, declared } = leftover;
  const desired = await desiredOf(engine.vault, declared);
  const target = await readForWrite(engine, writer, { of: 'leftover', type, id, desired, recorded: leftover });
  // A read that lags can miss one that was made a moment ago, and to drop it then would leave it running.
  const isNew = engine.clock.now() - Date.parse(leftover.createdAt ?? '') < target.driver.provider.settlesInMs;
  if (!target.live && isNew && !leftover.removing)
    throw new NotYet('what it has replaced is new, and does not show yet');
  const begin = (): Promise<void> => {
    const leftovers = writer.record.operation.leftovers?.map((other) =>
      other.id === id ? { ...other, removing: true as const } : other,
    );
    writer.note('operation', { leftovers });
    return writer.save();
  };
  const { spared } = await write(engine, target, { verb: 'delete', permit: permitFor(run, step), begin });
  return spared ? ['forgotten', `${id} is left alone: ${spared}`] : ['destroyed', `${id}, now replaced`];
}

/** One that the import has skipped, as it does a tainted one, is still in the state. */
function hasLeftItsState({ settings, skipped, resources }: StackDefinition, { declared }: ResourceRecord): boolean {
  const addresses = inTerraform(declared.origin)?.terraform;
  const isImported = settings.mode === 'guard' && resources.length > 0 && addresses !== undefined;
  return isImported && !skipped.some(({ logicalId }) => addresses.includes(logicalId));
}

async function removeRecorded(run: Run, writer: RecordWriter, step: Step): Promise<void> {
  const { engine } = run;
  const { id, declared, operation, index } = writer.record;
  const forgotten = (message: string): NewEntry => run.entry(step, 'forgotten', message);
  if (!id) return forget(engine, writer, forgotten('it no longer exists'));
  if (step.action === 'forget' && step.givesToHosts) {
    return forget(engine, writer, forgotten(`${id} is now declared by ${Object.values(step.givesToHosts).join(', ')}`));
  }
  if (step.retains && !index.some(({ claim }) => claim))
    return forget(engine, writer, forgotten(`${id} is left running`));
  if (step.retains && hasLeftItsState(run.definition, writer.record)) {
    await noteLeaving(engine, writer.record);
    return forget(engine, writer, forgotten(`${id} has left its Terraform state`));
  }

  // Also for one that the plan took for gone: to forget it on a read that lagged would leave it running.
  const desired = knownPart(await desiredOf(engine.vault, operation.inDoubt ?? declared)).desired;
  const target = await readRecorded(engine, writer, { id, desired });
  if (step.retains) {
    if (target.live) await retain(engine, writer.record);
    return forget(engine, writer, forgotten(target.live ? `${id} is left running` : 'it no longer exists'));
  }
  if (step.action === 'forget') {
    if (!isGone(target.live)) throw new Moved('it did not show when the plan was made, but it exists');
    return forget(engine, writer, forgotten('it no longer exists'));
  }
  if (target.live && id !== step.id) throw new Moved('another resource has taken its place since the plan was made');
  const { spared } = await write(engine, target, {
    verb: 'delete',
    permit: permitFor(run, step),
    begin: beginning({ run, writer }),
  });
  if (!spared) await endItsRetention(engine, target);
  await forget(engine, writer, spared ? forgotten(`${id} is left alone: ${spared}`) : run.entry(step, 'destroyed', id));
}

/** It may have been retained once, and then imported. What is gone must not excuse whoever puts it back. */
async function endItsRetention(engine: Engine, { driver, subject }: Target): Promise<void> {
  for (const { type, physical, claim } of hostsOf(driver, subject)) {
    const isIts = (retained: Claim): boolean =>
      retained.property === claim.property && isClaimed(rulesOfHost(type), retained, claim.member ?? null);
    await endRetention(engine, (await engine.ledger.index(physical)).loose, isIts);
  }
}

/** Deletes what `absent` names. No record stands for it, so a failure is added to `errors`. */
export async function removeAbsent(run: Run, step: Step, errors: RolloutError[]): Promise<Progress> {
  const { engine, rollout } = run;
  const { type, id = '' } = step;
  if (!(await run.mayWrite())) return 'pending';
  try {
    // This record is never stored.
    const blank = blankRecord(run, { logicalId: 'absent', type, dependsOn: [], deletionPolicy: 'Delete' });
    const found = await readForWrite(engine, new RecordWriter(engine, blank), { of: 'absent', type, id, desired: {} });
    const target = { ...found, subject: { id, desired: found.live ?? {} } };
    const { spared } = await write(engine, target, { verb: 'delete', permit: permitFor(run, step) });
    if (spared) throw new UserError(`since the plan was made, ${spared}.`);
    // With a fixed id, the entry that a later turn repeats is the same entry.
    const entry = { ...run.entry(step, 'destroyed', `${id}, which must be absent`), id: `${rollout.id}-${id}` };
    await commit(engine, (transaction) => transaction.log(entry));
    return 'done';
  } catch (error) {
    const mayPass = isPassing(error) && engine.clock.now() - Date.parse(rollout.appliedFrom ?? '') < PATIENCE_MS;
    if (error instanceof Stopped || mayPass) return 'pending';
    errors.push({ address: step.address, message: `${id}: ${messageOf(error)}` });
    return 'failed';
  }
}
