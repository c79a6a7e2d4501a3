import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parseInput } from '../../lib/control-plane/input.ts';
import { operations } from '../../lib/control-plane/operations.ts';
import { DAY_MS } from '../../lib/model/duration.ts';

function refusalOf(name: string, input: unknown): string | undefined {
  try {
    parseInput(operations[name].input, input);
  } catch (error) {
    return (error as Error).message;
  }
}

it.each([
  ['pause', { forMs: 400 * DAY_MS }, 'The duration cannot be used: it can last at most a year.'],
  ['pause', { forMs: 0 }, 'The duration cannot be used: it must be above 0.'],
  ['pause', { forMs: '2h' }, 'The duration cannot be used: it must be a number.'],
  ['pause', { forMs: 1, reason: 'x'.repeat(1001) }, 'The reason cannot be used: it can have at most 1000 characters.'],
  ['resume', { stack: '' }, 'The stack cannot be used: it is empty.'],
  ['resume', { soon: true }, 'The request cannot be used: this version of Setpoint does not know "soon".'],
  ['forget', {}, 'The stack cannot be used: it is missing.'],
  ['forget', { stack: 'a/b', logicalId: 5 }, 'The logical id cannot be used: it must be text.'],
  ['decide', { id: 'a', verdict: 'yes' }, 'The verdict cannot be used: it must be one of approve, reject, accept.'],
  [
    'guardState',
    { stack: 'a/b', url: 's3://a/b', place: { account: '1' }, deployers: ['x', ''] },
    'The account cannot be used: an account id has 12 digits. Item 2 of the list of deployers cannot be used: it is empty.',
  ],
])('%s says what is wrong with its input (%#)', (name, input, refusal) => {
  expect(refusalOf(name, input)).toBe(refusal);
});

it.each(Object.keys(operations))("%s refuses nothing in the schema library's words", (name) => {
  const fields = Object.keys(operations[name].input.shape);
  const value = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    fc.constantFrom('', 'x'.repeat(2000), -1, 0.5, 1e300, [0], ['']),
  );
  const input = fc.oneof(value, fc.dictionary(fc.constantFrom(...fields, 'other'), value));
  fc.assert(
    fc.property(input, (given) => {
      const refusal = refusalOf(name, given);
      if (refusal === undefined) return;
      expect(refusal).toMatch(/^(The|Item) .* cannot be used: .*\.$/s);
      expect(refusal).not.toMatch(/✖|→|Invalid |Too (big|small)|Unrecognized|expected/);
    }),
    { seed: 19, numRuns: 100 },
  );
});
