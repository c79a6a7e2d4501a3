import type { SQSBatchResponse, SQSRecord } from 'aws-lambda';
import { SECOND_MS } from '../model/duration.ts';
import { sqsClient } from './clients.ts';
import type { Aws } from './session.ts';

/** The answer that has these messages received again, each after half its age. */
export async function bringBack(
  aws: Aws,
  QueueUrl: string,
  records: SQSRecord[],
  maxSeconds: number,
): Promise<SQSBatchResponse> {
  const backOff = async ({ receiptHandle: ReceiptHandle, attributes }: SQSRecord): Promise<void> => {
    const ageSeconds = (aws.clock.now() - Number(attributes.SentTimestamp)) / SECOND_MS;
    const VisibilityTimeout = Math.min(maxSeconds, Math.max(1, Math.floor(ageSeconds / 2)));
    await (await sqsClient(aws)).changeMessageVisibility({ QueueUrl, ReceiptHandle, VisibilityTimeout });
  };
  // If this fails, the message comes back at the queue's own timeout.
  await Promise.allSettled(records.map(backOff));
  return { batchItemFailures: records.map(({ messageId }) => ({ itemIdentifier: messageId })) };
}
