import type { S3 } from '@aws-sdk/client-s3';
import { allPages } from '../../aws/paging.ts';
import { membersOf } from '../../model/update.ts';
import { asText, objectOf, objectsOf } from '../../model/values.ts';
import type { Facet } from '../table/facet.ts';
import { type Setting, setting } from '../table/setting.ts';
import { listOf, renamed, SAME, type Spelling } from '../table/spelling.ts';
import { filtered } from './filters.ts';
import { allowedBy, type Owned, owned } from './reach.ts';

// The facets that S3 keeps as several configurations, each under its own id.

interface NamedList<Api, Page> extends Pick<Setting<S3, Api>, 'members' | 'harm'> {
  spelling: Spelling;
  list(s3: S3, at: Owned & { ContinuationToken?: string }): Promise<Page>;
  itemsIn(page: Page): Api[] | undefined;
  put(s3: S3, at: Owned & { Id: string }, value: Api): Promise<unknown>;
  drop(s3: S3, at: Owned & { Id: string }): Promise<unknown>;
}

function namedList<Api, Page extends { NextContinuationToken?: string }>(
  kind: string,
  { spelling, list, itemsIn, put, drop, ...rule }: NamedList<Api, Page>,
): Facet<S3> {
  return setting<S3, Api[]>(`${kind}s`, {
    ...rule,
    ...allowedBy(kind),
    calls: [`PutBucket${kind}`, `DeleteBucket${kind}`],
    spelling: listOf(spelling),
    get: (s3, at) =>
      allPages(
        (ContinuationToken: string | undefined) => list(s3, { ...owned(at), ContinuationToken }),
        (page) => [itemsIn(page), page.NextContinuationToken],
      ),
    async put(s3, at) {
      const { missing, extra } = membersOf(at, `${kind}s`);
      for (const member of missing)
        await put(s3, { ...owned(at), Id: asText(objectOf(member).Id) }, spelling.toApi(member) as Api);
      const rewritten = objectsOf(missing).map(({ Id }) => asText(Id));
      const unwanted = objectsOf(extra).map(({ Id }) => asText(Id));
      for (const Id of unwanted) if (!rewritten.includes(Id)) await drop(s3, { ...owned(at), Id });
    },
  });
}

const EXPORTED = renamed({ Destination: ['Destination.S3BucketDestination', renamed({ BucketArn: 'Bucket' })] });

export const namedLists: Facet<S3>[] = [
  namedList('MetricsConfiguration', {
    spelling: filtered(SAME),
    list: (s3, at) => s3.listBucketMetricsConfigurations(at),
    itemsIn: (page) => page.MetricsConfigurationList,
    put: (s3, at, MetricsConfiguration) => s3.putBucketMetricsConfiguration({ ...at, MetricsConfiguration }),
    drop: (s3, at) => s3.deleteBucketMetricsConfiguration(at),
  }),

  namedList('AnalyticsConfiguration', {
    spelling: filtered(
      renamed({ StorageClassAnalysis: ['StorageClassAnalysis', renamed({ DataExport: ['DataExport', EXPORTED] })] }),
    ),
    list: (s3, at) => s3.listBucketAnalyticsConfigurations(at),
    itemsIn: (page) => page.AnalyticsConfigurationList,
    put: (s3, at, AnalyticsConfiguration) => s3.putBucketAnalyticsConfiguration({ ...at, AnalyticsConfiguration }),
    drop: (s3, at) => s3.deleteBucketAnalyticsConfiguration(at),
  }),

  namedList('IntelligentTieringConfiguration', {
    spelling: filtered(SAME),
    list: (s3, at) => s3.listBucketIntelligentTieringConfigurations(at),
    itemsIn: (page) => page.IntelligentTieringConfigurationList,
    put: (s3, at, IntelligentTieringConfiguration) =>
      s3.putBucketIntelligentTieringConfiguration({ ...at, IntelligentTieringConfiguration }),
    drop: (s3, at) => s3.deleteBucketIntelligentTieringConfiguration(at),
  }),

  namedList('InventoryConfiguration', {
    // A template cannot declare the report's encryption.
    members: { 'Destination.Encryption': { filled: true } },
    harm: (_desired, actual) =>
      objectsOf(actual).some(({ Destination }) => objectOf(Destination).Encryption)
        ? 'an inventory that is written again loses the encryption of its reports'
        : undefined,
    spelling: renamed({
      Destination: ['Destination.S3BucketDestination', renamed({ BucketArn: 'Bucket', BucketAccountId: 'AccountId' })],
      Enabled: 'IsEnabled',
      Prefix: 'Filter.Prefix',
      ScheduleFrequency: 'Schedule.Frequency',
    }),
    list: (s3, at) => s3.listBucketInventoryConfigurations(at),
    itemsIn: (page) => page.InventoryConfigurationList,
    put: (s3, at, InventoryConfiguration) => s3.putBucketInventoryConfiguration({ ...at, InventoryConfiguration }),
    drop: (s3, at) => s3.deleteBucketInventoryConfiguration(at),
  }),
];
