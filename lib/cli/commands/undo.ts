import { subjectsOfResource } from '../../codify/entry/subject.ts';
import type { ControlPlane } from '../../control-plane/client.ts';
import { accessIn } from '../../drivers/grants-access.ts';
import { namesOfRecord } from '../../drivers/names.ts';
import { addressOf } from '../../model/address.ts';
import { credited } from '../../model/attribution.ts';
import type { Change } from '../../model/change.ts';
import { describeAll, describeNumbered } from '../../model/describe.ts';
import { differencesOf } from '../../model/differences.ts';
import { DAY_MS, MINUTE_MS } from '../../model/duration.ts';
import { UserError } from '../../model/errors.ts';
import type { ResourceRecord } from '../../model/resource-record.ts';
import { canAsk, confirm } from '../confirm.ts';
import { type CommonOptions, indent, type Result } from '../output.ts';
import { controlPlane, oneResource } from '../stacks.ts';
import { waitFor } from '../wait.ts';

interface Options extends CommonOptions {
  for?: number;
  reason?: string;
  only?: number[];
  yes?: boolean;
}

export async function undo(name: string, options: Options): Promise<Result> {
  const plane = await controlPlane(options);
  const record = await lastHealed(plane, await oneResource(plane, name));
  const { stack, logicalId, operation } = record;
  const address = addressOf(stack, logicalId);
  await requireMeant(record, options);
  const { for: forMs = DAY_MS, reason, only } = options;
  const healedAt = operation.lastWrite?.at;
  const { until } = await plane.call('decisions', 'undo', { stack, logicalId, forMs, reason, only, healedAt });
  const ended = await waitFor(
    async () => ((await plane.ledger.resource(record))?.operation.undoing ? undefined : true),
    MINUTE_MS,
  );
  if (!ended)
    return {
      json: { address, until, outcome: 'pending' },
      text: `It is still being carried out: see "setpoint history ${address}".`,
    };
  const entry = (await plane.ledger.history(address, { limit: 20 })).findLast(
    ({ kind }) => kind === 'undone' || kind === 'failed',
  );
  if (entry?.kind !== 'undone')
    throw new UserError(`${address}: ${entry?.message ?? 'a rollout has overtaken the undo'}`);
  const { changes = [] } = entry;
  const text = [
    `Undid ${only ? 'some of ' : ''}the last heal of ${address}:`,
    ...indent(describeAll(entry)),
    `Just that is held until ${until}. If it still differs then, Setpoint asks.`,
    `To end the hold now, run "setpoint release ${address}".`,
  ];
  return { json: { address, until, outcome: 'undone', changes }, text: text.join('\n') };
}

/** A change to a bucket's policy is healed under the policy's address, where the template declares that apart. */
async function lastHealed({ ledger }: ControlPlane, record: ResourceRecord): Promise<ResourceRecord> {
  const timeOf = ({ operation: { lastWrite } }: ResourceRecord): string => (lastWrite?.before ? lastWrite.at : '');
  const all = (await subjectsOfResource(ledger, record)).map((subject) => subject.record);
  return all.reduce((latest, one) => (timeOf(one) > timeOf(latest) ? one : latest));
}

/** One heal can revert an emergency fix together with a stranger's permission. Nobody must bring that back unseen. */
async function requireMeant(record: ResourceRecord, { only, yes }: Options): Promise<void> {
  const { stack, logicalId, type, operation } = record;
  const { before, changes = [], traces } = operation.lastWrite ?? {};
  const differences = differencesOf(credited(changes, traces));
  const grants = (change: Change, at: number): boolean =>
    (only?.includes(at + 1) ?? true) && accessIn(type)(change) !== 'none';
  if (!before || yes || !differences.some(grants)) return;
  const shown = [
    `The last heal of ${addressOf(stack, logicalId)} has reverted:`,
    ...indent(describeNumbered({ ...namesOfRecord(record, changes), changes: differences })),
  ];
  const authors = new Set(differences.map(({ actors }) => actors?.join()));
  if (!only && differences.length > 1 && (authors.size > 1 || authors.has(undefined))) {
    const advice =
      "Some of that may grant access, and it is not known to be one person's. Add --only with the numbers to put back, or --yes for all.";
    throw new UserError([...shown, advice].join('\n'));
  }
  const what = only ? `number ${only.join(' and ')}` : 'that';
  if (canAsk()) await confirm([...shown, `Put ${what} back? It may grant access.`].join('\n'));
}
