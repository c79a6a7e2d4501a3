import { type Block, type Field, type Fields, INEXPRESSIBLE, read, type Whole } from '../../catalog/terraform.ts';
import { type Json, own, stableText } from '../../model/json.ts';
import { ruleAt, type TypeRules } from '../../model/rules.ts';
import { type Draft, rulesOfType } from '../draft.ts';
import { fitProperty } from '../values.ts';
import { isUnknown, TERRAFORM } from './dialect.ts';
import type { Source } from './secrets.ts';

// One instance's attributes, as properties.

export const SENSITIVE = 'it is sensitive';

export function fieldsOf({ type, fields, inline, only }: Whole): Fields {
  const rules = rulesOfType(type);
  const named = Object.keys(only ? {} : rules.schema.properties)
    .filter((property) => Object.hasOwn(rules.properties, property) && !ruleAt(rules, property).writeOnly)
    .map((property) => [property, (block: Block) => TERRAFORM.memberOf(block, property)]);
  return { ...Object.fromEntries(named), ...fields, ...inline };
}

export const valueFrom = (rules: TypeRules, property: string, field: Field, block: Block): Json | undefined =>
  fitProperty(rules, property, read(field, block), TERRAFORM);

/** The attributes that a field is made from, of those that the state has. */
export function attributesBehind(field: Field, block: Block): string[] {
  const looked = new Set<string>();
  const get = (target: Block, name: string): Json | undefined => {
    if (Object.hasOwn(target, name)) looked.add(name);
    return target[name];
  };
  read(field, new Proxy(block, { get }));
  return [...looked];
}

function whyWithheld(
  rules: TypeRules,
  property: string,
  value: Json | undefined,
  other: Json | undefined,
): string | undefined {
  const text = stableText(value);
  if (ruleAt(rules, property).secret) return value === undefined ? undefined : 'it can hold secrets';
  if (value !== other && text !== stableText(other)) return SENSITIVE;
  const isInexpressible = value === INEXPRESSIBLE || text.includes('{{resolve:');
  return isInexpressible ? 'a template cannot express its value' : undefined;
}

/** Where the state has no attribute that a field is made from, nothing is known of the property. */
const isStated = (property: string, field: Field, block: Block): boolean =>
  attributesBehind(field, block).some((name) => own(block, name) !== null && !isUnknown(property, own(block, name)));

type Values = Pick<Draft, 'properties' | 'withheld' | 'unset'>;

export function valuesOf(type: string, fields: Fields, { plain, scrambled }: Source): Values {
  const rules = rulesOfType(type);
  const result: Values = { properties: {}, withheld: {}, unset: [] };
  for (const [property, field] of Object.entries(fields)) {
    const value = valueFrom(rules, property, field, plain);
    const other = plain === scrambled ? value : valueFrom(rules, property, field, scrambled);
    const reason = whyWithheld(rules, property, value, other);
    if (reason) result.withheld[property] = reason;
    else if (value !== undefined) result.properties[property] = value;
    else if (isStated(property, field, plain)) result.unset.push(property);
  }
  return result;
}
