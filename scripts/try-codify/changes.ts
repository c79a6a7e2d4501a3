import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { EC2 } from '@aws-sdk/client-ec2';
import { ECS } from '@aws-sdk/client-ecs';
import { ElasticLoadBalancingV2 } from '@aws-sdk/client-elastic-load-balancing-v2';
import { IAM } from '@aws-sdk/client-iam';
import { Lambda } from '@aws-sdk/client-lambda';
import { Route53 } from '@aws-sdk/client-route-53';
import { S3 } from '@aws-sdk/client-s3';
import { SQS } from '@aws-sdk/client-sqs';
import { DEFAULT_REGION, endpointOf } from '../../localstack/environment.ts';

/** A resource of the guarded stack. */
export interface Resource {
  address: string;
  type: string;
  id: string;
  terraform: string[];
}

export interface HandChange {
  what: string;
  of: Resource;
  property: string;
  make(): Promise<unknown>;
}

/** What someone on call does during an incident, and then wants to keep. Each takes the first resource of its kind. */
export function handChanges(resources: Resource[], port: number): HandChange[] {
  const credentials = { accessKeyId: 'on-call', secretAccessKey: 'local' };
  const settings = { endpoint: endpointOf(port), region: DEFAULT_REGION, credentials };
  const [sqs, ec2, iam, lambda] = [new SQS(settings), new EC2(settings), new IAM(settings), new Lambda(settings)];
  const [dynamo, s3] = [new DynamoDB(settings), new S3({ ...settings, forcePathStyle: true })];
  const [ecs, elb, route53] = [new ECS(settings), new ElasticLoadBalancingV2(settings), new Route53(settings)];

  function first(type: string, address = /./, skipped = 0): Resource {
    const found = resources.filter((it) => it.type === `AWS::${type}` && address.test(it.terraform[0] ?? ''))[skipped];
    if (!found) throw new Error(`The configuration has too few of ${type} at an address like ${address}.`);
    return found;
  }
  const [queue, otherQueue] = [first('SQS::Queue', /^module/), first('SQS::Queue', /^module/, 1)];
  const [counted, bucket, role] = [first('SQS::Queue', /\[0\]$/), first('S3::Bucket'), first('IAM::Role', /./, 1)];
  const [group, user, fn] = [first('EC2::SecurityGroup'), first('IAM::User'), first('Lambda::Function')];
  const [table, cluster] = [first('DynamoDB::Table'), first('ECS::Cluster')];
  const [targets, zone] = [first('ElasticLoadBalancingV2::TargetGroup'), first('Route53::HostedZone')];
  const [GroupId, Bucket, FunctionName, TableName] = [group.id, bucket.id, fn.id, table.id];

  const setQueue = ({ id }: Resource, Attributes: Record<string, string>): Promise<unknown> =>
    sqs.setQueueAttributes({ QueueUrl: id, Attributes });
  const change = (what: string, of: Resource, property: string, make: HandChange['make']): HandChange => ({
    what,
    of,
    property,
    make,
  });

  async function redrive(): Promise<unknown> {
    const { Attributes } = await sqs.getQueueAttributes({ QueueUrl: counted.id, AttributeNames: ['QueueArn'] });
    return setQueue(otherQueue, {
      RedrivePolicy: JSON.stringify({ deadLetterTargetArn: Attributes?.QueueArn, maxReceiveCount: 1 }),
    });
  }
  async function repoint(): Promise<unknown> {
    const { ResourceRecordSets = [] } = await route53.listResourceRecordSets({ HostedZoneId: zone.id });
    const { Name, TTL } = ResourceRecordSets.find(({ Type }) => Type === 'A') ?? {};
    const ResourceRecordSet = { Name, TTL, Type: 'A' as const, ResourceRecords: [{ Value: '203.0.113.9' }] };
    return route53.changeResourceRecordSets({
      HostedZoneId: zone.id,
      ChangeBatch: { Changes: [{ Action: 'UPSERT', ResourceRecordSet }] },
    });
  }
  async function failOver(): Promise<unknown> {
    const { Environment } = await lambda.getFunctionConfiguration({ FunctionName });
    const [name = ''] = Object.keys(Environment?.Variables ?? {});
    return lambda.updateFunctionConfiguration({
      FunctionName,
      Environment: { Variables: { [name]: 'https://other.example.test' } },
    });
  }
  async function raiseReads(): Promise<unknown> {
    const { WriteCapacityUnits } = (await dynamo.describeTable({ TableName })).Table?.ProvisionedThroughput ?? {};
    return dynamo.updateTable({ TableName, ProvisionedThroughput: { ReadCapacityUnits: 50, WriteCapacityUnits } });
  }

  return [
    change('Open SSH to the office', group, 'SecurityGroupIngress', () =>
      ec2.authorizeSecurityGroupIngress({
        GroupId,
        IpProtocol: 'tcp',
        FromPort: 22,
        ToPort: 22,
        CidrIp: '203.0.113.0/24',
      }),
    ),
    change('Allow all egress', group, 'AllowAllEgress', () =>
      ec2.authorizeSecurityGroupEgress({
        GroupId,
        IpPermissions: [{ IpProtocol: '-1', IpRanges: [{ CidrIp: '0.0.0.0/0' }] }],
      }),
    ),
    change("Attach a policy to one service's role", role, 'ManagedPolicyArns', () =>
      iam.attachRolePolicy({ RoleName: role.id, PolicyArn: 'arn:aws:iam::aws:policy/AmazonSQSFullAccess' }),
    ),
    change('Attach a policy to a user', user, 'ManagedPolicyArns', () =>
      iam.attachUserPolicy({ UserName: user.id, PolicyArn: 'arn:aws:iam::aws:policy/AmazonS3FullAccess' }),
    ),
    change("Suspend one service's versioning", bucket, 'VersioningConfiguration', () =>
      s3.putBucketVersioning({ Bucket, VersioningConfiguration: { Status: 'Suspended' } }),
    ),
    change("Change a function's environment", fn, 'Environment', failOver),
    change('Stop a function by its concurrency', fn, 'ReservedConcurrentExecutions', () =>
      lambda.putFunctionConcurrency({ FunctionName, ReservedConcurrentExecutions: 0 }),
    ),
    change('Delay one of the counted queues', counted, 'DelaySeconds', () =>
      setQueue(counted, { DelaySeconds: '900' }),
    ),
    change("Give one service's queue a dead-letter queue", otherQueue, 'RedrivePolicy', redrive),
    change("Turn a table's TTL on", table, 'TimeToLiveSpecification', () =>
      dynamo.updateTimeToLive({ TableName, TimeToLiveSpecification: { Enabled: true, AttributeName: 'createdAt' } }),
    ),
    change("Send one service's bucket events to EventBridge", bucket, 'NotificationConfiguration', () =>
      s3.putBucketNotificationConfiguration({ Bucket, NotificationConfiguration: { EventBridgeConfiguration: {} } }),
    ),
    change("Allow CORS on one service's bucket", bucket, 'CorsConfiguration', () =>
      s3.putBucketCors({
        Bucket,
        CORSConfiguration: { CORSRules: [{ AllowedOrigins: ['*'], AllowedMethods: ['GET', 'PUT'] }] },
      }),
    ),
    change("Raise a function's memory", fn, 'MemorySize', () =>
      lambda.updateFunctionConfiguration({ FunctionName, MemorySize: 1024 }),
    ),
    change("Raise a function's timeout", fn, 'Timeout', () =>
      lambda.updateFunctionConfiguration({ FunctionName, Timeout: 30 }),
    ),
    change("Raise a table's read capacity", table, 'ProvisionedThroughput', raiseReads),
    change('Point a DNS record elsewhere', first('Route53::RecordSet'), 'ResourceRecords', repoint),
    change("Change a target group's health check", targets, 'HealthCheckPath', () =>
      elb.modifyTargetGroup({ TargetGroupArn: targets.id, HealthCheckPath: '/healthz' }),
    ),
    change('Turn Container Insights on', cluster, 'ClusterSettings', () =>
      ecs.updateClusterSettings({ cluster: cluster.id, settings: [{ name: 'containerInsights', value: 'enabled' }] }),
    ),
    change("Raise one service's visibility timeout", queue, 'VisibilityTimeout', () =>
      setQueue(queue, { VisibilityTimeout: '300' }),
    ),
    change('Turn point-in-time recovery on', table, 'PointInTimeRecoverySpecification', () =>
      dynamo.updateContinuousBackups({
        TableName,
        PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true },
      }),
    ),
  ];
}
