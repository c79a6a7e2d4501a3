import { mkdir, readdir, readFile, rename, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join, relative, resolve } from 'node:path';
import { type Plugin as BuildPlugin, build } from 'esbuild';
import type { Plugin } from 'vitest/config';

// Vite would transform every source once for each project, and each worker would evaluate it in a form that is slow
// to run. So the sources are compiled file by file as a run starts, and Node loads them itself.

const require = createRequire(import.meta.url);

const ROOT = resolve(import.meta.dirname, '../..');
const FOLDERS = ['lib', 'localstack'];
const OUT = join(ROOT, 'dist/compiled');

export const COMPILED = /\/dist\/compiled\//;

const asJs = (path: string) => path.replace(/\.ts$/, '.js');

const fileByFile: BuildPlugin = {
  name: 'file-by-file',
  setup: ({ onResolve }) =>
    onResolve({ filter: /./ }, ({ kind, path }) =>
      kind === 'entry-point' || path.endsWith('.json') ? undefined : { path: asJs(path), external: true },
    ),
};

async function compile() {
  const listed = FOLDERS.map(async (folder) =>
    (await readdir(join(ROOT, folder), { recursive: true })).map((name) => join(ROOT, folder, name)),
  );
  const { outputFiles } = await build({
    entryPoints: (await Promise.all(listed)).flat().filter((file) => file.endsWith('.ts')),
    ...{ bundle: true, format: 'esm', platform: 'node', target: 'node20', sourcemap: 'inline', sourcesContent: false },
    ...{ absWorkingDir: ROOT, outbase: ROOT, outdir: OUT, write: false, plugins: [fileByFile] },
  });
  for (const { path, text } of outputFiles) {
    if ((await readFile(path, 'utf8').catch(() => '')) === text) continue;
    // Another run can be reading it.
    await mkdir(dirname(path), { recursive: true });
    await writeFile(`${path}.${process.pid}`, text);
    await rename(`${path}.${process.pid}`, path);
  }
}

let compiling: Promise<void> | undefined;

/** Leads a test's imports of sources to their compiled form. Watch mode goes without, so that it sees edits. */
export function compiledSources(): Plugin {
  let isWatching = false;
  return {
    name: 'compiled-sources',
    enforce: 'pre',
    configureVitest({ vitest }) {
      isWatching = vitest.config.watch;
    },
    async resolveId(id, importer) {
      // For a global setup Vite would take the SDK's ES modules, which Node cannot load, and transform a thousand files.
      if (this.environment.name === '__vitest__' && id.startsWith('@aws-sdk/')) return require.resolve(id);
      if (isWatching || !importer || !/^[./].*\.ts$/.test(id)) return undefined;
      const path = relative(ROOT, resolve(dirname(importer), id));
      if (!FOLDERS.some((folder) => path.startsWith(`${folder}/`))) return undefined;
      compiling ??= compile();
      await compiling;
      return join(OUT, asJs(path));
    },
  };
}
