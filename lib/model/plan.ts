import { type Change, changeAt } from './change.ts';
import { DELETED } from './decide.ts';
import { holdsUnknown, type StackDefinition } from './definition.ts';
import { diff } from './diff.ts';
import type { Comparable } from './drift.ts';
import { driftFrom } from './drift.ts';
import { choose } from './drift-policy.ts';
import type { Json } from './json.ts';
import { digestOf, orNone, type Properties, sortedSet, stableText, valueAt } from './json.ts';
import type { Named } from './origin.ts';
import { overlaps } from './paths.ts';
import { isWithin } from './permit.ts';
import type { IndexEntry, ResourceRecord } from './resource-record.ts';
import { masked } from './secrets.ts';

/** `adopt` starts to track a resource that exists. `forget` stops, and leaves it running. */
export type Action = 'add' | 'change' | 'replace' | 'destroy' | 'adopt' | 'rename' | 'forget' | 'none';

/** The type of the step that stands for a stack's settings. */
export const SETTINGS = 'Setpoint::Settings';

export interface Step extends Named {
  address: string;
  type: string;
  action: Action;
  id?: string;
  /** Of the resource that it adopts, so that no later one under that id is taken for it. */
  incarnation?: Json;
  /** What people call it: its name on AWS, where that is known. */
  name?: string;
  changes: Change[];
  /** How live state differs from what was last applied. */
  outside?: Change[];
  notChecked?: string[];
  /** Why a person must approve it. */
  needsApproval?: string;
  /** That is only because of the installer's `approval`. */
  mayWiden?: true;
  /** What the bundle newly declares and the step does not write. Heals keep to it from then on. */
  declares?: Change[];
  renamedFrom?: string;
  /** A replacement that keeps the name cannot be made while the old resource exists. */
  deleteFirst?: true;
  /** `id` is a resource that an earlier rollout replaced and did not delete, and it is put back to use. */
  takesBack?: true;
  /** The old resource is left running. */
  retains?: true;
  /** The resources whose new ids it has to follow. */
  follows?: string[];
  /** What siblings that are adopted after it declare on it. Its own step must not take that for drift. */
  toCome?: IndexEntry[];
  /** By physical name, the incarnations of hosts that it goes onto although they are not those it was recorded on. */
  takesOver?: Record<string, Json>;
  /** The places that it takes from hosts which have declared them for themselves until now. */
  takesFromHosts?: IndexEntry[];
  /** The hosts that declare for themselves from now on what it had on them, by physical name and logical id. */
  givesToHosts?: Record<string, string>;
  /** In guard mode, the paths that differ only by this bundle, and that the step does not write. */
  bringsIn?: string[][];
  /** What it destroys, if not the recorded resource itself. */
  removes?: 'leftover' | 'absent';
}

export interface Summary {
  add: number;
  change: number;
  replace: number;
  destroy: number;
  adopt: number;
  rename: number;
  forget: number;
}

export interface Plan {
  stack: string;
  /** One for every resource, also those with nothing to do. */
  steps: Step[];
  /** In guard mode, the resources that Setpoint cannot read. */
  skipped?: StackDefinition['skipped'];
}

/** A step that writes nothing counts too if it changes the settings, or what is guarded so far as to need approval. */
export const workOf = ({ steps }: Plan): Step[] =>
  steps.filter(({ action, type, needsApproval }) => action !== 'none' || type === SETTINGS || needsApproval);

export function summaryOf({ steps }: Plan): Summary {
  const summary = { add: 0, change: 0, replace: 0, destroy: 0, adopt: 0, rename: 0, forget: 0 };
  for (const { action } of steps) if (action !== 'none') summary[action]++;
  return summary;
}

/** The same for two plans exactly when they come from one bundle and show the same work, whatever the installer asks about. */
export function planFingerprint(plan: Plan, bundle: string | undefined): string {
  // A plan that was saved without origins is still the same plan.
  const work = workOf(plan).map(({ mayWiden, origin: _, ...step }) =>
    mayWiden ? { ...step, needsApproval: undefined } : step,
  );
  return digestOf([plan.stack, bundle ?? null, masked(work)]);
}

