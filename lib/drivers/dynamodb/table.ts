import { dynamoDbClient } from '../../aws/clients.ts';
import { notYetOn, tolerate } from '../../aws/errors.ts';
import { allPages } from '../../aws/paging.ts';
import { SECOND_MS } from '../../model/duration.ts';
import { asText } from '../../model/values.ts';
import { keyUseThrough, linkedRoleFor } from '../shared/conditions.ts';
import { anyValueOf } from '../shared/harmless.ts';
import { entry } from '../shared/kind.ts';
import { writingOnly } from '../shared/only-compared.ts';
import type { Provider } from '../shared/provider.ts';
import { adjustTable } from './adjust.ts';
import { capacityIn, scalingClient } from './autoscaling.ts';
import { tableEvents } from './events.ts';
import { isOnDemand } from './members.ts';
import { createRequest } from './requests.ts';
import { describeTable, readTable, TABLE_GONE } from './table-read.ts';
import { tableRules } from './table-rules.ts';
import { awaitsPrincipal, isBusy, updateTable } from './table-write.ts';
import { tableInTerraform } from './terraform.ts';

export const table: Provider = writingOnly({
  type: 'AWS::DynamoDB::Table',
  properties: tableRules,
  adjust: adjustTable,
  events: tableEvents,
  actions: {
    read: [
      'application-autoscaling:DescribeScalableTargets',
      'dynamodb:DescribeContinuousBackups',
      'dynamodb:DescribeContributorInsights',
      'dynamodb:DescribeKinesisStreamingDestination',
      'dynamodb:DescribeTable',
      'dynamodb:DescribeTimeToLive',
      'dynamodb:GetResourcePolicy',
      'dynamodb:ListTagsOfResource',
      'kms:DescribeKey',
    ],
    write: [
      'dynamodb:DeleteResourcePolicy',
      'dynamodb:DisableKinesisStreamingDestination',
      'dynamodb:EnableKinesisStreamingDestination',
      'dynamodb:PutResourcePolicy',
      'dynamodb:TagResource',
      'dynamodb:UntagResource',
      'dynamodb:UpdateContinuousBackups',
      'dynamodb:UpdateContributorInsights',
      'dynamodb:UpdateKinesisStreamingDestination',
      'dynamodb:UpdateTable',
      'dynamodb:UpdateTimeToLive',
      // DynamoDB makes these calls in its caller's name, for a Kinesis stream and a customer's key.
      'kinesis:DescribeStream',
      'kinesis:PutRecords',
      'kms:CreateGrant',
      'kms:Decrypt',
      'kms:Encrypt',
    ],
    lifecycle: [
      'dynamodb:CreateTable',
      'dynamodb:DeleteTable',
      // DynamoDB makes a role in its caller's name, the first time that it is asked for insights or a Kinesis stream.
      'iam:CreateServiceLinkedRole',
    ],
    conditions: { ...keyUseThrough('dynamodb'), ...linkedRoleFor('*.dynamodb.amazonaws.com') },
  },
  settlesInMs: 30 * SECOND_MS,
  name: { property: 'TableName', maxLength: 255 },
  whenDeleted: { ask: 'a new table is empty, and you may want to restore a backup under its name instead' },
  incarnation: 'TableId',
  createdAt: 'CreatedAt',
  stubbed: ['ProvisionedThroughput', 'WarmThroughput'],
  // A new index on an existing table can get round a policy that limits its readers to certain keys.
  harmless: {
    always: {
      ...anyValueOf('BillingMode', 'ProvisionedThroughput', 'OnDemandThroughput', 'TableClass'),
      DeletionProtectionEnabled: [true],
    },
    whenNew: {
      ...anyValueOf(
        'TableName',
        'AttributeDefinitions',
        'KeySchema',
        'GlobalSecondaryIndexes',
        'LocalSecondaryIndexes',
      ),
      ...anyValueOf('DeletionProtectionEnabled', 'PointInTimeRecoverySpecification', 'TimeToLiveSpecification'),
      SSESpecification: [{ SSEEnabled: true }],
    },
  },
  terraform: tableInTerraform,

  read: readTable,

  find: async (aws, { TableName }) => (await describeTable(await dynamoDbClient(aws), asText(TableName)))?.TableName,

  async create(aws, desired) {
    const created = (await dynamoDbClient(aws)).createTable(createRequest(desired));
    // A table that is still being deleted holds on to its name.
    await notYetOn((error) => isBusy(error) || awaitsPrincipal(error), created);
    return asText(desired.TableName);
  },

  update: updateTable,

  async delete(aws, { id: TableName }) {
    const db = await dynamoDbClient(aws);
    if (await describeTable(db, TableName)) await tolerate(TABLE_GONE, notYetOn(isBusy, db.deleteTable({ TableName })));
  },

  listing: {
    actions: ['application-autoscaling:DescribeScalingPolicies', 'dynamodb:ListTables'],
    createdBy: ['CreateTable', 'ImportTable', 'RestoreTableFromBackup', 'RestoreTableToPointInTime'],
    async list(aws) {
      const db = await dynamoDbClient(aws);
      const names = await allPages(
        (ExclusiveStartTableName: string | undefined) => db.listTables({ ExclusiveStartTableName }),
        (page) => [page.TableNames, page.LastEvaluatedTableName],
      );
      return names.map((name) => entry(name, { name }));
    },
    facts: {
      /** The capacities that have a scaling policy. A scalable target alone does not follow the load. */
      async CapacitiesWithPolicy(aws, tables) {
        if (tables.every(({ properties }) => isOnDemand(properties))) return () => [];
        const scaling = await scalingClient(aws);
        const policies = await allPages(
          (NextToken: string | undefined) =>
            scaling.describeScalingPolicies({ ServiceNamespace: 'dynamodb', NextToken }),
          (page) => [page.ScalingPolicies, page.NextToken],
        );
        return ({ id }) => policies.filter(({ ResourceId }) => ResourceId?.split('/')[1] === id).map(capacityIn);
      },
    },
  },
});
