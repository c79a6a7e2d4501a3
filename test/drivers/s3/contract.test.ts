import { S3 } from '@aws-sdk/client-s3';
import { schemaOf } from '../../../lib/catalog/schemas.ts';
import { bucket } from '../../../lib/drivers/s3/bucket.ts';
import { bucketPolicy } from '../../../lib/drivers/s3/bucket-policy.ts';
import { s3ControlClient } from '../../../lib/drivers/s3/control-client.ts';
import { ACCOUNT, awsAs, uniqueName } from '../../support/aws.ts';
import { type Example, type HandChange, ONLY_COMPARED, providerContract } from '../contract.ts';
import { aQueue, aVersionedBucket, blocking, encrypting, keyArn, owning, readableBy } from './fixtures.ts';
import { newerCalls } from './stubs.ts';

const byHand = (
  differs: HandChange['differs'],
  how: string,
  change: (s3: S3, Bucket: string) => Promise<unknown>,
  more: Partial<HandChange> = {},
): HandChange => ({ differs, how, change: (hand, id) => change(new S3(hand), id), ...more });

const ASKS = { asks: true } as const;
const UNDECLARED = { undeclared: true } as const;
const STUBBED = { stubbed: true } as const;
const ROLE = `arn:aws:iam::${ACCOUNT}:role/replication`;
const TABLES = `arn:aws:s3tables:us-east-1:${ACCOUNT}:bucket/lake`;
const COLD = { Key: 'tier', Value: 'cold' };

const bare: Example = {
  title: 'with only a name',
  desired: () => ({ BucketName: uniqueName('bare') }),
  changes: [
    byHand('PublicAccessBlockConfiguration', 'deleted', (s3, Bucket) => s3.deletePublicAccessBlock({ Bucket })),
    byHand('OwnershipControls', 'deleted', (s3, Bucket) => s3.deleteBucketOwnershipControls({ Bucket })),
    byHand(
      ['PublicAccessBlockConfiguration', 'OwnershipControls', 'AccessControl', 'Policy'],
      'opened to the world',
      async (s3, Bucket) => {
        await s3.putPublicAccessBlock({ Bucket, PublicAccessBlockConfiguration: blocking(false) });
        await s3.putBucketOwnershipControls({ Bucket, OwnershipControls: owning('ObjectWriter') });
        await s3.putBucketAcl({ Bucket, ACL: 'public-read' });
        await s3.putBucketPolicy({ Bucket, Policy: JSON.stringify(readableBy('*', Bucket)) });
      },
    ),
    byHand(
      'DefaultStorageClass',
      'set to Intelligent-Tiering',
      (s3, Bucket) =>
        s3.putBucketDefaultStorageClass({
          Bucket,
          DefaultStorageClassConfiguration: { DefaultStorageClass: 'INTELLIGENT_TIERING' },
        }),
      UNDECLARED,
    ),
    byHand('LifecycleConfiguration', 'set to expire everything', (s3, Bucket) =>
      s3.putBucketLifecycleConfiguration({
        Bucket,
        LifecycleConfiguration: { Rules: [{ Status: 'Enabled', Filter: {}, Expiration: { Days: 1 } }] },
      }),
    ),
  ],
};

