import { BundleError } from '../../bundle/index.ts';
import { messageOf, UserError } from '../../model/errors.ts';
import type { EndedRollout, Failure } from '../../model/failure.ts';
import type { HistoryKind } from '../../model/history.ts';
import {
  type Following,
  isDeployment,
  type RolloutEnd,
  type RolloutError,
  type RolloutRecord,
  type StackRecord,
  timeOf,
} from '../../model/records.ts';
import { unlessDamaged } from '../../store/damaged-item.ts';
import { endAlert } from '../alerts.ts';
import { commit, retryingConflicts } from '../commit.ts';
import type { Engine } from '../engine.ts';
import { failureOfStopped } from './failure.ts';
import { PlanError } from './survey.ts';

/** A rollout's record is one ledger item. Each failed resource has its own reason too. */
const MAX_ERRORS = 100;
const BUNDLES_KEPT = 20;

const LOGGED_AS: Record<RolloutEnd, HistoryKind> = {
  applied: 'applied',
  failed: 'failed',
  refused: 'refused',
  rejected: 'refused',
  superseded: 'superseded',
};

interface Ending {
  errors?: RolloutError[];
  failure?: Failure;
  outputs?: StackRecord['outputs'];
  imports?: string[];
}

/** Ends a rollout: leaves its result, records it, and frees the stack. */
export async function end(
  engine: Engine,
  rollout: RolloutRecord,
  status: RolloutEnd,
  reason: string,
  { errors, failure, outputs, imports }: Ending = {},
): Promise<RolloutRecord> {
  const { ledger } = engine;
  const ended: EndedRollout = { ...rollout, status, reason, errors: errors?.slice(0, MAX_ERRORS) };
  if (status === 'failed')
    ended.failure = failure ?? (await failureOfStopped(engine, rollout, errors ?? [{ message: reason }]));
  // The result comes first: once the record says that it has ended, nothing would come back to write it.
  await putResult(engine, ended, outputs);
  return retryingConflicts(engine, async () => {
    // A damaged item may be the very reason that it ends.
    const stack = rollout.stack ? await ledger.stack(rollout.stack).catch(unlessDamaged) : undefined;
    const alert = rollout.alert ? await ledger.alert(rollout.alert).catch(unlessDamaged) : undefined;
    const isOurs = stack && (stack.lock ? stack.lock === rollout.id : stack.newest === rollout.order);
    const isDestroyed = status === 'applied' && rollout.source.kind === 'destroy';
    const follows = stack?.follows && followingAfter(stack.follows, ended);
    const planAlert = stack?.planAlert === rollout.alert ? undefined : stack?.planAlert;
    const isDropped = isOurs && (isDestroyed || stack.sequence === 0);
    const stored = await commit(engine, (transaction) => {
      endAlert(transaction, alert, 'superseded');
      if (isDropped) transaction.deleteStack(stack);
      else if (isOurs)
        transaction.putStack({
          ...stack,
          ...stackAfter(stack, ended, { outputs, imports }, engine.clock.now()),
          follows,
          planAlert,
        });
      else if (stack && (follows !== stack.follows || planAlert !== stack.planAlert))
        transaction.putStack({ ...stack, follows, planAlert });
      if (rollout.stack) {
        const { id, stack: name, actor } = rollout;
        transaction.log({ stack: name, address: name, kind: LOGGED_AS[status], actor, message: reason, rollout: id });
      }
      return transaction.putRollout(ended);
    });
    if (isDropped) await discardAnswers(engine, stack);
    return stored;
  });
}

function followingAfter(before: Following, { source, status, reason, follows, sequence }: RolloutRecord): Following {
  if (!isDeployment(source)) return before;
  if (status === 'applied') return follows ?? before;
  const leavesItBehind = source.isFollowing || sequence !== undefined;
  if (!leavesItBehind || (status !== 'failed' && status !== 'refused')) return before;
  const troubledStamp = follows?.parts[0]?.stamp ?? (source.kind === 'terraform' ? source.stamp : undefined);
  return { ...before, trouble: reason, state: before.state && { ...before.state, troubledStamp } };
}

function stackAfter(
  stack: StackRecord,
  rollout: RolloutRecord,
  { outputs = {}, imports = [] }: Ending,
  now: number,
): Partial<StackRecord> {
  const { status, bundle } = rollout;
  const freed = { lock: undefined, importing: undefined };
  if (status !== 'applied' || !bundle) return freed;
  // It has rolled out only a part of the bundle, and may have changed what the outputs of a whole one give.
  if (rollout.source.kind === 'current') return stack.applied[0] === bundle ? { ...freed, outputs } : freed;
  const applied = stack.applied[0] === bundle ? stack.applied : [bundle, ...stack.applied].slice(0, BUNDLES_KEPT);
  // The plan has just read every resource, which is all that a sweep would do.
  return { ...freed, applied, outputs, imports, sweptAt: timeOf(now) };
}

/** A bad bundle changes nothing: what `work` finds wrong with it ends the rollout as refused. */
export async function refusing(
  engine: Engine,
  rollout: RolloutRecord,
  work: () => Promise<RolloutRecord>,
): Promise<RolloutRecord> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const errors: RolloutError[] =
      error instanceof BundleError
        ? error.problems
        : error instanceof PlanError
          ? error.errors
          : [{ message: error.message }];
    const [first] = error.message.split('\n');
    const reason = errors.length > 1 ? `${first} (and ${errors.length - 1} more)` : (first ?? '');
    return end(engine, rollout, 'refused', reason, { errors });
  }
}

export async function putResult(engine: Engine, rollout: EndedRollout, outputs?: Ending['outputs']): Promise<void> {
  const { id, stack, source, status, reason, bundle, summary, alert, errors = [], warnings = [] } = rollout;
  // A newer upload under the same key has its own result, which this one must not overwrite.
  if (source.kind !== 'upload' || (await engine.bundles.find(source))?.isLatest === false) return;
  const values = outputs && Object.fromEntries(Object.entries(outputs).map(([name, { value }]) => [name, value]));
  const result = { status, reason, stack, rollout: id, versionId: source.versionId, bundle, summary, alert, errors };
  await engine.bundles.putResult(source.key, { ...result, failure: rollout.failure, warnings, outputs: values });
}

/** Call it once the stack no longer names them. What is left in the vault does no harm. */
export async function discardAnswers({ vault, warn }: Engine, { lookups }: StackRecord): Promise<void> {
  if (lookups) await vault.discard(lookups).catch((error) => warn(messageOf(error)));
}
