import { splitAddress } from '../../model/address.ts';
import type { EndedRollout, Failure, Unfinished } from '../../model/failure.ts';
import { PROGRESS } from '../../model/history.ts';
import { type Plan, type Step, workOf } from '../../model/plan.ts';
import { hasEnded } from '../../model/records.ts';
import type { StepState } from '../api-rollout.ts';
import type { Event } from '../mirror/history-tail.ts';
import type { Row, StackMirror } from '../mirror/stack-mirror.ts';

export interface StepStatus {
  step: Step;
  state: StepState;
  reason?: string;
}

/** How far each step of a plan has come. */
export function statusesIn(plan: Plan, rollout: EndedRollout, stack: StackMirror | undefined): StepStatus[] {
  const { id, status, sequence, failure } = rollout;
  const steps = workOf(plan);
  if (status === 'applied') return steps.map((step) => ({ step, state: 'done' }));
  if (hasEnded(rollout) && sequence === undefined) return steps.map((step) => ({ step, state: 'not-started' }));

  const logged = new Map<string, Event[]>();
  for (const event of stack?.history.events ?? []) {
    if (event.rollout !== id || !PROGRESS.includes(event.kind)) continue;
    logged.set(event.address, [...(logged.get(event.address) ?? []), event]);
  }
  return steps.map((step) => {
    const row = stack?.rows?.get(splitAddress(step.address).logicalId);
    return (failure && byAccount(step, failure)) ?? byHistory(step, rollout, logged.get(step.address) ?? [], row);
  });
}

/** Undefined for a step that may be among those for which the account had no room. */
function byAccount(step: Step, { failed, heldUp, totals }: Failure): StepStatus | undefined {
  const isIts = ({ address, action, id }: Unfinished): boolean =>
    address === step.address && action === step.action && id === step.id;
  const [failing, waiting] = [failed.find(isIts), heldUp.find(isIts)];
  if (failing) return { step, state: 'failed', reason: failing.message };
  if (waiting) return { step, state: waiting.isHalfDone ? 'unfinished' : 'held-up', reason: waiting.message };
  return failed.length === totals.failed && heldUp.length === totals.heldUp ? { step, state: 'done' } : undefined;
}

function byHistory(step: Step, rollout: EndedRollout, events: Event[], row: Row | undefined): StepStatus {
  const { action, removes, retains, deleteFirst, id } = step;
  const isOver = hasEnded(rollout);
  const stage = row?.step?.rollout === rollout.id ? row.step.stage : undefined;
  // One address can have several steps, so a removal is known by the id that its entry begins with.
  const isRemoved = events.some(
    ({ kind, message }) => ['destroyed', 'forgotten'].includes(kind) && message.split(/,? /, 1)[0] === id,
  );
  if (removes && isRemoved) return { step, state: 'done' };
  const failing = events.find(({ kind }) => kind === 'failed');
  if (failing || stage === 'failed') return { step, state: 'failed', reason: failing?.message ?? row?.reason };
  if (!removes && (events.length > 0 || stage === 'done')) {
    if (action !== 'replace' || retains || deleteFirst || isRemoved) return { step, state: 'done' };
    return { step, state: isOver ? 'unfinished' : 'applying', reason: `the old one, ${id}, has not been deleted` };
  }
  if (isOver) return { step, state: 'held-up' };
  return stage && !removes ? { step, state: 'applying', reason: row?.reason } : { step, state: 'pending' };
}
