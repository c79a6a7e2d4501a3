import type { ResourceRef } from './address.ts';
import type { Properties } from './json.ts';
import type { Named } from './origin.ts';
import type { Tags } from './tags.ts';

export const SEVERITIES = ['critical', 'high', 'medium', 'low'] as const;

export type Severity = (typeof SEVERITIES)[number];

/** A rule of the user's own. `*` in `type` matches any text. */
export interface RuleSettings {
  id: string;
  type: string;
  /** A CEL expression that is true of a compliant resource. */
  require: string;
  severity: Severity;
  description?: string;
  /** A bundle that breaks it is refused. */
  enforce?: true;
  /** It is the installer's, not the bundle's. */
  mandatory?: true;
  /** Where the bundle has it, for messages: `setpoint.yaml:14`. */
  where?: string;
}

export interface Exception {
  rule: string;
  /** A logical id, an address, a name, a physical id or an ARN. `*` matches any text. */
  resource: string;
  /** The last day on which it holds, in UTC, as `2027-03-01`. */
  until: string;
  reason: string;
  /** It is the installer's. Only such a one excuses from the installer's rules. */
  mandatory?: true;
  /** It comes with Setpoint, for a resource of its own, and counts as the installer's does. */
  builtIn?: true;
  /** Where the bundle has it, for messages. */
  where?: string;
}

export const PACKS = ['baseline'] as const;

export type Pack = (typeof PACKS)[number];

export interface ComplianceSettings {
  packs: Pack[];
  rules: RuleSettings[];
  exceptions: Exception[];
  /** Controls that a bundle must meet. They apply even where their pack does not. */
  enforced?: { id: string; mandatory?: true }[];
  /** Who asked for `packs`, where the installer has asked for any. */
  packsOf?: { installer: Pack[]; bundle: Pack[] };
}

/** A resource as rules see it, whether it is live or only declared. */
export interface ConfigurationItem extends ResourceRef {
  name?: string;
  arn?: string;
  /** As CloudFormation names them, with what AWS reads as a part of the resource, such as a queue's `Policy`. */
  properties: Properties;
  tags: Tags;
  /** What no property says, such as whether a VPC has a flow log. Only a live resource has these. */
  facts?: Properties;
  /** The properties and facts that could not be read, or are known only after apply, each with the reason. */
  unknown?: Record<string, string>;
}

export type Evaluation =
  | { kind: 'pass' }
  | { kind: 'skip' } // The rule says nothing about such a resource.
  | { kind: 'unknown'; reason: string }
  | {
      kind: 'fail';
      /** What is wrong with this resource. It holds no secret. */
      message: string;
      /** The properties to merge into its declaration, as `withEdit` does, if that is all it takes. */
      edit?: Properties;
    };

/** What a report says of a rule. */
export interface RuleSummary {
  id: string;
  title: string;
  severity: Severity;
  /** Why it matters, in plain words. */
  explanation: string;
  fix: string;
  url?: string;
}

/** Why a finding is allowed to stand, and on whose word. */
export interface Excuse extends Pick<Exception, 'until' | 'reason'> {
  /** A finding that an earlier release has stored does not say. */
  owner?: 'stack' | 'installer' | 'approver' | 'setpoint';
  /** For an approver's: who has accepted the finding, as AWS authenticated them, and when. */
  by?: string;
  at?: string;
}

export const isFindingId = (text: string): boolean => /^[0-9a-f]{24}$/.test(text);

export interface Finding extends ResourceRef, Named {
  /** The same for as long as the rule, the account, the region and the resource are. */
  findingId: string;
  rule: string;
  severity: Severity;
  account: string;
  /** `global` for what is the same in every region of the account. */
  region: string;
  /** The resource's name, or its id if it has none. A finding that an earlier release has stored lacks it. */
  name?: string;
  arn?: string;
  /** Null for a resource that no stack records. */
  address: string | null;
  message: string;
  /** For a declared resource: the YAML to merge into the template. */
  edit?: string;
  status: 'open' | 'excepted' | 'resolved';
  exception?: Excuse;
  firstSeen: string;
  resolvedAt?: string;
  /**
   * `fixed`: the resource was read, and no longer breaks the rule. `deleted`: it was looked for, and is gone. `dropped`:
   * the rule is off, or the resource has entered or left a stack, so nothing is known to have improved.
   */
  resolution?: 'fixed' | 'deleted' | 'dropped';
}
