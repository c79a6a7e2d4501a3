import type { ResourceRef, Scope } from '../../model/address.ts';
import type { ResourceKey } from '../../model/records.ts';
import type { Engine } from '../engine.ts';
import { covers, currentStacks, policyFor, recentStacks } from './policy.ts';

/** With a key, a stack records it. */
export type Changed = ResourceRef & { scope: Scope; key?: ResourceKey };

/** Puts a resource that has changed to the rules. Where none covers it, no call is made and no rule's code loaded. */
export async function checkChanged(engine: Engine, changed: Changed): Promise<void> {
  const { type, scope, key } = changed;
  if (!covers(await policyFor(engine, await recentStacks(engine), scope, key?.stack), type)) return;
  const policy = await policyFor(engine, await currentStacks(engine), scope, key?.stack);
  await (await import('./check-one.ts')).checkOne(engine, policy, changed);
}
