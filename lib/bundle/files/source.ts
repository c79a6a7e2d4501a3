import { posix } from 'node:path';

export interface BundleFile {
  /** From the bundle's root, with forward slashes. */
  path: string;
  bytes: Uint8Array;
  executable: boolean;
}

export type Files = ReadonlyMap<string, BundleFile>;

/** A folder or a zip. Its root is `.`. */
export interface Source {
  kindOf(path: string): 'file' | 'folder' | undefined;
  /** The names in a folder, sorted. */
  namesIn(folder: string): string[];
  read(path: string): BundleFile;
}

/** Where `written` leads from `folder`; undefined if that is outside the bundle. */
export function pathFrom(folder: string, written: string): string | undefined {
  const slashed = written.replaceAll('\\', '/');
  if (/^(\/|[A-Za-z]:)|\0/.test(slashed)) return undefined;
  const path = posix.join(folder, slashed).replace(/\/$/, '');
  return path === '..' || path.startsWith('../') ? undefined : path;
}

/** What an operating system or git leaves among people's files. */
export const isLitter = (name: string): boolean =>
  /^(__MACOSX|\.DS_Store|Thumbs\.db|desktop\.ini|\.git|\._.*)$/.test(name);
