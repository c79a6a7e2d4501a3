import type { Json } from '../../model/json.ts';

/** Empty for what is left out, and for what is not known before a rollout. */
export const scalarText = (value: Json | undefined): string => (typeof value === 'object' ? '' : String(value ?? ''));

export const optionalText = (value: Json | undefined): string | undefined => scalarText(value) || undefined;

export const optionalNumber = (value: Json | undefined): number | undefined =>
  scalarText(value) === '' ? undefined : Number(value);

export const isTrue = (value: Json | undefined): boolean => scalarText(value).toLowerCase() === 'true';
