import { hostTypeOf } from '../drivers/part.ts';
import { authorsOf } from '../model/attribution.ts';
import { type Change, propertyOf } from '../model/change.ts';
import { isDeletion } from '../model/decide.ts';
import { knownPart } from '../model/definition.ts';
import { diff } from '../model/diff.ts';
import { differences, placeOf, sameMember } from '../model/equivalence.ts';
import { UserError } from '../model/errors.ts';
import { asList, type Json, stableText, withValueAt } from '../model/json.ts';
import { overlaps } from '../model/paths.ts';
import type { ResourceRecord } from '../model/resource-record.ts';
import { secretsOf } from '../model/resource-record.ts';
import { holdsDigest } from '../model/secrets.ts';
import { type Appliers, isApplier } from '../model/terraform-apply.ts';
import { type Draft, declaredBy, draftOf, keyOf, rulesOfType } from './draft.ts';
import type { Earlier, Plane } from './earlier.ts';
import { withSiblings } from './siblings.ts';

// Terraform copies what it finds into its state on every refresh, so a state alone does not tell intent from drift.

/** A value that the state has, and the bundle does not take. */
export interface Held {
  draft: Draft;
  /** Left out where it is the resource's deletion that is not taken. */
  property?: string;
}

/** A change to a list, as one change for each member. */
const partsOf = ({ missing = [], extra = [], ...whole }: Change): Change[] =>
  missing.length + extra.length === 0
    ? [whole]
    : [...extra.map((it) => ({ ...whole, extra: [it] })), ...missing.map((it) => ({ ...whole, missing: [it] }))];

function remains(part: Change, changes: Change[]): boolean {
  const holds = (members: Json[] | undefined, sought: Json[] | undefined): boolean =>
    !sought || !members || members.some((member) => stableText(member) === stableText(sought[0]));
  return changes.some(
    ({ path, extra, missing }) => overlaps(path, part.path) && holds(extra, part.extra) && holds(missing, part.missing),
  );
}

/** A digest must not pass for the value, and the state's value must not either, since it may be the drift's. */
function requireValues({ declared }: ResourceRecord, [address]: string[], properties: string[]): void {
  const hidden = properties.filter((property) => holdsDigest(declared.properties[property]));
  if (hidden.length === 0) return;
  throw new UserError(
    `${address} has open drift, and the ledger does not show what was declared for its ${hidden.join(', ')}, so nothing was written. End the drift first, give --out the folder of the last import, or take the state's word with --accept ${address}.`,
  );
}

/** What was last applied, as a draft has it. */
function declaredIn({ declared }: ResourceRecord): Pick<Draft, 'properties' | 'withheld'> {
  const { desired, unresolved } = knownPart(declared.properties);
  return {
    properties: desired,
    withheld: Object.fromEntries(unresolved.map((name) => [name, 'it was withheld before'])),
  };
}

/**
 * The ledger knows only the drift that has been looked at, and nothing is while an apply is under way. So wherever the
 * state differs from what was last declared, the record is brought up to date first.
 */
export async function lookAtEdited({ records }: Earlier, drafts: Draft[], plane: Plane | undefined): Promise<void> {
  if (!plane?.asOfNow) return;
  const resources = drafts.flatMap((draft) => withSiblings({ ...draft }));
  const stated = new Map(resources.map((draft) => [keyOf(draft), declaredBy(draft)]));
  const edited = [...records].filter(
    ([key, { declared }]) => stableText(stated.get(key)) !== stableText(knownPart(declared.properties).desired),
  );
  const fresh = await plane.asOfNow(edited.map(([, record]) => record));
  for (const [index, [key, record]] of edited.entries()) records.set(key, fresh[index] ?? record);
}

/** Keeps drift out of a bundle that is imported again. */
export class OpenDrift {
  readonly held: Held[] = [];

  constructor(
    private readonly earlier: Earlier,
    private readonly appliers: Appliers,
    /** Terraform addresses whose state a person vouches for. */
    private readonly accepted: string[],
  ) {}

  /**
   * An attribute such as a role's `managed_policy_arns` holds whatever was attached at the last refresh. Where the code
   * sets it, an apply removes the rest. So one that was empty before is believed only for what a deployer has put there.
   */
  doubtInline(draft: Draft): void {
    const [entry, record] = [this.earlier.entries.get(keyOf(draft)), this.recordOf(draft)];
    if (!entry || this.isAccepted(draft.sources)) return;
    for (const property of draft.inline.filter((name) => !entry.inline.includes(name))) {
      const value = record && this.deployed(draft, record, property);
      draft.properties = withValueAt(draft.properties, [property], value);
      if (value !== undefined) continue;
      draft.inline = draft.inline.filter((name) => name !== property);
      this.held.push({ draft, property });
    }
  }

