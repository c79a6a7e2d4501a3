import type { DBCluster, RDS } from '@aws-sdk/client-rds';
import { tolerate } from '../../aws/errors.ts';
import { asInput } from '../../aws/inputs.ts';
import { allPages } from '../../aws/paging.ts';
import { schemaOf } from '../../catalog/schemas.ts';
import { type Block, texts } from '../../catalog/terraform.ts';
import { sparedByBaseline } from '../../model/baseline.ts';
import type { Json, Properties } from '../../model/json.ts';
import { NO_SCHEMA, type PropertyRule, type Sides } from '../../model/rules.ts';
import { asProperties, asText, asTexts, isOn, objectOf } from '../../model/values.ts';
import { withDeclaredAliases } from '../cloud-control/key-aliases.ts';
import { entry } from '../shared/kind.ts';
import { ONLY_COMPARED } from '../shared/only-compared.ts';
import { EVERYTHING, type Provider } from '../shared/provider.ts';
import { each, type Facet, type Writing } from '../table/facet.ts';
import { table } from '../table/table.ts';
import { nameIn, namesAt, tagsOn } from './api.ts';
import { hasSwitchedOver, SWITCHED_OVER, SWITCHOVER_MEMBERS } from './blue-green.ts';
import * as database from './database.ts';
import { ENGINE_VERSION } from './engine-version.ts';
import { type Modifiable, modify, modifyOrQueue } from './modify.ts';

const TYPE = 'AWS::RDS::DBCluster';

const isAurora = (engine: Json | undefined): boolean => /^aurora/i.test(asText(engine));

function adjust({ desired, live }: Sides): Sides {
  const express = { EnableIAMDatabaseAuthentication: true, EnableInternetAccessGateway: true };
  // Aurora's storage is always in three zones, so RDS adds to a shorter list.
  const zones = asTexts(desired.AvailabilityZones);
  const isFilledUp = zones.length > 0 && zones.every((zone) => asTexts(live.AvailabilityZones).includes(zone));
  return {
    desired: { ...(isOn(desired.WithExpressConfiguration) && express), ...desired },
    live: { ...live, ...(isFilledUp && { AvailabilityZones: zones }) },
  };
}

/** In a global database, a switchover or a failover decides which cluster replicates from which. */
const withoutGlobalRole = (sides: Sides): Sides =>
  sparedByBaseline(sides, sides.live.GlobalClusterIdentifier ? ['ReplicationSourceIdentifier'] : []);

const describe = async (rds: RDS, DBClusterIdentifier: string): Promise<DBCluster | undefined> =>
  (await tolerate('DBClusterNotFoundFault', rds.describeDBClusters({ DBClusterIdentifier })))?.DBClusters?.[0];

const allClusters = (rds: RDS): Promise<DBCluster[]> =>
  allPages(
    (Marker?: string) => rds.describeDBClusters({ Marker }),
    (page) => [page.DBClusters, page.Marker],
  );

/** The cluster as it will be once its queue is applied. */
const spelled = (found: DBCluster): Properties =>
  asProperties({
    ...found,
    ...database.sharedProperties(found),
    DBClusterParameterGroupName: found.DBClusterParameterGroup,
    DBSubnetGroupName: found.DBSubnetGroup,
    EnableGlobalWriteForwarding: found.GlobalWriteForwardingRequested,
    EnableHttpEndpoint: found.HttpEndpointEnabled,
    EnableInternetAccessGateway:
      found.PendingModifiedValues?.InternetAccessGatewayEnabled ?? found.InternetAccessGatewayEnabled,
    EnableLocalWriteForwarding: /^(enabl|requested)/.test(found.LocalWriteForwardingStatus ?? ''),
    EnableVPCNetworking: found.PendingModifiedValues?.VPCNetworkingEnabled ?? found.VPCNetworkingEnabled,
    Endpoint: { Address: found.Endpoint, Port: asText(found.Port) },
    GlobalClusterIdentifier: found.GlobalClusterIdentifier ?? '',
    ReadEndpoint: { Address: found.ReaderEndpoint },
    ReplicationSourceIdentifier: found.ReplicationSourceIdentifier ?? '',
    ScalingConfiguration: found.ScalingConfigurationInfo,
    // RDS names only Aurora's other kind of storage.
    StorageType: found.StorageType ?? (isAurora(found.Engine) ? 'aurora' : undefined),
    VpcSecurityGroupIds: database.securityGroupsOf(found),
    ...database.queueOf(found),
  });

