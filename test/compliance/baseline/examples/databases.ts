import type { Properties } from '../../../../lib/model/json.ts';
import type { Examples } from '../examples.ts';

const mysql = (more: Properties = {}) => ({ Engine: 'mysql', ...more });
const aurora = (more: Properties = {}) => ({ Engine: 'aurora-mysql', ...more });
const MEMBER = aurora({ DBClusterIdentifier: 'orders' });
const REPLICA = mysql({ SourceDBInstanceIdentifier: 'orders' });
const logs = (Engine: string, ...EnableCloudwatchLogsExports: string[]) => ({ Engine, EnableCloudwatchLogsExports });
const OF_THE_CLUSTER: Examples['alike'] = [["a member's setting is its cluster's", MEMBER]];

const subscription = (SourceType: string, ...EventCategories: string[]): Examples => ({
  pass: [{ SourceType, EventCategories }],
  fail: [
    [`lacks ${EventCategories[0]}`, { SourceType, EventCategories: ['backup', ...EventCategories.slice(1)] }],
    ['Enabled is off', { SourceType, Enabled: false }],
  ],
  alike: [
    ['no categories means all', { SourceType, EventCategories: [] }],
    ['it is for another source', { SourceType: 'db-snapshot', EventCategories: ['creation'] }],
  ],
});

