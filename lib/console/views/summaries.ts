import { isSweepOverdue } from '../../engine/sweep/schedule.ts';
import { OWN_STACK } from '../../model/address.ts';
import { type Alert, alertId } from '../../model/alert.ts';
import { SECOND_MS } from '../../model/duration.ts';
import type { HistoryEntry } from '../../model/history.ts';
import { rolloutStateOf, type StackRecord } from '../../model/records.ts';
import type { ResourceStatus } from '../../model/resource-record.ts';
import type { AlertSummary, Counts, Entry, ResourceRow, StackSummary } from '../api.ts';
import type { Mirror } from '../mirror/mirror.ts';
import { inForceAt, type Row } from '../mirror/stack-mirror.ts';
import { entryOf, gistOf, originOf } from './differences.ts';
import { NotFound } from './query.ts';

// The parts that several views share.

export const WORST_FIRST: ResourceStatus[] = [
  'failed',
  'missing',
  'unknown',
  'waiting',
  'drifted',
  'applying',
  'in-sync',
];

const ALERTS_SHOWN = 5;
const TIMELINE_ENTRIES = 30;
const TIMELINE_KEPT_MS = 60 * SECOND_MS;

/** As on the command line, Setpoint's own stack is left out unless it is named. */
export const isUsers = ({ stack }: { stack: string }): boolean => stack !== OWN_STACK;

export async function stackNamed(mirror: Mirror, name: string | undefined): Promise<StackRecord> {
  const record = (await mirror.stacks()).find(({ stack }) => stack === name);
  if (!record) throw new NotFound(`There is no stack ${name}.`);
  return record;
}

export const rowsOf = (mirror: Mirror, stack: string): Row[] => [...(mirror.of(stack)?.rows?.values() ?? [])];

export function countsOf(rows: Iterable<Row>): Counts {
  const counts: Counts = {};
  for (const { status } of rows) counts[status] = (counts[status] ?? 0) + 1;
  return Object.fromEntries(WORST_FIRST.flatMap((status) => (counts[status] ? [[status, counts[status]]] : [])));
}

function healthOf(stack: StackRecord, counts: Counts, alerts: number): StackSummary['health'] {
  const state = rolloutStateOf(stack);
  if (state === 'applying') return state;
  const worst = WORST_FIRST.find((status) => counts[status] || (status === 'waiting' && alerts > 0)) ?? 'in-sync';
  return worst === 'in-sync' && (state === 'incomplete' || stack.follows?.trouble) ? 'incomplete' : worst;
}

export async function stackSummaryOf(mirror: Mirror, record: StackRecord): Promise<StackSummary> {
  const { stack, scope, settings, sweptAt, follows } = record;
  const rows = mirror.of(stack)?.rows;
  const counts = rows && countsOf(rows.values());
  const alerts = (await mirror.alerts()).filter((alert) => alert.stack === stack).length;
  return {
    stack,
    account: scope.account,
    region: scope.region,
    mode: settings.mode,
    health: counts && healthOf(record, counts, alerts),
    counts,
    alerts,
    sweptAt,
    isSweepOverdue: isSweepOverdue(record, mirror.plane.clock.now()),
    pause: await mirror.pause(record),
    trouble: follows?.trouble && `Its last deployment could not be followed: ${follows.trouble}`,
  };
}

export function alertSummaryOf(alert: Alert): AlertSummary {
  const { kind, stack, address, askedAt, authors, requestedBy, effect, reason } = alert;
  const actors = [...new Set([...authors.map(({ actor }) => actor), ...(requestedBy ? [requestedBy] : [])])];
  const gist = gistOf(alert, actors);
  return {
    id: alertId(alert),
    kind,
    stack,
    address,
    origin: originOf(alert),
    askedAt,
    gist: gist.lines.length > 0 ? gist : { ...gist, lines: [{ text: effect ?? reason }] },
  };
}

export const newestOf = (alerts: Alert[]): AlertSummary[] => alerts.slice(-ALERTS_SHOWN).reverse().map(alertSummaryOf);

export function resourceRowOf(row: Row, now: number): ResourceRow {
  const { logicalId, type, id, status, reason } = row;
  const heldAs = [...new Set(inForceAt(row, now).map(({ kind }) => kind))];
  return { logicalId, origin: originOf(row), type, id, status, reason, heldAs };
}

/** The latest entries of a stack or an address, oldest first. They are read again when the stack's history has grown. */
export const latestEntries = (mirror: Mirror, stack: string, subject: string): Promise<HistoryEntry[]> =>
  mirror.recent.get(
    `timeline ${subject} ${mirror.of(stack)?.history.events.length}`,
    () => mirror.plane.ledger.history(subject, { limit: TIMELINE_ENTRIES }),
    () => TIMELINE_KEPT_MS,
  );

/** Newest first. */
export const timelineOf = async (mirror: Mirror, stack: string, subject: string): Promise<Entry[]> =>
  (await latestEntries(mirror, stack, subject)).map(entryOf).reverse();
