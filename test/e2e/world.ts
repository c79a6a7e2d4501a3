import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { EC2 } from '@aws-sdk/client-ec2';
import { IAM } from '@aws-sdk/client-iam';
import { Lambda } from '@aws-sdk/client-lambda';
import { S3 } from '@aws-sdk/client-s3';
import { SFN } from '@aws-sdk/client-sfn';
import { SNS } from '@aws-sdk/client-sns';
import { SQS } from '@aws-sdk/client-sqs';
import { SSM } from '@aws-sdk/client-ssm';
import { STS } from '@aws-sdk/client-sts';
import { strToU8, zipSync } from 'fflate';
import { expect, vi } from 'vitest';
import { tolerate } from '../../lib/aws/errors.ts';
import { type ControlPlane, connect } from '../../lib/control-plane/client.ts';
import type { Scope } from '../../lib/model/address.ts';
import { OWN_STACK } from '../../lib/model/address.ts';
import { alertId } from '../../lib/model/alert.ts';
import { ACCOUNT, arnOfUser, as, controls, REGION, uniqueName } from '../support/aws.ts';
import { folderWith, run, setpoint, writeFiles } from '../support/cli.ts';

const LONGEST_REST_MS = 1000;

/** Asks less often the longer it has waited, since each question takes CPU from what it is waiting for. */
export function eventually<T>(check: () => T | Promise<T>, timeout = 60_000) {
  const start = Date.now();
  const paced = async () => {
    try {
      return await check();
    } catch (error) {
      const waited = Date.now() - start;
      // Near the end it does not rest, so that a timeout reports what was last wrong.
      if (waited < timeout - 2 * LONGEST_REST_MS) await sleep(Math.min(LONGEST_REST_MS, waited / 6));
      throw error;
    }
  };
  return vi.waitFor(paced, { timeout, interval: 150 });
}

const clientsFor = (hand: ReturnType<typeof as>) => ({
  hand,
  s3: new S3(hand),
  sqs: new SQS(hand),
  ec2: new EC2(hand),
  iam: new IAM(hand),
  ssm: new SSM(hand),
  sns: new SNS(hand),
  dynamodb: new DynamoDB(hand),
});

/** Someone who changes things by hand, under a name that no other test uses. */
export function person(name = 'alice') {
  const user = uniqueName(name);
  return { ...clientsFor(as(user)), user, arn: arnOfUser(user), env: { AWS_ACCESS_KEY_ID: user } };
}

export const observer = person('observer');

let connected: Promise<ControlPlane> | undefined;
export const plane = () => {
  connected ??= connect(as('developer'));
  return connected;
};

const Bucket = () => process.env.SETPOINT_BUCKET as string;

export const OWN_ROLES = 'assumed-role/Setpoint';

/** Setpoint's own writes to watched resources that mention this text. */
export async function writesTo(mentions: string, since = 0) {
  const events = await controls().events({ mentions, since, caller: OWN_ROLES });
  return events.filter(({ eventSource }) => !eventSource.startsWith('states.')).map(({ eventName }) => eventName);
}

/** Runs the tick now, and not at the next full minute. */
export async function tick() {
  const { FunctionError, Payload } = await new Lambda(observer.hand).invoke({ FunctionName: 'setpoint-tick' });
  if (FunctionError) throw new Error(Payload?.transformToString());
}

/** For what AWS dates in whole seconds, such as an upload or a queue's creation, to be later than all before it. */
export async function nextSecond() {
  const second = () => Math.floor(Date.now() / 1000);
  const now = second();
  await eventually(() => expect(second()).toBeGreaterThan(now));
}

/** Fails Setpoint's own calls of this operation that mention this text, until the returned function is called. */
export const failing = (kind: 'deny' | 'throttle', operation: string, mentions: string) =>
  controls().addFault({ kind, operation, mentions, caller: OWN_ROLES });

/** Waits until Setpoint has made such a call, whatever the answer. */
export const attempted = (operation: string, mentions: string, since = 0) =>
  eventually(async () =>
    expect(await controls().calls({ operation, mentions, since, caller: OWN_ROLES })).not.toEqual([]),
  );

export async function executionsOf(machine: string, name: string) {
  const stateMachineArn = `arn:aws:states:${REGION}:${ACCOUNT}:stateMachine:setpoint-${machine}`;
  const { executions = [] } = await new SFN(observer.hand).listExecutions({ stateMachineArn, maxResults: 1000 });
  return executions.filter((execution) => execution.name === name);
}

export const queueAttribute = async (QueueUrl: string, name: string) =>
  (await observer.sqs.getQueueAttributes({ QueueUrl, AttributeNames: ['All'] })).Attributes?.[name as 'Policy'];

