import { isPassing } from '../../aws/errors.ts';
import { schemaOf } from '../../catalog/schemas.ts';
import { addressOf } from '../../model/address.ts';
import { trace } from '../../model/attribution.ts';
import type { Change } from '../../model/change.ts';
import { propertyOf } from '../../model/change.ts';
import { isDeletion } from '../../model/decide.ts';
import { knownPart } from '../../model/definition.ts';
import type { DiffOptions } from '../../model/diff.ts';
import { diff } from '../../model/diff.ts';
import { digestsOf, without } from '../../model/differences.ts';
import { sameDocument } from '../../model/equivalence.ts';
import { messageOf } from '../../model/errors.ts';
import type { Hold } from '../../model/holds.ts';
import type { Json, Properties } from '../../model/json.ts';
import { orNone, parseIfJson, valueAt } from '../../model/json.ts';
import { overlaid } from '../../model/live-values.ts';
import { overlaps } from '../../model/paths.ts';
import { isWithin } from '../../model/permit.ts';
import type { Operation, ResourceRecord } from '../../model/resource-record.ts';
import { secretsOf } from '../../model/resource-record.ts';
import { tagsOf } from '../../model/tags.ts';
import { Conflict } from '../../store/table.ts';
import type { Engine } from '../engine.ts';
import { baselineOf } from '../resource/baseline.ts';
import { compare, readRecord } from '../resource/compare.ts';
import { concealerFor, desiredOf, withoutSecrets } from '../resource/declared.ts';
import { readForWrite, write } from '../resource/gate.ts';
import { PATIENCE_MS, type RecordWriter } from '../resource/lease.ts';
import { Moved, Stopped } from '../resource/request.ts';
import { holdOfUndo, toUndo, undoFailed, undoneEntry } from '../resource/undoing.ts';

type UndoRequest = NonNullable<Operation['undoing']>;

/** Why the last heal cannot be undone any more, going by this drift, if so. Undoing it would overwrite something newer. */
export function obstacleToUndo({ type, declared, operation }: ResourceRecord, drift: Change[]): string | undefined {
  const { changes: healed = [], spared = [] } = operation.lastWrite ?? {};
  if (drift.some(isDeletion)) return 'it has been deleted since the heal';
  const moved = healed.find(({ path }) => without(drift, spared).some((change) => overlaps(path, change.path)));
  if (moved) return `its ${moved.path.join('.')} has been changed again since the heal`;
  const tags = schemaOf(type)?.tags;
  const declaredAt = ([property = '', ...rest]: string[]): Json | undefined => {
    const value = declared.properties[property];
    return valueAt(property === tags ? tagsOf(value) : parseIfJson(value), rest);
  };
  const accepted = healed.find(
    (change) => declared.accepted?.[propertyOf(change)] && !sameDocument(change.desired, declaredAt(change.path)),
  );
  return accepted && `another value of its ${accepted.path.join('.')} has been accepted since the heal`;
}

/**
 * Carries out a request to put back what the last heal removed, under the lease, and holds just that. Says whether it is done
 * with. No heal begins before it is, so the hold can wait until there is something to hold.
 */
export async function undo(engine: Engine, writer: RecordWriter, request: UndoRequest): Promise<boolean> {
  const { stack, logicalId, holds = [] } = writer.record;
  const { by, at } = request;
  const where = { stack, address: addressOf(stack, logicalId) };
  let restored: Change[];
  try {
    restored = await putBack(engine, writer);
  } catch (error) {
    const mayPass = isPassing(error) && engine.clock.now() - Date.parse(at) < PATIENCE_MS;
    if (error instanceof Conflict) throw error;
    if (error instanceof Stopped || mayPass) return false;
    const failure = undoFailed(by, await withoutSecrets(engine, writer.record, messageOf(error)));
    writer.note('operation', { undoing: undefined });
    await writer.save({}, (transaction) => transaction.log({ ...where, ...failure }));
    return true;
  }
  const hold = holdOfUndo(writer.record, engine.clock.now(), restored) as Hold;
  const entry = { ...where, ...undoneEntry(writer.record, hold) };
  // What is back is still its authors' change.
  const { drift, operation } = writer.record;
  const traces = trace(toUndo(operation), operation.lastWrite?.traces ?? [], []);
  writer.note('drift', { traces: orNone([...(drift.traces ?? []), ...traces]) });
  writer.note('operation', { undoing: undefined, lastWrite: undefined });
  await writer.save({ holds: [...holds, hold] }, (transaction) => transaction.log(entry));
  return true;
}

