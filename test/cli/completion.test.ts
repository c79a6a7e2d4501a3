import { expect, it } from 'vitest';
import { type AskLedger, offersFor } from '../../lib/cli/completion/offers.ts';
import { ROOT, run, runProgram } from '../support/cli.ts';

const ledger: AskLedger = async (wanted, _, given) => [[`${wanted}${given['--profile'] ?? ''}`], ['s$(reboot)']];

it.each([
  ['ap', ['apply', 'approve']],
  ['help ap', ['apply', 'approve']],
  ['local ', ['up', 'down', 'env']],
  ['--region eu-west-1 import t', ['terraform']],
  ['plan --f', ['--format']],
  ['plan --format ', ['text', 'markdown']],
  ['plan --format = m', ['markdown']],
  ['completion ', ['bash', 'zsh', 'fish']],
  ['status ', ['stack']],
  ['status --json ', ['stack']],
  ['status --profile=ops ', ['stackops']],
  ['--profile ops show ', ['addressops']],
  ['snooze --for 2h ', ['id']],
  ['status shop ', []],
  ['plan ', []],
  ['nonsense ', []],
])('"%s" is offered %j', async (line, expected) => {
  expect((await offersFor(line.split(' '), ledger)).map(([word]) => word)).toEqual(expected);
});

it('works in bash', async () => {
  const script = `setpoint() { "$NODE" "$CLI" "$@"; }
    eval "$(setpoint completion bash)"
    COMP_WORDS=(setpoint local "" --json); COMP_CWORD=2; _setpoint; echo "\${COMPREPLY[@]}"`;
  const env = { NODE: process.execPath, CLI: `${ROOT}bin/setpoint.js` };
  expect(await runProgram('bash', ['-c', script], { env })).toMatchObject({ stdout: 'up down env\n', stderr: '' });
});

it('offers nothing, quietly, when AWS cannot be reached', async () => {
  expect(await run(['__complete', 'status', ''])).toMatchObject({ code: 0, stdout: '', stderr: '' });
});
