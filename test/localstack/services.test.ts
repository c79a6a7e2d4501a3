import { ApplicationAutoScaling } from '@aws-sdk/client-application-auto-scaling';
import { CloudControl } from '@aws-sdk/client-cloudcontrol';
import { CloudFormation } from '@aws-sdk/client-cloudformation';
import { CloudWatch } from '@aws-sdk/client-cloudwatch';
import { CloudWatchLogs } from '@aws-sdk/client-cloudwatch-logs';
import { EC2 } from '@aws-sdk/client-ec2';
import { IAM } from '@aws-sdk/client-iam';
import { Lambda } from '@aws-sdk/client-lambda';
import { S3 } from '@aws-sdk/client-s3';
import { describe, expect, it } from 'vitest';
import { aFunction, aRole, PATIENTLY, unique } from './support.ts';

// What users meet through the providers. The launcher adds each of these to MiniStack.

const [s3, ec2, logs] = [new S3(), new EC2(), new CloudWatchLogs()];

describe('a bucket', () => {
  async function aBucket() {
    const Bucket = unique('bucket');
    await s3.createBucket({ Bucket });
    return Bucket;
  }

  async function aBucketOfAStack() {
    const BucketName = unique('bucket');
    const Resources = { It: { Type: 'AWS::S3::Bucket', Properties: { BucketName } } };
    await new CloudFormation().createStack({ StackName: BucketName, TemplateBody: JSON.stringify({ Resources }) });
    await expect.poll(() => s3.headBucket({ Bucket: BucketName }), PATIENTLY).toBeDefined();
    return BucketName;
  }

  it.each([aBucket, aBucketOfAStack])("has AWS's defaults: %o", async (make) => {
    const at = { Bucket: await make() };
    const reads = [s3.getPublicAccessBlock(at), s3.getBucketOwnershipControls(at), s3.getBucketEncryption(at)];
    expect(Object.assign({}, ...(await Promise.all(reads)))).toMatchObject({
      PublicAccessBlockConfiguration: {
        BlockPublicAcls: true,
        BlockPublicPolicy: true,
        IgnorePublicAcls: true,
        RestrictPublicBuckets: true,
      },
      OwnershipControls: { Rules: [{ ObjectOwnership: 'BucketOwnerEnforced' }] },
      ServerSideEncryptionConfiguration: {
        Rules: [{ ApplyServerSideEncryptionByDefault: { SSEAlgorithm: 'AES256' } }],
      },
    });
  });

  it('keeps configurations by id, and outlives their deletion', async () => {
    const Bucket = await aBucket();
    const configurations = [{ Id: 'all' }, { Id: 'logs', Filter: { Prefix: 'logs/' } }];
    for (const it of configurations) {
      await s3.putBucketMetricsConfiguration({ Bucket, Id: it.Id, MetricsConfiguration: it });
    }
    await s3.deleteBucketMetricsConfiguration({ Bucket, Id: 'all' });

    expect((await s3.listBucketMetricsConfigurations({ Bucket })).MetricsConfigurationList).toEqual([
      configurations[1],
    ]);
    await expect(s3.getBucketMetricsConfiguration({ Bucket, Id: 'all' })).rejects.toMatchObject({
      name: 'NoSuchConfiguration',
    });
  });

  it('keeps its ABAC status and who pays', async () => {
    const Bucket = await aBucket();
    expect((await s3.getBucketAbac({ Bucket })).AbacStatus).toEqual({ Status: 'Disabled' });
    await s3.putBucketAbac({ Bucket, AbacStatus: { Status: 'Enabled' } });
    expect((await s3.getBucketAbac({ Bucket })).AbacStatus).toEqual({ Status: 'Enabled' });
    expect((await s3.getBucketRequestPayment({ Bucket })).Payer).toBe('BucketOwner');
  });

  it('is neither made nor deleted by a call on a subresource', async () => {
    const [Bucket, absent] = [await aBucket(), unique('absent')];
    const JournalTableConfiguration = { RecordExpiration: { Expiration: 'DISABLED' } } as const;
    await s3.deleteBucketMetadataConfiguration({ Bucket });
    await expect(
      s3.updateBucketMetadataJournalTableConfiguration({ Bucket, JournalTableConfiguration }),
    ).rejects.toMatchObject({ name: 'NotImplemented' });
    await expect(s3.putBucketAbac({ Bucket: absent, AbacStatus: { Status: 'Enabled' } })).rejects.toMatchObject({
      name: 'NoSuchBucket',
    });
    await expect(s3.headBucket({ Bucket })).resolves.toBeDefined();
    await expect(s3.headBucket({ Bucket: absent })).rejects.toMatchObject({ name: 'NotFound' });
  });
});

it("clears a role's description", async () => {
  const [iam, { name: RoleName }] = [new IAM(), await aRole()];
  for (const Description of ['set', '']) await iam.updateRole({ RoleName, Description });
  expect((await iam.getRole({ RoleName })).Role?.Description ?? '').toBe('');
});

