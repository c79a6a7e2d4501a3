import type { Change } from '../../model/change.ts';
import { declaresItself, withoutClaims } from '../../model/claims.ts';
import type { ResourceDefinition } from '../../model/definition.ts';
import { knownPart } from '../../model/definition.ts';
import { driftFrom } from '../../model/drift.ts';
import { identityOf } from '../../model/drift-policy.ts';
import { messageOf } from '../../model/errors.ts';
import type { HistoryKind } from '../../model/history.ts';
import { orNone, type Properties, sortedSet } from '../../model/json.ts';
import type { Permit } from '../../model/permit.ts';
import type { Action, Step, ThreeWay } from '../../model/plan.ts';
import { isAsked } from '../../model/plan.ts';
import { isAhead, timeOf } from '../../model/records.ts';
import type { Declaration, LastWrite, ResourceRecord } from '../../model/resource-record.ts';
import { secretsOf } from '../../model/resource-record.ts';
import type { Concealer } from '../../model/secrets.ts';
import { endAlert } from '../alerts.ts';
import type { Driver } from '../engine.ts';
import { concealerFor, declarationOf, desiredOf, isSameDeclaration, secretsShown } from '../resource/declared.ts';
import { incarnationAfter } from '../resource/incarnation.ts';
import type { RecordWriter } from '../resource/lease.ts';
import { indexFor } from '../resource/physical-index.ts';
import type { Target } from '../resource/request.ts';
import { endRetention, secretPlacesIn } from '../resource/siblings.ts';
import type { Wanted } from './accepted.ts';
import { leavingDrift } from './after-heal.ts';
import { heldOn, ordersAfter } from './holds.ts';
import { type Run, readRecorded } from './run.ts';
import { claimsIn } from './survey.ts';

/** One attempt at one step of a plan, under the resource's lease. */
export interface Job {
  run: Run;
  writer: RecordWriter;
  driver: Driver;
  resource: ResourceDefinition;
  step: Step;
  wanted: Wanted;
  /** `wanted`, as the ledger holds it. */
  declared: Declaration;
}

/** The recorded resource and the three sides, read afresh: the plan may be hours old. */
export async function readSides(job: Job): Promise<{ target: Target; sides: ThreeWay }> {
  const { run, writer, driver, resource, step, wanted } = job;
  const { engine, definition } = run;
  const { record } = writer;
  const { id = '', type, declared, operation } = record;
  const previous = await desiredOf(engine.vault, declared);
  const inDoubt = operation.inDoubt && (await desiredOf(engine.vault, operation.inDoubt));
  const desired = knownPart(type === resource.type ? wanted.desired : previous).desired;
  const read = await readRecorded(engine, writer, { id, desired, previous: knownPart(inDoubt ?? previous).desired });
  const claims = [...read.context.claims, ...claimsIn(step.toCome ?? [])];
  const secret = [...read.context.secret, ...secretPlacesIn(step.toCome ?? [])];
  const sides = {
    ...{ rules: driver.rules, policy: definition.settings.drift, desired: wanted.desired, live: read.live },
    ...{ previous, inDoubt, claims, isAsked: isAsked(record), leaves: leavingDrift(definition, resource.logicalId) },
    isHeld: await heldOn(engine.vault, record, secret),
    resource: identityOf(resource, driver.rules, wanted.desired),
  };
  return { target: { ...read, context: { ...read.context, claims, secret } }, sides };
}

/** What the plan has shown of a step. */
export const permitFor = ({ rollout }: Run, step: Step): Permit => ({
  changes: step.changes,
  isApproved: step.needsApproval !== undefined,
  rollout: rollout.id,
  hosts: step.takesOver,
  leaves: Object.keys(step.givesToHosts ?? {}),
});

/** A step that has sent something is unfinished until `finish`, also if the function dies. */
export const beginning =
  ({ run, writer }: Pick<Job, 'run' | 'writer'>) =>
  async (): Promise<void> => {
    if (!run.stageOf(writer.record)) writer.note('operation', { step: run.stepAt(writer.record, 'writing') });
  };

/** A property that has stopped being secret, or that a secret part is on, can still have a secret value. */
export function concealerOf(
  { run, declared, writer, driver }: Job,
  { context }: Target,
  live?: Properties,
): Promise<Concealer> {
  const secret = [
    ...declared.secret,
    ...secretsOf(writer.record),
    ...context.secret,
    ...secretsShown(driver.rules, declared.properties, live),
  ];
  return concealerFor(run.engine.vault, sortedSet(secret));
}

