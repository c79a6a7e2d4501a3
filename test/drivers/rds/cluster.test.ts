import { RDS } from '@aws-sdk/client-rds';
import { expect, it } from 'vitest';
import { touchedBy } from '../../../lib/drivers/events.ts';
import { dbCluster } from '../../../lib/drivers/rds/cluster.ts';
import { dbInstance } from '../../../lib/drivers/rds/instance.ts';
import type { Properties } from '../../../lib/model/json.ts';
import { aResource } from '../../import/support.ts';
import { as, awsAs, uniqueName } from '../../support/aws.ts';
import { type Hand, ONLY_COMPARED, providerContract } from '../contract.ts';
import { eventOf } from '../fixtures.ts';
import { fromLive, fromTerraform } from '../imported.ts';
import { converged, differing, drifted } from '../lifecycle.ts';
import { arnOf, because, changesThrough, KEY, roleArn, TAGS, untagged } from './support.ts';

const modify = (hand: Hand, id: string, input: object) =>
  new RDS(hand).modifyDBCluster({ DBClusterIdentifier: id, ApplyImmediately: true, ...input });

const each = changesThrough(modify, { PerformanceInsightsEnabled: 'EnablePerformanceInsights' });

const createByHand = async (hand: Hand, desired: Properties) =>
  (await new RDS(hand).createDBCluster(desired as never)).DBCluster?.DBClusterIdentifier as string;

const anAurora = (more: Properties = {}): Properties => ({
  DBClusterIdentifier: uniqueName('orders'),
  Engine: 'aurora-postgresql',
  MasterUsername: 'shop',
  MasterUserPassword: 'never-to-be-sent',
  ...more,
});

