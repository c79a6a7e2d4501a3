import { dynamoDbClient, stateClient } from '../../aws/clients.ts';
import { hasCode, isDenied, tolerate } from '../../aws/errors.ts';
import type { Aws } from '../../aws/session.ts';
import { HOUR_MS } from '../../model/duration.ts';
import { parseIfJson, valueAt } from '../../model/json.ts';
import type { FollowedState } from '../../model/records.ts';
import { type StateAddress, stateAt } from '../../model/state-patterns.ts';
import type { Cloud } from '../engine.ts';

// A Terraform state in S3, and how it stands. All of this is told by listings, so that only the function which makes
// bundles needs the right to read a state, with its secrets.

/** A run that was killed leaves its lock behind, and that must not end all healing. */
const LOCK_COUNTS_FOR_MS = HOUR_MS;

const UNREADABLE = 'unreadable';

type Backend = Pick<FollowedState, 'region' | 'lockTables'>;

/** States are read with the control plane's own role, whichever account their resources are in. */
export const backendAccess = (cloud: Cloud, { region }: Pick<Backend, 'region'>): Aws =>
  cloud.awsFor({ ...cloud.scope, region });

/** Terraform raises the serial with each write. A time would be no help: a listing and a read can round it differently. */
export const stampOfObject = ({ ETag = '' }: { ETag?: string }): string => ETag.replaceAll('"', '');

/** Undefined if it is not there, or may not be listed: neither passes by itself, and reading it then says which. */
async function listed(
  aws: Aws,
  { Bucket, Key }: StateAddress,
): Promise<{ ETag?: string; LastModified?: Date } | undefined> {
  try {
    // A key sorts before all others that begin with it.
    const { Contents = [] } = await (await stateClient(aws)).listObjectsV2({ Bucket, Prefix: Key, MaxKeys: 1 });
    return Contents.find((object) => object.Key === Key);
  } catch (error) {
    if (isDenied(error) || hasCode(error, 'NoSuchBucket')) return undefined;
    throw error;
  }
}

export async function stampOfState(cloud: Cloud, url: string, backend: Backend): Promise<string> {
  const object = await listed(backendAccess(cloud, backend), stateAt(url));
  return object ? stampOfObject(object) : UNREADABLE;
}

/** When the lock in this table was taken, if there is one. */
export async function lockInTable(aws: Aws, url: string, TableName: string): Promise<number | undefined> {
  const { Bucket, Key } = stateAt(url);
  const request = { TableName, Key: { LockID: { S: `${Bucket}/${Key}` } }, ConsistentRead: true };
  // A table goes when its users move to lock files.
  const { Item } = (await tolerate('ResourceNotFoundException', (await dynamoDbClient(aws)).getItem(request))) ?? {};
  return Item && (Date.parse(String(valueAt(parseIfJson(Item.Info?.S), ['Created']))) || aws.clock.now());
}

/** Ask this before the stamp: an apply writes its state and then unlocks, so in that order none can slip between. */
export async function isLocked(cloud: Cloud, url: string, backend: Backend): Promise<boolean> {
  const [aws, { Bucket, Key }] = [backendAccess(cloud, backend), stateAt(url)];
  const times = await Promise.all([
    listed(aws, { Bucket, Key: `${Key}.tflock` }).then((file) => file?.LastModified?.getTime()),
    ...backend.lockTables.map((table) => lockInTable(aws, url, table)),
  ]);
  return times.some((time) => time !== undefined && cloud.clock.now() - time < LOCK_COUNTS_FOR_MS);
}
