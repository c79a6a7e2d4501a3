export interface Key {
  pk: string;
  sk: string;
}

export interface Item<Body = unknown> extends Key {
  version: string;
  body: Body;
}

/** `expect` is the version that was read, or null for an item that must not exist. Left out, there is no condition. */
export type Write = { put: Item; expect?: string | null; expiresAt?: number } | { delete: Key; expect?: string | null };

export interface Range {
  from?: string;
  to?: string;
  newestFirst?: boolean;
  limit?: number;
}

/** Someone else wrote first. Nothing was written: read again, and decide again. */
export class Conflict extends Error {
  override name = 'Conflict';

  constructor(readonly key: Key | undefined) {
    super(`the ledger changed during a write${key ? ` to ${key.pk} ${key.sk}` : ''}`);
  }
}

/** For a write that is needless if someone else got there first. */
export function unlessConflict(error: unknown): void {
  if (!(error instanceof Conflict)) throw error;
}

/** The little that Setpoint asks of DynamoDB. Every read is strongly consistent. */
export interface Table {
  get<Body>(key: Key): Promise<Item<Body> | undefined>;
  /** In the order of `keys`. */
  getMany<Body>(keys: Key[]): Promise<(Item<Body> | undefined)[]>;
  query<Body>(pk: string, range?: Range): Promise<Item<Body>[]>;
  /** All of them or none. */
  write(writes: Write[]): Promise<void>;
}
