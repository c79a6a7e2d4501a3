import { parseArgs } from 'node:util';
import { messageOf, UserError } from '../lib/model/errors.ts';
import type { Report } from './child.ts';
import { serveCloud } from './cloud.ts';

// The local cloud's background process. With --deploy PROPS it is the short-lived one that runs CDK instead.

const OPTIONS = {
  port: { type: 'string', default: '4566' },
  upstream: { type: 'string' },
  deploy: { type: 'string' },
} as const;

async function serve(port: number, upstream: string | undefined): Promise<void> {
  const cloud = await serveCloud({ port, upstream: upstream ? loopbackPortOf(upstream) : undefined, log: 2 });
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, cloud.stop);
  console.log(`Serving ${cloud.endpoint}`);
  await report({});
  await cloud.ended;
}

async function deploy(props: string): Promise<void> {
  const { runCdk } = await import('./cdk.ts');
  await runCdk(props);
  await report({});
}

function loopbackPortOf(url: string): number {
  const port = /^http:\/\/(?:127\.0\.0\.1|localhost):(\d+)\/?$/.exec(url)?.[1];
  if (!port) throw new UserError(`--upstream must be on loopback, such as http://127.0.0.1:4567, not ${url}.`);
  return Number(port);
}

const report = (message: Report) => new Promise((sent) => (process.send ? process.send(message, sent) : sent(null)));

/** Until the parent says otherwise, we end with it: an interrupted `up` leaves nothing running. */
function followParent(): void {
  const end = () => process.exit(1);
  if (process.send && !process.connected) end();
  process.once('disconnect', end);
  process.once('message', () => process.off('disconnect', end));
}

async function main(): Promise<void> {
  followParent();
  const { values } = parseArgs({ options: OPTIONS });
  await (values.deploy ? deploy(values.deploy) : serve(Number(values.port), values.upstream));
}

main().then(
  () => process.exit(0),
  async (error) => {
    const forUser = error instanceof UserError;
    console.error(forUser ? error.message : error);
    await report({ error: messageOf(error), forUser });
    process.exit(1);
  },
);
