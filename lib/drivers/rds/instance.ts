import type { DBInstance, RDS } from '@aws-sdk/client-rds';
import { tolerate } from '../../aws/errors.ts';
import { asInput } from '../../aws/inputs.ts';
import { allPages } from '../../aws/paging.ts';
import { schemaOf } from '../../catalog/schemas.ts';
import { KNOWN_AFTER_APPLY } from '../../model/definition.ts';
import type { Properties } from '../../model/json.ts';
import { NO_SCHEMA, type PropertyRule, type PropertyRules, type Sides } from '../../model/rules.ts';
import type { Update } from '../../model/update.ts';
import { asProperties, asText, isOn } from '../../model/values.ts';
import { withDeclaredAliases } from '../cloud-control/key-aliases.ts';
import { entry } from '../shared/kind.ts';
import { ONLY_COMPARED } from '../shared/only-compared.ts';
import { EVERYTHING, type Provider } from '../shared/provider.ts';
import { each, type Facet } from '../table/facet.ts';
import { table } from '../table/table.ts';
import { nameIn, namesAt, tagsOn } from './api.ts';
import { hasSwitchedOver, SWITCHED_OVER, SWITCHOVER_MEMBERS } from './blue-green.ts';
import * as database from './database.ts';
import { ENGINE_VERSION } from './engine-version.ts';
import { type Modifiable, modify, modifyOrQueue } from './modify.ts';

const TYPE = 'AWS::RDS::DBInstance';

/** A member of a cluster shows these, but they are set and checked on the cluster. */
const OF_THE_CLUSTER = Object.keys(
  each(`AllocatedStorage BackupRetentionPeriod CopyTagsToSnapshot DatabaseInsightsMode DBName DeletionProtection
    EnableCloudwatchLogsExports EnableIAMDatabaseAuthentication EngineLifecycleSupport EngineVersion
    ManageMasterUserPassword MasterUsername MultiAZ NetworkType Port PreferredBackupWindow StorageType
    VPCSecurityGroups`),
);

const ownSettings = (live: Properties): Properties =>
  Object.fromEntries(
    Object.entries(live).filter(([name]) => !(live.DBClusterIdentifier && OF_THE_CLUSTER.includes(name))),
  );

const unreadOnMembers = (rules: PropertyRules): PropertyRules =>
  Object.fromEntries(
    Object.entries(rules).map(([name, rule]) => [
      name,
      OF_THE_CLUSTER.includes(name) ? { ...rule, unreadWhenAbsent: true } : rule,
    ]),
  );

/** Unless it is told otherwise, RDS makes an instance public in the default subnet group, and private in any other. */
function isPublicByDefault({ desired, live }: Sides, baseline?: Properties): boolean {
  const isMember = desired.DBClusterIdentifier || live.DBClusterIdentifier;
  // A move to another group by hand leaves it as public as it was, and is drift of its own.
  const first = baseline?.DBSubnetGroupName ?? live.DBSubnetGroupName ?? 'default';
  const group = desired.DBSubnetGroupName ?? (isMember ? '' : first);
  return asText(group).toLowerCase() === 'default';
}

const isWhereItsSourceIs = (desired: Properties): boolean =>
  desired.SourceDBInstanceIdentifier !== undefined && desired.DBSubnetGroupName === undefined;

const adjust = (sides: Sides, baseline?: Properties): Sides => ({
  desired: { ...(!isPublicByDefault(sides, baseline) && { PubliclyAccessible: false }), ...sides.desired },
  live: ownSettings(sides.live),
});

const hasAutoscaled = ({ desired, live }: Sides): boolean =>
  Number(live.AllocatedStorage) > Number(desired.AllocatedStorage) &&
  Number(live.AllocatedStorage) <= Number(live.MaxAllocatedStorage);

/** A volume that grows gets more IOPS and throughput with it. */
const GROWS_WITH_STORAGE: PropertyRule = {
  owned: (declared, read, sides) => Number(read) > Number(declared) && hasAutoscaled(sides),
};

