// Imports states of 1,000 and 10,000 parts, twice each, and prints how much more CPU the larger one takes.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { importResult } from '../../lib/cli/views/import.ts';
import { providerOf } from '../../lib/drivers/index.ts';
import type { ReadOnlyProvider } from '../../lib/drivers/shared/provider.ts';
import type { Cloud } from '../../lib/engine/engine.ts';
import { writeFolder } from '../../lib/import/folder.ts';
import { importTerraform } from '../../lib/import/terraform/import.ts';
import { readState } from '../../lib/import/terraform/state.ts';
import { systemClock } from '../../lib/model/clock.ts';
import { ESTATES, type Estate, SCOPE } from './estates.ts';

/** Ten times the parts may take this many times the CPU. Quadratic growth would take a hundred. */
const MAX_RATIO = 15;

/** Answers reads from memory, so that the comparison is measured and the network is not. */
const cloudWith = ({ live }: Estate): Cloud =>
  ({
    scope: SCOPE,
    clock: systemClock,
    awsFor: () => ({ ...SCOPE, clock: systemClock }),
    providerFor: async (type: string) => providers(live, type),
  }) as unknown as Cloud;

const made = new WeakMap<Estate['live'], Map<string, ReadOnlyProvider>>();

function providers(live: Estate['live'], type: string): ReadOnlyProvider {
  const known = made.get(live) ?? new Map<string, ReadOnlyProvider>();
  const provider = known.get(type) ?? {
    ...(providerOf(type) as ReadOnlyProvider),
    readMany: undefined,
    read: async (_aws, { desired }) => ({ ...desired, ...live[type] }),
  };
  made.set(live, known.set(type, provider));
  return provider;
}

/** The second import also reads what the first has written. */
async function cpuSeconds(estate: Estate): Promise<number> {
  const folder = mkdtempSync(join(tmpdir(), 'setpoint-import-'));
  const bytes = Buffer.from(JSON.stringify({ version: 4, resources: estate.resources }));
  const request = { name: 'large', environment: 'default', folder, accepted: [], copiesParameters: false };
  const start = process.cpuUsage();
  try {
    for (let round = 0; round < 2; round++) {
      const { instances } = readState({ file: 'state', bytes });
      const surroundings = { account: SCOPE.account, cloudFor: () => cloudWith(estate) };
      const { bundles, skipped } = await importTerraform(instances, request, surroundings);
      for (const { files } of bundles) await writeFolder(folder, files);
      importResult(bundles, skipped, { wasCompared: true, hasLedger: false });
      const uncompared = bundles.flatMap(({ adopted }) => adopted).find(({ unknown }) => unknown);
      if (skipped.length > 0 || uncompared) throw new Error(skipped[0]?.reason ?? uncompared?.unknown);
    }
  } finally {
    rmSync(folder, { recursive: true });
  }
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1e6;
}

const chosen = process.argv[2] ?? '';
for (const [name, [size, estateOf]] of Object.entries(ESTATES).filter(([name]) => name.includes(chosen))) {
  // So that the smaller one is not charged for compiling the code.
  await cpuSeconds(estateOf(size / 10));
  const [small, large] = [await cpuSeconds(estateOf(size / 10)), await cpuSeconds(estateOf(size))];
  const figures = `${size / 10}: ${small.toFixed(2)} s, ${size}: ${large.toFixed(2)} s, ratio ${(large / small).toFixed(1)}`;
  console.log(`${name.padEnd(40)} ${figures}`);
  if (large / small > MAX_RATIO) process.exitCode = 1;
}
