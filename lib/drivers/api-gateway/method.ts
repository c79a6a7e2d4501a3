import type { APIGateway, Method, PatchOperation } from '@aws-sdk/client-api-gateway';
import { tolerate } from '../../aws/errors.ts';
import { asInput } from '../../aws/inputs.ts';
import { itself } from '../../catalog/terraform.ts';
import { type Json, type JsonObject, orNone, type Properties, stableText } from '../../model/json.ts';
import type { Sides } from '../../model/rules.ts';
import { membersOf } from '../../model/update.ts';
import { ANY_CASE, asText, objectOf, objectsOf, scalarText } from '../../model/values.ts';
import { entry } from '../shared/kind.ts';
import type { Provider } from '../shared/provider.ts';
import { type At, each, type Writing } from '../table/facet.ts';
import { table } from '../table/table.ts';
import { API_IN_EVENT, allResources, itsApiAndResource, listApis, REST } from './api.ts';
import { AUTHORIZATION, GONE, idFrom, idIn, inEvery, madeOrFound, only, partsOf, TEXT_MAP } from './gateway.ts';
import { listPatch, mapPatch, valuePatch } from './patch.ts';

// A method is changed where it stands, and never deleted and put again. Its callers see nothing of a change until the
// API is next deployed, which is its owner's business.

const TYPE = 'AWS::ApiGateway::Method';

const PLACE = ['RestApiId', 'ResourceId', 'HttpMethod'];

const PATHS = {
  AuthorizationType: '/authorizationType',
  AuthorizerId: '/authorizerId',
  ApiKeyRequired: '/apiKeyRequired',
  OperationName: '/operationName',
  RequestValidatorId: '/requestValidatorId',
};

const placeOf = (id: string): Record<'restApiId' | 'resourceId' | 'httpMethod', string> =>
  partsOf(id, 'restApiId', 'resourceId', 'httpMethod');

/** Old stacks have a made-up physical id, which says nothing of the method. */
function identify(id: string, desired: Properties): string {
  const parts = id.includes('|') ? id.split('|') : PLACE.map((name) => scalarText(desired[name]));
  return parts.includes('') ? id : parts.join('|').replace(/[^|]+$/, (verb) => verb.toUpperCase());
}

function described(id: string, { methodIntegration: integration, methodResponses = {}, ...method }: Method): object {
  return {
    ...placeOf(id),
    ...method,
    MethodResponses: orNone(Object.values(methodResponses)),
    Integration: integration && {
      ...integration,
      IntegrationHttpMethod: integration.httpMethod,
      IntegrationResponses: orNone(Object.values(integration.integrationResponses ?? {})),
    },
  };
}

/** One call gives all the methods of an API, where a call for each would use up the account's rate. */
async function describeMany(gateway: APIGateway, subjects: At[]): Promise<Map<string, object>> {
  const found = new Map<string, object>();
  for (const api of new Set(subjects.flatMap(({ id }) => /^\w+(?=\|)/.exec(id) ?? []))) {
    for (const resource of (await tolerate(GONE, allResources(gateway, api, ['methods']))) ?? []) {
      for (const [verb, method] of Object.entries(resource.resourceMethods ?? {})) {
        const id = `${api}|${resource.id}|${verb}`;
        found.set(id, described(id, method));
      }
    }
  }
  return found;
}

/** A mock calls nothing, and AWS does not keep what it would be called with. */
function adjust({ desired, live }: Sides): Sides {
  const [declared, actual] = [objectOf(desired.Integration), objectOf(live.Integration)];
  if (![declared, actual].every(({ Type }) => asText(Type).toUpperCase() === 'MOCK')) return { desired, live };
  const { IntegrationHttpMethod, Uri } = declared;
  return { desired, live: { ...live, Integration: { ...actual, IntegrationHttpMethod, Uri } } };
}

async function patch(gateway: APIGateway, id: string, patchOperations: PatchOperation[]): Promise<void> {
  if (patchOperations.length > 0) await gateway.updateMethod({ ...placeOf(id), patchOperations });
}

const isRemoval = ({ op }: PatchOperation): boolean => op === 'remove';

const parameterPatch = (from: Properties, to: Properties): PatchOperation[] =>
  mapPatch('/requestParameters', from.RequestParameters, to.RequestParameters);

