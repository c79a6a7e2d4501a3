import { execFile } from 'node:child_process';
import { type CloudOptions, serveCloud } from '../localstack/cloud.ts';
import { deployControlPlane } from '../localstack/control-plane.ts';
import { isolatedEnvironment } from '../localstack/environment.ts';
import { packageFile } from '../localstack/paths.ts';
import type { Props } from '../localstack/proxy/routes.ts';

export interface Ran {
  ok: boolean;
  stdout: string;
  stderr: string;
}

export type Setpoint = (...args: string[]) => Promise<Ran>;

const COMMAND_TIMEOUT_MS = 30 * 60_000;

/** `props` are the installer's. */
type ScratchOptions = CloudOptions & { props?: Props };

export interface ScratchCloud {
  setpoint: Setpoint;
  port: number;
  stop(): Promise<void>;
}

/** The real command line, pointed at the cloud on `port`. None of the user's AWS settings reach it. */
export function commandLineFor(port: number): Setpoint {
  const settings = { env: isolatedEnvironment(port), maxBuffer: 2 ** 30, timeout: COMMAND_TIMEOUT_MS };
  return (...args) =>
    new Promise((resolve) => {
      execFile(process.execPath, [packageFile('bin', 'setpoint.js'), ...args], settings, (error, stdout, stderr) =>
        resolve({ ok: !error, stdout, stderr }),
      );
    });
}

/** A new local cloud with the control plane in it. Its proxy runs in this process. */
export async function startScratchCloud({ props, ...options }: ScratchOptions = {}): Promise<ScratchCloud> {
  const { port, stop } = await serveCloud(options);
  try {
    await deployControlPlane(port, (message) => console.error(`${message}…`), props);
  } catch (error) {
    await stop();
    throw error;
  }
  return { setpoint: commandLineFor(port), port, stop };
}

/** Does some work in a new local cloud, through the real command line. */
export async function inScratchCloud<Result>(
  work: (setpoint: Setpoint, port: number) => Promise<Result>,
  options?: ScratchOptions,
): Promise<Result> {
  const { setpoint, port, stop } = await startScratchCloud(options);
  return work(setpoint, port).finally(stop);
}
