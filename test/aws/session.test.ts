import { once } from 'node:events';
import { createServer } from 'node:http';
import { SQS } from '@aws-sdk/client-sqs';
import { expect, it, onTestFinished } from 'vitest';
import { sendingUntil } from '../../lib/aws/deadline.ts';
import { NotYet } from '../../lib/aws/errors.ts';
import { createClient } from '../../lib/aws/session.ts';

it('a call that waits behind many others does not time out', async () => {
  const server = createServer((_, response) => setTimeout(() => response.end('{}'), 1200));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const sqs = createClient(SQS, { endpoint: `http://127.0.0.1:${server.address().port}` }, { maxAttempts: 1 });

  const answers = await Promise.allSettled(Array.from({ length: 110 }, () => sqs.listQueues({})));
  expect(answers.filter(({ status }) => status === 'rejected')).toEqual([]);
});

it('sends no call after its deadline, not even a retry', async () => {
  let [now, received] = [0, 0];
  const server = createServer((_, response) => {
    [now, received] = [2, received + 1];
    response.writeHead(500).end('{}');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const sqs = createClient(SQS, { endpoint: `http://127.0.0.1:${server.address().port}` });

  const call = sendingUntil({ now: () => now, sleep: async () => {} }, 1, () => sqs.listQueues({}));

  await expect(call).rejects.toBeInstanceOf(NotYet);
  expect(received).toBe(1);
});
