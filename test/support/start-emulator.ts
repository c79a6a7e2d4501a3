import type { TestProject } from 'vitest/node';
import { serveCloud } from '../../localstack/cloud.ts';
import { clientEnvironment, type Environment } from '../../localstack/environment.ts';

declare module 'vitest' {
  interface ProvidedContext {
    cloudEnvironment: Environment;
  }
}

/** Gives the tests a local cloud with no control plane: a new one, or the one on SETPOINT_TEST_PORT. */
export default async function startEmulator(project: TestProject): Promise<(() => Promise<void>) | undefined> {
  const runningPort = Number(process.env.SETPOINT_TEST_PORT);
  const cloud = runningPort ? undefined : await serveCloud();
  project.provide('cloudEnvironment', clientEnvironment(cloud?.port ?? runningPort));
  return cloud?.stop;
}
