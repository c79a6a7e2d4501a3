import { manifestJsonSchema } from '../../bundle/json-schema.ts';
import type { Result } from '../output.ts';

export async function schema(): Promise<Result> {
  const json = manifestJsonSchema();
  return { json, text: JSON.stringify(json, null, 2) };
}
