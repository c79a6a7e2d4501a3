import { eventBridgeClient, snsClient, ssmClient } from '../aws/clients.ts';
import { tolerate } from '../aws/errors.ts';
import { allPages } from '../aws/paging.ts';
import type { Aws } from '../aws/session.ts';
import { DEFAULT_BUS } from '../drivers/eventbridge/rule-id.ts';
import { readTargets } from '../drivers/eventbridge/targets.ts';
import { WEBHOOK_PARAMETER } from '../model/control-plane.ts';
import { asList, parseIfJson, valueAt } from '../model/json.ts';
import type { NoticeRoutes } from '../model/notice-route.ts';
import { EVENT_SOURCE } from '../notices/published.ts';
import { isConfirmed, routeProblems, subscriptionsOf, takesAll } from './notice-routes.ts';
import { orUnknown, type Problem } from './problem.ts';

// Whether anybody hears the notices and the alarms.

/** SNS asks the address to confirm. Asking again for one that has changes nothing. */
export async function subscribe(aws: Aws, TopicArn: string, email: string): Promise<void> {
  await (await snsClient(aws)).subscribe({ TopicArn, Protocol: 'email', Endpoint: email });
}

/** The sources that the default bus's rules pass on to some target. */
async function forwardedSources(aws: Aws, wanted: string[]): Promise<string[]> {
  const events = await eventBridgeClient(aws);
  const rules = await allPages(
    (NextToken?: string) => events.listRules({ NextToken }),
    (page) => [page.Rules, page.NextToken],
  );
  const found = rules.map(async ({ Name = '', State, EventPattern }) => {
    const sources = wanted.filter((source) => asList(valueAt(parseIfJson(EventPattern), ['source'])).includes(source));
    if (State === 'DISABLED' || sources.length === 0) return [];
    return (await readTargets(aws, { Name, EventBusName: DEFAULT_BUS })).length > 0 ? sources : [];
  });
  return (await Promise.all(found)).flat();
}

/** An alarm's message has no attributes, so a filter that asks for one of a notice's keeps it out. */
async function takesAlarms(aws: Aws, SubscriptionArn: string): Promise<boolean> {
  const { Attributes } = await (await snsClient(aws)).getSubscriptionAttributes({ SubscriptionArn });
  return ['needsDecision', 'severity', 'teams', 'kinds'].every((name) => {
    const wanted = valueAt(parseIfJson(Attributes?.FilterPolicy), [name]);
    return wanted === undefined || asList(wanted).some((one) => valueAt(one, ['exists']) === false);
  });
}

export async function listenerProblems(aws: Aws, topic: string, routes: NoticeRoutes = {}): Promise<Problem[]> {
  const ofRoutes = Object.entries(routes).map(([name, route]) => orUnknown(routeProblems(aws, topic, name, route)));
  return (await Promise.all([topicProblems(aws, topic, Object.values(routes).some(takesAll)), ...ofRoutes])).flat();
}

async function topicProblems(aws: Aws, TopicArn: string, isAllRouted: boolean): Promise<Problem[]> {
  const [subscriptions, ssm] = await Promise.all([subscriptionsOf(aws, TopicArn), ssmClient(aws)]);
  const confirmed = subscriptions.filter(isConfirmed).map(({ SubscriptionArn = '' }) => SubscriptionArn);
  if ((await Promise.all(confirmed.map((arn) => takesAlarms(aws, arn)))).includes(true)) return [];

  const sources = await forwardedSources(aws, [EVENT_SOURCE, 'aws.cloudwatch']);
  const hearsNotices =
    isAllRouted ||
    confirmed.length > 0 ||
    sources.includes(EVENT_SOURCE) ||
    (await tolerate('ParameterNotFound', ssm.getParameter({ Name: WEBHOOK_PARAMETER })));
  const unheard = [hearsNotices ? [] : 'notices', sources.includes('aws.cloudwatch') ? [] : 'alarms'].flat();
  if (unheard.length === 0) return [];
  const pending = subscriptions.find(({ SubscriptionArn }) => SubscriptionArn === 'PendingConfirmation');
  const remedy = pending
    ? `Confirm the subscription of ${pending.Endpoint}, by the link that SNS has sent there.`
    : `Run "aws sns subscribe --topic-arn ${TopicArn} --protocol email --notification-endpoint ADDRESS".`;
  return [{ problem: `Nobody hears Setpoint's ${unheard.join(' or ')}.`, remedy }];
}
