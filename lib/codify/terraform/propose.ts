import {
  at,
  type Block,
  type Field,
  type Fields,
  isSet,
  type Recipe,
  read,
  recipeOf,
  type Value,
} from '../../catalog/terraform.ts';
import { attributesRead } from '../../catalog/terraform-trace.ts';
import { nameAt } from '../../drivers/terraform-attributes.ts';
import { TERRAFORM } from '../../import/terraform/dialect.ts';
import { fit } from '../../import/values.ts';
import { differences, memberPlace, type Place, placeInside } from '../../model/equivalence.ts';
import { asList, isObject, type Json, own, parseIfJson, stableText } from '../../model/json.ts';
import { ruleAt } from '../../model/rules.ts';
import { tagsOf } from '../../model/tags.ts';
import { asText, isOn, objectOf, objectsOf } from '../../model/values.ts';
import { merged, nestedAt } from './attributes.ts';
import { triedAttributes } from './trial.ts';

// A mapping, followed backwards. What comes out is only a proposal: the mapping itself says whether it is right.

/** `given` is what the source sets in the block that is being proposed for. Its spellings are preferred. */
export function propose(field: Field, place: Place, value: Value, given: Block): Block {
  if (field === null || value === undefined || value === null) return {};
  if (typeof field === 'string') return nestedAt(field, copied(place, value, at(given, field), field));
  if (typeof field === 'object') return membersOf(field, one(place), objectOf(parseIfJson(asList(value)[0])), given);
  const recipe = recipeOf(field);
  return recipe ? followed(recipe, field, place, value, given) : triedAttributes(field, place, value, given);
}

const one = (place: Place): Place => (place.shape.kind === 'list' ? memberPlace(place) : place);

const gives = (field: Field, place: Place, block: Block, value: Value): boolean =>
  differences(place, fit(place, read(field, block), TERRAFORM), value).length === 0;

function followed(recipe: Recipe, field: Field, place: Place, value: Json, given: Block): Block {
  switch (recipe.kind) {
    case 'hinted':
      return merged({}, recipe.back(value));
    case 'respelled':
      return recipe.respell(propose(recipe.field, place, value, given));
    case 'unless':
      return propose(recipe.path, place, value, given);
    case 'choice':
      return nestedAt(recipe.path, gives(field, place, nestedAt(recipe.path, true), value));
    case 'pairs': {
      const entries = objectsOf(value).map((pair) => [asText(pair[recipe.key]), pair.Value ?? '']);
      return nestedAt(recipe.path, Object.fromEntries(entries));
    }
    case 'blocks': {
      const { path, fields } = recipe;
      const inside = path === undefined ? given : objectsOf(at(given, path)).reduce(merged, {});
      const made = objectsOf(value).map((member) => blockOf(fields, one(place), member, inside));
      return path === undefined ? (made[0] ?? {}) : nestedAt(path, made.length > 0 ? made : undefined);
    }
    case 'when': {
      const inner = propose(recipe.field, place, value, given);
      const condition = at(given, recipe.path) ?? false;
      const isSwitch = typeof condition === 'boolean' && /enable|eventbridge/.test(recipe.path);
      if (!isSwitch || at(inner, recipe.path) !== undefined) return inner;
      const switched = [true, false].map((side) => merged(nestedAt(recipe.path, side), side ? inner : {}));
      return switched.find((block) => gives(field, place, block, value)) ?? inner;
    }
    case 'firstOf': {
      const isUsed = (side: Field): number => Number(attributesRead(side, {}).some((path) => isSet(at(given, path))));
      const sides = recipe.fields.toSorted((a, b) => isUsed(b) - isUsed(a));
      const all = sides.map((side) => propose(side, place, value, given));
      return all.find((block) => gives(field, place, block, value)) ?? all[0] ?? {};
    }
  }
}

const membersOf = (fields: Fields, place: Place, value: Block, given: Block): Block =>
  Object.entries(fields)
    .map(([name, field]) => propose(field, placeInside(place, name, value), own(value, name), given))
    .reduce(merged, {});

/** The attribute that a member is matched with by name: the source's own, if it has one. */
export function attributeFor(place: Place, given: Block): string {
  const names = Object.fromEntries(Object.keys(given).map((name) => [name, name]));
  return (TERRAFORM.memberOf(names, place.path.at(-1) ?? '') as string | undefined) ?? nameAt(place);
}

/** A block whose members are matched by name, but for those in `fields`. */
function blockOf(fields: Fields, place: Place, value: Block, given: Block): Block {
  const { rules, shape } = place;
  const known = shape.kind === 'object' ? own(rules.schema.definitions, shape.definition) : undefined;
  const names = Object.keys(value).filter(
    (name) => own(known, name) && !ruleAt(rules, placeInside(place, name).rulePath).writeOnly,
  );
  const named = names.map((name) => [name, attributeFor(placeInside(place, name), given)]);
  return membersOf({ ...Object.fromEntries(named), ...fields }, place, value, given);
}

/** A value for the attribute that holds it as it is. */
function copied(place: Place, value: Json, given: Value, attribute: string): Value {
  const { shape, rules, rulePath } = place;
  const isTags = rulePath === rules.schema.tags || (shape.kind === 'list' && place.path.at(-1) === 'Tags');
  if (isTags && /tags$/.test(attribute)) return tagsOf(value);
  switch (shape.kind) {
    case 'list': {
      const members = asList(value).map((member) => copied(memberPlace(place), member, given, attribute) ?? []);
      // An attachment has one `policy_arn` of a role's `ManagedPolicyArns`.
      const isSingular = /s$/.test(rulePath) && !attribute.endsWith('s');
      const isSingle = isSingular && members.length === 1 && typeof members[0] !== 'object';
      return isSingle && !Array.isArray(given) ? members[0] : members.flat();
    }
    case 'object':
      return [blockOf({}, place, objectOf(parseIfJson(asList(value)[0])), objectsOf(given).reduce(merged, {}))];
    case 'map':
      return objectOf(value);
    case 'number':
      return value === '' || Number.isNaN(Number(value)) ? value : Number(value);
    case 'boolean':
      return isOn(value);
    case 'json': {
      const document = parseIfJson(value);
      return typeof document === 'object' ? stableText(document) : document;
    }
    case 'string':
      return isObject(value) ? stableText(value) : value;
  }
}
