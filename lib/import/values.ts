import { numberIn } from '../bundle/template/conform.ts';
import { defaultPolicy } from '../drivers/kms/key-policy.ts';
import { INTENT_TAG } from '../drivers/shared/tags.ts';
import { isDefaultPolicy } from '../drivers/sns/default-policy.ts';
import { lacksDefault } from '../model/bundle-diff.ts';
import { diff } from '../model/diff.ts';
import { memberPlace, type Place, placeInside, placeOf, sameDocument } from '../model/equivalence.ts';
import { asList, isObject, type Json, type JsonObject, own, type Properties, parseIfJson } from '../model/json.ts';
import { ruleAt, type TypeRules } from '../model/rules.ts';
import type { Shape } from '../model/schema.ts';
import { tagList, tagsOf } from '../model/tags.ts';
import { objectsOf } from '../model/values.ts';
import type { Draft } from './draft.ts';

// From values as a state or a read has them to values as a person would write them in a template.

type Value = Json | undefined;

/** How a source of values differs from a template. */
export interface Dialect {
  memberOf(object: JsonObject, name: string): Value;
  /** Whether this is only the source's way of saying that a member is not set. */
  isUnset(path: string, value: Json): boolean;
  /** Whether a value that would go without saying, such as `false` or an empty text, is to be written all the same. */
  isMeant?(place: Place, value: Json): boolean;
}

export const AS_READ: Dialect = { memberOf: own, isUnset: () => false };

const unlessEmpty = <T extends object>(value: T): T | undefined => (Object.keys(value).length > 0 ? value : undefined);

/** Some attributes hold their numbers and switches as text. */
function typed({ kind }: Shape, value: Value): Value {
  if (typeof value !== 'string') return value;
  if (kind === 'number') return numberIn(value) ?? value;
  return kind === 'boolean' && /^(true|false)$/.test(value) ? value === 'true' : value;
}

/** Where an empty text is not the same as none. */
const MEANS_EVERYTHING = /^ReplicationConfiguration\.Rules\.(Filter\.)?Prefix$/;

/** A value in the shape that its schema gives, without blanks and without members that the schema lacks. */
export function fit(place: Place, given: Value, dialect: Dialect): Value {
  const { shape, rules } = place;
  if (shape.kind === 'list') {
    const members = asList(given).map((member) => fit(memberPlace(place), member, dialect));
    return unlessEmpty(members.filter((member) => member !== undefined));
  }
  const value = typed(shape, Array.isArray(given) && shape.kind !== 'json' ? given[0] : given);
  if (value === '') return MEANS_EVERYTHING.test(place.rulePath) || dialect.isMeant?.(place, value) ? value : undefined;
  if (value === undefined || value === null || dialect.isUnset(place.rulePath, value)) return undefined;
  if (shape.kind === 'string') return isObject(value) ? (shape.allowed ? undefined : JSON.stringify(value)) : value;
  const parsed = parseIfJson(value);
  if (!isObject(parsed)) return parsed;
  if (shape.kind !== 'object') return unlessEmpty(parsed);

  const fields = own(rules.schema.definitions, shape.definition) ?? {};
  if (Object.keys(fields).length === 0) return unlessEmpty(parsed);
  const areSwitches = Object.values(fields).every(({ kind }) => kind === 'boolean');
  const members = Object.entries(fields).flatMap(([name, field]) => {
    // A provider may compare as a document what a template must give as text.
    const inside = { ...placeInside(place, name), shape: field };
    const { default: usual = false, writeOnly } = ruleAt(rules, inside.rulePath);
    const member = fit(inside, dialect.memberOf(parsed, name), dialect);
    const goesWithoutSaying =
      member === usual &&
      !field.required &&
      !areSwitches &&
      name !== 'PointInTimeRecoveryEnabled' &&
      !dialect.isMeant?.(inside, usual);
    return member === undefined || writeOnly || goesWithoutSaying ? [] : [[name, member]];
  });
  return unlessEmpty(Object.fromEntries(members));
}

export function fitProperty(rules: TypeRules, property: string, value: Value, dialect: Dialect): Value {
  const place = placeOf(rules, property);
  const shape = own(rules.schema.properties, property) ?? place.shape;
  if (property !== rules.schema.tags) return fit({ ...place, shape }, value, dialect);
  const pairs = Object.entries(tagsOf(value)).filter(([key]) => !key.startsWith('aws:') && key !== INTENT_TAG);
  const tags = Object.fromEntries(pairs.sort(([a], [b]) => (a < b ? -1 : 1)));
  if (shape.kind !== 'list') return unlessEmpty(tags);
  // An Auto Scaling group's tags also say whether its instances get them.
  const given = Array.isArray(value) ? objectsOf(fit({ ...place, shape }, value, dialect)) : [];
  return unlessEmpty(tagList(tags).map((tag) => ({ ...given.find(({ Key }) => Key === tag.Key), ...tag })));
}

/** The policies that AWS writes for a resource that is given none. */
const DEFAULT_POLICIES: Record<string, (policy: Value, arn: string) => boolean> = {
  'AWS::SNS::Topic.Policy': isDefaultPolicy,
  'AWS::KMS::Key.KeyPolicy': (policy, arn) => {
    const [, partition, , , account = ''] = arn.split(':');
    return sameDocument(policy, defaultPolicy(account, partition));
  },
};

/** Whether a template that left this property out would get the same resource. */
export function isAtDefault(rules: TypeRules, { type, arn = '', properties }: Draft, property: string): boolean {
  const { [property]: value, ...others } = properties;
  const isDefault = DEFAULT_POLICIES[`${type}.${property}`];
  if (isDefault) return isDefault(value, arn);
  const { filled, guarded } = ruleAt(rules, property);
  // An egress rule that allows everything is tolerated undeclared, but only a declared one is put back.
  const isAccessList = guarded === true && Array.isArray(value);
  if (filled || isAccessList || rules.schema.properties[property]?.required) return false;
  // Where members' defaults are not known, no diff would miss an object that is left out.
  if (isObject(value) && lacksDefault(rules, property)) return false;
  const live: Properties = properties;
  const { changes } = diff(rules, { desired: others, live }, { previous: { [property]: value } });
  return !changes.some(({ path }) => path[0] === property);
}
