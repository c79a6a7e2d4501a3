import { X509Certificate } from 'node:crypto';
import { rootCertificates } from 'node:tls';
import { ApplicationAutoScaling } from '@aws-sdk/client-application-auto-scaling';
import { CloudTrail } from '@aws-sdk/client-cloudtrail';
import { CloudWatch } from '@aws-sdk/client-cloudwatch';
import { CloudWatchLogs } from '@aws-sdk/client-cloudwatch-logs';
import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { EC2 } from '@aws-sdk/client-ec2';
import { ECR } from '@aws-sdk/client-ecr';
import { EventBridge } from '@aws-sdk/client-eventbridge';
import { IAM } from '@aws-sdk/client-iam';
import { KMS } from '@aws-sdk/client-kms';
import { Lambda } from '@aws-sdk/client-lambda';
import { S3 } from '@aws-sdk/client-s3';
import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { SNS } from '@aws-sdk/client-sns';
import { SQS } from '@aws-sdk/client-sqs';
import { SSM } from '@aws-sdk/client-ssm';
import { strToU8, zipSync } from 'fflate';
import type { Aws } from '../../lib/aws/session.ts';
import { DAY_MS } from '../../lib/model/duration.ts';
import { as, uniqueName } from '../support/aws.ts';
import { workloads } from './inventory-workloads.ts';

/** A resource that was made by hand, and the controls that it must fail. */
export type Made = [type: string, id: string | undefined, ...failing: string[]];

const policy = (statement: object) =>
  JSON.stringify({ Version: '2012-10-17', Statement: [{ Effect: 'Allow', Resource: '*', ...statement }] });

const ANY_KEY = { PolicyName: 'decrypt', PolicyDocument: policy({ Action: 'kms:Decrypt' }) };

async function storage({ account }: Aws): Promise<Made[]> {
  const s3 = new S3(as(account));
  const [Bucket, quiet] = [uniqueName('open'), uniqueName('quiet')];
  await s3.createBucket({ Bucket, ObjectOwnership: 'ObjectWriter' });
  await s3.deletePublicAccessBlock({ Bucket });
  await s3.putBucketAcl({ Bucket, ACL: 'public-read' });
  const Resource = `arn:aws:s3:::${Bucket}/*`;
  await s3.putBucketPolicy({ Bucket, Policy: policy({ Principal: '*', Action: 's3:PutObject*', Resource }) });

  await s3.createBucket({ Bucket: quiet });
  const plainHttp = {
    Effect: 'Deny',
    Principal: '*',
    Action: 's3:*',
    Condition: { Bool: { 'aws:SecureTransport': 'false' } },
  };
  const both = [`arn:aws:s3:::${quiet}`, `arn:aws:s3:::${quiet}/*`];
  await s3.putBucketPolicy({ Bucket: quiet, Policy: policy({ ...plainHttp, Resource: both }) });
  const LoggingEnabled = { TargetBucket: Bucket, TargetPrefix: '' };
  await s3.putBucketLogging({ Bucket: quiet, BucketLoggingStatus: { LoggingEnabled } });
  await s3.putBucketLifecycleConfiguration({
    Bucket: quiet,
    LifecycleConfiguration: { Rules: [{ Status: 'Enabled', Filter: {}, Expiration: { Days: 9 } }] },
  });
  await new S3({ ...as(account), region: 'eu-west-1' }).createBucket({
    Bucket: uniqueName('elsewhere'),
    CreateBucketConfiguration: { LocationConstraint: 'eu-west-1' },
  });

  await new CloudTrail(as(account)).createTrail({ Name: 'audit', S3BucketName: quiet, IsMultiRegionTrail: true });

  const ecr = new ECR(as(account));
  await ecr.createRepository({ repositoryName: 'loose' });
  const repositoryName = 'kept';
  await ecr.createRepository({
    repositoryName,
    imageTagMutability: 'IMMUTABLE',
    imageScanningConfiguration: { scanOnPush: true },
  });
  const selection = { tagStatus: 'any', countType: 'imageCountMoreThan', countNumber: 9 };
  const rules = [{ rulePriority: 1, selection, action: { type: 'expire' } }];
  await ecr.putLifecyclePolicy({ repositoryName, lifecyclePolicyText: JSON.stringify({ rules }) });

  return [
    ['AWS::S3::Bucket', Bucket, 'S3.2', 'S3.3', 'S3.5', 'S3.6', 'S3.8', 'S3.9', 'S3.12', 'S3.13', 'S3.20'],
    ['AWS::S3::Bucket', quiet],
    ['AWS::CloudTrail::Trail', 'audit', 'CloudTrail.2', 'CloudTrail.4', 'CloudTrail.5'],
    ['AWS::ECR::Repository', 'loose', 'ECR.1', 'ECR.2', 'ECR.3'],
    ['AWS::ECR::Repository', 'kept'],
  ];
}

