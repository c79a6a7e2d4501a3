import { shortKeyName } from '../../catalog/key-names.ts';
import { type Json, type JsonObject, sortedSet, stableText } from '../../model/json.ts';
import type { PropertyRules } from '../../model/rules.ts';
import { asTexts, isOn, objectOf, objectsOf } from '../../model/values.ts';
import { GUARDED_POLICY, removalHarm } from '../shared/guarded-policy.ts';
import { ONLY_COMPARED } from '../shared/only-compared.ts';
import { keysInOrder } from './members.ts';

type Value = Json | undefined;

export const NO_LIMITS = { MaxReadRequestUnits: -1, MaxWriteRequestUnits: -1 };
export const RECOVERY_DAYS = 35;
export const INSIGHTS_MODE = 'ACCESSED_AND_THROTTLED_KEYS';
export const KINESIS_PRECISION = 'MILLISECOND';

function layoutOf({ IndexName, KeySchema, Projection }: JsonObject): string {
  const { ProjectionType, NonKeyAttributes } = objectOf(Projection);
  return stableText([IndexName, keysInOrder(KeySchema), ProjectionType, sortedSet(asTexts(NonKeyAttributes))]);
}

/** The indexes that have no match in `others` by name, keys and projection, none of which can change in place. */
export const indexesBeyond = (indexes: Value, others: Value): JsonObject[] =>
  objectsOf(indexes).filter((index) => !objectsOf(others).map(layoutOf).includes(layoutOf(index)));

const warmingHarm = (desired: Value, actual: Value): string | undefined =>
  Object.entries(objectOf(desired)).some(([unit, floor]) => Number(floor) > Number(objectOf(actual)[unit] ?? 0))
    ? 'warm throughput is paid for, and cannot be lowered again'
    : undefined;

function indexHarm(desired: Value, actual: Value): string | undefined {
  const doomed = indexesBeyond(actual, desired).map((index) => index.IndexName);
  if (doomed.length > 0) return `queries fail on a deleted index: ${doomed.join(', ')}`;
  const liveWarmth = (name: Value): Value => objectsOf(actual).find((it) => it.IndexName === name)?.WarmThroughput;
  return objectsOf(desired)
    .map((index) => warmingHarm(index.WarmThroughput, liveWarmth(index.IndexName)))
    .find(Boolean);
}

function recoveryHarm(desired: Value, actual: Value): string | undefined {
  const days = ({ PointInTimeRecoveryEnabled, RecoveryPeriodInDays = RECOVERY_DAYS }: JsonObject): number =>
    isOn(PointInTimeRecoveryEnabled) ? Number(RecoveryPeriodInDays) : 0;
  return days(objectOf(desired)) < days(objectOf(actual)) ? 'recovery points are deleted' : undefined;
}

/** The attribute by which items expire, if any do. */
export const expiryAttribute = (ttl: Value): Value =>
  isOn(objectOf(ttl).Enabled) ? objectOf(ttl).AttributeName : undefined;

const expiryHarm = (desired: Value, actual: Value): string | undefined =>
  expiryAttribute(desired) && expiryAttribute(desired) !== expiryAttribute(actual)
    ? `items are deleted once their "${expiryAttribute(desired)}" has passed`
    : undefined;

/** A stream ends when this member changes or goes. */
const streamHarm =
  (member: string) =>
  (desired: Value, actual: Value): string | undefined =>
    objectOf(actual)[member] && objectOf(actual)[member] !== objectOf(desired)[member]
      ? 'the stream ends, and its readers miss every later change'
      : undefined;

const retypes = (desired: Value, actual: Value): boolean =>
  objectsOf(desired).some(({ AttributeName, AttributeType }) =>
    objectsOf(actual).some((it) => it.AttributeName === AttributeName && it.AttributeType !== AttributeType),
  );

/** The nested members that a table and its global indexes have in common. */
const sharedMembers = (prefix: string): PropertyRules => ({
  [`${prefix}ContributorInsightsSpecification.Mode`]: { default: INSIGHTS_MODE },
  [`${prefix}OnDemandThroughput.MaxReadRequestUnits`]: { default: NO_LIMITS.MaxReadRequestUnits },
  [`${prefix}OnDemandThroughput.MaxWriteRequestUnits`]: { default: NO_LIMITS.MaxWriteRequestUnits },
  [`${prefix}WarmThroughput.ReadUnitsPerSecond`]: { filled: true },
  [`${prefix}WarmThroughput.WriteUnitsPerSecond`]: { filled: true },
});

export const tableRules: PropertyRules = {
  ...sharedMembers(''),
  ...sharedMembers('GlobalSecondaryIndexes.'),
  AttributeDefinitions: { createOnly: retypes },
  BillingMode: { default: 'PROVISIONED', movesWith: ['ProvisionedThroughput'] },
  ContributorInsightsSpecification: {},
  DeletionProtectionEnabled: { default: false },
  GlobalSecondaryIndexes: { harm: indexHarm, movesWith: ['BillingMode'] },
  'GlobalSecondaryIndexes.KeySchema': { ordered: true },
  'GlobalSecondaryIndexes.WarmThroughput': { volatile: true },
  KeySchema: { ordered: true, shape: { kind: 'list', of: { kind: 'object', definition: 'KeySchema' } } },
  KinesisStreamSpecification: { harm: streamHarm('StreamArn') },
  'KinesisStreamSpecification.ApproximateCreationDateTimePrecision': { default: KINESIS_PRECISION },
  LocalSecondaryIndexes: { createOnly: true },
  'LocalSecondaryIndexes.KeySchema': { ordered: true },
  OnDemandThroughput: { movesWith: ['BillingMode'] },
  PointInTimeRecoverySpecification: { harm: recoveryHarm },
  'PointInTimeRecoverySpecification.RecoveryPeriodInDays': { default: RECOVERY_DAYS },
  ProvisionedThroughput: { movesWith: ['BillingMode'] },
  // Only reads have it. A replica is a copy of all the data, and to delete one loses what was written only there.
  Replicas: { ...ONLY_COMPARED, shape: { kind: 'list', of: { kind: 'string' } } },
  ResourcePolicy: {
    guarded: true,
    harm: (desired, actual) => removalHarm(objectOf(desired).PolicyDocument, objectOf(actual).PolicyDocument),
  },
  SSESpecification: {},
  'SSESpecification.KMSMasterKeyId': { canonical: shortKeyName },
  'SSESpecification.SSEType': { default: 'KMS' },
  // The policy of a stream that is not declared. It stands apart so that removing it leaves the stream running.
  StreamPolicy: GUARDED_POLICY,
  StreamSpecification: { harm: streamHarm('StreamViewType') },
  TableClass: { default: 'STANDARD' },
  TableName: { filled: true },
  Tags: {},
  TimeToLiveSpecification: { harm: expiryHarm },
  VectorIndexes: ONLY_COMPARED,
  // It grows with the table's traffic.
  WarmThroughput: { filled: true, volatile: true, harm: warmingHarm },
};
