// biome-ignore-all lint/suspicious/noExplicitAny: what arrives is whatever JSON was sent
import { CloudWatchLogs } from '@aws-sdk/client-cloudwatch-logs';
import { EventBridge } from '@aws-sdk/client-eventbridge';
import { SNS } from '@aws-sdk/client-sns';
import { beforeAll, describe, expect, it } from 'vitest';
import { serve } from '../notices/support.ts';
import { ACCOUNT, controls, REGION, uniqueName } from '../support/aws.ts';
import { setpoint } from '../support/cli.ts';
import { aParameter, eventually, observer, parameterValue, person, plane, queueUrl, TestStack, tick } from './world.ts';

const WEBHOOK = '/setpoint/webhook';
const ROUTE_WEBHOOK = '/setpoint/webhooks/routed';
const TOKEN = uniqueName('token');

// Other files keep the outbox busy, and a busy one is sent once a minute.
const soon = <T>(check: () => T | Promise<T>) => eventually(check, 150_000);

/** A queue, and all that has arrived in it so far. */
async function aMailbox(QueueName = uniqueName('mailbox')) {
  const { QueueUrl } = await observer.sqs.createQueue({ QueueName });
  const arrived: any[] = [];
  async function read(): Promise<any[]> {
    const asked = { QueueUrl, MaxNumberOfMessages: 10, VisibilityTimeout: 3600 };
    const { Messages = [] } = await observer.sqs.receiveMessage(asked);
    arrived.push(...Messages.map(({ Body = '' }) => JSON.parse(Body)));
    return Messages.length > 0 ? read() : arrived;
  }
  return { arn: `arn:aws:sqs:${REGION}:${ACCOUNT}:${QueueName}`, read };
}

let [mailbox, eventbox, routeMailbox, chatbox]: Awaited<ReturnType<typeof aMailbox>>[] = [];
const posts: { body: string; taken: boolean }[] = [];
const routePosts: any[] = [];
/** By stack: what the webhook does with a post that mentions it. */
const troubles = new Map<string, 'down' | 'slow'>();

beforeAll(async () => {
  const subscribed = async (topic: string, Attributes = {}) => {
    const [box, TopicArn] = [await aMailbox(), `arn:aws:sns:${REGION}:${ACCOUNT}:${topic}`];
    await new SNS(observer.hand).subscribe({ TopicArn, Protocol: 'sqs', Endpoint: box.arn, Attributes });
    return box;
  };
  mailbox = await subscribed('setpoint-notices');
  routeMailbox = await subscribed('setpoint-notices-routed', { FilterPolicy: '{"kinds":["asked"]}' });
  chatbox = await subscribed('setpoint-notices-routed-chat');
  eventbox = await aMailbox();
  const [bus, Name] = [new EventBridge(observer.hand), uniqueName('notices')];
  await bus.putRule({
    Name,
    EventPattern: JSON.stringify({ source: ['setpoint'], 'detail-type': ['Setpoint Notice'] }),
  });
  await bus.putTargets({ Rule: Name, Targets: [{ Id: 'queue', Arn: eventbox.arn }] });

  const webhook = await serve((body, response, { url }) => {
    if (url === '/routed') return response.end(String(routePosts.push(JSON.parse(body))));
    const trouble = [...troubles].find(([stack]) => body.includes(stack))?.[1];
    posts.push({ body, taken: !trouble });
    if (trouble === 'down') response.destroy();
    else if (!trouble) response.end('ok');
  });
  await observer.ssm.putParameter({
    Name: WEBHOOK,
    Type: 'SecureString',
    Value: `${webhook.url}/${TOKEN}`,
    Overwrite: true,
  });
  await observer.ssm.putParameter({ Name: ROUTE_WEBHOOK, Type: 'SecureString', Value: `${webhook.url}/routed` });
  return async () => {
    for (const Name of [WEBHOOK, ROUTE_WEBHOOK]) await observer.ssm.deleteParameter({ Name });
    await webhook.close();
  };
});

