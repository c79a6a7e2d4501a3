import {
  at,
  type Block,
  blocks,
  choice,
  constant,
  type Field,
  type Fields,
  firstOf,
  hinted,
  INEXPRESSIBLE,
  isSet,
  itself,
  joinedBy,
  type Mapping,
  pairs,
  partOf,
  read,
  respelled,
  texts,
  unless,
  type Value,
  when,
} from '../../catalog/terraform.ts';
import { parseIfJson } from '../../model/json.ts';
import { asText, objectsOf } from '../../model/values.ts';
import { grantsToOthers } from './access.ts';

// A bucket as Terraform has it, with the resources that set its parts.

const TYPE = 'AWS::S3::Bucket';

const enabled = (path: string): Field => choice(path, 'Enabled', 'Disabled');

/** A filter holds one condition, or several under `and`. */
const inFilter = (name: string): Field => firstOf(`filter.${name}`, `filter.and.${name}`, name);

const tagFilters: Field = firstOf('filter.tag', pairs('filter.and.tags'), pairs('filter.tags'), pairs('tags'));

const transitions = (path: string): Field =>
  blocks(path, {
    TransitionDate: 'date',
    TransitionInDays: ({ date, days, noncurrent_days }) => (date ? undefined : (noncurrent_days ?? days ?? 0)),
  });

const lifecycleRules = (path: string): Field =>
  blocks(path, {
    AbortIncompleteMultipartUpload: {
      DaysAfterInitiation: firstOf(
        'abort_incomplete_multipart_upload.days_after_initiation',
        'abort_incomplete_multipart_upload_days',
      ),
    },
    ExpirationDate: 'expiration.date',
    ExpirationInDays: 'expiration.days',
    ExpiredObjectDeleteMarker: 'expiration.expired_object_delete_marker',
    NoncurrentVersionExpiration: blocks('noncurrent_version_expiration', {
      NoncurrentDays: firstOf('noncurrent_days', 'days'),
    }),
    NoncurrentVersionTransition: null,
    NoncurrentVersionTransitions: transitions('noncurrent_version_transition'),
    ObjectSizeGreaterThan: inFilter('object_size_greater_than'),
    ObjectSizeLessThan: inFilter('object_size_less_than'),
    Prefix: inFilter('prefix'),
    Status: firstOf('status', enabled('enabled')),
    TagFilters: tagFilters,
    Transition: null,
    Transitions: transitions('transition'),
  });

/** A rule needs a filter, and one with several conditions must have them under `and`. */
function withOneCondition(rule: Block): Block {
  const { tag, and, ...others } = objectsOf(rule.filter)[0] ?? {};
  const tags = objectsOf(tag).map(({ key, value }) => [asText(key), value]);
  if (!and && tags.length + Object.keys(others).length < 2)
    return rule.filter || rule.prefix ? rule : { ...rule, filter: [{}] };
  const all = { ...objectsOf(and)[0], ...others, ...(tags.length > 0 && { tags: Object.fromEntries(tags) }) };
  return { ...rule, filter: [{ and: [all] }] };
}

const encryptionRules = (path: string): Field => ({
  ServerSideEncryptionConfiguration: blocks(path, {
    BlockedEncryptionTypes: { EncryptionType: 'blocked_encryption_types' },
    ServerSideEncryptionByDefault: 'apply_server_side_encryption_by_default',
  }),
});

const corsRules: Field = {
  CorsRules: blocks('cors_rule', { ExposedHeaders: 'expose_headers', MaxAge: 'max_age_seconds' }),
};

const logging: Fields = {
  DestinationBucketName: 'target_bucket',
  LogFilePrefix: 'target_prefix',
  TargetObjectKeyFormat: { PartitionedPrefix: 'target_object_key_format.partitioned_prefix' },
};

const website: Field = itself({
  ErrorDocument: 'error_document.key',
  IndexDocument: 'index_document.suffix',
  RoutingRules: blocks('routing_rule', { RedirectRule: 'redirect', RoutingRuleCondition: 'condition' }),
});

