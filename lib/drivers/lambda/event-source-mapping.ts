import type {
  ListEventSourceMappingsRequest,
  EventSourceMappingConfiguration as Mapping,
} from '@aws-sdk/client-lambda';
import { NotYet, notYetOn, tolerate } from '../../aws/errors.ts';
import { allPages } from '../../aws/paging.ts';
import type { Aws } from '../../aws/session.ts';
import { patiently } from '../../aws/waiting.ts';
import { at, type Field, when } from '../../catalog/terraform.ts';
import { textsAt } from '../../model/cloudtrail.ts';
import { SECOND_MS } from '../../model/duration.ts';
import { type Properties, sortedSet, stableText, valueAt } from '../../model/json.ts';
import { tagList } from '../../model/tags.ts';
import { asText, asTexts } from '../../model/values.ts';
import { keyUseThrough } from '../shared/conditions.ts';
import { anyValueOf } from '../shared/harmless.ts';
import { entry } from '../shared/kind.ts';
import { EVERYTHING, type Provider, type Subject } from '../shared/provider.ts';
import { declares, ONE_AT_A_TIME, readEach } from '../shared/reads.ts';
import { initialTags } from '../shared/tags.ts';
import { GONE, isEarly, lambdaClient, oneAttemptClient, updateTags } from './api.ts';
import { blanksFor, fromMapping, MUTABLE, mappingRules, toMapping, withSourceDefaults } from './mapping-rules.ts';
import { qualifiedNameOf } from './names.ts';
import { overBlanks, sentAmong, toRequest } from './requests.ts';

const TYPE = 'AWS::Lambda::EventSourceMapping';

const isChanging = ({ State = '' }: Mapping): boolean => /^(Creating|Updating|Enabling|Disabling)$/.test(State);

export async function listMappings(aws: Aws, filter: ListEventSourceMappingsRequest): Promise<Mapping[]> {
  const lambda = await lambdaClient(aws);
  const mappings = await allPages(
    (Marker?: string) => lambda.listEventSourceMappings({ ...filter, Marker, MaxItems: 100 }),
    (page) => [page.EventSourceMappings, page.NextMarker],
  );
  return mappings.filter(({ State }) => State !== 'Deleting');
}

async function withTags(aws: Aws, found: Mapping, subject: Subject): Promise<Properties> {
  if (!declares(subject, 'Tags')) return fromMapping(found);
  const { Tags = {} } = await (await lambdaClient(aws)).listTags({ Resource: found.EventSourceMappingArn });
  return { ...fromMapping(found), Tags: tagList(Tags) };
}

async function readMapping(aws: Aws, subject: Subject): Promise<Properties | undefined> {
  const lambda = await lambdaClient(aws);
  const found = await patiently(aws, async () => {
    const seen = await lambda.getEventSourceMapping({ UUID: subject.id });
    if (isChanging(seen)) throw new NotYet(`Lambda is still ${seen.State?.toLowerCase()} the mapping ${subject.id}`);
    return seen;
  });
  if (found.State === 'Deleting') return undefined;
  // Filters that cannot be decrypted are left out, and would look removed.
  if (found.FilterCriteriaError && declares(subject, 'FilterCriteria')) {
    const { ErrorCode, Message } = found.FilterCriteriaError;
    throw new Error(
      `Lambda GetEventSourceMapping failed to show FilterCriteria of ${subject.id}: ${ErrorCode}: ${Message}`,
    );
  }
  return withTags(aws, found, subject);
}

/** Lambda allows one mapping from a source to a function, and that stands in for a name. */
const placeOf = (mapping: Properties): string =>
  stableText([
    qualifiedNameOf(mapping.FunctionName),
    mapping.EventSourceArn,
    ...[['Topics'], ['Queues'], ['SelfManagedEventSource', 'Endpoints', 'KafkaBootstrapServers']].map((path) =>
      sortedSet(asTexts(valueAt(mapping, path))),
    ),
    ...['DatabaseName', 'CollectionName'].map((name) => valueAt(mapping, ['DocumentDBEventSourceConfig', name])),
  ]);

const kafkaServers: Field = (mapping) =>
  asText(at(mapping, 'self_managed_event_source.endpoints.KAFKA_BOOTSTRAP_SERVERS')).split(',');

/** A queue's mapping has 0 for what only streams have. */
const onStreams =
  (path: string): Field =>
  (mapping) =>
    /:(kinesis|dynamodb):/.test(asText(mapping.event_source_arn)) ? mapping[path] : undefined;

