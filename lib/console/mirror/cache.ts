import type { Clock } from '../../model/clock.ts';
import { MINUTE_MS } from '../../model/duration.ts';

/** Just under the page's own two seconds, so that each of its requests gets news, and a second tab costs nothing. */
export const FRESH_MS = 1500;

/** No list is read again at more than 50 items a second. */
const MS_FOR_AN_ITEM = 20;

const DROP_UNUSED_AFTER_MS = 5 * MINUTE_MS;

export const restAfter = (items: number): number => Math.max(FRESH_MS, items * MS_FOR_AN_ITEM);

const bySize = (value: unknown): number => restAfter(Array.isArray(value) ? value.length : 1);

interface Kept {
  value: Promise<unknown>;
  until: number;
  usedAt: number;
}

/** Reads, shared by all who ask for the same thing at about the same time. */
export class Cache {
  private readonly kept = new Map<string, Kept>();

  constructor(private readonly clock: Clock) {}

  get<Value>(key: string, read: () => Promise<Value>, keepMs: (value: Value) => number = bySize): Promise<Value> {
    const now = this.clock.now();
    const known = this.kept.get(key);
    if (known && now < known.until) {
      known.usedAt = now;
      return known.value as Promise<Value>;
    }
    for (const [other, { usedAt }] of this.kept) if (now - usedAt > DROP_UNUSED_AFTER_MS) this.kept.delete(other);
    const value = read();
    const entry = { value, until: Infinity, usedAt: now };
    this.kept.set(key, entry);
    const keepFor = (ms: number): void => {
      entry.until = this.clock.now() + ms;
    };
    value.then(
      (result) => keepFor(keepMs(result)),
      () => keepFor(FRESH_MS),
    );
    return value;
  }

  clear(): void {
    this.kept.clear();
  }
}
