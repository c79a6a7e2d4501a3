import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, it, onTestFinished } from 'vitest';
import { controls } from '../support/aws.ts';
import { ROOT, run, runProgram, setpoint } from '../support/cli.ts';
import { aGroup, aParameter, eventually, openPort, person, TestStack } from './world.ts';

const CLI = `${ROOT}bin/setpoint.js`;
const COLOUR = '\u001b[32m';

function watching(...args: string[]) {
  const child = spawn(process.execPath, [CLI, 'watch', ...args]);
  onTestFinished(() => void child.kill());
  const said = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr'] as const) child[stream].on('data', (text) => (said[stream] += text));
  const closed = once(child, 'close');
  const interrupt = async () => child.kill('SIGINT') && (await closed)[0];
  return eventually(() => expect(said.stderr).toContain('Watching')).then(() => ({ said, interrupt }));
}

/** Runs a line of shell in a terminal. `$CLI` is the command. */
const inTerminal = (line: string, env: object = {}) =>
  runProgram('python3', ['-c', 'import pty, sys; pty.spawn(["sh", "-c", sys.argv[1]])', line], {
    env: { CLI, NO_COLOR: undefined, TERM: 'xterm', ...env },
  });

it('watches a change and its heal, for people and for programs', async () => {
  const [stack, alice] = [await TestStack.of({ Web: aGroup() }), person()];
  const [text, lines, json] = await Promise.all([
    watching(stack.name),
    watching(stack.address('Web'), '--json-lines'),
    watching(stack.stack, '--json'),
  ]);

  await openPort(alice, await stack.id('Web'), 22);

  await eventually(() => {
    expect(text.said.stdout).toMatch(new RegExp(`healed +${stack.address('Web')} .*${alice.arn}\n.*FromPort: 22`));
    for (const said of [lines.said.stdout, json.said.stderr]) expect(said).toMatch(/^(?=.*healed)(?=.*AuthorizeSec)/s);
  });
  expect(await Promise.all([text, lines, json].map(({ interrupt }) => interrupt()))).toEqual([0, 0, 0]);
  const kindsOf = (entries: { kind: string }[]) => entries.map(({ kind }) => kind).sort();
  expect(kindsOf(JSON.parse(json.said.stdout).events)).toEqual(['changed', 'healed']);
  expect(
    kindsOf(
      lines.said.stdout
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
    ),
  ).toEqual(['changed', 'healed']);
});

it('takes, suggests and completes the names that the ledger holds', async () => {
  const deployed = await TestStack.of({ Setting: aParameter() });
  const [{ name, stack }, address, id] = [deployed, deployed.address('Setting'), await deployed.id('Setting')];
  const offers = async (...words: string[]) => (await setpoint('__complete', ...words)).stdout;

  expect((await run(['status', `${name}x`])).stderr).toContain(`did you mean "${stack}"?`);
  expect((await run(['show', `${name}/prod/Setting`])).stderr).toContain(`did you mean "${stack}"?`);
  expect((await run(['show', `${stack}/Seting`])).stderr).toContain('did you mean "Setting"?');
  // Completion gives up soon, which a busy machine can bring about.
  await eventually(async () => expect(await offers('status', name)).toBe(`${stack}\n`));
  await eventually(async () => expect(await offers('show', name)).toBe(`${stack}/Setting\tAWS::SSM::Parameter\n`));

  const shown = await setpoint('show', id, '--json');
  expect(shown).toMatchObject({ json: { resources: [{ address }] }, stderr: expect.stringContaining(address) });
  expect((await setpoint('forget', shown.json.resources[0].live.Arn, '--json')).json).toEqual({ forgotten: [address] });
  expect((await setpoint('history', address, '--json')).json.events.at(-1)).toMatchObject({ kind: 'forgotten' });
});

it('has colour, progress and questions only in a terminal', async () => {
  const [stack, { user, env }] = [new TestStack(), person()];
  const plan = `"$CLI" plan ${stack.folder({ Setting: aParameter() })}`;
  onTestFinished(await controls().addFault({ kind: 'delay', caller: user, service: 'ssm', ms: 800, times: 1 }));

  const shown = (await inTerminal(plan, env)).stdout;
  expect(shown).toContain(COLOUR);
  expect(shown).toMatch(/Planning \(\d+ s\)\r.\[K.\[32m\+/);

  expect((await inTerminal(plan, { NO_COLOR: '1' })).stdout).not.toContain(COLOUR);
  expect((await inTerminal(`${plan} 2>&1 | cat`)).stdout).toMatch(/^\+ [ -~\r\n]+Plan: 1 to add[ -~\r\n]+$/);
  expect((await inTerminal(`${plan} --format markdown`)).stdout).toMatch(/```diff\r\n\+ [ -~\r\n]+```\r\n$/);
  expect((await inTerminal(`${plan.replace('plan', 'apply')} 2>&1 | cat`)).stdout).toContain('no terminal to ask at');
  expect(await stack.state()).toBeUndefined();
});
