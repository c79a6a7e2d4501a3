import { UserError } from '../../model/errors.ts';
import type { Page } from '../api.ts';

export type Query = Partial<Record<string, string>>;

export class NotFound extends UserError {}

const PAGE_SIZE = 50;

/** A page beyond the end is the last one, since a list can shrink while it is on screen. */
export function pageOf<Item>(all: readonly Item[], { page }: Query): Page<Item> {
  const number = Math.max(1, Math.min(Math.trunc(Number(page)) || 1, Math.ceil(all.length / PAGE_SIZE)));
  return { items: all.slice((number - 1) * PAGE_SIZE, number * PAGE_SIZE), total: all.length, number, size: PAGE_SIZE };
}

export const mapped = <From, To>(page: Page<From>, convert: (item: From) => To): Page<To> => ({
  ...page,
  items: page.items.map(convert),
});

/** The items that hold every word of the search, in any of their texts. */
export function found<Item>(all: Item[], { q = '' }: Query, textsOf: (item: Item) => unknown[]): Item[] {
  const words = q.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return all;
  return all.filter((item) => {
    const text = textsOf(item).join(' ').toLowerCase();
    return words.every((word) => text.includes(word));
  });
}
