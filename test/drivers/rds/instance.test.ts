import { RDS } from '@aws-sdk/client-rds';
import { describe, expect, it } from 'vitest';
import { touchedBy } from '../../../lib/drivers/events.ts';
import { dbInstance } from '../../../lib/drivers/rds/instance.ts';
import { affectedResources, compare } from '../../../lib/index.ts';
import type { Properties } from '../../../lib/model/json.ts';
import { aResource, sensitive } from '../../import/support.ts';
import { ACCOUNT, as, awsAs, controls, REGION, uniqueName } from '../../support/aws.ts';
import type { Stub } from '../../support/stub.ts';
import { type Hand, ONLY_COMPARED, providerContract } from '../contract.ts';
import { eventOf } from '../fixtures.ts';
import { fromLive, fromTerraform } from '../imported.ts';
import { awsThrough, converged, differing, drifted, noWaiting } from '../lifecycle.ts';
import { without } from '../undeclared.ts';
import { answering, arnOf, because, changesThrough, KEY, roleArn, TAGS, untagged } from './support.ts';

const modify = (hand: Hand, id: string, input: object) =>
  new RDS(hand).modifyDBInstance({ DBInstanceIdentifier: id, ApplyImmediately: true, ...input });

const each = changesThrough(modify, { Port: 'DBPortNumber', VPCSecurityGroups: 'VpcSecurityGroupIds' });

async function createByHand(hand: Hand, { VPCSecurityGroups, ...desired }: Properties) {
  const input = { ...desired, VpcSecurityGroupIds: VPCSecurityGroups } as never;
  return (await new RDS(hand).createDBInstance(input)).DBInstance?.DBInstanceIdentifier as string;
}

const aDatabase = (more: Properties = {}): Properties => ({
  DBInstanceIdentifier: uniqueName('Orders'),
  Engine: 'postgres',
  EngineVersion: '16.4',
  DBInstanceClass: 'db.m5.large',
  DBSubnetGroupName: 'private',
  AllocatedStorage: '400',
  BackupRetentionPeriod: 7,
  DeletionProtection: true,
  MasterUsername: 'shop',
  MasterUserPassword: 'never-to-be-sent',
  ...more,
});

const selfManaged = (name: string, subnet: number) => ({
  DomainAuthSecretArn: `arn:aws:secretsmanager:${REGION}:${ACCOUNT}:secret:${name}-AbCdEf`,
  DomainDnsIps: [`10.0.${subnet}.2`, `10.0.${subnet}.3`],
  DomainFqdn: `${name}.example.com`,
  DomainOu: `OU=databases,DC=${name},DC=example,DC=com`,
});

