import { EC2 } from '@aws-sdk/client-ec2';
import { describe, expect, it } from 'vitest';
import { NotYet } from '../../../lib/aws/errors.ts';
import { schemaOf } from '../../../lib/catalog/schemas.ts';
import { gatewayAttachment } from '../../../lib/drivers/ec2/gateway-attachment.ts';
import { internetGateway } from '../../../lib/drivers/ec2/internet-gateway.ts';
import { subnet } from '../../../lib/drivers/ec2/subnet.ts';
import { vpc } from '../../../lib/drivers/ec2/vpc.ts';
import { awsAs, controls, uniqueName } from '../../support/aws.ts';
import { type Hand, type HandChange, providerContract } from '../contract.ts';
import { ec2Stub, subnetActions } from './stubs.ts';
import { aGateway, aSubnet, aVpc, aWorld, retagged, TAGS } from './support.ts';

const vpcFlag = (differs: string, Value: boolean): HandChange => ({
  differs,
  change: (hand, VpcId) => new EC2(hand).modifyVpcAttribute({ VpcId, [differs]: { Value } }),
});

const encryptionAttributes = schemaOf(vpc.type)?.attributes.filter((name) => name.startsWith('VpcEncryptionControl'));

providerContract(vpc, {
  examples: [
    {
      desired: () => ({ CidrBlock: '10.20.0.0/16', EnableDnsHostnames: true, EnableDnsSupport: true, Tags: TAGS }),
      changes: [vpcFlag('EnableDnsHostnames', false), vpcFlag('EnableDnsSupport', false), retagged],
    },
    {
      title: 'on dedicated hardware',
      desired: () => ({ CidrBlock: '10.21.0.0/16', InstanceTenancy: 'dedicated' }),
      changes: [
        {
          differs: 'InstanceTenancy',
          replaces: true,
          change: (hand, VpcId) => new EC2(hand).modifyVpcTenancy({ VpcId, InstanceTenancy: 'default' }),
        },
      ],
    },
  ],
  noAttribute: Object.fromEntries(encryptionAttributes?.map((name) => [name, 'its property is not supported']) ?? []),
});

const subnetSetting = (differs: string, setting: object, stubbed?: true): HandChange => ({
  differs,
  how: Object.keys(setting).join(),
  stubbed,
  change: (hand, SubnetId) => new EC2(hand).modifySubnetAttribute({ SubnetId, ...setting }),
});

providerContract(subnet, {
  stub: ec2Stub(subnetActions()),
  examples: [
    {
      desired: async (hand) => ({
        VpcId: await aVpc(hand),
        CidrBlock: '10.0.1.0/24',
        AvailabilityZone: 'us-east-1b',
        AssignIpv6AddressOnCreation: true,
        EnableDns64: true,
        EnableLniAtDeviceIndex: 1,
        Ipv6CidrBlock: '2001:db8:0:1:0:0:0:0/64',
        PrivateDnsNameOptionsOnLaunch: { HostnameType: 'resource-name', EnableResourceNameDnsARecord: true },
        Tags: TAGS,
      }),
      changes: [
        subnetSetting('MapPublicIpOnLaunch', { MapPublicIpOnLaunch: { Value: true } }),
        subnetSetting('PrivateDnsNameOptionsOnLaunch', { PrivateDnsHostnameTypeOnLaunch: 'ip-name' }),
        subnetSetting('PrivateDnsNameOptionsOnLaunch', { EnableResourceNameDnsAAAARecordOnLaunch: { Value: true } }),
        subnetSetting('AssignIpv6AddressOnCreation', { AssignIpv6AddressOnCreation: { Value: false } }, true),
        subnetSetting('EnableDns64', { EnableDns64: { Value: false } }, true),
        subnetSetting('EnableLniAtDeviceIndex', { DisableLniAtDeviceIndex: { Value: true } }, true),
        {
          differs: 'Ipv6CidrBlock',
          stubbed: true,
          async change(hand, SubnetId) {
            const ec2 = new EC2(hand);
            await ec2.modifySubnetAttribute({ SubnetId, AssignIpv6AddressOnCreation: { Value: false } });
            await ec2.disassociateSubnetCidrBlock({ AssociationId: `assoc/${SubnetId}` });
            await ec2.associateSubnetCidrBlock({ SubnetId, Ipv6CidrBlock: '2001:db8:0:2::/64' });
            await ec2.modifySubnetAttribute({ SubnetId, AssignIpv6AddressOnCreation: { Value: true } });
          },
        },
        retagged,
      ],
    },
  ],
  unchangeable: { AvailabilityZone: 'a subnet cannot move', AvailabilityZoneId: 'a subnet cannot move' },
  noAttribute: { BlockPublicAccessStates: 'the emulator leaves it out' },
});

providerContract(internetGateway, { examples: [{ desired: () => ({ Tags: TAGS }), changes: [retagged] }] });

const aVpnGateway = async (hand: Hand) =>
  (await new EC2(hand).createVpnGateway({ Type: 'ipsec.1' })).VpnGateway?.VpnGatewayId as string;

async function swapInternetGateway(hand: Hand, _id: string, { VpcId, InternetGatewayId }) {
  await new EC2(hand).detachInternetGateway({ VpcId, InternetGatewayId });
  await new EC2(hand).attachInternetGateway({ VpcId, InternetGatewayId: await aGateway(hand) });
}

