import { changeDigest, DELETED } from '../../model/decide.ts';
import { holdsUnknown, type ResourceDefinition } from '../../model/definition.ts';
import { type Claim, effectiveSides } from '../../model/diff.ts';
import { messageOf, UserError } from '../../model/errors.ts';
import type { HistoryKind } from '../../model/history.ts';
import { type Properties, sortedSet, stableText } from '../../model/json.ts';
import { type Action, planResource, type Step, type Verdict } from '../../model/plan.ts';
import { type Declared, type ResourceRecord, timeOf } from '../../model/records.ts';
import { Concealer } from '../../model/secrets.ts';
import { OWNER } from '../../store/keys.ts';
import { Conflict } from '../../store/table.ts';
import { endAlert } from '../alerts.ts';
import { converge } from '../converge.ts';
import { create, nameTaken, resolveIntent } from '../create.ts';
import { concealerFor, declare, desiredOf } from '../declared.ts';
import { type Driver, driverFor } from '../driver.ts';
import type { RecordWriter } from '../lease.ts';
import { claimsOn, indexFor } from '../physical-index.ts';
import type { Progress } from './graph.ts';
import { resolveDesired } from './references.ts';
import { destroy } from './remove.ts';
import { type Run, readForWrite } from './run.ts';

const LOGGED_AS: Partial<Record<Action, HistoryKind>> = {
  add: 'created',
  change: 'updated',
  replace: 'replaced',
  adopt: 'adopted',
  rename: 'renamed',
};

/** Brings one resource to the bundle, or as far as this turn can. */
export async function applyResource(run: Run, resource: ResourceDefinition, step: Step): Promise<Progress> {
  const { engine, definition } = run;
  const stored = run.records.get(resource.logicalId) ?? run.records.get(step.renamedFrom ?? '');
  const stage = run.stageOf(stored);
  if (stage === 'done' || stage === 'failed') return stage;

  const driver = await driverFor(engine, { type: resource.type, scope: definition.scope });
  const referents = await run.referents(resource.dependsOn);
  const record = stored ?? blankRecord(run, resource);
  let wanted: Wanted;
  try {
    wanted = resolveDesired(resource, driver, referents);
    if (holdsUnknown(wanted.desired)) throw new UserError('it refers to a resource that does not exist.');
  } catch (error) {
    return run.attempt(record, () => Promise.reject(new UserError(`${messageOf(error)} (${resource.where})`)));
  }
  if (step.action === 'none' && (await isUpToDate(run, record, resource, wanted))) return 'done';

  const redact = (message: string): string => new Concealer(wanted.secret, undefined).message(message, wanted.desired);
  return run.attempt(record, (writer) => new Applier(run, writer, driver, resource, step, wanted).apply(), redact);
}

interface Wanted {
  desired: Properties;
  secret: string[];
}

function blankRecord({ definition: { stack, scope }, rollout }: Run, resource: ResourceDefinition): ResourceRecord {
  const { logicalId, type, dependsOn, deletionPolicy } = resource;
  const empty = { declared: { properties: {}, secret: [] }, index: [], sequence: rollout.sequence ?? 0 };
  return { stack, scope, logicalId, type, dependsOn, deletionPolicy, status: 'applying', ...empty };
}

async function isUpToDate(
  run: Run,
  record: ResourceRecord,
  resource: ResourceDefinition,
  wanted: Wanted,
): Promise<boolean> {
  const properties = (await concealerFor(run.engine.vault, wanted.secret)).properties(wanted.desired);
  const recorded = [record.declared.properties, record.declared.secret, record.dependsOn, record.deletionPolicy];
  const isSame =
    stableText(recorded) === stableText([properties, wanted.secret, resource.dependsOn, resource.deletionPolicy]);
  return isSame && !record.intent && (record.status === 'in-sync' || run.definition.settings.mode === 'guard');
}

/** One attempt at one step, under the resource's lease. It reads afresh, and holds itself to what was planned. */
class Applier {
  private claims: Claim[] = [];

