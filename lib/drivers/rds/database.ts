import type { DBCluster, DBInstance, DomainMembership, RDS } from '@aws-sdk/client-rds';
import type { Block, Field, Fields } from '../../catalog/terraform.ts';
import { behindBaseline, sparedByBaseline } from '../../model/baseline.ts';
import type { TrailEvent } from '../../model/cloudtrail.ts';
import { MINUTE_MS } from '../../model/duration.ts';
import { isObject, type Json, orNone, type Properties } from '../../model/json.ts';
import type { PropertyRule, PropertyRules, Sides } from '../../model/rules.ts';
import { membersOf, type Update } from '../../model/update.ts';
import { asText, isOn } from '../../model/values.ts';
import { keyUseThrough } from '../shared/conditions.ts';
import type { Touched } from '../shared/provider.ts';
import { each, type Facet, namesIn, type Writing } from '../table/facet.ts';
import type { Table } from '../table/table.ts';
import { nameIn, rdsClient } from './api.ts';
import { SWITCHED_OVER } from './blue-green.ts';
import { isSameMajor } from './engine-version.ts';

// What an instance and a cluster have in common.

export const DATABASE = {
  service: 'rds',
  client: rdsClient,
  busyOn: ['InvalidDBInstanceStateFault', 'InvalidDBClusterStateFault', 'InvalidResourceStateFault'],
  // Even a change that is made "at once" takes minutes to show.
  settlesInMs: 5 * MINUTE_MS,
  whenDeleted: { ask: 'Setpoint does not create databases; restore it from a snapshot or a backup' },
  identify: nameIn,
  heir: SWITCHED_OVER,
  harmless: { always: { DeletionProtection: [true], PubliclyAccessible: [false] } },
  conditions: keyUseThrough('rds'),
} satisfies Partial<Table<RDS>>;

export const READS = ['DescribeBlueGreenDeployments', 'kms:DescribeKey'];

/** DocumentDB and Neptune answer through RDS's calls too, but have types of their own. */
export const isOfRds = ({ Engine }: DBInstance | DBCluster): boolean => Engine !== 'docdb' && Engine !== 'neptune';

/** A group or a domain stays listed while it is being removed. */
export const isStaying = ({ Status }: { Status?: string }): boolean => !/remov/i.test(Status ?? '');

export const domainOf = ({ DomainMemberships }: DBInstance | DBCluster): DomainMembership =>
  DomainMemberships?.find(isStaying) ?? {};

/** The queue's values, under their properties' names. A new password is not a setting, and is never kept. */
export function queueOf({ PendingModifiedValues: pending = {} }: DBInstance | DBCluster): Record<string, unknown> {
  const { MasterUserPassword, PendingCloudwatchLogsExports, IAMDatabaseAuthenticationEnabled, ...rest } = pending;
  const values = Object.entries({ ...rest, EnableIAMDatabaseAuthentication: IAMDatabaseAuthenticationEnabled });
  return Object.fromEntries(values.filter(([, value]) => value !== undefined && orNone([value].flat())));
}

/** The properties that both spell otherwise than their answers do. */
export function sharedProperties(found: DBInstance | DBCluster): object {
  const { LogTypesToEnable = [], LogTypesToDisable = [] } =
    found.PendingModifiedValues?.PendingCloudwatchLogsExports ?? {};
  const logs = new Set([...(found.EnabledCloudwatchLogsExports ?? []), ...LogTypesToEnable]);
  return {
    AssociatedRoles: found.AssociatedRoles ?? [],
    Domain: domainOf(found).Domain,
    DomainIAMRoleName: domainOf(found).IAMRoleName,
    EnableCloudwatchLogsExports: [...logs].filter((log) => !LogTypesToDisable.includes(log)),
    EnableIAMDatabaseAuthentication: found.IAMDatabaseAuthenticationEnabled ?? false,
    ManageMasterUserPassword: found.MasterUserSecret !== undefined,
    MasterUserSecret: found.MasterUserSecret ?? {},
    Tags: found.TagList,
    // These move by themselves, and every sweep would write them to the ledger.
    LatestRestorableTime: undefined,
    PercentProgress: undefined,
  };
}

export const securityGroupsOf = ({ VpcSecurityGroups = [] }: DBInstance | DBCluster): (string | undefined)[] =>
  VpcSecurityGroups.filter(isStaying).map(({ VpcSecurityGroupId }) => VpcSecurityGroupId);

