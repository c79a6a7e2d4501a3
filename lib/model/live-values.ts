import { type Change, propertyOf } from './change.ts';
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
    const value = live[property] ?? ruleAt(rules, property).whenAbsent ?? null;
    return within(left).reduce<Json>((rest, change) => {
      const parsed = parseIfJson(rest);
      return isObject(parsed) ? withValueAt(parsed, change.path.slice(1), change.desired) : rest;
    }, value);
  };
  return Object.fromEntries(taken.map(propertyOf).map((property) => [property, declarable(property)]));
}

/** `properties` with `values` in place of its own. A null value removes the property. */
export const overlaid = (properties: Properties, values: Properties): Properties =>
  Object.fromEntries(Object.entries({ ...properties, ...values }).filter(([, value]) => value !== null));
