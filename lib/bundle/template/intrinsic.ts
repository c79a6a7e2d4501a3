import type { Context } from './context.ts';
import type { Value } from './value.ts';

export interface Intrinsic {
  /** Its arguments, in words, for a message. */
  takes: string;
  /** Given its evaluated argument. Undefined if that is not what it takes. */
  apply(given: Value, context: Context): Value | undefined;
}

/** The arguments, if there are as many as a function takes. */
export const argumentsOf = (given: Value, least: number, most: number = least): Value[] =>
  given.kind === 'list' && given.items.length >= least && given.items.length <= most ? given.items : [];
