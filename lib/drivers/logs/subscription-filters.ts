import type { CloudWatchLogs, SubscriptionFilter } from '@aws-sdk/client-cloudwatch-logs';
import { tolerate } from '../../aws/errors.ts';
import { asInput } from '../../aws/inputs.ts';
import { allPages } from '../../aws/paging.ts';
import { type JsonObject, orNone, type Properties, sortedSet } from '../../model/json.ts';
import { asProperties, asText } from '../../model/values.ts';
import { attachments, writeAttachments } from '../shared/attachments.ts';
import type { Facet } from '../table/facet.ts';

export const FILTERS = 'SubscriptionFilters';

const GONE = 'ResourceNotFoundException';

const rule = attachments(['FilterName'], 'log events stop going to that destination');

/** Without what AWS fills in. */
const memberOf = (filter: SubscriptionFilter): Properties =>
  asProperties({
    FilterName: filter.filterName,
    DestinationArn: filter.destinationArn,
    FilterPattern: filter.filterPattern || undefined,
    RoleArn: filter.roleArn || undefined,
    Distribution: filter.distribution === 'Random' ? 'Random' : undefined,
    ApplyOnTransformedLogs: filter.applyOnTransformedLogs || undefined,
    FieldSelectionCriteria: filter.fieldSelectionCriteria || undefined,
    EmitSystemFields: orNone(filter.emitSystemFields ?? []),
  });

const requestFor = (member: JsonObject): Properties =>
  Object.fromEntries(Object.entries(member).map(([name, value]) => [name[0]?.toLowerCase() + name.slice(1), value]));

export const subscriptionFilters: Facet<CloudWatchLogs> = {
  properties: { [FILTERS]: rule },
  reads: ['DescribeSubscriptionFilters'],
  async read(logs, { id: logGroupName, live }) {
    // This class has no subscriptions.
    if (live.LogGroupClass === 'INFREQUENT_ACCESS') return undefined;
    const filters = await allPages(
      (nextToken?: string) => logs.describeSubscriptionFilters({ logGroupName, nextToken }),
      (page) => [page.subscriptionFilters, page.nextToken],
    );
    return { [FILTERS]: sortedSet(filters.map(memberOf)) };
  },
  calls: ['PutSubscriptionFilter', 'DeleteSubscriptionFilter'],
  actions: [],
  write(logs, at) {
    const logGroupName = at.id;
    const put = (member: JsonObject): Promise<unknown> =>
      logs.putSubscriptionFilter(asInput({ logGroupName, filterPattern: '', ...requestFor(member) }));
    return writeAttachments(at, [FILTERS, rule], {
      detach: ({ FilterName }) =>
        tolerate(GONE, logs.deleteSubscriptionFilter({ logGroupName, filterName: asText(FilterName) })),
      edit: put,
      attach: put,
    });
  },
};
