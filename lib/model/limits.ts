import { isSameScope, OWN_STACK, type Scope } from './address.ts';
import type { ComplianceSettings } from './compliance.ts';
import type { DriftRule, StackSettings } from './definition.ts';
import { matchesGlob } from './drift-policy.ts';
import type { NoticeRoutes } from './notice-route.ts';
import type { People } from './teams.ts';

/** What Setpoint may do to watched resources: nothing, change those that exist, or also create and delete. */
export type Level = 'read-only' | 'heal-only' | 'read-write';

/** What the installer has decided for every bundle. Whoever can upload can deploy, so no bundle overrides these. */
export interface Limits extends People {
  level: Level;
  /** Patterns of the secrets and SecureStrings that bundles may look up. */
  secrets: string[];
  /** Patterns of the Terraform states that Setpoint may read and follow. */
  terraformStates: string[];
  /** They come before a bundle's own. */
  driftRules: DriftRule[];
  /** Compliance rules for every stack. Only the exceptions given here excuse from them. */
  compliance?: ComplianceSettings;
  /** The ARN of the policy that caps every role which a bundle creates. */
  permissionsBoundary?: string;
  /** The accounts that a stack may target, by a pattern of its name. With this, a stack that matches none is refused. */
  stackAccounts?: Record<string, string[]>;
  /** Which rollouts need approval. `widening` is all that is not known to grant nothing. Each includes the one before it. */
  approval: 'destructive' | 'widening' | 'all';
  /** Bars people from accepting their own drift, and from approving their own plan. */
  separateDuties: boolean;
  /** How much of each of the account's API quotas sweeps may use, as a fraction of AWS's default. */
  sweepQuotaShare: number;
  /** Who else hears of what, with the teams' own routes among them. */
  noticeRoutes?: NoticeRoutes;
}

export const DEFAULT_LIMITS: Limits = {
  level: 'read-only',
  secrets: [],
  terraformStates: [],
  administrators: [],
  teams: {},
  driftRules: [],
  approval: 'widening',
  separateDuties: false,
  sweepQuotaShare: 0.3,
};

/** The installer's entries, marked as such, and then the bundle's own. */
const merged = <Entry extends { mandatory?: true }>(installers: Entry[] = [], earlier: Entry[] = []): Entry[] => [
  ...installers.map((entry) => ({ ...entry, mandatory: true })),
  ...earlier.filter(({ mandatory }) => !mandatory),
];

/** A stack's compliance settings together with the installer's. Without a stack's, the installer's alone. */
export function withMandatoryCompliance(
  own: ComplianceSettings | undefined,
  { compliance: installers }: Limits,
): ComplianceSettings | undefined {
  if (!own && !installers) return undefined;
  const packsOf = { installer: installers?.packs ?? [], bundle: own?.packsOf?.bundle ?? own?.packs ?? [] };
  const enforced = merged(installers?.enforced, own?.enforced);
  return {
    packs: [...new Set([...packsOf.installer, ...packsOf.bundle])],
    rules: merged(installers?.rules, own?.rules),
    exceptions: merged(installers?.exceptions, own?.exceptions),
    ...(enforced.length > 0 && { enforced }),
    ...(packsOf.installer.length > 0 && { packsOf }),
  };
}

/** A stack's settings under the installer's rules as they are today, whatever they were when it was rolled out. */
export function withMandatoryRules(settings: StackSettings, limits: Limits): StackSettings {
  const compliance = withMandatoryCompliance(settings.compliance, limits);
  const rules = merged(limits.driftRules, settings.drift.rules);
  return { ...settings, drift: { ...settings.drift, rules }, ...(compliance && { compliance }) };
}

/** The same for a recorded stack. Setpoint's own is no bundle of anyone's: a rule for `*` must not stop or widen its repair. */
export const settingsInForce = (
  { stack, settings }: { stack: string; settings: StackSettings },
  limits: Limits,
): StackSettings => (stack === OWN_STACK ? settings : withMandatoryRules(settings, limits));

/**
 * What a stack's resources are held to, or without a stack those that none records. A pack that any of the stacks in an
 * account and region has covers all that is there. A stack's rules and exceptions cover only its own resources.
 */
export function complianceFor(
  neighbours: readonly { stack: string; settings: StackSettings }[],
  limits: Limits,
  stack?: string,
): ComplianceSettings {
  const bringers = neighbours.flatMap(({ settings: { compliance } }) =>
    (compliance?.packsOf?.bundle ?? compliance?.packs)?.length ? (compliance ?? []) : [],
  );
  const own = stack === undefined ? undefined : neighbours.find((one) => one.stack === stack)?.settings.compliance;
  const settings = {
    ...own,
    packs: [...new Set(bringers.flatMap(({ packs }) => packs))],
    packsOf: undefined,
    rules: own?.rules ?? [],
    exceptions: own?.exceptions ?? [],
  };
  const whole = withMandatoryCompliance(settings, limits) ?? settings;
  return stack === undefined ? { ...whole, rules: [], ...(whole.packs.length === 0 && { enforced: [] }) } : whole;
}

/** Whether the installer, or any of these stacks that is there, has a pack on in an account and region. */
export function hasPack(
  stacks: readonly { stack: string; scope: Scope; settings: StackSettings }[],
  scope: Scope,
  limits: Limits,
): boolean {
  const neighbours = stacks.filter((stack) => isSameScope(stack.scope, scope));
  return complianceFor(neighbours, limits).packs.length > 0;
}

export const mayTarget = ({ stackAccounts }: Limits, stack: string, account: string): boolean =>
  !stackAccounts ||
  Object.entries(stackAccounts).some(
    ([pattern, accounts]) => matchesGlob(pattern, stack) && accounts.includes(account),
  );
