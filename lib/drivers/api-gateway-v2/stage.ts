import type { ApiGatewayV2 } from '@aws-sdk/client-apigatewayv2';
import { tolerate } from '../../aws/errors.ts';
import { asInput } from '../../aws/inputs.ts';
import type { Block } from '../../catalog/terraform.ts';
import { type Json, type JsonObject, own, type Properties, parseIfJson } from '../../model/json.ts';
import type { PropertyRules } from '../../model/rules.ts';
import { asText, isOn, objectOf, objectsOf } from '../../model/values.ts';
import {
  GONE,
  idFrom,
  idIn,
  inEvery,
  logDestination,
  MOVES_TRAFFIC,
  madeOrFound,
  partsOf,
  TEXT_MAP,
  taggedIn,
} from '../api-gateway/gateway.ts';
import { entry } from '../shared/kind.ts';
import type { Provider } from '../shared/provider.ts';
import { initialTags } from '../shared/tags.ts';
import { each, type Writing } from '../table/facet.ts';
import { table } from '../table/table.ts';
import {
  API_IN_EVENT,
  allApis,
  allItems,
  clearing,
  clearingKeys,
  itsApi,
  keysGone,
  listApis,
  tagsAt,
  V2,
} from './api.ts';

const TYPE = 'AWS::ApiGatewayV2::Stage';

const placeOf = (id: string): { ApiId: string; StageName: string } => partsOf(id, 'ApiId', 'StageName');

/** A throttle has no such value: once it is set it can only be changed, and 0 refuses every request. */
const ALL_OFF = { DataTraceEnabled: false, DetailedMetricsEnabled: false, LoggingLevel: 'OFF' };

const routeSettingsAt = (path: string): PropertyRules =>
  Object.fromEntries(Object.entries(ALL_OFF).map(([name, off]) => [`${path}.${name}`, { default: off }]));

/** It turns off only what is on, since an HTTP API refuses the settings that are for WebSockets. */
function routeSettings(from: Json | undefined, to: Json | undefined): JsonObject {
  const turnedOff = Object.entries(ALL_OFF).filter(([name, off]) => (objectOf(from)[name] ?? off) !== off);
  return { ...Object.fromEntries(turnedOff), ...objectOf(to) };
}

async function writeRouteSettings(gateway: ApiGatewayV2, { id, live, target }: Writing): Promise<void> {
  const [actual, wanted] = [objectOf(live.RouteSettings), objectOf(parseIfJson(target.RouteSettings))];
  // An update is refused while any setting names a route that is gone.
  for (const RouteKey of keysGone(actual, wanted)) await gateway.deleteRouteSettings({ ...placeOf(id), RouteKey });
  const entries = Object.entries(wanted).map(([key, settings]) => [key, routeSettings(own(actual, key), settings)]);
  if (entries.length > 0)
    await gateway.updateStage(asInput({ ...placeOf(id), RouteSettings: Object.fromEntries(entries) }));
}

/** One call, so that a deployment and the variables that go with it take effect together. */
async function writeTraffic(gateway: ApiGatewayV2, { id, live, target, values }: Writing): Promise<void> {
  const { AutoDeploy, DeploymentId, StageVariables } = values;
  await gateway.updateStage(
    asInput({
      ...placeOf(id),
      AutoDeploy,
      DeploymentId: isOn(target.AutoDeploy) ? undefined : DeploymentId,
      StageVariables: StageVariables && clearingKeys(live.StageVariables, parseIfJson(StageVariables)),
    }),
  );
}

function accessLogs({ AccessLogSettings }: Properties): JsonObject | undefined {
  const { DestinationArn, Format } = objectOf(AccessLogSettings);
  return DestinationArn ? { DestinationArn: logDestination(DestinationArn), Format } : undefined;
}

async function find(gateway: ApiGatewayV2, { ApiId, StageName }: Properties): Promise<string> {
  const id = `${asText(ApiId)}|${asText(StageName)}`;
  await gateway.getStage(placeOf(id));
  return id;
}

/** The state has 0 and the empty text for what is not set. */
const terraformRouteSettings = ({ route_settings: all }: Block): Block =>
  Object.fromEntries(
    objectsOf(all).map((settings) => [
      settings.route_key,
      {
        DataTraceEnabled: settings.data_trace_enabled || undefined,
        DetailedMetricsEnabled: settings.detailed_metrics_enabled ?? false,
        LoggingLevel: settings.logging_level || undefined,
        ThrottlingBurstLimit: settings.throttling_burst_limit || undefined,
        ThrottlingRateLimit: settings.throttling_rate_limit || undefined,
      },
    ]),
  );

