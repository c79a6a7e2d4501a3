import { cloudFormationExport } from '../../bundle/shared/lookups.ts';
import { isSameScope } from '../../model/address.ts';
import { type Alert, alertId, awaitedFor, type Question } from '../../model/alert.ts';
import type { PassedOver, StackDefinition } from '../../model/definition.ts';
import { count, describeSummary } from '../../model/describe.ts';
import { UserError } from '../../model/errors.ts';
import { digestOf, orNone, sortedSet, stableText } from '../../model/json.ts';
import { type Plan, planFingerprint, SETTINGS, type Step, summaryOf, workOf } from '../../model/plan.ts';
import { isDeployment, type RolloutRecord, type StackRecord, timeOf } from '../../model/records.ts';
import type { StackState } from '../../store/ledger.ts';
import { Conflict } from '../../store/table.ts';
import { alertFor, endAlert, MAX_STEPS_SHOWN, storeAlert } from '../alerts.ts';
import { commit, retryingConflicts } from '../commit.ts';
import type { Engine } from '../engine.ts';
import type { Answers } from './definition.ts';
import { definitionFor, importedValue } from './definition.ts';
import { isOvertaken, mayNotShowYet, prepareForDeployment, requireRightSource } from './deployment.ts';
import { discardAnswers, end, putResult, refusing } from './end.ts';
import { checkExports, exportAmong, neighboursOf } from './exports.ts';
import { approversOf, type StepOnAnother, stepsOnOtherTeams } from './other-teams.ts';
import { planStack } from './plan.ts';
import { planWithinRules } from './rules.ts';

/** A rollout's record is one ledger item. */
const MAX_WARNINGS = 50;
/** So is a stack's. The plan lists them all. */
const MAX_SKIPPED = 500;

/**
 * Takes the stack's lock, plans, and lets the plan through or puts it before a person. After an approval it does all
 * that again, so that what is applied is what was approved.
 */
export async function planAndAdmit(engine: Engine, queued: RolloutRecord): Promise<RolloutRecord> {
  const answered = queued.alert ? await engine.ledger.alert(queued.alert) : undefined;
  if (answered && !answered.end) return queued;
  if (answered?.end === 'rejected')
    return end(engine, queued, 'rejected', `${answered.decision?.by} rejected the plan`);
  if (answered?.end === 'expired') return end(engine, queued, 'rejected', 'nobody approved the plan in time');

  return refusing(engine, queued, async () => {
    const state = await engine.ledger.stackAndPause(queued.stack);
    const { stack: before } = state;
    const obstacle = await obstacleTo(engine, queued, state);
    if (obstacle) return obstacle;
    const rollout = queued.source.kind === 'current' ? { ...queued, bundle: before?.bundle } : queued;
    const { definition, answers } = await definitionFor(engine, rollout, before);
    if (!(await lock(engine, rollout, definition, state))) return queued;
    const unsettled = definition.only ? undefined : await unsettledImport(engine, definition, answers);
    if (unsettled) return standBack(engine, queued, unsettled);
    if (rollout.source.kind === 'cloudformation') await prepareForDeployment(engine, rollout, definition, before);

    // No rule may stand in the way of removing a stack, of finishing a heal, or of knowing what is deployed.
    const isExempt = ['destroy', 'current'].includes(rollout.source.kind) || isDeployment(rollout.source);
    const { plan, warnings, unseen, ...foreseen } = isExempt
      ? { ...(await planStack(engine, definition)), warnings: [] }
      : await planWithinRules(engine, definition);
    if (unseen.length > 0 && mayNotShowYet(engine, rollout)) {
      return standBack(engine, queued, `${unseen[0]} has been deployed, and does not show yet`);
    }
    if (plan.steps.some(({ outside }) => outside) && (await isOvertaken(engine, definition.scope, rollout))) {
      const tool = rollout.follows?.state ? 'Terraform' : 'CloudFormation';
      return end(engine, queued, 'superseded', `${tool} has begun another deployment of the stack`);
    }
    const changingExports = await checkExports(engine, definition, foreseen);
    const fingerprint = planFingerprint(plan, rollout.bundle);
    if (rollout.expectedPlan && rollout.expectedPlan !== fingerprint) {
      throw new UserError('The saved plan is stale: live or recorded state has changed since it was made. Plan again.');
    }
    // Under a name of its own, or a function that wakes late could put another plan in the place of the one admitted.
    const planName = `${rollout.id}-${digestOf(plan).slice(0, 12)}`;
    await engine.bundles.putPlan(planName, plan);
    const planned = {
      ...rollout,
      plan: planName,
      summary: summaryOf(plan),
      reason: undefined,
      warnings: warnings.slice(0, MAX_WARNINGS),
    };
    const others = await stepsOnOtherTeams(engine, definition, plan, foreseen);
    const question = questionAbout(engine, rollout, { plan, fingerprint, others });
    const isApproved = !question || isAnsweredBy(question, answered);
    const alert = isApproved ? undefined : alertFor(question, undefined, definition.settings, engine.clock.now());
    const mustKeep = !alert && !definition.only && Object.keys(answers).length > 0;
    const lookups = mustKeep ? await engine.vault.seal(answers) : undefined;
    const admitted = await admit(engine, planned, { definition, lookups, changingExports }, alert);
    if (before && !alert && !definition.only) await discardAnswers(engine, before);
    return admitted;
  });
}

