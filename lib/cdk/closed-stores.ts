import { Aws, RemovalPolicy } from 'aws-cdk-lib';
import { type AddToResourcePolicyResult, type PolicyStatement, StarPrincipal } from 'aws-cdk-lib/aws-iam';
import type { Bucket, BucketPolicy } from 'aws-cdk-lib/aws-s3';
import type { Topic, TopicPolicy } from 'aws-cdk-lib/aws-sns';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import { UserError } from '../model/errors.ts';
import { KINDS_OF_PEOPLE, named, type People } from '../model/teams.ts';
import { BUNDLES, INBOX, PLANS, REPORTS, RESULTS } from '../store/bundle-store.ts';
import { refuseCycles } from './cycles.ts';
import { ALARMS_ARN, arnOf, TRAIL } from './names.ts';
import type { Notices } from './notices.ts';
import { administratorsOf, type Conditions, denyAllBut, FUNCTION_ROLES } from './principals.ts';
import { policyDocumentOf } from './queues.ts';
import { deny, endpointsOf, lengthOf, looking, prefixed } from './statements.ts';
import type { Storage } from './storage.ts';
import type { Triggers } from './triggers.ts';

// The policies that keep everyone else out of the stores, whatever their own policies allow. Each begins by denying all
// but a few actions, so that one which AWS adds later is closed too. A store's settings stay open to read, for AWS
// Config, for ReadOnlyAccess and for Setpoint's own sweeps.

/** AWS's limits on the size of a resource's policy. */
const MAX_BYTES = { bucket: 20_480, table: 20_480, key: 32_768, queue: 8192, topic: 30_720 };

/** Each takes in the administrators. */
interface Circles {
  administrators: string[];
  functions: string[];
  deployers: string[];
  everyone: string[];
}

function circlesOf(scope: Construct, people: People): Circles {
  const administrators = administratorsOf(scope, people);
  return {
    administrators,
    functions: [...administrators, FUNCTION_ROLES],
    deployers: [...administrators, ...named(people, 'deployers')],
    everyone: [...administrators, FUNCTION_ROLES, ...named(people, ...KINDS_OF_PEOPLE)],
  };
}

const unlessFrom = (...sources: string[]): Conditions => ({ ArnNotLike: { 'aws:SourceArn': sources } });

/** DynamoDB expires items, and uses its grants on the key, in its own name. Nothing here grants a service anything. */
const UNLESS_A_SERVICE: Conditions = { BoolIfExists: { 'aws:PrincipalIsAWSService': 'false' } };

function bucketDenials(
  storage: Storage,
  { administrators, functions, deployers, everyone }: Circles,
): PolicyStatement[] {
  const { bucket, key } = storage;
  const [published, inbox] = [storage.under(PLANS, RESULTS, REPORTS), storage.under(INBOX)];
  const settings = prefixed('s3', 'GetBucket*', 'Get*Configuration', 'ListTagsForResource');
  const listing = prefixed('s3', 'ListBucket', 'ListBucketVersions');
  const reading = prefixed('s3', 'GetObject', 'GetObjectVersion');
  const putting = prefixed('s3', 'PutObject', 'AbortMultipartUpload');
  const uploadsWith = (conditions: Conditions): PolicyStatement =>
    deny({
      principals: [new StarPrincipal()],
      actions: ['s3:PutObject'],
      resources: storage.under(INBOX, BUNDLES),
      conditions,
    });
  return [
    ...denyAllBut(administrators, {
      notActions: [...settings, ...listing, ...reading, ...putting],
      resources: [bucket.bucketArn, bucket.arnForObjects('*')],
    }),
    ...denyAllBut(functions, { actions: listing, resources: [bucket.bucketArn] }),
    ...denyAllBut(functions, { actions: reading, notResources: published }),
    ...denyAllBut(everyone, { actions: reading, resources: published }),
    ...denyAllBut(functions, { actions: putting, notResources: inbox }),
    ...denyAllBut(deployers, { actions: putting, resources: inbox }),
    // A request that names no encryption gets the bucket's. One that asks for KMS and names no key would get AWS's key.
    uploadsWith({
      Null: { 's3:x-amz-server-side-encryption': 'false' },
      ArnNotEquals: { 's3:x-amz-server-side-encryption-aws-kms-key-id': key.keyArn },
    }),
    uploadsWith({ Null: { 's3:x-amz-server-side-encryption-customer-algorithm': 'false' } }),
  ];
}

