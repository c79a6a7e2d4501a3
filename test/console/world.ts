import type { ControlPlane } from '../../lib/control-plane/client.ts';
import { type InputOf, type OperationName, operations } from '../../lib/control-plane/operations.ts';
import type { Engine } from '../../lib/engine/engine.ts';
import type { ResourceRecord } from '../../lib/model/resource-record.ts';
import { Ledger } from '../../lib/store/ledger.ts';
import type { Key, Range, Table, Write } from '../../lib/store/table.ts';
import type { Transaction } from '../../lib/store/transaction.ts';
import { Items } from '../simulation/aws/table.ts';
import { WIDE_LIMITS } from '../support/limits.ts';
import { aRecord } from '../support/records.ts';

const nothing = async () => {};

export const scope = { partition: 'aws', account: '111122223333', region: 'eu-west-1' };

export const userNamed = (name: string): string => `arn:aws:iam::${scope.account}:user/${name}`;

/**
 * A ledger in memory, which counts the items read from it, and a clock that moves only when told to. The control plane's
 * own operations run on it, but nothing reconciles: a test writes what would follow.
 */
export class World {
  now = Date.parse('2026-03-10T12:30:00Z');
  itemsRead = 0;
  failure?: string;
  /** The control plane answers the console only after this. */
  delay?: Promise<void>;
  readonly calls: unknown[] = [];
  readonly documents = new Map<string, unknown>();
  private readonly items = new Items();
  // It never wakes, so a view waits for all its reads.
  private readonly clock = { now: () => this.now, sleep: () => new Promise<void>(() => {}) };

  private counted<Found>(pk: string, found: Found[]) {
    if (this.failure && pk.startsWith(this.failure)) throw new Error('throttled');
    this.itemsRead += Math.max(1, found.length);
    return found;
  }

  private readonly table = {
    get: async (key: Key) => this.counted(key.pk, [this.items.get(key)])[0],
    getMany: async (keys: Key[]) => keys.flatMap((key) => this.counted(key.pk, [this.items.get(key)])),
    query: async (pk: string, range?: Range) => this.counted(pk, this.items.query(pk, range)),
    write: async (writes: Write[]) => this.items.write(writes),
  } as Table;

  readonly plane = {
    scope,
    clock: this.clock,
    limits: WIDE_LIMITS,
    ledger: new Ledger(this.table, this.clock),
    bundles: {
      plan: async (id: string) => this.documents.get(id),
      report: async (key: string) => this.documents.get(key),
    },
    call: async (route: string, name: OperationName, input: never) => {
      this.calls.push([route, name, input]);
      await this.delay;
      return this.call('me', name, input);
    },
  } as unknown as ControlPlane;

  private readonly engine = {
    ...this.plane,
    vault: { taskToken: nothing },
    workflows: { startApproval: nothing, startSweep: nothing },
    ...{ recheck: nothing, sendNotices: nothing, measure: nothing, warn: nothing },
  } as unknown as Engine;

  call<Name extends OperationName>(user: string, name: Name, input: InputOf<Name>) {
    return operations[name].run(this.engine, input as never, { actor: userNamed(user) });
  }

  write<Result>(build: (transaction: Transaction) => Result) {
    const transaction = this.plane.ledger.begin();
    const result = build(transaction);
    this.items.write(transaction.writes);
    return result;
  }

  addStack(stack: string, resources: number, rest: object = {}) {
    const settings = { mode: 'manage', drift: { default: 'heal', rules: [] }, sweepEveryMs: 3_600_000 };
    const record = {
      stack,
      scope,
      settings,
      sequence: 1,
      bundle: 'b',
      applied: ['b'],
      outputs: {},
      imports: [],
      ...rest,
    };
    this.write((transaction) => transaction.putStack(record as never));
    for (let index = 0; index < resources; index++)
      this.put(stack, `R${index}`, {
        declared: aRecord({ declared: { dependsOn: index > 0 ? ['R0'] : [] } }).declared,
      });
  }

  put(stack: string, logicalId: string, changes: Partial<ResourceRecord>) {
    const stored = this.items.get<ResourceRecord>({
      pk: `RESOURCES#${scope.account}#${scope.region}#${stack}`,
      sk: logicalId,
    });
    const blank = aRecord({ stack, scope, logicalId });
    const before = stored ? { ...stored.body, version: stored.version } : blank;
    this.write((transaction) => transaction.putResource(before as ResourceRecord, changes));
  }

  log(stack: string, logicalId: string, kind: string, rest: object = {}) {
    this.write((transaction) =>
      transaction.log({ stack, address: `${stack}/${logicalId}`, kind, message: '', ...rest } as never),
    );
  }
}