describe('EC2', () => {
  const aGroup = async () => (await ec2.createSecurityGroup({ GroupName: unique('group'), Description: '-' })).GroupId;

  it("sets and clears a rule's description, by its content or its id", async () => {
    const GroupId = await aGroup();
    const ports = { IpProtocol: 'tcp', FromPort: 443, ToPort: 443 };
    const described = (Description?: string) => ({
      GroupId,
      IpPermissions: [{ ...ports, PrefixListIds: [{ PrefixListId: 'pl-1', Description }] }],
    });
    const rule = async () =>
      (
        await ec2.describeSecurityGroupRules({ Filters: [{ Name: 'group-id', Values: [GroupId as string] }] })
      ).SecurityGroupRules?.find(({ IsEgress }) => !IsEgress);
    await ec2.authorizeSecurityGroupIngress(described('first'));
    const { SecurityGroupRuleId } = (await rule()) ?? {};

    for (const change of [
      () => ec2.updateSecurityGroupRuleDescriptionsIngress(described()),
      () =>
        ec2.modifySecurityGroupRules({
          GroupId,
          SecurityGroupRules: [{ SecurityGroupRuleId, SecurityGroupRule: { ...ports, PrefixListId: 'pl-1' } }],
        }),
    ]) {
      const SecurityGroupRuleDescriptions = [{ SecurityGroupRuleId, Description: 'second' }];
      await ec2.updateSecurityGroupRuleDescriptionsIngress({ GroupId, SecurityGroupRuleDescriptions });
      expect(await rule()).toMatchObject({ PrefixListId: 'pl-1', Description: 'second' });
      await change();
      expect((await rule())?.Description ?? '').toBe('');
    }
  });

  it('keeps one route to each destination, with any target', async () => {
    const VpcId = (await ec2.createVpc({ CidrBlock: '10.0.0.0/16' })).Vpc?.VpcId;
    const RouteTableId = (await ec2.createRouteTable({ VpcId })).RouteTable?.RouteTableId as string;
    const at = { RouteTableId, DestinationIpv6CidrBlock: '::/0' };
    const routes = async () =>
      (await ec2.describeRouteTables({ RouteTableIds: [RouteTableId] })).RouteTables?.[0]?.Routes;

    await ec2.createRoute({ ...at, EgressOnlyInternetGatewayId: 'eigw-1' });
    await expect(ec2.createRoute({ ...at, GatewayId: 'igw-1' })).rejects.toMatchObject({ name: 'RouteAlreadyExists' });
    await ec2.replaceRoute({ ...at, TransitGatewayId: 'tgw-1' });
    expect((await routes())?.slice(1)).toEqual([
      { DestinationIpv6CidrBlock: '::/0', TransitGatewayId: 'tgw-1', State: 'active', Origin: 'CreateRoute' },
    ]);
    await ec2.deleteRoute(at);
    expect(await routes()).toMatchObject([{ GatewayId: 'local' }]);
  });

  it("modifies an instance's groups, metadata options and termination protection", async () => {
    const MetadataOptions = { HttpPutResponseHopLimit: 2 };
    const { Instances } = await ec2.runInstances({ ImageId: 'ami-1', MinCount: 1, MaxCount: 1, MetadataOptions });
    const [InstanceId, GroupId] = [Instances?.[0]?.InstanceId as string, (await aGroup()) as string];
    await ec2.modifyInstanceAttribute({ InstanceId, Groups: [GroupId] });
    await ec2.modifyInstanceAttribute({ InstanceId, DisableApiTermination: { Value: true } });
    await ec2.modifyInstanceMetadataOptions({ InstanceId, HttpTokens: 'required' });

    expect((await ec2.describeInstances({ InstanceIds: [InstanceId] })).Reservations?.[0]?.Instances).toMatchObject([
      { SecurityGroups: [{ GroupId }], MetadataOptions: { ...MetadataOptions, HttpTokens: 'required' } },
    ]);
    expect(await ec2.describeInstanceAttribute({ InstanceId, Attribute: 'disableApiTermination' })).toMatchObject({
      DisableApiTermination: { Value: true },
    });
  });
});

it("keeps a log group's key, protection and policies", async () => {
  const logGroupName = unique('group');
  const [at, policyDocument] = [{ logGroupIdentifier: logGroupName }, '{"Fields":["id"]}'];
  const group = async () => (await logs.describeLogGroups({ logGroupNamePrefix: logGroupName })).logGroups?.[0];
  await logs.createLogGroup({ logGroupName, deletionProtectionEnabled: true });
  await logs.associateKmsKey({ logGroupName, kmsKeyId: 'key' });
  await logs.putIndexPolicy({ ...at, policyDocument });
  await logs.putDataProtectionPolicy({ ...at, policyDocument });

  expect(await group()).toMatchObject({ kmsKeyId: 'key', deletionProtectionEnabled: true });
  expect(await logs.getDataProtectionPolicy(at)).toMatchObject({ policyDocument });
  expect(await logs.describeIndexPolicies({ logGroupIdentifiers: [logGroupName] })).toMatchObject({
    indexPolicies: [{ policyDocument }],
  });
  await expect(logs.deleteLogGroup({ logGroupName })).rejects.toThrow(/deletion protection/);
  await logs.disassociateKmsKey({ logGroupName });
  expect(await group()).not.toHaveProperty('kmsKeyId');
});

