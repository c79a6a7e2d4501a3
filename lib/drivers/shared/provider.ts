import type { Aws } from '../../aws/session.ts';
import type { Mapping } from '../../catalog/terraform.ts';
import type { ResourceRef } from '../../model/address.ts';
import type { Change } from '../../model/change.ts';
import type { Claim } from '../../model/claims.ts';
import type { TrailEvent } from '../../model/cloudtrail.ts';
import type { Properties } from '../../model/json.ts';
import type { TypeRules } from '../../model/rules.ts';
import type { Update } from '../../model/update.ts';
import type { Harmless } from '../../model/widening.ts';
import type { Kind } from './kind.ts';

/** One resource: its physical id, and what is declared for it. */
export interface Subject {
  id: string;
  desired: Properties;
  /** During a rollout, what the last bundle declared. */
  previous?: Properties;
  /** Rules look at what is not declared too, so the read must leave nothing out, or none of these properties. */
  whole?: boolean | readonly string[];
  /** In a sweep, its undeclared settings. A bulk read that can omit one of them need not be doubted for the others. */
  baseline?: Properties;
}

/** For a call that can change any property, such as a create or a delete. */
export const EVERYTHING = 'everything';

export type Touched = string[] | typeof EVERYTHING;

/** The CloudTrail events that concern a type. */
export interface EventTable {
  /** As in `detail.eventSource`. */
  source: string;
  /** CloudTrail appends an API version to this service's event names. */
  versioned?: true;
  /**
   * For each event name, the top-level properties that the call can change. A function narrows that by the call's
   * parameters, and gives them all for a record that has none.
   */
  calls: Record<string, Touched | ((event: TrailEvent) => Touched)>;
  /** Of the calls, those that AWS's services make by the thousand. They are heard only from anyone else. */
  notFromServices?: string[];
  idsIn(event: TrailEvent): string[];
}

/** The `Condition` of an IAM statement: by operator, then by key. */
export type Condition = Record<string, Record<string, string[]>>;

export interface Actions {
  read: string[];
  /** What it takes to change one that exists. */
  write: string[];
  /** What creates or deletes a resource, or is needed only for that. A heal-only install is not given these. */
  lifecycle?: string[];
  /** Where a `lifecycle` action also changes settings: by action, the ARNs of those, which a heal-only install is given. */
  onSettings?: Record<string, string[]>;
  /** For those of the actions that the type needs only under a condition. */
  conditions?: Record<string, Condition>;
}

/** Another resource whose events concern this one, with what this one declares on it. */
export interface Link extends ResourceRef {
  claim?: Claim;
}

/**
 * All that Setpoint knows about one resource type. Every verb is safe to repeat, and may throw `NotYet` to be called
 * again later.
 */
export interface Provider extends Omit<TypeRules, 'schema'> {
  type: string;
  /** Replaces the schema that ships with Setpoint. */
  schema?: TypeRules['schema'];
  /** Left out by a type that is part of another: it hears of changes through its `links`. */
  events?: EventTable;
  /** The IAM actions behind its calls. */
  actions: Actions;
  /** How long a read can lag behind a write. */
  settlesInMs: number;
  /** Its ids are the same in every region. */
  global?: true;
  /** The property that names it. Setpoint generates a name when the template gives none. */
  name?: { property: string; maxLength: number; lowerCase?: true; suffix?(desired: Properties): string };
  /**
   * What a heal does when it finds the resource deleted: ask for this reason, unless a property is declared with one of
   * these values, or recreate it with this warning.
   */
  whenDeleted: { ask: string; unless?: { property: string; values: string[] } } | { recreate: true; warning?: string };
  /** The properties whose members are resources themselves, so that a change creates or deletes one. */
  lifecycleProperties?: string[];
  /** By type, the properties through which another resource keeps AWS from deleting this one. */
  heldBy?: Record<string, string[]>;
  /** The read-only attribute that tells a resource from a later one under the same id. */
  incarnation?: string;
  /** Its parts can name it by that attribute in place of its id. */
  namedByIncarnation?: true;
  /** The read-only attribute that is true of one that AWS has put in an earlier one's place, so that it is ours as that was. */
  heir?: string;
  /** Its id is its name, and AWS gives nothing that tells it from a later one. The contract test holds it to this. */
  knownByName?: true;
  /** The read-only attribute that says when it was created, as ISO 8601 text. It can be the incarnation too. */
  createdAt?: string;
  /** Where CloudTrail hides the values that a call writes: the attribute that counts writes, and its place in the event. */
  revision?: { attribute: string; inEvent: string[] };
  /** Why Setpoint may not write to this type, if it may not. */
  unwritable?: string;

