import type { Model, Operation } from './models.ts';

// Calls that the AWS SDK has and the emulator's botocore lacks. The proxy would take them for others with the same path.

const onStorageClass = (name: string, method: string): Operation => ({
  name,
  http: { method, requestUri: '/{Bucket}?default-storage-class' },
  input: { shape: 'DefaultStorageClassRequest' },
});

/** By botocore's folder. */
export const NEWER_OPERATIONS: Record<string, Pick<Model, 'operations' | 'shapes'>> = {
  s3: {
    operations: {
      GetBucketDefaultStorageClass: onStorageClass('GetBucketDefaultStorageClass', 'GET'),
      PutBucketDefaultStorageClass: onStorageClass('PutBucketDefaultStorageClass', 'PUT'),
    },
    shapes: {
      DefaultStorageClassRequest: {
        type: 'structure',
        members: { Bucket: { shape: 'BucketName', location: 'uri', locationName: 'Bucket' } },
      },
    },
  },
};
