import { readTerraformCode } from '../../hcl/code.ts';
import { DEFAULT_ENVIRONMENT, type Scope } from '../../model/address.ts';
import { printable } from '../../model/describe.ts';
import { UserError } from '../../model/errors.ts';
import { orNone } from '../../model/json.ts';
import type { StackRecord } from '../../model/records.ts';
import { stateAt } from '../../model/state-patterns.ts';
import type { Result } from '../output.ts';
import { requireStackName } from '../stack-name.ts';
import { controlPlane } from '../stacks.ts';
import { type GuardOptions, jsonOf, onceRecorded, settingsFile, summarize } from './guarding.ts';

interface Options extends GuardOptions {
  name?: string;
  deployer?: string[];
  source?: string;
  lockTable?: string;
  parameterValues?: boolean;
}

export async function guardTerraform(url: string, options: Options): Promise<Result> {
  const { name, env = DEFAULT_ENVIRONMENT, drift, deployer = [], source, lockTable, account, inRegion } = options;
  if (!url.startsWith('s3://'))
    throw new UserError(`Only a state in S3 can be followed, and ${url} is none. Use "setpoint import terraform".`);
  stateAt(url);
  if (!name) throw new UserError('Give the stack a name with --name.');
  requireStackName(name, env);
  const [settings, code] = [await settingsFile(options), source ? await readTerraformCode(source) : undefined];

  const plane = await controlPlane(options);
  const deployers = orNone(deployer);
  const request = { url, drift, settings, deployers, code, lockTable, copiesParameters: options.parameterValues };
  const guard = async (
    stack: string,
    place: Partial<Pick<Scope, 'account' | 'region'>>,
    isFurther?: true,
  ): Promise<StackRecord> =>
    onceRecorded(plane, await plane.call('deployments', 'guardState', { ...request, stack, place, isFurther }));

  // A stack has one region.
  const first = await guard(`${name}/${env}`, { account, region: inRegion });
  const { isFirst, regions = [] } = first.follows?.state ?? {};
  const further: StackRecord[] = [];
  for (const region of isFirst ? regions.filter((one) => one !== first.scope.region) : [])
    further.push(await guard(`${name}-${region}/${env}`, { account: first.scope.account, region }, true));
  // Until those were guarded, the first listed their resources as not checked.
  if (further.length > 0) await guard(first.stack, {});

  const guarded = await Promise.all([first, ...further].map((record) => summarize(plane, record)));
  const notes = notesOn(first);
  return {
    json: { stack: first.stack, ...jsonOf(guarded), notes },
    text: [...guarded.flatMap(({ lines }) => lines), '', ...notes.map(printable)].join('\n'),
  };
}

/** What Setpoint will go by, and what it cannot know. It is said here once, and in no alert. */
function notesOn({ follows, settings }: StackRecord): string[] {
  const { lockTables = [], knowsCode } = follows?.state ?? {};
  const tables = lockTables.length > 0 ? ` or a lock in ${lockTables.join(' or ')}` : '. It has found no lock table';
  return [
    `Setpoint follows ${follows?.id}. It waits while there is a lock file${tables}.`,
    settings.deployers.length === 0 &&
      'No --deployer is named, so a change counts as an apply if its caller says that it is Terraform and the state then has it.',
    !knowsCode &&
      'A state does not record ignore_changes, nor whether the code sets an attribute that every refresh fills, such as ingress. Give --source for those.',
  ].filter((note) => typeof note === 'string');
}
