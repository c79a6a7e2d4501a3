// `npm run try-package`: installs the package as a user would, by each route, and uses it.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { messageOf, UserError } from '../../lib/model/errors.ts';
import { own } from '../../lib/model/json.ts';
import { packageFile } from '../../localstack/paths.ts';
import { run } from './run.ts';
import { STEPS } from './steps.ts';

/** Each gives what follows `npm install`. */
const ROUTES: Record<string, (scratch: string) => Promise<string>> = {
  async pack(scratch) {
    const printed = await run(packageFile(), process.env, 'npm', 'pack', '--silent', '--pack-destination', scratch);
    return join(scratch, printed.trim().split('\n').at(-1) ?? '');
  },
  git: async () => `git+${pathToFileURL(packageFile())}`,
};

async function tryRoute(route: string, port: number): Promise<void> {
  const sourceIn = own(ROUTES, route);
  if (!sourceIn) throw new UserError(`--route must be ${Object.keys(ROUTES).join(' or ')}.`);
  const scratch = await mkdtemp(join(tmpdir(), 'setpoint-package-'));
  try {
    const project = { source: await sourceIn(scratch), folder: await mkdtemp(join(scratch, 'project-')), port };
    for (const [claim, step] of Object.entries(STEPS)) {
      const began = Date.now();
      await step(project);
      console.log(`✓ ${route}: ${claim} (${Math.round((Date.now() - began) / 1000)} s)`);
    }
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

try {
  const { values } = parseArgs({ options: { route: { type: 'string' }, port: { type: 'string', default: '4567' } } });
  for (const route of values.route ? [values.route] : Object.keys(ROUTES)) await tryRoute(route, Number(values.port));
} catch (error) {
  console.error(`Error: ${messageOf(error)}`);
  process.exitCode = 1;
}
