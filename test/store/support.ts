import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { as } from '../support/aws.ts';

/** Makes a table with the ledger's keys in the emulator, and returns its name. */
export async function createTable(TableName: string) {
  await new DynamoDB(as('store')).createTable({
    TableName,
    BillingMode: 'PAY_PER_REQUEST',
    AttributeDefinitions: ['pk', 'sk'].map((AttributeName) => ({ AttributeName, AttributeType: 'S' })),
    KeySchema: [
      { AttributeName: 'pk', KeyType: 'HASH' },
      { AttributeName: 'sk', KeyType: 'RANGE' },
    ],
  });
  return TableName;
}
