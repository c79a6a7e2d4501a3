import { describe, expect, it } from 'vitest';
import { findingsAfter, type Judgement } from '../../lib/compliance/findings.ts';
import { NOTHING, reportOf } from '../../lib/compliance/report.ts';
import { locateFinding } from '../../lib/control-plane/findings.ts';
import { operations } from '../../lib/control-plane/operations.ts';
import { latestReport } from '../../lib/control-plane/reports.ts';
import type { FindingKey } from '../../lib/engine/audit/acceptance.ts';
import { accountSubject } from '../../lib/model/address.ts';
import { DAY_MS } from '../../lib/model/duration.ts';
import { timeOf } from '../../lib/model/records.ts';
import { requireRight } from '../../lib/model/teams.ts';
import { scope, userNamed, World } from '../console/world.ts';

const ACCOUNT = accountSubject(scope);
const TERMS = { until: '2026-03-11', reason: 'a public site' };

async function aFinding(subject = ACCOUNT) {
  const world = new World();
  world.addStack('pay/prod', 0);
  world.addStack('far/prod', 0, { scope: { ...scope, account: '444455556666' } });
  const judgement = {
    ...{ type: 'AWS::S3::Bucket', id: 'site', scope, physical: 'site' },
    declared: subject === ACCOUNT ? undefined : { address: `${subject}/Site`, logicalId: 'Site' },
    verdicts: [
      [
        { id: 'S3.8', severity: 'high' },
        { kind: 'fail', message: 'it is public' },
      ],
    ],
  } as Judgement;
  const findings = findingsAfter([], judgement, [], world.now);
  const time = timeOf(world.now);
  world.documents.set(
    'key',
    reportOf({ ...scope, subject, sweep: 's', startedAt: time, endedAt: time }, [{ ...NOTHING, findings }]),
  );
  world.write((transaction) => {
    transaction.putFindings({ subject, name: 'Site', findings });
    transaction.putSweepState({ subject, scope, startedAt: time, report: 'key' });
  });
  const key = (await locateFinding(world.plane, findings[0]?.findingId ?? '')) as FindingKey;
  const reported = async () => (await latestReport(world.plane, [subject]))?.findings[0];
  return { world, key, reported };
}

describe('an accepted finding', () => {
  it('is in the history and the report at once, with its approver, and is open again after its last day', async () => {
    const { world, key, reported } = await aFinding();
    await world.call('bob', 'acceptFinding', { ...key, ...TERMS });

    expect(await reported()).toMatchObject({ status: 'excepted', exception: { ...TERMS, by: userNamed('bob') } });
    expect(await world.plane.ledger.history(ACCOUNT, {})).toMatchObject([
      { kind: 'accepted', actor: userNamed('bob'), message: expect.stringMatching(/S3.8.*site.*03-11: a public site/) },
    ]);
    world.now += 2 * DAY_MS;
    expect(await reported()).toMatchObject({ status: 'open', exception: undefined });
  });

  it('can be withdrawn, once', async () => {
    const { world, key, reported } = await aFinding();
    await world.call('bob', 'acceptFinding', { ...key, ...TERMS });
    world.now++;
    await world.call('carol', 'releaseFinding', key);

    expect(await reported()).toMatchObject({ status: 'open', exception: undefined });
    expect((await world.plane.ledger.history(ACCOUNT, {}))[1]).toMatchObject({
      kind: 'released',
      actor: userNamed('carol'),
    });
    await expect(world.call('carol', 'releaseFinding', key)).rejects.toThrow('no acceptance to withdraw');
  });
});

it.each([
  [ACCOUNT, '2026-03-09', 'has passed'],
  [ACCOUNT, '2099-01-01', 'a year at most, which is until 2027-03-11'],
  ['pay/prod', TERMS.until, '{ rule: S3.8, resource: Site, until: DAY, reason: TEXT }'],
])('a finding of %s is not accepted until %s', async (subject, until, refusal) => {
  const { world, key, reported } = await aFinding(subject);
  await expect(world.call('bob', 'acceptFinding', { ...key, ...TERMS, until })).rejects.toThrow(refusal);
  expect(await reported()).toMatchObject({ status: 'open' });
});

it.each([
  ['pay-approver', [], undefined],
  ['pay-deployer', [], 'may not accept a finding in the account of pay/prod. Ask an approver of the team pay.'],
  ['far-approver', [], 'may not accept a finding in the account of pay/prod'],
  ['pay-approver', ['baseline'], "under the installer's rules, which bind every stack. Ask one of Setpoint's"],
  ['admin', ['baseline'], undefined],
])("%s and a finding in pay's account, where the installer has the packs %j", async (user, packs, refusal) => {
  const { world, key } = await aFinding();
  const team = (name: string) => ({
    ...{ stacks: [`${name}/*`], planners: [], viewers: [] },
    ...{ approvers: [userNamed(`${name}-approver`)], deployers: [userNamed(`${name}-deployer`)] },
  });
  const people = { administrators: [userNamed('admin')], teams: { pay: team('pay'), far: team('far') } };
  const [limits, caller] = [{ ...people, compliance: { packs } }, { actor: userNamed(user) }];
  const { right, verb, stack } = await operations.acceptFinding.needs(
    { ...key, ...TERMS },
    { ...world.plane, limits } as never,
    caller,
  );

  const check = () => requireRight(people, caller, right, verb, stack);
  if (refusal) expect(check).toThrow(refusal);
  else expect(check).not.toThrow();
});
