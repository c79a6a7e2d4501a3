import type { Baseline } from '../../model/baseline.ts';
import { baselineAfter, type Move } from '../../model/baseline.ts';
import type { Change } from '../../model/change.ts';
import { type Claim, withoutClaims } from '../../model/claims.ts';
import { type Properties, sortedSet } from '../../model/json.ts';
import { timeOf } from '../../model/records.ts';
import type { Observed, StoredBaseline } from '../../model/resource-record.ts';
import type { Sides } from '../../model/rules.ts';
import { abridgedWhole } from '../../model/secrets.ts';
import type { Vault } from '../../store/vault.ts';
import type { Driver, Reader } from '../engine.ts';
import { concealerFor, declarationOf, desiredOf, sealedUnlessSame } from './declared.ts';
import { incarnationOf } from './incarnation.ts';

// The baseline on its way into the ledger, which holds its secrets only as keyed digests, and back out.

export async function baselineOf(vault: Vault, { baseline }: Observed): Promise<Baseline | undefined> {
  if (!baseline) return undefined;
  const { secret: _secret, sealed: _sealed, ...rest } = baseline;
  return { ...rest, properties: await desiredOf(vault, baseline) };
}

/** Call it only for a record that is about to be written, or the vault is left with an entry that nothing names. */
export async function toStore(
  vault: Vault,
  observed: Observed,
  baseline: Baseline,
  maySecret: readonly string[],
): Promise<StoredBaseline> {
  const secret = sortedSet(maySecret.filter((name) => name in baseline.properties));
  // The record has each of these values once more, as it was last read.
  const properties = abridgedWhole((await concealerFor(vault, secret)).properties(baseline.properties));
  const declaration = await sealedUnlessSame(vault, baseline.properties, { properties, secret }, observed.baseline);
  return { ...baseline, ...declarationOf(declaration) };
}

/**
 * A read that lags can show the resource that the address had before, whose settings are not this one's. If it still shows
 * after the settling time, it was never gone.
 */
function showsPredecessor({ provider, aws }: Driver, observed: Observed, live: Properties): boolean {
  const { predecessor, createdAt = '' } = observed;
  const mayLag = aws.clock.now() - Date.parse(createdAt) < provider.settlesInMs;
  return mayLag && predecessor !== undefined && incarnationOf(provider, live) === predecessor;
}

/** Whether a read shows an earlier or a later resource under its name. That has settings of its own, so the baseline does not apply. */
export const showsAnother = ({ checks }: Reader, driver: Driver, observed: Observed, live: Properties): boolean =>
  checks.successor(driver.provider, observed, live).length > 0 || showsPredecessor(driver, observed, live);

/** One read of a resource, with what siblings declare on it. */
export interface Seen extends Sides {
  driver: Driver;
  claims: readonly Claim[];
}

/** The baseline after this read. `times` says when each change that is taken was made, where that is known. */
export function movedBaseline(
  { driver: { rules, provider, aws }, desired, live, claims }: Seen,
  before: Baseline | undefined,
  move: Move,
  times: ReadonlyMap<Change, string | undefined> = new Map(),
): Baseline {
  const ours = (state: Properties): Properties => withoutClaims(rules, { desired, live: state }, claims);
  // A sibling can come on record after its host did.
  const earlier = before && { ...before, properties: ours(before.properties) };
  const now = aws.clock.now();
  const moved = (move.taken ?? []).map((change) => [change.path.join('.'), times.get(change) ?? timeOf(now)]);
  return {
    ...baselineAfter(rules, { desired, live: ours(live) }, earlier, move),
    customWrites: before?.customWrites,
    since: before ? before.since : timeOf(now - provider.settlesInMs),
    movedAt: moved.length > 0 ? { ...before?.movedAt, ...Object.fromEntries(moved) } : before?.movedAt,
  };
}
