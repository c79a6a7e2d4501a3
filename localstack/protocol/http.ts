import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';

export interface HttpRequest {
  method: string;
  /** Path and query, as sent. */
  url: string;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

export interface HttpReply {
  status: number;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

/** Node's own `buffer` goes by way of a Blob, which takes longer than most calls do. */
export const bodyOf = (message: IncomingMessage): Promise<Buffer> =>
  new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    message.on('data', (chunk) => chunks.push(chunk)).on('error', reject);
    message.on('end', () => resolve(Buffer.concat(chunks)));
  });

export const replyOf = (status: number, type: string, body: string | Uint8Array, headers = {}): HttpReply => ({
  status,
  headers: { 'content-type': type, ...headers },
  body: Buffer.from(body),
});

export const jsonReply = (status: number, value: unknown): HttpReply =>
  replyOf(status, 'application/json', JSON.stringify(value ?? null));

export function partsOf({ url }: HttpRequest): { path: string; query: URLSearchParams } {
  const [path = '/', ...query] = url.split('?');
  return { path, query: new URLSearchParams(query.join('?')) };
}

export const headerOf = ({ headers }: HttpRequest | HttpReply, name: string): string =>
  String(headers[name.toLowerCase()] ?? '');
