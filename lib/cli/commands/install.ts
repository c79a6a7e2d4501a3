import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Aws } from '../../aws/session.ts';
import type { Settings } from '../../cdk/props.ts';
import { isTrailLogging } from '../../control-plane/trail.ts';
import { isNamedIn } from '../../install/administrators.ts';
import { changesBetween, READS_MORE } from '../../install/changes.ts';
import { CARRIED_TEAM, type Choice, chooseProps } from '../../install/choose-props.ts';
import { concurrencyProblems } from '../../install/concurrency.ts';
import { deployAssembly, synthesize, toolkitTelling } from '../../install/deploy.ts';
import { listenerProblems, subscribe } from '../../install/listeners.ts';
import { accessIn } from '../../install/permissions.ts';
import {
  type Attachment,
  attachmentsOf,
  detach,
  type PeoplesPolicy,
  peoplesPoliciesIn,
} from '../../install/policy-holders.ts';
import { type Installer, installerOf } from '../../install/principals.ts';
import { orUnknown, type Problem } from '../../install/problem.ts';
import { stacksWithSecrets } from '../../install/secret-users.ts';
import { type Installed, installedStack, readsEveryService, requireDeployable } from '../../install/stack.ts';
import { dropReplacedCode, secureStagingBucket, setStagingPolicy } from '../../install/staging-bucket.ts';
import { STACK_NAME, stagingBucketOf } from '../../model/control-plane.ts';
import { printable } from '../../model/describe.ts';
import { messageOf, UserError } from '../../model/errors.ts';
import { valueAt } from '../../model/json.ts';
import type { Level } from '../../model/limits.ts';
import { confirm } from '../confirm.ts';
import { type CommonOptions, columns, indent, paint, type Result, say } from '../output.ts';
import { ownAccount } from '../own-account.ts';
import { showProgress } from '../progress.ts';
import { propsIn } from '../props-file.ts';
import { attachmentLines, changeLines, limitLines, memberLines, permissionLines } from '../views/install.ts';

interface InstallOptions extends CommonOptions {
  yes?: boolean;
  dryRun?: boolean;
  props?: string;
  readOnly?: boolean;
  healOnly?: boolean;
  readWrite?: boolean;
  createTrail?: boolean;
  notify?: string;
}

function levelAskedFor({ readOnly, healOnly, readWrite }: InstallOptions): Level | undefined {
  const flags = { 'read-only': readOnly, 'heal-only': healOnly, 'read-write': readWrite };
  const levels = (Object.keys(flags) as Level[]).filter((level) => flags[level]);
  if (levels.length > 1) throw new UserError(`Give only one of ${levels.map((level) => `--${level}`).join(' and ')}.`);
  return levels[0];
}

const warningLines = (problems: Problem[]): string[] =>
  problems.map(({ problem, remedy }) => paint('yellow', printable(`${problem} ${remedy}`)));

async function trailLines(aws: Aws, { settings }: Choice): Promise<string[]> {
  if (settings.createTrail)
    return ['It has a trail of its own. AWS charges for each trail after the first in a region.'];
  const isLogging = await isTrailLogging(aws).catch(() => undefined);
  if (isLogging) return [];
  const finding = isLogging === false ? 'No trail logs this region' : 'The trails could not be read';
  return [paint('yellow', `${finding}. Without one, only sweeps find drift: add --create-trail to make one.`)];
}

async function secretLines(aws: Aws, installed: Installed, { earlier, settings }: Choice): Promise<string[]> {
  const { secrets } = settings.limits;
  if (secrets.includes('*') || earlier?.limits.secrets.every((pattern) => secrets.includes(pattern))) return [];
  const outcome = 'A rollout is refused if it looks up one that the secrets prop does not name.';
  const line = await stacksWithSecrets(aws, installed).then(
    (stacks) => stacks.length > 0 && `The bundles of ${stacks.join(', ')} look up secrets. ${outcome}`,
    (error) => `The stored bundles could not be searched for secrets: ${messageOf(error)}. ${outcome}`,
  );
  return line ? [paint('yellow', printable(line))] : [];
}

async function upgradeLines(aws: Aws, installed: Installed, choice: Choice): Promise<string[]> {
  const isCarried = installed.predatesTeams && Object.hasOwn(choice.settings.limits.teams, CARRIED_TEAM);
  return [
    ...(isCarried
      ? [
          `A policy for people is no longer enough. Those who hold one now are carried into the team ${CARRIED_TEAM}.`,
          'Keep that team in any file that you give to --props later, and add to it whoever joins one of their groups.',
        ]
      : []),
    ...(await secretLines(aws, installed, choice)),
    ...memberLines(choice.settings),
  ];
}

