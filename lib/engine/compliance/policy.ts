import type { Rule } from '../../compliance/rule.ts';
import { rulesOf } from '../../compliance/rules.ts';
import { isSameScope, type Scope } from '../../model/address.ts';
import type { ComplianceSettings, Exception } from '../../model/compliance.ts';
import { SECOND_MS } from '../../model/duration.ts';
import { complianceFor } from '../../model/limits.ts';
import type { StackRecord } from '../../model/records.ts';
import type { Reader } from '../engine.ts';

/** What some resources are held to. */
export interface Policy {
  rules: Rule[];
  exceptions: Exception[];
  /** A pack's controls also look at what no property says. */
  needsFacts: boolean;
}

export const covers = ({ rules }: Policy, type: string): boolean => rules.some((rule) => rule.covers(type));

export const policyOf = async (settings: ComplianceSettings): Promise<Policy> => ({
  rules: await rulesOf(settings),
  exceptions: settings.exceptions,
  needsFacts: settings.packs.length > 0,
});

/** The policy for a stack's resources, or without a stack for those that no stack records. */
export function policyFor({ limits }: Reader, stacks: StackRecord[], scope: Scope, stack?: string): Promise<Policy> {
  const neighbours = stacks.filter((record) => isSameScope(record.scope, scope));
  return policyOf(complianceFor(neighbours, limits, stack));
}

const remembered = new WeakMap<Reader, { until: number; stacks: Promise<StackRecord[]> }>();

/** The stacks as they were at most a second ago, so that a burst of events does not read them for each. */
export function recentStacks(reader: Reader): Promise<StackRecord[]> {
  const last = remembered.get(reader);
  const now = reader.clock.now();
  const current = last && now < last.until ? last : { until: now + SECOND_MS, stacks: reader.ledger.stacks() };
  remembered.set(reader, current);
  return current.stacks;
}
