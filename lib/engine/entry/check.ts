import { namesOf } from '../../drivers/names.ts';
import { addressOf } from '../../model/address.ts';
import type { Change } from '../../model/change.ts';
import type { Claim } from '../../model/claims.ts';
import { holdsUnknown, isWithheld, type StackDefinition } from '../../model/definition.ts';
import { driftAtFirst } from '../../model/drift.ts';
import { identityOf } from '../../model/drift-policy.ts';
import type { Named } from '../../model/origin.ts';
import type { NotChecked } from '../../model/report.ts';
import type { ResourceStatus } from '../../model/resource-record.ts';
import { Concealer } from '../../model/secrets.ts';
import type { Cloud } from '../engine.ts';
import { aboutResource, aboutStack, notCheckedOfProperties, notCheckedOfStack } from '../not-checked.ts';
import { physicalOf } from '../resource/physical-index.ts';
import { canBeFound } from '../resource/places.ts';
import { claimsWithin, type Surveyed, survey } from '../rollout/survey.ts';

/** A resource as `status` and `check` list it. */
export interface ResourceSummary extends Named {
  address: string;
  type: string;
  id: string | null;
  status: ResourceStatus;
  reason?: string;
  changes?: Change[];
  notChecked?: string[];
}

const NO_LEDGER = 'check has no ledger, so undeclared settings were not compared with a baseline';

/** Compares a bundle with live state directly. With no ledger to ask, it finds resources by name, or by `ids`. */
export async function check(
  cloud: Cloud,
  definition: StackDefinition,
): Promise<{ resources: ResourceSummary[]; notChecked: NotChecked[] }> {
  const { stack, scope } = definition;
  const surveyed = await survey(cloud, definition, () => undefined, { byName: true });
  const claims = claimsWithin(surveyed.values());
  const resources: ResourceSummary[] = [];
  const notChecked = [aboutStack(definition, NO_LEDGER), ...notCheckedOfStack(definition)];
  for (const entry of definition.resources.flatMap(({ logicalId }) => surveyed.get(logicalId) ?? [])) {
    const { logicalId, type, origin } = entry.resource;
    const id = entry.found?.observation.kind === 'present' ? entry.found.id : undefined;
    const finding = findingOf(entry, definition, claims.get(physicalOf(scope, { type, id: id ?? '' })) ?? []);
    const names = namesOf(type, origin, finding.changes?.map(({ path }) => path) ?? []);
    resources.push({ address: addressOf(stack, logicalId), type, id: id ?? null, ...finding, ...names });
    const compared = { stack, logicalId, scope, type, id, desired: entry.desired, notChecked: finding.notChecked };
    if (id === undefined && finding.reason)
      notChecked.push(aboutResource(compared, finding.reason, entry.found?.observation.kind === 'unknown'));
    notChecked.push(...notCheckedOfProperties(compared));
  }
  return { resources, notChecked };
}

function findingOf(
  { resource, driver, found, desired, secret }: Surveyed,
  { settings }: StackDefinition,
  claims: Claim[],
): Pick<ResourceSummary, 'status' | 'reason' | 'changes' | 'notChecked'> {
  const observation = found?.observation;
  if (observation?.kind === 'unknown') return { status: 'unknown', reason: observation.reason };
  if (observation?.kind !== 'present') {
    const { name, whenDeleted } = driver.provider;
    // Without a name, only a part of another resource can be told by where it is.
    const wasLookedFor = found || (canBeFound(driver, desired) && (name || 'recreate' in whenDeleted));
    const reason = `it cannot be found by name: add "ids: { ${resource.logicalId}: … }" to setpoint.yaml`;
    return wasLookedFor ? { status: 'missing' } : { status: 'unknown', reason };
  }

  const { rules } = driver;
  const sides = {
    rules,
    policy: settings.drift,
    resource: identityOf(resource, rules, desired),
    desired,
    live: observation.live,
    claims,
  };
  const { changes, notChecked } = driftAtFirst(sides, resource.unset);
  const mask = new Concealer(secret, undefined);
  if (changes.length > 0)
    return { status: 'drifted', changes: changes.map((change) => mask.change(change)), notChecked };
  if (!holdsUnknown(Object.values(desired).filter((value) => !isWithheld(value))))
    return { status: 'in-sync', notChecked };
  return { status: 'unknown', reason: 'it refers to a resource that was not found', notChecked };
}
