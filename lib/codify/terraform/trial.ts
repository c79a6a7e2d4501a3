import { type Block, type Field, read, type Value } from '../../catalog/terraform.ts';
import { attributesRead } from '../../catalog/terraform-trace.ts';
import type { Place } from '../../model/equivalence.ts';
import { asList, isObject, type Json, own, sortedSet } from '../../model/json.ts';
import { meaningOf, merged, nestedAt } from './attributes.ts';

// A function says nothing of how it works, so each attribute that it reads is tried with each value that is wanted.

const isPair = (value: Json): boolean => isObject(value) && 'Key' in value && 'Value' in value;

/** What a value states, each with the path to it. */
function factsOf(value: Value, path = ''): [string, Json][] {
  if (value === undefined || value === null || value === '') return [];
  if (isObject(value)) return Object.entries(value).flatMap(([name, inner]) => factsOf(inner, `${path}.${name}`));
  if (!Array.isArray(value) || !value.some(isObject)) return [[path, value]];
  return value.flatMap((member) =>
    isObject(member) && isPair(member) ? factsOf(member.Value, `${path}.${member.Key}`) : factsOf(member, path),
  );
}

/** Terraform turns a number into text where it needs text. */
function spellings(value: Json): Json[] {
  if (Array.isArray(value)) return [value, value.map((text) => String(text).replace(/^"(.*)"$/s, '$1'))];
  return [typeof value === 'string' && /^(0|[1-9]\d{0,8})$/.test(value) ? Number(value) : value];
}

export function triedAttributes(field: Field, place: Place, value: Json, given: Block): Block {
  const facts = factsOf(place.shape.kind === 'list' ? asList(value) : value);
  const textOf = ([path, fact]: [string, Json]): string => `${path} ${meaningOf(fact)}`;
  const wanted = new Set(facts.map(textOf));
  const scoreOf = (block: Block): number => factsOf(read(field, block)).filter((it) => wanted.has(textOf(it))).length;
  const values = [true, false, ...sortedSet(facts.flatMap(([, fact]) => spellings(fact)))];

  const paths = attributesRead(field, given).filter((path) => path !== 'id');
  // Of two attributes that can give one value, the source's own comes first.
  const isUsed = (path: string): number => Number(own(given, path.split('.')[0] ?? '') !== undefined);
  const context = Object.fromEntries(Object.entries(given).filter(([, it]) => !asList(it).some(isObject)));
  let found: Block = {};
  for (const path of paths.toSorted((a, b) => isUsed(b) - isUsed(a))) {
    const { [path]: _present, ...others } = context;
    const base = merged(others, found);
    const [without, asItIs] = [scoreOf(base), scoreOf(merged(context, found))];
    const scores = values.map((it) => scoreOf(merged(base, nestedAt(path, it))));
    const best = scores.reduce((most, score) => Math.max(most, score));
    if (best > without && best >= asItIs) found = merged(found, nestedAt(path, values[scores.indexOf(best)]));
  }
  return found;
}
