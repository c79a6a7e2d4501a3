import { combined, NOTHING } from '../../compliance/report.ts';
import type { ControlPlane } from '../../control-plane/client.ts';
import { scopeOfSubject } from '../../model/address.ts';
import { count } from '../../model/describe.ts';
import { UserError } from '../../model/errors.ts';
import { hasPack } from '../../model/limits.ts';
import type { Gap, Report } from '../../model/report.ts';
import type { CommonOptions, Result } from '../output.ts';
import { formatOf, printed, type ReportOptions, writeReport } from '../report-file.ts';
import { controlPlane, matchingStacks } from '../stacks.ts';
import { accountsWith, reportsOf, runSweeps } from '../sweeps.ts';
import { gapLines, unmanagedTable } from '../views/findings.ts';

/** The last report of each subject, added up. One that has none is a gap, so that the sum does not look clean. */
async function latest(plane: ControlPlane, subjects: string[], { forRules = true } = {}): Promise<Report> {
  const [states, stacks] = await Promise.all([plane.ledger.sweepStates(), plane.ledger.stacks()]);
  const stateOf = (wanted: string) => states.find(({ subject }) => subject === wanted);
  const reports = await reportsOf(
    plane,
    subjects.flatMap((subject) => stateOf(subject) ?? []),
  );
  if (reports.length === 0) throw new UserError('There is no report yet. "setpoint sweep" makes one.');
  const gaps = subjects.flatMap((subject): Gap[] => {
    const stack = stacks.find((record) => record.stack === subject);
    const scope = stack?.scope ?? scopeOfSubject(subject) ?? plane.scope;
    const isSwept = reports.some(({ sweeps }) => sweeps[0]?.subject === subject);
    const lacksPack = forRules && hasPack(stacks, scope, plane.limits) && !stateOf(subject)?.hadPack;
    if (isSwept && !lacksPack) return [];
    const reason = `${stack ? 'the stack' : 'what no stack records'} has not been swept ${isSwept ? 'since the pack was switched on' : 'yet'}`;
    const { account, region } = scope;
    return [{ account, region, type: 'resource', id: null, address: stack?.stack ?? null, reason }];
  });
  return combined(reports, { ...NOTHING, gaps, unknown: gaps.length });
}

async function chosen(plane: ControlPlane, name: string | undefined, id: string | undefined): Promise<Report> {
  if (id === undefined) {
    const stacks = await matchingStacks(plane, name);
    const accounts = await accountsWith(plane, name === undefined ? undefined : stacks);
    return latest(plane, [...stacks.map(({ stack }) => stack), ...accounts]);
  }
  const [report] = await reportsOf(plane, [(await plane.ledger.sweep(id)) ?? {}]);
  if (!report) throw new UserError(`There is no report of a sweep ${id}.`);
  return report;
}

export async function report(name: string | undefined, options: ReportOptions & { sweep?: string }): Promise<Result> {
  const format = formatOf(options);
  const found = await chosen(await controlPlane(options), name, options.sweep);
  if (!options.out) return printed(found, format);
  return { json: { file: options.out, format }, text: await writeReport(found, format, options.out) };
}

export async function unmanaged(options: CommonOptions & { last?: boolean }): Promise<Result> {
  const plane = await controlPlane(options);
  const accounts = await accountsWith(plane, undefined);
  const found = options.last
    ? await latest(plane, accounts, { forRules: false })
    : combined(await reportsOf(plane, await runSweeps(plane, accounts)));
  const resources = found.unmanaged;
  const gaps = found.gaps.filter(({ id }) => id === null);
  const table = resources.length > 0 ? [...unmanagedTable(resources), ''] : [];
  return {
    json: { resources, gaps },
    text: [...table, `${count(resources.length, 'resource')} that no stack records.`, ...gapLines(gaps)].join('\n'),
    exitCode: gaps.length > 0 ? 1 : undefined,
  };
}
