import type { Past, RolloutRow } from '../api.ts';
import type { Event } from '../mirror/history-tail.ts';
import type { Mirror } from '../mirror/mirror.ts';
import { pageOf, type Query } from './query.ts';
import { rolloutOf, summaryWithProgress } from './rollout.ts';
import { stackNamed } from './summaries.ts';

const ENDS = ['applied', 'refused', 'rejected', 'superseded'] as const;

const expired = (id: string, { stack, time, kind, actor, message }: Event): RolloutRow => ({
  id,
  stack,
  status: ENDS.find((end) => end === kind) ?? 'failed',
  startedAt: time,
  actor: actor ?? undefined,
  source: message,
  hasExpired: true,
});

/** All of a stack's rollouts, newest first. The ledger lists those that have not ended, and the history names the rest. */
export async function rollouts(mirror: Mirror, query: Query): Promise<Past<RolloutRow>> {
  const record = await stackNamed(mirror, query.stack);
  await mirror.catchUp(record);
  await mirror.reachBack([record]);
  const history = mirror.of(record.stack)?.history;
  const lastEntries = new Map(history?.allEvents.flatMap((event) => (event.rollout ? [[event.rollout, event]] : [])));
  const unfinished = await mirror.recent.get('unfinished', () => mirror.plane.ledger.unfinishedRollouts());
  const others = await Promise.all(unfinished.filter((id) => !lastEntries.has(id)).map((id) => rolloutOf(mirror, id)));
  const unlogged = others.flatMap((one) => (one?.stack === record.stack ? one : []));
  unlogged.sort((a, b) => a.startedAt.localeCompare(b.startedAt));

  const page = pageOf([...lastEntries.keys(), ...unlogged.map(({ id }) => id)].reverse(), query);
  const rows = page.items.map(async (id) => {
    const [stored, entry] = [await rolloutOf(mirror, id), lastEntries.get(id)];
    return stored ? [await summaryWithProgress(mirror, stored)] : entry ? [expired(id, entry)] : [];
  });
  return { list: { ...page, items: (await Promise.all(rows)).flat() }, isReading: !history?.isWhole };
}
