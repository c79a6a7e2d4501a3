import { NotYet } from './errors.ts';
import type { Aws } from './session.ts';

/** Five seconds in all, so that a write can wait several times and stay well within its Lambda's time. */
const BRIEFLY_MS = [200, 400, 800, 1600, 2000];

/** Tries again for as long as `attempt` fails in this way. After the last delay, the failure stands. */
export async function retrying<T>(
  aws: Aws,
  isEarly: (error: Error) => boolean,
  attempt: () => Promise<T>,
  delaysMs = BRIEFLY_MS,
): Promise<T> {
  for (const delayMs of delaysMs) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof Error && isEarly(error))) throw error;
      await aws.clock.sleep(delayMs);
    }
  }
  return attempt();
}

/** The same for `NotYet`, so that after the last delay the wait is left to the engine. */
export const patiently = <T>(aws: Aws, attempt: () => Promise<T>, delaysMs?: number[]): Promise<T> =>
  retrying(aws, (error) => error instanceof NotYet, attempt, delaysMs);
