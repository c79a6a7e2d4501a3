import type { Paused, Resumed } from '../../model/pause.ts';
import { isAhead, type Pause, type StackRecord, timeOf } from '../../model/records.ts';
import { unlessDamaged } from '../../store/damaged-item.ts';
import { Conflict } from '../../store/table.ts';
import type { Transaction } from '../../store/transaction.ts';
import { commit, requireStack, retryingConflicts } from '../commit.ts';
import type { Engine } from '../engine.ts';
import { startOwedSweep } from '../sweep/start.ts';

/** The name that history uses for every stack at once. */
export const EVERY_STACK = '*';

/**
 * Stops all writing, in one stack or without one in all. Watching goes on. Someone may rely on an earlier pause, so its
 * end comes sooner only with `shorten`.
 */
export function pause(
  engine: Engine,
  stack: string | undefined,
  { forMs, reason, by, shorten }: { forMs: number; reason?: string; by: string; shorten?: boolean },
): Promise<Paused> {
  const until = timeOf(engine.clock.now() + forMs);
  return retryingConflicts(engine, async () => {
    const { current, put } = await slotOf(engine, stack);
    const everyones = stack ? await pauseOfEveryStack(engine) : undefined;
    const inForce = (one: Pause): Omit<Paused, 'outcome'> =>
      everyones && everyones.until > one.until ? { ...one, outlastedBy: everyones } : one;
    const endsSooner = current !== undefined && until < current.until;
    if (endsSooner && !shorten) return { outcome: 'kept', ...inForce(current) };

    const paused = { until, by, reason: reason ?? current?.reason };
    const message = `paused until ${until}${current ? `, in place of ${current.until}` : ''}${paused.reason ? `: ${paused.reason}` : ''}`;
    await commit(engine, (transaction) => {
      transaction.log({ ...subjectOf(stack), kind: 'paused', actor: by, message });
      put(transaction, paused);
    });
    const outcome = endsSooner ? 'shortened' : current ? 'extended' : 'paused';
    return { outcome, ...inForce(paused), replaced: current };
  });
}

/** Ends a stack's own pause, or that of every stack, and no other. What drifted meanwhile is found by a sweep. */
export async function resume(engine: Engine, stack: string | undefined, by: string): Promise<Resumed> {
  const wasPaused = await retryingConflicts(engine, async () => {
    const { current, isDamaged, put } = await slotOf(engine, stack);
    if (!current && !isDamaged) return false;
    await commit(engine, (transaction) => {
      transaction.log({ ...subjectOf(stack), kind: 'resumed', actor: by, message: 'resumed' });
      put(transaction, undefined);
    });
    return true;
  });
  if (wasPaused) await catchUp(engine, stack);
  const others = stack
    ? [{ stack: EVERY_STACK, pause: await pauseOfEveryStack(engine) }]
    : await engine.ledger.stacks();
  const remaining = others.flatMap((other) => {
    const lasting = unlessOver(engine, other.pause);
    return lasting ? { stack: other.stack, ...lasting } : [];
  });
  return { outcome: wasPaused ? 'resumed' : 'not-paused', remaining };
}

/** Clears a pause that has run out, unless someone has paused again since it was read. */
export async function endExpiredPause(engine: Engine, holder: StackRecord | Pause): Promise<void> {
  const stack = 'stack' in holder ? holder.stack : undefined;
  try {
    await commit(engine, (transaction) => {
      transaction.log({ ...subjectOf(stack), kind: 'resumed', message: 'the pause ran out' });
      if ('stack' in holder) transaction.putStack({ ...holder, pause: undefined });
      else transaction.setGlobalPause(undefined, holder.version);
    });
  } catch (error) {
    // The next tick looks again.
    if (error instanceof Conflict) return;
    throw error;
  }
  await catchUp(engine, stack);
}

async function catchUp(engine: Engine, stack: string | undefined): Promise<void> {
  for (const { stack: name } of await engine.ledger.stacks())
    if (name === (stack ?? name)) await startOwedSweep(engine, name);
}

const subjectOf = (stack: string = EVERY_STACK): { stack: string; address: string } => ({ stack, address: stack });

/** One that has run out stays stored until the next tick. */
const unlessOver = ({ clock }: Engine, stored: Pause | undefined): Pause | undefined =>
  stored && isAhead(stored.until, clock.now())
    ? { until: stored.until, by: stored.by, reason: stored.reason }
    : undefined;

const pauseOfEveryStack = async (engine: Engine): Promise<Pause | undefined> =>
  unlessOver(engine, await engine.ledger.globalPause());

/** Where a stack's own pause is stored, or that of every stack. */
interface Slot {
  current?: Pause;
  /** It cannot be read, which stops all writing as a pause does. */
  isDamaged?: boolean;
  put(transaction: Transaction, pause: Pause | undefined): void;
}

async function slotOf(engine: Engine, stack: string | undefined): Promise<Slot> {
  if (!stack) {
    const { stored, isDamaged } = await engine.ledger.globalPause().then(
      (read) => ({ stored: read, isDamaged: false }),
      (error) => ({ stored: unlessDamaged(error), isDamaged: true }),
    );
    return {
      current: unlessOver(engine, stored),
      isDamaged,
      put: (transaction, pause) => transaction.setGlobalPause(pause, isDamaged ? undefined : (stored?.version ?? null)),
    };
  }
  const { stack: found, remains } = await engine.ledger.stackAndPause(stack);
  // A pause outlives a stack that is forgotten or destroyed.
  if (remains?.pause) {
    return {
      current: unlessOver(engine, remains.pause),
      put: (transaction, pause) => transaction.putRemains(stack, { ...remains, pause }),
    };
  }
  const record = found ?? (await requireStack(engine, stack));
  return {
    current: unlessOver(engine, record.pause),
    put: (transaction, pause) => transaction.putStack({ ...record, pause }),
  };
}
