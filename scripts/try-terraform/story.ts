import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { EC2 } from '@aws-sdk/client-ec2';
import { IAM } from '@aws-sdk/client-iam';
import { SQS } from '@aws-sdk/client-sqs';
import { zipSync } from 'fflate';
import { UserError } from '../../lib/model/errors.ts';
import { blockAddressOf } from '../../lib/model/terraform-code.ts';
import { controlsOf } from '../../localstack/controls.ts';
import { DEFAULT_REGION, endpointOf } from '../../localstack/environment.ts';
import type { Setpoint } from '../scratch-cloud.ts';
import { DEPLOYER, type Terraform } from './terraform.ts';

interface Stage {
  setpoint: Setpoint;
  terraform: Terraform;
  folder: string;
  port: number;
  url: string;
  /** The variables of the second apply. */
  varFile?: string;
  namesDeployer: boolean;
}

interface Resource {
  address: string;
  type: string;
  id: string;
  status: string;
  origin?: { terraform?: string[] };
}

const STACK = 'estate/default';
const ADMIN = 'arn:aws:iam::aws:policy/AdministratorAccess';
const PATIENCE_MS = 120_000;

const nameOf = (resource: Resource | undefined): string => resource?.origin?.terraform?.[0] ?? '';

/** Waits for a claim to hold, and prints it. */
async function see(claim: string, holds: () => Promise<boolean> | boolean, patienceMs = 0): Promise<void> {
  const start = Date.now();
  while (!(await holds())) {
    if (Date.now() - start >= patienceMs) throw new UserError(`This did not hold: ${claim}`);
    await sleep(250);
  }
  console.log(`ok  ${claim}${patienceMs > 0 ? ` (${((Date.now() - start) / 1000).toFixed(1)} s)` : ''}`);
}

