import { addressOf, splitAddress } from '../../model/address.ts';
import { describeAll } from '../../model/describe.ts';
import type { HistoryEntry } from '../../model/history.ts';
import { type StackRecord, timeOf } from '../../model/records.ts';
import type { Heal, Past, Undo } from '../api.ts';
import { byTime, KEPT_MS } from '../mirror/history-tail.ts';
import type { Mirror } from '../mirror/mirror.ts';
import type { Row } from '../mirror/stack-mirror.ts';
import { differencesOf, gistOf, originOf } from './differences.ts';
import { found, mapped, pageOf, type Query } from './query.ts';
import { isUsers, latestEntries } from './summaries.ts';

/** A heal in the history, with what has followed it there. */
interface Logged {
  entry: HistoryEntry;
  /** No other heal of its resource has come since. */
  isLast: boolean;
  /** How the last attempt to undo it ended. */
  undo?: HistoryEntry;
}

/** An undo is all that a person can ask of one resource outside a rollout, so a failure that names one is an undo's. */
const isAboutUndo = ({ kind, actor, rollout }: HistoryEntry): boolean =>
  kind === 'undone' || (kind === 'failed' && actor !== null && !rollout);

/** Takes and gives the oldest first. */
function healsIn(entries: readonly HistoryEntry[]): Logged[] {
  const last = new Map<string, Logged>();
  return entries.flatMap((entry) => {
    const before = last.get(entry.address);
    if (before && isAboutUndo(entry)) before.undo = entry;
    if (entry.kind !== 'healed') return [];
    if (before) before.isLast = false;
    const heal = { entry, isLast: true };
    last.set(entry.address, heal);
    return heal;
  });
}

function undoOf({ isLast, undo }: Logged, row: Row | undefined): Undo | undefined {
  if (isLast && row?.undoing && !(undo && undo.time >= row.undoing.at)) return { state: 'undoing' };
  if (!undo) return undefined;
  const { kind, actor, time, message } = undo;
  return { state: kind === 'undone' ? kind : 'failed', by: actor ?? undefined, at: time, message };
}

function healOf(logged: Logged, row: Row | undefined): Heal {
  const { id, stack, address, time, actor, changes = [] } = logged.entry;
  const undo = undoOf(logged, row);
  const write = row?.lastWrite;
  // The record can be ahead of the history, and then its write is a later heal's.
  const isOnRecord = logged.isLast && write?.stage === 'confirmed' && write.at <= time;
  return {
    id,
    stack,
    logicalId: splitAddress(address).logicalId,
    origin: originOf(logged.entry),
    at: time,
    gist: gistOf(logged.entry, actor ? [actor] : []),
    differences: differencesOf({ ...logged.entry, changes }),
    undoable: isOnRecord && (!undo || undo.state === 'failed') ? write.at : undefined,
    undo,
  };
}

/** For a resource's page: the heal that can still be undone, or whose undo is the last that has happened to it. */
export async function lastHealOf(mirror: Mirror, row: Row): Promise<Heal | undefined> {
  const address = addressOf(row.stack, row.logicalId);
  const latest = await latestEntries(mirror, row.stack, address);
  // A busy resource's heal soon leaves its timeline.
  const entries = latest.some(({ kind }) => kind === 'healed')
    ? latest
    : (mirror.of(row.stack)?.history.events.filter((event) => event.address === address) ?? []);
  const logged = healsIn(entries).at(-1);
  const heal = logged && healOf(logged, row);
  const isNews = heal?.undo && (heal.undo.state === 'undoing' || logged?.undo === entries.findLast(isNotable));
  return heal?.undoable || isNews ? heal : undefined;
}

/** A change that is left in place is logged beside the undo that made it. */
const isNotable = ({ kind }: HistoryEntry): boolean => kind !== 'changed' && kind !== 'drifted';

const newestFirst = (mirror: Mirror, stacks: StackRecord[], isAll: boolean): Logged[] =>
  stacks
    .flatMap(({ stack }) => healsIn(mirror.of(stack)?.history[isAll ? 'allEvents' : 'events'] ?? []))
    .sort((a, b) => byTime(a.entry, b.entry))
    .reverse();

function shown(mirror: Mirror, logged: Logged): Heal {
  const { stack, logicalId } = splitAddress(logged.entry.address);
  return healOf(logged, mirror.of(stack)?.rows?.get(logicalId));
}

export const latestHeals = async (mirror: Mirror, most: number): Promise<Heal[]> =>
  newestFirst(mirror, (await mirror.stacks()).filter(isUsers), false)
    .slice(0, most)
    .map((logged) => shown(mirror, logged));

export async function heals(mirror: Mirror, query: Query): Promise<Past<Heal>> {
  await mirror.catchUp();
  const stacks = (await mirror.stacks()).filter(isUsers);
  const isAll = query.period === 'all';
  if (isAll) await mirror.reachBack(stacks);
  const mirrors = stacks.map(({ stack }) => mirror.of(stack));
  const matching = found(newestFirst(mirror, stacks, isAll), query, ({ entry }) => [
    entry.address,
    originOf(entry),
    entry.actor,
    ...describeAll(entry),
  ]);
  const starts = [
    timeOf(mirror.plane.clock.now() - KEPT_MS),
    ...mirrors.flatMap((one) => one?.history.wholeFrom ?? []),
  ];
  return {
    list: mapped(pageOf(matching, query), (logged) => shown(mirror, logged)),
    isReading: mirrors.some((one) => !one?.rows || (isAll && !one.history.isWhole)),
    from: isAll ? undefined : starts.sort().at(-1),
  };
}
