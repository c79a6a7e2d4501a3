import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { ROOT } from './support/cli.ts';
import { againstOrder, cyclesIn, type Import, importsIn, layerOf } from './support/imports.ts';

/** Each may import only those in the rows before it. docs/architecture.md gives the same order. */
const LAYERS = [
  ['lib/model/'],
  ['lib/package-file.ts'],
  ['lib/catalog/'],
  ['lib/aws/'],
  ['lib/drivers/'],
  ['lib/index.ts'],
  ['lib/store/'],
  ['lib/compliance/'],
  ['lib/bundle/'],
  ['lib/engine/*'],
  ['lib/engine/resource/'],
  ['lib/engine/reconcile/', 'lib/engine/rollout/', 'lib/engine/audit/'],
  ['lib/import/'],
  ['lib/engine/sweep/'],
  ['lib/engine/follow/'],
  ['lib/engine/entry/'],
  ['lib/notices/'],
  ['lib/control-plane/'],
  ['lambdas/'],
  ['lib/hcl/'],
  ['lib/codify/'],
  ['lib/cdk/'],
  ['lib/install/'],
  ['lib/console/'],
  ['localstack/'],
  ['lib/cli/'],
  ['bin/'],
];

const GATE = 'lib/engine/resource/gate.ts';
const WRITES = 'lib/drivers/writes.ts';

const sourceOf = (file: string) => readFileSync(ROOT + file, 'utf8');

const files = ['bin', 'lambdas', 'lib', 'localstack']
  .flatMap((top) => readdirSync(ROOT + top, { recursive: true }).map((name) => `${top}/${name}`))
  .filter((file) => /\.tsx?$/.test(file));

const imports = files.flatMap((file) => importsIn(file, sourceOf(file)));

const importsOf = (sources: Record<string, string>) =>
  Object.entries(sources).flatMap(([file, source]) => importsIn(file, source));

