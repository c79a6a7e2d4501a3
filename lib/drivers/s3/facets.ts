import type { S3 } from '@aws-sdk/client-s3';
import { keyIdIn } from '../../catalog/key-names.ts';
import { UserError } from '../../model/errors.ts';
import { asList, type Json, type JsonObject, valueAt } from '../../model/json.ts';
import { ANY_CASE, asText, isOn, objectOf, objectsOf } from '../../model/values.ts';
import type { Facet } from '../table/facet.ts';
import { setting } from '../table/setting.ts';
import { listOf, renamed } from '../table/spelling.ts';
import { acl, ownership, policy, publicAccessBlock } from './access.ts';
import { accessPoints } from './access-points.ts';
import { lifecycle } from './lifecycle.ts';
import { metadataTables } from './metadata.ts';
import { namedLists } from './named-lists.ts';
import { notifications } from './notifications.ts';
import { allowedBy, NOT_IN_REGION, owned } from './reach.ts';
import { tagging } from './tags.ts';

const SSE_S3 = { SSEAlgorithm: 'AES256' };
const DISABLED = { default: { Status: 'Disabled' } };
const LOCK_EVENTS = ['PutBucketObjectLockConfiguration', 'PutObjectLockConfiguration'];
const LOCK_IS_FINAL = 'object lock can never be switched off again';

/** A key's id names it as well as its ARN does, and `aws/s3` is the key that S3 uses when given none. */
const keyId = (key: Json): Json => keyIdIn(key).replace(/^(arn:.*:)?alias\/aws\/s3$/, '');

const encryptionRule = (encryption: Json | undefined): JsonObject =>
  objectsOf(objectOf(encryption).ServerSideEncryptionConfiguration)[0] ?? {};

