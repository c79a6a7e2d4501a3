import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { EC2 } from '@aws-sdk/client-ec2';
import { Lambda } from '@aws-sdk/client-lambda';
import { SQS } from '@aws-sdk/client-sqs';
import { zipSync } from 'fflate';
import { expect, it } from 'vitest';
import { aResource, sensitive } from '../../import/support.ts';
import { ACCOUNT, as } from '../../support/aws.ts';
import { anEstate } from './estate.ts';
import { region } from './stack.ts';

const hand = { ...as('alice'), region };
const [dynamo, lambda, sqs] = [new DynamoDB(hand), new Lambda(hand), new SQS(hand)];

async function aTable(TableName: string) {
  await dynamo.createTable({
    ...{ TableName, BillingMode: 'PAY_PER_REQUEST', KeySchema: [{ AttributeName: 'pk', KeyType: 'HASH' }] },
    AttributeDefinitions: [{ AttributeName: 'pk', AttributeType: 'S' }],
  });
  const inState = (enabled: boolean) =>
    aResource('aws_dynamodb_table.orders', {
      ...{ id: TableName, name: TableName, region, billing_mode: 'PAY_PER_REQUEST', hash_key: 'pk' },
      ...{ attribute: [{ name: 'pk', type: 'S' }], read_capacity: 0, write_capacity: 0, stream_enabled: false },
      ttl: [{ enabled, attribute_name: enabled ? 'created' : '' }],
    });
  const expire = () =>
    dynamo.updateTimeToLive({ TableName, TimeToLiveSpecification: { Enabled: true, AttributeName: 'created' } });
  return { inState, expire };
}

const EXPIRING = [{ path: ['TimeToLiveSpecification'], undeclared: true }];

it('finds a setting that the state has off, and keeps it out of an import after a refresh', async () => {
  const { name, apply, look } = await anEstate();
  const { inState, expire } = await aTable(name);
  await apply(inState(false));
  expect(await look('OrdersTable')).toMatchObject({ status: 'in-sync' });
  await expire();
  const { changes } = (await look('OrdersTable')).drift;
  expect(changes).toContainEqual({
    path: ['TimeToLiveSpecification', 'Enabled'],
    desired: false,
    actual: true,
    undeclared: true,
  });

  const { held, adopted } = await apply(inState(true));
  expect([held, adopted?.[0]?.changes]).toMatchObject([[{ property: 'TimeToLiveSpecification' }], changes]);
  expect(await look('OrdersTable')).toMatchObject({ status: 'waiting', drift: { changes } });
});

it('finds one that was switched on before the first import, with a ledger or without', async () => {
  const { name, apply, look } = await anEstate();
  const { inState, expire } = await aTable(name);
  await expire();
  const { adopted, check } = await apply(inState(false));
  expect(adopted?.[0]?.changes).toMatchObject(EXPIRING);
  expect((await check()).resources).toMatchObject([{ status: 'drifted', changes: EXPIRING }]);
  expect(await look('OrdersTable')).toMatchObject({ status: 'waiting', drift: { changes: EXPIRING } });
});

it('watches a sensitive policy by its digest, puts it back, and stores none of it', async () => {
  const { name, apply, look, approve, notChecked, stored } = await anEstate();
  const policyFor = (Action: string) =>
    JSON.stringify({ Statement: [{ Effect: 'Allow', Principal: '*', Action, Resource: '*' }] });
  const policy = policyFor('sqs:hunter2');
  const { QueueUrl } = await sqs.createQueue({ QueueName: name, Attributes: { Policy: policy } });
  const state = [
    aResource('aws_sqs_queue.jobs', { id: QueueUrl, name, region, policy }, sensitive('policy')),
    aResource('aws_glue_job.nightly', { id: 'nightly', region }),
  ];
  const { check } = await apply(...state);
  expect(await look('JobsQueue')).toMatchObject({ status: 'in-sync' });
  expect(await notChecked()).toMatchObject([{ address: `${name}/default/aws_glue_job.nightly`, failed: false }]);
  expect(await check()).toMatchObject({
    resources: [{ status: 'in-sync' }],
    notChecked: [
      { reason: expect.stringContaining('no ledger') },
      { type: 'aws_glue_job' },
      { properties: ['Policy'] },
    ],
  });

  await sqs.setQueueAttributes({ QueueUrl, Attributes: { Policy: policyFor('sqs:hunter3') } });
  const CHANGED = { status: 'waiting', drift: { changes: [{ path: ['Policy'], undeclared: true }] } };
  expect(await look('JobsQueue')).toMatchObject(CHANGED);
  await apply(...state);
  expect(await look('JobsQueue')).toMatchObject(CHANGED);
  expect(await stored()).not.toContain('hunter');

  expect(await approve('JobsQueue')).toMatchObject({ status: 'in-sync' });
  const { Attributes } = await sqs.getQueueAttributes({ QueueUrl, AttributeNames: ['Policy'] });
  expect(Attributes?.Policy).toContain('sqs:hunter2');
  expect(await stored()).not.toContain('hunter');
});

it("watches a function's environment by its digest, and its concurrency", async () => {
  const { name, apply, look, notChecked, stored } = await anEstate();
  const [role, variables] = [`arn:aws:iam::${ACCOUNT}:role/worker`, { TOKEN: 'hunter2' }];
  await lambda.createFunction({
    ...{ FunctionName: name, Role: role, Runtime: 'nodejs22.x', Handler: 'a.b', Code: { ZipFile: zipSync({}) } },
    Environment: { Variables: variables },
  });
  // The engine's clock is virtual, so it does not wait for a function that is at work.
  const atRest = () =>
    expect
      .poll(() => lambda.getFunctionConfiguration({ FunctionName: name }), { timeout: 20_000 })
      .toMatchObject({ State: 'Active', LastUpdateStatus: 'Successful' });
  await atRest();
  await apply(
    aResource('aws_lambda_function.worker', {
      ...{ id: name, function_name: name, region, role, runtime: 'nodejs22.x', handler: 'a.b', description: '' },
      ...{
        environment: [{ variables }],
        reserved_concurrent_executions: -1,
        tracing_config: [{ mode: 'PassThrough' }],
      },
    }),
  );
  expect([(await look('WorkerFunction')).status, await notChecked()]).toEqual(['in-sync', []]);

  await lambda.updateFunctionConfiguration({ FunctionName: name, Environment: { Variables: { TOKEN: 'hunter3' } } });
  await lambda.putFunctionConcurrency({ FunctionName: name, ReservedConcurrentExecutions: 0 });
  await atRest();
  const { changes } = (await look('WorkerFunction')).drift;
  expect(changes.map(({ path }) => path[0]).sort()).toEqual(['Environment', 'ReservedConcurrentExecutions']);
  expect(await stored()).not.toContain('hunter');
});

it('finds an allow-all egress rule on a group that has none in the state', async () => {
  const { name, apply, look } = await anEstate();
  const { GroupId } = await new EC2(hand).createSecurityGroup({ GroupName: name, Description: 'web' });
  await apply(aResource('aws_security_group.web', { id: GroupId, name, region, description: 'web', egress: [] }));
  const { drift } = await look('WebSecurityGroup');
  expect(drift.changes).toMatchObject([{ extra: [{ CidrIp: '0.0.0.0/0' }], undeclared: true }]);
});