async function tables({ account }: Aws): Promise<Made[]> {
  const db = new DynamoDB(as(account));
  for (const TableName of ['fixed', 'scaled']) {
    await db.createTable({
      TableName,
      AttributeDefinitions: [{ AttributeName: 'id', AttributeType: 'S' }],
      KeySchema: [{ AttributeName: 'id', KeyType: 'HASH' }],
      ProvisionedThroughput: { ReadCapacityUnits: 1, WriteCapacityUnits: 1 },
      DeletionProtectionEnabled: TableName === 'scaled',
    });
  }
  await db.updateContinuousBackups({
    TableName: 'scaled',
    PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true },
  });
  const scaling = new ApplicationAutoScaling(as(account));
  for (const ScalableDimension of ['dynamodb:table:ReadCapacityUnits', 'dynamodb:table:WriteCapacityUnits'] as const) {
    const target = { ServiceNamespace: 'dynamodb', ResourceId: 'table/scaled', ScalableDimension } as const;
    await scaling.registerScalableTarget({ ...target, MinCapacity: 1, MaxCapacity: 9 });
    await scaling.putScalingPolicy({ ...target, PolicyName: 'load', PolicyType: 'TargetTrackingScaling' });
  }
  return [
    ['AWS::DynamoDB::Table', 'fixed', 'DynamoDB.1', 'DynamoDB.2', 'DynamoDB.6'],
    ['AWS::DynamoDB::Table', 'scaled'],
  ];
}

async function network({ account }: Aws): Promise<Made[]> {
  const ec2 = new EC2(as(account));
  const VpcId = (await ec2.createVpc({ CidrBlock: '10.1.0.0/16' })).Vpc?.VpcId;
  const logged = (await ec2.createVpc({ CidrBlock: '10.2.0.0/16' })).Vpc?.VpcId ?? '';
  await ec2.createFlowLogs({
    ResourceType: 'VPC',
    ResourceIds: [logged],
    TrafficType: 'REJECT',
    LogGroupName: 'flows',
  });
  const SubnetId = (await ec2.createSubnet({ VpcId, CidrBlock: '10.1.0.0/24' })).Subnet?.SubnetId;
  await ec2.modifySubnetAttribute({ SubnetId, MapPublicIpOnLaunch: { Value: true } });
  const { GroupId } = await ec2.createSecurityGroup({ VpcId, GroupName: 'ssh', Description: 'ssh' });
  await ec2.authorizeSecurityGroupIngress({
    GroupId,
    IpPermissions: [{ IpProtocol: 'tcp', FromPort: 22, ToPort: 22, Ipv6Ranges: [{ CidrIpv6: '::/0' }] }],
  });
  const aclFor = async (port: number) => {
    const NetworkAclId = (await ec2.createNetworkAcl({ VpcId })).NetworkAcl?.NetworkAclId;
    const traffic = { Protocol: '6', CidrBlock: '0.0.0.0/0', PortRange: { From: port, To: port } };
    await ec2.createNetworkAclEntry({ NetworkAclId, RuleNumber: 10, RuleAction: 'allow', Egress: false, ...traffic });
    return NetworkAclId;
  };
  const launch = async () =>
    (await ec2.runInstances({ ImageId: 'ami-12345678', MinCount: 1, MaxCount: 1, SubnetId })).Instances?.[0]
      ?.InstanceId ?? '';
  await ec2.terminateInstances({ InstanceIds: [await launch()] });
  return [
    ['AWS::EC2::VPC', VpcId, 'EC2.6'],
    ['AWS::EC2::VPC', logged],
    ['AWS::EC2::Subnet', SubnetId, 'EC2.15'],
    ['AWS::EC2::SecurityGroup', GroupId, 'EC2.18', 'EC2.19', 'EC2.54'],
    ['AWS::EC2::NetworkAcl', await aclFor(22), 'EC2.21'],
    ['AWS::EC2::NetworkAcl', await aclFor(443)],
    ['AWS::EC2::InternetGateway', (await ec2.createInternetGateway({})).InternetGateway?.InternetGatewayId],
    ['AWS::EC2::RouteTable', (await ec2.createRouteTable({ VpcId })).RouteTable?.RouteTableId],
    ['AWS::EC2::Instance', await launch(), 'EC2.8', 'EC2.9'],
  ];
}

