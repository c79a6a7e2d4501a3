import type { Alert } from '../model/alert.ts';

import { messageOf, UserError } from '../model/errors.ts';
import type { HistoryKind } from '../model/history.ts';
import type { StackRecord } from '../model/records.ts';
import { Conflict } from '../store/table.ts';
import type { Transaction } from '../store/transaction.ts';
import type { Engine, Metric } from './engine.ts';

const CONFLICT_ATTEMPTS = 10;

/** An alert about many resources lets more of them come in before it is brought up to date. */
const GATHER_SECONDS = 2;

const COUNTED: Partial<Record<HistoryKind, Metric>> = { healed: 'Heals', asked: 'AlertsOpened', failed: 'Failures' };

/** Writes to the ledger, and then tells whoever must hear of it. */
export async function commit<Result>(engine: Engine, build: (transaction: Transaction) => Result): Promise<Result> {
  const transaction = engine.ledger.begin();
  const result = build(transaction);
  await engine.ledger.commit(transaction);
  for (const metric of transaction.entries.flatMap(({ kind }) => COUNTED[kind] ?? [])) engine.measure(metric, 1);
  const telling = [
    ...transaction.alerts.map((alert) => nudge(engine, alert)),
    transaction.notices.length > 0 ? engine.sendNotices() : undefined,
  ];
  // The write stands either way, and the tick sees to any alert or notice that was missed.
  for (const told of await Promise.allSettled(telling)) {
    if (told.status === 'rejected') engine.warn(messageOf(told.reason));
  }
  return result;
}

/** Has an alert's approval flow look at it again, starting the flow if need be. */
export async function nudge({ vault, workflows }: Engine, alert: Alert): Promise<void> {
  const token = await vault.taskToken(alert.episode);
  if (token) return workflows.wake(token, { open: true, restSeconds: alert.members ? GATHER_SECONDS : 0 });
  // A rollout starts its own, since it waits for the end.
  if (!alert.end && alert.kind !== 'plan') await workflows.startApproval(alert.episode);
}

/** Runs read-decide-write work again when someone else wrote first. */
export async function retryingConflicts<Result>(engine: Engine, work: () => Promise<Result>): Promise<Result> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof Conflict) || attempt === CONFLICT_ATTEMPTS) throw error;
      // At random, or writers that have met once would keep meeting.
      await engine.clock.sleep(Math.random() * 25 * attempt * attempt);
    }
  }
}

export function changeStack(
  engine: Engine,
  name: string,
  change: (stack: StackRecord, transaction: Transaction) => Partial<StackRecord>,
): Promise<StackRecord> {
  return retryingConflicts(engine, async () => {
    const stack = await requireStack(engine, name);
    return commit(engine, (transaction) => transaction.putStack({ ...stack, ...change(stack, transaction) }));
  });
}

export async function requireStack({ ledger }: Pick<Engine, 'ledger'>, name: string): Promise<StackRecord> {
  const stack = await ledger.stack(name);
  if (!stack) throw new UserError(`There is no stack ${name}.`);
  return stack;
}
