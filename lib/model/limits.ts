import type { DriftRule, StackSettings } from './definition.ts';
import { matchesGlob } from './drift-policy.ts';

/** What the installer has decided for every bundle. Whoever can upload can deploy, so no bundle overrides these. */
export interface Limits {
  /** They come before a bundle's own. */
  driftRules: DriftRule[];
  /** The ARN of the policy that caps every role which a bundle creates. */
  permissionsBoundary?: string;
  /** The accounts that a stack may target, by a pattern of its name. With this, a stack that matches none is refused. */
  stackAccounts?: Record<string, string[]>;
  /** Which rollouts need approval. Each level includes the one before it. */
  approval: 'destructive' | 'widening' | 'all';
  /** Bars people from accepting their own drift, and from approving their own plan. */
  separateDuties: boolean;
}

export const DEFAULT_LIMITS: Limits = { driftRules: [], approval: 'destructive', separateDuties: false };

/** A stack's settings under the installer's rules as they are today, whatever they were when it was rolled out. */
export function withMandatoryRules(settings: StackSettings, { driftRules }: Limits): StackSettings {
  const own = settings.drift.rules.filter(({ mandatory }) => !mandatory);
  const rules = [...driftRules.map((rule) => ({ ...rule, mandatory: true as const })), ...own];
  return { ...settings, drift: { ...settings.drift, rules } };
}

export const mayTarget = ({ stackAccounts }: Limits, stack: string, account: string): boolean =>
  !stackAccounts ||
  Object.entries(stackAccounts).some(
    ([pattern, accounts]) => matchesGlob(pattern, stack) && accounts.includes(account),
  );