async function identities({ account }: Aws): Promise<Made[]> {
  const iam = new IAM(as(account));
  const AssumeRolePolicyDocument = policy({
    Action: 'sts:AssumeRole',
    Principal: { Service: 'lambda.amazonaws.com' },
    Resource: undefined,
  });
  await iam.createRole({ RoleName: 'worker', AssumeRolePolicyDocument });
  await iam.putRolePolicy({ RoleName: 'worker', ...ANY_KEY });
  await iam.createServiceLinkedRole({ AWSServiceName: 'autoscaling.amazonaws.com' });
  await iam.createInstanceProfile({ InstanceProfileName: 'worker' });
  await iam.createGroup({ GroupName: 'staff' });
  await iam.putGroupPolicy({ GroupName: 'staff', ...ANY_KEY });
  await iam.attachGroupPolicy({ GroupName: 'staff', PolicyArn: 'arn:aws:iam::aws:policy/AWSCloudShellFullAccess' });
  const CertificateBody = rootCertificates.find(
    (pem) => Date.parse(new X509Certificate(pem).validTo) > Date.now() + DAY_MS,
  );
  await iam.uploadServerCertificate({ ServerCertificateName: 'www', CertificateBody, PrivateKey: 'hunter2' });
  await iam.createUser({ UserName: 'operator' });
  await iam.putUserPolicy({ UserName: 'operator', ...ANY_KEY });
  await iam.createLoginProfile({ UserName: 'operator', Password: uniqueName('Password') });
  await iam.createUser({ UserName: 'robot' });
  await iam.createAccessKey({ UserName: 'robot' });
  const admin = await iam.createPolicy({ PolicyName: 'admin', PolicyDocument: policy({ Action: '*' }) });

  const kms = new KMS(as(account));
  const KeyId = (await kms.createKey({ Policy: policy({ Principal: '*', Action: 'kms:*' }) })).KeyMetadata?.KeyId;
  await kms.createAlias({ AliasName: 'alias/open', TargetKeyId: KeyId });
  const [rotated, doomed] = [await kms.createKey({}), await kms.createKey({})].map((key) => key.KeyMetadata?.KeyId);
  await kms.enableKeyRotation({ KeyId: rotated });
  await kms.scheduleKeyDeletion({ KeyId: doomed });

  const secret = await new SecretsManager(as(account)).createSecret({ Name: 'password', SecretString: 'hunter2' });
  await new SSM(as(account)).putParameter({ Name: '/shop/token', Type: 'SecureString', Value: 'hunter2' });
  return [
    ['AWS::IAM::Role', 'worker', 'KMS.2'],
    ['AWS::IAM::InstanceProfile', 'worker'],
    ['AWS::IAM::Group', 'staff', 'IAM.27', 'KMS.2'],
    ['AWS::IAM::ServerCertificate', 'www'],
    ['AWS::IAM::User', 'operator', 'IAM.2', 'IAM.5', 'KMS.2'],
    ['AWS::IAM::User', 'robot'],
    ['AWS::IAM::ManagedPolicy', admin.Policy?.Arn, 'IAM.1', 'IAM.21', 'KMS.1'],
    ['AWS::KMS::Key', KeyId, 'KMS.4', 'KMS.5'],
    ['AWS::KMS::Key', rotated],
    ['AWS::KMS::Key', doomed, 'KMS.3'],
    ['AWS::KMS::Alias', 'alias/open'],
    ['AWS::SecretsManager::Secret', secret.ARN, 'SecretsManager.1'],
    ['AWS::SSM::Parameter', '/shop/token'],
  ];
}

