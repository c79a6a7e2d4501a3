import { DAY_MS } from '../../../lib/model/duration.ts';
import type { Properties } from '../../../lib/model/json.ts';

export const circumstances = { now: Date.parse('2027-01-15'), account: '111122223333', region: 'eu-west-1' };

/** A resource's properties, with its facts beside them. */
type Resource = Properties & { facts?: Properties };

export interface Cases {
  pass: Resource[];
  /** Each with a part of the message that it must get. */
  fail: [string, Resource][];
  skip?: Resource[];
}

const daysAgo = (days: number) => new Date(circumstances.now - days * DAY_MS).toISOString();
const policy = (...Statement: Properties[]) => ({ Version: '2012-10-17', Statement });
const allow = (Action: string | string[], more: Properties = {}) =>
  policy({ Effect: 'Allow', Action, Resource: '*', ...more });
const open = (Action: string, Condition?: Properties) => allow(Action, { Principal: '*', Condition });

const OUR_ORG = { StringEquals: { 'aws:PrincipalOrgID': 'o-abc123' } };
const FROM_TOPIC = { ArnEquals: { 'aws:SourceArn': 'arn:aws:sns:eu-west-1:111122223333:orders' } };

const block = (on: boolean, others: Properties = {}) => ({
  BlockPublicAcls: on,
  BlockPublicPolicy: on,
  IgnorePublicAcls: on,
  RestrictPublicBuckets: on,
  ...others,
});
const unblocked = (bucket: Resource): Resource => ({
  PublicAccessBlockConfiguration: block(false),
  facts: { AccountPublicAccessBlock: {} },
  ...bucket,
});
const grant = (group: string, Permission: string) => ({
  Owner: { ID: 'owner' },
  Grants: [{ Grantee: { URI: `http://acs.amazonaws.com/groups/global/${group}` }, Permission }],
});
const tlsOnly = (changes: Properties = {}) => ({
  Policy: policy({
    Effect: 'Deny',
    Principal: { AWS: '*' },
    Action: 's3:*',
    Resource: ['arn:aws:s3:::thing', 'arn:aws:s3:::thing/*'],
    Condition: { Bool: { 'aws:SecureTransport': false } },
    ...changes,
  }),
});
const grantTo = (AWS: string | string[], Action: string) => ({ Policy: allow(Action, { Principal: { AWS } }) });

const ingress = (IpProtocol: string | number, FromPort?: number | string, ToPort = FromPort, peer = '0.0.0.0/0') => ({
  SecurityGroupIngress: [{ IpProtocol, FromPort, ToPort, [peer.includes(':') ? 'CidrIpv6' : 'CidrIp']: peer }],
});
const aclEntry = (RuleNumber: number, RuleAction: string, From?: number, To = From, more: Properties = {}) => ({
  RuleNumber,
  RuleAction,
  CidrBlock: '0.0.0.0/0',
  ...(From === undefined ? { Protocol: '-1' } : { Protocol: '6', PortRange: { From, To } }),
  ...more,
});
const acl = (...InboundEntries: Properties[]) => ({ facts: { InboundEntries } });

const managed = (...args: Parameters<typeof allow>) => ({ PolicyDocument: allow(...args) });
const inline = (...args: Parameters<typeof allow>) => ({ Policies: [{ PolicyName: 'own', ...managed(...args) }] });
const ONE_KEY = { Resource: 'arn:aws:kms:eu-west-1:111122223333:key/1234' };
const permission = (Principal: Properties | string, Condition?: Properties) => ({
  PolicyStatements: [{ Sid: 'Invoke', Effect: 'Allow', Action: 'lambda:InvokeFunction', Principal, Condition }],
});
const S3 = { Service: 's3.amazonaws.com' };
const FROM_BUCKET = { ArnLike: { 'AWS:SourceArn': 'arn:aws:s3:::uploads' } };
const BOTH = ['ReadCapacityUnits', 'WriteCapacityUnits'];
const usage = (Usage: Properties) => ({ facts: { Usage: { CreatedDate: daysAgo(400), ...Usage } } });

