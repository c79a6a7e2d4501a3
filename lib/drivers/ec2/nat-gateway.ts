import type { EC2, NatGateway, NatGatewayAddress } from '@aws-sdk/client-ec2';
import { NotYet } from '../../aws/errors.ts';
import { asInput } from '../../aws/inputs.ts';
import { blocks, partOf } from '../../catalog/terraform.ts';
import { UserError } from '../../model/errors.ts';
import { digestOf, type Json, type JsonObject, orNone, type Properties } from '../../model/json.ts';
import { membersOf } from '../../model/update.ts';
import { asText, asTexts, objectsOf, optionalNumber } from '../../model/values.ts';
import { entry } from '../shared/kind.ts';
import { despiteLag } from '../shared/lag.ts';
import type { Provider, Subject } from '../shared/provider.ts';
import { INTENT_TAG } from '../shared/tags.ts';
import { each, type Writing } from '../table/facet.ts';
import { table } from '../table/table.ts';
import { isUnseen } from './creation.ts';
import { ec2Events, fieldsIn } from './events.ts';
import { natGateways } from './lookups.ts';
import { EC2_TABLE, ec2Tags } from './table.ts';
import { ec2TagOf, nameTagIn, tagsAtCreation } from './tags.ts';

const TYPE = 'AWS::EC2::NatGateway';

const MOVES_TRAFFIC = 'it changes the addresses that traffic leaves from, and can end connections';

/** A deleted one stays in view for about an hour. */
const isGone = ({ State }: NatGateway): boolean => State === 'deleting' || State === 'deleted';

/** One that is on its way counts as there, or as gone, so that it is not asked for again and again. */
const addressesOf = ({ NatGatewayAddresses = [] }: NatGateway = {}): NatGatewayAddress[] =>
  NatGatewayAddresses.filter(({ Status = '' }) => !/^(disassociating|unassigning|failed)$/.test(Status));

function byZone(addresses: NatGatewayAddress[]): object[] {
  const zones = new Map(addresses.map((it) => [it.AvailabilityZoneId, it.AvailabilityZone]));
  return [...zones].map(([AvailabilityZoneId, AvailabilityZone]) => ({
    AvailabilityZone,
    AvailabilityZoneId,
    AllocationIds: addresses.filter((it) => it.AvailabilityZoneId === AvailabilityZoneId).map((it) => it.AllocationId),
  }));
}

function stateOf(gateway: NatGateway, { desired }: Subject): object {
  const addresses = addressesOf(gateway);
  // In automatic mode, a regional gateway's addresses are AWS's to choose.
  if (gateway.AvailabilityMode === 'regional')
    return { ...gateway, AvailabilityZoneAddresses: gateway.AutoProvisionZones === 'enabled' ? [] : byZone(addresses) };
  const primary = addresses.find(({ IsPrimary }) => IsPrimary !== false);
  const others = addresses.filter((address) => address !== primary);
  // A public gateway's private addresses come and go with its Elastic IPs.
  const hasOwnAddresses =
    gateway.ConnectivityType === 'private' && desired.SecondaryPrivateIpAddressCount === undefined;
  return {
    ...gateway,
    AllocationId: primary?.AllocationId,
    EniId: primary?.NetworkInterfaceId,
    PrivateIpAddress: primary?.PrivateIp,
    SecondaryAllocationIds: others.flatMap(({ AllocationId }) => AllocationId ?? []),
    // A template gives either the addresses or their number.
    ...(hasOwnAddresses || desired.SecondaryPrivateIpAddresses
      ? { SecondaryPrivateIpAddresses: others.flatMap(({ PrivateIp }) => PrivateIp ?? []) }
      : {}),
    ...(desired.SecondaryPrivateIpAddressCount !== undefined && { SecondaryPrivateIpAddressCount: others.length }),
  };
}

