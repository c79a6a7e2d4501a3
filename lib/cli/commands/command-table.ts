import {
  BUNDLE,
  DAY,
  DRIFT_ACTION,
  EMAIL,
  type Flag,
  IMPORT,
  lasting,
  ONLY,
  oneOf,
  PARAMETER,
  PORT,
  PROPS,
  REPORT,
  repeatable,
  SHARE,
  WHOLE_NUMBER,
  YES,
} from '../flags.ts';
import type { Result } from '../output.ts';

export interface CommandSpec {
  usage: string;
  summary: string;
  example: string | string[];
  flags?: Flag[];
  /** What the progress line says, for a command that can take a while. */
  doing?: string;
  /** A command's code is loaded only when it runs, which keeps `--help` quick. It takes its arguments, then its options. */
  load(): Promise<(...values: never[]) => Promise<Result>>;
}

export interface CommandFamily {
  usage: string;
  summary: string;
  subcommands: CommandSpec[];
}

const importing = () => import('./import.ts');
const offline = () => import('./offline.ts');
const deploy = () => import('./deploy.ts');
const ledger = () => import('./ledger.ts');
const sweep = () => import('./sweep.ts');
const audit = () => import('./audit.ts');
const decide = () => import('./decide.ts');
const pause = () => import('./pause.ts');
const holds = () => import('./holds.ts');
const local = () => import('./local.ts');

