import type { ApiGatewayV2, Route } from '@aws-sdk/client-apigatewayv2';
import { tolerate } from '../../aws/errors.ts';
import { asInput } from '../../aws/inputs.ts';
import { type Block, hinted } from '../../catalog/terraform.ts';
import type { Properties } from '../../model/json.ts';
import type { PropertyRule } from '../../model/rules.ts';
import { asText, objectsOf, scalarText } from '../../model/values.ts';
import {
  AUTHORIZATION,
  GONE,
  idFrom,
  idIn,
  inEvery,
  MOVES_TRAFFIC,
  madeOrFound,
  partsOf,
} from '../api-gateway/gateway.ts';
import { entry } from '../shared/kind.ts';
import type { Provider } from '../shared/provider.ts';
import { each, type Writing } from '../table/facet.ts';
import { table } from '../table/table.ts';
import { API_IN_EVENT, allItems, clearing, itsApi, keysGone, listApis, V2 } from './api.ts';

const TYPE = 'AWS::ApiGatewayV2::Route';

const placeOf = (id: string): { ApiId: string; RouteId: string } => partsOf(id, 'ApiId', 'RouteId');

/** Cloud Control leaves it out of its reads. Ours always have it, even when it is empty. */
const READ_HERE: PropertyRule = { writeOnly: undefined, unreadWhenAbsent: true };

const allRoutes = (gateway: ApiGatewayV2, ApiId: string): Promise<Route[]> =>
  allItems((NextToken) => gateway.getRoutes({ ApiId, NextToken }));

async function find(gateway: ApiGatewayV2, { ApiId, RouteKey }: Properties): Promise<string | undefined> {
  const found = (await allRoutes(gateway, asText(ApiId))).find((route) => route.RouteKey === RouteKey);
  return found && `${ApiId}|${found.RouteId}`;
}

/** One update, so that the route never has the new type of authorization with the old authorizer. */
async function write(gateway: ApiGatewayV2, { id, live, target, values }: Writing): Promise<void> {
  const isAuthorization = Object.keys(AUTHORIZATION).some((name) => name in values);
  const AuthorizationType = isAuthorization ? target.AuthorizationType : undefined;
  await gateway.updateRoute(asInput({ ...placeOf(id), AuthorizationType, ...clearing(values) }));
  for (const RequestParameterKey of keysGone(live.RequestParameters, target.RequestParameters)) {
    await tolerate(GONE, gateway.deleteRouteRequestParameter({ ...placeOf(id), RequestParameterKey }));
  }
}

const terraformParameters = ({ request_parameter: parameters }: Block): Block =>
  Object.fromEntries(objectsOf(parameters).map((one) => [one.request_parameter_key, { Required: one.required }]));

export const apiRoute: Provider = table<ApiGatewayV2>({
  ...V2,
  type: TYPE,
  whenDeleted: { ask: 'a new route has another id, and may take traffic at once' },
  identify(id, { ApiId }) {
    // Terraform joins the parts with a slash.
    const whole = id.replace('/', '|');
    return whole.includes('|') || !scalarText(ApiId) ? whole : `${ApiId}|${id}`;
  },
  links: itsApi,
  harmless: { always: { OperationName: 'any value' } },
  events: { idsIn: (event) => idIn(event, API_IN_EVENT, ['requestParameters.routeId', 'responseElements.routeId']) },
  terraform: {
    aws_apigatewayv2_route: {
      type: TYPE,
      id: idFrom('api_id', 'id'),
      fields: {
        RequestModels: hinted(
          ({ request_models }) => request_models,
          (models) => ({ request_models: models }),
        ),
        RequestParameters: terraformParameters,
      },
    },
  },

  async describe(gateway, { id }) {
    const { AuthorizerId = '', RequestParameters = {}, ...route } = await gateway.getRoute(placeOf(id));
    return { ...placeOf(id), ...route, AuthorizerId, RequestParameters };
  },
  facets: [
    { properties: { ApiId: {} } },
    {
      properties: {
        ...AUTHORIZATION,
        AuthorizerId: { ...AUTHORIZATION.AuthorizerId, ...READ_HERE },
        ...each('RouteKey Target', { harm: () => MOVES_TRAFFIC }),
        ...each('OperationName ModelSelectionExpression RouteResponseSelectionExpression'),
        RequestModels: { default: {} },
        RequestParameters: { ...READ_HERE, default: {} },
      },
      calls: ['UpdateRoute', 'DeleteRouteRequestParameter'],
      actions: ['PATCH'],
      write,
    },
  ],

  find: (gateway, { desired }) => find(gateway, desired),
  create: {
    calls: ['CreateRoute'],
    actions: ['POST'],
    run(gateway, { desired }) {
      const made = gateway.createRoute(asInput({ ...desired }));
      return madeOrFound(
        made.then(({ RouteId }) => `${desired.ApiId}|${RouteId}`),
        () => find(gateway, desired),
      );
    },
  },
  delete: { calls: ['DeleteRoute'], actions: ['DELETE'], run: (gateway, { id }) => gateway.deleteRoute(placeOf(id)) },
  list: {
    run: async (gateway) =>
      inEvery(await listApis(gateway), async (api) =>
        (await allRoutes(gateway, api)).map(({ RouteId, RouteKey, ApiGatewayManaged }) =>
          entry(`${api}|${RouteId}`, { name: RouteKey, isDefault: ApiGatewayManaged }),
        ),
      ),
  },
});
