import { randomUUID } from 'node:crypto';
import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { EC2 } from '@aws-sdk/client-ec2';
import { Lambda } from '@aws-sdk/client-lambda';
import { SQS } from '@aws-sdk/client-sqs';
import { zipSync } from 'fflate';
import { expect, it } from 'vitest';
import { packBundle } from '../../../lib/bundle/bundle.ts';
import { memberLevels } from '../../../lib/control-plane/member-level.ts';
import { cloudOf } from '../../../lib/control-plane/reader.ts';
import { doWhatIsDue } from '../../../lib/engine/entry/approval.ts';
import { check } from '../../../lib/engine/entry/check.ts';
import { decideAlert } from '../../../lib/engine/entry/decision.ts';
import { advance, type RolloutState } from '../../../lib/engine/entry/rollout.ts';
import { notCheckedInLedger } from '../../../lib/engine/not-checked.ts';
import { reconcile } from '../../../lib/engine/reconcile/reconcile.ts';
import { storedDefinition } from '../../../lib/engine/rollout/definition.ts';
import { bundleOf, writeFolder } from '../../../lib/import/folder.ts';
import { importTerraform } from '../../../lib/import/terraform/import.ts';
import { HOUR_MS } from '../../../lib/model/duration.ts';
import type { StackRecord } from '../../../lib/model/records.ts';
import type { ResourceRecord } from '../../../lib/model/resource-record.ts';
import { aResource, aState, instancesIn, sensitive } from '../../import/support.ts';
import { ACCOUNT, arnOfUser, as, awsAs, uniqueName } from '../../support/aws.ts';
import { folderWith } from '../../support/cli.ts';
import { aWorld } from '../sweep/world.ts';
import { region } from './stack.ts';

const hand = { ...as('alice'), region };
const [dynamo, lambda, sqs] = [new DynamoDB(hand), new Lambda(hand), new SQS(hand)];

/** A stack that imports of a Terraform state keep up, with no control plane. */
async function anEstate() {
  const { engine, caller } = await aWorld();
  const aws = awsAs(caller, { region, clock: engine.clock });
  const cloud = cloudOf(aws, [], { access: 'Writer', sessionName: caller });
  Object.assign(engine, cloud, { memberLevel: memberLevels(cloud, 'Writer') });
  Object.assign(engine.workflows, { startApproval: async () => {} });
  engine.limits.approval = 'widening';
  const [name, folder] = [uniqueName('estate'), folderWith()];
  const [stack, { scope, ledger }] = [`${name}/default`, engine];
  let skeleton = {};
  const plane = { ledger, lastImport: async () => skeleton };
  const surroundings = { account: aws.account, cloudFor: () => cloudOf(aws, []), plane };

  async function apply(...resources: object[]) {
    const request = { name, environment: 'default', folder, accepted: [], copiesParameters: false, region };
    const [bundle] = (await importTerraform(instancesIn(aState(...resources)), request, surroundings)).bundles;
    const files = bundle?.files ?? {};
    await writeFolder(folder, files);
    skeleton = { manifest: files['setpoint.yaml'], template: files['template.yaml'] };
    const digest = await engine.bundles.putBundle(packBundle(bundleOf(skeleton), {}));
    let state: RolloutState = { request: { id: randomUUID(), stack, source: { kind: 'stored', digest } } };
    while (state.next !== 'end' && state.next !== 'approval') state = await advance(engine, state);
    const { status, errors } = (await ledger.rollout(state.request.id)) ?? {};
    expect([status, errors ?? []]).toEqual(['applied', []]);
    return { ...bundle, check: async () => check(cloud, await storedDefinition(engine, digest, stack)) };
  }

  async function look(logicalId: string) {
    await engine.clock.sleep(HOUR_MS);
    await reconcile(engine, { stack, scope, logicalId });
    return (await ledger.resource({ stack, scope, logicalId })) as ResourceRecord;
  }

  async function approve(logicalId: string) {
    const { drift } = await look(logicalId);
    await doWhatIsDue(engine, await decideAlert(engine, drift.alert, 'approve', { actor: arnOfUser('bob') }));
    return look(logicalId);
  }

  async function notChecked() {
    const record = (await ledger.stack(stack)) as StackRecord;
    return notCheckedInLedger(record, await ledger.resources(record), engine.limits);
  }

  const stored = async () => JSON.stringify([await ledger.resources({ stack, scope }), await ledger.outbox()]);
  return { name, apply, look, approve, notChecked, stored };
}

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
