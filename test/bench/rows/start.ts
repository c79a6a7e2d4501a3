import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { packageFile } from '../../../localstack/paths.ts';
import type { Row } from '../bench.ts';
import { atMost, figure, inTurns, millisecondsOf, ratios } from '../figures.ts';
import { PERSON, RECONCILE, type Site } from '../site.ts';
import { callsBy } from '../traffic.ts';

const FLOOR = 'one-read';

/** Starts are short and uneven, so they get more runs. */
const MORE_RUNS = 3;

export const commandLine: Row = {
  title: 'The command line, from start to exit',
  async measure({ settings }) {
    // Extra certificates in the user's environment would slow the bare start too, and flatter the ratios.
    const env = {};
    const node =
      (...args: string[]) =>
      () =>
        millisecondsOf(() => promisify(execFile)(process.execPath, args, { env }));
    const setpoint = packageFile('bin', 'setpoint.js');
    const { bare, help, validate } = await inTurns(settings.runs * MORE_RUNS, {
      bare: node('-e', '0'),
      help: node(setpoint, '--help'),
      validate: node(setpoint, 'validate', packageFile('examples', 'shop'), '--env', 'dev'),
    });
    return [
      figure('node -e 0', 'ms', bare),
      figure('setpoint --help, against that', '×', ratios(help, bare), atMost(3)),
      figure('setpoint validate examples/shop, against that', '×', ratios(validate, bare), atMost(8)),
    ];
  },
};

/** Init and the first invocation together, so that what is loaded on demand counts too. */
async function startCold(site: Site, FunctionName: string, Payload: string): Promise<number> {
  const { lambda } = site;
  const { Timeout } = await lambda.getFunctionConfiguration({ FunctionName });
  await site.traffic.lull(100);
  // Any update ends a function's warm processes, even one that changes nothing.
  await lambda.updateFunctionConfiguration({ FunctionName, Timeout });
  const since = Date.now();
  const calls = await site.traffic.during(async () => {
    const { FunctionError } = await lambda.invoke({ FunctionName, Payload });
    if (FunctionError) throw new Error(`${FunctionName} failed`);
  });
  const cold = (await site.invocations(FunctionName, since)).findLast(({ initMs }) => initMs > 0);
  if (!cold || callsBy(calls, FunctionName).length === 0)
    throw new Error(`${FunctionName} did not start cold and read`);
  return cold.initMs + cold.ms;
}

export const coldStart: Row = {
  title: 'A cold start, through a first invocation that reads the ledger',
  async measure(bench) {
    const site = await bench.site(100);
    await site.addFloor(FLOOR, { LEDGER: site.plane.description.ledger });
    await site.sqs.createQueue({ QueueName: 'not-ours-either' });
    const [detail] = await site.controls.events({ caller: PERSON, mentions: 'not-ours-either' });
    const message = { messageId: '1', body: JSON.stringify({ detail }), attributes: { SentTimestamp: Date.now() } };
    const { ours, floor } = await inTurns(bench.settings.runs * MORE_RUNS, {
      ours: () => startCold(site, RECONCILE, JSON.stringify({ Records: [message] })),
      floor: () => startCold(site, FLOOR, '{}'),
    });
    return [
      figure('The reconcile function', 'ms', ours),
      figure('The floor: a function with only the DynamoDB client', 'ms', floor),
      figure('Reconcile against the floor', '×', ratios(ours, floor), atMost(2)),
    ];
  },
};