const archive: Example = {
  title: 'an archive',
  desired: async (hand) => ({
    BucketName: uniqueName('archive'),
    AccelerateConfiguration: { AccelerationStatus: 'Enabled' },
    BucketEncryption: encrypting(
      { SSEAlgorithm: 'aws:kms', KMSMasterKeyID: keyArn('1') },
      { BucketKeyEnabled: 'true' },
    ),
    LifecycleConfiguration: {
      Rules: [
        { Status: 'Enabled', AbortIncompleteMultipartUpload: { DaysAfterInitiation: '7' } },
        { Id: 'dated', Status: 'Enabled', TagFilters: [COLD], ExpirationDate: '2040-01-01T00:00:00' },
        {
          Id: 'logs',
          Status: 'Enabled',
          Prefix: 'logs/',
          TagFilters: [COLD],
          ObjectSizeLessThan: 1_000_000,
          ExpirationInDays: 365,
          ExpiredObjectDeleteMarker: false,
          Transition: { StorageClass: 'Glacier', TransitionInDays: '0' },
          NoncurrentVersionExpirationInDays: 90,
          NoncurrentVersionTransitions: [{ StorageClass: 'STANDARD_IA', TransitionInDays: 30 }],
        },
      ],
    },
    LoggingConfiguration: { LogFilePrefix: 'access/', TargetObjectKeyFormat: { SimplePrefix: {} } },
    ReplicationConfiguration: {
      Role: ROLE,
      Rules: [
        {
          Status: 'Enabled',
          Priority: 1,
          Filter: { And: { Prefix: 'logs/', TagFilters: [COLD] } },
          Destination: { Bucket: `arn:aws:s3:::${await aVersionedBucket(hand)}`, StorageClass: 'GLACIER' },
        },
      ],
    },
    Tags: [{ Key: 'team', Value: 'shop' }],
    VersioningConfiguration: { Status: 'Enabled' },
  }),
  changes: [
    byHand('AccelerateConfiguration', 'suspended', (s3, Bucket) =>
      s3.putBucketAccelerateConfiguration({ Bucket, AccelerateConfiguration: { Status: 'Suspended' } }),
    ),
    byHand('BucketEncryption', 'deleted', (s3, Bucket) => s3.deleteBucketEncryption({ Bucket })),
    byHand('LifecycleConfiguration', 'deleted', (s3, Bucket) => s3.deleteBucketLifecycle({ Bucket }), ASKS),
    byHand('LifecycleConfiguration', 'given another rule', async (s3, Bucket) => {
      const { Rules = [] } = await s3.getBucketLifecycleConfiguration({ Bucket });
      Rules.push({ ID: 'purge', Status: 'Enabled', Filter: {}, Expiration: { Days: 1 } });
      await s3.putBucketLifecycleConfiguration({ Bucket, LifecycleConfiguration: { Rules } });
    }),
    byHand('LoggingConfiguration', 'stopped', (s3, Bucket) => s3.putBucketLogging({ Bucket, BucketLoggingStatus: {} })),
    byHand(['ReplicationConfiguration', 'VersioningConfiguration'], 'both stopped', async (s3, Bucket) => {
      await s3.deleteBucketReplication({ Bucket });
      await s3.putBucketVersioning({ Bucket, VersioningConfiguration: { Status: 'Suspended' } });
    }),
    byHand('Tags', 'deleted', (s3, Bucket) => s3.deleteBucketTagging({ Bucket })),
  ],
};