export const httpStage: Provider = table<ApiGatewayV2>({
  ...V2,
  type: TYPE,
  whenDeleted: { ask: 'a new stage serves traffic at once' },
  createdIn: 'CreatedDate',
  links: itsApi,
  harmless: { always: { Description: 'any value' } },
  events: {
    calls: { CreateDeployment: ['DeploymentId'] },
    idsIn: (event) => [
      ...idIn(event, API_IN_EVENT, 'requestParameters.stageName'),
      ...taggedIn(event, /::\/apis\/([^/]+)\/stages\/([^/]+)$/),
    ],
  },
  terraform: {
    aws_apigatewayv2_stage: {
      type: TYPE,
      id: idFrom('api_id', 'name'),
      fields: {
        StageName: 'name',
        DeploymentId: (stage) => (stage.auto_deploy ? null : stage.deployment_id),
        RouteSettings: terraformRouteSettings,
      },
    },
  },

  describe: async (gateway, { id }) => ({ ...placeOf(id), ...(await gateway.getStage(placeOf(id))) }),
  facets: [
    { properties: each('ApiId StageName') },
    {
      properties: {
        RouteSettings: { shape: { kind: 'map', of: { kind: 'object', definition: 'RouteSettings' } } },
        ...routeSettingsAt('RouteSettings.*'),
      },
      calls: ['UpdateStage', 'DeleteRouteSettings'],
      actions: ['PATCH'],
      write: writeRouteSettings,
    },
    {
      properties: {
        ...each('Description ClientCertificateId DefaultRouteSettings'),
        ...routeSettingsAt('DefaultRouteSettings'),
      },
      calls: ['UpdateStage'],
      actions: ['PATCH'],
      write(gateway, { id, live, values, changed }) {
        const DefaultRouteSettings = changed.has('DefaultRouteSettings')
          ? routeSettings(live.DefaultRouteSettings, values.DefaultRouteSettings)
          : undefined;
        return gateway.updateStage(asInput({ ...placeOf(id), ...clearing(values), DefaultRouteSettings }));
      },
    },
    {
      properties: { AccessLogSettings: {}, 'AccessLogSettings.DestinationArn': { canonical: logDestination } },
      calls: ['UpdateStage', 'DeleteAccessLogSettings'],
      // API Gateway sets up the delivery with its caller's rights.
      actions: [
        ...['PATCH', 'logs:DescribeLogGroups', 'logs:DescribeResourcePolicies', 'logs:PutResourcePolicy'],
        ...['Create', 'Get', 'Update', 'Delete'].map((verb) => `logs:${verb}LogDelivery`),
        'logs:ListLogDeliveries',
      ],
      write(gateway, { id, target }) {
        const AccessLogSettings = accessLogs(target);
        return AccessLogSettings
          ? gateway.updateStage(asInput({ ...placeOf(id), AccessLogSettings }))
          : gateway.deleteAccessLogSettings(placeOf(id));
      },
    },
    {
      properties: {
        AutoDeploy: {
          default: false,
          guarded: true,
          harm: (on) => (isOn(on) ? 'it deploys the API as it is now' : undefined),
        },
        DeploymentId: {
          filled: true,
          // A stage that names no deployment is there to be deployed to.
          volatile: true,
          harm: () => MOVES_TRAFFIC,
          // A stage that deploys by itself is on whichever deployment came last.
          owned: (_declared, _read, { live }) => isOn(live.AutoDeploy),
        },
        StageVariables: {
          ...TEXT_MAP,
          shape: { kind: 'map', of: { kind: 'string' } },
          harm: () => 'stage variables can choose where traffic goes',
        },
      },
      calls: ['UpdateStage'],
      actions: ['PATCH'],
      write: writeTraffic,
    },
    tagsAt((id) => `/apis/${id.replace('|', '/stages/')}`),
  ],

  find: (gateway, { desired }) => find(gateway, desired),
  create: {
    calls: ['CreateStage'],
    actions: ['POST'],
    run(gateway, { desired }) {
      const DeploymentId = isOn(desired.AutoDeploy) ? undefined : desired.DeploymentId;
      const made = gateway.createStage(
        asInput({ ...desired, DeploymentId, AccessLogSettings: accessLogs(desired), Tags: initialTags(desired) }),
      );
      return madeOrFound(
        made.then(({ StageName }) => `${desired.ApiId}|${StageName}`),
        () => tolerate(GONE, find(gateway, desired)),
      );
    },
  },
  delete: { calls: ['DeleteStage'], actions: ['DELETE'], run: (gateway, { id }) => gateway.deleteStage(placeOf(id)) },
  list: {
    run: async (gateway) =>
      inEvery(await listApis(gateway), async (ApiId) =>
        (await allItems((NextToken) => gateway.getStages({ ApiId, NextToken }))).map((stage) =>
          entry(`${ApiId}|${stage.StageName}`, {
            name: stage.StageName,
            created: stage.CreatedDate,
            isDefault: stage.ApiGatewayManaged,
          }),
        ),
      ),
    facts: {
      /** That of its API. */
      async ProtocolType(aws) {
        const apis = await allApis(await V2.client(aws));
        return ({ id }) => apis.find(({ ApiId }) => ApiId === placeOf(id).ApiId)?.ProtocolType;
      },
    },
  },
});
