import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { excused, findingsAfter, type Judgement, newlyOpen } from '../../lib/compliance/findings.ts';
import { render } from '../../lib/compliance/formats/index.ts';
import { combined, NOTHING, partOf, reportOf } from '../../lib/compliance/report.ts';
import type { Rule } from '../../lib/compliance/shared/rule.ts';
import type { ComplianceSettings, Evaluation, Finding } from '../../lib/model/compliance.ts';
import type { StackSettings } from '../../lib/model/definition.ts';
import { DAY_MS, HOUR_MS } from '../../lib/model/duration.ts';
import { complianceFor, DEFAULT_LIMITS } from '../../lib/model/limits.ts';
import { timeOf } from '../../lib/model/records.ts';

const START = Date.parse('2027-01-01T00:00:00Z');
const scope = { partition: 'aws', account: '111122223333', region: 'eu-west-1' };
const rule = { id: 'R.1', title: 'A rule', severity: 'high', explanation: '', fix: '' } as Rule;
const VERDICTS = {
  pass: { kind: 'pass' },
  fail: { kind: 'fail', message: 'it is open', edit: { Open: false } },
  unknown: { kind: 'unknown', reason: 'throttled' },
} satisfies Record<string, Evaluation>;

const judged = (verdict: keyof typeof VERDICTS | 'gone', id = 'q'): Judgement => ({
  ...{ type: 'AWS::SQS::Queue', id, scope, physical: id },
  declared: { address: 'shop/prod/Orders', logicalId: 'Orders' },
  verdicts: verdict === 'gone' ? [] : [[rule, VERDICTS[verdict]]],
});

describe('a finding', () => {
  it('keeps its id and first-seen time while it lasts, is news once, and is never resolved by an unknown', () => {
    const steps = fc.array(fc.constantFrom('pass', 'fail', 'unknown', 'gone'), { maxLength: 20 });
    const property = fc.property(steps, (verdicts) => {
      const ids = new Set<string>();
      let findings: Finding[] = [];
      let openSince: number | undefined;
      for (const [step, verdict] of verdicts.entries()) {
        const now = START + step * HOUR_MS;
        const after = findingsAfter(findings, judged(verdict), [], now);
        expect(newlyOpen(findings, after)).toHaveLength(verdict === 'fail' && openSince === undefined ? 1 : 0);
        openSince = verdict === 'fail' ? (openSince ?? now) : verdict === 'unknown' ? openSince : undefined;
        const open = after.filter(({ status }) => status === 'open').map(({ firstSeen }) => firstSeen);
        expect(open).toEqual(openSince === undefined ? [] : [timeOf(openSince)]);
        expect(after.length).toBeLessThanOrEqual(1);
        for (const { findingId } of after) ids.add(findingId);
        findings = after;
      }
      expect(ids.size).toBeLessThanOrEqual(1);
    });
    fc.assert(property, { seed: 6 });
  });

  it('has the template edit, and is kept for 30 days once resolved', () => {
    const open = findingsAfter([], judged('fail'), [], START);
    const resolved = findingsAfter(open, judged('pass'), [], START + DAY_MS);
    expect(open).toMatchObject([{ edit: 'Orders:\n  Properties:\n    Open: false\n', address: 'shop/prod/Orders' }]);
    expect(findingsAfter(resolved, judged('pass'), [], START + 30 * DAY_MS)).toEqual([
      { ...open[0], status: 'resolved', resolvedAt: timeOf(START + DAY_MS), resolution: 'fixed' },
    ]);
    expect(findingsAfter(resolved, judged('pass'), [], START + 31 * DAY_MS)).toEqual([]);
  });

  it('counts as fixed only if its resource was read and passed', () => {
    const open = findingsAfter([], judged('fail'), [], START);
    const ends: Judgement[] = [judged('pass'), { ...judged('gone'), isGone: true }, judged('gone')];
    expect(ends.map((end) => findingsAfter(open, end, [], START)[0]?.resolution)).toEqual([
      'fixed',
      'deleted',
      'dropped',
    ]);
  });

  it('of a replaced resource is another finding', () => {
    const after = findingsAfter(findingsAfter([], judged('fail'), [], START), judged('fail', 'new'), [], START + 1);
    expect(after.map(({ id, status }) => [id, status])).toEqual([
      ['new', 'open'],
      ['q', 'resolved'],
    ]);
  });

  it.each(['fail', 'unknown'] as const)('is news when its exception ends, when the verdict is then %s', (verdict) => {
    const exceptions = [{ rule: 'R.1', resource: 'Orders', until: '2027-01-01', reason: 'moving' }];
    const excepted = findingsAfter([], judged('fail'), exceptions, START);
    const after = findingsAfter(excepted, judged(verdict), exceptions, START + DAY_MS);
    expect([excepted[0]?.status, newlyOpen([], excepted)]).toEqual(['excepted', []]);
    expect(newlyOpen(excepted, after)).toMatchObject([{ firstSeen: timeOf(START), exception: undefined }]);
  });
});