const LOGGED_AS: Partial<Record<Action, HistoryKind>> = {
  add: 'created',
  change: 'updated',
  replace: 'replaced',
  adopt: 'adopted',
  rename: 'renamed',
};

/** How a step leaves its resource. */
export interface Ending extends Pick<ResourceRecord, 'status' | 'drift'> {
  target: Target;
  /** With the read-back as `live`. */
  sides: ThreeWay;
  /** With secrets concealed. */
  written: Change[];
  guardedOnly?: true;
  lastWrite?: LastWrite;
}

/** Makes the bundle's declaration the one that the resource heals toward, and gives up the lease. */
export async function finish(job: Job, ending: Ending): Promise<void> {
  const { run, writer, driver, resource, step, wanted, declared } = job;
  const { status, drift, target, sides, written, guardedOnly, lastWrite } = ending;
  const { engine, rollout } = run;
  const { record } = writer;
  const { id = '', observed, operation } = record;
  const { desired } = knownPart(wanted.desired);
  const { live, claims } = sides;
  await endRetention(engine, target.context.loose, (claim) => declaresItself(driver.rules, desired, claim));

  // Until a rollout finds it as declared, a read can still show what an earlier bundle has put there.
  const isClear = status === 'in-sync' && written.length === 0 && isSameDeclaration(record.declared, declared);
  const secret = isClear ? [] : secretsOf(record).filter((name) => !declared.secret.includes(name));
  const undeclared = [...(observed.baseline?.secret ?? []), ...secretsShown(driver.rules, declared.properties, live)];
  const concealer = await concealerFor(engine.vault, [
    ...declared.secret,
    ...secret,
    ...undeclared,
    ...target.context.secret,
  ]);
  const seen = live && concealer.properties(withoutClaims(driver.rules, { desired, live }, claims));
  const { entries, ...orders } = ordersAfter(record, sides, {
    accepted: wanted.accepted,
    concealer,
    isManaged: run.definition.settings.mode === 'manage',
    now: engine.clock.now(),
  });
  const applied: Partial<ResourceRecord> = {
    ...orders,
    ...{ logicalId: resource.logicalId, status, reason: undefined, lease: undefined, drift },
    index: indexFor(driver, { id, desired: wanted.desired }, declared.secret),
    declared: {
      ...{ ...declarationOf(declared), sequence: rollout.sequence ?? record.declared.sequence },
      ...{ dependsOn: resource.dependsOn, deletionPolicy: resource.deletionPolicy, accepted: wanted.accepted },
      ...{ guardedOnly, generatedName: record.declared.generatedName, origin: resource.origin },
    },
    observed: {
      ...{ ...observed, secret: orNone(secret), notChecked: driftFrom(sides).notChecked },
      incarnation: incarnationAfter(driver.provider, observed, live),
      ...(seen && { properties: seen, at: timeOf(engine.clock.now()) }),
    },
    operation: {
      step: run.stepAt(record, 'done'),
      leftovers: operation.leftovers,
      heals: operation.heals,
      undid: operation.undid,
      lastWrite,
      adopting: live ? undefined : operation.adopting,
    },
  };
  const isOver = record.drift.alert && record.drift.alert !== drift.alert;
  const alert = isOver ? await engine.ledger.alert(record.drift.alert ?? '') : undefined;
  const isUnderWay = operation.lastWrite?.stage === 'writing' || operation.lastWrite?.stage === 'written';
  const overtaken = isUnderWay && lastWrite !== operation.lastWrite && operation.lastWrite;
  const kind = LOGGED_AS[step.action] ?? (written.length > 0 ? 'updated' : undefined);
  await writer.save(applied, (transaction) => {
    endAlert(transaction, alert, 'superseded');
    if (overtaken) {
      const message = 'a rollout has come first, so the heal that was under way is not finished';
      transaction.log({
        stack: record.stack,
        address: step.address,
        kind: 'resolved',
        message,
        changes: overtaken.changes,
      });
    }
    const about = { stack: record.stack, address: step.address, actor: rollout.actor, rollout: rollout.id };
    for (const entry of entries) transaction.log({ ...about, ...entry });
    const changes = kind === 'updated' ? written : kind === 'replaced' ? step.changes : [];
    if (kind) transaction.log(run.entry({ address: step.address, changes }, kind, id));
  });
  // Until a look has dropped a hold that has ended, a change under it may be asked about where the rules would heal it.
  if (orders.holds?.some(({ until }) => !isAhead(until, engine.clock.now()))) {
    await engine.recheck([writer.record]).catch((error) => engine.warn(messageOf(error)));
  }
  if (step.renamedFrom) run.records.delete(step.renamedFrom);
}
