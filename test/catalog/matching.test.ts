import { describe, expect, it } from 'vitest';
import { TYPES_WITH_ARNS } from '../../lib/catalog/arns.ts';
import { firstClassProviders } from '../../lib/drivers/index.ts';
import { matchesOf } from '../../lib/drivers/matching.ts';
import { aRecord } from '../support/records.ts';

const scope = { partition: 'aws', account: '111122223333', region: 'eu-west-1' };
const arn = (service: string, resource: string, place = 'eu-west-1:111122223333') =>
  `arn:aws:${service}:${place}:${resource}`;
const QUEUE_URL = 'https://sqs.eu-west-1.amazonaws.com/111122223333/orders';
const SECRET = arn('secretsmanager', 'secret:shop/db-AbC123');

const a = (type: string, id: string | undefined, more = {}) =>
  aRecord({ stack: 'shop/prod', scope, logicalId: type.split('::')[1], type: `AWS::${type}`, id, ...more });
const meant = (text: string, ...records: ReturnType<typeof a>[]) =>
  matchesOf(text, records).map(({ record, fit }) => `${record.logicalId} ${fit}`);

const itself = (type: string, text: string): [string, string, string] => [type, text, text];
const ec2 = (type: string, kind: string, id: string) => [`EC2::${type}`, id, arn('ec2', `${kind}/${id}`)];
const iam = (resource: string) => arn('iam', resource, ':111122223333');
const gateway = (path: string) => arn('apigateway', path, 'eu-west-1:');

