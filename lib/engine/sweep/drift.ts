import pLimit from 'p-limit';
import { addressOf } from '../../model/address.ts';
import { authorsOf } from '../../model/attribution.ts';
import type { TrailEvent } from '../../model/cloudtrail.ts';
import { describeDrift } from '../../model/describe.ts';
import { SECOND_MS } from '../../model/duration.ts';
import { messageOf } from '../../model/errors.ts';
import type { Observation } from '../../model/observation.ts';
import type { ResourceRecord, StackRecord } from '../../model/records.ts';
import type { Drifted } from '../../model/report.ts';
import type { Engine } from '../engine.ts';
import { RecordWriter } from '../lease.ts';
import { type Occasion, type Outcome, reconcile } from '../reconcile/reconcile.ts';
import { creditHeal, replayEvents } from './authors.ts';
import { LOOKUP_LAG_MS } from './lookup.ts';

const RECONCILES_AT_ONCE = 8;

/** Drift whose fate turns on its author waits this long for CloudTrail, and is then decided without. */
const HOLD_MS = 5 * SECOND_MS;
const TRACE_MS = 20 * SECOND_MS;

export interface Swept extends Outcome {
  record: ResourceRecord;
  drift?: Drifted;
  /** Why it is unknown. */
  reason?: string;
}

interface Pass {
  stack: StackRecord;
  readOnly?: boolean;
  /** No heal begins after this. */
  deadline: number;
}

/** One resource's trouble must not keep the others from being checked. */
async function sweepOne(engine: Engine, record: ResourceRecord, pass: Pass, occasion: Occasion): Promise<Swept> {
  const { readOnly, deadline } = pass;
  if (engine.clock.now() > deadline) return { record, found: 'unknown', again: true, reason: 'time ran out' };
  try {
    return { record, ...(await reconcile(engine, record, { ...occasion, readOnly, quiet: !readOnly })) };
  } catch (error) {
    const reason = messageOf(error);
    engine.warn(`${addressOf(record.stack, record.logicalId)}: ${reason}`);
    const marked = record.status === 'unknown' || new RecordWriter(engine, record).save({ status: 'unknown', reason });
    await Promise.allSettled([marked]);
    return { record, found: 'unknown', reason };
  }
}

/** Reconciles resources that have just been read, and finds out who made their drift. */
export async function sweepDrift(
  engine: Engine,
  observed: Map<ResourceRecord, Observation | undefined>,
  pass: Pass,
): Promise<Swept[]> {
  const { stack, readOnly, deadline } = pass;
  const limit = pLimit(RECONCILES_AT_ONCE);
  const firsts = await limit.map([...observed], ([record, observation]) =>
    sweepOne(engine, record, pass, { observation, mayTrace: !readOnly }),
  );

  const lastSweep = Date.parse(stack.sweptAt ?? '') || 0;
  // Two intervals, since an event can show too late for the sweep that first sees its change.
  const since = Math.max(0, lastSweep - stack.settings.sweepEveryMs - LOOKUP_LAG_MS);
  const replay = (some: Swept[], withinMs: number): Promise<TrailEvent[]> => {
    const window = { since, lastSweep, deadline: Math.min(deadline, engine.clock.now() + withinMs) };
    return replayEvents(
      engine,
      some.map(({ record }) => record),
      window,
    );
  };
  const held = firsts.filter(({ needsAuthor }) => needsAuthor);
  const events = await replay(held, HOLD_MS);
  const seconds = await limit.map(firsts, async (first): Promise<Swept> => {
    const current = first.needsAuthor && (await engine.ledger.resource(first.record));
    if (!current) return first;
    const { again, healed } = await sweepOne(engine, current, pass, {});
    const wasHealed = current.lastWrite?.stage === 'confirmed' && current.lastWrite.at !== first.record.lastWrite?.at;
    return { ...first, again, healed: healed || wasHealed };
  });

  const isUntraced = ({ record: { drift = [], traces = [], seenAt = '' }, healed }: Swept): boolean =>
    healed || drift.length === 0 || (!authorsOf(drift, traces).complete && Date.parse(seenAt) > since + LOOKUP_LAG_MS);
  const rest = seconds.filter((one) => !readOnly && one.found === 'drift' && !one.needsAuthor && isUntraced(one));
  events.push(...(await replay(rest, TRACE_MS)));
  return limit.map(seconds, (one) => (one.found === 'nothing' ? one : described(engine, one, events)));
}

async function described(engine: Engine, swept: Swept, events: TrailEvent[]): Promise<Swept> {
  const before = swept.record;
  const record = (await engine.ledger.resource(before)) ?? before;
  if (swept.found === 'unknown') {
    const reason = swept.reason ?? (record.status === 'unknown' ? record.reason : 'Setpoint was writing to it');
    return { ...swept, record, reason };
  }
  const { stack, logicalId, type, id = '', status, drift = [], traces = [], lastWrite } = record;
  const changes = [...((swept.healed && lastWrite?.changes) || []), ...drift].flatMap(describeDrift);
  const healersActor = swept.healed ? await creditHeal(engine, before, record, events) : undefined;
  const actor = healersActor ?? authorsOf(drift, traces).authors[0]?.actor ?? null;
  return { ...swept, record, drift: { address: addressOf(stack, logicalId), type, id, status, changes, actor } };
}
