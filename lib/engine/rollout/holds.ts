import { accessIn } from '../../drivers/grants-access.ts';
import { driftFrom } from '../../model/drift.ts';
import { afterDeployment, describeCovers, isUnderAny } from '../../model/holds.ts';
import { acceptancesOf } from '../../model/in-force.ts';
import { orNone, own } from '../../model/json.ts';
import { isEdited, type ThreeWay } from '../../model/plan.ts';
import { isAhead } from '../../model/records.ts';
import type { Acceptance, Declared, ResourceRecord } from '../../model/resource-record.ts';
import { secretsOf } from '../../model/resource-record.ts';
import type { Concealer } from '../../model/secrets.ts';
import type { Vault } from '../../store/vault.ts';
import { concealerFor } from '../resource/declared.ts';

// A rollout leaves held values alone, and ends a hold or an acceptance where its bundle sets the value.

/** A hold that has ended counts too, since its drift is about to be asked about. `secret` is what siblings hide on it. */
export async function heldOn(
  vault: Vault,
  record: ResourceRecord | undefined,
  secret: string[],
): Promise<ThreeWay['isHeld']> {
  if (!record?.holds) return undefined;
  const concealer = await concealerFor(vault, [...secretsOf(record), ...secret]);
  return (change) => isUnderAny(record.holds, concealer.change(change), accessIn(record.type));
}

interface Orders extends Pick<ResourceRecord, 'holds' | 'acceptances'> {
  /** What has ended, in words. */
  ended: string[];
}

/** What stays in force after a step. `sides` has the read-back, and `accepted` what the bundle has left accepted. */
export function ordersAfter(
  record: ResourceRecord,
  sides: ThreeWay,
  { accepted, concealer, now }: { accepted: Declared['accepted']; concealer: Concealer; now: number },
): Orders {
  const { desired, previous = desired } = sides;
  const sets = (path: string[]): boolean => isEdited(previous, desired, path);
  const after = record.holds ? driftFrom(sides).changes.map((change) => concealer.change(change)) : [];
  const deployment = { sets, before: record.drift.changes, after, accessOf: accessIn(record.type) };
  const holds = (record.holds ?? []).map((hold) => afterDeployment(hold, deployment));
  const endedHolds = holds.flatMap(({ taken }) => (taken && isAhead(taken.until, now) ? taken : []));
  const stays = ({ path, undeclared }: Acceptance): boolean =>
    undeclared ? !sets(path) : own(accepted, path[0] ?? '') !== undefined;
  const acceptances = acceptancesOf(record);
  return {
    holds: orNone(holds.flatMap(({ left }) => left ?? [])),
    acceptances: orNone(acceptances.filter(stays)),
    ended: [
      ...endedHolds.map((hold) => `the ${hold.kind} on ${describeCovers(hold)} by ${hold.by}`),
      ...acceptances.filter((one) => !stays(one)).map(({ path }) => `the acceptance of ${path.join('.')}`),
    ],
  };
}
