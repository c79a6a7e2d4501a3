import { EC2 } from '@aws-sdk/client-ec2';
import { describe, expect, it } from 'vitest';
import { eip } from '../../../lib/drivers/ec2/eip.ts';
import { natGateway } from '../../../lib/drivers/ec2/nat-gateway.ts';
import { aResource, aState, imported } from '../../import/support.ts';
import { as } from '../../support/aws.ts';
import { type Hand, providerContract } from '../contract.ts';
import { awsThrough, converged, deployed, drifted } from '../lifecycle.ts';
import { ec2Stub } from './stubs.ts';
import { aSubnet, aVpc, retagged, TAGS } from './support.ts';

const anAllocation = async (hand: Hand) => (await new EC2(hand).allocateAddress({})).AllocationId as string;
const somewhere = async (hand: Hand) => ({ SubnetId: await aSubnet(hand, await aVpc(hand)), Tags: TAGS });

const assigned = (differs: string) => ({
  differs,
  asks: true as const,
  change: (hand: Hand, NatGatewayId: string) =>
    new EC2(hand).assignPrivateNatGatewayAddress({ NatGatewayId, PrivateIpAddresses: ['10.0.1.99'] }),
});

const REGIONAL = 'only a regional gateway has it';

providerContract(natGateway, {
  alwaysDeclared: { SecondaryPrivateIpAddressCount: 'undeclared, the addresses themselves are watched' },
  noAttribute: {
    EniId: 'only a zonal gateway has it',
    AutoProvisionZones: REGIONAL,
    AutoScalingIps: REGIONAL,
    RouteTableId: REGIONAL,
  },
  examples: [
    {
      title: 'a public one',
      desired: async (hand) => ({
        ...(await somewhere(hand)),
        AllocationId: await anAllocation(hand),
        SecondaryAllocationIds: [await anAllocation(hand)],
      }),
      changes: [
        retagged,
        {
          differs: 'SecondaryAllocationIds',
          asks: true,
          async change(hand, NatGatewayId) {
            const ec2 = new EC2(hand);
            const [{ NatGatewayAddresses }] = (await ec2.describeNatGateways({ NatGatewayIds: [NatGatewayId] }))
              .NatGateways;
            await ec2.disassociateNatGatewayAddress({
              NatGatewayId,
              AssociationIds: [NatGatewayAddresses[1].AssociationId],
            });
            await ec2.associateNatGatewayAddress({ NatGatewayId, AllocationIds: [await anAllocation(hand)] });
          },
        },
      ],
    },
    {
      title: 'a private one with named addresses',
      desired: async (hand) => ({
        ...(await somewhere(hand)),
        ConnectivityType: 'private',
        SecondaryPrivateIpAddresses: ['10.0.1.9'],
      }),
      changes: [assigned('SecondaryPrivateIpAddresses')],
    },
    {
      title: 'a private one with a number of addresses',
      desired: async (hand) => ({
        ...(await somewhere(hand)),
        ConnectivityType: 'private',
        SecondaryPrivateIpAddressCount: 2,
      }),
      changes: [assigned('SecondaryPrivateIpAddressCount')],
    },
    {
      title: 'a regional one',
      desired: async (hand) => ({
        VpcId: await aVpc(hand),
        AvailabilityMode: 'regional',
        AvailabilityZoneAddresses: [{ AvailabilityZone: 'us-east-1a', AllocationIds: [await anAllocation(hand)] }],
      }),
      changes: [
        {
          differs: 'AvailabilityZoneAddresses',
          asks: true,
          change: async (hand, NatGatewayId) =>
            new EC2(hand).associateNatGatewayAddress({
              NatGatewayId,
              AvailabilityZone: 'us-east-1b',
              AllocationIds: [await anAllocation(hand)],
            }),
        },
      ],
    },
  ],
});

const allocationOf = async (hand: Hand, ip: string) =>
  (await new EC2(hand).describeAddresses()).Addresses.find(({ PublicIp }) => PublicIp === ip);

providerContract(eip, {
  examples: [
    {
      desired: () => ({ Domain: 'vpc', InstanceId: 'i-0123456789abcdef0', Tags: TAGS }),
      changes: [
        {
          ...retagged,
          change: async (hand, ip) => retagged.change(hand, (await allocationOf(hand, ip)).AllocationId, {}),
        },
        {
          differs: 'InstanceId',
          asks: true,
          change: async (hand, ip) =>
            new EC2(hand).disassociateAddress({ AssociationId: (await allocationOf(hand, ip)).AssociationId }),
        },
      ],
    },
  ],
});

