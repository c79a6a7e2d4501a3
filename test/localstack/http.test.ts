import { once } from 'node:events';
import { createServer, type IncomingMessage, type RequestOptions, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { Lambda } from '@aws-sdk/client-lambda';
import { S3 } from '@aws-sdk/client-s3';
import { describe, expect, it, onTestFinished } from 'vitest';
import { aFunction, aUser, endpoint, unique } from './support.ts';

/** Always connects to the proxy, whatever host the request names. */
async function send(options: RequestOptions, body?: string) {
  const [response] = (await once(request(endpoint, options).end(body), 'response')) as [IncomingMessage];
  return { status: response.statusCode, body: await text(response) };
}

const signedBy = (key: string, service: string) =>
  `AWS4-HMAC-SHA256 Credential=${key}/20260101/us-east-1/${service}/aws4_request, SignedHeaders=host, Signature=0`;

describe('a function URL', () => {
  it('tells the function who is calling, and refuses calls that are not signed for Lambda', async () => {
    const { name } = await aFunction('return { statusCode: 201, body: JSON.stringify(event) };');
    const { FunctionUrl = '' } = await new Lambda().createFunctionUrlConfig({
      FunctionName: name,
      AuthType: 'AWS_IAM',
    });
    const post = (headers: object) =>
      send(
        {
          method: 'POST',
          path: '/decide?id=7',
          headers: { host: new URL(FunctionUrl).host, 'content-type': 'application/json', ...headers },
        },
        '{"a":1}',
      );

    const { status, body } = await post({ authorization: signedBy('alice', 'lambda') });
    expect(status).toBe(201);
    const iam = { userArn: 'arn:aws:iam::000000000000:user/alice', accountId: '000000000000', accessKey: 'alice' };
    expect(JSON.parse(body)).toMatchObject({
      version: '2.0',
      rawPath: '/decide',
      queryStringParameters: { id: '7' },
      body: '{"a":1}',
      requestContext: { http: { method: 'POST' }, authorizer: { iam } },
    });
    expect(await post({})).toMatchObject({ status: 403 });
    expect(await post({ authorization: signedBy('alice', 's3') })).toMatchObject({ status: 403 });
  });
});

describe('the proxy', () => {
  it('serves S3 Control as an HTTP proxy', async () => {
    const user = aUser();
    const Bucket = unique('bucket');
    await new S3().createBucket({ Bucket });
    const host = `000000000000.${new URL(endpoint).host}`;
    await send(
      {
        method: 'POST',
        path: `http://${host}/v20180820/tags/${encodeURIComponent(`arn:aws:s3:::${Bucket}`)}`,
        headers: { host, authorization: signedBy(user.name, 's3'), 'x-amz-account-id': '000000000000' },
      },
      '<TagResourceRequest><Tags><Tag><Key>Owner</Key><Value>me</Value></Tag></Tags></TagResourceRequest>',
    );
    expect(await new S3().getBucketTagging({ Bucket })).toMatchObject({ TagSet: [{ Key: 'Owner', Value: 'me' }] });
    expect(await user.lastEvent()).toMatchObject({
      eventName: 'TagResource',
      resources: [{ ARN: `arn:aws:s3:::${Bucket}` }],
    });
  });

  it('forwards nothing to another server', async () => {
    let reached = false;
    const other = createServer((_, response) => {
      reached = true;
      response.end();
    });
    await once(other.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void other.close());
    const host = `127.0.0.1:${(other.address() as AddressInfo).port}`;
    await send({ path: `http://${host}/`, headers: { host } });
    expect(await send({ path: `https://${host}/` })).toMatchObject({ status: 403 });
    expect(reached).toBe(false);
  });

  it('does not answer web pages', async () => {
    const fromPage = { method: 'POST', path: '/_setpoint/sequence', headers: { origin: 'http://localhost:3000' } };
    expect(await send(fromPage)).toMatchObject({ status: 403 });
  });
});
