import { SECOND_MS } from '../model/duration.ts';
import { messageOf } from '../model/errors.ts';
import { isAhead, type StackRecord, timeOf } from '../model/records.ts';
import { needsAttention } from './approval.ts';
import { changeStack, nudge } from './commit.ts';
import type { Engine } from './engine.ts';
import { resume } from './pause.ts';
import { collectUploads } from './rollout/inbox.ts';
import { abandon } from './rollout/rollout.ts';
import { startSweep } from './sweep.ts';

/** Ticks are not exactly a minute apart, and a sweep that is due a moment after one should not wait for the next. */
const TICK_JITTER_MS = 20 * SECOND_MS;

/** Does what events should have done and did not, and what is due by the clock. */
export async function tick(engine: Engine): Promise<void> {
  const { ledger, clock } = engine;
  const now = clock.now();
  const [stacks, alerts, pause] = await Promise.all([ledger.stacks(), ledger.openAlerts(), ledger.globalPause()]);
  const chores = [
    collectUploads(engine),
    pause && !isAhead(pause.until, now) ? resume(engine, undefined, undefined) : undefined,
    ...stacks.map((stack) => tend(engine, stack, now)),
    ...alerts.filter((alert) => needsAttention(alert, now)).map((alert) => nudge(engine, alert)),
  ];
  // One chore's failure holds up no other, and still shows as the function's.
  const failures = (await Promise.allSettled(chores)).flatMap((chore) =>
    chore.status === 'rejected' ? [chore.reason] : [],
  );
  if (failures.length > 0) throw new Error(failures.map(messageOf).join('\n'));
}

async function tend(engine: Engine, stack: StackRecord, now: number): Promise<void> {
  if (stack.lock) return freeIfDead(engine, stack.lock);
  if (stack.pause && !isAhead(stack.pause.until, now)) return resume(engine, stack.stack, undefined);
  const dueAt = Date.parse(stack.sweptAt ?? timeOf(0)) + stack.settings.sweepEveryMs - TICK_JITTER_MS;
  if (now < dueAt) return;
  // Marked as it starts, so that a sweep which outlasts a tick is not started twice.
  await changeStack(engine, stack.stack, () => ({ sweptAt: timeOf(now) }));
  await startSweep(engine, stack.stack);
}

async function freeIfDead(engine: Engine, id: string): Promise<void> {
  if (await engine.workflows.isRolloutRunning(id)) return;
  const rollout = await engine.ledger.rollout(id);
  if (rollout) await abandon(engine, rollout, 'its execution stopped before it was done');
}
