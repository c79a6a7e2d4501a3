import { describe, expect, it } from 'vitest';
import { celRule } from '../../lib/compliance/cel.ts';
import type { Judgement } from '../../lib/compliance/findings.ts';
import { render } from '../../lib/compliance/formats/index.ts';
import { partOf, reportOf } from '../../lib/compliance/report.ts';
import type { Rule } from '../../lib/compliance/shared/rule.ts';
import { Mirror } from '../../lib/console/mirror/mirror.ts';
import { VIEWS } from '../../lib/console/views/index.ts';
import { periodReport } from '../../lib/control-plane/period-report.ts';
import { recordJudgement } from '../../lib/engine/audit/findings.ts';
import type { Engine } from '../../lib/engine/engine.ts';
import { accountSubject, OWN_STACK } from '../../lib/model/address.ts';
import type { Exception } from '../../lib/model/compliance.ts';
import { DAY_MS, HOUR_MS } from '../../lib/model/duration.ts';
import { timeOf } from '../../lib/model/records.ts';
import type { Days, Report } from '../../lib/model/report.ts';
import { scope, userNamed, World } from '../console/world.ts';

const [STACK, ACCOUNT] = ['shop/prod', accountSubject(scope)];
const CONTROL = { id: 'S3.8', title: 'Block', severity: 'high', explanation: '', fix: '' } as Rule;

/** The ledger's own writes, with a test's verdicts in place of AWS. */
class Audited extends World {
  exceptions: Exception[] = [];

  constructor(day: string) {
    super();
    this.on(day);
    this.addStack(STACK, 0, { settings: { compliance: { packs: ['baseline'], rules: [], exceptions: [] } } });
  }

  on(day: string): this {
    this.now = Date.parse(`${day}T06:00:00Z`);
    return this;
  }

  async sweep(
    subject: string,
    verdicts: Record<string, 'pass' | 'fail' | 'gone'>,
    { rule = CONTROL, isOld = false } = {},
  ) {
    const { ledger } = this.plane;
    const engine = { ...this.plane, measure() {}, sendNotices: async () => {} } as unknown as Engine;
    const judgements = Object.entries(verdicts).map(
      ([id, kind]): Judgement => ({
        ...{ type: 'AWS::S3::Bucket', id, scope, physical: id },
        declared: subject === ACCOUNT ? undefined : { address: `${subject}/${id}`, logicalId: id },
        ...(kind === 'gone'
          ? { isGone: true, verdicts: [] }
          : { verdicts: [[rule, { kind, message: 'it is public' }]] }),
      }),
    );
    const known = await ledger.findings(subject);
    const policy = { rules: [], exceptions: this.exceptions, needsFacts: false };
    for (const one of judgements)
      await recordJudgement(
        engine,
        subject,
        policy,
        one,
        known.find(({ findings }) => findings[0]?.id === one.id),
      );
    const findings = (await ledger.findings(subject)).flatMap((stored) => stored.findings);
    const [time, state] = [timeOf(this.now++), await ledger.sweepState(subject)];
    const report = `${subject}/${time}`;
    const coverage = { ...scope, subject, sweep: time, startedAt: time, endedAt: time };
    const previous = this.documents.get(state?.report ?? '') as Report | undefined;
    this.documents.set(report, reportOf(coverage, [{ ...partOf(judgements), findings }], previous));
    this.write((transaction) => {
      transaction.putSweepState({ ...state, subject, scope, startedAt: time, report, hadPack: true });
      if (!isOld)
        transaction.putSweptDay({ subject, scope, day: time.slice(0, 10), report, ranRules: true, unknown: 0 });
    });
  }

  report = (days: Partial<Days> = {}) => periodReport(this.plane, undefined, days);

  json = async (days: Partial<Days> = {}) => JSON.parse(render(await this.report(days), 'json'));
}

