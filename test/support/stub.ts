import { createServer, type IncomingHttpHeaders, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { ANSWERED_HEADER } from '../../localstack/calls/calls.ts';
import { bodyOf } from '../../localstack/protocol/http.ts';
import { endpoint } from './aws.ts';

export interface StubRequest {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: string;
}

export interface StubAnswer {
  status?: number;
  headers?: Record<string, string>;
  body?: string | Uint8Array;
}

/** Answers a call that the emulator lacks, as AWS's API reference describes it. Undefined passes the call on. */
export type Stub = (
  request: StubRequest,
  passOn: () => Promise<StubAnswer & { body: Buffer }>,
) => StubAnswer | undefined | Promise<StubAnswer | undefined>;

/** A loopback server in front of the local cloud. */
export async function startStub(stub: Stub, cloud?: string) {
  const server = createServer(async (incoming, outgoing) => {
    const { method = 'GET', url: path = '/', headers } = incoming;
    const body = await bodyOf(incoming);
    const { hostname, port } = new URL(cloud ?? endpoint());
    const send = (more = {}) =>
      new Promise<StubAnswer & { body: Buffer }>((resolve, reject) => {
        const forwarded = request(
          { hostname, port, path, method, headers: { ...headers, ...more } },
          async (answer) => {
            const { 'content-length': _, 'transfer-encoding': __, ...kept } = answer.headers as Record<string, string>;
            resolve({ status: answer.statusCode, headers: kept, body: await bodyOf(answer) });
          },
        );
        forwarded.on('error', reject).end(body);
      });
    const asked = { method, url: new URL(path, endpoint()), headers, body: body.toString() };
    const own = await stub(asked, () => send());
    // The permission check must see this call too. A unit test has no cloud to tell.
    if (own) await send({ [ANSWERED_HEADER]: String(own.status ?? 200) }).catch(() => {});
    const answer = own ?? (await send());
    outgoing.writeHead(answer.status ?? 200, answer.headers).end(answer.body);
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  return {
    endpoint: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
