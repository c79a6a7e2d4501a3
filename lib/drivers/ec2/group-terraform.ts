import {
  type Block,
  type Field,
  hinted,
  is,
  joinedBy,
  type Mapping,
  partOf,
  texts,
  type Value,
  type Whole,
} from '../../catalog/terraform.ts';
import { asList, type Json } from '../../model/json.ts';
import { asText, objectsOf } from '../../model/values.ts';
import { type Direction, EGRESS, hasPorts, INGRESS, propertiesOf, ruleOf } from './rule.ts';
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

/** A rule as an `ingress` or `egress` block or an `aws_security_group_rule` gives it. They name a group differently. */
function olderRule(direction: Direction, declared: Json | undefined, ofGroup: (peer: string) => Block): Block {
  const rule = ruleOf(direction, declared);
  const [from_port, to_port] = hasPorts(rule) ? [rule.from, rule.to] : [0, 0];
  const lists = { ipv4: 'cidr_blocks', ipv6: 'ipv6_cidr_blocks', prefixList: 'prefix_list_ids' };
  const peer = rule.kind === 'group' ? ofGroup(rule.peer) : { [lists[rule.kind]]: [rule.peer] };
  return { description: rule.description || undefined, protocol: rule.protocol, from_port, to_port, ...peer };
}

function inlineRules(direction: Direction): Field {
  const name = direction.name.toLowerCase();
  return hinted(
    (group) => objectsOf(group[name]).flatMap((rule) => rulesIn(direction, rule, group.id)),
    (rules) => ({
      [name]: asList(rules).map((rule) => olderRule(direction, rule, (id) => ({ security_groups: [id] }))),
    }),
  );
}

const ownRule =
  (direction: Direction) =>
  (rule: Block): Value =>
    rulesIn(direction, rule, rule.security_group_id);

const olderOwnRule = (direction: Direction): Field =>
  hinted(ownRule(direction), (rules) => ({
    type: direction.name.toLowerCase(),
    ...olderRule(direction, asList(rules)[0], (id) => ({ source_security_group_id: id })),
  }));

const newerOwnRule = (direction: Direction): Field =>
  hinted(ownRule(direction), (rules) => {
    const rule = ruleOf(direction, asList(rules)[0]);
    const peers = {
      ipv4: 'cidr_ipv4',
      ipv6: 'cidr_ipv6',
      prefixList: 'prefix_list_id',
      group: 'referenced_security_group_id',
    };
    const ports = hasPorts(rule) && { from_port: rule.from, to_port: rule.to };
    return {
      description: rule.description || undefined,
      ip_protocol: rule.protocol,
      ...ports,
      [peers[rule.kind]]: rule.peer,
    };
  });

/** The newer rules are imported by EC2's id for them, which no property holds. */
const olderRuleId: Field = (rule) =>
  joinedBy(
    '_',
    ...['security_group_id', 'type', 'protocol', 'from_port', 'to_port'],
    ...['cidr_blocks', 'ipv6_cidr_blocks', 'prefix_list_ids', 'source_security_group_id'],
  )({ ...rule, protocol: rule.protocol === '-1' ? 'all' : rule.protocol });

const group: Whole = {
  type: TYPE,
  fields: { GroupDescription: 'description', GroupName: 'name' },
  inline: { SecurityGroupIngress: inlineRules(INGRESS), SecurityGroupEgress: inlineRules(EGRESS) },
};

const ofGroup = partOf(TYPE, 'security_group_id');
const olderOfGroup = partOf(TYPE, 'security_group_id', olderRuleId);

export const groupInTerraform: Mapping = {
  aws_security_group: group,
  aws_default_security_group: group,
  aws_security_group_rule: [
    olderOfGroup({ SecurityGroupIngress: olderOwnRule(INGRESS) }, is('type', 'ingress')),
    olderOfGroup({ SecurityGroupEgress: olderOwnRule(EGRESS) }, is('type', 'egress')),
  ],
  aws_vpc_security_group_ingress_rule: { ...ofGroup({ SecurityGroupIngress: newerOwnRule(INGRESS) }), place: 'arn' },
  aws_vpc_security_group_egress_rule: { ...ofGroup({ SecurityGroupEgress: newerOwnRule(EGRESS) }), place: 'arn' },
  aws_vpc_security_group_rules_exclusive: ofGroup({ SecurityGroupIngress: null, SecurityGroupEgress: null }),
  aws_ec2_tag: ec2TagOf(TYPE, 'sg'),
};
