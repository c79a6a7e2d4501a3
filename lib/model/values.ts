import { asList, isObject, type Json, type JsonObject, type Properties } from './json.ts';
import type { PropertyRule } from './rules.ts';

// Small conversions between what the SDK takes and returns and template values, in which any scalar may be text.

/** A document becomes JSON text. What is left out becomes the empty text, by which most calls clear a setting. */
export const asText = (value: Json | undefined): string =>
  typeof value === 'object' && value !== null ? JSON.stringify(value) : String(value ?? '');

export const asTexts = (value: Json | undefined): string[] => asList(value).map(asText);

/** Empty also for a value that is not known before a rollout. */
export const scalarText = (value: Json | undefined): string => (typeof value === 'object' ? '' : asText(value));

/** `Text` is the SDK's enum, where a call takes one. */
export const optionalText = <Text extends string = string>(value: Json | undefined): Text | undefined =>
  (asText(value) || undefined) as Text | undefined;

export const optionalNumber = (value: Json | undefined): number | undefined =>
  asText(value) === '' ? undefined : Number(value);

export const isOn = (value: Json | undefined): boolean => asText(value).toLowerCase() === 'true';

export const objectOf = (value: Json | undefined): JsonObject => (isObject(value) ? value : {});

export const objectsOf = (value: Json | undefined): JsonObject[] => asList(value).filter(isObject);

/** An SDK answer as plain JSON: dates become text, and what is undefined is left out. */
export const asProperties = (answer: object): Properties => JSON.parse(JSON.stringify(answer));

export const ANY_CASE: PropertyRule = { canonical: (text) => asText(text).toLowerCase() };
