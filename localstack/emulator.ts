import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { type Environment, isolatedEnvironment } from './environment.ts';
import { NODE_FLAGS } from './node-flags.ts';
import { packageFile } from './paths.ts';

export interface Emulator {
  port: number;
  /** Settles once the emulator, its Lambda workers and its files are gone, whatever ended it. */
  ended: Promise<void>;
  stop(): Promise<void>;
}

const START_TIMEOUT_MS = 90_000;

/** Starts MiniStack behind the proxy on `proxyPort`. It ends with this process at the latest. */
export async function startEmulator(python: string, proxyPort: number, log: number | 'ignore'): Promise<Emulator> {
  const scratch = await mkdtemp(join(tmpdir(), 'setpoint-cloud-'));
  const child = spawn(python, [packageFile('localstack', 'launcher', 'launch.py')], {
    cwd: scratch,
    env: settings(proxyPort, scratch),
    stdio: ['pipe', 'pipe', log],
    detached: true, // A process group of its own, which its Lambda workers join.
  });
  const ended = once(child, 'exit')
    .then(() => endGroup(child.pid))
    .finally(() => rm(scratch, { recursive: true, force: true, maxRetries: 3 }));
  const stop = () => {
    child.kill('SIGKILL');
    return ended;
  };

  const deadline = setTimeout(() => child.kill('SIGKILL'), START_TIMEOUT_MS);
  const firstLine = once(createInterface(child.stdout as Readable), 'line');
  const announced = await Promise.race([firstLine, ended]).finally(() => clearTimeout(deadline));
  if (!announced) throw new Error('the emulator ended before it was ready');
  return { port: Number(announced[0]), ended, stop };
}

function endGroup(leader: number | undefined): void {
  try {
    if (leader) process.kill(-leader, 'SIGKILL');
  } catch {
    // No worker was left.
  }
}

const settings = (proxyPort: number, scratch: string): Environment => ({
  ...isolatedEnvironment(proxyPort),
  MINISTACK_HOST: '127.0.0.1',
  GATEWAY_PORT: String(proxyPort),
  SFTP_ENABLED: '0',
  IOT_MTLS_ENABLED: '0',
  LOG_LEVEL: 'WARNING',
  // MiniStack removes the containers of other MiniStacks when it finds Docker.
  DOCKER_HOST: `unix://${join(scratch, 'no-docker')}`,
  // After its usual five minutes, the next burst of work would start every worker but one again.
  LAMBDA_WARM_TTL_SECONDS: '900',
  SETPOINT_NODE_FLAGS: NODE_FLAGS.join(' '),
  SETPOINT_SCHEMAS: packageFile('dist', 'lambdas', 'schemas'),
  SETPOINT_SCRATCH: scratch,
  HOME: scratch,
  TMPDIR: scratch,
  STATE_DIR: join(scratch, 'state'),
  S3_DATA_DIR: join(scratch, 's3'),
});
