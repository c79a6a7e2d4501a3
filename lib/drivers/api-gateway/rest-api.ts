import type { APIGateway, PatchOperation, RestApi } from '@aws-sdk/client-api-gateway';
import { NotYet } from '../../aws/errors.ts';
import { asInput } from '../../aws/inputs.ts';
import { at } from '../../catalog/terraform.ts';
import { holdsUnknown } from '../../model/definition.ts';
import { UserError } from '../../model/errors.ts';
import { type Json, type Properties, parseIfJson } from '../../model/json.ts';
import type { Sides } from '../../model/rules.ts';
import { tagList, tagsOf } from '../../model/tags.ts';
import { asProperties, asText, asTexts, isOn, objectOf, optionalText } from '../../model/values.ts';
import { GUARDED_POLICY } from '../shared/guarded-policy.ts';
import { EVERYTHING, type Provider } from '../shared/provider.ts';
import { INTENT_TAG } from '../shared/tags.ts';
import { each, type Writing } from '../table/facet.ts';
import { table } from '../table/table.ts';
import { API_IN_EVENT, allApis, listApis, oneAttemptClient, REST, REST_API, tagsAt } from './api.ts';
import { arnOf, idIn, only, taggedIn } from './gateway.ts';
import { AWAITED, AWAITS_BODY, awaitsBody, bodyOf, firstTags, hasBody, leftToBody, setByImport } from './open-api.ts';
import { escaped, listPatch, replace, valuePatch } from './patch.ts';

const pathOf = (id: string): string => `/restapis/${id}`;

const PATHS = {
  Name: '/name',
  Description: '/description',
  Version: '/version',
  ApiKeySourceType: '/apiKeySource',
  DisableExecuteApiEndpoint: '/disableExecuteApiEndpoint',
  MinimumCompressionSize: '/minimumCompressionSize',
  SecurityPolicy: '/securityPolicy',
  EndpointAccessMode: '/endpointAccessMode',
  Policy: '/policy',
};

const SETTINGS = [...Object.keys(PATHS), 'BinaryMediaTypes', 'EndpointConfiguration'];

const IMPORT = ['AwaitsBody', 'Body', 'BodyS3Location', 'Mode', 'Parameters', 'FailOnWarnings'];

/** It comes back as the inside of a JSON string, with its quotes and slashes escaped. */
const unescaped = (policy?: string): string | undefined =>
  policy && parseIfJson(policy) === policy ? JSON.parse(`"${policy}"`) : policy || undefined;

function settingsIn(api: RestApi): Properties {
  const { types, ipAddressType, vpcEndpointIds } = api.endpointConfiguration ?? {};
  return asProperties({
    Name: api.name,
    Description: api.description,
    Version: api.version,
    ApiKeySourceType: api.apiKeySource,
    DisableExecuteApiEndpoint: api.disableExecuteApiEndpoint,
    MinimumCompressionSize: api.minimumCompressionSize,
    SecurityPolicy: api.securityPolicy,
    EndpointAccessMode: api.endpointAccessMode,
    Policy: unescaped(api.policy),
    BinaryMediaTypes: api.binaryMediaTypes,
    EndpointConfiguration: { Types: types, IpAddressType: ipAddressType, VpcEndpointIds: vpcEndpointIds },
  });
}

/** AWS stores `execute-api:/` as the API's own ARN. A read through Cloud Control has that only in the policy itself. */
function withPolicyExpanded({ desired, live }: Sides): Sides {
  const inPolicy = [...asText(live.Policy).matchAll(/arn:[\w-]+:execute-api:[\w-]+:\d{12}:\w+/g)].map(([arn]) => arn);
  const arn = live.ExecuteApiArn ?? inPolicy.find((one) => one.endsWith(`:${live.RestApiId}`));
  if (!arn || desired.Policy === undefined || holdsUnknown(desired.Policy)) return { desired, live };
  const Policy = parseIfJson(asText(desired.Policy).replaceAll('"execute-api:/', `"${arn}/`));
  return { desired: { ...desired, Policy }, live };
}

/** Templates may spell a media type as a patch's path does. */
const mediaType = (type: Json): string => asText(type).replaceAll('~1', '/');

function mediaTypePatch(from: Json | undefined, to: Json | undefined): PatchOperation[] {
  const operations = listPatch('/binaryMediaTypes', asTexts(from).map(mediaType), asTexts(to).map(mediaType));
  return operations.map(({ op, path, value = '' }) => ({ op, path: `${path}/${escaped(value)}` }));
}

function endpointPatch(from: Properties, to: Properties): PatchOperation[] {
  const [actual] = asTexts(from.Types);
  const wanted = asTexts(to.Types)[0]?.toUpperCase() ?? actual;
  return [
    ...(wanted === actual ? [] : [replace(`/endpointConfiguration/types/${actual}`, wanted)]),
    ...valuePatch({ IpAddressType: '/endpointConfiguration/ipAddressType' }, from, to),
    ...listPatch('/endpointConfiguration/vpcEndpointIds', from.VpcEndpointIds, to.VpcEndpointIds),
  ];
}

