import type { Verdict } from '../../../lib/model/alert.ts';
import { type Design, type LogicalId, type Policy, resourcesOf } from '../design.ts';
import type { Random } from '../random.ts';

/** `stack` is the shop's unless it is given. */
export type Deed = { stack?: string } & (
  | { do: 'deploy'; design: Design } // A bundle is uploaded.
  | { do: 'provision'; design: Design } // The owner of a guarded stack deploys it.
  | { do: 'change' | 'delete' | 'undo' | 'forget'; target: LogicalId }
  | { do: 'tweak'; target: LogicalId; by: 'alice' | 'deployer' | 'service' } // A setting that is undeclared is changed.
  | { do: 'toggle'; target: 'Group'; port: number } // A person opens a port, or closes it.
  | { do: 'grant'; target: 'Jobs'; reader: number } // A person adds a statement to a queue's policy.
  | { do: 'hold'; target: LogicalId; paths?: string[]; forMs: number; by: string }
  | { do: 'release'; target: LogicalId; paths?: string[] }
  | { do: 'usurp'; target: LogicalId; policy?: boolean } // It is deleted, and a stranger takes its name.
  | { do: 'squat'; name: string; policy?: boolean } // A stranger makes a queue, or makes their own queue anew.
  | { do: 'serve'; target?: 'Jobs' } // An AWS service adds a rule to the group, or a statement to a queue's policy.
  | { do: 'retune' } // The parameter that a bundle looks up gets another value.
  | { do: 'guard' | 'sweep' | 'pause' | 'resume' | 'rollback' | 'destroy' | 'forget' }
);

/** `afterMs` is the time since the step before. Left out, the step waits until all is quiet. */
export type Step = Deed & {
  afterMs?: number;
  /** No seed gives it a time. */
  waits?: true;
};

/** What people do. */
export interface Script {
  policy: Policy;
  steps: Step[];
  /** Their answers to alerts, after which nobody answers. Left out, they approve everything. */
  verdicts?: Verdict[];
  /** Where an alert has several differences, they approve or accept only some. */
  inPart?: true;
  /** How long a snooze or an undo lasts. Left out, it is 3 minutes. */
  snoozeMs?: number;
}

/** Unruly people do not approve everything, and their stacks soon reach the limits on heals. */
export function scriptOf(random: Random, steps: Step[], isUnruly: boolean, owner?: Policy['owner']): Script {
  const limits = isUnruly
    ? { resource: random.between(1, 3), stack: random.between(1, 4) }
    : { resource: 99, stack: 99 };
  const verdict = (): Verdict => random.pick(['approve', 'approve', 'approve', 'reject', 'accept', 'snooze']);
  return {
    policy: { drift: random.chance(0.75) ? 'heal' : 'ask', limits, owner },
    steps,
    verdicts: isUnruly ? Array.from({ length: random.between(0, 8) }, verdict) : undefined,
  };
}

/** The design after the first edit that makes another bundle of it, and leaves something in that. */
export function editedBy(design: Design, edit: () => Design): Design {
  const textOf = (one: Design): string => JSON.stringify([resourcesOf(one), one.Dead?.exported]);
  const next = { ...design, ...edit() };
  const isEmpty = Object.keys(resourcesOf(next)).length === 0;
  return isEmpty || textOf(next) === textOf(design) ? editedBy(design, edit) : next;
}
