import { randomBytes, randomUUID } from 'node:crypto';
import type { Properties } from '../model/json.ts';
import { Conflict, type Key, type Table } from './table.ts';

export const DIGEST_KEY = 'DIGEST-KEY';

const keyOf = (pk: string): Key => ({ pk, sk: 'VALUE' });

/** What viewers of the ledger must not see: secret values, the key of their digests, and task tokens. */
export class Vault {
  private key: string | undefined;

  constructor(private readonly table: Table) {}

  /** Undefined until the first secret has been stored. */
  async existingDigestKey(): Promise<string | undefined> {
    this.key ??= await this.get<string>(DIGEST_KEY);
    return this.key;
  }

  async digestKey(): Promise<string | undefined> {
    if (await this.existingDigestKey()) return this.key;
    try {
      await this.put(DIGEST_KEY, randomBytes(32).toString('hex'), null);
    } catch (error) {
      if (!(error instanceof Conflict)) throw error;
    }
    return this.existingDigestKey();
  }

  /** Stores secret properties, and returns the name to unseal them by. */
  async seal(properties: Properties): Promise<string> {
    const name = randomUUID();
    await this.put(`SEALED#${name}`, properties);
    return name;
  }

  async unseal(name: string): Promise<Properties> {
    const properties = await this.get<Properties>(`SEALED#${name}`);
    if (!properties) throw new Error(`the vault has no entry ${name}; apply the bundle again`);
    return properties;
  }

  discard(name: string): Promise<void> {
    return this.table.write([{ delete: keyOf(`SEALED#${name}`) }]);
  }

  taskToken(episode: string): Promise<string | undefined> {
    return this.get(`TOKEN#${episode}`);
  }

  keepTaskToken(episode: string, token: string | undefined): Promise<void> {
    const pk = `TOKEN#${episode}`;
    return token ? this.put(pk, token) : this.table.write([{ delete: keyOf(pk) }]);
  }

  private async get<Body>(pk: string): Promise<Body | undefined> {
    return (await this.table.get<Body>(keyOf(pk)))?.body;
  }

  private put(pk: string, body: unknown, expect?: null): Promise<void> {
    return this.table.write([{ put: { ...keyOf(pk), version: randomUUID(), body }, expect }]);
  }
}
