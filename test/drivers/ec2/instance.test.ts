import { EC2 } from '@aws-sdk/client-ec2';
import { IAM } from '@aws-sdk/client-iam';
import { describe, expect, it } from 'vitest';
import { instance } from '../../../lib/drivers/ec2/instance.ts';
import { uniqueName } from '../../support/aws.ts';
import { type Hand, type HandChange, ONLY_COMPARED, providerContract } from '../contract.ts';
import type { Form } from './stubs.ts';
import { aGroup, aWorld, retagged, TAGS } from './support.ts';

const IMAGE = 'ami-0123456789abcdef0';

const launch = async (hand: Hand) =>
  (await new EC2(hand).runInstances({ ImageId: IMAGE, InstanceType: 't3.micro', MinCount: 1, MaxCount: 1 }))
    .Instances?.[0]?.InstanceId as string;

const regrouped = (differs: string): HandChange => ({
  differs,
  change: async (hand, InstanceId) =>
    new EC2(hand).modifyInstanceAttribute({ InstanceId, Groups: [await aGroup(hand)] }),
});

const metadata = (options: object): HandChange => ({
  differs: 'MetadataOptions',
  how: Object.keys(options).join(),
  change: (hand, InstanceId) => new EC2(hand).modifyInstanceMetadataOptions({ InstanceId, ...options }),
});

/** A change that Setpoint finds and leaves to a person. */
const compared = (
  differs: string | string[],
  change: (ec2: EC2, InstanceId: string, hand: Hand) => Promise<unknown>,
  more: Partial<HandChange> = {},
): HandChange => ({
  differs,
  ...ONLY_COMPARED,
  change: (hand, id) => change(new EC2(hand), id, hand),
  ...more,
});

const attribute = (differs: string, name: string, Value: unknown, more = {}) =>
  compared(differs, (ec2, InstanceId) => ec2.modifyInstanceAttribute({ InstanceId, [name]: { Value } }), more);

async function aProfile(hand: Hand) {
  const Name = uniqueName('admin');
  await new IAM(hand).createInstanceProfile({ InstanceProfileName: Name });
  return { Name };
}

async function profileAssociation(ec2: EC2, id: string) {
  const Filters = [{ Name: 'instance-id', Values: [id] }];
  const [{ AssociationId }] = (await ec2.describeIamInstanceProfileAssociations({ Filters }))
    .IamInstanceProfileAssociations;
  return { AssociationId };
}

const comparedChanges: HandChange[] = [
  compared(
    'IamInstanceProfile',
    async (ec2, InstanceId, hand) =>
      ec2.associateIamInstanceProfile({ InstanceId, IamInstanceProfile: await aProfile(hand) }),
    { how: 'given' },
  ),
  compared(
    'IamInstanceProfile',
    async (ec2, id, hand) =>
      ec2.replaceIamInstanceProfileAssociation({
        ...(await profileAssociation(ec2, id)),
        IamInstanceProfile: await aProfile(hand),
      }),
    { how: 'replaced' },
  ),
  compared(
    'IamInstanceProfile',
    async (ec2, id) => ec2.disassociateIamInstanceProfile(await profileAssociation(ec2, id)),
    { how: 'taken away' },
  ),
  compared('Monitoring', (ec2, id) => ec2.monitorInstances({ InstanceIds: [id] })),
  compared('CreditSpecification', (ec2, InstanceId) =>
    ec2.modifyInstanceCreditSpecification({ InstanceCreditSpecifications: [{ InstanceId, CpuCredits: 'unlimited' }] }),
  ),
  compared('PrivateDnsNameOptions', (ec2, InstanceId) =>
    ec2.modifyPrivateDnsNameOptions({ InstanceId, EnableResourceNameDnsARecord: true }),
  ),
  compared(
    'Disks',
    async (ec2, InstanceId) => {
      const { VolumeId } = await ec2.createVolume({ AvailabilityZone: 'us-east-1a', Size: 1 });
      await ec2.attachVolume({ InstanceId, VolumeId, Device: '/dev/sdf' });
    },
    { how: 'one more', sets: ['Volumes'] },
  ),
  compared(
    'Disks',
    (ec2, InstanceId) =>
      ec2.modifyInstanceAttribute({
        InstanceId,
        BlockDeviceMappings: [{ DeviceName: '/dev/sdf', Ebs: { DeleteOnTermination: true } }],
      }),
    { how: 'one to go with the instance', sets: ['BlockDeviceMappings'] },
  ),
  attribute('SourceDestCheck', 'SourceDestCheck', false),
  attribute('InstanceInitiatedShutdownBehavior', 'InstanceInitiatedShutdownBehavior', 'terminate'),
  // The rest need it to be stopped, which is itself no change.
  compared('InstanceType', async (ec2, InstanceId) => {
    await ec2.stopInstances({ InstanceIds: [InstanceId] });
    await ec2.modifyInstanceAttribute({ InstanceId, InstanceType: { Value: 'm5.24xlarge' } });
  }),
  attribute('EbsOptimized', 'EbsOptimized', true),
  attribute('KernelId', 'Kernel', 'aki-1'),
  attribute('RamdiskId', 'Ramdisk', 'ari-1'),
  attribute('UserDataDigest', 'UserData', Buffer.from('#!/bin/sh\nadduser intruder'), { sets: ['UserData'] }),
  compared(['Affinity', 'HostId', 'Tenancy'], (ec2, InstanceId) =>
    ec2.modifyInstancePlacement({ InstanceId, Tenancy: 'host', Affinity: 'host', HostId: 'h-1' }),
  ),
];

