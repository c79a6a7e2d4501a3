import type { ResourceRef, Scope } from './address.ts';
import type { ComplianceSettings } from './compliance.ts';
import { isObject, type Json, type Properties } from './json.ts';
import type { Origin } from './origin.ts';

export type DriftAction = 'heal' | 'ask' | 'report' | 'ignore';

/** A rule applies when all of its conditions hold. `*` in `type`, `resource` and `actor` matches any text. */
export interface DriftRule {
  type?: string;
  /** A logical id. */
  resource?: string;
  /** Dotted property paths, such as `Environment.Variables.STAGE`. */
  paths?: string[];
  /** Declared tags that it must have. Live tags do not count: whoever changes a resource can change those. */
  tags?: Record<string, string>;
  /** The ARN of the IAM user or role who made the change. */
  actor?: string;
  action: DriftAction;
  /** It is the installer's, not the bundle's. */
  mandatory?: true;
  /** It stands for Terraform's `ignore_changes`, and comes before the bundle's own. */
  imported?: true;
}

/** What `setpoint.yaml` says about a stack, with its defaults filled in. */
export interface StackSettings {
  mode: 'manage' | 'guard';
  drift: {
    default: DriftAction;
    /** For a setting that leaves its baseline. Left out, it is `default`, but never `heal`. */
    undeclared?: DriftAction;
    rules: DriftRule[];
    limits: { resource: number; stack: number };
    /** How long after a deployer's change Terraform's state may take to arrive. */
    graceMs?: number;
  };
  /** In guard mode, those whose changes are intended, and so are never reverted. */
  deployers: string[];
  alerts: { remindAfterMs: number; expireAfterMs: number };
  sweepEveryMs: number;
  compliance?: ComplianceSettings;
}

/** Stands for a value that exists only once a resource has been created. */
export const KNOWN_AFTER_APPLY: Json = Object.freeze({ 'Setpoint::KnownAfterApply': true });

/** The same, where a condition that is not decided yet may leave the value out altogether. */
export const PERHAPS_ABSENT: Json = Object.freeze({ 'Setpoint::KnownAfterApply': 'or absent' });

/** Stands for a value that a guard bundle has and does not say. Its baseline takes its place. */
export const WITHHELD: Json = Object.freeze({ 'Setpoint::KnownAfterApply': 'withheld' });

export const isWithheld = (value: unknown): boolean =>
  isObject(value) && value['Setpoint::KnownAfterApply'] === 'withheld';

export const isKnownAfterApply = (value: unknown): boolean => isObject(value) && 'Setpoint::KnownAfterApply' in value;

export const holdsUnknown = (value: unknown): boolean =>
  isKnownAfterApply(value) || (typeof value === 'object' && value !== null && Object.values(value).some(holdsUnknown));

/** Answers `Ref` (no attribute) and `Fn::GetAtt` for a resource of the same stack, or gives `KNOWN_AFTER_APPLY`. */
export type References = (logicalId: string, attribute?: string) => Json;

export type RemovalPolicy = 'Delete' | 'Retain';

export interface ResourceDefinition {
  logicalId: string;
  type: string;
  /** Where it is declared, for messages: `storage.yaml:14`. */
  where: string;
  origin?: Origin;
  /** Every resource that it refers to or names in `DependsOn`. */
  dependsOn: string[];
  deletionPolicy: RemovalPolicy;
  updateReplacePolicy: RemovalPolicy;
  /** Its earlier logical id, when the bundle renames it. */
  renamedFrom?: string;
  /** The id of the existing resource that it stands for, in guard mode and for `check`. */
  physicalId?: string;
  /** The top-level properties that hold, or are built from, a `NoEcho` parameter or a secret reference. */
  secretProperties: string[];
  /** In guard mode, the top-level properties that are known not to be set, which a template has no way to say. */
  unset?: string[];
  /** Its properties, with each scalar in the type that the schema gives: `"5"` has become `5`. */
  resolve(references: References): Properties;
}

export interface OutputDefinition {
  name: string;
  description?: string;
  exportName?: string;
  secret: boolean;
  resolve(references: References): Json;
}

/** A resource that is not checked at all, or with `properties` a part of one. */
export interface PassedOver {
  /** For what an import has skipped, the name that the import knew it by. */
  logicalId: string;
  type: string;
  properties?: string[];
  reason: string;
  /** A read that should have worked has failed. Otherwise none can be made. */
  failed?: true;
}

/** A bundle, evaluated for one environment: parameters are filled in and conditions decided. */
export interface StackDefinition {
  stack: string;
  scope: Scope;
  settings: StackSettings;
  /** In dependency order: each comes after all that it depends on. */
  resources: ResourceDefinition[];
  outputs: OutputDefinition[];
  /** Resources that must not exist. */
  absent: ResourceRef[];
  /** The names of other stacks' exports that it reads. */
  imports: string[];
  /** What Setpoint cannot read in guard mode, and what an import has left out. */
  skipped: PassedOver[];
  /** It was made from a CloudFormation stack or a followed state, whose word is taken for what exists. */
  isDeployed?: boolean;
  /** From a state, which can have values that nobody has deployed. */
  isFromState?: boolean;
  /** By the path of a nested stack, its plain parameters that were passed a secret. CloudFormation shows those. */
  exposedParameters?: ReadonlyMap<string, string[]>;
  /** Those of CloudFormation's exports that a deployed stack uses. */
  exportsRead?: ReadonlySet<string>;
  /** The resources that a rollout after a heal may change. It leaves all others alone, and removes none. */
  only?: ReadonlySet<string>;
  /** Of those, the one whose replacement a person has approved. */
  replaced?: string;
  /** Files that its resources expect in the asset bucket, such as a function's code. A key names its content. */
  assets: { key: string; content(): Uint8Array }[];
}

/** In guard mode a value can stay unknown for good. Its property is then neither compared nor written. */
export function knownPart(properties: Properties): { desired: Properties; unresolved: string[] } {
  const unresolved = Object.keys(properties).filter((name) => holdsUnknown(properties[name]));
  return {
    desired: Object.fromEntries(Object.entries(properties).filter(([name]) => !unresolved.includes(name))),
    unresolved,
  };
}