/** The logs stay open to whoever may read them: they are the account's, and not Setpoint's. */
const trailDenials = (logs: Bucket, { administrators }: Circles): PolicyStatement[] =>
  denyAllBut(administrators, {
    notActions: prefixed('s3', 'Get*', 'List*'),
    resources: [logs.bucketArn, logs.arnForObjects('*')],
    conditions: unlessFrom(arnOf('cloudtrail', `trail/${TRAIL}`)),
  });

/** A table's policy is part of the table, so it cannot name the table's ARN. There, `*` means that table alone. */
function tableDenials({ administrators, functions }: Circles, readers: string[]): PolicyStatement[] {
  // By name, since DynamoDB refuses a policy with an action that is not a table's.
  const settings = prefixed(
    'dynamodb',
    'DescribeTable',
    'DescribeContinuousBackups',
    'DescribeContributorInsights',
    'DescribeKinesisStreamingDestination',
    'DescribeTableReplicaAutoScaling',
    'DescribeTimeToLive',
    'GetResourcePolicy',
    'ListTagsOfResource',
  );
  const reading = prefixed('dynamodb', 'GetItem', 'BatchGetItem', 'Query');
  // A transaction needs the action of each of its parts.
  const keeping = prefixed('dynamodb', 'Scan', 'PutItem', 'DeleteItem');
  const conditions = UNLESS_A_SERVICE;
  return [
    ...denyAllBut(administrators, { notActions: [...settings, ...reading, ...keeping], conditions }),
    ...denyAllBut(readers, { actions: reading, conditions }),
    ...denyAllBut(functions, { actions: keeping, conditions }),
  ];
}

/** S3 asks for both actions in an uploader's name, when an upload comes in parts. */
function keyDenials({ administrators, functions, deployers }: Circles): PolicyStatement[] {
  const actions = prefixed('kms', 'Decrypt', 'GenerateDataKey');
  const conditions = UNLESS_A_SERVICE;
  const unlessVia = (...services: string[]): Conditions => ({
    ...conditions,
    StringNotEquals: { 'kms:ViaService': endpointsOf(...services) },
  });
  return [
    ...denyAllBut(administrators, { notActions: [...looking('kms'), ...actions], conditions }),
    ...denyAllBut(administrators, { actions, conditions: unlessVia('s3', 'dynamodb') }),
    ...denyAllBut(functions, { actions, conditions: unlessVia('s3') }),
    ...denyAllBut([...functions, ...deployers], { actions, conditions }),
  ];
}

/** Subscribing stays open, as it is to any topic. A topic's policy takes only a few actions, each by its name. */
function topicDenials({ topicArn }: Topic, { administrators }: Circles): PolicyStatement[] {
  const resources = [topicArn];
  const changing = [
    'AddPermission',
    'RemovePermission',
    'SetTopicAttributes',
    'PutDataProtectionPolicy',
    'DeleteTopic',
  ];
  return [
    ...denyAllBut(administrators, { actions: prefixed('sns', ...changing), resources }),
    ...denyAllBut([FUNCTION_ROLES], { actions: ['sns:Publish'], resources, conditions: unlessFrom(ALARMS_ARN) }),
  ];
}

interface Store extends Construct {
  addToResourcePolicy(statement: PolicyStatement): AddToResourcePolicyResult;
}