providerContract(dbCluster, {
  examples: [
    {
      title: 'Aurora',
      desired: () => ({
        DBClusterIdentifier: uniqueName('Orders'),
        Engine: 'aurora-mysql',
        MasterUsername: 'shop',
        ManageMasterUserPassword: true,
        AssociatedRoles: [{ RoleArn: roleArn('import') }],
        AutoMinorVersionUpgrade: true,
        BacktrackWindow: 3600,
        BackupRetentionPeriod: 7,
        CopyTagsToSnapshot: true,
        DatabaseInsightsMode: 'advanced',
        DBClusterParameterGroupName: 'default.aurora-mysql8.0',
        DeletionProtection: true,
        Domain: 'd-1',
        DomainIAMRoleName: 'directory',
        EnableCloudwatchLogsExports: ['audit'],
        EnableGlobalWriteForwarding: false,
        EnableLocalWriteForwarding: false,
        EngineLifecycleSupport: 'open-source-rds-extended-support',
        MonitoringInterval: 60,
        MonitoringRoleArn: roleArn('monitoring'),
        NetworkType: 'IPV4',
        PerformanceInsightsEnabled: true,
        PerformanceInsightsRetentionPeriod: 465,
        Port: 3306,
        PreferredBackupWindow: '01:00-02:00',
        PreferredMaintenanceWindow: 'Sun:03:00-Sun:04:00',
        ServerlessV2ScalingConfiguration: { MinCapacity: 0.5, MaxCapacity: 8 },
        StorageType: 'aurora',
        Tags: TAGS,
        VpcSecurityGroupIds: ['sg-1'],
      }),
      createByHand,
      changes: [
        ...each({
          AutoMinorVersionUpgrade: false,
          BacktrackWindow: 0,
          BackupRetentionPeriod: 1,
          CopyTagsToSnapshot: false,
          DatabaseInsightsMode: 'standard',
          DeletionProtection: false,
          EnableIAMDatabaseAuthentication: true,
          MonitoringInterval: 0,
          MonitoringRoleArn: roleArn('other'),
          PerformanceInsightsEnabled: false,
          PerformanceInsightsRetentionPeriod: 7,
          PreferredBackupWindow: '05:00-06:00',
          ServerlessV2ScalingConfiguration: { MinCapacity: 0.5, MaxCapacity: 1 },
          VpcSecurityGroupIds: ['sg-open'],
        }),
        ...each(
          {
            DBClusterParameterGroupName: 'lenient',
            EnableGlobalWriteForwarding: true,
            EnableLocalWriteForwarding: true,
            EngineLifecycleSupport: 'open-source-rds-extended-support-disabled',
            NetworkType: 'DUAL',
            Port: 3307,
            PreferredMaintenanceWindow: 'mon:03:00-mon:04:00',
            StorageType: 'aurora-iopt1',
          },
          { asks: true },
        ),
        {
          differs: ['Domain', 'DomainIAMRoleName'],
          asks: true,
          change: (hand, id) => modify(hand, id, { Domain: 'd-2', DomainIAMRoleName: 'other' }),
        },
        {
          differs: 'EnableCloudwatchLogsExports',
          change: (hand, id) => modify(hand, id, { CloudwatchLogsExportConfiguration: { DisableLogTypes: ['audit'] } }),
        },
        {
          differs: 'EnableHttpEndpoint',
          change: (hand, id) => new RDS(hand).enableHttpEndpoint({ ResourceArn: arnOf('cluster', id) }),
        },
        {
          differs: 'AssociatedRoles',
          change: (hand, DBClusterIdentifier) =>
            new RDS(hand).removeRoleFromDBCluster({ DBClusterIdentifier, RoleArn: roleArn('import') }),
        },
        untagged('cluster'),
      ],
    },
    {
      title: 'Multi-AZ',
      desired: () => ({
        DBClusterIdentifier: uniqueName('orders'),
        Engine: 'postgres',
        EngineVersion: '16.4',
        MasterUsername: 'shop',
        ManageMasterUserPassword: true,
        AutoMinorVersionUpgrade: false,
        AllocatedStorage: 100,
        DBClusterInstanceClass: 'db.m6gd.large',
        Iops: 3000,
        StorageType: 'io2',
        Tags: TAGS,
      }),
      createByHand,
      changes: [
        ...each({ DBClusterInstanceClass: 'db.m6gd.xlarge', Iops: 4000 }, { asks: true }),
        {
          differs: ['AllocatedStorage', 'EngineVersion'],
          how: 'while they are pending',
          asks: true,
          change: (hand, id) =>
            modify(hand, id, { AllocatedStorage: 200, EngineVersion: '16.8', ApplyImmediately: false }),
        },
      ],
    },
    {
      title: 'Aurora Serverless in its first version',
      desired: () => anAurora({ EngineMode: 'serverless', ScalingConfiguration: { MinCapacity: 2, MaxCapacity: 8 } }),
      createByHand,
      changes: each({ ScalingConfiguration: { MinCapacity: 2, MaxCapacity: 4 } }),
    },
    {
      title: 'a replica',
      desired: () => anAurora(),
      createByHand: (hand, desired) =>
        createByHand(hand, {
          ...desired,
          EnableVPCNetworking: true,
          EnableInternetAccessGateway: false,
          ReplicationSourceIdentifier: arnOf('db', 'source'),
        }),
      changes: [
        {
          differs: ['PerformanceInsightsEnabled', 'PerformanceInsightsKmsKeyId'],
          undeclared: true,
          asks: true,
          change: (hand, id) => modify(hand, id, { EnablePerformanceInsights: true, PerformanceInsightsKMSKeyId: KEY }),
        },
        {
          differs: 'ReplicationSourceIdentifier',
          ...ONLY_COMPARED,
          change: (hand, DBClusterIdentifier) => new RDS(hand).promoteReadReplicaDBCluster({ DBClusterIdentifier }),
        },
        {
          differs: ['ManageMasterUserPassword', 'MasterUserSecret'],
          ...ONLY_COMPARED,
          change: (hand, id) => modify(hand, id, { ManageMasterUserPassword: true, MasterUserSecretKmsKeyId: KEY }),
        },
        {
          differs: 'GlobalClusterIdentifier',
          how: 'joined',
          ...ONLY_COMPARED,
          change: (hand, id) =>
            new RDS(hand).createGlobalCluster({
              GlobalClusterIdentifier: id,
              SourceDBClusterIdentifier: arnOf('cluster', id),
            }),
        },
        {
          differs: 'GlobalClusterIdentifier',
          how: 'left',
          ...ONLY_COMPARED,
          change: (hand, id) =>
            new RDS(hand).removeFromGlobalCluster({
              GlobalClusterIdentifier: id,
              DbClusterIdentifier: arnOf('cluster', id),
            }),
        },
        {
          differs: ['EnableInternetAccessGateway', 'EnableVPCNetworking', 'EnableIAMDatabaseAuthentication'],
          ...ONLY_COMPARED,
          noEvent: "the local trail's model of the call lacks the first two, so the next test tries the event",
          change: (hand, id) =>
            modify(hand, id, {
              EnableInternetAccessGateway: true,
              EnableVPCNetworking: false,
              EnableIAMDatabaseAuthentication: true,
              MasterUserAuthenticationType: 'iam-db-auth',
            }),
        },
      ],
    },
  ],
  noAttribute: {
    ...because('the emulator does not give it', 'StorageEncryptionType StorageThroughput'),
    'MasterUserSecret.SecretArn': 'only a cluster whose password RDS manages has it',
  },
});

it('puts a move out of the VPC down to the call that makes it', () => {
  const sent = { dBClusterIdentifier: 'orders', enableInternetAccessGateway: true, enableVPCNetworking: false };
  expect(touchedBy(eventOf('rds', 'ModifyDBCluster', sent), dbCluster.type)).toEqual([
    'EnableInternetAccessGateway',
    'EnableVPCNetworking',
  ]);
});

it("leaves a cluster's settings out of its members' drift, and says so", async () => {
  const hand = as(uniqueName('alice'));
  const DBClusterIdentifier = await createByHand(hand, {
    DBClusterIdentifier: uniqueName('orders'),
    Engine: 'aurora-mysql',
  });
  const desired = { DBClusterIdentifier, Engine: 'aurora-mysql', DBInstanceClass: 'db.serverless', Port: '1150' };
  const id = uniqueName('writer');
  await new RDS(hand).createDBInstance({ ...desired, DBInstanceIdentifier: id, Port: undefined });

  const found = await drifted(dbInstance, awsAs(uniqueName('setpoint')), { id, desired });

  expect(found).toEqual({ action: 'none', changes: [], notChecked: ['Port'] });
});

