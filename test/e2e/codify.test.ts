import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CloudWatchLogs } from '@aws-sdk/client-cloudwatch-logs';
import { ECR } from '@aws-sdk/client-ecr';
import { EventBridge } from '@aws-sdk/client-eventbridge';
import { expect, it } from 'vitest';
import { codifyResource } from '../../lib/codify/entry/codify.ts';
import { writeEdited } from '../../lib/codify/entry/files.ts';
import type { ResourceRecord } from '../../lib/model/resource-record.ts';
import { folderWith, ROOT, runProgram, setpoint } from '../support/cli.ts';
import { allowing, eventually, openPort, person, plane, TestStack } from './world.ts';

const { hand, sqs, s3, ec2, iam, ssm, sns, dynamodb } = person();
const SECRET = 'hunter2-by-hand';

type Ids = (logicalId: string) => Promise<string>;
const setting = (Attributes: object) => (QueueUrl: string) => sqs.setQueueAttributes({ QueueUrl, Attributes });
const arnOfQueue = async (QueueUrl: string) =>
  (await sqs.getQueueAttributes({ QueueUrl, AttributeNames: ['QueueArn'] })).Attributes?.QueueArn;
const HTTPS = { IpProtocol: 'tcp', FromPort: 443, ToPort: 443, CidrIp: '10.0.0.0/8' };

/** By the logical id in templates/codify.yaml. */
const AUTOMATIC: Record<string, (id: string, ids: Ids) => Promise<unknown>> = {
  Timeout: setting({ VisibilityTimeout: '300' }),
  Bare: setting({ DelaySeconds: '5' }),
  FromParameter: setting({ MessageRetentionPeriod: '7200' }),
  FromMapping: setting({ MaximumMessageSize: '4096' }),
  FromBranch: setting({ ReceiveMessageWaitTimeSeconds: '20' }),
  Redriven: async (id, ids) =>
    setting({
      RedrivePolicy: JSON.stringify({ deadLetterTargetArn: await arnOfQueue(await ids('Bare')), maxReceiveCount: 3 }),
    })(id),
  Retagged: (QueueUrl) => sqs.tagQueue({ QueueUrl, Tags: { Audited: 'yes' } }),
  Untagged: (QueueUrl) => sqs.untagQueue({ QueueUrl, TagKeys: ['Team'] }),
  WithPolicy: async (id) =>
    setting({
      Policy: JSON.stringify({
        Version: '2012-10-17',
        Statement: [
          {
            Effect: 'Allow',
            Principal: { Service: 'sns.amazonaws.com' },
            Action: ['sqs:SendMessage', 'sqs:GetQueueUrl'],
            Resource: await arnOfQueue(id),
          },
        ],
      }),
    })(id),
  Versioned: (Bucket) => s3.putBucketVersioning({ Bucket, VersioningConfiguration: { Status: 'Suspended' } }),
  Unblocked: (Bucket) =>
    s3.putPublicAccessBlock({
      Bucket,
      PublicAccessBlockConfiguration: {
        BlockPublicAcls: true,
        IgnorePublicAcls: true,
        BlockPublicPolicy: false,
        RestrictPublicBuckets: true,
      },
    }),
  Expiring: (Bucket) =>
    s3.putBucketLifecycleConfiguration({
      Bucket,
      LifecycleConfiguration: {
        Rules: [{ ID: 'old', Status: 'Enabled', Filter: { Prefix: 'tmp/' }, Expiration: { Days: 90 } }],
      },
    }),
  Opened: (id) => openPort(person(), id, 8080),
  Closed: (GroupId) => ec2.revokeSecurityGroupIngress({ GroupId, ...HTTPS }),
  Attached: (RoleName) => iam.attachRolePolicy({ RoleName, PolicyArn: 'arn:aws:iam::aws:policy/ReadOnlyAccess' }),
  Inline: (RoleName) =>
    iam.putRolePolicy({ RoleName, PolicyName: 'debug', PolicyDocument: JSON.stringify(allowing('logs:*')) }),
  Described: (RoleName) => iam.updateRole({ RoleName, Description: 'prod worker for ${orders} # 2' }),
  Text: (Name) => ssm.putParameter({ Name, Value: '0755', Overwrite: true }),
  Named: (TopicArn) => sns.setTopicAttributes({ TopicArn, AttributeName: 'DisplayName', AttributeValue: 'no' }),
  Table: (TableName) =>
    dynamodb.updateTimeToLive({ TableName, TimeToLiveSpecification: { Enabled: true, AttributeName: 'ttl' } }),
  Logs: (logGroupName) => new CloudWatchLogs(hand).deleteRetentionPolicy({ logGroupName }),
  Images: (repositoryName) => new ECR(hand).putImageTagMutability({ repositoryName, imageTagMutability: 'MUTABLE' }),
  Nightly: (id) => new EventBridge(hand).disableRule({ Name: id.split(/[/|]/).at(-1) }),
};

