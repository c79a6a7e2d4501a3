import { createRequire } from 'node:module';
import { own } from '../model/json.ts';
import type { Schema } from '../model/schema.ts';

// The build writes one file per service, so that a Lambda reads only the schemas it meets.
const load = createRequire(import.meta.url);

let names: Set<string> | undefined;

/** Every resource type that AWS publishes a schema for. */
export function publishedTypes(): ReadonlySet<string> {
  names ??= new Set<string>(load('#schemas/types.json'));
  return names;
}

export function schemaOf(type: string): Schema | undefined {
  if (!publishedTypes().has(type)) return undefined;
  const [vendor, service] = type.split('::');
  return own<Schema>(load(`#schemas/${vendor}-${service}.json`), type);
}
