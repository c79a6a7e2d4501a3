import { isIPv4 } from 'node:net';
import { ssmClient } from '../aws/clients.ts';
import { tolerate } from '../aws/errors.ts';
import type { Aws } from '../aws/session.ts';
import { WEBHOOK_PARAMETER, webhookOfRoute } from '../model/control-plane.ts';
import { SECOND_MS } from '../model/duration.ts';

// The URL is a credential. No part of it, and no error that could quote it, leaves this file.

const TIMEOUT_MS = 10 * SECOND_MS;

/** The parameter is read each time, so that a new URL also takes the posts that were failing. */
export async function postToWebhook(aws: Aws, payload: object, route?: string): Promise<void> {
  const Name = route === undefined ? WEBHOOK_PARAMETER : webhookOfRoute(route);
  const asked = (await ssmClient(aws)).getParameter({ Name, WithDecryption: true });
  const url = (await tolerate('ParameterNotFound', asked))?.Parameter?.Value;
  if (url !== undefined) await post(webhookUrl(url, Name), payload, TIMEOUT_MS);
  // The props say that the route has a webhook, so its posts wait for the URL.
  else if (route !== undefined) throw new Error(`there is no parameter ${Name}`);
}

const isLoopback = ({ hostname }: URL): boolean =>
  hostname === 'localhost' || hostname === '[::1]' || (isIPv4(hostname) && hostname.startsWith('127.'));

export function webhookUrl(text: string, parameter: string = WEBHOOK_PARAMETER): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !(url.protocol === 'https:' || (url.protocol === 'http:' && isLoopback(url)))) {
    throw new Error(`${parameter} must hold an https URL, or an http URL on loopback`);
  }
  if (url.username || url.password) throw new Error(`the URL in ${parameter} must hold no user or password`);
  return url;
}

export async function post(url: URL, payload: object, timeoutMs: number): Promise<void> {
  const response = await fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', 'user-agent': 'Setpoint' },
    body: JSON.stringify(payload),
    redirect: 'manual',
    signal: AbortSignal.timeout(timeoutMs),
  }).catch((error: Error) => {
    if (error.name === 'TimeoutError') throw new Error(`the webhook did not answer in ${timeoutMs / SECOND_MS} s`);
    throw new Error(`the webhook could not be reached: ${(error.cause as { code?: string })?.code ?? error.name}`);
  });
  // The status says all that is needed, and a body can be endless.
  await Promise.allSettled([response.body?.cancel()]);
  if (response.ok) return;
  const isRedirect = response.status >= 300 && response.status < 400;
  throw new Error(`the webhook answered ${response.status}${isRedirect ? ', and redirects are not followed' : ''}`);
}
