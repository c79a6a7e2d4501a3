import { Duration } from 'aws-cdk-lib';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import { SqsEventSource } from 'aws-cdk-lib/aws-lambda-event-sources';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { EmailSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import type { Queue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import { QUEUES } from '../model/control-plane.ts';
import { chatTopicOfRoute, type NoticeRoute, type NoticeRoutes, topicOfRoute } from '../model/notice-route.ts';
import { MAX_DELIVERY_ATTEMPTS } from '../notices/queues.ts';
import { FUNCTION_TIMEOUT } from './functions.ts';
import { type FunctionName, TOPIC } from './names.ts';
import { deadLetterQueue, secureQueue } from './queues.ts';

/** The least that Lambda allows. Slow webhooks can take no more of the account's concurrency than the second figure. */
const POSTERS_FOR_A_WEBHOOK = 2;
const MAX_POSTERS = 10;

export interface RouteTopics {
  /** Plain text, as for e-mail. */
  readonly topic: Topic;
  /** With `chat`: custom notifications for Amazon Q Developer in chat applications. */
  readonly chatTopic?: Topic;
}

const secureTopic = (scope: Construct, id: string, topicName: string): Topic =>
  new Topic(scope, id, { topicName, displayName: 'Setpoint', enforceSSL: true });

function topicsOf(parent: Construct, name: string, { emails = [], chat }: NoticeRoute): RouteTopics {
  // By the topic's name, so that CloudFormation never has to make a topic while another of that name is still there.
  const topicNamed = (topicName: string): Topic => secureTopic(parent, topicName, topicName);
  const topic = topicNamed(topicOfRoute(TOPIC, name));
  for (const email of new Set(emails)) topic.addSubscription(new EmailSubscription(email));
  return { topic, ...(chat && { chatTopic: topicNamed(chatTopicOfRoute(TOPIC, name)) }) };
}

/** The way from the ledger's outbox to people. */
export class Notices extends Construct {
  readonly topic: Topic;
  readonly routes: Record<string, RouteTopics>;
  /** How many of the routes have a webhook. */
  readonly routeWebhooks: number;
  readonly notifyQueue: Queue;
  readonly webhookQueue: Queue;
  readonly deadLetters: Queue;

  constructor(scope: Construct, id: string, routes: NoticeRoutes = {}) {
    super(scope, id);
    this.topic = secureTopic(this, 'Topic', TOPIC);
    this.routes = Object.fromEntries(
      Object.entries(routes).map(([name, route]) => [name, topicsOf(this, name, route)]),
    );
    this.routeWebhooks = Object.values(routes).filter(({ webhook }) => webhook).length;
    // Short, since a function that dies holds up every notice until then.
    const visibilityTimeout = FUNCTION_TIMEOUT.plus(Duration.seconds(30));
    // It has no dead letters: its messages say only that the outbox holds something, as the tick does every minute.
    this.notifyQueue = secureQueue(this, 'Notify', {
      queueName: QUEUES.notify,
      fifo: true,
      visibilityTimeout,
      retentionPeriod: Duration.hours(1),
    });
    this.deadLetters = deadLetterQueue(this, 'DeadLetters', QUEUES.deadWebhook);
    this.webhookQueue = secureQueue(this, 'Webhook', {
      queueName: QUEUES.webhook,
      visibilityTimeout,
      deadLetterQueue: { queue: this.deadLetters, maxReceiveCount: MAX_DELIVERY_ATTEMPTS },
    });
  }

  connect({ notify, webhook }: Record<FunctionName, IFunction>): void {
    notify.addEventSource(new SqsEventSource(this.notifyQueue, { reportBatchItemFailures: true }));
    webhook.addEventSource(
      new SqsEventSource(this.webhookQueue, {
        reportBatchItemFailures: true,
        maxConcurrency: Math.min(MAX_POSTERS, POSTERS_FOR_A_WEBHOOK * (1 + this.routeWebhooks)),
      }),
    );
  }
}
