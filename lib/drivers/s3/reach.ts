import type { S3 } from '@aws-sdk/client-s3';
import { s3Client } from '../../aws/clients.ts';
import { hasCode, isDenied, notYetOn } from '../../aws/errors.ts';
import type { Aws } from '../../aws/session.ts';
import { UserError } from '../../model/errors.ts';
import type { At, Facet } from '../table/facet.ts';

export const BUCKET = 'AWS::S3::Bucket';
export const BUCKET_GONE = 'NoSuchBucket';
/** How S3 says that a region lacks a feature. */
export const NOT_IN_REGION = ['MethodNotAllowed', 'NotImplemented', 'UnsupportedArgument'];
export const isUnseen = (error: Error): boolean => hasCode(error, BUCKET_GONE);

/** Sent with every call: once a bucket is deleted, any account can take its name. */
export interface Owned {
  Bucket: string;
  ExpectedBucketOwner: string;
}

export const owned = ({ aws, id }: Pick<At, 'aws' | 'id'>): Owned => ({ Bucket: id, ExpectedBucketOwner: aws.account });

/** A setting's IAM actions are not named after its calls, but are `Get` and `Put` followed by one name. */
export const allowedBy = (name: string, ...more: string[]): Pick<Facet<S3>, 'reads' | 'actions'> => ({
  reads: [`Get${name}`],
  actions: [`Put${name}`, ...more],
});

const ELSEWHERE = ['PermanentRedirect', 'AuthorizationHeaderMalformed', 'IllegalLocationConstraintException'];

/** Works on a bucket of this account and region. One that is anywhere else is an error: neither ours nor absent. */
export async function onBucket<T>(aws: Aws, Bucket: string, work: (s3: S3, at: Owned) => Promise<T>): Promise<T> {
  try {
    // S3 takes one change to a bucket at a time.
    return await notYetOn('OperationAborted', work(await s3Client(aws), owned({ aws, id: Bucket })));
  } catch (error) {
    if (hasCode(error, ELSEWHERE)) {
      throw new UserError(`bucket ${Bucket} is not in ${aws.region}: use its own region, or another name`);
    }
    if (hasCode(error, 'BucketAlreadyExists')) {
      throw new UserError(`the bucket name ${Bucket} belongs to another account: choose another`);
    }
    // S3 gives the same answer for a missing permission and for another owner.
    if (error instanceof Error && isDenied(error)) {
      error.message += ` (a policy forbids it, or bucket ${Bucket} does not belong to account ${aws.account})`;
    }
    throw error;
  }
}
