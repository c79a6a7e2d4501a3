/** Far above any real listing, so that a service which repeats its token cannot keep us here. */
const MAX_PAGES = 10_000;

/** Every item of a paged call. A page can be empty and still have a next one. */
export async function allPages<Page, Item, Token = string>(
  fetchPage: (token: Token | undefined) => Promise<Page>,
  split: (page: Page) => [items: Item[] | undefined, next: Token | undefined],
): Promise<Item[]> {
  const all: Item[] = [];
  let token: Token | undefined;
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const [items = [], next] = split(await fetchPage(token));
    all.push(...items);
    if (!next) return all;
    token = next;
  }
  throw new Error(`a listing did not end after ${MAX_PAGES} pages`);
}

export const inChunks = <T>(items: readonly T[], size: number): T[][] =>
  Array.from({ length: Math.ceil(items.length / size) }, (_, index) => items.slice(index * size, (index + 1) * size));