/** Desired, recorded and live state of one resource. */
export interface ThreeWay extends Comparable {
  /** Left out for a resource that is not recorded yet. */
  previous?: Properties;
  /** What an update that was never confirmed may have left. */
  inDoubt?: Properties;
  /** People have been asked about its drift, or have turned its heal down. */
  isAsked?: boolean;
  /** Whether a hold is on this drift. Like drift that it `leaves`, it stays unless the bundle has edited that very value. */
  isHeld?(drift: Change): boolean;
  /** Whether to leave this drift as it is, unless the bundle has edited that very value. */
  leaves?(drift: Change): boolean;
}

export interface ResourcePlan extends Pick<Step, 'changes' | 'outside' | 'notChecked' | 'needsApproval'> {
  action: 'add' | 'change' | 'replace' | 'none';
  /** Paths that the step leaves as they are. */
  keep: string[][];
  /** It overwrites what a hold is on, and what the bundle has not set. */
  undoesHeld?: boolean;
  /** Why a person must approve this change, if so. */
  reasonToAsk(change: Change): string | undefined;
}

export const isAsked = ({ drift: { alert, declined, capped } }: ResourceRecord): boolean =>
  [alert, declined, capped].some((one) => one !== undefined);

/** What it takes to bring one resource to a new bundle. */
export function planResource(sides: ThreeWay): ResourcePlan {
  const { rules, policy, resource, desired, previous, inDoubt, live, claims } = sides;
  // A rollout must not be a way round the rules, nor round a person who has yet to decide.
  const healsUnasked = (path: string[]): boolean => !sides.isAsked && choose(policy, resource, path).action === 'heal';
  if (!live) {
    const changes = Object.entries(desired).map(([property, value]) => changeAt([property], value, undefined));
    const isHeld = sides.isHeld?.(DELETED);
    const needsApproval =
      previous && (!healsUnasked([]) || isHeld) ? 'it brings back a resource that someone has deleted' : undefined;
    const outside = previous && [DELETED];
    return {
      action: 'add',
      changes,
      keep: [],
      outside,
      needsApproval,
      reasonToAsk: () => needsApproval,
      ...(isHeld && { undoesHeld: true }),
    };
  }

  const isUnedited = (path: string[]): boolean =>
    previous !== undefined && [previous, inDoubt ?? previous].every((last) => !isEdited(last, desired, path));
  // A plan knows no authors. What is ignored for all but a few is left to the reconciler, which does.
  const forAnyone = { ...policy, rules: policy.rules.filter(({ actor }) => !actor) };
  const drift = previous && driftFrom({ ...sides, policy: forAnyone, desired: previous });
  const outside = drift?.changes ?? [];
  const held = outside.filter((change) => sides.isHeld?.(change));
  const left = [...held, ...outside.filter((change) => sides.leaves?.(change))].map(({ path }) => path);
  // What is ignored stays as it is, until a bundle gives it a new value.
  const keep = [...(drift?.keep ?? []), ...left].filter(isUnedited);
  const { action, changes, notChecked } = diff(
    rules,
    { desired, live },
    { previous: inDoubt ?? previous, claims, keep },
  );

  // A list that the bundle has edited is written whole, and so undoes whatever else was done to it.
  const others = inDoubt && driftFrom({ ...sides, policy: forAnyone, desired: inDoubt }).changes;
  const undoesDrift = (change: Change): boolean =>
    isUnedited(change.path) || [outside, others ?? outside].every((all) => all.some((it) => undoesMembers(change, it)));
  // A read-back can show a held change that the first read did not.
  const undoesHeld = (change: Change): boolean =>
    held.some((drift) => undoesMembers(change, drift)) || (isUnedited(change.path) && sides.isHeld?.(change) === true);
  const reasonToAsk = (change: Change): string | undefined =>
    change.harm ??
    (undoesHeld(change) ? `it writes ${change.path.join('.')} whole, which undoes a change that is held` : undefined) ??
    (undoesDrift(change) && !healsUnasked(change.path)
      ? `it undoes a change to ${change.path.join('.')} that would not be healed unasked`
      : undefined);
  const needsApproval = action === 'replace' ? 'it replaces the resource' : changes.map(reasonToAsk).find(Boolean);
  return {
    action: action === 'update' ? 'change' : action,
    changes,
    keep,
    reasonToAsk,
    ...(changes.some(undoesHeld) && { undoesHeld: true }),
    ...(outside.length > 0 && { outside }),
    ...(notChecked && { notChecked }),
    ...(needsApproval && { needsApproval }),
  };
}

