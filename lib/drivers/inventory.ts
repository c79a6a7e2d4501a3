import { accountKind } from './account/inventory.ts';
import { regionKind } from './account/region.ts';
import { serverCertificateKind } from './iam/server-certificates.ts';
import { firstClassProviders, providerOf } from './index.ts';
import type { Kind } from './shared/kind.ts';

export type { Kind, Listed } from './shared/kind.ts';

/** What the inventory lists. Parts of another resource, such as a bucket's policy or a route, are not among them. */
export const inventoryKinds: readonly Kind[] = [
  accountKind,
  regionKind,
  serverCertificateKind,
  ...firstClassProviders.flatMap(({ type, listing }) => (listing ? { ...listing, type } : [])),
];

const byType = new Map(inventoryKinds.map((kind) => [kind.type, kind]));

/** Whether every sweep lists it. */
export const isInventoried = (type: string): boolean => byType.has(type);

/** Also for a Cloud Control type that can be listed. There are a thousand of those, so each is listed only when named. */
export function kindOf(type: string): Kind | undefined {
  const listing = byType.has(type) ? undefined : providerOf(type)?.listing;
  return listing ? { ...listing, type } : byType.get(type);
}
