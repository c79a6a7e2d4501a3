import { APIGateway } from '@aws-sdk/client-api-gateway';
import { ApiGatewayV2 } from '@aws-sdk/client-apigatewayv2';
import { AutoScaling } from '@aws-sdk/client-auto-scaling';
import { CloudControl } from '@aws-sdk/client-cloudcontrol';
import { CloudFront } from '@aws-sdk/client-cloudfront';
import { EC2 } from '@aws-sdk/client-ec2';
import { ECS } from '@aws-sdk/client-ecs';
import { ElasticLoadBalancingV2 } from '@aws-sdk/client-elastic-load-balancing-v2';
import { ElastiCache } from '@aws-sdk/client-elasticache';
import { OpenSearch } from '@aws-sdk/client-opensearch';
import { RDS } from '@aws-sdk/client-rds';
import { Route53 } from '@aws-sdk/client-route-53';
import { SFN } from '@aws-sdk/client-sfn';
import type { Aws } from '../../lib/aws/session.ts';
import { as } from '../support/aws.ts';
import type { Made } from './inventory-world.ts';

const ids = (service: string, ...numbers: number[]) => numbers.map((number) => `${service}.${number}`);

async function databases({ account }: Aws): Promise<Made[]> {
  const rds = new RDS(as(account));
  const login = { MasterUsername: 'admin', MasterUserPassword: 'hunter2-hunter2' };
  const DBInstanceClass = 'db.t3.medium';
  await rds.createDBInstance({
    ...{ DBInstanceIdentifier: 'legacy', Engine: 'mysql', DBInstanceClass, AllocatedStorage: 20, ...login },
    ...{ PubliclyAccessible: true, AutoMinorVersionUpgrade: false },
  });
  await rds.createDBInstanceReadReplica({
    DBInstanceIdentifier: 'reports',
    SourceDBInstanceIdentifier: 'legacy',
    Port: 3307,
  });
  const cluster = { DBClusterIdentifier: 'orders', Engine: 'aurora-postgresql' };
  await rds.createDBCluster({ ...cluster, ...login, StorageEncrypted: true, BackupRetentionPeriod: 7 });
  await rds.createDBInstance({
    ...cluster,
    DBInstanceIdentifier: 'writer',
    DBInstanceClass,
    PubliclyAccessible: false,
  });

  const [ofInstance, ofCluster] = [{ DBSnapshotIdentifier: 'leak' }, { DBClusterSnapshotIdentifier: 'leak' }];
  const { DBSnapshot: open } = await rds.createDBSnapshot({ ...ofInstance, DBInstanceIdentifier: 'legacy' });
  const { DBClusterSnapshot } = await rds.createDBClusterSnapshot({ ...ofCluster, DBClusterIdentifier: 'orders' });
  const { DBSnapshot: shared } = await rds.createDBSnapshot({
    DBSnapshotIdentifier: 'audit',
    DBInstanceIdentifier: 'legacy',
  });
  const sharedWith = (who: string) => ({ AttributeName: 'restore', ValuesToAdd: [who] });
  await rds.modifyDBSnapshotAttribute({ ...ofInstance, ...sharedWith('all') });
  await rds.modifyDBClusterSnapshotAttribute({ ...ofCluster, ...sharedWith('all') });
  await rds.modifyDBSnapshotAttribute({ DBSnapshotIdentifier: 'audit', ...sharedWith('444455556666') });

  const caches = new ElastiCache(as(account));
  await caches.createCacheCluster({ CacheClusterId: 'pages', Engine: 'redis', NumCacheNodes: 1 });
  await caches.createReplicationGroup({
    ...{ ReplicationGroupId: 'sessions', ReplicationGroupDescription: 'Sessions', Engine: 'redis' },
    ...{ NumCacheClusters: 2, AutomaticFailoverEnabled: true, SnapshotRetentionLimit: 1 },
  });
  await new OpenSearch(as(account)).createDomain({ DomainName: 'logs', EncryptionAtRestOptions: { Enabled: true } });
  return [
    ['AWS::RDS::DBInstance', 'legacy', ...ids('RDS', 2, 3, 5, 6, 8, 9, 10, 11, 13, 23, 25)],
    ['AWS::RDS::DBInstance', 'reports', ...ids('RDS', 2, 3, 5, 6, 8, 9, 10, 13, 25)],
    ['AWS::RDS::DBCluster', 'orders', ...ids('RDS', 7, 12, 15, 24, 37)],
    ['AWS::RDS::DBInstance', 'writer', 'RDS.6'],
    ['AWS::RDS::DBSnapshot', open?.DBSnapshotArn, 'RDS.1'],
    ['AWS::RDS::DBSnapshot', shared?.DBSnapshotArn],
    ['AWS::RDS::ClusterSnapshot', DBClusterSnapshot?.DBClusterSnapshotArn, 'RDS.1'],
    ['AWS::ElastiCache::CacheCluster', 'pages', ...ids('ElastiCache', 1, 7)],
    ['AWS::ElastiCache::ReplicationGroup', 'sessions', ...ids('ElastiCache', 4, 5)],
    ['AWS::OpenSearchService::Domain', 'logs', ...ids('Opensearch', 2, 3, 4, 5, 6, 7, 8, 11)],
  ];
}

