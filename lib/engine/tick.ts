import pLimit from 'p-limit';
import type { Alert } from '../model/alert.ts';
import { MINUTE_MS, SECOND_MS } from '../model/duration.ts';
import { messageOf } from '../model/errors.ts';
import { isAhead, type StackRecord, timeOf } from '../model/records.ts';
import { Conflict } from '../store/table.ts';
import { doWhatIsDue } from './approval.ts';
import { changeStack, nudge } from './commit.ts';
import type { Engine } from './engine.ts';
import { resume } from './pause.ts';
import { collectUploads } from './rollout/inbox.ts';
import { abandon } from './rollout/rollout.ts';
import { startSweep } from './sweep.ts';

/** Ticks are not exactly a minute apart, and a sweep that is due a moment after one should not wait for the next. */
const TICK_JITTER_MS = 20 * SECOND_MS;

const SWEEP_GRACE_MS = 15 * MINUTE_MS;
const CHORES_AT_ONCE = 10;

/** Does what events should have done and did not, and what is due by the clock. */
export async function tick(engine: Engine): Promise<void> {
  const { ledger, clock } = engine;
  const now = clock.now();
  const [stacks, alerts, pause, unsent] = await Promise.all([
    ledger.stacks(),
    ledger.openAlerts(),
    ledger.globalPause(),
    ledger.outbox(),
  ]);
  engine.measure('OpenAlerts', alerts.length);
  engine.measure('OverdueSweeps', stacks.filter((stack) => isSweepOverdue(stack, now)).length);
  const limit = pLimit(CHORES_AT_ONCE);
  const chores = [
    collectUploads(engine),
    pause && !isAhead(pause.until, now) ? resume(engine, undefined, undefined) : undefined,
    ...stacks.map((stack) => limit(() => tend(engine, stack, now))),
    ...alerts.map((alert) => limit(() => tendAlert(engine, alert))),
    unsent.length > 0 ? engine.sendNotices() : undefined,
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
  const last = [stack.sweptAt ?? '', stack.sweepStartedAt ?? '', timeOf(0)].sort().at(-1) ?? '';
  const isDue = now >= Date.parse(last) + stack.settings.sweepEveryMs - TICK_JITTER_MS;
  if (!isDue && (stack.snoozesEnd ?? []).every((end) => isAhead(end, now))) return;
  await startSweep(engine, stack.stack);
  // Marked as it starts, so that a sweep which outlasts a tick is not started twice.
  await changeStack(engine, stack.stack, ({ snoozesEnd }) => ({
    sweepStartedAt: timeOf(now),
    snoozesEnd: snoozesEnd?.filter((end) => isAhead(end, now)),
  }));
}

const isSweepOverdue = ({ sweptAt, settings }: StackRecord, now: number): boolean =>
  sweptAt !== undefined && now > Date.parse(sweptAt) + settings.sweepEveryMs + SWEEP_GRACE_MS;

async function tendAlert(engine: Engine, alert: Alert): Promise<void> {
  // One that has not been announced may have lost its flow, or never had one.
  if (alert.announced === undefined) await nudge(engine, alert);
  await doWhatIsDue(engine, alert).catch((error) => {
    if (!(error instanceof Conflict)) throw error;
  });
}

async function freeIfDead(engine: Engine, id: string): Promise<void> {
  if (await engine.workflows.isRolloutRunning(id)) return;
  const rollout = await engine.ledger.rollout(id);
  if (rollout) await abandon(engine, rollout, 'its execution stopped before it was done');
}
