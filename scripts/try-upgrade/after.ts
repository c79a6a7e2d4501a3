import { deepStrictEqual, notStrictEqual, ok, strictEqual } from 'node:assert';
import { CloudFormation } from '@aws-sdk/client-cloudformation';
import { IAM } from '@aws-sdk/client-iam';
import { Lambda } from '@aws-sdk/client-lambda';
import { SNS } from '@aws-sdk/client-sns';
import { SQS } from '@aws-sdk/client-sqs';
import { createClient } from '../../lib/aws/session.ts';
import { OWN_STACK } from '../../lib/model/address.ts';
import { WRITER_FUNCTIONS } from '../../lib/model/control-plane.ts';
import type { JsonObject } from '../../lib/model/json.ts';
import { controlsOf } from '../../localstack/controls.ts';
import { DEFAULT_ACCOUNT, DEFAULT_REGION, endpointOf } from '../../localstack/environment.ts';
import { BY_HAND } from './before.ts';
import { type Cloud, until } from './cloud.ts';
import { DECLARED, OTHER_SECRET, SECRET, site } from './estate.ts';
import { itemsOf } from './stored.ts';
import { lostBetween, type Views, viewsOf } from './views.ts';

interface Status {
  stacks: { state: string; bundle: string }[];
  resources: { address: string; status: string; desired?: JsonObject; live?: JsonObject }[];
}

const shown = async (cloud: Cloud, address: string): Promise<Status['resources'][number] | undefined> =>
  (await cloud.setpoint<Status>('show', address)).resources[0];

export async function upgrade(cloud: Cloud): Promise<void> {
  const lambda = createClient(Lambda, cloud.as('alice'));
  const codeOf = async (FunctionName: string): Promise<string | undefined> =>
    (await lambda.getFunctionConfiguration({ FunctionName })).CodeSha256;
  const earlier = await Promise.all(WRITER_FUNCTIONS.map(codeOf));
  const { started, deployed } = await cloud.up();
  deepStrictEqual({ started, deployed }, { started: false, deployed: true });
  for (const [index, name] of WRITER_FUNCTIONS.entries()) notStrictEqual(await codeOf(name), earlier[index]);
}

async function sweepQuietly(cloud: Cloud): Promise<void> {
  const controls = controlsOf(endpointOf(cloud.port));
  const [alerts, history, since] = [await cloud.alerts(), await cloud.history(), await controls.sequence()];
  const { checked, healed, unknown } = await cloud.setpoint('sweep');
  const { resources } = await cloud.setpoint<Status>('status');
  deepStrictEqual({ checked, healed, unknown }, { checked: resources.length, healed: 0, unknown: 0 });
  // The same alerts under the same ids. Their changes can have gained their authors.
  deepStrictEqual(lostBetween(alerts, await cloud.alerts(), 'alerts'), []);
  deepStrictEqual(await cloud.history(), history);
  const writes = await controls.calls({ since, write: true, data: false });
  // The sweep itself is an execution of Step Functions.
  deepStrictEqual(
    writes.filter(({ service }) => service !== 'states'),
    [],
  );
}