const CLUSTER: Modifiable = {
  arn: 'DBClusterArn',
  status: 'Status',
  parameters: { PerformanceInsightsEnabled: 'EnablePerformanceInsights' },
  shownInQueue: Object.keys(
    each('AllocatedStorage BackupRetentionPeriod EnableIAMDatabaseAuthentication EngineVersion Iops StorageType'),
  ),
  async queued(rds, id) {
    const Filters = [{ Name: 'db-cluster-id', Values: [id] }];
    const [found = {}, { DBInstances = [] }] = await Promise.all([
      describe(rds, id),
      rds.describeDBInstances({ Filters }),
    ]);
    const ofMembers = DBInstances.flatMap((member) =>
      Object.keys(database.queueOf(member)).map((name) => `${name} of ${member.DBInstanceIdentifier}`),
    );
    return [...Object.keys(database.queueOf(found)), ...ofMembers];
  },
  send: (rds, id, input) => rds.modifyDBCluster(asInput({ DBClusterIdentifier: id, ...input })),
};

const CAPACITY: PropertyRule = {
  harm: (desired, actual) =>
    Number(objectOf(desired).MaxCapacity) < Number(objectOf(actual).MaxCapacity)
      ? 'the cluster may be using the capacity that it takes away'
      : undefined,
};

/** Only the first version of Aurora Serverless sets it with the other settings. */
function writeDataApi(rds: RDS, at: Writing): Promise<unknown> {
  const ResourceArn = asText(at.live.DBClusterArn);
  if (at.live.EngineMode === 'serverless') return modify(CLUSTER, rds, at, at.values);
  return isOn(at.target.EnableHttpEndpoint)
    ? rds.enableHttpEndpoint({ ResourceArn })
    : rds.disableHttpEndpoint({ ResourceArn });
}

const changeable: Facet<RDS>[] = [
  {
    properties: { EnableHttpEndpoint: { default: false, guarded: true } },
    calls: ['DisableHttpEndpoint', 'EnableHttpEndpoint'],
    write: writeDataApi,
  },
  {
    properties: {
      ...database.AT_ONCE,
      ...each('ScalingConfiguration ServerlessV2ScalingConfiguration', CAPACITY),
      // RDS gives it only for a cluster that can pause.
      'ServerlessV2ScalingConfiguration.SecondsUntilAutoPause': { unreadWhenAbsent: true },
      BacktrackWindow: {
        default: 0,
        harm: (desired, actual) => (Number(desired) < Number(actual) ? 'it deletes change records' : undefined),
      },
      DBClusterParameterGroupName: database.PARAMETER_GROUP,
      ...each('EnableGlobalWriteForwarding EnableLocalWriteForwarding', {
        default: false,
        harm: () => 'it changes where writes go',
      }),
      PerformanceInsightsEnabled: database.INSIGHTS,
      PerformanceInsightsKmsKeyId: database.OF_INSIGHTS,
      VpcSecurityGroupIds: { filled: true },
    },
    actions: ['ModifyDBCluster', 'iam:PassRole', 'kms:CreateGrant', 'kms:Decrypt', 'kms:GenerateDataKey'],
    write: (rds, at) =>
      modify(CLUSTER, rds, at, database.atOnceInput(at, 'PerformanceInsightsEnabled', 'PerformanceInsightsKmsKeyId')),
  },
  {
    properties: {
      ...database.QUEUED,
      // Aurora's storage has no fixed size.
      AllocatedStorage: { ...database.QUEUED.AllocatedStorage, owned: (_to, _from, { live }) => isAurora(live.Engine) },
      DBClusterInstanceClass: { filled: true, harm: () => 'it restarts the database' },
      EngineVersion: ENGINE_VERSION,
    },
    actions: ['ModifyDBCluster', 'DescribeDBInstances', 'DescribePendingMaintenanceActions'],
    write(rds, at) {
      const upgrade = database.upgradeInput(at);
      return modifyOrQueue(CLUSTER, rds, at, {
        ...at.values,
        ...(asText(at.target.StorageType).startsWith('io') &&
          database.together(at, 'AllocatedStorage', 'Iops', 'StorageType')),
        ...database.together(at, 'Domain', 'DomainIAMRoleName'),
        ...upgrade,
        ...(upgrade.AllowMajorVersionUpgrade && {
          DBInstanceParameterGroupName: at.desired.DBInstanceParameterGroupName,
        }),
      });
    },
  },
];

const SHOWN: PropertyRule = { ...ONLY_COMPARED, filled: true, unreadWhenAbsent: true };

const networking: Facet<RDS> = {
  properties: {
    EnableInternetAccessGateway: { ...ONLY_COMPARED, default: false, guarded: true, unreadWhenAbsent: true },
    EnableVPCNetworking: SHOWN,
  },
};

const namedIn = namesAt(
  'cluster',
  'requestParameters.dBClusterIdentifier',
  'requestParameters.resourceArn',
  SWITCHOVER_MEMBERS,
);

/** A restore names a source too, and changes nothing there. */
const sourceIn = namesAt('cluster', 'requestParameters.sourceDBClusterIdentifier');

/** A state has the size of Aurora's storage too, which nobody sets. */
const fixedSize = (block: Block): Json | undefined => (isAurora(block.engine) ? undefined : block.allocated_storage);