it('does not bring forward what is pending for a member', async () => {
  const [hand, id, member] = [as(uniqueName('alice')), uniqueName('orders'), uniqueName('writer')];
  const [rds, desired] = [new RDS(hand), { DBClusterIdentifier: id, Engine: 'aurora-mysql' }];
  await createByHand(hand, { ...desired, EnableIAMDatabaseAuthentication: true });
  await rds.createDBInstance({ ...desired, DBInstanceIdentifier: member, DBInstanceClass: 'db.r6g.large' });
  await rds.modifyDBInstance({ DBInstanceIdentifier: member, DBInstanceClass: 'db.r6g.xlarge' });

  await converged(dbCluster, awsAs(uniqueName('setpoint')), { id, desired });

  const { DBClusters } = await rds.describeDBClusters({ DBClusterIdentifier: id });
  expect(DBClusters?.[0]?.PendingModifiedValues).toEqual({ IAMDatabaseAuthenticationEnabled: false });
});

const aurora = (EngineVersion: string) => ({ Engine: 'aurora-mysql', AutoMinorVersionUpgrade: true, EngineVersion });

it.each<[string, Properties, Properties, string[]]>([
  ['a minor upgrade', aurora('8.0.mysql_aurora.3.08.2'), aurora('8.0.mysql_aurora.3.10.3'), []],
  ['a major upgrade', aurora('5.7.mysql_aurora.2.12.5'), aurora('8.0.mysql_aurora.3.10.3'), ['EngineVersion']],
  ['the zones that RDS adds', { AvailabilityZones: ['b', 'a'] }, { AvailabilityZones: ['a', 'b', 'c'] }, []],
  ['a zone that it lacks', { AvailabilityZones: ['d'] }, { AvailabilityZones: ['a', 'b', 'c'] }, ['AvailabilityZones']],
  ['a way in from the internet', {}, { EnableInternetAccessGateway: true }, ['EnableInternetAccessGateway']],
  [
    'an express cluster',
    { WithExpressConfiguration: true },
    { EnableInternetAccessGateway: true, EnableIAMDatabaseAuthentication: true },
    [],
  ],
])('compares %s', (_, desired, live, differs) => {
  expect(differing(dbCluster, desired, live)).toEqual(differs);
});

it('is imported with its members, from Terraform and from live', async () => {
  const [hand, id, member] = [as(uniqueName('alice')), uniqueName('orders'), uniqueName('writer')];
  const ServerlessV2ScalingConfiguration = { MinCapacity: 0.5, MaxCapacity: 8 };
  const shared = { DBClusterIdentifier: id, Engine: 'aurora-mysql' };
  await createByHand(hand, { ...shared, DeletionProtection: true, ServerlessV2ScalingConfiguration });
  await new RDS(hand).addRoleToDBCluster({ DBClusterIdentifier: id, RoleArn: roleArn('in'), FeatureName: 's3Import' });
  await new RDS(hand).createDBInstance({ ...shared, DBInstanceIdentifier: member, DBInstanceClass: 'db.serverless' });
  const cluster = aResource('aws_rds_cluster.orders', {
    id,
    cluster_identifier: id,
    engine: 'aurora-mysql',
    engine_mode: 'provisioned',
    master_password: 'hidden',
    allocated_storage: 7,
    iops: 0,
    storage_type: '',
    backtrack_window: 0,
    deletion_protection: true,
    iam_roles: [],
    global_cluster_identifier: '',
    enable_http_endpoint: false,
    scaling_configuration: [],
    availability_zones: ['us-east-1a', 'us-east-1b'],
    serverlessv2_scaling_configuration: [{ min_capacity: 0.5, max_capacity: 8, seconds_until_auto_pause: 0 }],
  });
  const role = { db_cluster_identifier: id, role_arn: roleArn('in'), feature_name: 's3Import' };
  const writer = aResource('aws_rds_cluster_instance.writer', {
    id: member,
    identifier: member,
    cluster_identifier: id,
    engine: 'aurora-mysql',
    engine_version: '1.0',
    instance_class: 'db.serverless',
    publicly_accessible: false,
    promotion_tier: 1,
    port: 1,
  });

  const declared = { DeletionProtection: true, ServerlessV2ScalingConfiguration };
  const fromState = await fromTerraform(dbCluster, id, cluster, aResource('aws_rds_cluster_role_association.in', role));
  expect(fromState).toMatchObject(declared);
  expect(JSON.stringify(fromState)).not.toContain('hidden');
  expect(await fromLive(dbCluster, id)).toMatchObject(declared);
  for (const desired of [await fromTerraform(dbInstance, member, writer), await fromLive(dbInstance, member)]) {
    expect(desired).toMatchObject({ ...shared, DBInstanceClass: 'db.serverless', PubliclyAccessible: false });
    expect(desired).not.toHaveProperty('EngineVersion');
  }
});
