import type { Control } from './control.ts';
import { atLeast, includes, like, noneOf, oneOf, type Pattern, SET, UNSET } from './pattern.ts';
import { type Requirement, type Subject, setting } from './setting.ts';

const anySet = (...names: string[]): Pattern => names.map((name) => ({ [name]: SET }));

const FROM_A_SOURCE = ['BackupRetentionPeriod', 'Engine', 'MasterUsername', 'StorageEncrypted'];

const INSTANCE: Subject = {
  type: 'AWS::RDS::DBInstance',
  defaults: { BackupRetentionPeriod: 1 },
  inherited: [
    {
      paths: [...FROM_A_SOURCE, 'AutoMinorVersionUpgrade', 'Port'],
      when: anySet(
        ...['SourceDBInstanceIdentifier', 'SourceDBClusterIdentifier', 'SourceDBInstanceAutomatedBackupsArn'],
        ...['SourceDbiResourceId', 'DBSnapshotIdentifier', 'DBClusterSnapshotIdentifier'],
      ),
      from: 'the database or the snapshot that it is a copy of',
    },
    {
      paths: ['AutoMinorVersionUpgrade', 'MonitoringInterval'],
      when: { DBClusterIdentifier: SET },
      from: 'its cluster',
    },
  ],
};

const AURORA = like(/^aurora/i);

const CLUSTER: Subject = {
  type: 'AWS::RDS::DBCluster',
  facts: ['MultiAZ'],
  defaults: { BackupRetentionPeriod: 1 },
  inherited: [
    {
      paths: [...FROM_A_SOURCE, 'BacktrackWindow'],
      when: anySet(
        ...['SnapshotIdentifier', 'SourceDBClusterIdentifier', 'SourceDbClusterResourceId'],
        ...['GlobalClusterIdentifier', 'ReplicationSourceIdentifier'],
      ),
      from: 'the cluster or the snapshot that it is a copy of',
    },
    {
      paths: ['StorageEncryptionType'],
      when: { Engine: AURORA },
      from: 'Aurora, which encrypts only its newer clusters unasked',
      onTemplates: true,
    },
  ],
};

/** The settings of a cluster's member are the cluster's, and are judged there. */
const ON_ITS_OWN = { DBClusterIdentifier: UNSET };

/** The console's suggestions. The guide does not name them. */
const NOT_THE_USUAL_NAME = { MasterUsername: noneOf('admin', 'postgres') };

const ENGINES = {
  db2: /^db2/i,
  mariadb: /^mariadb$/i,
  mysql: /^mysql$/i,
  oracle: /^oracle/i,
  postgres: /^postgres$/i,
  sqlserver: /^sqlserver/i,
};

type Engine = keyof typeof ENGINES;

const ofEngine = (engine: Engine, requires: Pattern, when = {}): Requirement => ({
  of: INSTANCE,
  when: { ...ON_ITS_OWN, Engine: like(ENGINES[engine]), ...when },
  requires,
});

const exporting = (engine: Engine, ...logs: string[]): Requirement =>
  ofEngine(engine, { EnableCloudwatchLogsExports: includes(...logs) });

/** An instance shows no port until it has been created. */
const offPort = (engine: Engine, port: number): Requirement =>
  ofEngine(engine, { Port: noneOf(port, '') }, { DBInstanceStatus: noneOf('creating') });

const WHY_EXPORT = 'Logs that stay on the database are soon overwritten, and no alarm can watch them.';

const exportsLogs = (id: string, name: string, engine: Engine, ...logs: string[]): Control =>
  setting({
    id,
    title: `${name} instances send their logs to CloudWatch`,
    severity: 'medium',
    explanation: WHY_EXPORT,
    fix: `Add ${logs.join(' and ')} to EnableCloudwatchLogsExports.`,
    ...exporting(engine, ...logs),
  });

