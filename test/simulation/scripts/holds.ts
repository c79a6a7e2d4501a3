import { DAY_MS, MINUTE_MS, SECOND_MS } from '../../../lib/model/duration.ts';
import { roleOf } from '../aws/account.ts';
import { type LogicalId, logicalIdsOf } from '../design.ts';
import type { Random } from '../random.ts';
import type { Deed, Script } from './script.ts';

/** What people change by hand, and so have reason to hold. */
const PATHS: Partial<Record<LogicalId, string[]>> = {
  Net: ['EnableDnsHostnames'],
  Group: ['SecurityGroupIngress'],
  Dead: ['DelaySeconds'],
  Jobs: ['DelaySeconds', 'DelaySeconds', 'VisibilityTimeout', 'Policy', 'Policy'],
  Alarm: ['Threshold'],
  Key: ['Description', 'Type'],
};

/** Shorter than a tick, than the warning of its end, than a sweep, and longer than any history. */
const LENGTHS_MS = [20 * SECOND_MS, 3 * MINUTE_MS, 8 * MINUTE_MS, DAY_MS, DAY_MS];

function anyPaths(random: Random, target: LogicalId, chanceOfNone: number): string[] | undefined {
  const some = Array.from({ length: random.between(1, 2) }, () => random.pick(PATHS[target] ?? []));
  return random.chance(chanceOfNone) ? undefined : [...new Set(some)];
}

export const anyHold = (random: Random, target: LogicalId): Deed => ({
  ...{ do: 'hold', target, paths: anyPaths(random, target, target === 'Group' ? 0.05 : 0.35) },
  ...{ forMs: random.pick(LENGTHS_MS), by: roleOf(random.pick(['bob', 'bob', 'operator'])) },
});

export const anyRelease = (random: Random, target: LogicalId): Deed => ({
  do: 'release',
  target,
  paths: anyPaths(random, target, 0.6),
});

export const anyHabits = (random: Random): Pick<Script, 'inPart' | 'snoozeMs'> => ({
  inPart: random.chance(0.8) || undefined,
  snoozeMs: random.pick(LENGTHS_MS),
});

/** Any family's script, with a hold just before or after one of its steps. Some are followed by a change, or released. */
export function withHolds<Given extends Script>(script: Given, random: Random): Given {
  const steps = [...script.steps];
  const meddled = steps.flatMap((step) => ('target' in step && step.target) || []);
  const declared = steps.flatMap((step) => ('design' in step && !step.stack ? logicalIdsOf(step.design) : []));
  const [target] = [meddled, declared].flatMap((some) => random.pick(some.filter((key) => key in PATHS)) ?? []);
  if (!target) return script;
  const first = steps.findIndex((step) => step.do === 'deploy' || step.do === 'guard') + 1;
  let place = first;
  const insert = (deed: Deed): void => {
    place = random.between(place, Math.min(place + 1, steps.length));
    // There is nothing to hold before the first rollout.
    const afterMs = place > first && random.chance(0.4) ? random.between(0, 4000) : undefined;
    steps.splice(place++, 0, { ...deed, afterMs });
  };
  insert(anyHold(random, target));
  if (!meddled.includes(target) || random.chance(0.3)) insert({ do: 'change', target });
  if (random.chance(0.3)) insert(anyRelease(random, target));
  return { ...script, ...anyHabits(random), steps };
}