/** Follows an applied estate, and then changes its first queue, group and role by hand and by Terraform. */
export async function tell({ setpoint, terraform, folder, port, url, varFile, namesDeployer }: Stage): Promise<void> {
  const endpoint = endpointOf(port);
  const hand = { endpoint, region: DEFAULT_REGION, credentials: { accessKeyId: 'alice', secretAccessKey: 'local' } };
  const [sqs, ec2, iam] = [new SQS(hand), new EC2(hand), new IAM(hand)];
  const controls = controlsOf(endpoint);

  async function json(...args: string[]) {
    const { stdout, stderr } = await setpoint(...args, '--json');
    const document = JSON.parse(stdout);
    if (document.error) throw new UserError(`setpoint ${args[0]} failed.\n${stderr}`);
    return document;
  }
  const deployer = namesDeployer ? ['--deployer', `*:user/${DEPLOYER}`] : [];
  const guard = (drift: string): Promise<{ resources: Resource[] }> =>
    json('guard', 'terraform', url, '--name', 'estate', '--drift', drift, ...deployer);
  const writes = async (): Promise<number> =>
    (await controls.events({ caller: 'assumed-role/Setpoint' })).filter(
      ({ eventSource }) => !eventSource.startsWith('states.'),
    ).length;
  const logged = async (kind: string): Promise<number> =>
    (await json('history', STACK, '--limit', '1000')).events.filter((event: { kind: string }) => event.kind === kind)
      .length;
  const alerts = async (): Promise<{ id: string }[]> => (await json('alerts')).alerts;
  const isQuiet = async (): Promise<boolean> => {
    const { drifted, unknown } = await json('sweep', STACK);
    return drifted + unknown === 0 && (await alerts()).length === 0;
  };
  let variables: string[] = [];
  const plansNothing = async (): Promise<boolean> =>
    (await terraform('plan', '-detailed-exitcode', ...variables)) === 0;
  /** Applies, and waits until Setpoint has followed that. */
  async function apply(claim: string, ...flags: string[]): Promise<void> {
    const rollouts = await logged('applied');
    await terraform('apply', '-auto-approve', '-parallelism=50', ...variables, ...flags);
    await see(claim, async () => (await logged('applied')) > rollouts, PATIENCE_MS);
  }

  const before = await writes();
  const { resources } = await guard('heal');
  await see(`${resources.length} resources are guarded, with no drift and no alert`, isQuiet);
  await see('Setpoint has written nothing', async () => (await writes()) === before);

  const [queue, group, role] = ['AWS::SQS::Queue', 'AWS::EC2::SecurityGroup', 'AWS::IAM::Role'].map((type) =>
    resources.find((it) => it.type === type && (type !== 'AWS::SQS::Queue' || !nameOf(it).startsWith('module.'))),
  );
  if (!queue || !group || !role) throw new UserError('The rest needs a group, a role and a queue of the root module.');
  const timeout = async (): Promise<number> =>
    Number(
      (await sqs.getQueueAttributes({ QueueUrl: queue.id, AttributeNames: ['All'] })).Attributes?.VisibilityTimeout,
    );
  const setByHand = (value: number): Promise<unknown> =>
    sqs.setQueueAttributes({ QueueUrl: queue.id, Attributes: { VisibilityTimeout: String(value) } });
  function override(resource: Resource, attributes: object): void {
    const [type = '', name = ''] = blockAddressOf(nameOf(resource)).split('.');
    const text = JSON.stringify({ resource: { [type]: { [name]: attributes } } });
    writeFileSync(join(folder, `${type}_override.tf.json`), text);
  }
  const setInCode = (seconds: number): void => override(queue, { visibility_timeout_seconds: seconds });

  const rule = { IpProtocol: 'tcp', FromPort: 2222, ToPort: 2222, CidrIp: '0.0.0.0/0' };
  await ec2.authorizeSecurityGroupIngress({ GroupId: group.id, ...rule });
  const isClosed = async (): Promise<boolean> => {
    const { SecurityGroups: [found] = [] } = await ec2.describeSecurityGroups({ GroupIds: [group.id] });
    return !found?.IpPermissions?.some(({ FromPort }) => FromPort === 2222);
  };
  await see(`an extra rule on ${nameOf(group)} is healed`, isClosed, PATIENCE_MS);

  const [written, asked] = [await writes(), await logged('asked')];
  variables = varFile ? [`-var-file=${varFile}`] : [];
  setInCode(200);
  // A function's code and environment are in no bundle, so only events can show that an apply has changed them.
  const lambda = resources.find((it) => nameOf(it).startsWith('aws_lambda_function.'));
  if (lambda) {
    writeFileSync(join(folder, 'second.zip'), zipSync({ 'index.js': Buffer.from('exports.handler = async () => 2;') }));
    const environment = { variables: { RELEASE: 'second' } };
    override(lambda, { filename: 'second.zip', environment, reserved_concurrent_executions: 5 });
  }
  await apply('a second apply is followed');
  await see('all is quiet again', isQuiet, PATIENCE_MS);
  await see(
    'it has caused no alert and no write',
    async () => (await writes()) === written && (await logged('asked')) === asked,
  );
  await setByHand(5);
  await see(
    `a change to ${nameOf(queue)} is healed to the new value`,
    async () => (await timeout()) === 200,
    PATIENCE_MS,
  );

  // The heal's read is slow, so it has been decided, by the old value, when the apply writes the new one.
  setInCode(300);
  await terraform('plan', '-out=race.plan', ...variables);
  const slow = { kind: 'delay', caller: 'assumed-role/Setpoint', service: 'sqs', mentions: queue.id } as const;
  const speedUp = await controls.addFault({ ...slow, operation: 'GetQueueAttributes', ms: 3000 });
  const beforeRace = await controls.sequence();
  await Promise.all([terraform('apply', 'race.plan'), setByHand(6)]);
  await speedUp();
  await see('after a heal and an apply at once, all is quiet again', isQuiet, PATIENCE_MS);
  await see('no write has come after that of the apply', async () => {
    const calls = await controls.calls({ since: beforeRace, operation: 'SetQueueAttributes', mentions: queue.id });
    return calls.at(-1)?.caller.endsWith(DEPLOYER) === true && (await timeout()) === 300;
  });
  await see('terraform plan exits 0', plansNothing);

  // While it only asks, changes by hand stay long enough for Terraform to copy them.
  await guard('ask');
  await Promise.all([setByHand(7), iam.attachRolePolicy({ RoleName: role.id, PolicyArn: ADMIN })]);
  await apply('a refresh-only apply is followed', '-refresh-only');
  await see('two changes by hand that it has copied are still drift', async () => {
    const { drifted } = await json('sweep', STACK);
    return drifted === 2 && JSON.stringify(await alerts()).includes(ADMIN) && (await alerts()).length === 2;
  });
  for (const { id } of await alerts()) await json('approve', id);
  await see('once both are approved, all is quiet', isQuiet, PATIENCE_MS);
  await see('terraform plan exits 0', plansNothing);
}
