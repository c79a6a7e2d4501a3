import type { TestProject } from 'vitest/node';
import { deployControlPlane } from '../../localstack/control-plane.ts';
import { cloudEnvironment } from '../../localstack/lifecycle.ts';
import { deployedRoles, sessionOfSetpoint } from '../privilege/deployed-roles.ts';
import { watchedCloud } from '../privilege/watched-cloud.ts';

/** Gives the tests a local cloud with the built control plane in it: a new one, or the one on SETPOINT_TEST_PORT. */
export default async function startControlPlane(project: TestProject, props = {}) {
  const { port, stop, checkAndStop } = await watchedCloud(project, sessionOfSetpoint, deployedRoles);
  try {
    await deployControlPlane(port, undefined, props);
    project.provide('cloudEnvironment', await cloudEnvironment(port));
  } catch (error) {
    await stop();
    throw error;
  }
  return checkAndStop;
}
