import { type Change, changeAt } from './change.ts';
import { DELETED } from './decide.ts';
import type { StackSettings } from './definition.ts';
import { type Claim, diff } from './diff.ts';
import { choose, type Identity, ignoredPaths } from './drift-policy.ts';
import { digestOf, type Properties, stableText, valueAt } from './json.ts';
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
  /** The old resource is left running. */
  retains?: true;
  /** The resources whose new ids it has to follow. */
  follows?: string[];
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
}

export type Verdict = Pick<Step, 'changes' | 'outside' | 'notChecked' | 'needsApproval'> & {
  action: 'add' | 'change' | 'replace' | 'none';
  /** Paths that the step leaves as they are. */
  keep: string[][];
};

/** What it takes to bring one resource to a new bundle. */
export function planResource(sides: ThreeWay): Verdict {
  const { rules, settings, resource, desired, previous, live, claims } = sides;
  if (!live) {
    const changes = Object.entries(desired).map(([property, value]) => changeAt([property], value, undefined));
    return { action: 'add', changes, keep: [], ...(previous && { outside: [DELETED] }) };
  }
  const actionAt = (path: string[]): string => choose(settings.drift, resource, path).action;
  const isUnedited = (path: string[]): boolean =>
    previous !== undefined && stableText(editedAt(desired, path)) === stableText(editedAt(previous, path));

  const ignored = ignoredPaths(settings.drift, resource);
  const drift = previous ? diff(rules, { desired: previous, live }, { claims, keep: ignored }).changes : [];
  const outside = drift.filter(({ path }) => actionAt(path) !== 'ignore');
  // What is ignored stays as it is, until a bundle gives it a new value.
  const keep = [...ignored, ...drift.filter((change) => !outside.includes(change)).map(({ path }) => path)].filter(
    isUnedited,
  );

  const { action, changes, notChecked } = diff(rules, { desired, live }, { previous, claims, keep });
  const held = changes.find(({ path }) => isUnedited(path) && actionAt(path) !== 'heal');
  const needsApproval =
    action === 'replace'
      ? 'it replaces the resource'
      : (changes.find(({ harm }) => harm)?.harm ??
        (held && `it undoes a change to ${held.path.join('.')} that the drift rules do not heal unasked`));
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
