import type { Aws } from '../aws/session.ts';
import { rulesOf } from '../catalog/rules/index.ts';
import { type Claim, isClaimed } from '../model/claims.ts';
import { diff } from '../model/diff.ts';
import { placeOf } from '../model/equivalence.ts';
import { UserError } from '../model/errors.ts';
import { asList, isObject, type Json, type JsonObject, own, type Properties } from '../model/json.ts';
import { ruleAt, type Sides, type TypeRules } from '../model/rules.ts';
import type { Fields } from '../model/schema.ts';
import { tagList, tagsOf } from '../model/tags.ts';
import { updateFor } from '../model/update.ts';
import { asText, asTexts, objectOf } from '../model/values.ts';
import type { Provider, ReadOnlyProvider } from './shared/provider.ts';

// Terraform has a resource for a role's attachment, a bucket's versioning or a rule's target, and CloudFormation has none.
// `AWS::IAM::Role::Part` stands for such a piece of a role that the stack does not have. It is read and written through
// the host's own provider.

const SUFFIX = '::Part';

export const partTypeOf = (hostType: string): string => `${hostType}${SUFFIX}`;

export const hostTypeOf = (type: string): string | undefined =>
  type.endsWith(SUFFIX) ? type.slice(0, -SUFFIX.length) : undefined;

/** Beside these, a part has the one property of its host that `Property` names. In a list, it has one member. */
const LOCATORS: Fields = {
  /** The host's id. */
  Host: { kind: 'string', required: true },
  Property: { kind: 'string', required: true },
  /** In place of a member whose value cannot be declared, those of its fields that can. */
  Member: { kind: 'json' },
  /** The one field that it sets, in a value that is otherwise the host's. */
  Field: { kind: 'string' },
  /** The member's fields that stay as they are. */
  Except: { kind: 'list', of: { kind: 'string' } },
};

const NAMING_FIELDS = [
  ['AttributeName'],
  ['IndexName'],
  ['PolicyName'],
  ['Id', 'Port'],
  ['Sid'],
  ['LifecycleHookName'],
  ['StatusCode'],
  ['ResourcePath', 'HttpMethod'],
  ['RoleArn', 'FeatureName'],
  ['TopicARN'],
  ['CapacityProvider'],
  ['Key'],
];

const picked = (value: Json | undefined, names: string[]): JsonObject =>
  Object.fromEntries(Object.entries(objectOf(value)).filter(([name]) => names.includes(name)));

/** The fields by which a list's member stays the same one when the others are edited, if it has any. */
export function nameOfMember(member: Json | undefined): JsonObject | undefined {
  const names = NAMING_FIELDS.find(([first = '']) => own(objectOf(member), first) !== undefined);
  return names && picked(member, names);
}

export const isList = (rules: TypeRules, property: string): boolean => placeOf(rules, property).shape.kind === 'list';

function claimOf(rules: TypeRules, desired: Properties): Claim {
  const [property, field] = [asText(desired.Property), asText(desired.Field)];
  const claim = { property, ...(field && { field }) };
  if (!isList(rules, property)) return claim;
  const [member] = asList(desired.Member ?? own(desired, property));
  const name = nameOfMember(member);
  if (name && !ruleAt(rules, property).key) return { ...claim, member: name, isNamed: true };
  if (member === undefined || (desired.Member && !name)) return { ...claim, member: member ?? {}, isPartial: true };
  return { ...claim, member: name ?? member };
}

/** One part as it lies in one read of its host. */
class Slot {
  readonly claim: Claim;
  private readonly hasMembers: boolean;
  private readonly whole: Json | undefined;

  constructor(
    private readonly rules: TypeRules,
    private readonly desired: Properties,
    private readonly host: Properties,
  ) {
    this.claim = claimOf(rules, desired);
    const { property } = this.claim;
    this.hasMembers = isList(rules, property);
    this.whole = property === rules.schema.tags ? tagList(tagsOf(own(host, property))) : own(host, property);
  }

  /** A member that cannot be told from its neighbours is never taken for this part's. */
  private readonly isMine = (member: Json): boolean =>
    !this.claim.isPartial && isClaimed(this.rules, this.claim, member);

