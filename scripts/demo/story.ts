import { EC2 } from '@aws-sdk/client-ec2';
import { IAM } from '@aws-sdk/client-iam';
import { createClient } from '../../lib/aws/session.ts';
import { waitFor } from '../../lib/cli/wait.ts';
import { type ControlPlane, connect } from '../../lib/control-plane/client.ts';
import { type Alert, alertId } from '../../lib/model/alert.ts';
import { MINUTE_MS } from '../../lib/model/duration.ts';
import { UserError } from '../../lib/model/errors.ts';
import type { Stage } from './stage.ts';

const STACK = 'shop/prod';
const ROLE = 'shop-prod-worker';
const ADMINISTRATOR = 'arn:aws:iam::aws:policy/AdministratorAccess';

async function until<Answer>(what: string, ask: () => Promise<Answer | undefined>): Promise<Answer> {
  const answer = await waitFor(ask, MINUTE_MS);
  if (answer === undefined) throw new UserError(`Waited a minute for ${what}, in vain. See "setpoint history".`);
  return answer;
}

/** `portFlag` is what commands need to find a cloud that is not on the default port. */
export async function tellStory(stage: Stage, portFlag: string): Promise<void> {
  const plane = await connect(stage.as('developer'));
  const earlier = await plane.ledger.stack(STACK);
  if (earlier) {
    stage.heading('0. Clear away the last run');
    if (earlier.pause) await stage.setpoint('resume', STACK);
    await stage.setpoint('destroy', STACK, '--yes');
  }

  stage.heading('1. Apply a bundle');
  const began = Date.now();
  await stage.setpoint('apply', 'examples/shop', '--env', 'prod', '--yes');
  stage.done('Uploaded to S3, and rolled out by Step Functions', began);

  await openPort22(stage, plane);
  const alert = await widenRole(stage, plane);

  stage.heading('Try next');
  stage.say(
    `eval "$(npx --no setpoint local env${portFlag})"`,
    `npx --no setpoint approve ${alertId(alert)}   # takes the policy off the role`,
    'npx --no setpoint status',
    'npx --no setpoint history',
    'npx --no setpoint console',
    'Then write a bundle of your own: docs/first-lesson.md',
  );
  stage.heading('To stop');
  stage.say(`npx --no setpoint local down${portFlag}`);
}

async function openPort22(stage: Stage, { ledger }: ControlPlane): Promise<void> {
  stage.heading('2. The IAM user alice opens port 22 to the world');
  const ec2 = createClient(EC2, stage.as('alice'));
  const GroupId = String((await ledger.stack(STACK))?.outputs.WebGroup?.value);
  const ssh = { IpProtocol: 'tcp', FromPort: 22, ToPort: 22, IpRanges: [{ CidrIp: '0.0.0.0/0' }] };
  const began = Date.now();
  await ec2.authorizeSecurityGroupIngress({ GroupId, IpPermissions: [ssh] });
  await until('port 22 to close', async () => {
    const { SecurityGroups: [group] = [] } = await ec2.describeSecurityGroups({ GroupIds: [GroupId] });
    return group?.IpPermissions?.some(({ FromPort }) => FromPort === 22) ? undefined : true;
  });
  stage.done('Setpoint has closed it again', began);
  await until('the heal to be recorded', async () => {
    const entries = await ledger.history(`${STACK}/Web`, { limit: 1 });
    return entries.find(({ kind }) => kind === 'healed');
  });
  await stage.setpoint('history', `${STACK}/Web`, '--limit', '2');
}

async function widenRole(stage: Stage, { ledger }: ControlPlane): Promise<Alert> {
  stage.heading('3. The IAM user bob makes a role an administrator, and the bundle says to ask about IAM');
  const began = Date.now();
  await createClient(IAM, stage.as('bob')).attachRolePolicy({ RoleName: ROLE, PolicyArn: ADMINISTRATOR });
  const alert = await until('an alert', async () =>
    (await ledger.openAlerts()).find(({ address }) => address === `${STACK}/Worker`),
  );
  stage.done('Setpoint has changed nothing, and waits for approval', began);
  await stage.setpoint('alerts');
  return alert;
}
