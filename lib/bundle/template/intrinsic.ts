import type { Context } from './context.ts';
import type { Value } from './value.ts';

/** Given its evaluated argument. Undefined if that is not what the function takes. */
export type Apply = (given: Value, context: Context) => Value | undefined;

export interface Intrinsic {
  /** Its arguments, in words, for a message. */
  takes: string;
  apply: Apply;
}

/** The arguments, if there are as many as a function takes. */
export const argumentsOf = (given: Value, least: number, most: number = least): Value[] =>
  given.kind === 'list' && given.items.length >= least && given.items.length <= most ? given.items : [];
