import { X509Certificate } from 'node:crypto';
import { rootCertificates } from 'node:tls';
import type { AdvancedFieldSelector, PutEventSelectorsRequest } from '@aws-sdk/client-cloudtrail';
import { expect, it } from 'vitest';
import { cloudTrailClient, ec2Client, s3Client } from '../../lib/aws/clients.ts';
import type { Aws } from '../../lib/aws/session.ts';
import { accountClient } from '../../lib/drivers/account/contacts.ts';
import { analyzerClient, configClient, guardDutyClient } from '../../lib/drivers/account/region.ts';
import { iamClient } from '../../lib/drivers/iam/api.ts';
import { DAY_MS } from '../../lib/model/duration.ts';
import { controls, uniqueName } from '../support/aws.ts';
import { newAccount, only, survey } from './survey.ts';

const [ACCOUNT, REGION] = ['AWS::::Account', 'AWS::::Region'];

const failingOn = async (aws: Aws, type: string, now?: number) =>
  (await survey(aws, { ...only(type), now })).flatMap(({ failing }) => failing);

/** The controls that a change mends. */
async function mendedBy(aws: Aws, type: string, change: () => Promise<unknown>): Promise<string[]> {
  const before = await failingOn(aws, type);
  await change();
  const after = await failingOn(aws, type);
  return before.filter((id) => !after.includes(id));
}

it("follows the account's contact, password policy and support role", async () => {
  const aws = newAccount();
  const [iam, account] = [await iamClient(aws), await accountClient(aws)];
  const contact = (AlternateContactType: 'BILLING' | 'SECURITY') => () =>
    account.putAlternateContact({
      AlternateContactType,
      Name: 'On call',
      Title: 'Team',
      EmailAddress: 'on-call@example.com',
      PhoneNumber: '0',
    });
  expect(await mendedBy(aws, ACCOUNT, contact('BILLING'))).toEqual([]);
  expect(await mendedBy(aws, ACCOUNT, contact('SECURITY'))).toEqual(['Account.1']);
  expect(JSON.stringify(await survey(aws, only(ACCOUNT)))).not.toContain('example.com');

  const policy = () => iam.updateAccountPasswordPolicy({ MinimumPasswordLength: 14, PasswordReusePrevention: 24 });
  expect(await mendedBy(aws, ACCOUNT, policy)).toEqual(['IAM.15', 'IAM.16']);

  const [UserName, PolicyArn] = ['helpdesk', 'arn:aws:iam::aws:policy/AWSSupportAccess'];
  const boundedUserWithMfa = async () => {
    await iam.createUser({ UserName, PermissionsBoundary: PolicyArn });
    const { SerialNumber } =
      (await iam.createVirtualMFADevice({ VirtualMFADeviceName: 'phone' })).VirtualMFADevice ?? {};
    await iam.enableMFADevice({ UserName, SerialNumber, AuthenticationCode1: '111111', AuthenticationCode2: '222222' });
  };
  expect(await mendedBy(aws, ACCOUNT, boundedUserWithMfa)).toEqual([]);
  expect(await mendedBy(aws, ACCOUNT, () => iam.attachUserPolicy({ UserName, PolicyArn }))).toEqual(['IAM.18']);
});

// No call signs in as the root user or back-dates a use, so these answers are given as IAM documents them.
it.each([
  [{ AccountPasswordPresent: 1, AccountMFAEnabled: 1 }, 'user/root', []],
  [{ AccountPasswordPresent: 1, AccountMFAEnabled: 1 }, 'root', ['IAM.6']],
  [{ AccountPasswordPresent: 0, AccountMFAEnabled: 0 }, 'user/root', []],
  [{ AccountMFAEnabled: 0 }, 'user/root', ['IAM.6', 'IAM.9']],
])('judges the root user by %o, and a virtual device of %s', async (SummaryMap, holder, expected) => {
  const aws = newAccount();
  const VirtualMFADevices = [{ User: { Arn: `arn:aws:iam::${aws.account}:${holder}` } }];
  const client = {
    getAccountSummary: async () => ({ SummaryMap }),
    listVirtualMFADevices: async () => ({ VirtualMFADevices }),
  };
  const [{ failing = [], unknown = [] } = {}] = await survey({ ...aws, clientFor: () => client }, only(ACCOUNT));
  expect([...failing, ...unknown].filter((id) => id === 'IAM.6' || id === 'IAM.9')).toEqual(expected);
});

