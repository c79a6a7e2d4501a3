// The least that could undo a hand change to a queue: it knows the answer, and neither reads nor records.
import { SQS } from '@aws-sdk/client-sqs';
import type { SQSEvent } from 'aws-lambda';

const sqs = new SQS({ useQueueUrlAsEndpoint: false });

export async function handler({ Records }: SQSEvent): Promise<void> {
  for (const { body } of Records) {
    const { eventName, userIdentity, requestParameters } = JSON.parse(body).detail ?? {};
    if (eventName !== 'SetQueueAttributes' || userIdentity.type !== 'IAMUser') continue;
    const Attributes = { VisibilityTimeout: process.env.VISIBILITY_TIMEOUT };
    await sqs.setQueueAttributes({ QueueUrl: requestParameters.queueUrl, Attributes });
  }
}
