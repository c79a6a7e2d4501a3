import { beforeAll, describe, expect, it } from 'vitest';
import { systemClock } from '../../lib/model/clock.ts';
import { DynamoTable } from '../../lib/store/dynamo-table.ts';
import { Conflict, type Table } from '../../lib/store/table.ts';
import { directCaller } from '../simulation/aws/access.ts';
import { Items, tableFor } from '../simulation/aws/table.ts';
import { awsAs, uniqueName } from '../support/aws.ts';
import { createTable } from './support.ts';

const tables: Record<string, () => Promise<Table>> = {
  real: async () => new DynamoTable(awsAs('store'), await createTable(uniqueName('table'))),
  simulated: async () => tableFor(directCaller('store', systemClock), new Items()),
};

describe.each(Object.keys(tables))('the %s table', (kind) => {
  let table: Table;
  beforeAll(async () => {
    table = await tables[kind]();
  });

  const anItem = (sk = 'a', pk = uniqueName('pk')) => ({ pk, sk, version: 'v1', body: { sk } });
  const keyOf = ({ pk, sk }) => ({ pk, sk });

  it('gives back a copy of what was put, as JSON would', async () => {
    const item = { ...anItem(), body: { list: [1, null], gone: undefined } };
    await table.write([{ put: item }]);
    item.body.list.pop();
    expect(await table.get(keyOf(item))).toStrictEqual({ ...item, body: { list: [1, null] } });
    expect(await table.get(keyOf(anItem()))).toBeUndefined();
  });

  it('gets many in the order of their keys', async () => {
    const [a, b] = [anItem(), anItem()];
    await table.write([{ put: a }, { put: b }]);
    expect(await table.getMany([b, anItem(), a].map(keyOf))).toEqual([b, undefined, a]);
  });

  it.each([
    [{}, 'B a b c'],
    [{ from: 'a', to: 'b' }, 'a b'],
    [{ from: 'b' }, 'b c'],
    [{ to: 'a' }, 'B a'],
    [{ limit: 2 }, 'B a'],
    [{ newestFirst: true, limit: 3 }, 'c b a'],
  ])('queries one partition by %o', async (range, expected) => {
    const pk = uniqueName('pk');
    await table.write([...['c', 'a', 'B', 'b'].map((sk) => ({ put: anItem(sk, pk) })), { put: anItem('a', `${pk}x`) }]);
    expect((await table.query(pk, range)).map(({ sk }) => sk).join(' ')).toBe(expected);
  });

  it.each([
    ['put', 'v1', undefined, true],
    ['put', 'v1', 'v1', true],
    ['put', 'v1', 'v0', false],
    ['put', 'v1', null, false],
    ['put', undefined, null, true],
    ['put', undefined, 'v1', false],
    // A write that is repeated finds its own result.
    ['put', 'v2', 'v1', true],
    ['put', 'v2', null, true],
    ['delete', undefined, 'v1', true],
    ['delete', 'v1', 'v1', true],
    ['delete', 'v1', 'v0', false],
    ['delete', 'v1', null, false],
  ])('takes a %s over %s that expects %s: %s', async (verb, stored, expected, isTaken) => {
    const item = anItem();
    if (stored) await table.write([{ put: { ...item, version: stored } }]);
    const write = verb === 'put' ? { put: { ...item, version: 'v2' } } : { delete: keyOf(item) };

    const failure = await table.write([{ ...write, expect: expected }]).catch((error) => error);

    expect(failure).toEqual(isTaken ? undefined : expect.any(Conflict));
    const after = isTaken ? (verb === 'put' ? 'v2' : undefined) : stored;
    expect((await table.get(keyOf(item)))?.version).toBe(after);
  });

  it('writes all or nothing, and names the item that stood in the way', async () => {
    const [free, taken] = [anItem(), anItem()];
    await table.write([{ put: taken }]);
    const writing = table.write([{ put: free }, { put: { ...taken, version: 'v2' }, expect: null }]);
    await expect(writing).rejects.toMatchObject({ name: 'Conflict', key: keyOf(taken) });
    expect(await table.getMany([free, taken].map(keyOf))).toEqual([undefined, taken]);
  });

  it('refuses two writes to one item in a transaction', async () => {
    const item = anItem();
    await expect(table.write([{ put: item }, { delete: keyOf(item) }])).rejects.not.toBeInstanceOf(Conflict);
  });
});
