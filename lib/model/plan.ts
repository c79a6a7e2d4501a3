import { type Change, changeAt } from './change.ts';
import { DELETED } from './decide.ts';
import { knownPart, type StackDefinition, type StackSettings } from './definition.ts';
import { type Claim, diff } from './diff.ts';
import { choose, type Identity, ignoredPaths } from './drift-policy.ts';
import { digestOf, type Properties, stableText, valueAt } from './json.ts';
import type { ResourceRecord } from './records.ts';
import type { TypeRules } from './rules.ts';
import { masked } from './secrets.ts';

/** `adopt` starts to track a resource that exists. `forget` stops, and leaves it running. */
export type Action = 'add' | 'change' | 'replace' | 'destroy' | 'adopt' | 'rename' | 'forget' | 'none';

export interface Step {
  address: string;
  type: string;
  action: Action;
  id?: string;
  /** What people call it: its name on AWS, where that is known. */
  name?: string;
  changes: Change[];
  /** How live state differs from what was last applied. */
  outside?: Change[];
  notChecked?: string[];
  /** Why a person must approve it. */
  needsApproval?: string;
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
  claims?: Claim[];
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

export const workOf = ({ steps }: Plan): Step[] => steps.filter((step) => step.action !== 'none');

export function summaryOf({ steps }: Plan): Summary {
  const summary = { add: 0, change: 0, replace: 0, destroy: 0, adopt: 0, rename: 0, forget: 0 };
  for (const { action } of steps) if (action !== 'none') summary[action]++;
  return summary;
}

/** The same for two plans exactly when they come from one bundle and show the same work. */
export const planFingerprint = (plan: Plan, bundle: string | undefined): string =>
  digestOf([plan.stack, bundle ?? null, masked(workOf(plan))]);

/** Desired, recorded and live state of one resource. */
export interface ThreeWay {
  rules: TypeRules;
  settings: StackSettings;
  resource: Identity;
  desired: Properties;
  /** Left out for a resource that is not recorded yet. */
  previous?: Properties;
  /** Left out for one that does not exist. */
  live?: Properties;
  claims: readonly Claim[];
  /** People have been asked about its drift, or have put off its heal. */
  isHeld?: boolean;
}

export type Verdict = Pick<Step, 'changes' | 'outside' | 'notChecked' | 'needsApproval'> & {
  action: 'add' | 'change' | 'replace' | 'none';
  /** Paths that the step leaves as they are. */
  keep: string[][];
};

export const isHeld = ({ alert, snooze, declined, capped }: ResourceRecord): boolean =>
  [alert, snooze, declined, capped].some((hold) => hold !== undefined);

/** How live state differs from `desired`, leaving out what the stack ignores and what cannot be known. */
export function driftFrom(sides: ThreeWay): { changes: Change[]; notChecked?: string[]; ignored: string[][] } {
  const { rules, settings, resource, live, claims } = sides;
  const ignored = ignoredPaths(settings.drift, resource);
  if (!live) return { changes: [DELETED], ignored };
  const { desired, unresolved } = knownPart(sides.desired);
  const keep = [...ignored, ...unresolved.map((property) => [property])];
  const { changes: all, notChecked = [] } = diff(rules, { desired, live }, { claims, keep });
  const changes = all.filter(({ path }) => choose(settings.drift, resource, path).action !== 'ignore');
  return {
    changes,
    notChecked: notChecked.length + unresolved.length > 0 ? [...notChecked, ...unresolved] : undefined,
    ignored: [...ignored, ...all.filter((change) => !changes.includes(change)).map(({ path }) => path)],
  };
}

/** What it takes to bring one resource to a new bundle. */
export function planResource(sides: ThreeWay): Verdict {
  const { rules, settings, resource, desired, previous, live, claims } = sides;
  // A rollout must not be a way round the rules, nor round a person who has yet to decide.
  const healsUnasked = (path: string[]): boolean =>
    !sides.isHeld && choose(settings.drift, resource, path).action === 'heal';
  if (!live) {
    const changes = Object.entries(desired).map(([property, value]) => changeAt([property], value, undefined));
    const needsApproval =
      previous && !healsUnasked([]) ? 'it brings back a resource that someone has deleted' : undefined;
    return { action: 'add', changes, keep: [], outside: previous && [DELETED], needsApproval };
  }
  const isUnedited = (path: string[]): boolean =>
    previous !== undefined && stableText(editedAt(desired, path)) === stableText(editedAt(previous, path));

  // A plan knows no authors. What is ignored for all but a few is left to the reconciler, which does.
  const forAnyone = {
    ...settings,
    drift: { ...settings.drift, rules: settings.drift.rules.filter(({ actor }) => !actor) },
  };
  const { changes: outside = [], ignored = [] } = previous
    ? driftFrom({ ...sides, settings: forAnyone, desired: previous })
    : {};
  // What is ignored stays as it is, until a bundle gives it a new value.
  const keep = ignored.filter(isUnedited);
  const { action, changes, notChecked } = diff(rules, { desired, live }, { previous, claims, keep });
  const held = changes.find(({ path }) => isUnedited(path) && !healsUnasked(path));
  const needsApproval =
    action === 'replace'
      ? 'it replaces the resource'
      : (changes.find(({ harm }) => harm)?.harm ??
        (held && `it undoes a change to ${held.path.join('.')} that would not be healed unasked`));
  return {
    action: action === 'update' ? 'change' : action,
    changes,
    keep,
    ...(outside.length > 0 && { outside }),
    ...(notChecked && { notChecked }),
    ...(needsApproval && { needsApproval }),
  };
}

/** The value at a path, or the whole property where the path runs into a list, as a tag's does. */
function editedAt(properties: Properties, path: string[]): unknown {
  const property = valueAt(properties, path.slice(0, 1));
  if (!Array.isArray(property)) return valueAt(properties, path);
  return path.length === 1 ? property : property.filter((member) => valueAt(member, ['Key']) === path[1]);
}
