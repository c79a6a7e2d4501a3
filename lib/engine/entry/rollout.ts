import { SECOND_MS } from '../../model/duration.ts';
import { hasEnded, type RolloutRecord, type RolloutRequest, timeOf } from '../../model/records.ts';
import { unlessDamaged } from '../../store/damaged-item.ts';
import { commit } from '../commit.ts';
import type { Engine } from '../engine.ts';
import { receiveDeployment } from '../follow/receive.ts';
import { receiveState } from '../follow/receive-state.ts';
import { reviewStateAlert } from '../reconcile/overdue.ts';
import { isLeased } from '../resource/lease.ts';
import { planAndAdmit } from '../rollout/admit.ts';
import { apply } from '../rollout/apply.ts';
import { end } from '../rollout/end.ts';
import { type Receiver, receive } from '../rollout/receive.ts';
import { sweepAfterRollout } from '../sweep/start.ts';

/** What passes between the states of the rollout state machine. All else is in the ledger. */
export interface RolloutState {
  request: RolloutRequest;
  next?: 'plan' | 'approval' | 'apply' | 'end';
  waitSeconds?: number;
  /** The alert to wait for. */
  episode?: string;
  turns?: number;
}

/** A turn adds about ten events to an execution's history, which holds 25,000. */
const MAX_TURNS = 2000;
const MAX_WAIT_SECONDS = 60;

const receiveFollowed: Receiver = (engine, stack, source) =>
  source.kind === 'terraform' ? receiveState(engine, stack, source) : receiveDeployment(engine, stack, source);

/** Takes a rollout one turn further, from wherever its record says that it stands. */
export async function advance(
  engine: Engine,
  { request, next: asked, turns = 0 }: RolloutState,
): Promise<RolloutState> {
  const before = (await engine.ledger.rollout(request.id)) ?? (await receive(engine, request, receiveFollowed));
  // A planning turn that is repeated can find its work done. It may outlast a lease, so it must not go on to apply.
  if (before.status === 'applying' && asked !== 'apply') return { request, turns, next: 'apply', waitSeconds: 0 };
  const { rollout, hasMore } = await turn(engine, before, turns);
  const state = { request, turns: turns + 1 };
  if (rollout.status === 'applied' && before.status === 'applying' && rollout.bundle) {
    const stacks = await engine.ledger.stacks();
    await sweepAfterRollout(engine, rollout.stack, stacks);
    await reviewStateAlert(engine, stacks.find(({ stack }) => stack === rollout.stack)?.stateAlert);
  }
  if (hasEnded(rollout)) return { ...state, next: 'end' };
  const open = rollout.status === 'waiting' && rollout.alert ? await engine.ledger.alert(rollout.alert) : undefined;
  if (open && !open.end) return { ...state, next: 'approval', episode: open.episode };

  const since = Date.parse(rollout.appliedFrom ?? rollout.startedAt);
  const patience = Math.min(MAX_WAIT_SECONDS, Math.ceil((engine.clock.now() - since + 1) / 20 / SECOND_MS));
  const hasJustBegun = rollout.status === 'applying' && before.status !== 'applying';
  const next = rollout.status === 'applying' ? 'apply' : 'plan';
  return { ...state, next, waitSeconds: hasMore || hasJustBegun ? 0 : patience };
}

async function turn(engine: Engine, rollout: RolloutRecord, turns: number): ReturnType<typeof apply> {
  if (hasEnded(rollout)) return { rollout };
  if (turns >= MAX_TURNS)
    return { rollout: await end(engine, rollout, 'failed', `gave up: ${rollout.reason ?? 'it took too long'}`) };
  return rollout.status === 'applying' ? apply(engine, rollout) : { rollout: await planAndAdmit(engine, rollout) };
}

/** Ends a rollout whose execution has failed or is gone. What succeeded stays on record, and the next one resumes. */
export async function abandon(engine: Engine, request: RolloutRequest, cause: string): Promise<void> {
  const startedAt = timeOf(engine.clock.now());
  const rollout = (await engine.ledger.rollout(request.id)) ?? { ...request, startedAt, status: 'queued', order: '' };
  if (hasEnded(rollout)) return;
  const isApplying = rollout.status === 'applying';
  const reason = (isApplying && rollout.reason) || cause;
  if (!isApplying || !(await hasLeases(engine, rollout.stack))) {
    await end(engine, rollout, 'failed', reason, { errors: [{ message: reason }] });
  } else if (!rollout.reason) {
    // A write of its own may still be on its way, and the next plan must see it. A later tick ends it.
    await commit(engine, (transaction) => transaction.putRollout({ ...rollout, reason }));
  }
}

async function hasLeases({ ledger, clock }: Engine, name: string): Promise<boolean> {
  const stack = await ledger.stack(name).catch(unlessDamaged);
  return stack !== undefined && (await ledger.listResources(stack)).some((record) => isLeased(record, clock.now()));
}
