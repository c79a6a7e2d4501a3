import type { CreateTableInput, UpdateTableInput } from '@aws-sdk/client-dynamodb';
import { type Json, type JsonObject, orNone, type Properties, stableText, valueAt } from '../../model/json.ts';
import type { Update } from '../../model/update.ts';
import { asText, isOn, objectOf, objectsOf } from '../../model/values.ts';
import { initialTagList } from '../shared/tags.ts';
import { indexesOf, indexNamed, isOnDemand, keysInOrder, numbersOf } from './members.ts';
import { indexesBeyond, NO_LIMITS } from './table-rules.ts';

/** One call to UpdateTable, which takes one kind of change at a time. */
export type Step = Omit<UpdateTableInput, 'TableName'>;

export const policyText = (policy: Json | undefined): string => asText(valueAt(policy, ['PolicyDocument']));

const viewOf = (table: Properties): Json | undefined => objectOf(table.StreamSpecification).StreamViewType;

function encryptionOf(table: Properties): object {
  const { SSEEnabled, KMSMasterKeyId } = objectOf(table.SSESpecification);
  const chosen = KMSMasterKeyId && KMSMasterKeyId !== 'alias/aws/dynamodb' ? { KMSMasterKeyId } : {};
  return isOn(SSEEnabled) ? { Enabled: true, SSEType: 'KMS', ...chosen } : { Enabled: false };
}

/** The keys and throughput of a new table or index. Each billing mode refuses the other's throughput. */
function newPart(part: JsonObject, table: Properties): object {
  const throughput = isOnDemand(table) ? 'OnDemandThroughput' : 'ProvisionedThroughput';
  return {
    KeySchema: keysInOrder(part.KeySchema),
    [throughput]: numbersOf(part[throughput]),
    WarmThroughput: numbersOf(part.WarmThroughput),
  };
}

function newIndex(index: JsonObject, table: Properties): object {
  const { ProjectionType, NonKeyAttributes } = objectOf(index.Projection);
  const Projection = ProjectionType === 'INCLUDE' ? { ProjectionType, NonKeyAttributes } : { ProjectionType };
  return { IndexName: index.IndexName, Projection, ...newPart(index, table) };
}

export function createRequest(desired: Properties): CreateTableInput {
  const indexes = (list: Json | undefined): unknown => orNone(objectsOf(list).map((index) => newIndex(index, desired)));
  return {
    ...newPart(desired, desired),
    TableName: desired.TableName,
    AttributeDefinitions: desired.AttributeDefinitions,
    BillingMode: desired.BillingMode,
    DeletionProtectionEnabled: isOn(desired.DeletionProtectionEnabled),
    GlobalSecondaryIndexes: indexes(desired.GlobalSecondaryIndexes),
    LocalSecondaryIndexes: indexes(desired.LocalSecondaryIndexes),
    ResourcePolicy: policyText(desired.ResourcePolicy) || undefined,
    SSESpecification: desired.SSESpecification && encryptionOf(desired),
    StreamSpecification: viewOf(desired) && { StreamEnabled: true, StreamViewType: viewOf(desired) },
    TableClass: desired.TableClass,
    Tags: initialTagList(desired),
  } as CreateTableInput;
}

/** Protection comes first, and new indexes last: their backfill holds up whatever follows. */
export function updateSteps({ changed, target, live }: Update): Step[] {
  const { GlobalSecondaryIndexes: wanted, AttributeDefinitions } = target;
  const doomed = indexesBeyond(live.GlobalSecondaryIndexes, wanted);
  const added = indexesBeyond(wanted, live.GlobalSecondaryIndexes);
  const staying = indexesOf(target).filter((index) => !added.includes(index));
  const ifChanged = (property: string, value: unknown): object[] =>
    changed.has(property) ? [{ [property]: value }] : [];
  const create = (index: JsonObject): object => ({
    AttributeDefinitions: objectsOf(AttributeDefinitions).filter(({ AttributeName }) =>
      objectsOf(index.KeySchema).some((key) => key.AttributeName === AttributeName),
    ),
    ...onIndexes({ Create: newIndex(index, target) }),
  });
  return [
    ...ifChanged('DeletionProtectionEnabled', isOn(target.DeletionProtectionEnabled)),
    ...ifChanged('SSESpecification', encryptionOf(target)),
    ...streamSteps(viewOf(target), viewOf(live)),
    ...doomed.map(({ IndexName }) => onIndexes({ Delete: { IndexName } })),
    ...(changed.has('BillingMode') ? [billingStep(target, staying)] : []),
    ...throughputSteps(target, live, changed.has('BillingMode')),
    ...staying.flatMap((index) =>
      throughputSteps(index, indexNamed(live, index.IndexName) ?? {}, changed.has('BillingMode')).map((step) =>
        onIndexes({ Update: { IndexName: index.IndexName, ...step } }),
      ),
    ),
    ...ifChanged('TableClass', target.TableClass),
    ...added.map(create),
  ];
}

const onIndexes = (...updates: object[]): object =>
  updates.length > 0 ? { GlobalSecondaryIndexUpdates: updates } : {};

/** A stream's view cannot change: the stream must end first. */
function streamSteps(wanted: Json | undefined, actual: Json | undefined): object[] {
  if (wanted === actual) return [];
  return [
    ...(actual ? [{ StreamSpecification: { StreamEnabled: false } }] : []),
    ...(wanted ? [{ StreamSpecification: { StreamEnabled: true, StreamViewType: wanted } }] : []),
  ];
}

/** Provisioning needs every index's capacity in the same call. One that nobody declares gets the table's. */
function billingStep(target: Properties, indexes: JsonObject[]): object {
  if (isOnDemand(target)) return { BillingMode: target.BillingMode };
  const capacityOf = (part: JsonObject): object => ({
    ProvisionedThroughput: numbersOf(part.ProvisionedThroughput ?? target.ProvisionedThroughput),
  });
  const updates = indexes.map((index) => ({ Update: { IndexName: index.IndexName, ...capacityOf(index) } }));
  return { BillingMode: target.BillingMode, ...capacityOf(target), ...onIndexes(...updates) };
}

/** For a table or an index. Sending a throughput that does not change is an error. */
function throughputSteps(target: JsonObject, live: JsonObject, billingChanges: boolean): object[] {
  const step = (property: string, defaults: object | undefined): object[] => {
    const [wanted, actual] = [target, live].map((side) => ({ ...defaults, ...numbersOf(side[property]) }));
    return stableText(wanted) === stableText(actual) ? [] : [{ [property]: wanted }];
  };
  return [
    ...(target.ProvisionedThroughput && !billingChanges ? step('ProvisionedThroughput', {}) : []),
    ...(billingChanges && !target.OnDemandThroughput ? [] : step('OnDemandThroughput', NO_LIMITS)),
    ...step('WarmThroughput', numbersOf(live.WarmThroughput)),
  ];
}
