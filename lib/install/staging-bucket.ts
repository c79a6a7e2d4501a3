import { createHash } from 'node:crypto';
import type { BucketLocationConstraint } from '@aws-sdk/client-s3';
import { isDenied, tolerate } from '../aws/errors.ts';
import type { Aws } from '../aws/session.ts';
import { patiently } from '../aws/waiting.ts';
import { denyAllBut } from '../cdk/principals.ts';
import { lambdaClient } from '../drivers/lambda/api.ts';
import { BUCKET_GONE, onBucket } from '../drivers/s3/reach.ts';
import type { Scope } from '../model/address.ts';
import { stagingBucketOf } from '../model/control-plane.ts';
import { UserError } from '../model/errors.ts';
import { type JsonObject, sortedSet, valueAt } from '../model/json.ts';
import { IAM_PATH } from '../model/members.ts';
import { RECOVERY_ADVICE, withRecovery } from './administrators.ts';
import type { Installed } from './stack.ts';

// Whoever can write the install bucket chooses the code that Setpoint runs. No stack records this bucket, so its
// writes do not pass the engine's gate.

/** Without `administrators`, for a bucket that nothing is deployed from. */
export function stagingPolicy(scope: Scope, administrators?: string[]): JsonObject {
  const bucket = `arn:${scope.partition}:s3:::${stagingBucketOf(scope)}`;
  const deny = { Effect: 'Deny', Principal: '*', Resource: [bucket, `${bucket}/*`] };
  const functions = `arn:${scope.partition}:iam::${scope.account}:role${IAM_PATH}functions/*`;
  // No CloudFormation is here to fill in the account that a star stands for.
  const writers = administrators?.map((pattern) => pattern.replace('::*:', `::${scope.account}:`)) ?? ['*'];
  const closed = denyAllBut(withRecovery(scope, writers), {
    notActions: ['s3:Get*', 's3:List*'],
    resources: deny.Resource,
  });
  const Statement = [
    { Sid: 'OnlyTls', ...deny, Action: 's3:*', Condition: { Bool: { 'aws:SecureTransport': 'false' } } },
    // Sweeps read the bucket's settings, as they do any bucket's, and nothing in it.
    {
      Sid: 'NoObjectsForFunctions',
      ...{ ...deny, Action: 's3:*', Resource: `${bucket}/*` },
      Condition: { ArnLike: { 'aws:PrincipalArn': functions } },
    },
    ...closed.map((statement) => statement.toStatementJson()),
  ];
  return { Version: '2012-10-17', Statement };
}

export const setStagingPolicy = (aws: Aws, administrators?: string[]): Promise<unknown> =>
  patiently(aws, () =>
    onBucket(aws, stagingBucketOf(aws), (s3, at) =>
      tolerate(BUCKET_GONE, s3.putBucketPolicy({ ...at, Policy: JSON.stringify(stagingPolicy(aws, administrators)) })),
    ),
  );

/** Makes it if need be, and closes it to all but these. Refuses a name that another account has taken. */
export async function secureStagingBucket(aws: Aws, administrators: string[]): Promise<void> {
  const Bucket = stagingBucketOf(aws);
  const step = (work: Parameters<typeof onBucket>[2]): Promise<unknown> =>
    patiently(aws, () => onBucket(aws, Bucket, work));
  await step(async (s3, at) => {
    // In us-east-1, creating a bucket that we already own succeeds and resets its ACL.
    if (await tolerate(BUCKET_GONE, s3.getBucketAcl(at))) return;
    const CreateBucketConfiguration =
      aws.region === 'us-east-1' ? undefined : { LocationConstraint: aws.region as BucketLocationConstraint };
    await tolerate('BucketAlreadyOwnedByYou', s3.createBucket({ Bucket, CreateBucketConfiguration }));
  });
  // The policy comes first, so that nobody can undo the rest.
  const Policy = JSON.stringify(stagingPolicy(aws, administrators));
  await step((s3, at) => s3.putBucketPolicy({ ...at, Policy })).catch((error) => {
    if (!isDenied(error)) throw error;
    throw new UserError(`${error.message}\nAn earlier install may have closed the bucket. ${RECOVERY_ADVICE}`);
  });
  const PublicAccessBlockConfiguration = {
    BlockPublicAcls: true,
    IgnorePublicAcls: true,
    BlockPublicPolicy: true,
    RestrictPublicBuckets: true,
  };
  await step((s3, at) => s3.putPublicAccessBlock({ ...at, PublicAccessBlockConfiguration }));
  await step((s3, at) => s3.putBucketVersioning({ ...at, VersioningConfiguration: { Status: 'Enabled' } }));
  await step(async (s3, at) => {
    // A put would replace the rules that an administrator has set.
    if (await tolerate('NoSuchLifecycleConfiguration', s3.getBucketLifecycleConfiguration(at))) return;
    const rule = { Status: 'Enabled', Filter: {}, AbortIncompleteMultipartUpload: { DaysAfterInitiation: 1 } } as const;
    await s3.putBucketLifecycleConfiguration({ ...at, LifecycleConfiguration: { Rules: [rule] } });
  });
}

/**
 * A failed update rolls the functions back to their old key, which anyone could overwrite while the bucket was open.
 * So an object there that none of them runs is deleted. Returns the keys of such objects.
 */
export async function dropReplacedCode(aws: Aws, { resources }: Installed): Promise<string[]> {
  const lambda = await lambdaClient(aws);
  const functions = resources.filter(({ type }) => type === 'AWS::Lambda::Function');
  const running = await Promise.all(
    functions.map(({ id }) =>
      tolerate('ResourceNotFoundException', lambda.getFunctionConfiguration({ FunctionName: id })),
    ),
  );
  const keys = functions.map(({ declared }) => valueAt(declared, ['Properties', 'Code', 'S3Key']));
  const dropped = sortedSet(keys.filter((key) => typeof key === 'string')).map((Key) =>
    onBucket(aws, stagingBucketOf(aws), async (s3, at) => {
      const bytes = await (await tolerate('NoSuchKey', s3.getObject({ ...at, Key })))?.Body?.transformToByteArray();
      const digest = bytes && createHash('sha256').update(bytes).digest('base64');
      if (!digest || running.some((one) => one?.CodeSha256 === digest)) return [];
      await s3.deleteObject({ ...at, Key });
      return Key;
    }),
  );
  return (await Promise.all(dropped)).flat();
}
