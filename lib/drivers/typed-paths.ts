import { placeInside, placeOf } from '../model/equivalence.ts';
import { UserError } from '../model/errors.ts';
import { own, sortedSet } from '../model/json.ts';
import type { Origin } from '../model/origin.ts';
import { isReadOnly, type Place, ruleAt, type TypeRules } from '../model/rules.ts';
import { didYouMean } from '../model/suggest.ts';
import { rulesOfHost } from './index.ts';
import { namesOf } from './names.ts';

// From a path as a person types it to the paths that changes have. One that matched nothing would hold nothing.

const inAnyCase = (typed: string, names: string[]): string | undefined =>
  names.find((name) => name === typed) ?? names.find((name) => name.toLowerCase() === typed.toLowerCase());

const settingsIn = (rules: TypeRules): string[] =>
  sortedSet(Object.keys({ ...rules.schema.properties, ...rules.properties })).filter(
    (name) => !name.includes('.') && !isReadOnly(rules, name),
  );

function inside(place: Place, [key, ...rest]: string[]): string[] {
  const { rules, shape, path } = place;
  if (key === undefined) return path;
  // The keys of a map or a document are the user's own.
  if (path[0] === rules.schema.tags || shape.kind === 'map' || shape.kind === 'json') return [...path, key, ...rest];
  if (shape.kind !== 'object') throw new UserError(`${path.join('.')} can only be held whole.`);
  const fields = Object.keys(own(rules.schema.definitions, shape.definition) ?? {});
  const field = inAnyCase(key, fields);
  if (!field) throw new UserError(`${path.join('.')} has no ${key}${didYouMean(key, fields) || '.'}`);
  return inside(placeInside(place, field), rest);
}

/** It takes CloudFormation's names in any letter case, and the attributes of a resource that Terraform deploys. */
export function pathsTyped(type: string, origin: Origin | undefined, typed: string): string[] {
  const rules = rulesOfHost(type);
  const names = settingsIn(rules);
  const { attributes = [] } = namesOf(
    type,
    origin,
    names.map((name) => [name]),
  );
  const byAttribute = attributes.filter(({ attribute, inline }) => [attribute, inline].includes(typed));
  if (byAttribute.length > 0) return byAttribute.flatMap(({ path: [name = ''] }) => comparedAs(rules, name));

  const [first = '', ...rest] = typed.replace(/^Properties\./, '').split('.');
  const property = inAnyCase(first, names);
  if (!property) {
    const meant = names.filter((name) => first.length > 2 && name.toLowerCase().includes(first.toLowerCase()));
    const advice = didYouMean(first, names) || `. Name one of ${(meant.length > 0 ? meant : names).join(', ')}.`;
    throw new UserError(`${type} has no property ${first}${advice}`);
  }
  return rest.length > 0 ? [inside(placeOf(rules, property), rest).join('.')] : comparedAs(rules, property);
}

/** A change to some properties shows under another name, as one to a function's code does by its digest. */
function comparedAs(rules: TypeRules, property: string): string[] {
  const { digest, memberOf } = ruleAt(rules, property);
  return [property, digest, memberOf].filter((name) => name !== undefined);
}
