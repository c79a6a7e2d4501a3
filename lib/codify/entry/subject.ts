import type { Reader } from '../../engine/engine.ts';
import { physicalOf } from '../../engine/resource/physical-index.ts';
import { addressOf, splitAddress } from '../../model/address.ts';
import { type Alert, alertId, decidedIn, episodeOf } from '../../model/alert.ts';
import type { Change } from '../../model/change.ts';
import { type Finding, isFindingId } from '../../model/compliance.ts';
import { UserError } from '../../model/errors.ts';
import type { ResourceRecord } from '../../model/resource-record.ts';

// From the name that the user gives to what the ledger holds about it.

export type Ledger = Reader['ledger'];

/** One resource, and which of its values are meant. With neither field: its drift and what has been accepted. */
export interface Subject {
  record: ResourceRecord;
  /** What an alert has shown. Any other drift is left out, also a later one of the same property. */
  shown?: Change[];
  findings?: Finding[];
}

/** Undefined if neither an alert nor a finding has this id. */
export async function subjectsOfId(ledger: Ledger, id: string): Promise<Subject[] | undefined> {
  if (isFindingId(id)) return subjectsOfFinding(ledger, id);
  const alert = await ledger.alert(episodeOf(id));
  return alert && subjectsOfAlert(ledger, alert, id);
}

async function subjectsOfAlert(ledger: Ledger, alert: Alert, id: string): Promise<Subject[]> {
  const { kind, end, resource, members = {} } = alert;
  if (kind === 'plan') throw new UserError(`Alert ${id} is about a plan, which comes from the source already.`);
  if (alertId(alert) !== id) {
    throw new UserError(
      `Alert ${id} is stale: things have changed since it was shown. It was asked again as ${alertId(alert)}.`,
    );
  }
  if (end === 'approved' || end === 'resolved') {
    throw new UserError(`Alert ${id} is closed (${end}), so the values that it showed are no longer live.`);
  }
  const stack = await ledger.stack(alert.stack);
  const keys = resource
    ? [resource]
    : Object.keys(members).flatMap((logicalId) => (stack ? { ...stack, logicalId } : []));
  const records = (await ledger.resourcesAt(keys)).filter((record) => record !== undefined);
  if (records.length === 0) throw new UserError(`${alert.address} is no longer recorded.`);
  return records.map((record) => ({
    record,
    shown: resource && (end === 'accepted' ? decidedIn(alert) : alert.changes),
  }));
}

async function subjectsOfFinding(ledger: Ledger, id: string): Promise<Subject[] | undefined> {
  for (const stack of await ledger.stacks()) {
    const all = (await ledger.findings(stack.stack)).flatMap(({ findings }) => findings);
    const finding = all.find(({ findingId }) => findingId === id);
    if (!finding?.address) continue;
    if (finding.status === 'resolved') throw new UserError(`The finding ${id} has been resolved.`);
    const record = await ledger.resource({ ...stack, logicalId: splitAddress(finding.address).logicalId });
    if (!record) throw new UserError(`${finding.address} is no longer recorded.`);
    return [{ record, findings: [finding] }];
  }
  return undefined;
}

/** The resource, and those of its stack that declare a part of it, such as its policy. */
export async function subjectsOfResource(ledger: Ledger, record: ResourceRecord): Promise<Subject[]> {
  const { stack, scope, type, id, logicalId } = record;
  const holders = id ? await ledger.holders(physicalOf(scope, { type, id })) : [];
  const parts = holders.filter(
    (holder) => (holder.claim || holder.sealed) && holder.stack === stack && holder.logicalId !== logicalId,
  );
  const keys = [...new Set(parts.map((part) => part.logicalId))].map((other) => ({ stack, scope, logicalId: other }));
  return [record, ...(await ledger.resourcesAt(keys))].flatMap((one) => (one ? { record: one } : []));
}

export async function openFindingsOf(ledger: Ledger, { stack, logicalId }: ResourceRecord): Promise<Finding[]> {
  const stored = await ledger.findings(stack, { from: logicalId, to: logicalId });
  const isOpen = ({ status, address }: Finding): boolean =>
    status === 'open' && address === addressOf(stack, logicalId);
  return stored.flatMap(({ findings }) => findings.filter(isOpen));
}
