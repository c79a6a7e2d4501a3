import type { TestProject } from 'vitest/node';
import { serveCloud } from '../../localstack/cloud.ts';
import { deployControlPlane } from '../../localstack/control-plane.ts';
import { cloudEnvironment } from '../../localstack/lifecycle.ts';

/** Gives the tests a local cloud with the built control plane in it: a new one, or the one on SETPOINT_TEST_PORT. */
export default async function startControlPlane(project: TestProject, props = {}) {
  const runningPort = Number(process.env.SETPOINT_TEST_PORT);
  const cloud = runningPort ? undefined : await serveCloud();
  const port = cloud?.port ?? runningPort;
  try {
    await deployControlPlane(port, undefined, props);
    project.provide('cloudEnvironment', await cloudEnvironment(port));
  } catch (error) {
    await cloud?.stop();
    throw error;
  }
  return cloud?.stop;
}