/** The exports of a file of lib/drivers whose type is, gives or takes a provider with its writes. */
async function writersIn(file: string): Promise<string[]> {
  const signatures = [
    ...sourceOf(file).matchAll(/^export (?:async )?\w+ (\w+).*?(?: = (?![(<]|async)| =>| \{$|;$)/gms),
  ];
  const naming = (type: RegExp) =>
    signatures.filter(([signature]) => type.test(signature)).map(([, name = '']) => name);
  // One whose type is inferred, or that is passed on from another file, is known by what it holds.
  const held = Object.entries(await import(ROOT + file))
    .filter(([, value]) => [value, ...Object.values(Object(value))].some((one) => Object(one).update?.call))
    .map(([name]) => name);
  const readOnly = naming(/\bReadOnlyProvider\b/);
  return [...naming(/\b(Provider|Writes)\b/), ...held.filter((name) => !readOnly.includes(name))];
}

/** The imports through which a file could call a provider's create, update or delete. */
async function reachingWrites(all: Import[]): Promise<Import[]> {
  const inward = all.filter(({ file, to }) => to.startsWith('lib/drivers/') && !file.startsWith('lib/drivers/'));
  const writers = new Map<string, string[]>();
  for (const to of new Set(inward.map(({ to }) => to))) writers.set(to, await writersIn(to));
  return inward.filter(({ to, names }) => writers.get(to)?.some((name) => names.includes(name) || names.includes('*')));
}

describe('the source', () => {
  it('has a layer for every file', () => {
    expect(files.filter((file) => !layerOf(LAYERS, file))).toEqual([]);
    expect(LAYERS.flat().filter((layer) => !files.some((file) => layerOf(LAYERS, file) === layer))).toEqual([]);
  });

  it("gives the engine none of a service's own files, whose helpers can write", () => {
    const inward = imports.filter(
      ({ file, to }) => /^(lib\/engine|lambdas)\//.test(file) && /^lib\/drivers\/.+\//.test(to),
    );
    // These make no call: they hold types, and how a rule's id is spelled.
    const harmless = ['shared/provider.ts', 'shared/kind.ts', 'eventbridge/rule-id.ts'];
    expect(new Set(inward.map(({ to }) => to.replace('lib/drivers/', '')))).toEqual(new Set(harmless));
  });

  it('has no import that these checks overlook', () => {
    const counted = (file: string) => sourceOf(file).match(/(?:^import |\bfrom |\bimport\()'[^']+'(?:[;)]| with)/gm);
    expect(imports.length).toBe(files.flatMap((file) => counted(file) ?? []).length);
    expect(imports.length).toBeGreaterThan(files.length);
  });

  it('imports in the order of its layers, and nothing of the scripts or the tests', () => {
    expect(againstOrder(LAYERS, imports)).toEqual([]);
    expect(imports.filter(({ to }) => /^(scripts|test)\//.test(to))).toEqual([]);
  });

  it('has no cycle between folders', () => {
    expect(cyclesIn(imports)).toEqual([]);
  });

  it("lets only the gate reach a provider's writes", async () => {
    expect(new Set((await reachingWrites(imports)).map(({ file }) => file))).toEqual(new Set([GATE]));
    expect(imports.filter(({ to }) => to === WRITES).map(({ file }) => file)).toEqual([GATE]);
  });

  it('keeps the model free of the SDK and of I/O', () => {
    const outside = imports.filter(({ file, to }) => file.startsWith('lib/model/') && !to.startsWith('lib/model/'));
    expect(new Set(outside.map(({ to }) => to))).toEqual(new Set(['fastest-levenshtein', 'node:crypto']));
  });

  it('lets only the `local` command know of the emulator', () => {
    const knowing = imports.filter(({ file, to }) => to.startsWith('localstack/') && !file.startsWith('localstack/'));
    expect(new Set(knowing.map(({ file }) => file))).toEqual(new Set(['lib/cli/commands/local.ts']));
  });
});

describe('these checks', () => {
  it('find a cycle through three folders, and one between a folder and its subfolder', () => {
    const bad = importsOf({
      'lib/a/one.ts': "import { two } from '../b/two.ts';",
      'lib/b/two.ts': "const { three } = await import('../c/three.ts');",
      'lib/c/three.ts': "export * from '../a/other.ts';\nimport '../d/index.ts';",
      'lib/d/index.ts': "import {\n  inner,\n} from './sub/inner.ts';",
      'lib/d/sub/inner.ts': "import type { Shape } from '../shape.ts';",
      'lib/e/fine.ts': "import { one } from '../a/one.ts';\nimport { near } from './near.ts';",
    });
    expect(cyclesIn(bad)).toEqual([
      ['lib/a', 'lib/b', 'lib/c'],
      ['lib/d', 'lib/d/sub'],
    ]);
  });

  it.each([
    ['lib/model/plan.ts', '../store/ledger.ts', 1],
    ['lib/engine/engine.ts', './resource/gate.ts', 1],
    ['lib/engine/rollout/plan.ts', '../reconcile/heal.ts', 1],
    ['lib/engine/reconcile/heal.ts', '../rollout/plan.ts', 1],
    ['lib/engine/sweep/sweep.ts', '../follow/follow.ts', 1],
    ['lib/engine/sweep/sweep.ts', '../reconcile/heal.ts', 0],
    ['lib/engine/resource/gate.ts', '../engine.ts', 0],
  ])('judge the order when %s imports %s', (file, name, faults) => {
    expect(againstOrder(LAYERS, importsIn(file, `import type { A } from '${name}';`))).toHaveLength(faults);
  });

  it.each([
    ["import { writesOf } from '../drivers/writes.ts';", 1],
    ["import { queue as sqs } from '../drivers/sqs/queue.ts';", 1],
    ["import * as sqs from '../drivers/sqs/queue.ts';", 1],
    ["export { topicPolicy } from '../drivers/sns/topic-policy.ts';", 1],
    ["const { bucket } = await import('../drivers/s3/bucket.ts');", 1],
    ["import { cloudControlProvider } from '../drivers/cloud-control/provider.ts';", 1],
    ["import type { Provider } from '../drivers/shared/provider.ts';", 1],
    ["import { EVERYTHING, type Writes } from '../drivers/shared/provider.ts';", 1],
    ["import type { Link, ReadOnlyProvider } from '../drivers/shared/provider.ts';", 0],
    ["import { firstClassProvider, firstClassProviders } from '../drivers/index.ts';", 0],
  ])('judge whether writes are in reach of %s', async (source, faults) => {
    expect(await reachingWrites(importsIn('lib/engine/engine.ts', source))).toHaveLength(faults);
  });
});
