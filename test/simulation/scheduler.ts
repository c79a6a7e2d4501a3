import type { Clock } from '../../lib/model/clock.ts';

export const START = Date.parse('2030-01-01T00:00:00Z');

interface Timer {
  at: number;
  run(): void;
  /** It is no sign of unfinished work: the next tick, or a timeout. */
  isIdle: boolean;
}

/** Node runs this callback only once every promise that can settle has. */
const allSettled = (): Promise<void> => new Promise((resolve) => process.nextTick(resolve));

/** Virtual time. One thing happens at a time, in the order of the clock. */
export class Scheduler implements Clock {
  private time = START;
  /** The latest first. */
  private readonly timers: Timer[] = [];
  private unfinished = 0;

  now = (): number => this.time;

  sleep = (ms: number): Promise<void> => new Promise((resolve) => this.after(ms, resolve));

  get isQuiet(): boolean {
    return this.unfinished === 0;
  }

  after(ms: number, run: () => void, isIdle = false): void {
    const at = this.time + Math.ceil(ms);
    let place = this.timers.length;
    while (place > 0 && (this.timers[place - 1] as Timer).at <= at) place--;
    this.timers.splice(place, 0, { at, run, isIdle });
    if (!isIdle) this.unfinished++;
  }

  /** Lets time pass until `isDone`, and says whether that came within `ms`. */
  async run(ms: number, isDone: () => boolean): Promise<boolean> {
    const deadline = this.time + ms;
    await Promise.resolve();
    for (await allSettled(); !isDone(); await allSettled()) {
      if ((this.timers.at(-1)?.at ?? Infinity) > deadline) {
        this.time = deadline;
        return false;
      }
      const timer = this.timers.pop() as Timer;
      this.time = timer.at;
      if (!timer.isIdle) this.unfinished--;
      timer.run();
    }
    return true;
  }
}
