import type { LoadBalancer } from '@aws-sdk/client-elastic-load-balancing-v2';
import { NotYet } from '../../aws/errors.ts';
import { asInput } from '../../aws/inputs.ts';
import { at, type Block, blocks, type Field, type Whole } from '../../catalog/terraform.ts';
import { behindBaseline, sparedByBaseline } from '../../model/baseline.ts';
import type { JsonObject } from '../../model/json.ts';
import type { Sides } from '../../model/rules.ts';
import { tagList } from '../../model/tags.ts';
import { membersOf } from '../../model/update.ts';
import { asText, objectsOf } from '../../model/values.ts';
import { linkedRoleFor } from '../shared/conditions.ts';
import { entry } from '../shared/kind.ts';
import type { Provider } from '../shared/provider.ts';
import { declares } from '../shared/reads.ts';
import { initialTagList } from '../shared/tags.ts';
import type { At, Writing } from '../table/facet.ts';
import { table } from '../table/table.ts';
import {
  allLoadBalancers,
  arnsIn,
  ELB,
  type Elb,
  LOAD_BALANCER,
  listenersOn,
  loadBalancerOf,
  MOVES_TRAFFIC,
  tags,
} from './api.ts';
import {
  type Attributes,
  attributesFacet,
  attributesFrom,
  logAttributes,
  RESETS,
  resetsFor,
  withDefaultsDue,
  writeAttributes,
} from './attributes.ts';
import { undeclaredParts } from './parts.ts';

const ATTRIBUTES: Attributes = {
  of: 'LoadBalancer',
  get: (elb, LoadBalancerArn) => elb.describeLoadBalancerAttributes({ LoadBalancerArn }),
  set: (elb, LoadBalancerArn, Attributes) => elb.modifyLoadBalancerAttributes({ LoadBalancerArn, Attributes }),
  steering: /^(dns_record|load_balancing|secondary_ips|zonal_shift)\./,
  lax: {
    'routing.http.desync_mitigation_mode': { value: 'monitor', default: 'defensive' },
    'waf.fail_open.enabled': { value: 'true', default: 'false' },
  },
};

const defaultsOf = ({ Type, Scheme }: LoadBalancer): JsonObject => ({
  'access_logs.s3.enabled': 'false',
  'client_keep_alive.seconds': '3600',
  'connection_logs.s3.enabled': 'false',
  'deletion_protection.enabled': 'false',
  'dns_record.client_routing_policy': 'any_availability_zone',
  'health_check_logs.s3.enabled': 'false',
  'idle_timeout.timeout_seconds': '60',
  'ipv6.deny_all_igw_traffic': String(Scheme === 'internal'),
  'load_balancing.cross_zone.enabled': String(Type === 'application'),
  'routing.http.desync_mitigation_mode': 'defensive',
  'routing.http.drop_invalid_header_fields.enabled': 'false',
  'routing.http.preserve_host_header.enabled': 'false',
  'routing.http.x_amzn_tls_version_and_cipher_suite.enabled': 'false',
  'routing.http.xff_client_port.enabled': 'false',
  'routing.http.xff_header_processing.mode': 'append',
  'routing.http2.enabled': 'true',
  'waf.fail_open.enabled': 'false',
  'zonal_shift.config.enabled': 'false',
});

