import type { Control } from './control.ts';
import { atLeast, noneOf, SET } from './pattern.ts';
import { type Subject, setting } from './setting.ts';

const CLUSTER: Subject = {
  type: 'AWS::Redshift::Cluster',
  defaults: { AllowVersionUpgrade: true, AutomatedSnapshotRetentionPeriod: 1, Encrypted: true },
  inherited: [
    {
      paths: ['AutomatedSnapshotRetentionPeriod', 'Encrypted'],
      when: { SnapshotIdentifier: SET },
      from: 'its snapshot',
    },
  ],
};

export const warehouseControls: Control[] = [
  setting({
    id: 'Redshift.1',
    title: 'Warehouses are not public',
    severity: 'critical',
    explanation: 'With a public address, one wrong security group rule puts the cluster on the internet.',
    fix: 'Set PubliclyAccessible to false. Clients outside the VPC then need a VPN or an endpoint.',
    of: CLUSTER,
    requires: { PubliclyAccessible: false },
  }),
  setting({
    id: 'Redshift.3',
    title: 'Warehouses keep a week of snapshots',
    severity: 'medium',
    explanation: 'Damage that is noticed after a weekend can be undone only if the snapshots go back that far.',
    fix: 'Set AutomatedSnapshotRetentionPeriod to 7 or more.',
    of: CLUSTER,
    requires: { AutomatedSnapshotRetentionPeriod: atLeast(7) },
  }),
  setting({
    id: 'Redshift.4',
    title: 'Warehouses keep an audit log',
    severity: 'medium',
    explanation: 'The cluster itself keeps only a few days of who connected and what they ran.',
    fix: 'Give LoggingProperties a BucketName, or the LogDestinationType cloudwatch.',
    of: CLUSTER,
    requires: [{ 'LoggingProperties.BucketName': SET }, { 'LoggingProperties.LogDestinationType': SET }],
    fault: 'audit logging is off',
  }),
  setting({
    id: 'Redshift.6',
    title: 'Warehouses take upgrades by themselves',
    severity: 'medium',
    explanation: "New versions carry the engine's security patches.",
    fix: 'Set AllowVersionUpgrade to true. An upgrade restarts the cluster in its maintenance window.',
    of: CLUSTER,
    requires: { AllowVersionUpgrade: true },
  }),
  setting({
    id: 'Redshift.7',
    title: 'Warehouses load and unload through their VPC',
    severity: 'medium',
    explanation: "Otherwise COPY and UNLOAD go round the VPC's rules and flow logs.",
    fix: 'Give the VPC a way to S3, then set EnhancedVpcRouting to true. That restarts the cluster.',
    of: CLUSTER,
    requires: { EnhancedVpcRouting: true },
  }),
  setting({
    id: 'Redshift.8',
    title: 'Warehouses have an administrator name of their own',
    severity: 'medium',
    explanation: 'With the usual name, only the password is left to guess.',
    fix: 'Give a new cluster another MasterUsername. It cannot be changed later.',
    of: CLUSTER,
    requires: { MasterUsername: noneOf('awsuser') },
    fault: 'MasterUsername is the default one',
  }),
  setting({
    id: 'Redshift.10',
    title: 'Warehouses are encrypted at rest',
    severity: 'medium',
    explanation: 'Its snapshots are only as well protected as the cluster is.',
    fix: 'Set Encrypted to true. Redshift then moves the data, and can be read-only meanwhile.',
    of: CLUSTER,
    requires: { Encrypted: true },
  }),
  setting({
    id: 'Redshift.18',
    title: 'Warehouses run in several zones',
    severity: 'medium',
    explanation: 'A cluster in one zone is down for as long as that zone is.',
    fix: 'Set MultiAZ to true. It takes an encrypted cluster of a node type that supports it, and doubles the nodes.',
    of: CLUSTER,
    requires: { MultiAZ: true },
    edit: false,
  }),
];