/** A type, the id that is recorded, the ARN, and what a read has shown where the id does not lead to the ARN. */
const ARNS = [
  ['ApiGateway::RestApi', 'a1', gateway('/restapis/a1')],
  ['ApiGateway::RestApi', 'a1', arn('execute-api', 'a1')],
  ['ApiGateway::Stage', 'a1|prod', gateway('/restapis/a1/stages/prod')],
  ['ApiGateway::Deployment', 'd1|a1', gateway('/restapis/a1/deployments/d1')],
  ['ApiGateway::Resource', 'a1|r1', gateway('/restapis/a1/resources/r1')],
  ['ApiGateway::Method', 'a1|r1|GET', gateway('/restapis/a1/resources/r1/methods/GET')],
  ['ApiGatewayV2::Api', 'a2', gateway('/apis/a2')],
  ['ApiGatewayV2::Stage', 'a2|$default', gateway('/apis/a2/stages/$default')],
  ['ApiGatewayV2::Route', 'a2|r1', gateway('/apis/a2/routes/r1')],
  ['ApiGatewayV2::Integration', 'a2|i1', gateway('/apis/a2/integrations/i1')],
  ['AutoScaling::AutoScalingGroup', 'web', arn('autoscaling', 'autoScalingGroup:1-2:autoScalingGroupName/web')],
  ['CloudFront::Distribution', 'E1', arn('cloudfront', 'distribution/E1', ':111122223333')],
  ['CloudTrail::Trail', 'web', arn('cloudtrail', 'trail/web')],
  ['CloudWatch::Alarm', 'web: 5xx/min', arn('cloudwatch', 'alarm:web: 5xx/min')],
  ['DynamoDB::Table', 'web', arn('dynamodb', 'table/web')],
  ['EC2::EIP', '192.0.2.1', arn('ec2', 'elastic-ip/eipalloc-1'), { AllocationId: 'eipalloc-1' }],
  ec2('Instance', 'instance', 'i-1'),
  ec2('InternetGateway', 'internet-gateway', 'igw-1'),
  ec2('NatGateway', 'natgateway', 'nat-1'),
  ec2('NetworkAcl', 'network-acl', 'acl-1'),
  ec2('RouteTable', 'route-table', 'rtb-1'),
  ec2('SecurityGroup', 'security-group', 'sg-1'),
  ['EC2::SecurityGroupEgress', 'sg-1|out', arn('ec2', 'security-group-rule/sgr-1'), { Id: 'sgr-1' }],
  ['EC2::SecurityGroupIngress', 'sg-1|in', arn('ec2', 'security-group-rule/sgr-2'), { Id: 'sgr-2' }],
  ec2('Subnet', 'subnet', 'subnet-1'),
  ec2('VPC', 'vpc', 'vpc-1'),
  ['ECR::Repository', 'shop/web', arn('ecr', 'repository/shop/web')],
  ['ECS::Cluster', 'web', arn('ecs', 'cluster/web')],
  itself('ECS::Service', arn('ecs', 'service/web/web')),
  itself('ECS::TaskDefinition', arn('ecs', 'task-definition/web:3')),
  itself('ElasticLoadBalancingV2::Listener', arn('elasticloadbalancing', 'listener/app/web/1/2')),
  itself('ElasticLoadBalancingV2::ListenerRule', arn('elasticloadbalancing', 'listener-rule/app/web/1/2/3')),
  itself('ElasticLoadBalancingV2::LoadBalancer', arn('elasticloadbalancing', 'loadbalancer/app/web/1')),
  itself('ElasticLoadBalancingV2::TargetGroup', arn('elasticloadbalancing', 'targetgroup/web/1')),
  ['Events::Rule', 'web', arn('events', 'rule/web')],
  ['Events::Rule', 'bus|web', arn('events', 'rule/bus/web')],
  ['IAM::Group', 'web', iam('group/web')],
  ['IAM::InstanceProfile', 'web', iam('instance-profile/web')],
  itself('IAM::ManagedPolicy', iam('policy/team/web')),
  ['IAM::Role', 'web', iam('role/service-role/web')],
  ['IAM::User', 'web', iam('user/web')],
  ['KMS::Alias', 'alias/web', arn('kms', 'alias/web')],
  ['KMS::Key', '12-34', arn('kms', 'key/12-34')],
  ['Lambda::Alias', 'web:live', arn('lambda', 'function:web:live')],
  ['Lambda::EventSourceMapping', '12-34', arn('lambda', 'event-source-mapping:12-34')],
  ['Lambda::Function', 'web', arn('lambda', 'function:web')],
  ['Lambda::Function', 'web', arn('lambda', 'function:web:$LATEST')],
  ['Logs::LogGroup', '/aws/lambda/web', arn('logs', 'log-group:/aws/lambda/web')],
  ['Logs::LogGroup', '/aws/lambda/web', arn('logs', 'log-group:/aws/lambda/web:*')],
  ['RDS::DBCluster', 'web', arn('rds', 'cluster:web')],
  ['RDS::DBInstance', 'web', arn('rds', 'db:web')],
  ['RDS::DBSubnetGroup', 'web', arn('rds', 'subgrp:web')],
  ['Route53::HostedZone', 'Z1', arn('route53', 'hostedzone/Z1', ':')],
  ['S3::Bucket', 'web', arn('s3', 'web', ':')],
  itself('SecretsManager::Secret', SECRET),
  ['SecretsManager::Secret', SECRET, arn('secretsmanager', 'secret:shop/db')],
  itself('SNS::Subscription', arn('sns', 'web:12-34')),
  itself('SNS::Topic', arn('sns', 'web')),
  ['SQS::Queue', QUEUE_URL, arn('sqs', 'orders')],
  ['SSM::Parameter', '/shop/mode', arn('ssm', 'parameter/shop/mode')],
  ['SSM::Parameter', 'mode', arn('ssm', 'parameter/mode')],
  itself('StepFunctions::StateMachine', arn('states', 'stateMachine:web')),
] as [string, string, string, object?][];

