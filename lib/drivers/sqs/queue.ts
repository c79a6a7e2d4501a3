import { sqsClient } from '../../aws/clients.ts';
import { hasCode, notYetOn, tolerate } from '../../aws/errors.ts';
import { allPages } from '../../aws/paging.ts';
import { keyName } from '../../catalog/key-names.ts';
import { partOf } from '../../catalog/terraform.ts';
import { textsAt } from '../../model/cloudtrail.ts';
import { MINUTE_MS, SECOND_MS } from '../../model/duration.ts';
import { isObject, type Json, type Properties, parseIfJson } from '../../model/json.ts';
import type { PropertyRules, Sides } from '../../model/rules.ts';
import { tagList } from '../../model/tags.ts';
import { asText, isOn } from '../../model/values.ts';
import { checkEchoedAlias, withAliasResolved } from '../kms/key-names.ts';
import { BY_CREATION_TIME, isoTime } from '../shared/creation-time.ts';
import { GUARDED_POLICY } from '../shared/guarded-policy.ts';
import { anyValueOf } from '../shared/harmless.ts';
import { entry } from '../shared/kind.ts';
import { despiteLag } from '../shared/lag.ts';
import { EVERYTHING, type Provider } from '../shared/provider.ts';
import { declares } from '../shared/reads.ts';
import { initialTags, writeTags } from '../shared/tags.ts';

const TYPE = 'AWS::SQS::Queue';

export const QUEUE_GONE = ['QueueDoesNotExist', 'AWS.SimpleQueueService.NonExistentQueue'];

/** A new queue takes a second to show, also as another's dead-letter queue. */
export const isUnseen = (error: Error): boolean =>
  hasCode(error, QUEUE_GONE) || /Dead letter target does not exist/i.test(error.message);

/** The properties that SQS keeps as attributes of the same name. */
const attributes: PropertyRules = {
  ContentBasedDeduplication: { default: false },
  DeduplicationScope: { default: 'queue' },
  DelaySeconds: { default: 0 },
  FifoQueue: {},
  FifoThroughputLimit: { default: 'perQueue' },
  KmsDataKeyReusePeriodSeconds: { default: 300, unreadWhenAbsent: true },
  KmsMasterKeyId: { canonical: keyName },
  MaximumMessageSize: { default: 1_048_576 },
  MessageRetentionPeriod: {
    default: 345_600,
    harm: (desired, actual) => (Number(desired) < Number(actual) ? 'a shorter retention deletes messages' : undefined),
  },
  Policy: GUARDED_POLICY,
  ReceiveMessageWaitTimeSeconds: { default: 0 },
  RedriveAllowPolicy: { default: { redrivePermission: 'allowAll' } },
  RedrivePolicy: {},
  SqsManagedSseEnabled: { default: true, guarded: true },
  VisibilityTimeout: { default: 30 },
};

function toAttributes(properties: Properties, names: Iterable<string>): Record<string, string> {
  const known = [...names].filter((name) => name in attributes);
  const written = Object.fromEntries(known.map((name) => [name, asText(properties[name])]));
  // A queue has one kind of encryption, so switching one on must switch the other off.
  if (written.KmsMasterKeyId) written.SqsManagedSseEnabled = 'false';
  if (written.SqsManagedSseEnabled === 'true' && properties.KmsMasterKeyId) written.KmsMasterKeyId = '';
  // Without its key, the queue would be left with no encryption at all.
  if (written.KmsMasterKeyId === '' && properties.SqsManagedSseEnabled === undefined)
    written.SqsManagedSseEnabled = 'true';
  return written;
}

function fromAttribute(name: string, text: string): Json | undefined {
  if (name === 'KmsMasterKeyId') return text;
  return /^(\d+|true|false)$/.test(text) ? JSON.parse(text) : parseIfJson(text);
}

const nameIn = (url: string): string => url.replace(/\/+$/, '').replace(/.*[/:]/, '');

/** With a KMS key, SQS's own encryption reads as off. If both are declared the key wins, or heals would alternate. */
const withOneEncryption = ({ desired, live }: Sides): Sides =>
  desired.KmsMasterKeyId || (live.KmsMasterKeyId && desired.SqsManagedSseEnabled === undefined)
    ? { desired: { ...desired, SqsManagedSseEnabled: undefined }, live: { ...live, SqsManagedSseEnabled: undefined } }
    : { desired, live };

const ofQueue = partOf(TYPE, 'queue_url', 'queue_url');