/** Returns the drift that it has made: as it was healed, and as AWS spells it now. */
async function putBack(engine: Engine, writer: RecordWriter): Promise<Change[]> {
  const { record } = writer;
  const { id = '', type, operation } = record;
  const { spared = [], before } = operation.lastWrite ?? {};
  const healed = toUndo(operation);
  if (!before) throw new Moved('a rollout has changed it since the heal');
  const { desired: declared, unresolved } = knownPart(await desiredOf(engine.vault, record.declared));
  const unknown = unresolved
    .filter((name) => !healed.some((change) => propertyOf(change) === name))
    .map((name) => [name]);
  const whole = await desiredOf(engine.vault, before);
  const overwritten = Object.entries(operation.undoing?.only ? await valuesFor(engine, record, whole, healed) : whole);
  const those = (isUndeclared: boolean): Properties =>
    Object.fromEntries(
      overwritten.filter(([name]) =>
        healed.some((change) => propertyOf(change) === name && Boolean(change.undeclared) === isUndeclared),
      ),
    );
  const desired = overlaid(declared, those(false));
  const recorded = healed.some(({ undeclared }) => undeclared)
    ? await baselineOf(engine.vault, record.observed)
    : undefined;
  const baseline = recorded && {
    ...recorded,
    properties: overlaid(recorded.properties, those(true)),
    wantsAttachments: true as const,
  };
  const target = await readForWrite(engine, writer, { type, id, desired, previous: declared });
  const { driver, live, context } = target;
  if (!live) throw new Moved('it has been deleted since the heal');

  const from = (side: Properties, options: DiffOptions, read = live): Change[] =>
    diff(
      driver.rules,
      { desired: side, live: read },
      { claims: context.claims, keep: unknown, readableOnly: true, ...options },
    ).changes;
  // What an earlier try has put back differs from what is declared too, but in just the way that was healed.
  const concealer = await concealerFor(engine.vault, [...secretsOf(record), ...context.secret]);
  const unspared = (changes: Change[]): Change[] =>
    without(
      changes.map((change) => concealer.change(change)),
      spared,
    );
  const isPutBack = (change: Change): boolean => healed.some((shown) => isWithin(change, shown));
  const obstacle = obstacleToUndo(
    record,
    unspared(from(declared, { baseline: recorded })).filter((change) => !isPutBack(change)),
  );
  if (obstacle) throw new Moved(obstacle);

  const isHealed = ({ path }: Change): boolean => healed.some((change) => overlaps(change.path, path));
  const all = from(desired, { previous: declared, baseline });
  const keep = [...unknown, ...all.filter((change) => !isHealed(change)).map(({ path }) => path)];
  const permit = { changes: unspared(all.filter(isHealed)), isApproved: true };
  const { live: after } = await write(engine, target, {
    verb: 'update',
    keep,
    spared,
    baseline,
    written: true,
    permit,
  });
  const others = unspared(from(desired, { previous: declared, baseline }, after)).flatMap(digestsOf);
  const readBack = unspared(from(declared, { baseline: recorded }, after)).filter(isHealed);
  // Of a list, what someone else has added meanwhile is no part of it.
  return [
    ...healed,
    ...without(
      readBack.filter(({ extra }) => extra),
      others,
    ),
  ];
}

/** What a heal has overwritten, as it would have been with only these of its differences. */
async function valuesFor(
  engine: Engine,
  record: ResourceRecord,
  overwritten: Properties,
  chosen: Change[],
): Promise<Properties> {
  // The last read has digests in place of secrets, but only what is in `overwritten` matters here.
  const live = overlaid(record.observed.properties ?? {}, overwritten);
  const reading = await readRecord(engine, record, { kind: 'present', live });
  const values = compare(engine, record, reading).liveValues(chosen);
  if (chosen.every((change) => propertyOf(change) in values)) return values;
  throw new Moved('what it has reverted can no longer be told apart');
}
