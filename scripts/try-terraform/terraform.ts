import { execFile } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { devNull } from 'node:os';
import { join } from 'node:path';
import { UserError } from '../../lib/model/errors.ts';
import { endpointOf, isolatedEnvironment } from '../../localstack/environment.ts';

/** The local cloud takes an access key for the name of an IAM user. */
export const DEPLOYER = 'terraform-pipeline';

const TIMEOUT_MS = 15 * 60_000;

/** Gives the exit status, which may only be 0, or 2 for a plan with changes. */
export type Terraform = (command: string, ...args: string[]) => Promise<number>;

interface Running {
  program?: string;
  onOutput?(stdout: string): void;
}

export function terraformIn(cwd: string, port: number, { program = 'terraform', onOutput }: Running = {}): Terraform {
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
      execFile(program, [command, '-no-color', ...args], settings, (error, stdout, stderr) => {
        onOutput?.(stdout);
        if (!error || error.code === 2) resolve(error ? 2 : 0);
        else if (error.code === 'ENOENT') reject(new UserError(`There is no ${program} on the PATH.`));
        else reject(new UserError(`${program} ${command} failed.\n${stderr}`));
      });
    });
}

/** Without its state or its lock file, and without the permissions of the original, which may be read-only. */
function copyFolder(from: string, to: string): void {
  mkdirSync(to, { recursive: true });
  for (const entry of readdirSync(from, { withFileTypes: true })) {
    if (/^\.|\.tfstate/.test(entry.name)) continue;
    if (entry.isDirectory()) copyFolder(join(from, entry.name), join(to, entry.name));
    else writeFileSync(join(to, entry.name), readFileSync(join(from, entry.name)));
  }
}

export function copyConfiguration(from: string, folder: string): void {
  copyFolder(from, folder);
  // A remote backend would be somebody's real state.
  writeFileSync(join(folder, 'backend_override.tf'), 'terraform {\n  backend "local" {}\n}\n');
}
