import { DAY_MS } from '../../../lib/model/duration.ts';
import type { Properties } from '../../../lib/model/json.ts';
import { circumstances } from './cases.ts';
import type { Examples } from './examples.ts';

const daysAgo = (days: number) => new Date(circumstances.now - days * DAY_MS).toISOString();
const policy = (Effect: string, Action: string, more: Properties = {}) => ({
  Version: '2012-10-17',
  Statement: [{ Effect, Action, Resource: '*', ...more }],
});
const deniesAnyone = (Action: string) => policy('Deny', Action, { Principal: '*' });
const allowsAnyoneIf = (Action: string, key: string, value: string) =>
  policy('Allow', Action, { Principal: '*', Condition: { StringEquals: { [key]: value } } });
const block = (on: boolean | string) => ({
  BlockPublicAcls: on,
  BlockPublicPolicy: on,
  IgnorePublicAcls: on,
  RestrictPublicBuckets: on,
});
const UNBLOCKED = { PublicAccessBlockConfiguration: block(false), facts: { AccountPublicAccessBlock: {} } };
const tcp = (FromPort: number, ToPort: number, peer: Properties) => [{ IpProtocol: 'tcp', FromPort, ToPort, ...peer }];
const WORLD = { CidrIp: '0.0.0.0/0' };
const usage = (Usage: Properties) => ({ facts: { Usage: { CreatedDate: daysAgo(900), ...Usage } } });

