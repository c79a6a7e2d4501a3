import { createRequire } from 'node:module';
import { type Json, own } from '../model/json.ts';
import type { Schema } from '../model/schema.ts';

// What the build takes from AWS's schemas. It writes one file per service, so that a Lambda reads only those it meets.

export type Verb = 'create' | 'read' | 'update' | 'delete' | 'list';

/** All that AWS publishes about a type. Paths are dotted, as in `PropertyRules`. */
export interface Published extends Schema {
  readOnly: string[];
  /** The times, authors and states that AWS sets, although the schema does not mark them. */
  setByAws: string[];
  writeOnly: string[];
  /** The passwords and keys, by their names. Many a read leaves them out, though the schema does not say so. */
  secrets: string[];
  /** A change to these needs a new resource in some cases. */
  conditionalCreateOnly: string[];
  defaults: Record<string, Json>;
  /** The switches that AWS's reference says are on unless they are set. */
  onByDefault?: string[];
  /** The lists whose order counts. */
  ordered: string[];
  /** JSONata expressions, each of which gives a spelling that AWS may read a declared value back in. */
  transforms: Record<string, string[]>;
  /** The values whose letter case means nothing, by their schema's words or its transform. */
  caseless: string[];
  /** The lists, such as a load balancer's attributes, in which AWS returns every key whether it was set or not. */
  attributeLists: string[];
  /** The other sets of properties that Cloud Control finds a resource by. */
  otherIdentifiers: string[][];
  tagsOnCreate: boolean;
  /** The handlers that Cloud Control has for it. */
  verbs: Verb[];
  /** The properties that its list handler must be given, which name a parent. */
  listedBy: string[];
  /** The attribute that says when a resource was created, if no update can move it. */
  creationTime?: string;
}

/** The IAM actions that each of a type's handlers uses. */
export type Handlers = Partial<Record<Verb, string[]>>;

const load = createRequire(import.meta.url);

let names: Set<string> | undefined;

/** Every resource type that AWS publishes a schema for. */
export function publishedTypes(): ReadonlySet<string> {
  names ??= new Set<string>(load('#schemas/types.json'));
  return names;
}

export function schemaOf(type: string): Published | undefined {
  if (!publishedTypes().has(type)) return undefined;
  const [vendor, service] = type.split('::');
  return own<Published>(load(`#schemas/${vendor}-${service}.json`), type);
}

interface Parsers {
  jsonata: typeof import('jsonata');
  yaml: Pick<typeof import('yaml'), 'parseDocument'>;
}

/** Few comparisons need a parser, so each lies beside the schemas and is loaded on first use. */
export const parser = <Name extends keyof Parsers>(name: Name): Parsers[Name] => load(`#schemas/${name}.cjs`);

export const handlersOf = (type: string): Handlers => own<Handlers>(load('#schemas/handlers.json'), type) ?? {};
