import { isSameScope, type ResourceRef, type Scope, scopesOf } from '../../model/address.ts';
import { globalScopeOf } from '../../model/global-resources.ts';
import { hasPack } from '../../model/limits.ts';
import type { Heartbeat, StackRecord } from '../../model/records.ts';
import type { ResourceKey } from '../../model/resource-record.ts';
import type { Engine } from '../engine.ts';
import { isGlobalType } from '../resource/physical-index.ts';
import { covers, policyFor, stacksWithRules } from './policy.ts';

/** With a key, a stack records it. */
export type Changed = ResourceRef & { scope: Scope; key?: ResourceKey };

/** Where a resource that no stack records is kept track of: with the sweep that lists it, if there is one. */
async function scopeWatching(
  engine: Engine,
  stacks: StackRecord[],
  { type, scope }: Changed,
): Promise<Scope | undefined> {
  const watched = scopesOf([engine, ...stacks]).filter(({ account }) => account === scope.account);
  if (!isGlobalType(type)) return watched.find((one) => isSameScope(one, scope));
  const hasChoice = watched.filter((one) => hasPack(stacks, one, engine.limits)).length > 1;
  return globalScopeOf(engine, scope.account, stacks, hasChoice ? await engine.ledger.sweepStates() : []);
}

/** Puts a resource that has changed to the rules. Where none covers it, it is not read, and no rule's code is loaded. */
export async function checkChanged(engine: Engine, changed: Changed, heartbeat: Heartbeat | undefined): Promise<void> {
  const { type, key } = changed;
  const stacks = await (heartbeat ? stacksWithRules(engine, heartbeat) : engine.ledger.stacks());
  const scope = key ? changed.scope : await scopeWatching(engine, stacks, changed);
  if (!scope) return;
  const policy = await policyFor(engine, stacks, scope, key?.stack);
  if (covers(policy, type)) await (await import('./check-one.ts')).checkOne(engine, policy, { ...changed, scope });
}
