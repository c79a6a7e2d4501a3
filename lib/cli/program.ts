import { createRequire } from 'node:module';
import { Command, InvalidArgumentError } from 'commander';
import { parseDuration } from '../model/duration.ts';
import type { Result } from './output.ts';

const DEFAULT_PORT = 4566;

function parameter(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const cut = text.indexOf('=');
  if (cut < 1) throw new InvalidArgumentError('Write it as KEY=VALUE.');
  return { ...earlier, [text.slice(0, cut)]: text.slice(cut + 1) };
}

function duration(text: string): number {
  const ms = parseDuration(text);
  if (!ms) throw new InvalidArgumentError('Write it as 90s, 15m, 2h or 7d.');
  return ms;
}

function wholeNumber(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('It must be a whole number above 0.');
  return Number(text);
}

type Handler = (...values: never[]) => Promise<Result>;

/** A command's code is loaded only when it runs, which keeps `--help` quick. */
function define(
  parent: Command,
  usage: string,
  summary: string,
  example: string,
  load: () => Promise<Handler>,
): Command {
  return parent
    .command(usage)
    .description(summary)
    .addHelpText('after', `\nExample:\n  setpoint ${example}`)
    .action(async (...values: unknown[]) => {
      const command = values.at(-1) as Command;
      const options = command.optsWithGlobals();
      const { run } = await import('./run.ts');
      await run(options, async () => (await load())(...([...command.processedArgs, options] as never[])));
    });
}

const takesBundle = (command: Command): Command =>
  command
    .option('--env <name>', 'the environment, if setpoint.yaml lists several')
    .option('--name <name>', "the stack's name, in place of the bundle's own")
    .option('-p, --parameter <key=value>', 'a template parameter (repeatable)', parameter);

const asksFirst = (command: Command): Command =>
  command.option('-y, --yes', 'approve the plan that is printed, without asking');

export function createProgram(): Command {
  const program = new Command('setpoint')
    .description('Keeps an AWS account the way it was declared.')
    .version(createRequire(import.meta.url)('setpoint/package.json').version)
    .option('--json', 'print one JSON document, and nothing else, on standard output')
    .option('--profile <name>', 'the AWS profile')
    .option('--region <name>', 'the AWS region')
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({
      outputError(message, write) {
        write(message);
        if (process.argv.includes('--json'))
          console.log(JSON.stringify({ error: message.replace(/^error: /, '').trim() }));
      },
    });
  bundleCommands(program.commandsGroup('Write a bundle:'));
  deployCommands(program.commandsGroup('Deploy it:'));
  watchCommands(program.commandsGroup('See what is there:'));
  decideCommands(program.commandsGroup('Decide:'));
  localCommands(
    program.commandsGroup('Try it without AWS:').command('local').description('run a cloud on this machine'),
  );
  return program;
}

function bundleCommands(program: Command): void {
  const offline = () => import('./commands/offline.ts');
  define(
    program,
    'init [dir]',
    'write a starter bundle',
    'init hello',
    async () => (await import('./commands/init.ts')).init,
  );
  takesBundle(
    define(
      program,
      'validate [path]',
      'check a bundle, offline',
      'validate hello',
      async () => (await offline()).validate,
    ),
  );
  takesBundle(
    define(
      program,
      'graph [path]',
      "print a bundle's dependencies as Mermaid",
      'graph hello',
      async () => (await offline()).graph,
    ),
  );
}

function deployCommands(program: Command): void {
  const deploy = () => import('./commands/deploy.ts');
  takesBundle(
    define(
      program,
      'plan [path]',
      'show what applying a bundle would do',
      'plan shop --env prod',
      async () => (await deploy()).plan,
    ),
  )
    .option('--out <file>', 'save the plan, for apply')
    .option('--detailed-exitcode', 'exit with 2 if there are changes');
  asksFirst(
    takesBundle(
      define(
        program,
        'apply [path]',
        'roll out a bundle or a saved plan',
        'apply shop --env prod -p Retention=30',
        async () => (await deploy()).apply,
      ),
    ),
  );
  asksFirst(
    define(
      program,
      'rollback <stack>',
      'go back to the previous bundle',
      'rollback shop/prod',
      async () => (await deploy()).rollback,
    ),
  );
  asksFirst(
    define(
      program,
      'destroy <stack>',
      'remove everything in a stack',
      'destroy shop/dev',
      async () => (await deploy()).destroy,
    ),
  );
  define(
    program,
    'forget <stack-or-address>',
    'stop tracking, and leave it running',
    'forget shop/prod/Uploads',
    async () => (await deploy()).forget,
  );
}

function watchCommands(program: Command): void {
  const ledger = () => import('./commands/ledger.ts');
  const sweep = () => import('./commands/sweep.ts');
  define(program, 'status [stack]', 'list recorded resources', 'status shop/prod', async () => (await ledger()).status);
  define(
    program,
    'show <address>',
    'print all that is recorded of one resource',
    'show shop/prod/Uploads',
    async () => (await ledger()).show,
  );
  define(
    program,
    'outputs <stack>',
    "print a stack's outputs",
    'outputs shop/prod',
    async () => (await ledger()).outputs,
  );
  define(
    program,
    'history [stack-or-address]',
    'who changed what, and what was done',
    'history shop/prod',
    async () => (await ledger()).history,
  ).option('--limit <count>', 'how many of the newest entries', wholeNumber, 200);
  define(
    program,
    'refresh <stack>',
    'update the ledger, and change nothing else',
    'refresh shop/prod',
    async () => (await sweep()).refresh,
  );
  define(
    program,
    'sweep [stack]',
    'check every resource now, and handle any drift',
    'sweep',
    async () => (await sweep()).sweep,
  );
  takesBundle(
    define(
      program,
      'check [path]',
      'compare a bundle with AWS, with no control plane',
      'check shop --env prod',
      async () => (await import('./commands/check.ts')).check,
    ),
  );
}

function decideCommands(program: Command): void {
  const decide = () => import('./commands/decide.ts');
  define(program, 'alerts', 'list what waits for a decision', 'alerts', async () => (await decide()).alerts);
  define(
    program,
    'approve <id>',
    'let Setpoint do what an alert shows',
    'approve a1b2c3d4e',
    async () => (await decide()).approve,
  );
  define(program, 'reject <id>', 'leave things as they are', 'reject a1b2c3d4e', async () => (await decide()).reject);
  define(
    program,
    'pause [stack]',
    'stop all writing, and keep watching',
    'pause shop/prod --for 2h --reason "incident"',
    async () => (await decide()).pause,
  )
    .option('--for <duration>', 'how long (default: 1h)', duration)
    .option('--reason <text>', 'why, for the history');
  define(
    program,
    'resume [stack]',
    'end a pause, and handle what drifted meanwhile',
    'resume shop/prod',
    async () => (await decide()).resume,
  );
}

function localCommands(local: Command): void {
  const summaries = {
    up: 'start it, with the control plane in it',
    down: 'stop it',
    env: 'print the export lines that point a shell at it',
  };
  for (const name of ['up', 'down', 'env'] as const) {
    define(
      local,
      name,
      summaries[name],
      `local ${name} --port 4600`,
      async () => (await import('./commands/local.ts'))[name],
    ).option('--port <number>', 'which of several clouds', wholeNumber, DEFAULT_PORT);
  }
}
