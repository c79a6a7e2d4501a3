import { SNS } from '@aws-sdk/client-sns';
import { subscription } from '../../../lib/drivers/sns/subscription.ts';
import { topic } from '../../../lib/drivers/sns/topic.ts';
import { topicInlinePolicy, topicPolicy } from '../../../lib/drivers/sns/topic-policy.ts';
import { ACCOUNT, REGION, uniqueName } from '../../support/aws.ts';
import { providerContract } from '../contract.ts';
import { policyFor } from '../fixtures.ts';
import { snsStub } from './stub.ts';

const queueArn = (name) => `arn:aws:sqs:${REGION}:${ACCOUNT}:${name}`;
const roleArn = (name) => `arn:aws:iam::${ACCOUNT}:role/${name}`;
const OPEN = JSON.stringify(policyFor('*', 'sns:Publish'));
const aTopic = async (hand) => (await new SNS(hand).createTopic({ Name: uniqueName('alerts') })).TopicArn;

const set = (hand, TopicArn, AttributeName, AttributeValue) =>
  new SNS(hand).setTopicAttributes({ TopicArn, AttributeName, AttributeValue });
const setting = (name, value, differs = name) => ({ differs, change: (hand, arn) => set(hand, arn, name, value) });

providerContract(topic, {
  stub: snsStub().stub,
  examples: [
    {
      title: 'a standard topic',
      desired: () => ({
        TopicName: uniqueName('alerts'),
        DisplayName: '007',
        KmsMasterKeyId: 'alias/aws/sns',
        MaximumMessageSize: 2048,
        SignatureVersion: 2,
        TracingConfig: 'Active',
        DataProtectionPolicy: {
          Name: 'cards',
          Version: '2021-06-01',
          Statement: [
            { DataDirection: 'Inbound', Principal: ['*'], DataIdentifier: ['card'], Operation: { Deny: {} } },
          ],
        },
        DeliveryStatusLogging: [
          { Protocol: 'sqs', SuccessFeedbackRoleArn: roleArn('logs'), SuccessFeedbackSampleRate: '50' },
        ],
        Subscription: [{ Protocol: 'sqs', Endpoint: queueArn('pager') }],
        Tags: [{ Key: 'team', Value: 'shop' }],
      }),
      changes: [
        setting('DisplayName', '7'),
        setting('KmsMasterKeyId', ''),
        setting('MaximumMessageSize', '1024'),
        setting('SignatureVersion', '1'),
        setting('TracingConfig', 'PassThrough'),
        setting('Policy', OPEN),
        { ...setting('SQSSuccessFeedbackSampleRate', '0', 'DeliveryStatusLogging'), how: 'its rate' },
        { ...setting('HTTPFailureFeedbackRoleArn', roleArn('mine'), 'DeliveryStatusLogging'), how: 'another protocol' },
        {
          differs: 'DataProtectionPolicy',
          change: (hand, ResourceArn) =>
            new SNS(hand).putDataProtectionPolicy({ ResourceArn, DataProtectionPolicy: '' }),
          stubbed: true,
        },
        {
          differs: 'Subscription',
          how: 'one added',
          change: (hand, TopicArn) =>
            new SNS(hand).subscribe({ TopicArn, Protocol: 'sqs', Endpoint: queueArn('mine') }),
        },
        {
          differs: 'Subscription',
          how: 'one removed',
          async change(hand, TopicArn) {
            const { Subscriptions } = await new SNS(hand).listSubscriptionsByTopic({ TopicArn });
            await new SNS(hand).unsubscribe({ SubscriptionArn: Subscriptions[0].SubscriptionArn });
          },
        },
        {
          differs: 'Tags',
          change: (hand, ResourceArn) => new SNS(hand).untagResource({ ResourceArn, TagKeys: ['team'] }),
        },
      ],
    },
    {
      title: 'a FIFO topic',
      desired: () => ({
        TopicName: `${uniqueName('orders')}.fifo`,
        FifoTopic: true,
        ContentBasedDeduplication: true,
        FifoThroughputScope: 'MessageGroup',
        ArchivePolicy: { MessageRetentionPeriod: 30 },
      }),
      changes: [
        setting('ContentBasedDeduplication', 'false'),
        { ...setting('FifoThroughputScope', 'Topic'), asks: true },
        { ...setting('ArchivePolicy', '{}'), how: 'removed' },
        { ...setting('ArchivePolicy', '{"MessageRetentionPeriod":"90"}'), how: 'lengthened', asks: true },
      ],
    },
  ],
});

const PolicyDocument = policyFor(ACCOUNT, 'sns:Publish');

providerContract(topicPolicy, {
  stub: snsStub().stub,
  examples: [
    {
      desired: async (hand) => ({ Topics: [await aTopic(hand), await aTopic(hand)], PolicyDocument }),
      changes: [
        { differs: 'PolicyDocument', change: (hand, _id, { Topics }) => set(hand, Topics[1], 'Policy', OPEN) },
        {
          differs: 'Topics',
          how: 'one made again',
          async change(hand, _id, { Topics: [, TopicArn] }) {
            await new SNS(hand).deleteTopic({ TopicArn });
            await new SNS(hand).createTopic({ Name: TopicArn.split(':').pop() });
          },
        },
      ],
    },
  ],
});

providerContract(topicInlinePolicy, {
  examples: [
    {
      desired: async (hand) => ({ TopicArn: await aTopic(hand), PolicyDocument }),
      changes: [
        { differs: 'PolicyDocument', change: (hand, _id, { TopicArn }) => set(hand, TopicArn, 'Policy', OPEN) },
      ],
    },
  ],
});

const attribute = (AttributeName, AttributeValue?) => ({
  differs: AttributeName,
  change: (hand, SubscriptionArn) =>
    new SNS(hand).setSubscriptionAttributes({ SubscriptionArn, AttributeName, AttributeValue }),
});

providerContract(subscription, {
  stub: snsStub().stub,
  unchangeable: { Region: "it is the topic's, which cannot change" },
  examples: [
    {
      desired: async (hand) => ({
        TopicArn: await aTopic(hand),
        Protocol: 'sqs',
        Endpoint: queueArn('orders'),
        Region: REGION,
        DeliveryPolicy: { healthyRetryPolicy: { numRetries: 5 } },
        FilterPolicy: { kind: ['order', 'refund'] },
        RawMessageDelivery: true,
        RedrivePolicy: { deadLetterTargetArn: queueArn('dead') },
        ReplayPolicy: { PointType: 'Timestamp', StartingPoint: '2026-01-01T00:00:00Z' },
        SubscriptionRoleArn: roleArn('delivery'),
      }),
      changes: [
        attribute('DeliveryPolicy', '{"healthyRetryPolicy":{"numRetries":0}}'),
        attribute('FilterPolicy', '{}'),
        attribute('FilterPolicyScope', 'MessageBody'),
        attribute('RawMessageDelivery', 'false'),
        attribute('RedrivePolicy'),
        attribute('SubscriptionRoleArn', roleArn('mine')),
        { ...attribute('ReplayPolicy', '{}'), asks: true, stubbed: true },
      ],
    },
  ],
});
