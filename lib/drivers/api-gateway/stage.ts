import type { APIGateway, MethodSetting, PatchOperation } from '@aws-sdk/client-api-gateway';
import { tolerate } from '../../aws/errors.ts';
import { asInput } from '../../aws/inputs.ts';
import { type Block, blocks, unless } from '../../catalog/terraform.ts';
import type { Json, JsonObject, Properties } from '../../model/json.ts';
import { orNone } from '../../model/json.ts';
import type { Sides } from '../../model/rules.ts';
import { tagList } from '../../model/tags.ts';
import { ANY_CASE, asText, isOn, objectOf, objectsOf } from '../../model/values.ts';
import { entry } from '../shared/kind.ts';
import type { Provider } from '../shared/provider.ts';
import { initialTags } from '../shared/tags.ts';
import { each, type Writing } from '../table/facet.ts';
import { table } from '../table/table.ts';
import { API_IN_EVENT, itsApi, listApis, REST, tagsAt } from './api.ts';
import {
  GONE,
  idFrom,
  idIn,
  inEvery,
  logDestination,
  MOVES_TRAFFIC,
  madeOrFound,
  only,
  partsOf,
  taggedIn,
} from './gateway.ts';
import { mapPatch, replace, valuePatch } from './patch.ts';

const TYPE = 'AWS::ApiGateway::Stage';

const placeOf = (id: string): { restApiId: string; stageName: string } => partsOf(id, 'restApiId', 'stageName');

const PATHS = {
  DeploymentId: '/deploymentId',
  Description: '/description',
  DocumentationVersion: '/documentationVersion',
  ClientCertificateId: '/clientCertificateId',
  TracingEnabled: '/tracingEnabled',
  CacheClusterEnabled: '/cacheClusterEnabled',
  CacheClusterSize: '/cacheClusterSize',
};

/** Each follows the key of its method setting. */
export const METHOD_PATHS = {
  MetricsEnabled: '/metrics/enabled',
  LoggingLevel: '/logging/loglevel',
  DataTraceEnabled: '/logging/dataTrace',
  ThrottlingBurstLimit: '/throttling/burstLimit',
  ThrottlingRateLimit: '/throttling/rateLimit',
  CachingEnabled: '/caching/enabled',
  CacheTtlInSeconds: '/caching/ttlInSeconds',
  CacheDataEncrypted: '/caching/dataEncrypted',
};

const CANARY_PATHS = {
  DeploymentId: '/canarySettings/deploymentId',
  PercentTraffic: '/canarySettings/percentTraffic',
  UseStageCache: '/canarySettings/useStageCache',
};

/** A key is a path and a verb, such as `~1pets/GET` or `pets/GET`. A template puts a slash before the path. */
function methodsUnder(key: string): JsonObject {
  const cut = key.lastIndexOf('/');
  return { ResourcePath: `/${key.slice(0, cut)}`, HttpMethod: key.slice(cut + 1) };
}

const keyOf = ({ ResourcePath = '/*', HttpMethod = '*' }: JsonObject): string =>
  `${asText(ResourcePath).replace(/^\//, '') || '~1'}/${HttpMethod}`;

