import type { EC2, Instance } from '@aws-sdk/client-ec2';
import { tailOf } from '../../catalog/identifier.ts';
import { digestOf, type Properties, sortedSet } from '../../model/json.ts';
import type { PropertyRule, PropertyRules } from '../../model/rules.ts';
import { asProperties, asText, objectOf } from '../../model/values.ts';
import { ONLY_COMPARED } from '../shared/only-compared.ts';
import type { Subject } from '../shared/provider.ts';
import { declares } from '../shared/reads.ts';
import { each } from '../table/facet.ts';
import { touchedIfSent } from './events.ts';

// The settings of an instance that Setpoint only compares. Most change only while it is stopped, and Setpoint stops none.

export const DISKS = 'Disks';

/** What a template leaves out can come from the image, the account or a launch template. */
const PICKED: PropertyRule = { ...ONLY_COMPARED, filled: true };

export const comparedRules: PropertyRules = {
  ...each('InstanceInitiatedShutdownBehavior InstanceType KernelId Monitoring RamdiskId SourceDestCheck', PICKED),
  ...each('PrivateDnsNameOptions Tenancy', PICKED),
  ...each(
    `CreditSpecification.CPUCredits PrivateDnsNameOptions.EnableResourceNameDnsAAAARecord
    PrivateDnsNameOptions.EnableResourceNameDnsARecord PrivateDnsNameOptions.HostnameType`,
    { filled: true },
  ),
  Affinity: { ...PICKED, whenAbsent: 'default', movesWith: ['HostId', 'Tenancy'] },
  // Only a burstable type has it.
  CreditSpecification: { ...PICKED, unreadWhenAbsent: true, movesWith: ['InstanceType'] },
  EbsOptimized: { ...PICKED, movesWith: ['InstanceType'] },
  HostId: { ...PICKED, unreadWhenAbsent: true, movesWith: ['Affinity', 'InstanceType', 'Tenancy'] },
  IamInstanceProfile: { ...PICKED, canonical: (profile) => tailOf(asText(profile)).toLowerCase() },
  // Only reads have these two. No read tells an image's disks from declared ones, and user data often holds secrets.
  [DISKS]: {
    ...ONLY_COMPARED,
    shape: { kind: 'list', of: { kind: 'json' } },
    key: (disk) => asText(objectOf(disk).VolumeId),
    movesWith: ['BlockDeviceMappings', 'Volumes'],
    // A new instance is listed before its disks are.
    filledLater: true,
  },
  UserDataDigest: { ...ONLY_COMPARED, shape: { kind: 'string' }, secret: true, movesWith: ['UserData'] },
};

/** The field by which ModifyInstanceAttribute changes each. */
export const COMPARED_ATTRIBUTES: Record<string, RegExp> = {
  CreditSpecification: /instanceType/i,
  [DISKS]: /blockDeviceMapping/i,
  EbsOptimized: /ebsOptimized|instanceType/i,
  InstanceInitiatedShutdownBehavior: /ShutdownBehavior/i,
  InstanceType: /instanceType/i,
  KernelId: /kernel/i,
  RamdiskId: /ramdisk/i,
  SourceDestCheck: /sourceDestCheck/i,
  UserDataDigest: /userData/i,
};

export const COMPARED_CALLS = {
  AssociateIamInstanceProfile: ['IamInstanceProfile'],
  AttachVolume: [DISKS],
  DetachVolume: [DISKS],
  DisassociateIamInstanceProfile: ['IamInstanceProfile'],
  ModifyInstanceCreditSpecification: ['CreditSpecification'],
  ModifyInstancePlacement: touchedIfSent({ Affinity: /affinity/i, HostId: /hostId|affinity/i, Tenancy: /tenancy/i }),
  ModifyPrivateDnsNameOptions: ['PrivateDnsNameOptions'],
  MonitorInstances: ['Monitoring'],
  ReplaceIamInstanceProfileAssociation: ['IamInstanceProfile'],
  UnmonitorInstances: ['Monitoring'],
};

function describedSettings(found: Instance, { desired }: Subject): object {
  const { Affinity, HostId, Tenancy } = found.Placement ?? {};
  const disks = (found.BlockDeviceMappings ?? [])
    .filter(({ Ebs }) => !Ebs?.Status?.startsWith('detach'))
    .map(({ DeviceName, Ebs }) =>
      asProperties({ Device: DeviceName, VolumeId: Ebs?.VolumeId, DeleteOnTermination: Ebs?.DeleteOnTermination }),
    );
  return {
    Affinity,
    [DISKS]: disks.length > 0 ? sortedSet(disks) : undefined,
    EbsOptimized: found.EbsOptimized,
    // Without affinity, EC2 picks a host at each start.
    HostId: Affinity === 'host' || desired.HostId ? HostId : undefined,
    IamInstanceProfile: tailOf(found.IamInstanceProfile?.Arn ?? ''),
    InstanceType: found.InstanceType,
    KernelId: found.KernelId,
    Monitoring: found.Monitoring?.State === 'enabled' || found.Monitoring?.State === 'pending',
    PrivateDnsNameOptions: found.PrivateDnsNameOptions,
    RamdiskId: found.RamdiskId,
    SourceDestCheck: found.SourceDestCheck,
    Tenancy,
  };
}

export async function liveSettings(ec2: EC2, found: Instance, subject: Subject): Promise<Properties> {
  const InstanceId = subject.id;
  const live = asProperties(describedSettings(found, subject));
  if (declares(subject, 'InstanceInitiatedShutdownBehavior')) {
    const answer = await ec2.describeInstanceAttribute({ InstanceId, Attribute: 'instanceInitiatedShutdownBehavior' });
    live.InstanceInitiatedShutdownBehavior = answer.InstanceInitiatedShutdownBehavior?.Value;
  }
  if (declares(subject, 'UserDataDigest')) {
    const { UserData } = await ec2.describeInstanceAttribute({ InstanceId, Attribute: 'userData' });
    live.UserDataDigest = UserData?.Value && digestOf(UserData.Value);
  }
  if (declares(subject, 'CreditSpecification') && /^t\d/.test(found.InstanceType ?? '')) {
    const answer = await ec2.describeInstanceCreditSpecifications({ InstanceIds: [InstanceId] });
    const CPUCredits = answer.InstanceCreditSpecifications?.[0]?.CpuCredits;
    live.CreditSpecification = CPUCredits && { CPUCredits };
  }
  return live;
}
