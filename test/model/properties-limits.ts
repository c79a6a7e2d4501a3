import type { Limits } from './properties-values.ts';

const under = (parents: string[], ...members: string[]) =>
  parents.flatMap((parent) => members.map((member) => parent + member));

const TABLE_AND_INDEX = ['', 'GlobalSecondaryIndexes.'];
const switchedOn = (...paths: string[]) => Object.fromEntries(paths.map((path) => [path, true]));

/** A rule has one peer, and its ports mean something only under a protocol that has ports. */
const securityRules = (...parents: string[]): Limits => ({
  always: under(parents, 'CidrIp', 'FromPort', 'ToPort'),
  never: [
    ...under(parents, 'CidrIpv6', 'DestinationPrefixListId', 'DestinationSecurityGroupId', 'SourcePrefixListId'),
    ...under(parents, 'SourceSecurityGroupId', 'SourceSecurityGroupName', 'SourceSecurityGroupOwnerId'),
  ],
  fixed: Object.fromEntries(under(parents, 'IpProtocol').map((path) => [path, 'tcp'])),
});

const ONE_RULE = securityRules('');

/**
 * Where one property decides what another means, a schema allows resources that AWS does not. These keep the generated
 * ones possible. Each provider's own tests cover how such properties bear on each other.
 */
export const LIMITS: Record<string, Limits> = {
  // A read that lacks the first two says that they are off, and object lock holds versioning on.
  'AWS::S3::Bucket': {
    always: [
      'PublicAccessBlockConfiguration',
      'OwnershipControls',
      'VersioningConfiguration',
      'LoggingConfiguration.DestinationBucketName',
    ],
    never: ['LoggingConfiguration.TargetObjectKeyFormat.SimplePrefix'],
  },
  'AWS::EC2::SecurityGroup': securityRules('SecurityGroupIngress.', 'SecurityGroupEgress.'),
  'AWS::EC2::SecurityGroupIngress': {
    ...ONE_RULE,
    always: [...ONE_RULE.always, 'GroupId'],
    never: [...ONE_RULE.never, 'GroupName'],
  },
  'AWS::EC2::SecurityGroupEgress': ONE_RULE,
  // An IPv6-only subnet has other defaults.
  'AWS::EC2::Subnet': { never: ['Ipv6Native'] },
  // One destination and one target.
  'AWS::EC2::Route': {
    always: ['DestinationCidrBlock', 'GatewayId'],
    never: [
      'DestinationIpv6CidrBlock',
      'DestinationPrefixListId',
      'CarrierGatewayId',
      'CoreNetworkArn',
      'EgressOnlyInternetGatewayId',
      'InstanceId',
      'LocalGatewayId',
      'NatGatewayId',
      'NetworkInterfaceId',
      'OdbNetworkArn',
      'TransitGatewayId',
      'VpcEndpointId',
      'VpcPeeringConnectionId',
    ],
  },
  'AWS::SNS::Topic': { always: ['DeliveryStatusLogging.SuccessFeedbackRoleArn'] },
  'AWS::SNS::Subscription': { always: ['FilterPolicy'] },
  'AWS::DynamoDB::Table': {
    never: ['AttributeDefinitions', ...under(TABLE_AND_INDEX, 'OnDemandThroughput')],
    fixed: {
      BillingMode: 'PROVISIONED',
      ...switchedOn('SSESpecification.SSEEnabled', 'TimeToLiveSpecification.Enabled'),
      ...switchedOn('PointInTimeRecoverySpecification.PointInTimeRecoveryEnabled'),
      ...switchedOn(...under(TABLE_AND_INDEX, 'ContributorInsightsSpecification.Enabled')),
    },
  },
  'AWS::Lambda::Function': { always: ['LoggingConfig.LogFormat', 'Code.ImageUri'] },
  'AWS::SQS::Queue': { never: ['KmsMasterKeyId'] },
  'AWS::ECR::Repository': { fixed: { 'EncryptionConfiguration.EncryptionType': 'KMS' } },
  'AWS::CloudWatch::Alarm': { never: ['EvaluationWindow.SlidingWindow'] },
  'AWS::CloudTrail::Trail': { never: ['AdvancedEventSelectors'] },
};
