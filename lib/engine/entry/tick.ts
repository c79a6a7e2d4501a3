import pLimit from 'p-limit';
import { accountSubject, OWN_STACK, scopesOf } from '../../model/address.ts';
import type { Alert } from '../../model/alert.ts';
import { messageOf } from '../../model/errors.ts';
import { hasEnded, isAhead, type StackRecord } from '../../model/records.ts';
import { DamagedItem, unlessDamaged } from '../../store/damaged-item.ts';
import { unlessConflict } from '../../store/table.ts';
import { commit, nudge } from '../commit.ts';
import type { Engine } from '../engine.ts';
import { collectUploads } from '../rollout/inbox.ts';
import { isSweepOverdue, stacksDue, sweepAccountIfDue, tidySweep } from '../sweep/schedule.ts';
import { startOwedSweep } from '../sweep/start.ts';
import { doWhatIsDue, endForgottenFlows } from './approval.ts';
import { tendHolds } from './holds.ts';
import { endExpiredPause } from './pause.ts';
import { abandon } from './rollout.ts';

const CHORES_AT_ONCE = 10;

/** Does what events should have done and did not, and what is due by the clock. */
export async function tick(engine: Engine): Promise<void> {
  const { ledger, clock } = engine;
  const now = clock.now();
  // Before the stacks, so that a stack which is created in between is not taken for one that is gone.
  const sweeps = new Map((await ledger.sweepStates()).map((state) => [state.subject, state]));
  const [stacks, alerts, pause, unsent, rollouts] = await Promise.all([
    ledger.stacks(),
    ledger.openAlerts(),
    ledger.globalPause().catch(unlessDamaged),
    ledger.outbox(),
    ledger.unfinishedRollouts(),
  ]);
  engine.measure('OpenAlerts', alerts.length);
  engine.measure('OverdueSweeps', stacks.filter((stack) => isSweepOverdue(stack, now)).length);
  const due = stacksDue(stacks, [...sweeps.values()], now);
  const hasHoldsDue = ({ holdsDue = [] }: StackRecord): boolean => holdsDue.some((at) => !isAhead(at, now));
  const limit = pLimit(CHORES_AT_ONCE);
  const chores = [
    commit(engine, (transaction) => transaction.noteTick()),
    collectUploads(engine),
    endForgottenFlows(engine, alerts),
    engine.enqueue({ checkUp: 'all' }),
    pause && !isAhead(pause.until, now) ? endExpiredPause(engine, pause) : undefined,
    ...stacks.map((stack) => limit(tend, engine, stack, due.includes(stack))),
    ...stacks.filter(hasHoldsDue).map((stack) => limit(tendHolds, engine, stack).catch(unlessConflict)),
    ...rollouts.map((id) => limit(endIfDead, engine, id).catch(unlessConflict)),
    ...scopesOf(stacks.filter(({ stack }) => stack !== OWN_STACK)).map((scope) =>
      limit(sweepAccountIfDue, engine, scope, stacks, sweeps.get(accountSubject(scope))).catch(unlessConflict),
    ),
    ...[...sweeps.values()].map((state) => limit(tidySweep, engine, state, stacks).catch(unlessConflict)),
    ...alerts.map((alert) => limit(tendAlert, engine, alert).catch(unlessConflict)),
    unsent.length > 0 ? engine.sendNotices() : undefined,
  ];
  // One chore's failure holds up no other, and still shows as the function's.
  const failures = (await Promise.allSettled(chores)).flatMap((chore) =>
    chore.status === 'rejected' ? [chore.reason] : [],
  );
  // No retry helps with a damaged item, which status and doctor name.
  for (const failure of failures.filter((one) => one instanceof DamagedItem)) engine.warn(failure.message);
  const unexpected = failures.filter((one) => !(one instanceof DamagedItem));
  if (unexpected.length > 0) throw new Error(unexpected.map(messageOf).join('\n'));
}

async function tend(engine: Engine, stack: StackRecord, isDue: boolean): Promise<void> {
  if (stack.lock) return freeIfStray(engine, stack, stack.lock).catch(unlessConflict);
  if (stack.pause && !isAhead(stack.pause.until, engine.clock.now())) return endExpiredPause(engine, stack);
  if (isDue) await startOwedSweep(engine, stack.stack);
}

async function tendAlert(engine: Engine, alert: Alert): Promise<void> {
  // One that has not been announced may have lost its flow, or never had one.
  if (alert.announced === undefined) await nudge(engine, alert);
  await doWhatIsDue(engine, alert);
}

async function endIfDead(engine: Engine, id: string): Promise<void> {
  const rollout = await engine.ledger.rollout(id);
  if (!rollout || (await engine.workflows.isRunning('rollout', id, rollout.startedAt))) return;
  await abandon(engine, rollout, 'its execution stopped before it was done');
}

/** A rollout that is over, or waits for a person, has given its lock back. If it has one, a function that woke late took it. */
async function freeIfStray(engine: Engine, stack: StackRecord, id: string): Promise<void> {
  const rollout = await engine.ledger.rollout(id);
  const isOver = !rollout || hasEnded(rollout);
  const alert = rollout?.status === 'waiting' && rollout.alert ? await engine.ledger.alert(rollout.alert) : undefined;
  if (!isOver && (!alert || alert.end)) return;
  await commit(engine, (transaction) =>
    isOver && stack.sequence === 0
      ? transaction.deleteStack(stack)
      : transaction.putStack({ ...stack, lock: undefined }),
  );
}