/** Below this size, a gp3 volume's IOPS and throughput are fixed, and RDS refuses a call that names them. */
const tunableFromGiB = (engine: string): number =>
  engine.includes('sqlserver') ? 0 : engine.includes('oracle') ? 200 : 400;

/** RDS wants a provisioned volume's size and speed in the same call, whichever of them changes. */
function storageInput({ changed, target, desired }: Update): Properties {
  if (!['AllocatedStorage', 'Iops', 'StorageThroughput', 'StorageType'].some((name) => changed.has(name))) return {};
  const { AllocatedStorage, StorageType, Engine } = target;
  const isTunable = StorageType === 'gp3' && Number(AllocatedStorage) >= tunableFromGiB(asText(Engine));
  const speed = changed.has('StorageType') ? desired : target;
  return {
    AllocatedStorage,
    Iops: isTunable || asText(StorageType).startsWith('io') ? speed.Iops : undefined,
    StorageThroughput: isTunable ? speed.StorageThroughput : undefined,
  };
}

const describe = async (rds: RDS, DBInstanceIdentifier: string): Promise<DBInstance | undefined> =>
  (await tolerate('DBInstanceNotFoundFault', rds.describeDBInstances({ DBInstanceIdentifier })))?.DBInstances?.[0];

/** The instance as it will be once its queue is applied. */
function spelled(found: DBInstance): Properties {
  const { Endpoint, DBInstanceAutomatedBackupsReplications: [replication] = [] } = found;
  const { FQDN, OU, AuthSecretArn, DnsIps } = database.domainOf(found);
  const settings = asProperties({
    ...found,
    ...database.sharedProperties(found),
    AutomaticBackupReplicationRegion: replication?.DBInstanceAutomatedBackupsArn?.split(':')[3] ?? '',
    DBParameterGroupName: found.DBParameterGroups?.[0]?.DBParameterGroupName,
    DBSubnetGroupName: found.DBSubnetGroup?.DBSubnetGroupName,
    DomainAuthSecretArn: AuthSecretArn,
    DomainDnsIps: DnsIps,
    DomainFqdn: FQDN,
    DomainOu: OU,
    EnablePerformanceInsights: found.PerformanceInsightsEnabled,
    Endpoint: Endpoint && { ...Endpoint, Port: asText(Endpoint.Port) },
    OptionGroupName: found.OptionGroupMemberships?.find(database.isStaying)?.OptionGroupName,
    Port: found.DbInstancePort || Endpoint?.Port,
    SourceDBClusterIdentifier: found.ReadReplicaSourceDBClusterIdentifier ?? '',
    SourceDBInstanceIdentifier: found.ReadReplicaSourceDBInstanceIdentifier ?? '',
    StorageOperationPercentProgress: undefined,
    VPCSecurityGroups: database.securityGroupsOf(found),
    ...database.queueOf(found),
  });
  const { AllocatedStorage, Port } = settings;
  return ownSettings({ ...settings, AllocatedStorage: asText(AllocatedStorage), Port: Port && asText(Port) });
}

const DOMAIN = ['Domain', 'DomainAuthSecretArn', 'DomainDnsIps', 'DomainFqdn', 'DomainIAMRoleName', 'DomainOu'];

const INSTANCE: Modifiable = {
  arn: 'DBInstanceArn',
  status: 'DBInstanceStatus',
  parameters: { Port: 'DBPortNumber', VPCSecurityGroups: 'VpcSecurityGroupIds' },
  shownInQueue: Object.keys(
    each(`AllocatedStorage BackupRetentionPeriod CACertificateIdentifier DBInstanceClass DedicatedLogVolume
      EnableIAMDatabaseAuthentication Engine EngineVersion Iops LicenseModel MultiAZ OptionGroupName ProcessorFeatures
      StorageThroughput StorageType ${DOMAIN.join(' ')}`),
  ),
  async queued(rds, id) {
    const found = (await describe(rds, id)) ?? {};
    const waits = (members: { Status?: string }[] = []): boolean =>
      members.some(({ Status }) => Status?.startsWith('pending-maintenance'));
    return [
      ...Object.keys(database.queueOf(found)),
      ...(waits(found.OptionGroupMemberships) ? ['OptionGroupName'] : []),
      ...(waits(found.DomainMemberships) ? ['Domain'] : []),
    ];
  },
  send: (rds, id, input) => rds.modifyDBInstance(asInput({ DBInstanceIdentifier: id, ...input })),
};

