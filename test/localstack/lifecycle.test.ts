import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Lambda } from '@aws-sdk/client-lambda';
import { S3 } from '@aws-sdk/client-s3';
import { afterEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { down, env, up } from '../../lib/cli/commands/local.ts';
import { UserError } from '../../lib/model/errors.ts';
import { letGo, runChild } from '../../localstack/child.ts';
import { serveCloud } from '../../localstack/cloud.ts';
import { controlsOf } from '../../localstack/controls.ts';
import { endpointOf } from '../../localstack/environment.ts';
import { logFileOf } from '../../localstack/paths.ts';
import { isListening, statusOf } from '../../localstack/status.ts';
import { aFunction, endpoint, PATIENTLY, unique } from './support.ts';

afterEach(() => vi.unstubAllEnvs());

async function anotherProgram() {
  const server = createServer((_, response) => response.end('{}'));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { server, port: (server.address() as AddressInfo).port };
}

async function aFreePort(): Promise<number> {
  const { server, port } = await anotherProgram();
  await once(server.close(), 'close');
  onTestFinished(async () => {
    await down({ port });
    rmSync(logFileOf(port), { force: true });
  });
  return port;
}

function aFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'setpoint-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Leaves a warm Lambda worker behind, which holds a port open for as long as it lives. */
async function aWorkerIn(port: number): Promise<{ port: number; env: Record<string, string> }> {
  const config = { endpoint: endpointOf(port) };
  const { name } = await aFunction(
    `const server = (await import('node:net')).createServer();
     await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
     return { port: server.address().port, env: process.env };`,
    config,
  );
  const { Payload } = await new Lambda(config).invoke({ FunctionName: name });
  return JSON.parse(Payload?.transformToString() ?? '');
}

describe('a local cloud', () => {
  it("comes up beside another, apart from the user's settings, and goes down with its workers", async () => {
    const port = await aFreePort();
    const scratch = aFolder();
    vi.stubEnv('TMPDIR', scratch);
    const usersOwn = {
      AWS_PROFILE: 'production',
      AWS_ENDPOINT_URL_S3: 'http://127.0.0.1:9',
      HTTP_PROXY: 'http://127.0.0.1:9',
    };
    for (const [name, value] of Object.entries(usersOwn)) vi.stubEnv(name, value);
    const results = await Promise.all([up({ port }), up({ port })]);
    const exported = await env({ port });
    vi.unstubAllEnvs();

    expect(results.map(({ json }) => json)).toEqual(
      expect.arrayContaining([
        expect.objectContaining({ started: true, deployed: true }),
        expect.objectContaining({ started: false, deployed: false }),
      ]),
    );
    expect(exported.text).toMatch(/^unset AWS_PROFILE .*AWS_SESSION_TOKEN .*AWS_ENDPOINT_URL_S3$/m);
    expect(exported.text).toContain(`export AWS_ENDPOINT_URL=http://127.0.0.1:${port}\n`);
    const Bucket = /SETPOINT_BUCKET=(.+)/.exec(exported.text)?.[1];
    await expect(new S3({ endpoint: endpointOf(port) }).headBucket({ Bucket })).resolves.toBeDefined();
    await expect(new S3().headBucket({ Bucket })).rejects.toMatchObject({ name: 'NotFound' });
    const worker = await aWorkerIn(port);
    expect(Object.keys(worker.env).filter((name) => name in usersOwn)).toEqual([]);

    expect(await down({ port })).toMatchObject({ json: { stopped: true } });
    expect(await isListening(port)).toBe(false);
    await expect.poll(() => isListening(worker.port), PATIENTLY).toBe(false);
    expect(readdirSync(scratch)).toEqual([]);
    await expect(env({ port })).rejects.toThrow(`run setpoint local up --port ${port}`);
  });

  it('takes its emulator and workers along when it is killed', async () => {
    const port = await aFreePort();
    const daemon = await runChild('start', port, ['--port', String(port)]);
    await letGo(daemon);
    const worker = await aWorkerIn(port);
    expect(await isListening(worker.port)).toBe(true);
    daemon.kill('SIGKILL');
    await expect.poll(() => isListening(worker.port), PATIENTLY).toBe(false);
  });

  it('ends when the command that is starting it goes away', async () => {
    const port = await aFreePort();
    const daemon = await runChild('start', port, ['--port', String(port)]);
    expect(await statusOf(port)).toMatchObject({ pid: daemon.pid });
    daemon.disconnect();
    await expect.poll(() => isListening(port), PATIENTLY).toBe(false);
  });

  it('can stand in front of an emulator that is already running on loopback', async () => {
    const cloud = await serveCloud({ upstream: Number(new URL(endpoint).port) });
    onTestFinished(cloud.stop);
    const Bucket = unique('bucket');
    await new S3({ endpoint: cloud.endpoint }).createBucket({ Bucket });
    expect(await controlsOf(cloud.endpoint).events()).toMatchObject([{ eventName: 'CreateBucket' }]);
    await cloud.stop();
    await expect(new S3().headBucket({ Bucket })).resolves.toBeDefined();
  });
});

describe('a remedy is given in one line', () => {
  async function expectRemedy(port: number, remedy: RegExp): Promise<void> {
    const error = await up({ port }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(UserError);
    expect(error.message).toMatch(remedy);
    expect(error.message).not.toContain('\n');
  }

  it('for a taken port, whose owner is left alone', async () => {
    const { port } = await anotherProgram();
    await expectRemedy(port, /is taken by another program: choose another with --port/);
    expect(await down({ port })).toMatchObject({ json: { stopped: false } });
    expect(await isListening(port)).toBe(true);
  });

  it('for a port that is no number', () => expectRemedy(Number.NaN, /from 1 to 65535/));

  it.each([
    ['no Python', undefined, /needs Python 3.10 or later, and none was found/],
    ['an old Python', 'echo 3.8', /python3 is 3.8: install it/],
    ['no venv module', 'case "$2" in *venv*) exit 1;; *) echo 3.12;; esac', /apt install python3-venv/],
    [
      'a failed pip install',
      `case "$2" in
         venv) /bin/mkdir -p "$3/bin"; /bin/cp "$0" "$3/bin/python";;
         pip) echo 'ERROR: no route' >&2; exit 1;;
         *) echo 3.12;;
       esac`,
      /pip could not install the emulator \(ERROR: no route\)/,
    ],
  ])('for %s', async (_, python, remedy) => {
    const [folder, port] = [aFolder(), await aFreePort()];
    if (python) writeFileSync(join(folder, 'python3'), `#!/bin/sh\n${python}\n`, { mode: 0o755 });
    vi.stubEnv('PATH', folder);
    vi.stubEnv('XDG_CACHE_HOME', folder);
    vi.stubEnv('SETPOINT_PYTHON', undefined);
    await expectRemedy(port, remedy);
    expect(await isListening(port)).toBe(false);
  });
});
