import { readdirSync, readFileSync } from 'node:fs';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { folderWith, run } from '../support/cli.ts';

const QUEUE = 'Resources:\n  Orders:\n    Type: AWS::SQS::Queue\n';
const NO_STACK_TRACE = expect.not.stringMatching(/^\s+at .*:\d+/m);

/** A server that takes connections and never answers. */
async function aSilentEndpoint() {
  const sockets: Socket[] = [];
  const server = createServer((socket) => sockets.push(socket.on('error', () => {})));
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  return { env: { AWS_ENDPOINT_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}` }, sockets };
}

describe('a bad template', () => {
  const cwd = () =>
    folderWith({ 'bad.yaml': `${QUEUE}    Properties:\n      QueueNme: x\n      DelaySeconds: !Ref Nope\n` });

  it.each(['plan', 'apply'])('gives %s every error with its file and line, even with no AWS', async (command) => {
    const { code, stdout, stderr } = await run([command, 'bad.yaml'], { cwd: cwd() });

    expect([code, stdout]).toEqual([1, '']);
    expect(stderr).toMatch(/bad\.yaml:5: .*did you mean "QueueName"\?\nbad\.yaml:6: .*Nope/);
    expect(stderr).toEqual(NO_STACK_TRACE);
  });

  it('is listed by validate', async () => {
    expect(await run(['validate', 'bad.yaml', '--json'], { cwd: cwd() })).toMatchObject({
      code: 1,
      json: {
        valid: false,
        errors: [
          { file: 'bad.yaml', line: 5 },
          { file: 'bad.yaml', line: 6 },
        ],
      },
    });
  });

  it('cannot write to the terminal', async () => {
    const folder = folderWith({ 't.json': JSON.stringify({ Resources: { It: { Type: 'AWS::\u001b[2J::Queue' } } }) });
    const { stdout, code } = await run(['validate', folder]);
    expect([code, stdout.includes('\u001b')]).toEqual([1, false]);
  });
});

describe('an endpoint', () => {
  it.each([['status'], ['apply', '--yes'], ['check']])('that refuses connections is named by %s', async (...args) => {
    const ran = await run([...args, '--json'], { cwd: folderWith({ 'queue.yaml': QUEUE }) });

    expect(ran).toMatchObject({
      code: 1,
      stderr: NO_STACK_TRACE,
      json: { error: expect.stringContaining('Cannot reach AWS at http://127.0.0.1:9') },
    });
  });

  it('that never answers is given up on', async () => {
    const ran = await run(['status'], await aSilentEndpoint());
    expect(ran).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/Cannot reach AWS.*\n.*SSM GetParameter.*no answer in time/),
    });
  });

  it('with no region gets a remedy', async () => {
    expect(await run(['status'], { env: { AWS_REGION: undefined } })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('--region'),
    });
  });
});

describe('init, validate and graph', () => {
  it('make no call', async () => {
    const [{ env, sockets }, cwd] = [await aSilentEndpoint(), folderWith()];

    const codes = [];
    for (const command of ['init', 'validate', 'graph'])
      codes.push((await run([command, 'my stack'], { env, cwd })).code);

    expect([codes, sockets]).toEqual([[0, 0, 0], []]);
  });

  it('init overwrites nothing', async () => {
    const folder = folderWith({ 'template.yaml': 'mine' });

    expect(await run(['init', folder])).toMatchObject({ code: 1, stderr: expect.stringContaining('exists already') });

    expect([readdirSync(folder), readFileSync(join(folder, 'template.yaml'), 'utf8')]).toEqual([
      ['template.yaml'],
      'mine',
    ]);
  });

  it('graph draws an arrow to what a resource depends on', async () => {
    const folder = folderWith({ 't.yaml': `${QUEUE}  end:\n    Type: AWS::SQS::Queue\n    DependsOn: Orders\n` });
    expect((await run(['graph', folder])).stdout).toBe(
      'flowchart LR\n  r1["Orders<br>AWS::SQS::Queue"]\n  r2["end<br>AWS::SQS::Queue"]\n  r2 --> r1\n',
    );
  });
});

it.each([[['stats']], [['pause', '--for', 'soon']], [['plan', '-p', 'novalue']], [['show']]])(
  'a mistyped command line, %s, is still one JSON document',
  async (args) => {
    expect(await run([...args, '--json'])).toMatchObject({ code: 1, json: { error: expect.any(String) } });
  },
);

it('refuses a pause of more than a year before it calls AWS', async () => {
  expect(await run(['pause', '--for', '400d'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('It can last at most a year.'),
  });
});
