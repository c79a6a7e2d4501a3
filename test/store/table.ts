import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { as } from '../support/aws.ts';

/** An empty table with the ledger's keys. */
export const createTable = (TableName: string) =>
  new DynamoDB(as('store')).createTable({
    TableName,
    BillingMode: 'PAY_PER_REQUEST',
    AttributeDefinitions: ['pk', 'sk'].map((AttributeName) => ({ AttributeName, AttributeType: 'S' })),
    KeySchema: [
      { AttributeName: 'pk', KeyType: 'HASH' },
      { AttributeName: 'sk', KeyType: 'RANGE' },
    ],
  });