describe('an ARN', () => {
  const all = [
    ...new Map(ARNS.map(([type, id, , properties]) => [type + id, a(type, id, { observed: { properties } })])).values(),
  ];

  it.each(ARNS)('means one %s, in its own account and region: %s', (type, id, text) => {
    expect(matchesOf(text, all)).toMatchObject([{ record: { type: `AWS::${type}`, id }, fit: 'exact' }]);
    const elsewhere = [
      text.replace(':111122223333:', ':444455556666:'),
      text.replace(':eu-west-1:', ':us-east-1:'),
      text.replace(':aws:', ':aws-cn:'),
    ];
    expect(elsewhere.filter((other) => other !== text).flatMap((other) => matchesOf(other, all))).toEqual([]);
  });

  it('is known for every first-class type that is not a part or a setting', () => {
    expect(new Set(ARNS.map(([type]) => `AWS::${type}`))).toEqual(TYPES_WITH_ARNS);
    const without = firstClassProviders.map(({ type }) => type).filter((type) => !TYPES_WITH_ARNS.has(type));
    const partsAndSettings =
      /(Policy|Association|Attachment|Addition|Entry|::(Route|RecordSet|Permission|Url|Account))$/;
    expect(without.filter((type) => !partsAndSettings.test(type))).toEqual([]);
  });

  it.each([
    ['an object', arn('s3', 'web/key', ':')],
    ['a secret whose name goes on', arn('secretsmanager', 'secret:shop/db-backup')],
    ['an earlier secret of that name', arn('secretsmanager', 'secret:shop/db-XyZ789')],
    ['an alias that is not recorded', arn('lambda', 'function:web:test')],
    ['a policy of AWS', arn('iam', 'policy/team/web', ':aws')],
  ])('of %s means nothing', (_, text) => expect(matchesOf(text, all)).toEqual([]));

  it('of another type is found by what a read has shown, or else by its last part', () => {
    const stream = arn('kinesis', 'stream/clicks');
    const policy = a('Kinesis::ResourcePolicy', stream);
    const read = a('Kinesis::Stream', 'clicks', { observed: { properties: { Arn: stream } } });
    expect(meant(stream, policy, read)).toEqual(['Stream exact']);
    const template = a('EC2::LaunchTemplate', 'lt-1');
    expect(meant(arn('ec2', 'launch-template/lt-1'), template)).toEqual(['LaunchTemplate loose']);
    expect(meant(arn('ec2', 'volume/lt-1'), template)).toEqual([]);
  });
});

