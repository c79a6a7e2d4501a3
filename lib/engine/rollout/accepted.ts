import type { Properties } from '../../model/json.ts';
import { digestOf, sortedSet } from '../../model/json.ts';
import { overlaid } from '../../model/live-values.ts';
import type { Declared, ResourceRecord } from '../../model/resource-record.ts';
import type { Vault } from '../../store/vault.ts';
import { concealerFor, desiredOf } from '../resource/declared.ts';

// What a bundle wants, where a person has accepted other values since.

export interface Wanted {
  desired: Properties;
  secret: string[];
  accepted?: Declared['accepted'];
}

/** What a bundle wants for a resource, with the accepted values of the properties that neither it nor a deployer has changed since. */
export async function keepingAccepted(
  vault: Vault,
  record: ResourceRecord | undefined,
  wanted: Wanted,
): Promise<Wanted> {
  if (!record?.declared.accepted) return wanted;
  const bundleSays = (await concealerFor(vault, record.declared.secret)).properties(wanted.desired);
  const holding = Object.entries(record.declared.accepted).filter(
    ([name, digest]) => digestOf(bundleSays[name]) === digest && !record.drift.behind?.includes(name),
  );
  if (holding.length === 0) return wanted;
  const previous = await desiredOf(vault, record.declared);
  const values = Object.fromEntries(holding.map(([name]) => [name, previous[name] ?? null]));
  return {
    desired: overlaid(wanted.desired, values),
    secret: sortedSet([...wanted.secret, ...record.declared.secret.filter((name) => name in values)]),
    accepted: Object.fromEntries(holding),
  };
}
