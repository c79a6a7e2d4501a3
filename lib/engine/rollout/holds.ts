import { accessIn } from '../../drivers/grants-access.ts';
import { driftFrom } from '../../model/drift.ts';
import type { NewEntry } from '../../model/history.ts';
import { afterDeployment, describeCovers, endedAt, type Hold, isUnderAny } from '../../model/holds.ts';
import { acceptancesOf } from '../../model/in-force.ts';
import { type Json, orNone, own, parseIfJson, valueAt } from '../../model/json.ts';
import { isEdited, type ThreeWay } from '../../model/plan.ts';
import { isAhead } from '../../model/records.ts';
import type { Acceptance, Declared, ResourceRecord } from '../../model/resource-record.ts';
import { secretsOf } from '../../model/resource-record.ts';
import type { Concealer } from '../../model/secrets.ts';
import type { Vault } from '../../store/vault.ts';
import { concealerFor } from '../resource/declared.ts';
import { holdOfUndo, undoFailed, undoneEntry } from '../resource/undoing.ts';

// A rollout leaves held values alone, and ends a hold or an acceptance where its bundle sets the value.

/** A hold that has ended counts too, since its drift is about to be asked about. `secret` is what siblings hide on it. */
export async function heldOn(
  vault: Vault,
  record: ResourceRecord | undefined,
  secret: string[],
): Promise<ThreeWay['isHeld']> {
  if (!record?.id) return undefined;
  const holds = [...(record.holds ?? []), holdOfUndo(record, 0) ?? []].flat();
  if (holds.length === 0) return undefined;
  const concealer = await concealerFor(vault, [...secretsOf(record), ...secret]);
  return (change) => isUnderAny(holds, concealer.change(change), accessIn(record.type));
}

const isPlain = (value: Json | undefined): boolean => typeof parseIfJson(value) !== 'object';

interface Orders extends Pick<ResourceRecord, 'holds' | 'acceptances'> {
  /** For the history. */
  entries: Omit<NewEntry, 'stack' | 'address'>[];
}

interface StepFacts {
  /** What the bundle has left accepted. */
  accepted: Declared['accepted'];
  concealer: Concealer;
  isManaged: boolean;
  now: number;
}

/** What stays in force after a step. `sides` has the read-back. */
export function ordersAfter(
  record: ResourceRecord,
  sides: ThreeWay,
  { accepted, concealer, isManaged, now }: StepFacts,
): Orders {
  const { desired, previous = desired } = sides;
  const sets = (path: string[]): boolean => isEdited(previous, desired, path);
  const [accessOf, ofUndo] = [accessIn(record.type), holdOfUndo(record, now)];
  const after = record.holds || ofUndo ? driftFrom(sides).changes.map((change) => concealer.change(change)) : [];
  // A step ends the undo that it meets. The function that was carrying that out can have died after its write.
  const undone = ofUndo && after.some((change) => isUnderAny([ofUndo], change, accessOf)) ? [ofUndo] : [];
  const deployment = { sets, before: record.drift.changes, after, accessOf };
  const holds = [...(record.holds ?? []), ...undone].map((hold) => afterDeployment(hold, deployment));
  // Unless the step itself has written all that was held, something can still differ. That is then asked about.
  const isWritten = ({ covers, host }: Hold): boolean =>
    isManaged &&
    !host &&
    covers?.every(({ path }) => [previous, desired].every((side) => isPlain(valueAt(side, path.split('.'))))) === true;
  const outlasting = holds.flatMap(({ taken }) => (taken && !isWritten(taken) ? endedAt(taken, now) : []));
  const endedHolds = holds.flatMap(({ taken }) => (taken && isAhead(taken.until, now) ? taken : []));
  const stays = ({ path, undeclared }: Acceptance): boolean =>
    undeclared ? !sets(path) : own(accepted, path[0] ?? '') !== undefined;
  const acceptances = acceptancesOf(record);
  const ended = [
    ...endedHolds.map((hold) => `the ${hold.kind} on ${describeCovers(hold)} by ${hold.by}`),
    ...acceptances.filter((one) => !stays(one)).map(({ path }) => `the acceptance of ${path.join('.')}`),
  ];
  const entries: Orders['entries'] = undone.map((hold) => undoneEntry(record, hold));
  if (ofUndo && undone.length === 0) entries.push(undoFailed(ofUndo.by, 'a rollout has come first'));
  if (ended.length > 0) {
    entries.push({ kind: 'released', message: `a deployment has set the value, which ends ${ended.join(', and ')}` });
  }
  return {
    holds: orNone([...holds.flatMap(({ left }) => left ?? []), ...outlasting]),
    acceptances: orNone(acceptances.filter(stays)),
    entries,
  };
}
