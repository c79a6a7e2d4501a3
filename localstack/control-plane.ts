import { createHash } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { runChild } from './child.ts';
import { control } from './controls.ts';
import { endpointOf } from './environment.ts';
import { packageFile } from './paths.ts';
import type { Props } from './proxy/routes.ts';
import type { Progress } from './python.ts';
import { statusOf } from './status.ts';

/**
 * Deploys the control plane to the cloud on `port`, unless this very build is there with these props, and says whether
 * it did. Without props it keeps those of the last deployment.
 */
export async function deployControlPlane(port: number, progress: Progress = () => {}, given?: Props): Promise<boolean> {
  const [build, status] = await Promise.all([digestOfBuild(), statusOf(port)]);
  // An earlier release may have kept this prop, which is no longer taken.
  const { genericEvents: _, ...kept } = status?.props ?? {};
  const props = given ?? kept;
  if (status?.build === build && status.outputs.Bucket && isDeepStrictEqual(status.props, props)) return false;
  progress('Deploying the control plane with CDK');
  await runChild('deploy the control plane', port, ['--deploy', JSON.stringify(props)]);
  await control(endpointOf(port), 'deployed', { build, props });
  return true;
}

async function digestOfBuild(): Promise<string> {
  const functions = await readdir(packageFile('dist', 'lambdas'), { recursive: true });
  // The construct is in the folder itself. The other folders, such as the command line's, are not deployed.
  const names = [...(await readdir(packageFile('dist'))), ...functions.map((name) => join('lambdas', name))];
  const hash = createHash('sha256');
  for (const name of names.filter((file) => /\.(m?js|json)$/.test(file)).sort()) {
    hash.update(name).update(await readFile(packageFile('dist', name)));
  }
  return hash.digest('hex');
}