  constructor(
    private readonly run: Run,
    private readonly writer: RecordWriter,
    private readonly driver: Driver,
    private readonly resource: ResourceDefinition,
    private readonly step: Step,
    private readonly wanted: Wanted,
  ) {}

  async apply(): Promise<void> {
    const { run, writer, step, resource } = this;
    const { engine, definition } = run;
    await resolveIntent(engine, writer);
    const current = writer.record.intent?.declared ?? writer.record.declared;
    const declared = await declare(engine.vault, this.wanted.desired, this.wanted.secret, current);
    if (step.action === 'adopt' && !writer.record.id) await this.adopt(declared);

    const { id, type } = writer.record;
    const previous = await desiredOf(engine.vault, writer.record.declared);
    const live = id ? await this.read(id, previous) : undefined;
    if (definition.settings.mode === 'guard') return this.finish(declared, live, this.compare(undefined, live));

    const verdict = this.compare(step.action === 'adopt' ? undefined : previous, live);
    const action = live && type !== resource.type ? 'replace' : verdict.action;
    this.holdToPlan(action, verdict);
    const isNew = step.action === 'add' || step.action === 'replace';
    const hasJustBeenCreated = !live && id !== step.id && id !== undefined && run.stageOf(writer.record) !== undefined;
    if (hasJustBeenCreated || (id && (action === 'change' || action === 'none'))) {
      return this.finish(declared, await this.write(previous, live, isNew ? [] : verdict.keep), verdict);
    }
    await this.create(declared, previous, live !== undefined);
    return this.finish(declared, await this.write(undefined, undefined, []), verdict);
  }

  private async read(id: string, previous: Properties): Promise<Properties | undefined> {
    const { engine } = this.run;
    const { record } = this.writer;
    const desired = record.type === this.resource.type ? this.wanted.desired : previous;
    const live = await readForWrite(await driverFor(engine, record), { id, desired, previous });
    this.claims = live ? await claimsOn(engine, record.scope, { type: record.type, id }) : [];
    return live;
  }

  private compare(previous: Properties | undefined, live: Properties | undefined): Verdict {
    const { driver, resource, claims, wanted } = this;
    const { settings } = this.run.definition;
    return planResource({ rules: driver.rules, settings, resource, desired: wanted.desired, previous, live, claims });
  }

  /** An approval covers what the plan showed, so a step may turn out milder than planned, but never harsher. */
  private holdToPlan(action: Verdict['action'], { needsApproval }: Verdict): void {
    const { step, run, writer } = this;
    const isBegun = run.stageOf(writer.record) !== undefined;
    const isOriginal = writer.record.id === step.id;
    const isHarsher =
      action === 'replace'
        ? step.action !== 'replace' || !isOriginal
        : action === 'add'
          ? step.action !== 'add' && step.action !== 'replace'
          : needsApproval !== undefined && step.needsApproval === undefined && !isBegun;
    if (isHarsher) throw new UserError('it has changed since the plan was made. Plan and apply again.');
  }

  private async adopt(declared: Declared): Promise<void> {
    const { writer, driver, wanted, step, run } = this;
    const id = step.id ?? '';
    try {
      await writer.save({ id, declared, index: indexFor(driver, { id, desired: wanted.desired }, declared.secret) });
    } catch (error) {
      const isOwned = error instanceof Conflict && error.key?.sk === OWNER;
      throw isOwned ? await nameTaken(run.engine, writer.record, step.type, id) : error;
    }
  }