/** A state has the provider's defaults for the settings of every kind of load balancer, and AWS only those of its own. */
function terraformAttributes(block: Block): Block[] {
  const byType: Record<string, Record<string, Field>> = {
    application: {
      ...logAttributes(block, 'access_logs'),
      ...logAttributes(block, 'connection_logs'),
      ...logAttributes(block, 'health_check_logs'),
      'client_keep_alive.seconds': 'client_keep_alive',
      'idle_timeout.timeout_seconds': 'idle_timeout',
      'routing.http.desync_mitigation_mode': 'desync_mitigation_mode',
      'routing.http.drop_invalid_header_fields.enabled': 'drop_invalid_header_fields',
      'routing.http.preserve_host_header.enabled': 'preserve_host_header',
      'routing.http.x_amzn_tls_version_and_cipher_suite.enabled': 'enable_tls_version_and_cipher_suite_headers',
      'routing.http.xff_client_port.enabled': 'enable_xff_client_port',
      'routing.http.xff_header_processing.mode': 'xff_header_processing_mode',
      'routing.http2.enabled': 'enable_http2',
      'waf.fail_open.enabled': 'enable_waf_fail_open',
      'zonal_shift.config.enabled': 'enable_zonal_shift',
    },
    network: {
      ...logAttributes(block, 'access_logs'),
      'dns_record.client_routing_policy': 'dns_record_client_routing_policy',
      'load_balancing.cross_zone.enabled': 'enable_cross_zone_load_balancing',
      'secondary_ips.auto_assigned.per_subnet': 'secondary_ips_auto_assigned_per_subnet',
      'zonal_shift.config.enabled': 'enable_zonal_shift',
    },
    gateway: { 'load_balancing.cross_zone.enabled': 'enable_cross_zone_load_balancing' },
  };
  const own = byType[asText(block.load_balancer_type)];
  return tagList(attributesFrom(block, { 'deletion_protection.enabled': 'enable_deletion_protection', ...own }));
}

/** A state has both ways to give the subnets. The longer one is needed only where it fixes an address. */
const fixesAddresses = (block: Block): boolean =>
  blocks('subnet_mapping')(block).some((it) => it.allocation_id || it.private_ipv4_address || it.ipv6_address);

const TERRAFORM: Whole = {
  type: LOAD_BALANCER,
  lacks: 'EnablePrefixForIpv6SourceNat',
  id: 'arn',
  fields: {
    Ipv4IpamPoolId: 'ipam_pools.ipv4_ipam_pool_id',
    LoadBalancerAttributes: terraformAttributes,
    Scheme: (block) => (block.load_balancer_type !== 'gateway' && block.internal ? 'internal' : undefined),
    SubnetMappings: (block) => (fixesAddresses(block) ? at(block, 'subnet_mapping') : undefined),
    Subnets: (block) => (fixesAddresses(block) ? undefined : block.subnets),
    Type: 'load_balancer_type',
  },
};

