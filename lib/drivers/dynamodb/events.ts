import { type TrailEvent, textsAt } from '../../model/cloudtrail.ts';
import { own } from '../../model/json.ts';
import { EVERYTHING, type EventTable, type Touched } from '../shared/provider.ts';

const CAPACITY = ['ProvisionedThroughput', 'GlobalSecondaryIndexes'];

/** What each of UpdateTable's parameters can change. */
const UPDATES: Record<string, string[]> = {
  attributedefinitions: [],
  billingmode: ['BillingMode', 'OnDemandThroughput', ...CAPACITY],
  deletionprotectionenabled: ['DeletionProtectionEnabled'],
  globalsecondaryindexupdates: ['GlobalSecondaryIndexes', 'AttributeDefinitions'],
  ondemandthroughput: ['OnDemandThroughput'],
  provisionedthroughput: ['ProvisionedThroughput'],
  // A table's first replica starts its stream.
  replicaupdates: ['Replicas', 'StreamSpecification'],
  ssespecification: ['SSESpecification'],
  streamspecification: ['StreamSpecification', 'StreamPolicy'],
  tableclass: ['TableClass'],
  tablename: [],
  vectorindexupdates: ['VectorIndexes', 'AttributeDefinitions'],
  warmthroughput: ['WarmThroughput'],
};

function updated({ requestParameters }: TrailEvent): Touched {
  const touched = Object.keys(requestParameters ?? UPDATES).map((parameter) => own(UPDATES, parameter.toLowerCase()));
  return touched.length > 0 && touched.every((list) => list !== undefined) ? touched.flat() : EVERYTHING;
}

const onStream = (event: TrailEvent): boolean =>
  textsAt(event, 'requestParameters.resourceArn').some((arn) => arn.includes('/stream/'));

const policyCall = (event: TrailEvent): Touched =>
  onStream(event) ? ['StreamSpecification', 'StreamPolicy'] : ['ResourcePolicy'];

const tagCall = (event: TrailEvent): Touched => (onStream(event) ? ['StreamSpecification'] : ['Tags']);

export const tableEvents: EventTable = {
  source: 'dynamodb.amazonaws.com',
  calls: {
    CreateTable: EVERYTHING,
    DeleteTable: EVERYTHING,
    ImportTable: EVERYTHING,
    RestoreTableFromBackup: EVERYTHING,
    RestoreTableToPointInTime: EVERYTHING,
    UpdateTable: updated,
    UpdateContinuousBackups: ['PointInTimeRecoverySpecification'],
    UpdateContributorInsights: ['ContributorInsightsSpecification', 'GlobalSecondaryIndexes'],
    UpdateGlobalTableSettings: ['BillingMode', 'TableClass', ...CAPACITY],
    UpdateTableReplicaAutoScaling: CAPACITY,
    UpdateTimeToLive: ['TimeToLiveSpecification'],
    EnableKinesisStreamingDestination: ['KinesisStreamSpecification'],
    DisableKinesisStreamingDestination: ['KinesisStreamSpecification'],
    UpdateKinesisStreamingDestination: ['KinesisStreamSpecification'],
    PutResourcePolicy: policyCall,
    DeleteResourcePolicy: policyCall,
    TagResource: tagCall,
    UntagResource: tagCall,
  },
  // Wherever a name is taken, so is the ARN of the table, and in places that of its stream.
  idsIn: (event) =>
    textsAt(
      event,
      'requestParameters.tableName',
      'requestParameters.targetTableName',
      'requestParameters.globalTableName',
      'requestParameters.tableCreationParameters.tableName',
      'requestParameters.resourceArn',
      'responseElements.tableDescription.tableName',
    ).map((name) => name.replace(/^arn:.*?:table\/([^/]+).*/, '$1')),
};
