import type { Control } from './control.ts';
import { each, like, noneOf, oneOf, SET, some, unlike } from './pattern.ts';
import { type Subject, setting } from './setting.ts';

const SYSTEM = 'RuntimePlatform.OperatingSystemFamily';

const SERVICE: Subject = { type: 'AWS::ECS::Service' };

// On EC2, a task definition that names no system can be for either.
const TASK: Subject = { type: 'AWS::ECS::TaskDefinition', defaults: { [SYSTEM]: '' } };

const NOT_WINDOWS = { [SYSTEM]: unlike(/^WINDOWS/i) };

export const containerControls: Control[] = [
  setting({
    id: 'ECS.2',
    title: 'Services give their tasks no public address',
    severity: 'high',
    explanation: 'A task with a public address can be reached from the internet, past its load balancer.',
    fix: 'Set AssignPublicIp to DISABLED. The tasks then need a NAT gateway or VPC endpoints to pull their images.',
    of: SERVICE,
    requires: { 'NetworkConfiguration.AwsvpcConfiguration.AssignPublicIp': 'DISABLED' },
  }),
  setting({
    id: 'ECS.3',
    title: "Tasks do not share the host's processes",
    severity: 'high',
    explanation: 'Such a container can see and stop every process on its host.',
    fix: 'Take out PidMode, or set it to task.',
    of: TASK,
    requires: { PidMode: noneOf('host') },
  }),
  setting({
    id: 'ECS.4',
    title: 'Containers are not privileged',
    severity: 'high',
    explanation: 'A privileged container is as good as root on its host.',
    fix: 'Take out Privileged, and add only the capabilities that it needs under LinuxParameters.',
    of: TASK,
    requires: { ContainerDefinitions: each({ Privileged: false }) },
  }),
  setting({
    id: 'ECS.5',
    title: 'Containers cannot write to their root file system',
    severity: 'high',
    explanation: 'An intruder who cannot write files can hardly install anything.',
    fix: 'Set ReadonlyRootFilesystem to true in each container, and mount a volume where it must write.',
    of: TASK,
    when: NOT_WINDOWS,
    requires: { ContainerDefinitions: each({ ReadonlyRootFilesystem: true }) },
  }),
  setting({
    id: 'ECS.8',
    title: 'Containers have no credentials in their environment',
    severity: 'high',
    explanation: 'Anyone who may describe the task definition can read them.',
    fix: 'Use a task role, or move the variable from Environment to Secrets. Then revoke the old credentials.',
    of: TASK,
    requires: {
      ContainerDefinitions: each({
        Environment: each({
          Name: {
            ...unlike(/^(AWS_ACCESS_KEY_ID|AWS_SECRET_ACCESS_KEY|ECS_ENGINE_AUTH_DATA)$/),
            fault: () => 'is that of a credential',
          },
        }),
      }),
    },
  }),
  setting({
    id: 'ECS.9',
    title: 'Containers have a log driver',
    severity: 'high',
    explanation: 'What a container prints is otherwise lost when its task stops.',
    fix: 'Give each container a LogConfiguration, such as one with the awslogs driver.',
    of: TASK,
    requires: { ContainerDefinitions: each({ 'LogConfiguration.LogDriver': SET }) },
  }),
  setting({
    id: 'ECS.10',
    title: 'Fargate services run on the latest platform version',
    severity: 'medium',
    explanation: 'Older platform versions have an older kernel and container runtime.',
    fix: 'Set PlatformVersion to LATEST. That replaces the tasks.',
    of: SERVICE,
    when: { PlatformVersion: SET },
    // 1.0.0 is the latest for Windows.
    requires: { PlatformVersion: oneOf('LATEST', '1.4.0', '1.0.0') },
  }),
  setting({
    id: 'ECS.12',
    title: 'Clusters have Container Insights',
    severity: 'medium',
    explanation: 'It records what each task uses, and how often containers restart.',
    fix: 'Set containerInsights to enabled in ClusterSettings. It is billed by the metric.',
    of: { type: 'AWS::ECS::Cluster' },
    requires: { ClusterSettings: some({ Name: 'containerInsights', Value: oneOf('enabled', 'enhanced') }) },
    fault: 'Container Insights is off',
    edit: { ClusterSettings: [{ Name: 'containerInsights', Value: 'enabled' }] },
  }),
  setting({
    id: 'ECS.17',
    title: "Tasks do not share the host's network",
    severity: 'medium',
    explanation: "Such a container can reach the host's own services, and pass for the host.",
    fix: 'Set NetworkMode to awsvpc or bridge.',
    of: TASK,
    requires: { NetworkMode: noneOf('host') },
  }),
  setting({
    id: 'ECS.18',
    title: 'Tasks reach EFS over TLS',
    severity: 'medium',
    explanation: 'Otherwise the files cross the network in the clear.',
    fix: 'Set TransitEncryption to ENABLED in each EFSVolumeConfiguration.',
    of: TASK,
    requires: {
      Volumes: each({ 'EFSVolumeConfiguration.TransitEncryption': 'ENABLED' }, { EFSVolumeConfiguration: SET }),
    },
  }),
  setting({
    id: 'ECS.19',
    title: 'Capacity providers keep the instances that run tasks',
    severity: 'medium',
    explanation: 'Otherwise a scale-in can stop an instance in the middle of its work.',
    fix: "Turn on managed scaling and the group's scale-in protection, then set ManagedTerminationProtection to ENABLED.",
    of: { type: 'AWS::ECS::CapacityProvider' },
    when: { AutoScalingGroupProvider: SET },
    requires: { 'AutoScalingGroupProvider.ManagedTerminationProtection': 'ENABLED' },
    edit: false,
  }),
  setting({
    id: 'ECS.20',
    title: 'Linux containers do not run as root',
    severity: 'medium',
    explanation: 'Root inside a container is one flaw away from root on its host.',
    fix: 'Give each container a User other than root or 0.',
    of: TASK,
    when: NOT_WINDOWS,
    requires: { ContainerDefinitions: each({ User: unlike(/^(root|0)?(:|$)/) }) },
  }),
  setting({
    id: 'ECS.21',
    title: 'Windows containers do not run as the administrator',
    severity: 'medium',
    explanation: 'An administrator inside a container is one flaw away from one on its host.',
    fix: 'Give each container a User other than ContainerAdministrator. If they run Linux, say so in RuntimePlatform.',
    of: TASK,
    when: { [SYSTEM]: like(/^(WINDOWS|$)/i) },
    requires: { ContainerDefinitions: each({ User: noneOf('ContainerAdministrator', '') }) },
  }),
];
