import { EC2 } from '@aws-sdk/client-ec2';
import { describe, expect, it } from 'vitest';
import { networkAcl } from '../../../lib/drivers/ec2/network-acl.ts';
import { networkAclAssociation } from '../../../lib/drivers/ec2/network-acl-association.ts';
import { networkAclEntry } from '../../../lib/drivers/ec2/network-acl-entry.ts';
import { aResource, aState, imported } from '../../import/support.ts';
import { as, awsAs } from '../../support/aws.ts';
import { type Hand, type HandChange, providerContract } from '../contract.ts';
import { deployed, differing, drifted } from '../lifecycle.ts';
import { aSubnet, aVpc, retagged, TAGS } from './support.ts';

const PLACE = { RuleNumber: 100, Egress: false };
const HTTPS = { Protocol: 6, RuleAction: 'allow', CidrBlock: '10.0.0.1/8', PortRange: { From: 443, To: 443 } };
const ANYONE = { RuleNumber: 1, Egress: false, Protocol: '-1', CidrBlock: '0.0.0.0/0' };
const alice = () => as('alice');

const anAcl = async (hand: Hand, VpcId?: string) =>
  (await new EC2(hand).createNetworkAcl({ VpcId: VpcId ?? (await aVpc(hand)) })).NetworkAcl?.NetworkAclId as string;

const added = (RuleAction: 'allow' | 'deny'): HandChange => ({
  differs: 'Entries',
  how: `one that says ${RuleAction}`,
  change: (hand, NetworkAclId) => new EC2(hand).createNetworkAclEntry({ NetworkAclId, ...ANYONE, RuleAction }),
});

const subnetMovedIn: HandChange = {
  differs: 'Subnets',
  undeclared: true,
  refused: /cannot change Subnets/,
  async change(hand, NetworkAclId, { VpcId }) {
    const ec2 = new EC2(hand);
    const Filters = [{ Name: 'association.subnet-id', Values: [await aSubnet(hand, String(VpcId))] }];
    const [{ Associations }] = (await ec2.describeNetworkAcls({ Filters })).NetworkAcls;
    await ec2.replaceNetworkAclAssociation({ AssociationId: Associations[0].NetworkAclAssociationId, NetworkAclId });
  },
};

providerContract(networkAcl, {
  examples: [
    {
      desired: async (hand) => ({ VpcId: await aVpc(hand), Tags: TAGS }),
      changes: [retagged, added('allow'), { ...added('deny'), asks: true }, subnetMovedIn],
    },
  ],
});

const replaced = (differs: string[], edits: object): HandChange => ({
  differs,
  asks: true,
  change: (hand, _id, { NetworkAclId }) =>
    new EC2(hand).replaceNetworkAclEntry({ NetworkAclId, ...PLACE, ...HTTPS, Protocol: '6', ...edits }),
});

providerContract(networkAclEntry, {
  examples: [
    {
      desired: async (hand) => ({ NetworkAclId: await anAcl(hand), RuleNumber: '100', ...HTTPS }),
      changes: [
        replaced(['RuleAction'], { RuleAction: 'deny' }),
        replaced(['CidrBlock', 'Ipv6CidrBlock'], { CidrBlock: undefined, Ipv6CidrBlock: '::/0' }),
        replaced(['Icmp', 'PortRange', 'Protocol'], {
          Protocol: '1',
          PortRange: undefined,
          IcmpTypeCode: { Type: 8, Code: -1 },
        }),
      ],
    },
  ],
});

providerContract(networkAclAssociation, {
  examples: [
    {
      async desired(hand) {
        const vpcId = await aVpc(hand);
        return { SubnetId: await aSubnet(hand, vpcId), NetworkAclId: await anAcl(hand, vpcId) };
      },
      changes: [
        {
          differs: 'NetworkAclId',
          asks: true,
          async change(hand, _id, { NetworkAclId }) {
            const ec2 = new EC2(hand);
            const [{ VpcId, Associations }] = (await ec2.describeNetworkAcls({ NetworkAclIds: [String(NetworkAclId)] }))
              .NetworkAcls;
            const AssociationId = Associations[0].NetworkAclAssociationId;
            await ec2.replaceNetworkAclAssociation({ AssociationId, NetworkAclId: await anAcl(hand, VpcId) });
          },
        },
      ],
    },
  ],
});

