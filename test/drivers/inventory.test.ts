import { beforeAll, describe, expect, it } from 'vitest';
import { cloudTrailClient, ecrClient } from '../../lib/aws/clients.ts';
import { baseline } from '../../lib/compliance/baseline/index.ts';
import { firstClassProviders, providerOf } from '../../lib/drivers/index.ts';
import { kindOf } from '../../lib/drivers/inventory.ts';
import { s3ControlClient } from '../../lib/drivers/s3/control-client.ts';
import { examine } from '../../lib/engine/audit/examine.ts';
import { DAY_MS } from '../../lib/model/duration.ts';
import { isPart } from '../../scripts/type-reference/identity.ts';
import { actionOf, prefixOf } from '../privilege/actions.ts';
import { controls } from '../support/aws.ts';
import { type Made, makeByHand } from './inventory-world.ts';
import { ALL_KINDS, newAccount, only, survey } from './survey.ts';

it('lists every first-class type that is not a part of another', () => {
  const standsAlone = (provider) => !isPart(provider) && (provider.name || !provider.links);
  expect(firstClassProviders.filter(standsAlone).flatMap(({ type }) => (kindOf(type) ? [] : type))).toEqual([]);
});

it('finds nothing unmanaged and nothing unknown in a new account, and checks what AWS put there', async () => {
  const found = await survey(newAccount(), { whole: true });
  expect(found.filter(({ isUnmanaged, item, unknown }) => isUnmanaged || item.unknown || unknown.length)).toEqual([]);
  expect([...new Set(found.flatMap(({ failing }) => failing))].sort()).toEqual([
    'Account.1',
    'CloudTrail.1',
    'Config.1',
    'EC2.15',
    'EC2.2',
    'EC2.21',
    'EC2.6',
    'EC2.7',
    'GuardDuty.1',
    'IAM.15',
    'IAM.16',
    'IAM.18',
    'IAM.28',
    'IAM.6',
    'IAM.7',
    'IAM.9',
    'S3.1',
    'S3.22',
    'S3.23',
  ]);
});

it('finds a repository that enhanced scanning does not cover, whatever its own setting', async () => {
  const aws = newAccount();
  const ecr = await ecrClient(aws);
  await ecr.createRepository({ repositoryName: 'dev-api', imageScanningConfiguration: { scanOnPush: true } });
  await ecr.createRepository({ repositoryName: 'prod-api' });
  const unscanned = async () =>
    (await survey(aws, only('AWS::ECR::Repository'))).flatMap(({ id, failing }) =>
      failing.includes('ECR.1') ? id : [],
    );
  expect(await unscanned()).toEqual(['prod-api']);
  await ecr.putRegistryScanningConfiguration({
    scanType: 'ENHANCED',
    rules: [{ scanFrequency: 'CONTINUOUS_SCAN', repositoryFilters: [{ filter: 'prod-*', filterType: 'WILDCARD' }] }],
  });
  expect(await unscanned()).toEqual(['dev-api']);
});

