import { sortedSet } from '../model/json.ts';
import type { Ledger } from '../store/ledger.ts';
import type { Siblings } from './engine.ts';

/**
 * What siblings declare on a resource, as far as people can tell, who read the ledger and not the vault. It is fit only
 * to show: the claims on the properties in `secret` are incomplete, so those cannot be compared.
 */
export async function recordedSiblings(ledger: Ledger, physical: string): Promise<Siblings> {
  const { holders, loose } = await ledger.index(physical);
  const entries: { claim?: Siblings['claims'][number]; sealed?: unknown; secret?: unknown }[] = [
    ...holders,
    ...loose
      .filter(({ kind }) => kind !== 'left')
      .map((entry) => (entry.kind === 'secret' ? { claim: { property: entry.property }, sealed: true } : entry)),
  ];
  return {
    claims: entries.flatMap(({ claim, sealed }) => (claim && !sealed ? claim : [])),
    secret: sortedSet(
      entries.flatMap(({ claim, sealed, secret }) => (claim && (sealed || secret) ? claim.property : [])),
    ),
    loose,
  };
}
