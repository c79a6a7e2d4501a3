import type { Control } from './control.ts';
import { each, noneOf } from './pattern.ts';
import { type Subject, setting } from './setting.ts';

const INSTANCE: Subject = {
  type: 'AWS::EC2::Instance',
  facts: ['Launched'],
  inherited: [{ paths: ['MetadataOptions.HttpTokens'], from: 'the image, the account or a launch template' }],
};

// Cloud Control never gives a launch template's data back, so a fact has that of its default version.
const LAUNCH_TEMPLATE: Subject = { type: 'AWS::EC2::LaunchTemplate', facts: ['LaunchTemplateData'] };

const AS_DEFAULT = 'and make that version the default';

export const instanceControls: Control[] = [
  setting({
    id: 'EC2.3',
    title: 'Attached volumes are encrypted',
    severity: 'medium',
    explanation: 'Its snapshots are not encrypted either, and can be shared with anyone.',
    fix: 'Replace it with an encrypted volume, made from a snapshot of it.',
    of: { type: 'AWS::EC2::Volume', facts: ['IsAttached'] },
    when: { IsAttached: true },
    requires: { Encrypted: true },
    edit: false,
    liveOnly: true,
  }),
  setting({
    id: 'EC2.8',
    title: 'Instances require IMDSv2',
    severity: 'high',
    explanation: "With version 1, a request that an application is tricked into making gives away the role's keys.",
    fix: 'Set HttpTokens to required in MetadataOptions, once the metric MetadataNoToken stays at zero.',
    of: INSTANCE,
    requires: { 'MetadataOptions.HttpTokens': 'required' },
  }),
  setting({
    id: 'EC2.9',
    title: 'Instances have no public IPv4 address',
    severity: 'high',
    explanation: 'With a public address, one wrong security group rule puts the instance on the internet.',
    fix: 'Move it to a private subnet, behind a load balancer or a NAT gateway.',
    of: INSTANCE,
    requires: { 'Launched.HasPublicIp': false, NetworkInterfaces: each({ AssociatePublicIpAddress: false }) },
    fault: 'it has a public IPv4 address',
  }),
  setting({
    id: 'EC2.12',
    title: 'Elastic IP addresses are in use',
    severity: 'low',
    explanation: 'An idle address is billed, and may still be on allow lists that nobody remembers.',
    fix: 'Take it out of DNS records and allow lists, then release it.',
    of: { type: 'AWS::EC2::EIP', facts: ['IsAssociated'] },
    requires: { IsAssociated: true },
    fault: 'it is associated with nothing',
    liveOnly: true,
  }),
  setting({
    id: 'EC2.17',
    title: 'Instances have one network interface',
    severity: 'low',
    explanation: 'An instance in two subnets is a path between them that no route table shows.',
    fix: 'Detach the other interfaces. The nodes of an EKS cluster need theirs, and so an exception.',
    of: INSTANCE,
    requires: { 'Launched.HasSeveralInterfaces': false },
    fault: 'it has several network interfaces',
    liveOnly: true,
  }),
  setting({
    id: 'EC2.23',
    title: 'Transit gateways do not accept attachments unasked',
    severity: 'high',
    explanation: 'Any account that the gateway is shared with could join its VPC to your network.',
    fix: 'Set AutoAcceptSharedAttachments to disable.',
    of: { type: 'AWS::EC2::TransitGateway' },
    requires: { AutoAcceptSharedAttachments: 'disable' },
  }),
  setting({
    id: 'EC2.24',
    title: 'Instances are not paravirtual',
    severity: 'medium',
    explanation: 'Only old images and instance types still work that way.',
    fix: 'Launch a new instance from an HVM image.',
    of: INSTANCE,
    requires: { 'Launched.VirtualizationType': noneOf('paravirtual') },
    fault: 'it is paravirtual',
    liveOnly: true,
  }),
  setting({
    id: 'EC2.25',
    title: 'Launch templates ask for no public address',
    severity: 'high',
    explanation: 'Every instance that is launched from it gets an address on the internet.',
    fix: `Set AssociatePublicIpAddress to false in each network interface, ${AS_DEFAULT}.`,
    of: LAUNCH_TEMPLATE,
    requires: { 'LaunchTemplateData.NetworkInterfaces': each({ AssociatePublicIpAddress: false }) },
  }),
  setting({
    id: 'EC2.170',
    title: 'Launch templates require IMDSv2',
    severity: 'low',
    explanation: "With version 1, a request that an application is tricked into making gives away the role's keys.",
    fix: `Set HttpTokens to required in MetadataOptions, ${AS_DEFAULT}.`,
    of: LAUNCH_TEMPLATE,
    requires: { 'LaunchTemplateData.MetadataOptions.HttpTokens': 'required' },
  }),
  setting({
    id: 'EC2.181',
    title: 'Launch templates do not turn encryption off',
    severity: 'medium',
    explanation: 'Its instances get volumes that are not encrypted, unless the account encrypts them all.',
    fix: `Set Encrypted to true for each volume in BlockDeviceMappings, ${AS_DEFAULT}.`,
    of: LAUNCH_TEMPLATE,
    requires: { 'LaunchTemplateData.BlockDeviceMappings': each({ 'Ebs.Encrypted': noneOf(false) }) },
  }),
];
