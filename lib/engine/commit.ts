import type { Alert } from '../model/alert.ts';
import { describeFix, printable } from '../model/describe.ts';
import { messageOf, UserError } from '../model/errors.ts';
import type { HistoryEntry, HistoryKind } from '../model/history.ts';
import type { StackRecord } from '../model/records.ts';
import { Conflict } from '../store/table.ts';
import type { Transaction } from '../store/transaction.ts';
import type { Engine, Notice } from './engine.ts';

const CONFLICT_ATTEMPTS = 8;

/** Alerts are announced by their approval flow. */
const NOTICED: HistoryKind[] = ['healed', 'failed', 'refused', 'expired', 'paused', 'resumed'];

/** Writes to the ledger, and then tells whoever must hear of it. */
export async function commit<Result>(engine: Engine, build: (transaction: Transaction) => Result): Promise<Result> {
  const transaction = engine.ledger.begin();
  const result = build(transaction);
  await engine.ledger.commit(transaction);
  const telling = [
    ...transaction.alerts.map((alert) => nudge(engine, alert)),
    ...transaction.entries.filter(({ kind }) => NOTICED.includes(kind)).map((entry) => engine.notify(noticeOf(entry))),
  ];
  // The write stands either way, and the tick nudges any alert that was missed.
  for (const told of await Promise.allSettled(telling)) {
    if (told.status === 'rejected') engine.warn(messageOf(told.reason));
  }
  return result;
}

/** Has an alert's approval flow look at it again, starting the flow if need be. */
export async function nudge({ vault, workflows }: Engine, alert: Alert): Promise<void> {
  const token = await vault.taskToken(alert.episode);
  if (token) await workflows.wake(token, { open: true });
  // A rollout starts its own, since it waits for the end.
  else if (!alert.end && alert.kind !== 'plan') await workflows.startApproval(alert.episode);
}

const noticeOf = ({ kind, address, message, actor, changes = [] }: HistoryEntry): Notice => ({
  subject: `${address} ${kind}`,
  lines: [
    printable(`${address}: ${message}`),
    ...changes.flatMap(describeFix).map((line) => `  ${line}`),
    ...(actor ? [printable(`${kind === 'healed' ? 'The change was made by' : 'By'} ${actor}`)] : []),
  ],
});

/** Runs read-decide-write work again when someone else wrote first. */
export async function retryingConflicts<Result>(engine: Engine, work: () => Promise<Result>): Promise<Result> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof Conflict) || attempt === CONFLICT_ATTEMPTS) throw error;
      await engine.clock.sleep(20 * attempt * attempt);
    }
  }
}

export function changeStack(
  engine: Engine,
  name: string,
  change: (stack: StackRecord, transaction: Transaction) => Partial<StackRecord>,
): Promise<StackRecord> {
  return retryingConflicts(engine, async () => {
    const stack = await engine.ledger.stack(name);
    if (!stack) throw new UserError(`There is no stack ${name}.`);
    return commit(engine, (transaction) => transaction.putStack({ ...stack, ...change(stack, transaction) }));
  });
}