export const cases: Record<string, Cases> = {
  'CloudTrail.1': {
    pass: [{ facts: { HasAccountWideTrail: true } }],
    fail: [['no multi-region trail', { facts: { HasAccountWideTrail: false } }]],
  },
  'CloudTrail.2': { pass: [{ KMSKeyId: 'alias/trail' }], fail: [['no KMS key', {}]] },
  'CloudTrail.4': {
    pass: [{ EnableLogFileValidation: true }, { EnableLogFileValidation: 'true' }],
    fail: [
      ['is off', {}],
      ['is off', { EnableLogFileValidation: 'false' }],
    ],
  },
  'CloudTrail.5': {
    pass: [{ CloudWatchLogsLogGroupArn: 'arn:aws:logs:::log-group:trail' }],
    fail: [['no log group', {}]],
  },
  'CloudWatch.16': {
    pass: [{}, { RetentionInDays: 365 }, { RetentionInDays: '3653' }],
    fail: [
      ['for 180 days', { RetentionInDays: 180 }],
      ['for 7 days', { RetentionInDays: '7' }],
    ],
  },
  'DynamoDB.1': {
    pass: [{ BillingMode: 'PAY_PER_REQUEST' }, { facts: { CapacitiesWithPolicy: BOTH } }],
    fail: [
      ['nothing scales WriteCapacityUnits', { facts: { CapacitiesWithPolicy: ['ReadCapacityUnits'] } }],
      ['byDate/Read', { GlobalSecondaryIndexes: [{ IndexName: 'byDate' }], facts: { CapacitiesWithPolicy: BOTH } }],
    ],
  },
  'DynamoDB.2': {
    pass: [{ PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true } }],
    fail: [
      ['is off', {}],
      ['is off', { PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: false } }],
    ],
  },
  'DynamoDB.6': { pass: [{ DeletionProtectionEnabled: true }], fail: [['is off', {}]] },
  'EC2.2': {
    pass: [{ GroupName: 'default', SecurityGroupIngress: [], SecurityGroupEgress: [] }],
    fail: [
      ['has inbound rules', { GroupName: 'default', ...ingress('tcp', 443) }],
      [
        'has outbound rules',
        { GroupName: 'default', SecurityGroupEgress: [{ IpProtocol: '-1', CidrIp: '0.0.0.0/0' }] },
      ],
    ],
    skip: [{ GroupName: 'web', ...ingress('tcp', 443) }],
  },
  'EC2.6': {
    pass: [{ facts: { LoggedTraffic: ['REJECT'] } }, { facts: { LoggedTraffic: ['ACCEPT', 'ALL'] } }],
    fail: [
      ['no active flow log', { facts: { LoggedTraffic: [] } }],
      ['only accepted', { facts: { LoggedTraffic: ['ACCEPT'] } }],
    ],
  },
  'EC2.15': {
    pass: [{}, { MapPublicIpOnLaunch: 'false' }],
    fail: [
      ['public address', { MapPublicIpOnLaunch: true }],
      ['public address', { AssignIpv6AddressOnCreation: true }],
    ],
  },
  'EC2.18': {
    pass: [
      {},
      ingress('tcp', 443),
      ingress(6, '80', '80', '::/0'),
      ingress('tcp', 22, 22, '10.0.0.0/8'),
      ingress('icmp', -1),
    ],
    fail: [
      ['tcp port 8443 is open to 0.0.0.0/0', ingress('tcp', 8443)],
      ['ports 80-443', ingress('tcp', 80, 443)],
      ['udp port 443', ingress('udp', 443)],
      ['all traffic is allowed from ::/0', ingress('-1', 443, 443, '::/0')],
    ],
  },
  'EC2.19': {
    pass: [
      ingress('tcp', 8443),
      ingress('tcp', 5432, 5432, '10.0.0.0/8'),
      ingress('icmp', 8, 22),
      ingress('tcp', 26, 109),
    ],
    fail: [
      ['port 5432', ingress('tcp', 5432)],
      ['ports 9000-9200 are open to ::/0', ingress('tcp', 9000, 9200, '0::0/0')],
      ['all traffic', ingress(-1)],
    ],
  },
  'EC2.21': {
    pass: [
      acl(aclEntry(100, 'allow', 443), aclEntry(32767, 'deny')),
      acl(aclEntry(100, 'allow', 22, 22, { CidrBlock: '10.0.0.0/8' })),
      acl(aclEntry(100, 'allow'), aclEntry(9, 'deny', 22), aclEntry(20, 'deny', 3389)),
    ],
    fail: [
      ['entry 100 allows port 22', acl(aclEntry(100, 'allow'), aclEntry(200, 'deny', 22))],
      ['port 3389', acl(aclEntry(100, 'allow', 1024, 65535))],
      [
        'from ::/0',
        acl(aclEntry(9, 'deny'), aclEntry(101, 'allow', 22, 22, { CidrBlock: undefined, Ipv6CidrBlock: '::/0' })),
      ],
    ],
  },
  'EC2.53': {
    pass: [ingress('tcp', 5432), ingress('tcp', 22, 22, '::/0')],
    fail: [
      ['port 22', ingress('tcp', 22)],
      ['ports 3000-4000', ingress('udp', 3000, 4000)],
    ],
  },
  'EC2.54': { pass: [ingress('tcp', 22)], fail: [['port 3389 is open to ::/0', ingress('tcp', 3389, 3389, '::/0')]] },
  'ECR.1': {
    pass: [
      { ImageScanningConfiguration: { ScanOnPush: true }, facts: { ScanFrequency: 'SCAN_ON_PUSH' } },
      { facts: { ScanFrequency: 'CONTINUOUS_SCAN' } },
    ],
    fail: [
      ['not scanned', { facts: { ScanFrequency: 'MANUAL', RegistryScanType: 'BASIC' } }],
      [
        'enhanced scanning',
        {
          ImageScanningConfiguration: { ScanOnPush: true },
          facts: { ScanFrequency: 'MANUAL', RegistryScanType: 'ENHANCED' },
        },
      ],
    ],
  },
  'ECR.2': {
    pass: [{ ImageTagMutability: 'IMMUTABLE' }],
    fail: [
      ['its tags can', {}],
      [
        'some of its tags',
        { ImageTagMutability: 'IMMUTABLE_WITH_EXCLUSION', ImageTagMutabilityExclusionFilters: [{}] },
      ],
    ],
  },
  'ECR.3': { pass: [{ LifecyclePolicy: { LifecyclePolicyText: '{"rules":[{}]}' } }], fail: [['no lifecycle', {}]] },
  'IAM.1': {
    pass: [managed('s3:*'), managed('*', { Resource: 'arn:aws:s3:::logs' }), managed('*', { Effect: 'Deny' })],
    fail: [
      ['statement 1 allows every action', managed('*')],
      ['statement Admin', { PolicyDocument: JSON.stringify(allow(['s3:GetObject', '*'], { Sid: 'Admin' })) }],
      ['every action', { ...managed('*'), PermissionsBoundaryUsageCount: 1, AttachmentCount: 1 }],
    ],
    skip: [{ ...managed('*'), PermissionsBoundaryUsageCount: 1, AttachmentCount: 0 }],
  },
  'IAM.2': {
    pass: [{ Groups: ['staff'], ManagedPolicyArns: [], Policies: [] }],
    fail: [
      ['ReadOnlyAccess is attached', { ManagedPolicyArns: ['arn:aws:iam::aws:policy/ReadOnlyAccess'] }],
      ['inline policy own', inline('s3:GetObject')],
    ],
  },
  'IAM.3': {
    pass: [{ facts: { ActiveKeyDates: [] } }, { facts: { ActiveKeyDates: [daysAgo(90)] } }],
    fail: [['dates from 2026-10-16', { facts: { ActiveKeyDates: [daysAgo(1), daysAgo(91)] } }]],
  },
  'IAM.4': { pass: [{ facts: { HasRootKey: false } }], fail: [['has an access key', { facts: { HasRootKey: true } }]] },
  'IAM.5': {
    pass: [{ facts: { ConsoleAccess: 'mfa' } }],
    fail: [['no MFA', { facts: { ConsoleAccess: 'password' } }]],
    skip: [{ facts: { ConsoleAccess: 'none' } }],
  },
  'IAM.21': {
    pass: [managed('ec2:Describe*'), managed('ec2:*', { Effect: 'Deny' })],
    fail: [
      ['allows ec2:*', managed(['s3:GetObject', 'EC2:*'])],
      ['allows *', managed('*')],
      ['NotAction', managed([], { Action: undefined, NotAction: 'iam:*' })],
    ],
  },
  'KMS.1': {
    pass: [
      managed('kms:Decrypt', ONE_KEY),
      managed('kms:Decrypt', { Resource: 'arn:aws:kms:eu-west-1:111122223333:key/*' }),
      managed('kms:Encrypt'),
      managed([], { Action: undefined, NotAction: 'kms:*' }),
    ],
    fail: [
      [
        'kms:Decrypt with every key',
        managed('kms:decrypt', { Condition: { StringEquals: { 'kms:ViaService': 's3' } } }),
      ],
      ['allows kms:ReEncryptFrom', managed('kms:ReEncrypt*', { Resource: 'arn:aws:kms:*:*:key/*' })],
      ['kms:Decrypt and kms:ReEncryptFrom', managed([], { Action: undefined, NotAction: 'iam:*' })],
      ['every key', managed('kms:*', { Resource: undefined, NotResource: ONE_KEY.Resource })],
    ],
  },
  'KMS.2': {
    pass: [{}, inline('kms:Decrypt', ONE_KEY)],
    fail: [['statement 1 of own allows kms:Decrypt', inline('kms:*')]],
  },
  'KMS.3': { pass: [{}], fail: [['scheduled for deletion', { PendingDeletion: true }]], skip: [{ KeyManager: 'AWS' }] },
  'KMS.4': {
    pass: [{ EnableKeyRotation: true }],
    fail: [['rotation is off', {}]],
    skip: [{ KeySpec: 'RSA_2048' }, { Origin: 'EXTERNAL' }, { PendingDeletion: true }, { KeyManager: 'AWS' }],
  },
  'KMS.5': {
    pass: [{}, { KeyPolicy: open('kms:Decrypt', { StringEquals: { 'kms:CallerAccount': '111122223333' } }) }],
    fail: [
      ['allows anyone', { KeyPolicy: open('kms:*') }],
      [
        'names no fixed caller',
        { KeyPolicy: open('kms:*', { StringEquals: { 'kms:ViaService': 's3.amazonaws.com' } }) },
      ],
    ],
  },
  'Lambda.1': {
    pass: [
      {},
      permission('*', OUR_ORG),
      permission({ Service: 'events.amazonaws.com' }),
      permission(S3, { ...FROM_BUCKET, StringEquals: { 'AWS:SourceAccount': '111122223333' } }),
    ],
    fail: [
      ['statement Invoke of its policy allows anyone', permission('*')],
      ['allows anyone', permission('*', { StringEquals: { 'lambda:FunctionUrlAuthType': 'NONE' } })],
      ["without naming the bucket's account", permission(S3, FROM_BUCKET)],
    ],
  },
  'Lambda.2': {
    pass: [{ Runtime: 'nodejs24.x' }, { Runtime: 'provided.al2023' }],
    fail: [['nodejs20.x is deprecated', { Runtime: 'nodejs20.x' }]],
    skip: [{ PackageType: 'Image' }, { Runtime: 'custom' }],
  },
  'S3.1': {
    pass: [{ facts: { AccountPublicAccessBlock: block(true) } }],
    fail: [
      ['are off', { facts: { AccountPublicAccessBlock: {} } }],
      ['IgnorePublicAcls is off', { facts: { AccountPublicAccessBlock: block(true, { IgnorePublicAcls: false }) } }],
    ],
  },
  'S3.2': {
    pass: [
      {},
      { Policy: open('s3:GetObject'), AccessControl: 'PublicRead' },
      unblocked({ Policy: open('s3:GetObject', OUR_ORG) }),
      unblocked({ Policy: open('s3:PutObject'), AccessControl: 'LogDeliveryWrite' }),
      unblocked({ Policy: open('s3:GetObject'), facts: { AccountPublicAccessBlock: block(true) } }),
    ],
    fail: [
      ['policy allows anyone to read', unblocked({ Policy: open('s3:GetObject') })],
      ['policy allows anyone to read', unblocked({ Policy: open('s3:*Object') })],
      ['ACL allows anyone to read', unblocked({ AccessControl: 'AuthenticatedRead' })],
      ['ACL', unblocked({ AccessControl: grant('AllUsers', 'FULL_CONTROL') })],
      [
        'policy',
        unblocked({ Policy: open('*'), PublicAccessBlockConfiguration: block(true, { RestrictPublicBuckets: false }) }),
      ],
    ],
  },
  'S3.3': {
    pass: [{ Policy: open('s3:*') }, unblocked({ Policy: open('s3:Get*'), AccessControl: 'PublicRead' })],
    fail: [
      ['policy allows anyone to write', unblocked({ Policy: open('s3:DeleteObjectVersion') })],
      ['ACL allows anyone to write', unblocked({ AccessControl: 'PublicReadWrite' })],
      ['ACL', unblocked({ AccessControl: grant('AuthenticatedUsers', 'WRITE_ACP') })],
    ],
  },
  'S3.5': {
    pass: [
      tlsOnly(),
      tlsOnly({ Principal: '*', Resource: 'arn:aws:s3:::thing*' }),
      tlsOnly({ Condition: { Bool: { 'aws:SecureTransport': 'false', 'aws:PrincipalIsAWSService': 'false' } } }),
    ],
    fail: [
      ['no statement', {}],
      ['no statement', tlsOnly({ Action: 's3:PutObject' })],
      ['no statement', tlsOnly({ Principal: { AWS: '444455556666' } })],
      ['no statement', tlsOnly({ Condition: { Bool: { 'aws:SecureTransport': 'true' } } })],
      ['no statement', tlsOnly({ Condition: { Bool: { 'aws:SecureTransport': 'false' }, ...OUR_ORG } })],
      ['the bucket itself', tlsOnly({ Resource: 'arn:aws:s3:::thing/*' })],
      ['every object', tlsOnly({ Resource: ['arn:aws:s3:::thing', 'arn:aws:s3:::thing/private/*'] })],
    ],
  },
  'S3.6': {
    pass: [
      {},
      grantTo('444455556666', 's3:GetObject'),
      grantTo(['111122223333', 'arn:aws:iam::111122223333:role/admin', 'AROAEXAMPLE'], 's3:*'),
      { Policy: open('s3:*', { StringEquals: { 'aws:PrincipalAccount': '111122223333' } }) },
    ],
    fail: [
      ['another account s3:PutObjectAcl', grantTo('arn:aws:iam::444455556666:root', 's3:PutObject*')],
      ['s3:PutBucketPolicy', { Policy: open('s3:*', OUR_ORG) }],
    ],
  },
  'S3.8': {
    pass: [{}, { PublicAccessBlockConfiguration: block(true) }],
    fail: [['BlockPublicPolicy, IgnorePublicAcls', { PublicAccessBlockConfiguration: { BlockPublicAcls: true } }]],
  },
  'S3.9': { pass: [{ LoggingConfiguration: { DestinationBucketName: 'logs' } }], fail: [['logging is off', {}]] },
  'S3.12': {
    pass: [{}, { AccessControl: 'BucketOwnerFullControl' }],
    fail: [
      ['its ACL is LogDeliveryWrite', { AccessControl: 'LogDeliveryWrite' }],
      ['grants access to others', { AccessControl: grant('AllUsers', 'READ_ACP') }],
    ],
  },
  'S3.13': {
    pass: [{ LifecycleConfiguration: { Rules: [{ Status: 'Enabled', ExpirationInDays: 30 }] } }],
    fail: [
      ['no lifecycle rule', {}],
      ['disabled', { LifecycleConfiguration: { Rules: [{ Status: 'Disabled' }] } }],
    ],
  },
  'SecretsManager.1': {
    pass: [usage({ RotationEnabled: true })],
    fail: [['rotation is off', usage({})]],
    skip: [{ PendingDeletion: true }],
  },
  'SecretsManager.3': {
    pass: [usage({ LastAccessedDate: daysAgo(90) }), usage({ CreatedDate: daysAgo(5) })],
    fail: [
      ['last read on 2026-10-16', usage({ LastAccessedDate: daysAgo(91) })],
      ['has not been read', usage({})],
    ],
  },
  'SecretsManager.4': {
    pass: [usage({ LastRotatedDate: daysAgo(30) }), usage({ CreatedDate: daysAgo(5) })],
    fail: [
      ['last rotated', usage({ LastRotatedDate: daysAgo(91) })],
      ['has not been rotated', usage({})],
    ],
  },
  'SNS.1': { pass: [{ KmsMasterKeyId: 'alias/aws/sns' }], fail: [['no KMS key', {}]] },
  'SNS.4': {
    pass: [{ Policy: open('SNS:Publish', { StringEquals: { 'AWS:SourceOwner': '111122223333' } }) }],
    fail: [['allows anyone', { Policy: open('sns:Subscribe', { StringEquals: { 'sns:Protocol': 'https' } }) }]],
  },
  'SQS.1': {
    pass: [{}, { SqsManagedSseEnabled: false, KmsMasterKeyId: 'alias/aws/sqs' }],
    fail: [['not encrypted', { SqsManagedSseEnabled: 'false' }]],
  },
  'SQS.3': {
    pass: [{}, { Policy: open('sqs:SendMessage', FROM_TOPIC) }],
    fail: [['allows anyone', { Policy: open('sqs:SendMessage') }]],
  },
};
