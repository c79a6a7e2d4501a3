import { accessIn } from '../../drivers/grants-access.ts';
import { addressOf } from '../../model/address.ts';
import { UserError } from '../../model/errors.ts';
import { EVERYTHING, endedAt, type Hold, isUnderAny } from '../../model/holds.ts';
import type { InForce } from '../../model/in-force.ts';
import { sortedSet } from '../../model/json.ts';
import { isAhead } from '../../model/records.ts';
import type { ResourceKey, ResourceRecord } from '../../model/resource-record.ts';
import { type Caller, may } from '../../model/teams.ts';
import { commit } from '../commit.ts';
import type { Engine } from '../engine.ts';
import { claimedAs } from '../resource/compare.ts';
import { physicalOf } from '../resource/physical-index.ts';
import { commitHold, keyOf, placeHold, releaseHolds, whenFree } from './holds.ts';

// A template can declare a role's policy or a group's rule as a resource of its own, which is then healed by itself. To
// whoever changes the host it is one of the host's properties, so a hold on that property is placed on such parts too.

/** Places a hold, and returns it with the addresses of the `parts` that it takes in, and of those that are `othersParts`. */
export async function holdWithParts(
  engine: Engine,
  request: Parameters<typeof placeHold>[1],
  caller: Caller,
): Promise<InForce & { parts: string[]; othersParts: string[] }> {
  const placed = await placeHold(engine, request, caller.actor);
  const host = await hostOf(engine, request);
  const hold = host.holds?.findLast(({ by, until }) => by === placed.by && until === placed.until);
  const all = hold ? await partsUnder(engine, host, [hold]) : [];
  const parts = all.filter((key) => mayDecide(engine, caller, host, key));
  if (hold) {
    // Its owner is told of the host's hold, and needs no notice for each part.
    const brought: Hold = {
      ...hold,
      covers: hold.covers && [{ path: EVERYTHING }],
      host: placed.address,
      told: 'ending',
    };
    const isReplaced = ({ host, by, covers }: Hold): boolean =>
      host === brought.host && by === brought.by && !covers === !brought.covers;
    for (const key of parts) {
      await whenFree(engine, key, (part) => {
        const holds = [...(part.holds ?? []).filter((other) => !isReplaced(other)), brought];
        return commitHold(engine, part, hold, (transaction) => transaction.putResource(part, { holds }));
      });
    }
    await engine.recheck(parts);
  }
  return {
    ...placed,
    parts: parts.map(addressAt),
    othersParts: all.filter((key) => !parts.includes(key)).map(addressAt),
  };
}

export async function releaseWithParts(
  engine: Engine,
  request: Parameters<typeof releaseHolds>[1],
  caller: Caller,
): Promise<InForce[]> {
  try {
    return await releaseHolds(engine, request, caller.actor);
  } finally {
    // Also if the host has nothing left to release, since an earlier request can have ended half way.
    await freeParts(engine, await hostOf(engine, request), caller);
  }
}

/** Ends what the host's holds have brought to the parts that they are no longer on. */
async function freeParts(engine: Engine, host: ResourceRecord, caller: Caller): Promise<void> {
  const isInForce = ({ until }: Hold): boolean => isAhead(until, engine.clock.now());
  const isBrought = (hold: Hold): boolean => hold.host === addressAt(host) && isInForce(hold);
  const stillHeld = (await partsUnder(engine, host, host.holds?.filter(isInForce) ?? [])).map(addressAt);
  for (const key of await partsUnder(engine, host)) {
    if (stillHeld.includes(addressAt(key)) || !mayDecide(engine, caller, host, key)) continue;
    if (!(await engine.ledger.resource(key))?.holds?.some(isBrought)) continue;
    await whenFree(engine, key, (part) => {
      const holds = part.holds?.map((hold) => (isBrought(hold) ? endedAt(hold, engine.clock.now()) : hold));
      return commit(engine, (transaction) => transaction.putResource(part, { holds }));
    });
    await engine.recheck([key]);
  }
}

const addressAt = ({ stack, logicalId }: Pick<ResourceKey, 'stack' | 'logicalId'>): string =>
  addressOf(stack, logicalId);

const mayDecide = ({ limits }: Engine, caller: Caller, host: ResourceKey, { stack }: ResourceKey): boolean =>
  stack === host.stack || may(limits, caller, 'decide', stack);

async function hostOf(engine: Engine, subject: Pick<ResourceKey, 'stack' | 'logicalId'>): Promise<ResourceRecord> {
  const record = await engine.ledger.resource(await keyOf(engine, subject));
  if (!record) throw new UserError(`There is no resource ${addressAt(subject)}.`);
  return record;
}

/** The resources that declare something at the properties which these holds are on, or without `holds` at any. */
async function partsUnder({ ledger }: Engine, host: ResourceRecord, holds?: Hold[]): Promise<ResourceKey[]> {
  const refs = host.id && holds?.length !== 0 ? [{ type: host.type, id: host.id }, ...claimedAs(host)] : [];
  const holders = await Promise.all(refs.map((ref) => ledger.holders(physicalOf(host.scope, ref))));
  const keys = holders.flat().flatMap(({ claim, stack, logicalId, scope }) => {
    const isHeld = claim && (!holds || isUnderAny(holds, { path: [claim.property] }, accessIn(host.type)));
    return isHeld ? { stack, logicalId, scope } : [];
  });
  return sortedSet(keys).filter((key) => addressAt(key) !== addressAt(host));
}