export const examples: Record<string, Examples> = {
  'RDS.1': {
    pass: [{ facts: { IsPublic: false } }],
    fail: [
      ['any account', { facts: { IsPublic: true } }],
      ['any account', { type: 'AWS::RDS::ClusterSnapshot', facts: { IsPublic: true } }],
    ],
    alike: [['it is only not encrypted', { Encrypted: false, facts: { IsPublic: false } }]],
  },
  'RDS.2': {
    pass: [{ PubliclyAccessible: false }],
    fail: [['PubliclyAccessible is on', { PubliclyAccessible: 'true' }]],
    alike: [['it is private in a subnet group of its own', mysql({ DBSubnetGroupName: 'public' })]],
    unknown: [REPLICA],
  },
  'RDS.3': {
    pass: [mysql({ StorageEncrypted: true })],
    fail: [
      ['StorageEncrypted is off', mysql()],
      ['is off', { ...REPLICA, StorageEncrypted: false }],
    ],
    alike: OF_THE_CLUSTER,
    unknown: [REPLICA, { DBSnapshotIdentifier: 'last-night' }],
  },
  'RDS.5': {
    pass: [mysql({ MultiAZ: 'true' })],
    fail: [['MultiAZ is off', mysql()]],
    alike: [['it is in a Multi-AZ cluster', mysql({ DBClusterIdentifier: 'orders', MultiAZ: false })]],
  },
  'RDS.6': {
    pass: [{ MonitoringInterval: 60 }],
    fail: [['MonitoringInterval is 0', mysql()]],
    alike: [['one second is the most, not the least', { MonitoringInterval: '1' }]],
    unknown: [MEMBER],
  },
  'RDS.7': {
    pass: [{ DeletionProtection: true }],
    fail: [['is off', aurora()]],
    alike: [['a switch may be text', { DeletionProtection: 'True' }]],
  },
  'RDS.8': {
    pass: [mysql({ DeletionProtection: true })],
    fail: [['is off', { Engine: 'oracle-se2-cdb' }]],
    alike: [...OF_THE_CLUSTER, ['the guide does not list Db2', { Engine: 'db2-se' }]],
  },
  'RDS.9': {
    pass: [logs('mysql', 'audit', 'error', 'general', 'slowquery'), logs('sqlserver-se', 'error', 'agent')],
    fail: [
      ['lacks audit, general, slowquery', logs('mariadb', 'error')],
      ['lacks upgrade', logs('postgres', 'postgresql')],
      ['lacks alert', { Engine: 'oracle-ee' }],
    ],
    alike: [...OF_THE_CLUSTER, ['each engine has its own logs', logs('postgres', 'upgrade', 'postgresql')]],
  },
  'RDS.10': {
    pass: [mysql({ EnableIAMDatabaseAuthentication: true })],
    fail: [['is off', { Engine: 'Postgres' }]],
    alike: [...OF_THE_CLUSTER, ['SQL Server has none', { Engine: 'sqlserver-ex' }]],
  },
  'RDS.11': {
    pass: [mysql({ BackupRetentionPeriod: '7' })],
    fail: [
      ['BackupRetentionPeriod is 1', mysql()],
      ['is 0', mysql({ BackupRetentionPeriod: 0 })],
    ],
    alike: [...OF_THE_CLUSTER, ['a replica needs none', { ...REPLICA, BackupRetentionPeriod: 0 }]],
    unknown: [{ DBSnapshotIdentifier: 'last-night' }],
  },
  'RDS.12': {
    pass: [aurora({ EnableIAMDatabaseAuthentication: true })],
    fail: [['is off', aurora()]],
    alike: [['the express configuration turns it on', { WithExpressConfiguration: true }]],
  },
  'RDS.13': {
    pass: [{ AutoMinorVersionUpgrade: true }],
    fail: [['is off', { ...MEMBER, AutoMinorVersionUpgrade: 'false' }]],
    alike: [['it is on by default', mysql()]],
  },
  'RDS.14': {
    pass: [aurora({ BacktrackWindow: 3600 })],
    fail: [['BacktrackWindow is 0', aurora()]],
    alike: [['PostgreSQL cannot', { Engine: 'aurora-postgresql' }]],
  },
  'RDS.15': {
    pass: [{ facts: { MultiAZ: true } }],
    fail: [['no instance in a second zone', { AvailabilityZones: ['a', 'b', 'c'], facts: { MultiAZ: false } }]],
    alike: [['the zones that it names are for storage', { AvailabilityZones: ['a'], facts: { MultiAZ: true } }]],
  },
  'RDS.19': subscription('db-cluster', 'maintenance', 'failure'),
  'RDS.20': subscription('db-instance', 'maintenance', 'configuration change', 'failure'),
  'RDS.21': subscription('db-parameter-group', 'configuration change'),
  'RDS.22': subscription('db-security-group', 'configuration change', 'failure'),
  'RDS.23': {
    pass: [mysql({ Port: '3307' })],
    fail: [
      ['default port', mysql()],
      ['default port', { Engine: 'sqlserver-ee', Port: '1433' }],
    ],
    alike: [
      ["it is another engine's default", mysql({ Port: 5432 })],
      ['it has no port yet', mysql({ DBInstanceStatus: 'creating' })],
      ...OF_THE_CLUSTER,
    ],
    unknown: [REPLICA],
  },
  'RDS.24': {
    pass: [{ MasterUsername: 'shop' }],
    fail: [['a default one', { MasterUsername: 'postgres' }]],
    alike: [['it only starts like one', { MasterUsername: 'admin_shop' }]],
    unknown: [{ SnapshotIdentifier: 'last-night' }],
  },
  'RDS.25': {
    pass: [{ MasterUsername: 'shop' }],
    fail: [['a default one', mysql({ MasterUsername: 'admin' })]],
    alike: [["a member's is its cluster's", { ...MEMBER, MasterUsername: 'admin' }]],
  },
  'RDS.27': {
    pass: [aurora({ StorageEncrypted: true })],
    fail: [
      ['StorageEncrypted is off', { Engine: 'postgres' }],
      ['is off', aurora({ StorageEncrypted: false, StorageEncryptionType: 'none' })],
    ],
    alike: [["AWS's own key encrypts it", aurora({ StorageEncrypted: false, StorageEncryptionType: 'sse-rds' })]],
    unknown: [aurora(), { Engine: 'postgres', SnapshotIdentifier: 'last-night' }],
  },
  'RDS.34': {
    pass: [logs('aurora-mysql', 'audit')],
    fail: [['lacks audit', logs('aurora-mysql', 'error')]],
    alike: [['it is Aurora Serverless v1', aurora({ EngineMode: 'serverless' })]],
  },
  'RDS.35': {
    pass: [{ AutoMinorVersionUpgrade: true }],
    fail: [['is off', aurora({ AutoMinorVersionUpgrade: false })]],
    alike: [['it is on by default', aurora()]],
  },
  'RDS.36': {
    pass: [logs('postgres', 'postgresql')],
    fail: [['lacks postgresql', logs('postgres', 'upgrade')]],
    alike: [['it is Aurora', { Engine: 'aurora-postgresql', DBClusterIdentifier: 'orders' }]],
  },
  'RDS.37': {
    pass: [logs('aurora-postgresql', 'postgresql')],
    fail: [['lacks postgresql', { Engine: 'aurora-postgresql' }]],
    alike: [['it is not Aurora', { Engine: 'postgres' }]],
  },
  'RDS.40': {
    pass: [logs('sqlserver-web', 'agent', 'error')],
    fail: [['lacks agent', logs('sqlserver-se', 'error')]],
    alike: [['RDS Custom exports none', { Engine: 'custom-sqlserver-ee' }]],
  },
  'RDS.42': {
    pass: [logs('mariadb', 'audit', 'error')],
    fail: [['lacks audit, error', { Engine: 'mariadb' }]],
    alike: [['it is MySQL', mysql()]],
  },
  'RDS.43': {
    pass: [{ RequireTLS: true }],
    fail: [['RequireTLS is off', {}]],
    alike: [['a switch may be text', { RequireTLS: 'true' }]],
  },
  'RDS.50': {
    pass: [{ BackupRetentionPeriod: 7 }],
    fail: [['is 1', aurora()]],
    alike: [['"14" sorts before "7"', { BackupRetentionPeriod: '14' }]],
  },
};
