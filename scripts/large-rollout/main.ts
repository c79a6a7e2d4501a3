// `npm run large-rollout`: takes a stack of 2,000 resources through its life in a local cloud, and holds what the
// control plane used against the limits of real AWS.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { messageOf, UserError } from '../../lib/model/errors.ts';
import { type Controls, controlsOf, type Filter } from '../../localstack/controls.ts';
import { endpointOf } from '../../localstack/environment.ts';
import { inScratchCloud, type Setpoint } from '../scratch-cloud.ts';
import { connectionAs } from '../traces.ts';
import { executionGauges, functionGauges } from './compute.ts';
import type { Gauge } from './gauge.ts';
import { LedgerGauges } from './ledger.ts';
import { RESOURCES_PER_SERVICE, templateFor } from './template.ts';

const USAGE = `Usage: npm run large-rollout [-- --resources N], where N is a multiple of ${RESOURCES_PER_SERVICE}`;

/** Reads a second that AWS allows an account, by its published quotas. Where it publishes none, these are low guesses. */
const READ_RATES: (Filter & { above: number })[] = [
  { service: 'iam', above: 10 },
  { service: 'ssm', above: 40 },
  { service: 'ssm', operation: 'DescribeParameters', above: 3 },
  { service: 'dynamodb', operation: 'ListTagsOfResource', above: 10 },
  { service: 'logs', operation: 'DescribeLogGroups', above: 10 },
  { service: 'sns', operation: 'ListTagsForResource', above: 10 },
];

/** Stops at the first command that does not print what it should, and says whether all did. */
async function live(setpoint: Setpoint, controls: Controls, folder: string, resources: number): Promise<boolean> {
  const services = resources / RESOURCES_PER_SERVICE;
  const bundle = (release: string): string[] => {
    const file = join(folder, `${release}.json`);
    writeFileSync(file, JSON.stringify(templateFor(services, release), null, 1));
    return [file, '--name', 'large'];
  };
  const stages: [name: string, args: string[], expected: string][] = [
    ['create', ['apply', ...bundle('first'), '--yes'], `: ${resources} added, 0 changed, 0 destroyed`],
    ['plan', ['plan', ...bundle('first')], 'No changes.'],
    ['update', ['apply', ...bundle('second'), '--yes'], `: 0 added, ${services} changed, 0 destroyed`],
    ['destroy', ['destroy', 'large/default', '--yes'], `: 0 added, 0 changed, ${resources} destroyed`],
  ];
  for (const [name, args, expected] of stages) {
    const rates = name === 'update' ? READ_RATES : [];
    const lifts = await Promise.all(
      rates.map((rate) => controls.addFault({ ...rate, kind: 'throttle', write: false })),
    );
    const start = performance.now();
    const { ok, stdout, stderr } = await setpoint(...args);
    for (const lift of lifts) await lift();
    const holds = ok && stdout.includes(expected);
    console.log(`${holds ? 'ok  ' : 'MISS'} ${name.padEnd(8)} ${Math.round((performance.now() - start) / 1000)} s`);
    if (holds) continue;
    console.log([...stdout.split('\n').slice(-10), ...stderr.split('\n').slice(0, 20)].join('\n'));
    return false;
  }
  return true;
}

async function computeGauges(port: number): Promise<Gauge[]> {
  const connection = connectionAs('developer', port);
  return [...(await functionGauges(connection)), ...(await executionGauges(connection))];
}

async function main(folder: string): Promise<void> {
  const resources = Number(parseArgs({ options: { resources: { type: 'string', default: '2000' } } }).values.resources);
  if (!(resources > 0 && resources % RESOURCES_PER_SERVICE === 0)) throw new UserError(USAGE);
  const ledger = new LedgerGauges();
  await inScratchCloud(
    async (setpoint, port) => {
      const hasLived = await live(setpoint, controlsOf(endpointOf(port)), folder, resources);
      const gauges = [...(await computeGauges(port)), ...ledger.all];
      console.log(['', ...gauges].join('\n'));
      if (!hasLived || gauges.some(({ holds }) => !holds)) process.exitCode = 1;
    },
    { watch: ({ request }) => ledger.watch(request.http) },
  );
}

const scratch = mkdtempSync(join(tmpdir(), 'setpoint-large-'));
await main(scratch)
  .catch((error) => {
    console.error(`Error: ${messageOf(error)}`);
    process.exitCode = 1;
  })
  .finally(() => rmSync(scratch, { recursive: true, force: true }));
