import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { MINUTE_MS } from '../../lib/model/duration.ts';

/** Gives a program's standard output, or throws with all that it printed. */
export async function run(cwd: string, env: NodeJS.ProcessEnv, program: string, ...args: string[]): Promise<string> {
  const settings = { cwd, env, timeout: 30 * MINUTE_MS, maxBuffer: 2 ** 28 };
  const { stdout } = await promisify(execFile)(program, args, settings).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout;
}
