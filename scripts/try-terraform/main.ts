// `npm run try-terraform -- DIR --plugin-dir PLUGINS`: applies a Terraform configuration to a new local cloud, guards it,
// and checks that Setpoint and Terraform get along.

import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { S3 } from '@aws-sdk/client-s3';
import { messageOf, UserError } from '../../lib/model/errors.ts';
import { DEFAULT_REGION, endpointOf } from '../../localstack/environment.ts';
import { fromCaller } from '../from-caller.ts';
import { inScratchCloud } from '../scratch-cloud.ts';
import { tell } from './story.ts';
import { copyConfiguration, DEPLOYER, terraformIn } from './terraform.ts';

const USAGE = `Usage: npm run try-terraform -- DIR --plugin-dir PLUGINS
PLUGINS holds the AWS provider: "micromamba create -p P -c conda-forge terraform-provider-aws" puts it in P/plugins.
  --program tofu   runs OpenTofu
  --var-file FILE  of DIR, for the second apply
  --lock-table     locks by a table, and not by a file
  --no-deployer    guards without --deployer`;

const OPTIONS = {
  'plugin-dir': { type: 'string' },
  program: { type: 'string' },
  'var-file': { type: 'string' },
  'lock-table': { type: 'boolean' },
  'no-deployer': { type: 'boolean' },
} as const;

const [BUCKET, KEY, TABLE] = ['states', 'estate.tfstate', 'locks'];

/** It takes the place of the configuration's own backend, which would be somebody's real state. */
async function makeBackend(folder: string, port: number, hasTable: boolean): Promise<void> {
  const credentials = { accessKeyId: DEPLOYER, secretAccessKey: 'local' };
  const access = { endpoint: endpointOf(port), region: DEFAULT_REGION, credentials };
  await new S3(access).createBucket({ Bucket: BUCKET });
  if (hasTable) {
    await new DynamoDB(access).createTable({
      ...{ TableName: TABLE, BillingMode: 'PAY_PER_REQUEST' },
      KeySchema: [{ AttributeName: 'LockID', KeyType: 'HASH' }],
      AttributeDefinitions: [{ AttributeName: 'LockID', AttributeType: 'S' }],
    });
  }
  const lock = hasTable ? { dynamodb_table: TABLE } : { use_lockfile: true };
  const s3 = { bucket: BUCKET, key: KEY, region: DEFAULT_REGION, use_path_style: true, ...lock };
  writeFileSync(join(folder, 'backend_override.tf.json'), JSON.stringify({ terraform: { backend: { s3 } } }));
}

async function main(): Promise<void> {
  const { positionals, values } = parseArgs({ options: OPTIONS, allowPositionals: true });
  const [source, plugins] = [positionals[0], values['plugin-dir']];
  if (!source || !plugins) throw new UserError(USAGE);
  const folder = mkdtempSync(join(tmpdir(), 'setpoint-terraform-'));
  try {
    copyConfiguration(fromCaller(source), folder);
    await inScratchCloud(
      async (setpoint, port) => {
        const terraform = terraformIn(folder, port, { program: values.program });
        await makeBackend(folder, port, values['lock-table'] === true);
        console.error('Applying the configuration…');
        await terraform('init', `-plugin-dir=${fromCaller(plugins)}`);
        await terraform('apply', '-auto-approve', '-parallelism=50');
        const [url, varFile] = [`s3://${BUCKET}/${KEY}`, values['var-file']];
        await tell({ setpoint, terraform, folder, port, url, varFile, namesDeployer: !values['no-deployer'] });
      },
      { props: { terraformStates: [`s3://${BUCKET}/*`] } },
    );
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

await main().catch((error) => {
  console.error(`Error: ${messageOf(error)}`);
  process.exitCode = 1;
});