async function swapVpnGateway(hand: Hand, _id: string, { VpcId, VpnGatewayId }) {
  await new EC2(hand).detachVpnGateway({ VpcId, VpnGatewayId });
  await new EC2(hand).attachVpnGateway({ VpcId, VpnGatewayId: await aVpnGateway(hand) });
}

providerContract(gatewayAttachment, {
  examples: [
    {
      title: 'of an internet gateway',
      desired: async (hand) => ({ VpcId: await aVpc(hand), InternetGatewayId: await aGateway(hand) }),
      changes: [{ differs: 'InternetGatewayId', change: swapInternetGateway, asks: true }],
    },
    {
      title: 'of a VPN gateway',
      desired: async (hand) => ({ VpcId: await aVpc(hand), VpnGatewayId: await aVpnGateway(hand) }),
      changes: [{ differs: 'VpnGatewayId', change: swapVpnGateway, asks: true }],
    },
  ],
});

describe('a VPC', () => {
  it('is not created again when the answer is an error', async () => {
    const caller = uniqueName('setpoint');
    const removeFault = await controls().addFault({ kind: 'error', caller, times: 1 });
    await expect(vpc.create?.(awsAs(caller), { CidrBlock: '10.0.0.0/16' }, caller)).rejects.toThrow('InternalError');
    await removeFault();
    expect(await controls().calls({ caller, operation: 'CreateVpc' })).toHaveLength(1);
  });

  it('does not look ready while it is pending (stubbed)', async () => {
    const { aws } = await aWorld({
      DescribeVpcs: () => ({ vpcSet: { item: [{ vpcId: 'vpc-1', state: 'pending' }] } }),
    });
    await expect(vpc.read(aws, { id: 'vpc-1', desired: {} })).rejects.toThrow(NotYet);
  });

  it('waits to be deleted while it has a subnet', async () => {
    const { aws, hand } = await aWorld();
    const id = await aVpc(hand);
    await aSubnet(hand, id);
    await expect(vpc.delete?.(aws, { id, desired: {} })).rejects.toThrow(NotYet);
  });

  it('switches host names off before DNS support, and on after it', async () => {
    const { deploy, heal, takeWrites } = await aWorld();
    const dns = (isOn: boolean) => ({ CidrBlock: '10.0.0.0/16', EnableDnsSupport: isOn, EnableDnsHostnames: isOn });
    const { id } = await deploy(vpc, dns(true));
    await heal(vpc, { id, desired: dns(false) });
    await heal(vpc, { id, desired: dns(true) });
    expect(takeWrites()).toMatchObject([
      { 'EnableDnsHostnames.Value': 'false' },
      { 'EnableDnsSupport.Value': 'false' },
      { 'EnableDnsSupport.Value': 'true' },
      { 'EnableDnsHostnames.Value': 'true' },
    ]);
  });

  it('goes from dedicated to default tenancy in place (stubbed)', async () => {
    const { deploy, heal, actions } = await aWorld();
    const { id, desired: previous } = await deploy(vpc, { CidrBlock: '10.0.0.0/16', InstanceTenancy: 'dedicated' });
    actions.ModifyVpcTenancy = ({ InstanceTenancy: instanceTenancy }) => {
      actions.DescribeVpcs = async (_form, real) => ({
        vpcSet: { item: [{ ...(await real()).vpcSet.item[0], instanceTenancy }] },
      });
      return { return: true };
    };
    expect((await heal(vpc, { id, previous, desired: { CidrBlock: '10.0.0.0/16' } })).InstanceTenancy).toBe('default');
  });
});

describe('a subnet', () => {
  it('finds the one that has its range in the way', async () => {
    const { aws, hand } = await aWorld();
    const VpcId = await aVpc(hand);
    const theirs = await aSubnet(hand, VpcId);
    expect(await subnet.find(aws, { VpcId, CidrBlock: '10.0.1.7/24' })).toBe(theirs);
    expect(await subnet.find(aws, { VpcId, CidrBlock: '10.0.2.0/24' })).toBeUndefined();
  });
});

describe('a gateway attachment', () => {
  it("leaves someone else's gateway attached when it is deleted", async () => {
    const { aws, hand, deploy, takeWrites } = await aWorld();
    const desired = { VpcId: await aVpc(hand), InternetGatewayId: await aGateway(hand) };
    const attachment = await deploy(gatewayAttachment, desired);
    await swapInternetGateway(hand, attachment.id, desired);
    await gatewayAttachment.delete?.(aws, attachment);
    expect(takeWrites()).toEqual([]);
  });

  const withVpnGateway = (state: string) =>
    aWorld({
      DescribeVpnGateways: () => ({
        vpnGatewaySet: { item: [{ vpnGatewayId: 'vgw-1', attachments: { item: [{ vpcId: 'vpc-1', state }] } }] },
      }),
    });
  const subject = { id: 'VPN|vpc-1', desired: { VpcId: 'vpc-1', VpnGatewayId: 'vgw-1' } };

  it('does not look ready while it is attaching (stubbed)', async () => {
    await expect(gatewayAttachment.read((await withVpnGateway('attaching')).aws, subject)).rejects.toThrow(NotYet);
  });

  it('is absent while it is detaching, and waits to be attached again (stubbed)', async () => {
    const { aws } = await withVpnGateway('detaching');
    expect(await gatewayAttachment.read(aws, subject)).toBeUndefined();
    await expect(gatewayAttachment.create?.(aws, subject.desired, 'token')).rejects.toThrow(NotYet);
  });
});
