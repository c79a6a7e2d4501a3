import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { KNOWN_AFTER_APPLY } from '../../lib/model/definition.ts';
import { describeValue } from '../../lib/model/describe.ts';
import { Concealer, masked } from '../../lib/model/secrets.ts';
import { RUNS } from './drift-example.ts';

const concealer = new Concealer(['Value'], 'key');
const planted = fc.string({ unit: 'grapheme-ascii', maxLength: 8 }).map((text) => `PLANTED${text}"\\PLANTED`);
const holding = (secret) => [secret, [secret], { Variables: { TOKEN: secret } }, JSON.stringify({ token: secret })];

describe('a secret property', () => {
  it('keeps its keys, and what is not known yet', () => {
    const properties = { Name: 'open', Value: { A: 'one', B: [2], C: KNOWN_AFTER_APPLY } };
    expect(masked(concealer.properties(properties))).toEqual({
      Name: 'open',
      Value: { A: '(secret)', B: ['(secret)'], C: KNOWN_AFTER_APPLY },
    });
  });

  it('has a digest that follows its value and the key, and not its spelling', () => {
    expect(concealer.value(5)).toBe(concealer.value('5'));
    expect([concealer.value(6), new Concealer(['Value'], 'other').value(5)]).not.toContain(concealer.value(5));
    expect(new Concealer(['Value'], undefined).value(5)).toBe('(secret)');
  });

  it('leaves no trace in properties or changes', () => {
    const holds = fc.property(planted, (secret) => {
      for (const Value of holding(secret)) {
        const change = { path: ['Value', 'Part'], desired: Value, actual: Value, missing: [Value], extra: [Value] };
        expect(JSON.stringify([concealer.properties({ Value }), concealer.change(change)])).not.toContain('PLANTED');
      }
    });
    fc.assert(holds, RUNS);
  });

  it('leaves none in an error that quotes it, bare or as JSON', () => {
    const holds = fc.property(planted, (secret) => {
      for (const Value of holding(secret)) {
        const message = concealer.message(`refused ${secret} in ${JSON.stringify({ a: secret })}`, { Value });
        expect(message).toBe('refused (secret) in {"a":"(secret)"}');
      }
    });
    fc.assert(holds, RUNS);
  });
});

it('other properties are shown, even where they begin like a mask', () => {
  const change = { path: ['Note'], actual: '(secret) and more' };
  expect(describeValue(concealer.change(change).actual)).toBe('"(secret) and more"');
});
