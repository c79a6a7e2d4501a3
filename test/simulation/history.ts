import { FAULTS, type FaultKind, type FaultPlan } from './faults.ts';
import type { MutantName } from './mutants.ts';
import { Random } from './random.ts';
import { FAMILIES, type FamilyName } from './scripts/families.ts';
import { withHolds } from './scripts/holds.ts';
import type { Script } from './scripts/script.ts';

/** All that fixes one run. */
export interface History extends Script {
  seed: number;
  faults: FaultPlan;
  /** Left out, it is `everyday`. */
  family?: FamilyName;
  /** No event arrives, and CloudTrail's history is empty. */
  withoutEvents?: true;
  mutant?: MutantName;
}

/**
 * Seeds share a family in runs of this many. In `everyday` they also share a script, and with it one run without
 * faults to be compared with.
 */
export const SEEDS_A_RUN = 20;

/** `everyday` has the most scripts to choose from, so it comes round twice as often. */
const TURNS = ['everyday', ...Object.keys(FAMILIES).filter((name) => name !== 'incidents')] as FamilyName[];

/** From these places in each run on, people add holds to the family's script, and the script is an incident's. */
const [HOLDS_FROM, INCIDENTS_FROM] = [14, 17];

export const hasHolds = (seed: number): boolean => seed % SEEDS_A_RUN >= HOLDS_FROM;

export const familyOf = (seed: number): FamilyName =>
  seed % SEEDS_A_RUN >= INCIDENTS_FROM
    ? 'incidents'
    : (TURNS[Math.floor(seed / SEEDS_A_RUN) % TURNS.length] as FamilyName);

function anyRates(random: Random): FaultPlan {
  const often: FaultKind[] = ['stale', 'abort', 'lose', 'repeat', 'delay'];
  const rate = random.pick([0.01, 0.03, 0.1]);
  // Some kinds at a time: all at once, the coarse faults would hide what the fine ones can do.
  const kinds = (Object.keys(FAULTS) as FaultKind[]).filter(() => random.chance(0.5));
  return { rates: Object.fromEntries(kinds.map((kind) => [kind, often.includes(kind) ? 0.35 : rate])) };
}

/** The script at its leisure: each step waits for the last, and nothing fails. */
export const calm = (history: History): History => ({
  ...history,
  steps: history.steps.map(({ afterMs: _, ...deed }) => deed),
  faults: { exactly: [] },
  withoutEvents: undefined,
});

export function historyFor(seed: number): History {
  const [random, family] = [new Random(seed, 'history'), familyOf(seed)];
  const script = FAMILIES[family](new Random(family === 'everyday' ? Math.floor(seed / SEEDS_A_RUN) : seed, 'script'));
  const history = { ...script, family, seed, faults: anyRates(random) };
  if (seed % SEEDS_A_RUN === 0) return { ...calm(history), withoutEvents: true };
  const gap = (): number | undefined =>
    random.chance(0.4) ? undefined : random.between(0, random.pick([300, 3000, 6000, 30_000, 200_000]));
  const steps = history.steps.map(({ waits, ...step }, index) => ({
    ...step,
    afterMs: index === 0 ? 0 : waits ? undefined : (step.afterMs ?? gap()),
  }));
  const timed = { ...history, steps };
  return hasHolds(seed) && family !== 'incidents' ? withHolds(timed, new Random(seed, 'holds')) : timed;
}
