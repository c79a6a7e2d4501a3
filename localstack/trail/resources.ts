import { fieldsOf, lowerFirst } from '../protocol/text-formats.ts';
import type { TrailRecord } from './record.ts';

/** By service, the fields that LookupEvents indexes, and the type of what each names. */
const INDEXED: Record<string, Record<string, string>> = {
  cloudformation: { stackName: 'CloudFormation::Stack' },
  cloudtrail: { name: 'CloudTrail::Trail' },
  dynamodb: { tableName: 'DynamoDB::Table', resourceArn: 'DynamoDB::Table' },
  ec2: {
    groupId: 'EC2::SecurityGroup',
    instanceId: 'EC2::Instance',
    internetGatewayId: 'EC2::InternetGateway',
    resourceId: '',
    routeTableId: 'EC2::RouteTable',
    subnetId: 'EC2::Subnet',
    vpcId: 'EC2::VPC',
  },
  ecr: { repositoryName: 'ECR::Repository' },
  events: { name: 'Events::Rule', rule: 'Events::Rule' },
  iam: {
    instanceProfileName: 'IAM::InstanceProfile',
    policyArn: 'IAM::Policy',
    policyName: 'IAM::Policy',
    roleName: 'IAM::Role',
    userName: 'IAM::User',
  },
  kms: { keyId: 'KMS::Key', aliasName: 'KMS::Alias' },
  lambda: { functionName: 'Lambda::Function', resource: 'Lambda::Function' },
  logs: { logGroupName: 'Logs::LogGroup' },
  monitoring: { alarmName: 'CloudWatch::Alarm', alarmNames: 'CloudWatch::Alarm' },
  s3: { bucketName: 'S3::Bucket' },
  secretsmanager: { secretId: 'SecretsManager::Secret', arn: 'SecretsManager::Secret' },
  sns: { topicArn: 'SNS::Topic', subscriptionArn: 'SNS::Subscription' },
  sqs: { queueUrl: 'SQS::Queue' },
  ssm: { name: 'SSM::Parameter', names: 'SSM::Parameter' },
};

/** The resources that LookupEvents lists for a record. */
export function resourcesIn(record: TrailRecord): { ResourceName: string; ResourceType?: string }[] {
  const types = new Map(Object.entries(INDEXED[record.eventSource.replace(/\..*/, '')] ?? {}));
  const found = new Map<string, string>();
  const visit = (field: string, value: unknown): void => {
    const type = types.get(lowerFirst(field));
    if (typeof value === 'string' && type !== undefined) found.set(value, type);
    for (const [key, child] of Object.entries(fieldsOf(value))) visit(Array.isArray(value) ? field : key, child);
  };
  visit('', [record.requestParameters, record.responseElements]);
  return [...found].map(([ResourceName, type]) => ({ ResourceName, ResourceType: type ? `AWS::${type}` : undefined }));
}