const tellsOf = (id: string, what: string, SourceType: string, ...categories: string[]): Control =>
  setting({
    id,
    title: `Event subscriptions for ${what} cover the critical events`,
    severity: 'low',
    explanation: 'A subscription that leaves these out gives a false sense that someone would be told.',
    fix: `Enable it, and add ${categories.map((name) => `"${name}"`).join(', ')} to EventCategories, or leave the list out.`,
    of: { type: 'AWS::RDS::EventSubscription' },
    when: { SourceType },
    requires: [
      { Enabled: true, EventCategories: includes(...categories) },
      { Enabled: true, EventCategories: UNSET },
    ],
    // An edit would narrow a subscription to all categories that is merely switched off.
    edit: false,
  });

const privateSnapshot = (type: string): Requirement => ({
  of: { type, facts: ['IsPublic'] },
  requires: { IsPublic: false },
});

export const databaseControls: Control[] = [
  setting({
    id: 'RDS.1',
    title: 'Database snapshots are not public',
    severity: 'critical',
    explanation: 'Any AWS account can restore such a snapshot, and read all that was in the database.',
    fix: 'Take "all" out of its restore attribute. Treat the data, and any password in it, as leaked.',
    ...privateSnapshot('AWS::RDS::DBSnapshot'),
    also: [privateSnapshot('AWS::RDS::ClusterSnapshot')],
    fault: 'any account can restore it',
    liveOnly: true,
  }),
  setting({
    id: 'RDS.2',
    title: 'Database instances are not public',
    severity: 'critical',
    explanation: 'With a public address, one wrong security group rule puts the database on the internet.',
    fix: 'Set PubliclyAccessible to false. Clients outside the VPC then need a VPN or a bastion.',
    of: INSTANCE,
    requires: { PubliclyAccessible: false },
  }),
  setting({
    id: 'RDS.3',
    title: 'Database instances are encrypted at rest',
    severity: 'medium',
    explanation: 'Its backups, replicas and snapshots are only as well protected as the instance is.',
    fix: 'Set StorageEncrypted to true for a new instance. Restore an existing one from an encrypted copy of a snapshot.',
    of: INSTANCE,
    when: ON_ITS_OWN,
    requires: { StorageEncrypted: true },
  }),
  setting({
    id: 'RDS.5',
    title: 'Database instances have a standby in another zone',
    severity: 'medium',
    explanation: 'Without one, the database is down for as long as its zone is, and during maintenance.',
    fix: 'Set MultiAZ to true, and take out AvailabilityZone. It about doubles the price.',
    of: INSTANCE,
    when: ON_ITS_OWN,
    requires: { MultiAZ: true },
  }),
  setting({
    id: 'RDS.6',
    title: 'Database instances have enhanced monitoring',
    severity: 'low',
    explanation: 'It shows which process uses the memory or the CPU, which the usual metrics cannot.',
    fix: 'Set MonitoringInterval, such as 60, and give a MonitoringRoleArn.',
    of: INSTANCE,
    requires: { MonitoringInterval: atLeast(1) },
    edit: false,
  }),
  setting({
    id: 'RDS.7',
    title: 'Database clusters are protected from deletion',
    severity: 'medium',
    explanation: 'Without the protection, one mistaken call removes the cluster and its data.',
    fix: 'Set DeletionProtection to true.',
    of: CLUSTER,
    requires: { DeletionProtection: true },
  }),
  setting({
    id: 'RDS.8',
    title: 'Database instances are protected from deletion',
    severity: 'low',
    explanation: 'Without the protection, one mistaken call removes the instance and its data.',
    fix: 'Set DeletionProtection to true.',
    of: INSTANCE,
    when: { ...ON_ITS_OWN, Engine: like(/^(mariadb$|mysql$|postgres$|oracle-|sqlserver-|custom-oracle-ee$)/i) },
    requires: { DeletionProtection: true },
  }),
  setting({
    id: 'RDS.9',
    title: 'Database instances send all their logs to CloudWatch',
    severity: 'medium',
    explanation: WHY_EXPORT,
    fix: "Add each of the engine's logs to EnableCloudwatchLogsExports.",
    ...exporting('mysql', 'audit', 'error', 'general', 'slowquery'),
    also: [
      exporting('mariadb', 'audit', 'error', 'general', 'slowquery'),
      exporting('oracle', 'alert', 'audit', 'listener', 'trace'),
      exporting('postgres', 'postgresql', 'upgrade'),
      exporting('sqlserver', 'agent', 'error'),
    ],
  }),
  setting({
    id: 'RDS.10',
    title: 'Database instances take IAM sign-ins',
    severity: 'medium',
    explanation: 'A token that lasts 15 minutes is of less use to a thief than a password is.',
    fix: 'Set EnableIAMDatabaseAuthentication to true. Passwords go on working.',
    of: INSTANCE,
    when: { ...ON_ITS_OWN, Engine: oneOf('mariadb', 'mysql', 'postgres') },
    requires: { EnableIAMDatabaseAuthentication: true },
  }),
  setting({
    id: 'RDS.11',
    title: 'Database instances keep a week of backups',
    severity: 'medium',
    explanation: 'Damage that is noticed after a weekend can be undone only if the backups go back that far.',
    fix: 'Set BackupRetentionPeriod to 7 or more. From 0, that restarts the database.',
    of: INSTANCE,
    when: { ...ON_ITS_OWN, SourceDBInstanceIdentifier: UNSET, SourceDBClusterIdentifier: UNSET },
    requires: { BackupRetentionPeriod: atLeast(7) },
  }),
  setting({
    id: 'RDS.12',
    title: 'Database clusters take IAM sign-ins',
    severity: 'medium',
    explanation: 'A token that lasts 15 minutes is of less use to a thief than a password is.',
    fix: 'Set EnableIAMDatabaseAuthentication to true. Passwords go on working.',
    of: CLUSTER,
    requires: [{ EnableIAMDatabaseAuthentication: true }, { WithExpressConfiguration: true }],
  }),
  setting({
    id: 'RDS.13',
    title: 'Database instances take minor upgrades by themselves',
    severity: 'high',
    explanation: "Minor versions carry the engine's security patches.",
    fix: 'Set AutoMinorVersionUpgrade to true. An upgrade restarts the database in its maintenance window.',
    of: INSTANCE,
    requires: { AutoMinorVersionUpgrade: true },
  }),
  setting({
    id: 'RDS.14',
    title: 'Aurora MySQL clusters can be backtracked',
    severity: 'medium',
    explanation: 'Backtracking undoes a bad write in minutes, where a restore takes a new cluster.',
    fix: 'Give a BacktrackWindow to a new cluster, or to a clone. It cannot be turned on later.',
    of: CLUSTER,
    when: { Engine: oneOf('aurora-mysql', 'aurora') },
    requires: { BacktrackWindow: atLeast(1) },
    edit: false,
  }),
  setting({
    id: 'RDS.15',
    title: 'Database clusters have instances in several zones',
    severity: 'medium',
    explanation: 'With a reader in another zone, a failover takes seconds and not the time to build an instance.',
    fix: 'Add an instance to the cluster in a second Availability Zone.',
    of: CLUSTER,
    requires: { MultiAZ: true },
    fault: 'it has no instance in a second zone',
    liveOnly: true,
  }),
  tellsOf('RDS.19', 'clusters', 'db-cluster', 'maintenance', 'failure'),
  tellsOf('RDS.20', 'instances', 'db-instance', 'maintenance', 'configuration change', 'failure'),
  tellsOf('RDS.21', 'parameter groups', 'db-parameter-group', 'configuration change'),
  tellsOf('RDS.22', 'database security groups', 'db-security-group', 'configuration change', 'failure'),
  setting({
    id: 'RDS.23',
    title: "Database instances do not use their engine's default port",
    severity: 'low',
    explanation: 'Scanners try the well-known port first, and learn the engine from it.',
    fix: 'Set another Port, and change the clients and the security group with it.',
    ...offPort('mysql', 3306),
    also: [
      offPort('db2', 50_000),
      offPort('mariadb', 3306),
      offPort('oracle', 1521),
      offPort('postgres', 5432),
      offPort('sqlserver', 1433),
    ],
    fault: "it listens on its engine's default port",
  }),
  setting({
    id: 'RDS.24',
    title: 'Database clusters have an administrator name of their own',
    severity: 'medium',
    explanation: 'With the usual name, only the password is left to guess.',
    fix: 'Give a new cluster another MasterUsername. It cannot be changed later.',
    of: CLUSTER,
    requires: NOT_THE_USUAL_NAME,
    fault: 'MasterUsername is a default one',
  }),
  setting({
    id: 'RDS.25',
    title: 'Database instances have an administrator name of their own',
    severity: 'medium',
    explanation: 'With the usual name, only the password is left to guess.',
    fix: 'Give a new instance another MasterUsername. It cannot be changed later.',
    of: INSTANCE,
    when: ON_ITS_OWN,
    requires: NOT_THE_USUAL_NAME,
    fault: 'MasterUsername is a default one',
  }),
  setting({
    id: 'RDS.27',
    title: 'Database clusters are encrypted at rest',
    severity: 'medium',
    explanation: 'Its backups, replicas and snapshots are only as well protected as the cluster is.',
    fix: 'Set StorageEncrypted to true for a new cluster. Restore an existing one from a snapshot, with a KMS key.',
    of: CLUSTER,
    requires: [{ StorageEncrypted: true }, { StorageEncryptionType: oneOf('sse-rds', 'sse-kms') }],
  }),
  setting({
    id: 'RDS.34',
    title: 'Aurora MySQL clusters send their audit log to CloudWatch',
    severity: 'medium',
    explanation: WHY_EXPORT,
    fix: 'Add audit to EnableCloudwatchLogsExports.',
    of: CLUSTER,
    when: { Engine: oneOf('aurora-mysql', 'aurora'), EngineMode: noneOf('serverless') },
    requires: { EnableCloudwatchLogsExports: includes('audit') },
  }),
  setting({
    id: 'RDS.35',
    title: 'Database clusters take minor upgrades by themselves',
    severity: 'medium',
    explanation: "Minor versions carry the engine's security patches.",
    fix: 'Set AutoMinorVersionUpgrade to true. An upgrade restarts the cluster in its maintenance window.',
    of: CLUSTER,
    requires: { AutoMinorVersionUpgrade: true },
  }),
  exportsLogs('RDS.36', 'PostgreSQL', 'postgres', 'postgresql'),
  setting({
    id: 'RDS.37',
    title: 'Aurora PostgreSQL clusters send their log to CloudWatch',
    severity: 'medium',
    explanation: WHY_EXPORT,
    fix: 'Add postgresql to EnableCloudwatchLogsExports.',
    of: CLUSTER,
    when: { Engine: 'aurora-postgresql' },
    requires: { EnableCloudwatchLogsExports: includes('postgresql') },
  }),
  exportsLogs('RDS.40', 'SQL Server', 'sqlserver', 'agent', 'error'),
  exportsLogs('RDS.42', 'MariaDB', 'mariadb', 'audit', 'error'),
  setting({
    id: 'RDS.43',
    title: 'Database proxies require TLS',
    severity: 'medium',
    explanation: 'A client that does not ask for TLS sends its queries and their results in the clear.',
    fix: 'Set RequireTLS to true, once every client uses it.',
    of: { type: 'AWS::RDS::DBProxy' },
    requires: { RequireTLS: true },
  }),
  setting({
    id: 'RDS.50',
    title: 'Database clusters keep a week of backups',
    severity: 'medium',
    explanation: 'Damage that is noticed after a weekend can be undone only if the backups go back that far.',
    fix: 'Set BackupRetentionPeriod to 7 or more.',
    of: CLUSTER,
    requires: { BackupRetentionPeriod: atLeast(7) },
  }),
];
