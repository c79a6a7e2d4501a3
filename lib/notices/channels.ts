import type { PublishCommandInput } from '@aws-sdk/client-sns';
import { eventBridgeClient, snsClient, sqsClient } from '../aws/clients.ts';
import type { Aws } from '../aws/session.ts';
import type { Description } from '../model/control-plane.ts';
import { messageOf } from '../model/errors.ts';
import { own } from '../model/json.ts';
import { chatTopicOfRoute, topicOfRoute } from '../model/notice-route.ts';
import type { Chat, Delivery, Mail } from './deliveries.ts';
import { EVENT_DETAIL_TYPE, EVENT_SOURCE, type PublishedNotice } from './published.ts';
import { postToWebhook } from './webhook.ts';

export interface Failure {
  reason: string;
  /** EventBridge can take some of a call's events and not others. */
  undelivered: Delivery;
}

export interface Channels {
  /** Tries once, now. */
  deliver(delivery: Delivery): Promise<Failure | undefined>;
  /** Hands it to the webhook function, which tries until it works or becomes a dead letter. */
  queue(delivery: Delivery): Promise<void>;
}

export function channelsOf(
  aws: Aws,
  { topicArn, webhookQueueUrl, limits }: Pick<Description, 'topicArn' | 'webhookQueueUrl' | 'limits'>,
): Channels {
  /** A delivery can wait in the queue while an upgrade takes its route away. */
  function isWanted({ channel, route }: Delivery): boolean {
    if (route === undefined) return true;
    const found = own(limits.noticeRoutes, route);
    return channel === 'webhook' || channel === 'chat' ? found?.[channel] === true : found !== undefined;
  }

  async function send(delivery: Delivery): Promise<Failure | undefined> {
    if (!isWanted(delivery)) return undefined;
    if (delivery.channel === 'events') return putEvents(aws, delivery.notices);
    if (delivery.channel === 'webhook') await postToWebhook(aws, delivery.payload, delivery.route);
    else await (await snsClient(aws)).publish(publishing(topicArn, delivery));
    return undefined;
  }

  return {
    deliver: (delivery) =>
      send(delivery).catch((error) => ({
        reason: `${delivery.route === undefined ? '' : `The route ${delivery.route}: `}${messageOf(error)}`,
        undelivered: delivery,
      })),
    async queue(delivery) {
      await (await sqsClient(aws)).sendMessage({ QueueUrl: webhookQueueUrl, MessageBody: JSON.stringify(delivery) });
    },
  };
}

function publishing(topic: string, delivery: Mail | Chat): PublishCommandInput {
  const { needsDecision, severity, teams, kinds } = delivery;
  const attributes = Object.entries({ needsDecision, severity, teams, kinds })
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => [
      name,
      Array.isArray(value)
        ? { DataType: 'String.Array', StringValue: JSON.stringify(value) }
        : { DataType: 'String', StringValue: String(value) },
    ]);
  const MessageAttributes = Object.fromEntries(attributes);
  if (delivery.channel === 'chat') {
    const Message = JSON.stringify(delivery.notification);
    return { TopicArn: chatTopicOfRoute(topic, delivery.route), Message, MessageAttributes };
  }
  const TopicArn = delivery.route === undefined ? topic : topicOfRoute(topic, delivery.route);
  return { TopicArn, Subject: delivery.subject, Message: delivery.text, MessageAttributes };
}

async function putEvents(aws: Aws, notices: PublishedNotice[]): Promise<Failure | undefined> {
  const { Entries = [] } = await (await eventBridgeClient(aws)).putEvents({
    Entries: notices.map((notice) => ({
      Source: EVENT_SOURCE,
      DetailType: EVENT_DETAIL_TYPE,
      Detail: JSON.stringify(notice),
    })),
  });
  const refused = notices.filter((_, index) => !Entries[index]?.EventId);
  if (refused.length === 0) return undefined;
  const code = Entries.find(({ ErrorCode }) => ErrorCode)?.ErrorCode;
  return {
    reason: `EventBridge PutEvents refused ${refused.length} of ${notices.length} events: ${code}`,
    undelivered: { channel: 'events', notices: refused },
  };
}
