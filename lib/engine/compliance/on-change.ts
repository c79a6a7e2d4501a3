import type { ResourceRef, Scope } from '../../model/address.ts';
import type { ResourceKey } from '../../model/records.ts';
import type { Engine } from '../engine.ts';
import { covers, policyFor, recentStacks } from './policy.ts';

/** With a key, a stack records it. */
export type Changed = ResourceRef & { scope: Scope; key?: ResourceKey };

/** Puts a resource that has changed to the rules. Where none covers it, it is not read, and no rule's code is loaded. */
export async function checkChanged(engine: Engine, changed: Changed): Promise<void> {
  const { type, scope, key } = changed;
  const policy = await policyFor(engine, await recentStacks(engine), scope, key?.stack);
  if (covers(policy, type)) await (await import('./check-one.ts')).checkOne(engine, policy, changed);
}
