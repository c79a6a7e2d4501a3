import type { Properties } from '../../../../lib/model/json.ts';
import type { Examples } from '../examples.ts';

const task = (container: Properties, more: Properties = {}) => ({
  ContainerDefinitions: [{ Name: 'web', ...container }],
  ...more,
});
const on = (OperatingSystemFamily: string) => ({ RuntimePlatform: { OperatingSystemFamily } });
const WINDOWS = on('WINDOWS_SERVER_2022_CORE');
const network = (AssignPublicIp?: string) => ({ NetworkConfiguration: { AwsvpcConfiguration: { AssignPublicIp } } });
const insights = (Value: string) => ({ ClusterSettings: [{ Name: 'containerInsights', Value }] });
const efs = (TransitEncryption?: string) => ({
  Volumes: [{ Name: 'shared', EFSVolumeConfiguration: { FilesystemId: 'fs-1', TransitEncryption } }],
});
const provider = (ManagedTerminationProtection?: string) => ({
  AutoScalingGroupProvider: { AutoScalingGroupArn: 'workers', ManagedTerminationProtection },
});
const endpoint = (ResourcesVpcConfig: Properties) => ({ ResourcesVpcConfig });
const logging = (...types: string[]) => ({
  Logging: { ClusterLogging: { EnabledTypes: types.map((Type) => ({ Type })) } },
});

export const examples: Record<string, Examples> = {
  'ECS.2': {
    pass: [network('DISABLED'), {}],
    fail: [['AssignPublicIp is ENABLED', network('ENABLED')]],
    alike: [['it is off by default', network()]],
  },
  'ECS.3': {
    pass: [{}],
    fail: [['PidMode is host', { PidMode: 'host' }]],
    alike: [['its containers share only with each other', { PidMode: 'task', NetworkMode: 'host' }]],
  },
  'ECS.4': {
    pass: [task({})],
    fail: [['ContainerDefinitions[web].Privileged is on', task({ Privileged: true })]],
    alike: [['the text "false" is off', task({ Privileged: 'false' })]],
  },
  'ECS.5': {
    pass: [task({ ReadonlyRootFilesystem: true })],
    fail: [['[proxy]', { ContainerDefinitions: [{ Name: 'web', ReadonlyRootFilesystem: true }, { Name: 'proxy' }] }]],
    alike: [['Windows cannot', task({}, WINDOWS)]],
  },
  'ECS.8': {
    pass: [task({ Environment: [{ Name: 'AWS_REGION', Value: 'AWS_ACCESS_KEY_ID' }] })],
    fail: [['[AWS_SECRET_ACCESS_KEY]', task({ Environment: [{ Name: 'AWS_SECRET_ACCESS_KEY', Value: 'hunter2' }] })]],
    alike: [['it comes from a secret', task({ Secrets: [{ Name: 'AWS_SECRET_ACCESS_KEY', ValueFrom: 'key' }] })]],
  },
  'ECS.9': {
    pass: [task({ LogConfiguration: { LogDriver: 'awslogs' } })],
    fail: [['LogDriver is not set', task({})]],
    alike: [['any driver counts', task({ LogConfiguration: { LogDriver: 'awsfirelens' } })]],
  },
  'ECS.10': {
    pass: [{ PlatformVersion: '1.4.0' }, { LaunchType: 'FARGATE' }],
    fail: [['PlatformVersion is 1.3.0', { LaunchType: 'FARGATE', PlatformVersion: '1.3.0' }]],
    alike: [["it is Windows's latest", { PlatformVersion: '1.0.0' }]],
  },
  'ECS.12': {
    pass: [insights('enabled')],
    fail: [
      ['is off', insights('disabled')],
      ['is off', {}],
    ],
    alike: [['enhanced is more than enabled', insights('enhanced')]],
  },
  'ECS.17': {
    pass: [{ NetworkMode: 'awsvpc' }],
    fail: [['NetworkMode is host', { NetworkMode: 'host' }]],
    alike: [['the default is a bridge', { PidMode: 'host' }]],
  },
  'ECS.18': {
    pass: [efs('ENABLED')],
    fail: [['Volumes[shared]', efs()]],
    alike: [['the volume is not on EFS', { Volumes: [{ Name: 'scratch', Host: {} }] }]],
  },
  'ECS.19': {
    pass: [provider('ENABLED')],
    fail: [['is not set', provider()]],
    alike: [['ECS manages its instances', { ManagedInstancesProvider: { InfrastructureRoleArn: 'role' } }]],
  },
  'ECS.20': {
    pass: [task({ User: '1000' })],
    fail: [
      ['User is not set', task({})],
      ['User is 0:1000', task({ User: '0:1000' })],
      ['User is root', task({ User: 'root' }, on('LINUX'))],
    ],
    alike: [
      ['only its group is 0', task({ User: '1000:0' })],
      ['it only starts like root', task({ User: 'rootless' })],
      ['it is Windows', task({}, WINDOWS)],
    ],
  },
  'ECS.21': {
    pass: [task({ User: 'ContainerUser' }, WINDOWS)],
    fail: [
      ['User is containeradministrator', task({ User: 'containeradministrator' }, WINDOWS)],
      ['User is not set', task({})],
    ],
    alike: [['it says that it is Linux', task({}, on('LINUX'))]],
  },
  'EKS.1': {
    pass: [endpoint({ EndpointPublicAccess: false })],
    fail: [
      ['is on', endpoint({ EndpointPrivateAccess: true })],
      ['is on', endpoint({ EndpointPublicAccess: true, PublicAccessCidrs: ['203.0.113.0/24'] })],
    ],
    alike: [
      ['the ranges stay when it is off', endpoint({ EndpointPublicAccess: false, PublicAccessCidrs: ['0.0.0.0/0'] })],
    ],
  },
  'EKS.2': {
    pass: [{ Version: '1.34' }],
    fail: [
      ['1.33 is past', { Version: '1.33' }],
      ['1.9 is past', { Version: '1.9' }],
    ],
    alike: [['a version is no fraction', { Version: '1.100' }]],
    unknown: [{}],
  },
  'EKS.8': {
    pass: [logging('audit')],
    fail: [
      ['audit log is off', logging('api')],
      ['audit log is off', {}],
    ],
    alike: [['it need not come first', logging('api', 'audit')]],
  },
};
