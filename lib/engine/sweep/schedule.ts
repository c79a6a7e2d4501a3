import { newlyResolved, resolving } from '../../compliance/findings.ts';
import { accountSubject, isSameScope, type Scope, scopeOfSubject, scopesOf } from '../../model/address.ts';
import { DAY_MS, MINUTE_MS, SECOND_MS } from '../../model/duration.ts';
import { complianceFor, type Limits } from '../../model/limits.ts';
import { type StackRecord, type SweepState, timeOf } from '../../model/records.ts';
import { commit } from '../commit.ts';
import type { Engine } from '../engine.ts';
import { abandonSweep, startSweep } from './start.ts';

// What the tick does about sweeps.

/** Ticks are not exactly a minute apart, and a sweep that is due a moment after one should not wait for the next. */
const TICK_JITTER_MS = 20 * SECOND_MS;

/** In one account and region. They divide its quotas, and with too small a part not one resource is read in a turn. */
export const SWEEPS_AT_ONCE = 8;

const FEWEST_A_TICK = 50;

/** Twice what the stacks need on average. Each sweep reads the list of stacks, which one DynamoDB partition must serve. */
function mostInATick(stacks: StackRecord[]): number {
  const usual = stacks.reduce((sum, { settings }) => sum + MINUTE_MS / settings.sweepEveryMs, 0);
  return Math.max(FEWEST_A_TICK, Math.round(2 * usual));
}

const GRACE_MS = 15 * MINUTE_MS;

export const isSweepOverdue = ({ sweptAt, settings }: StackRecord, now: number): boolean =>
  sweptAt !== undefined && now > Date.parse(sweptAt) + settings.sweepEveryMs + GRACE_MS;

/** By then an execution has taken its subject's lock, or has run out of retries. */
const BEGINS_WITHIN_MS = 2 * MINUTE_MS;

function timeDue({ sweptAt = '', sweepStartedAt = '', settings }: StackRecord, state?: SweepState): number {
  const started = Date.parse(sweepStartedAt) || 0;
  const next = Math.max(Date.parse(sweptAt) || 0, started) + settings.sweepEveryMs - TICK_JITTER_MS;
  const hasNotBegun = sweepStartedAt > (state?.startedAt ?? '');
  return hasNotBegun ? Math.min(next, started + BEGINS_WITHIN_MS) : next;
}

/** The stacks to sweep now: those that have waited longest, as far as their account and region has room. */
export function stacksDue(stacks: StackRecord[], states: SweepState[], now: number): StackRecord[] {
  const bySubject = new Map(states.map((state) => [state.subject, state]));
  const dueAt = (stack: StackRecord): number => timeDue(stack, bySubject.get(stack.stack));
  const running = states.filter((state) => state.running);
  const due = stacks
    .filter((stack) => !stack.lock && dueAt(stack) <= now && !running.some(({ subject }) => subject === stack.stack))
    .sort((a, b) => dueAt(a) - dueAt(b));
  const withRoom = scopesOf(due).flatMap((scope) => {
    const isThere = (one: { scope: Scope }): boolean => isSameScope(one.scope, scope);
    return due.filter(isThere).slice(0, Math.max(0, SWEEPS_AT_ONCE - running.filter(isThere).length));
  });
  return withRoom.sort((a, b) => dueAt(a) - dueAt(b)).slice(0, mostInATick(stacks));
}

/** With a pack, as often as the most eager stack that has it. With none there is only the inventory to take. */
function intervalOf(neighbours: StackRecord[], limits: Limits): number {
  const withPack = neighbours.filter((stack) => complianceFor([stack], limits).packs.length > 0);
  return Math.min(DAY_MS, ...withPack.map(({ settings }) => settings.sweepEveryMs));
}

export async function sweepAccountIfDue(
  engine: Engine,
  scope: Scope,
  stacks: StackRecord[],
  state?: SweepState,
): Promise<void> {
  const [subject, now] = [accountSubject(scope), engine.clock.now()];
  const neighbours = stacks.filter((stack) => isSameScope(stack.scope, scope));
  if (!state) {
    // Its schedule starts here. A rollout that brings a pack has started the first sweep itself.
    await commit(engine, (transaction) => transaction.putSweepState({ subject, scope, startedAt: timeOf(now) }));
  } else if (
    !state.running &&
    now >= Date.parse(state.startedAt) + intervalOf(neighbours, engine.limits) - TICK_JITTER_MS
  ) {
    await startSweep(engine, subject);
  }
}

/** Frees the lock of a sweep that died, and clears away what a stack that is gone has left. Its reports stay. */
export async function tidySweep(engine: Engine, state: SweepState, stacks: StackRecord[]): Promise<void> {
  const { subject, running } = state;
  if (running) {
    if (await engine.workflows.isRunning('sweep', running.id, state.startedAt)) return;
    await abandonSweep(engine, { id: running.id, subject }, 'its execution stopped before it was done');
  } else if (!scopeOfSubject(subject) && !stacks.some(({ stack }) => stack === subject)) {
    // The list lacks a stack whose record is damaged, too. This throws for one.
    if (await engine.ledger.stack(subject)) return;
    for (const stored of await engine.ledger.findings(subject)) {
      await commit(engine, (transaction) => {
        transaction.putFindings({ ...stored, findings: [] });
        transaction.putResolved(stored, newlyResolved(stored.findings, resolving(stored.findings, engine.clock.now())));
      });
    }
    await commit(engine, (transaction) => transaction.deleteSweepState(state));
  }
}
