import { DAY_MS } from '../../../../lib/model/duration.ts';
import type { Properties } from '../../../../lib/model/json.ts';
import { circumstances } from '../cases.ts';
import type { Examples } from '../examples.ts';

const daysAgo = (days: number) => new Date(circumstances.now - days * DAY_MS).toISOString();
const known = (facts: Properties) => ({ facts });

const STRONG = {
  MinimumPasswordLength: 14,
  RequireUppercaseCharacters: true,
  RequireLowercaseCharacters: true,
  RequireNumbers: true,
  RequireSymbols: true,
  PasswordReusePrevention: 24,
};
const passwords = (changes: Properties = {}) => known({ PasswordPolicy: { ...STRONG, ...changes } });
const NO_POLICY: Examples['fail'][number] = ['no password policy', known({ PasswordPolicy: {} })];

const idleFor = (...days: number[]) =>
  known({ CredentialUse: days.map((count) => ({ Credential: 'the password', IdleSince: daysAgo(count) })) });
const unused = (days: number): Examples => ({
  pass: [idleFor(days - 1)],
  fail: [['the password has not been used since 2026', idleFor(1, days)]],
  alike: [['an old user without credentials', { CreatedAt: daysAgo(900), ...idleFor() }]],
});

const objectLogging = (fact: string, other: string, access: string): Examples => ({
  pass: [known({ [fact]: true })],
  fail: [[`the ${access} of all buckets`, known({ [fact]: false })]],
  alike: [['the other kind of access is not logged', known({ [fact]: true, [other]: false })]],
});

const policyArn = (owner: string, name: string) => ({ ManagedPolicyArns: [`arn:${owner}:policy/${name}`] });

const anyoneMay = (Action: string, HoldsTrailLogs: boolean) => ({
  Policy: { Statement: [{ Effect: 'Allow', Principal: '*', Action, Resource: '*' }] },
  PublicAccessBlockConfiguration: { RestrictPublicBuckets: false },
  facts: { HoldsTrailLogs, AccountPublicAccessBlock: {} },
});

export const examples: Record<string, Examples> = {
  'Account.1': {
    pass: [known({ HasSecurityContact: true })],
    fail: [['no security contact', known({ HasSecurityContact: false })]],
    alike: [['nobody has support access', known({ HasSecurityContact: true, IsSupportPolicyAttached: false })]],
  },
  'CloudTrail.6': {
    pass: [known({ HoldsTrailLogs: true })],
    fail: [
      ['read', anyoneMay('s3:GetObject', true)],
      ['write', anyoneMay('s3:PutObject', true)],
    ],
    alike: [
      ['no trail delivers to the public bucket', { BucketName: 'cloudtrail', ...anyoneMay('s3:GetObject', false) }],
      [
        'CloudTrail itself may write',
        {
          ...anyoneMay('', true),
          Policy: {
            Statement: [{ Effect: 'Allow', Principal: { Service: 'cloudtrail.amazonaws.com' }, Action: 's3:Put*' }],
          },
        },
      ],
    ],
  },
  'CloudTrail.7': {
    pass: [{ LoggingConfiguration: { DestinationBucketName: 'logs' }, facts: { HoldsTrailLogs: true } }],
    fail: [['logging is off', known({ HoldsTrailLogs: true })]],
    alike: [['it is only named like one', { BucketName: 'aws-cloudtrail-logs', facts: { HoldsTrailLogs: false } }]],
  },
  'IAM.6': {
    pass: [known({ RootSignIn: 'mfa', HasVirtualRootMfa: false })],
    fail: [
      ['no MFA device', known({ RootSignIn: 'password' })],
      ['virtual', known({ RootSignIn: 'mfa', HasVirtualRootMfa: true })],
    ],
    alike: [['the root user cannot sign in at all', known({ RootSignIn: 'none' })]],
  },
  'IAM.7': {
    pass: [passwords()],
    fail: [
      NO_POLICY,
      ['as short as 7', passwords({ MinimumPasswordLength: 7 })],
      ['no symbol', passwords({ RequireSymbols: false })],
    ],
    alike: [
      [
        'it asks for no reuse rule, and for 8 only',
        passwords({ MinimumPasswordLength: 8, PasswordReusePrevention: undefined }),
      ],
    ],
  },
  'IAM.8': unused(90),
  'IAM.9': {
    pass: [known({ RootSignIn: 'mfa' })],
    fail: [['no MFA device', known({ RootSignIn: 'password' })]],
    alike: [
      ['the root user cannot sign in at all', known({ RootSignIn: 'none' })],
      ['a virtual device will do', known({ RootSignIn: 'mfa', HasVirtualRootMfa: true })],
    ],
  },
  'IAM.15': {
    pass: [passwords()],
    fail: [NO_POLICY, ['as short as 13', passwords({ MinimumPasswordLength: 13 })]],
    alike: [['100 sorts before 14 as text', passwords({ MinimumPasswordLength: '100', RequireSymbols: false })]],
  },
  'IAM.16': {
    pass: [passwords()],
    fail: [
      NO_POLICY,
      ['remembers 23', passwords({ PasswordReusePrevention: 23 })],
      ['remembers 0', passwords({ PasswordReusePrevention: undefined })],
    ],
    alike: [['passwords are short, and never expire', passwords({ MinimumPasswordLength: 6, ExpirePasswords: false })]],
  },
  'IAM.18': {
    pass: [known({ IsSupportPolicyAttached: true })],
    fail: [['AWSSupportAccess', known({ IsSupportPolicyAttached: false })]],
    alike: [['there is no security contact', known({ IsSupportPolicyAttached: true, HasSecurityContact: false })]],
  },
  'IAM.22': unused(45),
  'IAM.26': {
    pass: [known({ Expiration: daysAgo(-300) })],
    fail: [['expired on 2027-01-14', known({ Expiration: daysAgo(1) })]],
    alike: [['it expires in an hour', known({ Expiration: daysAgo(-1 / 24) })]],
  },
  'IAM.27': {
    pass: [{}],
    fail: [
      ['AWSCloudShellFullAccess', policyArn('aws:iam::aws', 'AWSCloudShellFullAccess')],
      [
        'AWSCloudShellFullAccess',
        { type: 'AWS::IAM::Role', ...policyArn('aws-cn:iam::aws', 'AWSCloudShellFullAccess') },
      ],
      ['AWSCloudShellFullAccess', { type: 'AWS::IAM::User', ...policyArn('aws:iam::aws', 'AWSCloudShellFullAccess') }],
    ],
    alike: [
      ["it is the account's own, under that name", policyArn('aws:iam::111122223333', 'AWSCloudShellFullAccess')],
    ],
  },
  'S3.20': {
    pass: [known({ HasMfaDelete: true })],
    fail: [['MFA delete is off', { VersioningConfiguration: { Status: 'Enabled' }, facts: { HasMfaDelete: false } }]],
    alike: [
      [
        'it has a lifecycle rule',
        { LifecycleConfiguration: { Rules: [{ Status: 'Disabled' }] }, facts: { HasMfaDelete: false } },
      ],
    ],
  },
  'S3.22': objectLogging('LogsObjectWrites', 'LogsObjectReads', 'writes'),
  'S3.23': objectLogging('LogsObjectReads', 'LogsObjectWrites', 'reads'),
};
