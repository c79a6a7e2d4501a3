import { type Block, type Field, isSet, type Part, type Row, read, type Whole } from '../../catalog/terraform.ts';
import { firstClassProvider } from '../../drivers/index.ts';
import { isList, nameOfMember } from '../../drivers/part.ts';
import type { Link } from '../../drivers/shared/provider.ts';
import type { ResourceRef } from '../../model/address.ts';
import { hasBaseline } from '../../model/baseline.ts';
import { lacksDefault } from '../../model/bundle-diff.ts';
import {
  asList,
  isObject,
  type Json,
  own,
  type Properties,
  sortedSet,
  stableText,
  withValueAt,
} from '../../model/json.ts';
import { pathsWhere, ruleAt, type TypeRules } from '../../model/rules.ts';
import { tagsOf } from '../../model/tags.ts';
import { blockAddressOf, type ResourceCode } from '../../model/terraform-code.ts';
import { asText, asTexts } from '../../model/values.ts';
import { type Draft, draftOf, keyOf, type Label, rulesOfType, type Skipped } from '../draft.ts';
import { linksOf, needsSibling } from '../siblings.ts';
import { AS_READ, fitProperty, isAtDefault } from '../values.ts';
import { claiming, inCommon, Piece } from './apart.ts';
import type { Code } from './code.ts';
import { attributesBehind, fieldsOf, SENSITIVE, valuesOf } from './fields.ts';
import { ignoredOn } from './ignore-changes.ts';
import { type Candidate, type Located, type Place, Places } from './scopes.ts';
import { type Source, sourceOf } from './secrets.ts';
import type { Instance } from './state.ts';
import { SKIPPED, TYPES } from './types.ts';

export interface Placed extends Place {
  draft: Draft;
}

/** A resource while its parts are being gathered. */
interface Gathering extends Placed, Candidate {
  sources: Set<string>;
  /** By property, the values that its parts give. */
  split: Map<string, Json[]>;
  /** The properties that a part overrules, since they may hold only what a refresh has filled in. */
  refreshed: string[];
  /** The paths that its parts' `ignore_changes` name. */
  ignoredByParts: string[];
}

const CONDITIONS: Record<NonNullable<Instance['condition']>, string> = {
  data: 'a data source only reads what something else owns',
  deposed: 'it has been replaced, and Terraform will destroy it',
  flat: 'it is stored in the form of Terraform 0.11; run "terraform apply -refresh-only" first',
  tainted: 'it is tainted, and Terraform will replace it',
};