async function patch(gateway: APIGateway, restApiId: string, from: Properties, to: Properties): Promise<void> {
  const patchOperations = [
    ...valuePatch(PATHS, from, to),
    ...('BinaryMediaTypes' in to ? mediaTypePatch(from.BinaryMediaTypes, to.BinaryMediaTypes) : []),
    ...('EndpointConfiguration' in to
      ? endpointPatch(objectOf(from.EndpointConfiguration), objectOf(to.EndpointConfiguration))
      : []),
  ];
  if (patchOperations.length > 0) await gateway.updateRestApi({ restApiId, patchOperations });
}

async function write(gateway: APIGateway, { aws, id, desired, live, values }: Writing): Promise<void> {
  if (/UPDATING|PENDING/.test(asText(live.ApiStatus))) throw new NotYet('the API is still applying an earlier change');
  if (!hasBody(desired) || !IMPORT.some((name) => name in values)) return patch(gateway, id, live, values);
  const imported = await gateway.putRestApi({
    restApiId: id,
    body: Buffer.from(await bodyOf(aws, desired)),
    mode: optionalText(desired.Mode) ?? 'overwrite',
    parameters: tagsOf(desired.Parameters),
    failOnWarnings: isOn(desired.FailOnWarnings),
  });
  // The document resets the API's own settings, and what the template says of them counts for more.
  await patch(gateway, id, settingsIn(imported), only(desired, SETTINGS));
  if (live.AwaitsBody) {
    await gateway.untagResource({ resourceArn: arnOf(aws, pathOf(id)), tagKeys: [AWAITS_BODY] });
  }
}

export const restApi: Provider = table<APIGateway>({
  ...REST,
  type: REST_API,
  whenDeleted: { ask: 'a new API has another id and URL, and none of its methods or stages' },
  adjust: (sides) => leftToBody('Policy', 'x-amazon-apigateway-policy', withPolicyExpanded(sides)),
  harmless: { always: { Description: 'any value', Version: 'any value', MinimumCompressionSize: 'any value' } },
  events: {
    calls: { PutRestApi: EVERYTHING },
    idsIn: (event) => [
      ...idIn(event, [API_IN_EVENT, 'responseElements.id']),
      ...taggedIn(event, /::\/restapis\/([^/]+)$/),
    ],
  },
  terraform: {
    aws_api_gateway_rest_api: {
      type: REST_API,
      lacks: 'EndpointAccessMode SecurityPolicy Version',
      fields: {
        ApiKeySourceType: 'api_key_source',
        MinimumCompressionSize: (api) =>
          Number(api.minimum_compression_size) < 0 ? null : at(api, 'minimum_compression_size'),
      },
      inline: { Policy: 'policy' },
      place: 'execution_arn',
    },
    aws_api_gateway_rest_api_policy: { of: REST_API, owner: 'rest_api_id', fields: { Policy: 'policy' } },
  },

  extras: ['ExecuteApiArn', 'ApiStatus'],
  async describe(gateway, { aws, id, desired }) {
    const api = await gateway.getRestApi({ restApiId: id });
    return {
      ...settingsIn(api),
      AwaitsBody: awaitsBody(desired, api.tags),
      RestApiId: id,
      RootResourceId: api.rootResourceId,
      ExecuteApiArn: `arn:${aws.partition}:execute-api:${aws.region}:${aws.account}:${id}`,
      ApiStatus: api.apiStatus,
      Tags: tagList(api.tags ?? {}),
    };
  },
  facets: [
    {
      properties: setByImport({
        ...each('Description MinimumCompressionSize CloneFrom'),
        ...each('Name Version SecurityPolicy EndpointAccessMode', { filled: true }),
        ...each(IMPORT.join(' ')),
        ...AWAITED,
        ApiKeySourceType: { default: 'HEADER' },
        DisableExecuteApiEndpoint: { default: false },
        Policy: GUARDED_POLICY,
        BinaryMediaTypes: { canonical: mediaType },
        EndpointConfiguration: { filled: true, harm: () => 'it changes how callers reach the API' },
        'EndpointConfiguration.Types': { canonical: (type) => asText(type).toUpperCase() },
        'EndpointConfiguration.VpcEndpointIds': { default: [] },
      }),
      calls: ['UpdateRestApi'],
      actions: ['PATCH', 'PUT', 'UpdateRestApiPolicy', 'iam:PassRole'],
      write,
    },
    tagsAt(pathOf),
  ],

  // Any number of APIs can have one name, so none is in the way of another.
  find: async (gateway, _at, token) =>
    token && (await allApis(gateway)).find(({ tags }) => tags?.[INTENT_TAG] === token)?.id,
  create: {
    calls: ['CreateRestApi', 'ImportRestApi'],
    actions: ['POST'],
    async run(_gateway, { aws, desired }, token) {
      const { ApiKeySourceType: apiKeySource, ...settings } = only(desired, [...SETTINGS, 'CloneFrom']);
      if (!settings.Name && !hasBody(desired)) throw new UserError('a REST API needs a Name, or a Body with a title');
      const { id } = await (await oneAttemptClient(aws)).createRestApi(
        asInput({
          Name: token,
          ...settings,
          apiKeySource,
          BinaryMediaTypes: asTexts(settings.BinaryMediaTypes).map(mediaType),
          tags: firstTags(desired, token),
        }),
      );
      return asText(id);
    },
  },
  delete: {
    calls: ['DeleteRestApi'],
    actions: ['DELETE'],
    run: (gateway, { id }) => gateway.deleteRestApi({ restApiId: id }),
  },
  list: { run: listApis },
});
