import { asList, type Json, own, type Properties, valueAt } from '../../model/json.ts';
import { NO_SCHEMA, type PropertyRule, type PropertyRules, type Sides, type TypeRules } from '../../model/rules.ts';
import type { Fields, Schema } from '../../model/schema.ts';
import { ANY_CASE } from '../../model/values.ts';
import { correctionsOf } from '../corrections/index.ts';
import { schemaOf } from '../schemas.ts';
import { readsAsAnywhere } from '../spellings/index.ts';
import { byTransforms } from '../spellings/transforms.ts';
import { fieldsIn, rulesByName } from './by-name.ts';
import { meansUnset } from './unset.ts';

type Entry = [path: string, rule: PropertyRule];

const SET_BY_AWS: PropertyRule = { filled: true, volatile: true };

/** What identifies a member of an attribute list. */
export const keyOf = (member: Json): string =>
  ['Key', 'Name', 'Namespace', 'OptionName'].map((name) => valueAt(member, [name])).join();

function withDeclaredAttributes(lists: string[], { desired, live }: Sides): Sides {
  const declaredIn = (list: string): Json[] =>
    asList(live[list]).filter((member) => asList(desired[list]).some((wanted) => keyOf(wanted) === keyOf(member)));
  const narrowed: Properties = Object.fromEntries(lists.map((list) => [list, declaredIn(list)]));
  return { desired, live: { ...live, ...narrowed } };
}

/** A schema's pointer says nothing of the maps on its way, where a rule's path has a `*` for the key. */
function throughMaps(schema: Schema, [name = '', ...rest]: string[], fields: Fields | undefined): string {
  if (rest.length === 0) return name;
  const shape = own(fields, name);
  const inner = fieldsIn(schema, shape);
  return `${name}${inner && shape?.kind === 'map' ? '.*' : ''}.${throughMaps(schema, rest, inner)}`;
}

const orMayReplace =
  (harm: PropertyRule['harm']): PropertyRule['harm'] =>
  (desired, actual) =>
    harm?.(desired, actual) ?? 'AWS can change this in place only in some cases';

/** How a type is compared, going by what AWS publishes, with our corrections on top. */
export function publishedRules(type: string): TypeRules {
  const published = schemaOf(type);
  if (!published) return { schema: NO_SCHEMA, properties: {}, unknownDefaults: true };
  const { readOnly, verbs, attributeLists } = published;
  const declarable = Object.entries(published.properties).filter(([name]) => !readOnly.includes(name));
  const isImmutable = verbs.length > 0 && !verbs.includes('update');
  const rules = rulesByName({
    ...published,
    properties: Object.fromEntries(declarable),
    attributes: [...new Set([...published.attributes, ...readOnly])],
    ...(isImmutable && { createOnly: declarable.map(([name]) => name) }),
  });
  const properties: PropertyRules = { ...rules.properties };
  const entries: Entry[] = [
    ...Object.entries(published.defaults).map(([path, value]): Entry => [path, { default: value }]),
    ...(published.onByDefault ?? []).map((path): Entry => [path, { onByDefault: true }]),
    ...published.ordered.map((path): Entry => [path, { ordered: true }]),
    ...Object.entries(published.transforms).map(([path, texts]): Entry => [path, { readsAs: byTransforms(texts) }]),
    ...published.caseless.map((path): Entry => [path, ANY_CASE]),
    ...published.secrets
      .filter((path) => !published.writeOnly.includes(path))
      .map((path): Entry => [path, { unreadWhenAbsent: true }]),
    ...published.writeOnly.map((path): Entry => [path, { writeOnly: true }]),
    // What AWS sets is no drift, whatever default the schema gives it.
    ...readOnly
      .filter((path) => path.includes('.'))
      .map((path): Entry => [throughMaps(published, path.split('.'), published.properties), SET_BY_AWS]),
    ...attributeLists.map((path): Entry => [path, { settingKey: keyOf }]),
    ...published.setByAws.map((path): Entry => [path, { volatile: true }]),
    ...Object.entries(correctionsOf(type, published)),
  ];
  const add = (path: string, rule: PropertyRule): void => {
    if (Object.hasOwn(rules.schema.properties, propertyIn(path))) properties[path] = { ...properties[path], ...rule };
  };
  for (const [path, rule] of entries) add(path, rule);
  // Last, so that no correction takes this question away.
  for (const path of published.conditionalCreateOnly) add(path, { harm: orMayReplace(properties[path]?.harm) });
  return {
    ...rules,
    properties,
    readsAs: readsAsAnywhere,
    meansUnset,
    adjust: (sides) => withDeclaredAttributes(attributeLists, sides),
  };
}

/** What a provider says of its type. */
type OwnRules = { type: string } & Pick<TypeRules, 'properties'> & Partial<TypeRules>;

const propertyIn = (path: string): string => path.replace(/\..*/, '');

/**
 * The published rules with a type's own on top, for the top-level properties that it lists. A member that its own rule
 * sets to undefined, as in `{ writeOnly: undefined }`, is taken away.
 */
function overPublished(given: OwnRules): TypeRules {
  const { schema, properties, adjust, readsAs } = publishedRules(given.type);
  const inherited = Object.keys(properties).filter((path) => Object.hasOwn(given.properties, propertyIn(path)));
  const paths = [...new Set([...Object.keys(given.properties), ...inherited])];
  return {
    schema: given.schema ?? schema,
    properties: Object.fromEntries(paths.map((path) => [path, { ...properties[path], ...given.properties[path] }])),
    adjust(sides, claims, baseline) {
      const adjusted = given.adjust?.(sides, claims, baseline) ?? sides;
      return adjust?.(adjusted, claims, baseline) ?? adjusted;
    },
    readsAs,
    meansUnset,
    unknownDefaults: true,
  };
}

const known = new WeakMap<OwnRules, TypeRules>();

/** The rules that a type is compared by. One that knows all its defaults has only its own. */
export function rulesOf(given: OwnRules): TypeRules {
  const { type, schema, properties, adjust, unknownDefaults } = given;
  const rules =
    known.get(given) ??
    (unknownDefaults ? overPublished(given) : { schema: schema ?? schemaOf(type) ?? NO_SCHEMA, properties, adjust });
  known.set(given, rules);
  return rules;
}
