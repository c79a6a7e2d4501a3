import { CloudControl } from '@aws-sdk/client-cloudcontrol';
import { CloudFormation } from '@aws-sdk/client-cloudformation';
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
import { AwsSmithyRpcV2CborProtocol } from '@aws-sdk/core/protocols';
import { strToU8, zipSync } from 'fflate';
import { describe, expect, it } from 'vitest';
import { aUser, endpoint, unique } from './support.ts';

describe('the CloudTrail record of a call', () => {
  it('names bucket settings as S3 does, and leaves out objects and reads', async () => {
    const user = aUser();
    const s3 = new S3(user.config);
    const Bucket = unique('bucket');
    await s3.createBucket({ Bucket });
    await s3.putBucketVersioning({ Bucket, VersioningConfiguration: { Status: 'Enabled' } });
    await s3.putPublicAccessBlock({ Bucket, PublicAccessBlockConfiguration: { BlockPublicAcls: false } });
    await s3.putBucketLifecycleConfiguration({
      Bucket,
      LifecycleConfiguration: { Rules: [{ Status: 'Enabled', Filter: {}, Expiration: { Days: 1 } }] },
    });
    await s3.deletePublicAccessBlock({ Bucket });
    await s3.putObject({ Bucket, Key: 'a/b', Body: 'text' });
    await s3.deleteObjects({ Bucket, Delete: { Objects: [{ Key: 'a/b' }] } });
    await s3.getBucketVersioning({ Bucket });

    const events = await user.events();
    expect(events.map(({ eventName }) => eventName)).toEqual([
      'CreateBucket',
      'PutBucketVersioning',
      'PutBucketPublicAccessBlock',
      'PutBucketLifecycle',
      'DeleteBucketPublicAccessBlock',
    ]);
    expect(events[1]).toMatchObject({
      eventSource: 's3.amazonaws.com',
      userIdentity: { type: 'IAMUser', arn: user.arn, userName: user.name },
      requestParameters: { bucketName: Bucket, versioning: '', VersioningConfiguration: { Status: 'Enabled' } },
      responseElements: null,
      resources: [{ ARN: `arn:aws:s3:::${Bucket}` }],
      readOnly: false,
      awsRegion: 'us-east-1',
      recipientAccountId: '000000000000',
    });
  });

  it("has EC2's older and newer forms", async () => {
    const user = aUser();
    const ec2 = new EC2(user.config);
    const Tags = [{ Key: 'Owner', Value: '7' }];
    const { GroupId = '' } = await ec2.createSecurityGroup({
      GroupName: unique('group'),
      Description: 'web',
      TagSpecifications: [{ ResourceType: 'security-group', Tags }],
    });
    const ssh = { IpProtocol: 'tcp', FromPort: 22, ToPort: 22 };
    const { SecurityGroupRules } = await ec2.authorizeSecurityGroupIngress({
      GroupId,
      IpPermissions: [{ ...ssh, IpRanges: [{ CidrIp: '0.0.0.0/0' }] }],
    });
    const rule = {
      SecurityGroupRuleId: SecurityGroupRules?.[0]?.SecurityGroupRuleId,
      SecurityGroupRule: { ...ssh, CidrIpv4: '10.0.0.0/8' },
    };
    await ec2.modifySecurityGroupRules({ GroupId, SecurityGroupRules: [rule] });
    await ec2.createTags({ Resources: [GroupId], Tags });

    const [created, authorized, modified, tagged] = await user.events();
    const tags = [{ key: 'Owner', value: '7' }];
    expect(created).toMatchObject({
      requestParameters: { groupDescription: 'web', tagSpecificationSet: { items: [{ tags }] } },
      responseElements: { _return: true, groupId: GroupId },
    });
    const ipRanges = { items: [{ cidrIp: '0.0.0.0/0' }] };
    expect(authorized?.requestParameters).toEqual({
      groupId: GroupId,
      ipPermissions: {
        items: [
          { ipProtocol: 'tcp', fromPort: 22, toPort: 22, groups: {}, ipRanges, ipv6Ranges: {}, prefixListIds: {} },
        ],
      },
    });
    expect(modified?.requestParameters).toEqual({
      ModifySecurityGroupRulesRequest: { GroupId, SecurityGroupRule: { tag: 1, ...rule } },
    });
    expect(tagged?.requestParameters).toEqual({
      resourcesSet: { items: [{ resourceId: GroupId }] },
      tagSet: { items: tags },
    });
  });

  it('holds the error code of a failed call', async () => {
    const user = aUser();
    await expect(new EC2(user.config).deleteVpc({ VpcId: 'vpc-0123456789abcdef0' })).rejects.toThrow();
    await expect(new SSM(user.config).deleteParameter({ Name: unique('none') })).rejects.toThrow();
    await expect(new S3(user.config).deleteBucket({ Bucket: unique('none') })).rejects.toThrow();
    await expect(new IAM(user.config).deleteRole({ RoleName: unique('none') })).rejects.toThrow();
    expect((await user.events()).map(({ errorCode }) => errorCode)).toEqual([
      'Client.InvalidVpcID.NotFound',
      'ParameterNotFound',
      'NoSuchBucket',
      'NoSuchEntityException',
    ]);
  });

  it('puts IAM in us-east-1, and other services in the region called', async () => {
    const user = aUser();
    const config = { ...user.config, region: 'eu-west-1' };
    const name = unique('name');
    const { User } = await new IAM(config).createUser({ UserName: name, Tags: [{ Key: 'A', Value: 'b c' }] });
    const { TopicArn } = await new SNS(config).createTopic({ Name: name, Attributes: { DisplayName: 'News' } });
    await new SNS(config).deleteTopic({ TopicArn });
    expect(await user.events()).toMatchObject([
      {
        awsRegion: 'us-east-1',
        requestParameters: { userName: name, tags: [{ key: 'A', value: 'b c' }] },
        responseElements: { user: { arn: User?.Arn } },
      },
      {
        awsRegion: 'eu-west-1',
        requestParameters: { name, attributes: { DisplayName: 'News' } },
        responseElements: { topicArn: TopicArn },
      },
      { eventName: 'DeleteTopic', responseElements: null },
    ]);
  });

  it("gives a queue's URL at the proxy, and leaves out messages and items", async () => {
    const user = aUser();
    const name = unique('name');
    const sqs = new SQS(user.config);
    const { QueueUrl } = await sqs.createQueue({ QueueName: name, Attributes: { VisibilityTimeout: '5' } });
    await sqs.sendMessage({ QueueUrl, MessageBody: 'hello' });
    const dynamodb = new DynamoDB(user.config);
    await dynamodb.createTable({
      TableName: name,
      BillingMode: 'PAY_PER_REQUEST',
      KeySchema: [{ AttributeName: 'id', KeyType: 'HASH' }],
      AttributeDefinitions: [{ AttributeName: 'id', AttributeType: 'S' }],
    });
    await dynamodb.putItem({ TableName: name, Item: { id: { S: '1' } } });

    expect(QueueUrl).toBe(`${endpoint}/000000000000/${name}`);
    expect(await user.events()).toMatchObject([
      { requestParameters: { attributes: { VisibilityTimeout: '5' } }, responseElements: { queueUrl: QueueUrl } },
      { eventName: 'CreateTable', responseElements: { tableDescription: { tableName: name } } },
    ]);
  });

  it("adds Lambda's version suffixes", async () => {
    const user = aUser();
    const lambda = new Lambda(user.config);
    const FunctionName = unique('function');
    const { FunctionArn } = await lambda.createFunction({
      FunctionName,
      Runtime: 'nodejs24.x',
      Handler: 'index.handler',
      Role: 'arn:aws:iam::000000000000:role/any',
      Code: { ZipFile: zipSync({ 'index.js': strToU8('') }) },
      Environment: { Variables: { TOKEN: 'hunter2' } },
    });
    await lambda.tagResource({ Resource: FunctionArn, Tags: { Owner: 'me' } });
    await lambda.untagResource({ Resource: FunctionArn, TagKeys: ['Owner'] });
    await lambda.putFunctionConcurrency({ FunctionName, ReservedConcurrentExecutions: 1 });
    await lambda.createFunctionUrlConfig({ FunctionName, AuthType: 'AWS_IAM' });

    const events = await user.events();
    expect(events).toMatchObject([
      { eventName: 'CreateFunction20150331', requestParameters: { functionName: FunctionName, code: {} } },
      { eventName: 'TagResource20170331v2', requestParameters: { resource: FunctionArn, tags: { Owner: 'me' } } },
      { eventName: 'UntagResource20170331v2', requestParameters: { tagKeys: ['Owner'] } },
      { eventName: 'PutFunctionConcurrency20171031', requestParameters: { functionName: FunctionName } },
      { eventName: 'CreateFunctionUrlConfig' },
    ]);
    expect(JSON.stringify(events)).not.toContain('hunter2');
  });

  it('hides secret values', async () => {
    const user = aUser();
    const Name = unique('secret');
    await new SSM(user.config).putParameter({ Name, Type: 'SecureString', Value: 'hunter2' });
    const { ARN } = await new SecretsManager(user.config).createSecret({ Name, SecretString: 'hunter2' });
    await new CloudFormation(user.config).createStack({
      StackName: Name,
      TemplateBody: JSON.stringify({
        Parameters: { P: { Type: 'String' } },
        Resources: { T: { Type: 'AWS::SNS::Topic' } },
      }),
      Parameters: [{ ParameterKey: 'P', ParameterValue: 'hunter2' }],
    });

    const events = await user.events();
    expect(events).toMatchObject([
      { requestParameters: { name: Name, value: 'HIDDEN_DUE_TO_SECURITY_REASONS' } },
      { requestParameters: { name: Name }, responseElements: { arn: ARN } },
      { requestParameters: { stackName: Name, parameters: [{ parameterKey: 'P' }] } },
    ]);
    expect(JSON.stringify(events)).not.toContain('hunter2');
  });

  it("uses each service's own event source", async () => {
    const { config, events } = aUser();
    const name = unique('name');
    await new CloudWatchLogs(config).createLogGroup({ logGroupName: name });
    const { KeyMetadata } = await new KMS(config).createKey({});
    await new EventBridge(config).putRule({ Name: name, EventPattern: '{"source":["none"]}' });
    await new ECR(config).createRepository({ repositoryName: name });
    await new S3(aUser().config).createBucket({ Bucket: name });
    await new CloudTrail(config).createTrail({ Name: name, S3BucketName: name });
    await new CloudControl(config).createResource({
      TypeName: 'AWS::Logs::LogGroup',
      DesiredState: JSON.stringify({ LogGroupName: unique('group') }),
    });
    expect(await events()).toMatchObject([
      { eventSource: 'logs.amazonaws.com', requestParameters: { logGroupName: name } },
      { eventSource: 'kms.amazonaws.com', resources: [{ ARN: KeyMetadata?.Arn }] },
      { eventSource: 'events.amazonaws.com', requestParameters: { name } },
      { eventSource: 'ecr.amazonaws.com', requestParameters: { repositoryName: name } },
      { eventSource: 'cloudtrail.amazonaws.com', requestParameters: { name, s3BucketName: name } },
      { eventSource: 'cloudcontrolapi.amazonaws.com', requestParameters: { typeName: 'AWS::Logs::LogGroup' } },
    ]);
  });

  it.each([
    ['JSON', {}],
    ['CBOR', { protocol: AwsSmithyRpcV2CborProtocol }],
  ])('is the same for an alarm sent as %s', async (_, protocol) => {
    const user = aUser();
    const AlarmName = unique('alarm');
    await new CloudWatch({ ...user.config, ...protocol }).putMetricAlarm({
      AlarmName,
      Namespace: 'Shop',
      MetricName: 'Errors',
      Statistic: 'Sum',
      Period: 60,
      EvaluationPeriods: 1,
      Threshold: 1.5,
      ComparisonOperator: 'GreaterThanThreshold',
    });
    expect(await user.lastEvent()).toMatchObject({
      eventSource: 'monitoring.amazonaws.com',
      eventName: 'PutMetricAlarm',
      requestParameters: { alarmName: AlarmName, threshold: 1.5, period: 60 },
    });
  });
});
