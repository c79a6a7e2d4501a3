import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

/** Data that is not the project's own lies beside the checkout, and may be absent. */
export const outsidePath = (path: string) => fileURLToPath(new URL(`../../../shared/data/${path}`, import.meta.url));

export const outsideJson = (path: string) =>
  existsSync(outsidePath(path)) ? JSON.parse(readFileSync(outsidePath(path), 'utf8')) : undefined;
