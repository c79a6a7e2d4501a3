import type { SQSBatchResponse, SQSEvent } from 'aws-lambda';
import { wire } from '../lib/control-plane/wiring.ts';
import { channelsOf } from '../lib/notices/channels.ts';
import { sendOutbox } from '../lib/notices/outbox.ts';
import { untilDone } from '../lib/notices/queues.ts';

const { engine, aws, description } = wire(process.env);
const queue = { aws, url: description.notifyQueueUrl, warn: engine.warn };
const channels = channelsOf(aws, description);

export const handler = ({ Records }: SQSEvent): Promise<SQSBatchResponse> =>
  untilDone(queue, Records, () => sendOutbox(engine, channels));
