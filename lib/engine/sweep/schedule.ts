import { accountSubject, isSameScope, type Scope, scopeOfSubject } from '../../model/address.ts';
import { DAY_MS, MINUTE_MS, SECOND_MS } from '../../model/duration.ts';
import { sortedSet } from '../../model/json.ts';
import { complianceFor, type Limits } from '../../model/limits.ts';
import { isAhead, type StackRecord, type SweepState, timeOf } from '../../model/records.ts';
import { changeStack, commit } from '../commit.ts';
import type { Engine } from '../engine.ts';
import { startSweep } from './start.ts';

// What the tick does about sweeps.

/** Ticks are not exactly a minute apart, and a sweep that is due a moment after one should not wait for the next. */
const TICK_JITTER_MS = 20 * SECOND_MS;

const GRACE_MS = 15 * MINUTE_MS;

export const isSweepOverdue = ({ sweptAt, settings }: StackRecord, now: number): boolean =>
  sweptAt !== undefined && now > Date.parse(sweptAt) + settings.sweepEveryMs + GRACE_MS;

export async function sweepStackIfDue(engine: Engine, stack: StackRecord, state?: SweepState): Promise<void> {
  const now = engine.clock.now();
  const last = [stack.sweptAt ?? '', stack.sweepStartedAt ?? '', timeOf(0)].sort().at(-1) ?? '';
  const isDue = now >= Date.parse(last) + stack.settings.sweepEveryMs - TICK_JITTER_MS;
  if (state?.running || (!isDue && (stack.snoozesEnd ?? []).every((end) => isAhead(end, now)))) return;
  await startSweep(engine, stack.stack);
  // Marked as it starts, so that a sweep which is slow to begin is not started twice.
  await changeStack(engine, stack.stack, ({ snoozesEnd }) => ({
    sweepStartedAt: timeOf(now),
    snoozesEnd: snoozesEnd?.filter((end) => isAhead(end, now)),
  }));
}

/** With a pack, as often as the most eager stack that has it. With none there is only the inventory to take. */
function intervalOf(neighbours: StackRecord[], limits: Limits): number {
  const withPack = neighbours.filter((stack) => complianceFor([stack], limits).packs.length > 0);
  return Math.min(DAY_MS, ...withPack.map(({ settings }) => settings.sweepEveryMs));
}

export const scopesOf = (stacks: { scope: Scope }[]): Scope[] => sortedSet(stacks.map(({ scope }) => scope));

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
    if (await engine.workflows.isRunning('sweep', running.id)) return;
    await commit(engine, (transaction) => transaction.putSweepState({ ...state, running: undefined }));
  } else if (!scopeOfSubject(subject) && !stacks.some(({ stack }) => stack === subject)) {
    for (const standing of await engine.ledger.standings(subject)) {
      await commit(engine, (transaction) => transaction.putStanding({ ...standing, findings: [] }));
    }
    await commit(engine, (transaction) => transaction.deleteSweepState(state));
  }
}
