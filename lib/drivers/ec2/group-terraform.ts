import {
  type Block,
  type Field,
  is,
  type Mapping,
  partOf,
  texts,
  type Value,
  type Whole,
} from '../../catalog/terraform.ts';
import type { Json } from '../../model/json.ts';
import { asText, objectsOf } from '../../model/values.ts';
import { type Direction, EGRESS, INGRESS, propertiesOf, ruleOf } from './rule.ts';
import { ec2TagOf } from './tags.ts';

// A group as Terraform has it, with the resources that set its parts.

const TYPE = 'AWS::EC2::SecurityGroup';

/** One rule for each peer of a Terraform rule, in any of its three forms. */
function rulesIn(direction: Direction, rule: Block, groupId: Value): Json[] {
  const peersAt = (...paths: string[]): string[] => paths.flatMap((path) => texts(rule, path));
  const groups = peersAt('security_groups', 'source_security_group_id', 'referenced_security_group_id');
  const peers = {
    ipv4: peersAt('cidr_blocks', 'cidr_ipv4'),
    ipv6: peersAt('ipv6_cidr_blocks', 'cidr_ipv6'),
    prefixList: peersAt('prefix_list_ids', 'prefix_list_id'),
    group: [...new Set([...groups, ...(rule.self ? [asText(groupId)] : [])])],
  };
  const { protocol, ip_protocol, from_port: FromPort, to_port: ToPort, description: Description } = rule;
  const traffic = { IpProtocol: protocol ?? ip_protocol, FromPort, ToPort, Description };
  return Object.entries(peers).flatMap(([kind, listed]) =>
    listed.map((peer) => {
      // Another account's group is written `account/group`.
      const [, owner, group] = /^(\d{12})\/(sg-.*)$/.exec(peer) ?? [];
      const declared = { ...traffic, [direction.peers[kind as keyof typeof peers]]: group ?? peer };
      return { ...propertiesOf(direction, ruleOf(direction, declared)), SourceSecurityGroupOwnerId: owner };
    }),
  );
}

const inlineRules =
  (direction: Direction): Field =>
  (group) =>
    objectsOf(group[direction.name.toLowerCase()]).flatMap((rule) => rulesIn(direction, rule, group.id));

const ownRule =
  (direction: Direction): Field =>
  (rule) =>
    rulesIn(direction, rule, rule.security_group_id);

const group: Whole = {
  type: TYPE,
  fields: { GroupDescription: 'description', GroupName: 'name' },
  inline: { SecurityGroupIngress: inlineRules(INGRESS), SecurityGroupEgress: inlineRules(EGRESS) },
};

const ofGroup = partOf(TYPE, 'security_group_id');

export const groupInTerraform: Mapping = {
  aws_security_group: group,
  aws_default_security_group: group,
  aws_security_group_rule: [
    ofGroup({ SecurityGroupIngress: ownRule(INGRESS) }, is('type', 'ingress')),
    ofGroup({ SecurityGroupEgress: ownRule(EGRESS) }, is('type', 'egress')),
  ],
  aws_vpc_security_group_ingress_rule: { ...ofGroup({ SecurityGroupIngress: ownRule(INGRESS) }), place: 'arn' },
  aws_vpc_security_group_egress_rule: { ...ofGroup({ SecurityGroupEgress: ownRule(EGRESS) }), place: 'arn' },
  aws_vpc_security_group_rules_exclusive: ofGroup({ SecurityGroupIngress: null, SecurityGroupEgress: null }),
  aws_ec2_tag: ec2TagOf(TYPE, 'sg'),
};
