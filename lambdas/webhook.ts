import type { SQSBatchResponse, SQSEvent } from 'aws-lambda';
import { wire } from '../lib/control-plane/wiring.ts';
import { channelsOf } from '../lib/notices/channels.ts';
import { untilDone } from '../lib/notices/queues.ts';

const { engine, aws, description } = wire(process.env);
const queue = { aws, url: description.webhookQueueUrl, warn: engine.warn };
const channels = channelsOf(aws, description);

// A batch is one message.
export const handler = ({ Records }: SQSEvent): Promise<SQSBatchResponse> =>
  untilDone(queue, Records, async () => {
    for (const { body } of Records) {
      const failure = await channels.deliver(JSON.parse(body));
      if (failure) throw new Error(failure.reason);
    }
  });