async function defaultSubnets(ec2: EC2) {
  const { Subnets = [] } = await ec2.describeSubnets({});
  const usual = Subnets.filter(({ DefaultForAz }) => DefaultForAz);
  return { VpcId: usual[0]?.VpcId, subnets: usual.map(({ SubnetId = '' }) => SubnetId) };
}

async function machines({ account }: Aws): Promise<Made[]> {
  const ec2 = new EC2(as(account));
  const { subnets } = await defaultSubnets(ec2);
  const launch = { ImageId: 'ami-12345678', MinCount: 1, MaxCount: 1, SubnetId: subnets[0] };
  const { Instances: [instance] = [] } = await ec2.runInstances({
    ...launch,
    MetadataOptions: { HttpTokens: 'optional' },
  });
  const [attached, spare] = [
    await ec2.createVolume({ AvailabilityZone: 'us-east-1a', Size: 1 }),
    await ec2.createVolume({ AvailabilityZone: 'us-east-1a', Size: 1 }),
  ];
  await ec2.attachVolume({ VolumeId: attached.VolumeId, InstanceId: instance?.InstanceId, Device: '/dev/sdf' });
  const { PublicIp } = await ec2.allocateAddress({});
  const { LaunchTemplate: { LaunchTemplateId } = {} } = await ec2.createLaunchTemplate({
    LaunchTemplateName: 'web',
    LaunchTemplateData: {
      UserData: 'hunter2',
      MetadataOptions: { HttpTokens: 'required' },
      NetworkInterfaces: [{ DeviceIndex: 0, AssociatePublicIpAddress: true }],
      BlockDeviceMappings: [{ DeviceName: '/dev/xvda', Ebs: { Encrypted: false } }],
    },
  });
  const scaling = new AutoScaling(as(account));
  const group = { LaunchTemplate: { LaunchTemplateId }, MinSize: 0, MaxSize: 1 };
  await scaling.createAutoScalingGroup({ ...group, AutoScalingGroupName: 'batch', VPCZoneIdentifier: subnets[0] });
  await scaling.createAutoScalingGroup({ ...group, AutoScalingGroupName: 'web', VPCZoneIdentifier: subnets.join() });
  return [
    ['AWS::EC2::Instance', instance?.InstanceId, ...ids('EC2', 8, 9)],
    ['AWS::EC2::Volume', attached.VolumeId, 'EC2.3'],
    ['AWS::EC2::Volume', spare.VolumeId],
    ['AWS::EC2::EIP', PublicIp, 'EC2.12'],
    ['AWS::EC2::LaunchTemplate', LaunchTemplateId, ...ids('EC2', 25, 181)],
    ['AWS::AutoScaling::AutoScalingGroup', 'batch', ...ids('AutoScaling', 2, 6)],
    ['AWS::AutoScaling::AutoScalingGroup', 'web', 'AutoScaling.6'],
  ];
}

