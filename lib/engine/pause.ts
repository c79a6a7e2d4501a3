import { type Pause, timeOf } from '../model/records.ts';
import type { Transaction } from '../store/transaction.ts';
import { changeStack, commit } from './commit.ts';
import type { Engine } from './engine.ts';
import { startSweep } from './sweep/start.ts';

/** The name that history uses for every stack at once. */
export const EVERY_STACK = '*';

/** Stops all writing, in one stack or without one in all. Watching goes on. */
export async function pause(
  engine: Engine,
  stack: string | undefined,
  { forMs, reason, by }: { forMs: number; reason?: string; by: string },
): Promise<Pause> {
  const paused = { until: timeOf(engine.clock.now() + forMs), by, reason };
  const message = `paused until ${paused.until}${reason ? `: ${reason}` : ''}`;
  await setPause(engine, stack, paused, { kind: 'paused', actor: by, message });
  return paused;
}

/** `by` is left out when the pause has run out by itself. What drifted meanwhile is found by a sweep. */
export async function resume(engine: Engine, stack: string | undefined, by: string | undefined): Promise<void> {
  await setPause(engine, stack, undefined, {
    kind: 'resumed',
    actor: by,
    message: by ? 'resumed' : 'the pause ran out',
  });
  const stacks = stack ? [stack] : (await engine.ledger.stacks()).map((record) => record.stack);
  for (const name of stacks) await startSweep(engine, name);
}

async function setPause(
  engine: Engine,
  stack: string | undefined,
  paused: Pause | undefined,
  entry: { kind: 'paused' | 'resumed'; actor?: string; message: string },
): Promise<void> {
  const name = stack ?? EVERY_STACK;
  const log = (transaction: Transaction): void => transaction.log({ ...entry, stack: name, address: name });
  if (stack) {
    await changeStack(engine, stack, (_, transaction) => {
      log(transaction);
      return { pause: paused };
    });
  } else {
    await commit(engine, (transaction) => {
      log(transaction);
      transaction.setGlobalPause(paused);
    });
  }
}