providerContract(dbInstance, {
  examples: [
    {
      desired: () =>
        aDatabase({
          AutoMinorVersionUpgrade: false,
          CACertificateIdentifier: 'rds-ca-rsa2048-g1',
          CopyTagsToSnapshot: true,
          DatabaseInsightsMode: 'advanced',
          DBParameterGroupName: 'default.postgres16',
          DedicatedLogVolume: false,
          Domain: 'd-1',
          DomainIAMRoleName: 'directory',
          EnableCloudwatchLogsExports: ['postgresql'],
          EnablePerformanceInsights: true,
          EngineLifecycleSupport: 'open-source-rds-extended-support',
          Iops: 12000,
          LicenseModel: 'postgresql-license',
          MaxAllocatedStorage: 450,
          MonitoringInterval: 60,
          MonitoringRoleArn: roleArn('monitoring'),
          MultiAZ: true,
          NetworkType: 'IPV4',
          OptionGroupName: 'default:postgres-16',
          PerformanceInsightsRetentionPeriod: 465,
          Port: '5432',
          PreferredBackupWindow: '01:00-02:00',
          PreferredMaintenanceWindow: 'Sun:03:00-Sun:04:00',
          ProcessorFeatures: [{ Name: 'coreCount', Value: '1' }],
          PromotionTier: 1,
          StorageThroughput: 500,
          StorageType: 'gp3',
          Tags: TAGS,
          VPCSecurityGroups: ['sg-1'],
        }),
      createByHand,
      changes: [
        ...each({
          AutoMinorVersionUpgrade: true,
          BackupRetentionPeriod: 1,
          CopyTagsToSnapshot: false,
          DatabaseInsightsMode: 'standard',
          DeletionProtection: false,
          EnableIAMDatabaseAuthentication: true,
          EnablePerformanceInsights: false,
          MaxAllocatedStorage: 400,
          MonitoringInterval: 0,
          MonitoringRoleArn: roleArn('other'),
          PerformanceInsightsRetentionPeriod: 7,
          PreferredBackupWindow: '05:00-06:00',
          PromotionTier: 2,
          PubliclyAccessible: true,
          VPCSecurityGroups: ['sg-1', 'sg-open'],
        }),
        ...each(
          {
            CACertificateIdentifier: 'rds-ca-ecc384-g1',
            DBInstanceClass: 'db.m5.xlarge',
            DBParameterGroupName: 'lenient',
            DedicatedLogVolume: true,
            EngineLifecycleSupport: 'open-source-rds-extended-support-disabled',
            Iops: 15000,
            LicenseModel: 'bring-your-own-license',
            MultiAZ: false,
            NetworkType: 'DUAL',
            OptionGroupName: 'other',
            Port: 5433,
            PreferredMaintenanceWindow: 'mon:03:00-mon:04:00',
            ProcessorFeatures: [{ Name: 'coreCount', Value: '2' }],
            StorageThroughput: 600,
            StorageType: 'io2',
          },
          { asks: true },
        ),
        ...each({ BackupRetentionPeriod: 0 }, { how: 'to none', asks: true }),
        ...each({ BackupRetentionPeriod: 30 }, { how: 'to more', asks: true }),
        // Once these are done, RDS cannot go back.
        ...Object.entries({ AllocatedStorage: 500, EngineVersion: '16.8' }).map(([differs, value]) => ({
          differs,
          how: 'while it is pending',
          asks: true as const,
          change: (hand, id) => modify(hand, id, { [differs]: value, ApplyImmediately: false }),
        })),
        {
          differs: ['Domain', 'DomainIAMRoleName'],
          asks: true,
          change: (hand, id) => modify(hand, id, { Domain: 'd-2', DomainIAMRoleName: 'other' }),
        },
        {
          differs: 'EnableCloudwatchLogsExports',
          change: (hand, id) =>
            modify(hand, id, {
              CloudwatchLogsExportConfiguration: { EnableLogTypes: ['upgrade'], DisableLogTypes: ['postgresql'] },
            }),
        },
        {
          differs: 'AssociatedRoles',
          change: (hand, DBInstanceIdentifier) =>
            new RDS(hand).addRoleToDBInstance({
              DBInstanceIdentifier,
              RoleArn: roleArn('out'),
              FeatureName: 's3Export',
            }),
        },
        untagged('db'),
      ],
    },
    {
      title: 'an Oracle replica',
      desired: () =>
        aDatabase({
          Engine: 'oracle-ee',
          ReplicaMode: 'mounted',
          Tags: TAGS,
        }),
      createByHand,
      changes: [
        ...each({ Engine: 'oracle-ee-cdb', ReplicaMode: 'open-read-only' }, { asks: true }),
        ...each({ MaxAllocatedStorage: 1000 }, { undeclared: true }),
        {
          differs: ['EnablePerformanceInsights', 'PerformanceInsightsKMSKeyId'],
          undeclared: true,
          asks: true,
          change: (hand, id) => modify(hand, id, { EnablePerformanceInsights: true, PerformanceInsightsKMSKeyId: KEY }),
        },
        ...each(
          {
            AdditionalStorageVolumes: [{ VolumeName: 'rdsdbdata2', StorageType: 'gp3', AllocatedStorage: 500 }],
            TdeCredentialArn: `arn:aws:cloudhsm:${REGION}:${ACCOUNT}:hapg-1`,
          },
          ONLY_COMPARED,
        ),
        {
          differs: ['ManageMasterUserPassword', 'MasterUserSecret'],
          ...ONLY_COMPARED,
          change: (hand, id) => modify(hand, id, { ManageMasterUserPassword: true, MasterUserSecretKmsKeyId: KEY }),
        },
        {
          differs: 'AutomaticBackupReplicationRegion',
          ...ONLY_COMPARED,
          noEvent: 'the call is made in the other region, so only a sweep finds it',
          change: (hand, id) =>
            new RDS({ ...hand, region: 'eu-west-1' }).startDBInstanceAutomatedBackupsReplication({
              SourceDBInstanceArn: arnOf('db', id),
            }),
        },
      ],
    },
    {
      title: 'SQL Server in a self-managed domain',
      desired: () => without(aDatabase({ Engine: 'sqlserver-se', ...selfManaged('corp', 1) }), ['DBSubnetGroupName']),
      createByHand,
      changes: [
        {
          differs: Object.keys(selfManaged('other', 2)),
          asks: true,
          change: (hand, id) => modify(hand, id, selfManaged('other', 2)),
        },
        ...each({ DBSubnetGroupName: 'elsewhere' }, ONLY_COMPARED),
      ],
    },
  ],
  noAttribute: {
    ...because('it moves by itself', 'LatestRestorableTime PercentProgress StorageOperationPercentProgress'),
    ...because(
      'only some instances have it',
      'AdditionalStorageVolumes.StorageOperationPercentProgress AdditionalStorageVolumes.StorageOperationStatus AutomaticRestartTime DBSystemId ListenerEndpoint ListenerEndpoint.Address ListenerEndpoint.HostedZoneId ListenerEndpoint.Port MasterUserSecret.SecretArn ResumeFullAutomationModeTime SecondaryAvailabilityZone StorageOperationStatus',
    ),
  },
});

