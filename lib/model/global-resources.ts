import { isSameScope, OWN_STACK, type Scope, scopesOf } from './address.ts';
import { hasPack, type Limits } from './limits.ts';
import type { StackRecord, SweepState } from './records.ts';

// Every region lists the same roles and users, and sees the same settings of the account. One region's sweep checks them.

/** Stands where a region would, in findings and the inventory. */
export const GLOBAL = 'global';

interface Installation {
  scope: Scope;
  limits: Limits;
}

/**
 * The region that checks an account's global resources. It is one with stacks, since only those are swept on a schedule,
 * and one with a pack if there is any. Among those it stays where it is, because its findings lie with its sweeps.
 */
export function globalScopeOf(
  { scope: home, limits }: Installation,
  account: string,
  stacks: readonly StackRecord[],
  states: readonly SweepState[],
): Scope | undefined {
  const swept = scopesOf(stacks.filter(({ stack, scope }) => scope.account === account && stack !== OWN_STACK));
  const preferences = [
    (scope: Scope): boolean => hasPack(stacks, scope, limits),
    (scope: Scope): boolean => states.some((state) => state.hasGlobal && isSameScope(state.scope, scope)),
    (scope: Scope): boolean => scope.region === home.region,
  ];
  const [chosen] = preferences.reduce(
    (left, isPreferred) => (left.some(isPreferred) ? left.filter(isPreferred) : left),
    swept,
  );
  return chosen ?? (account === home.account ? home : undefined);
}
