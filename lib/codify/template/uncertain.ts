import type { Place } from '../../model/problem.ts';

/** No edit is certain to be the right one. The message says why, in whole sentences. */
export class Uncertain extends Error {
  constructor(
    readonly place: Place,
    why: string,
  ) {
    super(why);
  }
}
