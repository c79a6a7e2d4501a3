import type { EC2, Filter } from '@aws-sdk/client-ec2';
import { ec2Client } from '../../aws/clients.ts';
import { tolerate } from '../../aws/errors.ts';
import { allPages, inChunks } from '../../aws/paging.ts';
import type { Aws } from '../../aws/session.ts';

const FILTER_VALUES_PER_CALL = 200;

interface Listing<Item> {
  idOf(item: Item): string | undefined;
  idFilter: string;
  notFound: string;
  /** The most that a page can hold, if not 1,000. A listing that is not paged can time out in a large account. */
  pageSize?: number;
  page(
    ec2: EC2,
    query: { Filters?: Filter[]; NextToken?: string; MaxResults?: number },
    ids?: string[],
  ): Promise<[items: Item[] | undefined, next: string | undefined]>;
}

export interface Lookup<Item> extends Pick<Listing<Item>, 'idOf'> {
  /** Undefined if there is no such resource. */
  byId(aws: Aws, id: string): Promise<Item | undefined>;
  /** Those that exist. */
  byIds(aws: Aws, ids: string[]): Promise<Map<string, Item>>;
  all(aws: Aws): Promise<Item[]>;
  where(aws: Aws, filters: Record<string, string>): Promise<Item[]>;
  /** Those that have any of these values for one filter. */
  whereAny(aws: Aws, filter: string, values: string[], others?: Record<string, string>): Promise<Item[]>;
}

const asFilters = (filters: Record<string, string>): Filter[] =>
  Object.entries(filters).map(([Name, value]) => ({ Name, Values: [value] }));

function lookup<Item>({ idOf, idFilter, notFound, page, pageSize = 1000 }: Listing<Item>): Lookup<Item> {
  async function list(aws: Aws, Filters?: Filter[], ids?: string[], MaxResults?: number): Promise<Item[]> {
    const ec2 = await ec2Client(aws);
    return allPages(
      (NextToken: string | undefined) => page(ec2, { Filters, NextToken, MaxResults }, ids),
      (answer) => answer,
    );
  }

  const whereAny: Lookup<Item>['whereAny'] = async (aws, Name, values, others = {}) => {
    const items: Item[] = [];
    for (const Values of inChunks([...new Set(values)], FILTER_VALUES_PER_CALL)) {
      items.push(...(await list(aws, [{ Name, Values }, ...asFilters(others)])));
    }
    return items;
  };

  return {
    idOf,
    byId: async (aws, id) => (await tolerate(notFound, list(aws, undefined, [id])))?.find((item) => idOf(item) === id),
    // By filter, because one missing id fails a whole call that lists ids.
    byIds: async (aws, ids) => new Map((await whereAny(aws, idFilter, ids)).map((item) => [idOf(item) ?? '', item])),
    all: (aws) => list(aws, undefined, undefined, pageSize),
    where: (aws, filters) => list(aws, asFilters(filters)),
    whereAny,
  };
}

export const groups = lookup({
  idFilter: 'group-id',
  notFound: 'InvalidGroup.NotFound',
  page: (ec2, query, GroupIds) =>
    ec2.describeSecurityGroups({ ...query, GroupIds }).then((page) => [page.SecurityGroups, page.NextToken]),
  idOf: (group) => group.GroupId,
});

export const groupRules = lookup({
  idFilter: 'security-group-rule-id',
  notFound: 'InvalidSecurityGroupRuleId.NotFound',
  page: (ec2, query, SecurityGroupRuleIds) =>
    ec2
      .describeSecurityGroupRules({ ...query, SecurityGroupRuleIds })
      .then((page) => [page.SecurityGroupRules, page.NextToken]),
  idOf: (rule) => rule.SecurityGroupRuleId,
});

export const vpcs = lookup({
  idFilter: 'vpc-id',
  notFound: 'InvalidVpcID.NotFound',
  page: (ec2, query, VpcIds) => ec2.describeVpcs({ ...query, VpcIds }).then((page) => [page.Vpcs, page.NextToken]),
  idOf: (vpc) => vpc.VpcId,
});

export const subnets = lookup({
  idFilter: 'subnet-id',
  notFound: 'InvalidSubnetID.NotFound',
  page: (ec2, query, SubnetIds) =>
    ec2.describeSubnets({ ...query, SubnetIds }).then((page) => [page.Subnets, page.NextToken]),
  idOf: (subnet) => subnet.SubnetId,
});

export const networkAcls = lookup({
  idFilter: 'network-acl-id',
  notFound: 'InvalidNetworkAclID.NotFound',
  page: (ec2, query, NetworkAclIds) =>
    ec2.describeNetworkAcls({ ...query, NetworkAclIds }).then((page) => [page.NetworkAcls, page.NextToken]),
  idOf: (acl) => acl.NetworkAclId,
});

export const natGateways = lookup({
  idFilter: 'nat-gateway-id',
  notFound: 'NatGatewayNotFound',
  page: (ec2, { Filters: Filter, ...query }, NatGatewayIds) =>
    ec2.describeNatGateways({ ...query, Filter, NatGatewayIds }).then((page) => [page.NatGateways, page.NextToken]),
  idOf: (gateway) => gateway.NatGatewayId,
});

export const internetGateways = lookup({
  idFilter: 'internet-gateway-id',
  notFound: 'InvalidInternetGatewayID.NotFound',
  page: (ec2, query, InternetGatewayIds) =>
    ec2
      .describeInternetGateways({ ...query, InternetGatewayIds })
      .then((page) => [page.InternetGateways, page.NextToken]),
  idOf: (gateway) => gateway.InternetGatewayId,
});

export const vpnGateways = lookup({
  idFilter: 'vpn-gateway-id',
  notFound: 'InvalidVpnGatewayID.NotFound',
  page: (ec2, { Filters }, VpnGatewayIds) =>
    ec2.describeVpnGateways({ Filters, VpnGatewayIds }).then((page) => [page.VpnGateways, undefined]),
  idOf: (gateway) => gateway.VpnGatewayId,
});

export const routeTables = lookup({
  idFilter: 'route-table-id',
  notFound: 'InvalidRouteTableID.NotFound',
  pageSize: 100,
  page: (ec2, query, RouteTableIds) =>
    ec2.describeRouteTables({ ...query, RouteTableIds }).then((page) => [page.RouteTables, page.NextToken]),
  idOf: (table) => table.RouteTableId,
});

export const instances = lookup({
  idFilter: 'instance-id',
  notFound: 'InvalidInstanceID.NotFound',
  page: (ec2, query, InstanceIds) =>
    ec2
      .describeInstances({ ...query, InstanceIds })
      .then((page) => [page.Reservations?.flatMap(({ Instances = [] }) => Instances), page.NextToken]),
  idOf: (instance) => instance.InstanceId,
});

export const volumes = lookup({
  idFilter: 'volume-id',
  notFound: 'InvalidVolume.NotFound',
  pageSize: 500,
  page: (ec2, query, VolumeIds) =>
    ec2.describeVolumes({ ...query, VolumeIds }).then((page) => [page.Volumes, page.NextToken]),
  idOf: (volume) => volume.VolumeId,
});

export const images = lookup({
  idFilter: 'image-id',
  notFound: 'InvalidAMIID.NotFound',
  page: (ec2, query, ImageIds) =>
    ec2.describeImages({ ...query, ImageIds, IncludeDeprecated: true }).then((page) => [page.Images, page.NextToken]),
  idOf: (image) => image.ImageId,
});
