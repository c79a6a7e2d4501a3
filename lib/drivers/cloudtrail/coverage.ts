import type { Trail } from '@aws-sdk/client-cloudtrail';
import { cloudTrailClient } from '../../aws/clients.ts';
import type { Aws } from '../../aws/session.ts';
import type { Properties } from '../../model/json.ts';
import { asProperties } from '../../model/values.ts';
import { accountWide, type Fact } from '../shared/kind.ts';

/** Those that log this region, be they another region's or the organization's. */
async function trailsIn(aws: Aws): Promise<Trail[]> {
  return (await (await cloudTrailClient(aws)).describeTrails({ includeShadowTrails: true })).trailList ?? [];
}

/** Whether some trail is logging every region, with selectors that pass this test. */
export const someTrail = (selects: (selectors: Properties) => boolean): Fact =>
  accountWide(async (aws) => {
    const cloudTrail = await cloudTrailClient(aws);
    const candidates = (await trailsIn(aws)).filter(({ IsMultiRegionTrail }) => IsMultiRegionTrail);
    const answers = candidates.map(async ({ TrailARN }) => {
      if (!(await cloudTrail.getTrailStatus({ Name: TrailARN })).IsLogging) return false;
      return selects(asProperties(await cloudTrail.getEventSelectors({ TrailName: TrailARN })));
    });
    // One is enough, so a trail that cannot be read matters only when no other will do.
    if ((await Promise.allSettled(answers)).some((answer) => answer.status === 'fulfilled' && answer.value))
      return true;
    await Promise.all(answers);
    return false;
  });

/** Of a bucket: whether a trail delivers to it. */
export const holdsTrailLogs: Fact = async (aws) => {
  const buckets = (await trailsIn(aws)).map(({ S3BucketName }) => S3BucketName);
  return ({ id }) => buckets.includes(id);
};
