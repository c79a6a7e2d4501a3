import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, mkdirSync, openSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname } from 'node:path';
import { UserError } from '../lib/model/errors.ts';
import { isolatedEnvironment } from './environment.ts';
import { NODE_FLAGS } from './node-flags.ts';
import { logFileOf, packageFile } from './paths.ts';

/** The one message that `daemon.ts` sends: empty on success. */
export interface Report {
  error?: string;
  forUser?: boolean;
}

const TIMEOUT_MS = 5 * 60_000;

/** Runs `daemon.ts` away from the user's AWS settings, and waits for its report. `task` completes "Could not". */
export async function runChild(task: string, port: number, args: string[]): Promise<ChildProcess> {
  const entry = packageFile('dist', 'local-daemon.js');
  if (!existsSync(entry)) throw new UserError('Setpoint is not built: run npm run build.');
  const logFile = logFileOf(port);
  mkdirSync(dirname(logFile), { recursive: true });
  const log = openSync(logFile, 'a');
  const child = fork(entry, args, {
    cwd: tmpdir(),
    env: isolatedEnvironment(port),
    execArgv: NODE_FLAGS,
    stdio: ['ignore', log, log, 'ipc'],
    detached: true,
  });
  closeSync(log);

  const deadline = setTimeout(() => child.kill('SIGKILL'), TIMEOUT_MS);
  const closed = once(child, 'close');
  const { error, forUser } = await Promise.race<Report>([
    once(child, 'message').then(([report]) => report),
    closed.then(() => ({ error: child.killed ? 'timed out' : 'its process ended' })),
  ]).finally(() => clearTimeout(deadline));
  if (!error) return child;
  await closed;
  throw new UserError(forUser ? error : `Could not ${task} (${error.split('\n')[0]}): see ${logFile}.`);
}

/** Lets a child outlive this process. */
export async function letGo(child: ChildProcess): Promise<void> {
  await new Promise((sent) => child.send('stay', sent));
  child.disconnect();
  child.unref();
}
