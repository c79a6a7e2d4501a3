import { count } from '../../model/describe.ts';
import { HOUR_MS } from '../../model/duration.ts';
import { UserError } from '../../model/errors.ts';
import { totalOf } from '../../model/records.ts';
import { type CommonOptions, indent, type Result } from '../output.ts';
import { controlPlane, matchingStacks } from '../stacks.ts';
import { resourceTable, summaryOf } from '../views/resources.ts';
import { waitFor } from '../wait.ts';

const END_WITHIN_MS = HOUR_MS / 2;

async function sweepNow(name: string | undefined, readOnly: boolean, options: CommonOptions): Promise<Result> {
  const plane = await controlPlane(options);
  const stacks = await matchingStacks(plane, name);
  const ids: string[] = [];
  for (const { stack } of stacks)
    ids.push((await plane.call(['decisions', 'deployments'], 'sweep', { stack, readOnly })).id);
  const sweeps = ids.map(async (id) => {
    const sweep = await waitFor(() => plane.ledger.sweep(id), END_WITHIN_MS);
    if (!sweep) throw new UserError(`The sweep has not ended. Look at the execution ${id} of setpoint-sweep.`);
    return sweep;
  });
  const tally = totalOf(await Promise.all(sweeps));
  const resources = (await Promise.all(stacks.map((stack) => plane.ledger.resources(stack)))).flat().map(summaryOf);
  const unsettled = resources.filter(({ status }) => status !== 'in-sync');
  const { checked, drifted, healed, unknown } = tally;
  const healing = readOnly ? '' : ` (${healed} healed)`;
  const summary = `Checked ${count(checked, 'resource')}: ${drifted} drifted${healing}, ${unknown} unknown.`;
  return {
    // Findings come from compliance rules, and a bundle has none.
    json: { ...tally, findings: [], resources: readOnly ? resources : unsettled },
    text: [summary, ...indent(resourceTable(unsettled))].join('\n'),
    exitCode: !readOnly && drifted + unknown > 0 ? 2 : undefined,
  };
}

export const sweep = (name: string | undefined, options: CommonOptions): Promise<Result> =>
  sweepNow(name, false, options);

export const refresh = (name: string, options: CommonOptions): Promise<Result> => sweepNow(name, true, options);
