import { type Block, type Field, type Fields, read, type Whole } from '../../catalog/terraform.ts';
import { placeOf } from '../../model/equivalence.ts';
import { asList, isObject, type Json, own, sortedSet, stableText } from '../../model/json.ts';
import { pathsWhere, ruleAt, type TypeRules } from '../../model/rules.ts';
import type { ResourceCode } from '../../model/terraform-code.ts';
import { objectOf } from '../../model/values.ts';
import { type Draft, rulesOfType } from '../draft.ts';
import { attributesBehind, fieldsOf, valueFrom } from './fields.ts';

// What an `ignore_changes` path stands for is found as a secret's reach is: by giving the attribute other values, and
// seeing what the type's table makes of them.

type Value = Json | undefined;

const PROBES: Json[] = [null, 'probe', 7, true, ['probe'], { probe: 'probe' }];

function withAttributeAt(value: Value, [step, ...rest]: string[], probe: Json): Json {
  if (step === undefined) return probe;
  if (/^\d+$/.test(step) && !isObject(value)) {
    const members = asList(value);
    return members.toSpliced(Number(step), 1, withAttributeAt(members[Number(step)], rest, probe));
  }
  return { ...objectOf(value), [step]: withAttributeAt(own(objectOf(value), step), rest, probe) };
}

const probed = (block: Block, path: string[], probe: Json): Block => objectOf(withAttributeAt(block, path, probe));

/** Where two values differ, as far as a change's path goes: up to a list, or to what has gone altogether. */
function differingPaths(before: Value, after: Value): string[][] {
  if (stableText(before) === stableText(after)) return [];
  if (!isObject(after) || !isObject(before ?? {})) return [[]];
  return Object.keys({ ...objectOf(before), ...after }).flatMap((key) =>
    differingPaths(own(objectOf(before), key), own(after, key)).map((path) => [key, ...path]),
  );
}

function pathsFrom(rules: TypeRules, property: string, field: Field, block: Block, ignored: string[]): string[][] {
  const value = valueFrom(rules, property, field, block);
  const paths = PROBES.flatMap((probe) =>
    differingPaths(value, valueFrom(rules, property, field, probed(block, ignored, probe))),
  );
  if (paths.length > 0) return paths;
  // No probe can stand for a nested block that is not there. A field that takes every attribute is given an empty one.
  const [attribute = ''] = ignored;
  const reads = attributesBehind(field, { ...block, probe: null });
  if (!reads.includes('probe')) return reads.includes(attribute) && stableText(block[attribute]) === '[]' ? [[]] : [];
  const filled = differingPaths(read(field, block), read(field, probed(block, ignored, [{}])));
  return filled.filter((path) => path.every((key) => /^[A-Z]/.test(key)));
}

export const ignoresAll = ({ ignores }: ResourceCode): boolean => ignores.some(({ length }) => length === 0);

const outermost = (paths: string[]): string[] =>
  sortedSet(paths).filter((path) => !paths.some((other) => path.startsWith(`${other}.`)));

/** The dotted paths of the properties that are made from these attributes. */
export function pathsIgnored(type: string, fields: Fields, block: Block, ignores: string[][]): string[] {
  const rules = rulesOfType(type);
  const { tags } = rules.schema;
  const paths = ignores.flatMap(([attribute, ...rest]) => {
    if (attribute === undefined) return [];
    if (/^tags(_all)?$/.test(attribute)) return tags && tags in fields ? [[tags, ...rest]] : [];
    return Object.entries(fields).flatMap(([property, field]) =>
      pathsFrom(rules, property, field, block, [attribute, ...rest]).map((path) => [property, ...path]),
    );
  });
  return outermost(paths.map((path) => path.join('.')));
}

/** The fields of a part's members that its `ignore_changes` names. With `all`, those that leave it the same member. */
export function fieldsIgnored(
  membersIn: (block: Block) => Json[],
  block: Block,
  code: ResourceCode,
  isSame: (one: Json, other: Json) => boolean,
): string[] {
  const members = membersIn(block);
  const ignores = ignoresAll(code) ? Object.keys(block).map((name) => [name]) : code.ignores;
  const fields = ignores.flatMap((path) =>
    PROBES.flatMap((probe) => {
      const others = membersIn(probed(block, path, probe));
      return members.flatMap((member, index) => {
        const other = others[index];
        if (!isObject(member) || !isObject(other) || (ignoresAll(code) && !isSame(member, other))) return [];
        return differingPaths(member, other).flatMap(([name]) => name ?? []);
      });
    }),
  );
  return sortedSet(fields);
}

/** With what only follows them, as a digest follows a function's code. */
function withFollowers(rules: TypeRules, paths: string[]): string[] {
  const properties = paths.map((path) => path.replace(/\..*/s, ''));
  const digests = properties.flatMap((property) => ruleAt(rules, property).digest ?? []);
  const moved = pathsWhere(rules, ({ movesWith }) => movesWith?.some((name) => properties.includes(name)));
  const onlyRead = moved.filter(([property = '']) => !own(rules.schema.properties, property));
  return outermost([...paths, ...digests, ...onlyRead.map((path) => path.join('.'))]);
}

/** What a resource's own `ignore_changes` comes to. */
export function ignoredOn(row: Whole, block: Block, code: ResourceCode): Pick<Draft, 'ignored' | 'unhealed'> {
  const [rules, fields] = [rulesOfType(row.type), fieldsOf(row)];
  const isAll = ignoresAll(code);
  const unread = Object.entries(row.standIns ?? {}).flatMap(([property, attributes]) =>
    isAll || code.ignores.some(([attribute = '']) => attributes.includes(attribute)) ? property : [],
  );
  const [ignored, unhealed] = [[...unread, ...pathsIgnored(row.type, fields, block, code.ignores)], [] as string[]];
  // `all` is about the block's own arguments. It does not vouch for access that someone adds beside them.
  for (const [property, field] of isAll ? Object.entries(fields) : []) {
    const attributes = attributesBehind(field, block);
    const { guarded } = ruleAt(rules, property);
    const isSet = attributes.some((name) => code.sets.includes(name));
    if (attributes.length === 0 || (!isSet && (guarded || Object.hasOwn(row.inline ?? {}, property)))) continue;
    const grantsMore = guarded && ['list', 'json'].includes(placeOf(rules, property).shape.kind);
    (grantsMore ? unhealed : ignored).push(property);
  }
  return { ignored: withFollowers(rules, ignored), unhealed };
}
