import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { beforeAll, describe, expect, it } from 'vitest';
import { concealerFor, desiredOf } from '../../lib/engine/resource/declared.ts';
import { systemClock } from '../../lib/model/clock.ts';
import { type Json, type JsonObject, valueAt } from '../../lib/model/json.ts';
import { declarationsIn, type ResourceKey } from '../../lib/model/resource-record.ts';
import { DynamoTable } from '../../lib/store/dynamo-table.ts';
import * as keys from '../../lib/store/keys.ts';
import { Ledger } from '../../lib/store/ledger.ts';
import { Vault } from '../../lib/store/vault.ts';
import { awsAs, uniqueName } from '../support/aws.ts';
import { itemsIn, type StoredItem, tableWith } from './support.ts';

// Every item that a control plane once stored is read through today's Ledger or Vault, and compared with its own bytes.

/** `npm run try-upgrade -- --save` made those called in-use. every-field and loose-entries are made up, to cover the rest. */
const SAMPLES = [
  'format-1/items.jsonl',
  'format-1/in-use.jsonl',
  'format-1/every-field.jsonl',
  'format-2/in-use.jsonl',
  'format-2/loose-entries.jsonl',
  'format-2/people.jsonl',
  'format-2/period.jsonl',
];

/** Where each field of a resource's record in format 1 is now. */
const PLACES: Record<string, string> = {
  ...placesIn('', 'stack logicalId scope type id status reason index lease'),
  ...placesIn('declared.', 'sequence dependsOn deletionPolicy guardedOnly generatedName accepted'),
  ...placesIn('observed.', 'createdAt incarnation notChecked'),
  ...placesIn('drift.', 'rulings traces inherited declined behind capped alert'),
  ...placesIn('operation.', 'intent removing leftovers step lastWrite undoing recreated heals'),
  declared: 'declared',
  seen: 'observed.properties',
  seenAt: 'observed.at',
  drift: 'drift.changes',
  snooze: 'holds',
};

function placesIn(part: string, fields: string) {
  return Object.fromEntries(fields.split(' ').map((field) => [field, part + field]));
}

interface Stores {
  ledger: Ledger;
  vault: Vault;
}

/** `name` is what follows the kind in the partition key. */
type Read = (stores: Stores, item: { name: string; sk: string; body: never }) => Promise<unknown>;

const among = (list: unknown[], body: object) => list.find((one) => expect.objectContaining(body).asymmetricMatch(one));

const dayOf = (time: string) => ({ from: time.slice(0, 10), to: time.slice(0, 10) });

const READ: Record<string, Read> = {
  STACKS: ({ ledger }, { sk }) => ledger.stack(sk),
  RESOURCES: ({ ledger }, { body }) => ledger.resource(body as ResourceKey),
  INDEX: async ({ ledger }, { name, sk, body }) =>
    among((await ledger.index(name))[sk.startsWith(keys.LOOSE) ? 'loose' : 'holders'], body),
  HISTORY: async ({ ledger }, { name, body }) => among(await ledger.history(name, {}), body),
  ALERTS: ({ ledger }, { sk }) => ledger.alert(sk),
  ALERT: ({ ledger }, { name }) => ledger.alert(name),
  ROLLOUT: ({ ledger }, { name }) => ledger.rollout(name),
  SWEEP: ({ ledger }, { name }) => ledger.sweep(name),
  SWEEPS: ({ ledger }, { sk }) => ledger.sweepState(sk),
  UPLOAD: ({ ledger }, { name }) => ledger.uploader(name),
  LEFT: async ({ ledger }, { name }) => (await ledger.lastOwners([name]))[0],
  FINDINGS: async ({ ledger }, { name, body }) => among(await ledger.findings(name), body),
  RESOLVED: async ({ ledger }, { name, sk }) => ({ findings: await ledger.resolved(name, dayOf(sk)) }),
  SWEPT: async ({ ledger }, { name, sk }) => (await ledger.sweptDays(name, dayOf(sk)))[0],
  PAST: async ({ ledger }, { body }) => among(await ledger.pastStacks(), body),
  BUDGET: ({ ledger }, { name }) => ledger.budget(name),
  LOOKUPS: ({ ledger }, { name }) => {
    const [account = '', region = ''] = name.split('#');
    return ledger.lookupTurns({ partition: 'aws', account, region });
  },
  PAUSE: ({ ledger }) => ledger.globalPause(),
  GONE: async ({ ledger }, { name }) => (await ledger.stackAndPause(name)).remains,
  OUTBOX: async ({ ledger }, { body }) => among(await ledger.outbox(), body),
  'DIGEST-KEY': ({ vault }) => vault.existingDigestKey(),
  'EXECUTION-KEY': ({ vault }) => vault.executionKey(),
  SEALED: ({ vault }, { name }) => vault.unseal(name),
  TOKENS: ({ vault }, { sk }) => vault.taskToken(sk),
};

