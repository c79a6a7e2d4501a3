import { execFile } from 'node:child_process';
import { devNull } from 'node:os';
import { UserError } from '../../lib/model/errors.ts';
import { endpointOf, isolatedEnvironment } from '../../localstack/environment.ts';

/** The local cloud takes an access key for the name of an IAM user. */
export const DEPLOYER = 'terraform-pipeline';

const TIMEOUT_MS = 15 * 60_000;

/** Gives the exit status, which may only be 0, or 2 for a plan with changes. */
export type Terraform = (command: string, ...args: string[]) => Promise<number>;

export function terraformIn(cwd: string, port: number): Terraform {
  const env = {
    ...isolatedEnvironment(port),
    AWS_ACCESS_KEY_ID: DEPLOYER,
    TF_CLI_CONFIG_FILE: devNull,
    TF_INPUT: '0',
    // S3 Control is called at a host name of its own. The proxy forwards to nothing but its emulator.
    HTTP_PROXY: endpointOf(port),
    HTTPS_PROXY: endpointOf(port),
  };
  const settings = { cwd, env, maxBuffer: 2 ** 28, timeout: TIMEOUT_MS };
  return (command, ...args) =>
    new Promise((resolve, reject) => {
      execFile('terraform', [command, '-no-color', ...args], settings, (error, _stdout, stderr) => {
        if (!error || error.code === 2) resolve(error ? 2 : 0);
        else if (error.code === 'ENOENT') reject(new UserError('There is no terraform on the PATH.'));
        else reject(new UserError(`terraform ${command} failed.\n${stderr}`));
      });
    });
}
