import { expect, it } from 'vitest';
import { providerOf } from '../../../lib/drivers/index.ts';
import { aStack, region } from '../../engine/rollout/stack.ts';
import { cloudControlStub } from './stub.ts';

const Orders = { Type: 'AWS::SQS::Queue' };
const DIGEST = expect.stringMatching(/^\(secret:[0-9a-f]+\)$/);

/** A deployed resource that the stub holds, and whose reads have had `undeclared` in them from the start. */
async function aResource(Type: string, Properties: object, undeclared: object) {
  const [cloud, { engine, rollOut, look }] = await Promise.all([cloudControlStub(), aStack({ Orders })]);
  const stubbed = { ...engine.awsFor({ ...engine.scope, region }), endpoint: cloud.aws.endpoint };
  Object.assign(engine, { awsFor: () => stubbed, providerFor: async (type) => providerOf(type) });
  cloud.clock = engine.clock;
  const store = cloud.resources.set.bind(cloud.resources);
  cloud.resources.set = (id, model) => store(id, { ...model, ...undeclared });
  expect(await rollOut({ Orders, It: { Type, Properties } })).toMatchObject({ status: 'applied' });
  const [[id, model]] = cloud.resources;
  async function stored() {
    const [record, { ledger }] = [await look('It'), engine];
    const history = await ledger.history(`${record.stack}/It`, {});
    return JSON.stringify([record, history, await ledger.outbox(), await ledger.openAlerts()]);
  }
  return { stored, look: () => look('It'), changeByHand: (more: object) => store(id, { ...model, ...more }) };
}

const JOB = { Name: 'nightly', Role: 'arn:aws:iam::111111111111:role/glue', Command: { Name: 'glueetl' } };
const STACK_SET = { StackSetName: 'guardrails', PermissionModel: 'SELF_MANAGED', TemplateBody: '{}' };

it.each<[string, string, object, (secret: string) => object, string]>([
  ['in the clear, in a map', 'AWS::Glue::Job', JOB, (it) => ({ DefaultArguments: { '--db-password': it } }), 'hunter1'],
  ['masked, in a map', 'AWS::Glue::Job', JOB, (it) => ({ DefaultArguments: { '--api_key': it } }), '*******'],
  [
    'in a list of names and values',
    'AWS::CloudFormation::StackSet',
    STACK_SET,
    (ParameterValue) => ({ Parameters: [{ ParameterKey: 'DbPassword', ParameterValue }] }),
    'hunter1',
  ],
])(
  'keeps a secret that reads back %s as a digest, in the baseline and in its changes',
  async (_, type, ours, read, first) => {
    const { look, changeByHand } = await aResource(type, ours, read(first));
    const before = await look();
    expect(before.status).toBe('in-sync');
    expect(JSON.stringify(before.observed.baseline.properties)).toMatch(/\(secret:[0-9a-f]+\)/);

    changeByHand(read('hunter2'));
    const after = await look();
    expect(after.drift.changes).toMatchObject([{ undeclared: true }]);
    for (const secret of [first, 'hunter2']) expect(JSON.stringify([before, after])).not.toContain(secret);
  },
);

it('conceals a secret that is put where there was none', async () => {
  const { look, changeByHand } = await aResource('AWS::Glue::Job', JOB, { DefaultArguments: { '--mode': 'fast' } });
  expect((await look()).observed.baseline.properties.DefaultArguments).toEqual({ '--mode': 'fast' });
  changeByHand({ DefaultArguments: { '--mode': 'fast', '--password': 'hunter2' } });
  const record = await look();
  expect(record.drift.changes).toMatchObject([{ path: ['DefaultArguments', '--password'], actual: DIGEST }]);
  expect(JSON.stringify(record)).not.toContain('hunter2');
});

const BACKUP = { BucketARN: 'arn:aws:s3:::backup', RoleARN: 'arn:aws:iam::111111111111:role/firehose' };
const STREAM = { DeliveryStreamName: 'logs' };
const CLUSTER = { Name: 'shop', RoleArn: BACKUP.RoleARN, ResourcesVpcConfig: { SubnetIds: ['subnet-1'] } };
const toSplunk = (HECToken?: string) => ({
  SplunkDestinationConfiguration: {
    HECEndpoint: 'https://splunk.example.com',
    HECEndpointType: 'Raw',
    HECToken,
    S3Configuration: BACKUP,
  },
});
const toEndpoint = (AccessKey: string) => ({
  HttpEndpointDestinationConfiguration: {
    EndpointConfiguration: { Url: 'https://logs.example.com', AccessKey },
    S3Configuration: BACKUP,
  },
});

it.each<[string, string, object, (secret: string) => object]>([
  ['a Splunk token', 'AWS::KinesisFirehose::DeliveryStream', STREAM, toSplunk],
  [
    'a Splunk token beside declared settings',
    'AWS::KinesisFirehose::DeliveryStream',
    { ...STREAM, ...toSplunk() },
    toSplunk,
  ],
  [
    "an endpoint's declared key",
    'AWS::KinesisFirehose::DeliveryStream',
    { ...STREAM, ...toEndpoint('hunter1') },
    toEndpoint,
  ],
  ['a token for source control', 'AWS::Glue::Job', JOB, (AuthToken) => ({ SourceControlDetails: { AuthToken } })],
  ['an activation code', 'AWS::EKS::Cluster', CLUSTER, (ActivationCode) => ({ ConnectorConfig: { ActivationCode } })],
])('keeps %s out of the ledger and its notices', async (_, type, ours, read) => {
  const { stored, changeByHand } = await aResource(type, ours, read('hunter1'));
  expect(await stored()).not.toContain('hunter1');
  changeByHand(read('hunter2'));
  expect(await stored()).not.toMatch(/hunter[12]/);
});
