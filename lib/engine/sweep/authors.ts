import pLimit from 'p-limit';
import { affectedResources, mentionedResources } from '../../drivers/events.ts';
import { authorsOf } from '../../model/attribution.ts';
import { secondOf, type TrailEvent } from '../../model/cloudtrail.ts';
import { messageOf } from '../../model/errors.ts';
import type { ResourceRecord } from '../../model/resource-record.ts';
import type { Engine } from '../engine.ts';
import { hostsFirst, routeEvents } from '../reconcile/events.ts';
import { reconcile } from '../reconcile/reconcile.ts';
import { isOwnWrite } from '../resource/own-writes.ts';
import { isGlobalType, physicalOf } from '../resource/physical-index.ts';
import { lookUp } from './lookup.ts';

// Drift that a sweep finds had an event that was lost. CloudTrail's history still has it.

const PAGES_OF_ALL_WRITES = 3;
export const RECONCILES_AT_ONCE = 8;

const isGlobal = ({ type }: ResourceRecord): boolean => isGlobalType(type);

const isAbout = ({ scope, index }: ResourceRecord, event: TrailEvent): boolean =>
  [...affectedResources(event), ...mentionedResources(event)].some((ref) =>
    index.some(({ physical }) => physical === physicalOf(scope, ref)),
  );

/** An event from before a read that was all accounted for explains nothing. Or its creator would be blamed for anything. */
export function mayExplain(record: ResourceRecord, event: TrailEvent): boolean {
  const { changes, traces = [], inherited } = record.drift;
  const accountedFor = authorsOf(changes, traces).complete
    ? record.observed.at
    : inherited?.length
      ? undefined
      : record.operation.step?.since;
  // A deployer's call comes before the rollout that records what it has left, and a read can lag behind one.
  const isOffBaseline = changes.some((change) => change.undeclared && !authorsOf([change], traces).complete);
  const from = isOffBaseline ? record.observed.baseline?.since : accountedFor;
  return isAbout(record, event) && secondOf(event.eventTime) >= secondOf(from);
}

/** In a quiet account one lookup serves every resource. In a busy one, each is then looked up by its name. */
async function eventsAbout(
  engine: Engine,
  records: ResourceRecord[],
  { since, deadline }: { since: number; deadline: number },
): Promise<TrailEvent[]> {
  const [first] = records;
  if (!first) return [];
  const where = { scope: first.scope, global: isGlobal(first), since, deadline };
  const byAnyone = { AttributeKey: 'ReadOnly', AttributeValue: 'false' } as const;
  const all = await lookUp(engine, { ...where, by: byAnyone, maxPages: PAGES_OF_ALL_WRITES });
  const events = all.events.filter((event) => !isOwnWrite(engine, event));
  for (const record of all.isComplete || all.events.length === 0 ? [] : records) {
    if (events.some((event) => mayExplain(record, event))) continue;
    const by = { AttributeKey: 'ResourceName', AttributeValue: record.id } as const;
    events.push(...(await lookUp(engine, { ...where, by, maxPages: 1 })).events);
  }
  return events.filter((event) => records.some((record) => mayExplain(record, event)));
}

/** Looks up the events of these resources, and handles them as if they had just arrived. */
export async function replayEvents(
  engine: Engine,
  records: ResourceRecord[],
  window: { since: number; deadline: number; lastSweep: number },
): Promise<void> {
  const groups = [records.filter(isGlobal), records.filter((record) => !isGlobal(record))];
  const events = (await Promise.all(groups.map((group) => eventsAbout(engine, group, window)))).flat().reverse();
  // Within its second, an event is placed after what the last sweep or rollout did, and before this one's heals.
  const received = events.map((event) => ({ event, receivedAt: window.lastSweep }));
  // What goes wrong here is found again by the look that follows.
  const warn = (error: unknown): void => engine.warn(messageOf(error));
  const { recorded = [] } = (await routeEvents(engine, received).catch(warn)) ?? {};
  for (const wave of hostsFirst(recorded)) {
    await pLimit(RECONCILES_AT_ONCE).map(wave, (one) =>
      reconcile(engine, one.key, [...one.events.values()]).catch(warn),
    );
  }
}
