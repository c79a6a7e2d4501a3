import type { CloudFront, Distribution, DistributionSummary } from '@aws-sdk/client-cloudfront';
import { NotYet, tolerate } from '../../aws/errors.ts';
import { asInput } from '../../aws/inputs.ts';
import { allPages } from '../../aws/paging.ts';
import { lazyClient } from '../../aws/session.ts';
import { rulesOf } from '../../catalog/rules/index.ts';
import { textsAt } from '../../model/cloudtrail.ts';
import { differences, placeOf } from '../../model/equivalence.ts';
import type { JsonObject, Properties } from '../../model/json.ts';
import type { PropertyRule } from '../../model/rules.ts';
import { tagList } from '../../model/tags.ts';
import { asText, asTexts, objectOf, objectsOf } from '../../model/values.ts';
import { linkedRoleFor } from '../shared/conditions.ts';
import { entry } from '../shared/kind.ts';
import { EVERYTHING, type Provider } from '../shared/provider.ts';
import { initialTagList } from '../shared/tags.ts';
import { tagsFacet } from '../table/facet.ts';
import { table } from '../table/table.ts';
import { updatedConfig } from './config-merge.ts';
import { adjust, CONFIG, CONFIG_RULES, withSafeSettings } from './config-rules.ts';
import { asRequest, asTemplate } from './config-spelling.ts';
import { hidingHeaders, withLiveHeaders } from './origin-headers.ts';
import { CONFIG_IN_STATE } from './terraform.ts';

const TYPE = 'AWS::CloudFront::Distribution';

const GONE = 'NoSuchDistribution';

/** CloudFront uses its caller's access for a VPC origin, a function at the edge and the bucket of the logs. */
const FOR_WHAT_IT_NAMES = [
  'GetVpcOrigin',
  'iam:CreateServiceLinkedRole',
  'lambda:DisableReplication',
  'lambda:EnableReplication',
  'lambda:GetFunction',
  's3:GetBucketAcl',
  's3:PutBucketAcl',
];