/** The rollout as it stands if it cannot go ahead: superseded, or queued with a reason. */
async function obstacleTo(
  engine: Engine,
  rollout: RolloutRecord,
  state: StackState,
): Promise<RolloutRecord | undefined> {
  const { stack, remains } = state;
  requireRightSource(rollout, stack);
  if (((stack ?? remains)?.newest ?? '') > rollout.order) {
    return end(
      engine,
      rollout,
      'superseded',
      stack ? 'a newer rollout has taken its place' : 'its stack has been destroyed or forgotten since',
    );
  }
  // Following writes to no resource, and a paused stack must still know what is intended.
  const pause = rollout.follows ? undefined : state.pause;
  const isBusy = stack?.lock !== undefined && stack.lock !== rollout.id;
  const reason = pause ? `the stack is paused until ${pause.until}` : isBusy && 'another rollout is under way';
  if (!reason) return undefined;
  if (rollout.status === 'queued' && rollout.reason === reason) return rollout;
  return commit(engine, (transaction) => transaction.putRollout({ ...rollout, status: 'queued', reason }));
}

/** Fails if the stack has changed since it was read, as when another rollout got there first. */
async function lock(
  engine: Engine,
  { id }: RolloutRecord,
  { stack, scope, settings, imports }: StackDefinition,
  { stack: before, remains }: StackState,
): Promise<boolean> {
  const importing = orNone(imports);
  if (before?.lock === id && stableText(before.importing) === stableText(importing)) return true;
  const { newest, pause } = remains ?? {};
  const blank: StackRecord = {
    stack,
    scope,
    settings,
    sequence: 0,
    applied: [],
    outputs: {},
    imports: [],
    newest,
    pause,
  };
  try {
    await commit(engine, (transaction) => {
      if (before && !isSameScope(before.scope, scope)) transaction.noteNewRules();
      if (!before) transaction.takeRemains(stack, remains);
      transaction.putStack({ ...(before ?? blank), scope, lock: id, importing });
    });
    return true;
  } catch (error) {
    if (error instanceof Conflict) return false;
    throw error;
  }
}

/**
 * Each side writes first and then looks at the other: an importer says what it is about to use, and an exporter takes its
 * lock. So of two that meet, at least one sees the other. Returns why this one must wait, if it must.
 */
async function unsettledImport(
  engine: Engine,
  definition: StackDefinition,
  answers: Answers,
): Promise<string | undefined> {
  if (definition.imports.length === 0) return undefined;
  const neighbours = await neighboursOf(engine, definition);
  for (const name of definition.imports) {
    const { owner, value } = exportAmong(neighbours, name) ?? {};
    if (owner?.lock) return `${owner.stack}, which exports ${name}, is being rolled out`;
    const now = owner ? String(value) : await cloudFormationExport(engine.awsFor(definition.scope), name);
    if (now !== importedValue(answers, name)) return `the export ${name} has just changed`;
  }
  return undefined;
}

/** Gives the lock back while it waits: two stacks which import from each other would otherwise wait for ever. */
function standBack(engine: Engine, rollout: RolloutRecord, reason: string): Promise<RolloutRecord> {
  return retryingConflicts(engine, async () => {
    const stack = await engine.ledger.stack(rollout.stack);
    return commit(engine, (transaction) => {
      if (stack?.lock === rollout.id) {
        if (stack.sequence === 0) transaction.deleteStack(stack);
        else transaction.putStack({ ...stack, lock: undefined, importing: undefined });
      }
      return transaction.putRollout({ ...rollout, status: 'queued', reason });
    });
  });
}

/** A resource can have become another team's since a plan was approved, with no change to the plan. */
const isAnsweredBy = (question: Question, answered: Alert | undefined): boolean =>
  answered?.end === 'approved' &&
  answered.fingerprint === question.fingerprint &&
  (question.approvers ?? []).every(({ stack }) => awaitedFor(answered).includes(stack));