export const harmWhen =
  (isTurnedOn: boolean, harm: string): PropertyRule['harm'] =>
  (desired) =>
    isOn(desired) === isTurnedOn ? harm : undefined;

export const INSIGHTS: PropertyRule = { default: false, harm: harmWhen(false, 'it deletes the performance history') };

/** RDS picks it when Performance Insights is turned on. An instance and a cluster each have their own name for the switch. */
export const OF_INSIGHTS: PropertyRule = {
  unreadWhenAbsent: true,
  movesWith: ['DatabaseInsightsMode', 'EnablePerformanceInsights', 'PerformanceInsightsEnabled'],
};

/** Each major version has default groups of its own, and an upgrade moves a database from one to the next. */
export const FOLLOWS_THE_ENGINE: PropertyRule = {
  movesWith: ['EngineVersion'],
  owned: (declared, read, sides) =>
    behindBaseline(sides) !== undefined && [declared, read].every((group) => /^default[.:]/.test(asText(group))),
};

/** The member of an answer which shows that AWS Backup takes continuous backups of the database. */
export const BACKED_UP_BY_AWS = 'AwsBackupRecoveryPointArn';

/** AWS Backup then sets the retention and the window by its own plan. */
export const withoutBackupPlan = (sides: Sides): Sides =>
  sparedByBaseline(sides, sides.live[BACKED_UP_BY_AWS] ? ['BackupRetentionPeriod', 'PreferredBackupWindow'] : []);

/** The settings that RDS applies at once, with or without `ApplyImmediately`. */
export const AT_ONCE: PropertyRules = {
  // The published rule has it that some of these may replace the database, which is so only of CloudFormation.
  AutoMinorVersionUpgrade: { default: true, harm: undefined },
  CopyTagsToSnapshot: { filled: true },
  DatabaseInsightsMode: {
    filled: true,
    harm: (desired) => (desired === 'advanced' ? undefined : 'it deletes the performance history'),
  },
  DeletionProtection: { default: false, guarded: true, harm: harmWhen(false, 'it lets the database be deleted') },
  EnableCloudwatchLogsExports: {},
  EngineLifecycleSupport: { filled: true, harm: () => 'RDS upgrades a database whose support has ended' },
  MonitoringInterval: { default: 0 },
  // RDS gives these only while their feature is on.
  MonitoringRoleArn: { unreadWhenAbsent: true, movesWith: ['MonitoringInterval'] },
  PerformanceInsightsRetentionPeriod: OF_INSIGHTS,
  Port: {
    filled: true,
    // It is part of the endpoint, which a new instance does not have yet.
    filledLater: true,
    createOnly: false,
    harm: () => 'the database restarts, and its clients must use the other port',
  },
  PreferredBackupWindow: { filled: true },
  PreferredMaintenanceWindow: {
    filled: true,
    harm: () => 'if that window is open now, pending maintenance starts, and can restart the database',
  },
};

export const PARAMETER_GROUP: PropertyRule = {
  ...FOLLOWS_THE_ENGINE,
  filled: true,
  harm: () => 'some parameters change at once, and the others at the next restart',
};

function retentionHarm(desired: Json | undefined, actual: Json | undefined): string | undefined {
  if (Number(desired) === 0) return 'it deletes all automated backups, and restarts the database';
  if (Number(actual) === 0) return 'the database restarts when backups are turned on';
  return Number(desired) < Number(actual) ? 'a shorter retention deletes backups' : undefined;
}

const STORAGE: PropertyRule = { filled: true, harm: () => 'a change of storage can slow the database for hours' };

/** The settings that wait for the maintenance window unless they are applied immediately. */
export const QUEUED: PropertyRules = {
  AllocatedStorage: {
    filled: true,
    harm: (desired, actual) =>
      Number(desired) < Number(actual)
        ? 'RDS can call off a growth that is pending, but cannot shrink storage'
        : 'storage that has grown cannot shrink again',
  },
  BackupRetentionPeriod: { filled: true, harm: retentionHarm },
  EnableIAMDatabaseAuthentication: { default: false, guarded: true },
  Iops: { ...STORAGE, movesWith: ['AllocatedStorage', 'StorageType'] },
  StorageType: { ...STORAGE, movesWith: ['Iops'] },
  ...each('Domain DomainIAMRoleName NetworkType', { filled: true, harm: () => 'it can restart the database' }),
};