const RESTARTS: PropertyRule = { filled: true, harm: () => 'it restarts the database' };

const SOURCE: PropertyRule = {
  writeOnly: undefined,
  unreadWhenAbsent: true,
  createOnly: true,
  canonical: (source) => nameIn(asText(source)),
};

const changeable: Facet<RDS>[] = [
  {
    properties: unreadOnMembers({
      ...database.AT_ONCE,
      DBParameterGroupName: database.PARAMETER_GROUP,
      EnablePerformanceInsights: database.INSIGHTS,
      MaxAllocatedStorage: {
        // To set the limit to the size is how autoscaling is turned off.
        whenAbsent: 0,
        readsAs: (declared, read, { sides }) => !read && Number(declared) === Number(sides?.live.AllocatedStorage),
      },
      PerformanceInsightsKMSKeyId: database.OF_INSIGHTS,
      PromotionTier: { filled: true },
      PubliclyAccessible: {
        filled: true,
        guarded: true,
        harm: database.harmWhen(true, 'it makes the database public'),
      },
      VPCSecurityGroups: { filled: true },
    }),
    actions: ['ModifyDBInstance', 'iam:PassRole', 'kms:CreateGrant', 'kms:Decrypt', 'kms:GenerateDataKey'],
    write: (rds, at) =>
      modify(INSTANCE, rds, at, {
        ...database.atOnceInput(at, 'EnablePerformanceInsights', 'PerformanceInsightsKMSKeyId'),
        ...(at.changed.has('MaxAllocatedStorage') && {
          MaxAllocatedStorage: at.target.MaxAllocatedStorage ?? Number(at.target.AllocatedStorage),
        }),
      }),
  },
  {
    properties: unreadOnMembers({
      ...database.QUEUED,
      ...each('DBInstanceClass DedicatedLogVolume Engine ReplicaMode', RESTARTS),
      CACertificateIdentifier: { ...RESTARTS, filledLater: true },
      LicenseModel: { ...RESTARTS, movesWith: ['Engine'] },
      ProcessorFeatures: { ...RESTARTS, movesWith: ['DBInstanceClass', 'UseDefaultProcessorFeatures'] },
      ...each('DomainAuthSecretArn DomainDnsIps DomainFqdn DomainOu', RESTARTS),
      AllocatedStorage: { ...database.QUEUED.AllocatedStorage, ...GROWS_WITH_STORAGE },
      ...each('Iops StorageThroughput', { ...database.QUEUED.Iops, ...GROWS_WITH_STORAGE }),
      EngineVersion: ENGINE_VERSION,
      MultiAZ: { filled: true, harm: () => 'it adds or removes the standby, and can slow the database meanwhile' },
      OptionGroupName: {
        ...database.FOLLOWS_THE_ENGINE,
        filled: true,
        harm: () => 'some options restart the database',
      },
    }),
    actions: ['ModifyDBInstance', 'DescribePendingMaintenanceActions'],
    write: (rds, at) =>
      modifyOrQueue(INSTANCE, rds, at, {
        ...at.values,
        ...storageInput(at),
        ...database.together(at, ...DOMAIN),
        ...database.upgradeInput(at),
        ...(at.changed.has('CACertificateIdentifier') && {
          CertificateRotationRestart: at.desired.CertificateRotationRestart,
        }),
      }),
  },
];