describe('a network ACL', () => {
  it('keeps the entries that are declared, but not one of the same number in the other direction', async () => {
    const acl = await deployed(networkAcl, { VpcId: await aVpc(alice()) });
    const entry = await deployed(networkAclEntry, { NetworkAclId: acl.id, RuleNumber: 100, ...HTTPS });
    const before = await acl.read();
    const outbound = { ...ANYONE, RuleNumber: 100, Egress: true, RuleAction: 'allow' as const };
    await new EC2(alice()).createNetworkAclEntry({ NetworkAclId: acl.id, ...outbound });
    await acl.heal({ claims: entry.claimsOn(acl.id) });
    expect(await acl.read()).toEqual(before);
    expect(before.Entries).toHaveLength(1);
  });

  it('has not drifted by the entries that AWS gives it', async () => {
    const VpcId = await aVpc(alice());
    const Filters = [{ Name: 'vpc-id', Values: [VpcId] }];
    const [{ NetworkAclId: id, Entries }] = (await new EC2(alice()).describeNetworkAcls({ Filters })).NetworkAcls;
    expect(Entries.map(({ RuleNumber }) => RuleNumber)).toEqual(expect.arrayContaining([100, 32_767]));
    expect((await drifted(networkAcl, awsAs('setpoint'), { id, desired: { VpcId } })).changes).toEqual([]);
  });

  it('has an entry whose ports EC2 ignores, and whose id CloudFormation makes up', () => {
    const { PortRange, ...all } = { NetworkAclId: 'acl-1', ...PLACE, ...HTTPS, Protocol: -1 };
    expect(differing(networkAclEntry, { ...all, PortRange }, all)).toEqual([]);
    expect(networkAclEntry.identify('shop-Entry-1A2B', all)).toBe('acl-1|ingress|100');
  });

  it('is imported from Terraform with its entries and its subnets', async () => {
    const rule = {
      cidr_block: '10.0.0.0/8',
      ipv6_cidr_block: '',
      from_port: 0,
      to_port: 0,
      icmp_type: 0,
      icmp_code: 0,
    };
    const ingress = [{ ...rule, rule_no: 100, action: 'allow', protocol: '6', to_port: 1023 }];
    const { resources } = await imported(
      aState(
        aResource('aws_network_acl.inline', {
          id: 'acl-1',
          vpc_id: 'vpc-1',
          ingress,
          egress: [],
          subnet_ids: ['subnet-1'],
        }),
        aResource('aws_network_acl.split', {
          id: 'acl-2',
          vpc_id: 'vpc-1',
          ingress,
          egress: [],
          subnet_ids: ['subnet-2'],
        }),
        aResource('aws_network_acl_association.split', { network_acl_id: 'acl-2', subnet_id: 'subnet-2' }),
        aResource('aws_network_acl_rule.ping', {
          ...{ ...rule, network_acl_id: 'acl-2', rule_number: 7, egress: true, rule_action: 'deny', protocol: 'icmp' },
        }),
      ),
    );
    const range = { CidrBlock: '10.0.0.0/8' };
    const expected = [
      { VpcId: 'vpc-1' },
      { VpcId: 'vpc-1' },
      { NetworkAclId: 'acl-1', SubnetId: 'subnet-1' },
      { NetworkAclId: 'acl-2', SubnetId: 'subnet-2' },
      { NetworkAclId: 'acl-1', ...PLACE, ...HTTPS, ...range, PortRange: { From: 0, To: 1023 } },
      {
        NetworkAclId: 'acl-2',
        RuleNumber: 7,
        Egress: true,
        RuleAction: 'deny',
        Protocol: 1,
        ...range,
        Icmp: { Type: 0, Code: 0 },
      },
    ];
    expect(Object.values(resources)).toHaveLength(expected.length);
    expect(Object.values(resources)).toEqual(expect.arrayContaining(expected));
  });
});
