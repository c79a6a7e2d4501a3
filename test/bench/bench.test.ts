import { describe, expect, it } from 'vitest';
import { ROOT, runProgram } from '../support/cli.ts';
import { atLeast, atMost, figure, inTurns, lineOf, medianOf, percentile, ratios, under } from './figures.ts';
import { readUnitsOf, writeUnitsOf } from './usage.ts';

describe('a figure', () => {
  it('is the median of its runs, with their spread', () => {
    expect([medianOf([9, 1, 20]), medianOf([9, 1, 20, 10])]).toEqual([9, 9.5]);
    expect(lineOf(figure('Sweep', '×', ratios([30, 9, 24], [2, 1, 2]), atLeast(10)))).toMatch(
      /^ok +Sweep +12× +9–15 in 3 +at least 10×$/,
    );
  });

  it('misses a target that its median does not meet', () => {
    const verdicts = [atMost(2), under(2), atLeast(2.01)].map((target) => figure('', 's', [1, 2, 3], target).holds);
    expect([atMost(2), atMost(3)].map((target) => figure('Calls', '', [1, 2, 3], target).holds)).toEqual([false, true]);
    expect(verdicts).toEqual([true, false, false]);
  });

  it('takes the 99th percentile of 200 to be the third highest', () => {
    const values = Array.from({ length: 200 }, (_, n) => 200 - n);
    expect(percentile(values, 99)).toBe(198);
  });

  it('has its contenders take turns', async () => {
    let clock = 0;
    const tick = async () => clock++;
    expect(await inTurns(2, { ours: tick, theirs: tick })).toEqual({ ours: [0, 2], theirs: [1, 3] });
  });
});

describe("DynamoDB's units", () => {
  const anItem = (bytes: number) => ({ b: { S: 'x'.repeat(bytes - 1) } });
  const call = (name: string, input: object, answer: object = {}) =>
    ({ request: { name, http: { body: JSON.stringify(input) } }, answer: JSON.stringify(answer) }) as never;

  it('rounds a query up as a whole, and any other read for each key, found or not', () => {
    const reads = [
      call('Query', {}, { Items: [anItem(2000), anItem(2000), anItem(97)] }),
      call('GetItem', {}),
      call('BatchGetItem', { RequestItems: { t: { Keys: [1, 2, 3] } } }, { Responses: { t: [anItem(4097)] } }),
    ];
    expect([reads.map(readUnitsOf), reads.map(writeUnitsOf)]).toEqual([
      [2, 1, 4],
      [0, 0, 0],
    ]);
  });

  it('rounds each written item up to a kilobyte, and doubles a transaction', () => {
    const TransactItems = [{ Put: { Item: anItem(1025) } }, { Delete: { Key: anItem(10) } }];
    const writes = [call('PutItem', { Item: anItem(1024) }), call('TransactWriteItems', { TransactItems })];
    expect(writes.map(writeUnitsOf)).toEqual([1, 6]);
  });
});

describe('npm run bench', () => {
  const bench = (...args: string[]) =>
    runProgram(process.execPath, ['dist/bench/main.js', ...args], { cwd: ROOT, env: { PATH: '' } });

  it('says that there is no terraform, and runs the rest', async () => {
    const { code, json } = await bench('cli', '--runs', '1', '--json');
    expect(code).toBe(0);
    expect(json.notes.join()).toMatch(/CloudTrail.*no terraform on the PATH/);
    expect(json.rows).toMatchObject([{ row: 'cli', figures: [{ runs: 3 }, { unit: '×' }, { unit: '×' }] }]);
  });

  it('lists its rows for one that it does not have', async () => {
    expect(await bench('heals')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/no row "heals".*heal, stranger/s),
    });
  });
});
