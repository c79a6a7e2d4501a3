// `npm run try-terraform -- DIR --plugin-dir PLUGINS`: applies a Terraform configuration to a new local cloud, guards it,
// and checks that Setpoint and Terraform get along.

import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { messageOf, UserError } from '../../lib/model/errors.ts';
import { fromCaller } from '../from-caller.ts';
import { inScratchCloud } from '../scratch-cloud.ts';
import { tell } from './story.ts';
import { copyConfiguration, terraformIn } from './terraform.ts';

const USAGE = `Usage: npm run try-terraform -- DIR --plugin-dir PLUGINS
PLUGINS holds the AWS provider: "micromamba create -p P -c conda-forge terraform-provider-aws" puts it in P/plugins.`;

async function main(): Promise<void> {
  const { positionals, values } = parseArgs({ options: { 'plugin-dir': { type: 'string' } }, allowPositionals: true });
  const [source, plugins] = [positionals[0], values['plugin-dir']];
  if (!source || !plugins) throw new UserError(USAGE);
  const folder = mkdtempSync(join(tmpdir(), 'setpoint-terraform-'));
  try {
    copyConfiguration(fromCaller(source), folder);
    await inScratchCloud(async (setpoint, port) => {
      const terraform = terraformIn(folder, port);
      console.error('Applying the configuration…');
      await terraform('init', `-plugin-dir=${fromCaller(plugins)}`);
      await terraform('apply', '-auto-approve', '-parallelism=50');
      await tell({ setpoint, terraform, folder, port });
    });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

await main().catch((error) => {
  console.error(`Error: ${messageOf(error)}`);
  process.exitCode = 1;
});
