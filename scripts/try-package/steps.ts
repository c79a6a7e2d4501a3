import { ok } from 'node:assert';
import { existsSync } from 'node:fs';
import { mkdtemp, symlink, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { delimiter, join } from 'node:path';
import { S3 } from '@aws-sdk/client-s3';
import { createClient } from '../../lib/aws/session.ts';
import { waitFor } from '../../lib/cli/wait.ts';
import { MINUTE_MS } from '../../lib/model/duration.ts';
import type { HistoryEntry } from '../../lib/model/history.ts';
import { serveCloud } from '../../localstack/cloud.ts';
import { DEFAULT_REGION, endpointOf, isolatedEnvironment } from '../../localstack/environment.ts';
import { packageFile } from '../../localstack/paths.ts';
import { isListening } from '../../localstack/status.ts';
import { run } from './run.ts';
import { USER_FILES } from './user-files.ts';

export interface Project {
  source: string;
  folder: string;
  port: number;
}

/** The user's own environment, without what `npm run` has added to it, which leads back to the checkout. */
const OUTSIDE = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_(package|lifecycle|config_local)/.test(name)),
  ),
  PATH: process.env.PATH?.split(delimiter)
    .filter((folder) => !folder.startsWith(packageFile()))
    .join(delimiter),
};

const binary = ({ folder }: Project, name: string): string => join(folder, 'node_modules', '.bin', name);

const npm = ({ folder }: Project, ...args: string[]): Promise<string> =>
  run(folder, OUTSIDE, 'npm', ...args, '--no-audit', '--no-fund', '--prefer-offline');

async function applyAndHeal(project: Project, name: string): Promise<void> {
  const setpoint = (...args: string[]): Promise<string> =>
    run(project.folder, isolatedEnvironment(project.port), binary(project, 'setpoint'), ...args);
  await setpoint('init', name);
  await setpoint('apply', name, '-p', `BucketName=${name}`, '--yes');

  const credentials = { accessKeyId: 'alice', secretAccessKey: 'local' };
  const s3 = createClient(S3, { endpoint: endpointOf(project.port), region: DEFAULT_REGION, credentials });
  await s3.putBucketVersioning({ Bucket: name, VersioningConfiguration: { Status: 'Suspended' } });
  const heal = await waitFor(async () => {
    const events: HistoryEntry[] = JSON.parse(await setpoint('history', name, '--json')).events;
    return events.find(({ kind }) => kind === 'healed');
  }, 2 * MINUTE_MS);
  ok(heal, 'No heal was recorded.');
  ok((await s3.getBucketVersioning({ Bucket: name })).Status === 'Enabled', 'Versioning is still suspended.');
}

/** In order. Each name says what holds once its step has passed. */
export const STEPS: Record<string, (project: Project) => Promise<void>> = {
  async 'it installs, with its licence and schema, and no bundler'(project) {
    await npm(project, 'init', '--yes');
    await npm(project, 'install', project.source);
    const installed = (...path: string[]): boolean => existsSync(join(project.folder, 'node_modules', ...path));
    ok(installed('setpoint', 'LICENSE'), 'The licence is missing.');
    ok(installed('setpoint', 'dist', 'console', 'main.js'), "The console's page is missing.");
    ok(!installed('esbuild'), 'It has brought a bundler along.');
    ok(createRequire(join(project.folder, 'package.json'))('setpoint/setpoint.schema.json').properties.drift);
  },

  async 'local up, apply and a heal work'(project) {
    // Otherwise `up` would redeploy, and `down` destroy, a cloud that is someone's own.
    ok(!(await isListening(project.port)), `Port ${project.port} is taken: choose another with --port.`);
    const local = (verb: string): Promise<string> =>
      run(project.folder, OUTSIDE, binary(project, 'setpoint'), 'local', verb, '--port', String(project.port));
    await local('up');
    await applyAndHeal(project, 'from-local-up').finally(() => local('down'));
  },

  async 'setpoint and setpoint/cdk import, with types'(project) {
    const { folder } = project;
    await npm(project, 'install', '--save-dev', 'typescript@5', '@types/node@20', 'aws-cdk@2');
    for (const [name, text] of Object.entries(USER_FILES)) await writeFile(join(folder, name), text);
    await run(folder, OUTSIDE, binary(project, 'tsc'));
    for (const program of ['library.mjs', 'library.cjs']) await run(folder, OUTSIDE, process.execPath, program);
  },

  async "the construct deploys from the user's CDK app, and heals"(project) {
    const { folder, port } = project;
    const onlyNode = await mkdtemp(join(folder, 'path-'));
    await symlink(process.execPath, join(onlyNode, 'node'));
    const env = { ...isolatedEnvironment(port), PATH: onlyNode, CDK_HOME: join(folder, '.cdk') };
    const cloud = await serveCloud({ port });
    try {
      await run(folder, env, binary(project, 'cdk'), 'bootstrap');
      await run(folder, env, binary(project, 'cdk'), 'deploy', '--require-approval', 'never');
      await applyAndHeal(project, 'from-cdk-app');
    } finally {
      await cloud.stop();
    }
  },
};
