import type { SNS, Subscription } from '@aws-sdk/client-sns';
import { snsClient } from '../../aws/clients.ts';
import { notYetOn, tolerate } from '../../aws/errors.ts';
import { allPages } from '../../aws/paging.ts';
import type { Aws } from '../../aws/session.ts';
import type { Field } from '../../catalog/terraform.ts';
import { parseIfJson } from '../../model/json.ts';
import { ANY_CASE, asProperties, asText } from '../../model/values.ts';
import type { Provider } from '../shared/provider.ts';
import {
  ENDPOINT,
  GONE,
  isConfirmed,
  listSubscriptions,
  protocolOf,
  subscriptionKey,
  topicOf,
  withConfirmationUnchecked,
} from './endpoints.ts';
import {
  attributeChanges,
  deliveryPolicyDefaults,
  initialAttributes,
  subscriptionAttributes,
  withFilterScope,
} from './subscription-attributes.ts';
import { topic } from './topic.ts';

const TYPE = 'AWS::SNS::Subscription';

const regionOf = (arn: string): string | undefined => arn.split(':')[3];

/** A subscription lives in its topic's region, which need not be the stack's. */
const clientFor = (aws: Aws, arn: string): Promise<SNS> =>
  snsClient(regionOf(arn) === aws.region ? aws : { ...aws, region: regionOf(arn) || aws.region });

/** Another account's topic need not let us list its subscriptions. */
const isOurTopic = (aws: Aws, arn: string): boolean => arn.split(':')[4] === aws.account;

async function subscriptionsTo(aws: Aws, topicArn: string): Promise<Subscription[] | undefined> {
  const sns = await clientFor(aws, topicArn);
  if (isOurTopic(aws, topicArn)) return listSubscriptions(sns, topicArn);
  const ours = await allPages(
    (NextToken: string | undefined) => sns.listSubscriptions({ NextToken }),
    (page) => [page.Subscriptions, page.NextToken],
  );
  return ours.filter(({ TopicArn }) => TopicArn === topicArn);
}

/** SNS hides a URL's password, and so must the bundle. */
const endpoint: Field = ({ endpoint: given }) => asText(given).replace(/^(https?:\/\/[^:/@]*):[^/]*@/, '$1:****@');

export const subscription: Provider = {
  type: TYPE,
  properties: {
    ...subscriptionAttributes,
    ...deliveryPolicyDefaults,
    Endpoint: ENDPOINT,
    Protocol: ANY_CASE,
    Region: { filled: true },
    TopicArn: {},
  },
  adjust: (sides) => withConfirmationUnchecked(withFilterScope(sides)),
  actions: {
    read: ['sns:GetSubscriptionAttributes', 'sns:ListSubscriptions', 'sns:ListSubscriptionsByTopic'],
    write: ['iam:PassRole', 'sns:SetSubscriptionAttributes'],
    lifecycle: ['sns:Subscribe', 'sns:Unsubscribe'],
  },
  settlesInMs: topic.settlesInMs,
  whenDeleted: {
    ask: 'its recipient may have left on purpose, and an e-mail or HTTP endpoint must confirm a new one',
    unless: { property: 'Protocol', values: ['firehose', 'lambda', 'sqs'] },
  },
  links({ id, desired: { TopicArn = topicOf(id), Protocol, Endpoint } }) {
    const member = asProperties({ Protocol, Endpoint });
    return [{ type: topic.type, id: asText(TopicArn), claim: { property: 'Subscription', member } }];
  },
  stubbed: ['ReplayPolicy'],
  terraform: {
    // Its ARN is made from its topic's, which can be another account's.
    aws_sns_topic_subscription: { type: TYPE, place: 'owner_id', fields: { Endpoint: endpoint, Region: null } },
  },

  async read(aws, { id: Arn }) {
    const sns = await clientFor(aws, Arn);
    const found = (await tolerate(GONE, sns.getSubscriptionAttributes({ SubscriptionArn: Arn })))?.Attributes;
    if (!found) return undefined;
    const pending = found.PendingConfirmation === 'true';
    // Its attributes can still be read after its topic has gone, or its recipient has left.
    if (isOurTopic(aws, Arn)) {
      const listed = await listSubscriptions(sns, topicOf(Arn));
      if (!listed || !(pending || listed.some(({ SubscriptionArn }) => SubscriptionArn === Arn))) return undefined;
    }
    const names = Object.keys(subscriptionAttributes).filter((name) => found[name]);
    return asProperties({
      ...Object.fromEntries(names.map((name) => [name, parseIfJson(found[name])])),
      Arn,
      Endpoint: found.Endpoint,
      PendingConfirmation: pending || undefined,
      Protocol: found.Protocol,
      RawMessageDelivery: found.RawMessageDelivery === 'true',
      Region: regionOf(Arn),
      TopicArn: found.TopicArn,
    });
  },

  // One that awaits confirmation is listed without its ARN. Subscribing again returns that ARN, and makes no twin.
  async find(aws, desired) {
    const listed = await subscriptionsTo(aws, asText(desired.TopicArn));
    return listed?.find((it) => isConfirmed(it) && subscriptionKey(it) === subscriptionKey(desired))?.SubscriptionArn;
  },

  async create(aws, desired) {
    const TopicArn = asText(desired.TopicArn);
    const subscribed = (await clientFor(aws, TopicArn)).subscribe({
      TopicArn,
      Protocol: protocolOf(desired),
      Endpoint: asText(desired.Endpoint),
      Attributes: initialAttributes(desired),
      ReturnSubscriptionArn: true,
    });
    // A new role takes a while to reach SNS.
    return asText((await notYetOn(({ message }) => /is not a valid role/.test(message), subscribed)).SubscriptionArn);
  },

  async update(aws, SubscriptionArn, update) {
    const sns = await clientFor(aws, SubscriptionArn);
    for (const [AttributeName, AttributeValue] of attributeChanges(update)) {
      await sns.setSubscriptionAttributes({ SubscriptionArn, AttributeName, AttributeValue });
    }
  },

  async delete(aws, { id: SubscriptionArn }) {
    const sns = await clientFor(aws, SubscriptionArn);
    // One that awaits confirmation cannot be deleted. It lapses, or is confirmed and then shows on its topic as drift.
    await tolerate(GONE, sns.unsubscribe({ SubscriptionArn })).catch((error: Error) => {
      if (!/pending confirmation/i.test(error.message)) throw error;
    });
  },
};