async function containers({ account }: Aws): Promise<Made[]> {
  const { VpcId, subnets } = await defaultSubnets(new EC2(as(account)));
  const ecs = new ECS(as(account));
  await ecs.createCluster({ clusterName: 'shop' });
  const environment = [{ name: 'AWS_ACCESS_KEY_ID', value: 'AKIAEXAMPLE' }];
  const { taskDefinition: { taskDefinitionArn } = {} } = await ecs.registerTaskDefinition({
    ...{ family: 'web', networkMode: 'awsvpc', pidMode: 'host' },
    containerDefinitions: [{ name: 'web', image: 'nginx', memory: 128, user: '101', privileged: true, environment }],
    volumes: [{ name: 'shared', efsVolumeConfiguration: { fileSystemId: 'fs-1' } }],
  });
  const { service } = await ecs.createService({
    ...{ cluster: 'shop', serviceName: 'web', taskDefinition: 'web', desiredCount: 0 },
    ...{ launchType: 'FARGATE', platformVersion: '1.3.0' },
    networkConfiguration: { awsvpcConfiguration: { subnets, assignPublicIp: 'ENABLED' } },
  });

  const elb = new ElasticLoadBalancingV2(as(account));
  const { LoadBalancers: [{ LoadBalancerArn } = {}] = [] } = await elb.createLoadBalancer({
    Name: 'web',
    Subnets: subnets,
  });
  await elb.modifyLoadBalancerAttributes({
    LoadBalancerArn,
    Attributes: [{ Key: 'deletion_protection.enabled', Value: 'true' }],
  });
  const plain = { Protocol: 'HTTP' as const, Port: 80 };
  const { TargetGroups: [{ TargetGroupArn } = {}] = [] } = await elb.createTargetGroup({
    Name: 'web',
    VpcId,
    ...plain,
  });
  const DefaultActions = [{ Type: 'forward' as const, TargetGroupArn }];
  const { Listeners: [listener] = [] } = await elb.createListener({ LoadBalancerArn, DefaultActions, ...plain });
  return [
    ['AWS::ECS::Cluster', 'shop', 'ECS.12'],
    ['AWS::ECS::TaskDefinition', taskDefinitionArn, ...ids('ECS', 3, 4, 5, 8, 9, 18)],
    ['AWS::ECS::Service', service?.serviceArn, ...ids('ECS', 2, 10)],
    ['AWS::ElasticLoadBalancingV2::LoadBalancer', LoadBalancerArn, ...ids('ELB', 4, 5)],
    ['AWS::ElasticLoadBalancingV2::TargetGroup', TargetGroupArn, ...ids('ELB', 21, 22)],
    ['AWS::ElasticLoadBalancingV2::Listener', listener?.ListenerArn, ...ids('ELB', 1, 18)],
  ];
}

async function apis({ account }: Aws): Promise<Made[]> {
  const rest = new APIGateway(as(account));
  const { id: restApiId, rootResourceId: resourceId } = await rest.createRestApi({ name: 'shop' });
  const method = { restApiId, resourceId, httpMethod: 'GET' };
  await rest.putMethod({ ...method, authorizationType: 'NONE' });
  await rest.putIntegration({ ...method, type: 'MOCK' });
  await rest.createDeployment({ restApiId, stageName: 'prod' });

  const v2 = new ApiGatewayV2(as(account));
  const { ApiId } = await v2.createApi({
    Name: 'chat',
    ProtocolType: 'WEBSOCKET',
    RouteSelectionExpression: '$request.body.action',
  });
  const { IntegrationId } = await v2.createIntegration({
    ...{ ApiId, IntegrationType: 'HTTP_PROXY', IntegrationMethod: 'POST', IntegrationUri: 'http://chat.example.com' },
    ...{ ConnectionType: 'VPC_LINK', ConnectionId: 'abc123' },
  });
  const { RouteId } = await v2.createRoute({ ApiId, RouteKey: '$connect' });
  await v2.createStage({ ApiId, StageName: 'prod' });

  const { stateMachineArn } = await new SFN(as(account)).createStateMachine({
    name: 'checkout',
    roleArn: `arn:aws:iam::${account}:role/worker`,
    definition: JSON.stringify({ StartAt: 'Done', States: { Done: { Type: 'Succeed' } } }),
  });
  return [
    ['AWS::ApiGateway::RestApi', restApiId],
    ['AWS::ApiGateway::Method', `${restApiId}|${resourceId}|GET`],
    ['AWS::ApiGateway::Stage', `${restApiId}|prod`, ...ids('APIGateway', 1, 3, 4)],
    ['AWS::ApiGatewayV2::Api', ApiId],
    ['AWS::ApiGatewayV2::Integration', `${ApiId}|${IntegrationId}`, 'APIGateway.10'],
    ['AWS::ApiGatewayV2::Route', `${ApiId}|${RouteId}`, 'APIGateway.8'],
    ['AWS::ApiGatewayV2::Stage', `${ApiId}|prod`, ...ids('APIGateway', 1, 9)],
    ['AWS::StepFunctions::StateMachine', stateMachineArn, 'StepFunctions.1'],
  ];
}