export const eventSourceMapping: Provider = {
  type: TYPE,
  properties: mappingRules,
  adjust: withSourceDefaults,
  events: {
    source: 'lambda.amazonaws.com',
    versioned: true,
    calls: {
      CreateEventSourceMapping: EVERYTHING,
      DeleteEventSourceMapping: EVERYTHING,
      UpdateEventSourceMapping: sentAmong(MUTABLE),
      TagResource: ['Tags'],
      UntagResource: ['Tags'],
    },
    idsIn: (event) => [
      ...textsAt(event, 'requestParameters.uuid', 'responseElements.uuid'),
      ...textsAt(event, 'requestParameters.resource').flatMap((arn) => arn.split(':event-source-mapping:').slice(1)),
    ],
  },
  actions: {
    read: ['kms:Decrypt', 'lambda:GetEventSourceMapping', 'lambda:ListEventSourceMappings', 'lambda:ListTags'],
    write: [
      'kms:DescribeKey',
      'kms:GenerateDataKey',
      'lambda:TagResource',
      'lambda:UntagResource',
      'lambda:UpdateEventSourceMapping',
    ],
    lifecycle: ['lambda:CreateEventSourceMapping', 'lambda:DeleteEventSourceMapping'],
    conditions: keyUseThrough('lambda'),
  },
  settlesInMs: 30 * SECOND_MS,
  whenDeleted: { ask: 'a new mapping has a new id, and on a stream it skips or repeats records' },
  stubbed: [
    'AmazonManagedKafkaEventSourceConfig',
    'DocumentDBEventSourceConfig',
    'KmsKeyArn',
    'LoggingConfig',
    'MetricsConfig',
    'ProvisionedPollerConfig',
    'Queues',
    'SelfManagedEventSource',
    'SelfManagedKafkaEventSourceConfig',
    'SourceAccessConfigurations',
    'StartingPositionTimestamp',
    'Topics',
    'TumblingWindowInSeconds',
  ],
  harmless: {
    always: anyValueOf('BatchSize', 'MaximumBatchingWindowInSeconds', 'ParallelizationFactor'),
  },
  terraform: {
    aws_lambda_event_source_mapping: {
      type: TYPE,
      lacks: 'LoggingConfig SelfManagedKafkaEventSourceConfig.ConsumptionMode',
      fields: {
        DestinationConfig: { OnFailure: { Destination: 'destination_config.on_failure.destination_arn' } },
        MaximumRetryAttempts: onStreams('maximum_retry_attempts'),
        SelfManagedEventSource: when('self_managed_event_source', {
          Endpoints: { KafkaBootstrapServers: kafkaServers },
        }),
        StartingPositionTimestamp: ({ starting_position_timestamp: time }) =>
          Date.parse(asText(time)) / 1000 || undefined,
      },
    },
  },

  read: (aws, subject) => tolerate(GONE, readMapping(aws, subject)),

  async readMany(aws, subjects) {
    // A listing hides encrypted filters.
    const listed = (await listMappings(aws, {})).filter((found) => !found.KMSKeyArn && !isChanging(found));
    const read = (subject: Subject): Promise<Properties> | undefined => {
      const found = listed.find(({ UUID }) => UUID === subject.id);
      return found && withTags(aws, found, subject);
    };
    return readEach(subjects, read, ONE_AT_A_TIME);
  },

  async find(aws, desired) {
    const { EventSourceArn, FunctionName } = toMapping(desired);
    const near = await tolerate(GONE, listMappings(aws, EventSourceArn ? { EventSourceArn } : { FunctionName }));
    return near?.find((found) => placeOf(fromMapping(found)) === placeOf(desired))?.UUID;
  },

  async create(aws, desired) {
    const request = { ...toMapping(desired), Tags: initialTags(desired) };
    return asText((await notYetOn(isEarly, (await oneAttemptClient(aws)).createEventSourceMapping(request))).UUID);
  },

  async update(aws, UUID, { changed, target, live, tags }) {
    const names = MUTABLE.filter((name) => changed.has(name));
    await updateTags(aws, asText(live.EventSourceMappingArn), tags);
    if (names.length === 0) return;
    const request = { ...toRequest(overBlanks(target, blanksFor(target)), names), UUID };
    await notYetOn(isEarly, (await lambdaClient(aws)).updateEventSourceMapping(request));
  },

  async delete(aws, { id: UUID }) {
    await tolerate(GONE, notYetOn(isEarly, (await lambdaClient(aws)).deleteEventSourceMapping({ UUID })));
  },

  listing: {
    actions: [],
    createdBy: ['CreateEventSourceMapping20150331'],
    async list(aws) {
      const lambda = await lambdaClient(aws);
      const mappings = await allPages(
        (Marker: string | undefined) => lambda.listEventSourceMappings({ Marker }),
        (page) => [page.EventSourceMappings, page.NextMarker],
      );
      return mappings.filter(({ State }) => State !== 'Deleting').map(({ UUID }) => entry(UUID));
    },
  },
};
