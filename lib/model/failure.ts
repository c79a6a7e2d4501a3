import { addressOf, splitAddress } from './address.ts';
import { count } from './describe.ts';
import { nextSteps } from './next-steps.ts';
import { type Action, type Plan, SETTINGS, type Step, workOf } from './plan.ts';
import type { RolloutError, RolloutRecord, StackRecord } from './records.ts';
import type { ResourceRecord } from './resource-record.ts';

// The account of a failed rollout. It is made once, as the rollout ends, since later ones change the records.

/** A step that was not finished. `action` and `id` are the plan's. */
export interface Unfinished {
  address: string;
  action?: Action;
  id?: string;
  /** It is a replacement whose new resource is in place, and whose old one has not been deleted. */
  isHalfDone?: true;
  message: string;
}

export interface Failure {
  failed: Unfinished[];
  /** `by` has the addresses whose failure held it up. It is empty where the rollout was stopped. */
  heldUp: (Unfinished & { by: string[] })[];
  /** What exists although the bundle does not want it, or not as it is. */
  standing: { address: string; id: string; message: string }[];
  next: string[];
  /** How long each list is in full. */
  totals: Record<'failed' | 'heldUp' | 'standing', number>;
}

export type EndedRollout = RolloutRecord & { failure?: Failure };

/** The work that a rollout's last turn has left. By logical id, the resources that each came after. */
export interface WorkLeft {
  writes: ReadonlyMap<string, readonly string[]>;
  removals: ReadonlyMap<string, readonly string[]>;
}

export interface FailureFacts {
  rollout: RolloutRecord;
  stack?: Pick<StackRecord, 'applied'>;
  /** Left out, as are the records, if it never began to apply. */
  plan?: Plan;
  records?: ResourceRecord[];
  errors: RolloutError[];
  /** Left out if it was stopped, and so came to no end of its own. */
  left?: WorkLeft;
}

/** Where a step has stopped: at creating or changing, or at taking away. */
export interface Stop {
  step: Step;
  record?: ResourceRecord;
  phase: 'write' | 'removal';
  /** Whether the bundle has a resource at its address. */
  isDeclared?: boolean;
  /** Left out if it has not failed itself. */
  error?: string;
}

/** A rollout's record is one ledger item. */
const MAX_LISTED = 50;
const MAX_CAUSES = 5;

export function failureOf(facts: FailureFacts): Failure {
  const { rollout, errors } = facts;
  const stops = stopsIn(facts);
  const causes = causesIn(stops, facts.left);
  const told = new Set(
    stops.flatMap(({ step, record, error }) =>
      error === undefined ? [] : [step.address, ...(record ? [addressOf(record.stack, record.logicalId)] : [])],
    ),
  );
  const failed = [
    ...stops.flatMap((stop) =>
      stop.error === undefined ? [] : entryOf(stop, `${describeStop(stop, 'could not be')}: ${stop.error}`),
    ),
    ...errors.flatMap(({ address = rollout.stack, message }) => (told.has(address) ? [] : { address, message })),
  ];
  const heldUp = stops
    .filter(({ error }) => error === undefined)
    .map((stop) => {
      const by = causes.get(keyOf(stop.phase, logicalIdOf(stop.step))) ?? [];
      const names = by.map((address) => splitAddress(address).logicalId).join(', ');
      const why = names ? `, since ${names} failed` : ' before the rollout ended';
      return { ...entryOf(stop, describeStop(stop, 'was not') + why), by };
    });
  const standing = stops.flatMap(standingAfter);
  return {
    failed: failed.slice(0, MAX_LISTED),
    heldUp: heldUp.slice(0, MAX_LISTED),
    standing: standing.slice(0, MAX_LISTED),
    next: nextSteps(facts, stops),
    totals: { failed: failed.length, heldUp: heldUp.length, standing: standing.length },
  };
}

/** `1 step failed, which held up 2 more`. */
export const describeTotals = ({ totals: { failed, heldUp } }: Failure): string =>
  `${count(failed, 'step')} failed${heldUp > 0 ? `, which held up ${heldUp} more` : ''}`;

export interface Section {
  title: string;
  entries: { address: string; message: string }[];
  /** How many more there are. */
  leftOut: number;
}

/** The lists that have something in them, as the command line and the console show them. */
export const sectionsOf = (failure: Failure): Section[] =>
  (
    [
      ['failed', 'Failed'],
      ['heldUp', 'Held up'],
      ['standing', 'Still standing'],
    ] as const
  )
    .map(([list, title]) => ({ title, entries: failure[list], leftOut: failure.totals[list] - failure[list].length }))
    .filter(({ entries }) => entries.length > 0);

const logicalIdOf = ({ address }: Step): string => splitAddress(address).logicalId;

const isRemoval = ({ action }: Step): boolean => action === 'destroy' || action === 'forget';

const keyOf = (phase: Stop['phase'], logicalId: string): string => `${phase} ${logicalId}`;

