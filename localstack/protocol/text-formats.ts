import { XMLParser } from 'fast-xml-parser';
import { type Fields, type Member, type Model, membersOf, shapeOf } from './models.ts';

const xml = new XMLParser({ ignoreDeclaration: true, parseTagValue: false, htmlEntities: true });

const parseXml = (body: Buffer): Fields => xml.parse(body);

/** The content of a document's root element. */
export const xmlRoot = (body: Buffer): Fields => fieldsOf(Object.values(parseXml(body))[0]);

export const fieldsOf = (value: unknown): Fields => (typeof value === 'object' && value ? (value as Fields) : {});

const upperFirst = (name: string): string => name.charAt(0).toUpperCase() + name.slice(1);
export const lowerFirst = (name: string): string => name.charAt(0).toLowerCase() + name.slice(1);

/** Turns `A.1.B=x` into `{ A: { 1: { B: 'x' } } }`. */
export function unflatten(form: URLSearchParams): Fields {
  const root: Fields = Object.create(null);
  for (const [key, value] of form) {
    const steps = key.split('.');
    const last = steps.pop() as string;
    let node = root;
    for (const step of steps) {
      if (typeof node[step] !== 'object') node[step] = Object.create(null);
      node = node[step] as Fields;
    }
    node[last] = value;
  }
  return root;
}

/** How a text format spells members and lists. */
export interface Spelling {
  nameOf(name: string, member: Member): string;
  itemsOf(node: unknown, wrapper: string | undefined): unknown[];
}

const unwrap = (node: unknown, wrapper: string | undefined) => (wrapper ? fieldsOf(node)[wrapper] : node);

export const XML: Spelling = {
  nameOf: (name, member) => member.locationName ?? name,
  itemsOf: (node, wrapper) => [unwrap(node, wrapper) ?? []].flat(),
};

export const QUERY: Spelling = {
  nameOf: XML.nameOf,
  itemsOf: (node, wrapper) => Object.values(fieldsOf(unwrap(node, wrapper))),
};

export const EC2_QUERY: Spelling = {
  nameOf: (name, member) => member.queryName ?? upperFirst(member.locationName ?? name),
  itemsOf: (node) => Object.values(fieldsOf(node)),
};

/** Gives a tree of strings the names and types that the JSON protocols would have sent. */
export function typed(node: unknown, member: Member | undefined, model: Model, spelling: Spelling): unknown {
  const shape = shapeOf(model, member);
  const child = (value: unknown, of: Member | undefined) => typed(value, of, model, spelling);
  const items = (wrapper: string) => spelling.itemsOf(node, shape.flattened ? undefined : wrapper);
  switch (shape.type) {
    case 'structure':
      return Object.fromEntries(
        membersOf(shape).flatMap(([name, of]) => {
          const value = fieldsOf(node)[spelling.nameOf(name, of)];
          return value === undefined ? [] : [[name, child(value, of)]];
        }),
      );
    case 'list':
      return items(shape.member?.locationName ?? 'member').map((item) => child(item, shape.member));
    case 'map':
      return Object.fromEntries(
        items('entry')
          .map(fieldsOf)
          .map((entry) => [
            entry[shape.key?.locationName ?? 'key'],
            child(entry[shape.value?.locationName ?? 'value'], shape.value),
          ]),
      );
    case 'boolean':
      return node === 'true';
    case 'integer':
    case 'long':
    case 'float':
    case 'double':
      return Number(node);
    default:
      return node;
  }
}
