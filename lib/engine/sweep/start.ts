import { randomUUID } from 'node:crypto';
import { accountSubject } from '../../model/address.ts';
import type { StackDefinition } from '../../model/definition.ts';
import { timeOf } from '../../model/records.ts';
import type { Engine, SweepRequest } from '../engine.ts';

/** `subject` is a stack, or an account and region. A sweep that finds another of its subject under way follows it. */
export async function startSweep(engine: Engine, subject: string, readOnly?: boolean): Promise<SweepRequest> {
  const request = { id: randomUUID(), subject, readOnly };
  await engine.workflows.startSweep(request);
  return request;
}

/** What differs in a guarded stack is drift, and a rollout's own events are not put to the rules. A sweep sees to both. */
export async function sweepAfterRollout(engine: Engine, { stack, scope, settings }: StackDefinition): Promise<void> {
  const { mode, compliance, sweepEveryMs } = settings;
  if (compliance || mode === 'guard') await startSweep(engine, stack);
  if (!compliance?.packs.length) return;
  const account = await engine.ledger.sweepState(accountSubject(scope));
  const isRecent = account?.report && account.startedAt > timeOf(engine.clock.now() - sweepEveryMs);
  if (!account?.running && !isRecent) await startSweep(engine, accountSubject(scope));
}
