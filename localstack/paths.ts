import { homedir } from 'node:os';
import { join } from 'node:path';

export { packageFile } from '../lib/package-file.ts';

export const cacheFile = (...parts: string[]): string =>
  join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'setpoint', ...parts);

export const logFileOf = (port: number): string => cacheFile('logs', `${port}.log`);
