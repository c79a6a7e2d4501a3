import { expect, it } from 'vitest';
import { compare } from '../../lib/index.ts';
import { valueAt } from '../../lib/model/json.ts';
import { aResource, aState, imported } from './support.ts';

const LISTENER = 'arn:aws:elasticloadbalancing:us-east-1:000000000000:listener/app/a/1/2';
const stage = { rest_api_id: 'api', stage_name: 'live' };
const service = { arn: 'arn:aws:ecs:us-east-1:000000000000:service/a/b', name: 'b', desired_count: 0 };

const declaredFor = async (resources: Record<string, object>) => {
  const state = aState(
    ...Object.entries(resources).map(([type, values]) => aResource(`${type}.it`, { id: 'it', ...values })),
  );
  return Object.values((await imported(state)).resources)[0];
};

it.each<[string, Record<string, object>, unknown]>([
  [
    'CorsConfiguration.CorsRules',
    {
      aws_s3_bucket: { bucket: 'it' },
      aws_s3_bucket_cors_configuration: { bucket: 'it', cors_rule: [{ allowed_methods: ['GET'], max_age_seconds: 0 }] },
    },
    [{ AllowedMethods: ['GET'], MaxAge: 0 }],
  ],
  ['MinimumCompressionSize', { aws_api_gateway_rest_api: { minimum_compression_size: '0' } }, 0],
  ['MinimumCompressionSize', { aws_api_gateway_rest_api: { minimum_compression_size: -1 } }, undefined],
  [
    'MethodSettings',
    {
      aws_api_gateway_stage: stage,
      aws_api_gateway_method_settings: {
        ...{ ...stage, method_path: '*/*' },
        settings: [
          { throttling_burst_limit: 0, throttling_rate_limit: -1, cache_ttl_in_seconds: 0, metrics_enabled: false },
        ],
      },
    },
    [{ ThrottlingBurstLimit: 0, CacheTtlInSeconds: 0, MetricsEnabled: false }],
  ],
  [
    'DefaultRouteSettings.ThrottlingBurstLimit',
    { aws_apigatewayv2_stage: { api_id: 'a', name: 'b', default_route_settings: [{ throttling_burst_limit: 0 }] } },
    undefined,
  ],
  [
    'RoutingConfig.AdditionalVersionWeights',
    { aws_lambda_alias: { function_name: 'f', name: 'a', routing_config: [{ additional_version_weights: { 2: 0 } }] } },
    [{ FunctionVersion: '2', FunctionWeight: 0 }],
  ],
  [
    'DefaultActions',
    {
      aws_lb_listener: {
        arn: LISTENER,
        default_action: [{ type: 'redirect', redirect: [{ query: '', status_code: 'HTTP_301' }] }],
      },
    },
    [{ Type: 'redirect', RedirectConfig: { Query: '', StatusCode: 'HTTP_301' } }],
  ],
  [
    'ScalingConfiguration.AutoPause',
    { aws_rds_cluster: { cluster_identifier: 'it', scaling_configuration: [{ auto_pause: false }] } },
    false,
  ],
  [
    'DeploymentConfiguration.BakeTimeInMinutes',
    { aws_ecs_service: { ...service, deployment_configuration: [{ bake_time_in_minutes: '0' }] } },
    0,
  ],
  ['DesiredCount', { aws_ecs_service: service }, 0],
  ['DesiredCount', { aws_ecs_service: { ...service, scheduling_strategy: 'DAEMON' } }, undefined],
])('tells a value from "not set" in %s', async (path, resources, expected) => {
  expect(valueAt(await declaredFor(resources), path.split('.'))).toEqual(expected);
});

it('takes a CORS rule with no age for one whose age is 0, since a state has 0 for both', () => {
  const withAge = (MaxAge?: number) => ({ CorsConfiguration: { CorsRules: [{ AllowedMethods: ['GET'], MaxAge }] } });
  const paths = (age?: number) =>
    compare('AWS::S3::Bucket', withAge(0), withAge(age)).changes.map(({ path }) => path[0]);
  expect(paths()).not.toContain('CorsConfiguration');
  expect(paths(60)).toContain('CorsConfiguration');
});
