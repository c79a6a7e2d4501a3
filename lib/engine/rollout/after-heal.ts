import { splitAddress } from '../../model/address.ts';
import type { References, ResourceDefinition, StackDefinition } from '../../model/definition.ts';
import { holdsUnknown, KNOWN_AFTER_APPLY } from '../../model/definition.ts';
import type { Properties } from '../../model/json.ts';
import { sortedSet } from '../../model/json.ts';
import { overlaid } from '../../model/live-values.ts';
import type { ThreeWay } from '../../model/plan.ts';
import type { RolloutRecord } from '../../model/records.ts';
import type { ResourceRecord } from '../../model/resource-record.ts';
import type { Reader } from '../engine.ts';
import { desiredOf } from '../resource/declared.ts';

// A heal that recreates or replaces a resource is followed by a rollout, since what refers to the resource must follow.
// The alert has shown no more than that, so no more is rolled out.

/** The stack as it is on record, with the bundle's word only for the properties that refer to the healed resource. */
export async function afterHeal(
  reader: Reader,
  whole: StackDefinition,
  { source, approved = [] }: RolloutRecord,
): Promise<StackDefinition> {
  const records = new Map((await reader.ledger.resources(whole)).map((record) => [record.logicalId, record]));
  const recorded = whole.resources.filter(({ logicalId, type }) => {
    const record = records.get(logicalId);
    return record?.id && record.type === type;
  });
  const replaced = approved[0] && splitAddress(approved[0]).logicalId;
  const healed = (source.kind === 'current' && source.logicalId) || replaced;
  // A request of format 1 does not say which resource was recreated.
  const only = new Set(healed ? [healed] : recorded.map(({ logicalId }) => logicalId));
  for (const logicalId of only) {
    for (const user of recorded) if (user.dependsOn.includes(logicalId)) only.add(user.logicalId);
  }
  const resources = recorded.map((resource) =>
    following(reader, resource, records.get(resource.logicalId) as ResourceRecord, only),
  );
  return { ...whole, resources: await Promise.all(resources), absent: [], only, replaced };
}

async function following(
  { vault }: Reader,
  resource: ResourceDefinition,
  { declared }: ResourceRecord,
  only: ReadonlySet<string>,
): Promise<ResourceDefinition> {
  const applied = await desiredOf(vault, declared);
  function resolve(references: References): Properties {
    if (!only.has(resource.logicalId)) return applied;
    const bundled = resource.resolve(references);
    const without = resource.resolve((id, attribute) => (only.has(id) ? KNOWN_AFTER_APPLY : references(id, attribute)));
    // An accepted value holds for as long as the bundle's own stays the same, which the plan sees to.
    const names = [
      ...Object.keys(without).filter((name) => holdsUnknown(without[name])),
      ...Object.keys(declared.accepted ?? {}),
    ];
    return overlaid(applied, Object.fromEntries(names.map((name) => [name, bundled[name] ?? null])));
  }
  const secretProperties = sortedSet([...declared.secret, ...resource.secretProperties]);
  const { deletionPolicy, origin } = declared;
  return { ...resource, resolve, secretProperties, deletionPolicy, origin, renamedFrom: undefined };
}

/** Such a rollout leaves all drift as it is, but for what the approved replacement is about. */
export const leavingDrift = ({ only, replaced }: StackDefinition, logicalId: string): ThreeWay['leaves'] =>
  only && (({ replaces }) => !(replaces && logicalId === replaced));
