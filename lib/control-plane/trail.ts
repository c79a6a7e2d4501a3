import type { AdvancedEventSelector, AdvancedFieldSelector, EventSelector } from '@aws-sdk/client-cloudtrail';
import { cloudTrailClient } from '../aws/clients.ts';
import type { Aws } from '../aws/session.ts';

const basicLogsWrites = ({ IncludeManagementEvents, ReadWriteType }: EventSelector): boolean =>
  IncludeManagementEvents !== false && ReadWriteType !== 'ReadOnly';

/** What every write that Setpoint listens for has. */
const A_WRITE: Record<string, string> = { eventCategory: 'Management', readOnly: 'false' };

function admitsWrites({ Field = '', Equals, NotEquals }: AdvancedFieldSelector): boolean {
  const value = A_WRITE[Field];
  // Any other field must only leave something out, as `eventSource` does for KMS.
  if (value === undefined) return !Equals?.length;
  return (!Equals?.length || Equals.includes(value)) && !NotEquals?.includes(value);
}

const advancedLogsWrites = ({ FieldSelectors = [] }: AdvancedEventSelector): boolean =>
  FieldSelectors.every(admitsWrites);

/**
 * Whether any trail is logging this region's write management events. Without one, no change raises an event. Throws
 * if the answer depends on a trail that cannot be read: unknown is not no.
 */
export async function isTrailLogging(aws: Aws): Promise<boolean> {
  const cloudTrail = await cloudTrailClient(aws);
  // Shadow trails are those of other regions, and of the organization, that cover this one.
  const { trailList = [] } = await cloudTrail.describeTrails({ includeShadowTrails: true });
  const covering = trailList.filter((trail) => trail.IsMultiRegionTrail || trail.HomeRegion === aws.region);
  const answers = await Promise.allSettled(
    covering.map(async ({ TrailARN }) => {
      if (!(await cloudTrail.getTrailStatus({ Name: TrailARN })).IsLogging) return false;
      const selectors = await cloudTrail.getEventSelectors({ TrailName: TrailARN });
      return (
        selectors.EventSelectors?.some(basicLogsWrites) || selectors.AdvancedEventSelectors?.some(advancedLogsWrites)
      );
    }),
  );
  if (answers.some((answer) => answer.status === 'fulfilled' && answer.value)) return true;
  for (const answer of answers) if (answer.status === 'rejected') throw answer.reason;
  return false;
}