/** The older form has a URL to redirect to, and its routing rules as S3's own JSON. */
const inlineWebsite: Field = blocks('website', {
  RedirectAllRequestsTo({ redirect_all_requests_to: url }) {
    const [, Protocol, HostName] = /^(?:(https?):\/\/)?(.*)$/.exec(asText(url)) ?? [];
    return { Protocol, HostName };
  },
  RoutingRules: ({ routing_rules: rules }) =>
    objectsOf(parseIfJson(rules)).map(itself({ RedirectRule: 'Redirect', RoutingRuleCondition: 'Condition' })),
});

function replicationFilter(rule: Block): Value {
  if (!isSet(rule.filter)) return undefined;
  const [Prefix, TagFilters] = [read(inFilter('prefix'), rule), objectsOf(read(tagFilters, rule))];
  if (TagFilters.length + (Prefix ? 1 : 0) > 1) return { And: { Prefix, TagFilters } };
  return TagFilters.length > 0 ? { TagFilter: TagFilters } : { Prefix: Prefix ?? '' };
}

const replicationRules = (path: string): Field =>
  blocks(path, {
    DeleteMarkerReplication: when('filter', {
      Status: firstOf('delete_marker_replication.status', 'delete_marker_replication_status', constant('Disabled')),
    }),
    Destination: blocks('destination', {
      Account: firstOf('account', 'account_id'),
      EncryptionConfiguration: firstOf('encryption_configuration', { ReplicaKmsKeyID: 'replica_kms_key_id' }),
      Metrics: blocks('metrics', { EventThreshold: firstOf('event_threshold', { Minutes: 'minutes' }) }),
      ReplicationTime: blocks('replication_time', { Time: firstOf('time', { Minutes: 'minutes' }) }),
    }),
    Filter: replicationFilter,
    Prefix: (rule) => (isSet(rule.filter) ? undefined : (rule.prefix ?? '')),
    Priority: when('filter', 'priority'),
    SourceSelectionCriteria: blocks('source_selection_criteria', {
      SseKmsEncryptedObjects: blocks('sse_kms_encrypted_objects', { Status: firstOf('status', enabled('enabled')) }),
    }),
  });

/** A template has one entry for each event. */
const notificationsIn =
  (path: string, target: string) =>
  (bucket: Block): Value =>
    objectsOf(bucket[path]).flatMap((entry) => {
      const Rules = ['prefix', 'suffix'].flatMap((Name) =>
        texts(entry, `filter_${Name}`).map((Value) => ({ Name, Value })),
      );
      return texts(entry, 'events').map((Event) => ({
        Event,
        [target]: entry[`${path}_arn`],
        Filter: { S3Key: { Rules } },
      }));
    });

const notifications = (path: string, target: string): Field =>
  hinted(notificationsIn(path, target), (entries) => ({
    [path]: objectsOf(entries).map((entry) => {
      const rules = objectsOf(at(entry, 'Filter.S3Key.Rules'));
      const filters = rules.map(({ Name, Value }) => [`filter_${asText(Name).toLowerCase()}`, Value]);
      return { [`${path}_arn`]: entry[target], events: [asText(entry.Event)], ...Object.fromEntries(filters) };
    }),
  }));

const notification: Field = {
  EventBridgeConfiguration: when('eventbridge', { EventBridgeEnabled: constant(true) }),
  LambdaConfigurations: notifications('lambda_function', 'Function'),
  QueueConfigurations: notifications('queue', 'Queue'),
  TopicConfigurations: notifications('topic', 'Topic'),
};

const filtered: Fields = { Id: 'name', Prefix: 'filter.prefix', TagFilters: pairs('filter.tags') };

function accessControl(block: Block): Value {
  if (block.acl) return asText(block.acl).replace(/(?:^|-)(.)/g, (_, first: string) => first.toUpperCase());
  const owner = at(block, 'access_control_policy.owner.id');
  const grants = objectsOf(at(block, 'access_control_policy.grant'));
  return grants.every((grant) => at(grant, 'grantee.id') === owner) ? undefined : INEXPRESSIBLE;
}

const ofBucket = partOf(TYPE, 'bucket', 'bucket');
const namedOnBucket = partOf(TYPE, 'bucket', joinedBy(':', 'bucket', 'name'));