const compared: Facet<RDS> = {
  properties: {
    ...each('AdditionalStorageVolumes TdeCredentialArn', ONLY_COMPARED),
    // CloudFormation replaces an instance for this, but RDS moves it to another VPC in place.
    DBSubnetGroupName: { ...ONLY_COMPARED, filled: true, createOnly: false },
    'AdditionalStorageVolumes.AllocatedStorage': {
      readsAs: (declared, read, { holder }) =>
        Number(read) > Number(declared) && Number(read) <= Number(holder?.MaxAllocatedStorage),
    },
  },
};

/** What Terraform calls the settings that are an instance's own, in a cluster or not. */
const OWN_FIELDS = {
  DBInstanceIdentifier: 'identifier',
  AutoMinorVersionUpgrade: 'auto_minor_version_upgrade',
  AvailabilityZone: 'availability_zone',
  CACertificateIdentifier: 'ca_cert_identifier',
  DBInstanceClass: 'instance_class',
  EnablePerformanceInsights: 'performance_insights_enabled',
  Engine: 'engine',
  MonitoringInterval: 'monitoring_interval',
  MonitoringRoleArn: 'monitoring_role_arn',
  PerformanceInsightsKMSKeyId: 'performance_insights_kms_key_id',
  PerformanceInsightsRetentionPeriod: 'performance_insights_retention_period',
  PubliclyAccessible: 'publicly_accessible',
  Tags: 'tags',
};

/** RDS adds these to a cluster by itself: the replicas of Aurora's autoscaling, and all of a Multi-AZ cluster. */
const isMadeByRds = ({ DBInstanceIdentifier = '', DBClusterIdentifier, Engine = '' }: DBInstance): boolean =>
  Boolean(DBClusterIdentifier) &&
  (DBInstanceIdentifier.startsWith('application-autoscaling-') || !Engine.startsWith('aurora'));

