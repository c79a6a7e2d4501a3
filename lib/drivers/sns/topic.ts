import type { SNS } from '@aws-sdk/client-sns';
import { snsClient } from '../../aws/clients.ts';
import { allPages } from '../../aws/paging.ts';
import { type Field, isSet, partOf } from '../../catalog/terraform.ts';
import { type TrailEvent, textsAt } from '../../model/cloudtrail.ts';
import { SECOND_MS } from '../../model/duration.ts';
import { isObject, type Json, parseIfJson, withValueAt } from '../../model/json.ts';
import type { Sides } from '../../model/rules.ts';
import { tagList } from '../../model/tags.ts';
import { asText, isOn, optionalText } from '../../model/values.ts';
import { checkEchoedAlias, withAliasResolved } from '../kms/key-names.ts';
import { anyValueOf } from '../shared/harmless.ts';
import { entry } from '../shared/kind.ts';
import type { Provider, Touched } from '../shared/provider.ts';
import { initialTagList } from '../shared/tags.ts';
import { tagsFacet } from '../table/facet.ts';
import { table } from '../table/table.ts';
import { isDefaultPolicy } from './default-policy.ts';
import { activeLogging, loggingChanges, loggingIn } from './delivery-logging.ts';
import { GONE, topicOf, withConfirmationUnchecked } from './endpoints.ts';
import { getAttributes, propertiesIn, setAttribute, topicAttributes } from './topic-attributes.ts';
import { readSubscriptions, subscriptionRules, writeSubscriptions } from './topic-subscriptions.ts';

const TYPE = 'AWS::SNS::Topic';

/** It has a `Statement`, but is no IAM policy: its other members have meaning too. */
function asPlainDocument(policy: Json): Json {
  if (!isObject(policy) || policy.Statement === undefined) return policy;
  const { Statement: Statements, ...rest } = policy;
  return { ...rest, Statements };
}

function adjust({ desired, live }: Sides): Sides {
  const hasOwnPolicy = !isDefaultPolicy(parseIfJson(live.Policy), asText(live.TopicArn));
  const logging = desired.DeliveryStatusLogging && activeLogging(desired.DeliveryStatusLogging);
  return withConfirmationUnchecked({
    desired: withValueAt(desired, ['DeliveryStatusLogging'], logging),
    live: hasOwnPolicy ? live : withValueAt(live, ['Policy'], undefined),
  });
}

function attributeSet(event: TrailEvent): Touched {
  const [name] = textsAt(event, 'requestParameters.attributeName');
  if (!name) return [...Object.keys(topicAttributes), 'DeliveryStatusLogging'];
  return [name.includes('Feedback') ? 'DeliveryStatusLogging' : name];
}

const PROTOCOLS = { application: 'application', firehose: 'firehose', http: 'http/s', lambda: 'lambda', sqs: 'sqs' };

const deliveryLogging: Field = (topic) =>
  Object.entries(PROTOCOLS).flatMap(([prefix, Protocol]) => {
    const [success, failure] = [`${prefix}_success_feedback`, `${prefix}_failure_feedback`];
    const roles = {
      SuccessFeedbackRoleArn: topic[`${success}_role_arn`],
      FailureFeedbackRoleArn: topic[`${failure}_role_arn`],
    };
    return Object.values(roles).some(isSet)
      ? { Protocol, ...roles, SuccessFeedbackSampleRate: topic[`${success}_sample_rate`] }
      : [];
  });

