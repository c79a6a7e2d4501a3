import type { ResourceRef, Scope } from './address.ts';
import type { Trace } from './attribution.ts';
import type { Baseline } from './baseline.ts';
import type { Change } from './change.ts';
import type { Claim } from './claims.ts';
import type { RemovalPolicy } from './definition.ts';
import type { Choice } from './drift-policy.ts';
import type { Hold } from './holds.ts';
import type { Json, Properties } from './json.ts';
import { sortedSet } from './json.ts';
import type { Origin } from './origin.ts';
import type { Versioned } from './records.ts';
import type { Spelling } from './spellings.ts';

// What the ledger holds of one resource. Times are ISO 8601 text, and no secret appears except as its digest.

export type ResourceStatus = 'in-sync' | 'drifted' | 'missing' | 'waiting' | 'applying' | 'failed' | 'unknown';

export interface ResourceKey {
  stack: string;
  logicalId: string;
  scope: Scope;
}

export interface ResourceRecord extends ResourceKey, Versioned {
  type: string;
  /** Absent until the resource has been created. */
  id?: string;
  status: ResourceStatus;
  reason?: string;
  index: IndexEntry[];
  lease?: { owner: string; until: string };

  declared: Declared;
  observed: Observed;
  drift: Drift;
  operation: Operation;

  // What people have ordered. It outlasts the sections above, which a rollout replaces.
  holds?: Hold[];
  acceptances?: Acceptance[];
}

/** Who has accepted a live value, and what it has taken the place of. */
export interface Acceptance {
  /** A declared property is accepted whole. */
  path: string[];
  /** It has moved the baseline, and not what is declared. */
  undeclared?: true;
  by?: string;
  at?: string;
  /** Its top-level property as it was before. */
  before?: Declaration;
  /** Who has released it. The next look puts `before` back on record. */
  releasedBy?: string;
}

/** Properties as stored. */
export interface Declaration {
  properties: Properties;
  /** The top-level properties whose values have been replaced by digests. */
  secret: string[];
  /** The vault entry that holds those values, and any that are too long for the ledger. */
  sealed?: string;
}

/** What was last applied to this address, and so what it heals toward. */
export interface Declared extends Declaration {
  sequence: number;
  dependsOn: string[];
  deletionPolicy: RemovalPolicy;
  /** It only names the resource. Nothing is decided by it. */
  origin?: Origin;
  /** It came on record in guard mode, and nobody has approved managing it. */
  guardedOnly?: true;
  generatedName?: string;
  /** The top-level properties whose live value a person has accepted, each with a digest of what the bundle said. */
  accepted?: Record<string, string>;
}

export type StoredBaseline = Declaration & Baseline;

/** What reads have shown, and what tells the resource from a later one under the same id. */
export interface Observed {
  /** Without what siblings declare. */
  properties?: Properties;
  at?: string;
  notChecked?: string[];
  /** Left out until the first read. */
  baseline?: StoredBaseline;
  /** The top-level properties whose live values may be secret, whatever is declared now. */
  secret?: string[];
  /** When Setpoint created it. */
  createdAt?: string;
  incarnation?: Json;
  /** The incarnation that this address had before. A read that lags can still show it. */
  predecessor?: Json;
  /** By physical name, the incarnation of each host that it was recorded on. */
  hosts?: Record<string, Json>;
  /** How AWS has read back texts that it had just accepted. */
  spellings?: Spelling[];
  /** What the last deployment of CloudFormation has changed, which reads may not show yet. */
  deployed?: { at: string; properties: string[] };
}

/** How live state differs, and what the rules and people have said about that. */
export interface Drift {
  changes: Change[];
  /** What was decided about each of those changes. */
  rulings?: Choice[];
  traces?: Trace[];
  /** By digest, when each difference from the baseline was first seen. */
  firstSeen?: Record<string, string>;
  /** By digest, when an event has said that one was made, kept while the baseline waits for Terraform's state. */
  told?: Record<string, string>;
  /** Digests of differences that were there when it was first guarded, or that a bundle has brought in. */
  inherited?: string[];
  /** Digests of differences that a person has chosen to leave. */
  declined?: string[];
  /** The top-level properties that a deployer has changed. They stay out of every heal until the bundle catches up. */
  behind?: string[];
  /** The fingerprint of a deployer's changes whose state has not arrived in time. The stack has one alert for all. */
  overdue?: string;
  notTaken?: NotTaken;
  /** The top-level properties with a question mark that may stand for another character. They are never written. */
  garbled?: string[];
  /** The fingerprint of drift that the stack's cap holds back. */
  capped?: string;
  alert?: string;
}

/** Where a followed state has the live value, and the bundle has not taken it, since no deployer is known to have set it. */
export interface NotTaken {
  at: string;
  /** Top-level ones. The empty name stands for the resource's deletion. */
  properties: string[];
}

