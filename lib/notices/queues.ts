import { randomUUID } from 'node:crypto';
import type { SQSBatchResponse, SQSRecord } from 'aws-lambda';
import { sqsClient } from '../aws/clients.ts';
import { bringBack } from '../aws/redelivery.ts';
import type { Aws } from '../aws/session.ts';
import { messageOf } from '../model/errors.ts';

/** After this many tries, in about six hours, a delivery becomes a dead letter. */
export const MAX_DELIVERY_ATTEMPTS = 40;

const MAX_BACKOFF_SECONDS = 900;

/** The queue has one group, so one function at a time sends the outbox, and nothing is sent twice. */
export async function wakeNotifier(aws: Aws, QueueUrl: string): Promise<void> {
  const message = { MessageBody: 'send', MessageGroupId: 'outbox', MessageDeduplicationId: randomUUID() };
  await (await sqsClient(aws)).sendMessage({ QueueUrl, ...message });
}

/** Does a batch's work. If that fails, the batch comes back after a wait that grows with its age. */
export async function untilDone(
  { aws, url, warn }: { aws: Aws; url: string; warn(message: string): void },
  records: SQSRecord[],
  work: () => Promise<void>,
): Promise<SQSBatchResponse> {
  try {
    await work();
    return { batchItemFailures: [] };
  } catch (error) {
    warn(messageOf(error));
    return bringBack(aws, url, records, MAX_BACKOFF_SECONDS);
  }
}