/** It holds data, so it is guarded and healed only. */
export const dbInstance: Provider = table<RDS>({
  ...database.DATABASE,
  type: TYPE,
  goneOn: 'DBInstanceNotFoundFault',
  name: { property: 'DBInstanceIdentifier', maxLength: 63, lowerCase: true },
  createdIn: 'InstanceCreateTime',
  extras: [SWITCHED_OVER, database.BACKED_UP_BY_AWS],
  adjust: (sides, _claims, baseline) => database.withoutBackupPlan(adjust(sides, baseline)),
  implied: (desired) => ({
    PubliclyAccessible:
      desired.PubliclyAccessible ??
      (isWhereItsSourceIs(desired) ? KNOWN_AFTER_APPLY : isPublicByDefault({ desired, live: {} })),
  }),
  events: {
    idsIn: namesAt(
      'db',
      'requestParameters.dBInstanceIdentifier',
      'requestParameters.targetDBInstanceIdentifier',
      SWITCHOVER_MEMBERS,
    ),
    calls: {
      ModifyDBInstance: database.touchedByParameters([...changeable, compared, database.PASSWORD], INSTANCE.parameters),
      PromoteReadReplica: ['BackupRetentionPeriod', 'SourceDBClusterIdentifier', 'SourceDBInstanceIdentifier'],
      StartDBInstance: [],
      StopDBInstance: [],
      SwitchoverBlueGreenDeployment: EVERYTHING,
    },
  },
  terraform: {
    aws_db_instance: {
      type: TYPE,
      lacks: `AdditionalStorageVolumes AutomaticBackupReplicationRegion DBClusterIdentifier DBSystemId
        ProcessorFeatures PromotionTier SourceDBClusterIdentifier TdeCredentialArn`,
      id: 'identifier',
      fields: {
        ...OWN_FIELDS,
        ...database.TERRAFORM_FIELDS,
        DBParameterGroupName: 'parameter_group_name',
        MasterUsername: 'username',
        PreferredBackupWindow: 'backup_window',
        PreferredMaintenanceWindow: 'maintenance_window',
        SourceDBInstanceIdentifier: 'replicate_source_db',
        VPCSecurityGroups: 'vpc_security_group_ids',
      },
    },
    aws_rds_cluster_instance: {
      type: TYPE,
      id: 'identifier',
      only: true,
      fields: {
        ...OWN_FIELDS,
        DBClusterIdentifier: 'cluster_identifier',
        DBParameterGroupName: 'db_parameter_group_name',
        DBSubnetGroupName: 'db_subnet_group_name',
        PreferredMaintenanceWindow: 'preferred_maintenance_window',
        PromotionTier: 'promotion_tier',
      },
    },
    aws_db_instance_role_association: {
      of: TYPE,
      owner: 'db_instance_identifier',
      fields: { AssociatedRoles: database.TERRAFORM_ROLE },
    },
  },

  reads: ['DescribeDBInstances', ...database.READS],
  async describe(rds, at) {
    const found = await describe(rds, at.id);
    const isHeir = await hasSwitchedOver(rds, 'db', at.id, found?.InstanceCreateTime);
    const live = found && { ...spelled(found), ...(isHeir && { [SWITCHED_OVER]: true }) };
    return live && withDeclaredAliases(at.aws, schemaOf(TYPE) ?? NO_SCHEMA, at, live);
  },
  facets: [
    {
      properties: unreadOnMembers({
        ...each('BackupTarget CharacterSetName CustomIAMInstanceProfile DBClusterIdentifier DBName', { filled: true }),
        ...each('DBInstanceIdentifier DBSystemId KmsKeyId MasterUsername', { filled: true }),
        ...each('NcharCharacterSetName StorageEncrypted Timezone', { filled: true }),
        ...each('SourceDBClusterIdentifier SourceDBInstanceIdentifier', SOURCE),
        // A failover moves it to its standby's zone.
        AvailabilityZone: { filled: true, createOnly: true, owned: (_declared, _read, { live }) => isOn(live.MultiAZ) },
      }),
    },
    {
      // These say how to create or change it, and leave no trace in its own region.
      properties: each(
        `AllowMajorVersionUpgrade ApplyImmediately AutomaticBackupReplicationKmsKeyId
        AutomaticBackupReplicationRetentionPeriod CertificateRotationRestart DBClusterSnapshotIdentifier DBSecurityGroups
        DBSnapshotIdentifier DeleteAutomatedBackups MasterUserAuthenticationType RestoreTime
        SourceDBInstanceAutomatedBackupsArn SourceDbiResourceId SourceRegion TdeCredentialPassword
        UseDefaultProcessorFeatures UseLatestRestorableTime`,
        { writeOnly: true },
      ),
    },
    { ...database.PASSWORD, properties: unreadOnMembers(database.PASSWORD.properties) },
    compared,
    // The call that starts it is made in the other region.
    { properties: { AutomaticBackupReplicationRegion: { ...ONLY_COMPARED, unreadWhenAbsent: true } } },
    // Tags come first, because a stopped or busy instance takes nothing else.
    tagsOn('DBInstanceArn'),
    database.rolesFacet('DBInstance', (rds, DBInstanceIdentifier, role, isAdded) =>
      isAdded
        ? rds.addRoleToDBInstance(asInput({ DBInstanceIdentifier, ...role }))
        : rds.removeRoleFromDBInstance(asInput({ DBInstanceIdentifier, ...role })),
    ),
    ...changeable,
  ],

  find: async (rds, { desired: { DBInstanceIdentifier: name } }) =>
    name ? (await describe(rds, nameIn(asText(name))))?.DBInstanceIdentifier : undefined,
  create: {
    calls: [
      'CreateDBInstance',
      'CreateDBInstanceReadReplica',
      'RestoreDBInstanceFromDBSnapshot',
      'RestoreDBInstanceFromS3',
      'RestoreDBInstanceToPointInTime',
    ],
  },
  delete: { calls: ['DeleteDBInstance'] },
  list: {
    async run(rds) {
      const instances = await allPages(
        (Marker?: string) => rds.describeDBInstances({ Marker }),
        (page) => [page.DBInstances, page.Marker],
      );
      return instances.filter(database.isOfRds).map((found) => {
        const { DBInstanceIdentifier: name, InstanceCreateTime: created } = found;
        return entry(name, { name, created, isDefault: isMadeByRds(found) });
      });
    },
  },
});
