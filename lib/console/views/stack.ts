import { describeGap } from '../../compliance/reading.ts';
import { notCheckedOfStack } from '../../engine/not-checked.ts';
import { addressesIn } from '../../model/origin.ts';
import { pauseInForce } from '../../model/records.ts';
import type { StackDetail } from '../api.ts';
import type { Mirror } from '../mirror/mirror.ts';
import { graphAround } from './graph.ts';
import { found, mapped, pageOf, type Query } from './query.ts';
import { latestRollouts } from './rollout.ts';
import { newestOf, resourceRowOf, rowsOf, stackNamed, stackSummaryOf, timelineOf, WORST_FIRST } from './summaries.ts';

const NOT_CHECKED_SHOWN = 50;

export async function stack(mirror: Mirror, query: Query): Promise<StackDetail> {
  const record = await stackNamed(mirror, query.stack);
  const name = record.stack;
  await mirror.catchUp(record);
  const [alerts, rollouts, timeline] = await Promise.all([
    mirror.alerts(),
    latestRollouts(mirror, record),
    timelineOf(mirror, name, name),
  ]);
  const rows = rowsOf(mirror, name);
  const matching = found(rows, query, ({ logicalId, type, id, origin }) => [
    logicalId,
    type,
    id,
    ...addressesIn(origin),
  ]);
  const statuses = WORST_FIRST.filter((status) => !query.status || status === query.status);
  const page = pageOf(
    statuses.flatMap((status) => matching.filter((row) => row.status === status)),
    query,
  );
  const summary = await stackSummaryOf(mirror, record);
  const notChecked = [...notCheckedOfStack(record, mirror.plane.limits), ...rows.flatMap((row) => row.notChecked)];
  return {
    ...summary,
    ownPause: pauseInForce([record.pause], mirror.plane.clock.now()),
    newestAlerts: newestOf(alerts.filter((alert) => alert.stack === name)),
    resources: mapped(page, (row) => resourceRowOf(row, mirror.plane.clock.now())),
    graph: graphAround(page.items, rows),
    rollouts,
    notChecked: { total: notChecked.length, first: notChecked.slice(0, NOT_CHECKED_SHOWN).map(describeGap) },
    timeline,
  };
}
