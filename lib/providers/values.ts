import { asList, type Json, type Properties } from '../model/json.ts';
import type { PropertyRule } from '../model/rules.ts';

// Small conversions between template values and what the SDK takes and returns.

/** A document as AWS wants it: JSON text, or the empty text that removes it. */
export const asText = (value: Json | undefined): string =>
  typeof value === 'object' && value !== null ? JSON.stringify(value) : String(value ?? '');

export const asTexts = (value: Json | undefined): string[] => asList(value).map(asText);

/** An SDK answer as plain JSON: dates become text, and what is undefined is left out. */
export const asProperties = (answer: object): Properties => JSON.parse(JSON.stringify(answer));

/** A resource policy that shows in a read of its resource, though templates declare it as a resource of its own. */
export const RESOURCE_POLICY: PropertyRule = { shape: { kind: 'json' }, guarded: true };
