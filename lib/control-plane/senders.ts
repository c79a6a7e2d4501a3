import type { SQSBatchResponse, SQSEvent, SQSRecord } from 'aws-lambda';
import { sqsClient, stepFunctionsClient } from '../aws/clients.ts';
import { tolerate } from '../aws/errors.ts';
import { bringBack } from '../aws/redelivery.ts';
import type { Aws } from '../aws/session.ts';
import { FUNCTION_TIMEOUT_MS } from '../engine/resource/lease.ts';
import { SECOND_MS } from '../model/duration.ts';
import { messageOf } from '../model/errors.ts';

// Whoever may invoke functions can send one an event of their own making. These ask AWS whether an event is its own.

/** A message stays hidden until its function must have ended. */
const HIDDEN_FOR_SECONDS = FUNCTION_TIMEOUT_MS / SECOND_MS + 30;

const MAX_BACKOFF_SECONDS = 900;

export type QueueHandler = (event: SQSEvent) => Promise<SQSBatchResponse>;

/** Only Setpoint can receive from its queues, so one receipt handle that SQS knows vouches for the whole batch. */
export const fromQueue =
  (aws: Aws, QueueUrl: string, handle: (records: SQSRecord[]) => Promise<SQSBatchResponse>): QueueHandler =>
  async (event) => {
    const ReceiptHandle = event.Records[0]?.receiptHandle;
    const sqs = await sqsClient(aws);
    await sqs.changeMessageVisibility({ QueueUrl, ReceiptHandle, VisibilityTimeout: HIDDEN_FOR_SECONDS });
    return handle(event.Records);
  };

/** The same for a batch that is done whole. If that fails, it comes back after a wait that grows with its age. */
export const untilDone = (
  { aws, engine }: { aws: Aws; engine: { warn(message: string): void } },
  url: string,
  work: (records: SQSRecord[]) => Promise<void>,
): QueueHandler =>
  fromQueue(aws, url, async (records) => {
    try {
      await work(records);
      return { batchItemFailures: [] };
    } catch (error) {
      engine.warn(messageOf(error));
      return bringBack(aws, url, records, MAX_BACKOFF_SECONDS);
    }
  });

/** The same for a batch whose messages are done side by side. Only those that fail come back. */
export const eachUntilDone = (
  { aws, engine }: { aws: Aws; engine: { warn(message: string): void } },
  url: string,
  work: (record: SQSRecord) => Promise<void>,
): QueueHandler =>
  fromQueue(aws, url, async (records) => {
    const failed: SQSRecord[] = [];
    const attempts = records.map((record) =>
      work(record).catch((error) => {
        engine.warn(messageOf(error));
        failed.push(record);
      }),
    );
    await Promise.all(attempts);
    return bringBack(aws, url, failed, MAX_BACKOFF_SECONDS);
  });

/** Whether a task is waiting on this token. A made-up one would take the place of the real one. */
export async function isWaiting(aws: Aws, taskToken: string): Promise<boolean> {
  const sent = (await stepFunctionsClient(aws)).sendTaskHeartbeat({ taskToken });
  return (await tolerate(['TaskTimedOut', 'TaskDoesNotExist', 'InvalidToken'], sent)) !== undefined;
}
