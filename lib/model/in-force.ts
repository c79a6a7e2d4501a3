import { addressOf } from './address.ts';
import { describeCovers, pathsOf } from './holds.ts';
import { own } from './json.ts';
import type { Origin } from './origin.ts';
import { withoutParts } from './origin.ts';
import { isAhead, type Pause, type StackRecord } from './records.ts';
import type { Acceptance, ResourceRecord } from './resource-record.ts';

// All that keeps Setpoint from enforcing what is declared, as one list.

export interface InForce {
  kind: 'hold' | 'snooze' | 'accepted' | 'pause';
  /** For a pause: the stack's name, or `*` for every stack. */
  address: string;
  origin?: Origin;
  /** Dotted. Empty for a pause, and for a hold of all but what grants access. */
  paths: string[];
  /** The same in words. */
  what: string;
  /** Null for an accepted value, which lasts until a deployment sets it. */
  until: string | null;
  by: string | null;
  reason: string | null;
}

/** A value that format 1 has accepted is known only by its name. */
export function acceptancesOf({ declared, observed, acceptances = [] }: ResourceRecord): Acceptance[] {
  const ofDeclared = Object.keys(declared.accepted ?? {}).map(
    (name) => acceptances.find(({ path, undeclared }) => !undeclared && path[0] === name) ?? { path: [name] },
  );
  // A deployer can have moved the baseline since, and a resource that is created again has a new one.
  const isStillSo = ({ path, undeclared, at }: Acceptance): boolean =>
    undeclared === true && own(observed.baseline?.movedAt, path.join('.')) === at;
  return [...ofDeclared, ...acceptances.filter(isStillSo)];
}

export function inForceOn(record: ResourceRecord, now: number): InForce[] {
  const where = { address: addressOf(record.stack, record.logicalId), origin: withoutParts(record.declared.origin) };
  const holds = (record.holds ?? []).filter(({ until }) => isAhead(until, now));
  const accepted = acceptancesOf(record).filter(({ releasedBy }) => !releasedBy);
  return [
    ...holds.flatMap((hold): InForce | [] => {
      const { kind, until, by, reason = null } = hold;
      if (kind === 'undecided') return [];
      return { kind, ...where, paths: pathsOf(hold), what: describeCovers(hold), until, by, reason };
    }),
    ...accepted.map(({ path, by = null }): InForce => {
      const what = path.join('.');
      return { kind: 'accepted', ...where, paths: [what], what, until: null, by, reason: null };
    }),
  ];
}

function pauseOf(address: string, pause: Pause | undefined, now: number): InForce[] {
  if (!pause || !isAhead(pause.until, now)) return [];
  const { until, by, reason = null } = pause;
  return [{ kind: 'pause', address, paths: [], what: 'all writing', until, by, reason }];
}

/** Pauses first, and then by address. */
export function holdsIn(
  all: { globalPause?: Pause; stacks: StackRecord[]; resources: ResourceRecord[] },
  now: number,
): InForce[] {
  return [
    ...pauseOf('*', all.globalPause, now),
    ...all.stacks.flatMap(({ stack, pause }) => pauseOf(stack, pause, now)),
    ...all.resources.flatMap((record) => inForceOn(record, now)),
  ];
}
