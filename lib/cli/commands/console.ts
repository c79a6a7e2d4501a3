import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { stsClient } from '../../aws/clients.ts';
import { serveConsole } from '../../console/server/server.ts';
import type { ControlPlane } from '../../control-plane/client.ts';
import { addressOf } from '../../model/address.ts';
import { episodeOf } from '../../model/alert.ts';
import { UserError } from '../../model/errors.ts';
import { type CommonOptions, type Result, say } from '../output.ts';
import { controlPlane, oneStack, stackOrResource } from '../stacks.ts';
import { Unresolved } from '../unresolved.ts';

const LAST_PORT = 65_535;

const ALERT_ID = /^a[0-9a-f]{8}(-\d+)?$/;

/** The part of a link that leads to the findings, an alert, a rollout, a stack or a resource. */
export async function placeOf(plane: ControlPlane, name: string | undefined): Promise<string> {
  if (name === undefined) return '';
  if (name === 'compliance') return '#/compliance';
  if (/^\w[\w-]{0,99}$/.test(name)) {
    const [alert, rollout] = await Promise.all([plane.ledger.alert(episodeOf(name)), plane.ledger.rollout(name)]);
    if (alert) return `#/alerts/${name}`;
    if (rollout) return `#/rollouts/${name}`;
  }
  const { stack, record } = await stackOrResource(plane, name).catch((error) => {
    if (!(error instanceof Unresolved) || error.kind !== 'unknown') throw error;
    if (ALERT_ID.test(name)) throw new UserError(`There is no alert ${name}.`);
    if (/^[0-9a-f-]{24,36}$/.test(name)) throw new UserError(`No rollout or resource has the id ${name}.`);
    throw error;
  });
  return `#/stacks/${record ? addressOf(record.stack, record.logicalId) : (await oneStack(plane, stack)).stack}`;
}

/** Returns once it is listening. The server then keeps the process alive. */
export async function webConsole(
  name: string | undefined,
  options: CommonOptions & { port?: number; source?: string },
): Promise<Result> {
  const { port } = options;
  if (port && port > LAST_PORT) throw new UserError(`A port is at most ${LAST_PORT}.`);
  if (options.source !== undefined && !existsSync(options.source))
    throw new UserError(`There is no folder ${options.source}.`);
  // The page offers commands that name it, and they can be pasted in any folder.
  const source = options.source && resolve(options.source);
  const plane = await controlPlane(options);
  const sts = await stsClient(plane.awsFor(plane.scope));
  const [{ Arn: caller = '' }, place] = await Promise.all([sts.getCallerIdentity({}), placeOf(plane, name)]);
  const { link } = await serveConsole(plane, {
    port,
    caller,
    source,
    onSignIn: (next) => say(options, `A browser has signed in. To sign in another: ${next}`),
  });
  const url = link + place;
  return {
    json: { url, caller },
    text: [
      `Open this link. It works once, and acts as ${caller}.`,
      '',
      `  ${url}`,
      '',
      'Ctrl-C stops the console.',
    ].join('\n'),
  };
}