describe('an exception', () => {
  const accepted = { until: '2027-01-02', reason: 'public', owner: 'approver', by: 'bob' } as const;
  const acceptedFinding = findingsAfter([], judged('fail'), [], START).map((one) => excused(one, accepted));
  const statusAfter = (judgement: Judgement, now: number) =>
    findingsAfter(acceptedFinding, judgement, [], now)[0]?.status;

  it.each(['fail', 'unknown'] as const)(
    'of an approver lasts through its last day, under the verdict %s',
    (verdict) => {
      expect(findingsAfter(acceptedFinding, judged(verdict), [], START + 2 * DAY_MS - 1)).toEqual(acceptedFinding);
      expect(statusAfter(judged(verdict), START + 2 * DAY_MS)).toBe('open');
    },
  );

  it('of an approver covers only what the finding said, and not its return', () => {
    const worse: Judgement = { ...judged('fail'), verdicts: [[rule, { kind: 'fail', message: 'it is wide open' }]] };
    expect(statusAfter(worse, START)).toBe('open');
    const fixed = findingsAfter(acceptedFinding, judged('pass'), [], START + 1);
    expect(findingsAfter(fixed, judged('fail'), [], START + 2)).toMatchObject([{ status: 'open' }]);
  });

  it('that was taken out excuses nothing, although the resource cannot be read', () => {
    const exceptions = [{ rule: 'R.1', resource: '*', until: '2099-01-01', reason: 'all' }];
    const before = findingsAfter([], judged('fail'), exceptions, START);
    expect(before).toMatchObject([{ exception: { owner: 'stack' } }]);
    expect(findingsAfter(before, judged('unknown'), exceptions, START)).toEqual(before);
    expect(findingsAfter(before, judged('unknown'), [], START)).toMatchObject([{ status: 'open' }]);
  });
});

