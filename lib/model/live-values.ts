import { type Change, propertyOf } from './change.ts';
import { effectiveSides, withActual } from './diff.ts';
import { isSamePath } from './differences.ts';
import { isObject, type Json, type Properties, parseIfJson, withValueAt } from './json.ts';
import { ruleAt, type Sides, type TypeRules } from './rules.ts';
import { tagList, tagsOf } from './tags.ts';

/**
 * What would have to be declared for the `taken` changes to be no drift, while the `left` ones still are. It holds the
 * top-level properties concerned, with null for one that is not there at all.
 */
export function liveValues(rules: TypeRules, { desired, live }: Sides, taken: Change[], left: Change[]): Properties {
  const declarable = (property: string): Json => {
    const within = (changes: Change[]): Change[] => changes.filter((change) => propertyOf(change) === property);
    if (property === rules.schema.tags) {
      const tags = tagsOf(
        within(taken).reduce(
          (all, { path, actual }) => withValueAt(all, path.slice(1), actual),
          tagsOf(desired[property]) as Properties,
        ),
      );
      return rules.schema.properties[property]?.kind === 'list' ? tagList(tags) : tags;
    }
    // A read can give it under another name than the one that it is declared and compared under.
    const read = live[property] ?? effectiveSides(rules, { desired, live }, {}).live[property];
    const value = read ?? ruleAt(rules, property).whenAbsent ?? null;
    return within(left).reduce<Json>((rest, change) => {
      const part = taken.find((other) => isSamePath(other, change));
      if (part) return withActual({ [property]: rest }, part)[property] ?? null;
      const parsed = parseIfJson(rest);
      return isObject(parsed) ? withValueAt(parsed, change.path.slice(1), change.desired) : rest;
    }, value);
  };
  const properties = taken.map(propertyOf);
  const replaced = Object.keys(desired).filter((name) => properties.includes(ruleAt(rules, name).memberOf ?? ''));
  return Object.fromEntries([
    ...properties.map((property) => [property, declarable(property)]),
    ...replaced.map((property) => [property, null]),
  ]);
}

/** `properties` with `values` in place of its own. A null value removes the property. */
export const overlaid = (properties: Properties, values: Properties): Properties =>
  Object.fromEntries(Object.entries({ ...properties, ...values }).filter(([, value]) => value !== null));
