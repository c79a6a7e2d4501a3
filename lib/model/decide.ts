import { authorsOf, type Trace } from './attribution.ts';
import { type Change, changeAt, propertyOf } from './change.ts';
import type { Author } from './cloudtrail.ts';
import type { DriftAction, StackSettings } from './definition.ts';
import { type Choice, choose, type Identity } from './drift-policy.ts';
import { DAY_MS, MINUTE_MS } from './duration.ts';
import { digestOf } from './json.ts';

/** The one change of a resource that is gone. */
export const DELETED: Change = changeAt([], 'exists', 'deleted');

export const isDeletion = (change: Change): boolean => change.path.length === 0;

/** Stands for exactly this difference, in whatever order AWS lists its members. */
export function changeDigest({ path, desired, actual, missing, extra }: Change): string {
  const sides = missing && extra ? [missing, extra].map((members) => members.map(digestOf).sort()) : [desired, actual];
  return digestOf([path, sides]).slice(0, 16);
}

export const HEAL_WINDOW_MS = 10 * MINUTE_MS;
const HEALS_A_DAY = 10;

export interface Facts {
  settings: StackSettings;
  resource: Identity;
  changes: Change[];
  traces: Trace[];
  /** The attribute that has changed if another resource now has its id. */
  incarnation?: string;
  /** Why it must not be recreated unasked. */
  askBeforeRecreating?: string;
  /** Why Setpoint may not write to it. */
  unwritable?: string;
  inherited: readonly string[];
  declined: readonly string[];
}

export interface Ruling extends Choice {
  change: Change;
}

const STRICTEST_FIRST: DriftAction[] = ['ask', 'report', 'heal', 'ignore'];

/** What to do about each change. */
export function decide(facts: Facts): Ruling[] {
  return facts.changes.map((change) => {
    const choice = policyChoice(facts, change);
    if (choice.action === 'ignore' || choice.action === 'report') return { change, ...choice };
    if (facts.declined.includes(changeDigest(change))) return { change, action: 'report', why: 'it was not approved' };
    if (facts.unwritable) return { change, action: 'report', why: facts.unwritable };
    if (change.replaces && facts.settings.mode === 'guard') {
      return { change, action: 'report', why: 'a guarded resource is never replaced' };
    }
    const why = reasonToAsk(facts, change);
    return why ? { change, action: 'ask', why } : { change, ...choice };
  });
}

function policyChoice({ settings, resource, traces }: Facts, change: Change): Choice {
  const { authors, complete } = authorsOf([change], traces);
  const candidates = complete ? authors : [...authors, undefined];
  const choices = candidates.map((author) => choose(settings.drift, resource, change.path, author));
  const choice = choices.reduce((a, b) =>
    STRICTEST_FIRST.indexOf(a.action) <= STRICTEST_FIRST.indexOf(b.action) ? a : b,
  );
  // A list is healed whole, which would also undo the part that is to be ignored.
  const isSplit = choice.action === 'heal' && choices.some(({ action }) => action === 'ignore');
  return isSplit ? { action: 'ask', why: 'the rules differ for the people who changed it' } : choice;
}

/** What `heal` does not do unasked. */
function reasonToAsk(facts: Facts, change: Change): string | undefined {
  if (isDeletion(change)) {
    return facts.settings.mode === 'guard' ? 'a guarded resource was deleted' : facts.askBeforeRecreating;
  }
  if (facts.changes.some((other) => propertyOf(other) === facts.incarnation)) {
    return 'it was deleted, and another resource now has its name';
  }
  if (change.replaces) return `${change.path.join('.')} can only be put back by replacing the resource`;
  if (change.harm) return change.harm;
  if (facts.inherited.includes(changeDigest(change)))
    return 'the difference was there when the stack was first guarded';
  const isAddition = change.extra ? change.extra.length > 0 : change.desired === undefined;
  const service = authorsOf([change], facts.traces).authors.find(isService)?.via;
  return isAddition && service ? `${service} added it, so something may depend on it` : undefined;
}

// The console also signs its calls as a service, on behalf of a person.
const isService = ({ via }: Author): boolean => via?.endsWith('.amazonaws.com') === true && !via.startsWith('signin.');

/** The heals that still count against a resource's budget. */
export const recentHeals = (heals: readonly string[], now: number, withinMs: number = DAY_MS): string[] =>
  heals.filter((time) => now - Date.parse(time) < withinMs);

/** Why a resource is not healed again, if it has used up its budget. */
export function spentBudget(settings: StackSettings, heals: readonly string[], now: number): string | undefined {
  const limit = settings.drift.limits.resource;
  const lately = recentHeals(heals, now, HEAL_WINDOW_MS).length;
  if (lately >= limit) return `it was healed ${lately} times in 10 minutes`;
  const today = recentHeals(heals, now).length;
  return today >= Math.max(HEALS_A_DAY, limit) ? `it was healed ${today} times in a day` : undefined;
}
