import { copyFileSync, existsSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { UserError } from '../../lib/model/errors.ts';
import { packageFile } from '../../localstack/paths.ts';
import { terraformIn } from '../../scripts/try-terraform/terraform.ts';
import type { Kind } from './estate.ts';
import type { Site } from './site.ts';

const TYPES: Record<Kind['name'], string> = {
  Parameter: 'aws_ssm_parameter',
  Logs: 'aws_cloudwatch_log_group',
  Role: 'aws_iam_role',
  Group: 'aws_security_group',
  Queue: 'aws_sqs_queue',
};

/** Where the AWS provider is, or why Terraform cannot be run. conda-forge's lies beside the program's own folder. */
export function findTerraform(pluginDir: string | undefined): { plugins: string } | { missing: string } {
  const program = (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, 'terraform'))
    .find(existsSync);
  if (!program) return { missing: 'There is no terraform on the PATH' };
  const plugins = pluginDir ?? join(dirname(realpathSync(program)), '..', 'plugins');
  if (existsSync(plugins)) return { plugins };
  if (pluginDir) throw new UserError(`There is no folder ${pluginDir}.`);
  return { missing: "No --plugin-dir says where Terraform's AWS provider is" };
}

/** The provider imports a queue only by a URL of AWS's form. It still calls the endpoint, which goes by the path. */
const importIdOf = (id: string): string => id.replace(/^http:\/\/[^/]+/, 'https://sqs.us-east-1.localhost');

/** Has Terraform import a site's estate. Gives `terraform plan`, which fails if it finds a change. */
export async function adoptWithTerraform(site: Site, plugins: string, folder: string): Promise<() => Promise<void>> {
  const terraform = terraformIn(folder, site.port);
  const imports = join(folder, 'imports.tf.json');
  const blocks = site.members.map(({ kind: { name }, n, id }) => ({
    to: `${TYPES[name]}.${name}[${n}]`,
    id: importIdOf(id),
  }));
  copyFileSync(packageFile('test', 'bench', 'estate.tf'), join(folder, 'estate.tf'));
  writeFileSync(join(folder, 'terraform.tfvars'), `each = ${blocks.length / Object.keys(TYPES).length}\n`);
  writeFileSync(imports, JSON.stringify({ import: blocks }));
  await terraform('init', `-plugin-dir=${plugins}`);
  await terraform('apply', '-auto-approve', '-parallelism=50');
  rmSync(imports);
  return async () => {
    if ((await terraform('plan', '-detailed-exitcode')) !== 0) throw new UserError('terraform plan found changes.');
  };
}
