import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Manual } from '../../lib/codify/edit.ts';
import type { Change } from '../../lib/model/change.ts';
import { UserError } from '../../lib/model/errors.ts';
import { type JsonObject, stableText } from '../../lib/model/json.ts';
import { endpointOf } from '../../localstack/environment.ts';
import type { Setpoint } from '../scratch-cloud.ts';
import { DEPLOYER, terraformIn } from '../try-terraform/terraform.ts';
import { type HandChange, handChanges, type Resource } from './changes.ts';

const STACK = 'estate/default';

interface Planned {
  address: string;
  change: { actions: string[]; before?: JsonObject; after?: JsonObject };
}

/** An attribute that a plan would change, or without one a resource that it would make or destroy. */
interface Left {
  address: string;
  attribute?: string;
}

/** An import alone is no change. */
function changesIn({ resource_changes: planned = [] }: { resource_changes?: Planned[] }): Left[] {
  return planned.flatMap(({ address, change: { actions, before, after } }): Left[] => {
    if (actions.join() === 'no-op') return [];
    const differs = (name: string): boolean => stableText(before?.[name]) !== stableText(after?.[name]);
    // What only follows from the update is not in `after` yet.
    const names = actions.join() === 'update' ? Object.keys(after ?? {}).filter(differs) : [];
    return names.length > 0 ? names.map((attribute) => ({ address, attribute })) : [{ address }];
  });
}

/** In each round a resource has at most one change, so that one sweep serves them all. */
function inRounds(changes: HandChange[]): HandChange[][] {
  const roundOf = (change: HandChange): number => changes.filter(({ of }) => of === change.of).indexOf(change);
  return [...new Set(changes.map(roundOf))].map((round) => changes.filter((change) => roundOf(change) === round));
}

/** The provider imports a queue's parts only by a URL at amazonaws.com. Gives the resources whose imports are dropped. */
function dropLocalImports(folder: string, port: number): string[] {
  const block = new RegExp(`import \\{\\s+to = (\\S+)\\s+id = "${endpointOf(port)}/[^"]*"\\s+\\}`, 'g');
  return readdirSync(folder)
    .filter((name) => name.endsWith('.tf'))
    .flatMap((name) => {
      const text = readFileSync(join(folder, name), 'utf8');
      writeFileSync(join(folder, name), text.replace(block, ''));
      return [...text.matchAll(block)].map(([, address = '']) => address);
    });
}

interface Result {
  change: HandChange;
  patch: string;
  advice: Manual[];
  /** The resources that the plan can only show as new. */
  unimported: string[];
}

const advises = ({ change, advice }: Result, { address, attribute }: Left): boolean =>
  change.of.terraform.includes(address) &&
  attribute !== undefined &&
  advice.some(({ why }) => why.toLowerCase().includes(attribute));

/** Guards an applied estate, and codifies one hand change after another. Gives whether each was edited or explained. */
export async function trial(setpoint: Setpoint, folder: string, port: number): Promise<boolean> {
  let printed = '';
  const terraform = terraformIn(folder, port, {
    onOutput(stdout) {
      printed = stdout;
    },
  });
  async function plan(): Promise<Left[]> {
    await terraform('plan', '-out=plan', '-parallelism=50');
    await terraform('show', '-json', 'plan');
    return changesIn(JSON.parse(printed));
  }
  async function json(...args: string[]) {
    const { stdout, stderr } = await setpoint(...args, '--json');
    const document = JSON.parse(stdout);
    if (document.error) throw new UserError(`setpoint ${args[0]} failed.\n${stderr}`);
    return document;
  }
  async function guard(accepted: string[] = []): Promise<Resource[]> {
    const bundle = join(folder, 'guard');
    const options = ['--name', 'estate', '--out', bundle, '--deployer', `*:user/${DEPLOYER}`];
    const { resources } = await json(
      'import',
      'terraform',
      folder,
      ...options,
      ...accepted.flatMap((it) => ['--accept', it]),
    );
    await json('apply', bundle, '--yes');
    return resources;
  }

  if ((await plan()).length > 0) throw new UserError('The plan has changes before any is made by hand.');
  const changes = handChanges(await guard(), port);
  const results: Result[] = [];
  for (const round of inRounds(changes)) {
    for (const change of round) await change.make();
    await json('sweep', STACK);
    for (const change of round) {
      const codified: { files: { patch: string }[]; manual: Manual[] } = await json(
        'codify',
        change.of.address,
        '--source',
        folder,
        '--write',
      );
      // What an earlier change has left to a person is advised again.
      const advice = codified.manual.filter(
        ({ why }) => !results.some((it) => it.advice.some((old) => old.why === why)),
      );
      const patch = codified.files.map((file) => file.patch).join('');
      results.push({ change, patch, advice, unimported: dropLocalImports(folder, port) });
      console.error(`${change.what}\n${patch}${advice.map(({ where, why }) => `${where}: ${why}\n`).join('')}`);
    }
  }
  const unexplained = (await plan()).filter(
    (left) => !results.some((it) => advises(it, left) || it.unimported.includes(left.address)),
  );
  for (const { address, attribute = 'all' } of unexplained)
    console.log(`The plan changes ${attribute} of ${address}, and no advice says so.`);

  // The edits must also apply, and end the drift. An import holds open drift back unless it is told to accept it.
  await terraform('apply', '-auto-approve', '-parallelism=50');
  await guard([...new Set(results.flatMap(({ change, patch }) => (patch ? change.of.terraform.slice(0, 1) : [])))]);
  await json('sweep', STACK);
  const { resources }: { resources: { address: string; changes?: Change[] }[] } = await json('status', STACK);
  function verdictOn({ change: { of, property }, patch, advice, unimported }: Result): string {
    if (advice.length > 0) return 'by hand';
    const isDrift = resources.some(
      (it) => it.address === of.address && it.changes?.some(({ path }) => path[0] === property),
    );
    const isPlanned = unexplained.some(({ address }) => of.terraform.includes(address) || patch.includes(address));
    return !patch || isDrift || isPlanned ? 'FAILED' : unimported.length > 0 ? 'unconfirmed' : 'automatic';
  }
  const verdicts = results.map(verdictOn);
  for (const [index, { change }] of results.entries()) console.log(`${verdicts[index]?.padEnd(13)}${change.what}`);
  console.log(`\n${verdicts.filter((it) => it === 'automatic').length} of ${changes.length} were automatic.`);
  return unexplained.length === 0 && !verdicts.includes('FAILED');
}