/** `module.bucket["logs"].aws_s3_bucket.this` gives `bucket logs`. */
function labelOf({ address, type }: Pick<Instance, 'address' | 'type'>): Label {
  const steps = [...address.matchAll(/(?:^|\.)(?:module|([^.[]+))\.([^.[]+)(?:\[(\d+|"(?:[^"\\]|\\.)*")\])?/g)];
  const [, , name = type, key] = steps.pop() ?? [];
  const modules = steps.map(([, , module, moduleKey = '']) => `${module} ${moduleKey}`);
  const index = /^\d+$/.test(key ?? '') ? Number(key) : undefined;
  const saysNothing = name === 'this' && (modules.length > 0 || (key !== undefined && index === undefined));
  return { words: [...modules, saysNothing ? '' : name, index === undefined ? key : ''].join(' '), index };
}

/** Objects are merged, and so are members of a list that have the same name. */
function joined(values: Json[]): Json | undefined {
  if (values.length > 1 && values.every(isObject)) return Object.fromEntries(values.flatMap(Object.entries));
  if (values.length < 2 || !values.every(Array.isArray)) return values.at(-1);
  const members = new Map<string, Json | undefined>();
  for (const member of values.flat()) {
    const name = stableText(nameOfMember(member) ?? member);
    members.set(name, joined([members.get(name) ?? member, member]));
  }
  return [...members.values()].filter((member) => member !== undefined);
}

const isIn = (path: string, property: string): boolean => path === property || path.startsWith(`${property}.`);

function leaveOut(draft: Draft, property: string): void {
  draft.inline = draft.inline.filter((name) => name !== property);
  draft.properties = withValueAt(draft.properties, [property], undefined);
  if (property in draft.withheld) draft.partlySecret.push(property);
  delete draft.withheld[property];
}

const idIn = (row: Whole, block: Block): string => asText(read(row.id ?? 'id', block));

function draftFrom(row: Whole, source: Source): Draft {
  const { instance, plain } = source;
  const { type, formerDefaults = {} } = row;
  const { tags } = rulesOfType(type).schema;
  return draftOf({
    ...{ type, id: idIn(row, plain), arn: asText(plain.arn) || undefined },
    ...{ label: labelOf(instance), sources: [instance.address] },
    ...valuesOf(type, fieldsOf(row), source),
    partlySecret: tags && source.hasSensitiveTag ? [tags] : [],
    formerDefaults: Object.fromEntries(
      Object.entries(formerDefaults).map(([property, test]) => [property, (live) => test(live, plain)]),
    ),
  });
}

/** Makes the resources of a bundle from a state's instances, with each split resource folded into its owner. */
class Folder {
  readonly placed: Gathering[] = [];
  readonly skipped: Skipped[] = [];
  private readonly byName = new Map<string, Gathering[]>();
  /** What is done to hosts, and so must wait until all of them are placed. */
  private readonly postponed: (() => void)[] = [];

  constructor(
    private readonly places: Places,
    private readonly code: Code | undefined,
  ) {}

  skip({ address, type, condition }: Instance, reason: string): void {
    this.skipped.push({ address, type, reason, needsNoCheck: condition === 'data' });
  }

  private codeOf({ address }: Instance): ResourceCode | undefined {
    return this.code && own(this.code.blocks, blockAddressOf(address));
  }

  /** Returns why it is skipped, if it is. */
  addWhole(row: Whole, source: Source): string | undefined {
    const { instance, plain, scrambled } = source;
    const draft = draftFrom(row, source);
    const { type, id, arn } = draft;
    if (!id) return 'the state has no id for it';

    const { name, events } = firstClassProvider(type) ?? {};
    const withheld = Object.keys(draft.withheld);
    // The secret may be what says which resource it is part of.
    const linksIn = (block: Block): Link[] => linksOf(draftFrom(row, { ...source, plain: block, scrambled: block }));
    const links = withheld.length > 0 ? linksIn(plain) : linksOf(draft);
    const [parent] = name ? [] : links;
    const located = this.places.locate(instance, row, parent ?? { type, id: '' }, this.named(asList(parent)));
    if (located.doubt && !located.isUnique) {
      for (const link of links) if (link.claim) this.holdAsFound([link], [link.claim.property]);
      return located.doubt;
    }

    // A part of another resource, such as a subscription, is nothing but its values.
    const isPart = !events || links.some(({ claim }) => claim);
    if (id !== idIn(row, scrambled) || withheld.includes(name?.property ?? '') || (isPart && withheld.length > 0)) {
      const hidden = linksIn(scrambled);
      for (const [index, link] of links.entries())
        this.postponed.push(() => this.keepOnHost(instance, row, link, hidden[index], index));
      return 'it cannot be declared without a sensitive value';
    }
    const refreshed = this.applyCode(draft, row, source);
    this.place(draft, located, [id, arn, asText(plain.name)], row.joinsInline ? [] : refreshed);
    return undefined;
  }

  /** Returns the properties from attributes that a refresh fills, and that the code is not known to set. */
  private applyCode(draft: Draft, row: Whole, { instance, plain }: Source): string[] {
    const code = this.codeOf(instance);
    const isSetByCode = (field: Field): boolean =>
      attributesBehind(field, plain).some((attribute) => code?.sets.includes(attribute));
    const refreshed = Object.entries(row.inline ?? {}).flatMap(([property, field]) =>
      isSetByCode(field) ? [] : property,
    );
    draft.inline = refreshed;
    if (code && !this.code?.isRemembered) for (const property of refreshed) leaveOut(draft, property);
    if (code?.ignores.length) Object.assign(draft, ignoredOn(row, plain, code));
    // Each member would be a resource of its own, which nothing ignores.
    for (const property of draft.ignored.filter((path) => needsSibling(draft.type, path))) leaveOut(draft, property);
    return refreshed;
  }

  /** What a resource that was skipped for its secrets declares on another must not count as drift there. */
  private keepOnHost(instance: Instance, row: Whole, link: Link, hidden: Link | undefined, index: number): void {
    if (!link.claim || !firstClassProvider(link.type)?.terraform) return;
    const { property, member } = link.claim;
    const located = this.places.locate(instance, row, link, this.named([link]));
    if (located.host) return void Object.assign(located.host.draft.withheld, { [property]: SENSITIVE });
    const known = member === undefined ? undefined : inCommon(member, hidden?.claim?.member);
    const host = { type: link.type, id: link.id, label: labelOf(instance) };
    const part = claiming(host, { property, member: known }, `${instance.address} ${index}`, SENSITIVE);
    this.placeApart(part, instance, located, hidden?.id === link.id ? undefined : link);
  }

  addPart(row: Part, source: Source): void {
    const { instance, plain, scrambled } = source;
    const isNameSecret = stableText(read(row.owner, plain)) !== stableText(read(row.owner, scrambled));
    for (const name of asTexts(read(row.owner, plain))) {
      const refs = asList(row.of).map((type) => ({ type, id: name }));
      const [ref = { type: '', id: name }] = refs;
      const located = this.places.locate(instance, row, ref, this.named(refs));
      if (located.doubt && !located.isUnique) {
        this.holdAsFound(refs, Object.keys(row.fields));
        this.skip(instance, located.doubt);
        continue;
      }
      const { host: owner } = located;
      const { type, id } = owner?.draft ?? ref;
      const { properties, withheld } = valuesOf(type, row.fields, source);
      let isApart = false;
      for (const property of Object.keys(row.fields)) {
        const piece = new Piece({ type, id, label: labelOf(instance) }, row, property, source, this.codeOf(instance));
        // In a list, what is ignored of one member, or of all the others, must not hold for the rest.
        const differs = piece.hasMembers && (piece.ignored.length > 0 || owner?.draft.ignored.includes(property));
        const standsAlone = !owner || differs || (needsSibling(type, property) && !withheld[property]);
        const drafts = standsAlone ? piece.drafts(withheld[property]) : [];
        for (const draft of drafts) this.placeApart(draft, instance, located, !owner && isNameSecret ? ref : undefined);
        isApart ||= drafts.length > 0;
        if (!owner) continue;
        this.fold(owner, property, standsAlone ? undefined : properties[property]);
        if (standsAlone) continue;
        owner.ignoredByParts.push(...piece.ignored);
        if (withheld[property]) owner.draft.withheld[property] = withheld[property];
      }
      if (!isApart && owner) owner.sources.add(instance.address);
      else if (!isApart)
        this.skip(instance, `it adds nothing to ${isNameSecret ? 'its host' : name}, which is not in this state`);
    }
  }

  finish(): Placed[] {
    for (const work of this.postponed) work();
    return this.placed.map(({ draft, account, region, sources, split, ignoredByParts }) => {
      const rules = rulesOfType(draft.type);
      for (const [property, given] of split) {
        const values = [draft.properties[property], ...given].filter((value) => value !== undefined);
        const tags = (): Json => Object.fromEntries(values.flatMap((value) => Object.entries(tagsOf(value))));
        const value = property === rules.schema.tags ? fitProperty(rules, property, tags(), AS_READ) : joined(values);
        draft.properties = withValueAt(draft.properties, [property], value);
        delete draft.formerDefaults[property];
      }
      for (const property of draft.asFound) leaveOut(draft, property);
      // A block often ignores an attribute just because a split resource sets it.
      const isParts = (path: string): boolean => [...split.keys()].some((it) => isIn(path, it) && !isList(rules, it));
      draft.ignored = sortedSet([...draft.ignored.filter((path) => !isParts(path)), ...ignoredByParts]);
      draft.sources = [...sources];
      tidy(draft, new Set([...split.keys(), ...draft.asFound]));
      return { draft, account, region };
    });
  }

  /** A part that cannot be placed may be on any of these. Its property is then neither declared nor emptied. */
  private holdAsFound(refs: ResourceRef[], properties: string[]): void {
    this.postponed.push(() => {
      for (const { draft } of this.named(refs)) draft.asFound = sortedSet([...draft.asFound, ...properties]);
    });
  }

  private placeApart(draft: Draft, instance: Instance, located: Located<Gathering>, secretHost?: ResourceRef): void {
    const { host } = located;
    const apart = { ...draft, label: labelOf(instance), sources: [instance.address], secretHost };
    this.place(apart, { ...located, ...(host && { account: host.account, region: host.region }) }, [draft.id]);
  }

  private place(
    draft: Draft,
    located: Located<Gathering>,
    names: (string | undefined)[],
    refreshed: string[] = [],
  ): void {
    const { account, region, doubt, host } = located;
    const [address = ''] = draft.sources;
    const twin = this.byName.get(keyOf(draft))?.find((it) => it.account === account && it.region === region);
    if (twin?.draft.id === draft.id) return void twin.sources.add(address);
    draft.doubt = doubt ?? host?.draft.doubt;
    const placed: Gathering = {
      ...{ draft, account, region, address, sources: new Set([address]) },
      ...{ split: new Map(), refreshed, ignoredByParts: [] },
    };
    this.placed.push(placed);
    for (const key of new Set([keyOf(draft), ...names.flatMap((name) => (name ? `${draft.type} ${name}` : []))]))
      if (!this.byName.get(key)?.push(placed)) this.byName.set(key, [placed]);
  }

  /** Several regions and accounts can each have one of that name. */
  private named(refs: ResourceRef[]): Gathering[] {
    const keys = refs.flatMap((ref) => [`${ref.type} ${ref.id}`, keyOf(ref)]);
    return [...new Set(keys.flatMap((key) => this.byName.get(key) ?? []))];
  }

  private fold({ draft, split, refreshed }: Gathering, property: string, value: Json | undefined): void {
    if (!split.has(property)) {
      split.set(property, []);
      if (isList(rulesOfType(draft.type), property)) draft.itemized.push(property);
      if (refreshed.includes(property)) leaveOut(draft, property);
      draft.inline = draft.inline.filter((name) => name !== property);
    }
    if (value !== undefined) split.get(property)?.push(value);
  }
}

/** Sets aside what is at its default, unless a resource of its own spells that out. */
function tidy(draft: Draft, split: Set<string>): void {
  const rules = rulesOfType(draft.type);
  const properties: Properties = {};
  for (const [property, value] of Object.entries(draft.properties)) {
    if (property in draft.withheld) continue;
    const {
      guarded,
      unreadWhenAbsent,
      createOnly = rules.schema.createOnly.includes(property),
    } = ruleAt(rules, property);
    if (split.has(property) || !isAtDefault(rules, draft, property)) properties[property] = value;
    // The others cannot change, are checked undeclared, cannot be read, or are not Terraform's concern.
    else if (!(createOnly === true || guarded || unreadWhenAbsent || draft.inline.includes(property)))
      draft.defaults[property] = value;
  }
  draft.properties = properties;
  draft.inline = draft.inline.filter((property) => property in properties);
  draft.unset = knownUnset(rules, draft, split);
}

/**
 * An attribute can be stale where a resource of its own sets the property, and says nothing where AWS picks a value
 * or does not give it back. What only follows unset properties, as a group's open egress follows its rules, is not
 * set either.
 */
function knownUnset(rules: TypeRules, draft: Draft, split: Set<string>): string[] {
  const isKnown = (property: string): boolean =>
    !split.has(property) && !(property in draft.withheld) && !lacksDefault(rules, property);
  const unread = pathsWhere(rules, ({ writeOnly, unreadWhenAbsent }) => writeOnly || unreadWhenAbsent).map(
    ([it]) => it,
  );
  const stated = draft.unset.filter((property) => isKnown(property) && !unread.includes(property));
  const following = pathsWhere(rules, ({ movesWith }) => movesWith?.every((name) => stated.includes(name))).flat();
  return sortedSet([...stated, ...following]).filter((property) => hasBaseline(rules, {}, property));
}

const isOfAws = ({ provider }: Instance): boolean => /\/aws("\]|$)|^provider\.aws\b|^aws$/.test(provider);

function whySkipped(instance: Instance, rows: Row[]): string | undefined {
  const { condition, type } = instance;
  if (condition) return CONDITIONS[condition];
  if (!isOfAws(instance)) return 'it is not a resource of the AWS provider';
  return rows.length > 0
    ? undefined
    : (own(SKIPPED, type) ?? `Setpoint has no first-class type for ${own(TYPES, type) ? 'this use of ' : ''}${type}`);
}

/** What stands by itself comes first, then what lies in or on another resource, and then what only sets properties. */
function turnOf(row: Row): number {
  if ('of' in row) return 2;
  const { links, name } = firstClassProvider(row.type) ?? {};
  return links && !name ? 1 : 0;
}

export function foldState(
  instances: Instance[],
  copiesParameters = false,
  code?: Code,
): { placed: Placed[]; skipped: Skipped[] } {
  const folder = new Folder(new Places(instances.filter(isOfAws)), code);
  const work = instances.flatMap((instance) => {
    const rows = asList(own(TYPES, instance.type)).filter(
      ({ when }) => !when || isSet(read(when, instance.attributes)),
    );
    const reason = whySkipped(instance, rows);
    if (reason) folder.skip(instance, reason);
    const source = reason ? undefined : sourceOf(instance, copiesParameters);
    return source ? rows.map((row) => ({ row, source, turn: turnOf(row) })) : [];
  });
  for (const { row, source } of work.sort((a, b) => a.turn - b.turn)) {
    if ('of' in row) folder.addPart(row, source);
    const reason = 'type' in row && folder.addWhole(row, source);
    if (reason) folder.skip(source.instance, reason);
  }
  return { placed: folder.finish(), skipped: folder.skipped };
}
