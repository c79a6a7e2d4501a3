import { randomUUID } from 'node:crypto';
import { accountSubject, isSameScope, OWN_STACK } from '../../model/address.ts';
import { hasPack } from '../../model/limits.ts';
import { type StackRecord, timeOf, totalOf } from '../../model/records.ts';
import { unlessDamaged } from '../../store/damaged-item.ts';
import { changeStack, commit, retryingConflicts } from '../commit.ts';
import type { Engine, SweepRequest } from '../engine.ts';

/** `subject` is a stack, or an account and region. A sweep that finds another of its subject under way follows it. */
export async function startSweep(engine: Engine, subject: string, readOnly?: boolean): Promise<SweepRequest> {
  const request = { id: randomUUID(), subject, readOnly };
  await engine.workflows.startSweep(request);
  return request;
}

/** One that nobody waits for. The stack's record says that it was started, so that the tick sees if it never begins. */
export async function startOwedSweep(engine: Engine, stack: string): Promise<void> {
  const now = engine.clock.now();
  await startSweep(engine, stack);
  await changeStack(engine, stack, () => ({ sweepStartedAt: timeOf(now) }));
}

/** Ends a sweep that will make no report, so that nobody goes on waiting for one. */
export function abandonSweep(engine: Engine, { id, subject }: SweepRequest, failure: string): Promise<void> {
  return retryingConflicts(engine, async () => {
    const state = await engine.ledger.sweepState(subject).catch(unlessDamaged);
    // A function that woke late can have taken the lock for a sweep that has ended.
    const hasEnded = (await engine.ledger.sweep(id)) !== undefined;
    await commit(engine, (transaction) => {
      const endedAt = timeOf(engine.clock.now());
      if (!hasEnded) transaction.putSweep({ id, subject, endedAt, failure, ...totalOf([]) });
      if (state?.running?.id === id) transaction.putSweepState({ ...state, running: undefined });
    });
  });
}

/** What differs in a guarded stack is drift, and a rollout's own events are not put to the rules. A sweep sees to both. */
export async function sweepAfterRollout(engine: Engine, stack: string, stacks: StackRecord[]): Promise<void> {
  const record = stacks.find((one) => one.stack === stack);
  if (!record) return;
  const { scope, settings } = record;
  const { mode, compliance, sweepEveryMs } = settings;
  // The pack may be a neighbour's. A rollout puts the next scheduled sweep off, so frequent ones would let none come.
  const isPackOn = hasPack(stacks, scope, engine.limits);
  if (compliance || isPackOn || mode === 'guard') await startOwedSweep(engine, stack);
  if (!compliance?.packs.length) return;
  const account = await engine.ledger.sweepState(accountSubject(scope)).catch(unlessDamaged);
  const isRecent = account?.hadPack && account.startedAt > timeOf(engine.clock.now() - sweepEveryMs);
  if (account?.running?.hasPack || isRecent) return;
  // The pack covers the control plane's own resources too, which the account's sweep leaves to their stack's.
  if (isSameScope(scope, engine.scope) && (await engine.ledger.stack(OWN_STACK))) await startSweep(engine, OWN_STACK);
  await startSweep(engine, accountSubject(scope));
}