async function aQuarter() {
  const world = new Audited('2027-01-10');
  await world.sweep(STACK, { A: 'fail', B: 'fail', C: 'fail' });
  await world.sweep(ACCOUNT, { x: 'fail' });
  await world.on('2027-01-12').sweep(STACK, { A: 'pass', B: 'gone', C: 'fail' });
  world.log(STACK, 'A', 'healed', { actor: userNamed('mallory') });
  world.log(STACK, 'A', 'healed');
  world.log(STACK, 'A', 'approved', { actor: userNamed('bob'), message: 'alert a1' });
  world.on('2027-03-20').log(STACK, 'C', 'held', { actor: userNamed('carol') });
  world.log(STACK, 'C', 'released');
  await world.sweep(STACK, { A: 'fail', C: 'fail' });
  await world.on('2027-03-24').sweep(STACK, { A: 'pass', C: 'fail' });
  await world.sweep(ACCOUNT, { x: 'fail' });
  return world;
}

describe('a report on a period', () => {
  it('counts each time that a finding was opened and fixed, also long after it has left the sweeps', async () => {
    const { totals, period, healed } = await (await aQuarter()).json({ from: '2027-01-01' });
    expect(totals.period).toMatchObject({
      opened: 5,
      fixed: 2,
      deleted: 1,
      dropped: 0,
      heals: 2,
      holds: 1,
      decisions: 1,
    });
    expect([Math.round(totals.period.medianMs / HOUR_MS), Math.round(totals.period.longestMs / HOUR_MS)]).toEqual([
      72, 96,
    ]);
    expect(healed).toBe(2);
    expect(period.decisions).toMatchObject([{ kind: 'approved', actor: userNamed('bob') }]);
  });

  it('claims no day before its first record or after today, and says when nothing was swept', async () => {
    const { period } = await (await aQuarter()).json({ from: '2027-01-01', to: '2027-03-31' });
    expect(period).toMatchObject({
      from: '2027-01-10',
      to: '2027-03-24',
      asked: { from: '2027-01-01', to: '2027-03-31' },
    });
    expect(period.notes).toEqual([
      expect.stringContaining('no record of 2027-01-01 to 2027-01-09'),
      expect.stringContaining('ends today'),
    ]);
    expect(period.coverage).toMatchObject([
      { subject: STACK, daysSwept: 4 },
      { subject: ACCOUNT, daysSwept: 2, unswept: [{ from: '2027-01-11', to: '2027-03-23' }] },
    ]);
  });

  it('is about the last 30 days by default', async () => {
    const { period, totals } = await (await aQuarter()).json();
    expect(period).toMatchObject({ from: '2027-02-23', to: '2027-03-24', notes: [] });
    expect(totals.period).toMatchObject({ days: 30, opened: 1, fixed: 1, heals: 0 });
  });

  it('that is over shows things as they stood at its end', async () => {
    const { totals, sweeps } = await (await aQuarter()).json({ from: '2027-01-10', to: '2027-01-11' });
    expect(totals).toMatchObject({ open: 4, period: { opened: 4, fixed: 0, medianMs: null, heals: 0 } });
    expect(sweeps.map(({ endedAt }: { endedAt: string }) => endedAt.slice(0, 10))).toEqual([
      '2027-01-10',
      '2027-01-10',
    ]);
  });

  it('without a sweep does not look clean', async () => {
    const report = await (await aQuarter()).report({ from: '2027-02-01', to: '2027-02-28' });
    expect(render(report, 'html')).toContain('Nothing was checked');
  });

  it('keeps what happened in a stack that is gone', async () => {
    const world = await aQuarter();
    const stack = await world.plane.ledger.stack(STACK);
    world.write((transaction) => transaction.deleteStack(stack as never));
    expect((await world.json({ from: '2027-01-01' })).totals).toMatchObject({
      open: 1,
      period: { heals: 2, decisions: 1, fixed: 2 },
    });
    expect((await world.json({ to: '2027-01-31' })).totals.open).toBe(2);
  });

  it('counts what was found in a region that no longer has a stack, and not as open or fixed', async () => {
    const world = await aQuarter();
    await world.sweep(accountSubject({ ...scope, region: 'us-west-2' }), { y: 'fail' });
    expect((await world.json()).totals).toMatchObject({ open: 2, period: { opened: 2, fixed: 1, dropped: 1 } });
  });

  it('owns up to the days of which only a trend is left', async () => {
    const world = new Audited('2027-01-10');
    await world.sweep(STACK, { A: 'fail' }, { isOld: true });
    await world.on('2027-01-12').sweep(STACK, { A: 'fail' });
    expect((await world.json({ from: '2027-01-10' })).period).toMatchObject({
      coverage: [{ daysSwept: 2 }],
      notes: [expect.stringMatching(/before 2027-01-12 .* earlier release/)],
    });
  });

  it('goes back no further than records are kept', async () => {
    const world = await aQuarter();
    world.now += 330 * DAY_MS;
    expect((await world.json({ from: '2027-01-01' })).period).toMatchObject({ from: '2027-01-14', heals: [] });
  });

  it.each([
    [{ from: '2027-03-25' }, 'today is 2027-03-24'],
    [{ from: '2027-03-02', to: '2027-03-01' }, 'after its end'],
    [{ to: '2020-01-01' }, '400 days'],
  ])('refuses %j', async (days, refusal) => {
    await expect(new Audited('2027-03-24').report(days)).rejects.toThrow(refusal);
  });
});

