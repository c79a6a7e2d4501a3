import { createRequire } from 'node:module';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';

/** A file of this package. Bundled code sits elsewhere than its source, so relative paths would not do. */
export const packageFile = (...parts: string[]): string =>
  join(dirname(createRequire(import.meta.url).resolve('setpoint/package.json')), ...parts);

export const cacheFile = (...parts: string[]): string =>
  join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'setpoint', ...parts);

export const logFileOf = (port: number): string => cacheFile('logs', `${port}.log`);
