import { asList, type Properties } from '../../lib/model/json.ts';
import { asText, objectOf } from '../../lib/model/values.ts';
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

const allOf = <Value>(paths: string[], value: Value) => Object.fromEntries(paths.map((path) => [path, value]));

const BEHAVIORS = ['DistributionConfig.DefaultCacheBehavior.', 'DistributionConfig.CacheBehaviors.'];
const isStandard = ({ ConnectionMode }: Properties) => ConnectionMode !== 'tenant-only';
const isAurora = ({ Engine }: Properties) => asText(Engine).startsWith('aurora');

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
  // `Intelligent-Tiering` asks SSM to choose, and a read gives the tier that it chose.
  'AWS::SSM::Parameter': {
    asRead: (parameter) => (parameter.Tier === 'Intelligent-Tiering' ? { ...parameter, Tier: 'Standard' } : parameter),
  },
  'AWS::SQS::Queue': { never: ['KmsMasterKeyId'] },
  'AWS::ECR::Repository': { fixed: { 'EncryptionConfiguration.EncryptionType': 'KMS' } },
  'AWS::CloudWatch::Alarm': { never: ['EvaluationWindow.SlidingWindow'] },
  'AWS::CloudTrail::Trail': { never: ['AdvancedEventSelectors'] },
  'AWS::ApiGateway::Stage': {
    notCheckedIf: {
      CacheClusterSize: (stage) => !stage.CacheClusterEnabled,
      DeploymentId: (stage) => stage.CanarySetting,
    },
  },
  'AWS::ApiGatewayV2::Stage': { notCheckedIf: { DeploymentId: (stage) => stage.AutoDeploy } },
  'AWS::AutoScaling::AutoScalingGroup': {
    // A read names each metric, and there is only one granularity.
    always: ['MetricsCollection.Metrics'],
    fixed: { 'MetricsCollection.Granularity': '1Minute' },
    asRead: ({ NotificationConfiguration: one, ...group }) =>
      one ? { ...group, NotificationConfigurations: [one, ...asList(group.NotificationConfigurations)] } : group,
  },
  // A cache policy takes the place of the older settings, and a multi-tenant distribution refuses some.
  'AWS::CloudFront::Distribution': {
    onlyIf: {
      ...allOf(under(BEHAVIORS, 'DefaultTTL', 'ForwardedValues', 'MaxTTL', 'MinTTL'), (it) => !it.CachePolicyId),
      ...allOf(under(['DistributionConfig.'], 'Aliases', 'CNAMEs', 'IPV6Enabled', 'Logging', 'PriceClass'), isStandard),
      'DistributionConfig.ConnectionMode': ({ ConnectionMode, DefaultCacheBehavior, CacheBehaviors }) =>
        isStandard({ ConnectionMode }) ||
        !/SmoothStreaming|TrustedSigners/.test(JSON.stringify([DefaultCacheBehavior, CacheBehaviors])),
    },
  },
  'AWS::EC2::NetworkAclEntry': {
    among: { Protocol: [-1, 1, 6, 17] },
    onlyIf: { Icmp: ({ Protocol }) => Protocol === 1, PortRange: ({ Protocol }) => Protocol === 6 || Protocol === 17 },
  },
  'AWS::ECS::Service': {
    onlyIf: {
      DesiredCount: (service) => service.SchedulingStrategy !== 'DAEMON',
      ...allOf(
        under(['ServiceConnectConfiguration.'], 'AccessLogConfiguration', 'LogConfiguration', 'Namespace', 'Services'),
        (connect) => connect.Enabled,
      ),
    },
    notCheckedIf: allOf(
      'CapacityProviderStrategy LaunchType LoadBalancers NetworkConfiguration PlatformVersion TaskDefinition'.split(
        ' ',
      ),
      (service) => /CODE_DEPLOY|EXTERNAL/.test(asText(objectOf(service.DeploymentController).Type)),
    ),
  },
  // A read gives each target's port, which is the group's unless it has its own.
  'AWS::ElasticLoadBalancingV2::TargetGroup': {
    asRead: ({ Targets, ...group }) => ({
      ...group,
      ...(Targets && { Targets: asList(Targets).map((target) => ({ Port: group.Port, ...objectOf(target) })) }),
    }),
  },
  'AWS::RDS::DBCluster': {
    // A read always says whether IAM authentication is on.
    always: ['Engine', 'EnableIAMDatabaseAuthentication'],
    among: { Engine: ['aurora-mysql', 'aurora-postgresql', 'mysql', 'postgres'] },
    onlyIf: { EnableHttpEndpoint: isAurora, WithExpressConfiguration: (it) => 'EnableInternetAccessGateway' in it },
    notCheckedIf: { AllocatedStorage: isAurora },
  },
  'AWS::RDS::DBInstance': {
    notCheckedIf: {
      ...allOf(
        `AllocatedStorage BackupRetentionPeriod CopyTagsToSnapshot DatabaseInsightsMode DBName DeletionProtection
        EnableCloudwatchLogsExports EnableIAMDatabaseAuthentication EngineLifecycleSupport EngineVersion
        ManageMasterUserPassword MasterUsername MultiAZ NetworkType Port PreferredBackupWindow StorageType
        VPCSecurityGroups`.split(/\s+/),
        (instance) => instance.DBClusterIdentifier,
      ),
      AvailabilityZone: (instance) => instance.MultiAZ,
    },
  },
  // There is one definition, and a read gives it as finished text.
  'AWS::StepFunctions::StateMachine': {
    onlyIf: { Definition: (machine) => !machine.DefinitionString },
    asRead: ({ Definition, DefinitionSubstitutions, ...machine }) =>
      Definition ? { ...machine, DefinitionString: asText(Definition) } : machine,
  },
};