async function aGuardedDatabase(more?: Properties, stub?: Stub) {
  const [hand, caller, desired] = [as(uniqueName('alice')), uniqueName('setpoint'), aDatabase(more)];
  const id = await createByHand(hand, desired);
  const aws = stub ? await awsThrough(stub, noWaiting) : awsAs(caller, noWaiting);
  return {
    id,
    rds: new RDS(hand),
    change: (input: object) => modify(hand, id, input),
    queue: (input: object) => modify(hand, id, { ...input, ApplyImmediately: false }),
    read: () => dbInstance.read(aws, { id, desired }),
    drift: async () => (await drifted(dbInstance, aws, { id, desired })).changes.map(({ path }) => path.join()),
    heal: (...kept: string[]) => converged(dbInstance, aws, { id, desired }, { keep: kept.map((name) => [name]) }),
    now: async () => (await new RDS(hand).describeDBInstances({ DBInstanceIdentifier: id })).DBInstances?.[0],
    writes: () => controls().calls({ caller, write: true }),
  };
}

describe('the queue of pending changes', () => {
  it('is left to wait when the database is made private again', async () => {
    const database = await aGuardedDatabase();
    await database.queue({ DBInstanceClass: 'db.m5.xlarge', PubliclyAccessible: true });
    expect(await database.drift()).toEqual(['PubliclyAccessible', 'DBInstanceClass']);

    await database.heal('DBInstanceClass');

    expect(await database.now()).toMatchObject({
      PubliclyAccessible: false,
      DBInstanceClass: 'db.m5.large',
      PendingModifiedValues: { DBInstanceClass: 'db.m5.xlarge' },
    });
  });

  it("takes a heal, once, that would otherwise bring someone else's change forward", async () => {
    const database = await aGuardedDatabase();
    await database.change({ BackupRetentionPeriod: 0 });
    await database.queue({ MultiAZ: true });

    await database.heal();
    await database.heal();

    expect(await database.now()).toMatchObject({
      MultiAZ: false,
      BackupRetentionPeriod: 0,
      PendingModifiedValues: { MultiAZ: true, BackupRetentionPeriod: 7 },
    });
    expect(await database.writes()).toHaveLength(1);
  });

  const anUpgradeIsDue = answering(
    'DescribePendingMaintenanceActions',
    () => `<PendingMaintenanceActions><ResourcePendingMaintenanceActions><PendingMaintenanceActionDetails>
      <PendingMaintenanceAction><Action>db-upgrade</Action><CurrentApplyDate>2027-01-03T03:00:00Z</CurrentApplyDate>
      </PendingMaintenanceAction></PendingMaintenanceActionDetails></ResourcePendingMaintenanceActions>
      </PendingMaintenanceActions>`,
  );

  it.each([
    ['the template says not to apply it immediately', { ApplyImmediately: false }, undefined],
    ['an upgrade is due', {}, anUpgradeIsDue],
  ])('takes a heal where %s', async (_, more, stub) => {
    const database = await aGuardedDatabase(more, stub);
    await database.change({ DBInstanceClass: 'db.m5.xlarge' });
    await database.heal();
    expect((await database.now())?.PendingModifiedValues).toEqual({ DBInstanceClass: 'db.m5.large' });
  });

  it('is not given a change that no read would show', async () => {
    const database = await aGuardedDatabase({ NetworkType: 'IPV4' });
    await database.change({ NetworkType: 'DUAL' });
    await database.queue({ MultiAZ: true });
    await expect(database.heal()).rejects.toThrow(/NetworkType .* would also apply what is pending: MultiAZ/);
    expect(await database.writes()).toEqual([]);
  });
});

