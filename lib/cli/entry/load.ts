import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Script } from 'node:vm';

// Compiling takes a third of a short command's time, and Node 20 keeps nothing of it. So the command line is built as
// CommonJS, whose compiled form V8 hands out, and that is kept for the next start.

const CHUNKS = dirname(fileURLToPath(import.meta.url));
// V8 runs what it finds here. Inside the package, only someone who could change the code itself can write to it.
const CACHE = join(CHUNKS, '..', 'cli-cache');

const loaded = new Map<string, { exports: object }>();
const unsaved = new Map<string, Script>();

function cachedIn(file: string): Buffer | undefined {
  try {
    return readFileSync(file);
  } catch {
    return undefined;
  }
}

function compile(filename: string): Script {
  const source = readFileSync(filename);
  // V8 checks its own version, but of the source only the length.
  const file = join(CACHE, createHash('sha256').update(source).digest('hex'));
  const cachedData = cachedIn(file);
  const script = new Script(`(function (module, require, __filename) {${source}\n})`, { filename, cachedData });
  if (!cachedData || script.cachedDataRejected) unsaved.set(file, script);
  return script;
}

/** It runs at the end, since V8 compiles a function only when it is first called. */
function save(): void {
  try {
    for (const [file, script] of unsaved) {
      mkdirSync(CACHE, { recursive: true });
      // Another command can be reading it.
      const partial = `${file}.${process.pid}`;
      writeFileSync(partial, script.createCachedData(), { flag: 'wx' });
      renameSync(partial, file);
    }
  } catch {
    // A read-only installation compiles at each start.
  }
}

process.once('exit', save);

/** The exports of one of the command line's built files. */
export function load(name: string, folder = CHUNKS): object {
  const filename = join(folder, name);
  const known = loaded.get(filename);
  if (known) return known.exports;
  const module = { exports: {} };
  loaded.set(filename, module);
  const requirePackage = createRequire(filename);
  const require = (id: string): unknown => (id.startsWith('./') ? load(id, dirname(filename)) : requirePackage(id));
  try {
    compile(filename).runInThisContext()(module, require, filename);
  } catch (error) {
    loaded.delete(filename);
    throw error;
  }
  return module.exports;
}
