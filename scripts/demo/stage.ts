import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Connection } from '../../lib/aws/session.ts';
import { indent, paint } from '../../lib/cli/output.ts';
import { UserError } from '../../lib/model/errors.ts';
import type { Environment } from '../../localstack/environment.ts';

export interface Stage {
  heading(text: string): void;
  say(...lines: string[]): void;
  /** Says that something is done, and how long it has taken since `began`. */
  done(text: string, began: number): void;
  /** Runs the real command line, and shows the command and its output. */
  setpoint(...args: string[]): Promise<void>;
  /** A connection whose calls the local cloud attributes to this IAM user. */
  as(user: string): Connection;
}

export function stage(environment: Environment): Stage {
  const say = (...lines: string[]): void => console.log(indent(lines).join('\n'));
  // Nothing of the user's own AWS set-up may reach the commands.
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('AWS_'));
  const env = { ...Object.fromEntries(inherited), ...environment };
  for (const name of Object.keys(process.env)) if (/^AWS_(?!SDK_JS)/.test(name)) delete process.env[name];

  return {
    say,
    heading: (text) => console.log(`\n${paint('bold', text)}`),
    done: (text, began) =>
      say(`${paint('green', '✓')} ${text} ${paint('bold', `(${((Date.now() - began) / 1000).toFixed(2)} s)`)}`),
    async setpoint(...args) {
      say(paint('cyan', `$ setpoint ${args.join(' ')}`));
      const { stdout } = await promisify(execFile)(process.execPath, ['bin/setpoint.js', ...args], { env }).catch(
        (error) => {
          throw new UserError(`setpoint ${args[0]} failed.\n${error.stderr || error.message}`);
        },
      );
      say(...indent(stdout.trimEnd().split('\n')));
    },
    as: (accessKeyId) => ({
      endpoint: environment.AWS_ENDPOINT_URL,
      region: environment.AWS_REGION,
      credentials: { accessKeyId, secretAccessKey: 'local' },
    }),
  };
}
