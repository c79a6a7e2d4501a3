import pLimit from 'p-limit';
import type { ControlPlane } from '../../control-plane/client.ts';
import type { Alert } from '../../model/alert.ts';
import { MINUTE_MS } from '../../model/duration.ts';
import { messageOf } from '../../model/errors.ts';
import { type Pause, pauseInForce, type StackRecord } from '../../model/records.ts';
import { Cache, FRESH_MS } from './cache.ts';
import { StackMirror } from './stack-mirror.ts';

/** Beyond so many, stacks take turns. */
const STACKS_IN_A_TURN = 8;

const HISTORIES_AT_ONCE = 2;

/** A view waits this long for a stack's resources. Then it shows what there is, and the reading goes on. */
const PATIENCE_MS = 400;

/** A view that does not read a stack would otherwise keep telling of its last failure. */
const TROUBLE_SHOWN_MS = MINUTE_MS;

interface Followed {
  mirror: StackMirror;
  /** Of its record, when it last had a turn. */
  version?: string;
  turnAt: number;
  reading?: Promise<void>;
  trouble?: string;
}

/**
 * The ledger, as far as the console has read it. It reads only when asked, so a page that is closed or hidden costs
 * nothing, and how much it reads in a second does not grow with the number of resources.
 */
export class Mirror {
  /** For what changes. It is emptied by every action, whose effect should show at once. */
  readonly recent: Cache;
  /** For what its key names for good, such as a report. */
  readonly lasting: Cache;
  private readonly followed = new Map<string, Followed>();
  private readonly limit = pLimit(STACKS_IN_A_TURN);
  /** Apart from the other, so that a long history holds up no news. */
  private readonly olderLimit = pLimit(HISTORIES_AT_ONCE);

  constructor(readonly plane: ControlPlane) {
    this.recent = new Cache(plane.clock);
    this.lasting = new Cache(plane.clock);
  }

  stacks(): Promise<StackRecord[]> {
    return this.recent.get('stacks', () => this.plane.ledger.stacks());
  }

  /** Those that wait for a decision, oldest first. */
  async alerts(): Promise<Alert[]> {
    const open = await this.recent.get('alerts', () => this.plane.ledger.openAlerts());
    return open.filter(({ decision }) => !decision);
  }

  /** Open or closed. One that has ended never changes again. */
  alert(episode: string): Promise<Alert | undefined> {
    return this.recent.get(
      `alert ${episode}`,
      () => this.plane.ledger.alert(episode),
      (alert) => (alert?.end ? Infinity : FRESH_MS),
    );
  }

  /** A stack's own, or else that of every stack. */
  async pause(stack?: StackRecord): Promise<Pause | undefined> {
    const everyones = await this.recent.get('pause', () => this.plane.ledger.globalPause());
    return pauseInForce([stack?.pause, everyones], this.plane.clock.now());
  }

  of(stack: string): StackMirror | undefined {
    return this.followed.get(stack)?.mirror;
  }

  get trouble(): string | undefined {
    const since = this.plane.clock.now() - TROUBLE_SHOWN_MS;
    return [...this.followed.values()].find(({ trouble, turnAt }) => trouble && turnAt > since)?.trouble;
  }

  /** Brings one stack up to date, or without one all whose turn it is. */
  async catchUp(only?: StackRecord): Promise<void> {
    const stacks = await this.stacks();
    const names = new Set(stacks.map(({ stack }) => stack));
    for (const name of this.followed.keys()) if (!names.has(name)) this.followed.delete(name);
    const due = only ? [only] : await this.recent.get('turn', async () => this.whoseTurn(stacks));
    const reads = due.map((stack) => this.recent.get(`stack ${stack.stack}`, () => this.read(stack)));
    await Promise.race([Promise.all(reads), this.plane.clock.sleep(PATIENCE_MS)]);
  }

  /** Reads these stacks' history back to its start. Like `catchUp`, it goes on after a view has stopped waiting. */
  async reachBack(stacks: StackRecord[]): Promise<void> {
    const reads = stacks.map((stack) =>
      this.lasting.get(`older ${stack.stack}`, () =>
        this.olderLimit(() => this.follow(stack).mirror.history.readOlder()),
      ),
    );
    await Promise.race([Promise.all(reads), this.plane.clock.sleep(PATIENCE_MS)]);
  }

  /** After an action, whose effect should show at once. It can have changed a record and left no history. */
  forget({ stack = '', logicalId }: { stack?: string; logicalId?: string }): void {
    this.recent.clear();
    if (logicalId) this.of(stack)?.doubt(logicalId);
  }

  /** Those that have waited longest, and any whose record has changed. */
  private whoseTurn(stacks: StackRecord[]): StackRecord[] {
    return stacks
      .toSorted((a, b) => this.follow(a).turnAt - this.follow(b).turnAt)
      .filter((stack, place) => place < STACKS_IN_A_TURN || this.follow(stack).version !== stack.version);
  }

  private follow({ stack }: StackRecord): Followed {
    const { ledger, clock } = this.plane;
    const followed = this.followed.get(stack) ?? { mirror: new StackMirror(ledger, clock, stack), turnAt: 0 };
    this.followed.set(stack, followed);
    return followed;
  }

  private read(stack: StackRecord): Promise<void> {
    const followed = this.follow(stack);
    followed.reading ??= this.limit(async () => {
      const resourcesInAll = [...this.followed.values()].reduce((sum, { mirror }) => sum + (mirror.rows?.size ?? 0), 0);
      followed.trouble = await followed.mirror.catchUp(stack, resourcesInAll).then(
        () => undefined,
        (error) => `${stack.stack} could not be read: ${messageOf(error)}`,
      );
      Object.assign(followed, { version: stack.version, turnAt: this.plane.clock.now(), reading: undefined });
    });
    return followed.reading;
  }
}