const BY_HAND: Record<string, [change: (id: string) => Promise<unknown>, why: string]> = {
  Shared: [
    setting({ DelaySeconds: '9' }),
    'Set DelaySeconds to 9. Its value comes from the parameter Delay, which other values use too.',
  ],
  LoopA: [
    setting({ VisibilityTimeout: '9' }),
    'Set VisibilityTimeout to 9. To edit that text would also change LoopB.',
  ],
  Hidden: [(Name) => ssm.putParameter({ Name, Value: SECRET, Overwrite: true }), 'Value is secret'],
  Deleted: [(QueueUrl) => sqs.deleteQueue({ QueueUrl }), 'It has been deleted.'],
  Granted: [
    setting({ Policy: JSON.stringify(allowing('sqs:*', { Service: 'sns.amazonaws.com' })) }),
    'a resource of its own',
  ],
};

it('writes hand changes into the template until the plan is empty, or says what to edit', async () => {
  const test = new TestStack();
  const stack = Object.assign(test, { stack: `${test.name}/prod` });
  const template = readFileSync(`${ROOT}test/e2e/templates/codify.yaml`, 'utf8').replaceAll('\n', '\r\n');
  const manifest = `name: ${stack.name}\ndrift: { default: report, rules: [{ resource: Timeout, action: ask }] }\nenvironments:\n  dev:\n  prod:\n    parameters: { Stage: prod, Token: not-for-people }\n`;
  const folder = folderWith({ 'template.yaml': template, 'setpoint.yaml': manifest });
  const read = (file: string) => readFileSync(join(folder, file), 'utf8');
  await setpoint('apply', folder, '--env', 'prod', '--yes');
  await stack.unlocked();

  const changes = [
    ...Object.entries(AUTOMATIC),
    ...Object.entries(BY_HAND).map(([name, [change]]) => [name, change] as const),
  ];
  for (const [logicalId, change] of changes) await change(await stack.id(logicalId), stack.id);
  const { ledger, scope } = await plane();
  await eventually(async () => {
    const records = await ledger.resources({ stack: stack.stack, scope });
    expect(records.filter(({ drift }) => drift.changes.length > 0)).toHaveLength(changes.length);
  }, 100_000);

  // One goes through the command line: by its alert, as a patch for git, and after it has been accepted.
  const { id } = await stack.alert();
  const shown = await setpoint('codify', id, '--source', folder);
  expect(read('template.yaml')).toBe(template);
  writeFileSync(join(folder, 'shown.patch'), shown.stdout);
  expect(await runProgram('git', ['apply', '--check', 'shown.patch'], { cwd: folder })).toMatchObject({ code: 0 });
  await setpoint('accept', id);
  const { json } = await setpoint('codify', stack.address('Timeout'), '--source', folder, '--write', '--json');
  expect(json).toMatchObject({ files: [{ path: 'template.yaml' }], manual: [] });
  expect(shown.stdout).toContain(json.files[0].patch);
  expect(read('template.yaml')).toBe(template.replace('60 # seconds', '300 # seconds'));

  const codified = async (logicalId: string) =>
    codifyResource(ledger, (await stack.record(logicalId)) as ResourceRecord, { source: folder });
  for (const logicalId of Object.keys(AUTOMATIC)) {
    const { files, manual } = await codified(logicalId);
    expect.soft(manual, logicalId).toEqual([]);
    await writeEdited(folder, files);
    expect.soft(await codified(logicalId), logicalId).toMatchObject({ files: [], manual: [] });
  }
  for (const [logicalId, [, why]] of Object.entries(BY_HAND)) {
    const result = await codified(logicalId);
    const where = expect.stringMatching(/^template\.yaml:\d+$/);
    expect.soft(result, logicalId).toMatchObject({ files: [], manual: [{ where, why: expect.stringContaining(why) }] });
    expect(JSON.stringify(result)).not.toMatch(/hunter2|not-for-people|\(secret:/);
  }

  const plan = (await setpoint('plan', folder, '--env', 'prod', '--json')).json;
  expect(plan.changes.map(({ address }: { address: string }) => address)).toEqual(
    Object.keys(BY_HAND).map(stack.address),
  );
  expect(read('template.yaml')).not.toMatch(/(?<!\r)\n/);
  expect(read('template.yaml')).toContain('deadLetterTargetArn: !GetAtt Bare.Arn');
  expect(read('setpoint.yaml')).toBe(manifest.replace('people }', 'people, Retention: 7200 }'));
});