export const COMMAND_GROUPS: Record<string, (CommandSpec | CommandFamily)[]> = {
  'Write a bundle:': [
    {
      usage: 'init [dir]',
      summary: 'write a starter bundle',
      example: 'init hello',
      load: async () => (await import('./init.ts')).init,
    },
    {
      usage: 'validate [path]',
      summary: 'check a bundle, offline',
      example: ['validate hello', 'validate cdk.out --name Shop'],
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
          example: ['guard cloudformation Shop --drift heal', 'guard cloudformation --all'],
          doing: 'Reading CloudFormation',
          flags: [
            { flags: '--all', help: 'every stack in the account and region' },
            {
              flags: '--drift <action>',
              help: 'the default for drift (at first: ask)',
              parse: DRIFT_ACTION,
            },
            { flags: '--settings <file>', help: 'drift rules and other keys of setpoint.yaml' },
            { flags: '--env <name>', help: 'guard it as NAME/<name>, in place of NAME/default' },
            { flags: '--account <id>', help: "its account, if not the control plane's" },
            { flags: '--in-region <name>', help: "its region, if not the control plane's" },
          ],
          load: async () => (await import('./guard.ts')).guardCloudFormation,
        },
        {
          usage: 'terraform <state>',
          summary: 'guard a Terraform state in S3, and follow its applies',
          example:
            "guard terraform s3://states/orders.tfstate --name orders --deployer 'arn:aws:iam::*:role/terraform-*' --source .",
          doing: 'Reading the state',
          flags: [
            { flags: '--name <name>', help: "the stack's name" },
            { flags: '--env <name>', help: 'guard it as NAME/<name>, in place of NAME/default' },
            { flags: '--drift <action>', help: 'the default for drift (at first: ask)', parse: DRIFT_ACTION },
            repeatable('--deployer <arn>', 'who applies it; * matches any text'),
            { flags: '--source <dir>', help: 'its root module, for ignore_changes and inline attributes' },
            { flags: '--settings <file>', help: 'drift rules and other keys of setpoint.yaml' },
            { flags: '--lock-table <name>', help: 'its lock table, if that is not found; in another account, its ARN' },
            { flags: '--parameter-values', help: 'copy the values of SSM parameters that are not SecureStrings' },
            { flags: '--account <id>', help: "the account of its resources, if not the control plane's" },
            { flags: '--in-region <name>', help: 'the region of its first stack' },
          ],
          load: async () => (await import('./guard-terraform.ts')).guardTerraform,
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
          example: [
            'import terraform terraform.tfstate --name orders --out guard --drift heal',
            'terraform state pull | setpoint import terraform - --name orders --out guard',
          ],
          doing: 'Importing',
          flags: [
            ...IMPORT,
            { flags: '--source <dir>', help: 'read ignore_changes, and what the code sets, from this root module' },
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
          doing: 'Importing',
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
      example: ['plan shop --env prod --out shop.plan', 'plan shop --env prod --format markdown > comment.md'],
      doing: 'Planning',
      flags: [
        ...BUNDLE,
        { flags: '--out <file>', help: 'save the plan, for apply' },
        { flags: '--format <name>', help: 'text, or markdown for a pull request', parse: oneOf('text', 'markdown') },
        { flags: '--detailed-exitcode', help: 'exit with 2 if there are changes' },
      ],
      load: async () => (await deploy()).plan,
    },
    {
      usage: 'apply [path]',
      summary: 'roll out a bundle or a saved plan',
      example: ['apply shop --env prod -p Retention=30', 'apply shop.plan'],
      doing: 'Planning',
      flags: [...BUNDLE, YES],
      load: async () => (await deploy()).apply,
    },
    {
      usage: 'rollback <stack>',
      summary: 'go back to the previous bundle',
      example: 'rollback shop/prod',
      doing: 'Planning',
      flags: [YES],
      load: async () => (await deploy()).rollback,
    },
    {
      usage: 'destroy <stack>',
      summary: 'remove everything in a stack',
      example: 'destroy shop/dev',
      doing: 'Planning',
      flags: [YES],
      load: async () => (await deploy()).destroy,
    },
    {
      usage: 'forget <stack-or-address>',
      summary: 'stop tracking, and leave it running',
      example: 'forget shop/prod/Uploads',
      doing: 'Forgetting',
      load: async () => (await deploy()).forget,
    },
  ],
  'See what is there:': [
    {
      usage: 'status [stack]',
      summary: 'list recorded resources',
      example: ['status', 'status shop/prod --json'],
      doing: 'Reading the ledger',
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
      load: async () => (await import('./explain.ts')).explain,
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
      example: ['history shop/prod', 'history shop/prod/Uploads --limit 10'],
      doing: 'Reading the ledger',
      flags: [
        { flags: '--limit <count>', help: 'how many of the newest entries', parse: WHOLE_NUMBER, fallback: 1000 },
      ],
      load: async () => (await ledger()).history,
    },
    {
      usage: 'watch [stack-or-address]',
      summary: 'follow drift, heals and decisions, live',
      example: ['watch', 'watch shop/prod --for 10m --json-lines'],
      flags: [
        lasting('stop after this long (default: at Ctrl-C)'),
        { flags: '--json-lines', help: 'print each entry at once, as one line of JSON' },
      ],
      load: async () => (await import('./watch.ts')).watch,
    },
    {
      usage: 'refresh <stack>',
      summary: 'update the ledger, and nothing else',
      example: 'refresh shop/prod',
      doing: 'Refreshing',
      load: async () => (await sweep()).refresh,
    },
    {
      usage: 'sweep [stack]',
      summary: 'handle drift, and check the rules, now',
      example: ['sweep', 'sweep shop/prod --json'],
      doing: 'Sweeping',
      load: async () => (await sweep()).sweep,
    },
    {
      usage: 'check [path]',
      summary: 'compare with AWS, with no control plane',
      example: 'check shop --env prod',
      doing: 'Comparing with AWS',
      flags: BUNDLE,
      load: async () => (await import('./check.ts')).check,
    },
  ],
  'Audit:': [
    {
      usage: 'scan',
      summary: 'run the baseline pack, with no control plane',
      example: 'scan --out scan.html',
      doing: 'Scanning the account',
      flags: [
        ...REPORT,
        { flags: '--quota-share <fraction>', help: 'how much of each API quota to use (default: 0.3)', parse: SHARE },
      ],
      load: async () => (await import('./scan.ts')).scan,
    },
    {
      usage: 'report [stack]',
      summary: 'write up a period, for an auditor',
      example: ['report --from 2027-01-01 --to 2027-03-31 --out q1.html', 'report --out findings.sarif'],
      doing: 'Reading the reports',
      flags: [
        ...REPORT,
        { flags: '--from <day>', help: 'its first day, in UTC (default: 30 days in all)', parse: DAY },
        { flags: '--to <day>', help: 'its last day (default: today)', parse: DAY },
        { flags: '--sweep <id>', help: 'one earlier sweep instead' },
      ],
      load: async () => (await audit()).report,
    },
    {
      usage: 'unmanaged',
      summary: 'list what no stack records',
      example: 'unmanaged',
      doing: 'Looking for unmanaged resources',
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
      example: ['approve a1b2c3d4e', 'approve a1b2c3d4e --only 1,3'],
      flags: [ONLY],
      doing: 'Waiting for the outcome',
      load: async () => (await decide()).approve,
    },
    {
      usage: 'reject <id>',
      summary: 'leave things as they are',
      example: 'reject a1b2c3d4e',
      doing: 'Waiting for the outcome',
      load: async () => (await decide()).reject,
    },
    {
      usage: 'accept <id>',
      summary: 'keep the live values, or excuse a finding',
      example: [
        'accept a1b2c3d4e',
        'accept a1b2c3d4e --only 2',
        'accept 5d41402abc4b2a76b9719d91 --reason "a public site" --until 2027-03-01',
      ],
      flags: [
        ONLY,
        { flags: '--reason <text>', help: 'for a finding: why, for the report' },
        { flags: '--until <day>', help: 'for a finding: the last day, at most a year ahead', parse: DAY },
      ],
      doing: 'Waiting for the outcome',
      load: async () => (await decide()).accept,
    },
    {
      usage: 'codify <alert-or-address>',
      summary: 'put the live values into your own source',
      example: ['codify a1b2c3d4e --source infra', 'codify shop/prod/Orders --source infra --write'],
      doing: 'Reading the source',
      flags: [
        { flags: '--source <dir>', help: 'the folder with the templates or the Terraform code, or the main template' },
        { flags: '--write', help: 'edit the files, and not only print the patch' },
        { flags: '--name <name>', help: "the stack's name, if it was applied with --name" },
        {
          flags: '-p, --parameter <key=value>',
          help: 'a parameter that it was deployed with (repeatable)',
          parse: PARAMETER,
        },
      ],
      load: async () => (await import('./codify.ts')).codify,
    },
    {
      usage: 'snooze <id>',
      summary: 'hold what an alert shows, and ask again later',
      example: 'snooze a1b2c3d4e --for 2h',
      flags: [lasting('how long (default: 1h)')],
      load: async () => (await decide()).snooze,
    },
    {
      usage: 'undo <address>',
      summary: 'put back what the last heal removed',
      example: 'undo shop/prod/Web',
      doing: 'Undoing',
      flags: [
        lasting('how long to hold it (default: 1d)'),
        { flags: '--reason <text>', help: 'why, for the hold' },
        { ...ONLY, help: 'only these of the differences that it reverted' },
        { ...YES, help: 'put back what may grant access, without asking' },
      ],
      load: async () => (await import('./undo.ts')).undo,
    },
    {
      usage: 'hold <address>',
      summary: 'leave some properties alone for a while',
      example: 'hold orders-worker --path ReservedConcurrentExecutions --for 4h --reason "incident 4121"',
      flags: [
        repeatable('--path <path>', 'a property, in place of all but what grants access'),
        lasting('how long (default: 1h)'),
        { flags: '--reason <text>', help: 'why, for whoever finds the hold' },
      ],
      load: async () => (await holds()).hold,
    },
    {
      usage: 'holds [stack]',
      summary: 'list the holds, snoozes, accepted values and pauses',
      example: 'holds',
      load: async () => (await holds()).holds,
    },
    {
      usage: 'release <address>',
      summary: 'end a hold, a snooze or an acceptance',
      example: [
        'release shop/prod/Worker',
        'release shop/prod/Worker --path Timeout',
        'release 5d41402abc4b2a76b9719d91',
      ],
      doing: 'Releasing',
      flags: [repeatable('--path <path>', 'only what is on this property')],
      load: async () => (await holds()).release,
    },
    {
      usage: 'pause [stack]',
      summary: 'stop all writing, and keep watching',
      example: 'pause shop/prod --for 2h --reason incident',
      flags: [
        lasting('how long (default: 1h)'),
        { flags: '--reason <text>', help: 'why, for the history' },
        { flags: '--shorten', help: 'also if that ends an earlier pause sooner' },
      ],
      load: async () => (await pause()).pause,
    },
    {
      usage: 'resume [stack]',
      summary: 'end a pause, and catch up',
      example: 'resume shop/prod',
      load: async () => (await pause()).resume,
    },
    {
      usage: 'console [alert-or-address]',
      summary: 'see and decide in a web browser',
      example: 'console a1b2c3d4e',
      flags: [
        { flags: '--port <number>', help: 'the port on 127.0.0.1 (default: any free one)', parse: WHOLE_NUMBER },
        { flags: '--source <dir>', help: "show codify's patches for this folder, which is only read" },
      ],
      load: async () => (await import('./console.ts')).webConsole,
    },
    {
      usage: 'redrive',
      summary: 'retry the dead letters',
      example: 'redrive',
      doing: 'Moving dead letters',
      load: async () => (await import('./redrive.ts')).redrive,
    },
  ],
  'Run it on AWS:': [
    {
      usage: 'install',
      summary: 'deploy or upgrade the control plane',
      example: [
        'install --create-trail --notify on-call@example.com',
        'install --heal-only',
        'install --props props.json --dry-run',
      ],
      doing: 'Synthesizing',
      flags: [
        { flags: '--read-only', help: 'it changes none of your resources (the default for a first install)' },
        { flags: '--heal-only', help: 'it may change resources that exist, and never create or delete one' },
        { flags: '--read-write', help: 'it may create, change and delete resources' },
        { flags: '--notify <email>', help: 'subscribe this address to the notices and alarms', parse: EMAIL },
        { flags: '--create-trail', help: 'create a CloudTrail trail, for an account that has none' },
        PROPS,
        { flags: '--dry-run', help: 'show the permissions, and stop' },
        { flags: '-y, --yes', help: 'accept the permissions that are printed, without asking' },
      ],
      load: async () => (await import('./install.ts')).install,
    },
    {
      usage: 'doctor',
      summary: 'check the control plane, and say what to mend',
      example: 'doctor',
      doing: 'Checking the control plane',
      load: async () => (await import('./doctor.ts')).doctor,
    },
    {
      usage: 'uninstall',
      summary: 'remove it, and leave your resources running',
      example: 'uninstall',
      flags: [{ flags: '-y, --yes', help: 'do not ask' }],
      load: async () => (await import('./uninstall.ts')).uninstall,
    },
  ],
  'Try it without AWS:': [
    {
      usage: 'local',
      summary: 'run a cloud on this machine',
      subcommands: [
        {
          usage: 'up',
          summary: 'start it, with the control plane in it',
          example: ['local up', 'local up --port 4600'],
          doing: 'Starting',
          flags: [PORT, PROPS],
          load: async () => (await local()).up,
        },
        {
          usage: 'down',
          summary: 'stop it',
          example: 'local down',
          flags: [PORT],
          load: async () => (await local()).down,
        },
        {
          usage: 'env',
          summary: 'print the lines that point a shell at it',
          example: 'eval "$(setpoint local env)"',
          flags: [PORT],
          load: async () => (await local()).env,
        },
      ],
    },
  ],
  'For your shell and editor:': [
    {
      usage: 'completion <shell>',
      summary: 'print Tab completion for bash, zsh or fish',
      example: ['eval "$(setpoint completion bash)"', 'eval "$(setpoint completion zsh)"', 'completion fish | source'],
      load: async () => (await import('./completion.ts')).completion,
    },
    {
      usage: 'schema',
      summary: 'print the JSON Schema of setpoint.yaml',
      example: 'schema > setpoint.schema.json',
      load: async () => (await import('./schema.ts')).schema,
    },
  ],
};

export const FIRST_STEPS = ['local up', 'eval "$(setpoint local env)"', 'init hello', 'apply hello', 'watch'];