describe('a heal', () => {
  async function sentFor(more: Properties, change: object) {
    const sent: object[] = [];
    const database = await aGuardedDatabase(more, ({ body }) => {
      const { Action, Version, DBInstanceIdentifier, ...rest } = Object.fromEntries(new URLSearchParams(body));
      if (Action === 'ModifyDBInstance') sent.push(rest);
      return undefined;
    });
    await database.change(change);
    await database.heal();
    return sent;
  }

  it('sends what differs, and never the password', async () => {
    expect(await sentFor({}, { DeletionProtection: false })).toEqual([{ DeletionProtection: 'true' }]);
  });

  it.each([
    ['400', { Iops: '12000' }],
    ['100', {}],
  ])('names the IOPS of %s GiB of gp3 only if RDS lets them be set', async (AllocatedStorage, speed) => {
    expect(await sentFor({ AllocatedStorage, StorageType: 'gp3', Iops: 12000 }, { StorageType: 'io2' })).toEqual([
      { AllocatedStorage, StorageType: 'gp3', ApplyImmediately: 'true', ...speed },
    ]);
  });

  it('says that a stopped database must be started, which is no drift in itself', async () => {
    const database = await aGuardedDatabase();
    await database.rds.stopDBInstance({ DBInstanceIdentifier: database.id });
    expect(await database.drift()).toEqual([]);
    await database.rds.startDBInstance({ DBInstanceIdentifier: database.id });
    await database.change({ PubliclyAccessible: true });
    await database.rds.stopDBInstance({ DBInstanceIdentifier: database.id });
    await expect(database.heal()).rejects.toThrow(/is stopped.*start it first/);
  });

  it('waits for a database that is being modified', async () => {
    const busy = {
      status: 400,
      body: '<ErrorResponse><Error><Code>InvalidDBInstanceState</Code></Error></ErrorResponse>',
    };
    const database = await aGuardedDatabase({}, ({ body }) => (body.includes('=ModifyDB') ? busy : undefined));
    await database.change({ PubliclyAccessible: true });
    await expect(database.heal()).rejects.toMatchObject({ name: 'NotYet' });
  });
});

