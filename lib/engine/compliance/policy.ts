import type { Rule } from '../../compliance/rule.ts';
import { rulesOf } from '../../compliance/rules.ts';
import { isSameScope, type Scope } from '../../model/address.ts';
import type { ComplianceSettings, Exception } from '../../model/compliance.ts';
import { MINUTE_MS } from '../../model/duration.ts';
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

const REMEMBER_MS = MINUTE_MS;

const remembered = new WeakMap<Reader, { until: number; stacks: StackRecord[] }>();

/** The stacks as they were at most a minute ago, so that an event which no rule covers costs no read for its rules. */
export async function recentStacks(reader: Reader): Promise<StackRecord[]> {
  const last = remembered.get(reader);
  return last && reader.clock.now() < last.until ? last.stacks : currentStacks(reader);
}

export async function currentStacks(reader: Reader): Promise<StackRecord[]> {
  const stacks = await reader.ledger.stacks();
  remembered.set(reader, { until: reader.clock.now() + REMEMBER_MS, stacks });
  return stacks;
}
