// Builds dist/: the catalog, the Lambdas, the library, the command line and the type declarations.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { listFirstClassTypes } from './catalog/first-class.js';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

const STAMPS = 'dist/stamps';
const SOURCES = [
  'bin',
  'lambdas',
  'lib',
  'localstack',
  'scripts',
  'package.json',
  'package-lock.json',
  'tsconfig.json',
];

function filesIn(path) {
  if (!existsSync(path) || path.endsWith('__pycache__')) return [];
  return statSync(path).isDirectory() ? readdirSync(path).flatMap((name) => filesIn(join(path, name))) : [path];
}

/** npm runs this script more often than anything changes, so a step whose inputs are as they were is skipped. */
async function step(name, inputs, work) {
  const hash = createHash('sha256');
  for (const file of inputs.flatMap(filesIn).sort()) hash.update(file).update(readFileSync(file));
  const [stamp, digest] = [join(STAMPS, name), hash.digest('hex')];
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === digest) return;
  await work();
  mkdirSync(STAMPS, { recursive: true });
  writeFileSync(stamp, digest);
}

const outputIn = (outdir, extension) => ({
  ...{ bundle: true, splitting: true, format: 'esm', platform: 'node', target: 'node20' },
  ...{ outdir, outExtension: { '.js': extension }, logLevel: 'warning' },
});

async function bundle(outdir, extension, options) {
  const { build } = await import('esbuild');
  const { metafile } = await build({ ...outputIn(outdir, extension), metafile: true, ...options });
  const written = Object.keys(metafile.outputs).map((path) => relative(outdir, path));
  for (const name of readdirSync(outdir))
    if (name.endsWith(extension) && !written.includes(name)) rmSync(join(outdir, name));
}

/** For `lib/cli/entry/load.ts`. esbuild splits only ES modules into chunks, so each chunk is converted afterwards. */
async function bundleAsCommonJs(outdir, options) {
  const { build, transform } = await import('esbuild');
  const { outputFiles } = await build({ ...outputIn(outdir, '.cjs'), ...options, banner: {}, write: false });
  mkdirSync(outdir, { recursive: true });
  const converting = outputFiles.map(async ({ path, text }) => {
    const { code } = await transform(text, {
      ...{ format: 'cjs', target: 'node20', minifyWhitespace: true, logLevel: 'warning' },
      supported: { 'dynamic-import': false },
      define: { 'import.meta.url': '__fileUrl' },
      banner: `'use strict'; const __fileUrl = require('node:url').pathToFileURL(__filename).href;`,
    });
    writeFileSync(path, code);
  });
  await Promise.all(converting);
}

listFirstClassTypes();

await step('catalog', ['scripts/catalog', 'package-lock.json'], async () => {
  await bundle('dist/catalog', '.js', { entryPoints: ['scripts/catalog/generate.ts'], packages: 'external' });
  const { writeCatalog } = await import('../dist/catalog/generate.js');
  await writeCatalog('dist/lambdas/schemas').catch((error) => {
    console.error(`The catalog of resource types could not be generated. ${error.message}`);
    process.exit(1);
  });
});

// HCL is parsed by WebAssembly. With a copy of it in the package, an install needs no native build.
await step('hcl', ['package-lock.json'], () => {
  mkdirSync('dist/hcl', { recursive: true });
  for (const name of ['web-tree-sitter', '@tree-sitter-grammars/tree-sitter-hcl']) {
    const [from, to] = [join('node_modules', name), join('dist/hcl', basename(name))];
    copyFileSync(join(from, `${basename(name)}.wasm`), `${to}.wasm`);
    copyFileSync(join(from, 'LICENSE'), `${to}.LICENSE`);
  }
});

// Tests of the catalog and the drivers need no more than this.
if (process.argv.includes('--catalog-only')) process.exit(0);

// With their dependencies inside, which load in half the time. In chunks, so that a service's client loads only if met.
const SELF_CONTAINED = {
  mainFields: ['module', 'main'],
  minifyWhitespace: true,
  minifySyntax: true,
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
};

