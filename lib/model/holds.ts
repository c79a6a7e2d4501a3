import { type Alert, undecidedIn } from './alert.ts';
import { authorsOf, repeatedAt, type Trace } from './attribution.ts';
import type { Change } from './change.ts';
import { secondOf } from './cloudtrail.ts';
import { cutBy, digestsOf, isSamePath, only } from './differences.ts';
import { DAY_MS, MINUTE_MS, SECOND_MS } from './duration.ts';
import { sameDocument } from './equivalence.ts';
import { orNone, sortedSet } from './json.ts';
import { withLiveAt } from './paths.ts';
import { isAhead, timeOf } from './records.ts';

// A hold is a person's order to leave some of one resource alone for a time. All else of it stays guarded.

export interface Hold {
  /**
   * The last two have ended from the start, so that what is under them is asked about: an `accepted` value that has been
   * released, and what a decision in part has left `undecided`.
   */
  kind: 'hold' | 'snooze' | 'accepted' | 'undecided';
  /** Left out, it holds all but what grants access. */
  covers?: Cover[];
  by: string;
  reason?: string;
  since: string;
  /** It is kept past this for as long as something under it differs, so that this is asked about and not healed. */
  until: string;
  /** What people have been told of its end. */
  told?: 'ending' | 'ended';
  /** A read since its end has shown nothing under it. */
  wasClear?: true;
  /** The address of the resource whose hold has brought this one, since this resource declares a part of it. */
  host?: string;
}

export interface Cover {
  /** Dotted. It is empty for the resource's deletion. */
  path: string;
  /** Only these very differences are held there. Left out, any value is. */
  digests?: string[];
}

/** The path that takes in every change, also the resource's deletion. */
export const EVERYTHING = '*';

/** Whether a change gives someone a right or lifts a barrier. */
export type Access = 'grants' | 'may grant' | 'none';

export type AccessOf = (change: Change) => Access;

const dotted = ({ path }: Pick<Change, 'path'>): string => path.join('.');

export const liesWithin = (path: string, outer: string): boolean => path === outer || path.startsWith(`${outer}.`);

/** How much of a change a hold takes in. It is `unsure` where to heal may write what is held, and to leave may spare more. */
export type Reach = 'all' | 'unsure' | 'none';

function reachOfCover({ path, digests }: Cover, change: Change): Reach {
  if (digests) return digestsOf(change).some((digest) => digests.includes(digest)) ? 'all' : 'none';
  if (path === EVERYTHING) return 'all';
  if (change.path.length === 0) return 'none';
  if (liesWithin(dotted(change), path)) return 'all';
  if (!liesWithin(path, dotted(change))) return 'none';
  // A whole object can differ by nothing but the held member, as when it had no members before.
  const inside = path.slice(dotted(change).length + 1).split('.');
  const allowed = withLiveAt(change.desired, change.actual, inside);
  if (sameDocument(allowed, change.actual)) return 'all';
  return sameDocument(allowed, change.desired) ? 'none' : 'unsure';
}

export function reachOf({ covers }: Hold, change: Change, accessOf: AccessOf): Reach {
  if (!covers) return ({ grants: 'none', 'may grant': 'unsure', none: 'all' } as const)[accessOf(change)];
  const reaches = covers.map((cover) => reachOfCover(cover, change));
  return reaches.includes('all') ? 'all' : reaches.includes('unsure') ? 'unsure' : 'none';
}

export const isUnderAny = (holds: readonly Hold[] | undefined, change: Change, accessOf: AccessOf): boolean =>
  holds?.some((hold) => reachOf(hold, change, accessOf) !== 'none') ?? false;

/** With each list cut between the members that are held and the others, which are then decided apart. */
export function cutByHolds(changes: Change[], holds: readonly Hold[] = []): Change[] {
  const exact = holds.flatMap(({ covers = [] }) => covers.filter(({ digests }) => digests));
  if (exact.length === 0) return changes;
  return changes.flatMap((change) => cutBy(change, (part) => exact.map((cover) => reachOfCover(cover, part))));
}

