import { parseDuration } from '../model/duration.ts';
import type { Result } from './output.ts';

export interface Flag {
  flags: string;
  help: string;
  /** `read` gives undefined for text that is not of the form. */
  parse?: { form: string; read(text: string, earlier: unknown): unknown };
  fallback?: unknown;
}

export interface CommandSpec {
  usage: string;
  summary: string;
  example: string;
  flags?: Flag[];
  /** A command's code is loaded only when it runs, which keeps `--help` quick. It takes its arguments, then its options. */
  load(): Promise<(...values: never[]) => Promise<Result>>;
}

export interface CommandFamily {
  usage: string;
  summary: string;
  subcommands: CommandSpec[];
}

const DURATION = { form: '90s, 15m, 2h or 7d', read: parseDuration };
const WHOLE_NUMBER = {
  form: 'a whole number above 0',
  read: (text: string) => (/^[1-9]\d{0,8}$/.test(text) ? Number(text) : undefined),
};
const SHARE = {
  form: 'a number from 0.01 to 1000',
  read: (text: string) => (Number(text) >= 0.01 && Number(text) <= 1000 ? Number(text) : undefined),
};
const PARAMETER = {
  form: 'KEY=VALUE',
  read(text: string, earlier: unknown): object | undefined {
    const cut = text.indexOf('=');
    return cut > 0 ? { ...(earlier as object), [text.slice(0, cut)]: text.slice(cut + 1) } : undefined;
  },
};

const BUNDLE: Flag[] = [
  { flags: '--env <name>', help: 'the environment, if setpoint.yaml lists several' },
  { flags: '--name <name>', help: "the stack's name, in place of the bundle's own" },
  { flags: '-p, --parameter <key=value>', help: 'a template parameter (repeatable)', parse: PARAMETER },
];
const YES: Flag = { flags: '-y, --yes', help: 'approve the plan that is printed, without asking' };
const PORT: Flag = { flags: '--port <number>', help: 'which of several clouds', parse: WHOLE_NUMBER, fallback: 4566 };
const PROPS: Flag = { flags: '--props <file>', help: "the construct's props, as JSON" };
const lasting = (help: string): Flag => ({ flags: '--for <duration>', help, parse: DURATION });

const REPORT: Flag[] = [
  { flags: '--format <name>', help: "html, json, csv, sarif or asff (default: by the file's extension, else html)" },
  { flags: '--out <file>', help: 'write the report to this file' },
];

const oneOf = (...words: string[]): Flag['parse'] => ({
  form: `one of ${words.join(', ')}`,
  read: (text) => words.find((word) => word === text),
});
const repeatable = (flags: string, help: string): Flag => ({
  flags,
  help: `${help} (repeatable)`,
  parse: { form: 'some text', read: (text, earlier = []) => (text ? [...(earlier as string[]), text] : undefined) },
});

const IMPORT: Flag[] = [
  { flags: '--name <name>', help: "the stack's name" },
  { flags: '--out <dir>', help: 'the folder to write the bundle to' },
  { flags: '--env <name>', help: 'its environment (default: default)' },
  {
    flags: '--drift <action>',
    help: 'what to do about drift: heal, ask, report or ignore',
    parse: oneOf('heal', 'ask', 'report', 'ignore'),
  },
  repeatable('--deployer <arn-pattern>', 'a user or role whose changes are never reverted'),
];

const importing = () => import('./commands/import.ts');
const offline = () => import('./commands/offline.ts');
const deploy = () => import('./commands/deploy.ts');
const ledger = () => import('./commands/ledger.ts');
const sweep = () => import('./commands/sweep.ts');
const audit = () => import('./commands/audit.ts');
const decide = () => import('./commands/decide.ts');
const pause = () => import('./commands/pause.ts');
const install = () => import('./commands/install.ts');
const local = () => import('./commands/local.ts');

