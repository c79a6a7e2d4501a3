import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { table } from '../../../lib/drivers/dynamodb/table.ts';
import { ACCOUNT, REGION, uniqueName } from '../../support/aws.ts';
import { ONLY_COMPARED, providerContract } from '../contract.ts';
import { policyFor } from '../fixtures.ts';
import { tableStub } from './stub.ts';
import { aTable, attributes, index, key, units, withIndexes } from './tables.ts';

const arnOf = (name) => `arn:aws:dynamodb:${REGION}:${ACCOUNT}:table/${name}`;
const KINESIS = `arn:aws:kinesis:${REGION}:${ACCOUNT}:stream/changes`;
const OPEN = JSON.stringify(policyFor('*', 'dynamodb:*'));

const call = (operation, input) => (hand, TableName) => new DynamoDB(hand)[operation]({ TableName, ...input });
const update = (input) => call('updateTable', input);
const onTable = (operation, input) => (hand, name) =>
  new DynamoDB(hand)[operation]({ ResourceArn: arnOf(name), ...input });
const onStream = (operation, input) => async (hand, TableName) => {
  const db = new DynamoDB(hand);
  return db[operation]({ ResourceArn: (await db.describeTable({ TableName })).Table?.LatestStreamArn, ...input });
};
const inTurn =
  (...changes) =>
  async (hand, name) => {
    for (const change of changes) await change(hand, name);
  };
const ttl = (Enabled, AttributeName) =>
  call('updateTimeToLive', { TimeToLiveSpecification: { Enabled, AttributeName } });
const recovery = (PointInTimeRecoverySpecification) =>
  call('updateContinuousBackups', { PointInTimeRecoverySpecification });
const endStream = update({ StreamSpecification: { StreamEnabled: false } });
const startStream = update({ StreamSpecification: { StreamEnabled: true, StreamViewType: 'KEYS_ONLY' } });
const dropIndex = update({ GlobalSecondaryIndexUpdates: [{ Delete: { IndexName: 'by-owner' } }] });
const addIndex = (Create, attribute) =>
  update({ AttributeDefinitions: attributes(attribute), GlobalSecondaryIndexUpdates: [{ Create }] });

const replica = (action) => update({ ReplicaUpdates: [{ [action]: { RegionName: 'ap-south-1' } }] });
const VECTORS = {
  IndexName: 'by-meaning',
  VectorAttribute: { AttributeName: 'embedding' },
  Projection: { ProjectionType: 'ALL' },
  Dimensions: 3,
  DistanceFunction: 'COSINE',
};

