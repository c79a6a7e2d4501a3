import { Zip, ZipDeflate } from 'fflate';
import type { BundleFile } from './source.ts';

const UNIX = 3;

export const byPath = (a: BundleFile, b: BundleFile): number => (a.path < b.path ? -1 : 1);

/** The same files give the same bytes, on any machine and at any time. */
export function zipOf(files: readonly BundleFile[]): Uint8Array {
  const chunks: Uint8Array[] = [];
  const zip = new Zip((error, chunk) => {
    if (error) throw error;
    chunks.push(chunk);
  });
  for (const { path, bytes, executable } of files.toSorted(byPath)) {
    const entry = new ZipDeflate(path);
    // A zip holds local time, so a local date is the one that is the same in every time zone.
    entry.mtime = new Date(1980, 0, 2);
    entry.os = UNIX;
    entry.attrs = (executable ? 0o100755 : 0o100644) * 0x10000;
    zip.add(entry);
    entry.push(bytes, true);
  }
  zip.end();
  return Buffer.concat(chunks);
}
