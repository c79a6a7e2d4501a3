import { execFile } from 'node:child_process';
import { type CloudOptions, serveCloud } from '../localstack/cloud.ts';
import { deployControlPlane } from '../localstack/control-plane.ts';
import { isolatedEnvironment } from '../localstack/environment.ts';
import { packageFile } from '../localstack/paths.ts';

export interface Ran {
  ok: boolean;
  stdout: string;
  stderr: string;
}

export type Setpoint = (...args: string[]) => Promise<Ran>;

const COMMAND_TIMEOUT_MS = 30 * 60_000;

/** Does some work in a new local cloud, through the real command line. None of the user's AWS settings reach it. */
export async function inScratchCloud<Result>(
  work: (setpoint: Setpoint, port: number) => Promise<Result>,
  options?: CloudOptions,
): Promise<Result> {
  const cloud = await serveCloud(options);
  const settings = { env: isolatedEnvironment(cloud.port), maxBuffer: 2 ** 30, timeout: COMMAND_TIMEOUT_MS };
  const setpoint: Setpoint = (...args) =>
    new Promise((resolve) => {
      execFile(process.execPath, [packageFile('bin', 'setpoint.js'), ...args], settings, (error, stdout, stderr) =>
        resolve({ ok: !error, stdout, stderr }),
      );
    });
  try {
    await deployControlPlane(cloud.port, (message) => console.error(`${message}…`));
    return await work(setpoint, cloud.port);
  } finally {
    await cloud.stop();
  }
}
