import { type Json, parseIfJson, valueAt } from '../../model/json.ts';
import type { PropertyRule } from '../../model/rules.ts';
import { RESOURCE_POLICY } from '../values.ts';
import { objectsOf } from './members.ts';

/** A policy that nobody declared is drift, but one that denies something is also somebody's protection. */
export function removalHarm(desired: Json | undefined, actual: Json | undefined): string | undefined {
  const denies = objectsOf(valueAt(parseIfJson(actual), ['Statement'])).some(({ Effect }) => Effect === 'Deny');
  return !desired && denies ? 'the policy denies access, which removing it may open' : undefined;
}

export const GUARDED_POLICY: PropertyRule = { ...RESOURCE_POLICY, harm: removalHarm };
