import { execFileSync } from 'node:child_process';
import type { HttpRequest } from '../../localstack/protocol/http.ts';

/** The processes that run a function in this process's own cloud. */
function workersOf(name: string): number[] {
  const processes = execFileSync('ps', ['-A', '-ww', '-o', 'pid=,ppid=,args='], {
    encoding: 'utf8',
    maxBuffer: 2 ** 26,
  })
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .map(([pid, parent, ...args]) => ({ pid: Number(pid), parent: Number(parent), command: args.join(' ') }));
  const emulators = processes.filter(({ parent }) => parent === process.pid).map(({ pid }) => pid);
  return processes
    .filter(({ parent, command }) => emulators.includes(parent) && command.includes(`lambda-${name}-`))
    .map(({ pid }) => pid);
}

const HEALING = /^(AmazonSQS\.(SetQueueAttributes|CreateQueue)|AmazonSSM\.PutParameter)$/;

/** Kills the functions that heal at the worst moment: as a write is on its way, so that it lands and they never hear. */
export class Killer {
  kills = 0;
  private seen = 0;
  private remaining = 0;

  /** `person` is the access key whose writes are no heals. */
  constructor(private readonly person: string) {}

  arm(times: number): void {
    this.remaining = times;
  }

  watch({ headers }: HttpRequest): void {
    if (!HEALING.test(String(headers['x-amz-target'])) || headers.authorization?.includes(`=${this.person}/`)) return;
    if (this.remaining === 0 || ++this.seen % 10 !== 0) return;
    const workers = ['setpoint-reconcile', 'setpoint-sweep'].flatMap(workersOf);
    for (const pid of workers) process.kill(pid, 'SIGKILL');
    this.remaining--;
    this.kills += Number(workers.length > 0);
  }
}
