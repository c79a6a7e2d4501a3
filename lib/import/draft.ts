import { providerOf, rulesOf } from '../drivers/index.ts';
import type { ResourceRef } from '../model/address.ts';
import type { Json, Properties } from '../model/json.ts';
import type { TypeRules } from '../model/rules.ts';

/** A resource on its way into a bundle. Its properties hold plain values: references come last. */
export interface Draft extends ResourceRef {
  /** What its logical id is made from, if it has none yet. */
  label: Label;
  logicalId?: string;
  arn?: string;
  properties: Properties;
  /** Properties at AWS's default, which are declared only so that a change to one is drift. */
  defaults: Properties;
  /** The Terraform addresses behind it: its own, then those of its parts. */
  sources: string[];
  /** Properties from attributes that Terraform fills on a refresh, whether or not the code sets them. */
  inline: string[];
  /** Lists whose members each have a Terraform resource of their own. */
  itemized: string[];
  /** Why each of these properties is left out. */
  withheld: Record<string, string>;
  /** Properties that the state has as off or empty, and that a template therefore leaves out. */
  unset: string[];
  /** Properties whose live value holds a secret, although the rest of each may be declared. */
  partlySecret: string[];
  /** Properties that are not declared, and are held to what they are when it is first guarded. */
  asFound: string[];
  /** For properties that the state does not set: whether a live value is one that AWS once gave by default. */
  formerDefaults: Record<string, (live: Json | undefined) => boolean>;
  /** The dotted paths that Terraform's `ignore_changes` names. */
  ignored: string[];
  /** The lists and policies under `ignore_changes = all`. Access can be added to them, so a change is asked about. */
  unhealed: string[];
  /** Why a part is not compared, or not all of it. */
  unchecked?: string;
  /** Why it is left out unless a read shows that it is in the stack's account and region. */
  doubt?: string;
  /** What it is part of, where the state has that id as sensitive. It is written only if the ledger shows it already. */
  secretHost?: ResourceRef;
  /** The resource that reads show it on, if it was taken from there. */
  host?: { draft: Draft; property: string };
}

export interface Label {
  words: string;
  /** Comes after the type's noun, as in `PrivateSubnet0`. */
  index?: number;
}

export interface Skipped {
  address: string;
  type: string;
  reason: string;
  /** It is no resource, or is in a bundle already, so the stack does not list it as not checked. */
  needsNoCheck?: boolean;
}

export const draftOf = (given: Pick<Draft, 'type' | 'id' | 'label' | 'properties'> & Partial<Draft>): Draft => ({
  defaults: {},
  sources: [],
  inline: [],
  itemized: [],
  withheld: {},
  unset: [],
  partlySecret: [],
  asFound: [],
  formerDefaults: {},
  ignored: [],
  unhealed: [],
  ...given,
});

export const declaredBy = ({ defaults, properties }: Draft): Properties => ({ ...defaults, ...properties });

/** The same for every spelling of one resource's id. */
export const keyOf = ({ type, id }: ResourceRef): string => `${type} ${providerOf(type)?.indexKey?.(id) ?? id}`;

/** What the user knows it by. */
export const addressesOf = ({ sources, type, id }: Draft): string[] =>
  sources.length > 0 ? sources : [`${type} ${id}`];

export function rulesOfType(type: string): TypeRules {
  const provider = providerOf(type);
  if (!provider) throw new Error(`${type} cannot be read`);
  return rulesOf(provider);
}