export const PASSWORD: Facet<RDS> = {
  properties: {
    MasterUserPassword: { writeOnly: true, secret: true },
    ManageMasterUserPassword: { filled: true, onlyCompared: true },
    MasterUserSecret: { filled: true, onlyCompared: true, movesWith: ['ManageMasterUserPassword'] },
    'MasterUserSecret.KmsKeyId': { unreadWhenAbsent: true },
  },
  asks: 'it would change the master password, which Setpoint never does; put it back by hand, or accept it',
};

/** A group of settings that RDS takes only together, as the target has them, if one of them has changed. */
export const together = ({ changed, target }: Update, ...names: string[]): Properties =>
  names.some((name) => changed.has(name)) ? Object.fromEntries(names.map((name) => [name, target[name]])) : {};

/** `insights` and `key` name the switch and the key of Performance Insights. */
export function atOnceInput(update: Writing, insights: string, key: string): Properties {
  const { target, changed, values } = update;
  const { EnableCloudwatchLogsExports, ...plain } = values;
  const { missing, extra } = membersOf(update, 'EnableCloudwatchLogsExports');
  const withInsights = [insights, key, 'PerformanceInsightsRetentionPeriod', 'DatabaseInsightsMode'];
  return {
    ...plain,
    ...together(update, 'MonitoringInterval', ...(Number(target.MonitoringInterval) > 0 ? ['MonitoringRoleArn'] : [])),
    ...(isOn(target[insights]) && together(update, ...withInsights)),
    ...(changed.has('EnableCloudwatchLogsExports') && {
      CloudwatchLogsExportConfiguration: { EnableLogTypes: orNone(missing), DisableLogTypes: orNone(extra) },
    }),
  };
}

export function upgradeInput({ changed, target, live }: Update): Properties {
  const isMajor = changed.has('EngineVersion') && !isSameMajor(live.Engine, target.EngineVersion, live.EngineVersion);
  return isMajor ? { AllowMajorVersionUpgrade: true } : {};
}

/** A feature has one role at most, so the old one goes first. */
export function rolesFacet(
  noun: 'DBInstance' | 'DBCluster',
  change: (rds: RDS, id: string, role: Properties, isAdded: boolean) => Promise<unknown>,
): Facet<RDS> {
  const calls = [`AddRoleTo${noun}`, `RemoveRoleFrom${noun}`];
  return {
    properties: { AssociatedRoles: { guarded: true } },
    calls,
    actions: [...calls, 'iam:PassRole'],
    async write(rds, at) {
      const { missing, extra } = membersOf(at, 'AssociatedRoles');
      for (const role of extra.filter(isObject)) await change(rds, at.id, role, false);
      for (const role of missing.filter(isObject)) await change(rds, at.id, role, true);
    },
  };
}

/** The parameters by which a call changes a property that is called something else. */
const SET_THROUGH: Record<string, string[]> = {
  Domain: ['DisableDomain'],
  EnableCloudwatchLogsExports: ['CloudwatchLogsExportConfiguration'],
  MasterUserSecret: ['ManageMasterUserPassword'],
  ProcessorFeatures: ['UseDefaultProcessorFeatures'],
};

/** One call changes nearly everything. Its record says what, so that each change is put down to its own author. */
export const touchedByParameters =
  (facets: Facet<RDS>[], parameters: Record<string, string>) =>
  ({ requestParameters }: TrailEvent): Touched => {
    const sent = Object.keys(requestParameters ?? {}).map((name) => name.toLowerCase());
    const isSent = (name: string): boolean =>
      [parameters[name] ?? name, ...(SET_THROUGH[name] ?? [])].some((one) => sent.includes(one.toLowerCase()));
    return facets.flatMap((facet) =>
      namesIn(facet).filter(
        (name) => sent.length === 0 || [name, ...(facet.properties[name]?.movesWith ?? [])].some(isSent),
      ),
    );
  };

/** The attributes that Terraform's two resources name alike. */
export const TERRAFORM_FIELDS: Fields = {
  EnableCloudwatchLogsExports: 'enabled_cloudwatch_logs_exports',
  EnableIAMDatabaseAuthentication: 'iam_database_authentication_enabled',
  MasterUserSecret: { KmsKeyId: 'master_user_secret_kms_key_id' },
};

export const TERRAFORM_ROLE: Field = (block: Block) => ({
  RoleArn: block.role_arn,
  FeatureName: asText(block.feature_name),
});
