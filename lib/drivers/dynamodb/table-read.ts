import type { DynamoDB, GlobalSecondaryIndexDescription, TableDescription } from '@aws-sdk/client-dynamodb';
import { dynamoDbClient } from '../../aws/clients.ts';
import { NotYet, tolerate } from '../../aws/errors.ts';
import { allPages } from '../../aws/paging.ts';
import type { Aws } from '../../aws/session.ts';
import { type Json, orNone, type Properties, parseIfJson, sortedSet } from '../../model/json.ts';
import { tagsOf } from '../../model/tags.ts';
import { asProperties, objectOf } from '../../model/values.ts';
import { checkAlias } from '../kms/key-names.ts';
import type { Subject } from '../shared/provider.ts';
import { declares, isLeftToBaseline } from '../shared/reads.ts';
import { declaredKey } from './adjust.ts';
import { scaledCapacities } from './autoscaling.ts';
import { indexNamed } from './members.ts';
import { insights, settings } from './settings.ts';

export const TABLE_GONE = 'ResourceNotFoundException';

/** Undefined for a table that is gone, or on its way. */
export async function describeTable(db: DynamoDB, TableName: string): Promise<TableDescription | undefined> {
  const table = (await tolerate(TABLE_GONE, db.describeTable({ TableName })))?.Table;
  return table?.TableStatus === 'DELETING' ? undefined : table;
}

export async function readTable(aws: Aws, subject: Subject): Promise<Properties | undefined> {
  const db = await dynamoDbClient(aws);
  const table = await describeTable(db, subject.id);
  if (!table) return undefined;
  if (table.TableStatus === 'CREATING') throw new NotYet(`the table ${subject.id} is still being created`);

  const [GlobalSecondaryIndexes, stream, separate, policy, key] = await Promise.all([
    readIndexes(db, table, subject),
    readStream(db, table, subject),
    readSettings(db, table, subject),
    readPolicy(db, table.TableArn),
    checkAlias(aws, declaredKey(subject.desired), table.SSEDescription?.KMSMasterKeyArn),
  ]);
  const ResourcePolicy = policy && { PolicyDocument: policy };
  const live = asProperties({
    ...basicsOf(table),
    GlobalSecondaryIndexes,
    ResourcePolicy,
    ...stream,
    ...separate,
    ...key,
  });
  const ScaledCapacities = await scaledCapacities(aws, subject, live);
  return { ...live, ...(ScaledCapacities.length > 0 && { ScaledCapacities }) };
}

function basicsOf(table: TableDescription): object {
  const { Status = '', SSEType, KMSMasterKeyArn: KMSMasterKeyId } = table.SSEDescription ?? {};
  const SSEEnabled = ['ENABLED', 'ENABLING', 'UPDATING'].includes(Status);
  return {
    ...throughputOf(table),
    Arn: table.TableArn,
    AttributeDefinitions: table.AttributeDefinitions,
    BillingMode: table.BillingModeSummary?.BillingMode ?? 'PROVISIONED',
    CreatedAt: table.CreationDateTime,
    DeletionProtectionEnabled: table.DeletionProtectionEnabled,
    KeySchema: table.KeySchema,
    LocalSecondaryIndexes: table.LocalSecondaryIndexes?.map(layoutOf),
    Replicas: replicasOf(table),
    SSESpecification: SSEEnabled ? { SSEEnabled, SSEType, KMSMasterKeyId } : undefined,
    TableClass: table.TableClassSummary?.TableClass,
    TableId: table.TableId,
    TableName: table.TableName,
    VectorIndexes: vectorIndexesOf(table),
  };
}

/** The other regions that hold it. One that is on its way counts as there, or as gone. */
function replicasOf({ Replicas = [], TableArn = '' }: TableDescription): string[] | undefined {
  const staying = Replicas.filter(({ ReplicaStatus }) => ReplicaStatus !== 'DELETING');
  const regions = staying.flatMap(({ RegionName }) => RegionName ?? []);
  return orNone(sortedSet(regions.filter((region) => region !== TableArn.split(':')[3])));
}

