import { messageOf } from '../../model/errors.ts';
import { type Failure, failureOf } from '../../model/failure.ts';
import type { RolloutError, RolloutRecord } from '../../model/records.ts';
import type { Engine } from '../engine.ts';

/** The account of a rollout that was stopped. Whatever cannot be read, it must still end and free its stack. */
export async function failureOfStopped(
  { ledger, bundles, warn }: Engine,
  rollout: RolloutRecord,
  errors: RolloutError[],
): Promise<Failure | undefined> {
  if (rollout.sequence === undefined) return failureOf({ rollout, errors });
  try {
    const [stack, plan] = await Promise.all([ledger.stack(rollout.stack), bundles.plan(rollout.plan ?? rollout.id)]);
    return stack && failureOf({ rollout, stack, plan, records: await ledger.resources(stack), errors });
  } catch (error) {
    warn(messageOf(error));
    return undefined;
  }
}