function stopsIn({ rollout, plan, records = [], errors, left }: FailureFacts): Stop[] {
  if (!plan) return [];
  const byLogicalId = new Map(records.map((record) => [record.logicalId, record]));
  const formerly = new Map(
    plan.steps.flatMap((step) => (step.renamedFrom ? [[logicalIdOf(step), step.renamedFrom]] : [])),
  );
  const work = new Set(workOf(plan));
  const dropped = new Set(plan.steps.filter((step) => isRemoval(step) && !step.removes).map(logicalIdOf));
  const told = new Set<ResourceRecord>();

  return plan.steps.flatMap((step): Stop | [] => {
    const { action, removes, type, id, address } = step;
    if (type === SETTINGS) return [];
    if (removes === 'absent') {
      const error = errors.find((one) => one.address === address && one.message.startsWith(`${id}: `));
      return error || !left ? { step, phase: 'removal', error: error?.message.slice(`${id}: `.length) } : [];
    }
    // A record moves to its new logical id only with its step.
    const logicalId = logicalIdOf(step);
    const record = byLogicalId.get(logicalId) ?? byLogicalId.get(formerly.get(logicalId) ?? '');
    const progress = record?.operation.step?.rollout === rollout.id ? record.operation.step : undefined;
    const leftovers = record?.operation.leftovers?.map((leftover) => leftover.id) ?? [];
    const isWritten = left ? !left.writes.has(logicalId) : progress?.stage === 'done';
    const phase = isRemoval(step) || isWritten ? 'removal' : 'write';
    const isOfOld = removes === 'leftover' || action === 'replace';
    const remains = isOfOld
      ? leftovers.includes(id ?? '')
      : isRemoval(step) && (left?.removals ?? byLogicalId).has(logicalId);
    if (phase === 'removal' && !remains) return [];

    // A record has one failure, at the first of its steps that was tried. Its old resources go first, oldest first.
    const isFirst = phase === 'write' || (isOfOld ? leftovers[0] === id : leftovers.length === 0);
    const hasFailed = record && progress?.stage === 'failed' && isFirst && !told.has(record);
    if (hasFailed) told.add(record);
    const error = hasFailed ? (progress.failure ?? '') : undefined;
    return hasFailed || work.has(step) ? { step, record, phase, isDeclared: !dropped.has(logicalId), error } : [];
  });
}

/** For all work that was left, the addresses of the failed steps that it comes after. */
function causesIn(stops: Stop[], left: WorkLeft | undefined): Map<string, string[]> {
  const followers = new Map<string, string[]>();
  const follow = (key: string, follower: string): void => {
    if (!followers.has(key)) followers.set(key, []);
    followers.get(key)?.push(follower);
  };
  for (const [logicalId, after] of left?.writes ?? []) {
    for (const other of after) follow(keyOf('write', other), keyOf('write', logicalId));
  }
  for (const [logicalId, after] of left?.removals ?? []) {
    for (const other of [logicalId, ...after]) {
      follow(keyOf('write', other), keyOf('removal', logicalId));
      follow(keyOf('removal', other), keyOf('removal', logicalId));
    }
  }
  const causes = new Map<string, string[]>();
  for (const { step, phase, error } of stops) {
    if (error === undefined || step.removes === 'absent') continue;
    const reached = new Set([keyOf(phase, logicalIdOf(step))]);
    for (const key of reached) {
      const known = causes.get(key) ?? [];
      if (known.length >= MAX_CAUSES) continue;
      causes.set(key, [...known, step.address]);
      for (const follower of followers.get(key) ?? []) reached.add(follower);
    }
  }
  return causes;
}

const entryOf = ({ step: { address, action, id }, phase }: Stop, message: string): Unfinished => ({
  address,
  action,
  id,
  isHalfDone: action === 'replace' && phase === 'removal' ? true : undefined,
  message,
});

const DEEDS: Record<Action, string> = {
  add: 'created',
  change: 'changed',
  replace: 'replaced',
  destroy: 'deleted',
  adopt: 'adopted',
  rename: 'renamed',
  forget: 'forgotten',
  none: 'brought up to date',
};

/** Whether it is about the resource that a replacement has left behind. */
const isAtOld = ({ step: { action, removes }, phase }: Stop): boolean =>
  removes === 'leftover' || (action === 'replace' && phase === 'removal');

/** Such as `the old one could not be deleted`. */
function describeStop(stop: Stop, verb: 'could not be' | 'was not'): string {
  const { action, removes, id } = stop.step;
  const subject = removes === 'absent' ? id : isAtOld(stop) ? 'the old one' : 'it';
  return `${subject} ${verb} ${DEEDS[action === 'replace' && isAtOld(stop) ? 'destroy' : action]}`;
}

function standingAfter(stop: Stop): Failure['standing'] {
  const { step, record, phase, error } = stop;
  const { address, action, removes, id = '' } = step;
  const stands = (which: string, what: string): Failure['standing'] => [
    { address, id: which, message: `${which} ${what}` },
  ];
  if (removes === 'absent') return error === undefined ? [] : stands(id, 'still exists, although it must be absent');
  if (!record?.id) return [];
  const old = (): Failure['standing'] =>
    stands(id, `is the old one. It still exists beside ${record.id}, and is no longer guarded`);
  if (isAtOld(stop)) return old();
  if (action === 'destroy') return stands(record.id, 'still exists');
  if (phase === 'removal') return [];
  const isNew = record.observed.createdAt !== undefined && !record.observed.at;
  const isOldLeft = action === 'replace' && record.operation.leftovers?.some((leftover) => leftover.id === id);
  if (isNew)
    return [...(isOldLeft ? old() : []), ...stands(record.id, 'has been created, but may lack some of its settings')];
  if (isOldLeft) return old();
  if (action === 'replace' && record.id === id) {
    return record.operation.removing
      ? stands(id, 'may be gone: it had to be deleted first, and no new one has been created')
      : stands(id, 'has not been replaced, and is still in use');
  }
  return record.operation.inDoubt ? stands(record.id, 'may have been changed in part') : [];
}