async function edge({ account }: Aws): Promise<Made[]> {
  const { HostedZone } = await new Route53(as(account)).createHostedZone({
    Name: 'example.com',
    CallerReference: 'zone',
  });
  const origin = { Id: 'assets', DomainName: 'assets.s3.amazonaws.com', S3OriginConfig: { OriginAccessIdentity: '' } };
  const { Distribution } = await new CloudFront(as(account)).createDistribution({
    DistributionConfig: {
      ...{ CallerReference: 'site', Comment: '', Enabled: true, Origins: { Quantity: 1, Items: [origin] } },
      DefaultCacheBehavior: { TargetOriginId: 'assets', ViewerProtocolPolicy: 'allow-all', CachePolicyId: 'cached' },
    },
  });
  return [
    ['AWS::Route53::HostedZone', HostedZone?.Id?.split('/').at(-1), 'Route53.2'],
    ['AWS::CloudFront::Distribution', Distribution?.Id, ...ids('CloudFront', 1, 3, 4, 5, 6, 7, 8, 13)],
  ];
}

const THROUGH_CLOUD_CONTROL: [type: string, properties: object, ...failing: string[]][] = [
  ['AWS::ApiGateway::DomainName', { DomainName: 'api.example.com', SecurityPolicy: 'TLS_1_2' }, 'APIGateway.11'],
  ['AWS::AutoScaling::LaunchConfiguration', { AssociatePublicIpAddress: true }, 'AutoScaling.3', 'Autoscaling.5'],
  ['AWS::EC2::TransitGateway', { AutoAcceptSharedAttachments: 'enable' }, 'EC2.23'],
  ['AWS::ECS::CapacityProvider', { AutoScalingGroupProvider: { AutoScalingGroupArn: 'web' } }, 'ECS.19'],
  ['AWS::EFS::AccessPoint', { FileSystemId: 'fs-1' }, ...ids('EFS', 3, 4)],
  ['AWS::EFS::FileSystem', { Encrypted: false }, ...ids('EFS', 1, 7, 8)],
  ['AWS::EKS::Cluster', { Version: '1.29' }, ...ids('EKS', 1, 2, 8)],
  ['AWS::ElasticLoadBalancing::LoadBalancer', { Listeners: [{ Protocol: 'HTTP' }] }, ...ids('ELB', 3, 5, 7, 9, 10)],
  ['AWS::Kinesis::Stream', { RetentionPeriodHours: 168 }, 'Kinesis.1'],
  ['AWS::RDS::DBProxy', { RequireTLS: false }, 'RDS.43'],
  ['AWS::RDS::EventSubscription', { SourceType: 'db-cluster', EventCategories: ['failure'] }, 'RDS.19'],
  ['AWS::Redshift::Cluster', { PubliclyAccessible: true }, ...ids('Redshift', 1, 3, 4, 7, 18)],
];

function others({ account }: Aws): Promise<Made[]> {
  const cloudControl = new CloudControl(as(account));
  const made = THROUGH_CLOUD_CONTROL.map(async ([TypeName, properties, ...failing]): Promise<Made> => {
    const { ProgressEvent } = await cloudControl.createResource({ TypeName, DesiredState: JSON.stringify(properties) });
    return [TypeName, ProgressEvent?.Identifier, ...failing];
  });
  return Promise.all(made);
}

/** Databases, containers, load balancers, APIs and the like. */
export const workloads = async (aws: Aws): Promise<Made[]> =>
  (await Promise.all([databases, machines, containers, apis, edge, others].map((make) => make(aws)))).flat();
