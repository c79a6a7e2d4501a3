import { ApiGatewayV2 } from '@aws-sdk/client-apigatewayv2';
import { expect, it } from 'vitest';
import { httpStage } from '../../../lib/drivers/api-gateway-v2/stage.ts';
import { affectedResources, compare } from '../../../lib/index.ts';
import { arnAt, importedInSync, LOG_GROUP } from '../api-gateway/support.ts';
import { providerContract } from '../contract.ts';
import { eventOf } from '../fixtures.ts';
import { deployed } from '../lifecycle.ts';
import { anApi, updating } from './support.ts';

const byHand = updating((gateway, [ApiId, StageName], values) => gateway.updateStage({ ApiId, StageName, ...values }));

const RouteSettings = { 'GET /orders': { ThrottlingRateLimit: 5 } };

const aStage = async (more = {}) => ({
  ...{ ApiId: await anApi(), StageName: '$default', Description: 'Live', ClientCertificateId: 'cert', RouteSettings },
  AccessLogSettings: { DestinationArn: `${LOG_GROUP}:*`, Format: '$context.requestId' },
  DefaultRouteSettings: { ThrottlingBurstLimit: 50 },
  StageVariables: { alias: 'live' },
  Tags: { team: 'shop' },
  ...more,
});

providerContract(httpStage, {
  alwaysDeclared: { DeploymentId: 'a stage that names no deployment is there to be deployed to' },
  unchangeable: { AccessPolicyId: 'it is in the schema, but in no call or answer of API Gateway' },
  examples: [
    {
      desired: () => aStage({ DeploymentId: 'first' }),
      changes: [
        byHand({ Description: '', ClientCertificateId: 'other' }),
        byHand({ DefaultRouteSettings: { ThrottlingBurstLimit: 50, DetailedMetricsEnabled: true } }),
        byHand({
          RouteSettings: { 'GET /orders': { ThrottlingRateLimit: 0 }, 'ANY /{proxy+}': { ThrottlingRateLimit: 1 } },
        }),
        byHand({ StageVariables: { alias: 'beta', debug: 'on' } }, { asks: true }),
        byHand({ DeploymentId: 'second' }, { asks: true }),
        byHand({ AutoDeploy: true }),
        {
          differs: 'AccessLogSettings',
          change: (hand, id) =>
            new ApiGatewayV2(hand).deleteAccessLogSettings({ ApiId: id.split('|')[0], StageName: '$default' }),
        },
        {
          differs: 'Tags',
          change: (hand, id) =>
            new ApiGatewayV2(hand).untagResource({
              ResourceArn: arnAt(`/apis/${id.replace('|', '/stages/')}`),
              TagKeys: ['team'],
            }),
        },
      ],
    },
  ],
});

it('leaves the deployment to a stage that deploys by itself, and asks before it makes one do so', () => {
  const desired = { AutoDeploy: true, DeploymentId: 'first' };
  expect(compare(httpStage, desired, { ...desired, DeploymentId: 'second' })).toEqual({
    action: 'none',
    changes: [],
    notChecked: ['DeploymentId'],
  });
  expect(compare(httpStage, desired, { ...desired, AutoDeploy: false }).changes).toMatchObject([
    { harm: expect.any(String) },
  ]);
});

it.each([
  ['UpdateStage', { apiId: 'a1', stageName: '%24default' }],
  ['TagResource', { 'resource-arn': encodeURIComponent(arnAt('/apis/a1/stages/$default')) }],
])('hears of %s with a name that is still encoded', (call, parameters) => {
  expect(affectedResources(eventOf('apigateway', call, parameters))).toEqual([
    { type: httpStage.type, id: 'a1|$default' },
  ]);
});

it('is imported from Terraform', async () => {
  const declared = await aStage({ AutoDeploy: true });
  const { id } = await deployed(httpStage, declared);
  const unset = {
    data_trace_enabled: false,
    detailed_metrics_enabled: false,
    logging_level: '',
    throttling_burst_limit: 0,
    throttling_rate_limit: 0,
  };
  const attributes = {
    ...{ id: '$default', name: '$default', api_id: declared.ApiId, auto_deploy: true, deployment_id: 'latest' },
    access_log_settings: [{ destination_arn: LOG_GROUP, format: '$context.requestId' }],
    default_route_settings: [{ ...unset, throttling_burst_limit: 50 }],
    route_settings: [{ ...unset, route_key: 'GET /orders', throttling_rate_limit: 5 }],
    stage_variables: { alias: 'live' },
  };
  const desired = await importedInSync(httpStage, id, [['aws_apigatewayv2_stage', attributes]]);
  expect(desired).toMatchObject({ RouteSettings, DefaultRouteSettings: declared.DefaultRouteSettings });
  expect(desired).not.toHaveProperty('DeploymentId');
});
