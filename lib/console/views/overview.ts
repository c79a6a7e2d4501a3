import { addressOf } from '../../model/address.ts';
import { episodeOf } from '../../model/alert.ts';
import { MINUTE_MS } from '../../model/duration.ts';
import { type StackRecord, timeOf } from '../../model/records.ts';
import type { Overview, Period, StackSummary, Trend } from '../api.ts';
import { byTime, type Event } from '../mirror/history-tail.ts';
import type { Mirror } from '../mirror/mirror.ts';
import { found, pageOf, type Query } from './query.ts';
import { countsOf, isUsers, newestOf, rowsOf, stackSummaryOf } from './summaries.ts';
import { PERIODS, trendOf } from './trend.ts';

const isAmiss = ({ health }: StackSummary): boolean => !['in-sync', 'applying', undefined].includes(health);

const latestOf = (times: (string | undefined)[]): string | undefined => times.filter(Boolean).sort().at(-1);

/** An alert about many resources, such as a cap, is logged once for its stack. This adds an entry for each of them. */
async function withMembers(mirror: Mirror, events: readonly Event[]): Promise<Event[]> {
  const asked = events.filter(({ kind, address, stack, rollout }) => kind === 'asked' && address === stack && !rollout);
  const episodes = new Map(asked.map((event) => [episodeOf(event.alert ?? ''), event]));
  const added = [...episodes].map(async ([episode, event]) => {
    const alert = await mirror.alert(episode);
    if (!alert) return [];
    const { members = {}, askedAt, end, decision, expiresAt } = alert;
    return Object.keys(members).flatMap((logicalId): Event[] => {
      const own = { ...event, address: addressOf(event.stack, logicalId), alert: episode, time: askedAt };
      const isDeclined = end === 'rejected' || end === 'expired';
      return isDeclined ? [own, { ...own, kind: end, time: decision?.at ?? expiresAt }] : [own];
    });
  });
  return [...(await Promise.all(added)).flat(), ...events].sort(byTime);
}

async function trendFor(mirror: Mirror, stacks: StackRecord[], { period = '', offset }: Query): Promise<Trend> {
  const histories = stacks.flatMap(({ stack }) => mirror.of(stack)?.history ?? []);
  const trend = trendOf(
    await Promise.all(histories.map(({ events }) => withMembers(mirror, events))),
    Object.hasOwn(PERIODS, period) ? (period as Period) : '24h',
    mirror.plane.clock.now(),
    (Number(offset) % (24 * 60) || 0) * MINUTE_MS,
  );
  const wholeFrom = latestOf(histories.map((history) => history.wholeFrom));
  return wholeFrom && wholeFrom > timeOf(trend.buckets[0]?.from ?? 0) ? { ...trend, wholeFrom } : trend;
}

export async function overview(mirror: Mirror, query: Query): Promise<Overview> {
  await mirror.catchUp();
  const records = await mirror.stacks();
  const summaries = await Promise.all(records.map((record) => stackSummaryOf(mirror, record)));
  const listed = summaries
    .filter((summary) => isUsers(summary) || isAmiss(summary))
    .sort((a, b) => Number(isAmiss(b)) - Number(isAmiss(a)));
  const users = records.filter(isUsers);
  const open = (await mirror.alerts()).filter(isUsers);
  const isRead = listed.every(({ counts }) => counts);
  return {
    stacks: pageOf(
      found(listed, query, ({ stack, account, region }) => [stack, account, region]),
      query,
    ),
    counts: isRead ? countsOf(users.flatMap(({ stack }) => rowsOf(mirror, stack))) : undefined,
    openAlerts: open.length,
    alerts: newestOf(open),
    sweptAt: latestOf(users.map(({ sweptAt }) => sweptAt)),
    trend: isRead ? await trendFor(mirror, users, query) : undefined,
  };
}