it('counts a credential as idle from its last use, or else from when it was made', async () => {
  const aws = newAccount();
  const [iam, UserName] = [await iamClient(aws), 'operator'];
  await iam.createUser({ UserName });
  await iam.createLoginProfile({ UserName, Password: uniqueName('Password') });
  await iam.createAccessKey({ UserName });
  const { AccessKeyId } = (await iam.createAccessKey({ UserName })).AccessKey ?? {};
  await iam.updateAccessKey({ UserName, AccessKeyId, Status: 'Inactive' });
  const [usedAt, later] = [new Date(Date.now() + 10 * DAY_MS), Date.now() + 46 * DAY_MS];
  const isIdle = async (now: number) => (await failingOn(aws, 'AWS::IAM::User', now)).includes('IAM.22');
  const usedSince = (change: (output) => void) =>
    iam.middlewareStack.add(
      (next) => async (args) => {
        const answer = await next(args);
        change(answer.output);
        return answer;
      },
      { step: 'initialize' },
    );

  expect([await isIdle(Date.now()), await isIdle(later)]).toEqual([false, true]);
  usedSince(({ User }) => Object.assign(User ?? {}, { PasswordLastUsed: usedAt }));
  expect(await isIdle(later)).toBe(true);
  usedSince(({ AccessKeyLastUsed }) => Object.assign(AccessKeyLastUsed ?? {}, { LastUsedDate: usedAt }));
  expect(await isIdle(later)).toBe(false);
});

it('finds a server certificate once it has expired', async () => {
  const [aws, CertificateBody = ''] = [newAccount(), rootCertificates[0]];
  const Tags = [{ Key: 'Owner', Value: 'shop' }];
  await (await iamClient(aws)).uploadServerCertificate({
    ServerCertificateName: 'www',
    CertificateBody,
    PrivateKey: 'unused',
    Tags,
  });
  const end = Date.parse(new X509Certificate(CertificateBody).validTo);
  const at = (now: number) => survey(aws, { ...only('AWS::IAM::ServerCertificate'), now });
  expect(await at(end - 1000)).toMatchObject([
    { id: 'www', failing: [], unknown: [], item: { tags: { Owner: 'shop' } } },
  ]);
  expect(await at(end + 1000)).toMatchObject([{ failing: ['IAM.26'] }]);
});

it("follows a trail's data events, and its bucket", async () => {
  const aws = newAccount();
  const [cloudTrail, s3, Bucket] = [await cloudTrailClient(aws), await s3Client(aws), uniqueName('trail')];
  await s3.createBucket({ Bucket });
  expect(await failingOn(aws, 'AWS::S3::Bucket')).not.toContain('CloudTrail.7');
  await cloudTrail.createTrail({ Name: 'audit', S3BucketName: Bucket, IsMultiRegionTrail: true });
  await cloudTrail.startLogging({ Name: 'audit' });
  expect(await failingOn(aws, 'AWS::S3::Bucket')).toContain('CloudTrail.7');
  const VersioningConfiguration = { Status: 'Enabled', MFADelete: 'Enabled' } as const;
  expect(
    await mendedBy(aws, 'AWS::S3::Bucket', () => s3.putBucketVersioning({ Bucket, VersioningConfiguration })),
  ).toEqual(['S3.20']);

  const basic = (ReadWriteType: 'All' | 'WriteOnly', prefix: string, Type = 'AWS::S3::Object') => ({
    EventSelectors: [{ ReadWriteType, DataResources: [{ Type, Values: [prefix] }] }],
  });
  const DATA = [
    { Field: 'eventCategory', Equals: ['Data'] },
    { Field: 'resources.type', Equals: ['AWS::S3::Object'] },
  ];
  const advanced = (...more: AdvancedFieldSelector[]) => ({
    AdvancedEventSelectors: [{ FieldSelectors: [...DATA, ...more] }],
  });
  const BOTH = ['S3.22', 'S3.23'];
  const cases: [Partial<PutEventSelectorsRequest>, string[]][] = [
    [basic('All', 'arn:aws:s3'), []],
    [basic('WriteOnly', 'arn:aws:s3:::'), ['S3.23']],
    [basic('All', 'arn:aws:s3:::one/'), BOTH],
    [basic('All', 'arn:aws:lambda', 'AWS::Lambda::Function'), BOTH],
    [advanced(), []],
    [advanced({ Field: 'readOnly', Equals: ['true'] }), ['S3.22']],
    [advanced({ Field: 'resources.ARN', StartsWith: ['arn:aws:s3:::'] }), []],
    [advanced({ Field: 'resources.ARN', NotStartsWith: ['arn:aws:s3:::one/'] }), BOTH],
    [advanced({ Field: 'eventName', Equals: ['PutObject'] }), BOTH],
  ];
  for (const [selectors, expected] of cases) {
    await cloudTrail.putEventSelectors({ TrailName: 'audit', ...selectors });
    const failing = (await failingOn(aws, ACCOUNT)).filter((id) => BOTH.includes(id));
    expect(failing, JSON.stringify(selectors)).toEqual(expected);
  }
});

