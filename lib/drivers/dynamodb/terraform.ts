import {
  type Block,
  blocks,
  constant,
  type Field,
  type Fields,
  firstOf,
  is,
  itself,
  type Mapping,
  ONE_TAG,
  type Part,
  partOf,
  when,
} from '../../catalog/terraform.ts';
import { asText } from '../../model/values.ts';

// A table as Terraform has it, with the resources that set its parts.

const TYPE = 'AWS::DynamoDB::Table';

const onTable = partOf(
  TYPE,
  firstOf('table_name', ({ resource_arn: arn }) => asText(arn).split('/')[1]),
);

/** Most of them name the table by its ARN. */
const ofTable = (fields: Fields, only?: Field, field?: string): Part => ({
  ...onTable(fields, only),
  place: 'resource_arn',
  field,
});

const keysOf = ({ hash_key, range_key }: Block): Block[] => [
  { AttributeName: hash_key, KeyType: 'HASH' },
  ...(range_key ? [{ AttributeName: range_key, KeyType: 'RANGE' }] : []),
];

const keySchema: Field = firstOf('key_schema', keysOf);

const capacity: Field = { ReadCapacityUnits: 'read_capacity', WriteCapacityUnits: 'write_capacity' };

const insights: Field = { Enabled: constant(true), Mode: 'mode' };

export const tableInTerraform: Mapping = {
  aws_dynamodb_table: {
    type: TYPE,
    lacks: 'ContributorInsightsSpecification KeySchema SSESpecification.SSEType VectorIndexes',
    fields: {
      AttributeDefinitions: blocks('attribute', { AttributeName: 'name', AttributeType: 'type' }),
      GlobalSecondaryIndexes: blocks('global_secondary_index', {
        IndexName: 'name',
        KeySchema: keySchema,
        Projection: itself(),
        ProvisionedThroughput: capacity,
        WarmThroughput: null,
      }),
      KeySchema: keySchema,
      LocalSecondaryIndexes: (table) =>
        blocks('local_secondary_index', {
          IndexName: 'name',
          KeySchema: ({ range_key }) => keysOf({ hash_key: table.hash_key, range_key }),
          Projection: itself(),
        })(table),
      PointInTimeRecoverySpecification: blocks('point_in_time_recovery', { PointInTimeRecoveryEnabled: 'enabled' }),
      ProvisionedThroughput: capacity,
      SSESpecification: blocks('server_side_encryption', { SSEEnabled: 'enabled', KMSMasterKeyId: 'kms_key_arn' }),
      StreamSpecification: when('stream_enabled', { StreamViewType: 'stream_view_type' }),
      TableName: 'name',
      TimeToLiveSpecification: when('ttl.enabled', 'ttl'),
      WarmThroughput: null,
    },
  },
  aws_dynamodb_contributor_insights: [
    ofTable({ ContributorInsightsSpecification: insights }, is('index_name', '')),
    ofTable(
      { GlobalSecondaryIndexes: { IndexName: 'index_name', ContributorInsightsSpecification: insights } },
      'index_name',
      'ContributorInsightsSpecification',
    ),
  ],
  aws_dynamodb_global_secondary_index: ofTable({
    AttributeDefinitions: 'key_schema',
    GlobalSecondaryIndexes: itself({ ContributorInsightsSpecification: null, WarmThroughput: null }),
  }),
  aws_dynamodb_kinesis_streaming_destination: ofTable({ KinesisStreamSpecification: itself() }),
  aws_dynamodb_resource_policy: [
    ofTable({ ResourcePolicy: { PolicyDocument: 'policy' } }, is('resource_arn', /:table\/[^/]+$/)),
    ofTable(
      { StreamSpecification: { ResourcePolicy: { PolicyDocument: 'policy' } } },
      is('resource_arn', /\/stream\//),
      'ResourcePolicy',
    ),
  ],
  aws_dynamodb_tag: ofTable(ONE_TAG),
};