export const parameterValue = async (Name: string) =>
  (await tolerate('ParameterNotFound', observer.ssm.getParameter({ Name })))?.Parameter?.Value;

export const bucketExists = async (name: string) =>
  (await tolerate('NotFound', observer.s3.headBucket({ Bucket: name }))) !== undefined;

export const queueUrl = async (QueueName: string) =>
  (await tolerate('QueueDoesNotExist', observer.sqs.getQueueUrl({ QueueName })))?.QueueUrl;

export const rolePolicies = async (RoleName: string) =>
  (await observer.iam.listRolePolicies({ RoleName })).PolicyNames?.sort();

export const endpointsOf = async (TopicArn: string) =>
  (await observer.sns.listSubscriptionsByTopic({ TopicArn })).Subscriptions?.map(({ Endpoint }) => Endpoint).sort();

export const allowing = (Action: string, Principal?: object) => ({
  Version: '2012-10-17',
  Statement: [{ Effect: 'Allow', Action, Resource: '*', ...(Principal && { Principal }) }],
});

export const TRUST = {
  Version: '2012-10-17',
  Statement: [{ Effect: 'Allow', Principal: { Service: 'lambda.amazonaws.com' }, Action: 'sts:AssumeRole' }],
};

const resource =
  (Type: string, defaults = {}) =>
  (properties = {}, attributes = {}) => ({ Type, Properties: { ...defaults, ...properties }, ...attributes });

export const aBucket = resource('AWS::S3::Bucket');
export const aQueue = resource('AWS::SQS::Queue');
export const aGroup = resource('AWS::EC2::SecurityGroup', { GroupDescription: 'web' });
export const aRole = resource('AWS::IAM::Role', { AssumeRolePolicyDocument: TRUST });
export const aParameter = resource('AWS::SSM::Parameter', { Type: 'String', Value: 'declared' });
export const aTopic = resource('AWS::SNS::Topic');
export const aSubscription = resource('AWS::SNS::Subscription', { Protocol: 'sqs' });
export const aPolicy = resource('AWS::IAM::Policy', { PolicyName: 'access', PolicyDocument: allowing('s3:GetObject') });
export const aQueuePolicy = resource('AWS::SQS::QueuePolicy', {
  PolicyDocument: allowing('sqs:SendMessage', { Service: 'sns.amazonaws.com' }),
});

const ENDINGS = ['applied', 'failed', 'refused', 'rejected', 'superseded'];

/** One stack of the test's own, on the deployed control plane. */
export class TestStack {
  readonly stack: string;
  /** Who makes its plain uploads. */
  uploader = observer;
  /** Where its resources are, if not with the control plane. */
  scope?: Scope;
  private uploads = 0;

  /** `rest` holds the template's other sections. */
  constructor(
    public manifest: object = {},
    public rest: object = {},
    readonly name = uniqueName('t'),
  ) {
    this.stack = `${name}/default`;
  }

  static async of(resources: object, manifest: object = {}) {
    const stack = new TestStack(manifest);
    await stack.deploy(resources);
    return stack;
  }

  address = (logicalId: string) => `${this.stack}/${logicalId}`;

  files(Resources: object) {
    return {
      'setpoint.yaml': JSON.stringify({ name: this.name, template: 'template.json', ...this.manifest }),
      'template.json': JSON.stringify({ ...this.rest, Resources }, null, 1),
    };
  }

  folder = (resources: object) => folderWith(this.files(resources));

  /** Unlike `folder`, this suits tests that run at once, where Vitest cannot tell whose end to clean up at. */
  async inFolder<T>(resources: object, use: (folder: string) => Promise<T>) {
    const folder = writeFiles(mkdtempSync(join(tmpdir(), 'setpoint-test-')), this.files(resources));
    return use(folder).finally(() => rmSync(folder, { recursive: true, force: true }));
  }

  apply = (resources: object, ...args: string[]) =>
    this.inFolder(resources, (folder) => setpoint('apply', folder, '--yes', ...args));

  plan = (resources: object, ...args: string[]) =>
    this.inFolder(resources, (folder) => setpoint('plan', folder, ...args));

  /** Puts a bundle in the inbox with a plain S3 call, and returns its file name. */
  async upload(resources: object, file = `upload-${++this.uploads}.zip`) {
    const entries = Object.entries(this.files(resources)).map(([name, text]) => [name, strToU8(text)]);
    return this.put(file, zipSync(Object.fromEntries(entries)));
  }

  async put(file: string, Body: string | Uint8Array) {
    await this.uploader.s3.putObject({ Bucket: Bucket(), Key: `inbox/${this.stack}/${file}`, Body });
    return file;
  }

