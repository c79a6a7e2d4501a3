import { readFile } from 'node:fs/promises';
import { unreadable } from '../../bundle/files/folder.ts';
import { settingsIn } from '../../bundle/settings.ts';
import { GUARD_SETTINGS } from '../../bundle/shared/deployed.ts';
import type { ControlPlane } from '../../control-plane/client.ts';
import { requireStack } from '../../engine/commit.ts';
import type { ResourceSummary } from '../../engine/entry/check.ts';
import { notCheckedInLedger } from '../../engine/not-checked.ts';
import type { DriftAction } from '../../model/definition.ts';
import { count } from '../../model/describe.ts';
import { HOUR_MS } from '../../model/duration.ts';
import { UserError } from '../../model/errors.ts';
import type { JsonObject } from '../../model/json.ts';
import type { RolloutRequest, StackRecord } from '../../model/records.ts';
import { hasEnded } from '../../model/records.ts';
import type { NotChecked } from '../../model/report.ts';
import { type CommonOptions, indent, paint } from '../output.ts';
import { runSweeps } from '../sweeps.ts';
import { approveIfAgreed } from '../views/follow.ts';
import { notCheckedLines } from '../views/not-checked.ts';
import { resourceTable, summaryOf } from '../views/resources.ts';
import { onceStarted, waitFor } from '../wait.ts';

// What the two `guard` commands share.

export interface GuardOptions extends CommonOptions {
  drift?: DriftAction;
  settings?: string;
  env?: string;
  account?: string;
  inRegion?: string;
}

export interface Guarded {
  stack: string;
  record: StackRecord;
  resources: ResourceSummary[];
  notChecked: NotChecked[];
  lines: string[];
}

export const settingsFile = async ({ settings: file }: GuardOptions): Promise<JsonObject | undefined> =>
  file ? settingsIn(await readFile(file).catch((error) => unreadable(file, error)), file, GUARD_SETTINGS) : undefined;

export const jsonOf = (guarded: Guarded[]): object => ({
  stacks: guarded.map(({ stack, record: { follows } }) => ({
    stack,
    [follows?.state ? 'terraform' : 'cloudFormation']: follows?.name,
  })),
  resources: guarded.flatMap(({ resources }) => resources),
  notChecked: guarded.flatMap(({ notChecked }) => notChecked),
});

/** Waits until the rollout has taken the stack on record. */
export async function onceRecorded(plane: ControlPlane, { id, stack }: RolloutRequest): Promise<StackRecord> {
  const { ledger } = plane;
  await onceStarted(plane, id);
  const rollout = await waitFor(async () => {
    const current = await ledger.rollout(id);
    // Such a plan writes nothing, and holds only the stack and the settings that the user has just named.
    if (current?.status === 'waiting') await approveIfAgreed(plane, current, () => true);
    return current && hasEnded(current) ? current : undefined;
  }, HOUR_MS);
  if (!rollout) throw new UserError(`The rollout has not ended. Look at the execution ${id} of setpoint-rollout.`);
  if (rollout.status !== 'applied') {
    const { errors = [], reason = '' } = rollout;
    const lines = errors.map(({ file, line, address, message }) =>
      [file ? `${file}:${line}` : address, message].filter(Boolean).join(': '),
    );
    throw new UserError(lines.join('\n') || `The rollout was ${rollout.status}: ${reason}.`);
  }
  return requireStack(plane, stack);
}

export async function summarize(plane: ControlPlane, { stack }: StackRecord): Promise<Guarded> {
  // The rollout only records. It takes a sweep to put what already differs before people.
  await runSweeps(plane, [stack]);
  const record = await requireStack(plane, stack);
  const records = await plane.ledger.resources(record);
  const resources = records.map(summaryOf);
  const unsettled = resources.filter(({ status }) => status !== 'in-sync');
  const notChecked = notCheckedInLedger(record, records, plane.limits);
  const facts = `${count(resources.length, 'resource')}, ${unsettled.length} not in sync. The default for drift is ${record.settings.drift.default}.`;
  const lines = [
    `${paint('bold', `Guarding ${stack}:`)} ${facts}`,
    ...indent(resourceTable(unsettled)),
    ...(unsettled.some(({ status }) => status === 'waiting')
      ? ['  What differed already is healed only once approved: see "setpoint alerts".']
      : []),
    ...indent(notCheckedLines(notChecked)),
  ];
  return { stack, record, resources, notChecked, lines };
}
