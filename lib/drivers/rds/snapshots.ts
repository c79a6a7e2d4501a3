import { allPages } from '../../aws/paging.ts';
import { asProperties } from '../../model/values.ts';
import { entry, type Kind } from '../shared/kind.ts';
import { rdsClient } from './api.ts';

// Only manual snapshots are listed, since no other kind can be shared.

const SnapshotType = 'manual';

/** A snapshot's id is its ARN, and the calls take its name. */
const nameOf = (arn: string): string => arn.replace(/^.*?:(cluster-)?snapshot:/, '');

const letsAnyoneRestore = (attributes: { AttributeName?: string; AttributeValues?: string[] }[] = []): boolean =>
  attributes.some(
    ({ AttributeName, AttributeValues = [] }) => AttributeName === 'restore' && AttributeValues.includes('all'),
  );

const ofInstances: Kind = {
  type: 'AWS::RDS::DBSnapshot',
  actions: ['rds:DescribeDBSnapshots', 'rds:DescribeDBSnapshotAttributes'],
  createdBy: ['CopyDBSnapshot', 'CreateDBSnapshot'],
  async list(aws) {
    const rds = await rdsClient(aws);
    const snapshots = await allPages(
      (Marker?: string) => rds.describeDBSnapshots({ SnapshotType, Marker }),
      (page) => [page.DBSnapshots, page.Marker],
    );
    return snapshots.map(({ DBSnapshotArn, DBSnapshotIdentifier: Name, SnapshotCreateTime: created, TagList: Tags }) =>
      entry(DBSnapshotArn, { name: Name, created, live: asProperties({ Name, Tags }) }),
    );
  },
  facts: {
    async IsPublic(aws) {
      const rds = await rdsClient(aws);
      return async ({ id }) => {
        const answer = await rds.describeDBSnapshotAttributes({ DBSnapshotIdentifier: nameOf(id) });
        return letsAnyoneRestore(answer.DBSnapshotAttributesResult?.DBSnapshotAttributes);
      };
    },
  },
};

const ofClusters: Kind = {
  type: 'AWS::RDS::ClusterSnapshot',
  actions: ['rds:DescribeDBClusterSnapshots', 'rds:DescribeDBClusterSnapshotAttributes'],
  createdBy: ['CopyDBClusterSnapshot', 'CreateDBClusterSnapshot'],
  async list(aws) {
    const rds = await rdsClient(aws);
    const snapshots = await allPages(
      (Marker?: string) => rds.describeDBClusterSnapshots({ SnapshotType, Marker }),
      (page) => [page.DBClusterSnapshots, page.Marker],
    );
    return snapshots.map(
      ({ DBClusterSnapshotArn, DBClusterSnapshotIdentifier: Name, SnapshotCreateTime: created, TagList: Tags }) =>
        entry(DBClusterSnapshotArn, { name: Name, created, live: asProperties({ Name, Tags }) }),
    );
  },
  facts: {
    async IsPublic(aws) {
      const rds = await rdsClient(aws);
      return async ({ id }) => {
        const answer = await rds.describeDBClusterSnapshotAttributes({ DBClusterSnapshotIdentifier: nameOf(id) });
        return letsAnyoneRestore(answer.DBClusterSnapshotAttributesResult?.DBClusterSnapshotAttributes);
      };
    },
  },
};

export const snapshotKinds: readonly Kind[] = [ofInstances, ofClusters];
