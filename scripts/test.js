// `npm test`. Vitest would run the tests that must be alone in their cloud after all the rest. Here they run beside them.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';

const vitest = join(dirname(createRequire(import.meta.url).resolve('vitest/package.json')), 'vitest.mjs');

const start = (args, stdio) => spawn(process.execPath, [vitest, 'run', ...args], { stdio });
const hasPassed = async (child) => (await once(child, 'close'))[0] === 0;

async function runAll() {
  // Its report is kept until the other has ended, so that the two do not mix.
  const alone = start(['--project', 'alone'], ['ignore', 'pipe', 'pipe']);
  const rest = start(['--project', '!alone'], 'inherit');
  const [report, errors, ...passed] = await Promise.all([
    text(alone.stdout),
    text(alone.stderr),
    ...[alone, rest].map(hasPassed),
  ]);
  process.stdout.write(report);
  process.stderr.write(errors);
  return passed.every(Boolean);
}

const chosen = process.argv.slice(2);
process.exitCode = (await (chosen.length > 0 ? hasPassed(start(chosen, 'inherit')) : runAll())) ? 0 : 1;
