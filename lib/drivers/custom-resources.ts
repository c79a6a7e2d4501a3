import { own } from '../model/json.ts';

/** The setting that a custom resource writes, and its own property that names the resource which has that setting. */
export interface CustomWrite {
  host: string;
  property: string;
}

/** The CDK's, for what a bucket's or a table's own declaration cannot hold. */
const WRITES: Record<string, CustomWrite> = {
  'Custom::DynamoDBReplica': { host: 'TableName', property: 'Replicas' },
  'Custom::S3BucketNotifications': { host: 'BucketName', property: 'NotificationConfiguration' },
};

export const writeOfCustom = (type: string | undefined): CustomWrite | undefined => own(WRITES, type ?? '');