const website: Example = {
  title: 'a public website',
  desired: async (hand) => ({
    BucketName: uniqueName('site'),
    AccessControl: 'PublicRead',
    OwnershipControls: owning('BucketOwnerPreferred'),
    PublicAccessBlockConfiguration: { BlockPublicAcls: 'false', BlockPublicPolicy: true },
    CorsConfiguration: {
      CorsRules: [
        { Id: 'all', AllowedMethods: ['GET'], AllowedOrigins: ['*'], ExposedHeaders: ['ETag'], MaxAge: '60' },
      ],
    },
    NotificationConfiguration: {
      EventBridgeConfiguration: { EventBridgeEnabled: true },
      QueueConfigurations: [
        {
          Event: 's3:ObjectCreated:*',
          Queue: await aQueue(hand),
          Filter: { S3Key: { Rules: [{ Name: 'suffix', Value: '.html' }] } },
        },
      ],
    },
    VersioningConfiguration: { Status: 'Suspended' },
    WebsiteConfiguration: {
      IndexDocument: 'index.html',
      ErrorDocument: 'error.html',
      RoutingRules: [{ RoutingRuleCondition: { KeyPrefixEquals: 'old/' }, RedirectRule: { HttpRedirectCode: 301 } }],
    },
  }),
  changes: [
    byHand('AccessControl', 'made writable', (s3, Bucket) => s3.putBucketAcl({ Bucket, ACL: 'public-read-write' })),
    byHand('AccessControl', 'given a grant that no canned ACL has', async (s3, Bucket) => {
      const { Owner, Grants = [] } = await s3.getBucketAcl({ Bucket });
      Grants.push({ Grantee: { Type: 'CanonicalUser', ID: 'a'.repeat(64) }, Permission: 'FULL_CONTROL' });
      await s3.putBucketAcl({ Bucket, AccessControlPolicy: { Owner, Grants } });
    }),
    byHand(
      ['AccessControl', 'OwnershipControls', 'PublicAccessBlockConfiguration'],
      'locked down',
      async (s3, Bucket) => {
        await s3.putBucketAcl({ Bucket, ACL: 'private' });
        await s3.putBucketOwnershipControls({ Bucket, OwnershipControls: owning('BucketOwnerEnforced') });
        await s3.putPublicAccessBlock({ Bucket, PublicAccessBlockConfiguration: blocking(true) });
      },
      ASKS,
    ),
    byHand('CorsConfiguration', 'deleted', (s3, Bucket) => s3.deleteBucketCors({ Bucket })),
    byHand('NotificationConfiguration', 'emptied', (s3, Bucket) =>
      s3.putBucketNotificationConfiguration({ Bucket, NotificationConfiguration: {} }),
    ),
    byHand(
      'VersioningConfiguration',
      'enabled',
      (s3, Bucket) => s3.putBucketVersioning({ Bucket, VersioningConfiguration: { Status: 'Enabled' } }),
      ASKS,
    ),
    byHand('WebsiteConfiguration', 'redirected', (s3, Bucket) =>
      s3.putBucketWebsite({ Bucket, WebsiteConfiguration: { RedirectAllRequestsTo: { HostName: 'example.com' } } }),
    ),
  ],
};

const vault: Example = {
  title: 'under object lock',
  desired: () => ({
    BucketName: uniqueName('vault'),
    AbacStatus: 'Enabled',
    ObjectLockEnabled: true,
    ObjectLockConfiguration: {
      ObjectLockEnabled: 'Enabled',
      Rule: { DefaultRetention: { Mode: 'GOVERNANCE', Days: 30 } },
    },
    Tags: [{ Key: 'team', Value: 'audit' }],
  }),
  changes: [
    byHand('ObjectLockConfiguration', 'left without a retention', (s3, Bucket) =>
      s3.putObjectLockConfiguration({ Bucket, ObjectLockConfiguration: { ObjectLockEnabled: 'Enabled' } }),
    ),
    byHand(
      'AbacStatus',
      'disabled',
      (s3, Bucket) => s3.putBucketAbac({ Bucket, AbacStatus: { Status: 'Disabled' } }),
      STUBBED,
    ),
  ],
};

const locked: Example = {
  title: 'with versioning alone',
  desired: () => ({ BucketName: uniqueName('versions'), VersioningConfiguration: { Status: 'Enabled' } }),
  changes: [
    {
      differs: 'AccessPoints',
      ...UNDECLARED,
      ...ASKS,
      async change(hand, Bucket) {
        const control = await s3ControlClient(awsAs(hand.credentials.accessKeyId));
        await control.createAccessPoint({ AccountId: ACCOUNT, Bucket, Name: uniqueName('side-door') });
      },
    },
    byHand(
      'MetadataTables',
      'of the first version',
      (s3, Bucket) =>
        s3.createBucketMetadataTableConfiguration({
          Bucket,
          MetadataTableConfiguration: { S3TablesDestination: { TableBucketArn: TABLES, TableName: 'objects' } },
        }),
      { ...ONLY_COMPARED, sets: ['MetadataTableConfiguration'] },
    ),
    byHand(
      'MetadataTables',
      'of the second version',
      async (s3, Bucket) => {
        await s3.deleteBucketMetadataConfiguration({ Bucket });
        const JournalTableConfiguration = { RecordExpiration: { Expiration: 'ENABLED', Days: 7 } } as const;
        await s3.createBucketMetadataConfiguration({ Bucket, MetadataConfiguration: { JournalTableConfiguration } });
      },
      { ...ONLY_COMPARED, sets: ['MetadataConfiguration'] },
    ),
    byHand(
      ['ObjectLockEnabled', 'ObjectLockConfiguration'],
      'switched on',
      (s3, Bucket) =>
        s3.putObjectLockConfiguration({
          Bucket,
          ObjectLockConfiguration: {
            ObjectLockEnabled: 'Enabled',
            Rule: { DefaultRetention: { Mode: 'COMPLIANCE', Years: 9 } },
          },
        }),
      { ...UNDECLARED, ...ASKS, replaces: true },
    ),
  ],
};