const vectorIndexesOf = ({ VectorIndexes }: TableDescription): object[] | undefined =>
  VectorIndexes?.filter(({ IndexStatus }) => IndexStatus !== 'DELETING').map(
    ({ IndexName, VectorAttribute, Projection, Dimensions, SearchSchema, DistanceFunction }) => ({
      IndexName,
      VectorAttribute,
      Projection,
      Dimensions,
      SearchSchema,
      DistanceFunction,
    }),
  );

const layoutOf = ({ IndexName, KeySchema, Projection }: GlobalSecondaryIndexDescription): object => ({
  IndexName,
  KeySchema,
  Projection,
});

function throughputOf(part: TableDescription | GlobalSecondaryIndexDescription): object {
  const { ReadCapacityUnits, WriteCapacityUnits } = part.ProvisionedThroughput ?? {};
  const { ReadUnitsPerSecond, WriteUnitsPerSecond } = part.WarmThroughput ?? {};
  return {
    ProvisionedThroughput: ReadCapacityUnits ? { ReadCapacityUnits, WriteCapacityUnits } : undefined,
    OnDemandThroughput: part.OnDemandThroughput,
    WarmThroughput: part.WarmThroughput && { ReadUnitsPerSecond, WriteUnitsPerSecond },
  };
}

/** An index that is backfilling counts, as in CloudFormation: that can take hours, and the table works meanwhile. */
async function readIndexes(db: DynamoDB, table: TableDescription, subject: Subject): Promise<object[] | undefined> {
  const staying = table.GlobalSecondaryIndexes?.filter(({ IndexStatus }) => IndexStatus !== 'DELETING') ?? [];
  const described = staying.map(async (index) => {
    const { IndexName } = index;
    const declared = [subject.desired, subject.previous].map((side) => indexNamed(side, IndexName));
    const isCompared =
      declared.some((side) => side?.ContributorInsightsSpecification) ||
      isLeftToBaseline(subject, 'GlobalSecondaryIndexes');
    const ContributorInsightsSpecification = isCompared
      ? await insights.read(db, { TableName: subject.id, IndexName })
      : undefined;
    return { ...layoutOf(index), ...throughputOf(index), ContributorInsightsSpecification };
  });
  return staying.length > 0 ? Promise.all(described) : undefined;
}

async function readStream(db: DynamoDB, table: TableDescription, { desired, previous }: Subject): Promise<object> {
  const { StreamSpecification: stream, LatestStreamArn: StreamArn } = table;
  if (!stream?.StreamEnabled) return {};
  const { StreamViewType } = stream;
  const policy = await readPolicy(db, StreamArn);
  const declared = [desired, previous].flatMap((side) => side?.StreamSpecification ?? []);
  if (declared.length === 0) return { StreamArn, StreamSpecification: { StreamViewType }, StreamPolicy: policy };

  // The diff spares other people's tags only at the top level.
  const ours = declared.flatMap((side) => Object.keys(tagsOf(objectOf(side).Tags)));
  const Tags =
    ours.length > 0 ? (await readTags(db, StreamArn)).filter(({ Key = '' }) => ours.includes(Key)) : undefined;
  const ResourcePolicy = policy && { PolicyDocument: policy };
  return { StreamArn, StreamSpecification: { StreamViewType, ResourcePolicy, Tags } };
}

async function readSettings(db: DynamoDB, table: TableDescription, subject: Subject): Promise<object> {
  const reads = Object.entries(settings)
    .filter(([property]) => declares(subject, property))
    .map(async ([property, { read }]) => [property, await read(db, { TableName: subject.id })]);
  const tags = declares(subject, 'Tags') ? readTags(db, table.TableArn) : undefined;
  const [Tags, values] = await Promise.all([tags, Promise.all(reads)]);
  return { ...Object.fromEntries(values), Tags };
}

const readPolicy = async (db: DynamoDB, ResourceArn: string | undefined): Promise<Json | undefined> =>
  parseIfJson((await tolerate('PolicyNotFoundException', db.getResourcePolicy({ ResourceArn })))?.Policy);

const readTags = (db: DynamoDB, ResourceArn: string | undefined): Promise<{ Key: string | undefined }[]> =>
  allPages(
    (NextToken: string | undefined) => db.listTagsOfResource({ ResourceArn, NextToken }),
    (page) => [page.Tags, page.NextToken],
  );
