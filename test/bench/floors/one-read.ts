// The least that could look at the ledger: it imports the DynamoDB client, and reads one item.
import { DynamoDB } from '@aws-sdk/client-dynamodb';

const dynamo = new DynamoDB();

export async function handler(): Promise<void> {
  await dynamo.getItem({ TableName: process.env.LEDGER, Key: { pk: { S: 'none' }, sk: { S: 'none' } } });
}