describe('a report', () => {
  const sweepOf = (subject: string, time: number, failing: number, previous?: ReturnType<typeof reportOf>) => {
    const judgements = Array.from({ length: failing }, (_, index) => judged('fail', `${subject}${index}`));
    const findings = judgements.flatMap((judgement) => findingsAfter([], judgement, [], time));
    const coverage = { ...scope, subject, sweep: 's', startedAt: timeOf(time), endedAt: timeOf(time) };
    return reportOf(coverage, [{ ...partOf(judgements), findings }], previous);
  };

  it('counts what could not be judged as a gap, and not as passed', () => {
    expect(partOf([judged('unknown'), judged('pass', 'other')])).toMatchObject({
      ...{ checked: 2, unknown: 1, rules: [{ id: 'R.1', passed: 1, failed: 0, unknown: 1 }] },
      gaps: [{ id: 'q', rules: ['R.1'], reason: 'throttled' }],
    });
  });

  it('keeps a trend of the last 24 sweeps, and of each day before them', () => {
    let report = sweepOf('a', START, 1);
    for (let hour = 1; hour < 72; hour++) report = sweepOf('a', START + hour * HOUR_MS, 1, report);
    expect(report.trend.map(({ time }) => (Date.parse(time) - START) / HOUR_MS)).toEqual([
      ...[23, 47],
      ...Array.from({ length: 24 }, (_, hour) => 48 + hour),
    ]);
  });

  it('of several stacks adds up what each had last found, with one point for a sweep of them all', () => {
    const [a, b] = [sweepOf('a', START + HOUR_MS, 1, sweepOf('a', START, 3)), sweepOf('b', START + 1, 10)];
    const both = combined([a, b]);
    expect(both.trend.map(({ high }) => high)).toEqual([13, 11]);
    expect([both.findings.length, both.rules[0]?.failed, both.sweeps.length]).toEqual([11, 11, 2]);
  });

  it('has one point for each round of sweeps, in whichever order they end', () => {
    const rounds = fc.array(fc.shuffledSubarray(['a', 'b', 'c'], { minLength: 3 }), { minLength: 1, maxLength: 8 });
    const property = fc.property(rounds, (orders) => {
      const latest = new Map<string, ReturnType<typeof reportOf>>();
      for (const [round, order] of orders.entries())
        for (const [at, subject] of order.entries())
          latest.set(subject, sweepOf(subject, START + round * HOUR_MS + at * 1000, round + 1, latest.get(subject)));
      expect(combined([...latest.values()]).trend.map(({ high }) => high)).toEqual(
        orders.map((_, round) => 3 * (round + 1)),
      );
    });
    fc.assert(property, { seed: 20 });
  });

  it('claims no zero in its trend for a sweep that ran no rule', () => {
    const report = combined([sweepOf('a', START + HOUR_MS, 2, sweepOf('a', START, 0)), sweepOf('b', START + 1, 0)]);
    expect(report.trend).toMatchObject([
      { high: null, low: null },
      { high: 2, low: 0 },
    ]);
    expect(render(report, 'html')).toContain('no rules were run');
  });

  it('shows a resource that has moved between stacks once, as open', () => {
    const report = sweepOf('a', START, 1);
    const left = { ...NOTHING, findings: findingsAfter(report.findings, judged('gone', 'a0'), [], START) };
    expect(combined([report], left).findings).toEqual(report.findings);
  });
});

describe('what resources are held to', () => {
  const custom = { id: 'own', type: '*', require: 'true', severity: 'low' } as const;
  const exception = { rule: 'S3.9', resource: '*', until: '2999-01-01', reason: 'cost' };
  const stackWith = (stack: string, compliance?: Partial<ComplianceSettings>) => ({
    stack,
    settings: { compliance: compliance && { packs: [], rules: [], exceptions: [], ...compliance } } as StackSettings,
  });
  const stacks = [stackWith('a', { packs: ['baseline'], rules: [custom], exceptions: [exception] }), stackWith('b')];

  it("is one stack's pack everywhere, but its own rules and exceptions nowhere else", () => {
    expect(complianceFor(stacks, DEFAULT_LIMITS, 'a')).toEqual({
      packs: ['baseline'],
      rules: [custom],
      exceptions: [exception],
    });
    expect(complianceFor(stacks, DEFAULT_LIMITS, 'b')).toEqual({ packs: ['baseline'], rules: [], exceptions: [] });
    expect(complianceFor(stacks, DEFAULT_LIMITS)).toEqual({ packs: ['baseline'], rules: [], exceptions: [] });
  });

  it("is the installer's rules in every stack, and the installer's pack outside them too", () => {
    const limits = { ...DEFAULT_LIMITS, compliance: { packs: ['baseline' as const], rules: [custom], exceptions: [] } };
    expect(complianceFor([stackWith('b')], limits, 'b')).toMatchObject({ rules: [{ id: 'own', mandatory: true }] });
    expect(complianceFor([], limits)).toMatchObject({ packs: ['baseline'], rules: [] });
  });
});
