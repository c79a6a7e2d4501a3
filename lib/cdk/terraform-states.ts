import { Aws } from 'aws-cdk-lib';
import type { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { sortedSet } from '../model/json.ts';
import { stateAt } from '../model/state-patterns.ts';
import { allow, onItems } from './statements.ts';

// IAM's side of the installer's `terraformStates`.

const arnOf = (path: string): string => `arn:${Aws.PARTITION}:s3:::${path}`;

/** A state holds secrets, so this is for the one function that makes bundles. */
export function readingStates(patterns: readonly string[]): PolicyStatement[] {
  if (patterns.length === 0) return [];
  const states = patterns.map(stateAt);
  const objects = states.map(({ Bucket, Key }) => arnOf(`${Bucket}/${Key}`));
  const buckets = sortedSet(states.map(({ Bucket }) => arnOf(Bucket)));
  return [
    allow(['s3:GetObject'], objects),
    allow(['s3:GetBucketLocation'], buckets),
    allow(['kms:Decrypt'], ['*'], {
      StringLike: {
        'kms:ViaService': 's3.*.amazonaws.com',
        // With a bucket key, S3 names the bucket here and not the object.
        'kms:EncryptionContext:aws:s3:arn': [...objects, ...buckets],
      },
    }),
  ];
}

/** Enough to see that such a state has changed, or is locked, and not what it holds. */
export function watchingStates(patterns: readonly string[]): PolicyStatement[] {
  if (patterns.length === 0) return [];
  const states = patterns.map(stateAt);
  const withSuffix = (names: string[], suffix: string): string[] =>
    sortedSet(names.flatMap((name) => (name.endsWith('*') ? name : [name, name + suffix])));
  const prefixes = withSuffix(
    states.map(({ Key }) => Key),
    '.tflock',
  );
  // In whichever table, Terraform keeps a digest of the state beside its lock.
  const items = withSuffix(
    states.map(({ Bucket, Key }) => `${Bucket}/${Key}`),
    '-md5',
  );
  return [
    allow(['s3:ListBucket'], sortedSet(states.map(({ Bucket }) => arnOf(Bucket))), {
      StringLike: { 's3:prefix': prefixes },
    }),
    allow(['dynamodb:GetItem'], [`arn:${Aws.PARTITION}:dynamodb:*:*:table/*`], onItems(...items)),
  ];
}