  /** An upload's result, once it has one of these statuses. */
  result(file: string, statuses = ENDINGS, timeout?: number) {
    return eventually(async () => {
      const { Body } = await observer.s3.getObject({ Bucket: Bucket(), Key: `results/${this.stack}/${file}.json` });
      const result = JSON.parse((await Body?.transformToString()) ?? '');
      expect(statuses, JSON.stringify(result)).toContain(result.status);
      return result;
    }, timeout);
  }

  /** Uploads a bundle, and gives the result once its rollout has ended or waits for a person. */
  async submit(resources: object) {
    const result = await this.result(await this.upload(resources), ['waiting', ...ENDINGS]);
    await this.unlocked();
    return result;
  }

  async deploy(resources: object) {
    const result = await this.result(await this.upload(resources));
    expect(result).toMatchObject({ status: 'applied', errors: [] });
    await this.unlocked();
    return result;
  }

  unlocked = () => eventually(async () => expect((await this.state())?.lock).toBeUndefined());

  /** Waits for the sweep that follows a rollout in guard mode, so that it sees none of what the test does next. */
  swept = () =>
    eventually(async () => {
      const sweeps = await (await plane()).ledger.sweepState(this.stack);
      expect([sweeps?.report, sweeps?.running]).toEqual([expect.any(String), undefined]);
    });

  state = async () => (await plane()).ledger.stack(this.stack);

  async record(logicalId: string) {
    const { ledger, scope } = await plane();
    return ledger.resource({ stack: this.stack, scope: this.scope ?? scope, logicalId });
  }

  id = async (logicalId: string) => (await this.record(logicalId))?.id as string;

  reaches = (logicalId: string, status: string) =>
    eventually(async () => {
      const record = await this.record(logicalId);
      expect(record).toMatchObject({ status });
      return record;
    });

  history = async (logicalId?: string) =>
    (await plane()).ledger.history(logicalId ? this.address(logicalId) : this.stack, {});

  kinds = async (logicalId?: string) => (await this.history(logicalId)).map(({ kind }) => kind);

  /** The resource's history entries of this kind, once there are so many. */
  logged = (logicalId: string, kind: string, count = 1) =>
    eventually(async () => {
      const entries = (await this.history(logicalId)).filter((entry) => entry.kind === kind);
      expect(entries).toHaveLength(count);
      return entries;
    });

  async alerts() {
    const open = await (await plane()).ledger.openAlerts();
    return open.filter(({ stack }) => stack === this.stack).map((alert) => ({ ...alert, id: alertId(alert) }));
  }

  /** The stack's one open alert, once it is as expected. */
  alert = (expected: object = {}) =>
    eventually(async () => {
      const alerts = await this.alerts();
      expect(alerts).toMatchObject([expected]);
      return alerts[0] as (typeof alerts)[number];
    });

  /** It exits with 1 when something is unknown, which the document says too. */
  async sweep() {
    const { json } = await run(['sweep', this.stack, '--json']);
    expect(json.error).toBeUndefined();
    return json;
  }
}

export const openPort = ({ ec2 }: ReturnType<typeof person>, GroupId: string, port: number) =>
  ec2.authorizeSecurityGroupIngress({ GroupId, IpProtocol: 'tcp', FromPort: port, ToPort: port, CidrIp: '0.0.0.0/0' });

export async function openPorts(id: string) {
  const { SecurityGroups: [group] = [] } = await observer.ec2.describeSecurityGroups({ GroupIds: [id] });
  return group?.IpPermissions?.map(({ FromPort }) => FromPort as number).sort((a, b) => a - b);
}

/** Someone who has assumed a role, which is made for the purpose. */
export async function personIn(RoleName: string, Path?: string) {
  const { Role } = await observer.iam.createRole({ RoleName, Path, AssumeRolePolicyDocument: JSON.stringify(TRUST) });
  const { Credentials, AssumedRoleUser } = await new STS(observer.hand).assumeRole({
    RoleArn: Role?.Arn,
    RoleSessionName: 'on-call',
  });
  const {
    AccessKeyId: accessKeyId = '',
    SecretAccessKey: secretAccessKey = '',
    SessionToken: sessionToken,
  } = Credentials ?? {};
  const credentials = { accessKeyId, secretAccessKey, sessionToken };
  return {
    ...clientsFor({ ...observer.hand, credentials }),
    user: RoleName,
    arn: AssumedRoleUser?.Arn as string,
    env: { AWS_ACCESS_KEY_ID: accessKeyId },
  };
}

export const sweepsEnd = () =>
  eventually(async () =>
    expect((await (await plane()).ledger.sweepStates()).filter(({ running }) => running)).toEqual([]),
  );

/** A new control plane takes a moment to guard its own stack, and to sweep it. */
export async function guardsItself() {
  await eventually(
    async () => expect((await (await plane()).ledger.sweepState(OWN_STACK))?.report).toBeDefined(),
    120_000,
  );
  await sweepsEnd();
}
