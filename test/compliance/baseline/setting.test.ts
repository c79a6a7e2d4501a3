import { describe, expect, it } from 'vitest';
import { atLeast, each, hasAtLeast, includes, type Pattern, SET } from '../../../lib/compliance/baseline/pattern.ts';
import { type Requirement, setting } from '../../../lib/compliance/baseline/setting.ts';
import { judgeOf } from '../../../lib/compliance/declared-verdicts.ts';
import { KNOWN_AFTER_APPLY, PERHAPS_ABSENT } from '../../../lib/model/definition.ts';
import type { Properties } from '../../../lib/model/json.ts';
import { circumstances } from './cases.ts';

const SUMMARY = { id: 'Test.1', title: '', severity: 'low', explanation: '', fix: '' } as const;
const TYPE = 'AWS::RDS::DBInstance';

function verdict(requires: Pattern, properties: Properties, more: Partial<Requirement> = {}) {
  const control = setting({ ...SUMMARY, of: { type: TYPE }, requires, ...more });
  return judgeOf({ type: TYPE, properties }, circumstances, false)(control);
}

describe('an edit', () => {
  it('sets every value that is at fault, and no other', () => {
    const requires = { A: true, 'B.C': atLeast(7), D: includes('x', 'y'), E: 'on' };
    expect(verdict(requires, { B: { C: '1', Other: 1 }, D: ['z', 'x'], E: 'ON' })).toEqual({
      kind: 'fail',
      message: 'A is off; B.C is 1; D lacks y',
      edit: { A: true, B: { C: 7 }, D: ['z', 'x', 'y'] },
    });
  });

  it('names only its own key in a list of keys and values', () => {
    expect(verdict({ 'List[a.b]': true }, { List: [{ Key: 'a', Value: 'true' }] })).toMatchObject({
      edit: { List: [{ Key: 'a.b', Value: 'true' }] },
    });
  });

  it.each<[string, Pattern]>([
    ['would replace the resource', { StorageEncrypted: true }],
    ['would mend only some faults', { A: true, B: SET }],
    ['lies inside a list', { List: each({ A: true }) }],
  ])('is left out if it %s', (_why, requires) => {
    expect(verdict(requires, { List: [{}] })).toEqual({ kind: 'fail', message: expect.any(String) });
  });
});

describe('a value that is known only after apply', () => {
  const List = [{ Name: 'web', Image: KNOWN_AFTER_APPLY, Open: true }, { Open: KNOWN_AFTER_APPLY }];

  it('does not hide a fault beside it', () => {
    expect(verdict({ List: each({ Open: false }) }, { List })).toEqual({
      kind: 'fail',
      message: 'List[web].Open is on',
    });
  });

  it.each<[Pattern, Properties, string]>([
    [{ List: each({ Open: true }) }, { List }, 'unknown'],
    [{ 'A.B': false }, { A: KNOWN_AFTER_APPLY }, 'unknown'],
    [{ 'A[key]': false }, { A: [{ Key: KNOWN_AFTER_APPLY, Value: 'true' }] }, 'unknown'],
    [{ A: hasAtLeast(2) }, { A: ['one', PERHAPS_ABSENT] }, 'unknown'],
    [{ A: hasAtLeast(2) }, { A: ['one', KNOWN_AFTER_APPLY] }, 'pass'],
    [[{ A: true }, { B: true }], { A: KNOWN_AFTER_APPLY }, 'unknown'],
    [[{ A: true }, { B: true }], { A: KNOWN_AFTER_APPLY, B: true }, 'pass'],
  ])('under %j, makes %j %s', (requires, properties, kind) => {
    expect(verdict(requires, properties).kind).toBe(kind);
  });

  it('gives no finding where it decides whether the control applies', () => {
    expect(verdict({ A: true }, { B: KNOWN_AFTER_APPLY }, { when: { B: 'this' } }).kind).toBe('unknown');
  });
});

it('takes a value that is left out from the default, unless it is inherited', () => {
  const of = { type: TYPE, defaults: { A: true }, inherited: [{ paths: ['A'], when: { B: SET }, from: 'its source' }] };
  expect([{}, { B: 'source' }, { B: 'source', A: false }].map((given) => verdict({ A: true }, given, { of }))).toEqual([
    { kind: 'pass' },
    { kind: 'unknown', reason: 'A: if left out, it comes from its source' },
    { kind: 'fail', message: 'A is off', edit: { A: true } },
  ]);
});