  /** The host as it is, and as it would be with `value` in this place. */
  sidesWith(value: Json | undefined): Sides {
    const { property, field } = this.claim;
    const over = (live: Json | undefined, wanted: Json | undefined): Json | undefined => {
      if (field) return { ...objectOf(live), [field]: own(objectOf(wanted), field) };
      const except = asTexts(this.desired.Except);
      if (!isObject(live) || !isObject(wanted) || except.length === 0) return wanted;
      const declared = Object.keys(wanted).filter((name) => !except.includes(name));
      return { ...picked(wanted, declared), ...picked(live, except) };
    };
    const members = asList(this.whole);
    const placed = this.hasMembers
      ? [
          ...members.filter((member) => !this.isMine(member)),
          ...asList(value).map((wanted) => over(members.find(this.isMine), wanted) ?? null),
        ]
      : over(this.whole, value);
    return { desired: { [property]: placed }, live: this.host };
  }

  /** All else on the host is neither compared nor written. */
  get keep(): string[][] {
    return Object.keys(this.rules.properties)
      .filter((name) => name !== this.claim.property && !name.includes('.'))
      .map((name) => [name]);
  }

  /** What is declared, if the host's own rules find that it is there. Only they know every way that AWS spells it. */
  get value(): Json | undefined {
    const { property, field } = this.claim;
    const declared = own(this.desired, property);
    const { changes } = diff(this.rules, this.sidesWith(declared), { keep: this.keep });
    if (declared !== undefined && !changes.some(({ path }) => path[0] === property)) return declared;
    const shown = (live: Json): Json => (field ? { ...nameOfMember(live), ...picked(live, [field]) } : live);
    return this.hasMembers ? asList(this.whole).filter(this.isMine).map(shown) : this.whole && shown(this.whole);
  }
}

/** The provider for the parts of a first-class type. */
export function partProvider(host: ReadOnlyProvider): Provider {
  const rules = rulesOf(host);
  const names = Object.keys(rules.properties).filter((name) => !name.includes('.'));
  // What the part does not declare is the host's to watch.
  const inherited = Object.entries(rules.properties).map(([path, rule]) => [path, { ...rule, guarded: undefined }]);

  async function slotOf(aws: Aws, desired: Properties): Promise<Slot | undefined> {
    const property = asText(desired.Property);
    // Some reads leave out what is not declared.
    const declared = own(desired, property) ?? (isList(rules, property) ? asList(desired.Member) : {});
    const live = await host.read(aws, {
      id: asText(desired.Host),
      desired: { [property]: declared },
      whole: [property],
    });
    return live && new Slot(rules, desired, live);
  }

  return {
    type: partTypeOf(host.type),
    schema: {
      properties: { ...Object.fromEntries(names.map((name) => [name, placeOf(rules, name).shape])), ...LOCATORS },
      ...{ definitions: rules.schema.definitions, attributes: [], createOnly: ['Host', 'Property'], identifier: [] },
    },
    properties: {
      ...Object.fromEntries(inherited),
      ...Object.fromEntries(Object.keys(LOCATORS).map((name) => [name, { volatile: true }])),
    },
    actions: host.actions,
    settlesInMs: host.settlesInMs,
    global: host.global,
    lifecycleProperties: host.lifecycleProperties,
    whenDeleted: { ask: 'the resource that it is part of is gone' },
    links({ desired }) {
      const claim = claimOf(rules, desired);
      // A host leaves alone the tags that it does not declare.
      return [{ type: host.type, id: asText(desired.Host), ...(claim.property !== rules.schema.tags && { claim }) }];
    },

    async read(aws, { desired }) {
      const slot = await slotOf(aws, desired);
      return slot && { ...picked(desired, Object.keys(LOCATORS)), [slot.claim.property]: slot.value };
    },

    find: async () => undefined,

    async update(aws, _id, { target }, attempt) {
      const slot = await slotOf(aws, target);
      if (!slot) throw new UserError(`${asText(target.Host)} no longer exists.`);
      const sides = slot.sidesWith(own(target, slot.claim.property));
      // A value that is not declared goes away only if it once was.
      const previous = own(target, slot.claim.property) === undefined ? picked(sides.live, [slot.claim.property]) : {};
      const update = updateFor(rules, sides, { keep: slot.keep, previous });
      // Only the gate reaches this method, and so the host's.
      if (update.changes.length > 0) await (host as Provider).update(aws, asText(target.Host), update, attempt);
    },
  };
}
