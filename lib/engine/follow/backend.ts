import pLimit from 'p-limit';
import { dynamoDbClient, stateClient } from '../../aws/clients.ts';
import { isCallError, isDenied, isPassing, tolerate } from '../../aws/errors.ts';
import { allPages } from '../../aws/paging.ts';
import { type Aws, patient } from '../../aws/session.ts';
import { BundleError } from '../../bundle/index.ts';
import { download } from '../../import/terraform/source.ts';
import { readState, type State } from '../../import/terraform/state.ts';
import { messageOf, UserError } from '../../model/errors.ts';
import type { FollowedState } from '../../model/records.ts';
import { stateAt } from '../../model/state-patterns.ts';
import type { Engine } from '../engine.ts';
import { backendAccess, lockInTable, stampOfObject } from '../resource/terraform-state.ts';

// Terraform's S3 backend: reading its state, and finding where it keeps its locks.

const TABLES_AT_ONCE = 4;

/** What no retry helps with is a reason to refuse the state. */
async function orRefuse<Result>(url: string, work: Promise<Result>): Promise<Result> {
  try {
    return await work;
  } catch (error) {
    if (!isCallError(error) || isPassing(error)) throw error;
    const advice = isDenied(error)
      ? ". S3 also says that of a state which is not there. In another account, the bucket's policy and its key's must let in the roles under /setpoint/functions/."
      : '';
    throw new UserError(`${url} cannot be read: ${messageOf(error)}${advice}`);
  }
}

export async function readStateAt(engine: Engine, url: string): Promise<State & { stamp: string; writtenAt: string }> {
  const { object, ...file } = await orRefuse(url, download(url, patient(engine.awsFor(engine.scope))));
  try {
    return { ...readState(file), stamp: stampOfObject(object), writtenAt: object.LastModified?.toISOString() ?? '' };
  } catch (error) {
    throw error instanceof BundleError ? new UserError(error.message) : error;
  }
}

/** A state does not name its lock table. But Terraform keeps a digest of each state there, beside the lock. */
async function lockTablesOf(aws: Aws, url: string): Promise<string[]> {
  const [dynamo, { Bucket, Key }] = [await dynamoDbClient(aws), stateAt(url)];
  const names = await allPages(
    (ExclusiveStartTableName?: string) => dynamo.listTables({ ExclusiveStartTableName }),
    (page) => [page.TableNames, page.LastEvaluatedTableName],
  );
  const found = await pLimit(TABLES_AT_ONCE).map(names, async (TableName) => {
    try {
      const { Table } = (await tolerate('ResourceNotFoundException', dynamo.describeTable({ TableName }))) ?? {};
      if (Table?.KeySchema?.map(({ AttributeName }) => AttributeName).join() !== 'LockID') return [];
      const { Item } = await dynamo.getItem({ TableName, Key: { LockID: { S: `${Bucket}/${Key}-md5` } } });
      return { TableName, hasDigest: Item !== undefined };
    } catch (error) {
      if (isDenied(error)) return [];
      throw error;
    }
  });
  const tables = found.flat();
  // A table that has only just been put in the backend's settings has no digest until the next apply.
  const sure = tables.filter(({ hasDigest }) => hasDigest);
  return (sure.length > 0 ? sure : tables).map(({ TableName }) => TableName);
}

/** Only when a person asks, so that nobody can make Setpoint wait by putting up a table later. */
export async function findBackend(
  engine: Engine,
  url: string,
  lockTable: string | undefined,
): Promise<Pick<FollowedState, 'region' | 'lockTables'>> {
  const [s3, { Bucket, Key }] = [await stateClient(engine.awsFor(engine.scope)), stateAt(url)];
  // HeadBucket would take the right to list the whole bucket. This call has old names for two regions.
  const { LocationConstraint: location } = await orRefuse(url, s3.getBucketLocation({ Bucket }));
  const region = location === 'EU' ? 'eu-west-1' : location || 'us-east-1';
  await orRefuse(url, s3.listObjectsV2({ Bucket, Prefix: Key, MaxKeys: 1 }));
  const aws = patient(backendAccess(engine, { region }));
  if (!lockTable) return { region, lockTables: await lockTablesOf(aws, url) };
  const described = (await dynamoDbClient(aws)).describeTable({ TableName: lockTable });
  await orRefuse(`The lock table ${lockTable}`, Promise.all([described, lockInTable(aws, url, lockTable)]));
  return { region, lockTables: [lockTable] };
}
