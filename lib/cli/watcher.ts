import pLimit from 'p-limit';
import { isPassing } from '../aws/errors.ts';
import { HistoryFeed, LATENESS_MS } from '../control-plane/history-feed.ts';
import type { Clock } from '../model/clock.ts';
import { MINUTE_MS } from '../model/duration.ts';
import type { HistoryEntry } from '../model/history.ts';
import type { Ledger } from '../store/ledger.ts';

const READS_AT_ONCE = 10;

/** The histories of several subjects, which can come and go, as one feed. */
export class Watcher {
  private readonly feeds = new Map<string, HistoryFeed>();
  private readonly began: number;
  private lookedBackAt: number;

  constructor(
    private readonly ledger: Pick<Ledger, 'history'>,
    private readonly clock: Clock,
  ) {
    this.began = clock.now();
    this.lookedBackAt = this.began;
  }

  /** Passes over all that these subjects' histories hold so far. */
  async skipPast(subjects: string[]): Promise<void> {
    await pLimit(READS_AT_ONCE).map(subjects, (subject) => this.feedOf(subject).next(LATENESS_MS));
  }

  /**
   * What is new, oldest first. A subject that has gone is still read, for its last entries. One that cannot be read
   * just now is told to `warn`, and catches up later.
   */
  async next(subjects: string[], warn: (error: unknown) => void): Promise<HistoryEntry[]> {
    for (const subject of subjects) this.feedOf(subject);
    const isDue = this.clock.now() - this.lookedBackAt >= MINUTE_MS;
    if (isDue) this.lookedBackAt = this.clock.now();
    const read = (feed: HistoryFeed, lookBackMs?: number): Promise<HistoryEntry[]> =>
      feed.next(lookBackMs).catch((error) => {
        if (!isPassing(error)) throw error;
        warn(error);
        return [];
      });
    const found = await pLimit(READS_AT_ONCE).map(this.feeds.values(), async (feed) => {
      const fresh = await read(feed);
      // Looking far back costs more, so it is done when drift suggests a late change, and else once a minute.
      const mayHaveCause = fresh.some(({ kind }) => kind === 'healed' || kind === 'asked' || kind === 'drifted');
      return isDue || mayHaveCause ? [...fresh, ...(await read(feed, LATENESS_MS))] : fresh;
    });
    return found.flat().sort((a, b) => a.time.localeCompare(b.time));
  }

  private feedOf(subject: string): HistoryFeed {
    const feed = this.feeds.get(subject) ?? new HistoryFeed(this.ledger, subject, this.began);
    this.feeds.set(subject, feed);
    return feed;
  }
}
