import { figuresOf } from '../../compliance/figures.ts';
import { describeDays } from '../../compliance/period.ts';
import { combined } from '../../compliance/report.ts';
import type { ControlPlane } from '../../control-plane/client.ts';
import { goesBy, periodReport } from '../../control-plane/period-report.ts';
import { accountsWith, latestReport, reportsOf } from '../../control-plane/reports.ts';
import { count } from '../../model/describe.ts';
import { UserError } from '../../model/errors.ts';
import type { StackRecord } from '../../model/records.ts';
import { type Days, notCheckedIn, type Period, type Report } from '../../model/report.ts';
import type { CommonOptions, Result } from '../output.ts';
import { formatOf, printed, type ReportOptions, writeReport } from '../report-file.ts';
import { controlPlane, matchingStacks } from '../stacks.ts';
import { runSweeps } from '../sweeps.ts';
import { summaryLines, unmanagedTable } from '../views/findings.ts';
import { exitCodeFor, notCheckedSections } from '../views/not-checked.ts';

const NO_REPORT = 'There is no report yet. "setpoint sweep" makes one.';

async function latest(...query: Parameters<typeof latestReport>): Promise<Report> {
  const found = await latestReport(...query);
  if (!found) throw new UserError(NO_REPORT);
  return found;
}

type Options = ReportOptions & Partial<Days> & { sweep?: string };

async function ofSweep(plane: ControlPlane, id: string): Promise<Report> {
  const [report] = await reportsOf(plane, [(await plane.ledger.sweep(id)) ?? {}]);
  if (!report) throw new UserError(`There is no report of a sweep ${id}.`);
  return report;
}

/** A name that only stacks of the past have had is no mistake. */
async function stacksNamed(plane: ControlPlane, name: string): Promise<StackRecord[]> {
  const [now, past] = await Promise.all([plane.ledger.stacks(), plane.ledger.pastStacks()]);
  const isNamed = ({ stack }: { stack: string }): boolean => goesBy(stack, name);
  return past.some(isNamed) && !now.some(isNamed) ? [] : matchingStacks(plane, name);
}

async function ofPeriod(plane: ControlPlane, name: string | undefined, { from, to }: Options): Promise<Report> {
  const named = name === undefined ? undefined : { name, stacks: await stacksNamed(plane, name) };
  const report = await periodReport(plane, named, { from, to });
  const { coverage, heals, holds, decisions, asked } = report.period as Period;
  if ([coverage, heals, holds, decisions].some(({ length }) => length > 0)) return report;
  throw new UserError(to ? `Setpoint has no record of ${describeDays(asked)}.` : NO_REPORT);
}

export async function report(name: string | undefined, options: Options): Promise<Result> {
  const { sweep, out } = options;
  if (sweep !== undefined && (options.from ?? options.to))
    throw new UserError('--sweep names one sweep, and --from and --to a period. Give one or the other.');
  const format = formatOf(options);
  const plane = await controlPlane(options);
  const found = await (sweep === undefined ? ofPeriod(plane, name, options) : ofSweep(plane, sweep));
  const notChecked = notCheckedIn(found);
  const exitCode = found.sweeps.length === 0 ? 1 : exitCodeFor(notChecked);
  if (!out) return { ...printed(found, format), exitCode };
  const lines = [await writeReport(found, format, out), ...summaryLines(found), ...notCheckedSections(notChecked)];
  return { json: { file: out, format, totals: figuresOf(found), notChecked }, text: lines.join('\n'), exitCode };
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
    text: [
      ...table,
      `${count(resources.length, 'resource')} that no stack records.`,
      ...notCheckedSections(notCheckedIn({ gaps, passedOver: [] })),
    ].join('\n'),
    exitCode: gaps.length > 0 ? 1 : undefined,
  };
}
