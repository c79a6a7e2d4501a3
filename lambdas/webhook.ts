import { eachUntilDone, type QueueHandler } from '../lib/control-plane/senders.ts';
import { wire } from '../lib/control-plane/wiring.ts';
import { channelsOf } from '../lib/notices/channels.ts';

const { engine, aws, description } = await wire(process.env);
const channels = channelsOf(aws, description);

export const handler: QueueHandler = eachUntilDone({ aws, engine }, description.webhookQueueUrl, async ({ body }) => {
  const failure = await channels.deliver(JSON.parse(body));
  if (failure) throw new Error(failure.reason);
});