const bodyOf = ({ body }: StoredItem) => JSON.parse(body.B ? gunzipSync(body.B).toString() : body.S);

const kindOf = (key: { S: string }) => key.S.split('#')[0] as string;

const without = (value: unknown, ...names: string[]) =>
  JSON.parse(JSON.stringify(value ?? null, (key, inner) => (names.includes(key) ? undefined : inner)));

describe.each(SAMPLES)('%s', (sample) => {
  const items = itemsIn(sample);
  const isFormat1 = sample.startsWith('format-1');
  const ofKind = (kind: string) => items.filter(({ pk }) => kindOf(pk) === kind);
  let table: DynamoTable;
  let stores: Stores;

  /** Marks and reservations are found by keys that cannot be worked out from the item, so the table reads those. */
  async function open(item: StoredItem) {
    const { pk, sk } = item;
    const read = READ[kindOf(pk)];
    if (!read) return (await table.get({ pk: pk.S, sk: sk.S }))?.body;
    return read(stores, { name: pk.S.replace(/^[^#]*#/, ''), sk: sk.S, body: bodyOf(item) as never });
  }

  beforeAll(async () => {
    table = new DynamoTable(awsAs('store'), await tableWith(uniqueName('samples'), items));
    stores = { ledger: new Ledger(table, systemClock), vault: new Vault(table) };
  });

  it('opens each item with every value that it was stored with', async () => {
    for (const item of items) {
      const [stored, opened] = [bodyOf(item), await open(item)];
      const where = `${item.pk.S} ${item.sk.S}`;
      if (isFormat1 && kindOf(item.pk) === 'RESOURCES') {
        for (const [field, value] of Object.entries<Json>(stored)) {
          const found = valueAt(opened as JsonObject, (PLACES[field] as string).split('.'));
          if (field === 'declared' || field === 'undoing') expect(found, where).toMatchObject(value as object);
          else if (field === 'snooze') expect(found?.[0], where).toMatchObject({ kind: 'snooze', ...value });
          else expect(found, `${where} ${field}`).toEqual(value);
        }
      } else {
        // A followed stack gives up its stamps on purpose, so that it is followed afresh.
        const dropped = isFormat1 && kindOf(item.pk) === 'STACKS' ? ['version', 'stamp'] : ['version'];
        const { snoozesEnd: holdsDue, ...rest } = stored;
        const expected = isFormat1 && holdsDue ? { ...rest, holdsDue } : stored;
        expect(without(opened, ...dropped), where).toEqual(without(expected, ...dropped));
      }
    }
  });

  if (ofKind('SEALED').length > 0) {
    it('unseals each secret, whose digest is still the same', async () => {
      const records = await stores.ledger.resourcesAt(ofKind('RESOURCES').map(bodyOf));
      const sealed = records.flatMap((record) => declarationsIn(record as never)).filter(({ sealed }) => sealed);
      expect(sealed.length).toBe(ofKind('SEALED').length);
      for (const declaration of sealed) {
        const desired = await desiredOf(stores.vault, declaration);
        expect(desired).not.toEqual(declaration.properties);
        expect((await concealerFor(stores.vault, declaration.secret)).properties(desired)).toEqual(
          declaration.properties,
        );
      }
    });
  }

  if (ofKind('RESOURCES').length > 0) {
    it("writes each record back in today's format, and reads the same again", async () => {
      for (const item of ofKind('RESOURCES')) {
        const key = bodyOf(item);
        const [record, transaction] = [await stores.ledger.resource(key), stores.ledger.begin()];
        transaction.putResource(record as never, {});
        await stores.ledger.commit(transaction);
        const again = await stores.ledger.resource(key);
        expect(again?.version).not.toBe(item.version.S);
        expect(without(again, 'version')).toEqual(without(record, 'version'));
      }
    });
  }
});

it('has a sample of every field that a record of format 1 can have', () => {
  const [record] = itemsIn('format-1/every-field.jsonl').map(bodyOf);
  expect(Object.keys(record).sort()).toEqual(Object.keys(PLACES).sort());
});

it('has a sample of every kind of item that the ledger has a key for', () => {
  const source = readFileSync(new URL('../../lib/store/keys.ts', import.meta.url), 'utf8');
  const wanted = source.match(/(?<=[`'])[A-Z]+(?=[#'])/g) ?? [];
  const held = SAMPLES.flatMap(itemsIn).flatMap(({ pk, sk }) => [kindOf(pk), kindOf(sk)]);
  expect(wanted.length).toBeGreaterThan(20);
  expect(wanted.filter((kind) => !held.includes(kind))).toEqual([]);
});
