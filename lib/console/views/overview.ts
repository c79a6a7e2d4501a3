import { MINUTE_MS } from '../../model/duration.ts';
import { type StackRecord, timeOf } from '../../model/records.ts';
import type { Overview, Period, StackSummary, Trend } from '../api.ts';
import type { Mirror } from '../mirror/mirror.ts';
import { found, pageOf, type Query } from './query.ts';
import { countsOf, isUsers, newestOf, rowsOf, stackSummaryOf } from './summaries.ts';
import { PERIODS, trendOf } from './trend.ts';

const isAmiss = ({ health }: StackSummary): boolean => !['in-sync', 'applying', undefined].includes(health);

const latestOf = (times: (string | undefined)[]): string | undefined => times.filter(Boolean).sort().at(-1);

function trendFor(mirror: Mirror, stacks: StackRecord[], { period = '', offset }: Query): Trend {
  const histories = stacks.flatMap(({ stack }) => mirror.of(stack)?.history ?? []);
  const trend = trendOf(
    histories.map(({ events }) => events),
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
    trend: isRead ? trendFor(mirror, users, query) : undefined,
  };
}