export const topic: Provider = table<SNS>({
  type: TYPE,
  service: 'sns',
  client: snsClient,
  goneOn: GONE,
  knowsEveryDefault: true,
  verbatim: true,
  settlesInMs: 30 * SECOND_MS,
  name: { property: 'TopicName', maxLength: 256, suffix: (desired) => (isOn(desired.FifoTopic) ? '.fifo' : '') },
  whenDeleted: { recreate: true, warning: 'its subscriptions went with it' },
  knownByName: true,
  adjust: (sides) => adjust(withAliasResolved(sides, ['KmsMasterKeyId'])),
  events: {
    calls: { SetTopicAttributes: attributeSet, AddPermission: ['Policy'], RemovePermission: ['Policy'] },
    idsIn: (event) =>
      textsAt(
        event,
        'requestParameters.topicArn',
        'requestParameters.resourceArn',
        'requestParameters.subscriptionArn',
        'responseElements.topicArn',
      ).map(topicOf),
  },
  stubbed: ['DataProtectionPolicy'],
  harmless: {
    always: anyValueOf('DisplayName', 'ContentBasedDeduplication'),
    whenNew: { ...anyValueOf('TopicName', 'FifoTopic'), KmsMasterKeyId: ['alias/aws/sns'] },
  },
  terraform: {
    aws_sns_topic: {
      type: TYPE,
      lacks: 'MaximumMessageSize Subscription',
      id: 'arn',
      fields: { DeliveryStatusLogging: deliveryLogging, TopicName: 'name' },
      inline: { Policy: 'policy' },
    },
    aws_sns_topic_data_protection_policy: partOf(TYPE, 'arn', 'arn')({ DataProtectionPolicy: 'policy' }),
    aws_sns_topic_policy: partOf(TYPE, 'arn', 'arn')({ Policy: 'policy' }),
  },

  reads: ['GetTopicAttributes', 'kms:DescribeKey'],
  async describe(sns, { aws, id: TopicArn, desired }) {
    const attributes = await getAttributes(sns, TopicArn);
    if (!attributes) return undefined;
    return {
      ...propertiesIn(attributes, TopicArn),
      ...(await checkEchoedAlias(aws, desired.KmsMasterKeyId, attributes.KmsMasterKeyId)),
      DeliveryStatusLogging: loggingIn(attributes),
      TopicArn,
      TopicName: TopicArn.split(':')[5],
    };
  },
  facets: [
    { properties: { TopicName: { filled: true } } },
    {
      properties: topicAttributes,
      calls: ['SetTopicAttributes'],
      async write(sns, { id, values }) {
        for (const [name, value] of Object.entries(values)) await setAttribute(sns, id, name, value);
      },
    },
    {
      properties: { DataProtectionPolicy: { canonical: asPlainDocument } },
      reads: ['GetDataProtectionPolicy'],
      async read(sns, { id: ResourceArn }) {
        // Only a standard topic can have one.
        const found = ResourceArn.endsWith('.fifo') ? undefined : await sns.getDataProtectionPolicy({ ResourceArn });
        return { DataProtectionPolicy: parseIfJson(found?.DataProtectionPolicy) };
      },
      calls: ['PutDataProtectionPolicy'],
      write: (sns, { id: ResourceArn, target }) =>
        sns.putDataProtectionPolicy({ ResourceArn, DataProtectionPolicy: asText(target.DataProtectionPolicy) }),
    },
    {
      properties: subscriptionRules,
      reads: ['ListSubscriptionsByTopic'],
      read: (sns, { id, desired }) => readSubscriptions(sns, id, desired),
      calls: ['Subscribe', 'Unsubscribe', 'ConfirmSubscription', 'SetSubscriptionAttributes'],
      actions: ['Subscribe', 'Unsubscribe'],
      write: (sns, at) => writeSubscriptions(sns, at.id, at),
    },
    {
      properties: { DeliveryStatusLogging: {}, 'DeliveryStatusLogging.SuccessFeedbackSampleRate': { filled: true } },
      actions: ['SetTopicAttributes', 'iam:PassRole'],
      async write(sns, { id, target, live }) {
        const changes = loggingChanges(target.DeliveryStatusLogging, live.DeliveryStatusLogging);
        for (const [name, text] of changes) await setAttribute(sns, id, name, text);
      },
    },
    tagsFacet({
      reads: ['ListTagsForResource'],
      get: async (sns, { id }) => (await sns.listTagsForResource({ ResourceArn: id })).Tags,
      calls: ['TagResource', 'UntagResource'],
      set: (sns, { id }, tags) => sns.tagResource({ ResourceArn: id, Tags: tagList(tags) }),
      remove: (sns, { id }, TagKeys) => sns.untagResource({ ResourceArn: id, TagKeys }),
    }),
  ],

  async find(sns, { aws, desired }) {
    const arn = `arn:${aws.partition}:sns:${aws.region}:${aws.account}:${desired.TopicName}`;
    return (await getAttributes(sns, arn)) && arn;
  },
  create: {
    calls: ['CreateTopic'],
    async run(sns, { desired }) {
      // A standard topic refuses the FIFO attributes, even when they say false.
      const isSent = (name: string): boolean => name === 'DisplayName' || asText(desired[name]) !== 'false';
      const names = Object.keys(topicAttributes).filter((name) => asText(desired[name]) && isSent(name));
      const { TopicArn } = await sns.createTopic({
        Name: asText(desired.TopicName),
        Attributes:
          names.length > 0 ? Object.fromEntries(names.map((name) => [name, asText(desired[name])])) : undefined,
        DataProtectionPolicy: optionalText(desired.DataProtectionPolicy),
        Tags: initialTagList(desired),
      });
      return asText(TopicArn);
    },
  },
  delete: { calls: ['DeleteTopic'], run: (sns, { id }) => sns.deleteTopic({ TopicArn: id }) },
  list: {
    actions: ['ListTopics'],
    async run(sns) {
      const topics = await allPages(
        (NextToken?: string) => sns.listTopics({ NextToken }),
        (page) => [page.Topics, page.NextToken],
      );
      return topics.map(({ TopicArn }) => entry(TopicArn, { name: TopicArn?.split(':')[5] }));
    },
  },
});
