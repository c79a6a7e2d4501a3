// `npm run try-upgrade`: uses an earlier release on the local cloud, upgrades that cloud, and uses what was left there.
import { ok } from 'node:assert';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { messageOf } from '../../lib/model/errors.ts';
import { startEmptyCloud, stopCloud } from '../../localstack/lifecycle.ts';
import { packageFile } from '../../localstack/paths.ts';
import { isListening } from '../../localstack/status.ts';
import { AFTER, upgrade } from './after.ts';
import { BEFORE } from './before.ts';
import { Cloud } from './cloud.ts';
import { buildRelease } from './release.ts';
import { saveSample } from './stored.ts';
import { viewsOf } from './views.ts';

const OPTIONS = {
  release: { type: 'string', default: 'd44ad37' },
  port: { type: 'string', default: '4567' },
  /** Writes the ledger and the vault that the release leaves to this file, and does not upgrade. */
  save: { type: 'string' },
} as const;

async function step<Result>(claim: string, work: () => Promise<Result>): Promise<Result> {
  const began = Date.now();
  const result = await work().catch((error) => {
    throw new Error(`✗ ${claim}\n${messageOf(error)}`);
  });
  console.log(`✓ ${claim} (${Math.round((Date.now() - began) / 1000)} s)`);
  return result;
}

function fail(error: unknown): void {
  console.error(messageOf(error));
  process.exitCode = 1;
}

async function tryUpgrade(release: string, port: number, scratch: string, save: string | undefined): Promise<void> {
  const earlier = new Cloud(await step(`${release} builds`, () => buildRelease(release, scratch)), port, scratch);
  // AWS is the same for both releases. The earlier one's emulator lacks calls that today's reads make.
  await step("today's emulator starts", () => startEmptyCloud(port));
  await step('the earlier release deploys its control plane there', () => earlier.up());
  for (const [claim, work] of Object.entries(BEFORE)) await step(`it ${claim}`, () => work(earlier));
  if (save) return step(`${save} holds what it has stored`, () => saveSample(earlier, save));

  const shown = await viewsOf(earlier);
  const today = new Cloud(packageFile(), port, scratch);
  await step("today's local up replaces the control plane's code in place", () => upgrade(today));
  // A run takes minutes, so it goes on after a failure and shows them all.
  for (const [claim, work] of Object.entries(AFTER)) await step(claim, () => work(today, shown)).catch(fail);
}

async function main(): Promise<void> {
  const { values } = parseArgs({ options: OPTIONS });
  const port = Number(values.port);
  // Otherwise `up` would redeploy, and the end of this script destroy, a cloud that is someone's own.
  ok(!(await isListening(port)), `Port ${port} is taken: choose another with --port.`);
  const scratch = await mkdtemp(join(tmpdir(), 'setpoint-upgrade-'));
  const cleanUp = (): Promise<unknown> => stopCloud(port).finally(() => rm(scratch, { recursive: true, force: true }));
  process.once('SIGINT', () => cleanUp().finally(() => process.exit(130)));
  await tryUpgrade(values.release, port, scratch, values.save).finally(cleanUp);
}

await main().catch(fail);
