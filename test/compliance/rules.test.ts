import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { settingsOf } from '../../lib/cdk/props.ts';
import { baseline } from '../../lib/compliance/baseline/index.ts';
import { exceptionFor } from '../../lib/compliance/exceptions.ts';
import { rulesOf } from '../../lib/compliance/rules.ts';
import type { ComplianceSettings } from '../../lib/model/compliance.ts';
import { DAY_MS } from '../../lib/model/duration.ts';
import { DEFAULT_LIMITS, withMandatoryCompliance } from '../../lib/model/limits.ts';

const OWNER = { id: 'owner', type: '*', require: 'has(tags.Owner)', severity: 'high' } as const;
const anException = (given = {}) => ({
  rule: 'owner',
  resource: 'Web*',
  until: '2027-03-01',
  reason: 'migration',
  ...given,
});
const compliance = (given = {}): ComplianceSettings => ({ packs: [], rules: [], exceptions: [], ...given });
const under = (installers: object | undefined, own?: ComplianceSettings) =>
  withMandatoryCompliance(own, { ...DEFAULT_LIMITS, compliance: installers && compliance(installers) });

describe('an exception', async () => {
  const [rule] = await rulesOf(compliance({ rules: [OWNER] }));

  it('holds through the whole of its last day, in UTC, and no longer', () => {
    fc.assert(
      fc.property(fc.integer({ min: 1, max: 40_000 }), fc.integer({ min: 0, max: DAY_MS - 1 }), (day, time) => {
        const exceptions = [anException({ until: new Date(day * DAY_MS).toISOString().slice(0, 10) })];
        const holdsOn = (when: number) => exceptionFor(exceptions, rule, ['Web'], when * DAY_MS + time) !== undefined;
        expect([day - 1, day, day + 1].map(holdsOn)).toEqual([true, true, false]);
      }),
      { seed: 6 },
    );
  });

  it('is for one rule, and for a resource by any of its names', () => {
    expect(exceptionFor([anException()], rule, ['sg-1', 'Webserver'], 0)).toBeDefined();
    expect(exceptionFor([anException()], rule, ['OldWeb'], 0)).toBeUndefined();
    expect(exceptionFor([anException({ rule: 'other' })], rule, ['Web'], 0)).toBeUndefined();
  });

  it("excuses from the installer's rule only if it is the installer's", () => {
    const mandatory = { ...rule, mandatory: true } as const;
    expect(exceptionFor([anException()], mandatory, ['Web'], 0)).toBeUndefined();
    expect(exceptionFor([anException({ mandatory: true })], mandatory, ['Web'], 0)).toBeDefined();
  });
});

describe('the rules of a stack', () => {
  const { id } = baseline[0];

  it("are the pack's controls and then its own", async () => {
    expect(await rulesOf(undefined)).toEqual([]);
    const rules = await rulesOf(compliance({ packs: ['baseline'], rules: [OWNER], enforced: [{ id }] }));
    expect(rules.map((rule) => rule.id)).toEqual([...baseline.map((control) => control.id), 'owner']);
    expect(rules.filter(({ enforce }) => enforce)).toMatchObject([{ id }]);
    expect(rules.filter(({ mandatory }) => mandatory)).toEqual([]);
  });

  it('hold an enforced control without the rest of its pack', async () => {
    expect(await rulesOf(compliance({ enforced: [{ id }] }))).toMatchObject([{ id, enforce: true }]);
  });

  it("hold the installer's rule in place of one that reuses its id", async () => {
    const settings = under(
      { rules: [{ ...OWNER, enforce: true }] },
      compliance({ rules: [{ ...OWNER, require: 'true' }] }),
    );
    expect(await rulesOf(settings)).toMatchObject([{ title: OWNER.require, enforce: true, mandatory: true }]);
  });

  it("make the installer's pack mandatory, also if the bundle has it too", async () => {
    const rules = await rulesOf(under({ packs: ['baseline'] }, compliance({ packs: ['baseline'] })));
    expect(rules.filter(({ mandatory }) => mandatory)).toHaveLength(baseline.length);
  });

  it("follow the installer's rules of today, whatever they were before", () => {
    const settings = fc.record({
      packs: fc.subarray(['baseline']),
      rules: fc.subarray([OWNER, { ...OWNER, id: 'other' }]),
      exceptions: fc.subarray([anException()]),
      enforced: fc.subarray([{ id }]),
    });
    fc.assert(
      fc.property(
        settings,
        fc.option(settings, { nil: undefined }),
        fc.option(settings, { nil: undefined }),
        (own, before, today) => {
          expect(under(today, under(before, compliance(own)))).toEqual(under(today, compliance(own)));
        },
      ),
      { seed: 6 },
    );
  });
});

describe("the installer's compliance prop", () => {
  it('is written as in a manifest', () => {
    const { severity: _, ...rule } = OWNER;
    const { limits } = settingsOf({ compliance: { rules: [{ ...rule, enforce: true }], exceptions: [anException()] } });
    expect(limits.compliance).toEqual({
      packs: [],
      rules: [{ ...rule, severity: 'medium', enforce: true }],
      exceptions: [anException()],
    });
  });

  it('has all its faults listed at once', () => {
    const props = {
      compliance: { pack: [], rules: [{ ...OWNER, require: 'has(' }], exceptions: [anException({ until: 'soon' })] },
    };
    for (const fault of [
      'did you mean "packs"?',
      'compliance.rules[0].require: rule owner: require is not valid CEL',
      'compliance.exceptions[0].until',
    ])
      expect(() => settingsOf(props)).toThrow(fault);
  });
});
