import type { Vpc } from '@aws-sdk/client-ec2';
import { ec2Client } from '../../aws/clients.ts';
import { NotYet, tolerate } from '../../aws/errors.ts';
import { allPages } from '../../aws/paging.ts';
import type { Aws } from '../../aws/session.ts';
import { SECOND_MS } from '../../model/duration.ts';
import type { Properties } from '../../model/json.ts';
import { isOn, optionalNumber, optionalText } from '../../model/values.ts';
import { entry } from '../shared/kind.ts';
import { despiteLag } from '../shared/lag.ts';
import { EVERYTHING, type Provider, type Subject } from '../shared/provider.ts';
import { declares } from '../shared/reads.ts';
import { canonicalCidr } from './cidr.ts';
import { createdWith, createOnce, isUnseen } from './creation.ts';
import { ec2Events, fieldsIn, touchedIfSent } from './events.ts';
import { findGroupId } from './group-names.ts';
import { networkAcls, vpcs } from './lookups.ts';
import { readsOf } from './reads.ts';
import { removal } from './removal.ts';
import { ec2TagOf, liveTags, nameTagIn, TAG_ACTIONS, updateTags } from './tags.ts';

const TYPE = 'AWS::EC2::VPC';

const GONE = 'InvalidVpcID.NotFound';

/** Each takes a call of its own, to read and to write. */
const DNS_SETTINGS = { EnableDnsSupport: 'enableDnsSupport', EnableDnsHostnames: 'enableDnsHostnames' } as const;
const DNS_PROPERTIES = ['EnableDnsSupport', 'EnableDnsHostnames'] as const;

async function dnsSettings(aws: Aws, subject: Subject): Promise<Properties> {
  const VpcId = subject.id;
  const ec2 = await ec2Client(aws);
  const settings: Properties = {};
  for (const name of DNS_PROPERTIES.filter((property) => declares(subject, property))) {
    settings[name] = (await ec2.describeVpcAttribute({ VpcId, Attribute: DNS_SETTINGS[name] }))[name]?.Value;
  }
  return settings;
}

async function liveVpc(found: Vpc, subject: Subject, aws: Aws): Promise<Properties | undefined> {
  const { id } = subject;
  if (found.State === 'pending') throw new NotYet(`${id} is still being created`);
  const [dns, [acl], DefaultSecurityGroup] = await Promise.all([
    tolerate(GONE, dnsSettings(aws, subject)),
    networkAcls.where(aws, { 'vpc-id': id, default: 'true' }),
    findGroupId(aws, 'default', id),
  ]);
  const ipv4 = found.CidrBlockAssociationSet?.filter(({ CidrBlockState }) => CidrBlockState?.State === 'associated');
  const ipv6 = found.Ipv6CidrBlockAssociationSet?.filter((block) => block.Ipv6CidrBlockState?.State === 'associated');
  return (
    dns && {
      ...dns,
      VpcId: id,
      CidrBlock: found.CidrBlock,
      InstanceTenancy: found.InstanceTenancy,
      Tags: liveTags(found.Tags),
      CidrBlockAssociations: ipv4?.flatMap((block) => block.AssociationId ?? []) ?? [],
      Ipv6CidrBlocks: ipv6?.flatMap((block) => block.Ipv6CidrBlock ?? []) ?? [],
      DefaultNetworkAcl: acl?.NetworkAclId,
      DefaultSecurityGroup,
    }
  );
}