const draining = ({ id, desired }: Writing): { NatGatewayId: string; MaxDrainDurationSeconds?: number } => ({
  NatGatewayId: id,
  MaxDrainDurationSeconds: optionalNumber(desired.MaxDrainDurationSeconds),
});

const allocationsIn = (properties: Properties): string[] => [
  ...asTexts(properties.SecondaryAllocationIds),
  ...objectsOf(properties.AvailabilityZoneAddresses).flatMap(({ AllocationIds }) => asTexts(AllocationIds)),
];

async function writePublicAddresses(ec2: EC2, at: Writing): Promise<void> {
  const { aws, id: NatGatewayId, live, target } = at;
  const [held, wanted] = [allocationsIn(live), allocationsIn(target)];
  const newPrivateIps = asTexts(membersOf(at, 'SecondaryPrivateIpAddresses').missing);
  const groups: JsonObject[] = [
    { AllocationIds: target.SecondaryAllocationIds, PrivateIpAddresses: orNone(newPrivateIps) },
    ...objectsOf(target.AvailabilityZoneAddresses).map(oneZoneName),
  ];
  for (const group of groups) {
    const AllocationIds = orNone(asTexts(group.AllocationIds).filter((id) => !held.includes(id)));
    if (AllocationIds) await ec2.associateNatGatewayAddress(asInput({ ...group, NatGatewayId, AllocationIds }));
  }
  const extra = held.filter((id) => !wanted.includes(id));
  if (extra.length === 0) return;
  const addresses = addressesOf(await natGateways.byId(aws, NatGatewayId));
  const AssociationIds = addresses.flatMap((it) => (extra.includes(it.AllocationId ?? '') && it.AssociationId) || []);
  if (AssociationIds.length > 0) await ec2.disassociateNatGatewayAddress({ ...draining(at), AssociationIds });
}

/** A read names a zone in both ways, and a call takes one. */
const oneZoneName = ({ AvailabilityZone, ...rest }: JsonObject): JsonObject =>
  rest.AvailabilityZoneId ? rest : { AvailabilityZone, ...rest };

async function writePrivateAddresses(ec2: EC2, at: Writing): Promise<void> {
  const { aws, id: NatGatewayId, changed, live, target } = at;
  // Those of a public gateway come and go with its Elastic IPs.
  if (live.ConnectivityType !== 'private') return;
  const { missing, extra } = membersOf(at, 'SecondaryPrivateIpAddresses');
  const [added, removed] = [asTexts(missing), asTexts(extra)];
  if (added.length > 0) await ec2.assignPrivateNatGatewayAddress({ NatGatewayId, PrivateIpAddresses: added });
  if (changed.has('SecondaryPrivateIpAddressCount') && !changed.has('SecondaryPrivateIpAddresses')) {
    const others = addressesOf(await natGateways.byId(aws, NatGatewayId)).filter((it) => it.IsPrimary === false);
    const count = Number(target.SecondaryPrivateIpAddressCount ?? 0);
    if (count > others.length)
      await ec2.assignPrivateNatGatewayAddress({ NatGatewayId, PrivateIpAddressCount: count - others.length });
    removed.push(...others.slice(count).flatMap(({ PrivateIp }) => PrivateIp ?? []));
  }
  if (removed.length > 0) await ec2.unassignPrivateNatGatewayAddress({ ...draining(at), PrivateIpAddresses: removed });
}

function requestFor({
  Tags: _,
  MaxDrainDurationSeconds: __,
  ...desired
}: Properties): Record<string, Json | undefined> {
  const given = Object.entries(desired).filter(([, value]) => !/^(|\[\]|0)$/.test(asText(value)));
  return {
    ...Object.fromEntries(given),
    // A read gives a zonal gateway's VPC too, but only a regional one is created in it.
    VpcId: desired.SubnetId ? undefined : desired.VpcId,
    AvailabilityZoneAddresses: orNone(objectsOf(desired.AvailabilityZoneAddresses).map(oneZoneName)),
  };
}