async function application({ account }: Aws): Promise<Made[]> {
  const sqs = new SQS(as(account));
  const anyone = { Principal: '*', Action: 'sqs:SendMessage' };
  const open = await sqs.createQueue({
    QueueName: 'open',
    Attributes: { SqsManagedSseEnabled: 'false', Policy: policy(anyone) },
  });
  const sns = new SNS(as(account));
  const { TopicArn } = await sns.createTopic({ Name: 'orders', Attributes: { KmsMasterKeyId: 'alias/aws/sns' } });
  const news = await sns.createTopic({
    Name: 'news',
    Attributes: { Policy: policy({ ...anyone, Action: 'sns:Publish' }) },
  });
  const Condition = { ArnEquals: { 'aws:SourceArn': TopicArn } };
  const fed = await sqs.createQueue({ QueueName: 'fed', Attributes: { Policy: policy({ ...anyone, Condition }) } });

  const lambda = new Lambda(as(account));
  const FunctionName = 'legacy';
  await lambda.createFunction({
    FunctionName,
    Runtime: 'nodejs20.x',
    Handler: 'index.handler',
    Role: `arn:aws:iam::${account}:role/worker`,
    Code: { ZipFile: zipSync({ 'index.js': strToU8('exports.handler = async () => {};') }) },
  });
  await lambda.addPermission({ FunctionName, StatementId: 'all', Action: 'lambda:InvokeFunction', Principal: '*' });
  const EventSourceArn = `arn:aws:sqs:us-east-1:${account}:fed`;
  const mapping = await lambda.createEventSourceMapping({ FunctionName, EventSourceArn, Enabled: false });

  const logs = new CloudWatchLogs(as(account));
  await logs.createLogGroup({ logGroupName: '/aws/lambda/legacy' });
  await logs.putRetentionPolicy({ logGroupName: '/aws/lambda/legacy', retentionInDays: 7 });

  const events = new EventBridge(as(account));
  await events.createEventBus({ Name: 'shop' });
  for (const EventBusName of ['default', 'shop']) {
    await events.putRule({ Name: 'paid', EventBusName, EventPattern: '{"source":["shop"]}' });
  }
  await new CloudWatch(as(account)).putMetricAlarm({
    AlarmName: 'slow',
    Namespace: 'Shop',
    MetricName: 'Latency',
    Statistic: 'Average',
    Period: 60,
    EvaluationPeriods: 1,
    Threshold: 1,
    ComparisonOperator: 'GreaterThanThreshold',
  });
  return [
    ['AWS::SQS::Queue', open.QueueUrl, 'SQS.1', 'SQS.3'],
    ['AWS::SQS::Queue', fed.QueueUrl],
    ['AWS::SNS::Topic', TopicArn],
    ['AWS::SNS::Topic', news.TopicArn, 'SNS.1', 'SNS.4'],
    ['AWS::Lambda::Function', FunctionName, 'Lambda.1', 'Lambda.2'],
    ['AWS::Lambda::EventSourceMapping', mapping.UUID],
    ['AWS::Logs::LogGroup', '/aws/lambda/legacy', 'CloudWatch.16'],
    ['AWS::Events::Rule', 'paid'],
    ['AWS::Events::Rule', 'shop|paid'],
    ['AWS::CloudWatch::Alarm', 'slow'],
  ];
}

/** Fills an account with resources of every kind, through the SDK alone. */
export const makeByHand = async (aws: Aws): Promise<Made[]> =>
  (await Promise.all([storage, tables, network, identities, application, workloads].map((make) => make(aws)))).flat();
