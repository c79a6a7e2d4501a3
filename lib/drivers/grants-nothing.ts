import type { Knowledge } from '../model/widening.ts';
import { firstClassProvider } from './index.ts';

// Under `approval: 'widening'`, a change waits unless its type's `harmless` says that it grants nothing.

const ACCESS = {
  'hands over all that a role may do': `Role RoleArn Roles SubscriptionRoleArn CloudWatchLogsRoleArn CloudWatchRoleArn
    CredentialsArn TaskRoleArn ExecutionRoleArn AssociatedRoles MonitoringRoleArn`,
  'says who may do what': `AssumeRolePolicyDocument ManagedPolicyArns Policies PolicyDocument Policy KeyPolicy Users Groups
    ResourcePolicy ResourcePolicyDocument RepositoryPolicyText AccessControl OwnershipControls`,
  'decides who may call it': `AuthType AuthorizationType AuthorizerId AuthorizationScopes ApiKeyRequired Cors
    CorsConfiguration MutualAuthentication DisableExecuteApiEndpoint`,
  'decides who can sign in': 'LoginProfile MasterUserPassword EnableIAMDatabaseAuthentication EnableExecuteCommand',
  'can put it on the internet': 'PubliclyAccessible Scheme EnableHttpEndpoint EnableInternetAccessGateway',
  'caps what the role may do': 'PermissionsBoundary',
  'keeps the bucket private': 'PublicAccessBlockConfiguration',
  'decides who can decrypt the data': 'BucketEncryption SSESpecification KmsKeyId KmsMasterKeyId KmsKeyArn KMSKeyId',
  'lets network traffic through': `SecurityGroupIngress SecurityGroupEgress SecurityGroupIds SecurityGroups VpcConfig
    VPCSecurityGroups VpcSecurityGroupIds NetworkConfiguration NetworkAclId RuleAction`,
};

export const ABOUT_ACCESS: readonly string[] = Object.values(ACCESS).flatMap((names) => names.split(/\s+/));

const PROPERTIES_THAT = {
  "decides what runs with the function's role": 'Code Handler Runtime Layers Environment ImageConfig FileSystemConfigs',
  'decides what runs': `FunctionVersion RoutingConfig TaskDefinition ContainerDefinitions LaunchTemplate
    LaunchConfigurationName MixedInstancesPolicy Definition DefinitionString DefinitionS3Location DefinitionSubstitutions`,
  'policies can match': 'Tags',
  ...ACCESS,
  'decides where requests go': `DefaultActions Integration IntegrationUri DistributionConfig AliasTarget ResourceRecords
    LoadBalancers TargetGroupARNs`,
  'decides where data goes': `Targets EventPattern Subscription Endpoint FilterPolicy RedrivePolicy DeadLetterConfig
    DestinationConfig EventSourceArn FilterCriteria NotificationConfiguration ReplicationConfiguration LoggingConfiguration
    LoggingConfig InventoryConfigurations StreamSpecification KinesisStreamSpecification ReplicaRegions AlarmActions
    OKActions InsufficientDataActions AccessLogSetting AccessLogSettings QueryLoggingConfig`,
  'programs may act on': 'Value SecretString',
};

export const DANGERS: Knowledge['dangers'] = Object.fromEntries(
  Object.entries(PROPERTIES_THAT).flatMap(([danger, names]) => names.split(/\s+/).map((name) => [name, danger])),
);

export const knowledgeOf = (type: string): Knowledge => ({
  harmless: firstClassProvider(type) && (firstClassProvider(type)?.harmless ?? {}),
  dangers: DANGERS,
});
