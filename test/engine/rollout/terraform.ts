import { randomUUID } from 'node:crypto';
import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { S3 } from '@aws-sdk/client-s3';
import { SQS } from '@aws-sdk/client-sqs';
import { cloudOf } from '../../../lib/control-plane/reader.ts';
import { doWhatIsDue } from '../../../lib/engine/entry/approval.ts';
import { dispatch, type Message } from '../../../lib/engine/entry/dispatch.ts';
import { advance, type RolloutState } from '../../../lib/engine/entry/rollout.ts';
import { catchUp } from '../../../lib/engine/follow/follow.ts';
import { timeOf } from '../../../lib/model/records.ts';
import { aResource } from '../../import/support.ts';
import { ACCOUNT, arnOfUser, as, awsAs, controls, uniqueName } from '../../support/aws.ts';
import { aWorld } from '../sweep/world.ts';
import { region } from './stack.ts';

const hand = { ...as('alice'), region };
export const [sqs, s3, dynamo] = [new SQS(hand), new S3({ ...hand, forcePathStyle: true }), new DynamoDB(hand)];

export const ALICE = { arn: arnOfUser('alice') };
export const PIPELINE = { arn: arnOfUser('pipeline'), userAgent: 'APN/1.0 HashiCorp/1.0 Terraform/1.11.4' };

/** S3 stamps objects by the real time, so this clock follows that until something waits. */
function aClock() {
  let ahead = 0;
  return {
    now: () => Date.now() + ahead,
    async sleep(ms: number) {
      ahead += ms;
    },
  };
}