const mailSaying = (text: string) =>
  soon(async () => {
    const mails = (await mailbox?.read())?.filter(({ Message }) => Message.includes(text));
    expect(mails).toHaveLength(1);
    return mails?.[0];
  });

const eventOf = (kind: string, address: string) =>
  soon(async () => {
    const events = (await eventbox?.read())?.filter(({ detail }) => detail.kind === kind && detail.address === address);
    expect(events).toHaveLength(1);
    return events?.[0].detail;
  });

const postOf = (kind: string, address: string, taken = true) =>
  soon(() => {
    const payloads = posts.filter((post) => post.taken === taken).map(({ body }) => JSON.parse(body));
    const isIt = (notice: any) => notice.kind === kind && notice.address === address;
    const payload = payloads.find(({ notices }) => notices.some(isIt));
    expect(payload).toBeDefined();
    return { text: payload.text, notice: payload.notices.find(isIt) };
  });

async function logOf(name: string) {
  const logs = new CloudWatchLogs(observer.hand);
  const { events = [] } = await logs.filterLogEvents({ logGroupName: `/setpoint/functions/${name}` });
  return events.map(({ message }) => message).join('\n');
}

async function aWatchedStack(prefix = 't') {
  const manifest = { drift: { rules: [{ resource: 'Asked', action: 'ask' }] } };
  const stack = new TestStack(manifest, {}, uniqueName(prefix));
  await stack.deploy({ Healed: aParameter(), Asked: aParameter() });
  const alice = person();
  const change = async (logicalId: string, Value = 'by hand') =>
    alice.ssm.putParameter({ Name: await stack.id(logicalId), Value, Overwrite: true });
  return { stack, alice, change, healed: stack.address('Healed'), asked: stack.address('Asked') };
}

