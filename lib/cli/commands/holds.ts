import { subjectsOfResource } from '../../codify/entry/subject.ts';
import type { ControlPlane } from '../../control-plane/client.ts';
import { locateFinding } from '../../control-plane/findings.ts';
import { grantingProperties } from '../../drivers/grants-access.ts';
import { addressOf } from '../../model/address.ts';
import { type Alert, alertId } from '../../model/alert.ts';
import { isFindingId } from '../../model/compliance.ts';
import { describeAlert, printable } from '../../model/describe.ts';
import { HOUR_MS, SECOND_MS } from '../../model/duration.ts';
import { UserError } from '../../model/errors.ts';
import { liesWithin } from '../../model/holds.ts';
import { acceptancesOf, holdsIn, type InForce, inForceOn } from '../../model/in-force.ts';
import type { ResourceRecord } from '../../model/resource-record.ts';
import type { CommonOptions, Result } from '../output.ts';
import { controlPlane, matchingStacks, oneResource } from '../stacks.ts';
import { holdLines } from '../views/holds.ts';
import { waitFor } from '../wait.ts';
import { releaseFinding } from './findings.ts';

type Options = CommonOptions & { path?: string[] };

export async function hold(name: string, options: Options & { for?: number; reason?: string }): Promise<Result> {
  const { path: paths, for: forMs = HOUR_MS, reason } = options;
  if (!reason?.trim()) throw new UserError('Give --reason TEXT, so that whoever finds the hold knows what it is for.');
  const plane = await controlPlane(options);
  const record = await oneResource(plane, name);
  const { stack, logicalId, type } = record;
  const held = await plane.call('decisions', 'hold', { stack, logicalId, paths, forMs, reason });
  const { address, what, until, parts, othersParts } = held;
  const guarded = paths ? [] : grantingProperties(type);
  const lines = [
    `Holding ${what} of ${address} until ${until}.`,
    parts.length > 0 && `That takes in what is declared apart from it: ${parts.join(', ')}.`,
    othersParts.length > 0 && `Not held, since only another team's approver can hold them: ${othersParts.join(', ')}.`,
    guarded.length > 0 ? `Still guarded: ${guarded.join(', ')}.` : paths && 'All else of it stays guarded.',
    wasHealed(record, held, plane.clock.now()) &&
      `Setpoint has healed it already. Make your change again, or run "setpoint undo ${address}".`,
    `You are told before the hold ends. To end it now, run "setpoint release ${address}".`,
  ];
  return { json: held, text: lines.flatMap((line) => (line ? printable(line) : [])).join('\n') };
}

/** Whoever holds a value just after it was reverted may think that it still stands. */
function wasHealed({ drift, operation: { lastWrite } }: ResourceRecord, { paths }: InForce, now: number): boolean {
  if (!lastWrite?.before || lastWrite.approvedBy || now - Date.parse(lastWrite.at) > HOUR_MS) return false;
  const isHeld = (path: string): boolean => paths.length === 0 || paths.some((held) => liesWithin(path, held));
  return drift.changes.length === 0 && lastWrite.changes.some(({ path }) => isHeld(path.join('.')));
}

export async function holds(name: string | undefined, options: CommonOptions): Promise<Result> {
  const plane = await controlPlane(options);
  const { ledger, clock } = plane;
  const [stacks, globalPause] = await Promise.all([matchingStacks(plane, name), ledger.globalPause()]);
  const resources = (await Promise.all(stacks.map((stack) => ledger.listResources(stack)))).flat();
  const all = holdsIn({ globalPause, stacks, resources }, clock.now());
  return { json: { holds: all }, text: holdLines(all).join('\n') || 'Nothing is held, snoozed, accepted or paused.' };
}

export async function release(name: string, options: Options): Promise<Result> {
  const plane = await controlPlane(options);
  const finding = isFindingId(name) && !options.path && (await locateFinding(plane, name));
  if (finding) return releaseFinding(plane, finding);
  const record = await oneResource(plane, name);
  const { stack, logicalId } = record;
  const address = addressOf(stack, logicalId);
  const parts = options.path ? [] : await partsWithOrders(plane, record);
  const isOwn = parts.length === 0 || inForceOn(record, plane.clock.now()).length > 0;
  const released: InForce[] = [];
  for (const one of [...(isOwn ? [record] : []), ...parts]) {
    released.push(
      ...(await plane.call('decisions', 'release', { stack, logicalId: one.logicalId, paths: options.path })),
    );
  }
  const paths = released.flatMap((one) => (one.kind === 'accepted' ? one.paths : []));
  const unknown = acceptancesOf(record).filter(({ path, before }) => !before && paths.includes(path.join('.')));
  const [first = record] = isOwn ? [] : parts;
  const mayAsk = first.drift.changes.length > 0 || paths.length > unknown.length;
  const alert = mayAsk ? await nextAlert(plane, first) : undefined;
  const lines = [
    'Released:',
    ...holdLines(released).map((line) => `  ${line}`),
    ...unknown.map(({ path }) =>
      printable(
        `The ledger lacks the deployed value of ${path.join('.')}, so the accepted one stays until the next deployment.`,
      ),
    ),
    ...(alert
      ? ['It still differs. Nothing was reverted, and Setpoint asks:', ...describeAlert(alert)]
      : ['Nothing was reverted. Whatever still differs is asked about, where the rules would heal it.']),
  ];
  return { json: { address, released, alert: alert ? alertId(alert) : null }, text: lines.join('\n') };
}

/** The policies and rules that are declared apart from it, and have more in force than what its own hold has brought. */
async function partsWithOrders({ ledger, clock }: ControlPlane, host: ResourceRecord): Promise<ResourceRecord[]> {
  const [, ...parts] = (await subjectsOfResource(ledger, host)).map(({ record }) => record);
  return parts.filter(
    (part) => inForceOn({ ...part, holds: part.holds?.filter((hold) => !hold.host) }, clock.now()).length > 0,
  );
}

/** There may be none, as when the rules only report, so this is not waited for long. */
const ALERT_WITHIN_MS = 8 * SECOND_MS;

async function nextAlert({ ledger }: ControlPlane, before: ResourceRecord): Promise<Alert | undefined> {
  const after = await waitFor(async () => {
    const record = await ledger.resource(before);
    return record?.observed.at === before.observed.at ? undefined : record;
  }, ALERT_WITHIN_MS);
  return after?.drift.alert ? ledger.alert(after.drift.alert) : undefined;
}
