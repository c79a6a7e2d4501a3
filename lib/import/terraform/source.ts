import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { stateClient } from '../../aws/clients.ts';
import { hasCode } from '../../aws/errors.ts';
import type { Connection } from '../../aws/session.ts';
import { inMib } from '../../bundle/shared/limits.ts';
import { refuse, topOf } from '../../bundle/shared/problems.ts';
import { messageOf, UserError } from '../../model/errors.ts';
import { stateAt } from '../../model/state-patterns.ts';

export const MAX_STATE_BYTES = 256 * 1024 * 1024;

const DOWNLOAD_TIMEOUT_MS = 120_000;

export interface StateFile {
  file: string;
  bytes: Uint8Array;
}

function checkSize(file: string, size = 0): void {
  if (size > MAX_STATE_BYTES) refuse(topOf(file), `larger than ${inMib(MAX_STATE_BYTES)}, the limit for a state`);
}

async function drain(file: string, stream: Readable): Promise<StateFile> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    checkSize(file, size);
    chunks.push(chunk);
  }
  return { file, bytes: Buffer.concat(chunks) };
}

export async function download(
  url: string,
  connection: Connection,
): Promise<StateFile & { object: { ETag?: string; LastModified?: Date } }> {
  const address = stateAt(url);
  const abortSignal = AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS);
  try {
    const s3 = await stateClient(connection);
    const { Body, ContentLength, ETag, LastModified } = await s3.getObject(address, { abortSignal });
    checkSize(url, ContentLength);
    return { ...(await drain(url, Body as Readable)), object: { ETag, LastModified } };
  } catch (error) {
    if (!hasCode(error, ['NoSuchKey', 'NoSuchBucket'])) throw error;
    throw new UserError(
      `There is no ${url}. It has been deleted, or is elsewhere: a workspace's state is at s3://BUCKET/env:/WORKSPACE/KEY.`,
    );
  }
}

/** A file, a folder with a `terraform.tfstate`, an `s3://` URL, or `-` for standard input. */
export async function readStateFile(location: string, connection: Connection): Promise<StateFile> {
  if (location === '-') return drain('standard input', process.stdin);
  if (location.startsWith('s3://')) return download(location, connection);
  const isFolder = (await stat(location).catch(() => undefined))?.isDirectory();
  const file = isFolder ? join(location, 'terraform.tfstate') : location;
  try {
    checkSize(file, (await stat(file)).size);
    return await drain(file, createReadStream(file));
  } catch (error) {
    if (error instanceof UserError) throw error;
    const isAbsent = (error as NodeJS.ErrnoException).code === 'ENOENT';
    const advice = 'there is no such file; for a remote state, run "terraform state pull" and give - for the file';
    return refuse(topOf(file), isAbsent ? advice : `this cannot be read: ${messageOf(error)}`);
  }
}
