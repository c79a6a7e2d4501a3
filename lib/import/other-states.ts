import pLimit from 'p-limit';
import { physicalOf } from '../engine/resource/physical-index.ts';
import { secretPlacesIn } from '../engine/resource/siblings.ts';
import { withoutOverruled } from '../model/claims.ts';
import { withValueAt } from '../model/json.ts';
import { type Draft, rulesOfType } from './draft.ts';
import { type Destination, type Plane, stackOf } from './earlier.ts';

const READS_AT_ONCE = 16;

/**
 * A refresh copies another state's part into its host's attribute, and without the mark that it is sensitive. This takes
 * such copies out of the drafts, as far as the part's stack is on record.
 */
export async function leaveToOtherStates(drafts: Draft[], destination: Destination, plane?: Plane): Promise<void> {
  if (!plane) return;
  const doubted = drafts.filter(({ inline }) => inline.length > 0);
  await pLimit(READS_AT_ONCE).map(doubted, async (draft) => {
    const { holders } = await plane.ledger.index(physicalOf(destination.scope, draft));
    const others = holders.filter(
      ({ stack, claim }) => stack !== stackOf(destination) && claim && draft.inline.includes(claim.property),
    );
    if (others.length === 0) return;
    const secret = secretPlacesIn(others);
    const claims = others.flatMap(({ claim }) =>
      claim && !secret.includes(claim.property) ? { ...claim, overrules: 'declared' as const } : [],
    );
    // With itself as the live side, only what a claim is sure to cover gives way.
    const sides = { desired: draft.properties, live: draft.properties };
    draft.properties = withoutOverruled(rulesOfType(draft.type), sides, claims);
    for (const property of draft.inline) {
      const value = draft.properties[property];
      const isGone = value === undefined || (Array.isArray(value) && value.length === 0);
      if (!isGone && !secret.includes(property)) continue;
      // The secret member cannot be told from the host's own.
      if (Array.isArray(value) && !isGone) draft.withheld[property] = 'another state has a sensitive part in it';
      draft.properties = withValueAt(draft.properties, [property], undefined);
      draft.inline = draft.inline.filter((name) => name !== property);
    }
  });
}