describe('a name', () => {
  const declaring = (properties: object, more = {}) => ({ declared: { properties, ...more } });

  it.each([
    ['orders', a('SQS::Queue', QUEUE_URL)],
    [QUEUE_URL, a('SQS::Queue', QUEUE_URL)],
    ['Queue', a('SQS::Queue', QUEUE_URL)],
    ['shop/Queue', a('SQS::Queue', QUEUE_URL, { stack: 'shop/default' })],
    ['orders', a('SQS::Queue', undefined, declaring({ QueueName: 'orders' }))],
    ['shop/db', a('SecretsManager::Secret', SECRET)],
    ['web', a('ElasticLoadBalancingV2::LoadBalancer', arn('elasticloadbalancing', 'loadbalancer/app/web/1'))],
    ['web', a('EC2::SecurityGroup', 'sg-1', { observed: { properties: { GroupName: 'web' } } })],
    ['main', a('EC2::VPC', 'vpc-1', declaring({ Tags: [{ Key: 'Name', Value: 'main' }] }))],
    ['example.com', a('Route53::HostedZone', 'Z1', declaring({ Name: 'example.com.' }))],
    [
      'rtbassoc-1',
      a('EC2::SubnetRouteTableAssociation', 'subnet-1', { observed: { properties: { Id: 'rtbassoc-1' } } }),
    ],
  ])('such as %s finds its resource', (text, record) =>
    expect(meant(text, record)).toEqual([`${record.logicalId} exact`]),
  );

  it.each([
    [
      a('Lambda::Function', 'web'),
      a('Lambda::Url', 'web', declaring({ TargetFunctionArn: 'web' })),
      a('Lambda::Permission', 'web|sid', declaring({ FunctionName: 'web' })),
      a('Lambda::Alias', 'web:live', declaring({ FunctionName: 'web', Name: 'live' })),
    ],
    [
      a('IAM::Role', 'web'),
      a('IAM::RolePolicy', 'logs|web', declaring({ RoleName: 'web', PolicyName: 'logs' })),
      a('IAM::Role::Part', 'web#Policies', declaring({ Host: 'web' })),
    ],
    [a('S3::Bucket', 'web'), a('S3::BucketPolicy', 'web', declaring({ Bucket: 'web' }))],
    [a('SQS::Queue', QUEUE_URL), a('SQS::QueuePolicy', QUEUE_URL), a('SQS::QueueInlinePolicy', QUEUE_URL)],
    [a('SecretsManager::Secret', SECRET), a('SecretsManager::ResourcePolicy', SECRET)],
    [a('EC2::Subnet', 'subnet-1'), a('EC2::SubnetRouteTableAssociation', 'subnet-1')],
  ])('means the $type, and never a part on it', (host, ...parts) => {
    expect(meant(host.id ?? '', ...parts, host)).toEqual([`${host.logicalId} exact`]);
    expect(meant(host.id ?? '', ...parts)).toEqual([]);
  });

  it('means a cluster before a setting of it that Cloud Control drives', () => {
    expect(meant('web', a('ECS::ClusterCapacityProviderAssociations', 'web'), a('ECS::Cluster', 'web'))).toEqual([
      'Cluster exact',
    ]);
  });

  it('is ambiguous among all that have it, as a name or as a logical id', () => {
    const records = [a('IAM::Role', 'web'), a('Kinesis::Stream', 'web'), a('S3::Bucket', 'x', { logicalId: 'web' })];
    expect(meant('web', ...records)).toEqual(['Role exact', 'Stream exact', 'web exact']);
    expect(meant('WEB', ...records)).toEqual([]);
  });

  it('is narrowed by a stack in front of it', () => {
    const [prod, dev] = [a('IAM::Role', 'web'), a('Lambda::Function', 'web', { stack: 'shop/dev' })];
    expect(meant('shop/dev/web', prod, dev)).toEqual(['Function loose']);
  });
});

describe("an owner's name", () => {
  const from = (logicalId: string, origin: object) => a('S3::Bucket', undefined, { logicalId, declared: { origin } });
  const records = [
    from('L2', { cdk: 'Shop/Logs/Resource' }),
    from('Policy', { cdk: 'Shop/Logs/Policy/Resource' }),
    from('L1', { cdk: 'Shop/Raw' }),
    from('Logs', { terraform: ['aws_s3_bucket.logs', 'aws_s3_bucket_versioning.logs'] }),
    from('First', { terraform: ['aws_s3_bucket.shard[0]'] }),
    from('Second', { terraform: ['aws_s3_bucket.shard[1]'] }),
    from('Keyed', { terraform: ['module.site["a/b"].aws_s3_bucket.this["eu"]'] }),
  ];

  it.each([
    ['Shop/Logs/Resource', ['L2 exact']],
    ['Shop/Logs', ['L2 exact']],
    ['/Shop/Logs/Resource', ['L2 exact']],
    ['/Shop/Logs/Policy', ['Policy exact']],
    ['Shop/Raw', ['L1 exact']],
    ['Shop', []],
    ['aws_s3_bucket.logs', ['Logs exact']],
    ['aws_s3_bucket_versioning.logs', ['Logs part']],
    ['aws_s3_bucket.shard[1]', ['Second exact']],
    ['aws_s3_bucket.shard[2]', []],
    ['aws_s3_bucket.shard', ['First loose', 'Second loose']],
    ['module.site["a/b"].aws_s3_bucket.this["eu"]', ['Keyed exact']],
    ['module.site[a/b].aws_s3_bucket.this[eu]', ['Keyed exact']],
    ['module.site["a/b"].aws_s3_bucket.this', ['Keyed loose']],
    ['aws_s3_bucket.this', []],
    ['', []],
  ])('%s means %j', (text, expected) => expect(meant(text, ...records)).toEqual(expected));
});
