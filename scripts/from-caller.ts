import { resolve } from 'node:path';

/** npm runs a script in the package's folder. */
export const fromCaller = (path: string): string => resolve(process.env.INIT_CWD ?? '', path);
