import type { Judgement } from '../../compliance/findings.ts';
import { NOTHING, partOf, type ReportPart } from '../../compliance/report.ts';
import type { Kind, Listed } from '../../drivers/inventory.ts';
import type { Scope } from '../../model/address.ts';
import { isSameScope, OWN_STACK } from '../../model/address.ts';
import { isStagingBucket } from '../../model/control-plane.ts';
import { GLOBAL } from '../../model/global-resources.ts';
import type { Unmanaged } from '../../model/report.ts';
import type { Cloud, Engine } from '../engine.ts';
import { listResources } from '../resource/cloudformation.ts';
import { physicalOf } from '../resource/physical-index.ts';
import { type Sighted, undeclared } from './judge.ts';

// What a sweep of an account and `scan` both do with one kind of resource.

export interface Entry extends Sighted, Omit<Listed, 'live'> {
  /** Only a finding tells of it, so it is checked but not listed as unmanaged. */
  isUnlisted?: true;
}

export async function listKind(cloud: Cloud, scope: Scope, kind: Kind): Promise<Entry[]> {
  const listed = await kind.list(cloud.awsFor(scope));
  return listed.map(({ live, ...rest }) => ({
    ...rest,
    ...undeclared(scope, { type: kind.type, id: rest.id }),
    observation: live && { kind: 'present', live },
  }));
}

/** A kind that cannot be listed is unknown as a whole. */
export const unlisted = ({ account, region }: Scope, type: string, reason: string): ReportPart => ({
  ...NOTHING,
  unknown: 1,
  gaps: [{ account, region, type, id: null, address: null, reason }],
});

export function inventoryPart(kind: Kind, entries: Entry[], judgements: Judgement[]): ReportPart {
  const unmanaged = entries
    .filter(({ isDefault, isUnlisted }) => !isDefault && !isUnlisted && !kind.isSetting)
    .filter((entry) => !isStagingBucket(entry.scope, entry))
    .map(({ type, id, name, createdAt, isGlobal, scope: { account, region } }): Unmanaged => {
      return { type, id, name, account, region: isGlobal ? GLOBAL : region, creator: null, createdAt };
    });
  return { ...partOf(judgements), unmanaged };
}

/** The physical names of the control plane's resources, for as long as the ledger may lack some. Until then they look like nobody's. */
export async function ownUnrecorded(engine: Engine, scope: Scope): Promise<Set<string>> {
  if (!isSameScope(scope, engine.scope)) return new Set();
  const own = await engine.ledger.stack(OWN_STACK);
  if (own?.applied.length && !own.lock) return new Set();
  const resources = await listResources(engine.awsFor(scope), engine.ownStackId);
  return new Set(
    resources.flatMap(({ ResourceType: type = '', PhysicalResourceId: id }) =>
      id ? physicalOf(scope, { type, id }) : [],
    ),
  );
}