export const natGateway: Provider = despiteLag(
  isUnseen,
  table<EC2>({
    ...EC2_TABLE,
    type: TYPE,
    goneOn: ['NatGatewayNotFound', 'InvalidNatGatewayID.NotFound'],
    whenDeleted: { ask: 'a new NAT gateway would have a new id, which no route leads to' },
    events: ec2Events('nat', (event) => fieldsIn(event, 'natGatewayId', 'natGateway.natGatewayId'), {}),
    terraform: {
      aws_nat_gateway: {
        type: TYPE,
        fields: {
          AvailabilityZoneAddresses: blocks('availability_zone_address'),
          PrivateIpAddress: 'private_ip',
          SecondaryPrivateIpAddressCount: null,
        },
        inline: {
          SecondaryAllocationIds: 'secondary_allocation_ids',
          SecondaryPrivateIpAddresses: (gateway) =>
            gateway.connectivity_type === 'private' ? gateway.secondary_private_ip_addresses : undefined,
        },
      },
      aws_nat_gateway_eip_association: partOf(TYPE, 'nat_gateway_id')({ SecondaryAllocationIds: 'allocation_id' }),
      aws_ec2_tag: ec2TagOf(TYPE, 'nat'),
    },

    reads: ['DescribeNatGateways'],
    async describe(_ec2, at) {
      const found = await natGateways.byId(at.aws, at.id);
      if (found?.State === 'pending') throw new NotYet(`${at.id} is still being created`);
      if (found?.State === 'failed') throw new UserError(`${at.id} could not be created: ${found.FailureMessage}`);
      return found && !isGone(found) ? stateOf(found, at) : undefined;
    },
    facets: [
      {
        properties: {
          ...each('AllocationId SubnetId'),
          ...each('PrivateIpAddress VpcId', { filled: true }),
          AvailabilityMode: { default: 'zonal' },
          ConnectivityType: { default: 'public' },
        },
      },
      {
        properties: { AvailabilityZoneAddresses: {}, SecondaryAllocationIds: { ordered: undefined, default: [] } },
        asks: MOVES_TRAFFIC,
        calls: ['AssociateNatGatewayAddress', 'DisassociateNatGatewayAddress'],
        write: writePublicAddresses,
      },
      {
        properties: {
          MaxDrainDurationSeconds: { harm: undefined },
          SecondaryPrivateIpAddressCount: {},
          SecondaryPrivateIpAddresses: { ordered: undefined, movesWith: ['SecondaryPrivateIpAddressCount'] },
        },
        asks: MOVES_TRAFFIC,
        calls: ['AssignPrivateNatGatewayAddress', 'UnassignPrivateNatGatewayAddress'],
        write: writePrivateAddresses,
      },
      ec2Tags,
    ],

    async find(_ec2, { aws }, token) {
      const made = token ? await natGateways.where(aws, { [`tag:${INTENT_TAG}`]: token }) : [];
      return made.find((gateway) => !isGone(gateway))?.NatGatewayId;
    },
    create: {
      calls: ['CreateNatGateway'],
      async run(ec2, { desired }, token) {
        const TagSpecifications = tagsAtCreation('natgateway', desired, { [INTENT_TAG]: token });
        const request = { ...requestFor(desired), ClientToken: digestOf(token), TagSpecifications };
        return asText((await ec2.createNatGateway(asInput(request))).NatGateway?.NatGatewayId);
      },
    },
    delete: { calls: ['DeleteNatGateway'], run: (ec2, { id }) => ec2.deleteNatGateway({ NatGatewayId: id }) },
    list: {
      run: async (_ec2, aws) =>
        (await natGateways.all(aws))
          .filter((gateway) => !isGone(gateway) && gateway.State !== 'failed')
          .map(({ NatGatewayId, Tags, CreateTime }) =>
            entry(NatGatewayId, { name: nameTagIn(Tags), created: CreateTime }),
          ),
    },
  }),
);
