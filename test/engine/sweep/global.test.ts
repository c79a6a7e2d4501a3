import { randomUUID } from 'node:crypto';
import { IAM } from '@aws-sdk/client-iam';
import { expect, it, onTestFinished } from 'vitest';
import { combined } from '../../../lib/compliance/report.ts';
import { accountsWith, latestReport } from '../../../lib/control-plane/reports.ts';
import { checkChanged } from '../../../lib/engine/audit/on-change.ts';
import { changeStack } from '../../../lib/engine/commit.ts';
import { beginSweep, endSweep } from '../../../lib/engine/sweep/sweep.ts';
import { accountSubject, type Scope } from '../../../lib/model/address.ts';
import type { Report } from '../../../lib/model/report.ts';
import { as, uniqueName } from '../../support/aws.ts';
import { aStack, aWorld, SCOPE } from './world.ts';

const FIRST = { ...SCOPE, region: 'sa-east-1' };
const SECOND = { ...SCOPE, region: 'ca-central-1' };
const SUBJECTS = [FIRST, SECOND].map(accountSubject);
const [POLICY, ACCOUNT] = ['AWS::IAM::ManagedPolicy', 'AWS::::Account'];

it("counts the account's global resources once, however many regions have stacks", async () => {
  const iam = new IAM(as('alice'));
  const Statement = [{ Effect: 'Allow', Action: '*', Resource: '*' }];
  const [PolicyName, PolicyDocument] = [uniqueName('everything'), JSON.stringify({ Version: '2012-10-17', Statement })];
  const id = (await iam.createPolicy({ PolicyName, PolicyDocument })).Policy?.Arn as string;
  onTestFinished(async () => void (await iam.deletePolicy({ PolicyArn: id })));
  const { engine, add, toTheEnd } = await aWorld();

  async function sweep(scope: Scope): Promise<void> {
    const { request, shards = [] } = await beginSweep(engine, {
      request: { id: randomUUID(), subject: accountSubject(scope) },
    });
    const wanted = shards.flatMap((shard) => {
      const types = shard.of === 'account' ? shard.types.filter((type) => [POLICY, ACCOUNT].includes(type)) : [];
      return types.length > 0 ? { ...shard, types } : [];
    });
    await endSweep(engine, request, await Promise.all(wanted.map((shard) => toTheEnd(shard))));
  }
  const isOurs = (one: { id: string; rule?: string }) =>
    (one.id === id && one.rule !== 'IAM.21' && !one.rule?.startsWith('KMS')) || one.rule === 'S3.1';
  const inLedger = async (subject: string) =>
    (await engine.ledger.findings(subject)).flatMap(({ findings }) => findings.filter(isOurs));
  const counts = ({ checked, rules, findings, unmanaged }: Report) => ({
    checked,
    rules: rules.filter((rule) => ['IAM.1', 'IAM.4', 'S3.1'].includes(rule.id)),
    findings: findings.filter(isOurs),
    unmanaged: unmanaged.filter(isOurs),
  });
  const reported = async () => counts((await latestReport(engine, SUBJECTS)) ?? combined([]));

  await add(aStack('first/prod', { scope: FIRST }));
  await sweep(FIRST);
  const alone = await reported();
  expect(alone.findings).toMatchObject([
    { rule: 'IAM.1', name: PolicyName, region: 'global' },
    { rule: 'S3.1', region: 'global' },
  ]);
  expect(alone.unmanaged).toMatchObject([{ region: 'global' }]);

  // By its name the second region would come first.
  const second = await add(aStack('second/prod', { scope: SECOND }));
  await sweep(SECOND);
  await checkChanged(engine, { type: POLICY, id, scope: SECOND }, undefined);
  expect(await reported()).toEqual(alone);
  expect(await inLedger(accountSubject(SECOND))).toEqual([]);
  expect(await accountsWith(engine, [second])).toEqual(SUBJECTS.toReversed());
  expect((await latestReport(engine, [accountSubject(SECOND)]))?.gaps).toMatchObject([
    { reason: expect.stringContaining('global') },
  ]);

  // They go where a pack is, and the region that they leave does not pass them off as resolved.
  await changeStack(engine, 'first/prod', ({ settings }) => ({ settings: { ...settings, compliance: undefined } }));
  await sweep(SECOND);
  expect((await reported()).findings).toHaveLength(2);
  await sweep(FIRST);
  expect((await reported()).findings).toMatchObject([
    { status: 'open', findingId: alone.findings[0]?.findingId },
    { status: 'open' },
  ]);
  expect(await inLedger(accountSubject(FIRST))).toEqual([]);
});
