import type { Subscription } from '@aws-sdk/client-sns';
import { snsClient, ssmClient } from '../aws/clients.ts';
import { tolerate } from '../aws/errors.ts';
import { allPages } from '../aws/paging.ts';
import type { Aws } from '../aws/session.ts';
import { TOPIC, webhookOfRoute } from '../model/control-plane.ts';
import { chatTopicOfRoute, type NoticeRoute, topicOfRoute } from '../model/notice-route.ts';
import { type Problem, REDEPLOY } from './problem.ts';

// What each route is meant to do, and whether anybody is at its end.

export const takesAll = ({ teams, stacks, kinds, severity = 'low' }: NoticeRoute): boolean =>
  !teams && !stacks && !kinds && severity === 'low';

/** `notices of the team pay, of severity high or above, to the topic setpoint-notices-pay, pay@example.com`. */
export function describeRoute(name: string, route: NoticeRoute): string {
  const { teams, stacks, kinds, severity, emails = [], webhook, chat } = route;
  const filters = [
    teams && `of the team ${teams.join(' or ')}`,
    stacks && `about ${stacks.join(' or ')}`,
    kinds && `of the kind ${kinds.join(' or ')}`,
    severity && `of severity ${severity} or above`,
  ].filter(Boolean);
  const ends = [
    `the topic ${topicOfRoute(TOPIC, name)}`,
    ...emails,
    webhook && `the URL in ${webhookOfRoute(name)}`,
    chat && `the topic ${chatTopicOfRoute(TOPIC, name)}`,
  ].filter(Boolean);
  return `${filters.length > 0 ? `notices ${filters.join(', ')}` : 'every notice'} to ${ends.join(', ')}`;
}

export async function subscriptionsOf(aws: Aws, TopicArn: string): Promise<Subscription[]> {
  const sns = await snsClient(aws);
  return allPages(
    (NextToken?: string) => sns.listSubscriptionsByTopic({ TopicArn, NextToken }),
    (page) => [page.Subscriptions, page.NextToken],
  );
}

export const isConfirmed = ({ SubscriptionArn = '' }: Subscription): boolean => SubscriptionArn.startsWith('arn:');

const subscribing = (topic: string, email: string): string =>
  `Run "aws sns subscribe --topic-arn ${topic} --protocol email --notification-endpoint ${email}".`;

async function onTopic(aws: Aws, topic: string, check: (all: Subscription[]) => Problem[]): Promise<Problem[]> {
  const all = await tolerate('NotFoundException', subscriptionsOf(aws, topic));
  return all ? check(all) : [{ problem: `The topic ${topic} is gone.`, remedy: REDEPLOY }];
}

function mailProblems(name: string, route: NoticeRoute, topic: string, all: Subscription[]): Problem[] {
  const { emails = [], webhook, chat } = route;
  if (emails.length === 0 && !webhook && !chat && !all.some(isConfirmed)) {
    return [{ problem: `Nobody hears the route ${name}.`, remedy: subscribing(topic, 'ADDRESS') }];
  }
  return emails.flatMap((email) => {
    const theirs = all.filter(({ Endpoint }) => Endpoint?.toLowerCase() === email.toLowerCase());
    if (theirs.some(isConfirmed)) return [];
    const isPending = theirs.some(({ SubscriptionArn }) => SubscriptionArn === 'PendingConfirmation');
    const remedy = isPending ? 'Confirm it, by the link that SNS has sent there.' : subscribing(topic, email);
    return { problem: `${email} has no confirmed subscription to the route ${name}.`, remedy };
  });
}

function chatProblems(name: string, topic: string, all: Subscription[]): Problem[] {
  const remedy = `In Amazon Q Developer in chat applications, add the topic ${topic} to a channel.`;
  return all.some(isConfirmed) ? [] : [{ problem: `No chat channel hears the route ${name}.`, remedy }];
}

/** The parameter is not decrypted, so nobody needs to see the URL to run this. */
async function webhookProblems(aws: Aws, name: string): Promise<Problem[]> {
  const Name = webhookOfRoute(name);
  const found = await tolerate('ParameterNotFound', (await ssmClient(aws)).getParameter({ Name }));
  if (found?.Parameter?.Type === 'SecureString') return [];
  const problem = found
    ? `The webhook of the route ${name} is in ${Name} unencrypted.`
    : `The webhook of the route ${name} has no URL.`;
  const command = `aws ssm put-parameter --name ${Name} --type SecureString --overwrite --cli-input-json '{ "Value": "URL" }'`;
  return [{ problem, remedy: `Run: ${command}` }];
}

/** `topic` is the ARN of the one that gets everything. */
export async function routeProblems(aws: Aws, topic: string, name: string, route: NoticeRoute): Promise<Problem[]> {
  const [mail, chat] = [topicOfRoute(topic, name), chatTopicOfRoute(topic, name)];
  const found = await Promise.all([
    onTopic(aws, mail, (all) => mailProblems(name, route, mail, all)),
    route.chat ? onTopic(aws, chat, (all) => chatProblems(name, chat, all)) : [],
    route.webhook ? webhookProblems(aws, name) : [],
  ]);
  return found.flat();
}
