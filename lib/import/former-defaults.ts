import { propertyOf } from '../model/change.ts';
import { digestsOf } from '../model/differences.ts';
import { differences, placeOf } from '../model/equivalence.ts';
import { own } from '../model/json.ts';
import type { Observation } from '../model/observation.ts';
import type { ResourceRecord } from '../model/resource-record.ts';
import { type Draft, declaredBy, keyOf, rulesOfType } from './draft.ts';
import type { Earlier } from './earlier.ts';

/** Whether it has been off today's default ever since it was first guarded, and was never declared. */
function hasAlwaysDiffered({ declared, drift }: ResourceRecord, property: string): boolean {
  const digests = drift.changes.filter((change) => propertyOf(change) === property).flatMap(digestsOf);
  const isInherited = digests.length > 0 && digests.every((digest) => drift.inherited?.includes(digest));
  return isInherited && own(declared.properties, property) === undefined;
}

/**
 * The properties that are still as AWS once made them, such as an old bucket's lack of a public access block. Only the
 * first sight of a resource can show that: what it has lost since is drift. One that reaches today's default is held to it.
 */
export function atFormerDefaults(draft: Draft, observation: Observation | undefined, earlier: Earlier): string[] {
  const [record, entry] = [earlier.records.get(keyOf(draft)), earlier.entries.get(keyOf(draft))];
  const before = (entry && own(earlier.manifest.asFound, entry.logicalId)) ?? [];
  return Object.entries(draft.formerDefaults).flatMap(([property, isFormer]) => {
    if (property in declaredBy(draft) || property in draft.withheld) return [];
    if (observation?.kind !== 'present') return before.includes(property) ? property : [];
    const live = own(observation.live, property);
    if (differences(placeOf(rulesOfType(draft.type), property), undefined, live).length === 0) return [];
    const isFirstSight = record ? hasAlwaysDiffered(record, property) : !entry;
    return before.includes(property) || (isFirstSight && isFormer(live)) ? property : [];
  });
}