providerContract(table, {
  stub: tableStub().stub,
  noAttribute: { StreamArn: 'only a table with a stream has one' },
  unwatched: { WarmThroughput: 'DynamoDB raises it with the traffic, and no read tells that from a raise by hand' },
  examples: [
    {
      title: 'on demand, with every setting',
      desired: () =>
        aTable({
          ...withIndexes(index('owner', { ContributorInsightsSpecification: { Enabled: true } })),
          TableName: uniqueName('orders'),
          ContributorInsightsSpecification: { Enabled: true, Mode: 'THROTTLED_KEYS' },
          DeletionProtectionEnabled: false,
          KinesisStreamSpecification: { StreamArn: KINESIS },
          OnDemandThroughput: { MaxReadRequestUnits: '100' },
          PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: 'true', RecoveryPeriodInDays: 14 },
          ResourcePolicy: { PolicyDocument: policyFor(ACCOUNT, 'dynamodb:GetItem') },
          SSESpecification: { SSEEnabled: true },
          StreamSpecification: {
            StreamViewType: 'NEW_IMAGE',
            ResourcePolicy: { PolicyDocument: policyFor(ACCOUNT, 'dynamodb:GetRecords') },
          },
          TableClass: 'STANDARD',
          Tags: [{ Key: 'team', Value: 'shop' }],
          TimeToLiveSpecification: { Enabled: true, AttributeName: 'expires' },
        }),
      changes: [
        { differs: 'DeletionProtectionEnabled', change: update({ DeletionProtectionEnabled: true }) },
        { differs: 'TableClass', change: update({ TableClass: 'STANDARD_INFREQUENT_ACCESS' }) },
        { differs: 'SSESpecification', change: update({ SSESpecification: { Enabled: false } }) },
        {
          differs: 'OnDemandThroughput',
          change: update({ OnDemandThroughput: { MaxReadRequestUnits: 100, MaxWriteRequestUnits: 1 } }),
        },
        { differs: ['AttributeDefinitions', 'GlobalSecondaryIndexes'], how: 'one deleted', change: dropIndex },
        {
          differs: ['AttributeDefinitions', 'GlobalSecondaryIndexes'],
          how: 'one added',
          change: addIndex(index('day'), 'day'),
          asks: true,
        },
        {
          differs: 'GlobalSecondaryIndexes',
          how: 'one rebuilt with another projection',
          change: inTurn(dropIndex, addIndex(index('owner', { Projection: { ProjectionType: 'KEYS_ONLY' } }), 'owner')),
          asks: true,
        },
        {
          differs: 'GlobalSecondaryIndexes',
          how: 'its insights',
          change: call('updateContributorInsights', { IndexName: 'by-owner', ContributorInsightsAction: 'DISABLE' }),
        },
        {
          differs: 'ContributorInsightsSpecification',
          change: call('updateContributorInsights', { ContributorInsightsAction: 'DISABLE' }),
        },
        {
          differs: 'KinesisStreamSpecification',
          change: call('disableKinesisStreamingDestination', { StreamArn: KINESIS }),
        },
        {
          differs: 'KinesisStreamSpecification',
          how: 'its precision',
          change: call('updateKinesisStreamingDestination', {
            StreamArn: KINESIS,
            UpdateKinesisStreamingConfiguration: { ApproximateCreationDateTimePrecision: 'MICROSECOND' },
          }),
        },
        { differs: 'PointInTimeRecoverySpecification', change: recovery({ PointInTimeRecoveryEnabled: false }) },
        {
          differs: 'PointInTimeRecoverySpecification',
          how: 'lengthened',
          change: recovery({ PointInTimeRecoveryEnabled: true, RecoveryPeriodInDays: 35 }),
          asks: true,
          stubbed: true,
        },
        { differs: 'ResourcePolicy', change: onTable('deleteResourcePolicy', {}) },
        {
          differs: 'StreamSpecification',
          how: 'its policy',
          foundAs: ['StreamPolicy'],
          change: onStream('putResourcePolicy', { Policy: OPEN }),
        },
        { differs: 'StreamSpecification', how: 'switched off', also: ['StreamPolicy'], change: endStream },
        {
          differs: 'StreamSpecification',
          how: 'another view',
          change: inTurn(
            endStream,
            startStream,
            onStream('putResourcePolicy', { Policy: JSON.stringify(policyFor(ACCOUNT, 'dynamodb:GetRecords')) }),
          ),
          asks: true,
        },
        { differs: 'Tags', change: onTable('untagResource', { TagKeys: ['team'] }) },
        { differs: 'TimeToLiveSpecification', how: 'switched off', change: ttl(false, 'expires'), asks: true },
        {
          differs: 'TimeToLiveSpecification',
          how: 'moved',
          change: inTurn(ttl(false, 'expires'), ttl(true, 'created')),
          asks: true,
        },
      ],
    },
    {
      title: 'provisioned',
      desired: () => ({
        TableName: uniqueName('orders'),
        KeySchema: [key('pk'), key('sk', 'RANGE')],
        AttributeDefinitions: attributes('pk', 'sk', 'day', 'owner'),
        ProvisionedThroughput: units('5', '5'),
        GlobalSecondaryIndexes: [index('owner', { ProvisionedThroughput: units(2, 2) })],
        LocalSecondaryIndexes: [index('day', { KeySchema: [key('pk'), key('day', 'RANGE')] })],
      }),
      changes: [
        { differs: 'ProvisionedThroughput', change: update({ ProvisionedThroughput: units(9, 5) }), stubbed: true },
        {
          differs: 'GlobalSecondaryIndexes',
          how: 'its capacity',
          change: update({
            GlobalSecondaryIndexUpdates: [{ Update: { IndexName: 'by-owner', ProvisionedThroughput: units(2, 7) } }],
          }),
          stubbed: true,
        },
        {
          differs: ['BillingMode', 'GlobalSecondaryIndexes', 'ProvisionedThroughput'],
          // The emulator leaves an index the capacity that it had.
          foundAs: ['BillingMode', 'ProvisionedThroughput'],
          change: update({ BillingMode: 'PAY_PER_REQUEST' }),
        },
        { differs: 'ResourcePolicy', how: 'undeclared', change: onTable('putResourcePolicy', { Policy: OPEN }) },
        {
          differs: 'StreamPolicy',
          how: 'on an undeclared stream',
          also: ['StreamSpecification'],
          change: inTurn(startStream, onStream('putResourcePolicy', { Policy: OPEN })),
        },
        { differs: 'TimeToLiveSpecification', undeclared: true, change: ttl(true, 'createdAt') },
        { differs: 'DeletionProtectionEnabled', undeclared: true, change: update({ DeletionProtectionEnabled: true }) },
        { differs: 'SSESpecification', undeclared: true, change: update({ SSESpecification: { Enabled: true } }) },
        {
          differs: 'KinesisStreamSpecification',
          undeclared: true,
          asks: true,
          change: call('enableKinesisStreamingDestination', { StreamArn: KINESIS }),
        },
      ],
    },
    {
      title: 'with only a key',
      desired: () => aTable({ TableName: uniqueName('orders') }),
      changes: [
        {
          differs: 'Replicas',
          how: 'added',
          also: ['StreamSpecification'],
          ...ONLY_COMPARED,
          change: replica('Create'),
        },
        { differs: 'Replicas', how: 'deleted', ...ONLY_COMPARED, change: replica('Delete') },
        { differs: 'VectorIndexes', ...ONLY_COMPARED, change: update({ VectorIndexUpdates: [{ Create: VECTORS }] }) },
      ],
    },
  ],
});
