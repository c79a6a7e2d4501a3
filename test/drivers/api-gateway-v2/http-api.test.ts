import { ApiGatewayV2 } from '@aws-sdk/client-apigatewayv2';
import { expect, it } from 'vitest';
import { httpApi } from '../../../lib/drivers/api-gateway-v2/http-api.ts';
import { uniqueName } from '../../support/aws.ts';
import { arnAt, importedInSync, someone } from '../api-gateway/support.ts';
import { providerContract } from '../contract.ts';
import { deployed, differing } from '../lifecycle.ts';
import { updating } from './support.ts';

const byHand = updating((gateway, [ApiId], values) => gateway.updateApi({ ApiId, ...values }));

const CorsConfiguration = { AllowOrigins: ['https://shop.example'], AllowHeaders: ['Content-Type'] };

providerContract(httpApi, {
  unchangeable: { AwaitsBody: 'only a create sets it' },
  examples: [
    {
      title: 'for HTTP',
      desired: () => ({
        ...{ Name: uniqueName('shop'), ProtocolType: 'HTTP', Description: 'Orders', Version: '1', CorsConfiguration },
        ...{ DisableExecuteApiEndpoint: true, IpAddressType: 'dualstack', Tags: { team: 'shop' } },
      }),
      changes: [
        byHand({ Name: 'other', Description: '', Version: '2', DisableExecuteApiEndpoint: false }),
        byHand({ IpAddressType: 'ipv4' }, { asks: true }),
        byHand({ CorsConfiguration: { ...CorsConfiguration, AllowCredentials: true } }),
        {
          differs: 'Tags',
          change: (hand, id) =>
            new ApiGatewayV2(hand).untagResource({ ResourceArn: arnAt(`/apis/${id}`), TagKeys: ['team'] }),
        },
      ],
    },
    {
      title: 'for WebSockets',
      desired: () => ({
        ...{ Name: uniqueName('chat'), ProtocolType: 'WEBSOCKET', RouteSelectionExpression: '$request.body.action' },
        ...{ ApiKeySelectionExpression: '$request.header.x-api-key', DisableSchemaValidation: false },
      }),
      changes: [
        byHand({ RouteSelectionExpression: '$request.body.kind' }, { asks: true }),
        byHand({ ApiKeySelectionExpression: '$context.authorizer.usageIdentifierKey', DisableSchemaValidation: true }),
      ],
    },
  ],
});

it('removes CORS that nobody declared', async () => {
  const api = await deployed(httpApi, { Name: 'shop', ProtocolType: 'HTTP' });
  await new ApiGatewayV2(someone()).updateApi({ ApiId: api.id, CorsConfiguration: { AllowOrigins: ['*'] } });
  expect(await api.heal()).not.toHaveProperty('CorsConfiguration');
});

it('takes header names in any case', () => {
  const read = { ...CorsConfiguration, AllowHeaders: ['content-type'], AllowCredentials: false, MaxAge: 0 };
  expect(differing(httpApi, { CorsConfiguration }, { CorsConfiguration: read })).toEqual([]);
});

it('is deployed and updated from a document, which is not checked', async () => {
  const documentWith = (path: string) => ({
    openapi: '3.0.1',
    info: { title: 'Pets' },
    paths: { [path]: { get: {} } },
  });
  const api = await deployed(httpApi, { Body: documentWith('/cats') });
  const routes = async () =>
    (await new ApiGatewayV2(someone()).getRoutes({ ApiId: api.id })).Items?.map(({ RouteKey }) => RouteKey);
  expect([(await api.read()).Name, await routes()]).toEqual(['Pets', ['GET /cats']]);
  expect(await api.drift()).toEqual({ action: 'none', changes: [], notChecked: ['Body'] });
  await api.rollOut({ Body: documentWith('/dogs') });
  expect(await routes()).toEqual(['GET /dogs']);
});

it('is imported from Terraform', async () => {
  const { id } = await deployed(httpApi, { Name: 'shop', ProtocolType: 'HTTP', CorsConfiguration });
  const cors = {
    allow_origins: ['https://shop.example'],
    allow_headers: ['content-type'],
    allow_credentials: false,
    max_age: 0,
  };
  const attributes = {
    ...{
      id,
      name: 'shop',
      protocol_type: 'HTTP',
      cors_configuration: [cors],
      description: '',
      version: '',
      body: null,
    },
    ...{
      route_selection_expression: '$request.method $request.path',
      api_key_selection_expression: '$request.header.x-api-key',
    },
  };
  const desired = await importedInSync(httpApi, id, [['aws_apigatewayv2_api', attributes]]);
  expect(desired).toMatchObject({ Name: 'shop', CorsConfiguration: { AllowOrigins: cors.allow_origins } });
});