  /** The drafts, with what was last declared wherever the state would end drift that the ledger has open. */
  keepOpen(drafts: Draft[]): Draft[] {
    const kept = drafts.filter((draft) => !this.isStrangers(draft));
    for (const draft of kept) this.restore(draft);
    return [...kept, ...this.deleted(drafts)];
  }

  private recordOf(draft: Draft): ResourceRecord | undefined {
    return this.earlier.records.get(keyOf(draft));
  }

  private isAccepted(sources: string[]): boolean {
    return sources.some((address) => this.accepted.includes(address));
  }

  /** The parts of a resource's drift that no deployer is known to have made. */
  private openParts({ drift: { changes, traces = [], behind = [] } }: ResourceRecord): Change[] {
    return changes.flatMap(partsOf).filter((part) => {
      const { authors, complete } = authorsOf([part], traces);
      if (authors.length === 0) return part.extra !== undefined || !behind.includes(propertyOf(part));
      // That a deployer once touched the property does not vouch for a grant that no event names.
      if (!complete && (part.extra !== undefined || part.desired === undefined)) return true;
      return !authors.some((author) => isApplier(this.appliers, author));
    });
  }

  /** The state's value, as far as it is live and a deployer made it so. The attribute can be stale. */
  private deployed({ type, properties }: Draft, record: ResourceRecord, property: string): Json | undefined {
    const isAbout = (change: Change): boolean => propertyOf(change) === property;
    if (!record.drift.changes.some(isAbout) || this.openParts(record).some(isAbout)) return undefined;
    const [place, value, seen] = [
      placeOf(rulesOfType(type), property),
      properties[property],
      record.observed.properties?.[property],
    ];
    if (!Array.isArray(value)) return differences(place, value, seen).length === 0 ? value : undefined;
    const live = value.filter((member) => asList(seen).some((other) => sameMember(place, member, other)));
    return live.length > 0 ? live : undefined;
  }

  /** A new route or policy, taken from an attribute of a resource that has open drift just there. */
  private isStrangers(draft: Draft): boolean {
    const { host } = draft;
    const record = host && !this.recordOf(draft) && !this.isAccepted(draft.sources) && this.recordOf(host.draft);
    if (!record || !this.openParts(record).some((part) => propertyOf(part) === host.property)) return false;
    this.held.push(host);
    return true;
  }

  private restore(draft: Draft): void {
    const record = this.recordOf(draft);
    if (!record?.observed.properties || record.drift.changes.length === 0 || this.isAccepted(draft.sources)) return;
    const rules = rulesOfType(draft.type);
    const { properties: live, baseline } = record.observed;
    const { changes } = diff(rules, { desired: declaredBy(draft), live }, { baseline });
    const isStillOpen = (part: Change): boolean => {
      const property = propertyOf(part);
      // Its baseline goes on standing for it. One that begins now would be taken from the drift.
      if (property in draft.withheld) return part.undeclared === true;
      // The ledger has only digests of a secret property, so any new value may be the drift's.
      if (!secretsOf(record).includes(property)) return remains(part, changes);
      return stableText(declaredBy(draft)[property]) === stableText(record.declared.properties[property]);
    };
    const absorbed = this.openParts(record)
      .filter((part) => rules.schema.properties[propertyOf(part)] && !isStillOpen(part))
      // A resource of its own in the state shows that someone has written it down.
      .filter((part) => !(part.extra && draft.itemized.includes(propertyOf(part))));
    for (const property of new Set(absorbed.map(propertyOf))) {
      requireValues(record, draft.sources, [property]);
      if (property in draft.withheld) draft.partlySecret.push(property);
      delete draft.withheld[property];
      const { properties, withheld } = declaredIn(record);
      if (withheld[property]) draft.withheld[property] = withheld[property];
      draft.properties = withValueAt(draft.properties, [property], properties[property]);
      draft.defaults = withValueAt(draft.defaults, [property], undefined);
      this.held.push({ draft, property });
    }
  }

  /** What someone has deleted, and a refresh has since dropped from the state. */
  private deleted(drafts: Draft[]): Draft[] {
    const present = new Set(drafts.flatMap((draft) => [keyOf(draft), `${draft.type} ${draft.sources[0]}`]));
    return [...this.earlier.records].flatMap(([key, record]) => {
      const { sources = [], inline = [] } = this.earlier.entries.get(key) ?? {};
      const isSettled = present.has(key) || present.has(`${record.type} ${sources[0]}`) || this.isAccepted(sources);
      // A piece of another state's resource reads as empty when it is gone, since its host is still there.
      const isGone = (change: Change): boolean => isDeletion(change) || hostTypeOf(record.type) !== undefined;
      if (isSettled || sources.length === 0 || !this.openParts(record).some(isGone)) return [];
      const { type, id = '', logicalId, declared } = record;
      requireValues(record, sources, Object.keys(declared.properties));
      const label = { words: logicalId };
      const draft = draftOf({ type, id, logicalId, label, sources, inline, ...declaredIn(record) });
      this.held.push({ draft });
      return draft;
    });
  }
}
