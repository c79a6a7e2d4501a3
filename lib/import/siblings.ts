import { entryIdFor } from '../drivers/ec2/network-acl-entry.ts';
import { destinationOf } from '../drivers/ec2/route-parts.ts';
import { type Direction, EGRESS, INGRESS } from '../drivers/ec2/rule.ts';
import { declaredPlacement, idOf } from '../drivers/ec2/rule-placement.ts';
import { additionIdFor } from '../drivers/iam/user-to-group-addition.ts';
import { providerOf } from '../drivers/index.ts';
import { grantOf, isPlainGrant, sidOf } from '../drivers/lambda/statements.ts';
import type { Link } from '../drivers/shared/provider.ts';
import { policyIdFor } from '../drivers/shared/shared-policy.ts';
import type { Claim } from '../model/claims.ts';
import { asList, type Json, type Properties, withValueAt } from '../model/json.ts';
import { asText, objectOf } from '../model/values.ts';
import { type Draft, draftOf, keyOf, rulesOfType } from './draft.ts';

/** A resource type that declares one property of another, or one member of it. */
interface Sibling {
  type: string;
  /** Undefined for a value that the type cannot express. */
  from(hostId: string, value: Json): { id: string; properties: Properties; words?: string } | undefined;
  /** The property is a list, and each member is a resource. */
  each?: true;
}

const groupRule = (direction: Direction): Sibling => ({
  type: `AWS::EC2::${direction.property}`,
  each: true,
  from(GroupId, rule) {
    const properties = { GroupId, ...objectOf(rule) };
    return { id: idOf(declaredPlacement(direction, properties)), properties };
  },
});

const sharedPolicy = (type: string, hosts: string): Sibling => ({
  type,
  from: (id, PolicyDocument) => ({ id: policyIdFor([id]), properties: { [hosts]: [id], PolicyDocument } }),
});

/** By the host's type and the property as its reads have it. */
const SIBLINGS: Record<string, Sibling> = {
  'AWS::EC2::SecurityGroup.SecurityGroupIngress': groupRule(INGRESS),
  'AWS::EC2::SecurityGroup.SecurityGroupEgress': groupRule(EGRESS),
  'AWS::EC2::NetworkAcl.Entries': {
    type: 'AWS::EC2::NetworkAclEntry',
    each: true,
    from(NetworkAclId, entry) {
      const properties = { NetworkAclId, ...objectOf(entry) };
      const id = entryIdFor(properties);
      return { id, properties, words: id.split('|').slice(1).join(' ') };
    },
  },
  'AWS::EC2::NetworkAcl.Subnets': {
    type: 'AWS::EC2::SubnetNetworkAclAssociation',
    each: true,
    from: (NetworkAclId, SubnetId) => ({ id: asText(SubnetId), properties: { NetworkAclId, SubnetId } }),
  },
  'AWS::EC2::RouteTable.Routes': {
    type: 'AWS::EC2::Route',
    each: true,
    from(RouteTableId, route) {
      // EC2 shows a route to an instance with its interface too, and a template may give only one.
      const { InstanceId, ...rest } = objectOf(route);
      const properties = { RouteTableId, ...(rest.NetworkInterfaceId ? rest : objectOf(route)) };
      const destination = destinationOf(route);
      const words = { '0.0.0.0/0': 'default', '::/0': 'default ipv6' }[destination] ?? destination.replace(/\W/g, 'x');
      return { id: `${RouteTableId}|${destination}`, properties, words };
    },
  },
  'AWS::IAM::Role.Policies': {
    type: 'AWS::IAM::RolePolicy',
    each: true,
    from: (RoleName, policy) => ({
      id: `${asText(objectOf(policy).PolicyName)}|${RoleName}`,
      properties: { RoleName, ...objectOf(policy) },
    }),
  },
  'AWS::IAM::User.Groups': {
    type: 'AWS::IAM::UserToGroupAddition',
    each: true,
    from: (user, GroupName) => ({ id: additionIdFor(GroupName, user), properties: { GroupName, Users: [user] } }),
  },
  'AWS::Lambda::Function.PolicyStatements': {
    type: 'AWS::Lambda::Permission',
    each: true,
    from(FunctionName, statement) {
      const [sid, grant] = [sidOf(statement), objectOf(statement)];
      const properties = { FunctionName, ...grantOf(grant) };
      return sid && isPlainGrant(grant) ? { id: `${FunctionName}|${sid}`, properties, words: sid } : undefined;
    },
  },
  'AWS::S3::Bucket.Policy': {
    type: 'AWS::S3::BucketPolicy',
    from: (Bucket, PolicyDocument) => ({ id: Bucket, properties: { Bucket, PolicyDocument } }),
  },
  'AWS::SecretsManager::Secret.ResourcePolicy': {
    type: 'AWS::SecretsManager::ResourcePolicy',
    from: (SecretId, ResourcePolicy) => ({ id: SecretId, properties: { SecretId, ResourcePolicy } }),
  },
  'AWS::SNS::Topic.Policy': sharedPolicy('AWS::SNS::TopicPolicy', 'Topics'),
  'AWS::SQS::Queue.Policy': sharedPolicy('AWS::SQS::QueuePolicy', 'Queues'),
};

export const hasSibling = (type: string, property: string): boolean => `${type}.${property}` in SIBLINGS;

/** Whether only reads have this property, so that a template must declare it by siblings. */
export const needsSibling = (type: string, property: string): boolean =>
  hasSibling(type, property) && !rulesOfType(type).schema.properties[property];

/** Resources of their own that declare `value` for a property of the host. */
export function siblingsFor(host: Pick<Draft, 'type' | 'id' | 'label'>, property: string, value: Json): Draft[] {
  const sibling = SIBLINGS[`${host.type}.${property}`];
  if (!sibling) return [];
  return (sibling.each ? asList(value) : [value]).flatMap((member) => {
    const made = sibling.from(host.id, member);
    if (!made) return [];
    const label = { ...host.label, words: `${host.label.words} ${made.words ?? ''}` };
    return draftOf({ type: sibling.type, id: made.id, properties: made.properties, label });
  });
}

/** The resource, and a sibling for all in it that a template cannot declare in place. */
export function withSiblings(draft: Draft): Draft[] {
  const siblings = Object.entries(draft.properties).flatMap(([property, value]) => {
    if (value === undefined || !needsSibling(draft.type, property)) return [];
    draft.properties = withValueAt(draft.properties, [property], undefined);
    const origin = { sources: draft.sources.slice(0, 1), host: { draft, property } };
    return siblingsFor(draft, property, value).map((sibling) => {
      const likeHost = (names: string[]): string[] => (names.includes(property) ? Object.keys(sibling.properties) : []);
      return { ...sibling, ...origin, inline: likeHost(draft.inline), unhealed: likeHost(draft.unhealed) };
    });
  });
  return [draft, ...siblings];
}

export const linksOf = ({ type, id, properties }: Pick<Draft, 'type' | 'id' | 'properties'>): Link[] =>
  providerOf(type)?.links?.({ id, desired: properties }) ?? [];

/** What a resource declares on others, by their keys. */
export const claimsOf = (draft: Draft): [string, Claim][] =>
  linksOf(draft).flatMap(({ claim, ...host }): [string, Claim][] => (claim ? [[keyOf(host), claim]] : []));
