import { EventBridge } from '@aws-sdk/client-eventbridge';
import { SNS } from '@aws-sdk/client-sns';
import { expect } from 'vitest';
import { ACCOUNT, REGION, uniqueName } from '../../support/aws.ts';
import { eventually, observer, plane } from '../world.ts';

async function aQueueToRead() {
  const QueueName = uniqueName('mailbox');
  const { QueueUrl } = await observer.sqs.createQueue({ QueueName });
  const received: string[] = [];
  async function read() {
    for (;;) {
      const { Messages = [] } = await observer.sqs.receiveMessage({
        QueueUrl,
        MaxNumberOfMessages: 10,
        VisibilityTimeout: 3600,
      });
      if (Messages.length === 0) return received;
      received.push(...Messages.map(({ Body }) => Body as string));
    }
  }
  return { arn: `arn:aws:sqs:${REGION}:${ACCOUNT}:${QueueName}`, read };
}

export const outboxEmpties = () =>
  eventually(async () => expect(await (await plane()).ledger.outbox()).toEqual([]), 100_000);

/** Collects all that Setpoint tells people from now on, by e-mail and on the event bus. */
export async function mailbox() {
  await outboxEmpties();
  const [mail, events] = [await aQueueToRead(), await aQueueToRead()];
  const TopicArn = (await plane()).description.topicArn;
  await new SNS(observer.hand).subscribe({
    TopicArn,
    Protocol: 'sqs',
    Endpoint: mail.arn,
    Attributes: { RawMessageDelivery: 'true' },
  });
  const [bus, Rule] = [new EventBridge(observer.hand), uniqueName('mailbox')];
  await bus.putRule({ Name: Rule, EventPattern: JSON.stringify({ source: ['setpoint'] }) });
  await bus.putTargets({ Rule, Targets: [{ Id: 'mailbox', Arn: events.arn }] });
  return { mail: mail.read, events: events.read };
}
