import { ec2Client } from '../../aws/clients.ts';
import { tolerate } from '../../aws/errors.ts';
import type { Aws } from '../../aws/session.ts';
import {
  type Block,
  type Field,
  type Fields,
  firstOf,
  isSet,
  joinedBy,
  partOf,
  read,
  type Whole,
} from '../../catalog/terraform.ts';
import type { TrailEvent } from '../../model/cloudtrail.ts';
import { SECOND_MS } from '../../model/duration.ts';
import { digestOf } from '../../model/json.ts';
import { membersOf } from '../../model/update.ts';
import { asText, objectsOf } from '../../model/values.ts';
import { entry } from '../shared/kind.ts';
import { despiteLag } from '../shared/lag.ts';
import { EVERYTHING, type Provider } from '../shared/provider.ts';
import { createdWith, createOnce, isUnseen } from './creation.ts';
import { ec2Events, fieldsIn } from './events.ts';
import { routeTables } from './lookups.ts';
import { readsOf } from './reads.ts';
import { removal } from './removal.ts';
import { destinationField, destinationOf, isAdded, routeProperties } from './route-parts.ts';
import { ec2TagOf, liveTags, nameTagIn, TAG_ACTIONS, updateTags } from './tags.ts';

const TYPE = 'AWS::EC2::RouteTable';

const GONE = 'InvalidRouteTableID.NotFound';

/**
 * A call that ends an association gives only the association's id, which changes whenever a subnet moves. All such ids
 * share this key, so that the call has every declared association looked at.
 */
export const ANY_ASSOCIATION = 'rtbassoc-*';

const tablesIn = (event: TrailEvent): string[] => [
  ...fieldsIn(event, 'routeTableId', 'routeTable.routeTableId'),
  ...(event.eventName === 'AssociateRouteTable' ? [] : fieldsIn(event, 'associationId')),
];

export async function deleteRoute(aws: Aws, RouteTableId: string, destination: string): Promise<void> {
  const deleted = (await ec2Client(aws)).deleteRoute({ RouteTableId, ...destinationField(destination) });
  await tolerate([GONE, 'InvalidRoute.NotFound'], deleted);
}

const ROUTE: Fields = {
  DestinationCidrBlock: firstOf('destination_cidr_block', 'cidr_block'),
  DestinationIpv6CidrBlock: firstOf('destination_ipv6_cidr_block', 'ipv6_cidr_block'),
  DestinationPrefixListId: 'destination_prefix_list_id',
  CarrierGatewayId: 'carrier_gateway_id',
  CoreNetworkArn: 'core_network_arn',
  EgressOnlyInternetGatewayId: 'egress_only_gateway_id',
  GatewayId: 'gateway_id',
  InstanceId: 'instance_id',
  LocalGatewayId: 'local_gateway_id',
  NatGatewayId: 'nat_gateway_id',
  NetworkInterfaceId: 'network_interface_id',
  TransitGatewayId: 'transit_gateway_id',
  VpcEndpointId: 'vpc_endpoint_id',
  VpcPeeringConnectionId: 'vpc_peering_connection_id',
};

const routeIn = (block: Block): Block =>
  Object.fromEntries(Object.entries(read(ROUTE, block) as Block).filter(([, value]) => isSet(value)));

const ROUTE_ID = joinedBy(
  '_',
  'route_table_id',
  'destination_cidr_block',
  'destination_ipv6_cidr_block',
  'destination_prefix_list_id',
);

const ownRoute: Field = (block) => [routeIn(block)];

const inlineRoutes: Field = (table) => objectsOf(table.route).map(routeIn);

const inTerraform: Whole = { type: TYPE, inline: { Routes: inlineRoutes } };

export const routeTable: Provider = despiteLag(isUnseen, {
  type: TYPE,
  properties: {
    // Only reads have it. Each declared route claims its destination, and what is left was added by hand.
    Routes: { shape: { kind: 'list', of: { kind: 'json' } }, guarded: true, key: destinationOf },
    Tags: {},
    VpcId: {},
  },
  events: ec2Events('rtb', tablesIn, {
    CreateRouteTable: EVERYTHING,
    DeleteRouteTable: EVERYTHING,
    CreateRoute: ['Routes'],
    DeleteRoute: ['Routes'],
    ReplaceRoute: ['Routes'],
    // For the associations that link to it.
    AssociateRouteTable: [],
    DisassociateRouteTable: [],
    ReplaceRouteTableAssociation: [],
  }),
  actions: {
    read: ['ec2:DescribeRouteTables'],
    write: ['ec2:DeleteRoute', ...TAG_ACTIONS],
    lifecycle: ['ec2:CreateRouteTable', 'ec2:DeleteRouteTable'],
  },
  settlesInMs: 10 * SECOND_MS,
  whenDeleted: { ask: 'a new route table would have a new id' },
  indexKey: (id) => (id.startsWith('rtbassoc-') ? ANY_ASSOCIATION : id),
  terraform: {
    aws_route_table: inTerraform,
    aws_default_route_table: inTerraform,
    aws_route: partOf(TYPE, 'route_table_id', ROUTE_ID)({ Routes: ownRoute }),
    aws_ec2_tag: ec2TagOf(TYPE, 'rtb'),
  },

  ...readsOf(routeTables, ({ RouteTableId, VpcId, Routes = [], Tags }) => ({
    RouteTableId,
    VpcId,
    Routes: Routes.filter(isAdded).map(routeProperties),
    Tags: liveTags(Tags),
  })),

  find: (aws, _desired, token) => createdWith(aws, routeTables, token),

  create: (aws, desired, token) =>
    createOnce(aws, { type: 'route-table', desired, token }, async (ec2, TagSpecifications) => {
      const request = { VpcId: asText(desired.VpcId), ClientToken: digestOf(token), TagSpecifications };
      return (await ec2.createRouteTable(request)).RouteTable?.RouteTableId;
    }),

  async update(aws, id, update) {
    for (const route of membersOf(update, 'Routes').extra) await deleteRoute(aws, id, destinationOf(route));
    await updateTags(aws, id, update);
  },

  delete: async (aws, { id: RouteTableId }) => removal(GONE, (await ec2Client(aws)).deleteRouteTable({ RouteTableId })),

  listing: {
    actions: [],
    createdBy: ['CreateRouteTable'],
    list: async (aws) =>
      (await routeTables.all(aws)).map(({ RouteTableId, Tags, Associations }) =>
        entry(RouteTableId, { name: nameTagIn(Tags), isDefault: Associations?.some(({ Main }) => Main) }),
      ),
  },
});
