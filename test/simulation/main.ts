import { readFileSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { Command, InvalidArgumentError, Option } from 'commander';
import { messageOf } from '../../lib/model/errors.ts';
import { INVARIANTS, type Violation } from './checks/invariants.ts';
import { calm, familyOf, type History, hasHolds, historyFor, SEEDS_A_RUN } from './history.ts';
import { MUTANTS, type MutantName } from './mutants.ts';
import { judge, play } from './play.ts';
import { FAMILIES, type FamilyName } from './scripts/families.ts';
import { shrink } from './shrink.ts';

interface Options {
  runs: number;
  seed: number;
  crashes?: true;
  replay?: History[];
  family?: FamilyName;
  holds?: true;
  mutant?: MutantName;
  trace?: true;
  keepGoing?: true;
}

function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

function addHistory(file: string, earlier: History[] = []): History[] {
  try {
    return [...earlier, JSON.parse(readFileSync(file, 'utf8'))];
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}

const options = new Command('npm run simulate --')
  .description('Runs the engine through seeded histories of faults, and checks its invariants.')
  .option('--runs <count>', 'how many seeds to run', wholeNumber, 1)
  .option('--seed <seed>', 'the first seed', wholeNumber, 0)
  .option('--crashes', 'run each script once for every write in it, with a crash after that write')
  .option(
    '--replay <files...>',
    'run histories that a failure has printed, each with as many timings as --runs',
    addHistory,
  )
  .addOption(new Option('--family <name>', 'pass over the seeds of other families').choices(Object.keys(FAMILIES)))
  .option('--holds', 'pass over the seeds in which nobody asks for a hold')
  .addOption(new Option('--mutant <name>', 'take a safeguard away').choices(Object.keys(MUTANTS)))
  .option('--trace', 'print every call: of the shrunk history, if one fails')
  .option('--keep-going', 'list every seed that fails, and shrink none')
  .parse()
  .opts<Options>();

async function* histories({ runs, seed, crashes, replay, family, holds, mutant }: Options): AsyncGenerator<History> {
  for (const history of replay ?? []) {
    for (let run = 0; run < runs; run++) yield { mutant, ...history, seed: history.seed + run };
  }
  for (let [run, next] = [0, seed]; run < runs && !replay; next += crashes && !holds && !family ? SEEDS_A_RUN : 1) {
    if ((family && familyOf(next) !== family) || (holds && !hasHolds(next))) continue;
    run++;
    const history = { ...historyFor(next), mutant };
    if (!crashes) yield history;
    const { crashPoints = [] } = crashes ? (await play(calm(history))).faults : {};
    for (const crash of crashPoints) yield { ...calm(history), faults: { exactly: [crash] } };
  }
}

const describe = ({ invariant, what }: Violation): string => `${invariant}, "${INVARIANTS[invariant]}": ${what}`;

async function explain(history: History): Promise<void> {
  const smallest = await shrink(history);
  const { violation } = await judge(smallest, options.trace && console.log);
  console.log(`Shrunk, it breaks invariant ${violation && describe(violation)}\nSave this line for --replay:`);
  console.log(JSON.stringify(smallest));
}

const [struck, families] = [new Map<string, number>(), new Map<string, number>()];
const tally = (counts: Map<string, number>, name: string): unknown => counts.set(name, (counts.get(name) ?? 0) + 1);
const listed = (counts: Map<string, number>): string =>
  [...counts]
    .sort()
    .map(([name, times]) => `${times} ${name}`)
    .join(', ') || 'none';
let [count, compared, held, inPart, failed] = [0, 0, 0, 0, 0];
// A long run that is interrupted still says how far it came.
let isStopped = false;
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => (isStopped = true));
for await (const history of histories(options)) {
  if (isStopped) break;
  const { violation, faults, end, orders } = await judge(history);
  count++;
  if (end) compared++;
  if (orders.holds > 0) held++;
  if (orders.inPart > 0) inPart++;
  for (const { kind } of faults.struck) tally(struck, kind);
  tally(families, history.family ?? 'everyday');
  if (count % 5000 === 0) console.error(`${count} histories so far, of which ${failed} failed`);
  // Real timers that the engine has set can only go when Node's own loop turns.
  await setImmediate();
  if (options.trace && (!violation || options.keepGoing)) await play(history, console.log);
  if (!violation) continue;
  failed++;
  const crash = options.crashes ? `, with ${JSON.stringify(faults.struck)},` : '';
  const kind = [history.family ?? 'everyday', history.mutant ?? []].flat().join(', ');
  console.log(`Seed ${history.seed}${crash} (${kind}) breaks invariant ${describe(violation)}`);
  if (options.keepGoing) continue;
  await explain(history);
  break;
}

const { user, system } = process.cpuUsage();
console.log(`Families: ${listed(families)}.\nFaults: ${listed(struck)}.`);
console.log(`${held} histories had a hold, a snooze or an undo, and ${inPart} a decision in part.`);
console.log(
  `${compared} histories were compared with a run without faults. CPU: ${((user + system) / 1000 / count).toFixed(1)} ms each.`,
);
console.log(`${count - failed} of ${count} histories pass.`);
process.exitCode = failed > 0 ? 1 : 0;
