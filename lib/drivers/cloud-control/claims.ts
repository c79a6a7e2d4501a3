import { CHATBOT_SUBSCRIPTION } from '../../catalog/added-by-aws.ts';
import { tailOf } from '../../catalog/identifier.ts';
import { asList, type Json, own, parseIfJson, sortedSet, valueAt } from '../../model/json.ts';
import { asText, asTexts } from '../../model/values.ts';
import { DISKS } from '../ec2/instance-settings.ts';
import { QUALIFIED_STATEMENTS } from '../lambda/attachments.ts';
import { placeOf } from '../lambda/names.ts';
import { STATEMENTS, sidOf } from '../lambda/statements.ts';
import { FILTERS } from '../logs/subscription-filters.ts';
import { ACCESS_POINTS } from '../s3/access-points.ts';
import type { Link, Provider, Subject } from '../shared/provider.ts';

// The Cloud Control types that set something on another resource. Without a claim, that resource would heal it away.

type Claims = (subject: Subject) => Link[];

const onEach = (type: string, hosts: Json | undefined, property: string, member?: Json): Link[] =>
  asTexts(hosts).map((id) => ({ type, id, claim: { property, ...(member !== undefined && { member }) } }));

const chatChannel: Claims = ({ desired }) =>
  onEach('AWS::SNS::Topic', desired.SnsTopicArns, 'Subscription', CHATBOT_SUBSCRIPTION);

/** A function's own policy is claimed whole. Those of all its aliases and versions share one list. */
const functionPolicy: Claims = ({ id, desired }) => {
  const { FunctionName, Qualifier } = placeOf(asText(desired.ResourceArn ?? id));
  if (!Qualifier) return onEach('AWS::Lambda::Function', FunctionName, STATEMENTS);
  const sids = asList(valueAt(parseIfJson(desired.PolicyDocument), ['Statement'])).map(sidOf);
  return sortedSet(sids).flatMap((Sid) =>
    onEach('AWS::Lambda::Function', FunctionName, QUALIFIED_STATEMENTS, { Qualifier, Sid }),
  );
};

const CLAIMS: Record<string, Claims> = {
  'AWS::AutoScaling::LifecycleHook': ({ id, desired }) => {
    // The name that AWS picks for a hook is only in its id.
    const LifecycleHookName = desired.LifecycleHookName ?? id.replace(/.*\|/, '');
    const group = LifecycleHookName ? desired.AutoScalingGroupName : undefined;
    return onEach('AWS::AutoScaling::AutoScalingGroup', group, 'LifecycleHookSpecificationList', { LifecycleHookName });
  },
  'AWS::Chatbot::MicrosoftTeamsChannelConfiguration': chatChannel,
  'AWS::Chatbot::SlackChannelConfiguration': chatChannel,
  'AWS::EC2::EIPAssociation': ({ desired }) =>
    onEach('AWS::EC2::EIP', desired.AllocationId ?? desired.EIP, 'InstanceId'),
  'AWS::EC2::SubnetCidrBlock': ({ desired }) => onEach('AWS::EC2::Subnet', desired.SubnetId, 'Ipv6CidrBlock'),
  'AWS::EC2::VolumeAttachment': ({ desired: { InstanceId, VolumeId } }) =>
    onEach('AWS::EC2::Instance', InstanceId, DISKS, { VolumeId }),
  'AWS::Lambda::ResourcePolicy': functionPolicy,
  'AWS::Logs::SubscriptionFilter': ({ id, desired }) =>
    onEach('AWS::Logs::LogGroup', desired.LogGroupName, FILTERS, {
      FilterName: desired.FilterName ?? id.replace(/\|[^|]*$/, ''),
    }),
  'AWS::S3::AccessPoint': ({ id, desired }) =>
    onEach('AWS::S3::Bucket', desired.Bucket, ACCESS_POINTS, { Name: desired.Name ?? id }),
  'AWS::ECS::ClusterCapacityProviderAssociations': ({ desired }) =>
    ['CapacityProviders', 'DefaultCapacityProviderStrategy'].flatMap((property) =>
      onEach('AWS::ECS::Cluster', asTexts(desired.Cluster).map(tailOf), property),
    ),
  'AWS::Route53::QueryLoggingConfig': ({ desired }) =>
    onEach('AWS::Route53::HostedZone', desired.HostedZoneId, 'QueryLoggingConfig'),
};

/** These have a life of their own and are only attached to their hosts, which is what a provider's `name` says. */
export const ATTACHED_BY_NAME: Record<string, Provider['name']> = {
  'AWS::Chatbot::MicrosoftTeamsChannelConfiguration': { property: 'ConfigurationName', maxLength: 128 },
  'AWS::Chatbot::SlackChannelConfiguration': { property: 'ConfigurationName', maxLength: 128 },
};

export const claimsOf = (type: string, subject: Subject): Link[] => own(CLAIMS, type)?.(subject) ?? [];