  /** Its id spells out its properties. It is found by those, so where one is secret any other id will do. */
  idShowsProperties?: true;
  /** Why a heal must ask first, for a type that no test shows Setpoint to heal rightly. */
  unproven?: string;
  /** The changes that are known to grant nothing, and so need no approval under `approval: 'widening'`. */
  harmless?: Harmless;
  /** How its resources are found without their ids, for sweeps and imports. */
  listing?: Omit<Kind, 'type'>;
  /** The Terraform resources that stand for it or set its properties, by their Terraform type. */
  terraform?: Mapping;
  /** For the reference: the properties that tests change only through a stub, since the emulator lacks the call. */
  stubbed?: string[];
  /** Its id as Setpoint records it, from the one that CloudFormation or a person gives. That id it leaves as it is. */
  identify?(id: string, desired: Properties): string;
  /** It is not sure to be found by CloudFormation's id, so not finding it at first sight does not show that it is gone. */
  guessesIds?: true;
  /** A create is only a request, which AWS carries out in its own time. */
  createsLater?: true;
  /** One spelling of an id, where events use several. */
  indexKey?(id: string): string;
  /** What AWS makes of a declaration where that depends on the rest of it, so that no property's default can say. */
  implied?(declared: Properties): Properties;
  links?(subject: Subject): Link[];
  /** What `Ref` gives, if not the id. `Fn::GetAtt` reads the attribute from what `read` returned. */
  ref?(id: string, live: Properties): string;

  /** Live properties and attributes. Undefined only on the type's own not-found answer: any other failure throws. */
  read(aws: Aws, subject: Subject): Promise<Properties | undefined>;
  /** The same as `read` for many at once, by id. One that is left out is then read by itself. */
  readMany?(aws: Aws, subjects: Subject[]): Promise<Map<string, Properties>>;
  /** Why this setting cannot be put back to its baseline, if so. It is asked before a person is, and may read. */
  whyNoWayBack?(aws: Aws, subject: Subject, change: Change): Promise<string | undefined>;
  /**
   * The id of the resource that is in the way of `create(desired)`, by having its name or place. Given a token,
   * also the one that a `create` with that token has made.
   */
  find(aws: Aws, desired: Properties, token?: string): Promise<string | undefined>;
  /** Makes it and returns its id. `update` follows at once, to fill in what this call cannot set. Left out: guard only. */
  create?(aws: Aws, desired: Properties, token: string): Promise<string>;
  /**
   * Writes only what has changed. `attempt` is the same for each call of one heal or rollout, so that a slow write can
   * be taken up again.
   */
  update(aws: Aws, id: string, update: Update, attempt?: string): Promise<void>;
  /** Succeeds if it is already gone. */
  delete?(aws: Aws, subject: Subject, attempt?: string): Promise<void>;
}

/** The verbs that change a resource. Only the engine's gate gets them, from writes.ts. */
export type Writes = Pick<Provider, 'create' | 'update' | 'delete'>;

/** A provider as everything outside this folder sees it. */
export type ReadOnlyProvider = Omit<Provider, keyof Writes>;
