import { isObject, type Json, own } from './json.ts';

const keyOf = (member: Json): Json | undefined => (isObject(member) && 'Value' in member ? member.Key : undefined);

/**
 * A value with a rule's edit merged in: an object member by member, and a list of keys and values key by key. Anything
 * else is replaced, and null takes a member out.
 */
export function withEdit(value: Json | undefined, edit: Json | undefined): Json | undefined {
  if (Array.isArray(value) && Array.isArray(edit) && edit.length > 0 && edit.every(keyOf)) {
    const isNew = (member: Json): boolean => !value.some((other) => keyOf(other) === keyOf(member));
    return [
      ...value.map((member) => edit.find((other) => keyOf(other) === keyOf(member)) ?? member),
      ...edit.filter(isNew),
    ];
  }
  if (!isObject(value) || !isObject(edit)) return edit ?? undefined;
  return {
    ...value,
    ...Object.fromEntries(Object.keys(edit).map((key) => [key, withEdit(own(value, key), edit[key])])),
  };
}