describe('in an account that was filled by hand', () => {
  const aws = newAccount();
  let made: Made[];
  beforeAll(async () => {
    made = await makeByHand(aws);
  });

  it.each([false, true])('lists and judges each resource (read whole: %s)', async (whole) => {
    // A type that no control judges has its listing tested by its own contract.
    const controlled = ALL_KINDS.filter(({ type }) => baseline.some((rule) => rule.covers(type)));
    expect(controlled.filter((kind) => !kind.isSetting && !made.some(([type]) => type === kind.type))).toEqual([]);
    const found = await survey(aws, { whole });
    const judged = found
      .filter(({ isUnmanaged }) => isUnmanaged)
      .map(({ type, id, failing }) => [type, id, ...failing]);
    expect(judged.map((row) => row.join(' ')).sort()).toEqual(made.map((row) => row.join(' ')).sort());
    expect(found.filter(({ unknown, item }) => unknown.length > 0 || item.unknown)).toEqual([]);
    expect(JSON.stringify(found)).not.toContain('hunter2');
  });

  it('makes no write, and no call beyond the actions that it declares', async () => {
    const since = await controls().sequence();
    await survey(aws);
    const calls = await controls().calls({ since, caller: aws.account });
    expect(calls.filter(({ write }) => write)).toEqual([]);
    const actions = ALL_KINDS.flatMap((kind) => [...kind.actions, ...(providerOf(kind.type)?.actions.read ?? [])]);
    // S3's actions are not named after its calls, and API Gateway's are HTTP's verbs.
    const used = calls
      .filter(({ service }) => service !== 's3')
      .map(({ service, operation }) =>
        actionOf(`${prefixOf(service)}:${service === 'apigateway' ? 'GET' : operation}`),
      );
    expect(used.length).toBeGreaterThan(0);
    expect(used.filter((action) => !actions.includes(action))).toEqual([]);
  });

  it('finds keys and secrets that have grown old', async () => {
    const later = { ...only('AWS::IAM::User', 'AWS::SecretsManager::Secret'), now: Date.now() + 91 * DAY_MS };
    const found = await survey(aws, later);
    expect(found.find(({ id }) => id === 'robot')?.failing).toEqual(['IAM.3', 'IAM.8', 'IAM.22']);
    expect(found.at(-1)?.failing).toEqual(['SecretsManager.1', 'SecretsManager.3', 'SecretsManager.4']);
  });

  it('leaves unknown only the controls that need a fact which is denied', async () => {
    const lift = await controls().addFault({ kind: 'deny', caller: aws.account, operation: 'ListAccessKeys' });
    const found = await survey(aws, only('AWS::IAM::User')).finally(lift);
    expect(found.find(({ id }) => id === 'operator')).toMatchObject({
      unknown: ['IAM.3', 'IAM.8', 'IAM.22'],
      failing: ['IAM.2', 'IAM.5', 'KMS.2'],
    });
  });

  it('throws from a listing that is denied, and calls what it cannot read unknown', async () => {
    const lift = await controls().addFault({ kind: 'deny', caller: aws.account, service: 'iam' });
    try {
      await expect(kindOf('AWS::IAM::Role')?.list(aws)).rejects.toThrow('ListRoles');
      for (const type of ['AWS::IAM::Role', 'AWS::IAM::User']) {
        expect(await examine(aws, type, [{ id: 'worker' }], { facts: true })).toMatchObject([{ kind: 'unknown' }]);
      }
    } finally {
      await lift();
    }
  });

  it('answers in order, and reads only what it is not given', async () => {
    const resources = [{ id: 'gone' }, { id: 'given', live: { UserName: 'given' } }, { id: 'robot' }];
    expect(await examine(aws, 'AWS::IAM::User', resources, { facts: false })).toMatchObject([
      { kind: 'absent' },
      { item: { name: 'given' } },
      { item: { name: 'robot', arn: `arn:aws:iam::${aws.account}:user/robot` } },
    ]);
    const since = await controls().sequence();
    const stream = { id: 'clicks', live: { Name: 'clicks', Tags: [{ Key: 'Owner', Value: 'shop' }] } };
    expect(await examine(aws, 'AWS::Kinesis::Stream', [stream], { facts: false })).toMatchObject([
      { item: { name: 'clicks', tags: { Owner: 'shop' } } },
    ]);
    expect(await controls().calls({ since, caller: aws.account })).toEqual([]);
  });

  it("follows the account's own settings", async () => {
    const failing = async () =>
      (await survey(aws, only('AWS::::Account')))[0]?.failing.filter((id) => id === 'CloudTrail.1' || id === 'S3.1');
    expect(await failing()).toEqual(['CloudTrail.1', 'S3.1']);

    const cloudTrail = await cloudTrailClient(aws);
    await cloudTrail.startLogging({ Name: 'audit' });
    const all = { BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true };
    const s3Control = await s3ControlClient(aws);
    await s3Control.putPublicAccessBlock({ AccountId: aws.account, PublicAccessBlockConfiguration: all });
    expect(await failing()).toEqual([]);
    const buckets = await survey(aws, only('AWS::S3::Bucket'));
    expect(buckets.flatMap((bucket) => bucket.failing)).toEqual([
      'S3.5',
      'S3.6',
      'S3.8',
      'S3.9',
      'S3.12',
      'S3.13',
      'S3.20',
    ]);

    const EventSelectors = [{ ReadWriteType: 'WriteOnly' as const, IncludeManagementEvents: true }];
    await cloudTrail.putEventSelectors({ TrailName: 'audit', EventSelectors });
    expect(await failing()).toEqual(['CloudTrail.1']);
  });
});