it("follows a region's settings, which say nothing of another region", async () => {
  const aws = newAccount();
  const [ec2, analyzer, config, guardDuty] = await Promise.all([
    ec2Client(aws),
    analyzerClient(aws),
    configClient(aws),
    guardDutyClient(aws),
  ]);
  const mended = (change: () => Promise<unknown>) => mendedBy(aws, REGION, change);
  const atFirst = await failingOn(aws, REGION);

  expect(await mended(() => ec2.enableEbsEncryptionByDefault({}))).toEqual(['EC2.7']);
  expect(await mended(() => analyzer.createAnalyzer({ analyzerName: 'idle', type: 'ACCOUNT_UNUSED_ACCESS' }))).toEqual(
    [],
  );
  expect(await mended(() => analyzer.createAnalyzer({ analyzerName: 'outside', type: 'ACCOUNT' }))).toEqual(['IAM.28']);

  const roleARN = `arn:aws:iam::${aws.account}:role/aws-service-role/config.amazonaws.com/AWSServiceRoleForConfig`;
  const ConfigurationRecorder = { name: 'default', roleARN, recordingGroup: { allSupported: true } };
  expect(await mended(() => config.putConfigurationRecorder({ ConfigurationRecorder }))).toEqual([]);
  await config.putDeliveryChannel({ DeliveryChannel: { name: 'default', s3BucketName: 'history' } });
  expect(await mended(() => config.startConfigurationRecorder({ ConfigurationRecorderName: 'default' }))).toEqual([
    'Config.1',
  ]);

  const { DetectorId } = await guardDuty.createDetector({
    Enable: true,
    Features: [{ Name: 'S3_DATA_EVENTS', Status: 'DISABLED' }],
  });
  expect(await failingOn(aws, REGION)).toEqual([7, 10, 11, 12, 13].map((number) => `GuardDuty.${number}`));
  const AdditionalConfiguration = [{ Name: 'EC2_AGENT_MANAGEMENT', Status: 'ENABLED' } as const];
  const Features = [{ Name: 'RUNTIME_MONITORING', Status: 'ENABLED', AdditionalConfiguration } as const];
  expect(await mended(() => guardDuty.updateDetector({ DetectorId, Features }))).toEqual([
    'GuardDuty.11',
    'GuardDuty.13',
  ]);

  expect(await failingOn({ ...aws, region: 'eu-west-1' }, REGION)).toEqual(atFirst);
});

it.each([
  ['GetAlternateContact', ACCOUNT, ['Account.1']],
  ['GetAccountPasswordPolicy', ACCOUNT, ['IAM.7', 'IAM.15', 'IAM.16']],
  ['GetAccountSummary', ACCOUNT, ['IAM.4', 'IAM.6', 'IAM.9']],
  ['ListEntitiesForPolicy', ACCOUNT, ['IAM.18']],
  ['DescribeTrails', ACCOUNT, ['CloudTrail.1', 'S3.22', 'S3.23']],
  ['DescribeConfigurationRecorders', REGION, ['Config.1']],
  ['GetEbsEncryptionByDefault', REGION, ['EC2.7']],
  ['ListAnalyzers', REGION, ['IAM.28']],
  ['ListDetectors', REGION, [1, 5, 6, 7, 8, 9, 10, 11, 12, 13].map((number) => `GuardDuty.${number}`)],
])('leaves unknown just what needs %s, when that is denied', async (operation, type, unknown) => {
  const aws = newAccount();
  const lift = await controls().addFault({ kind: 'deny', caller: aws.account, operation });
  expect(await survey(aws, only(type)).finally(lift)).toMatchObject([{ unknown }]);
});
