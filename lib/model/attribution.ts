import { type Change, propertyOf } from './change.ts';
import type { Author } from './cloudtrail.ts';
import { digestOf, type Json } from './json.ts';
import { isConcealed, leavesOf } from './secrets.ts';

// A read shows everyone's changes, whoever's event prompted it. So each part of a difference is tied to the event
// that accounts for it, and a part that no event accounts for has no known author.

/** An event, as evidence about one resource. */
export interface Sighting {
  eventId: string;
  author: Author;
  /** The top-level properties that the call can change. Left out when it can change any. */
  properties?: string[];
  /** The values in its request and response. */
  values: string[];
  /** The resource's revision that the call made, for a type that counts them. */
  revision?: Json;
}

export interface Trace {
  part: string;
  author: Author;
  /** The event holds the very value. Otherwise it only touched the property. */
  certain: boolean;
}

interface Part {
  key: string;
  /** What the event that caused it must mention. */
  evidence: Json | undefined;
  /** It may have come about by a removal, whose event need not mention any value. */
  byRemoval: boolean;
}

function partsOf({ path, actual, missing = [], extra = [] }: Change): Part[] {
  const part = (side: string, evidence: Json | undefined, byRemoval: boolean): Part => ({
    key: digestOf([path, side, evidence ?? null]).slice(0, 16),
    evidence,
    byRemoval,
  });
  if (missing.length + extra.length === 0) return [part('value', path.length === 0 ? undefined : actual, true)];
  // A lone missing member is accounted for by any call that touched the list. Of several, each must be named.
  const lone = missing.length === 1;
  return [
    ...extra.map((member) => part('extra', member, false)),
    ...missing.map((member) => ({ ...part('missing', member, false), ...(lone && { evidence: undefined }) })),
  ];
}

export const touches = ({ properties }: Sighting, change: Change): boolean =>
  !properties || (change.path.length > 0 && properties.includes(propertyOf(change)));

function accountsFor({ author, values }: Sighting, { evidence, byRemoval }: Part): boolean {
  if (byRemoval && /^(Delete|Remove|Disable|Disassociate|Untag)/.test(author.call)) return true;
  // Calls leave out switches and placeholders, and CloudTrail hides secrets.
  const telling = leavesOf(evidence).filter((text) => !/^(true|false|-1|)$/.test(text) && !isConcealed(text));
  return telling.every((text) => values.includes(text));
}

/**
 * What is known of who made these changes: the earlier traces that still apply, and what new events add. The call that
 * made the `revision` which was read accounts for all that it touches.
 */
export function trace(changes: Change[], earlier: Trace[], sightings: Sighting[], revision?: Json): Trace[] {
  const isLastWrite = (sighting: Sighting): boolean => revision !== undefined && sighting.revision === revision;
  return changes.flatMap((change) =>
    partsOf(change).flatMap((part) => {
      const fresh = sightings
        .filter((sighting) => touches(sighting, change))
        .map((sighting) => ({
          part: part.key,
          author: sighting.author,
          certain: isLastWrite(sighting) || accountsFor(sighting, part),
        }));
      const all = [...earlier.filter((known) => known.part === part.key), ...fresh];
      const best = all.some(({ certain }) => certain) ? all.filter(({ certain }) => certain) : all.slice(-1);
      return [...new Map(best.map((known) => [known.author.actor, known])).values()];
    }),
  );
}

/** Who made a change, latest first, and whether that accounts for all of it. */
export function authorsOf(changes: Change[], traces: Trace[]): { authors: Author[]; complete: boolean } {
  const byPart = changes.flatMap(partsOf).map(({ key }) => traces.filter((known) => known.part === key));
  const byActor = new Map(byPart.flat().map(({ author }) => [author.actor, author]));
  return {
    authors: [...byActor.values()].sort((a, b) => b.time.localeCompare(a.time)),
    complete: byPart.every((found) => found.some(({ certain }) => certain)),
  };
}