/** CloudFormation leaves behind a policy that is attached, and with it all that the earlier release had granted. */
async function retirePolicies(aws: Aws, before: PeoplesPolicy[], attachments: Attachment[]): Promise<string[]> {
  const resources = (await installedStack(aws))?.resources.filter(({ declared }) => declared) ?? [];
  const now = peoplesPoliciesIn({ resources });
  await detach(
    aws,
    attachments.filter(({ policy }) => !now.some(({ arn }) => arn === policy)),
  );
  return now
    .filter(({ arn, kind }) => before.some((old) => old.kind === kind) && !before.some((old) => old.arn === arn))
    .map(({ kind, arn }) => paint('yellow', `${arn} is new. Attach it to each ${kind.toLowerCase()}.`));
}

interface Deployment {
  aws: Aws;
  installer: Installer;
  installed?: Installed;
  choice: Choice;
  outdir: string;
}

async function deploy(
  options: InstallOptions,
  { aws, installer, installed, choice: { earlier, settings }, outdir }: Deployment,
): Promise<Record<string, string>> {
  const { administrators } = settings.limits;
  // If the update fails, the earlier administrators are still the ones in force.
  const meanwhile = earlier?.limits.administrators ?? administrators;
  await secureStagingBucket(aws, isNamedIn(meanwhile, installer) ? meanwhile : [...meanwhile, installer.principal]);
  for (const key of installed?.predatesTeams ? await dropReplacedCode(aws, installed) : []) {
    const warning = `${key} in the bucket ${stagingBucketOf(aws)} was not the code that the functions run. It has been deleted, and its versions are kept: find out who wrote it.`;
    say(options, paint('yellow', printable(warning)));
  }
  const toolkit = toolkitTelling((line) => process.env.SETPOINT_DEBUG && say(options, line));
  const outputs = await deployAssembly(toolkit, outdir).catch((error) => {
    const next = earlier ? '' : '\nMend that and run this again, or remove what is left with "setpoint uninstall".';
    throw new UserError(`CloudFormation could not deploy the stack ${STACK_NAME}: ${messageOf(error)}${next}`);
  });
  await setStagingPolicy(aws, administrators);
  return outputs;
}

async function listenerLines(
  aws: Aws,
  topic: string,
  email: string | undefined,
  { limits }: Settings,
): Promise<string[]> {
  if (email) await subscribe(aws, topic, email);
  return warningLines(await orUnknown(listenerProblems(aws, topic, limits.noticeRoutes)));
}

export async function install(options: InstallOptions): Promise<Result> {
  const level = levelAskedFor(options);
  const file = options.props ? await propsIn(options.props) : undefined;
  const aws = await ownAccount(options.region);
  const [installer, installed] = await Promise.all([installerOf(aws), installedStack(aws)]);
  if (installed) requireDeployable(installed);
  const choice = await chooseProps(aws, installer, installed, { level, file, createTrail: options.createTrail });
  const { props, settings, earlier } = choice;
  const outdir = await mkdtemp(join(tmpdir(), 'setpoint-install-'));
  try {
    const { account, region } = aws;
    const template = synthesize(aws, props, outdir);
    const permissions = accessIn(template);
    const changes = earlier && changesBetween(earlier, settings);
    if (installed && !readsEveryService(installed)) changes?.wider.push(READS_MORE);
    const policies = installed && earlier ? peoplesPoliciesIn(installed) : [];
    const attachments = await attachmentsOf(aws, policies);
    const dropped = policies.filter(({ logicalId }) => !valueAt(template, ['Resources', logicalId]));
    const verb = earlier ? 'updates' : installed ? 'replaces what a failed install has left of' : 'creates';
    const preview = [
      ...permissionLines(account, permissions),
      '',
      ...limitLines(settings),
      ...(changes ? changeLines(changes) : []),
      '',
      ...(installed && earlier ? await upgradeLines(aws, installed, choice) : []),
      ...attachmentLines(attachments.filter(({ policy }) => dropped.some(({ arn }) => arn === policy))),
      `This ${verb} the stack ${STACK_NAME} in ${region}, and keeps its code in the bucket ${stagingBucketOf(aws)}.`,
      printable(`Props: ${JSON.stringify(props)}`),
      ...(await trailLines(aws, choice)),
      ...warningLines(await orUnknown(concurrencyProblems(aws))),
    ];
    const json = { account, region, level: settings.limits.level, props, changes, permissions };
    if (options.dryRun) return { json: { ...json, installed: false, template }, text: preview.join('\n') };
    say(options, ...preview);
    if (!options.yes) await confirm(`${earlier ? 'Update' : 'Install'} Setpoint?`);

    say(options, '', 'Deploying. On AWS this takes a few minutes.');
    showProgress(`Deploying the stack ${STACK_NAME}`);
    const outputs = await deploy(options, { aws, installer, installed, choice, outdir });
    const text = [
      `Installed Setpoint in account ${account}, ${region}.`,
      ...indent(columns(Object.entries(outputs))),
      ...(await retirePolicies(aws, policies, attachments)),
      ...(await listenerLines(aws, outputs.Notices ?? '', options.notify, settings)),
      'Check it with "setpoint doctor", and start with "setpoint guard cloudformation NAME".',
    ];
    return { json: { ...json, installed: true, outputs }, text: text.join('\n') };
  } finally {
    await rm(outdir, { recursive: true, force: true });
  }
}
