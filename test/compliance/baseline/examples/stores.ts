import type { Properties } from '../../../../lib/model/json.ts';
import type { Examples } from '../examples.ts';

const CACHE_CLUSTER = 'AWS::ElastiCache::CacheCluster';

const cache = (Engine: string, IsInGroup: boolean, more: Properties = {}) => ({
  type: CACHE_CLUSTER,
  Engine,
  ...more,
  facts: { IsInGroup },
});
const nodes = (ClusterConfig: Properties) => ({ ClusterConfig });
const logs = (name: string, Enabled: boolean | string) => ({ LogPublishingOptions: { [name]: { Enabled } } });
const https = (EnforceHTTPS: boolean, policy: string) => ({
  DomainEndpointOptions: { EnforceHTTPS, TLSSecurityPolicy: `Policy-Min-TLS-1-2-${policy}` },
});

const ENCRYPTED_FILES: Examples = {
  pass: [{ Encrypted: true, KmsKeyId: 'alias/files' }],
  fail: [['Encrypted is off', {}]],
  alike: [["AWS's own key counts", { Encrypted: 'true' }]],
};

export const examples: Record<string, Examples> = {
  'EFS.1': ENCRYPTED_FILES,
  'EFS.3': {
    pass: [{ RootDirectory: { Path: '/reports' } }],
    fail: [
      ['Path is /', {}],
      ['Path is /', { RootDirectory: { Path: '/' } }],
    ],
    alike: [['a directory may be called root', { RootDirectory: { Path: '/root/' } }]],
  },
  'EFS.4': {
    pass: [{ PosixUser: { Uid: '1000', Gid: '1000' } }],
    fail: [['PosixUser is not set', { RootDirectory: { CreationInfo: { OwnerUid: '1000' } } }]],
    alike: [['user 0 is a user', { PosixUser: { Uid: 0, Gid: 0 } }]],
  },
  'EFS.7': {
    pass: [{ BackupPolicy: { Status: 'ENABLED' } }],
    fail: [
      ['is not set', {}],
      ['is DISABLED', { BackupPolicy: { Status: 'DISABLED' } }],
    ],
    alike: [['it needs no replica', { BackupPolicy: { Status: 'ENABLED' }, ReplicationConfiguration: {} }]],
    unknown: [{ AvailabilityZoneName: 'eu-west-1a' }],
  },
  'EFS.8': ENCRYPTED_FILES,
  'ElastiCache.1': {
    pass: [{ SnapshotRetentionLimit: 1 }, cache('redis', false, { SnapshotRetentionLimit: '7' })],
    fail: [
      ['SnapshotRetentionLimit is 0', {}],
      ['is not set', cache('redis', false)],
    ],
    alike: [
      ['its group takes the backups', cache('redis', true, { SnapshotRetentionLimit: 0 })],
      ['Memcached has none', cache('memcached', false)],
    ],
  },
  'ElastiCache.2': {
    pass: [{ Engine: 'redis' }],
    fail: [['is off', { Engine: 'valkey', AutoMinorVersionUpgrade: false }]],
    alike: [['it is Memcached', { Engine: 'memcached', AutoMinorVersionUpgrade: false }]],
  },
  'ElastiCache.3': {
    pass: [{ AutomaticFailoverEnabled: true }],
    fail: [['is off', { NumCacheClusters: 2 }]],
    alike: [['Multi-AZ is another setting', { AutomaticFailoverEnabled: 'true', MultiAZEnabled: false }]],
    unknown: [{ NumNodeGroups: 2 }],
  },
  'ElastiCache.4': {
    pass: [{ AtRestEncryptionEnabled: true }],
    fail: [['is off', { Engine: 'redis', TransitEncryptionEnabled: true }]],
    alike: [['it needs no key', { AtRestEncryptionEnabled: true, KmsKeyId: '' }]],
    unknown: [{ Engine: 'valkey' }, { GlobalReplicationGroupId: 'sessions' }],
  },
  'ElastiCache.5': {
    pass: [{ TransitEncryptionEnabled: true }],
    fail: [['is off', { AtRestEncryptionEnabled: true }]],
    alike: [
      ['the guide does not ask for the mode', { TransitEncryptionEnabled: true, TransitEncryptionMode: 'preferred' }],
    ],
  },
  'ElastiCache.7': {
    pass: [{ CacheSubnetGroupName: 'private' }],
    fail: [['is default', {}]],
    alike: [['it is only named like it', { CacheSubnetGroupName: 'default-private' }]],
  },
  'Kinesis.1': {
    pass: [{ StreamEncryption: { EncryptionType: 'KMS', KeyId: 'alias/clicks' } }],
    fail: [['not encrypted', {}]],
    alike: [["AWS's own key counts", { StreamEncryption: { EncryptionType: 'KMS', KeyId: 'alias/aws/kinesis' } }]],
  },
  'Kinesis.3': {
    pass: [{ RetentionPeriodHours: 168 }],
    fail: [['RetentionPeriodHours is 24', {}]],
    alike: [['"1000" sorts before "168"', { RetentionPeriodHours: '1000' }]],
  },
  'Opensearch.1': {
    pass: [{ EncryptionAtRestOptions: { Enabled: true, KmsKeyId: 'key' } }],
    fail: [['is off', { EncryptionAtRestOptions: { Enabled: false } }]],
    alike: [['it needs no key', { EncryptionAtRestOptions: { Enabled: 'true' } }]],
  },
  'Opensearch.2': {
    pass: [{ VPCOptions: { SubnetIds: ['subnet-1'] } }],
    fail: [['public endpoint', { VPCOptions: {} }]],
    alike: [
      [
        'its open policy is inside a VPC',
        {
          VPCOptions: { SubnetIds: ['subnet-1'] },
          AccessPolicies: { Statement: [{ Effect: 'Allow', Principal: '*' }] },
        },
      ],
    ],
  },
  'Opensearch.3': {
    pass: [{ NodeToNodeEncryptionOptions: { Enabled: true } }],
    fail: [['is off', { EncryptionAtRestOptions: { Enabled: true } }]],
    alike: [['a switch may be text', { NodeToNodeEncryptionOptions: { Enabled: 'true' } }]],
  },
  'Opensearch.4': {
    pass: [logs('ES_APPLICATION_LOGS', true)],
    fail: [['is off', logs('SEARCH_SLOW_LOGS', true)]],
    alike: [
      ['another log is off', { LogPublishingOptions: { ES_APPLICATION_LOGS: { Enabled: true }, AUDIT_LOGS: {} } }],
    ],
  },
  'Opensearch.5': {
    pass: [logs('AUDIT_LOGS', true)],
    fail: [['is off', logs('AUDIT_LOGS', false)]],
    alike: [['a switch may be text', logs('AUDIT_LOGS', 'true')]],
  },
  'Opensearch.6': {
    pass: [nodes({ InstanceCount: 3, ZoneAwarenessEnabled: true })],
    fail: [
      ['InstanceCount is 1', {}],
      ['ZoneAwarenessEnabled is off', nodes({ InstanceCount: 6 })],
    ],
    alike: [
      [
        'two zones will do',
        nodes({ InstanceCount: '4', ZoneAwarenessEnabled: true, ZoneAwarenessConfig: { AvailabilityZoneCount: 2 } }),
      ],
    ],
  },
  'Opensearch.7': {
    pass: [{ AdvancedSecurityOptions: { Enabled: true } }],
    fail: [['is off', { AdvancedSecurityOptions: { Enabled: false, InternalUserDatabaseEnabled: true } }]],
    alike: [
      ['its users are in IAM', { AdvancedSecurityOptions: { Enabled: true, InternalUserDatabaseEnabled: false } }],
    ],
  },
  'Opensearch.8': {
    pass: [https(true, 'PFS-2023-10')],
    fail: [
      ['2019-07', https(true, '2019-07')],
      ['EnforceHTTPS is off', https(false, 'PFS-2023-10')],
    ],
    alike: [['the FIPS policy counts', https(true, 'RFC9151-FIPS-2024-08')]],
  },
  'Opensearch.10': {
    pass: [{ ServiceSoftwareOptions: { UpdateAvailable: false } }],
    fail: [['update is waiting', { ServiceSoftwareOptions: { UpdateAvailable: true } }]],
    alike: [
      [
        'an old engine can be up to date',
        { EngineVersion: 'OpenSearch_1.3', ServiceSoftwareOptions: { UpdateAvailable: false } },
      ],
    ],
  },
  'Opensearch.11': {
    pass: [nodes({ DedicatedMasterEnabled: true, DedicatedMasterCount: 3 })],
    fail: [
      ['fewer than three', nodes({ InstanceCount: 3 })],
      ['fewer than three', nodes({ DedicatedMasterEnabled: true, DedicatedMasterCount: 2 })],
    ],
    alike: [
      [
        'its one data node is another matter',
        nodes({ InstanceCount: 1, DedicatedMasterEnabled: true, DedicatedMasterCount: 5 }),
      ],
    ],
    unknown: [nodes({ DedicatedMasterEnabled: true })],
  },
  'Redshift.1': {
    pass: [{ PubliclyAccessible: false }],
    fail: [['is on', { PubliclyAccessible: true }]],
    alike: [['it is private by default', {}]],
  },
  'Redshift.3': {
    pass: [{ AutomatedSnapshotRetentionPeriod: 7 }],
    fail: [['is 1', { ManualSnapshotRetentionPeriod: 30 }]],
    alike: [
      [
        'the manual ones are another matter',
        { AutomatedSnapshotRetentionPeriod: 35, ManualSnapshotRetentionPeriod: 1 },
      ],
    ],
    unknown: [{ SnapshotIdentifier: 'last-night' }],
  },
  'Redshift.4': {
    pass: [{ LoggingProperties: { BucketName: 'logs' } }],
    fail: [['audit logging is off', { LoggingProperties: { LogExports: [] } }]],
    alike: [['CloudWatch needs no bucket', { LoggingProperties: { LogDestinationType: 'cloudwatch' } }]],
  },
  'Redshift.6': {
    pass: [{ AllowVersionUpgrade: true }],
    fail: [['is off', { AllowVersionUpgrade: false }]],
    alike: [['it is on by default', {}]],
  },
  'Redshift.7': {
    pass: [{ EnhancedVpcRouting: true }],
    fail: [['is off', { ClusterSubnetGroupName: 'private' }]],
    alike: [['a switch may be text', { EnhancedVpcRouting: 'true' }]],
  },
  'Redshift.8': {
    pass: [{ MasterUsername: 'reports' }],
    fail: [['the default one', { MasterUsername: 'awsuser' }]],
    alike: [["it is RDS's default, not Redshift's", { MasterUsername: 'admin' }]],
  },
  'Redshift.10': {
    pass: [{ Encrypted: true }],
    fail: [['is off', { Encrypted: false }]],
    alike: [['it is on by default', {}]],
    unknown: [{ SnapshotIdentifier: 'last-night' }],
  },
  'Redshift.18': {
    pass: [{ MultiAZ: true }],
    fail: [['is off', { AvailabilityZoneRelocation: true }]],
    alike: [['it still shows one zone', { MultiAZ: true, AvailabilityZone: 'eu-west-1a' }]],
  },
};
