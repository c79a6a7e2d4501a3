import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

/** A file of this package. Bundled code sits elsewhere than its source, so relative paths would not do. */
export const packageFile = (...parts: string[]): string =>
  join(dirname(createRequire(import.meta.url).resolve('setpoint/package.json')), ...parts);
