/** Security Hub's names for resource types. Most are CloudFormation's, in another case and without the colons. */
const ALIKE = `
  AwsAccount AwsApiGatewayRestApi AwsApiGatewayStage AwsApiGatewayV2Api AwsApiGatewayV2Stage AwsAppSyncGraphQlApi
  AwsAthenaWorkGroup AwsAutoScalingAutoScalingGroup AwsBackupBackupPlan AwsBackupBackupVault
  AwsCertificateManagerCertificate AwsCloudFormationStack AwsCloudFrontDistribution AwsCloudTrailTrail
  AwsCloudWatchAlarm AwsCodeBuildProject AwsDynamoDbTable AwsEc2Eip AwsEc2Instance AwsEc2LaunchTemplate
  AwsEc2NetworkAcl AwsEc2NetworkInterface AwsEc2RouteTable AwsEc2SecurityGroup AwsEc2Subnet AwsEc2TransitGateway
  AwsEc2Volume AwsEc2Vpc AwsEc2VpcPeeringConnection AwsEcrRepository AwsEcsCluster AwsEcsService AwsEcsTaskDefinition
  AwsEfsAccessPoint AwsEksCluster AwsEventsEventbus AwsGuardDutyDetector AwsIamAccessKey AwsIamGroup AwsIamRole
  AwsIamUser AwsKinesisStream AwsKmsKey AwsLambdaFunction AwsLambdaLayerVersion AwsMskCluster
  AwsOpenSearchServiceDomain AwsRdsDbCluster AwsRdsDbInstance AwsRedshiftCluster AwsRoute53HostedZone
  AwsS3AccessPoint AwsS3AccountPublicAccessBlock AwsS3Bucket AwsSecretsManagerSecret AwsSnsTopic AwsSqsQueue
  AwsWafv2WebAcl`;

const keyOf = (name: string): string => name.replaceAll(':', '').toLowerCase();

const UNLIKE: [cloudFormation: string, asff: string][] = [
  ['AWS::::Region', 'AwsAccount'],
  ['AWS::ElasticLoadBalancing::LoadBalancer', 'AwsElbLoadBalancer'],
  ['AWS::ElasticLoadBalancingV2::LoadBalancer', 'AwsElbv2LoadBalancer'],
  ['AWS::IAM::ManagedPolicy', 'AwsIamPolicy'],
  ['AWS::StepFunctions::StateMachine', 'AwsStepFunctionStateMachine'],
];

export const ASFF_TYPES: ReadonlyMap<string, string> = new Map([
  ...(ALIKE.match(/\w+/g) ?? []).map((name) => [keyOf(name), name] as const),
  ...UNLIKE.map(([type, name]) => [keyOf(type), name] as const),
]);

export const asffTypeOf = (type: string): string => ASFF_TYPES.get(keyOf(type)) ?? 'Other';
