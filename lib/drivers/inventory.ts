import { accountKind } from './account/inventory.ts';
import { regionKind } from './account/region.ts';
import { cloudControlKinds } from './cloud-control/pack-kinds.ts';
import { launchTemplateKind } from './ec2/launch-templates.ts';
import { volumeKind } from './ec2/volumes.ts';
import { serverCertificateKind } from './iam/server-certificates.ts';
import { firstClassProviders, providerOf } from './index.ts';
import { snapshotKinds } from './rds/snapshots.ts';
import type { Kind } from './shared/kind.ts';

export type { Kind, Listed } from './shared/kind.ts';

/** What the inventory lists. Parts of another resource, such as a bucket's policy or a route, are not among them. */
export const inventoryKinds: readonly Kind[] = [
  accountKind,
  regionKind,
  serverCertificateKind,
  ...firstClassProviders.flatMap(({ type, listing }) => (listing ? { ...listing, type } : [])),
];

/** The other types that the baseline pack judges. They are listed only where it applies. */
export const packKinds: readonly Kind[] = [launchTemplateKind, volumeKind, ...snapshotKinds, ...cloudControlKinds];

const byType = new Map([...inventoryKinds, ...packKinds].map((kind) => [kind.type, kind]));

/** Whether every sweep lists it. */
export const isInventoried = (type: string): boolean => inventoryKinds.some((kind) => kind.type === type);

/** Also for a Cloud Control type that can be listed. There are a thousand of those, so each is listed only when named. */
export function kindOf(type: string): Kind | undefined {
  const listing = byType.has(type) ? undefined : providerOf(type)?.listing;
  return listing ? { ...listing, type } : byType.get(type);
}
