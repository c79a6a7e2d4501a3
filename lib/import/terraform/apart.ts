import { type Block, type Part, read } from '../../catalog/terraform.ts';
import { providerOf } from '../../drivers/index.ts';
import { isList, nameOfMember, partTypeOf } from '../../drivers/part.ts';
import type { Claim } from '../../model/claims.ts';
import { asList, digestOf, isObject, type Json, type Properties, stableText } from '../../model/json.ts';
import { ruleAt, type TypeRules } from '../../model/rules.ts';
import type { ResourceCode } from '../../model/terraform-code.ts';
import { objectOf } from '../../model/values.ts';
import { type Draft, draftOf, keyOf, rulesOfType } from '../draft.ts';
import { hasSibling, siblingsFor } from '../siblings.ts';
import { SENSITIVE, valueFrom } from './fields.ts';
import { fieldsIgnored, ignoresAll, pathsIgnored } from './ignore-changes.ts';
import type { Source } from './secrets.ts';

// A split resource that is not folded into its host: the host is in another state, or only this piece is ignored.

export type Host = Pick<Draft, 'type' | 'id' | 'label'>;

/** What one split resource sets in one property of its host. */
export class Piece {
  private readonly rules: TypeRules;
  readonly hasMembers: boolean;
  /** The paths that its `ignore_changes` names: in a list, the fields of its members. */
  readonly ignored: string[];

  constructor(
    private readonly host: Host,
    private readonly row: Part,
    readonly property: string,
    private readonly source: Source,
    code: ResourceCode | undefined,
  ) {
    this.rules = rulesOfType(host.type);
    this.hasMembers = isList(this.rules, property);
    this.ignored = code?.ignores.length ? this.ignoredBy(code) : [];
  }

  private valueIn(block: Block): Json | undefined {
    return valueFrom(this.rules, this.property, this.row.fields[this.property] ?? null, block);
  }

  private nameOf(member: Json): string {
    return ruleAt(this.rules, this.property).key?.(member) ?? stableText(nameOfMember(member) ?? member);
  }

  private ignoredBy(code: ResourceCode): string[] {
    const { host, row, property, source } = this;
    const field = row.fields[property] ?? null;
    if (this.hasMembers) {
      const isSame = (one: Json, other: Json): boolean => this.nameOf(one) === this.nameOf(other);
      return fieldsIgnored((block) => asList(this.valueIn(block)), source.plain, code, isSame);
    }
    if (ignoresAll(code)) return [row.field ? `${property}.${row.field}` : property];
    return pathsIgnored(host.type, { [property]: field }, source.plain, code.ignores);
  }

  /** The resources that declare it. `whyWithheld` is given for a value that cannot be written down. */
  drafts(whyWithheld: string | undefined): Draft[] {
    const { host, row, property, source, ignored } = this;
    const value = this.valueIn(source.plain);
    const locators = { Field: row.field };
    if (!this.hasMembers) {
      if (whyWithheld) return [partOf(host, property, locators, { withheld: { [property]: whyWithheld } })];
      if (value !== undefined && hasSibling(host.type, property)) {
        const documentsIn = ({ properties }: Draft): string[] =>
          ignored.length > 0 ? Object.keys(properties).filter((name) => properties[name] === value) : [];
        return siblingsFor(host, property, value).map((draft) => ({ ...draft, ignored: documentsIn(draft) }));
      }
      // One that sets nothing, such as an empty notification, says that nothing is to be there.
      const isStated = read(row.fields[property] ?? null, source.plain) !== null;
      const rest = { ignored, unset: value === undefined ? [property] : [] };
      return isStated ? [partOf(host, property, { ...locators, [property]: value }, rest)] : [];
    }

    const hidden = asList(this.valueIn(source.scrambled));
    return asList(value).flatMap((member, index) => {
      const distinct = `${source.instance.address} ${index}`;
      if (whyWithheld) {
        // Where the reason is not a mark on some attribute, any field but the name may hold it.
        const known = whyWithheld === SENSITIVE ? inCommon(member, hidden[index]) : (nameOfMember(member) ?? {});
        return claiming(host, { property, member: without(known, ignored) }, distinct, whyWithheld);
      }
      const rest = without(member, ignored);
      if (this.nameOf(rest) !== this.nameOf(member)) return claiming(host, { property, member: rest }, distinct);
      const siblings = siblingsFor(host, property, member).map((draft) => ({ ...draft, ignored }));
      const properties = { ...locators, [property]: [member], Except: ignored.length > 0 ? ignored : undefined };
      const unchecked = ignored.length > 0 ? `ignore_changes names its ${ignored.join(', ')}` : undefined;
      return siblings.length > 0 ? siblings : partOf(host, property, properties, { unchecked }, this.nameOf(member));
    });
  }
}

const without = (member: Json, fields: string[]): Json =>
  isObject(member) ? Object.fromEntries(Object.entries(member).filter(([name]) => !fields.includes(name))) : member;

/** The fields that no secret has gone into. */
export const inCommon = (plain: Json | undefined, scrambled: Json | undefined): Json =>
  Object.fromEntries(
    Object.entries(objectOf(plain)).filter(
      ([name, value]) => stableText(value) === stableText(objectOf(scrambled)[name]),
    ),
  );

function partOf(host: Host, property: string, properties: Properties, rest: Partial<Draft>, member?: string): Draft {
  const Host = providerOf(host.type)?.identify?.(host.id, {}) ?? host.id;
  const hostId = keyOf({ type: host.type, id: Host }).slice(host.type.length + 1);
  return draftOf({
    type: partTypeOf(host.type),
    id: [hostId, property, member && digestOf(member).slice(0, 12)].filter(Boolean).join('#'),
    label: host.label,
    properties: JSON.parse(JSON.stringify({ Host, Property: property, ...properties })),
    ...rest,
  });
}

/** A part that keeps its host from healing away what it cannot spell out. With a name, it can be watched by digest. */
export function claiming(host: Host, { property, member }: Claim, distinct: string, whyWithheld?: string): Draft {
  const name = nameOfMember(member);
  const withheld = whyWithheld ? { [property]: whyWithheld } : {};
  const cause = whyWithheld ?? 'ignore_changes names what tells it from others';
  const unchecked =
    member === undefined || (name && whyWithheld) ? undefined : `${cause}, so it is only kept on its host`;
  return partOf(
    host,
    property,
    { Member: name ?? member },
    { withheld, unchecked },
    name ? stableText(name) : distinct,
  );
}