/** The look-alikes of the controls in `cases.ts`. */
export const lookAlikes: Record<string, Examples['alike']> = {
  'CloudTrail.1': [
    ['the trail may be at home in another region', { Trails: [], facts: { HasAccountWideTrail: true } }],
  ],
  'CloudTrail.2': [['a bare key id names a key too', { KMSKeyId: '1234abcd-12ab-34cd-56ef-1234567890ab' }]],
  'CloudTrail.4': [['a stopped trail still signs', { IsLogging: false, EnableLogFileValidation: 'True' }]],
  'CloudTrail.5': [
    ['it needs no topic', { SnsTopicName: '', CloudWatchLogsLogGroupArn: 'arn:aws:logs:::log-group:a' }],
  ],
  'CloudWatch.16': [['no retention means for good', { LogGroupName: 'audit' }]],
  'DynamoDB.1': [
    [
      'AWS shows no capacity as zero',
      { BillingMode: 'PAY_PER_REQUEST', ProvisionedThroughput: { ReadCapacityUnits: 0, WriteCapacityUnits: 0 } },
    ],
  ],
  'DynamoDB.2': [
    [
      'a short period counts',
      { PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: 'true', RecoveryPeriodInDays: 1 } },
    ],
  ],
  'DynamoDB.6': [['a switch may be text', { DeletionProtectionEnabled: 'true' }]],
  'EC2.2': [['it is only named like one', { GroupName: 'default-web', SecurityGroupIngress: tcp(443, 443, WORLD) }]],
  'EC2.6': [['one log of rejected traffic is enough', { facts: { LoggedTraffic: ['ACCEPT', 'REJECT'] } }]],
  'EC2.15': [['the text "false" is off', { MapPublicIpOnLaunch: 'false', Tags: [{ Key: 'Name', Value: 'public' }] }]],
  'EC2.18': [['the open rule is outbound', { SecurityGroupEgress: tcp(0, 65_535, WORLD) }]],
  'EC2.19': [['the range lies between two risky ports', { SecurityGroupIngress: tcp(3307, 3388, WORLD) }]],
  'EC2.21': [
    [
      'the entry is for UDP',
      {
        facts: {
          InboundEntries: [
            {
              RuleNumber: 1,
              RuleAction: 'allow',
              CidrBlock: '0.0.0.0/0',
              Protocol: '17',
              PortRange: { From: 9, To: 99 },
            },
          ],
        },
      },
    ],
  ],
  'EC2.53': [['port 2222 is not port 22', { SecurityGroupIngress: tcp(2222, 2222, WORLD) }]],
  'EC2.54': [['the range is one network', { SecurityGroupIngress: tcp(22, 22, { CidrIpv6: '2001:db8::/32' }) }]],
  'ECR.1': [
    [
      'the registry scans it',
      { ImageScanningConfiguration: { ScanOnPush: false }, facts: { ScanFrequency: 'SCAN_ON_PUSH' } },
    ],
  ],
  'ECR.2': [['IMMUTABLE ends in MUTABLE', { ImageTagMutability: 'IMMUTABLE', ImageTagMutabilityExclusionFilters: [] }]],
  'ECR.3': [['the policy may be an object', { LifecyclePolicy: { LifecyclePolicyText: { rules: [{}] } } }]],
  'IAM.1': [['it denies everything', { PolicyDocument: policy('Deny', '*') }]],
  'IAM.2': [['a boundary grants nothing', { PermissionsBoundary: 'arn:aws:iam::aws:policy/PowerUserAccess' }]],
  'IAM.3': [
    ['the user is old, and the key is not', { CreateDate: daysAgo(900), facts: { ActiveKeyDates: [daysAgo(2)] } }],
  ],
  'IAM.4': [["a user's key is not the root's", { facts: { HasRootKey: false, ActiveKeyDates: [daysAgo(2)] } }]],
  'IAM.5': [['without a password it needs no MFA', { facts: { ConsoleAccess: 'none', ActiveKeyDates: [daysAgo(2)] } }]],
  'IAM.21': [['the wildcard has a prefix', { PolicyDocument: policy('Allow', 's3:Get*') }]],
  'KMS.1': [['it denies decryption', { PolicyDocument: policy('Deny', 'kms:Decrypt') }]],
  'KMS.2': [['it only describes', { Policies: [{ PolicyName: 'own', PolicyDocument: policy('Allow', 'kms:Des*') }] }]],
  'KMS.3': [['it is only disabled', { Enabled: false, PendingWindowInDays: 7 }]],
  'KMS.4': [['an HMAC key cannot rotate', { KeySpec: 'HMAC_256', EnableKeyRotation: false }]],
  'KMS.5': [['anyone is denied', { KeyPolicy: deniesAnyone('kms:ScheduleKeyDeletion') }]],
  'Lambda.1': [
    [
      'anyone means one account',
      { PolicyStatements: allowsAnyoneIf('lambda:InvokeFunction', 'aws:SourceAccount', '111122223333').Statement },
    ],
  ],
  'Lambda.2': [['its name starts like a deprecated one', { Runtime: 'provided.al2023' }]],
  'S3.1': [['switches may be text', { facts: { AccountPublicAccessBlock: block('true') } }]],
  'S3.2': [['anyone is denied', { ...UNBLOCKED, Policy: deniesAnyone('s3:GetObject') }]],
  'S3.3': [['anyone may only read', { ...UNBLOCKED, Policy: policy('Allow', 's3:GetObject', { Principal: '*' }) }]],
  'S3.5': [
    [
      'it denies every action, not only those of S3',
      { Policy: policy('Deny', '*', { Principal: '*', Condition: { Bool: { 'aws:SecureTransport': ['false'] } } }) },
    ],
  ],
  'S3.6': [
    [
      'a service is no other account',
      { Policy: policy('Allow', 's3:PutObjectAcl', { Principal: { Service: 'logging.s3.amazonaws.com' } }) },
    ],
  ],
  'S3.8': [['a new bucket is blocked by default', { BucketName: 'public-assets' }]],
  'S3.9': [['it needs no prefix', { LoggingConfiguration: { DestinationBucketName: 'logs', LogFilePrefix: '' } }]],
  'S3.12': [['the ACL grants nothing', { AccessControl: 'Private' }]],
  'S3.13': [
    [
      'one rule of two is on',
      { LifecycleConfiguration: { Rules: [{ Status: 'Disabled' }, { Status: 'Enabled', ExpirationInDays: 9 }] } },
    ],
  ],
  'SecretsManager.1': [['it is on its way out', { PendingDeletion: true, ...usage({}) }]],
  'SecretsManager.3': [['it is old, and in use', usage({ LastAccessedDate: daysAgo(1) })]],
  'SecretsManager.4': [['it is new', usage({ CreatedDate: daysAgo(89) })]],
  'SNS.1': [["AWS's own key counts", { KmsMasterKeyId: 'alias/aws/sns' }]],
  'SNS.4': [['it is the default policy', { Policy: allowsAnyoneIf('SNS:Publish', 'AWS:SourceOwner', '111122223333') }]],
  'SQS.1': [['a KMS key turns the other kind off', { SqsManagedSseEnabled: false, KmsMasterKeyId: 'alias/orders' }]],
  'SQS.3': [['anyone is denied', { Policy: deniesAnyone('sqs:*') }]],
};
