import type { LookupAttribute } from '@aws-sdk/client-cloudtrail';
import { cloudTrailClient } from '../../aws/clients.ts';
import { globalRegionOf, type Scope } from '../../model/address.ts';
import { type TrailEvent, trailEventIn } from '../../model/cloudtrail.ts';
import { MINUTE_MS } from '../../model/duration.ts';
import { messageOf } from '../../model/errors.ts';
import { parseIfJson } from '../../model/json.ts';
import { commit, retryingConflicts } from '../commit.ts';
import type { Engine } from '../engine.ts';

/** CloudTrail allows two lookups a second. The rest of the gap is for calls that leave a little late. */
const SPACING_MS = 700;

/** How long after a call its event can take to show in a lookup. */
export const LOOKUP_LAG_MS = 15 * MINUTE_MS;

export interface Lookup {
  scope: Scope;
  /** Its events are in the partition's first region, whichever one the resource is used in. */
  global?: boolean;
  by: LookupAttribute;
  since?: number;
  maxPages: number;
  deadline: number;
}

/** Sweeps run side by side, so turns are handed out through the ledger. Returns false if the next is too late. */
async function awaitTurn(engine: Engine, scope: Scope, deadline: number): Promise<boolean> {
  const turn = await retryingConflicts(engine, async () => {
    const turns = await engine.ledger.lookupTurns(scope);
    const next = Math.max(turns.next, engine.clock.now());
    if (next >= deadline) return undefined;
    await commit(engine, (transaction) => transaction.putLookupTurns(scope, { ...turns, next: next + SPACING_MS }));
    return next;
  });
  if (turn !== undefined) await engine.clock.sleep(Math.max(0, turn - engine.clock.now()));
  return turn !== undefined;
}

/** The matching events, newest first. A failure only makes the answer incomplete: nothing waits on knowing who. */
export async function lookUp(engine: Engine, lookup: Lookup): Promise<{ events: TrailEvent[]; isComplete: boolean }> {
  const { global, by, since, maxPages, deadline } = lookup;
  const scope = { ...lookup.scope, region: global ? globalRegionOf(lookup.scope) : lookup.scope.region };
  const events: TrailEvent[] = [];
  try {
    const cloudTrail = await cloudTrailClient(engine.awsFor(scope));
    let NextToken: string | undefined;
    for (let page = 0; page < maxPages && (await awaitTurn(engine, scope, deadline)); page++) {
      const StartTime = since === undefined ? undefined : new Date(since);
      const answer = await cloudTrail.lookupEvents(
        { LookupAttributes: [by], StartTime, MaxResults: 50, NextToken },
        { abortSignal: AbortSignal.timeout(Math.max(SPACING_MS, Math.ceil(deadline - engine.clock.now()))) },
      );
      events.push(...(answer.Events ?? []).flatMap((event) => trailEventIn(parseIfJson(event.CloudTrailEvent)) ?? []));
      NextToken = answer.NextToken;
      if (!NextToken) return { events, isComplete: true };
    }
  } catch (error) {
    engine.warn(messageOf(error));
  }
  return { events, isComplete: false };
}
