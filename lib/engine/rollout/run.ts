import { isPassing, NotYet, tellsOfThrottling } from '../../aws/errors.ts';
import type { Subject } from '../../drivers/shared/provider.ts';
import { addressOf } from '../../model/address.ts';
import { isDeletion } from '../../model/decide.ts';
import type { ResourceDefinition, StackDefinition } from '../../model/definition.ts';
import { messageOf } from '../../model/errors.ts';
import type { HistoryKind, NewEntry } from '../../model/history.ts';
import type { Step } from '../../model/plan.ts';
import { type RolloutRecord, timeOf } from '../../model/records.ts';
import type { ResourceRecord, StepProgress } from '../../model/resource-record.ts';
import { isNewerThan } from '../../model/resource-record.ts';
import { Conflict } from '../../store/table.ts';
import type { Engine } from '../engine.ts';
import { Unconfirmed } from '../resource/converge.ts';
import { desiredOf, withoutSecrets } from '../resource/declared.ts';
import { driverFor } from '../resource/driver.ts';
import { readForWrite } from '../resource/gate.ts';
import { FUNCTION_TIMEOUT_MS, PATIENCE_MS, RecordWriter } from '../resource/lease.ts';
import type { Target } from '../resource/request.ts';
import { Moved, Stopped } from '../resource/request.ts';
import type { Progress } from './graph.ts';
import type { Referent } from './references.ts';

/** How often a long turn looks whether it has been paused, or has lost its lock. */
const PAUSE_CHECK_MS = 1000;

/** Without it, steps that AWS throttles would be tried ever faster, and use up the quota without one getting through. */
const THROTTLED_REST_MS = 3000;

/** One turn of applying a plan. How far each resource has come is in its record, so any turn can follow any other. */
export class Run {
  readonly records: Map<string, ResourceRecord>;
  /** Whether it stopped only for lack of time, so that the next turn need not wait. */
  ranOutOfTime = false;
  private readonly deadline: number;
  private pauseCheck?: { at: number; isStopped: Promise<boolean> };

  constructor(
    readonly engine: Engine,
    readonly rollout: RolloutRecord,
    readonly definition: StackDefinition,
    records: ResourceRecord[],
  ) {
    this.records = new Map(records.map((record) => [record.logicalId, record]));
    // The rest of the function's time is for the steps that have begun.
    this.deadline = engine.clock.now() + FUNCTION_TIMEOUT_MS / 3;
  }

  async mayWrite(): Promise<boolean> {
    const isStopped = await this.isStopped();
    // Last, since a function can be frozen during any wait, and wake when its rollout is over.
    this.ranOutOfTime ||= this.engine.clock.now() >= this.deadline;
    return !this.ranOutOfTime && !isStopped;
  }

  private isStopped(): Promise<boolean> {
    const now = this.engine.clock.now();
    if (!this.pauseCheck || now - this.pauseCheck.at >= PAUSE_CHECK_MS) {
      const { id, stack: name, follows } = this.rollout;
      // One that follows a deployment only records, which no pause stops.
      const isStopped = this.engine.ledger
        .stackAndPause(name)
        .then(({ stack, pause }) => (pause !== undefined && !follows) || stack?.lock !== id);
      this.pauseCheck = { at: now, isStopped };
    }
    return this.pauseCheck.isStopped;
  }

  /** How far this rollout has come with a resource. */
  stageOf(record: ResourceRecord | undefined): StepProgress['stage'] | undefined {
    return record?.operation.step?.rollout === this.rollout.id ? record.operation.step.stage : undefined;
  }

  hasCreated(record: ResourceRecord | undefined): boolean {
    return (record?.observed.createdAt ?? '') >= (this.rollout.appliedFrom ?? '~');
  }

  /** Whether it is part of a resource that this rollout has made anew, and so may have gone with the old one. */
  hasNewHost({ index, declared: { dependsOn } }: ResourceRecord): boolean {
    return index.some(({ claim }) => claim) && dependsOn.some((other) => this.hasCreated(this.records.get(other)));
  }

  stepAt(record: ResourceRecord, stage: StepProgress['stage']): StepProgress {
    const since = (this.stageOf(record) && record.operation.step?.since) || timeOf(this.engine.clock.now());
    return { rollout: this.rollout.id, since, stage };
  }

