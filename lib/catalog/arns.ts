import type { ResourceRef, Scope } from '../model/address.ts';

// From an ARN to the resource that it names. Most types have an id that is not their ARN.

/** The account and the region are empty where the service leaves them out. */
export interface Arn extends Scope {
  service: string;
  resource: string;
}

export function parseArn(text: string): Arn | undefined {
  const parts = /^arn:(aws[\w-]*):([\w-]+):([\w-]*):(\w*):(.+)$/.exec(text);
  if (!parts) return undefined;
  const [, partition = '', service = '', region = '', account = '', resource = ''] = parts;
  return { partition, service, region, account, resource };
}

export const isArnIn = (arn: Arn, { partition, account, region }: Scope): boolean =>
  arn.partition === partition && [account, ''].includes(arn.account) && [region, ''].includes(arn.region);

/** The id is the ARN itself. */
const WHOLE = 'whole';

/** A type, the last part of its ARN, and its id in terms of that pattern's groups. The default is the first group. */
type Form = [type: string, resource: RegExp, id?: string];

const FORMS: Record<string, Form[]> = {
  apigateway: [
    ['ApiGateway::RestApi', /^\/restapis\/(\w+)$/],
    ['ApiGateway::Stage', /^\/restapis\/(\w+)\/stages\/([^/]+)$/, '$1|$2'],
    ['ApiGateway::Deployment', /^\/restapis\/(\w+)\/deployments\/(\w+)$/, '$2|$1'],
    ['ApiGateway::Resource', /^\/restapis\/(\w+)\/resources\/(\w+)$/, '$1|$2'],
    ['ApiGateway::Method', /^\/restapis\/(\w+)\/resources\/(\w+)\/methods\/(\w+)$/, '$1|$2|$3'],
    ['ApiGatewayV2::Api', /^\/apis\/(\w+)$/],
    ['ApiGatewayV2::Stage', /^\/apis\/(\w+)\/stages\/([^/]+)$/, '$1|$2'],
    ['ApiGatewayV2::Route', /^\/apis\/(\w+)\/routes\/(\w+)$/, '$1|$2'],
    ['ApiGatewayV2::Integration', /^\/apis\/(\w+)\/integrations\/(\w+)$/, '$1|$2'],
  ],
  autoscaling: [['AutoScaling::AutoScalingGroup', /^autoScalingGroup:[^:]*:autoScalingGroupName\/(.+)$/]],
  cloudfront: [['CloudFront::Distribution', /^distribution\/(\w+)$/]],
  cloudtrail: [['CloudTrail::Trail', /^trail\/(.+)$/]],
  cloudwatch: [['CloudWatch::Alarm', /^alarm:(.+)$/]],
  dynamodb: [['DynamoDB::Table', /^table\/([^/]+)$/]],
  ec2: [
    ['EC2::EIP', /^elastic-ip\/(.+)$/],
    ['EC2::Instance', /^instance\/(.+)$/],
    ['EC2::InternetGateway', /^internet-gateway\/(.+)$/],
    ['EC2::NatGateway', /^natgateway\/(.+)$/],
    ['EC2::NetworkAcl', /^network-acl\/(.+)$/],
    ['EC2::RouteTable', /^route-table\/(.+)$/],
    ['EC2::SecurityGroup', /^security-group\/(.+)$/],
    ['EC2::SecurityGroupEgress', /^security-group-rule\/(.+)$/],
    ['EC2::SecurityGroupIngress', /^security-group-rule\/(.+)$/],
    ['EC2::Subnet', /^subnet\/(.+)$/],
    ['EC2::VPC', /^vpc\/(.+)$/],
  ],
  ecr: [['ECR::Repository', /^repository\/(.+)$/]],
  ecs: [
    ['ECS::Cluster', /^cluster\/(.+)$/],
    ['ECS::Service', /^service\//, WHOLE],
    ['ECS::TaskDefinition', /^task-definition\//, WHOLE],
  ],
  elasticloadbalancing: [
    ['ElasticLoadBalancingV2::Listener', /^listener\//, WHOLE],
    ['ElasticLoadBalancingV2::ListenerRule', /^listener-rule\//, WHOLE],
    ['ElasticLoadBalancingV2::LoadBalancer', /^loadbalancer\//, WHOLE],
    ['ElasticLoadBalancingV2::TargetGroup', /^targetgroup\//, WHOLE],
  ],
  events: [['Events::Rule', /^rule\//, WHOLE]],
  'execute-api': [
    ['ApiGateway::RestApi', /^(\w+)$/],
    ['ApiGatewayV2::Api', /^(\w+)$/],
  ],
  // A name is unique in its account, whatever its path.
  iam: [
    ['IAM::Group', /^group\/(?:.*\/)?([^/]+)$/],
    ['IAM::InstanceProfile', /^instance-profile\/(?:.*\/)?([^/]+)$/],
    ['IAM::ManagedPolicy', /^policy\//, WHOLE],
    ['IAM::Role', /^role\/(?:.*\/)?([^/]+)$/],
    ['IAM::User', /^user\/(?:.*\/)?([^/]+)$/],
  ],
  kms: [
    ['KMS::Alias', /^(alias\/.+)$/],
    ['KMS::Key', /^key\/(.+)$/],
  ],
  lambda: [
    ['Lambda::Alias', /^function:([^:]+:[\w-]+)$/],
    ['Lambda::EventSourceMapping', /^event-source-mapping:(.+)$/],
    ['Lambda::Function', /^function:([^:]+)(?::\$LATEST)?$/],
  ],
  logs: [['Logs::LogGroup', /^log-group:([^:]+)(?::\*)?$/]],
  rds: [
    ['RDS::DBCluster', /^cluster:(.+)$/],
    ['RDS::DBInstance', /^db:(.+)$/],
    ['RDS::DBSubnetGroup', /^subgrp:(.+)$/],
  ],
  route53: [['Route53::HostedZone', /^hostedzone\/(.+)$/]],
  s3: [['S3::Bucket', /^([^/:]+)$/]],
  secretsmanager: [['SecretsManager::Secret', /^secret:/, WHOLE]],
  sns: [
    ['SNS::Subscription', /^[^:]+:[^:]+$/, WHOLE],
    ['SNS::Topic', /^[^:]+$/, WHOLE],
  ],
  sqs: [['SQS::Queue', /^([^/:]+)$/]],
  ssm: [['SSM::Parameter', /^parameter(\/.+)$/]],
  states: [['StepFunctions::StateMachine', /^stateMachine:[^:]+$/, WHOLE]],
};

/** The first-class types that have an ARN of their own. */
export const TYPES_WITH_ARNS: ReadonlySet<string> = new Set(
  Object.values(FORMS).flatMap((forms) => forms.map(([type]) => `AWS::${type}`)),
);

/** The first-class resources that an ARN can name. Each id is one that the type's `indexKey` understands. */
export function refsOfArn(text: string): ResourceRef[] {
  const arn = parseArn(text);
  if (!arn || !Object.hasOwn(FORMS, arn.service)) return [];
  return (FORMS[arn.service] ?? [])
    .filter(([, pattern]) => pattern.test(arn.resource))
    .map(([type, pattern, id = '$1']) => ({
      type: `AWS::${type}`,
      id: id === WHOLE ? text : arn.resource.replace(pattern, id),
    }));
}
