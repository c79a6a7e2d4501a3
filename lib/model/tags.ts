import { type Change, changeAt } from './change.ts';
import { asList, isObject, type Json, own, parseIfJson } from './json.ts';

export type Tags = Record<string, string>;

/** Tags as a map, from either of the forms that CloudFormation uses. */
export function tagsOf(value: Json | undefined): Tags {
  const parsed = parseIfJson(value);
  const pairs = isObject(parsed)
    ? Object.entries(parsed)
    : asList(parsed).flatMap((tag) => (isObject(tag) ? [[String(tag.Key), tag.Value] as const] : []));
  return Object.fromEntries(pairs.map(([key, text]) => [key, String(text ?? '')]));
}

export const tagList = (tags: Tags): { Key: string; Value: string }[] =>
  Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));

/** Only tags that are declared, or were by the previous bundle, count: the rest belong to other people. */
export function tagDifferences(property: string, desired: Tags, live: Tags, previous: Tags): Change[] {
  return Object.keys({ ...previous, ...desired })
    .filter((key) => !key.startsWith('aws:') && own(desired, key) !== own(live, key))
    .map((key) => changeAt([property, key], own(desired, key), own(live, key)));
}