/** It holds data, so it is guarded and healed only. */
export const dbCluster: Provider = table<RDS>({
  ...database.DATABASE,
  type: TYPE,
  goneOn: 'DBClusterNotFoundFault',
  name: { property: 'DBClusterIdentifier', maxLength: 63, lowerCase: true },
  createdIn: 'ClusterCreateTime',
  extras: ['Status', SWITCHED_OVER, database.BACKED_UP_BY_AWS],
  adjust: (sides) => withoutGlobalRole(database.withoutBackupPlan(adjust(sides))),
  events: {
    idsIn: (event) => (event.eventName === 'CreateGlobalCluster' ? sourceIn : namedIn)(event),
    calls: {
      CreateGlobalCluster: ['GlobalClusterIdentifier'],
      ModifyDBCluster: database.touchedByParameters([...changeable, networking, database.PASSWORD], CLUSTER.parameters),
      PromoteReadReplicaDBCluster: ['ReplicationSourceIdentifier'],
      RemoveFromGlobalCluster: ['GlobalClusterIdentifier'],
      StartDBCluster: [],
      StopDBCluster: [],
      SwitchoverBlueGreenDeployment: EVERYTHING,
    },
  },
  terraform: {
    aws_rds_cluster: {
      type: TYPE,
      lacks: 'AutoMinorVersionUpgrade PubliclyAccessible',
      id: 'cluster_identifier',
      fields: {
        ...database.TERRAFORM_FIELDS,
        DBClusterIdentifier: 'cluster_identifier',
        AllocatedStorage: fixedSize,
        ServerlessV2ScalingConfiguration: 'serverlessv2_scaling_configuration',
      },
      inline: { AssociatedRoles: (block) => texts(block, 'iam_roles').map((RoleArn) => ({ RoleArn })) },
    },
    aws_rds_cluster_role_association: {
      of: TYPE,
      owner: 'db_cluster_identifier',
      fields: { AssociatedRoles: database.TERRAFORM_ROLE },
    },
  },

  reads: ['DescribeDBClusters', ...database.READS],
  async describe(rds, at) {
    const found = await describe(rds, at.id);
    const isHeir = await hasSwitchedOver(rds, 'cluster', at.id, found?.ClusterCreateTime);
    const live = found && { ...spelled(found), ...(isHeir && { [SWITCHED_OVER]: true }) };
    return live && withDeclaredAliases(at.aws, schemaOf(TYPE) ?? NO_SCHEMA, at, live);
  },
  facets: [
    {
      properties: {
        ...each('DatabaseName DBClusterIdentifier DBSubnetGroupName DBSystemId EngineMode KmsKeyId', { filled: true }),
        ...each('AvailabilityZones Engine MasterUsername StorageEncrypted', { filled: true, createOnly: true }),
        // An Aurora cluster leaves this to its instances.
        PubliclyAccessible: { filled: true, unreadWhenAbsent: true },
      },
    },
    {
      // These say how to create or change it, and leave no trace.
      properties: each(
        `ClusterScalabilityType DBInstanceParameterGroupName DeleteAutomatedBackups MasterUserAuthenticationType
        RestoreToTime RestoreType SnapshotIdentifier SourceDBClusterIdentifier SourceDbClusterResourceId SourceRegion
        UseLatestRestorableTime WithExpressConfiguration`,
        { writeOnly: true },
      ),
    },
    database.PASSWORD,
    networking,
    { properties: each('GlobalClusterIdentifier ReplicationSourceIdentifier', SHOWN) },
    // Tags come first, because a stopped or busy cluster takes nothing else.
    tagsOn('DBClusterArn'),
    database.rolesFacet('DBCluster', (rds, DBClusterIdentifier, role, isAdded) =>
      isAdded
        ? rds.addRoleToDBCluster(asInput({ DBClusterIdentifier, ...role }))
        : rds.removeRoleFromDBCluster(asInput({ DBClusterIdentifier, ...role })),
    ),
    ...changeable,
  ],

  find: async (rds, { desired: { DBClusterIdentifier: name } }) =>
    name ? (await describe(rds, nameIn(asText(name))))?.DBClusterIdentifier : undefined,
  create: {
    calls: [
      'CreateDBCluster',
      'RestoreDBClusterFromS3',
      'RestoreDBClusterFromSnapshot',
      'RestoreDBClusterToPointInTime',
    ],
  },
  delete: { calls: ['DeleteDBCluster'] },
  list: {
    run: async (rds) =>
      (await allClusters(rds))
        .filter(database.isOfRds)
        .map(({ DBClusterIdentifier: name, ClusterCreateTime: created }) => entry(name, { name, created })),
    facts: {
      /** Whether it has instances in more than one zone. */
      async MultiAZ(aws) {
        const clusters = await allClusters(await database.DATABASE.client(aws));
        return ({ id }) => clusters.find(({ DBClusterIdentifier }) => DBClusterIdentifier === nameIn(id))?.MultiAZ;
      },
    },
  },
});
