// `npm run try-terraform -- DIR --plugin-dir PLUGINS`: applies a Terraform configuration to a new local cloud, guards it,
// and checks that Setpoint and Terraform get along.

import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { messageOf, UserError } from '../../lib/model/errors.ts';
import { fromCaller } from '../from-caller.ts';
import { inScratchCloud } from '../scratch-cloud.ts';
import { tell } from './story.ts';
import { terraformIn } from './terraform.ts';

const USAGE = `Usage: npm run try-terraform -- DIR --plugin-dir PLUGINS
PLUGINS holds the AWS provider: "micromamba create -p P -c conda-forge terraform-provider-aws" puts it in P/plugins.`;

/** Without its state or its lock file, and without the permissions of the original, which may be read-only. */
function copyConfiguration(from: string, to: string): void {
  mkdirSync(to, { recursive: true });
  for (const entry of readdirSync(from, { withFileTypes: true })) {
    if (/^\.|\.tfstate/.test(entry.name)) continue;
    if (entry.isDirectory()) copyConfiguration(join(from, entry.name), join(to, entry.name));
    else writeFileSync(join(to, entry.name), readFileSync(join(from, entry.name)));
  }
}

async function main(): Promise<void> {
  const { positionals, values } = parseArgs({ options: { 'plugin-dir': { type: 'string' } }, allowPositionals: true });
  const [source, plugins] = [positionals[0], values['plugin-dir']];
  if (!source || !plugins) throw new UserError(USAGE);
  const folder = mkdtempSync(join(tmpdir(), 'setpoint-terraform-'));
  try {
    copyConfiguration(fromCaller(source), folder);
    // A remote backend would be somebody's real state.
    writeFileSync(join(folder, 'backend_override.tf'), 'terraform {\n  backend "local" {}\n}\n');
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
