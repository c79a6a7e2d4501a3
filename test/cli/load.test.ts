import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { type Files, folderWith, ROOT, run, runProgram, writeFiles } from '../support/cli.ts';

const saying = (word: string) => ({ 'cli/word.cjs': `module.exports = () => '${word}';` });

/** The built loader, with a program of two small files. */
function anInstallation(more: Files = {}) {
  const folder = folderWith({
    'cli/load.mjs': readFileSync(join(ROOT, 'dist/cli/load.js')),
    'cli/main.cjs': `console.log(require('./word.cjs')());`,
    'start.mjs': `import { load } from './cli/load.mjs'; load('main.cjs');`,
    ...saying('old'),
    ...more,
  });
  const cache = join(folder, 'cli-cache');
  return {
    folder,
    start: () => runProgram(process.execPath, [join(folder, 'start.mjs')]),
    cached: () => readdirSync(cache).map((name) => join(cache, name)),
  };
}

const said = (word: string) => ({ code: 0, stdout: `${word}\n`, stderr: '' });

it('never runs what was compiled from an earlier source of the same length', async () => {
  const { folder, start, cached } = anInstallation();
  expect(await start()).toMatchObject(said('old'));
  expect(cached()).toHaveLength(2);

  writeFiles(folder, saying('new'));

  expect(await start()).toMatchObject(said('new'));
});

it('replaces compiled code that V8 does not take', async () => {
  const { start, cached } = anInstallation();
  await start();
  for (const file of cached()) writeFileSync(file, 'damaged');

  expect(await start()).toMatchObject(said('old'));
  expect(cached().map((file) => readFileSync(file, 'latin1'))).not.toContain('damaged');
});

it('runs where it can keep nothing', async () => {
  expect(await anInstallation({ 'cli-cache': 'a file in the way' }).start()).toMatchObject(said('old'));
});

it('can load the HCL parser, whose own `require` would hide the one that it is given', async () => {
  const state = { version: 4, serial: 1, lineage: 'one', resources: [] };
  const cwd = folderWith({ 'terraform.tfstate': JSON.stringify(state), 'main.tf': 'resource "aws_sqs_queue" "a" {\n' });
  const { stderr } = await run(
    ['import', 'terraform', '.', '--name', 'a', '--out', 'a', '--offline', '--source', '.'],
    { cwd },
  );
  expect(stderr).toMatch(/main\.tf:\d+: .*(is missing|cannot be read)/);
});
