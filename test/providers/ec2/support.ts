import { EC2, type IpPermission } from '@aws-sdk/client-ec2';
import { uniqueName } from '../../support/aws.ts';
import type { Hand, HandChange } from '../contract.ts';

export const TAGS = [{ Key: 'team', Value: 'shop' }];

export const retagged: HandChange = {
  differs: 'Tags',
  change: (hand, id) => new EC2(hand).createTags({ Resources: [id], Tags: [{ Key: 'team', Value: 'other' }] }),
};

export const tcp = (port: number, CidrIp = '10.0.0.0/8') => ({
  IpProtocol: 'tcp',
  FromPort: port,
  ToPort: port,
  CidrIp,
});

export const ALLOW_ALL = { IpProtocol: '-1', CidrIp: '0.0.0.0/0' };

/** A template's rule as the SDK takes it. */
export const permission = ({ CidrIp, ...rest }: { CidrIp: string }): IpPermission[] => [
  { ...rest, IpRanges: [{ CidrIp }] },
];

export const aVpc = async (hand: Hand) =>
  (await new EC2(hand).createVpc({ CidrBlock: '10.0.0.0/16' })).Vpc?.VpcId as string;

export const aGroup = async (hand: Hand, GroupName = uniqueName('group'), VpcId?: string) =>
  (await new EC2(hand).createSecurityGroup({ GroupName, Description: 'made by hand', VpcId })).GroupId as string;

export const rulesOfGroup = async (hand: Hand, id: string) =>
  (await new EC2(hand).describeSecurityGroupRules({ Filters: [{ Name: 'group-id', Values: [id] }] }))
    .SecurityGroupRules ?? [];

/** Edits a group's rule for one port in place, as the console does. */
export async function editRule(hand: Hand, GroupId: string, port: number, edit: object) {
  const rule = (await rulesOfGroup(hand, GroupId)).find(({ FromPort }) => FromPort === port);
  const { SecurityGroupRuleId, IpProtocol, FromPort, ToPort, CidrIpv4 } = rule ?? {};
  await new EC2(hand).modifySecurityGroupRules({
    GroupId,
    SecurityGroupRules: [
      { SecurityGroupRuleId, SecurityGroupRule: { IpProtocol, FromPort, ToPort, CidrIpv4, ...edit } },
    ],
  });
}