/** One call, so that the method never has the new type of authorization with the old authorizer. */
const writeRequest = (gateway: APIGateway, { id, live, target, values }: Writing): Promise<void> =>
  patch(gateway, id, [
    ...valuePatch(PATHS, live, values),
    ...listPatch('/authorizationScopes', live.AuthorizationScopes, target.AuthorizationScopes),
    ...mapPatch('/requestModels', live.RequestModels, target.RequestModels),
    ...parameterPatch(live, target).filter((operation) => !isRemoval(operation)),
  ]);

const responseFor = (responses: Json | undefined, { StatusCode }: JsonObject): JsonObject | undefined =>
  objectsOf(responses).find((other) => asText(other.StatusCode) === asText(StatusCode));

/** A response that exists cannot be put again. This makes those of the operations on it that pass the test. */
async function patchResponse(
  gateway: APIGateway,
  id: string,
  [from, to]: [JsonObject, JsonObject],
  test: (operation: PatchOperation) => boolean,
): Promise<void> {
  const patchOperations = [
    ...mapPatch('/responseParameters', from.ResponseParameters, to.ResponseParameters),
    ...mapPatch('/responseModels', from.ResponseModels, to.ResponseModels),
  ].filter(test);
  if (patchOperations.length === 0) return;
  await gateway.updateMethodResponse({ ...placeOf(id), statusCode: asText(to.StatusCode), patchOperations });
}

async function addResponses(gateway: APIGateway, at: Writing): Promise<void> {
  for (const wanted of objectsOf(membersOf(at, 'MethodResponses').missing)) {
    const actual = responseFor(at.live.MethodResponses, wanted);
    if (actual) await patchResponse(gateway, at.id, [actual, wanted], (operation) => !isRemoval(operation));
    else await gateway.putMethodResponse(asInput({ ...placeOf(at.id), ...wanted }));
  }
}

/** What the integration maps to or from must exist, so it is taken away only after the integration is written. */
async function removeWhatWasMapped(gateway: APIGateway, at: Writing): Promise<void> {
  for (const actual of objectsOf(membersOf(at, 'MethodResponses').extra)) {
    const wanted = responseFor(at.target.MethodResponses, actual);
    if (wanted) await patchResponse(gateway, at.id, [actual, wanted], isRemoval);
    else await gateway.deleteMethodResponse({ ...placeOf(at.id), statusCode: asText(actual.StatusCode) });
  }
  await patch(gateway, at.id, parameterPatch(at.live, at.target).filter(isRemoval));
}

async function writeIntegration(
  gateway: APIGateway,
  { id, live, target, previous, changes }: Writing,
): Promise<unknown> {
  const place = placeOf(id);
  if (target.Integration === undefined) return gateway.deleteIntegration(place);
  const { IntegrationResponses: actual, CacheNamespace } = objectOf(live.Integration);
  // Responses that were never declared are someone else's, such as a Terraform resource's.
  const undeclared = objectOf(previous?.Integration).IntegrationResponses ? [] : actual;
  const { IntegrationResponses: wanted = undeclared, ...settings } = objectOf(target.Integration);
  let now = await tolerate(GONE, gateway.getIntegration(place));
  const isPut = !now || changes.some(({ path }) => path[0] === 'Integration' && path[1] !== 'IntegrationResponses');
  if (isPut) {
    // This replaces it in one step. A template cannot declare `tlsConfig`, which would otherwise be lost.
    const Type = asText(settings.Type).toUpperCase();
    await gateway.putIntegration(asInput({ ...place, CacheNamespace, ...settings, Type, tlsConfig: now?.tlsConfig }));
    now = await gateway.getIntegration(place);
  }
  // Only one response may have each pattern, so those that go are the first.
  for (const statusCode of Object.keys(now?.integrationResponses ?? {})) {
    if (!responseFor(wanted, { StatusCode: statusCode }))
      await gateway.deleteIntegrationResponse({ ...place, statusCode });
  }
  for (const response of objectsOf(wanted)) {
    const isInPlace = !isPut && stableText(responseFor(actual, response)) === stableText(response);
    if (!isInPlace) await gateway.putIntegrationResponse(asInput({ ...place, ...response }));
  }
  return undefined;
}

async function find(gateway: APIGateway, desired: Properties): Promise<string> {
  const id = identify('', desired);
  await gateway.getMethod(placeOf(id));
  return id;
}

const METHOD_ID = idFrom('rest_api_id', 'resource_id', 'http_method');

