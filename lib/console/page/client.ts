import type { Actions, Answer, Views } from '../api.ts';

/** Unlike a cookie, storage belongs to one port. */
const KEY = 'setpoint-key';

/** A read that hangs must not pass for a quiet night. An action waits as long as the server does. */
const READ_TIMEOUT_MS = 15_000;

const SIGNED_OUT = 'This browser is not signed in. Open the newest link that "setpoint console" has printed.';

export class Failure extends Error {
  constructor(
    message: string,
    readonly status?: number,
  ) {
    super(message);
  }
}

async function call<Output>(path: string, init: RequestInit, bearer = localStorage.getItem(KEY)): Promise<Output> {
  const response = await fetch(`/api/${path}`, { ...init, headers: { authorization: `Bearer ${bearer}` } }).catch(
    (error: Error) => {
      const isSlow = error.name === 'TimeoutError';
      throw new Failure(
        isSlow ? 'AWS has not answered in time.' : 'There is no answer from "setpoint console". Is it still running?',
      );
    },
  );
  const body = await response.json();
  if (!response.ok) throw new Failure(response.status === 401 ? SIGNED_OUT : body.error, response.status);
  return body;
}

/** Trades the link's token for a key, and takes it out of the address, which is then safe to share. */
export async function signIn(): Promise<void> {
  const token = new URLSearchParams(location.search).get('token');
  if (!token) return;
  history.replaceState(null, '', `/${location.hash}`);
  // A spent link does no harm in a browser that has the key. In any other, the first read says what to do.
  const session = await call<{ key: string }>('session', { method: 'POST' }, token).catch(() => undefined);
  if (session) localStorage.setItem(KEY, session.key);
}

export const read = <Name extends keyof Views>(name: Name, search: string): Promise<Answer<Views[Name]>> =>
  call(`${name}?${search}`, { signal: AbortSignal.timeout(READ_TIMEOUT_MS) });

export const act = <Name extends keyof Actions>(name: Name, input: Actions[Name]): Promise<{ said: string }> =>
  call(name, { method: 'POST', body: JSON.stringify(input) });
