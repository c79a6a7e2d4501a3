import { asList, isObject, type Json, type JsonObject, own } from '../model/json.ts';
import { asText, objectsOf } from '../model/values.ts';

// How a Terraform resource's attributes become a type's properties.

/** A resource's attributes, or one of its nested blocks. */
export type Block = JsonObject;

export type Value = Json | undefined;

/** Where a value comes from: a dotted path of attributes, a function, or members that each say so. `null` is nowhere. */
export type Field = string | null | ((block: Block) => Value) | Fields;

export interface Fields {
  [name: string]: Field;
}

/** For a value that a template has no way to declare. */
export const INEXPRESSIBLE = '\0inexpressible';

/** Terraform stores a single nested block as a list of one. */
export const at = (block: Block, path: string): Value =>
  path.split('.').reduce<Value>((parent, key) => own(objectsOf(parent)[0], key), block);

export function read(field: Field, block: Block): Value {
  if (field === null) return null;
  if (typeof field === 'string') return at(block, field) ?? null;
  if (typeof field === 'function') return field(block) ?? null;
  return Object.fromEntries(Object.entries(field).map(([name, member]) => [name, read(member, block)]));
}

export const isSet = (value: Value): boolean =>
  Boolean(value) && (typeof value !== 'object' || Object.keys(value ?? {}).length > 0);

/** How a function was put together. Codify follows it backwards, from a value to the attributes that would give it. */
export type Recipe =
  | { kind: 'blocks'; path?: string; fields: Fields }
  | { kind: 'when'; path: string; field: Field }
  | { kind: 'firstOf'; fields: Field[] }
  | { kind: 'choice'; path: string }
  | { kind: 'pairs'; path: string; key: string }
  | { kind: 'unless'; path: string }
  | { kind: 'respelled'; field: Field; respell: (attributes: Block) => Block }
  | { kind: 'hinted'; back: (value: Json) => Block };

type Reader<Result> = ((block: Block) => Result) & { recipe?: Recipe };

const made = <Result>(recipe: Recipe, reader: (block: Block) => Result): Reader<Result> =>
  Object.assign(reader, { recipe });

export const recipeOf = (reader: Reader<Value>): Recipe | undefined => reader.recipe;

/** A function of our own, with the way back from a value. Only one whose attributes cannot be found by trying needs it. */
export const hinted = (reader: (block: Block) => Value, back: (value: Json) => Block): Field =>
  made({ kind: 'hinted', back }, reader);

/** A field that reads several spellings, of which the provider takes only the one that `respell` gives. */
export const respelled = (field: Field, respell: (attributes: Block) => Block): Field =>
  made({ kind: 'respelled', field, respell }, (block) => read(field, block));

/** Each nested block at a path, with these members beside the ones that are matched by name. */
export const blocks = (path: string, fields: Fields = {}): Reader<Block[]> =>
  made({ kind: 'blocks', path, fields }, (block) =>
    objectsOf(at(block, path)).map((inner) => ({ ...inner, ...(read(fields, inner) as Block) })),
  );

/** The block itself, likewise. */
export const itself = (fields: Fields = {}): Reader<Block> =>
  made({ kind: 'blocks', fields }, (block) => ({ ...block, ...(read(fields, block) as Block) }));

export const when = (path: string, field: Field): Reader<Value> =>
  made({ kind: 'when', path, field }, (block) => (isSet(at(block, path)) ? read(field, block) : undefined));

export const firstOf = (...fields: Field[]): Reader<Value> =>
  made({ kind: 'firstOf', fields }, (block) => fields.map((field) => read(field, block)).find(isSet));

export const constant = (value: Json) => (): Json => value;

export const choice = (path: string, on: Json, off?: Json): Reader<Value> =>
  made({ kind: 'choice', path }, (block) => (isSet(at(block, path)) ? on : off));

/** A map, as a list of pairs. */
export const pairs = (path: string, key = 'Key'): Reader<Block[]> =>
  made({ kind: 'pairs', path, key }, (block) => {
    const map = at(block, path);
    return Object.entries(isObject(map) ? map : {}).map(([name, Value]) => ({ [key]: name, Value }));
  });

/** Terraform's way to say "none" in some numbers. */
export const unless = (path: string, none: Json): Reader<Value> =>
  made({ kind: 'unless', path }, (block) => (at(block, path) === none ? undefined : at(block, path)));

export const texts = (block: Block, path: string): string[] => asList(at(block, path)).map(String).filter(Boolean);

interface Applicable {
  /** The row applies only where this is set. */
  when?: Field;
  /**
   * The dotted paths, with spaces between, that would be matched by name but have no attribute in version 6.46 of the
   * provider. No attribute is named for them. The import still takes one that a later version has.
   */
  lacks?: string;
  /** An ARN or an account's id that is sure to be in its own account. Without it, only a whole one's `arn` says. */
  place?: Field;
}

/** A Terraform resource that is a resource of the bundle. A property with no field comes from the attribute of its name. */
export interface Whole extends Applicable {
  type: string;
  /** Its id as the provider spells it, if that is not the attribute `id`. */
  id?: Field;
  fields?: Fields;
  /** Fields whose attributes Terraform fills on every refresh. A part that gives the same property overrules one. */
  inline?: Fields;
  /** Code commonly has both those attributes and parts, so they are joined, and neither overrules. */
  joinsInline?: true;
  /** It has only the properties in `fields`. */
  only?: true;
  /** By property, the attributes that decide it although no field reads them, as a file does a function's code. */
  standIns?: Record<string, string[]>;
  /** By property, whether a live value is what AWS gave by default before it changed that default. */
  formerDefaults?: Record<string, (live: Value, block: Block) => boolean>;
}

/** A Terraform resource that sets properties of another. Lists are joined. */
export interface Part extends Applicable {
  of: string | string[];
  /** The id, name or ARN of each resource that it is part of. */
  owner: Field;
  fields: Fields;
  /** It sets only this field, in a value that is otherwise its owner's. */
  field?: string;
  /** Its id in an `import` block. Codify adds a part to the source only if it has this. */
  importId?: Field;
}

export type Row = Whole | Part;

/** A type's rows, by Terraform type. A text in place of rows says why that type is skipped. */
export type Mapping = Record<string, Row | Row[] | string>;

/** Makes the rows of resources that name their owner in the same way. */
export const partOf =
  (of: Part['of'], owner: Field, importId?: Field) =>
  (fields: Fields, when?: Field): Part => ({ of, owner, fields, when, importId });

/** An id that is several attributes in a row. */
export const joinedBy =
  (separator: string, ...paths: string[]) =>
  (block: Block): string =>
    paths.flatMap((path) => texts(block, path)).join(separator);

export const is = (path: string, value: string | RegExp) => (block: Block) =>
  typeof value === 'string' ? asText(block[path]) === value : value.test(asText(block[path]));

/** For a resource that is a single tag. */
export const ONE_TAG: Fields = { Tags: ({ key, value }) => ({ [asText(key)]: value }) };