/** A bucket of states and an engine that may read it. The test stands in for Terraform, the queue and Step Functions. */
export async function aBackend() {
  const { engine, caller } = await aWorld(aClock());
  const aws = awsAs(caller, { region, clock: engine.clock });
  const [Bucket, started]: [string, RolloutState['request'][]] = [uniqueName('states'), []];
  await s3.createBucket({ Bucket, CreateBucketConfiguration: { LocationConstraint: region } });
  Object.assign(engine, cloudOf(aws, []), { enqueue: async () => {} });
  Object.assign(engine.workflows, { startApproval: async () => {}, startRollout: async (one) => started.push(one) });
  engine.limits.terraformStates = [`s3://${Bucket}/*`];
  // CloudTrail's history would name the test's own client for every change, whoever the test says has made it.
  const restoreHistory = await controls().addFault({ kind: 'deny', caller, operation: 'LookupEvents' });
  engine.warn = (message) => void (message.includes('LookupEvents') || console.warn(message));
  let queue: Message[] = [];

  async function roll(request: RolloutState['request']) {
    let state: RolloutState = { request };
    while (state.next !== 'end' && state.next !== 'approval') {
      state = await advance(engine, state);
      await engine.clock.sleep((state.waitSeconds ?? 0) * 1000);
    }
    return engine.ledger.rollout(request.id);
  }

  /** Delivers these with the messages that are to come back, and runs the rollouts that they start. */
  async function deliver(...messages: Message[]) {
    queue.push(...messages);
    for (let hasRolled = true; hasRolled; ) {
      const results = await dispatch(engine, queue);
      if (results.includes('failed')) throw new Error('a message has failed');
      queue = queue.filter((_, at) => results[at] === 'again');
      hasRolled = started.length > 0;
      for (const request of started.splice(0)) await roll(request);
    }
  }

  /** What the tick does about states and alerts. */
  async function tick() {
    for (const { follows, ...stack } of await engine.ledger.stacks()) {
      if (follows) await catchUp(engine, { ...stack, follows });
    }
    await deliver();
    for (const alert of await engine.ledger.openAlerts()) await doWhatIsDue(engine, alert);
  }

  /** The event of a call that the test has just made. It is delivered only if the test does that. */
  function eventOf({ arn, userAgent }: typeof ALICE & { userAgent?: string }, service, eventName, requestParameters) {
    const call = { eventSource: `${service}.amazonaws.com`, eventName, requestParameters, userAgent };
    const origin = { eventID: randomUUID(), eventTime: timeOf(engine.clock.now()), userIdentity: { arn } };
    const event = { ...call, ...origin, awsRegion: region, recipientAccountId: ACCOUNT };
    return { event, receivedAt: engine.clock.now() };
  }

  async function aQueue(label: string) {
    const name = uniqueName(label);
    const { QueueUrl: id = '' } = await sqs.createQueue({ QueueName: name, Attributes: { VisibilityTimeout: '60' } });
    const arn = `arn:aws:sqs:${region}:${ACCOUNT}:${name}`;
    return {
      id,
      inState: (timeout = 60, more = {}, instance = {}) =>
        aResource(
          `aws_sqs_queue.${label}`,
          { id, arn, name, region, visibility_timeout_seconds: timeout, ...more },
          instance,
        ),
      async set(who: typeof ALICE, timeout: number | Record<string, string>) {
        const attributes = typeof timeout === 'number' ? { VisibilityTimeout: String(timeout) } : timeout;
        await sqs.setQueueAttributes({ QueueUrl: id, Attributes: attributes });
        return eventOf(who, 'sqs', 'SetQueueAttributes', { queueUrl: id, attributes });
      },
      async delete(who: typeof ALICE) {
        await sqs.deleteQueue({ QueueUrl: id });
        return eventOf(who, 'sqs', 'DeleteQueue', { queueUrl: id });
      },
      timeout: async () =>
        Number((await sqs.getQueueAttributes({ QueueUrl: id, AttributeNames: ['All'] })).Attributes?.VisibilityTimeout),
    };
  }

  function aState(Key = 'env:/prod/orders.tfstate') {
    const [url, stack] = [`s3://${Bucket}/${Key}`, `${uniqueName('orders')}/default`];
    let serial = 0;
    const put = (Body: string) => s3.putObject({ Bucket, Key, Body });
    return {
      ...{ url, stack, put, lockId: `${Bucket}/${Key}` },
      write: (resources: object[], more = {}) =>
        put(JSON.stringify({ version: 4, lineage: 'one', serial: ++serial, resources, ...more })),
      lock: () => s3.putObject({ Bucket, Key: `${Key}.tflock`, Body: '{}' }),
      unlock: () => s3.deleteObject({ Bucket, Key: `${Key}.tflock` }),
      guard: (given: object = { deployers: [PIPELINE.arn] }) =>
        roll({ id: randomUUID(), stack, source: { kind: 'terraform', url, drift: 'heal', ...given } }),
      record: (logicalId: string) => engine.ledger.resource({ stack, scope: engine.scope, logicalId }),
      stackRecord: () => engine.ledger.stack(stack),
    };
  }

  /** Every question that has ever been put about a stack. */
  const asked = async (stack: string) =>
    (await engine.ledger.history(stack, {})).filter(({ kind }) => kind === 'asked');
  return {
    engine,
    caller,
    Bucket,
    roll,
    deliver,
    tick,
    eventOf,
    aQueue,
    aState,
    asked,
    restoreHistory,
    dropMessages: () => queue.splice(0),
  };
}

/** A state with one queue, which is followed. Drift is healed by default. */
export async function aFollowedQueue(given?: object) {
  const backend = await aBackend();
  const [queue, state] = [await backend.aQueue('jobs'), backend.aState()];
  await state.write([queue.inState()]);
  const { status, reason } = (await state.guard(given)) ?? {};
  if (status !== 'applied') throw new Error(reason);
  const jobs = () => state.record('JobsQueue');
  const look = () =>
    backend.deliver({ recheck: { stack: state.stack, scope: backend.engine.scope, logicalId: 'JobsQueue' } });
  return { ...backend, queue, state, jobs, look, alerts: () => backend.engine.ledger.openAlerts() };
}
