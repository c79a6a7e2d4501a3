import type { Field, Part, Whole } from '../catalog/terraform.ts';
import { traceField } from '../catalog/terraform-trace.ts';
import { type Place, placeInside, placeOf } from '../model/equivalence.ts';
import { asList, own } from '../model/json.ts';
import { terraformTypeOf } from '../model/origin.ts';
import { ruleAt, startsWith, type TypeRules } from '../model/rules.ts';
import { firstClassProvider, firstClassProviders, rulesOf } from './index.ts';
import { hostTypeOf } from './part.ts';

// The Terraform mappings, read backwards: from a property to the attribute that it is imported from.

export interface Attribute {
  /** The type of the Terraform resource that has it. */
  resourceType: string;
  /** Dotted, through nested blocks. Empty where it is the resource as a whole, as for a rule of a security group. */
  attribute: string;
  /** The rest of the property's path, which the attribute does not account for: a map's key, or a place in a document. */
  inside: string[];
  /** The attribute holds the property's value as it is. Otherwise that is worked out, as `Enabled` is from `true`. */
  isCopy: boolean;
}

export interface TerraformAttribute extends Attribute {
  /** Undefined where several parts set the property between them, and where the state has no `resourceType` for it. */
  address?: string;
  /** With no `address`, the parts that set it. If there are none, a new `resourceType` would. */
  parts: string[];
  /** With no part, the attribute of the resource itself that can set it too. The state does not say whether it does. */
  inline?: Attribute;
}

const snakeCase = (name: string): string =>
  name
    .replace(/[MG]iB|VCpu|GraphQL/g, (word) => word[0] + word.slice(1).toLowerCase())
    .replace(/([a-z0-9])([A-Z])/g, '$1_$2')
    .replace(/([A-Z])([A-Z][a-z]{2})/g, '$1_$2')
    .toLowerCase();

/** Terraform names a block that repeats in the singular: `cors_rule` for `CorsRules`. */
export function nameAt({ path, shape }: Place): string {
  const name = snakeCase(path.at(-1) ?? '');
  return shape.kind === 'list' && shape.of.kind === 'object' && name !== 'tags' ? name.replace(/s$/, '') : name;
}

function attributeOf(rules: TypeRules, resourceType: string, field: Field, path: string[]): Attribute | undefined {
  const [property = '', ...members] = path;
  const traced = traceField(field, members);
  if (!traced) return undefined;
  const { attribute, isCopy } = traced;
  const inside = members.slice(traced.depth);
  let place = members.slice(0, traced.depth).reduce((at, key) => placeInside(at, key), placeOf(rules, property));
  while (isCopy && property !== rules.schema.tags && place.shape.kind === 'object') {
    const [member] = inside;
    if (!member || !own(rules.schema.definitions[place.shape.definition], member)) break;
    place = placeInside(place, inside.shift() ?? '');
    attribute.push(nameAt(place));
  }
  return { resourceType, attribute: attribute.join('.'), inside, isCopy };
}

const isLacking = ({ lacks }: Whole | Part, path: string[]): boolean =>
  lacks?.split(/\s+/).some((lacking) => startsWith(path, lacking.split('.'))) ?? false;

const rowsWhere = <Row extends Whole | Part>(fits: (row: Whole | Part) => row is Row): [string, Row][] =>
  firstClassProviders
    .flatMap(({ terraform = {} }) => Object.entries(terraform))
    .flatMap(([name, rows]) =>
      (typeof rows === 'string' ? [] : asList(rows).filter(fits)).map((row): [string, Row] => [name, row]),
    );

const known = new Map<string, { wholes: [string, Whole][]; parts: [string, Part][] }>();

export function rowsOf(type: string): { wholes: [string, Whole][]; parts: [string, Part][] } {
  const rows = known.get(type) ?? {
    wholes: rowsWhere((row): row is Whole => 'type' in row && row.type === type),
    // A type that serves this one purpose is the one to suggest.
    parts: rowsWhere((row): row is Part => 'of' in row && asList(row.of).includes(type)).sort(
      ([, a], [, b]) => Number(Boolean(a.when)) - Number(Boolean(b.when)),
    ),
  };
  known.set(type, rows);
  return rows;
}

/** As the import does, for a property that the row does not mention. One that only reads have is Setpoint's own name. */
export const byName = (rules: TypeRules, { only }: Whole, property: string): Field =>
  !only &&
  own(rules.schema.properties, property) &&
  own(rules.properties, property) &&
  !ruleAt(rules, property).writeOnly
    ? nameAt(placeOf(rules, property))
    : null;

/**
 * Where in Terraform a property of a resource comes from, or undefined if that cannot be told. `addresses` are those of
 * its origin: its own, and then its parts'.
 */
export function terraformAttribute(type: string, addresses: string[], path: string[]): TerraformAttribute | undefined {
  const [host, [property = ''], [address = '', ...others]] = [hostTypeOf(type), path, addresses];
  const provider = firstClassProvider(host ?? type);
  const rules = provider && rulesOf(provider);
  if (!rules || (!own(rules.schema.properties, property) && !own(rules.properties, property))) return undefined;
  const { wholes, parts } = rowsOf(host ?? type);
  if (host) {
    const [name = '', part] =
      parts.find(([it, { fields }]) => it === terraformTypeOf(address) && property in fields) ?? [];
    const found = part && attributeOf(rules, name, own(part.fields, property) ?? null, path);
    return found && { ...found, address, parts: [] };
  }
  const [ownType = '', whole] = wholes.find(([name]) => name === terraformTypeOf(address)) ?? [];
  if (!whole) return undefined;

  const splits = parts.flatMap(
    ([name, part]) =>
      attributeOf(rules, name, isLacking(part, path) ? null : (own(part.fields, property) ?? null), path) ?? [],
  );
  const splitOf = (part: string): Attribute | undefined =>
    splits.find(({ resourceType }) => resourceType === terraformTypeOf(part));
  const setters = others.filter(splitOf);
  const stated = own(whole.fields, property);
  const isOwn = stated !== undefined || splits.length === 0 || property === rules.schema.tags;
  const inlineField = own(whole.inline, property);
  const field = stated !== undefined ? stated : (inlineField ?? (isOwn ? byName(rules, whole, property) : null));
  const ofItself = isLacking(whole, path) ? undefined : attributeOf(rules, ownType, field, path);

  const [setter] = setters;
  const split = setter ? splitOf(setter) : splits[0];
  if (ofItself && isOwn && !setter) return { ...ofItself, address, parts: [] };
  if (!split) return undefined;
  // What the resource itself says is joined with what its parts say, unless it is only filled in by a refresh.
  const all = setter && ofItself && isOwn ? [address, ...setters] : setters;
  if (all.length === 1) return { ...split, address: setter, parts: [] };
  return { ...split, parts: all, ...(!setter && ofItself && { inline: ofItself }) };
}
