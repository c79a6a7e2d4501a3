import { accessIn } from '../../drivers/grants-access.ts';
import { addressOf } from '../../model/address.ts';
import { UserError } from '../../model/errors.ts';
import { EVERYTHING, type Hold, isUnderAny } from '../../model/holds.ts';
import type { InForce } from '../../model/in-force.ts';
import { orNone, sortedSet } from '../../model/json.ts';
import { isAhead, timeOf } from '../../model/records.ts';
import type { ResourceKey, ResourceRecord } from '../../model/resource-record.ts';
import { type Caller, may } from '../../model/teams.ts';
import { commit } from '../commit.ts';
import type { Engine } from '../engine.ts';
import { claimedAs } from '../resource/compare.ts';
import { physicalOf } from '../resource/physical-index.ts';
import { keyOf, placeHold, releaseHolds, scheduleEnd, whenFree } from './holds.ts';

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
    for (const stack of sortedSet(parts.map((key) => key.stack))) {
      if (stack !== host.stack) await scheduleEnd(engine, stack, hold);
    }
    // Its owner is told of the host's hold, and needs no notice for each part.
    const brought: Hold = {
      ...hold,
      covers: hold.covers && [{ path: EVERYTHING }],
      host: placed.address,
      told: 'ending',
    };
    const isReplaced = ({ host, by, covers }: Hold): boolean =>
      host === brought.host && by === brought.by && !covers === !brought.covers;
    await changeHolds(engine, parts, (holds) => [...holds.filter((other) => !isReplaced(other)), brought]);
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
  const before = await hostOf(engine, request);
  const released = await releaseHolds(engine, request, caller.actor);
  const [host, now] = [await hostOf(engine, request), engine.clock.now()];
  const inForce = (holds: Hold[] = []): Hold[] => holds.filter(({ until }) => isAhead(until, now));
  const stillHeld = (await partsUnder(engine, host, inForce(host.holds))).map(addressAt);
  const wasHeld = await partsUnder(engine, host, inForce(before.holds));
  const freed = wasHeld.filter((key) => !stillHeld.includes(addressAt(key)) && mayDecide(engine, caller, host, key));
  const isBrought = (hold: Hold): boolean => hold.host === addressAt(host) && isAhead(hold.until, now);
  await changeHolds(engine, freed, (holds) =>
    holds.map((hold) => (isBrought(hold) ? { ...hold, until: timeOf(now), told: 'ended' } : hold)),
  );
  return released;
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

/** The resources that declare something at the properties which these holds are on. */
async function partsUnder({ ledger }: Engine, host: ResourceRecord, holds: Hold[]): Promise<ResourceKey[]> {
  const refs = host.id && holds.length > 0 ? [{ type: host.type, id: host.id }, ...claimedAs(host)] : [];
  const holders = await Promise.all(refs.map((ref) => ledger.holders(physicalOf(host.scope, ref))));
  const keys = holders.flat().flatMap(({ claim, stack, logicalId, scope }) => {
    const isHeld = claim && isUnderAny(holds, { path: [claim.property] }, accessIn(host.type));
    return isHeld ? { stack, logicalId, scope } : [];
  });
  return sortedSet(keys).filter((key) => addressAt(key) !== addressAt(host));
}

async function changeHolds(engine: Engine, keys: ResourceKey[], change: (holds: Hold[]) => Hold[]): Promise<void> {
  for (const key of keys) {
    await whenFree(engine, key, (part) =>
      commit(engine, (transaction) => transaction.putResource(part, { holds: orNone(change(part.holds ?? [])) })),
    );
  }
  await engine.recheck(keys);
}
