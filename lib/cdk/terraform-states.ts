import { Aws } from 'aws-cdk-lib';
import type { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { sortedSet } from '../model/json.ts';
import { stateAt } from '../model/state-patterns.ts';
import { allow, onItems } from './statements.ts';

// IAM's side of the installer's `terraformStates`. Every function that reads watched resources may list a bucket already.

/** A state holds secrets, so this is for the one function that makes bundles. */
export function readingStates(patterns: readonly string[]): PolicyStatement[] {
  if (patterns.length === 0) return [];
  const states = patterns.map(stateAt);
  const arnOf = (path: string): string => `arn:${Aws.PARTITION}:s3:::${path}`;
  const objects = states.map(({ Bucket, Key }) => arnOf(`${Bucket}/${Key}`));
  return [
    allow(['s3:GetObject'], objects),
    allow(['kms:Decrypt'], ['*'], {
      StringLike: {
        'kms:ViaService': 's3.*.amazonaws.com',
        // With a bucket key, S3 names the bucket here and not the object.
        'kms:EncryptionContext:aws:s3:arn': sortedSet([...objects, ...states.map(({ Bucket }) => arnOf(Bucket))]),
      },
    }),
  ];
}

/** In whichever table, only the lock of such a state and the digest that Terraform keeps beside it. */
export function readingLocks(patterns: readonly string[]): PolicyStatement[] {
  const ids = patterns.map((pattern) => pattern.slice('s3://'.length));
  const items = sortedSet(ids.flatMap((id) => (id.endsWith('*') ? id : [id, `${id}-md5`])));
  const tables = `arn:${Aws.PARTITION}:dynamodb:*:*:table/*`;
  return items.length > 0 ? [allow(['dynamodb:GetItem'], [tables], onItems(...items))] : [];
}
