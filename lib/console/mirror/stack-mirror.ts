import { notCheckedOfRecord } from '../../engine/not-checked.ts';
import { splitAddress } from '../../model/address.ts';
import type { Clock } from '../../model/clock.ts';
import { SECOND_MS } from '../../model/duration.ts';
import { type InForce, inForceOn } from '../../model/in-force.ts';
import { isAhead, type StackRecord } from '../../model/records.ts';
import type { NotChecked } from '../../model/report.ts';
import type { Declared, Operation, ResourceRecord } from '../../model/resource-record.ts';
import type { Ledger } from '../../store/ledger.ts';
import { restAfter } from './cache.ts';
import { HistoryTail } from './history-tail.ts';

/** Some changes of status leave no history. These two pace the reads that find those: 10,000 take ten minutes. */
const SHORTEST_LAP_MS = 30 * SECOND_MS;
const LAP_MS_FOR_A_RESOURCE = 60;

/** Drift that someone puts right by hand is one such change, so what is not in sync is read again in turns. */
const UNSETTLED_IN_A_TURN = 10;

/** A record without its properties, which are most of its size. */
export type Row = Pick<ResourceRecord, 'stack' | 'logicalId' | 'type' | 'id' | 'status' | 'reason'> &
  Pick<Declared, 'dependsOn' | 'origin'> &
  Pick<Operation, 'step' | 'lastWrite' | 'undoing'> & {
    notChecked: NotChecked[];
    /** With the holds that have ended. A row is kept past a hold's end, so `inForceAt` judges that. */
    orders: InForce[];
  };

export function rowOf(record: ResourceRecord): Row {
  const { stack, logicalId, type, id, status, reason, declared, operation } = record;
  const { step, lastWrite, undoing } = operation;
  const names = { stack, logicalId, type, id, dependsOn: declared.dependsOn, origin: declared.origin };
  const notChecked = notCheckedOfRecord(record);
  return {
    ...names,
    status,
    reason,
    notChecked,
    orders: inForceOn(record, 0),
    step,
    undoing,
    lastWrite: lastWrite?.before && lastWrite,
  };
}

export const inForceAt = ({ orders }: Row, now: number): InForce[] =>
  orders.filter(({ until }) => until === null || isAhead(until, now));

/** A sweep or a rollout can have touched any resource. */
const stampOf = ({ sweptAt, sequence, lock, scope }: StackRecord): string =>
  [sweptAt, sequence, lock, scope.account, scope.region].join();

/** One stack's resources. They are read once, and after that the history says which to read again. */
export class StackMirror {
  /** Left out until they have been read. */
  rows?: Map<string, Row>;
  readonly history: HistoryTail;
  private wholeRead = { at: 0, stamp: '' };
  private readonly stale = new Set<string>();
  private turn = 0;

  constructor(
    private readonly ledger: Ledger,
    private readonly clock: Clock,
    name: string,
  ) {
    this.history = new HistoryTail(ledger, clock, name);
  }

  /** `resourcesInAll` counts those of every stack, which share one pace. */
  async catchUp(stack: StackRecord, resourcesInAll: number): Promise<void> {
    // The history first: whatever changes during the reads below is then news the next time.
    for (const { address } of await this.history.read()) {
      if (address !== stack.stack) this.stale.add(splitAddress(address).logicalId);
    }
    const restMs =
      stack.lock || stampOf(stack) !== this.wholeRead.stamp
        ? restAfter(this.rows?.size ?? 0)
        : Math.max(SHORTEST_LAP_MS, resourcesInAll * LAP_MS_FOR_A_RESOURCE);
    const stale = [...this.stale];
    if (this.rows && this.clock.now() - this.wholeRead.at < restMs) await this.readSome(stack, this.rows);
    else await this.readAll(stack);
    for (const name of stale) this.stale.delete(name);
  }

  /** Has this resource read again in the next turn. */
  doubt(logicalId: string): void {
    this.stale.add(logicalId);
  }

  private async readAll(stack: StackRecord): Promise<void> {
    const records = await this.ledger.listResources(stack);
    this.rows = new Map(records.map((record) => [record.logicalId, rowOf(record)]));
    this.wholeRead = { at: this.clock.now(), stamp: stampOf(stack) };
  }

  private async readSome({ stack, scope }: StackRecord, rows: Map<string, Row>): Promise<void> {
    const unsettled = [...rows.values()].filter(({ status }) => status !== 'in-sync').map(({ logicalId }) => logicalId);
    const start = this.turn < unsettled.length ? this.turn : 0;
    this.turn = start + UNSETTLED_IN_A_TURN;
    const names = [...new Set([...this.stale, ...unsettled.slice(start, this.turn)])];
    const records = await this.ledger.resourcesAt(names.map((logicalId) => ({ stack, scope, logicalId })));
    for (const [index, name] of names.entries()) {
      const record = records[index];
      if (record) rows.set(name, rowOf(record));
      else rows.delete(name);
    }
  }
}