providerContract(instance, {
  alwaysDeclared: { SecurityGroups: 'undeclared, the groups are watched by their ids' },
  unwatched: { SsmAssociations: 'each is a resource of Systems Manager, and a read of the instance does not show it' },
  examples: [
    {
      title: 'with groups by id',
      createByHand: launch,
      desired: async (hand) => ({
        ImageId: IMAGE,
        InstanceType: 't3.micro',
        DisableApiTermination: true,
        MetadataOptions: { HttpTokens: 'required', HttpPutResponseHopLimit: 1 },
        SecurityGroupIds: [await aGroup(hand), await aGroup(hand)],
        Tags: TAGS,
      }),
      changes: [
        regrouped('SecurityGroupIds'),
        metadata({ HttpTokens: 'optional' }),
        metadata({ HttpPutResponseHopLimit: 5 }),
        metadata({ InstanceMetadataTags: 'enabled' }),
        {
          differs: 'DisableApiTermination',
          change: (hand, InstanceId) =>
            new EC2(hand).modifyInstanceAttribute({ InstanceId, DisableApiTermination: { Value: false } }),
        },
        retagged,
      ],
    },
    {
      title: 'with groups by name',
      createByHand: launch,
      async desired(hand) {
        const name = uniqueName('web');
        await aGroup(hand, name);
        return { SecurityGroups: [name], Tags: TAGS };
      },
      changes: [regrouped('SecurityGroups')],
    },
    { title: 'with nothing declared', createByHand: launch, desired: () => ({ Tags: TAGS }), changes: comparedChanges },
  ],
});

describe('an instance', () => {
  it('is absent once terminated, though EC2 still lists it', async () => {
    const { aws, ec2, hand } = await aWorld();
    const id = await launch(hand);
    await ec2.terminateInstances({ InstanceIds: [id] });
    expect(await instance.read(aws, { id, desired: {} })).toBeUndefined();
  });

  it('differs by a declared type, and is not stopped for it', async () => {
    const { hand, diff, heal, takeWrites } = await aWorld();
    const subject = { id: await launch(hand), desired: { InstanceType: 'm7g.large', UserData: 'ZWNobw==' } };
    expect(await diff(instance, subject)).toMatchObject({
      changes: [{ path: ['InstanceType'] }],
      notChecked: ['UserData'],
    });
    await expect(heal(instance, subject)).rejects.toThrow('cannot change InstanceType');
    expect(takeWrites()).toEqual([]);
  });

  it('is in sync with what a template declares in its own spelling, and gives no user data', async () => {
    const { ec2, hand, diff, read } = await aWorld();
    const [IamInstanceProfile, UserData] = [await aProfile(hand), btoa('TOKEN=hush')];
    const { Instances } = await ec2.runInstances({
      ImageId: IMAGE,
      MinCount: 1,
      MaxCount: 1,
      IamInstanceProfile,
      UserData,
    });
    const desired = {
      Affinity: 'default',
      CreditSpecification: { CPUCredits: 'standard' },
      IamInstanceProfile: IamInstanceProfile.Name,
      Monitoring: 'false',
      PrivateDnsNameOptions: { HostnameType: 'ip-name' },
      SourceDestCheck: 'true',
      Tenancy: 'default',
    };
    const subject = { id: String(Instances[0].InstanceId), desired, whole: true };
    expect(await diff(instance, subject)).toEqual({ action: 'none', changes: [] });
    const live = await read(instance, subject);
    expect(live.UserDataDigest).toBeTruthy();
    expect(JSON.stringify(live)).not.toMatch(new RegExp(`hush|${UserData}`));
  });

  it.each([
    ['v2.0', 'required'],
    [undefined, 'optional'],
  ])(
    'with nothing declared, on an image whose ImdsSupport is %s, has tokens %s (stubbed)',
    async (imdsSupport, HttpTokens) => {
      const DescribeImages = () => ({ imagesSet: { item: [{ imageId: IMAGE, imdsSupport }] } });
      const { ec2, hand, heal } = await aWorld({ DescribeImages });
      const id = await launch(hand);
      await ec2.modifyInstanceMetadataOptions({
        InstanceId: id,
        HttpTokens: 'optional',
        InstanceMetadataTags: 'enabled',
      });
      const live = await heal(instance, { id, desired: {} });
      expect(live.MetadataOptions).toMatchObject({ HttpTokens, InstanceMetadataTags: 'enabled' });
    },
  );

  it("has only its primary interface's groups healed (stubbed)", async () => {
    const groupOf: Form = { 'eni-second': 'sg-other', 'eni-first': 'sg-theirs' };
    const networkInterfaceSet = () => ({
      item: Object.entries(groupOf).map(([networkInterfaceId, groupId], index) => ({
        networkInterfaceId,
        attachment: { deviceIndex: 1 - index },
        groupSet: { item: [{ groupId }] },
      })),
    });
    const { heal } = await aWorld({
      DescribeInstances: () => ({
        reservationSet: {
          item: [{ instancesSet: { item: [{ instanceId: 'i-1', networkInterfaceSet: networkInterfaceSet() }] } }],
        },
      }),
      ModifyNetworkInterfaceAttribute(form) {
        groupOf[form.NetworkInterfaceId as string] = form['SecurityGroupId.1'] as string;
        return { return: true };
      },
    });
    await heal(instance, { id: 'i-1', desired: { NetworkInterfaces: [{ DeviceIndex: '0', GroupSet: ['sg-ours'] }] } });
    expect(groupOf).toEqual({ 'eni-first': 'sg-ours', 'eni-second': 'sg-other' });
  });
});
