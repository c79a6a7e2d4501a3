import type { CommonOptions } from './output.ts';

export interface GlobalOptions extends CommonOptions {
  profile?: string;
}

/** The options of every command that takes a bundle's path. */
export interface BundleOptions extends CommonOptions {
  env?: string;
  name?: string;
  parameter?: Record<string, string>;
}
