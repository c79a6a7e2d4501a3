import { s3Client } from '../../aws/clients.ts';
import { allPages } from '../../aws/paging.ts';
import { entry, type Kind } from '../kind.ts';
import { BUCKET } from './facet.ts';

export const buckets: Kind = {
  type: BUCKET,
  actions: ['s3:ListAllMyBuckets'],
  createdBy: ['CreateBucket'],
  async list(aws) {
    const s3 = await s3Client(aws);
    const found = await allPages(
      (ContinuationToken: string | undefined) =>
        s3.listBuckets({ BucketRegion: aws.region, MaxBuckets: 10_000, ContinuationToken }),
      (page) => [page.Buckets, page.ContinuationToken],
    );
    return found.map(({ Name, CreationDate }) => entry(Name, { name: Name, created: CreationDate }));
  },
};
