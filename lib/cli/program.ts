import { createRequire } from 'node:module';
import { Command, InvalidArgumentError, Option } from 'commander';
import { COMMAND_GROUPS, type CommandSpec, type Flag, LOCAL_COMMANDS } from './command-table.ts';

function optionOf({ flags, help, parse, fallback }: Flag): Option {
  const option = new Option(flags, help).default(fallback);
  if (!parse) return option;
  return option.argParser((text, earlier) => {
    const value = parse.read(text, earlier);
    if (value === undefined) throw new InvalidArgumentError(`Write it as ${parse.form}.`);
    return value;
  });
}

function define(parent: Command, { usage, summary, example, flags = [], load }: CommandSpec): void {
  const command = parent.command(usage).description(summary).addHelpText('after', `\nExample:\n  setpoint ${example}`);
  for (const flag of flags) command.addOption(optionOf(flag));
  command.action(async () => {
    const options = command.optsWithGlobals();
    const { run } = await import('./run.ts');
    await run(options, async () => (await load())(...([...command.processedArgs, options] as never[])));
  });
}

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
  for (const [heading, commands] of Object.entries(COMMAND_GROUPS)) {
    for (const command of commands) {
      if (!('subcommands' in command)) define(program.commandsGroup(heading), command);
      else {
        const parent = program.commandsGroup(heading).command(command.usage).description(command.summary);
        for (const subcommand of command.subcommands) define(parent, subcommand);
      }
    }
  }
  const local = program
    .commandsGroup('Try it without AWS:')
    .command('local')
    .description('run a cloud on this machine');
  for (const command of LOCAL_COMMANDS) define(local, command);
  return program.helpCommand(false);
}
