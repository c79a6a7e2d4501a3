import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { lock } from 'proper-lockfile';

const PATIENCE = { retries: 2400, factor: 1, minTimeout: 250 };

/** Runs `work` in one process at a time. The lock of a process that was killed lapses within seconds. */
export async function exclusively<T>(path: string, work: () => Promise<T>): Promise<T> {
  await mkdir(dirname(path), { recursive: true });
  const release = await lock(path, { realpath: false, stale: 10_000, retries: PATIENCE });
  try {
    return await work();
  } finally {
    await release();
  }
}