const idIn = (arn: string): string => arn.replace(/^arn:.*:distribution\//, '');

/** One write carries every difference, so they all wait if one of them must. */
const harm: PropertyRule['harm'] = (desired, actual) => {
  const rest = withSafeSettings(objectOf(desired), objectOf(actual));
  const names = differences(placeOf(rulesOf(distribution), CONFIG), desired, rest).map(({ path }) => path[1] ?? CONFIG);
  return names.length > 0
    ? `a change of ${[...new Set(names)].join(' and ')} can move traffic or lift a protection`
    : undefined;
};

const allOf = (cloudFront: CloudFront): Promise<DistributionSummary[]> =>
  allPages(
    (Marker?: string) => cloudFront.listDistributions({ Marker }),
    ({ DistributionList }) => [DistributionList?.Items, DistributionList?.NextMarker],
  );

/** Nothing may be pointed at a new one, and none can be deleted, before every edge location has it. */
function deployedId(found: Distribution | undefined): string {
  if (found?.Status !== 'Deployed') throw new NotYet(`the distribution ${found?.Id} is still being deployed`);
  return asText(found.Id);
}

async function find(cloudFront: CloudFront, desired: Properties, token?: string): Promise<string | undefined> {
  const { Aliases, Origins } = objectOf(desired[CONFIG]);
  const all = await allOf(cloudFront);
  if (!token) {
    const wanted = asTexts(Aliases).map((alias) => alias.toLowerCase());
    return all.find((found) => found.Aliases?.Items?.some((alias) => wanted.includes(alias)))?.Id;
  }
  // The listing lacks the token, so each that has the first origin is asked for it.
  const origin = objectsOf(Origins)[0]?.Id;
  for (const { Id } of all.filter((found) => found.Origins?.Items?.some((other) => other.Id === origin))) {
    const found = (await tolerate(GONE, cloudFront.getDistribution({ Id })))?.Distribution;
    if (found?.DistributionConfig?.CallerReference === token) return deployedId(found);
  }
  return undefined;
}

export const distribution: Provider = table<CloudFront>({
  type: TYPE,
  service: 'cloudfront',
  client: lazyClient<CloudFront>(async () => (await import('@aws-sdk/client-cloudfront')).CloudFront),
  global: true,
  goneOn: GONE,
  busyOn: ['PreconditionFailed', 'DistributionNotDisabled'],
  whenDeleted: { ask: 'a new distribution would have another id and another domain name' },
  identify: idIn,
  extras: ['ARN'],
  adjust,
  conditions: linkedRoleFor('logger.cloudfront.amazonaws.com', 'replicator.lambda.amazonaws.com'),
  events: {
    versioned: true,
    calls: { CopyDistribution: EVERYTHING },
    idsIn: (event) =>
      textsAt(
        event,
        'requestParameters.id',
        'requestParameters.resource',
        'requestParameters.targetDistributionId',
        'responseElements.distribution.id',
      )
        .map(idIn)
        .filter((id) => /^[A-Z0-9]+$/.test(id)),
  },
  terraform: {
    aws_cloudfront_distribution: {
      type: TYPE,
      lacks: `DistributionConfig.CNAMEs DistributionConfig.ConnectionMode DistributionConfig.CustomOrigin
        DistributionConfig.S3Origin DistributionConfig.TenantConfig
        DistributionConfig.Origins.S3OriginConfig.OriginReadTimeout
        DistributionConfig.Origins.CustomOriginConfig.OriginHttpVersion
        DistributionConfig.Origins.CustomOriginConfig.OriginMtlsConfig
        DistributionConfig.Origins.VpcOriginConfig.OriginHttpVersion`,
      fields: { [CONFIG]: CONFIG_IN_STATE },
    },
  },

  reads: ['GetDistribution', 'GetDistributionConfig', 'ListDistributions'],
  async describe(cloudFront, { id, desired }) {
    const found = (await cloudFront.getDistribution({ Id: id })).Distribution;
    return { ...found, [CONFIG]: hidingHeaders(asTemplate(found?.DistributionConfig), desired[CONFIG]) };
  },
  facets: [
    {
      properties: { [CONFIG]: { harm }, ...CONFIG_RULES },
      calls: [
        'AssociateAlias',
        'AssociateDistributionWebACL',
        'DisassociateDistributionWebACL',
        'UpdateDistribution',
        'UpdateDistributionWithStagingConfig',
      ],
      actions: ['UpdateDistribution', ...FOR_WHAT_IT_NAMES],
      async write(cloudFront, at) {
        const { DistributionConfig, ETag } = await cloudFront.getDistributionConfig({ Id: at.id });
        const live = asTemplate(DistributionConfig);
        const config = withLiveHeaders(updatedConfig(rulesOf(distribution), live, at), live);
        await cloudFront.updateDistribution(asInput({ Id: at.id, IfMatch: ETag, [CONFIG]: asRequest(config) }));
      },
    },
    tagsFacet({
      calls: ['TagResource', 'UntagResource'],
      reads: ['ListTagsForResource'],
      get: async (cloudFront, { live }) =>
        (await cloudFront.listTagsForResource({ Resource: asText(live.ARN) })).Tags?.Items,
      set: (cloudFront, { live }, tags) =>
        cloudFront.tagResource({ Resource: asText(live.ARN), Tags: { Items: tagList(tags) } }),
      remove: (cloudFront, { live }, Items) =>
        cloudFront.untagResource({ Resource: asText(live.ARN), TagKeys: { Items } }),
    }),
  ],

  find: (cloudFront, { desired }, token) => find(cloudFront, desired, token),
  create: {
    calls: ['CreateDistribution', 'CreateDistributionWithTags'],
    actions: ['CreateDistribution'],
    async run(cloudFront, { desired }, token) {
      const config: JsonObject = { ...withLiveHeaders(objectOf(desired[CONFIG]), {}), CallerReference: token };
      const tagged = { [CONFIG]: asRequest(config), Tags: { Items: initialTagList(desired) ?? [] } };
      const created = cloudFront.createDistributionWithTags(asInput({ DistributionConfigWithTags: tagged }));
      const answer = await tolerate('DistributionAlreadyExists', created);
      const id = answer ? deployedId(answer.Distribution) : await find(cloudFront, desired, token);
      if (!id) throw new NotYet('the new distribution does not show yet');
      return id;
    },
  },
  delete: {
    calls: ['DeleteDistribution'],
    async run(cloudFront, { id: Id }) {
      const read = await cloudFront.getDistribution({ Id });
      const config = read.Distribution?.DistributionConfig;
      const { Distribution, ETag } = config?.Enabled
        ? await cloudFront.updateDistribution({ Id, IfMatch: read.ETag, [CONFIG]: { ...config, Enabled: false } })
        : read;
      await cloudFront.deleteDistribution({ Id: deployedId(Distribution), IfMatch: ETag });
    },
  },
  list: {
    run: async (cloudFront) =>
      (await allOf(cloudFront)).map(({ Id, Aliases, DomainName }) =>
        entry(Id, { name: Aliases?.Items?.[0] ?? DomainName }),
      ),
  },
});
