import type { Provider } from '../../lib/drivers/shared/provider.ts';
import type { Checks } from '../../lib/engine/engine.ts';
import type { Alert } from '../../lib/model/alert.ts';
import type { Hold } from '../../lib/model/holds.ts';
import type { Properties } from '../../lib/model/json.ts';
import { isAhead } from '../../lib/model/records.ts';
import type { Operation, ResourceRecord } from '../../lib/model/resource-record.ts';
import type { Item, Table, Write } from '../../lib/store/table.ts';
import { rulesOn } from './aws/account.ts';
import { PORTS_BY_HAND } from './design.ts';
import type { Worker } from './worker.ts';

/** Takes one safeguard away from the engine, by wrapping what it is handed. The simulation must then fail. */
export interface Mutant {
  writes?(writes: Write[]): Write[];
  table?(table: Table, worker: Worker): Table;
  checks?: Partial<Checks>;
  provider?(provider: Provider): Provider;
}

const storing = (change: (record: ResourceRecord) => ResourceRecord): Mutant => ({
  writes: (writes) =>
    writes.map((write) =>
      'put' in write && write.put.pk.startsWith('RESOURCES')
        ? { ...write, put: { ...write.put, body: change(write.put.body as ResourceRecord) } }
        : write,
    ),
});

/** Has functions read each item as `change` gives it. */
const reading = (change: (body: ResourceRecord & Alert, worker: Worker) => object): Mutant => ({
  table(table, worker) {
    const changed = <One extends Item<unknown> | undefined>(item: One): One =>
      item && /^RESOURCES|ALERT/.test(item.pk) ? { ...item, body: change(item.body as never, worker) } : item;
    return {
      ...table,
      get: async (key) => changed(await table.get(key)),
      getMany: async (keys) => (await table.getMany<never>(keys)).map(changed),
      query: async (pk, range) => (await table.query<never>(pk, range)).map(changed),
    };
  },
});

const withHolds = (change: (hold: Hold, worker: Worker) => Hold | false): Mutant =>
  reading((body, worker) => ({ ...body, holds: body.holds?.flatMap((hold) => change(hold, worker) || []) }));

const EVERYTHING = ['DelaySeconds', 'VisibilityTimeout', 'Policy', 'SecurityGroupIngress'].map((path) => ({ path }));

const neverStoring = (field: keyof Operation): Mutant =>
  storing((record) => ({ ...record, operation: { ...record.operation, [field]: undefined } }));

/** The record with these values for the settings that its baseline has. */
function withBaseline(record: ResourceRecord, values: Properties = {}): ResourceRecord {
  const { observed } = record;
  if (!observed.baseline) return record;
  const entries = Object.entries(observed.baseline.properties).map(([name, value]) => [name, values[name] ?? value]);
  const baseline = { ...observed.baseline, properties: Object.fromEntries(entries) };
  return { ...record, observed: { ...observed, baseline } };
}

/** The type asks for a mutant of every check that the gate has. */
const WITHOUT_A_CHECK: { [Name in keyof Checks]: Checks[Name] } = {
  obstacle: () => undefined,
  successor: () => [],
  hosts: async () => ({ same: {}, strange: {} }),
  occupant: async () => undefined,
  reserve: async () => new Map(),
  isAllowed: () => true,
  siblings: async () => ({ claims: [], secret: [], loose: [] }),
  isDeclaredElsewhere: async () => false,
  redact: (message) => message,
};

const ofChecks = Object.entries(WITHOUT_A_CHECK).map(([name, check]) => [`no-${name}`, { checks: { [name]: check } }]);

export const MUTANTS = {
  ...(Object.fromEntries(ofChecks) as Record<`no-${keyof Checks}`, Mutant>),
  'no-lease': storing((record) => ({ ...record, lease: undefined })),
  'no-intent': neverStoring('intent'),
  'no-doubt': neverStoring('inDoubt'),
  'baseline-follows-reads': storing((record) => withBaseline(record, record.observed.properties)),
  'baseline-never-moves': storing((record) => withBaseline(record, { VisibilityTimeout: 30 })),
  'baseline-heals-to-default': {
    provider: (provider) => ({
      ...provider,
      update: (aws, id, update) =>
        provider.update(aws, id, { ...update, target: { ...update.target, VisibilityTimeout: 30 } }),
    }),
  },
  'heals-ignore-holds': withHolds((hold, { purpose }) => !purpose.messages && hold),
  'rollouts-ignore-holds': withHolds((hold, { purpose }) => !purpose.rollout && hold),
  'holds-take-everything': withHolds((hold) => ({ ...hold, covers: EVERYTHING })),
  'holds-vanish': withHolds((hold, { clock }) => isAhead(hold.until, clock.now()) && hold),
  'holds-end-unannounced': withHolds((hold) => ({ ...hold, told: hold.told ?? 'ending' })),
  'decisions-are-whole': reading((body) => ({
    ...body,
    decision: body.decision && { ...body.decision, only: undefined },
  })),
  'no-sparing': {
    provider: (provider) => ({
      ...provider,
      update(aws, id, update) {
        const extra = rulesOn(update.live).filter(({ FromPort }) => PORTS_BY_HAND.includes(Number(FromPort)));
        return provider.update(aws, id, { ...update, changes: update.changes.map((change) => ({ ...change, extra })) });
      },
    }),
  },
  'unknown-is-absent': {
    provider: (provider) => ({
      ...provider,
      read: (aws, subject) => provider.read(aws, subject).catch(() => undefined),
    }),
  },
  'no-read-back': {
    provider(provider) {
      const assumed = new Map<string, Properties>();
      return {
        ...provider,
        read: async (aws, subject) => assumed.get(subject.id) ?? provider.read(aws, subject),
        async update(aws, id, update) {
          await provider.update(aws, id, update);
          assumed.set(id, update.target);
        },
      };
    },
  },
} satisfies Record<string, Mutant>;

export type MutantName = keyof typeof MUTANTS;
