import { rm } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../lib/model/errors.ts';
import { letGo, runChild } from './child.ts';
import { deployControlPlane } from './control-plane.ts';
import { control } from './controls.ts';
import { clientEnvironment, type Environment, endpointOf } from './environment.ts';
import { exclusively } from './lock.ts';
import { cacheFile, logFileOf } from './paths.ts';
import type { Props } from './proxy/routes.ts';
import { installEmulator, type Progress } from './python.ts';
import { isListening, statusOf } from './status.ts';

export interface StartOptions {
  port: number;
  progress?: Progress;
  /** By default, those that the cloud has. */
  props?: Props;
}

export interface Started {
  /** False when the cloud was running already. */
  started: boolean;
  /** False when it already held this build, with these props. */
  deployed: boolean;
  environment: Environment;
}

const STOP_TIMEOUT_MS = 15_000;

/** Makes sure that a cloud runs in the background on `port`, with the current build's control plane in it. */
export async function startCloud({ port, progress = () => {}, props }: StartOptions): Promise<Started> {
  return exclusively(cacheFile('locks', String(port)), async () => {
    const daemon = (await statusOf(port)) ? undefined : await startDaemon(port, progress);
    try {
      const deployed = await deployControlPlane(port, progress, props);
      const environment = await cloudEnvironment(port);
      if (daemon) await letGo(daemon);
      return { started: Boolean(daemon), deployed, environment };
    } catch (error) {
      if (daemon) await stopCloud(port).finally(() => daemon.kill());
      throw error;
    }
  });
}

/** Starts a cloud with no control plane in it, for another build to deploy its own. */
export const startEmptyCloud = async (port: number): Promise<void> => letGo(await startDaemon(port, () => {}));

async function startDaemon(port: number, progress: Progress) {
  if (process.platform === 'win32') throw new UserError('The local cloud needs Linux or macOS: run it under WSL.');
  if (await isListening(port)) {
    throw new UserError(`Port ${port} is taken by another program: choose another with --port.`);
  }
  await installEmulator(progress);
  progress(`Starting the local cloud on port ${port}`);
  await rm(logFileOf(port), { force: true });
  return runChild('start the local cloud', port, ['--port', String(port)]);
}

/** Stops the cloud on `port` and says whether there was one. Any other program there is left alone. */
export async function stopCloud(port: number): Promise<boolean> {
  const status = await statusOf(port);
  if (!status) return false;
  await control(endpointOf(port), 'stop');
  // The port is the last thing that a cloud gives up.
  const deadline = Date.now() + STOP_TIMEOUT_MS;
  while (await isListening(port)) {
    if (Date.now() > deadline) throw new UserError(`The local cloud did not stop: end its process, ${status.pid}.`);
    await sleep(50);
  }
  return true;
}

/** The variables that point a client at the running cloud on `port` and its control plane. */
export async function cloudEnvironment(port: number): Promise<Environment> {
  const status = await statusOf(port);
  const bucket = status?.outputs.Bucket;
  if (bucket) return { ...clientEnvironment(port), SETPOINT_BUCKET: bucket };
  const problem = status
    ? `The local cloud on port ${port} has no control plane`
    : `No local cloud is running on port ${port}`;
  throw new UserError(`${problem}: run setpoint local up --port ${port}.`);
}
