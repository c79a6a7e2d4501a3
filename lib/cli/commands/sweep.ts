import { combined } from '../../compliance/report.ts';
import type { ControlPlane } from '../../control-plane/client.ts';
import { ownLeftOut, reportsOf, subjectsWith } from '../../control-plane/reports.ts';
import type { ResourceSummary } from '../../engine/entry/check.ts';
import { notCheckedInLedger } from '../../engine/not-checked.ts';
import { scopeOfSubject } from '../../model/address.ts';
import { count } from '../../model/describe.ts';
import { type StackRecord, totalOf } from '../../model/records.ts';
import { notCheckedIn } from '../../model/report.ts';
import { STACKS } from '../../store/keys.ts';
import type { ListedResource } from '../../store/ledger.ts';
import type { Damage } from '../../store/table.ts';
import { type CommonOptions, indent, type Result } from '../output.ts';
import { controlPlane, damageAround, matchingStacks } from '../stacks.ts';
import { runSweeps } from '../sweeps.ts';
import { damageJson, damageLines } from '../views/damage.ts';
import { complianceFields, complianceLines, exitCodeOf } from '../views/findings.ts';
import { exitCodeFor, notCheckedSections } from '../views/not-checked.ts';
import { resourceTable, summaryOf } from '../views/resources.ts';

const namesOf = (stacks: StackRecord[]): string[] => stacks.map(({ stack }) => stack);

const resourcesIn = async ({ ledger }: ControlPlane, stacks: StackRecord[]): Promise<ListedResource[]> =>
  (await Promise.all(stacks.map((stack) => ledger.listResources(stack)))).flat();

const unsettled = (resources: ResourceSummary[]): ResourceSummary[] =>
  resources.filter(({ status }) => status !== 'in-sync');

/** A damaged stack is not swept at all, so no report has a gap for it. */
const leavesUnchecked = ({ key }: Damage): boolean => key.pk === STACKS;

export async function sweep(name: string | undefined, options: CommonOptions): Promise<Result> {
  const plane = await controlPlane(options);
  const matching = await matchingStacks(plane, name);
  // Whoever names no stack means those that they may sweep.
  const notSwept: string[] = [];
  const onRefusal = name === undefined ? (stack: string) => void notSwept.push(stack) : undefined;
  const subjects = await subjectsWith(plane, name === undefined ? undefined : matching);
  const sweeps = await runSweeps(plane, subjects, { onRefusal });
  const stacks = matching.filter(({ stack }) => !notSwept.includes(stack));
  const report = combined(await reportsOf(plane, sweeps));
  const { checked, drifted, healed } = totalOf(sweeps.filter(({ subject }) => !scopeOfSubject(subject)));
  const { unknown, unmanaged } = report;
  const records = await resourcesIn(plane, stacks);
  const resources = drifted + unknown > 0 ? unsettled(records.map(summaryOf)) : [];
  const damage = await damageAround(plane, name, stacks, records);
  const lines = [
    `Checked ${count(checked, 'resource')}: ${drifted} drifted (${healed} healed), ${unknown} unknown.`,
    ...indent(resourceTable(resources.filter(({ status }) => status !== 'unknown'))),
    ...(subjects.some(scopeOfSubject)
      ? [`No stack records ${count(unmanaged.length, 'other')}: see "setpoint unmanaged --last".`]
      : []),
    ...(notSwept.length > 0 ? [`Not swept, since they are other teams': ${notSwept.sort().join(', ')}.`] : []),
    ...complianceLines(report),
    ...(await ownLeftOut(plane, subjects)),
    ...notCheckedSections(notCheckedIn(report)),
    ...damageLines(damage),
  ];
  return {
    json: {
      checked,
      drifted,
      healed,
      unknown,
      ...complianceFields(report),
      resources,
      sweeps: report.sweeps,
      notSwept,
      damaged: damageJson([...records.flatMap((record) => record.damage ?? []), ...damage]),
    },
    text: lines.join('\n'),
    exitCode: damage.some(leavesUnchecked) ? 1 : exitCodeOf(report),
  };
}

export async function refresh(name: string, options: CommonOptions): Promise<Result> {
  const plane = await controlPlane(options);
  const stacks = await matchingStacks(plane, name);
  const tally = totalOf(await runSweeps(plane, namesOf(stacks), { readOnly: true }));
  const records = await resourcesIn(plane, stacks);
  const resources = records.map(summaryOf);
  const notChecked = stacks.flatMap((stack) =>
    notCheckedInLedger(
      stack,
      records.filter((record) => record.stack === stack.stack),
      plane.limits,
    ),
  );
  const damage = await damageAround(plane, name, stacks, records);
  const lines = [
    `Checked ${count(tally.checked, 'resource')}: ${tally.drifted} drifted, ${tally.unknown} unknown.`,
    ...indent(resourceTable(unsettled(resources).filter(({ status }) => status !== 'unknown'))),
    ...notCheckedSections(notChecked),
    ...damageLines(damage),
  ];
  // A shard that has failed leaves its resources unknown, and their records as they were.
  const exitCode = tally.unknown > 0 || damage.some(leavesUnchecked) ? 1 : exitCodeFor(notChecked);
  return { json: { ...tally, resources, notChecked }, text: lines.join('\n'), exitCode };
}