/** The parser declares a `require` of its own, which in CommonJS would hide the one that its imports have become. */
const withoutItsOwnRequire = (build) =>
  build.onLoad({ filter: /web-tree-sitter\.js$/ }, ({ path }) => ({
    contents: readFileSync(path, 'utf8').replace('var require = createRequire(import.meta.url);', ''),
  }));

await step('cli', SOURCES, async () => {
  for (const folder of ['dist/cli', 'dist/cli-cache']) rmSync(folder, { recursive: true, force: true });
  // `validate` runs on every save. Sharing no chunks with other commands, it loads from a few files instead of dozens.
  await bundleAsCommonJs('dist/cli/offline', {
    ...SELF_CONTAINED,
    entryPoints: ['lib/cli/commands/offline.ts'],
    external: ['@aws-sdk/*', '@smithy/*'],
    // Their ES module builds, of which only the parts in use are kept.
    alias: { yaml: './node_modules/yaml/browser/index.js', fflate: 'fflate/browser' },
  });
  const offlineApart = (build) =>
    build.onResolve({ filter: /^\.\/offline\.ts$/ }, () => ({ path: './offline/offline.cjs', external: true }));
  await bundleAsCommonJs('dist/cli', {
    ...SELF_CONTAINED,
    entryPoints: ['lib/cli/entry/main.ts'],
    external: ['aws-cdk-lib', 'constructs', '@aws-cdk/toolkit-lib'],
    plugins: [
      { name: 'offline-apart', setup: offlineApart },
      { name: 'hcl-parser', setup: withoutItsOwnRequire },
    ],
  });
  await bundle('dist/cli', '.js', { entryPoints: ['lib/cli/entry/load.ts'] });
});

await step('console', SOURCES, () =>
  bundle('dist/console', '.js', {
    entryPoints: ['lib/console/page/app/main.tsx', 'lib/console/page/style.css'],
    entryNames: '[name]',
    platform: 'browser',
    target: 'es2023',
    splitting: false,
    minify: true,
  }),
);

await step('lambdas', SOURCES, async () => {
  await bundle('dist/lambdas', '.mjs', { ...SELF_CONTAINED, entryPoints: filesIn('lambdas') });
  writeFileSync('dist/lambdas/package.json', JSON.stringify({ imports: { '#schemas/*': './schemas/*' } }));
});

await step('package', SOURCES, () =>
  bundle('dist', '.js', {
    entryPoints: {
      index: 'lib/index.ts',
      cdk: 'lib/cdk/index.ts',
      app: 'bin/app.ts',
      'local-daemon': 'localstack/daemon.ts',
    },
    packages: 'external',
  }),
);

// These serve the checkout, and stay out of the package.
await step('scripts', SOURCES, () =>
  bundle('dist/scripts', '.js', {
    entryPoints: filesIn('scripts').filter((file) => file.endsWith('main.ts')),
    entryNames: '[dir]',
    banner: { js: "process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';" },
    packages: 'external',
  }),
);

await step('simulation', [...SOURCES, 'test/simulation', 'test/support/set-node-flags.ts'], () =>
  bundle('dist/simulation', '.js', {
    ...SELF_CONTAINED,
    // Its stack traces stay readable.
    minifyWhitespace: false,
    minifySyntax: false,
    entryPoints: ['test/simulation/main.ts'],
    inject: ['test/support/set-node-flags.ts'],
    external: ['@aws-sdk/*', '@smithy/*'],
    // A chunk would be loaded in real time, which no seed fixes.
    splitting: false,
  }),
);

await step('bench', [...SOURCES, 'test/bench'], async () => {
  await bundle('dist/bench', '.js', { entryPoints: ['test/bench/main.ts'], packages: 'external' });
  // Setpoint's functions are measured against these, so they are bundled alike, but each is a single file.
  const entryPoints = filesIn('test/bench/floors');
  await bundle('dist/bench', '.mjs', { ...SELF_CONTAINED, entryPoints, splitting: false });
});

await step('types', SOURCES, () => {
  const tsc = join(dirname(createRequire(import.meta.url).resolve('typescript/package.json')), 'bin', 'tsc');
  rmSync('dist/types', { recursive: true, force: true });
  // Checking is the job of `npm run typecheck`.
  const { status } = spawnSync(process.execPath, [tsc, '--noCheck'], { stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(1);
});
