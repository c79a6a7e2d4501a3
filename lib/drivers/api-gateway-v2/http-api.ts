import type { ApiGatewayV2 } from '@aws-sdk/client-apigatewayv2';
import { asInput } from '../../aws/inputs.ts';
import { UserError } from '../../model/errors.ts';
import type { Properties } from '../../model/json.ts';
import { ANY_CASE, asText, objectOf } from '../../model/values.ts';
import { arnOf, idIn, MOVES_TRAFFIC, only, taggedIn } from '../api-gateway/gateway.ts';
import {
  AWAITED,
  AWAITS_BODY,
  awaitsBody,
  bodyOf,
  firstTags,
  hasBody,
  leftToBody,
  setByImport,
} from '../api-gateway/open-api.ts';
import { EVERYTHING, type Provider } from '../shared/provider.ts';
import { INTENT_TAG, initialTags } from '../shared/tags.ts';
import { each, type Writing } from '../table/facet.ts';
import { table } from '../table/table.ts';
import { API, API_IN_EVENT, allApis, clearing, listApis, oneAttemptClient, tagsAt, V2 } from './api.ts';

// An HTTP API, or a WebSocket API.

const pathOf = (id: string): string => `/apis/${id}`;

const SETTINGS = [
  ...['Name', 'Description', 'Version', 'IpAddressType', 'CorsConfiguration', 'DisableExecuteApiEndpoint'],
  ...['RouteSelectionExpression', 'ApiKeySelectionExpression', 'DisableSchemaValidation'],
];

/** With these, API Gateway makes a route, an integration and a stage of its own. */
const QUICK_CREATE = ['Target', 'RouteKey', 'CredentialsArn'];

const NO_CORS: Properties = {
  AllowCredentials: false,
  AllowHeaders: [],
  AllowMethods: [],
  AllowOrigins: [],
  ExposeHeaders: [],
  MaxAge: 0,
};

async function importBody(gateway: ApiGatewayV2, { aws, id: ApiId, desired, live }: Writing): Promise<void> {
  if (!hasBody(desired)) return;
  const { BasePath, FailOnWarnings } = desired;
  await gateway.reimportApi(asInput({ ApiId, BasePath, FailOnWarnings, Body: await bodyOf(aws, desired) }));
  // The document resets the API's own settings, and what the template says of them counts for more.
  const [settings, Tags, ResourceArn] = [only(desired, SETTINGS), initialTags(desired), arnOf(aws, pathOf(ApiId))];
  if (Object.keys(settings).length > 0) await gateway.updateApi(asInput({ ApiId, ...settings }));
  if (Tags) await gateway.tagResource({ ResourceArn, Tags });
  if (live.AwaitsBody) await gateway.untagResource({ ResourceArn, TagKeys: [AWAITS_BODY] });
}

function writeCors(gateway: ApiGatewayV2, { id: ApiId, live, target }: Writing): Promise<unknown> {
  if (target.CorsConfiguration === undefined) return gateway.deleteCorsConfiguration({ ApiId });
  const cleared = only(NO_CORS, Object.keys(objectOf(live.CorsConfiguration)));
  return gateway.updateApi(
    asInput({ ApiId, CorsConfiguration: { ...cleared, ...objectOf(target.CorsConfiguration) } }),
  );
}

export const httpApi: Provider = table<ApiGatewayV2>({
  ...V2,
  type: API,
  whenDeleted: { ask: 'a new API has another id and URL, and none of its routes or stages' },
  adjust: (sides) => leftToBody('CorsConfiguration', 'x-amazon-apigateway-cors', sides),
  harmless: { always: { Description: 'any value', Version: 'any value' } },
  events: {
    calls: { ReimportApi: EVERYTHING },
    idsIn: (event) => [
      ...idIn(event, [API_IN_EVENT, 'responseElements.apiId']),
      ...taggedIn(event, /::\/apis\/([^/]+)$/),
    ],
  },
  terraform: { aws_apigatewayv2_api: { type: API, lacks: 'DisableSchemaValidation', place: 'execution_arn' } },

  async describe(gateway, { aws, id, desired }) {
    const api = await gateway.getApi({ ApiId: id });
    const ExecuteApiArn = `arn:${aws.partition}:execute-api:${aws.region}:${aws.account}:${id}`;
    return { ...api, AwaitsBody: awaitsBody(desired, api.Tags), ExecuteApiArn };
  },
  facets: [
    { properties: { ProtocolType: { ...ANY_CASE, filled: true } } },
    {
      properties: { ...each('Body BodyS3Location BasePath FailOnWarnings'), ...AWAITED },
      actions: ['PUT', 'PATCH', 'iam:PassRole'],
      write: importBody,
    },
    {
      properties: setByImport({
        ...each('Name Version', { filled: true }),
        Description: {},
        IpAddressType: { default: 'ipv4', harm: () => 'it changes how callers reach the API' },
        DisableExecuteApiEndpoint: { default: false },
        DisableSchemaValidation: { writeOnly: undefined, unreadWhenAbsent: true, default: false },
        RouteSelectionExpression: {
          filled: true,
          harm: () => MOVES_TRAFFIC,
          canonical: (text) => asText(text).replace(/\$\{([^}]*)\}/g, '$$$1'),
        },
        ApiKeySelectionExpression: { default: '$request.header.x-api-key' },
        ...each(QUICK_CREATE.join(' ')),
      }),
      calls: ['UpdateApi'],
      actions: ['PATCH', 'iam:PassRole'],
      write: (gateway, { id, values }) => gateway.updateApi(asInput({ ApiId: id, ...clearing(values) })),
    },
    {
      properties: {
        CorsConfiguration: { guarded: true },
        ...Object.fromEntries(
          Object.entries(NO_CORS).map(([name, none]) => [`CorsConfiguration.${name}`, { ...ANY_CASE, default: none }]),
        ),
      },
      calls: ['UpdateApi', 'DeleteCorsConfiguration'],
      actions: ['PATCH'],
      write: writeCors,
    },
    tagsAt(pathOf),
  ],

  // Any number of APIs can have one name, so none is in the way of another.
  find: async (gateway, _at, token) =>
    token && (await allApis(gateway)).find(({ Tags }) => Tags?.[INTENT_TAG] === token)?.ApiId,
  create: {
    calls: ['CreateApi', 'ImportApi'],
    actions: ['POST'],
    async run(_gateway, { aws, desired }, token) {
      if (!(desired.Name && desired.ProtocolType) && !hasBody(desired)) {
        throw new UserError('an API needs a Name and a ProtocolType, or a Body');
      }
      const settings = only(desired, ['ProtocolType', ...SETTINGS, ...QUICK_CREATE]);
      const { ApiId } = await (await oneAttemptClient(aws)).createApi(
        asInput({ Name: token, ProtocolType: 'HTTP', ...settings, Tags: firstTags(desired, token) }),
      );
      return asText(ApiId);
    },
  },
  delete: { calls: ['DeleteApi'], actions: ['DELETE'], run: (gateway, { id }) => gateway.deleteApi({ ApiId: id }) },
  list: { run: listApis },
});
