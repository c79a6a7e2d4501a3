import { APIGateway } from '@aws-sdk/client-api-gateway';
import { expect, it } from 'vitest';
import { restStage } from '../../../lib/drivers/api-gateway/stage.ts';
import { compare } from '../../../lib/index.ts';
import { providerContract } from '../contract.ts';
import { deployed, differing } from '../lifecycle.ts';
import { anApi, arnAt, importedInSync, LOG_GROUP, patching } from './support.ts';

const byHand = patching((gateway, [restApiId, stageName], patchOperations) =>
  gateway.updateStage({ restApiId, stageName, patchOperations }),
);

const EVERY_METHOD = { ResourcePath: '/*', HttpMethod: '*', ThrottlingRateLimit: 100, LoggingLevel: 'ERROR' };

async function aStage(more = {}) {
  const { restApiId, deploy } = await anApi();
  return { RestApiId: restApiId, StageName: 'prod', DeploymentId: await deploy(), ...more };
}

providerContract(restStage, {
  alwaysDeclared: { DeploymentId: 'a stage that names no deployment is there to be deployed to' },
  examples: [
    {
      desired: () =>
        aStage({
          Description: 'Live',
          DocumentationVersion: '1',
          ClientCertificateId: 'cert',
          TracingEnabled: true,
          CacheClusterEnabled: true,
          CacheClusterSize: '0.5',
          Variables: { alias: 'live' },
          AccessLogSetting: { DestinationArn: `${LOG_GROUP}:*`, Format: '$context.requestId' },
          MethodSettings: [EVERY_METHOD, { ResourcePath: '/~1orders~1{id}', HttpMethod: 'GET', CachingEnabled: true }],
          Tags: [{ Key: 'team', Value: 'shop' }],
        }),
      changes: [
        byHand(
          ['Description', 'DocumentationVersion', 'ClientCertificateId', 'TracingEnabled'],
          [
            'replace /description',
            'replace /documentationVersion 2',
            'replace /clientCertificateId',
            'replace /tracingEnabled false',
          ],
        ),
        byHand('AccessLogSetting', 'remove /accessLogSettings'),
        byHand('MethodSettings', [
          'replace /*/*/logging/dataTrace true',
          'remove /~1orders~1{id}/GET',
          'replace /~1admin/POST/throttling/rateLimit 5',
        ]),
        byHand('MethodSettings', 'replace /~1orders~1{id}/GET/throttling/rateLimit 1', { undeclared: true }),
        byHand('CacheClusterEnabled', 'replace /cacheClusterEnabled false'),
        byHand('CacheClusterSize', 'replace /cacheClusterSize 1.6', { asks: true }),
        byHand('Variables', ['replace /variables/alias beta', 'replace /variables/debug on'], { asks: true }),
        byHand('CanarySetting', 'replace /canarySettings/percentTraffic 50', { asks: true }),
        {
          differs: 'DeploymentId',
          asks: true,
          change: (hand, id) =>
            new APIGateway(hand).createDeployment({ restApiId: id.split('|')[0], stageName: 'prod' }),
        },
        {
          differs: 'Tags',
          change: (hand, id) =>
            new APIGateway(hand).untagResource({
              resourceArn: arnAt(`/restapis/${id.replace('|', '/stages/')}`),
              tagKeys: ['team'],
            }),
        },
      ],
    },
  ],
});

it('leaves the deployment to a canary, until a bundle names another', async () => {
  const { restApiId, deploy } = await anApi();
  const CanarySetting = { PercentTraffic: 10 };
  const stage = await deployed(restStage, {
    RestApiId: restApiId,
    StageName: 'prod',
    DeploymentId: await deploy(),
    CanarySetting,
  });
  const promoted = await deploy('prod');
  expect(await stage.drift()).toEqual({ action: 'none', changes: [], notChecked: ['DeploymentId'] });
  expect(await stage.rollOut({ CanarySetting: { PercentTraffic: 20 } })).toMatchObject({
    DeploymentId: promoted,
    CanarySetting: { PercentTraffic: 20 },
  });
  const DeploymentId = await deploy();
  expect(await stage.rollOut({ DeploymentId })).toMatchObject({ DeploymentId });
});

it('resets a value that a bundle drops from a method setting', async () => {
  const stage = await deployed(restStage, await aStage({ MethodSettings: [EVERY_METHOD] }));
  const live = await stage.rollOut({ MethodSettings: [{ ...EVERY_METHOD, LoggingLevel: undefined }] });
  expect(live.MethodSettings).toMatchObject([{ ThrottlingRateLimit: 100, LoggingLevel: 'OFF' }]);
});

it.each([
  ['/~1pets~1{id}', '/pets/{id}', []],
  ['/', '/~1', []],
  ['/~1pets', '/*', ['MethodSettings']],
])('compares the path %s with %s', (declared, read, differs) => {
  const at = (ResourcePath: string) => ({
    MethodSettings: [{ ResourcePath, HttpMethod: 'GET', MetricsEnabled: true }],
  });
  expect(differing(restStage, at(declared), at(read))).toEqual(differs);
});

it('does not check the size of a cache that is off', () => {
  expect(compare(restStage, { CacheClusterSize: '0.5' }, { CacheClusterSize: '1.6' }).notChecked).toEqual([
    'CacheClusterSize',
  ]);
});

it("has an id that no other API's `prod` has", () => {
  expect(['prod', 'a1|prod'].map((id) => restStage.identify?.(id, { RestApiId: 'a1', StageName: 'prod' }))).toEqual([
    'a1|prod',
    'a1|prod',
  ]);
});

it('is imported from Terraform, with its method settings', async () => {
  const AccessLogSetting = { DestinationArn: LOG_GROUP, Format: '$context.requestId' };
  const declared = await aStage({ TracingEnabled: true, AccessLogSetting, MethodSettings: [EVERY_METHOD] });
  const { id } = await deployed(restStage, declared);
  const place = { id: 'ags-1', rest_api_id: declared.RestApiId, stage_name: 'prod' };
  const stage = {
    ...{ deployment_id: declared.DeploymentId, xray_tracing_enabled: true, cache_cluster_size: '', variables: {} },
    ...{ access_log_settings: [{ destination_arn: LOG_GROUP, format: '$context.requestId' }], canary_settings: [] },
  };
  const settings = [
    { logging_level: 'ERROR', throttling_rate_limit: 100, throttling_burst_limit: -1, metrics_enabled: false },
  ];
  const desired = await importedInSync(restStage, id, [
    ['aws_api_gateway_stage', { ...place, ...stage }],
    ['aws_api_gateway_method_settings', { ...place, method_path: '*/*', settings }],
  ]);
  expect(desired).toMatchObject({
    TracingEnabled: true,
    AccessLogSetting,
    MethodSettings: [{ ThrottlingRateLimit: 100 }],
  });
});
