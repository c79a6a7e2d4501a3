import { type Block, type Field, read, type Value } from '../../catalog/terraform.ts';
import { TERRAFORM } from '../../import/terraform/dialect.ts';
import { fitProperty } from '../../import/values.ts';
import type { Change } from '../../model/change.ts';
import { differences, placeOf, sameMember } from '../../model/equivalence.ts';
import { asList, isObject, stableText } from '../../model/json.ts';
import { overlaps } from '../../model/paths.ts';
import type { TypeRules } from '../../model/rules.ts';
import { propose } from './propose.ts';

/** One property's value as it was deployed, and as it should be. */
export interface Move {
  rules: TypeRules;
  property: string;
  before: Value;
  after: Value;
  changes: Change[];
}

/** How one Terraform resource gives a property. */
export interface Source {
  field: Field;
  /** The paths that it has no attribute for, as its row lists them. */
  lacks?: string;
}

export interface Translation {
  before: Block;
  after: Block;
}

/** Where these attributes, as the import would read them, differ from a value. Nothing is taken to be filled in by AWS. */
function shortfall({ rules, property }: Move, field: Field, attributes: Block, value: Value): Change[] {
  const given = fitProperty(rules, property, read(field, attributes), TERRAFORM);
  const wanted = property === rules.schema.tags ? fitProperty(rules, property, value, TERRAFORM) : value;
  return differences(placeOf({ ...rules, isEarlierRead: true }, property), given, wanted);
}

function without(value: Value, [name, ...rest]: string[]): Value {
  if (name === undefined) return undefined;
  if (Array.isArray(value)) return value.map((member) => without(member, [name, ...rest]) ?? null);
  return isObject(value) && name in value ? { ...value, [name]: without(value[name], rest) } : value;
}

/** The attributes that would give as much of a value as can be given. `given` is what the source sets. */
export function attributesFor(
  { rules, property }: Pick<Move, 'rules' | 'property'>,
  { field, lacks = '' }: Source,
  value: Value,
  given: Block,
): Block {
  const paths = lacks.split(/\s+/).map((path) => path.split('.'));
  const rest = paths.filter(([first]) => first === property).reduce((left, [, ...path]) => without(left, path), value);
  return propose(field, placeOf(rules, property), rest, given);
}

/** The attributes of a new resource, if they give the whole of the value. */
export function translateWhole(move: Move, source: Source, value: Value): Block | undefined {
  const attributes = attributesFor(move, source, value, {});
  const isRight = Object.keys(attributes).length > 0 && shortfall(move, source.field, attributes, value).length === 0;
  return isRight ? attributes : undefined;
}

/** The attributes before and after, if they give what has changed. `given` is what the source sets. */
export function translate(move: Move, source: Source, given: Block): Translation | undefined {
  const place = placeOf(move.rules, move.property);
  const [before = {}, after = {}] = [move.before, move.after].map((value) => attributesFor(move, source, value, given));
  if (stableText(before) === stableText(after)) return undefined;
  // A mapping can depend on other attributes, such as a target group's protocol.
  const context = Object.fromEntries(Object.entries(given).filter(([name]) => !(name in before || name in after)));

  // A list may have members that no attribute gives, as long as they stay as they are.
  const isUnchanged = ({ path, missing, extra }: Change): boolean =>
    path.length === 1 &&
    missing?.length === 0 &&
    (extra ?? []).every((member) => asList(move.before).some((other) => sameMember(place, other, member)));
  const isMissed = (left: Change): boolean =>
    move.changes.some(({ path }) => overlaps(path, left.path)) && !isUnchanged(left);
  return shortfall(move, source.field, { ...context, ...after }, move.after).some(isMissed)
    ? undefined
    : { before, after };
}
