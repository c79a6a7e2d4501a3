import pLimit from 'p-limit';
import type { Passed } from '../../engine/follow/candidates.ts';
import { DEFAULT_ENVIRONMENT, NAME_PATTERN } from '../../model/address.ts';
import { count, printable } from '../../model/describe.ts';
import { messageOf, UserError } from '../../model/errors.ts';
import { digestOf } from '../../model/json.ts';
import { type Result, say } from '../output.ts';
import { controlPlane } from '../stacks.ts';
import { type Guarded, type GuardOptions, jsonOf, onceRecorded, settingsFile, summarize } from './guarding.ts';

const STACKS_AT_ONCE = 3;

/** CloudFormation allows longer names than a stack of ours can have. An ARN holds the name. */
function stackFor(nameOrId: string, environment: string): string {
  const name = /^arn:.*?:stack\/([^/]+)/.exec(nameOrId)?.[1] ?? nameOrId;
  if (!/^[A-Za-z][A-Za-z0-9-]{0,127}$/.test(name))
    throw new UserError(`"${name}" is not the name of a CloudFormation stack.`);
  return `${NAME_PATTERN.test(name) ? name : `${name.slice(0, 55)}-${digestOf(name).slice(0, 8)}`}/${environment}`;
}

export async function guardCloudFormation(
  name: string | undefined,
  options: GuardOptions & { all?: boolean },
): Promise<Result> {
  const { all = false, drift, env = DEFAULT_ENVIRONMENT } = options;
  if (all === (name !== undefined)) throw new UserError('Name one CloudFormation stack, or give --all.');
  const settings = await settingsFile(options);
  const plane = await controlPlane(options);
  const { account = plane.scope.account, inRegion: region = plane.scope.region } = options;
  const guard = async (one: string): Promise<Guarded> => {
    const request = { stack: stackFor(one, env), name: one, account, region, drift, settings };
    return summarize(plane, await onceRecorded(plane, await plane.call('deployments', 'guard', request)));
  };
  if (name !== undefined) {
    const guarded = await guard(name);
    return { json: { stack: guarded.stack, ...jsonOf([guarded]) }, text: guarded.lines.join('\n') };
  }

  const { names, skipped } = await plane.call('deployments', 'deployed', { account, region });
  const [guarded, failed]: [Guarded[], Passed[]] = [[], []];
  await pLimit(STACKS_AT_ONCE).map(names, async (one) => {
    try {
      const done = await guard(one);
      guarded.push(done);
      say(options, ...done.lines, '');
    } catch (error) {
      failed.push({ cloudFormation: one, reason: messageOf(error) });
    }
  });
  const listed = (what: string, passed: Passed[]): string[] =>
    passed.map(({ cloudFormation, reason }) => printable(`${what} ${cloudFormation}: ${reason}`));
  const total = `Guarding ${count(guarded.length, 'stack')}: ${skipped.length} skipped, ${failed.length} failed.`;
  return {
    json: { ...jsonOf(guarded.sort((a, b) => a.stack.localeCompare(b.stack))), skipped, failed },
    text: [...listed('Skipped', skipped), ...listed('Failed', failed), total].join('\n'),
    exitCode: failed.length > 0 ? 1 : undefined,
  };
}