export const bucketInTerraform: Mapping = {
  aws_s3_bucket: {
    type: TYPE,
    lacks: `AnalyticsConfigurations DefaultStorageClass LoggingConfiguration.TargetObjectKeyFormat
        ObjectLockConfiguration.Rule.DefaultRetention.DefaultEventHold`,
    fields: { AccessControl: accessControl, BucketName: 'bucket' },
    inline: {
      AccelerateConfiguration: { AccelerationStatus: 'acceleration_status' },
      BucketEncryption: encryptionRules('server_side_encryption_configuration.rule'),
      CorsConfiguration: corsRules,
      LifecycleConfiguration: { Rules: lifecycleRules('lifecycle_rule') },
      LoggingConfiguration: blocks('logging', logging),
      ObjectLockConfiguration: when('object_lock_configuration.rule', 'object_lock_configuration'),
      Policy: 'policy',
      ReplicationConfiguration: blocks('replication_configuration', { Rules: replicationRules('rules') }),
      VersioningConfiguration: { Status: choice('versioning.enabled', 'Enabled') },
      WebsiteConfiguration: inlineWebsite,
    },
    // Until April 2023 a new bucket had no public access block, and had ACLs on.
    formerDefaults: {
      AccessControl: (live, { grant }) =>
        objectsOf(grant).length > 1 && !grantsToOthers(live).some((one) => /^(All|Authenticated)Users /.test(one)),
      OwnershipControls: () => true,
      PublicAccessBlockConfiguration: (live) => live === undefined,
    },
  },
  aws_s3_bucket_abac: ofBucket({ AbacStatus: 'abac_status.status' }),
  aws_s3_bucket_accelerate_configuration: ofBucket({ AccelerateConfiguration: { AccelerationStatus: 'status' } }),
  aws_s3_bucket_acl: partOf(TYPE, 'bucket')({ AccessControl: accessControl }),
  aws_s3_bucket_cors_configuration: ofBucket({ CorsConfiguration: corsRules }),
  aws_s3_bucket_intelligent_tiering_configuration: namedOnBucket({
    IntelligentTieringConfigurations: itself(filtered),
  }),
  aws_s3_bucket_inventory: namedOnBucket({
    InventoryConfigurations: itself({
      ...filtered,
      Destination: blocks('destination.bucket', { BucketAccountId: 'account_id' }),
      ScheduleFrequency: 'schedule.frequency',
    }),
  }),
  aws_s3_bucket_lifecycle_configuration: ofBucket({
    LifecycleConfiguration: {
      Rules: respelled(lifecycleRules('rule'), ({ rule }) => ({ rule: objectsOf(rule).map(withOneCondition) })),
      TransitionDefaultMinimumObjectSize: unless('transition_default_minimum_object_size', 'all_storage_classes_128K'),
    },
  }),
  aws_s3_bucket_logging: ofBucket({ LoggingConfiguration: logging }),
  aws_s3_bucket_metric: namedOnBucket({
    MetricsConfigurations: { ...filtered, AccessPointArn: 'filter.access_point' },
  }),
  aws_s3_bucket_notification: ofBucket({ NotificationConfiguration: notification }),
  aws_s3_bucket_object_lock_configuration: {
    ...ofBucket({ ObjectLockConfiguration: itself(), ObjectLockEnabled: constant(true) }),
    lacks: 'ObjectLockConfiguration.Rule.DefaultRetention.DefaultEventHold',
  },
  aws_s3_bucket_ownership_controls: ofBucket({ OwnershipControls: itself() }),
  aws_s3_bucket_policy: ofBucket({ Policy: 'policy' }),
  aws_s3_bucket_public_access_block: ofBucket({ PublicAccessBlockConfiguration: itself() }),
  aws_s3_bucket_replication_configuration: ofBucket({
    ReplicationConfiguration: itself({ Rules: replicationRules('rule') }),
  }),
  aws_s3_bucket_server_side_encryption_configuration: ofBucket({ BucketEncryption: encryptionRules('rule') }),
  aws_s3_bucket_versioning: ofBucket({
    VersioningConfiguration: { Status: unless('versioning_configuration.status', 'Disabled') },
  }),
  aws_s3_bucket_website_configuration: ofBucket({ WebsiteConfiguration: website }),
};
