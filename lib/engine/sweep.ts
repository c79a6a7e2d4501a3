import { randomUUID } from 'node:crypto';
import pLimit from 'p-limit';
import { inChunks } from '../aws/paging.ts';
import { addressOf } from '../model/address.ts';
import { knownPart } from '../model/definition.ts';
import { messageOf } from '../model/errors.ts';
import type { Observation } from '../model/observation.ts';
import { type ResourceRecord, type SweepTally, timeOf, totalOf } from '../model/records.ts';
import { changeStack, commit } from './commit.ts';
import { desiredOf } from './declared.ts';
import type { Engine, SweepRequest } from './engine.ts';
import { FUNCTION_TIMEOUT_MS, RecordWriter } from './lease.ts';
import { observeAll } from './observe.ts';
import { type Outcome, reconcile } from './reconcile/reconcile.ts';

const SHARD_SIZE = 250;
const RECONCILES_AT_ONCE = 8;

/** A run of a stack's resources, by logical id. */
export interface Shard {
  request: SweepRequest;
  from: string;
  to: string;
  size: number;
}

export async function startSweep(engine: Engine, stack: string, readOnly?: boolean): Promise<SweepRequest> {
  const request = { id: randomUUID(), stack, readOnly };
  await engine.workflows.startSweep(request);
  return request;
}

export async function shardsOf(engine: Engine, request: SweepRequest): Promise<Shard[]> {
  const stack = await engine.ledger.stack(request.stack);
  const names = (stack ? await engine.ledger.resources(stack) : []).map(({ logicalId }) => logicalId);
  const shardOf = (run: string[]): Shard => ({ request, from: run[0] ?? '', to: run.at(-1) ?? '', size: run.length });
  return inChunks(names, SHARD_SIZE).map(shardOf);
}

export async function sweepShard(engine: Engine, { request, from, to }: Shard): Promise<SweepTally> {
  const deadline = engine.clock.now() + FUNCTION_TIMEOUT_MS / 2;
  const { readOnly } = request;
  const stack = await engine.ledger.stack(request.stack);
  const records = stack ? await engine.ledger.resources(stack, { from, to }) : [];
  const existing = records.filter(({ id }) => id);
  const subjects = existing.map(async ({ id = '', type, scope, declared }) => {
    return { type, scope, id, desired: knownPart(await desiredOf(engine.vault, declared)).desired };
  });
  const observations = await observeAll(engine, await Promise.all(subjects));
  const observed = new Map(existing.map((record, index) => [record, observations[index]]));

  const outcomes = await pLimit(RECONCILES_AT_ONCE).map(records, (record): Outcome | Promise<Outcome> =>
    engine.clock.now() < deadline
      ? sweepOne(engine, record, observed.get(record), readOnly)
      : { found: 'unknown', again: true },
  );
  // What needs a wait goes to the queue, where waiting is free.
  if (!readOnly) await engine.recheck(records.filter((_, index) => outcomes[index]?.again));
  return {
    checked: records.length,
    drifted: outcomes.filter(({ found }) => found === 'drift').length,
    healed: outcomes.filter(({ healed }) => healed).length,
    unknown: outcomes.filter(({ found }) => found === 'unknown').length,
  };
}

/** One resource's trouble must not keep the others from being checked. */
async function sweepOne(
  engine: Engine,
  record: ResourceRecord,
  observation: Observation | undefined,
  readOnly: boolean | undefined,
): Promise<Outcome> {
  try {
    return await reconcile(engine, record, { observation, readOnly, quiet: !readOnly });
  } catch (error) {
    const reason = messageOf(error);
    engine.warn(`${addressOf(record.stack, record.logicalId)}: ${reason}`);
    const marked = record.status === 'unknown' || new RecordWriter(engine, record).save({ status: 'unknown', reason });
    await Promise.allSettled([marked]);
    return { found: 'unknown' };
  }
}

export async function endSweep(
  engine: Engine,
  { id, stack, readOnly }: SweepRequest,
  tallies: SweepTally[],
): Promise<void> {
  const endedAt = timeOf(engine.clock.now());
  engine.measure('UnknownResources', totalOf(tallies).unknown);
  if (!readOnly && (await engine.ledger.stack(stack))) await changeStack(engine, stack, () => ({ sweptAt: endedAt }));
  await commit(engine, (transaction) => transaction.putSweep({ id, stack, endedAt, ...totalOf(tallies) }));
}
