import { knowledgeOf } from '../../drivers/grants-nothing.ts';
import { addressOf, OWN_STACK } from '../../model/address.ts';
import { type Change, changeAt, propertyOf } from '../../model/change.ts';
import { isWithheld, type StackDefinition, type StackSettings } from '../../model/definition.ts';
import { digestsOf } from '../../model/differences.ts';
import { driftFrom } from '../../model/drift.ts';
import {
  healingToApprove,
  isUnderOtherRules,
  mayHealUnasked,
  settingsChanged,
  settingsToApprove,
} from '../../model/guarding.ts';
import { orNone, own } from '../../model/json.ts';
import type { Limits } from '../../model/limits.ts';
import { overlaps } from '../../model/paths.ts';
import { SETTINGS, type Step, type ThreeWay } from '../../model/plan.ts';
import { startsWith } from '../../model/rules.ts';
import { editsBetween, whyItMayWiden } from '../../model/widening.ts';
import { hostsOf } from '../resource/hosts.ts';
import type { Surveyed } from './survey.ts';

// The steps that wait because of the installer's `approval`, beyond those that always do.

type Planned = Omit<Step, 'address' | 'type'>;

/** A rollout after a heal brings no new bundle, and nobody but the installer deploys Setpoint's own stack. */
export const isJudged = ({ stack, only }: StackDefinition, { approval }: Limits): boolean =>
  approval !== 'destructive' && !only && stack !== OWN_STACK;

/** A step that has a reason of its own keeps that one. */
const waiting = <Some extends Planned>(step: Some, why: string | undefined): Some =>
  why && !step.needsApproval ? { ...step, needsApproval: why, mayWiden: true } : step;

/** Judges what a step writes, and what it has Setpoint keep to from then on. */
export function judgeStep(entry: Surveyed, sides: ThreeWay, secret: string[], planned: Planned): Planned {
  const { action, changes, outside = [] } = planned;
  const { rules, desired, previous, policy, resource } = sides;
  const known = knowledgeOf(resource.type);
  const why = (some: Change[], isNew = false): string | undefined =>
    whyItMayWiden(known, { desired, secret, isNew }, some);

  const edits =
    action === 'adopt' ? unconfirmed(sides, planned) : previous ? editsBetween(rules, previous, desired) : [];
  const hasDrifted = (edit: Change): boolean => outside.some((drift) => propertyOf(drift) === propertyOf(edit));
  // Drift can have brought about some of an edit, which the step then has no need to write.
  const writes = (change: Change, edit: Change): boolean =>
    change.extra && edit.extra
      ? digestsOf(edit).every((digest) => digestsOf(change).includes(digest))
      : !change.extra && startsWith(edit.path, change.path);
  const isShown = (edit: Change): boolean =>
    changes.some(
      (change) => overlaps(change.path, edit.path) && (action === 'adopt' || !hasDrifted(edit) || writes(change, edit)),
    );
  const doubtful = edits.filter((edit) => why([edit]));
  const declares = orNone(doubtful.filter((edit) => !isShown(edit)));
  const formerly = entry.recorded?.record.logicalId ?? resource.logicalId;
  const reason =
    action === 'adopt'
      ? whyNotAdopt(entry, sides, declares)
      : (why(changes, action === 'add') ??
        why(doubtful) ??
        (isUnderOtherRules(policy, resource, formerly) ? 'its new name brings it under other drift rules' : undefined));
  return waiting({ ...planned, declares }, reason);
}

/** What a bundle declares of a resource that it adopts, and that no read has shown to be so. */
function unconfirmed(sides: ThreeWay, { outside = [] }: Planned): Change[] {
  const { desired, policy } = sides;
  // What this bundle's rules ignore, the next one's can heal.
  const { changes, notChecked = [] } = driftFrom({ ...sides, policy: { ...policy, default: 'ask', rules: [] } });
  const properties = new Set([...changes.map(propertyOf), ...notChecked.map((path) => path.split('.')[0] ?? '')]);
  return [...properties].flatMap((property) => {
    if (own(desired, property) === undefined || isWithheld(desired[property])) return [];
    // An ignored live value is not shown: nothing has looked whether a sibling's secret is in it.
    return (
      orNone(outside.filter((it) => propertyOf(it) === property)) ?? changeAt([property], desired[property], undefined)
    );
  });
}

/** To watch a resource as it is grants nothing, for as long as every write to it needs an approval of its own. */
function whyNotAdopt({ driver, found }: Surveyed, sides: ThreeWay, declares: Change[] | undefined): string | undefined {
  if (mayHealUnasked(sides.policy, sides.resource)) return 'it has Setpoint heal an existing resource unasked';
  if (hostsOf(driver, { id: found?.id ?? '', desired: sides.desired }).length > 0) {
    return 'what it declares on another resource would no longer be drift there';
  }
  return declares && 'it declares values that the resource is not known to have, and that a heal would write';
}

/** `isTracked` says that the address stands for a resource now, which the step lets go of. */
export function judgeLettingGo(step: Step, isTracked: boolean): Step {
  if (!isTracked) return step;
  if (step.action === 'adopt') return waiting(step, 'it stops guarding the resource that had this name until now');
  if (step.action !== 'forget' || step.givesToHosts) return step;
  if (step.removes) return waiting(step, 'it leaves running the old resource, which was to be deleted');
  return waiting(step, step.retains ? 'it stops guarding the resource' : 'it lets the deletion of the resource stand');
}

/** A step for the settings themselves, if they change or need approval. `before` is left out for a new stack. */
export function settingsSteps(definition: StackDefinition, limits: Limits, before?: StackSettings): Step[] {
  const { stack, settings, isDeployed, only } = definition;
  // A new stack's bundle is judged by its resources, each under these settings.
  const found = before ? settingsToApprove(settings, before) : isDeployed ? healingToApprove(settings) : [];
  const toApprove = isJudged(definition, limits) ? found : [];
  const changes = before ? settingsChanged(settings, before) : toApprove.map(({ change }) => change);
  if (only || changes.length === 0) return [];
  const step: Step = { address: addressOf(stack, '(settings)'), type: SETTINGS, action: 'none', changes };
  return [waiting(step, [...new Set(toApprove.map(({ why }) => why))].join('; '))];
}