/**
 * What holds just these changes. A value may move on, as it does in an incident, unless it can grant access. Another member
 * of a list is another change, unless a rival `keepsMoving` it.
 */
export function coversOf(changes: Change[], accessOf: AccessOf, keepsMoving = false): Cover[] {
  return sortedSet(
    changes.map((change) => {
      const isExact = change.path.length === 0 || accessOf(change) !== 'none' || (change.extra && !keepsMoving);
      return { path: dotted(change), ...(isExact && { digests: digestsOf(change) }) };
    }),
  );
}

/** CloudTrail's times have only whole seconds, so an end on one tells what was changed before it from what was after. */
export const endAfter = (forMs: number, now: number): string =>
  timeOf(Math.ceil((now + forMs) / SECOND_MS) * SECOND_MS);

/** A quarter of its time before its end, but 5 minutes at least and a day at most. */
export function reminderOf({ since, until }: Pick<Hold, 'since' | 'until'>): string {
  const quarter = (Date.parse(until) - Date.parse(since)) / 4;
  return timeOf(Date.parse(until) - Math.min(DAY_MS, Math.max(5 * MINUTE_MS, quarter)));
}

export const pathsOf = ({ covers = [] }: Hold): string[] =>
  sortedSet(covers.map(({ path }) => path).filter((path) => path !== '' && path !== EVERYTHING));

export function describeCovers(hold: Hold): string {
  if (!hold.covers) return 'all but what grants access';
  if (hold.host) return `its part of ${hold.host}`;
  const names = hold.covers.map(({ path, digests }) => (!path ? 'its deletion' : digests ? `${path} as shown` : path));
  return sortedSet(names).join(', ');
}

export interface Held {
  holds?: readonly Hold[];
  accessOf: AccessOf;
  traces: Trace[];
  /** The drift on record. */
  known: Change[];
  now: number;
}

/** Why a hold in force has this change left alone. */
export function reasonHeld({ holds = [], accessOf, now }: Held, change: Change): string | undefined {
  const inForce = holds.filter((hold) => isAhead(hold.until, now) && reachOf(hold, change, accessOf) === 'all');
  const last = inForce.sort((a, b) => a.until.localeCompare(b.until)).at(-1);
  if (!last) return undefined;
  const verb = last.kind === 'snooze' ? 'snoozed' : 'holds';
  return `${last.by} ${verb} it until ${last.until}${last.reason ? `: ${last.reason}` : ''}`;
}

/** A hold that has ended has no say in a change that is known to have been made since. */
function outlasts({ accessOf, traces, known }: Held, hold: Hold, change: Change): boolean {
  if (reachOf(hold, change, accessOf) === 'none') return false;
  const { authors, complete } = authorsOf([change], traces);
  const isSince = complete && authors.every(({ time }) => secondOf(time) >= secondOf(hold.until));
  // A call that writes a whole policy or object also sends again what was put there during the hold.
  const mayRepeat = !hold.wasClear && repeatedAt(change, traces) !== undefined;
  return !isSince || mayRepeat || known.some((other) => isSamePath(other, change));
}

/** Why a hold has this change asked about, where the rules would heal it. */
export function doubtFromHolds(held: Held, change: Change): string | undefined {
  const { holds = [], accessOf, now } = held;
  const unsure = holds.find((hold) => isAhead(hold.until, now) && reachOf(hold, change, accessOf) === 'unsure');
  if (unsure) {
    return `${unsure.by} holds ${describeCovers(unsure)}, and this ${unsure.covers ? 'goes beyond that' : 'may grant access'}`;
  }
  const ended = holds.find((hold) => !isAhead(hold.until, now) && outlasts(held, hold, change));
  if (!ended) return undefined;
  if (ended.kind === 'undecided') return `${ended.by} has left it undecided`;
  return ended.kind === 'accepted'
    ? `${ended.by} has released the accepted value`
    : `the ${ended.kind} by ${ended.by} has ended`;
}

