import { HistoryFeed, OVERLAP_MS } from '../../control-plane/history-feed.ts';
import { propertyOf } from '../../model/change.ts';
import type { Clock } from '../../model/clock.ts';
import { DAY_MS } from '../../model/duration.ts';
import type { HistoryEntry } from '../../model/history.ts';
import { timeOf } from '../../model/records.ts';
import type { Ledger } from '../../store/ledger.ts';

export const KEPT_MS = 30 * DAY_MS;

const MAX_ENTRIES_READ = 5000;

/** Enough of an address's history to reach back from a heal to the change that it undid. */
const ENTRIES_BEFORE_A_HEAL = 10;
const MAX_HEALS_TRACED = 25;

/** An entry in which only a heal has its changes, since those are most of its size. */
export interface Event extends HistoryEntry {
  /** The top-level properties that its changes are about. */
  properties?: string[];
}

const eventOf = ({ changes, ...entry }: HistoryEntry): Event => ({
  ...entry,
  changes: entry.kind === 'healed' ? changes : undefined,
  properties: changes?.map(propertyOf),
});

export const byTime = (a: Event, b: Event): number => Number(a.time > b.time) - Number(a.time < b.time);

/** A stack's last 30 days of history, of which only the end is read again. */
export class HistoryTail {
  /** Set when there was more than one read takes. Entries before it may be missing. */
  wholeFrom?: string;
  private readonly known = new Map<string, Event>();
  private sorted: Event[] = [];
  private older?: { at: number; wholeFrom?: string; events: Event[] };
  private readonly feed: HistoryFeed;
  private newsAt?: number;
  /** It has been read once more after a quiet spell, so no entry can still land behind the newest. */
  private isSettled = false;

  constructor(
    private readonly ledger: Ledger,
    private readonly clock: Clock,
    private readonly stack: string,
  ) {
    this.feed = new HistoryFeed(ledger, stack, clock.now() - KEPT_MS);
  }

  /** Oldest first. */
  get events(): readonly Event[] {
    return this.sorted;
  }

  /** Oldest first, with what `readOlder` has found. */
  get allEvents(): readonly Event[] {
    const older = this.older?.events.filter(({ id }) => !this.known.has(id)) ?? [];
    return older.length > 0 ? [...older, ...this.sorted].sort(byTime) : this.sorted;
  }

  /** Whether `allEvents` has every heal and every rollout that the ledger still tells of. */
  get isWhole(): boolean {
    const { at = -Infinity, wholeFrom } = this.older ?? {};
    return wholeFrom === this.wholeFrom && this.clock.now() - at < KEPT_MS;
  }

  /** Reads the whole history, unless that has been done. What the lists of heals and rollouts do not need is dropped. */
  async readOlder(): Promise<void> {
    if (this.isWhole) return;
    const stamp = { at: this.clock.now(), wholeFrom: this.wholeFrom };
    const entries = await this.ledger.history(this.stack, {});
    const isListed = ({ kind, address, rollout }: HistoryEntry): boolean =>
      rollout ? address === this.stack : ['healed', 'undone', 'failed'].includes(kind);
    this.older = { ...stamp, events: entries.filter(isListed).map(eventOf) };
  }

  /** Returns the entries that are new. */
  async read(): Promise<Event[]> {
    const [now, isFirst] = [this.clock.now(), this.newsAt === undefined];
    const news = await this.feed.next(this.isSettled ? 0 : OVERLAP_MS, MAX_ENTRIES_READ);
    if (news.length === MAX_ENTRIES_READ) this.wholeFrom = news[0]?.time;
    if (isFirst || news.length > 0) this.newsAt = this.clock.now();
    this.isSettled = now - (this.newsAt ?? now) > OVERLAP_MS;
    // Without its cause a heal goes untimed, which is no reason to lose the news.
    const causes = isFirst ? [] : await this.causesOf(news).catch(() => []);
    this.keep([...news, ...causes], timeOf(now - KEPT_MS));
    return news;
  }

  /** A change is filed under the time when it was made, which can be minutes before CloudTrail tells of it. */
  private async causesOf(news: Event[]): Promise<HistoryEntry[]> {
    const heals = news.filter(({ kind }) => kind === 'healed').slice(-MAX_HEALS_TRACED);
    const reads = heals.map(({ address }) => this.ledger.history(address, { limit: ENTRIES_BEFORE_A_HEAL }));
    return (await Promise.all(reads)).flat().filter(({ kind }) => kind === 'changed');
  }

  private keep(entries: HistoryEntry[], from: string): void {
    if (entries.length === 0) return;
    for (const entry of entries) this.known.set(entry.id, eventOf(entry));
    for (const { id, time } of this.known.values()) if (time < from) this.known.delete(id);
    this.sorted = [...this.known.values()].sort(byTime);
  }
}
