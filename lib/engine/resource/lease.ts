import { randomUUID } from 'node:crypto';
import { sendingUntil } from '../../aws/deadline.ts';
import { inChunks } from '../../aws/paging.ts';
import { namesOfRecord } from '../../drivers/names.ts';
import { addressOf } from '../../model/address.ts';
import { MINUTE_MS, SECOND_MS } from '../../model/duration.ts';
import { messageOf } from '../../model/errors.ts';
import type { NewEntry } from '../../model/history.ts';
import { stableText } from '../../model/json.ts';
import { isAhead, timeOf } from '../../model/records.ts';
import type { ResourceRecord } from '../../model/resource-record.ts';
import { declarationsIn } from '../../model/resource-record.ts';
import { resourceKey } from '../../store/keys.ts';
import { Conflict } from '../../store/table.ts';
import type { Transaction } from '../../store/transaction.ts';
import { commit } from '../commit.ts';
import type { Engine } from '../engine.ts';
import { HOSTS_AT_ONCE, indexSteps } from './index-steps.ts';

export const FUNCTION_TIMEOUT_MS = 120 * SECOND_MS;

/** Longer than a function can run, so that a lease never ends under a holder that is still alive. */
const LEASE_MS = FUNCTION_TIMEOUT_MS + 15 * SECOND_MS;

export const isLeased = (record: ResourceRecord, now: number): boolean => isAhead(record.lease?.until, now);

/** A transaction holds 100 writes, and an entry takes two. */
export const ENTRIES_AT_ONCE = 10;

/** How long AWS may keep saying "not yet" before the work counts as failed. */
export const PATIENCE_MS = 30 * MINUTE_MS;

type Also = (transaction: Transaction) => void;
type Section = 'declared' | 'observed' | 'drift' | 'operation';

/** A resource's record through a run of writes, each conditional on the version before it. */
export class RecordWriter {
  /** As the ledger has it. `record` also has what is noted for the next write. */
  private stored: ResourceRecord;
  private readonly unlogged: NewEntry[] = [];

  constructor(
    private readonly engine: Engine,
    public record: ResourceRecord,
  ) {
    this.stored = record;
  }

  /** Replaces each field and section that is given, whole. */
  async save(changes: Partial<ResourceRecord> = {}, also?: Also): Promise<void> {
    const after = { ...this.record, ...changes };
    try {
      await this.approach(after);
      await this.put(after, also);
    } finally {
      // What was noted goes with a write that fails. An intent must not be stored later without its reservations.
      this.record = this.stored;
    }
  }

  /** Changes some of a section. That needs no write of its own, but goes with the next one. */
  note<Name extends Section>(name: Name, changes: Partial<ResourceRecord[Name]>): void {
    this.record = { ...this.record, [name]: { ...this.record[name], ...changes } };
  }

  /** The same for history. Each write takes some along, and `logTheRest` stores what none has. */
  noteHistory(entries: NewEntry[]): void {
    this.unlogged.push(...entries);
  }

  async logTheRest(): Promise<void> {
    for (const entries of inChunks(this.unlogged.splice(0), ENTRIES_AT_ONCE)) {
      await commit(this.engine, (transaction) => {
        nameEntries(transaction, this.record);
        for (const entry of entries) transaction.log(entry);
      });
    }
  }

  /** Whether `save(changes)` would store anything new. */
  differs(changes: Partial<ResourceRecord> = {}): boolean {
    return Object.entries({ ...this.record, ...changes }).some(([name, value]) => {
      const stored = this.stored[name as keyof ResourceRecord];
      return value !== stored && stableText(value) !== stableText(stored);
    });
  }

  async remove(also?: Also): Promise<void> {
    await this.approach({ ...this.stored, index: [] });
    const before = this.stored;
    await commit(this.engine, (transaction) => {
      nameEntries(transaction, before);
      also?.(transaction);
      transaction.deleteResource(before);
    });
    this.record = { ...this.record, lease: undefined };
    await this.discardSecrets(before, undefined);
  }

  /**
   * Runs `work` as the resource's only writer. Throws `Conflict` if the lease is held, or if the record has changed
   * since it was read. `work` saves a write by giving the lease up in its own last one.
   */
  async underLease<Result>(work: () => Promise<Result>): Promise<Result> {
    const { clock } = this.engine;
    const now = clock.now();
    if (isLeased(this.record, now)) throw new Conflict(resourceKey(this.record));
    await this.save({ lease: { owner: randomUUID(), until: timeOf(now + LEASE_MS) } });
    try {
      // AWS knows nothing of the lease. A function that was frozen must not wake and write under the next holder.
      return await sendingUntil(clock, now + FUNCTION_TIMEOUT_MS, work);
    } finally {
      if (this.record.lease) await this.save({ lease: undefined });
    }
  }

  /** Brings a wide index near enough to its target for one transaction to do the rest. */
  private async approach({ logicalId, index }: ResourceRecord): Promise<void> {
    if (logicalId !== this.stored.logicalId && Math.max(index.length, this.stored.index.length) > HOSTS_AT_ONCE) {
      // A move rewrites every entry, so it is made with few.
      await this.approach({ ...this.stored, index: [] });
      await this.put({ ...this.stored, logicalId });
    }
    for (const step of indexSteps(this.stored.index, index)) await this.put({ ...this.stored, index: step });
  }

  private async put(after: ResourceRecord, also?: Also): Promise<void> {
    const before = this.stored;
    const entries = this.unlogged.slice(0, ENTRIES_AT_ONCE);
    this.stored = await commit(this.engine, (transaction) => {
      nameEntries(transaction, after);
      for (const entry of entries) transaction.log(entry);
      also?.(transaction);
      return transaction.putResource(before, { ...after, version: before.version });
    });
    this.unlogged.splice(0, entries.length);
    await this.discardSecrets(before, this.stored);
  }

  /** One that is left in the vault does no harm, and must not make a write that stands look like a failure. */
  private async discardSecrets(before: ResourceRecord, after: ResourceRecord | undefined): Promise<void> {
    const kept = after ? sealedIn(after) : [];
    const unused = [...new Set(sealedIn(before))].filter((name) => !kept.includes(name));
    const { vault, warn } = this.engine;
    await Promise.all(unused.map((name) => vault.discard(name).catch((error) => warn(messageOf(error)))));
  }
}

function nameEntries(transaction: Transaction, record: ResourceRecord): void {
  transaction.name(addressOf(record.stack, record.logicalId), ({ changes }) => namesOfRecord(record, changes));
}

const sealedIn = (record: ResourceRecord): string[] => declarationsIn(record).flatMap(({ sealed }) => sealed ?? []);
