import type { ControlPlane } from '../control-plane/client.ts';
import { scopesOf } from '../engine/sweep/schedule.ts';
import { accountSubject, isSameScope } from '../model/address.ts';
import { HOUR_MS } from '../model/duration.ts';
import { UserError } from '../model/errors.ts';
import { complianceFor } from '../model/limits.ts';
import type { StackRecord, SweepRecord } from '../model/records.ts';
import type { Report } from '../model/report.ts';
import { waitFor } from './wait.ts';

const END_WITHIN_MS = 2 * HOUR_MS;

/** The accounts and regions that go with these stacks: those that a pack covers, or for "everything" all of them. */
export async function accountsWith(plane: ControlPlane, named: StackRecord[] | undefined): Promise<string[]> {
  const all = await plane.ledger.stacks();
  if (!named) return scopesOf([plane, ...all]).map(accountSubject);
  const hasPack = (scope: StackRecord['scope']): boolean => {
    const neighbours = all.filter((stack) => isSameScope(stack.scope, scope));
    return complianceFor(neighbours, plane.limits).packs.length > 0;
  };
  return scopesOf(named).filter(hasPack).map(accountSubject);
}

/** Starts a sweep of each subject, and waits for them all. */
export async function runSweeps(plane: ControlPlane, subjects: string[], readOnly?: boolean): Promise<SweepRecord[]> {
  const ids: string[] = [];
  for (const subject of subjects)
    ids.push((await plane.call(['decisions', 'deployments'], 'sweep', { subject, readOnly })).id);
  const sweeps = ids.map(async (id) => {
    const sweep = await waitFor(() => plane.ledger.sweep(id), END_WITHIN_MS);
    if (!sweep) throw new UserError(`The sweep has not ended. Look at the execution ${id} of setpoint-sweep.`);
    return sweep;
  });
  return Promise.all(sweeps);
}

export async function reportsOf({ bundles }: ControlPlane, sweeps: { report?: string }[]): Promise<Report[]> {
  const reports = await Promise.all(sweeps.map(({ report }) => (report ? bundles.report(report) : undefined)));
  return reports.filter((report) => report !== undefined);
}