const reporting: Example = {
  title: 'with metrics, tiering and an inventory',
  desired: () => ({
    BucketName: uniqueName('lake'),
    AnalyticsConfigurations: [
      {
        Id: 'usage',
        Prefix: 'logs/',
        StorageClassAnalysis: {
          DataExport: { OutputSchemaVersion: 'V_1', Destination: { BucketArn: 'arn:aws:s3:::reports', Format: 'CSV' } },
        },
      },
    ],
    MetricsConfigurations: [{ Id: 'all' }, { Id: 'cold', Prefix: 'logs/', TagFilters: [COLD] }],
    IntelligentTieringConfigurations: [
      { Id: 'old', Status: 'Enabled', TagFilters: [COLD], Tierings: [{ AccessTier: 'ARCHIVE_ACCESS', Days: '90' }] },
    ],
    InventoryConfigurations: [
      {
        Id: 'weekly',
        Enabled: 'true',
        IncludedObjectVersions: 'All',
        ScheduleFrequency: 'Weekly',
        Prefix: 'logs/',
        OptionalFields: ['Size'],
        Destination: { BucketArn: 'arn:aws:s3:::reports', BucketAccountId: ACCOUNT, Format: 'CSV' },
      },
    ],
  }),
  changes: [
    byHand('AnalyticsConfigurations', 'no longer exported', (s3, Bucket) =>
      s3.putBucketAnalyticsConfiguration({
        Bucket,
        Id: 'usage',
        AnalyticsConfiguration: { Id: 'usage', StorageClassAnalysis: {} },
      }),
    ),
    byHand(
      'MetricsConfigurations',
      'one edited and one added',
      async (s3, Bucket) => {
        for (const Id of ['cold', 'extra'])
          await s3.putBucketMetricsConfiguration({ Bucket, Id, MetricsConfiguration: { Id } });
      },
      STUBBED,
    ),
    byHand(
      'IntelligentTieringConfigurations',
      'deleted',
      (s3, Bucket) => s3.deleteBucketIntelligentTieringConfiguration({ Bucket, Id: 'old' }),
      STUBBED,
    ),
    byHand(
      'InventoryConfigurations',
      'deleted',
      (s3, Bucket) => s3.deleteBucketInventoryConfiguration({ Bucket, Id: 'weekly' }),
      STUBBED,
    ),
  ],
};

const ofMetadataTables = schemaOf(bucket.type)?.attributes.filter((name) => name.startsWith('Metadata')) ?? [];

providerContract(bucket, {
  examples: [bare, archive, website, vault, reporting, locked],
  unheard: { DeleteAccessPoint: 'it names no bucket, and an access point that goes away is no drift' },
  noAttribute: Object.fromEntries(
    ofMetadataTables.map((name) => [name, 'a read leaves out the names of metadata tables']),
  ),
  stub: newerCalls(),
});

providerContract(bucketPolicy, {
  examples: [
    {
      async desired(hand) {
        const Bucket = await aVersionedBucket(hand);
        return { Bucket, PolicyDocument: readableBy(ACCOUNT, Bucket) };
      },
      changes: [
        byHand('PolicyDocument', 'given to another account', (s3, Bucket) =>
          s3.putBucketPolicy({ Bucket, Policy: JSON.stringify(readableBy('444455556666', Bucket)) }),
        ),
      ],
    },
  ],
});
