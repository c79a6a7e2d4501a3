import { noteWrite, refuseIfLate } from '../../lib/aws/deadline.ts';
import { FUNCTION_TIMEOUT_MS } from '../../lib/engine/resource/lease.ts';
import type { Clock } from '../../lib/model/clock.ts';
import { SECOND_MS } from '../../lib/model/duration.ts';
import { awsError, type Call, type Caller } from './aws/access.ts';
import type { Request } from './checks/orders.ts';
import type { FaultKind } from './faults.ts';
import type { World } from './world.ts';

const READ: FaultKind[] = ['throttle', 'slow', 'freeze'];
const WRITE: FaultKind[] = [...READ, 'timeout', 'crash'];

/** Most calls go to Setpoint's own storage. The few writes to resources are where a fault does most. */
const WEIGHT = { ownRead: 0.1, ownWrite: 0.5, write: 2.5 };

/** What a function was invoked for. */
export interface Purpose {
  /** The rollout that it takes a turn of. */
  rollout?: string;
  /** The messages that it was handed. */
  messages?: string[];
  /** It carries out a request to forget. */
  forgets?: true;
  /** The hold, snooze or release that it carries out. */
  request?: Request;
}

/** One invocation of a function. All that the engine does in it goes through `call` and `clock`. */
export class Worker implements Caller {
  readonly name = 'setpoint';
  readonly clock: Clock;
  /** Whether a fault has struck any of its calls. */
  isStruck = false;
  private isDead = false;
  private frozenUntil = 0;
  private fail: (error: Error) => void = () => {};

  constructor(
    private readonly world: World,
    readonly label: string,
    readonly purpose: Purpose,
  ) {
    const { now } = world.time;
    this.clock = { now, sleep: (ms) => new Promise((resolve) => this.resume(ms, resolve)) };
  }

  /** Ends as Lambda would report it. A frozen worker is reported as timed out, and later goes on all the same. */
  run<Result>(work: () => Promise<Result>): Promise<Result> {
    return new Promise<Result>((resolve, reject) => {
      this.fail = reject;
      const timeOut = (): void => (this.frozenUntil > 0 ? reject(new Error('Timed out')) : this.die('Timed out'));
      this.world.time.after(FUNCTION_TIMEOUT_MS, timeOut, true);
      work()
        .finally(() => {
          this.isDead = true;
        })
        .then(resolve, reject);
    });
  }

  async call<Result>(call: Call, effect: (isStale: boolean) => Result): Promise<Result> {
    // As each real client does.
    refuseIfLate();
    const { world } = this;
    const fault = this.faultFor(call);
    this.isStruck ||= fault !== undefined;
    const arrival = fault === 'slow' ? world.timing.between(1000, 9000) : world.timing.between(2, 30);
    const answered = await new Promise<Result>((resolve, reject) => {
      // A call that has been sent arrives, whatever has become of its sender.
      world.time.after(arrival, () => {
        let answer: () => void;
        try {
          if (fault === 'throttle') throw awsError(call.name, 'ThrottlingException', JSON.stringify(call.values));
          if (fault === 'deny') throw awsError(call.name, 'AccessDenied', JSON.stringify(call.values));
          const result = world.during(this, call, fault, () => effect(fault === 'stale'));
          answer = () => resolve(result);
        } catch (error) {
          world.note(() => `${this.label}: ${call.name} fails: ${(error as Error).name}`);
          answer = () => reject(error);
        }
        if (fault === 'crash') this.die('Runtime exited');
        if (fault === 'freeze') this.frozenUntil = world.time.now() + world.timing.between(136, 240) * SECOND_MS;
        if (fault === 'timeout') this.resume(10 * SECOND_MS, () => reject(awsError(call.name, 'TimeoutError')));
        else this.proceed(answer);
      });
    });
    if (call.onResource && call.isWrite) noteWrite();
    return answered;
  }

  private faultFor({ name, isWrite, onResource, canLag }: Call): FaultKind | undefined {
    const { faults } = this.world;
    if (!onResource && canLag) return faults.at(name, ['stale', ...READ]);
    if (!onResource) return isWrite ? faults.at(name, WRITE, WEIGHT.ownWrite) : faults.at(name, READ, WEIGHT.ownRead);
    if (isWrite) return faults.at(name, ['deny', ...WRITE], WEIGHT.write);
    return faults.at(name, canLag ? ['stale', 'deny', ...READ] : ['deny', ...READ]);
  }

  private resume(ms: number, next: () => void): void {
    this.world.time.after(ms, () => this.proceed(next));
  }

  private proceed(next: () => void): void {
    const frozenFor = this.frozenUntil - this.world.time.now();
    if (this.isDead) return;
    if (frozenFor > 0) this.resume(frozenFor, next);
    else next();
  }

  private die(cause: string): void {
    if (this.isDead) return;
    this.isDead = true;
    this.fail(new Error(cause));
  }
}
