import { expect, it } from 'vitest';
import { apiIntegration } from '../../../lib/drivers/api-gateway-v2/integration.ts';
import { importedInSync, ROLE } from '../api-gateway/support.ts';
import { providerContract } from '../contract.ts';
import { deployed } from '../lifecycle.ts';
import { anApi, updating } from './support.ts';

const byHand = updating((gateway, [ApiId, IntegrationId], values) =>
  gateway.updateIntegration({ ApiId, IntegrationId, ...values }),
);

const ResponseParameters = { 500: { ResponseParameters: [{ Destination: 'overwrite:statuscode', Source: '503' }] } };

const aProxy = async () => ({
  ...{ ApiId: await anApi(), Description: 'Orders', IntegrationType: 'HTTP_PROXY', IntegrationMethod: 'ANY' },
  ...{ IntegrationUri: 'https://orders.example', ConnectionType: 'VPC_LINK', ConnectionId: 'link' },
  ...{ PayloadFormatVersion: '1.0', TimeoutInMillis: 5000, TlsConfig: { ServerNameToVerify: 'orders.example' } },
  RequestParameters: { 'overwrite:path': '$request.path' },
  ResponseParameters,
});

providerContract(apiIntegration, {
  unchangeable: { IntegrationSubtype: 'AWS does not let it change' },
  examples: [
    {
      title: 'of an HTTP API',
      desired: aProxy,
      changes: [
        byHand({ Description: 'Other', IntegrationMethod: 'GET', PayloadFormatVersion: '2.0', TimeoutInMillis: 50 }),
        byHand({ TlsConfig: { ServerNameToVerify: 'other.example' }, CredentialsArn: ROLE }),
        byHand({
          RequestParameters: { 'append:header.admin': 'yes' },
          ResponseParameters: { 403: { 'overwrite:statuscode': '200' } },
        }),
        byHand(
          { IntegrationUri: 'https://elsewhere.example', ConnectionType: 'INTERNET', ConnectionId: '' },
          { asks: true },
        ),
      ],
    },
    {
      title: 'of a WebSocket API',
      desired: async () => ({
        ...{ ApiId: await anApi('WEBSOCKET'), IntegrationType: 'MOCK', PassthroughBehavior: 'NEVER' },
        ...{ ContentHandlingStrategy: 'CONVERT_TO_TEXT', TemplateSelectionExpression: '200' },
        RequestTemplates: { 200: '{"statusCode": 200}' },
      }),
      changes: [
        byHand({ PassthroughBehavior: 'WHEN_NO_MATCH', ContentHandlingStrategy: 'CONVERT_TO_BINARY' }),
        byHand({ TemplateSelectionExpression: '500', RequestTemplates: { 200: '{"statusCode": 500}' } }),
        byHand({ IntegrationType: 'HTTP' }, { asks: true }),
      ],
    },
  ],
});

it('is imported from Terraform', async () => {
  const declared = await aProxy();
  const { id } = await deployed(apiIntegration, declared);
  const attributes = {
    ...{ id: id.split('|')[1], api_id: declared.ApiId, integration_type: 'HTTP_PROXY', timeout_milliseconds: 5000 },
    ...{
      integration_uri: declared.IntegrationUri,
      credentials_arn: '',
      passthrough_behavior: '',
      request_templates: {},
    },
    tls_config: [{ server_name_to_verify: 'orders.example' }],
    response_parameters: [{ status_code: '500', mappings: { 'overwrite:statuscode': '503' } }],
  };
  const desired = await importedInSync(apiIntegration, id, [['aws_apigatewayv2_integration', attributes]]);
  expect(desired).toMatchObject({ TimeoutInMillis: 5000, TlsConfig: declared.TlsConfig, ResponseParameters });
});
