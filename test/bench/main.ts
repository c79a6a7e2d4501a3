// `npm run bench`: measures Setpoint's speed and cost in local clouds, each ratio side by side in one run.
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { messageOf, UserError } from '../../lib/model/errors.ts';
import { fromCaller } from '../../scripts/from-caller.ts';
import { Bench, type Row } from './bench.ts';
import { type Figure, lineOf } from './figures.ts';
import { cost } from './rows/cost.ts';
import { burst, stranger } from './rows/events.ts';
import { heal } from './rows/heal.ts';
import { coldStart, commandLine } from './rows/start.ts';
import { paced, scale, slowCalls, sweepAndPlan } from './rows/sweep.ts';
import { findTerraform } from './terraform.ts';

process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';

/** In the order that they run. The last two put the default rate limits in force, which would slow the others. */
const ROWS: Record<string, Row> = {
  heal,
  stranger,
  burst,
  cold: coldStart,
  cli: commandLine,
  sweep: sweepAndPlan,
  slow: slowCalls,
  scale,
  paced,
  cost,
};

const USAGE = `Usage: npm run bench -- [ROW…] [--runs 5] [--samples 200] [--plugin-dir DIR] [--json]
The rows are ${Object.keys(ROWS).join(', ')}.`;

const CAVEAT = "These are figures of the local cloud. CloudTrail's own delivery delay on AWS is not in them.";

interface Result {
  row: string;
  title: string;
  figures: Figure[];
  error?: string;
}

function parse() {
  try {
    return parseArgs({
      allowPositionals: true,
      options: {
        runs: { type: 'string', default: '5' },
        samples: { type: 'string', default: '200' },
        'plugin-dir': { type: 'string' },
        json: { type: 'boolean' },
      },
    });
  } catch (error) {
    throw new UserError(`${messageOf(error)}\n${USAGE}`);
  }
}

function countIn(option: string, text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new UserError(`--${option} takes a whole number above 0, not "${text}".`);
  return Number(text);
}

async function main(): Promise<void> {
  const { positionals: chosen, values } = parse();
  const unknown = chosen.find((name) => !Object.hasOwn(ROWS, name));
  if (unknown !== undefined) throw new UserError(`There is no row "${unknown}".\n${USAGE}`);
  const counts = { runs: countIn('runs', values.runs), samples: countIn('samples', values.samples) };
  const terraform = findTerraform(values['plugin-dir'] && fromCaller(values['plugin-dir']));
  const notes = [CAVEAT, ...('missing' in terraform ? [`${terraform.missing}, so nothing is compared with it.`] : [])];
  const say = (...lines: string[]): void => (values.json ? console.error : console.log)(lines.join('\n'));
  say(...notes, 'Each line gives the median, and then the least and the most of so many runs.');

  const bench = new Bench({ ...counts, ...terraform });
  const rows: Result[] = [];
  try {
    for (const [row, { title, measure }] of Object.entries(ROWS)) {
      if (chosen.length > 0 && !chosen.includes(row)) continue;
      // A run is long, so one row's failure does not cost the others.
      const result: Result = await measure(bench).then(
        (figures) => ({ row, title, figures }),
        (error) => ({ row, title, figures: [], error: messageOf(error) }),
      );
      rows.push(result);
      say('', title, ...(result.error ? [`Error: ${result.error}`] : result.figures.map(lineOf)));
      if (result.error) process.exitCode = 1;
    }
  } finally {
    await bench.close();
  }
  const verdicts = rows.flatMap(({ figures }) => figures.flatMap(({ holds }) => holds ?? []));
  const seconds = Math.round(process.uptime());
  say('', `${verdicts.filter(Boolean).length} of ${verdicts.length} targets hold. This took ${seconds} s.`);
  const machine = { cpu: cpus()[0]?.model, cores: cpus().length, node: process.version };
  if (values.json) console.log(JSON.stringify({ machine, ...counts, seconds, notes, rows }, null, 2));
}

await main().catch((error) => {
  console.error(`Error: ${messageOf(error)}`);
  process.exitCode = 1;
});
