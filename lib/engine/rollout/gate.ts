import { type Alert, alertId } from '../../model/alert.ts';
import type { StackDefinition } from '../../model/definition.ts';
import { count } from '../../model/describe.ts';
import { UserError } from '../../model/errors.ts';
import { type Plan, planFingerprint, summaryOf } from '../../model/plan.ts';
import { type RolloutRecord, type StackRecord, timeOf } from '../../model/records.ts';
import { Conflict } from '../../store/table.ts';
import { alertFor, endAlert, storeAlert } from '../alerts.ts';
import { commit, retryingConflicts } from '../commit.ts';
import type { Engine } from '../engine.ts';
import { checkExports, emptyDefinition, storedDefinition } from './definition.ts';
import { end, putResult, refusing } from './end.ts';
import { planStack } from './plan.ts';

/** An alert is one ledger item. The whole plan is in the bucket. */
const MAX_STEPS_SHOWN = 200;

export async function definitionFor(engine: Engine, { stack, bundle }: RolloutRecord): Promise<StackDefinition> {
  if (bundle) return storedDefinition(engine, bundle, stack);
  const record = await engine.ledger.stack(stack);
  if (!record) throw new UserError(`There is no stack ${stack}.`);
  return emptyDefinition(record);
}

/**
 * Takes the stack's lock, plans, and lets the plan through or puts it before a person. After an approval it does all
 * that again, so that what is applied is what was approved.
 */
export async function gate(engine: Engine, rollout: RolloutRecord): Promise<RolloutRecord> {
  const answered = rollout.alert ? await engine.ledger.alert(rollout.alert) : undefined;
  if (answered && !answered.end) return rollout;
  if (answered?.end === 'rejected')
    return end(engine, rollout, 'rejected', `${answered.decision?.by} rejected the plan`);
  if (answered?.end === 'expired') return end(engine, rollout, 'rejected', 'nobody approved the plan in time');

  return refusing(engine, rollout, async () => {
    const obstacle = await obstacleTo(engine, rollout);
    if (obstacle) return obstacle;
    const definition = await definitionFor(engine, rollout);
    const stack = await lock(engine, rollout, definition);
    if (!stack) return rollout;

    await checkExports(engine, definition);
    const plan = await planStack(engine, definition);
    const fingerprint = planFingerprint(plan, rollout.bundle);
    if (rollout.expectedPlan && rollout.expectedPlan !== fingerprint) {
      throw new UserError('The saved plan is stale: live or recorded state has changed since it was made. Plan again.');
    }
    await engine.bundles.putPlan(rollout.id, plan);
    const planned = { ...rollout, summary: summaryOf(plan), reason: undefined };
    const isApproved = answered?.end === 'approved' && answered.fingerprint === fingerprint;
    const alert = isApproved ? undefined : alertAbout(plan, fingerprint, rollout, engine.clock.now());
    return admit(engine, planned, definition, alert);
  });
}

/** The rollout as it stands if it cannot go ahead: superseded, or queued with a reason. */
async function obstacleTo(engine: Engine, rollout: RolloutRecord): Promise<RolloutRecord | undefined> {
  const { stack, pause } = await engine.ledger.stackAndPause(rollout.stack);
  if (isSuperseded(stack, rollout)) return end(engine, rollout, 'superseded', 'a newer rollout has taken its place');
  const isBusy = stack?.lock !== undefined && stack.lock !== rollout.id;
  const reason = pause ? `the stack is paused until ${pause.until}` : isBusy && 'another rollout is under way';
  if (!reason) return undefined;
  if (rollout.status === 'queued' && rollout.reason === reason) return rollout;
  return commit(engine, (transaction) => transaction.putRollout({ ...rollout, status: 'queued', reason }));
}

const isSuperseded = (stack: StackRecord | undefined, { order }: RolloutRecord): boolean =>
  (stack?.newest ?? '') > order;

/** Undefined if another rollout got there first. */
async function lock(
  engine: Engine,
  rollout: RolloutRecord,
  definition: StackDefinition,
): Promise<StackRecord | undefined> {
  const { stack: name, scope, settings } = definition;
  const blank: StackRecord = { stack: name, scope, settings, sequence: 0, applied: [], outputs: {}, imports: [] };
  const stack = (await engine.ledger.stack(name)) ?? blank;
  if (stack.lock === rollout.id) return stack;
  if (stack.lock || isSuperseded(stack, rollout)) return undefined;
  try {
    return await commit(engine, (transaction) => transaction.putStack({ ...stack, lock: rollout.id }));
  } catch (error) {
    if (error instanceof Conflict) return undefined;
    throw error;
  }
}

function alertAbout(plan: Plan, fingerprint: string, rollout: RolloutRecord, now: number): Alert | undefined {
  const steps = plan.steps.filter(({ needsApproval, address, action }) => {
    return needsApproval && !(action === 'replace' && rollout.approved?.includes(address));
  });
  if (steps.length === 0) return undefined;
  const { stack, id } = rollout;
  const question = {
    kind: 'plan',
    stack,
    address: stack,
    reason: `${count(steps.length, 'step')} of the plan ${steps.length === 1 ? 'needs' : 'need'} approval`,
    effect: `Applies the whole plan, which is in plans/${id}.json.`,
    fingerprint,
    rollout: id,
  } as const;
  return alertFor({ ...question, authors: [], changes: [], steps: steps.slice(0, MAX_STEPS_SHOWN) }, undefined, now);
}

/** Makes the rollout the stack's newest. While it waits for a person it gives the lock back, so healing goes on. */
async function admit(
  engine: Engine,
  rollout: RolloutRecord,
  { settings, imports }: StackDefinition,
  alert: Alert | undefined,
): Promise<RolloutRecord> {
  const admitted = await retryingConflicts(engine, async () => {
    const stack = await engine.ledger.stack(rollout.stack);
    if (stack?.lock !== rollout.id) throw new Error(`${rollout.stack} is no longer locked for this rollout`);
    const older = stack.planAlert ? await engine.ledger.alert(stack.planAlert) : undefined;
    const newest = { ...stack, newest: rollout.order, planAlert: alert?.episode };
    return commit(engine, (transaction) => {
      endAlert(transaction, older, 'superseded');
      if (alert) {
        storeAlert(transaction, alert, undefined);
        transaction.putStack({ ...newest, lock: undefined });
        const reason = `waiting for a decision on alert ${alertId(alert)}`;
        return transaction.putRollout({ ...rollout, status: 'waiting', alert: alert.episode, reason });
      }
      const sequence = stack.sequence + 1;
      transaction.putStack({ ...newest, sequence, settings, imports, bundle: rollout.bundle });
      return transaction.putRollout({
        ...rollout,
        status: 'applying',
        sequence,
        appliedFrom: timeOf(engine.clock.now()),
      });
    });
  });
  if (alert) await putResult(engine, admitted);
  return admitted;
}
