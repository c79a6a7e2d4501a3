// biome-ignore-all lint/suspicious/noExplicitAny: a call's input is whatever its API takes
import { asList } from '../../lib/model/json.ts';

export interface Place {
  region: string;
  account: string;
}

const rule = ({ Name, Rule = Name, EventBusName = 'default' }: any) =>
  Rule && (EventBusName === 'default' ? `rule/${Rule}` : `rule/${EventBusName.split('/').at(-1)}/${Rule}`);

const under = (prefix: string, names: unknown) =>
  asList(names as string[]).map((name) => (name.startsWith('arn:') ? name : prefix + name));

/** What a call names: ARNs, or their last parts. EC2 is left out, since the control plane has no part there. */
const NAMED: Record<string, (input: any) => unknown> = {
  cloudtrail: (input) => under('trail/', input.Name ?? input.TrailName ?? input.ResourceId ?? input.ResourceIdList),
  cloudwatch: (input) => under('alarm:', input.AlarmName ?? input.AlarmNames),
  dynamodb: (input) => under('table/', input.TableName),
  ecr: (input) => under('repository/', input.repositoryName ?? input.repositoryNames),
  events: (input) =>
    input.Entries?.flatMap(({ EventBusName = 'default' }: any) => under('event-bus/', EventBusName)) ?? rule(input),
  iam: (input) => [
    ...under('instance-profile/', input.InstanceProfileName),
    ...under('role/', input.InstanceProfileName ? [] : input.RoleName),
    ...under('user/', input.UserName),
    ...under('group/', input.GroupName),
    ...under('', input.RoleName || input.UserName || input.GroupName ? [] : input.PolicyArn),
  ],
  kms: (input) =>
    [input.KeyId, input.TargetKeyId, input.AliasName].flatMap((id) => under(/^alias\//.test(id) ? '' : 'key/', id)),
  lambda: (input) => (input.UUID ? `event-source-mapping:${input.UUID}` : under('function:', input.FunctionName)),
  logs: (input) => under('log-group:', input.logGroupName ?? input.logGroupIdentifier ?? input.logGroupIdentifiers),
  s3: ({ Bucket, Key }) => Bucket && `arn:aws:s3:::${Bucket}${Key ? `/${Key}` : ''}`,
  secretsmanager: (input) => under('secret:', input.SecretId ?? input.Name),
  sns: (input) => input.TopicArn ?? input.SubscriptionArn?.replace(/:[^:]+$/, '') ?? input.Name,
  sqs: (input) => input.QueueName ?? input.QueueUrl?.split('/').at(-1),
  ssm: (input) =>
    under('parameter/', input.Name ?? input.Names ?? input.ResourceId ?? input.Path).map((name) =>
      name.replace('//', '/'),
    ),
  states: (input) => input.stateMachineArn ?? input.executionArn,
  sts: (input) => input.RoleArn,
};

export const arnIn = ({ region, account }: Place, prefix: string, resource: string) =>
  resource.startsWith('arn:') ? resource : `arn:aws:${prefix}:${prefix === 'iam' ? '' : region}:${account}:${resource}`;

/** `*` stands for a resource that the call does not name, and only a grant on all resources covers it. */
export function resourcesOf(prefix: string, input: any, place: Place): string[] {
  const tagged = input.ResourceArn ?? input.ResourceARN ?? input.resourceArn ?? input.Resource;
  const named = asList<string>(tagged ?? NAMED[prefix]?.(input));
  return named.length > 0 ? named.map((resource) => arnIn(place, prefix, resource)) : ['*'];
}