  private async create(declared: Declared, previous: Properties, replacing: boolean): Promise<void> {
    const { run, writer, driver, step, wanted } = this;
    const { id = '', type, dependsOn, generatedName } = writer.record;
    if (replacing && step.deleteFirst) {
      await writer.save({ removing: true });
      await destroy(await driverFor(run.engine, writer.record), { id, desired: previous });
    }
    const isLeftOver = replacing && !step.deleteFirst && !step.retains;
    const replaces = isLeftOver ? { type, id, declared: writer.record.declared, dependsOn } : undefined;
    // One that was deleted by hand comes back under the name it had.
    const isUnnamed = wanted.desired[driver.provider.name?.property ?? ''] === undefined;
    const comesBack = step.action === 'add' && type === step.type && isUnnamed;
    const name = comesBack ? generatedName : undefined;
    await create(run.engine, writer, driver, { desired: wanted.desired, declared, replaces, generatedName: name });
  }

  private async write(
    previous: Properties | undefined,
    live: Properties | undefined,
    keep: string[][],
  ): Promise<Properties> {
    const { run, writer, driver, wanted, claims } = this;
    const subject = { id: writer.record.id ?? '', desired: wanted.desired, previous };
    // New claims come before the write, and old ones go after it.
    const index = [...writer.record.index, ...indexFor(driver, subject, wanted.secret)];
    const all = [...new Map(index.map((entry) => [stableText(entry), entry])).values()];
    if (all.length > writer.record.index.length) await writer.save({ index: all });
    const written = run.stageOf(writer.record) === 'written';
    return converge(driver.provider, driver.aws, { subject, live, claims, keep, written });
  }

  private async finish(declared: Declared, live: Properties | undefined, verdict: Verdict): Promise<void> {
    const { run, writer, driver, resource, step, wanted, claims } = this;
    const { engine, definition, rollout } = run;
    const { record } = writer;
    const { id = '' } = record;
    const now = timeOf(engine.clock.now());
    const concealer = await concealerFor(engine.vault, declared.secret);
    const own =
      live &&
      effectiveSides({ ...driver.rules, adjust: undefined }, { desired: wanted.desired, live }, { claims }).live;
    const changes = verdict.changes.map((change) => concealer.change(change));
    const incarnation = driver.provider.incarnation && live?.[driver.provider.incarnation];
    const applied: Partial<ResourceRecord> = {
      logicalId: resource.logicalId,
      dependsOn: resource.dependsOn,
      deletionPolicy: resource.deletionPolicy,
      declared,
      index: indexFor(driver, { id, desired: wanted.desired }, declared.secret),
      sequence: rollout.sequence ?? record.sequence,
      step: run.stepAt(record, 'done'),
      notChecked: this.compare(undefined, live).notChecked,
      ...(own && { seen: concealer.properties(own), seenAt: now }),
      ...{ reason: undefined, alert: undefined, removing: undefined, intent: undefined, lease: undefined },
    };
    const isGuarded = definition.settings.mode === 'guard';
    const wrote = step.action === 'add' || step.action === 'replace' ? [DELETED] : changes;
    const beliefs: Partial<ResourceRecord> = isGuarded
      ? {
          status: !live ? 'missing' : changes.length > 0 ? 'drifted' : 'in-sync',
          incarnation: record.incarnation ?? incarnation,
          inherited: step.action === 'adopt' ? sortedSet(changes.map(changeDigest)) : record.inherited,
        }
      : {
          status: 'in-sync',
          incarnation,
          lastWrite: wrote.length > 0 ? { at: now, changes: wrote, stage: 'confirmed' } : undefined,
          ...{ drift: undefined, traces: undefined, declined: undefined, inherited: undefined },
        };

    const alert = record.alert ? await engine.ledger.alert(record.alert) : undefined;
    const kind = LOGGED_AS[step.action] ?? (!isGuarded && changes.length > 0 ? 'updated' : undefined);
    await writer.save({ ...applied, ...beliefs }, (transaction) => {
      endAlert(transaction, alert, 'resolved');
      const shown = kind === 'updated' ? changes : kind === 'replaced' ? step.changes : [];
      if (kind) transaction.log(run.entry({ address: step.address, changes: shown }, kind, id));
    });
    if (step.renamedFrom) run.records.delete(step.renamedFrom);
  }
}
