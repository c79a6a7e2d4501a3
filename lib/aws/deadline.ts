import { AsyncLocalStorage } from 'node:async_hooks';
import type { DeserializeMiddleware } from '@smithy/types';
import type { Clock } from '../model/clock.ts';
import { NotYet } from './errors.ts';

const current = new AsyncLocalStorage<{ clock: Clock; deadline: number }>();

/** No call that `work` makes, through whichever client, is sent after the deadline. */
export const sendingUntil = <Result>(clock: Clock, deadline: number, work: () => Promise<Result>): Promise<Result> =>
  current.run({ clock, deadline }, work);

export function refuseIfLate(): void {
  const held = current.getStore();
  if (held && held.clock.now() > held.deadline) throw new NotYet('its time ran out, so the call was not sent');
}

/** It comes last, so that a retry is held to the deadline too. */
export const keepTheDeadline: DeserializeMiddleware<object, object> = (next) => async (args) => {
  refuseIfLate();
  return next(args);
};
