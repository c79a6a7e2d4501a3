import { sqsClient } from '../../aws/clients.ts';
import { tolerate } from '../../aws/errors.ts';
import type { Aws } from '../../aws/session.ts';
import { parseIfJson } from '../../model/json.ts';
import type { Provider } from '../provider.ts';
import { sharedPolicy } from '../shared/shared-policy.ts';
import { QUEUE_GONE, queue } from './queue.ts';

const put = async (aws: Aws, QueueUrl: string, Policy: string): Promise<unknown> =>
  (await sqsClient(aws)).setQueueAttributes({ QueueUrl, Attributes: { Policy } });

export const queuePolicy: Provider = sharedPolicy({
  type: 'AWS::SQS::QueuePolicy',
  host: queue,
  hostsProperty: 'Queues',
  actions: { read: ['sqs:GetQueueAttributes'], write: ['sqs:SetQueueAttributes'] },
  async get(aws, QueueUrl) {
    const answer = (await sqsClient(aws)).getQueueAttributes({ QueueUrl, AttributeNames: ['Policy'] });
    return parseIfJson((await tolerate(QUEUE_GONE, answer))?.Attributes?.Policy);
  },
  put,
  remove: (aws, url) => put(aws, url, ''),
});