/** What Setpoint is doing to the resource, or did last. */
export interface Operation {
  intent?: Intent;
  /** What an update that has not been confirmed may have left: see `inDoubtAfter`. */
  inDoubt?: Declaration;
  /** It has been taken on record, but the differences that it came with have not. None of them is healed unasked. */
  adopting?: true;
  /** Recorded before a delete, so that a heal does not bring the resource back after a crash. */
  removing?: true;
  leftovers?: Leftover[];
  /** How far the named rollout has come with this resource. */
  step?: StepProgress;
  lastWrite?: LastWrite;
  /** What it puts back is then held `until` that time. `only` has the digests of that, if it is not all of the heal. */
  undoing?: { by: string; at: string; until: string; reason?: string; only?: string[] };
  /** A heal has brought it back, or begun to, and its dependants have yet to follow. */
  recreated?: true;
  /** When heals began, over the last day. */
  heals?: string[];
  /** By the time of each of those, whose changes it undid. */
  undid?: Record<string, string[]>;
}

/** Recorded before a create, so that the resource can be found after a crash. */
export interface Intent {
  token: string;
  type: string;
  declared: Declaration;
  generatedName?: string;
  /** What the new resource leaves behind, when it is a replacement. */
  replaces?: Leftover;
  /** The hosts that it goes onto, as in `Observed`. */
  hosts?: Observed['hosts'];
  /** When the create can have reached AWS. What was made at another time is someone else's. */
  sent?: { from: string; until: string };
  /** A create whose answer was lost may still show up until then. */
  inDoubtUntil?: string;
}

/** A resource that has been replaced, and is deleted once nothing needs it. */
export interface Leftover extends ResourceRef, Pick<Observed, 'incarnation' | 'hosts' | 'at' | 'createdAt'> {
  declared: Declaration;
  dependsOn: string[];
  removing?: true;
}

export interface StepProgress {
  rollout: string;
  since: string;
  stage: 'writing' | 'written' | 'done' | 'failed';
  /** Kept here, since any look at the resource can change its status and reason. */
  failure?: string;
}

/** Setpoint's last write to a resource, by a heal or a rollout. */
export interface LastWrite {
  at: string;
  /** What it set out to mend. A read that still shows just these may only be lagging. */
  changes: Change[];
  /** `moot`: the difference has gone, though no write is known to have gone through. */
  stage: 'writing' | 'written' | 'confirmed' | 'failed' | 'moot';
  /** While it is `writing`: AWS has accepted one of its calls. */
  hasBegun?: true;
  failure?: string;
  /** The events that it answers. The same ones again are no news. */
  eventIds?: string[];
  /** Whose change it undoes: the latest author's, and who made which part. */
  actor?: string;
  traces?: Trace[];
  /** The digests of the members that it leaves as they are, in lists of which it mends others. */
  spared?: string[];
  approvedBy?: string;
  /** Which rule had it healed. */
  why?: string;
  /** What a heal overwrote, for `undo`. */
  before?: Declaration;
}

/** An entry of the index from physical id to address. */
export interface IndexEntry {
  /** Account, region, type and id. */
  physical: string;
  /** A physical resource has one owner. Other entries are from resources that are linked to it. */
  owner?: true;
  claim?: Claim;
  /** The claim's member is built from a secret, so it is worked out from the vault when needed. */
  sealed?: true;
  /** The part that makes the claim holds a secret, which a read of its host can show. */
  secret?: true;
  /** What is in that place was declared by the host itself, which gives it up to this part. */
  handedOver?: true;
}

/** An entry of the index that no record stands behind. */
export type LooseEntry = { physical: string } & (
  | { kind: 'secret'; property: string } // A part with a secret has been there.
  | { kind: 'retained'; claim: Claim; sealed?: string } // A part has been left running.
  | { kind: 'left'; claim: Claim } // A part has left its Terraform state. Its host's state may still have a copy.
  | { kind: 'unchecked'; claim: Claim; stack: string; logicalId: string } // A guarded stack has a part that cannot be read.
);

export const asLeftover = ({ type, id = '', declared, observed }: ResourceRecord): Leftover => ({
  type,
  id,
  declared: { properties: declared.properties, secret: declared.secret, sealed: declared.sealed },
  dependsOn: declared.dependsOn,
  incarnation: observed.incarnation,
  hosts: observed.hosts,
  at: observed.at,
  createdAt: observed.createdAt,
});

/** Whether Setpoint has created it so lately that a read may not show it yet. */
export const isNewerThan = ({ observed }: ResourceRecord, lagMs: number, now: number): boolean =>
  now - Date.parse(observed.createdAt ?? '') < lagMs;

/** All the declarations that a record holds. A call on its behalf can send any of them. */
export function declarationsIn({ declared, observed, operation, acceptances = [] }: ResourceRecord): Declaration[] {
  const { intent, inDoubt, leftovers = [], lastWrite } = operation;
  const others = [intent, intent?.replaces, ...leftovers].map((holder) => holder?.declared);
  const displaced = acceptances.map(({ before }) => before);
  return [declared, observed.baseline, inDoubt, lastWrite?.before, ...others, ...displaced].filter(
    (declaration) => declaration !== undefined,
  );
}

/** The top-level properties whose live values must not be shown. */
export const secretsOf = (record: ResourceRecord): string[] =>
  sortedSet([...(record.observed.secret ?? []), ...declarationsIn(record).flatMap(({ secret }) => secret)]);
