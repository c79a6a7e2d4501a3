import type { Control } from './control.ts';
import { atLeast, hasAtLeast, noneOf, oneOf, SET } from './pattern.ts';
import { type Subject, setting } from './setting.ts';

const CLUSTER: Subject = {
  type: 'AWS::ElastiCache::CacheCluster',
  facts: ['IsInGroup'],
  defaults: { AutoMinorVersionUpgrade: true, CacheSubnetGroupName: 'default', IsInGroup: false },
};

const GROUP: Subject = {
  type: 'AWS::ElastiCache::ReplicationGroup',
  inherited: [
    {
      paths: ['AtRestEncryptionEnabled', 'TransitEncryptionEnabled', 'AutomaticFailoverEnabled'],
      when: [{ GlobalReplicationGroupId: SET }, { PrimaryClusterId: SET }],
      from: 'its primary',
    },
    { paths: ['AtRestEncryptionEnabled'], when: { Engine: 'valkey' }, from: 'the engine, which has it on' },
    {
      paths: ['AutomaticFailoverEnabled'],
      when: [{ NumNodeGroups: atLeast(2) }, { NodeGroupConfiguration: hasAtLeast(2) }, { ClusterMode: 'enabled' }],
      from: 'cluster mode, which has it on',
    },
  ],
};

export const cacheControls: Control[] = [
  setting({
    id: 'ElastiCache.1',
    title: 'Redis and Valkey caches are backed up',
    severity: 'high',
    explanation: 'Without a backup, a cache that is lost starts empty, and all its load falls on the database.',
    fix: 'Set SnapshotRetentionLimit to 1 or more.',
    of: GROUP,
    requires: { SnapshotRetentionLimit: atLeast(1) },
    // A group takes its backups from one member, and the others show none.
    also: [
      { of: CLUSTER, when: { Engine: 'redis', IsInGroup: false }, requires: { SnapshotRetentionLimit: atLeast(1) } },
    ],
  }),
  setting({
    id: 'ElastiCache.2',
    title: 'Redis and Valkey caches take minor upgrades by themselves',
    severity: 'high',
    explanation: "Minor versions carry the engine's security patches.",
    fix: 'Set AutoMinorVersionUpgrade to true, on its replication group if it has one.',
    of: CLUSTER,
    when: { Engine: oneOf('redis', 'valkey') },
    requires: { AutoMinorVersionUpgrade: true },
  }),
  setting({
    id: 'ElastiCache.3',
    title: 'Replication groups fail over by themselves',
    severity: 'medium',
    explanation: 'Otherwise nothing can be written until a failed primary has been replaced.',
    fix: 'Give it at least one replica, and set AutomaticFailoverEnabled to true.',
    of: GROUP,
    requires: { AutomaticFailoverEnabled: true },
    edit: false,
  }),
  setting({
    id: 'ElastiCache.4',
    title: 'Replication groups are encrypted at rest',
    severity: 'medium',
    explanation: 'Backups, and what is swapped to disk, hold the same data as the memory does.',
    fix: 'Set AtRestEncryptionEnabled to true for a new group. Restore an existing one into such a group.',
    of: GROUP,
    requires: { AtRestEncryptionEnabled: true },
  }),
  setting({
    id: 'ElastiCache.5',
    title: 'Replication groups are encrypted in transit',
    severity: 'medium',
    explanation: 'Otherwise sessions, tokens and whatever else is cached cross the network in the clear.',
    fix: 'Set TransitEncryptionEnabled to true with TransitEncryptionMode preferred, move the clients to TLS, then require it.',
    of: GROUP,
    requires: { TransitEncryptionEnabled: true },
    edit: false,
  }),
  setting({
    id: 'ElastiCache.7',
    title: 'Caches are not in the default subnet group',
    severity: 'high',
    explanation: "The default group is made of the default VPC's subnets, which are public.",
    fix: 'Make a new cache with a CacheSubnetGroupName of private subnets.',
    of: CLUSTER,
    requires: { CacheSubnetGroupName: noneOf('default') },
  }),
];
