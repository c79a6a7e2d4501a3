import { AutoScaling } from '@aws-sdk/client-auto-scaling';
import { CloudFormation } from '@aws-sdk/client-cloudformation';
import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { EC2 } from '@aws-sdk/client-ec2';
import { S3 } from '@aws-sdk/client-s3';
import { describe, expect, it, vi } from 'vitest';
import { providerOf } from '../../../lib/drivers/index.ts';
import { cloudControlStub } from '../../drivers/cloud-control/stub.ts';
import { aTable } from '../../drivers/dynamodb/tables.ts';
import { awsThrough } from '../../drivers/lifecycle.ts';
import { as, uniqueName } from '../../support/aws.ts';
import type { Stub } from '../../support/stub.ts';
import { anEmptyStack, region } from './stack.ts';

// What one resource of a deployment does to the undeclared settings of another.

const hand = { ...as('alice'), region };
const cloudFormation = new CloudFormation(hand);

type World = Awaited<ReturnType<typeof anEmptyStack>>;

function reaching({ engine }: World, endpoint: string) {
  const stubbed = { ...engine.awsFor({ ...engine.scope, region }), endpoint };
  Object.assign(engine, { awsFor: () => stubbed, providerFor: async (type) => providerOf(type) });
}

/** Deploys with the emulator's CloudFormation, and then follows that. */
function deploying(world: World) {
  const StackName = uniqueName('shop');
  let exists = false;
  return async (Resources: object, meanwhile?: () => Promise<unknown>) => {
    const request = { StackName, TemplateBody: JSON.stringify({ Resources }) };
    await (exists ? cloudFormation.updateStack(request) : cloudFormation.createStack(request));
    exists = true;
    await vi.waitFor(async () => {
      expect((await cloudFormation.describeStacks({ StackName })).Stacks?.[0]?.StackStatus).toMatch(/E_COMPLETE$/);
    }, 20_000);
    await meanwhile?.();
    expect(await world.follow(StackName)).toMatchObject({ status: 'applied' });
  };
}

const pathsIn = ({ drift }) => drift.changes.map(({ path }) => path[0]);

describe("the CDK's custom resources (stubbed)", () => {
  /** The emulator deploys a handle in the custom resource's place, and the test makes the handler's call. */
  async function aStackWith(Type: string, host: string) {
    const [world, custom] = [await anEmptyStack(), { ranAt: '' }];
    const asCustom: Stub = async ({ body }, passOn) => {
      if (!/Action=(GetTemplate|ListStackResources)\b/.test(body)) return undefined;
      const answer = await passOn();
      const text = String(answer.body)
        .replace('AWS::CloudFormation::WaitConditionHandle', Type)
        .replace(/(<LogicalResourceId>Custom<[\s\S]*?<LastUpdatedTimestamp>)[^<]*/, `$1${custom.ranAt}`);
      return { ...answer, body: text };
    };
    reaching(world, (await awsThrough(asCustom)).endpoint);
    const Custom = { Type: 'AWS::CloudFormation::WaitConditionHandle', Properties: { [host]: { Ref: 'Host' } } };
    const ran = (day: number) => Object.assign(custom, { ranAt: `2026-01-0${day}T00:00:00Z` });
    return { look: () => world.look('Host'), deploy: deploying(world), Custom, ran };
  }

  it("move a bucket's baseline when they are added, run again and removed, and at no other time", async () => {
    const { look, deploy, Custom, ran } = await aStackWith('Custom::S3BucketNotifications', 'BucketName');
    const Bucket = uniqueName('uploads');
    const Host = { Type: 'AWS::S3::Bucket', Properties: { BucketName: Bucket } };
    const notify = (isOn: boolean) => () =>
      new S3(hand).putBucketNotificationConfiguration({
        Bucket,
        NotificationConfiguration: isOn ? { EventBridgeConfiguration: {} } : {},
      });
    await deploy({ Host });
    ran(1);
    await deploy({ Host, Custom }, notify(true));
    expect(pathsIn(await look())).toEqual([]);
    ran(2);
    await deploy({ Host, Custom, Jobs: { Type: 'AWS::SQS::Queue' } }, notify(false));
    expect(pathsIn(await look())).toEqual([]);

    // By hand, and not yet seen when a deployment that leaves the custom resource alone is followed.
    await deploy({ Host, Custom }, notify(true));
    expect(pathsIn(await look())).toEqual(['NotificationConfiguration']);
    await notify(false)();
    expect(pathsIn(await look())).toEqual([]);

    ran(3);
    await deploy({ Host, Custom, Jobs: { Type: 'AWS::SQS::Queue' } }, notify(true));
    await deploy({ Host }, notify(false));
    expect(await look()).toMatchObject({ status: 'in-sync' });
  });

  it("move a table's baseline for its replica, and for nothing else", async () => {
    const { look, deploy, Custom, ran } = await aStackWith('Custom::DynamoDBReplica', 'TableName');
    const [db, TableName] = [new DynamoDB(hand), uniqueName('orders')];
    const StreamSpecification = { StreamViewType: 'NEW_AND_OLD_IMAGES' };
    const Host = { Type: 'AWS::DynamoDB::Table', Properties: aTable({ TableName, StreamSpecification }) };
    await deploy({ Host });
    ran(1);
    await deploy({ Host, Custom }, async () => {
      await db.updateTable({ TableName, ReplicaUpdates: [{ Create: { RegionName: 'ap-south-1' } }] });
      await db.updateTable({ TableName, DeletionProtectionEnabled: true });
    });
    expect(pathsIn(await look())).toEqual(['DeletionProtectionEnabled']);
  });
});

