import { once } from 'node:events';
import { createServer, IncomingMessage } from 'node:http';
import { SQS } from '@aws-sdk/client-sqs';
import { expect, it, onTestFinished, vi } from 'vitest';
import { sendingUntil } from '../../lib/aws/deadline.ts';
import { isPassing, mayHaveWorked, NotYet } from '../../lib/aws/errors.ts';
import { createClient } from '../../lib/aws/session.ts';

async function answeredBy(listener, settings?) {
  const server = createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return createClient(SQS, { endpoint: `http://127.0.0.1:${server.address().port}` }, settings);
}

it('a call that waits behind many others does not time out', async () => {
  const sqs = await answeredBy((_, response) => setTimeout(() => response.end('{}'), 1200), { maxAttempts: 1 });

  const answers = await Promise.allSettled(Array.from({ length: 110 }, () => sqs.listQueues({})));
  expect(answers.filter(({ status }) => status === 'rejected')).toEqual([]);
});

it('sends no call after its deadline, not even a retry', async () => {
  let [now, received] = [0, 0];
  const sqs = await answeredBy((_, response) => {
    [now, received] = [2, received + 1];
    response.writeHead(500).end('{}');
  });

  const call = sendingUntil({ now: () => now, sleep: async () => {} }, 1, () => sqs.listQueues({}));

  await expect(call).rejects.toBeInstanceOf(NotYet);
  expect(received).toBe(1);
});

it('repeats a call whose answer stops short', async () => {
  const { setTimeout: inFullTime } = IncomingMessage.prototype;
  const hurried = vi.spyOn(IncomingMessage.prototype, 'setTimeout').mockImplementation(function (ms, callback) {
    return inFullTime.call(this, ms / 100, callback);
  });
  onTestFinished(() => hurried.mockRestore());
  let received = 0;
  const sqs = await answeredBy((_, response) =>
    received++ === 0 ? response.write('{"QueueUrls":') : response.end('{"QueueUrls":["a"]}'),
  );

  expect((await sqs.listQueues({})).QueueUrls).toEqual(['a']);
});

it.each([
  ['no answer', true, (response) => response.destroy()],
  ["a server's error", true, (response) => response.writeHead(500).end('{}')],
  ['throttling', false, (response) => response.writeHead(400).end('{"__type":"ThrottlingException"}')],
])('a refusal that follows %s leaves the write in doubt: %s', async (_, isInDoubt, first) => {
  let received = 0;
  const sqs = await answeredBy((_, response) =>
    received++ === 0 ? first(response) : response.writeHead(400).end('{"__type":"QueueNameExists"}'),
  );

  const error = await sqs.createQueue({ QueueName: 'orders' }).catch((thrown) => thrown);

  expect([error.name, mayHaveWorked(error), isPassing(error)]).toEqual(['QueueNameExists', isInDoubt, isInDoubt]);
});