const plainPath = (path: Json): string => asText(path).replaceAll('~1', '/').replace(/^\/*/, '/');

const settingFor = (settings: Json | undefined, wanted: JsonObject): JsonObject | undefined =>
  objectsOf(settings).find((other) => plainPath(keyOf(other)) === plainPath(keyOf(wanted)));

const settingsIn = (byKey: Record<string, MethodSetting> = {}): object[] | undefined =>
  orNone(Object.entries(byKey).map(([key, setting]) => ({ ...setting, ...methodsUnder(key) })));

function methodSettingsPatch({ live, target, previous }: Writing): PatchOperation[] {
  const removal = (setting: JsonObject): PatchOperation => ({ op: 'remove', path: `/${keyOf(setting)}` });
  const gone = objectsOf(live.MethodSettings).filter((actual) => !settingFor(target.MethodSettings, actual));
  const edits = objectsOf(target.MethodSettings).flatMap((wanted) => {
    const actual = settingFor(live.MethodSettings, wanted);
    // A single value cannot be removed, so a setting that a bundle has dropped one from is built anew in the same call.
    const before = settingFor(previous?.MethodSettings, wanted) ?? {};
    const isRebuilt = actual && Object.keys(METHOD_PATHS).some((name) => name in before && !(name in wanted));
    const values = valuePatch(METHOD_PATHS, (!isRebuilt && actual) || {}, { DataTraceEnabled: false, ...wanted });
    const key = keyOf(actual ?? wanted);
    return [...(isRebuilt ? [removal(actual)] : []), ...values.map((one) => ({ ...one, path: `/${key}${one.path}` }))];
  });
  return [...gone.map(removal), ...edits];
}

function canaryPatch(from: JsonObject, to: Json | undefined): PatchOperation[] {
  if (to === undefined) return [{ op: 'remove', path: '/canarySettings' }];
  const { StageVariableOverrides: overrides, ...settings } = objectOf(to);
  return [
    ...valuePatch(CANARY_PATHS, from, { PercentTraffic: 0, UseStageCache: false, ...settings }),
    ...mapPatch('/canarySettings/stageVariableOverrides', from.StageVariableOverrides, overrides, 'replace'),
  ];
}

function accessLogPatch({ DestinationArn, Format }: JsonObject): PatchOperation[] {
  if (!DestinationArn) return [{ op: 'remove', path: '/accessLogSettings' }];
  return [
    replace('/accessLogSettings/destinationArn', logDestination(DestinationArn)),
    replace('/accessLogSettings/format', Format),
  ];
}

/** One call, so that a deployment and the variables that go with it take effect together. */
async function write(gateway: APIGateway, at: Writing): Promise<void> {
  const { id, live, target, values, changed } = at;
  // A cache that is off has no size to differ.
  const size = isOn(values.CacheClusterEnabled) ? only(target, ['CacheClusterSize']) : {};
  const patchOperations = [
    ...valuePatch(PATHS, live, { ...size, ...values }),
    ...mapPatch('/variables', live.Variables, target.Variables, 'replace'),
    ...(changed.has('AccessLogSetting') ? accessLogPatch(objectOf(target.AccessLogSetting)) : []),
    ...(changed.has('CanarySetting') ? canaryPatch(objectOf(live.CanarySetting), target.CanarySetting) : []),
    ...(changed.has('MethodSettings') ? methodSettingsPatch(at) : []),
  ];
  if (patchOperations.length > 0) await gateway.updateStage({ ...placeOf(id), patchOperations });
}

function adjust({ desired, live }: Sides): Sides {
  const { CacheClusterSize, ...others } = live;
  // One that sets no value leaves nothing to read.
  const bare = objectsOf(desired.MethodSettings).filter(
    (setting) =>
      !Object.keys(METHOD_PATHS).some((name) => name in setting) && !settingFor(live.MethodSettings, setting),
  );
  return {
    desired,
    live: {
      ...others,
      // The size of a cache that is off says nothing.
      ...(isOn(live.CacheClusterEnabled) && { CacheClusterSize }),
      ...(bare.length > 0 && { MethodSettings: [...objectsOf(live.MethodSettings), ...bare] }),
    },
  };
}

async function find(gateway: APIGateway, { RestApiId, StageName }: Properties): Promise<string> {
  const id = `${asText(RestApiId)}|${asText(StageName)}`;
  await gateway.getStage(placeOf(id));
  return id;
}

const terraformSettings = (block: Block): Block[] =>
  blocks('settings', {
    ThrottlingBurstLimit: unless('throttling_burst_limit', -1),
    ThrottlingRateLimit: unless('throttling_rate_limit', -1),
  })(block).map((settings) => ({ ...settings, ...methodsUnder(asText(block.method_path)) }));

const STAGE_ID = idFrom('rest_api_id', 'stage_name');

export const restStage: Provider = table<APIGateway>({
  ...REST,
  type: TYPE,
  whenDeleted: { ask: 'a new stage serves traffic at once, and has no web ACL' },
  createdIn: 'createdDate',
  adjust,
  links: itsApi,
  harmless: { always: { Description: 'any value', DocumentationVersion: 'any value', TracingEnabled: 'any value' } },
  events: {
    // A deployment that names a stage makes it, or moves it.
    calls: {
      CreateDeployment: [
        'DeploymentId',
        'CanarySetting',
        'Variables',
        'Description',
        'TracingEnabled',
        'CacheClusterEnabled',
        'CacheClusterSize',
      ],
    },
    idsIn: (event) => [
      ...idIn(
        event,
        API_IN_EVENT,
        ['', 'createStageInput.', 'createDeploymentInput.'].map((input) => `requestParameters.${input}stageName`),
      ),
      ...taggedIn(event, /::\/restapis\/([^/]+)\/stages\/([^/]+)$/),
    ],
  },
  terraform: {
    aws_api_gateway_stage: {
      type: TYPE,
      id: STAGE_ID,
      fields: {
        AccessLogSetting: 'access_log_settings',
        CanarySetting: 'canary_settings',
        TracingEnabled: 'xray_tracing_enabled',
      },
    },
    aws_api_gateway_method_settings: { of: TYPE, owner: STAGE_ID, fields: { MethodSettings: terraformSettings } },
  },

  async describe(gateway, { id }) {
    const stage = await gateway.getStage(placeOf(id));
    return {
      ...placeOf(id),
      ...stage,
      AccessLogSetting: stage.accessLogSettings,
      CanarySetting: stage.canarySettings,
      CacheClusterEnabled: stage.cacheClusterEnabled && stage.cacheClusterStatus !== 'DELETE_IN_PROGRESS',
      MethodSettings: settingsIn(stage.methodSettings) ?? null,
      Tags: tagList(stage.tags ?? {}),
    };
  },
  facets: [
    { properties: each('RestApiId StageName') },
    {
      properties: {
        ...each('Description DocumentationVersion ClientCertificateId AccessLogSetting MethodSettings'),
        'AccessLogSetting.DestinationArn': { canonical: logDestination },
        'MethodSettings.ResourcePath': { default: '/*', canonical: plainPath },
        'MethodSettings.HttpMethod': { default: '*' },
        'MethodSettings.LoggingLevel': { ...ANY_CASE, whenAbsent: 'OFF' },
        // It logs whole requests. The other values that a setting leaves out are the account's, or the stage's.
        'MethodSettings.DataTraceEnabled': { default: false },
        TracingEnabled: { default: false },
        DeploymentId: {
          filled: true,
          // A stage that names no deployment is there to be deployed to.
          volatile: true,
          harm: () => MOVES_TRAFFIC,
          // A canary release ends with the stage on the canary's deployment.
          owned: (_declared, _read, { live }) => live.CanarySetting !== undefined,
        },
        Variables: { harm: () => 'stage variables can choose where traffic goes' },
        CanarySetting: { guarded: true, harm: () => MOVES_TRAFFIC },
        'CanarySetting.PercentTraffic': { default: 0 },
        'CanarySetting.UseStageCache': { default: false },
        'CanarySetting.StageVariableOverrides': { default: {} },
        CacheClusterEnabled: {
          default: false,
          harm: (on) => (isOn(on) ? undefined : 'all requests then reach the backend'),
        },
        CacheClusterSize: {
          filled: true,
          movesWith: ['CacheClusterEnabled'],
          unreadWhenAbsent: true,
          harm: () => 'a cache of another size starts empty',
        },
      },
      calls: ['UpdateStage'],
      actions: ['PATCH'],
      write,
    },
    tagsAt((id) => `/restapis/${id.replace('|', '/stages/')}`),
  ],

  find: (gateway, { desired }) => find(gateway, desired),
  create: {
    calls: ['CreateStage'],
    actions: ['POST'],
    run(gateway, { desired }) {
      const { ClientCertificateId: _setLater, ...settings } = only(desired, [
        'RestApiId',
        'StageName',
        'Variables',
        ...Object.keys(PATHS),
      ]);
      const canarySettings = desired.CanarySetting && {
        DeploymentId: desired.DeploymentId,
        ...objectOf(desired.CanarySetting),
      };
      const made = gateway.createStage(asInput({ ...settings, canarySettings, tags: initialTags(desired) }));
      return madeOrFound(
        made.then(({ stageName }) => `${desired.RestApiId}|${stageName}`),
        () => tolerate(GONE, find(gateway, desired)),
      );
    },
  },
  delete: { calls: ['DeleteStage'], actions: ['DELETE'], run: (gateway, { id }) => gateway.deleteStage(placeOf(id)) },
  list: {
    run: async (gateway) =>
      inEvery(await listApis(gateway), async (restApiId) => {
        const { item = [] } = await gateway.getStages({ restApiId });
        return item.map(({ stageName: name, createdDate: created }) =>
          entry(`${restApiId}|${name}`, { name, created }),
        );
      }),
    facts: {
      async WebAclArn(aws) {
        const gateway = await REST.client(aws);
        return async ({ id }) => (await gateway.getStage(placeOf(id))).webAclArn ?? '';
      },
    },
  },
});