it("the console, the page and the JSON give the same figures, with Setpoint's own findings among them", async () => {
  const world = await aQuarter();
  world.addStack(OWN_STACK, 0);
  world.exceptions = [{ rule: CONTROL.id, resource: '*', until: '2027-12-31', reason: 'it holds no data' }];
  await world.sweep(OWN_STACK, { Own1: 'fail', Own2: 'fail' });
  world.log(STACK, 'A', 'healed');
  const mirror = new Mirror(world.plane);

  const [{ totals, standards }, page] = [
    await world.json({ from: '2026-12-25' }),
    render(await world.report({ from: '2026-12-25' }), 'html'),
  ];
  const tiles = Object.fromEntries(
    [...page.matchAll(/<dt>(.*?)<\/dt><dd>(.*?)<\/dd>/g)].map(([, name, value]) => [name, Number(value)]),
  );

  expect(totals).toMatchObject({ open: 2, excepted: 2, healed: 3, period: { opened: 7 } });
  expect((await VIEWS.compliance(mirror, { list: 'period', days: '90' })).totals).toEqual(totals);
  const view = await VIEWS.compliance(mirror, {});
  expect(view.totals).toEqual({ ...totals, healed: undefined, period: undefined });
  expect([view.exceptions.total, view.requirements.items]).toEqual([totals.excepted, standards[0].requirements]);
  const { days, opened, fixed, heals, holds, decisions } = totals.period;
  expect(tiles).toEqual({
    ...{
      Critical: 0,
      High: totals.open,
      Medium: 0,
      Low: 0,
      Resources: totals.resources,
      'Not checked': totals.notChecked,
    },
    ...{
      'Drift left': totals.driftLeft,
      Healed: totals.healed,
      Exceptions: totals.excepted,
      Unmanaged: totals.unmanaged,
    },
    ...{ Days: days, Opened: opened, Fixed: fixed, Heals: heals, Holds: holds, Decisions: decisions },
  });
  expect(page).toContain('it holds no data');
});

it("the console gives each of two stacks' rules with one id its own link, fix and findings", async () => {
  const world = new Audited('2027-01-10');
  world.addStack('pay/prod', 0);
  const ruleFor = (require: string) => ({ rule: celRule({ id: 'tagged', type: '*', require, severity: 'low' }) });
  await world.sweep(STACK, { A: 'fail' }, ruleFor('has(tags.Owner)'));
  await world.sweep('pay/prod', { B: 'fail' }, ruleFor('has(tags.Team)'));
  const mirror = new Mirror(world.plane);

  const { controls } = await VIEWS.compliance(mirror, {});
  const linked = await Promise.all(controls.items.map(({ key }) => VIEWS.compliance(mirror, { rule: key })));

  expect(
    linked
      .map(({ control, findings }) => [control?.fix.split(': ')[1], findings.items.map(({ address }) => address)])
      .sort(),
  ).toEqual([
    ['has(tags.Owner)', ['shop/prod/A']],
    ['has(tags.Team)', ['pay/prod/B']],
  ]);
  expect((await VIEWS.compliance(mirror, { rule: 'tagged' })).control).toBeUndefined();
});
