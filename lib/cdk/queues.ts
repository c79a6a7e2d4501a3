import { Duration } from 'aws-cdk-lib';
import { Queue, QueueEncryption, type QueueProps } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';

export const secureQueue = (scope: Construct, id: string, props: QueueProps): Queue =>
  new Queue(scope, id, { encryption: QueueEncryption.SQS_MANAGED, enforceSSL: true, ...props });

export const deadLetterQueue = (scope: Construct, id: string, queueName: string): Queue =>
  secureQueue(scope, id, { queueName, retentionPeriod: Duration.days(14) });
