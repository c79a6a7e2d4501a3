import { readFileSync } from 'node:fs';
import type { Command } from 'commander';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { createProgram } from '../../lib/cli/entry/program.ts';
import { folderWith, ROOT, run, runProgram } from '../support/cli.ts';

const within = (command: Command): Command[] => [command, ...command.commands.flatMap(within)];
const pathOf = (command: Command): string[] => (command.parent ? [...pathOf(command.parent), command.name()] : []);

function examplesIn(command: Command) {
  let help = '';
  command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
  return (
    help
      .split(/^Examples?:\n/m)[1]
      ?.trim()
      .split('\n') ?? []
  );
}

/** The words that a real shell gives `setpoint` for these lines. */
async function callsIn(lines: string[]) {
  const standIns = `exec 3>&1; setpoint() { printf '%s\\t' "$@" >&3; echo >&3; }; terraform() { :; }; source() { :; }`;
  const cwd = folderWith();
  const { stdout, stderr } = await runProgram('sh', ['-c', [standIns, ...lines].join('\n')], {
    cwd,
    env: { RUNNER_TEMP: cwd, SUBJECT: 'a1b2c3d4e' },
  });
  expect(stderr).toBe('');
  return stdout
    .split('\t\n')
    .filter(Boolean)
    .map((call) => call.split('\t'));
}

async function parses(words: string[]) {
  let hasRun = false;
  const program = createProgram(async () => {
    hasRun = true;
  });
  for (const command of within(program)) command.exitOverride();
  await program.parseAsync(words, { from: 'user' });
  expect(hasRun, words.join(' ')).toBe(true);
}

const commands = within(createProgram(async () => {})).map((command) => ({ command, path: pathOf(command) }));

it.each(commands)('the help of $path has examples of it, which parse', async ({ command, path }) => {
  const examples = examplesIn(command);
  const calls = await callsIn(examples);

  expect(examples).not.toEqual([]);
  expect(calls.map((words) => words.slice(0, path.length))).toEqual(examples.map(() => path));
  for (const words of calls) await parses(words);
});

it.each([
  ['plan', ['validate', 'plan']],
  ['apply', ['apply']],
  ['codify', ['codify']],
])('the example workflow to %s runs commands that parse', async (job, expected) => {
  const { steps } = parse(readFileSync(`${ROOT}examples/github/setpoint-${job}.yml`, 'utf8')).jobs[job];
  const scripts: string[] = steps.flatMap((step: { run?: string }) => step.run ?? []);
  const calls = await callsIn(scripts.filter((script) => script.startsWith('setpoint')));

  expect(calls.map(([name]) => name)).toEqual(expected);
  for (const words of calls) await parses(words);
  // GitHub pastes an expression's value into the script before the shell reads it.
  expect(scripts.join()).not.toContain('${{');
});

it('the reference names every command', () => {
  const page = readFileSync(`${ROOT}docs/commands.md`, 'utf8');
  const leaves = commands.filter(({ command }) => command.commands.length === 0).map(({ path }) => path.join(' '));
  expect(leaves.filter((name) => !new RegExp(`\`${name}[ \`]`).test(page))).toEqual([]);
});

it.each([
  ['stauts', 'status'],
  ['local upp', 'up'],
  ['plan --evn prod', '--env'],
])('"%s" suggests %s', async (line, meant) => {
  expect(await run(line.split(' '))).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`Did you mean ${meant}?`),
  });
});
