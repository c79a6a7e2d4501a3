import { EC2 } from '@aws-sdk/client-ec2';
import { describe, expect, it } from 'vitest';
import { NotYet } from '../../../lib/aws/errors.ts';
import { route } from '../../../lib/drivers/ec2/route.ts';
import { TARGETS } from '../../../lib/drivers/ec2/route-parts.ts';
import { routeTable } from '../../../lib/drivers/ec2/route-table.ts';
import { routeTableAssociation as association } from '../../../lib/drivers/ec2/route-table-association.ts';
import { type Hand, type HandChange, providerContract } from '../contract.ts';
import { claimsOf } from '../lifecycle.ts';
import { routeActions } from './stubs.ts';
import { aGateway, aSubnet, aTable, aVpc, aWorld, retagged, TAGS } from './support.ts';

const EVERYWHERE = { DestinationCidrBlock: '0.0.0.0/0' };
const aLoneTable = async (hand: Hand) => aTable(hand, await aVpc(hand));

providerContract(routeTable, {
  examples: [
    {
      desired: async (hand) => ({ VpcId: await aVpc(hand), Tags: TAGS }),
      changes: [
        {
          differs: 'Routes',
          change: async (hand, RouteTableId) =>
            new EC2(hand).createRoute({ RouteTableId, ...EVERYWHERE, GatewayId: await aGateway(hand) }),
        },
        retagged,
      ],
    },
  ],
});

const retargeted = (target: string, differs: string[]): HandChange => ({
  differs,
  how: `pointed at another ${target}`,
  change: (hand, _id, { RouteTableId }) =>
    new EC2(hand).replaceRoute({ RouteTableId, ...EVERYWHERE, [target]: 'other-1' }),
});

const otherTargets = TARGETS.filter((name) => !['NatGatewayId', 'VpcEndpointId'].includes(name));

providerContract(route, {
  examples: [
    {
      title: 'to a NAT gateway',
      desired: async (hand) => ({ RouteTableId: await aLoneTable(hand), ...EVERYWHERE, NatGatewayId: 'nat-1' }),
      changes: [
        retargeted('NatGatewayId', ['NatGatewayId']),
        ...otherTargets.map((target) => retargeted(target, [target, 'NatGatewayId'])),
        { ...retargeted('VpcEndpointId', ['GatewayId', 'NatGatewayId']), sets: ['VpcEndpointId'] },
      ],
    },
  ],
});

const moveSubnet = async (hand: Hand, _id: string, { SubnetId }) => {
  const ec2 = new EC2(hand);
  const { RouteTables: [table] = [] } = await ec2.describeRouteTables({
    Filters: [{ Name: 'association.subnet-id', Values: [SubnetId] }],
  });
  const AssociationId = table?.Associations?.[0]?.RouteTableAssociationId;
  await ec2.replaceRouteTableAssociation({ AssociationId, RouteTableId: await aTable(hand, table?.VpcId as string) });
};

async function anAssociation(hand: Hand) {
  const VpcId = await aVpc(hand);
  return { SubnetId: await aSubnet(hand, VpcId), RouteTableId: await aTable(hand, VpcId) };
}

providerContract(association, {
  examples: [{ desired: anAssociation, changes: [{ differs: 'RouteTableId', change: moveSubnet }] }],
});

describe('a route', () => {
  const destinations = [
    EVERYWHERE,
    { DestinationIpv6CidrBlock: '2001:DB8:0::/48' },
    { DestinationPrefixListId: 'pl-1' },
  ];

  it.each(TARGETS)('is pointed back at its %s, whatever its destination (stubbed)', async (target) => {
    const { aws, ec2, hand, deploy, diff, heal } = await aWorld(routeActions());
    const RouteTableId = await aLoneTable(hand);
    for (const destination of destinations) {
      const subject = await deploy(route, { RouteTableId, ...destination, [target]: 'ours-1' });
      const spelled = { [Object.keys(destination).join()]: subject.id.split('|')[1] };
      await ec2.replaceRoute({ RouteTableId, ...spelled, InstanceId: 'i-theirs' });
      expect((await diff(route, subject)).action).toBe('update');
      expect(Object.values(await heal(route, subject))).toContain('ours-1');
      await route.delete?.(aws, subject);
      expect(await route.read(aws, subject)).toBeUndefined();
    }
  });

  it('waits for its gateway to be attached', async () => {
    const { aws } = await aWorld({ CreateRoute: () => 'Gateway.NotAttached' });
    const desired = { RouteTableId: 'rtb-1', ...EVERYWHERE, GatewayId: 'igw-1' };
    await expect(route.create?.(aws, desired, 'token')).rejects.toThrow(NotYet);
  });

  it('is refused without a target', async () => {
    const { aws } = await aWorld();
    await expect(route.create?.(aws, { RouteTableId: 'rtb-1', ...EVERYWHERE }, 'token')).rejects.toThrow(
      'exactly one of',
    );
  });
});

describe('a heal of a route table', () => {
  it("removes a route added by hand, and neither a sibling's nor AWS's own (stubbed)", async () => {
    const keptByAws = [
      { destinationCidrBlock: '10.0.0.0/16', gatewayId: 'local', origin: 'CreateRouteTable' },
      { destinationCidrBlock: '172.16.0.0/12', gatewayId: 'vgw-1', origin: 'EnableVgwRoutePropagation' },
      { destinationCidrBlock: '192.168.0.0/24', networkInterfaceId: 'eni-1', origin: 'Advertisement' },
      { destinationPrefixListId: 'pl-s3', gatewayId: 'vpce-1', origin: 'CreateRoute' },
      { destinationCidrBlock: '169.254.171.0/24', gatewayId: 'VpcLattice', origin: 'CreateRoute' },
    ];
    const { ec2, hand, deploy, heal, takeWrites } = await aWorld(routeActions(keptByAws));
    const table = await deploy(routeTable, { VpcId: await aVpc(hand) });
    const sibling = await deploy(route, {
      RouteTableId: table.id,
      DestinationCidrBlock: '10.9.9.9/16',
      NatGatewayId: 'nat-1',
    });
    await ec2.createRoute({ RouteTableId: table.id, DestinationIpv6CidrBlock: '::/0', GatewayId: 'igw-1' });
    await heal(routeTable, table, claimsOf(route, sibling));
    expect(takeWrites()).toMatchObject([{ Action: 'DeleteRoute', DestinationIpv6CidrBlock: '::/0' }]);
  });
});

describe('an association', () => {
  it('moves a subnet back in one call', async () => {
    const { hand, deploy, heal, takeWrites } = await aWorld();
    const subject = await deploy(association, await anAssociation(hand));
    await moveSubnet(hand, subject.id, subject.desired);
    const live = await heal(association, subject);
    expect(takeWrites()).toMatchObject([{ Action: 'ReplaceRouteTableAssociation' }]);
    expect(association.ref?.(subject.id, live)).toMatch(/^rtbassoc-/);
  });

  it('leaves a subnet that someone has moved where it is, when it is deleted', async () => {
    const { aws, hand, deploy, takeWrites } = await aWorld();
    const subject = await deploy(association, await anAssociation(hand));
    await moveSubnet(hand, subject.id, subject.desired);
    await association.delete?.(aws, subject);
    expect(takeWrites()).toEqual([]);
  });
});