function close(store: Store, kind: keyof typeof MAX_BYTES, denials: PolicyStatement[]): void {
  for (const denial of denials) store.addToResourcePolicy(denial);
  const attached = store.node.tryFindChild('Policy') as BucketPolicy | TopicPolicy | undefined;
  // The key's first statement, which leaves the rest to IAM, is too short to count.
  const bytes = lengthOf(store instanceof Queue ? policyDocumentOf(store) : (attached?.document ?? denials));
  if (bytes <= MAX_BYTES[kind]) return;
  const names = kind === 'queue' || kind === 'topic' ? 'administrators' : 'administrators and teams';
  throw new UserError(
    `With the people in ${names}, the policy of Setpoint's ${kind} could take ${bytes} bytes, and AWS allows ${MAX_BYTES[kind]}. Use * to name several roles with one pattern.`,
  );
}

/**
 * KMS refuses a policy that would lock its caller out. S3, SQS and SNS take one, and then refuse the rollback. So the key
 * goes first, and a deployment by someone who is no administrator fails before it has closed anything.
 */
const afterTheKey = (store: Construct, { key }: Storage): void =>
  store.node.findChild('Policy').node.addDependency(key);

/** S3 is let in for every bucket of the account, since naming one would be a cycle. The inbox passes over the others. */
function closeQueue(queue: Queue, storage: Storage, people: People, sender: 'events' | 's3' = 'events'): void {
  const { administrators, functions } = circlesOf(queue, people);
  const resources = [queue.queueArn];
  // Only a service's request has a source, and a service that gets past the denial still needs a grant.
  const conditions =
    sender === 's3'
      ? { StringNotEquals: { 'aws:SourceAccount': Aws.ACCOUNT_ID } }
      : unlessFrom(arnOf('events', 'rule/setpoint-*'), arnOf('sqs', 'setpoint-*'));
  const actions = prefixed('sqs', 'SendMessage', 'ReceiveMessage', 'DeleteMessage', 'ChangeMessageVisibility');
  close(queue, 'queue', [
    ...denyAllBut(administrators, { notActions: [...prefixed('sqs', 'Get*', 'List*'), ...actions], resources }),
    ...denyAllBut(functions, { actions, resources, conditions }),
  ]);
  afterTheKey(queue, storage);
}

function closeBucket(bucket: Bucket, storage: Storage, denials: PolicyStatement[]): void {
  close(bucket, 'bucket', denials);
  afterTheKey(bucket, storage);
  // The bucket outlives an uninstall, and must stay as closed as the tables and the key do.
  bucket.policy?.applyRemovalPolicy(RemovalPolicy.RETAIN);
}

/** Call this last, so that it measures each policy whole. */
export function closeStores(
  { storage, triggers, notices }: { storage: Storage; triggers: Triggers; notices: Notices },
  people: People,
): void {
  const circles = circlesOf(storage, people);
  const { key, bucket, ledger, vault, trailLogs } = storage;
  closeBucket(bucket, storage, bucketDenials(storage, circles));
  if (trailLogs) closeBucket(trailLogs, storage, trailDenials(trailLogs, circles));
  close(ledger, 'table', tableDenials(circles, circles.everyone));
  close(vault, 'table', tableDenials(circles, circles.functions));
  close(key, 'key', keyDenials(circles));
  const { topic, notifyQueue, webhookQueue, deadLetters } = notices;
  for (const queue of [triggers.queue, triggers.deadLetters, notifyQueue, webhookQueue, deadLetters]) {
    closeQueue(queue, storage, people);
  }
  closeQueue(triggers.uploads, storage, people, 's3');
  for (const one of [
    topic,
    ...Object.values(notices.routes).flatMap((route) => [route.topic, route.chatTopic ?? []].flat()),
  ]) {
    close(one, 'topic', topicDenials(one, circles));
    afterTheKey(one, storage);
  }
  refuseCycles(storage, named(people, ...KINDS_OF_PEOPLE));
}
