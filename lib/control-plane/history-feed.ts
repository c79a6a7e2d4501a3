import { MINUTE_MS, SECOND_MS } from '../model/duration.ts';
import type { HistoryEntry } from '../model/history.ts';
import { timeOf } from '../model/records.ts';
import type { Ledger } from '../store/ledger.ts';

/** Entries are written side by side, so one can appear with a time just before the newest seen. */
export const OVERLAP_MS = 10 * SECOND_MS;

/** A change is filed under the time that it was made, and CloudTrail can take this long to tell of it. */
export const LATENESS_MS = 15 * MINUTE_MS;

/** The history of a stack or an address as it grows: each entry once. */
export class HistoryFeed {
  private readonly seen = new Map<string, number>();

  constructor(
    private readonly ledger: Pick<Ledger, 'history'>,
    private readonly subject: string,
    /** The time of the newest entry seen, by the control plane's clock and not this machine's. */
    public newest: number,
  ) {}

  /** The entries that no earlier call has given, from `lookBackMs` before the newest. `limit` keeps the latest. */
  async next(lookBackMs: number = OVERLAP_MS, limit?: number): Promise<HistoryEntry[]> {
    const entries = await this.ledger.history(this.subject, { since: timeOf(this.newest - lookBackMs), limit });
    const fresh = entries.filter(({ id }) => !this.seen.has(id));
    for (const [id, time] of this.seen) if (time < this.newest - LATENESS_MS) this.seen.delete(id);
    for (const { id, time } of fresh) {
      this.seen.set(id, Date.parse(time));
      this.newest = Math.max(this.newest, Date.parse(time));
    }
    return fresh;
  }
}