export const COMMAND_GROUPS: Record<string, (CommandSpec | CommandFamily)[]> = {
  'Write a bundle:': [
    {
      usage: 'init [dir]',
      summary: 'write a starter bundle',
      example: 'init hello',
      load: async () => (await import('./commands/init.ts')).init,
    },
    {
      usage: 'validate [path]',
      summary: 'check a bundle, offline',
      example: 'validate hello',
      flags: BUNDLE,
      load: async () => (await offline()).validate,
    },
    {
      usage: 'graph [path]',
      summary: 'print its dependencies as Mermaid',
      example: 'graph hello',
      flags: BUNDLE,
      load: async () => (await offline()).graph,
    },
  ],
  'Take in what exists:': [
    {
      usage: 'guard',
      summary: 'guard a stack that another tool deploys',
      subcommands: [
        {
          usage: 'cloudformation [name]',
          summary: 'guard a CloudFormation or CDK stack, and follow its deployments',
          example: 'guard cloudformation Shop --drift heal',
          flags: [
            { flags: '--all', help: 'every stack in the account and region' },
            {
              flags: '--drift <action>',
              help: 'the default for drift (at first: ask)',
              parse: oneOf('heal', 'ask', 'report', 'ignore'),
            },
            { flags: '--settings <file>', help: 'drift rules and other keys of setpoint.yaml' },
            { flags: '--env <name>', help: 'guard it as NAME/<name>, in place of NAME/default' },
            { flags: '--account <id>', help: "its account, if not the control plane's" },
            { flags: '--in-region <name>', help: "its region, if not the control plane's" },
          ],
          load: async () => (await import('./commands/guard.ts')).guardCloudFormation,
        },
      ],
    },
    {
      usage: 'import',
      summary: 'write a bundle for existing resources',
      subcommands: [
        {
          usage: 'terraform <state>',
          summary: 'from a state: a file, an s3:// URL, or - for standard input',
          example: 'import terraform terraform.tfstate --name orders --out guard --drift heal',
          flags: [
            ...IMPORT,
            repeatable('--accept <address>', 'take this resource as the state has it, even over open drift'),
            { flags: '--parameter-values', help: 'copy the values of SSM parameters that are not SecureStrings' },
            { flags: '--offline', help: 'do not compare with AWS, nor ask the control plane about open drift' },
          ],
          load: async () => (await importing()).terraform,
        },
        {
          usage: 'live',
          summary: 'from the account, as it is now',
          example: 'import live --tag Team=orders --name orders --out orders',
          flags: [
            ...IMPORT,
            repeatable('--type <type>', 'resources of this type'),
            repeatable('--id <id>', 'the resource with this id or name; with --bundle, LOGICALID=ID'),
            repeatable('--tag <key[=value]>', 'resources with this tag'),
            { flags: '--mode <mode>', help: 'guard (the default) or manage', parse: oneOf('guard', 'manage') },
            { flags: '--bundle <path>', help: "find this bundle's resources, to rebuild a lost ledger" },
            { flags: '-p, --parameter <key=value>', help: 'a parameter of that bundle (repeatable)', parse: PARAMETER },
          ],
          load: async () => (await importing()).live,
        },
      ],
    },
  ],
  'Deploy it:': [
    {
      usage: 'plan [path]',
      summary: 'show what applying it would do',
      example: 'plan shop --env prod --out shop.plan',
      flags: [
        ...BUNDLE,
        { flags: '--out <file>', help: 'save the plan, for apply' },
        { flags: '--detailed-exitcode', help: 'exit with 2 if there are changes' },
      ],
      load: async () => (await deploy()).plan,
    },
    {
      usage: 'apply [path]',
      summary: 'roll out a bundle or a saved plan',
      example: 'apply shop --env prod -p Retention=30',
      flags: [...BUNDLE, YES],
      load: async () => (await deploy()).apply,
    },
    {
      usage: 'rollback <stack>',
      summary: 'go back to the previous bundle',
      example: 'rollback shop/prod',
      flags: [YES],
      load: async () => (await deploy()).rollback,
    },
    {
      usage: 'destroy <stack>',
      summary: 'remove everything in a stack',
      example: 'destroy shop/dev',
      flags: [YES],
      load: async () => (await deploy()).destroy,
    },
    {
      usage: 'forget <stack-or-address>',
      summary: 'stop tracking, and leave it running',
      example: 'forget shop/prod/Uploads',
      load: async () => (await deploy()).forget,
    },
  ],
  'See what is there:': [
    {
      usage: 'status [stack]',
      summary: 'list recorded resources',
      example: 'status shop/prod',
      load: async () => (await ledger()).status,
    },
    {
      usage: 'show <address>',
      summary: "print one resource's record",
      example: 'show shop/prod/Uploads',
      load: async () => (await ledger()).show,
    },
    {
      usage: 'explain <address>',
      summary: 'say which rule decided, and why',
      example: 'explain shop/prod/Worker',
      load: async () => (await import('./commands/explain.ts')).explain,
    },
    {
      usage: 'outputs <stack>',
      summary: "print a stack's outputs",
      example: 'outputs shop/prod',
      load: async () => (await ledger()).outputs,
    },
    {
      usage: 'history [stack-or-address]',
      summary: 'who changed what, and what was done',
      example: 'history shop/prod',
      flags: [
        { flags: '--limit <count>', help: 'how many of the newest entries', parse: WHOLE_NUMBER, fallback: 1000 },
      ],
      load: async () => (await ledger()).history,
    },
    {
      usage: 'refresh <stack>',
      summary: 'update the ledger, and nothing else',
      example: 'refresh shop/prod',
      load: async () => (await sweep()).refresh,
    },
    {
      usage: 'sweep [stack]',
      summary: 'handle drift, and check the rules, now',
      example: 'sweep',
      load: async () => (await sweep()).sweep,
    },
    {
      usage: 'check [path]',
      summary: 'compare with AWS, with no control plane',
      example: 'check shop --env prod',
      flags: BUNDLE,
      load: async () => (await import('./commands/check.ts')).check,
    },
  ],
  'Audit:': [
    {
      usage: 'scan',
      summary: 'run the baseline pack, with no control plane',
      example: 'scan --out scan.html',
      flags: [
        ...REPORT,
        { flags: '--quota-share <fraction>', help: 'how much of each API quota to use (default: 0.3)', parse: SHARE },
      ],
      load: async () => (await import('./commands/scan.ts')).scan,
    },
    {
      usage: 'report [stack]',
      summary: 'write up the latest sweeps',
      example: 'report --out findings.sarif',
      flags: [...REPORT, { flags: '--sweep <id>', help: 'one earlier sweep instead' }],
      load: async () => (await audit()).report,
    },
    {
      usage: 'unmanaged',
      summary: 'list what no stack records',
      example: 'unmanaged',
      flags: [{ flags: '--last', help: 'as the last sweep found it, without starting another' }],
      load: async () => (await audit()).unmanaged,
    },
  ],
  'Decide:': [
    {
      usage: 'alerts [stack]',
      summary: 'list what waits for a decision',
      example: 'alerts',
      load: async () => (await decide()).alerts,
    },
    {
      usage: 'approve <id>',
      summary: 'let Setpoint do what an alert shows',
      example: 'approve a1b2c3d4e',
      load: async () => (await decide()).approve,
    },
    {
      usage: 'reject <id>',
      summary: 'leave things as they are',
      example: 'reject a1b2c3d4e',
      load: async () => (await decide()).reject,
    },
    {
      usage: 'accept <id>',
      summary: 'keep the live values as desired',
      example: 'accept a1b2c3d4e',
      load: async () => (await decide()).accept,
    },
    {
      usage: 'snooze <id>',
      summary: 'ask again later',
      example: 'snooze a1b2c3d4e --for 2h',
      flags: [lasting('how long (default: 1h)')],
      load: async () => (await decide()).snooze,
    },
    {
      usage: 'undo <address>',
      summary: 'put back what the last heal removed',
      example: 'undo shop/prod/Web',
      flags: [lasting('how long to snooze the resource (default: 1d)')],
      load: async () => (await decide()).undo,
    },
    {
      usage: 'pause [stack]',
      summary: 'stop all writing, and keep watching',
      example: 'pause shop/prod --for 2h --reason incident',
      flags: [lasting('how long (default: 1h)'), { flags: '--reason <text>', help: 'why, for the history' }],
      load: async () => (await pause()).pause,
    },
    {
      usage: 'resume [stack]',
      summary: 'end a pause, and catch up',
      example: 'resume shop/prod',
      load: async () => (await pause()).resume,
    },
    {
      usage: 'redrive',
      summary: 'retry the dead letters',
      example: 'redrive',
      load: async () => (await import('./commands/redrive.ts')).redrive,
    },
  ],
  'Run it on AWS:': [
    {
      usage: 'install',
      summary: 'deploy or upgrade the control plane',
      example: 'install --read-only --create-trail',
      flags: [
        { flags: '--read-only', help: 'give it no permission to write any watched resource' },
        { flags: '--read-write', help: 'end that' },
        { flags: '--create-trail', help: 'create a CloudTrail trail, for an account that has none' },
        PROPS,
        { flags: '--dry-run', help: 'show the permissions, and stop' },
        { flags: '-y, --yes', help: 'accept the permissions that are printed, without asking' },
      ],
      load: async () => (await install()).install,
    },
    {
      usage: 'doctor',
      summary: 'check the control plane, and say what to mend',
      example: 'doctor',
      load: async () => (await import('./commands/doctor.ts')).doctor,
    },
    {
      usage: 'uninstall',
      summary: 'remove it, and leave your resources running',
      example: 'uninstall',
      flags: [{ flags: '-y, --yes', help: 'do not ask' }],
      load: async () => (await install()).uninstall,
    },
  ],
};

export const LOCAL_COMMANDS: CommandSpec[] = [
  {
    usage: 'up',
    summary: 'start it, with the control plane in it',
    example: 'local up --port 4600',
    flags: [PORT, PROPS],
    load: async () => (await local()).up,
  },
  { usage: 'down', summary: 'stop it', example: 'local down', flags: [PORT], load: async () => (await local()).down },
  {
    usage: 'env',
    summary: 'print the lines that point a shell at it',
    example: 'local env',
    flags: [PORT],
    load: async () => (await local()).env,
  },
];
