import { rulesOfHost } from '../../drivers/index.ts';
import type { ResourceRef, Scope } from '../../model/address.ts';
import type { Claim } from '../../model/claims.ts';
import { declaresItself, isClaimed, policyIn } from '../../model/claims.ts';
import { holdsUnknown, knownPart } from '../../model/definition.ts';
import { sortedSet } from '../../model/json.ts';
import { inTerraform } from '../../model/origin.ts';
import type { IndexEntry, LooseEntry, ResourceKey, ResourceRecord } from '../../model/resource-record.ts';
import type { Holder } from '../../store/transaction.ts';
import { commit } from '../commit.ts';
import type { Engine, Reader, Siblings } from '../engine.ts';
import { desiredOf } from './declared.ts';
import { driverFor } from './driver.ts';
import { hostsOf } from './hosts.ts';
import { observe } from './observe.ts';
import { linksOf, ownerAmong, physicalOf } from './physical-index.ts';

// What others declare on a resource: parts on record, parts that have been left running, and parts that cannot be read.

export async function siblingsOf(reader: Reader, scope: Scope, ref: ResourceRef): Promise<Siblings> {
  const { holders, loose } = await reader.ledger.index(physicalOf(scope, ref));
  const owner = ownerAmong(holders);
  const isAnothers = ({ claim, stack }: Holder): boolean => claim !== undefined && stack !== owner?.stack;
  const isShared = holders.some(isAnothers) || loose.some(({ kind }) => kind === 'left');
  const host = owner && isShared ? await reader.ledger.resource(owner) : undefined;
  const overruling = (claim: Claim, overrules: Claim['overrules']): Claim | undefined =>
    inTerraform(host?.declared.origin)?.inline?.includes(claim.property) ? { ...claim, overrules } : undefined;
  const claims = await Promise.all([
    ...holders.map(async (holder) =>
      (await claimsOf(reader, holder)).map((claim) => (isAnothers(holder) && overruling(claim, 'declared')) || claim),
    ),
    ...loose.map((entry) =>
      entry.kind === 'left' ? (overruling(entry.claim, 'left') ?? []) : looseClaims(reader, entry),
    ),
  ]);
  const secret = [
    ...secretPlacesIn(holders),
    ...loose.flatMap((entry) => (entry.kind === 'secret' ? entry.property : [])),
  ];
  return { claims: claims.flat(), secret: sortedSet(secret), loose };
}

/** The host's properties that these entries can put a secret in. */
export const secretPlacesIn = (entries: IndexEntry[]): string[] =>
  entries.flatMap(({ claim, sealed, secret }) => (claim && (sealed || secret) ? claim.property : []));

/** The index holds no secret and no unknown value. The vault has the first, and a read of the part can show the second. */
async function claimsOf(reader: Reader, holder: Holder): Promise<Claim[]> {
  const { claim, sealed, physical } = holder;
  if (!sealed && !claim?.isPartial) return claim ? [claim] : [];
  const record = await reader.ledger.resource(holder);
  if (!record) return [];
  const driver = await driverFor(reader, record);
  const { intent, inDoubt } = record.operation;
  const declarations = [record.declared, intent?.declared, inDoubt].filter((declared) => declared !== undefined);
  const links = declarations.map(async (declared) => {
    // An id can spell out a place, and what is being created is in another.
    const id = (declared !== intent?.declared && record.id) || '';
    const desired = await desiredOf(reader.vault, declared);
    const known = knownPart(desired).desired;
    const seen = id && holdsUnknown(desired) && (await observe(driver.provider, driver.aws, { id, desired: known }));
    return linksOf(driver, { id, desired: seen && seen.kind === 'present' ? { ...seen.live, ...known } : desired });
  });
  const claims = (await Promise.all(links)).flat().flatMap((link) => (link.physical === physical && link.claim) || []);
  return sortedSet(claims);
}

async function looseClaims({ ledger, vault }: Reader, entry: LooseEntry): Promise<Claim[]> {
  if (entry.kind === 'secret' || entry.kind === 'left') return [];
  if (entry.kind === 'retained') return [{ ...entry.claim, ...(entry.sealed && (await vault.unseal(entry.sealed))) }];
  // Nothing deletes these. They count for as long as their stack still passes over that part.
  const stack = await ledger.stack(entry.stack);
  return stack?.lock || stack?.skipped?.some(({ logicalId }) => logicalId === entry.logicalId) ? [entry.claim] : [];
}

export async function isDeclaredElsewhere(
  reader: Reader,
  scope: Scope,
  { claim, ...host }: ResourceRef & { claim: Claim },
  leaving?: ResourceKey,
): Promise<boolean> {
  const rules = rulesOfHost(host.type);
  const holders = await reader.ledger.holders(physicalOf(scope, host));
  const others = holders.filter(({ stack, logicalId }) => stack !== leaving?.stack || logicalId !== leaving.logicalId);
  const claims = (await Promise.all(others.map((holder) => claimsOf(reader, holder)))).flat();
  const isSame = (other: Claim): boolean =>
    other.property === claim.property && isClaimed(rules, other, claim.member ?? null);
  if (claims.some(isSame)) return true;
  const owner = ownerAmong(holders);
  const record = owner && (await reader.ledger.resource(owner));
  return record !== undefined && declaresItself(rules, await desiredOf(reader.vault, record.declared), claim);
}

/**
 * Keeps a part that is left running on its hosts, whose heals would otherwise take it for a stranger's. Call it before
 * its own claims are dropped.
 */
export async function retain(engine: Engine, record: ResourceRecord): Promise<void> {
  const { id, scope, declared, index } = record;
  if (!id || !index.some(({ claim }) => claim)) return;
  const desired = await desiredOf(engine.vault, declared);
  const isSecret = declared.secret.some((name) => desired[name] !== undefined);
  const policy = isSecret || holdsUnknown(desired) ? undefined : policyIn(desired);
  for (const host of hostsOf(await driverFor(engine, record), { id, desired })) {
    const [owner] = await engine.ledger.owners([host.physical]);
    if (!owner || (await isDeclaredElsewhere(engine, scope, host, record))) continue;
    const { member, ...claim } = host.claim;
    const sealed = isSecret && member !== undefined ? await engine.vault.seal({ member }) : undefined;
    const retained = { ...claim, member: sealed ? undefined : member, retained: { policy } };
    await commit(engine, (transaction) =>
      transaction.putLoose({ kind: 'retained', physical: host.physical, claim: retained, sealed }),
    );
  }
}

/** In place of `retain`, for a part that has left its Terraform state and so is declared no more. */
export async function noteLeaving(engine: Engine, { stack, index }: ResourceRecord): Promise<void> {
  for (const { physical, claim, sealed } of index) {
    if (!claim || sealed) continue;
    const [owner] = await engine.ledger.owners([physical]);
    if (owner?.stack !== stack) await commit(engine, (it) => it.putLoose({ kind: 'left', physical, claim }));
  }
}

/** Ends the retention of what is declared again, so that it can be taken away when it is no longer. */
export async function endRetention(
  engine: Engine,
  loose: LooseEntry[],
  isDeclared: (claim: Claim) => boolean,
): Promise<void> {
  for (const entry of loose.filter(({ kind }) => kind === 'retained')) {
    if ((await looseClaims(engine, entry)).some(isDeclared)) await dropLoose(engine, entry);
  }
}

export async function dropLoose(engine: Engine, entry: LooseEntry): Promise<void> {
  await commit(engine, (transaction) => transaction.deleteLoose(entry));
  if (entry.kind === 'retained' && entry.sealed) await engine.vault.discard(entry.sealed);
}
