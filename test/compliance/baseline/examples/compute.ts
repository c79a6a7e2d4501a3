import type { Properties } from '../../../../lib/model/json.ts';
import type { Examples } from '../examples.ts';

const launched = (Launched: Properties, more: Properties = {}) => ({ ...more, facts: { Launched } });
const tokens = (HttpTokens?: string, more: Properties = {}) => ({ MetadataOptions: { HttpTokens, ...more } });
const data = (LaunchTemplateData: Properties) => ({ LaunchTemplateData });
const disk = (Ebs?: Properties) => data({ BlockDeviceMappings: [{ DeviceName: '/dev/xvda', Ebs }] });
const addressed = (AssociatePublicIpAddress: boolean | string) => ({
  NetworkInterfaces: [{ AssociatePublicIpAddress }],
});
const mixed = (...Overrides: Properties[]) => ({ MixedInstancesPolicy: { LaunchTemplate: { Overrides } } });
const BALANCED = { TargetGroupARNs: ['web'] };
const machine = (Level?: string, more: Properties = {}) => ({ LoggingConfiguration: { Level, ...more } });

export const examples: Record<string, Examples> = {
  'EC2.3': {
    pass: [{ Encrypted: true, facts: { IsAttached: true } }],
    fail: [['Encrypted is off', { Encrypted: false, facts: { IsAttached: true } }]],
    alike: [['it is not attached', { Encrypted: false, facts: { IsAttached: false } }]],
  },
  'EC2.8': {
    pass: [tokens('required')],
    fail: [['HttpTokens is optional', tokens('optional')]],
    alike: [['the hop limit is another matter', tokens('required', { HttpPutResponseHopLimit: 64 })]],
    unknown: [{ ImageId: 'ami-1' }],
  },
  'EC2.9': {
    pass: [launched({ HasPublicIp: false })],
    fail: [
      ['public IPv4', launched({ HasPublicIp: true })],
      ['public IPv4', addressed(true)],
    ],
    alike: [['its address is IPv6', launched({ HasPublicIp: false }, { Ipv6AddressCount: 1 })]],
    unknown: [{ SubnetId: 'subnet-1' }],
  },
  'EC2.12': {
    pass: [{ InstanceId: 'i-1', facts: { IsAssociated: true } }],
    fail: [['associated with nothing', { facts: { IsAssociated: false } }]],
    alike: [["it is a NAT gateway's, and has no instance", { InstanceId: '', facts: { IsAssociated: true } }]],
  },
  'EC2.17': {
    pass: [launched({ HasSeveralInterfaces: false })],
    fail: [['several network interfaces', launched({ HasSeveralInterfaces: true })]],
    alike: [
      ['it has several groups', launched({ HasSeveralInterfaces: false }, { SecurityGroupIds: ['sg-1', 'sg-2'] })],
    ],
  },
  'EC2.23': {
    pass: [{ AutoAcceptSharedAttachments: 'disable' }],
    fail: [['is enable', { AutoAcceptSharedAttachments: 'enable' }]],
    alike: [['it only associates by itself', { DefaultRouteTableAssociation: 'enable' }]],
  },
  'EC2.24': {
    pass: [launched({ VirtualizationType: 'hvm' })],
    fail: [['paravirtual', launched({ VirtualizationType: 'paravirtual' })]],
    alike: [['an old type can run either', launched({ VirtualizationType: 'hvm' }, { InstanceType: 'm3.medium' })]],
  },
  'EC2.25': {
    pass: [data(addressed('false'))],
    fail: [
      ['AssociatePublicIpAddress is on', data(addressed(true))],
      ['is on', { facts: data(addressed(true)) }],
    ],
    alike: [['it leaves that to the subnet', { facts: data({}) }]],
  },
  'EC2.170': {
    pass: [data(tokens('required'))],
    fail: [
      ['is optional', data(tokens('optional'))],
      ['is not set', { facts: data({}) }],
    ],
    alike: [['only a later version is lax', { ...data(tokens('optional')), facts: data(tokens('required')) }]],
  },
  'EC2.181': {
    pass: [disk({ Encrypted: true })],
    fail: [['Encrypted is false', disk({ Encrypted: 'false' })]],
    alike: [['it leaves that to the account', disk({ VolumeSize: 20 })]],
  },
  'AutoScaling.1': {
    pass: [{ ...BALANCED, HealthCheckType: 'ELB' }],
    fail: [
      ['HealthCheckType is EC2', BALANCED],
      ['is EBS', { TrafficSources: [{ Type: 'elbv2' }], HealthCheckType: 'EBS' }],
    ],
    alike: [
      ['it has no load balancer', { TargetGroupARNs: [], TrafficSources: [{ Type: 'vpc-lattice' }] }],
      ['it has several checks', { ...BALANCED, HealthCheckType: 'EBS,ELB' }],
    ],
  },
  'AutoScaling.2': {
    pass: [{ VPCZoneIdentifier: ['a', 'b'], facts: { ZoneCount: 2 } }],
    fail: [
      ['one zone', { VPCZoneIdentifier: ['a'] }],
      ['one zone', { VPCZoneIdentifier: ['a', 'also-a'], facts: { ZoneCount: 1 } }],
    ],
    alike: [['one text names two subnets', { VPCZoneIdentifier: ['a,b'], facts: { ZoneCount: 2 } }]],
    unknown: [{ VPCZoneIdentifier: ['a', 'b'] }, { InstanceId: 'i-1' }],
  },
  'AutoScaling.3': {
    pass: [tokens('required')],
    fail: [['is not set', {}]],
    alike: [['the hop limit is another matter', tokens('required', { HttpPutResponseHopLimit: 2 })]],
    unknown: [{ InstanceId: 'i-1' }],
  },
  'Autoscaling.5': {
    pass: [{ AssociatePublicIpAddress: false }],
    fail: [['is on', { AssociatePublicIpAddress: 'true' }]],
    alike: [['it leaves that to the subnet', {}]],
  },
  'AutoScaling.6': {
    pass: [mixed({ InstanceType: 'm7g.large' }, { InstanceType: 'm6g.large' })],
    fail: [
      ['one instance type', { LaunchTemplate: { Version: '1' } }],
      ['one instance type', mixed({ InstanceType: 'm7g.large' })],
    ],
    alike: [['one override stands for many types', mixed({ InstanceRequirements: { VCpuCount: { Min: 2 } } })]],
  },
  'AutoScaling.9': {
    pass: [{ LaunchTemplate: { Version: '1' } }],
    fail: [['LaunchTemplate is not set', { LaunchConfigurationName: 'web' }]],
    alike: [['its policy names the template', mixed()]],
  },
  'StepFunctions.1': {
    pass: [machine('ERROR')],
    fail: [
      ['Level is OFF', {}],
      ['Level is OFF', machine(undefined, { Destinations: [{}] })],
    ],
    alike: [['it logs the least that there is', machine('FATAL', { IncludeExecutionData: false })]],
  },
};
