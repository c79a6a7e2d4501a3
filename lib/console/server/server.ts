import { once } from 'node:events';
import { createServer, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { visible } from '../../compliance/reading.ts';
import type { ControlPlane } from '../../control-plane/client.ts';
import { messageOf, UserError } from '../../model/errors.ts';
import { own, parseIfJson } from '../../model/json.ts';
import { masked } from '../../model/secrets.ts';
import { Mirror } from '../mirror/mirror.ts';
import { frameOf, VIEWS, type View } from '../views/index.ts';
import { NotFound } from '../views/query.ts';
import { Access } from './access.ts';
import { ACTIONS } from './actions.ts';
import { type Document, loadDocuments } from './document.ts';

const MAX_BODY_BYTES = 16_384;

const ALWAYS = {
  'cache-control': 'no-store',
  'content-security-policy': "default-src 'none'; frame-ancestors 'none'",
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
};

interface Reply {
  status: number;
  headers: OutgoingHttpHeaders;
  body: string;
}

/** All data leaves through here, so no view can let out a secret's digest, or text that reorders what follows it. */
const json = (status: number, value: object, headers: OutgoingHttpHeaders = {}): Reply => ({
  status,
  headers: { 'content-type': 'application/json', ...headers },
  body: JSON.stringify(masked(value), (_, member) => (typeof member === 'string' ? visible(member) : member)),
});

const html = (status: number, document: Document): Reply => ({
  status,
  headers: { 'content-type': 'text/html; charset=utf-8', 'content-security-policy': document.policy },
  body: document.html,
});

const failure = (error: unknown): Reply =>
  json(error instanceof NotFound ? 404 : error instanceof UserError ? 409 : 502, { error: messageOf(error) });

export interface ConsoleOptions {
  /** Left out, any that is free. */
  port?: number;
  /** The ARN of the credentials in use. */
  caller: string;
  /** The folder or the main template that patches are made against. It is only read. */
  source?: string;
  /** A link has been used, and this is the next. */
  onSignIn?(link: string): void;
}

export interface RunningConsole {
  link: string;
  close(): void;
}

export async function serveConsole(
  plane: ControlPlane,
  { port = 0, caller, source, onSignIn }: ConsoleOptions,
): Promise<RunningConsole> {
  const { page, refusal } = loadDocuments();
  const mirror = new Mirror(plane);
  const server = createServer().listen(port, '127.0.0.1');
  await once(server, 'listening').catch((error: NodeJS.ErrnoException) => {
    const cause = error.code === 'EADDRINUSE' ? 'it is in use' : error.message;
    throw new UserError(`The console cannot listen on port ${port}: ${cause}. Give another --port, or none.`);
  });
  const access = new Access((server.address() as AddressInfo).port);

  async function answer(request: IncomingMessage): Promise<Reply> {
    const { method, headers, url = '' } = request;
    if (!access.isLocal(headers)) return json(403, { error: 'The console answers only its own page, on loopback.' });
    const [path = '', search] = url.split(/\?(.*)/s);
    const query = new URLSearchParams(search);
    if (method === 'GET' && path === '/') {
      return access.mayLoadPage(headers, query.get('token')) ? html(200, page) : html(401, refusal);
    }
    const session = method === 'POST' && path === '/api/session' && access.exchange(headers);
    if (session) {
      onSignIn?.(access.link);
      return json(200, { key: session.key }, { 'set-cookie': session.cookie });
    }
    if (!access.mayCall(headers)) return json(401, { error: 'This browser is not signed in.' });

    const name = path.match(/^\/api\/(\w+)$/)?.[1] ?? '';
    const view = method === 'GET' && own<View>(VIEWS, name);
    if (view) {
      const [shown, frame] = await Promise.all([
        view(mirror, Object.fromEntries(query), source),
        frameOf(mirror, caller),
      ]);
      return json(200, { frame, view: shown });
    }
    const action = method === 'POST' && own(ACTIONS, name);
    if (!action) throw new NotFound(`The console has no ${method} ${path}.`);
    if (!(Number(headers['content-length']) <= MAX_BODY_BYTES)) {
      return json(413, { error: `An action needs a Content-Length of at most ${MAX_BODY_BYTES}.` });
    }
    return json(200, { said: await action(mirror, parseIfJson(await text(request))) });
  }

  server.on('request', async (request, response) => {
    const { status, headers, body } = await answer(request).catch(failure);
    response.writeHead(status, { ...ALWAYS, ...headers }).end(body);
  });
  return { link: access.link, close: () => server.close().closeAllConnections() };
}