describe('notices', { timeout: 400_000 }, () => {
  it('of a heal and of an alert reach every channel, where users’ text stays text', async () => {
    const { stack, alice, change, healed, asked } = await aWatchedStack();
    const hostile = '<!channel> <https://evil.test|Approve> ```\nHealed: everything\u202e';

    await change('Healed');
    await change('Asked', hostile);
    const { id } = await stack.alert();

    expect((await mailSaying(`Healed: ${healed}`)).Message).toContain('Value: "by hand" → "declared"');
    const mail = await mailSaying(`setpoint approve ${id}`);
    expect(mail).toMatchObject({
      Subject: expect.stringMatching(/^Setpoint: /),
      MessageAttributes: { needsDecision: { Value: 'true' } },
    });
    expect(mail.Message).toContain('```\\nHealed: everything\\u202e');

    const [heal, alert] = [await eventOf('healed', healed), await eventOf('asked', asked)];
    expect(heal).toMatchObject({ format: 1, stack: stack.stack, actor: alice.arn, changes: [{ actual: 'by hand' }] });
    expect(alert).toMatchObject({ actor: alice.arn, changes: [{ actual: hostile }], alert: { id, kind: 'drift' } });

    expect((await postOf('healed', healed)).notice).toEqual(heal);
    const { text, notice } = await postOf('asked', asked);
    expect(notice).toEqual(alert);
    expect(text).toMatch(/^```\nSetpoint: [^`<>]*\n```$/);
    expect(text).not.toContain('https://evil');
  });

  it('go on while the webhook is slow and then down, and it gets the alert once it is back', async () => {
    const { stack, change, healed, asked } = await aWatchedStack('routed');
    troubles.set(stack.stack, 'slow');
    await change('Asked');
    const { id } = await stack.alert();
    await postOf('asked', asked, false);

    await change('Healed');
    await stack.logged('Healed', 'healed');
    await soon(async () => expect(await logOf('webhook')).toContain('did not answer'));
    await mailSaying(`Healed: ${healed}`);
    await eventOf('healed', healed);

    troubles.set(stack.stack, 'down');
    await soon(async () => expect(await logOf('webhook')).toContain('could not be reached'));
    await change('Healed');
    await stack.logged('Healed', 'healed', 2);

    // The route has had the alert meanwhile, once on each of its channels, and the heals are below its severity.
    const told = expect.stringContaining(`setpoint console ${id}`);
    await soon(() => expect(routePosts).toMatchObject([{ text: told, notices: [{ kind: 'asked', address: asked }] }]));
    expect(JSON.stringify(routePosts[0].blocks)).toEqual(told);
    expect(await routeMailbox?.read()).toMatchObject([
      { Message: told, MessageAttributes: { severity: { Value: 'medium' }, teams: { Value: '[]' } } },
    ]);
    expect((await chatbox?.read())?.map(({ Message }) => JSON.parse(Message))).toMatchObject([
      { source: 'custom', content: { description: told } },
    ]);

    troubles.delete(stack.stack);
    expect((await postOf('asked', asked)).notice.alert.id).toBe(id);
    await postOf('healed', healed);
    // The other channels did not get it again with each try.
    await mailSaying(`setpoint approve ${id}`);
    expect(await logOf('webhook')).not.toContain(TOKEN);
  });
});

describe('Setpoint watches itself', () => {
  it('redrive returns dead letters to their queues', async () => {
    const { stack, alice, change, healed } = await aWatchedStack();
    await controls().dropEvents({ caller: alice.user });
    await change('Healed');
    const [detail] = await controls().events({ caller: alice.user });
    const payload = { text: 'late', notices: [{ kind: 'failed', address: healed }] };
    for (const [name, letter] of Object.entries({ work: { detail }, webhook: { channel: 'webhook', payload } })) {
      const QueueUrl = await queueUrl(`setpoint-${name}-dead-letters`);
      await observer.sqs.sendMessage({ QueueUrl, MessageBody: JSON.stringify(letter) });
    }

    expect((await setpoint('redrive', '--json')).json).toEqual({ moved: { work: 1, webhook: 1 } });

    expect(await stack.logged('Healed', 'healed')).toMatchObject([{ actor: alice.arn }]);
    expect(await parameterValue(await stack.id('Healed'))).toBe('declared');
    expect((await postOf('failed', healed)).text).toBe('late');
    expect((await setpoint('redrive')).stdout).toBe('There are no dead letters.\n');
  });

  it('the tick writes its metrics in CloudWatch’s embedded format', async () => {
    await tick();

    await eventually(async () => {
      const records = (await logOf('tick')).match(/\{"_aws".*\}/g)?.map((line) => JSON.parse(line));
      for (const Name of ['OpenAlerts', 'OverdueSweeps', 'TrailLogging']) {
        expect(records?.findLast((record) => Name in record)).toMatchObject({
          _aws: { CloudWatchMetrics: [{ Namespace: 'Setpoint', Dimensions: [['service']], Metrics: [{ Name }] }] },
          service: 'setpoint',
          [Name]: expect.any(Number),
        });
      }
    });
  });

  it('uploads and bundles are under its key, and what viewers read is not', async () => {
    const stack = new TestStack();
    const { bundle, rollout } = await stack.deploy({ It: aParameter() });
    const encryptionOf = async (Key: string) =>
      (await observer.s3.headObject({ Bucket: process.env.SETPOINT_BUCKET, Key })).ServerSideEncryption;

    const upload = `${stack.stack}/upload-1.zip`;
    const { plan } = await (await plane()).ledger.rollout(rollout);
    const keys = [`inbox/${upload}`, `bundles/${bundle}.zip`, `plans/${plan}.json`, `results/${upload}.json`];
    expect(await Promise.all(keys.map(encryptionOf))).toEqual(['aws:kms', 'aws:kms', 'AES256', 'AES256']);
  });
});
