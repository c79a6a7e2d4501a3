import type { Verdict } from '../../lib/model/alert.ts';
import {
  contested,
  type Design,
  edited,
  firstDesign,
  type LogicalId,
  logicalIdsOf,
  type Policy,
  QUEUE_NAMES,
} from './design.ts';
import { FAULTS, type FaultKind, type FaultPlan } from './faults.ts';
import type { MutantName } from './mutants.ts';
import { Random } from './random.ts';

export type Deed =
  | { do: 'deploy'; design: Design }
  | { do: 'change' | 'delete' | 'undo'; target: LogicalId }
  | { do: 'squat'; name: string } // Someone else makes a queue under a name that a bundle may want.
  | { do: 'sweep' | 'pause' | 'rollback' | 'destroy' };

/** `afterMs` is the time since the step before. Left out, the step waits until all is quiet. */
export type Step = Deed & { afterMs?: number };

/** What people do. */
export interface Script {
  policy: Policy;
  steps: Step[];
  /** Their answers to alerts, after which nobody answers. Left out, they approve everything. */
  verdicts?: Verdict[];
}

/** All that fixes one run. */
export interface History extends Script {
  seed: number;
  faults: FaultPlan;
  /** No event arrives, and CloudTrail's history is empty. */
  withoutEvents?: true;
  mutant?: MutantName;
}

/** Seeds share a script in runs of this many, and with it one run without faults to be compared with. */
export const SEEDS_A_SCRIPT = 20;

function scriptFor(number: number): Script {
  const random = new Random(number, 'script');
  const isUnruly = random.chance(0.4);
  let design = firstDesign(random);
  const deedAfter = (last: Deed): Deed => {
    if ((last.do === 'change' || last.do === 'delete') && random.chance(0.35)) {
      design = contested(design, last.target);
      return { do: 'deploy', design };
    }
    const kind = random.pick([
      ...(['deploy', 'deploy', 'deploy', 'change', 'change', 'change', 'delete', 'delete', 'sweep', 'squat'] as const),
      ...(isUnruly ? (['pause', 'rollback', 'destroy', 'undo'] as const) : []),
    ]);
    if (kind === 'change' || kind === 'delete' || kind === 'undo')
      return { do: kind, target: random.pick(logicalIdsOf(design)) };
    if (kind === 'squat') return { do: kind, name: random.pick(Object.values(QUEUE_NAMES).flat()) };
    if (kind !== 'deploy') return { do: kind };
    design = edited(design, random);
    return { do: kind, design };
  };
  const steps: Deed[] = [{ do: 'deploy', design }];
  for (let more = random.between(2, 4); more > 0; more--) steps.push(deedAfter(steps.at(-1) as Deed));
  const limits = isUnruly
    ? { resource: random.between(1, 3), stack: random.between(1, 4) }
    : { resource: 99, stack: 99 };
  const verdict = (): Verdict => random.pick(['approve', 'approve', 'approve', 'reject', 'accept', 'snooze']);
  return {
    policy: { drift: random.chance(0.75) ? 'heal' : 'ask', limits },
    steps,
    verdicts: isUnruly ? Array.from({ length: random.between(0, 8) }, verdict) : undefined,
  };
}

function anyRates(random: Random): FaultPlan {
  const often: FaultKind[] = ['stale', 'lose', 'repeat', 'delay'];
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
  const random = new Random(seed, 'history');
  const history = { ...scriptFor(Math.floor(seed / SEEDS_A_SCRIPT)), seed, faults: anyRates(random) };
  if (seed % SEEDS_A_SCRIPT === 0) return { ...calm(history), withoutEvents: true };
  const gap = (): number | undefined =>
    random.chance(0.4) ? undefined : random.between(0, random.pick([300, 3000, 6000, 30_000, 200_000]));
  return { ...history, steps: history.steps.map((step, index) => ({ ...step, afterMs: index > 0 ? gap() : 0 })) };
}