it('describes an alarm on metric math as it was put', async () => {
  const [cloudWatch, AlarmName] = [new CloudWatch(), unique('alarm')];
  const settings = { Metrics: [{ Id: 'band', Expression: 'ANOMALY_DETECTION_BAND(m)' }], ThresholdMetricId: 'band' };
  await cloudWatch.putMetricAlarm({ AlarmName, EvaluationPeriods: 1, ...settings });
  const [alarm] = (await cloudWatch.describeAlarms({ AlarmNames: [AlarmName] })).MetricAlarms ?? [];
  expect(alarm).toMatchObject(settings);
  expect([alarm?.Period, alarm?.Statistic, alarm?.Threshold]).toEqual([undefined, undefined, undefined]);
});

it('lists scalable targets while they are registered', async () => {
  const scaling = new ApplicationAutoScaling();
  const [ServiceNamespace, ResourceId] = ['dynamodb', unique('table/orders')] as const;
  const target = { ServiceNamespace, ResourceId, ScalableDimension: 'dynamodb:table:ReadCapacityUnits' } as const;
  const listed = async (id: string) =>
    (await scaling.describeScalableTargets({ ServiceNamespace, ResourceIds: [id] })).ScalableTargets;
  await scaling.registerScalableTarget({ ...target, MinCapacity: 1, MaxCapacity: 9 });
  expect([await listed(ResourceId), await listed('table/other')]).toMatchObject([[target], []]);
  await scaling.deregisterScalableTarget(target);
  expect(await listed(ResourceId)).toEqual([]);
});

it('lists only the log groups and the security groups that are asked for', async () => {
  const [wanted, other] = [unique('wanted'), unique('other')];
  const ids = [];
  for (const name of [wanted, other]) {
    await logs.createLogGroup({ logGroupName: name });
    ids.push((await ec2.createSecurityGroup({ GroupName: name, Description: name })).GroupId);
  }
  const Filters = [{ Name: 'group-id', Values: [ids[0], 'sg-00000000000000000'] }];

  expect((await ec2.describeSecurityGroups({ Filters })).SecurityGroups).toMatchObject([{ GroupName: wanted }]);
  const { logGroups } = await logs.describeLogGroups({ logGroupIdentifiers: [wanted, 'absent'] });
  expect(logGroups).toMatchObject([{ logGroupName: wanted }]);
});

describe('a Cloud Control type', () => {
  it('has the identifier and the attributes of its schema', async () => {
    const [cloudControl, TypeName, ApiId] = [new CloudControl(), 'AWS::ApiGatewayV2::Route', unique('api')];
    const DesiredState = JSON.stringify({ ApiId, RouteKey: '$default' });
    const { Identifier } = (await cloudControl.createResource({ TypeName, DesiredState })).ProgressEvent ?? {};
    const { ResourceDescription } = await cloudControl.getResource({ TypeName, Identifier });
    expect(Identifier).toBe(`${ApiId}|${JSON.parse(ResourceDescription?.Properties ?? '').RouteId}`);
  });
});

it("logs each invocation's own lines and duration, and an init duration for the first alone", async () => {
  const { name } = await aFunction(
    'console.log("turn " + event.turn); await new Promise((end) => setTimeout(end, event.ms)); return 1;',
  );
  for (const [turn, ms] of [210, 0].entries()) {
    await new Lambda().invoke({ FunctionName: name, Payload: JSON.stringify({ turn, ms }) });
  }
  const { events = [] } = await logs.filterLogEvents({ logGroupName: `/aws/lambda/${name}` });
  const lines = events.map(({ message = '' }) => message);
  expect(lines.map((line) => line.replace(/ RequestId.*/, '')).join()).toBe(
    'START,turn 0,END,REPORT,START,turn 1,END,REPORT',
  );
  expect(Number(/\tDuration: ([\d.]+)/.exec(lines[3])?.[1])).toBeGreaterThan(200);
  expect([lines[3], lines[7]].map((line) => line.includes('Init Duration'))).toEqual([true, false]);
});

it("reports a function's peak memory", async () => {
  const { name } = await aFunction('return Buffer.alloc(300 * 2 ** 20, 1).length;');
  await new Lambda().invoke({ FunctionName: name });
  const { events } = await logs.filterLogEvents({ logGroupName: `/aws/lambda/${name}`, filterPattern: 'REPORT' });
  expect(Number(/Max Memory Used: (\d+)/.exec(events?.[0]?.message ?? '')?.[1])).toBeGreaterThan(300);
});
