import { inspect } from 'node:util';
import { describe, expect, it, onTestFinished } from 'vitest';
import { eachUntilDone } from '../../lib/control-plane/senders.ts';
import { DEFAULT_LIMITS } from '../../lib/model/limits.ts';
import { channelsOf } from '../../lib/notices/channels.ts';
import { publish } from '../../lib/notices/published.ts';
import { post, webhookUrl } from '../../lib/notices/webhook.ts';
import { awsAs } from '../support/aws.ts';
import { aNotice, many, serve } from './support.ts';

async function serving(answer: Parameters<typeof serve>[0]) {
  const server = await serve(answer);
  onTestFinished(server.close);
  return server;
}

describe('a webhook URL', () => {
  it.each(['https://hooks.example.test/T0KEN', 'http://127.0.0.1:8080/a', 'http://localhost/a', 'http://[::1]/a\n'])(
    'can be %j',
    (text) => expect(webhookUrl(text).href).toBe(text.trim()),
  );

  it.each([
    'http://hooks.example.test/T0KEN',
    'http://127.0.0.1.example.test/T0KEN',
    'http://localhost@example.test/T0KEN',
    'https://user:T0KEN@example.test/',
    'ftp://127.0.0.1/T0KEN',
    'hooks.example.test/T0KEN',
  ])('cannot be %s, and the error does not quote it', (text) => {
    expect(() => webhookUrl(text)).toThrow(/^(?!.*(T0KEN|example)).*\/setpoint\/webhook must hold/);
  });
});

describe('a post', () => {
  const failure = async (url: string, timeoutMs = 30_000) => {
    const error = await post(new URL(`${url}/T0KEN`), {}, timeoutMs).catch((thrown) => thrown);
    expect(inspect(error)).not.toMatch(/T0KEN|127\.0\.0\.1/);
    return error.message;
  };

  it('is JSON, and is done once the status has come', async () => {
    const seen: unknown[] = [];
    const { url } = await serving((body, response, { method, headers }) => {
      seen.push(method, headers['content-type'], JSON.parse(body));
      response.writeHead(202).write('never ends');
    });

    await post(new URL(url), { text: 'hello' }, 30_000);

    expect(seen).toEqual(['POST', 'application/json', { text: 'hello' }]);
  });

  it('follows no redirect', async () => {
    const paths: unknown[] = [];
    const { url } = await serving((_, response, request) => {
      paths.push(request.url);
      response.writeHead(307, { location: '/elsewhere' }).end();
    });

    expect(await failure(url)).toBe('the webhook answered 307, and redirects are not followed');
    expect(paths).toEqual(['/T0KEN']);
  });

  it('fails with the cause, and without the URL or the answer’s body', async () => {
    const refusing = await serving((_, response, request) => response.writeHead(404).end(`no ${request.url}`));
    const silent = await serving(() => {});
    const cut = await serving((_, response) => response.destroy());

    expect(await failure(refusing.url)).toBe('the webhook answered 404');
    expect(await failure(silent.url, 50)).toBe('the webhook did not answer in 0.05 s');
    expect(await failure(cut.url)).toMatch(/^the webhook could not be reached: [A-Z_]+$/);
  });
});

describe('the channels', () => {
  async function answeredWith(status: number, body: object) {
    const { url } = await serving((_, response) => response.writeHead(status).end(JSON.stringify(body)));
    const limits = { ...DEFAULT_LIMITS, noticeRoutes: { pay: { webhook: true }, shop: {} } };
    return channelsOf(awsAs('test', { endpoint: url }), { topicArn: '', webhookQueueUrl: '', limits });
  }
  const aPost = { channel: 'webhook', payload: {} } as never;

  it('give back just the events that EventBridge refused', async () => {
    const Entries = [{ EventId: '1' }, { ErrorCode: 'ThrottlingException' }, { EventId: '3' }];
    const channels = await answeredWith(200, { FailedEntryCount: 1, Entries });
    const notices = many(3, aNotice).map(publish);

    expect(await channels.deliver({ channel: 'events', notices })).toEqual({
      reason: 'EventBridge PutEvents refused 1 of 3 events: ThrottlingException',
      undelivered: { channel: 'events', notices: [notices[1]] },
    });
  });

  it('take a missing parameter for no webhook, but not one that cannot be read', async () => {
    const absent = await answeredWith(400, { __type: 'ParameterNotFound' });
    const denied = await answeredWith(400, { __type: 'AccessDeniedException' });

    expect(await absent.deliver(aPost)).toBeUndefined();
    expect(await denied.deliver(aPost)).toMatchObject({ reason: expect.stringContaining('GetParameter failed') });
  });

  it('keep the posts of a route until it has its URL, and drop those of a route that is gone', async () => {
    const channels = await answeredWith(400, { __type: 'ParameterNotFound' });
    const to = (route: string, channel = 'webhook') => channels.deliver({ channel, route, payload: {} } as never);

    expect(await to('pay')).toMatchObject({ reason: 'The route pay: there is no parameter /setpoint/webhooks/pay' });
    expect([await to('shop'), await to('shop', 'chat'), await to('gone', 'topic')]).toEqual(Array(3).fill(undefined));
  });
});

it('a delivery that hangs and then fails keeps no other of its batch waiting, and comes back alone', async () => {
  const { url } = await serving((_, response) => response.end('{}'));
  let release = () => {};
  const hanging = new Promise<void>((resolve) => {
    release = resolve;
  });
  const wiring = { aws: awsAs('test', { endpoint: url }), engine: { warn: () => {} } };
  const handler = eachUntilDone(wiring, url, async ({ messageId }) => {
    if (messageId === 'up') return release();
    await hanging;
    throw new Error('down');
  });
  const Records = ['down', 'up'].map((messageId) => ({ messageId, attributes: { SentTimestamp: '0' } }));

  expect(await handler({ Records } as never)).toEqual({ batchItemFailures: [{ itemIdentifier: 'down' }] });
});
