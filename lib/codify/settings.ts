import { type Json, own, type Properties, parseIfJson, valueAt, withValueAt } from '../model/json.ts';
import { withLiveAt } from '../model/paths.ts';
import type { TypeRules } from '../model/rules.ts';
import { tagList, tagsOf } from '../model/tags.ts';

/** The value at a change's path, which can lead to one tag, or into JSON text. */
export function settingAt(
  { schema }: TypeRules,
  properties: Properties,
  [property = '', ...path]: string[],
): Json | undefined {
  const value = own(properties, property) ?? undefined;
  if (property === schema.tags && path.length > 0) return valueAt(tagsOf(value), path);
  return path.reduce((parent, key) => valueAt(parseIfJson(parent), [key]) ?? undefined, value);
}

/** A copy with `value` at a change's path. Undefined removes what is there. */
export function withSetting(
  { schema }: TypeRules,
  properties: Properties,
  path: string[],
  value: Json | undefined,
): Properties {
  const [property = '', ...rest] = path;
  const old = own(properties, property);
  if (property !== schema.tags || rest.length === 0) {
    return withValueAt(
      properties,
      [property],
      withLiveAt(old, rest.length > 0 ? withValueAt({}, rest, value) : value, rest),
    );
  }
  const tags = tagsOf(withValueAt(tagsOf(old), rest, value));
  return { ...properties, [property]: schema.properties[property]?.kind === 'list' ? tagList(tags) : tags };
}