function questionAbout(
  engine: Engine,
  { id, stack, actor, approved, source }: RolloutRecord,
  { plan, fingerprint, others }: { plan: Plan; fingerprint: string; others: StepOnAnother[] },
): Question | undefined {
  const isFollowing = isDeployment(source) && source.isFollowing;
  const isGiven = ({ address, action, type }: Step): boolean | undefined =>
    // Following brings only the rules from ignore_changes of a source that a person has given.
    (action === 'replace' && approved?.includes(address)) ||
    (type === SETTINGS && isFollowing && source.kind === 'terraform');
  const own = plan.steps.filter((step) => step.needsApproval && !isGiven(step));
  const needing = [...new Set([...others.map(({ step }) => step), ...own])];
  const isUnasked = source.kind === 'current' || isFollowing;
  const asksAlways = engine.limits.approval === 'all' && !isUnasked;
  if (needing.length === 0 && !asksAlways) return undefined;
  const withEveryReason = (step: Step): Step => {
    const reasons = others.flatMap((other) => (other.step === step ? other.reason : []));
    if (reasons.length === 0) return step;
    return { ...step, needsApproval: [...sortedSet(reasons), step.needsApproval].filter(Boolean).join('; ') };
  };
  const steps = [...needing, ...workOf(plan).filter((step) => !needing.includes(step))];
  return {
    kind: 'plan',
    stack,
    address: stack,
    reason: asksAlways
      ? 'the installer has every rollout approved'
      : `the plan has ${count(needing.length, 'step')} to approve`,
    effect: `Applies the whole plan: ${describeSummary(summaryOf(plan), 'planned')}.`,
    fingerprint,
    rollout: id,
    requestedBy: actor,
    approvers: approversOf(engine, stack, others, asksAlways || own.length > 0),
    authors: [],
    changes: [],
    steps: steps.slice(0, MAX_STEPS_SHOWN).map(withEveryReason),
  };
}

interface Admission {
  definition: StackDefinition;
  /** The vault entry with the answers of its lookups. */
  lookups?: string;
  changingExports: string[];
}

function abridged(skipped: PassedOver[]): PassedOver[] {
  if (skipped.length <= MAX_SKIPPED) return skipped;
  const reason = `${skipped.length - MAX_SKIPPED} more are passed over, which "setpoint plan" lists`;
  return [...skipped.slice(0, MAX_SKIPPED), { logicalId: '(more)', type: 'resource', reason }];
}

/** What a stack is from the moment that a rollout begins to apply a bundle to it. */
function applying(stack: StackRecord, rollout: RolloutRecord, admission: Admission): Partial<StackRecord> {
  const { definition, lookups, changingExports } = admission;
  const { settings, imports, skipped, only } = definition;
  if (only) return {};
  // Its stamps count only once the bundle is applied whole. Until then, no difference is believed.
  const follows = rollout.follows && {
    ...rollout.follows,
    parts: rollout.follows.parts.map((part) => ({ ...part, stamp: '' })),
  };
  // Nothing may begin to import a value that is on its way out.
  const outputs = Object.entries(stack.outputs).map(([name, output]) => [
    name,
    changingExports.includes(output.exportName ?? '') ? { ...output, exportName: undefined } : output,
  ]);
  return {
    ...{ settings, lookups, bundle: rollout.bundle, outputs: Object.fromEntries(outputs) },
    // Until the bundle is applied whole, some of its resources can still be using what the last one imported.
    imports: sortedSet([...stack.imports, ...imports]),
    follows: follows ?? stack.follows,
    skipped: orNone(abridged(skipped)),
  };
}

/** Makes the rollout the stack's newest. While it waits for a person it gives the lock back, so healing goes on. */
async function admit(
  engine: Engine,
  rollout: RolloutRecord,
  admission: Admission,
  alert: Alert | undefined,
): Promise<RolloutRecord> {
  const admitted = await retryingConflicts(engine, async () => {
    const stack = await engine.ledger.stack(rollout.stack);
    if (stack?.lock !== rollout.id) throw new Error(`${rollout.stack} is no longer locked for this rollout`);
    const isNewer = rollout.order !== stack.newest;
    const other = stack.planAlert ? await engine.ledger.alert(stack.planAlert) : undefined;
    // One plan at a time is put before people, and theirs comes before one that only follows from a heal.
    if (alert && other && !other.end && rollout.source.kind === 'current') {
      throw new UserError(
        `It needs an approval, but alert ${alertId(other)} is waiting. Decide that, and apply again.`,
      );
    }
    const isOthersOver = isNewer || alert !== undefined || other?.rollout === rollout.id;
    const planAlert = isOthersOver ? alert?.episode : stack.planAlert;
    const newest = { ...stack, newest: rollout.order, planAlert };
    return commit(engine, (transaction) => {
      if (isOthersOver) endAlert(transaction, other, 'superseded');
      if (alert) {
        storeAlert(transaction, alert, undefined);
        transaction.putStack({ ...newest, lock: undefined, importing: undefined });
        const reason = `waiting for a decision on alert ${alertId(alert)}`;
        return transaction.putRollout({ ...rollout, status: 'waiting', alert: alert.episode, reason });
      }
      const sequence = stack.sequence + 1;
      const after = { ...newest, ...applying(stack, rollout, admission), sequence };
      if (sequence === 1 || stableText(after.settings.compliance) !== stableText(stack.settings.compliance)) {
        transaction.noteNewRules();
      }
      transaction.putStack(after);
      return transaction.putRollout({
        ...rollout,
        status: 'applying',
        sequence,
        appliedFrom: timeOf(engine.clock.now()),
      });
    });
  });
  if (alert) await putResult(engine, admitted);
  return admitted;
}
