import type { S3 } from '@aws-sdk/client-s3';
import { ONLY_COMPARED } from '../shared/only-compared.ts';
import type { Facet } from '../table/facet.ts';
import { NOT_IN_REGION, owned } from './reach.ts';

/**
 * Only reads have it. A template has a property for each of the two versions of S3 Metadata, and one call shows both.
 * The tables' names and states are left out, since S3 fills those in later.
 */
export const metadataTables: Facet<S3> = {
  properties: {
    MetadataTables: {
      ...ONLY_COMPARED,
      shape: { kind: 'json' },
      movesWith: ['MetadataConfiguration', 'MetadataTableConfiguration'],
    },
  },
  reads: ['GetBucketMetadataTableConfiguration'],
  unsetOn: ['MetadataConfigurationNotFound', ...NOT_IN_REGION],
  async read(s3, at) {
    const answer = await s3.getBucketMetadataConfiguration(owned(at));
    const found = answer.GetBucketMetadataConfigurationResult?.MetadataConfigurationResult;
    return (
      found && {
        MetadataTables: {
          TableBucketType: found.DestinationResult?.TableBucketType,
          RecordExpiration: found.JournalTableConfigurationResult?.RecordExpiration,
          InventoryTable: found.InventoryTableConfigurationResult?.ConfigurationState ?? 'DISABLED',
          AnnotationTable: found.AnnotationTableConfigurationResult?.ConfigurationState ?? 'DISABLED',
          AnnotationRole: found.AnnotationTableConfigurationResult?.Role,
        },
      }
    );
  },
  calls: [
    ...['Create', 'Delete'].flatMap((verb) => [
      `${verb}BucketMetadataConfiguration`,
      `${verb}BucketMetadataTableConfiguration`,
    ]),
    ...['Annotation', 'Inventory', 'Journal'].map((name) => `UpdateBucketMetadata${name}TableConfiguration`),
  ],
};
