import { NotYet } from './errors.ts';
import type { Aws } from './session.ts';

/** Five seconds in all, so that a write can wait several times and stay well within its Lambda's time. */
const BRIEFLY_MS = [200, 400, 800, 1600, 2000];

/** Tries again for as long as `attempt` throws `NotYet`. After the last delay, the wait is left to the engine. */
export async function patiently<T>(aws: Aws, attempt: () => Promise<T>, delaysMs = BRIEFLY_MS): Promise<T> {
  for (const delayMs of delaysMs) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof NotYet)) throw error;
      await aws.clock.sleep(delayMs);
    }
  }
  return attempt();
}
