import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { BootstrapEnvironments, type IIoHost, Toolkit } from '@aws-cdk/toolkit-lib';
import { createApp } from '../lib/cdk/app.ts';
import { DEFAULT_ACCOUNT, DEFAULT_REGION } from './environment.ts';

const logAndAgree: IIoHost = {
  notify: async ({ level, message }) => {
    if (level !== 'debug' && level !== 'trace') console.log(message);
  },
  requestResponse: async ({ defaultResponse }) => defaultResponse,
};

/** Bootstraps and deploys to wherever this process's environment points, so it runs only in an isolated child. */
export async function runCdk(propsAsJson: string): Promise<void> {
  const scratch = mkdtempSync(join(tmpdir(), 'setpoint-cdk-'));
  process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));
  process.env.CDK_HOME = scratch; // CDK would otherwise cache our dummy account beside the user's real ones.

  const toolkit = new Toolkit({ ioHost: logAndAgree, color: false, emojis: false });
  const outdir = join(scratch, 'cdk.out');
  // The emulator has no quotas to spare.
  createApp({ outdir, props: { sweepQuotaShare: 1000, ...JSON.parse(propsAsJson) } }).synth();
  await toolkit.bootstrap(BootstrapEnvironments.fromList([`aws://${DEFAULT_ACCOUNT}/${DEFAULT_REGION}`]));
  await toolkit.deploy(await toolkit.fromAssemblyDirectory(outdir), { deploymentMethod: { method: 'direct' } });
}