describe('a blue/green deployment', () => {
  async function after(Status: string, CreateTime = new Date().toISOString()) {
    const deployments = () => `<BlueGreenDeployments><member><Status>${Status}</Status>
      <CreateTime>${CreateTime}</CreateTime><SwitchoverDetails><member>
      <SourceMember>${arnOf('db', `${database.id}-old1`)}</SourceMember>
      <TargetMember>${arnOf('db', database.id)}</TargetMember>
      </member></SwitchoverDetails></member></BlueGreenDeployments>`;
    const database = await aGuardedDatabase({}, answering('DescribeBlueGreenDeployments', deployments));
    await database.change({ EngineVersion: '17.2' });
    return database;
  }

  it('makes its copy the heir, with the version that it brings', async () => {
    const database = await after('SWITCHOVER_COMPLETED');
    expect((await database.read())?.[dbInstance.heir as string]).toBe(true);
    expect(await database.drift()).toEqual([]);
  });

  it('does not vouch for a database that took the name long after', async () => {
    expect(await (await after('SWITCHOVER_COMPLETED', '2020-01-01T00:00:00Z')).drift()).toEqual(['EngineVersion']);
  });

  it('leaves the database unknown while it switches over, even if nothing has its name', async () => {
    const database = await after('SWITCHOVER_IN_PROGRESS');
    await database.change({ DeletionProtection: false });
    await database.rds.deleteDBInstance({ DBInstanceIdentifier: database.id, SkipFinalSnapshot: true });
    await expect(database.read()).rejects.toMatchObject({ name: 'NotYet' });
  });
});

const UPGRADING = { Engine: 'postgres', AutoMinorVersionUpgrade: true };
const MEMBER = { DBClusterIdentifier: 'orders', DBSubnetGroupName: 'default' };

it.each<[string, Properties, Properties, string[]]>([
  ['a resolved version', { EngineVersion: '16' }, { EngineVersion: '16.4' }, []],
  ['a version that only begins alike', { EngineVersion: '16.1' }, { EngineVersion: '16.10' }, ['EngineVersion']],
  ['a minor upgrade', { EngineVersion: '16.4' }, { ...UPGRADING, EngineVersion: '16.10' }, []],
  ['a major upgrade', { EngineVersion: '16.4' }, { ...UPGRADING, EngineVersion: '17.5' }, ['EngineVersion']],
  [
    "MySQL's",
    { EngineVersion: '8.0.35' },
    { ...UPGRADING, Engine: 'mysql', EngineVersion: '8.4.3' },
    ['EngineVersion'],
  ],
  ['an older version', { EngineVersion: '16.4' }, { ...UPGRADING, EngineVersion: '16.3' }, ['EngineVersion']],
  ['autoscaled storage', { AllocatedStorage: '20' }, { AllocatedStorage: '30', MaxAllocatedStorage: 99 }, []],
  ['storage grown by hand', { AllocatedStorage: '20' }, { AllocatedStorage: '30' }, ['AllocatedStorage']],
  ['autoscaling that is declared off', { MaxAllocatedStorage: 20 }, { AllocatedStorage: '20' }, []],
  ['a failover', { AvailabilityZone: 'us-east-1a' }, { AvailabilityZone: 'us-east-1b', MultiAZ: true }, []],
  ['another zone', { AvailabilityZone: 'us-east-1a' }, { AvailabilityZone: 'us-east-1b' }, ['AvailabilityZone']],
  ['public, as by default', {}, { PubliclyAccessible: true, DBSubnetGroupName: 'default' }, []],
  ['public, in a group of its own', {}, { PubliclyAccessible: true, DBSubnetGroupName: 'own' }, ['PubliclyAccessible']],
  ['a public member', {}, { ...MEMBER, PubliclyAccessible: true }, ['PubliclyAccessible']],
  ["a cluster's settings", { Port: '1' }, { ...MEMBER, Port: '2', EnableIAMDatabaseAuthentication: true }, []],
  [
    'a promoted replica',
    { SourceDBInstanceIdentifier: 'a' },
    { SourceDBInstanceIdentifier: '' },
    ['SourceDBInstanceIdentifier'],
  ],
  ['a source by its ARN', { SourceDBInstanceIdentifier: arnOf('db', 'a') }, { SourceDBInstanceIdentifier: 'a' }, []],
])('compares %s', (_, desired, live, differs) => {
  expect(differing(dbInstance, desired, live)).toEqual(differs);
});