async function describe(elb: Elb, subject: At): Promise<object | undefined> {
  const { LoadBalancers: [found] = [] } = await elb.describeLoadBalancers({ LoadBalancerArns: [subject.id] });
  const zones = found?.AvailabilityZones ?? [];
  const mappings = zones.map(({ SubnetId, LoadBalancerAddresses = [], SourceNatIpv6Prefixes = [] }) =>
    Object.assign({ SubnetId, SourceNatIpv6Prefix: SourceNatIpv6Prefixes[0] }, ...LoadBalancerAddresses),
  );
  const isMapped =
    declares({ ...subject, whole: false }, 'SubnetMappings') ||
    mappings.some((it) => it.AllocationId || it.PrivateIPv4Address || it.IPv6Address);
  return (
    found && {
      ...found,
      Ipv4IpamPoolId: found.IpamPools?.Ipv4IpamPoolId,
      LoadBalancerFullName: subject.id.replace(/.*:loadbalancer\//, ''),
      Name: found.LoadBalancerName,
      SecurityGroups: found.SecurityGroups ?? [],
      // Where they say no more than `Subnets`, an import must not declare both.
      SubnetMappings: isMapped ? mappings : undefined,
      Subnets: zones.map(({ SubnetId }) => SubnetId),
      ...resetsFor(ATTRIBUTES, subject, defaultsOf(found)),
    }
  );
}

/** A read gives the subnets in both ways, and the one that is declared says all that can change. */
function withSubnetsOnce(sides: Sides): Sides {
  const { Subnets, SubnetMappings } = behindBaseline(sides) ?? {};
  return sparedByBaseline(sides, SubnetMappings ? ['Subnets'] : Subnets ? ['SubnetMappings'] : []);
}

/** The call takes the subnets in one of two ways, and needs them also where they stay as they are. */
function setSubnets(elb: Elb, { id, changed, values, target }: Writing): Promise<unknown> {
  const byMapping = changed.has('SubnetMappings') || (target.SubnetMappings && !changed.has('Subnets'));
  const subnets = byMapping ? 'SubnetMappings' : 'Subnets';
  return elb.setSubnets(
    asInput({
      LoadBalancerArn: id,
      [subnets]: target[subnets],
      EnablePrefixForIpv6SourceNat: values.EnablePrefixForIpv6SourceNat,
    }),
  );
}

/** Its DNS name answers only once it is active, so what points at it waits until then. */
function onceActive({ LoadBalancerArn, LoadBalancerName, State }: LoadBalancer): string {
  if (State?.Code === 'provisioning') throw new NotYet(`the load balancer ${LoadBalancerName} is being provisioned`);
  return String(LoadBalancerArn);
}

async function create(elb: Elb, { desired }: Omit<At, 'id'>): Promise<string> {
  const { Name, Type, Scheme, Subnets, SubnetMappings, SecurityGroups, IpAddressType, Ipv4IpamPoolId } = desired;
  const { LoadBalancers: [made = {}] = [] } = await elb.createLoadBalancer(
    asInput({
      ...{ Name, Type, Scheme, SecurityGroups, IpAddressType },
      ...(SubnetMappings ? { SubnetMappings } : { Subnets }),
      EnablePrefixForIpv6SourceNat: desired.EnablePrefixForIpv6SourceNat,
      IpamPools: Ipv4IpamPoolId && { Ipv4IpamPoolId },
      Tags: initialTagList(desired),
    }),
  );
  // Later, a change to some of them would have to ask.
  await writeAttributes(ATTRIBUTES, elb, String(made.LoadBalancerArn), { desired });
  return onceActive(made);
}

export const loadBalancer: Provider = table<Elb>({
  ...ELB,
  type: LOAD_BALANCER,
  goneOn: 'LoadBalancerNotFoundException',
  busyOn: ['PriorRequestNotCompleteException', 'CapacityReservationPendingException', 'ResourceInUseException'],
  conditions: linkedRoleFor('elasticloadbalancing.amazonaws.com'),
  name: { property: 'Name', maxLength: 32 },
  whenDeleted: { ask: 'a new one has another DNS name, and none of its listeners' },
  lifecycleProperties: ['Listeners'],
  extras: [RESETS],
  adjust: (sides) => withDefaultsDue(ATTRIBUTES, withSubnetsOnce(sides)),
  harmless: { always: { MinimumLoadBalancerCapacity: 'any value' } },
  events: { idsIn: arnsIn('loadbalancer', loadBalancerOf) },
  terraform: { aws_lb: TERRAFORM, aws_alb: TERRAFORM },

  reads: ['DescribeLoadBalancers'],
  describe,
  facets: [
    {
      properties: { Name: { filled: true }, Scheme: { default: 'internet-facing' }, Type: { default: 'application' } },
    },
    {
      properties: {
        SecurityGroups: { filled: true },
        EnforceSecurityGroupInboundRulesOnPrivateLinkTraffic: { default: 'on', guarded: true },
      },
      calls: ['SetSecurityGroups'],
      actions: ['SetSecurityGroups', 'ec2:GetSecurityGroupsForVpc'],
      write: (elb, { id, values, target }) =>
        elb.setSecurityGroups(asInput({ LoadBalancerArn: id, ...values, SecurityGroups: target.SecurityGroups })),
    },
    {
      properties: { IpAddressType: { default: 'ipv4' } },
      asks: MOVES_TRAFFIC,
      calls: ['SetIpAddressType', 'SetSubnets'],
      write: (elb, { id, values }) => elb.setIpAddressType(asInput({ LoadBalancerArn: id, ...values })),
    },
    {
      properties: {
        EnablePrefixForIpv6SourceNat: { default: 'off' },
        SubnetMappings: { filled: true, movesWith: ['IpAddressType', 'Subnets'] },
        // `auto_assigned` reads back as the prefix that was assigned.
        'SubnetMappings.SourceNatIpv6Prefix': { writeOnly: true },
        Subnets: { filled: true },
      },
      asks: MOVES_TRAFFIC,
      calls: ['SetSubnets'],
      write: setSubnets,
    },
    {
      properties: { Ipv4IpamPoolId: {} },
      asks: MOVES_TRAFFIC,
      calls: ['ModifyIpPools'],
      actions: ['ModifyIpPools', 'ec2:DescribeIpamPools'],
      write: (elb, { id, values }) =>
        elb.modifyIpPools(
          asInput({
            LoadBalancerArn: id,
            ...(values.Ipv4IpamPoolId ? { IpamPools: values } : { RemoveIpamPools: ['ipv4'] }),
          }),
        ),
    },
    attributesFacet(ATTRIBUTES),
    {
      properties: { MinimumLoadBalancerCapacity: { default: { CapacityUnits: 0 } } },
      calls: ['ModifyCapacityReservation'],
      reads: ['DescribeCapacityReservation'],
      read: (elb, { id }) => elb.describeCapacityReservation({ LoadBalancerArn: id }),
      write: (elb, { id, values }) =>
        elb.modifyCapacityReservation(
          asInput({
            LoadBalancerArn: id,
            ...(Number(at(values, 'MinimumLoadBalancerCapacity.CapacityUnits'))
              ? values
              : { ResetCapacityReservation: true }),
          }),
        ),
    },
    // It only tells CloudFormation whether to wait.
    { properties: { EnableCapacityReservationProvisionStabilize: {} }, write: async () => {} },
    {
      properties: { Listeners: undeclaredParts('ListenerArn') },
      calls: ['CreateListener', 'DeleteListener'],
      actions: [],
      reads: ['DescribeListeners'],
      read: async (elb, { id }) => ({
        Listeners: (await listenersOn(elb, id)).map(({ ListenerArn, Port, Protocol }) => ({
          ListenerArn,
          Port,
          Protocol,
        })),
      }),
      async write(elb, update) {
        for (const { ListenerArn } of objectsOf(membersOf(update, 'Listeners').extra)) {
          await elb.deleteListener({ ListenerArn: asText(ListenerArn) });
        }
      },
    },
    tags,
  ],

  async find(elb, { desired }, token) {
    const { LoadBalancers: [found] = [] } = await elb.describeLoadBalancers({ Names: [asText(desired.Name)] });
    return found && token ? onceActive(found) : found?.LoadBalancerArn;
  },
  create: {
    calls: ['CreateLoadBalancer'],
    actions: [
      ...['CreateLoadBalancer', 'iam:CreateServiceLinkedRole', 'ec2:DescribeAccountAttributes'],
      ...['ec2:DescribeAddresses', 'ec2:DescribeInternetGateways', 'ec2:DescribeSecurityGroups'],
      ...['ec2:DescribeSubnets', 'ec2:DescribeVpcs'],
    ],
    run: create,
  },
  delete: {
    calls: ['DeleteLoadBalancer'],
    actions: ['DeleteLoadBalancer', 'DeleteListener'],
    run: (elb, { id }) => elb.deleteLoadBalancer({ LoadBalancerArn: id }),
  },
  list: {
    run: async (elb) =>
      (await allLoadBalancers(elb)).map((it) =>
        entry(it.LoadBalancerArn, { name: it.LoadBalancerName, created: it.CreatedTime }),
      ),
  },
});
