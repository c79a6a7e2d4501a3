import { asText, asTexts } from '../../model/values.ts';
import type { Control } from './control.ts';
import { atLeast, hasAtLeast, like, oneOf, SET, some, type ValueTest } from './pattern.ts';
import { type Subject, setting } from './setting.ts';

const likeItsInstance = (...paths: string[]): Subject['inherited'] => [
  { paths, when: { InstanceId: SET }, from: 'the instance that it is made from', onTemplates: true },
];

const GROUP: Subject = {
  type: 'AWS::AutoScaling::AutoScalingGroup',
  facts: ['ZoneCount'],
  inherited: likeItsInstance('VPCZoneIdentifier'),
};

const CONFIGURATION: Subject = {
  type: 'AWS::AutoScaling::LaunchConfiguration',
  inherited: likeItsInstance('MetadataOptions.HttpTokens', 'AssociatePublicIpAddress'),
};

const OVERRIDES = 'MixedInstancesPolicy.LaunchTemplate.Overrides';

/** One text names all the checks, with commas between them. EC2's own is always on. */
const WITH_ELB_CHECK: ValueTest = {
  ...like(/\bELB\b/),
  passing: (checks) =>
    [
      ...asText(checks)
        .split(',')
        .filter((check) => check && check !== 'EC2'),
      'ELB',
    ].join(),
};

/** One member can name several subnets, with commas between them. */
const SEVERAL: ValueTest = { holds: (names) => asTexts(names).join().includes(','), fault: () => 'names only one' };

export const scalingControls: Control[] = [
  setting({
    id: 'AutoScaling.1',
    title: 'Groups behind a load balancer heed its health checks',
    severity: 'low',
    explanation: 'Otherwise an instance that runs, but does not answer, is never replaced.',
    fix: 'Add ELB to HealthCheckType, with a HealthCheckGracePeriod that lets an instance start.',
    of: GROUP,
    when: [
      { LoadBalancerNames: SET },
      { TargetGroupARNs: SET },
      { TrafficSources: some({ Type: oneOf('elb', 'elbv2') }) },
    ],
    requires: { HealthCheckType: WITH_ELB_CHECK },
  }),
  setting({
    id: 'AutoScaling.2',
    title: 'Groups span several zones',
    severity: 'medium',
    explanation: 'A group in one zone has nowhere to launch while that zone is down.',
    fix: 'Add a subnet in a second Availability Zone to VPCZoneIdentifier.',
    of: GROUP,
    // A template shows that one subnet is too few, but not whether two are in the same zone.
    requires: ['VPCZoneIdentifier', 'AvailabilityZones', 'AvailabilityZoneIds'].map((list) => ({
      [list]: SEVERAL,
      ZoneCount: atLeast(2),
    })),
    fault: 'it is in only one zone',
  }),
  setting({
    id: 'AutoScaling.3',
    title: 'Launch configurations require IMDSv2',
    severity: 'high',
    explanation: "With version 1, a request that an application is tricked into making gives away the role's keys.",
    fix: 'Replace it with one, or better a launch template, whose MetadataOptions set HttpTokens to required.',
    of: CONFIGURATION,
    requires: { 'MetadataOptions.HttpTokens': 'required' },
  }),
  setting({
    // Security Hub spells this one id so.
    id: 'Autoscaling.5',
    title: 'Launch configurations ask for no public address',
    severity: 'high',
    explanation: 'Every instance of the group gets an address on the internet.',
    fix: 'Replace it with one whose AssociatePublicIpAddress is false.',
    of: CONFIGURATION,
    requires: { AssociatePublicIpAddress: false },
  }),
  setting({
    id: 'AutoScaling.6',
    title: 'Groups can launch several instance types',
    severity: 'medium',
    explanation: 'A group with one type cannot grow when AWS runs short of that type.',
    fix: 'Give it a MixedInstancesPolicy with two or more Overrides.',
    of: GROUP,
    requires: [{ [OVERRIDES]: hasAtLeast(2) }, { [OVERRIDES]: some({ InstanceRequirements: SET }) }],
    fault: 'it has only one instance type',
  }),
  setting({
    id: 'AutoScaling.9',
    title: 'Groups use a launch template',
    severity: 'medium',
    explanation: 'Launch configurations get no new instance types or features.',
    fix: 'Replace LaunchConfigurationName with a LaunchTemplate.',
    of: GROUP,
    requires: [{ LaunchTemplate: SET }, { 'MixedInstancesPolicy.LaunchTemplate': SET }],
  }),
];
