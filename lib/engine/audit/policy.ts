import { installBucketException, ownStackExceptions } from '../../compliance/own-exceptions.ts';
import { rulesOf } from '../../compliance/rules.ts';
import type { Rule } from '../../compliance/shared/rule.ts';
import { isSameScope, OWN_STACK, type Scope } from '../../model/address.ts';
import type { ComplianceSettings, Exception } from '../../model/compliance.ts';
import { complianceFor } from '../../model/limits.ts';
import type { Heartbeat, StackRecord } from '../../model/records.ts';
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
  needsFacts: settings.packs.length > 0 || Boolean(settings.enforced?.length),
});

async function builtInExceptions({ ledger, scope: home }: Reader, scope: Scope, stack?: string): Promise<Exception[]> {
  if (stack === OWN_STACK) return ownStackExceptions(await ledger.listResources({ stack, scope }));
  return stack === undefined && isSameScope(scope, home) ? [installBucketException(home)] : [];
}

/** The policy for a stack's resources, or without a stack for those that no stack records. */
export async function policyFor(reader: Reader, stacks: StackRecord[], scope: Scope, stack?: string): Promise<Policy> {
  const neighbours = stacks.filter((record) => isSameScope(record.scope, scope));
  const policy = await policyOf(complianceFor(neighbours, reader.limits, stack));
  const builtIn = policy.rules.length > 0 ? await builtInExceptions(reader, scope, stack) : [];
  return { ...policy, exceptions: [...policy.exceptions, ...builtIn] };
}

const remembered = new WeakMap<Reader, { version?: string; stacks: Promise<StackRecord[]> }>();

/** The stacks, read once for each version of their rules. Only their scopes and those rules are sure to be current. */
export function stacksWithRules(reader: Reader, { rulesVersion: version }: Heartbeat): Promise<StackRecord[]> {
  const last = remembered.get(reader);
  if (last && last.version === version) return last.stacks;
  const stacks = reader.ledger.stacks();
  remembered.set(reader, { version, stacks });
  stacks.catch(() => remembered.delete(reader));
  return stacks;
}