describe('an association of an Elastic IP (stubbed)', () => {
  const ec2 = new EC2(hand);
  const Address = { Type: 'AWS::EC2::EIP', Properties: { Domain: 'vpc' } };

  it.each([
    ['allocation', { AllocationId: { 'Fn::GetAtt': ['Address', 'AllocationId'] } }],
    ['address', { EIP: { Ref: 'Address' } }],
  ])('is no drift of the one whose %s it names, when it comes or goes', async (_, named) => {
    const [world, cloud] = await Promise.all([anEmptyStack(), cloudControlStub()]);
    reaching(world, cloud.aws.endpoint);
    cloud.clock = world.engine.clock;
    const Pointer = { Type: 'AWS::EC2::EIPAssociation', Properties: { ...named, InstanceId: 'i-1' } };
    expect(await world.rollOut({ Address, Pointer })).toMatchObject({ status: 'applied' });
    const AllocationId = String((await world.record('Address')).observed.incarnation);
    const { AssociationId } = await ec2.associateAddress({ AllocationId, InstanceId: 'i-1' });
    expect(await world.look('Address')).toMatchObject({ status: 'in-sync' });

    expect(await world.approve(await world.rollOut({ Address }))).toMatchObject({ status: 'applied' });
    await ec2.disassociateAddress({ AssociationId });
    expect(await world.look('Address')).toMatchObject({ status: 'in-sync' });
    await ec2.associateAddress({ AllocationId, InstanceId: 'i-2' });
    expect(pathsIn(await world.look('Address'))).toEqual(['InstanceId']);
  });
});

it('does not miss a lifecycle hook that came on record after its group, once a deployment deletes it (stubbed)', async () => {
  const [world, cloud] = await Promise.all([anEmptyStack(), cloudControlStub()]);
  reaching(world, cloud.aws.endpoint);
  const [deploy, AutoScalingGroupName] = [deploying(world), uniqueName('web')];
  const sizes = { MinSize: '0', MaxSize: '1', LaunchConfigurationName: 'web', AvailabilityZones: [`${region}a`] };
  const Group = { Type: 'AWS::AutoScaling::AutoScalingGroup', Properties: { AutoScalingGroupName, ...sizes } };
  const hook = {
    AutoScalingGroupName,
    LifecycleHookName: 'drain',
    LifecycleTransition: 'autoscaling:EC2_INSTANCE_TERMINATING',
  };
  const putHook = () => new AutoScaling(hand).putLifecycleHook(hook);
  await deploy({ Group }, putHook);
  cloud.resources.set(`${AutoScalingGroupName}|drain`, hook);
  await deploy({ Group, Hook: { Type: 'AWS::AutoScaling::LifecycleHook', Properties: hook } });
  expect(await world.look('Hook')).toMatchObject({ status: 'in-sync' });
  await deploy({ Group }, () => new AutoScaling(hand).deleteLifecycleHook(hook));
  expect(pathsIn(await world.look('Group'))).toEqual([]);
  await putHook();
  expect(pathsIn(await world.look('Group'))).toEqual(['LifecycleHookSpecificationList']);
});