const onMethod = { of: TYPE, owner: METHOD_ID };

export const method: Provider = table<APIGateway>({
  ...REST,
  type: TYPE,
  whenDeleted: { recreate: true, warning: 'callers reach it only from the next deployment of its API' },
  knownByName: true,
  identify,
  adjust,
  links: itsApiAndResource('ResourceId'),
  harmless: { always: { OperationName: 'any value' } },
  events: {
    idsIn: (event) => idIn(event, API_IN_EVENT, 'requestParameters.resourceId', 'requestParameters.httpMethod'),
  },
  terraform: {
    aws_api_gateway_method: {
      lacks: 'Integration',
      type: TYPE,
      id: METHOD_ID,
      fields: { AuthorizationType: 'authorization' },
    },
    aws_api_gateway_method_response: { ...onMethod, fields: { MethodResponses: itself() } },
    aws_api_gateway_integration: {
      ...onMethod,
      lacks: 'Integration.IntegrationResponses',
      fields: { Integration: itself({ TimeoutInMillis: 'timeout_milliseconds' }) },
    },
  },

  describe: async (gateway, { id }) => described(id, await gateway.getMethod(placeOf(id))),
  describeMany,
  facets: [
    { properties: { RestApiId: {}, ResourceId: {}, HttpMethod: ANY_CASE } },
    {
      properties: { ...AUTHORIZATION, ...each('OperationName RequestValidatorId RequestModels RequestParameters') },
      calls: ['UpdateMethod'],
      actions: ['PATCH'],
      write: writeRequest,
    },
    {
      properties: {
        MethodResponses: {},
        ...each('MethodResponses.ResponseParameters MethodResponses.ResponseModels', { default: {} }),
      },
      calls: ['PutMethodResponse', 'UpdateMethodResponse', 'DeleteMethodResponse'],
      actions: ['PUT', 'PATCH'],
      write: addResponses,
    },
    {
      properties: {
        // Its `Credentials` are a role's ARN.
        Integration: { secret: undefined },
        'Integration.Type': ANY_CASE,
        'Integration.IntegrationHttpMethod': ANY_CASE,
        'Integration.ConnectionType': { default: 'INTERNET' },
        'Integration.PassthroughBehavior': { default: 'WHEN_NO_MATCH' },
        'Integration.TimeoutInMillis': { default: 29000 },
        'Integration.CacheKeyParameters': { default: [] },
        ...each(
          `Integration.Credentials Integration.ContentHandling
           Integration.IntegrationResponses.SelectionPattern Integration.IntegrationResponses.ContentHandling`,
          { default: '' },
        ),
        ...each(
          `Integration.RequestParameters Integration.RequestTemplates
           Integration.IntegrationResponses.ResponseParameters Integration.IntegrationResponses.ResponseTemplates`,
          TEXT_MAP,
        ),
      },
      calls: ['Put', 'Update', 'Delete'].flatMap((verb) => [`${verb}Integration`, `${verb}IntegrationResponse`]),
      actions: ['PUT', 'iam:PassRole'],
      write: writeIntegration,
    },
    { properties: each('MethodResponses RequestParameters'), write: removeWhatWasMapped },
  ],

  find: (gateway, { desired }) => find(gateway, desired),
  create: {
    calls: ['PutMethod'],
    actions: ['PUT'],
    run(gateway, { desired }) {
      const id = identify('', desired);
      // Its authorization is part of this call, so it is never open.
      const request = only(desired, [
        ...Object.keys(PATHS),
        'AuthorizationScopes',
        'RequestModels',
        'RequestParameters',
      ]);
      const made = gateway.putMethod(asInput({ ...placeOf(id), AuthorizationType: 'NONE', ...request }));
      return madeOrFound(
        made.then(() => id),
        () => tolerate(GONE, find(gateway, desired)),
      );
    },
  },
  delete: { calls: ['DeleteMethod'], actions: ['DELETE'], run: (gateway, { id }) => gateway.deleteMethod(placeOf(id)) },
  list: {
    run: async (gateway) =>
      inEvery(await listApis(gateway), async (api) =>
        (await allResources(gateway, api)).flatMap(({ id, path, resourceMethods = {} }) =>
          Object.keys(resourceMethods).map((verb) => entry(`${api}|${id}|${verb}`, { name: `${verb} ${path}` })),
        ),
      ),
  },
});
