import { systemClock } from '../model/clock.ts';

const FIRST_DELAY_MS = 100;
const LONGEST_DELAY_MS = 2000;

/** Asks until there is an answer, less and less often. Gives undefined if there is none in time. */
export async function waitFor<Answer>(
  ask: () => Promise<Answer | undefined>,
  withinMs: number,
): Promise<Answer | undefined> {
  const start = systemClock.now();
  for (;;) {
    const answer = await ask();
    const elapsed = systemClock.now() - start;
    if (answer !== undefined || elapsed >= withinMs) return answer;
    await systemClock.sleep(Math.min(LONGEST_DELAY_MS, FIRST_DELAY_MS + elapsed / 20));
  }
}