export const queue: Provider = despiteLag(isUnseen, {
  type: TYPE,
  properties: {
    ...attributes,
    'RedrivePolicy.maxReceiveCount': { default: 10 },
    QueueName: { filled: true },
    Tags: {},
  },
  adjust: (sides) => withOneEncryption(withAliasResolved(sides, ['KmsMasterKeyId'])),
  implied: ({ KmsMasterKeyId, SqsManagedSseEnabled }) =>
    KmsMasterKeyId && SqsManagedSseEnabled === undefined ? { SqsManagedSseEnabled: false } : {},
  events: {
    source: 'sqs.amazonaws.com',
    calls: {
      CreateQueue: EVERYTHING,
      DeleteQueue: EVERYTHING,
      SetQueueAttributes: ({ requestParameters }) =>
        Object.keys(isObject(requestParameters?.attributes) ? requestParameters.attributes : attributes),
      AddPermission: ['Policy'],
      RemovePermission: ['Policy'],
      TagQueue: ['Tags'],
      UntagQueue: ['Tags'],
    },
    idsIn: (event) => textsAt(event, 'requestParameters.queueUrl', 'responseElements.queueUrl'),
  },
  actions: {
    read: ['kms:DescribeKey', 'sqs:GetQueueAttributes', 'sqs:GetQueueUrl', 'sqs:ListQueueTags'],
    write: ['sqs:SetQueueAttributes', 'sqs:TagQueue', 'sqs:UntagQueue'],
    lifecycle: ['sqs:CreateQueue', 'sqs:DeleteQueue'],
  },
  settlesInMs: MINUTE_MS,
  name: { property: 'QueueName', maxLength: 80, suffix: (desired) => (isOn(desired.FifoQueue) ? '.fifo' : '') },
  whenDeleted: { recreate: true, warning: 'its messages are gone' },
  ...BY_CREATION_TIME,
  // One queue has URLs under several host names.
  indexKey: nameIn,
  harmless: {
    always: {
      ...anyValueOf('VisibilityTimeout', 'DelaySeconds', 'ReceiveMessageWaitTimeSeconds', 'MessageRetentionPeriod'),
      ...anyValueOf('MaximumMessageSize', 'ContentBasedDeduplication', 'DeduplicationScope', 'FifoThroughputLimit'),
    },
    whenNew: {
      ...anyValueOf('QueueName', 'FifoQueue'),
      KmsMasterKeyId: ['alias/aws/sqs'],
      SqsManagedSseEnabled: [true],
    },
  },
  terraform: {
    aws_sqs_queue: {
      type: TYPE,
      fields: {
        MaximumMessageSize: 'max_message_size',
        MessageRetentionPeriod: 'message_retention_seconds',
        QueueName: 'name',
        ReceiveMessageWaitTimeSeconds: 'receive_wait_time_seconds',
        VisibilityTimeout: 'visibility_timeout_seconds',
      },
      inline: { Policy: 'policy', RedriveAllowPolicy: 'redrive_allow_policy', RedrivePolicy: 'redrive_policy' },
    },
    aws_sqs_queue_policy: ofQueue({ Policy: 'policy' }),
    aws_sqs_queue_redrive_allow_policy: ofQueue({ RedriveAllowPolicy: 'redrive_allow_policy' }),
    aws_sqs_queue_redrive_policy: ofQueue({ RedrivePolicy: 'redrive_policy' }),
  },

  async read(aws, subject) {
    const QueueUrl = subject.id;
    const sqs = await sqsClient(aws);
    const answers = Promise.all([
      sqs.getQueueAttributes({ QueueUrl, AttributeNames: ['All'] }),
      declares(subject, 'Tags') ? sqs.listQueueTags({ QueueUrl }) : undefined,
    ]);
    const [found, tags] = (await tolerate(QUEUE_GONE, answers)) ?? [];
    if (!found) return undefined;
    const settings = Object.entries(found.Attributes ?? {}).filter(([name, text]) => name in attributes && text);
    return {
      ...Object.fromEntries(settings.map(([name, text]) => [name, fromAttribute(name, text)])),
      ...(await checkEchoedAlias(aws, subject.desired.KmsMasterKeyId, found.Attributes?.KmsMasterKeyId)),
      ...(tags && { Tags: tagList(tags.Tags ?? {}) }),
      QueueName: nameIn(QueueUrl),
      QueueUrl,
      Arn: found.Attributes?.QueueArn,
      CreatedAt: isoTime(Number(found.Attributes?.CreatedTimestamp) * SECOND_MS),
    };
  },

  async find(aws, { QueueName }) {
    const sqs = await sqsClient(aws);
    return (await tolerate(QUEUE_GONE, sqs.getQueueUrl({ QueueName: asText(QueueName) })))?.QueueUrl;
  },

  async create(aws, desired) {
    const sqs = await sqsClient(aws);
    // A standard queue refuses the FIFO attributes, even when they say false.
    const isSent = (name: string): boolean => desired[name] !== false || name === 'SqsManagedSseEnabled';
    const created = sqs.createQueue({
      QueueName: asText(desired.QueueName),
      Attributes: toAttributes(desired, Object.keys(desired).filter(isSent)),
      tags: initialTags(desired),
    });
    // A deleted queue's name is blocked for a minute.
    return asText((await notYetOn('QueueDeletedRecently', created)).QueueUrl);
  },

  async update(aws, QueueUrl, { changed, target, tags }) {
    const sqs = await sqsClient(aws);
    const Attributes = toAttributes(target, changed);
    if (Object.keys(Attributes).length > 0) await sqs.setQueueAttributes({ QueueUrl, Attributes });
    await writeTags(tags, {
      set: (set) => sqs.tagQueue({ QueueUrl, Tags: set }),
      remove: (keys) => sqs.untagQueue({ QueueUrl, TagKeys: keys }),
    });
  },

  async delete(aws, { id: QueueUrl }) {
    await tolerate(QUEUE_GONE, (await sqsClient(aws)).deleteQueue({ QueueUrl }));
  },

  listing: {
    actions: ['sqs:ListQueues'],
    createdBy: ['CreateQueue'],
    async list(aws) {
      const sqs = await sqsClient(aws);
      // Without a page size, SQS stops at 1,000 and gives no token.
      const urls = await allPages(
        (NextToken: string | undefined) => sqs.listQueues({ MaxResults: 1000, NextToken }),
        (page) => [page.QueueUrls, page.NextToken],
      );
      return urls.map((url) => entry(url, { name: url.split('/').at(-1) }));
    },
  },
});
