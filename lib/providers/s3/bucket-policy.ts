import { tolerate } from '../../aws/errors.ts';
import type { Aws } from '../../aws/session.ts';
import { UserError } from '../../model/errors.ts';
import { type Json, parseIfJson } from '../../model/json.ts';
import type { Provider, Subject } from '../provider.ts';
import { asText, objectOf, objectsOf } from '../shared/values.ts';
import { policy, putPolicy } from './access.ts';
import { bucket } from './bucket.ts';
import { readFacet } from './facet.ts';
import { BUCKET_GONE, onBucket } from './reach.ts';

/** Our id is the bucket's name, but an older CloudFormation stack gives its policy a made-up one. */
const bucketOf = ({ id, desired, previous }: Subject): string =>
  previous?.Bucket !== id && typeof desired.Bucket === 'string' ? desired.Bucket : id;

const get = (aws: Aws, name: string): Promise<Json | undefined> =>
  onBucket(aws, name, async (s3, at) => (await tolerate(BUCKET_GONE, readFacet(s3, at, policy))) ?? undefined);

const put = (aws: Aws, name: string, document: Json | undefined): Promise<unknown> =>
  onBucket(aws, name, (s3, at) => putPolicy(s3, at, document));

const namesCanonicalUser = (document: Json | undefined): boolean =>
  objectsOf(objectOf(parseIfJson(document)).Statement).some(({ Principal }) => objectOf(Principal).CanonicalUser);

export const bucketPolicy: Provider = {
  type: 'AWS::S3::BucketPolicy',
  properties: { Bucket: {}, PolicyDocument: {} },
  actions: { read: ['s3:GetBucketPolicy'], write: ['s3:PutBucketPolicy', 's3:DeleteBucketPolicy'] },
  settlesInMs: bucket.settlesInMs,
  whenDeleted: { recreate: true },
  links: (subject) => [{ type: bucket.type, id: bucketOf(subject), claim: { property: 'Policy' } }],

  async read(aws, subject) {
    const Bucket = bucketOf(subject);
    const PolicyDocument = await get(aws, Bucket);
    return PolicyDocument ? { Bucket, PolicyDocument } : undefined;
  },

  find: async (aws, { Bucket }) => ((await get(aws, asText(Bucket))) ? asText(Bucket) : undefined),

  async create(aws, { Bucket, PolicyDocument }) {
    if (namesCanonicalUser(PolicyDocument)) {
      throw new UserError(
        `the policy of bucket ${Bucket} names a CanonicalUser, which S3 rewrites as an ARN, so it could never be ` +
          'seen to be in sync: name that account or origin access identity by its ARN',
      );
    }
    await put(aws, asText(Bucket), PolicyDocument);
    return asText(Bucket);
  },

  async update(aws, _id, { live, target }) {
    await put(aws, asText(live.Bucket), target.PolicyDocument);
  },

  async delete(aws, { id }) {
    await onBucket(aws, id, (s3, at) => tolerate(BUCKET_GONE, s3.deleteBucketPolicy(at)));
  },
};