describe('a NAT gateway', () => {
  const describing = (gateway: () => object, more = {}) =>
    awsThrough(
      ec2Stub({
        DescribeNatGateways: () => ({ natGatewaySet: { item: [{ natGatewayId: 'nat-1', ...gateway() }] } }),
        ...more,
      }),
    );
  const readAs = async (gateway: object) =>
    natGateway.read(await describing(() => gateway), { id: 'nat-1', desired: {} });

  it('is not ready while it is pending, says why it failed, and is gone once its deletion has begun', async () => {
    await expect(readAs({ state: 'pending' })).rejects.toMatchObject({ name: 'NotYet' });
    await expect(readAs({ state: 'failed', failureMessage: 'no internet gateway' })).rejects.toThrow(
      'no internet gateway',
    );
    expect(await readAs({ state: 'deleting' })).toBeUndefined();
  });

  it('gets back the address of one of its zones, if it is regional (stubbed)', async () => {
    const zone = { availabilityZone: 'us-east-1a', availabilityZoneId: 'use1-az1' };
    const item = [{ ...zone, allocationId: 'eipalloc-2', associationId: 'eipassoc-2', status: 'succeeded' }];
    const aws = await describing(
      () => ({
        state: 'available',
        availabilityMode: 'regional',
        autoProvisionZones: 'disabled',
        natGatewayAddressSet: { item },
      }),
      {
        AssociateNatGatewayAddress: (form) => ({
          count: item.push({
            ...item[0],
            availabilityZone: form.AvailabilityZone,
            allocationId: form['AllocationId.1'],
            associationId: 'new',
          }),
        }),
        DisassociateNatGatewayAddress: (form) =>
          Object.assign(
            item.find((it) => it.associationId === form['AssociationId.1']),
            { status: 'disassociating' },
          ),
      },
    );
    const AvailabilityZoneAddresses = [{ AvailabilityZone: 'us-east-1a', AllocationIds: ['eipalloc-1'] }];
    const subject = { id: 'nat-1', desired: { AvailabilityMode: 'regional', AvailabilityZoneAddresses } };
    expect((await drifted(natGateway, aws, subject)).changes).toMatchObject([{ harm: expect.any(String) }]);
    expect(await converged(natGateway, aws, subject)).toMatchObject({ AvailabilityZoneAddresses });
  });
});

describe('an Elastic IP', () => {
  it('leaves alone an association that it does not declare, also when it is deleted', async () => {
    const address = await deployed(eip, { Domain: 'standard' });
    const { AllocationId } = await address.read();
    await new EC2(as('alice')).associateAddress({ AllocationId: String(AllocationId), InstanceId: 'i-1' });
    expect((await address.drift()).changes).toEqual([]);
    await expect(address.destroy()).rejects.toMatchObject({ name: 'NotYet' });
    expect(eip.identify(`${address.id}|${AllocationId}`, {})).toBe(address.id);
  });

  it('is imported from Terraform with its NAT gateway, and both compare clean', async () => {
    const address = await deployed(eip, {});
    const [{ SubnetId }, { AllocationId }] = [await somewhere(as('alice')), await address.read()];
    const gateway = await deployed(natGateway, { SubnetId, AllocationId });
    const { resources } = await imported(
      aState(
        aResource('aws_eip.out', {
          id: AllocationId,
          public_ip: address.id,
          domain: 'vpc',
          instance: '',
          public_ipv4_pool: 'amazon',
        }),
        aResource('aws_nat_gateway.out', {
          ...{ id: gateway.id, allocation_id: AllocationId, subnet_id: SubnetId, connectivity_type: 'public' },
          ...{ private_ip: (await gateway.read()).PrivateIpAddress, secondary_allocation_ids: [] },
          ...{ secondary_private_ip_address_count: 0, secondary_private_ip_addresses: [] },
        }),
      ),
    );
    expect(resources.OutNatGateway).toMatchObject({ AllocationId, SubnetId });
    expect(
      (await drifted(natGateway, gateway.aws, { id: gateway.id, desired: resources.OutNatGateway })).changes,
    ).toEqual([]);
    expect((await drifted(eip, address.aws, { id: address.id, desired: resources.OutEIP })).changes).toEqual([]);
  });
});