  entry({ address, changes }: Pick<Step, 'address' | 'changes'>, kind: HistoryKind, message: string): NewEntry {
    const { stack, actor, id: rollout } = this.rollout;
    return { stack, address, kind, actor, message, rollout, changes: changes.length > 0 ? changes : undefined };
  }

  async referents(logicalIds: readonly string[]): Promise<Map<string, Referent>> {
    const records = logicalIds.flatMap((logicalId) => this.records.get(logicalId) ?? []);
    const entries = records.map(async (record): Promise<[string, Referent]> => {
      const [{ id, declared }, live] = [record, record.observed.properties];
      const [driver, desired] = await Promise.all([
        driverFor(this.engine, record),
        desiredOf(this.engine.vault, declared),
      ]);
      return [
        record.logicalId,
        { driver, desired, secret: declared.secret, existing: id && live ? { id, live } : undefined },
      ];
    });
    return new Map(await Promise.all(entries));
  }

  /** Does some work on a resource under its lease, and records how it went. `redact` masks the secrets that are not on record. */
  async attempt(
    record: ResourceRecord,
    work: (writer: RecordWriter) => Promise<void>,
    redact: (message: string) => string = (message) => message,
  ): Promise<Progress> {
    if (!(await this.mayWrite())) return 'pending';
    const writer = new RecordWriter(this.engine, record);
    let isThrottled = false;
    try {
      const progress = await writer.underLease(async () => {
        try {
          await work(writer);
          return 'done';
        } catch (error) {
          if (error instanceof Conflict) throw error;
          if (error instanceof Stopped) return 'pending';
          const message = error instanceof Moved ? `${error.message}. Plan and apply again.` : messageOf(error);
          const reason = await withoutSecrets(this.engine, writer.record, redact(message));
          isThrottled = tellsOfThrottling(reason);
          return await this.recordTrouble(writer, error, reason);
        }
      });
      if (isThrottled) await this.engine.clock.sleep(THROTTLED_REST_MS);
      return progress;
    } catch (error) {
      if (error instanceof Conflict) return 'pending';
      throw error;
    } finally {
      this.records.set(writer.record.logicalId, writer.record);
    }
  }

  private async recordTrouble(writer: RecordWriter, error: unknown, reason: string): Promise<Progress> {
    const { record } = writer;
    const isWritten = error instanceof Unconfirmed || this.stageOf(record) === 'written';
    const step = this.stepAt(record, isWritten ? 'written' : 'writing');
    if (isPassing(error) && this.engine.clock.now() - Date.parse(step?.since ?? '') < PATIENCE_MS) {
      writer.note('operation', { step });
      await writer.save({ status: 'applying', reason, lease: undefined });
      return 'pending';
    }
    const failed = this.entry({ address: addressOf(record.stack, record.logicalId), changes: [] }, 'failed', reason);
    writer.note('operation', { step: { ...step, stage: 'failed', failure: reason } });
    await writer.save({ status: 'failed', reason, lease: undefined }, (transaction) => transaction.log(failed));
    return 'failed';
  }
}

/** Reads a recorded resource for the gate. One that was created a moment ago may only not show yet. */
export async function readRecorded(engine: Engine, writer: RecordWriter, subject: Subject): Promise<Target> {
  const { record } = writer;
  const target = await readForWrite(engine, writer, { ...subject, type: record.type });
  const isNew = isNewerThan(record, target.driver.provider.settlesInMs, engine.clock.now());
  // A deletion that no read has shown since it was created is the one that its creation has healed.
  const isKnownGone = record.operation.removing || (record.observed.at && record.drift.changes.some(isDeletion));
  if (!target.live && isNew && !isKnownGone) throw new NotYet('it is new, and does not show yet');
  return target;
}

export function blankRecord(
  { definition: { stack, scope }, rollout }: Run,
  {
    logicalId,
    type,
    dependsOn,
    deletionPolicy,
    origin,
  }: Pick<ResourceDefinition, 'logicalId' | 'type' | 'dependsOn' | 'deletionPolicy' | 'origin'>,
): ResourceRecord {
  const declared = { properties: {}, secret: [], sequence: rollout.sequence ?? 0, dependsOn, deletionPolicy, origin };
  const sections = { declared, observed: {}, drift: { changes: [] }, operation: {} };
  return { stack, scope, logicalId, type, status: 'applying', index: [], ...sections };
}
