import type { Clock } from '../../model/clock.ts';
import { DAY_MS, SECOND_MS } from '../../model/duration.ts';
import type { HistoryEntry } from '../../model/history.ts';
import { timeOf } from '../../model/records.ts';
import type { Ledger } from '../../store/ledger.ts';

export const KEPT_MS = 30 * DAY_MS;

const MAX_ENTRIES_READ = 5000;

/** Entries are written side by side, so one can appear with a time just before the newest seen. */
const OVERLAP_MS = 10 * SECOND_MS;

/** Enough of an address's history to reach back from a heal to the change that it undid. */
const ENTRIES_BEFORE_A_HEAL = 10;
const MAX_HEALS_TRACED = 25;

export type Event = Omit<HistoryEntry, 'changes'>;

/** A stack's last 30 days of history, of which only the end is read again. */
export class HistoryTail {
  /** Set when there was more than one read takes. Entries before it may be missing. */
  wholeFrom?: string;
  private readonly known = new Map<string, Event>();
  private sorted: Event[] = [];
  private newest?: { time: number; foundAt: number; isSettled: boolean };

  constructor(
    private readonly ledger: Ledger,
    private readonly clock: Clock,
    private readonly stack: string,
  ) {}

  /** Oldest first. */
  get events(): readonly Event[] {
    return this.sorted;
  }

  /** Returns the entries that are new. */
  async read(): Promise<Event[]> {
    const { newest } = this;
    const now = this.clock.now();
    const since = newest ? newest.time - (newest.isSettled ? 0 : OVERLAP_MS) : now - KEPT_MS;
    const entries = await this.ledger.history(this.stack, { since: timeOf(since), limit: MAX_ENTRIES_READ });
    const news = entries.filter(({ id }) => !this.known.has(id));
    if (news.length === MAX_ENTRIES_READ) this.wholeFrom = news[0]?.time;
    this.keep([...news, ...(newest ? await this.causesOf(news) : [])], timeOf(now - KEPT_MS));

    // This machine's clock only measures how long it has been quiet. It may be minutes off from AWS's.
    const time = Math.max(newest?.time ?? since, Date.parse(entries.at(-1)?.time ?? '') || 0);
    this.newest =
      newest && news.length === 0
        ? { ...newest, isSettled: now - newest.foundAt > OVERLAP_MS }
        : { time, foundAt: this.clock.now(), isSettled: false };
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
    for (const { changes: _, ...event } of entries) this.known.set(event.id, event);
    for (const { id, time } of this.known.values()) if (time < from) this.known.delete(id);
    this.sorted = [...this.known.values()].sort((a, b) => Number(a.time > b.time) - Number(a.time < b.time));
  }
}
