import type { TestProject } from 'vitest/node';
import { clientEnvironment, type Environment } from '../../localstack/environment.ts';
import { providerRoles, providerUser } from '../privilege/provider-roles.ts';
import { watchedCloud } from '../privilege/watched-cloud.ts';

declare module 'vitest' {
  interface ProvidedContext {
    cloudEnvironment: Environment;
  }
}

/** Gives the tests a local cloud with no control plane: a new one, or the one on SETPOINT_TEST_PORT. */
export default async function startEmulator(project: TestProject) {
  const { port, checkAndStop } = await watchedCloud(project, providerUser, providerRoles);
  project.provide('cloudEnvironment', clientEnvironment(port));
  return checkAndStop;
}
