import { type Change, changeAt } from './change.ts';
import { asList, isObject, type Json, type JsonObject, own, parseIfJson } from './json.ts';

export type Tags = Record<string, string>;

/** The names of a tag's two members. Nearly every type has `Key` and `Value`, a few `TagKey` or `key`. */
export function pairNames(members: readonly string[]): { key?: string; value?: string } {
  return {
    key: members.find((name) => /^(tag)?key$/i.test(name)),
    value: members.find((name) => /^(tag)?value$/i.test(name)),
  };
}

function pairOf(tag: JsonObject): [string, Json | undefined] {
  const { key = 'Key', value = 'Value' } = pairNames(Object.keys(tag));
  return [String(tag[key]), tag[value]];
}

/** Tags as a map, from either of the forms that CloudFormation uses. */
export function tagsOf(value: Json | undefined): Tags {
  const parsed = parseIfJson(value);
  const pairs = isObject(parsed) ? Object.entries(parsed) : asList(parsed).filter(isObject).map(pairOf);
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