export const vpc: Provider = despiteLag(isUnseen, {
  type: TYPE,
  properties: {
    CidrBlock: { filled: true, canonical: canonicalCidr },
    EnableDnsHostnames: { default: false },
    EnableDnsSupport: { default: true },
    InstanceTenancy: {
      default: 'default',
      createOnly: (desired = 'default') => desired !== 'default',
      harm: (desired) => (desired === 'default' ? 'a VPC cannot go back to dedicated tenancy' : undefined),
    },
    Ipv4IpamPoolId: { writeOnly: true },
    Ipv4NetmaskLength: { writeOnly: true },
    Tags: {},
  },
  events: ec2Events('vpc', (event) => fieldsIn(event, 'vpcId', 'vpc.vpcId'), {
    CreateVpc: EVERYTHING,
    DeleteVpc: EVERYTHING,
    ModifyVpcAttribute: touchedIfSent({ EnableDnsHostnames: /DnsHostnames/i, EnableDnsSupport: /DnsSupport/i }),
    ModifyVpcTenancy: ['InstanceTenancy'],
    // These change only its attributes, or a gateway attachment that links to it.
    AssociateVpcCidrBlock: [],
    DisassociateVpcCidrBlock: [],
    AttachInternetGateway: [],
    DetachInternetGateway: [],
    AttachVpnGateway: [],
    DetachVpnGateway: [],
  }),
  actions: {
    read: ['ec2:DescribeNetworkAcls', 'ec2:DescribeSecurityGroups', 'ec2:DescribeVpcAttribute', 'ec2:DescribeVpcs'],
    write: ['ec2:ModifyVpcAttribute', 'ec2:ModifyVpcTenancy', ...TAG_ACTIONS],
    lifecycle: ['ec2:CreateVpc', 'ec2:DeleteVpc'],
  },
  settlesInMs: 10 * SECOND_MS,
  whenDeleted: { ask: 'a new VPC would have a new id' },
  terraform: {
    aws_vpc: { type: TYPE },
    aws_default_vpc: { type: TYPE },
    aws_ec2_tag: ec2TagOf(TYPE, 'vpc'),
  },

  ...readsOf(vpcs, liveVpc),

  find: (aws, _desired, token) => createdWith(aws, vpcs, token),

  create: (aws, desired, token) =>
    createOnce(aws, { type: 'vpc', desired, token }, async (ec2, TagSpecifications) => {
      const created = await ec2.createVpc({
        CidrBlock: optionalText(desired.CidrBlock),
        InstanceTenancy: optionalText(desired.InstanceTenancy),
        Ipv4IpamPoolId: optionalText(desired.Ipv4IpamPoolId),
        Ipv4NetmaskLength: optionalNumber(desired.Ipv4NetmaskLength),
        TagSpecifications,
      });
      return created.Vpc?.VpcId;
    }),

  async update(aws, VpcId, update) {
    const { changed, target } = update;
    const ec2 = await ec2Client(aws);
    // Host names need DNS support: it comes on first, and goes off last.
    const inOrder = isOn(target.EnableDnsSupport) ? DNS_PROPERTIES : DNS_PROPERTIES.toReversed();
    for (const name of inOrder.filter((property) => changed.has(property))) {
      await ec2.modifyVpcAttribute({ VpcId, [name]: { Value: isOn(target[name]) } });
    }
    if (changed.has('InstanceTenancy')) await ec2.modifyVpcTenancy({ VpcId, InstanceTenancy: 'default' });
    await updateTags(aws, VpcId, update);
  },

  delete: async (aws, { id: VpcId }) => removal(GONE, (await ec2Client(aws)).deleteVpc({ VpcId })),

  listing: {
    actions: ['ec2:DescribeFlowLogs'],
    createdBy: ['CreateVpc', 'CreateDefaultVpc'],
    list: async (aws) =>
      (await vpcs.all(aws)).map(({ VpcId, Tags, IsDefault }) =>
        entry(VpcId, { name: nameTagIn(Tags), isDefault: IsDefault }),
      ),
    facts: {
      /** The kind of traffic that each of its active flow logs records. */
      async LoggedTraffic(aws) {
        const ec2 = await ec2Client(aws);
        const flowLogs = await allPages(
          (NextToken: string | undefined) => ec2.describeFlowLogs({ MaxResults: 1000, NextToken }),
          (page) => [page.FlowLogs, page.NextToken],
        );
        const active = flowLogs.filter(({ FlowLogStatus }) => FlowLogStatus === 'ACTIVE');
        return ({ id }) => active.flatMap(({ ResourceId, TrafficType }) => (ResourceId === id && TrafficType) || []);
      },
    },
  },
});