/** In order. Each name says what holds once its step has passed. */
export const AFTER: Record<string, (cloud: Cloud, before: Views) => Promise<void>> = {
  async 'status, show, alerts, history, report and outputs give every field and value that they gave'(cloud, before) {
    const after = await viewsOf(cloud);
    const lost = Object.keys(before).flatMap((command) => lostBetween(before[command], after[command], `${command}: `));
    ok(lost.length === 0, lost.join('\n'));
  },

  'a sweep asks nothing new, and writes to no resource': sweepQuietly,

  async 'that sweep has taken a baseline, which a hand change then leaves until it is approved'(cloud) {
    await cloud.setQueueAttributes('alice', 'orders', { ReceiveMessageWaitTimeSeconds: '20' });
    await cloud.setpoint('approve', await cloud.alertAbout('shop/default/Orders'));
    strictEqual(await cloud.queueAttribute('orders', 'ReceiveMessageWaitTimeSeconds'), '0');
  },

  async 'the open alert is approved under its old id, and heals'(cloud, before) {
    await cloud.setpoint('approve', alertIn(before, 'shop/default/Asked'));
    strictEqual(await cloud.timeoutOf('asked'), DECLARED);
  },

  async 'a heal restores the accepted value'(cloud) {
    await cloud.healedAfter('shop/default/Accepted', () => cloud.setTimeoutOf('alice', 'accepted', 5));
    strictEqual(await cloud.timeoutOf('accepted'), BY_HAND.accepted);
  },

  async 'the snooze holds against a change that would be healed'(cloud) {
    await cloud.setTimeoutOf('alice', 'snoozed', 5);
    const seen = async (): Promise<number> =>
      Number((await shown(cloud, 'shop/default/Snoozed'))?.live?.VisibilityTimeout);
    await until('The timeout that Setpoint has seen', seen, 5);
    await cloud.setpoint('sweep', 'shop');
    strictEqual(await cloud.timeoutOf('snoozed'), 5);
    ok(!(await cloud.alerts()).some(({ address }) => address === 'shop/default/Snoozed'), 'It has been asked about.');
  },

  async 'both heals are undone'(cloud) {
    await cloud.setpoint('undo', 'shop/default/Healed');
    strictEqual(await cloud.timeoutOf('healed'), BY_HAND.healed);
    await cloud.setpoint('undo', 'shop/default/HealedToken');
    strictEqual(await cloud.parameter('healed-token'), OTHER_SECRET);
  },

  async 'a secret is healed from the vault'(cloud) {
    await cloud.healedAfter('shop/default/Token', () => cloud.setParameter('token', OTHER_SECRET));
    strictEqual(await cloud.parameter('token'), SECRET);
  },

  async 'the policies are put back on their queue and their role'(cloud) {
    await cloud.healedAfter('shop/default/OrdersPolicy', () =>
      cloud.setQueueAttributes('alice', 'orders', { Policy: '' }),
    );
    ok((await cloud.queueAttribute('orders', 'Policy'))?.includes('sqs:SendMessage'), 'The queue has no policy.');
    const [iam, policy] = [createClient(IAM, cloud.as('alice')), { RoleName: 'worker', PolicyName: 'read-orders' }];
    await cloud.healedAfter('shop/default/WorkerPolicy', () => iam.deleteRolePolicy(policy));
    ok((await iam.getRolePolicy(policy)).PolicyDocument?.includes('ReceiveMessage'), 'The role has another policy.');
  },

  async 'the waiting plan is approved under its old id, and is applied'(cloud, before) {
    await cloud.setpoint('approve', alertIn(before, 'billing/default'));
    deepStrictEqual([await cloud.parameter('rate'), await cloud.parameter('discount')], ['version 2', undefined]);
  },

  async "the CloudFormation stack's first difference has waited, and is healed once it is approved"(cloud, before) {
    strictEqual(await cloud.timeoutOf('clicks'), BY_HAND.clicks);
    await cloud.setpoint('approve', alertIn(before, 'Site/default/Clicks'));
    strictEqual(await cloud.timeoutOf('clicks'), DECLARED);
  },

  async 'the CloudFormation stack is healed, and its next deployment is followed'(cloud) {
    await cloud.healedAfter('Site/default/Visits', () => cloud.setTimeoutOf('alice', 'visits', 5));
    strictEqual(await cloud.timeoutOf('visits'), DECLARED);
    const update = { StackName: 'Site', TemplateBody: JSON.stringify(site(2)) };
    await createClient(CloudFormation, cloud.as('alice')).updateStack(update);
    const desired = async (): Promise<number> =>
      Number((await shown(cloud, 'Site/default/Visits'))?.desired?.VisibilityTimeout);
    await until('The desired timeout', desired, 2 * DECLARED);
    strictEqual(await cloud.timeoutOf('visits'), 2 * DECLARED);
  },

  async 'rollback goes to the first bundle, and keeps the accepted value'(cloud) {
    await cloud.setpoint('rollback', 'shop', '--yes');
    deepStrictEqual([await cloud.timeoutOf('orders'), await cloud.parameter('added')], [DECLARED, undefined]);
    strictEqual(await cloud.timeoutOf('accepted'), BY_HAND.accepted);
  },

  async "Setpoint's own stack is in sync, and doctor finds nothing wrong"(cloud) {
    await cloud.setpoint('sweep', OWN_STACK);
    const { resources } = await cloud.setpoint<Status>('status', OWN_STACK);
    deepStrictEqual(new Set(resources.map(({ status }) => status)), new Set(['in-sync']));
    // It is not content until somebody hears the notices and the alarms.
    await createClient(SQS, cloud.as('alice')).createQueue({ QueueName: 'listener' });
    const arnOf = (service: string, name: string): string =>
      `arn:aws:${service}:${DEFAULT_REGION}:${DEFAULT_ACCOUNT}:${name}`;
    const subscription = {
      TopicArn: arnOf('sns', 'setpoint-notices'),
      Protocol: 'sqs',
      Endpoint: arnOf('sqs', 'listener'),
    };
    await createClient(SNS, cloud.as('alice')).subscribe(subscription);
    await cloud.setpoint('doctor');
  },

  async 'no alert is left, and a sweep is quiet again'(cloud) {
    deepStrictEqual(await cloud.alerts(), []);
    await sweepQuietly(cloud);
  },

  async 'a healed record is now stored in format 2, and the ledger holds no secret'(cloud) {
    const items = await itemsOf(cloud, 'ledger');
    // This also shows that the emulator has not gone on running the earlier code.
    strictEqual(items.find(({ pk, sk }) => pk?.S?.startsWith('RESOURCES#') && sk?.S === 'Token')?.format?.N, '2');
    const ledger = JSON.stringify(items);
    ok(ledger.includes('shop/default/Token') && !ledger.includes(SECRET) && !ledger.includes(OTHER_SECRET));
  },
};

function alertIn(views: Views, subject: string): string {
  const alerts = views.alerts?.alerts as { id: string; address: string }[];
  const id = alerts.find(({ address }) => address === subject)?.id;
  ok(id, `No alert was open about ${subject}.`);
  return id;
}
