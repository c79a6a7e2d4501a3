import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { EC2 } from '@aws-sdk/client-ec2';
import { IAM } from '@aws-sdk/client-iam';
import { SQS } from '@aws-sdk/client-sqs';
import { UserError } from '../../lib/model/errors.ts';
import { controlsOf } from '../../localstack/controls.ts';
import { DEFAULT_REGION, endpointOf } from '../../localstack/environment.ts';
import type { Setpoint } from '../scratch-cloud.ts';
import { DEPLOYER, type Terraform } from './terraform.ts';

interface Stage {
  setpoint: Setpoint;
  terraform: Terraform;
  folder: string;
  port: number;
}

interface Resource {
  address: string;
  type: string;
  id: string;
  terraform: string[];
  changes: unknown[];
}

const STACK = 'estate/default';
const ADMIN = 'arn:aws:iam::aws:policy/AdministratorAccess';
const PATIENCE_MS = 120_000;

/** Waits for a claim to hold, and prints it. */
async function see(claim: string, holds: () => Promise<boolean> | boolean, patienceMs = 0): Promise<void> {
  const start = Date.now();
  while (!(await holds())) {
    if (Date.now() - start >= patienceMs) throw new UserError(`This did not hold: ${claim}`);
    await sleep(250);
  }
  console.log(`ok  ${claim}${patienceMs > 0 ? ` (${((Date.now() - start) / 1000).toFixed(1)} s)` : ''}`);
}

/** Guards an applied estate, and then changes its first queue, group and role by hand and by Terraform. */
export async function tell({ setpoint, terraform, folder, port }: Stage): Promise<void> {
  const endpoint = endpointOf(port);
  const hand = { endpoint, region: DEFAULT_REGION, credentials: { accessKeyId: 'alice', secretAccessKey: 'local' } };
  const [sqs, ec2, iam] = [new SQS(hand), new EC2(hand), new IAM(hand)];
  const bundle = join(folder, 'guard');

  async function json(...args: string[]) {
    const { stdout, stderr } = await setpoint(...args, '--json');
    const document = JSON.parse(stdout);
    if (document.error) throw new UserError(`setpoint ${args[0]} failed.\n${stderr}`);
    return document;
  }
  async function refreshBundle(
    ...options: string[]
  ): Promise<{ imported: number; skipped: unknown[]; resources: Resource[] }> {
    const imported = await json('import', 'terraform', folder, '--name', 'estate', '--out', bundle, ...options);
    await json('apply', bundle, '--yes');
    return imported;
  }
  const writes = async (): Promise<number> =>
    (await controlsOf(endpoint).events({ caller: 'assumed-role/Setpoint' })).filter(
      ({ eventSource }) => !eventSource.startsWith('states.'),
    ).length;
  const alertsOn = async ({ address }: Resource): Promise<{ kind: string }[]> =>
    (await json('alerts')).alerts.filter((alert: Resource) => alert.address === address);
  const isQuiet = async (): Promise<boolean> => {
    const { drifted, unknown } = await json('sweep', STACK);
    return drifted + unknown === 0 && (await json('alerts')).alerts.length === 0;
  };
  const plansNothing = async (): Promise<boolean> => (await terraform('plan', '-detailed-exitcode')) === 0;
  const apply = (): Promise<number> => terraform('apply', '-auto-approve', '-parallelism=50');

  await see('terraform plan exits 0 after the apply', plansNothing);
  const before = await writes();
  const { imported, skipped, resources } = await refreshBundle('--drift', 'heal', '--deployer', `*:user/${DEPLOYER}`);
  await see(`${imported} are imported, ${skipped.length} skipped, and none is flagged`, () =>
    resources.every(({ changes }) => changes.length === 0),
  );
  await see('the guarded stack has no drift and no alert', isQuiet);
  await see('Setpoint has written nothing', async () => (await writes()) === before);

  const [queue, group, role] = ['AWS::SQS::Queue', 'AWS::EC2::SecurityGroup', 'AWS::IAM::Role'].map((type) =>
    resources.find(
      (it) => it.type === type && it.address.startsWith(STACK) && /^[\w-]+\.[\w-]+$/.test(it.terraform[0] ?? ''),
    ),
  );
  if (!queue || !group || !role) throw new UserError('The rest needs a queue, a group and a role in the root module.');
  const timeout = async (): Promise<number> =>
    Number(
      (await sqs.getQueueAttributes({ QueueUrl: queue.id, AttributeNames: ['All'] })).Attributes?.VisibilityTimeout,
    );
  const declared = await timeout();

  await sqs.setQueueAttributes({ QueueUrl: queue.id, Attributes: { VisibilityTimeout: String(declared + 1) } });
  await see(`a setting of ${queue.terraform[0]} is healed`, async () => (await timeout()) === declared, PATIENCE_MS);
  await ec2.authorizeSecurityGroupIngress({
    GroupId: group.id,
    IpProtocol: 'tcp',
    FromPort: 2222,
    ToPort: 2222,
    CidrIp: '0.0.0.0/0',
  });
  const isClosed = async (): Promise<boolean> => {
    const { SecurityGroups: [found] = [] } = await ec2.describeSecurityGroups({ GroupIds: [group.id] });
    return !found?.IpPermissions?.some(({ FromPort }) => FromPort === 2222);
  };
  await see(`an extra rule on ${group.terraform[0]} is healed`, isClosed, PATIENCE_MS);
  await see('terraform plan then exits 0', plansNothing);

  // While it only asks, the policy stays attached long enough for Terraform to miss it.
  await refreshBundle('--drift', 'ask');
  await iam.attachRolePolicy({ RoleName: role.id, PolicyArn: ADMIN });
  const isFound = async (): Promise<boolean> => JSON.stringify(await alertsOn(role)).includes(ADMIN);
  await see(`a policy attached by hand to ${role.terraform[0]} is found`, isFound, PATIENCE_MS);
  await see('terraform plan does not report it', plansNothing);
  await apply();
  const again = await refreshBundle();
  await see('after another apply and import, it is still drift', async () => {
    const flagged = again.resources.find(({ address }) => address === role.address)?.changes;
    return JSON.stringify(flagged).includes(ADMIN) && (await json('sweep', STACK)).drifted === 1;
  });
  await iam.detachRolePolicy({ RoleName: role.id, PolicyArn: ADMIN });
  await refreshBundle('--drift', 'heal');
  await see('once it is detached, all is quiet', isQuiet, PATIENCE_MS);

  const [type = '', name = ''] = queue.terraform[0]?.split('.') ?? [];
  const override = { resource: { [type]: { [name]: { visibility_timeout_seconds: declared + 60 } } } };
  writeFileSync(join(folder, 'deploy_override.tf.json'), JSON.stringify(override));
  const healed = await writes();
  await apply();
  const isBehind = async (): Promise<boolean> => (await alertsOn(queue)).some(({ kind }) => kind === 'behind');
  await see("a deployer's apply gets an alert that the bundle is behind", isBehind, PATIENCE_MS);
  await json('sweep', STACK);
  await see(
    'it is not reverted, nor by a sweep',
    async () => (await timeout()) === declared + 60 && (await writes()) === healed,
  );
  await refreshBundle();
  await see('the pipeline step ends the alert', isQuiet, PATIENCE_MS);
  await see('terraform plan exits 0', plansNothing);
}
