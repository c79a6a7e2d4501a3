import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { importTerraform } from '../../lib/import/terraform/import.ts';
import { UserError } from '../../lib/model/errors.ts';
import { folderWith } from '../support/cli.ts';
import { instancesIn } from './support.ts';

const TEXT = readFileSync(new URL('estate/terraform.tfstate', import.meta.url), 'utf8');
const { resources } = JSON.parse(TEXT);

const pathsIn = (value, path: string[] = []): string[][] =>
  typeof value === 'object' && value !== null
    ? Object.keys(value).flatMap((name) => [[...path, name], ...pathsIn(value[name], [...path, name])])
    : [];

const junk = fc.oneof(
  fc.constantFrom(null, true, -1, 1e30, '', '{', 'null', '[null]', '__proto__', '${x}', '{{resolve:ssm:a}}', 'arn:'),
  fc.constantFrom([], [null], [[]], [{}], ['a'], {}, { constructor: 1 }),
);

/** A resource with a few of its neighbours, which are often its parts, and with junk in place of some of its values. */
const spoiled = fc.nat(resources.length - 1).chain((index) => {
  const some = resources.slice(Math.max(0, index - 3), index + 4);
  const edits = fc.array(fc.tuple(fc.constantFrom(...pathsIn(resources[index])), junk), { minLength: 1, maxLength: 6 });
  return edits.map((list) => {
    const copy = structuredClone(resources[index]);
    for (const [path, value] of list) {
      const parent = path.slice(0, -1).reduce((at, key) => at?.[key], copy);
      if (typeof parent === 'object' && parent !== null) parent[path.at(-1) as string] = structuredClone(value);
    }
    return JSON.stringify({ version: 4, resources: some.map((one) => (one === resources[index] ? copy : one)) });
  });
});

it('a spoiled or cut state gives a bundle or a clear error, and never a crash', async () => {
  const request = { name: 'a', environment: 'default', accepted: [], copiesParameters: false, folder: folderWith() };
  const outcomes = { imported: 0, refused: 0 };
  const cut = fc.nat(TEXT.length - 5).map((length) => TEXT.slice(0, length));
  const states = fc.oneof({ arbitrary: spoiled, weight: 20 }, { arbitrary: cut, weight: 1 });
  const property = fc.asyncProperty(states, async (state) => {
    try {
      await importTerraform(instancesIn(state), request);
      outcomes.imported++;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      outcomes.refused++;
    }
  });
  await fc.assert(property, { seed: 8, numRuns: 300, endOnFailure: true });
  expect(Math.min(outcomes.imported, outcomes.refused)).toBeGreaterThan(5);
});
