import { APIGateway } from '@aws-sdk/client-api-gateway';
import { S3 } from '@aws-sdk/client-s3';
import { describe, expect, it } from 'vitest';
import { restApi } from '../../../lib/drivers/api-gateway/rest-api.ts';
import { grantsFor } from '../../../lib/drivers/grants.ts';
import { firstClassProviders } from '../../../lib/drivers/index.ts';
import { compare } from '../../../lib/index.ts';
import { ACCOUNT, awsAs, REGION, uniqueName } from '../../support/aws.ts';
import { providerContract } from '../contract.ts';
import { converged, deployed, differing } from '../lifecycle.ts';
import { arnAt, importedInSync, patching, someone } from './support.ts';

const policyOn = (Resource: string) => ({
  Version: '2012-10-17',
  Statement: [{ Effect: 'Allow', Principal: '*', Action: 'execute-api:Invoke', Resource }],
});

const byHand = patching((gateway, [restApiId], patchOperations) =>
  gateway.updateRestApi({ restApiId, patchOperations }),
);

providerContract(restApi, {
  unchangeable: { AwaitsBody: 'only a create sets it' },
  examples: [
    {
      desired: () => ({
        Name: uniqueName('shop'),
        Description: 'Orders',
        Version: '1',
        ApiKeySourceType: 'HEADER',
        BinaryMediaTypes: ['image~1png', '*/*'],
        DisableExecuteApiEndpoint: true,
        MinimumCompressionSize: '0',
        SecurityPolicy: 'SecurityPolicy_TLS13_1_3_2025_09',
        EndpointAccessMode: 'STRICT',
        EndpointConfiguration: { Types: ['PRIVATE'], VpcEndpointIds: ['vpce-1'] },
        Policy: policyOn('execute-api:/prod/*'),
        Tags: [{ Key: 'team', Value: 'shop' }],
      }),
      changes: [
        byHand(
          ['Name', 'Description', 'Version'],
          ['replace /name other', 'replace /description', 'replace /version 2'],
        ),
        byHand(
          ['ApiKeySourceType', 'MinimumCompressionSize'],
          ['replace /apiKeySource AUTHORIZER', 'replace /minimumCompressionSize'],
        ),
        byHand('BinaryMediaTypes', ['remove /binaryMediaTypes/image~1png', 'add /binaryMediaTypes/image~1gif']),
        byHand('DisableExecuteApiEndpoint', 'replace /disableExecuteApiEndpoint false'),
        byHand(
          ['SecurityPolicy', 'EndpointAccessMode'],
          ['replace /securityPolicy TLS_1_2', 'replace /endpointAccessMode'],
        ),
        byHand('Policy', `replace /policy ${JSON.stringify(policyOn('execute-api:/*'))}`),
        byHand(
          'EndpointConfiguration',
          [
            'remove /endpointConfiguration/vpcEndpointIds vpce-1',
            'replace /endpointConfiguration/types/PRIVATE REGIONAL',
          ],
          { asks: true },
        ),
        {
          differs: 'Tags',
          change: (hand, id) =>
            new APIGateway(hand).untagResource({ resourceArn: arnAt(`/restapis/${id}`), tagKeys: ['team'] }),
        },
      ],
    },
  ],
});

it("takes `execute-api:/` for the API's own ARN, and for no other account's", async () => {
  const desired = { Name: 'shop', Policy: policyOn('execute-api:/*') };
  const api = await deployed(restApi, desired);
  const live = await api.read();
  expect(live.Policy).toEqual(policyOn(`arn:aws:execute-api:${REGION}:${ACCOUNT}:${api.id}/*`));
  const Policy = policyOn(`arn:aws:execute-api:${REGION}:999999999999:${api.id}/*`);
  expect(differing(restApi, desired, { ...live, Policy })).toEqual(['Policy']);
});

describe('an API that a document defines', () => {
  const documentWith = (path: string) => ({
    openapi: '3.0.1',
    info: { title: 'Pets' },
    paths: { [path]: { get: {} } },
  });
  const pathsOf = async (restApiId: string) =>
    (await new APIGateway(someone()).getResources({ restApiId })).items?.map(({ path }) => path);

  it('is deployed and updated under its declared name, and its document is not checked', async () => {
    const api = await deployed(restApi, { Name: 'shop', Body: documentWith('/cats') });
    expect(await pathsOf(api.id)).toEqual(['/', '/cats']);
    expect(await api.drift()).toEqual({ action: 'none', changes: [], notChecked: ['Body'] });
    expect(await api.rollOut({ Body: documentWith('/dogs') })).toMatchObject({ Name: 'shop' });
    expect(await pathsOf(api.id)).toEqual(['/', '/dogs']);
  });

  it('gets its document from S3, even after a crash that follows the create', async () => {
    // Not one of Setpoint's roles as installed: those read only a bundle's assets, unless a bucket's policy lets them.
    const [s3, Bucket, aws] = [new S3(someone()), uniqueName('specs'), awsAs(uniqueName('asset-reader'))];
    await s3.createBucket({ Bucket });
    await s3.putObject({ Bucket, Key: 'api.json', Body: JSON.stringify(documentWith('/cats')) });
    const desired = { BodyS3Location: { Bucket, Key: 'api.json' } };
    await restApi.create?.(aws, desired, Bucket);

    const id = (await restApi.find(aws, desired, Bucket)) as string;
    const live = await converged(restApi, aws, { id, desired });
    expect([live.Name, await pathsOf(id)]).toEqual(['Pets', ['/', '/cats']]);
    expect(compare(restApi, desired, live).notChecked).toEqual(['BodyS3Location']);
  });

  it('has an undeclared policy only if the document gives none', () => {
    const [Body, Policy] = [documentWith('/cats'), policyOn('*')];
    expect(differing(restApi, { Body }, { Policy })).toEqual(['Policy']);
    expect(differing(restApi, { Body: { ...Body, 'x-amazon-apigateway-policy': Policy } }, { Policy })).toEqual([]);
  });
});

it('gives a heal-only install neither verb that makes or deletes an API', () => {
  const tables = firstClassProviders.map(({ actions }) => actions);
  const granted = grantsFor(tables, 'change').flatMap(({ actions }) => actions);
  expect(granted.filter((action) => /^apigateway:[A-Z]+$/.test(action))).toEqual([
    'apigateway:PATCH',
    'apigateway:PUT',
  ]);
});

it('is imported from Terraform, with the policy that a resource of its own sets', async () => {
  const Policy = policyOn('execute-api:/*');
  const { id } = await deployed(restApi, { Name: 'shop', Policy, EndpointConfiguration: { Types: ['REGIONAL'] } });
  const api = {
    ...{ id, name: 'shop', description: '', api_key_source: 'HEADER', binary_media_types: [], body: 'openapi: 3.0.1' },
    ...{ disable_execute_api_endpoint: false, minimum_compression_size: '-1', policy: '' },
    endpoint_configuration: [{ types: ['REGIONAL'], vpc_endpoint_ids: [] }],
  };
  const desired = await importedInSync(restApi, id, [
    ['aws_api_gateway_rest_api', api],
    ['aws_api_gateway_rest_api_policy', { id, rest_api_id: id, policy: JSON.stringify(Policy) }],
  ]);
  expect(desired).toMatchObject({ Name: 'shop', Policy, EndpointConfiguration: { Types: ['REGIONAL'] } });
});
