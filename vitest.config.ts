import { defineConfig } from 'vitest/config';
import { NODE_FLAGS } from './localstack/node-flags.ts';
import { COMPILED, compiledSources } from './test/support/compiled-sources.ts';
import { LongestFirst } from './test/support/longest-first.ts';

// CDK's own check of a template takes seconds at each synthesis. cfn-lint checks them, and one install leaves it on.
process.env.CDK_VALIDATION = 'false';

const onEmulator = [
  'test/{drivers,store,localstack,privilege}/**/*.test.ts',
  'test/engine/{rollout,sweep}/*.test.ts',
  'test/bench/calls.test.ts',
];
const endToEnd = ['test/e2e/*.test.ts'];
// These need a local cloud just as `local up` gives it.
const defaults = ['test/e2e/defaults/*.test.ts'];
// These pause everything, fill the outbox or need the installer's limits, so they have a cloud of their own.
const alone = ['test/e2e/alone/*.test.ts'];
// Loading the SDK and CDK afresh for each file would take longer than most of the tests.
const common = {
  setupFiles: ['test/support/environment.ts'],
  isolate: false,
  execArgv: NODE_FLAGS,
  unstubEnvs: true,
  server: { deps: { external: [COMPILED] } },
};
// Each concurrent test wants functions of its own, and too many cold starts at once outlast the timeout.
const patient = { ...common, maxConcurrency: 2, testTimeout: 120_000, hookTimeout: 180_000 };

export default defineConfig({
  test: {
    // Tests mostly wait on the local cloud, so there are more workers than cores.
    maxWorkers: 3,
    sequence: { sequencer: LongestFirst },
    projects: [
      {
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: [...onEmulator, ...endToEnd, ...defaults, ...alone],
          ...common,
          testTimeout: 60_000,
        },
      },
      { test: { name: 'emulator', include: onEmulator, globalSetup: 'test/support/start-emulator.ts', ...patient } },
      {
        test: {
          name: 'e2e',
          include: endToEnd,
          globalSetup: 'test/support/start-lenient-control-plane.ts',
          ...patient,
        },
      },
      { test: { name: 'defaults', include: defaults, globalSetup: 'test/support/start-control-plane.ts', ...patient } },
      {
        test: {
          name: 'alone',
          include: alone,
          globalSetup: 'test/support/start-strict-control-plane.ts',
          fileParallelism: false,
          sequence: { groupOrder: 1 },
          ...patient,
        },
      },
    ].map((project) => ({ ...project, plugins: [compiledSources()] })),
  },
});