/** A bucket is this table. Each row comes after those it needs, and protection comes before the rest. */
export const facets: Facet<S3>[] = [
  { properties: { BucketName: { filled: true } } },
  publicAccessBlock,
  ownership,
  acl,
  policy,
  accessPoints,

  setting('BucketEncryption', {
    default: { ServerSideEncryptionConfiguration: [{ ServerSideEncryptionByDefault: SSE_S3 }] },
    harm: (desired, actual) =>
      !encryptionRule(desired).ServerSideEncryptionByDefault &&
      /^aws:kms/.test(asText(valueAt(encryptionRule(actual), ['ServerSideEncryptionByDefault', 'SSEAlgorithm'])))
        ? 'it ends a KMS encryption that the template does not mention'
        : undefined,
    members: {
      'ServerSideEncryptionConfiguration.ServerSideEncryptionByDefault': { default: SSE_S3 },
      'ServerSideEncryptionConfiguration.ServerSideEncryptionByDefault.KMSMasterKeyID': { canonical: keyId },
      // Whether S3 blocks SSE-C by itself depends on the bucket's age and on the account.
      'ServerSideEncryptionConfiguration.BlockedEncryptionTypes': { filled: true },
      'ServerSideEncryptionConfiguration.BlockedEncryptionTypes.EncryptionType': { default: ['NONE'] },
    },
    ...allowedBy('EncryptionConfiguration'),
    calls: ['PutBucketEncryption', 'DeleteBucketEncryption'],
    unsetOn: 'ServerSideEncryptionConfigurationNotFoundError',
    spelling: renamed({
      ServerSideEncryptionConfiguration: [
        'Rules',
        listOf(renamed({ ServerSideEncryptionByDefault: 'ApplyServerSideEncryptionByDefault' })),
      ],
    }),
    get: async (s3, at) => (await s3.getBucketEncryption(owned(at))).ServerSideEncryptionConfiguration,
    put(s3, at, declared) {
      // The put replaces the rule, and must not lift a block that the template says nothing about.
      const { BlockedEncryptionTypes } = encryptionRule(at.live.BucketEncryption);
      const unsaid: object = {
        ApplyServerSideEncryptionByDefault: SSE_S3,
        BucketKeyEnabled: false,
        BlockedEncryptionTypes,
      };
      const Rules = asList(declared.Rules).map((rule) => ({ ...unsaid, ...rule }));
      return s3.putBucketEncryption({ ...owned(at), ServerSideEncryptionConfiguration: { Rules } });
    },
  }),

  setting('VersioningConfiguration', {
    // Never enabled and suspended are alike: S3 has no way back to the first.
    default: { Status: 'Suspended' },
    movesWith: ['ObjectLockConfiguration', 'ObjectLockEnabled'],
    harm: (_desired, actual) =>
      objectOf(actual).Status === 'Enabled' ? 'without versioning, what is overwritten is lost' : undefined,
    members: { Status: { default: 'Suspended' } },
    ...allowedBy('BucketVersioning'),
    calls: ['PutBucketVersioning'],
    get: async (s3, at) => ({ Status: (await s3.getBucketVersioning(owned(at))).Status ?? 'Suspended' }),
    put: (s3, at, VersioningConfiguration) => s3.putBucketVersioning({ ...owned(at), VersioningConfiguration }),
  }),

  setting('ObjectLockEnabled', {
    createOnly: (_desired, actual) => isOn(actual),
    movesWith: ['ObjectLockConfiguration'],
    harm: (desired) => (isOn(desired) ? LOCK_IS_FINAL : undefined),
    ...allowedBy('BucketObjectLockConfiguration'),
    calls: LOCK_EVENTS,
    unsetOn: 'ObjectLockConfigurationNotFoundError',
    get: async (s3, at) =>
      (await s3.getObjectLockConfiguration(owned(at))).ObjectLockConfiguration?.ObjectLockEnabled === 'Enabled',
    async put(s3, at, wanted) {
      if (!isOn(wanted)) throw new UserError(`bucket ${at.id}: ${LOCK_IS_FINAL}`);
      // As on a new bucket, the lock brings versioning with it.
      await s3.putBucketVersioning({ ...owned(at), VersioningConfiguration: { Status: 'Enabled' } });
      await s3.putObjectLockConfiguration({ ...owned(at), ObjectLockConfiguration: { ObjectLockEnabled: 'Enabled' } });
    },
  }),

  setting('ObjectLockConfiguration', {
    harm(desired, actual) {
      if (!actual) return LOCK_IS_FINAL;
      return objectOf(desired).Rule ? undefined : 'it ends a default retention that the template does not mention';
    },
    movesWith: ['ObjectLockEnabled'],
    members: { ObjectLockEnabled: { filled: true } },
    ...allowedBy('BucketObjectLockConfiguration'),
    calls: LOCK_EVENTS,
    unsetOn: 'ObjectLockConfigurationNotFoundError',
    get: async (s3, at) => (await s3.getObjectLockConfiguration(owned(at))).ObjectLockConfiguration,
    put: (s3, at, { Rule }) =>
      s3.putObjectLockConfiguration({ ...owned(at), ObjectLockConfiguration: { ObjectLockEnabled: 'Enabled', Rule } }),
    remove: (s3, at) =>
      s3.putObjectLockConfiguration({ ...owned(at), ObjectLockConfiguration: { ObjectLockEnabled: 'Enabled' } }),
  }),

  setting('LoggingConfiguration', {
    members: {
      TargetObjectKeyFormat: {
        default: { SimplePrefix: {} },
        canonical(format) {
          const { PartitionedPrefix } = objectOf(format);
          return PartitionedPrefix ? (objectOf(PartitionedPrefix).PartitionDateSource ?? 'DeliveryTime') : 'Simple';
        },
      },
    },
    ...allowedBy('BucketLogging'),
    calls: ['PutBucketLogging'],
    spelling: renamed({ DestinationBucketName: 'TargetBucket', LogFilePrefix: 'TargetPrefix' }),
    get: async (s3, at) => (await s3.getBucketLogging(owned(at))).LoggingEnabled,
    put: (s3, at, { TargetPrefix = '', ...rest }) =>
      s3.putBucketLogging({ ...owned(at), BucketLoggingStatus: { LoggingEnabled: { ...rest, TargetPrefix } } }),
    remove: (s3, at) => s3.putBucketLogging({ ...owned(at), BucketLoggingStatus: {} }),
  }),

  setting('ReplicationConfiguration', {
    // Nothing here tells a backup from a leak, so a person decides.
    guarded: true,
    harm: (desired) => (desired ? undefined : 'objects stop being replicated, and the copy may be a backup'),
    members: {
      'Rules.Id': { filled: true },
      'Rules.Priority': { filled: true },
      'Rules.Filter': {
        canonical(filter) {
          const { And, Prefix, TagFilter } = objectOf(filter);
          return { And: And ?? { Prefix, TagFilters: asList(TagFilter) } };
        },
      },
      'Rules.DeleteMarkerReplication': DISABLED,
      'Rules.ExistingObjectReplication': DISABLED,
      'Rules.SourceSelectionCriteria.ReplicaModifications': DISABLED,
      'Rules.SourceSelectionCriteria.SseKmsEncryptedObjects': DISABLED,
      'Rules.Destination.Metrics': DISABLED,
      'Rules.Destination.Metrics.EventThreshold': { filled: true },
      'Rules.Destination.ReplicationTime': DISABLED,
      'Rules.Destination.ReplicationTime.Time': { filled: true },
    },
    ...allowedBy('ReplicationConfiguration', 'iam:PassRole'),
    calls: ['PutBucketReplication', 'DeleteBucketReplication'],
    unsetOn: 'ReplicationConfigurationNotFoundError',
    spelling: renamed({
      Rules: [
        'Rules',
        listOf(
          renamed({
            Id: 'ID',
            Filter: ['Filter', renamed({ TagFilter: 'Tag', And: ['And', renamed({ TagFilters: 'Tags' })] })],
          }),
        ),
      ],
    }),
    get: async (s3, at) => (await s3.getBucketReplication(owned(at))).ReplicationConfiguration,
    put(s3, at, { Role, Rules: declared = [] }) {
      // S3 has two forms of rule, and each requires a member that a template may leave out.
      const Rules = declared.map((rule) =>
        rule.Filter ? { DeleteMarkerReplication: { Status: 'Disabled' as const }, ...rule } : { Prefix: '', ...rule },
      );
      return s3.putBucketReplication({ ...owned(at), ReplicationConfiguration: { Role, Rules } });
    },
    remove: (s3, at) => s3.deleteBucketReplication(owned(at)),
  }),

  lifecycle,

  setting('CorsConfiguration', {
    members: {
      CorsRules: { ordered: true },
      'CorsRules.AllowedHeaders': ANY_CASE,
      'CorsRules.ExposedHeaders': ANY_CASE,
      // Terraform sends 0 for none, and stores 0 where S3 has none.
      'CorsRules.MaxAge': { default: 0 },
    },
    ...allowedBy('BucketCORS'),
    calls: ['PutBucketCors', 'DeleteBucketCors'],
    unsetOn: 'NoSuchCORSConfiguration',
    spelling: renamed({
      CorsRules: ['CORSRules', listOf(renamed({ Id: 'ID', ExposedHeaders: 'ExposeHeaders', MaxAge: 'MaxAgeSeconds' }))],
    }),
    get: async (s3, at) => ({ CORSRules: (await s3.getBucketCors(owned(at))).CORSRules }),
    put: (s3, at, CORSConfiguration) => s3.putBucketCors({ ...owned(at), CORSConfiguration }),
    remove: (s3, at) => s3.deleteBucketCors(owned(at)),
  }),

  setting('WebsiteConfiguration', {
    members: { RoutingRules: { ordered: true } },
    ...allowedBy('BucketWebsite', 'DeleteBucketWebsite'),
    calls: ['PutBucketWebsite', 'DeleteBucketWebsite'],
    unsetOn: 'NoSuchWebsiteConfiguration',
    spelling: renamed({
      IndexDocument: 'IndexDocument.Suffix',
      ErrorDocument: 'ErrorDocument.Key',
      RoutingRules: ['RoutingRules', listOf(renamed({ RedirectRule: 'Redirect', RoutingRuleCondition: 'Condition' }))],
    }),
    get: (s3, at) => s3.getBucketWebsite(owned(at)).then(({ $metadata, ...website }) => website),
    put: (s3, at, { RoutingRules, ...rest }) =>
      s3.putBucketWebsite({
        ...owned(at),
        WebsiteConfiguration: { ...rest, ...(RoutingRules?.length && { RoutingRules }) },
      }),
    remove: (s3, at) => s3.deleteBucketWebsite(owned(at)),
  }),

  setting('AccelerateConfiguration', {
    default: { AccelerationStatus: 'Suspended' },
    ...allowedBy('AccelerateConfiguration'),
    calls: ['PutAccelerateConfiguration', 'PutBucketAccelerateConfiguration'],
    // In a region that has no acceleration.
    unsetOn: ['MethodNotAllowed', 'UnsupportedArgument'],
    spelling: renamed({ AccelerationStatus: 'Status' }),
    get: async (s3, at) => ({ Status: (await s3.getBucketAccelerateConfiguration(owned(at))).Status ?? 'Suspended' }),
    put: (s3, at, AccelerateConfiguration) =>
      s3.putBucketAccelerateConfiguration({ ...owned(at), AccelerateConfiguration }),
  }),

  tagging,

  setting('AbacStatus', {
    default: 'Disabled',
    ...allowedBy('BucketAbac'),
    calls: ['PutBucketAbac'],
    get: async (s3, at) => (await s3.getBucketAbac(owned(at))).AbacStatus?.Status,
    put: (s3, at, Status) => s3.putBucketAbac({ ...owned(at), AbacStatus: { Status } }),
    remove: (s3, at) => s3.putBucketAbac({ ...owned(at), AbacStatus: { Status: 'Disabled' } }),
  }),

  setting('DefaultStorageClass', {
    default: 'STANDARD',
    ...allowedBy('BucketDefaultStorageClass'),
    calls: ['PutBucketDefaultStorageClass'],
    unsetOn: NOT_IN_REGION,
    get: async (s3, at) =>
      (await s3.getBucketDefaultStorageClass(owned(at))).DefaultStorageClassConfiguration?.DefaultStorageClass,
    put: (s3, at, DefaultStorageClass) =>
      s3.putBucketDefaultStorageClass({ ...owned(at), DefaultStorageClassConfiguration: { DefaultStorageClass } }),
  }),

  ...namedLists,
  metadataTables,
  notifications,
];