/**
 * The holds that still matter after a read that shows these changes. One that has ended with nothing under it `lingers`
 * until a read is asked for so late that it cannot be lagging behind a change from before the end.
 */
export function holdsAfter(
  held: Held,
  changes: Change[],
  { readAt, settlesInMs }: { readAt: number; settlesInMs: number },
): { holds?: Hold[]; lingers: boolean } {
  const { holds = [], now } = held;
  const isNeeded = (hold: Hold): boolean => isAhead(hold.until, now) || changes.some((it) => outlasts(held, hold, it));
  const kept = holds.filter((hold) => isNeeded(hold) || isAhead(hold.until, readAt - settlesInMs));
  const noted = kept.map(
    (hold): Hold => (isNeeded(hold) || isAhead(hold.until, readAt) ? hold : { ...hold, wasClear: true }),
  );
  return { holds: orNone(noted), lingers: !kept.every(isNeeded) };
}

/** A hold, cut between the covers that are `taken` and the others. Each is left out if it would hold nothing. */
export function divided(hold: Hold, isTaken: (cover: Cover) => boolean): { taken?: Hold; left?: Hold } {
  const withCovers = (covers: Cover[]): Hold | undefined => (covers.length > 0 ? { ...hold, covers } : undefined);
  const { covers = [] } = hold;
  return { taken: withCovers(covers.filter(isTaken)), left: withCovers(covers.filter((it) => !isTaken(it))) };
}

/** The holds, with one on what a decision in part has left open. The rules may heal that once it stands alone. */
export function leavingUndecided(holds: Hold[] | undefined, alert: Alert | undefined, now: number): Hold[] | undefined {
  const left = alert ? only(alert.changes, undecidedIn(alert)) : [];
  if (!alert?.decision || left.length === 0) return holds;
  const earlier = holds?.find(({ kind }) => kind === 'undecided');
  const all = [...(earlier?.covers ?? []), ...left.map((it): Cover => ({ path: dotted(it), digests: digestsOf(it) }))];
  // A list with several covers would be cut between them, and the new alert about it would be stale at once.
  const covers = sortedSet(all.map(({ path }) => path)).map((path) => ({
    path,
    digests: sortedSet(all.flatMap((cover) => (cover.path === path && cover.digests) || [])),
  }));
  const at = timeOf(now);
  const hold: Hold = { kind: 'undecided', covers, by: alert.decision.by, since: at, until: at, told: 'ended' };
  return [...(holds ?? []).filter((other) => other !== earlier), hold];
}

export const endedAt = (hold: Hold, now: number): Hold =>
  isAhead(hold.until, now) ? { ...hold, until: timeOf(now), told: 'ended' } : hold;

export interface Deployment {
  /** Whether the bundle has given this path another value. */
  sets(path: string[]): boolean;
  /** The drift before it, and after. */
  before: Change[];
  after: Change[];
  accessOf: AccessOf;
}

/**
 * A deployment ends a hold where it sets the value, unless something else under that still differs. A member of a list is
 * something else: a tool that deploys the list's other members can leave it there.
 */
export function afterDeployment(
  hold: Hold,
  { sets, before, after, accessOf }: Deployment,
): { taken?: Hold; left?: Hold } {
  const under = (some: Hold, changes: Change[]): Change[] =>
    changes.filter((change) => reachOf(some, change, accessOf) !== 'none');
  const isClear = (some: Hold): boolean => under(some, after).every(({ path, extra }) => sets(path) && !extra);
  if (hold.covers && !hold.host) {
    return divided(
      hold,
      (cover) => cover.path !== '' && sets(cover.path.split('.')) && isClear({ ...hold, covers: [cover] }),
    );
  }
  // One that was placed ahead of a change must outlast an unrelated deployment.
  return under(hold, before).some(({ path }) => sets(path)) && isClear(hold) ? { taken: hold } : { left: hold };
}