it.each([
  [{ PubliclyAccessible: true }, { PubliclyAccessible: false }],
  [{}, { DeletionProtection: true }],
  [{ ManageMasterUserPassword: true }, { ManageMasterUserPassword: false }],
  [{ BackupRetentionPeriod: 0 }, { BackupRetentionPeriod: 7 }],
])('asks before it goes to %j from %j', (desired, live) => {
  expect(compare(dbInstance, desired, live).changes).toMatchObject([{ harm: expect.any(String) }]);
});

it('puts a change down to the call that names it, on the kind of resource that it names', () => {
  const modified = eventOf('rds', 'ModifyDBInstance', {
    dBInstanceIdentifier: 'Orders',
    dBPortNumber: 1,
    applyImmediately: true,
  });
  expect(affectedResources(modified)).toEqual([{ type: dbInstance.type, id: 'orders' }]);
  expect(touchedBy(modified, dbInstance.type)).toEqual(['Port']);
  const tagged = eventOf('rds', 'AddTagsToResource', { resourceName: arnOf('cluster', 'orders') });
  expect(affectedResources(tagged)).toEqual([{ type: 'AWS::RDS::DBCluster', id: 'orders' }]);
});

describe('an import', () => {
  const settings = { StorageType: 'gp3', Iops: 12000, PromotionTier: 1, VPCSecurityGroups: ['sg-1'], Tags: TAGS };

  it('from Terraform declares what the state has, without its password', async () => {
    const { id, rds } = await aGuardedDatabase(settings);
    await rds.addRoleToDBInstance({ DBInstanceIdentifier: id, RoleArn: roleArn('in'), FeatureName: 's3Import' });
    const attributes = {
      id: 'db-VGGGLXOPD3AYOLNBBQMELZE4KQ',
      identifier: id,
      arn: arnOf('db', id),
      status: 'available',
      engine: 'postgres',
      engine_version: '16',
      engine_version_actual: '16.4',
      instance_class: 'db.m5.large',
      allocated_storage: 400,
      max_allocated_storage: 0,
      storage_type: 'gp3',
      iops: 12000,
      storage_throughput: 0,
      username: 'shop',
      password: 'never-to-be-sent',
      manage_master_user_password: null,
      master_user_secret: [],
      backup_retention_period: 7,
      backup_window: '03:00-04:00',
      maintenance_window: 'sun:05:00-sun:06:00',
      publicly_accessible: false,
      deletion_protection: true,
      multi_az: false,
      port: 5432,
      apply_immediately: false,
      db_subnet_group_name: 'private',
      vpc_security_group_ids: ['sg-1'],
      parameter_group_name: 'default.postgres16',
      monitoring_interval: 0,
      monitoring_role_arn: '',
      replicate_source_db: '',
      domain: '',
      domain_dns_ips: [],
      performance_insights_enabled: false,
      performance_insights_retention_period: 0,
      kms_key_id: '',
      enabled_cloudwatch_logs_exports: [],
      iam_database_authentication_enabled: false,
      tags_all: { team: 'shop' },
    };
    const role = { db_instance_identifier: id, role_arn: roleArn('in'), feature_name: 's3Import' };

    const desired = await fromTerraform(
      dbInstance,
      id,
      aResource('aws_db_instance.orders', attributes, sensitive('password')),
      aResource('aws_db_instance_role_association.in', role),
    );

    expect(desired).toMatchObject({
      AllocatedStorage: '400',
      DBInstanceClass: 'db.m5.large',
      DBParameterGroupName: 'default.postgres16',
      MultiAZ: false,
      PubliclyAccessible: false,
      VPCSecurityGroups: ['sg-1'],
      Tags: TAGS,
    });
    expect(JSON.stringify(desired)).not.toContain('never-to-be-sent');
  });

  it('from live gives a bundle that is in sync', async () => {
    const { id } = await aGuardedDatabase(settings);
    expect(await fromLive(dbInstance, id)).toMatchObject({ DeletionProtection: true, PubliclyAccessible: false });
  });
});
