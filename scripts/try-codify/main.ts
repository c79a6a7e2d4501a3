// `npm run try-codify -- --plugin-dir PLUGINS`: makes twenty changes by hand to a Terraform estate on a new local cloud,
// codifies each, and asks the real `terraform plan` whether anything is left.

import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { strToU8, zipSync } from 'fflate';
import { messageOf, UserError } from '../../lib/model/errors.ts';
import { packageFile } from '../../lib/package-file.ts';
import { fromCaller } from '../from-caller.ts';
import { inScratchCloud } from '../scratch-cloud.ts';
import { copyConfiguration, terraformIn } from '../try-terraform/terraform.ts';
import { trial } from './trial.ts';

const USAGE = `Usage: npm run try-codify -- [DIR] --plugin-dir PLUGINS [--port N]
PLUGINS holds the AWS provider: "micromamba create -p P -c conda-forge terraform-provider-aws" puts it in P/plugins.`;

async function main(): Promise<void> {
  const options = { 'plugin-dir': { type: 'string' }, port: { type: 'string' } } as const;
  const { positionals, values } = parseArgs({ options, allowPositionals: true });
  const [source, plugins] = [positionals[0], values['plugin-dir']];
  if (!plugins) throw new UserError(USAGE);
  const folder = mkdtempSync(join(tmpdir(), 'setpoint-codify-'));
  try {
    copyConfiguration(source ? fromCaller(source) : packageFile('scripts/try-codify/estate'), folder);
    writeFileSync(join(folder, 'function.zip'), zipSync({ 'index.js': strToU8('exports.handler = async () => {};') }));
    const work: Parameters<typeof inScratchCloud<boolean>>[0] = async (setpoint, port) => {
      const terraform = terraformIn(folder, port);
      console.error('Applying the configuration…');
      await terraform('init', `-plugin-dir=${fromCaller(plugins)}`);
      await terraform('apply', '-auto-approve', '-parallelism=50');
      return trial(setpoint, folder, port);
    };
    if (!(await inScratchCloud(work, { port: values.port ? Number(values.port) : undefined }))) process.exitCode = 1;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

await main().catch((error) => {
  console.error(`Error: ${messageOf(error)}`);
  process.exitCode = 1;
});