/**
 * What a new bundle means for a guarded resource. A difference that the bundle brings in is its uploader's change, and never
 * drift to heal. It is written, once approved, where the rules would have it written, and otherwise only noted.
 */
export function planGuarded(
  sides: ThreeWay,
  policyBefore: Comparable['policy'] | undefined,
  mayWrite: boolean,
): Pick<Step, 'action' | 'changes' | 'outside' | 'notChecked' | 'needsApproval' | 'bringsIn'> {
  const { policy, resource, desired, previous, live } = sides;
  const { changes: all, notChecked } = driftFrom(sides);
  if (!previous || !live || all.length === 0) {
    return { action: previous ? 'none' : 'adopt', changes: [], outside: orNone(all), notChecked };
  }
  const driftUnder = (rules: Comparable['policy']): Change[] =>
    driftFrom({ ...sides, policy: rules, desired: previous }).changes;
  const beyond = (before: Change[]): Change[] => {
    const isKnown = (change: Change): boolean =>
      before.some((old) => isWithin(change, old)) &&
      (change.extra !== undefined || !isEdited(previous, desired, change.path));
    return all.filter((change) => !change.perhapsDeclared && !isKnown(change));
  };
  const moved = driftUnder({ ...policy, default: 'heal', rules: [] });
  const edits = beyond(moved);
  // A value that has left the last bundle too is someone else's word, perhaps a deployer's newer one.
  const isWritten = ({ path, replaces }: Change): boolean =>
    mayWrite &&
    !replaces &&
    !moved.some((drift) => overlaps(drift.path, path)) &&
    ['heal', 'ask'].includes(choose(policy, resource, path).action);
  const changes = edits.filter(isWritten);
  // Rules that no longer ignore a difference bring it in too.
  const unwritten = [...edits, ...beyond(driftUnder(policyBefore ?? policy))].filter(
    (change) => !changes.includes(change),
  );
  return {
    action: changes.length > 0 ? 'change' : 'none',
    changes,
    outside: orNone(all.filter((change) => !changes.includes(change))),
    notChecked,
    bringsIn: orNone(sortedSet(unwritten.map(({ path }) => path))),
    ...(changes.length > 0 && { needsApproval: 'it changes a resource that Setpoint only guards' }),
  };
}

function undoesMembers(change: Change, drift: Change): boolean {
  if (!drift.extra || !overlaps(change.path, drift.path)) return false;
  const share = (some: Json[] = [], others: Json[] = []): boolean =>
    some.some((member) => others.some((other) => stableText(other) === stableText(member)));
  return holdsUnknown(change.desired) || share(change.extra, drift.extra) || share(change.missing, drift.missing);
}

/** Whether two bundles give a path different values. */
export const isEdited = (previous: Properties, desired: Properties, path: string[]): boolean =>
  stableText(editedAt(desired, path)) !== stableText(editedAt(previous, path));

/** The value at a path, or the whole property where the path runs into a list, as a tag's does. */
function editedAt(properties: Properties, path: string[]): unknown {
  const property = valueAt(properties, path.slice(0, 1));
  if (!Array.isArray(property)) return valueAt(properties, path);
  return path.length === 1 ? property : property.filter((member) => valueAt(member, ['Key']) === path[1]);
}
