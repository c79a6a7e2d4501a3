import { NotYet } from '../../aws/errors.ts';
import { rulesOfHost } from '../../drivers/index.ts';
import type { Subject } from '../../drivers/shared/provider.ts';
import { addressOf } from '../../model/address.ts';
import { holdsUnknown, knownPart } from '../../model/definition.ts';
import { diff } from '../../model/diff.ts';
import { UserError } from '../../model/errors.ts';
import type { Json, Properties } from '../../model/json.ts';
import { stableText } from '../../model/json.ts';
import type { ResourceKey, ResourceRecord } from '../../model/resource-record.ts';
import { ruleAt } from '../../model/rules.ts';
import { leavesOf } from '../../model/secrets.ts';
import type { Reservation } from '../../store/transaction.ts';
import type { Driver, OnHosts, Reader } from '../engine.ts';
import { desiredOf } from './declared.ts';
import { driverFor } from './driver.ts';
import type { Host } from './hosts.ts';
import { hostsOf, isPart, onlyOn } from './hosts.ts';
import { readOrThrow } from './observe.ts';
import { physicalOf } from './physical-index.ts';

// Many creates overwrite what is there without a word. So a name, or a part's place on a host, must be seen to be free,
// and is reserved in the ledger against another stack that has seen the same.

/** Whether enough is known of a resource to ask AWS for one with its name. */
export function canBeFound({ provider: { name } }: Pick<Driver, 'provider'>, desired: Properties): boolean {
  return name
    ? typeof desired[name.property] === 'string' && !holdsUnknown(parentsOf(desired))
    : !holdsUnknown(desired);
}

/** Besides its name, only plain values such as a VPC, a bus or a cluster can say where a resource is. */
const parentsOf = (desired: Properties): unknown[] =>
  Object.entries(desired).flatMap(([property, value]) => (/(VpcId|BusName|^Cluster)$/.test(property) ? [value] : []));

/** The same for two claims exactly when a host cannot hold both. */
export function placeOfClaim({ type, physical, claim: { property, member } }: Host): string {
  const { key } = ruleAt(rulesOfHost(type), property);
  return stableText([physical, property, member !== undefined && key ? key(member) : member]);
}

/** The name or the places that only one resource can have. A Cloud Control type's name may be unique within a parent only. */
export function namesOf(driver: Driver, desired: Properties): string[] {
  const { type, name, events } = driver.provider;
  if (isPart(driver)) {
    return hostsOf(driver, { id: '', desired })
      .filter(({ claim }) => !claim.isPartial && (claim.member === undefined || leavesOf(claim.member).some(Boolean)))
      .map(placeOfClaim);
  }
  if (!name || !events || !canBeFound(driver, desired)) return [];
  return [stableText([physicalOf(driver.aws, { type, id: String(desired[name.property]) }), parentsOf(desired)])];
}

/** A reservation counts only while its holder still wants the name, so nothing has to give one back. */
export async function reserve(reader: Reader, key: ResourceKey, names: string[]): Promise<Map<string, Reservation>> {
  const { stack, logicalId, scope } = key;
  const held = names.length > 0 ? await reader.ledger.reservations(names) : [];
  for (const [at, holder] of held.entries()) {
    const isAnothers = holder && (holder.stack !== stack || holder.logicalId !== logicalId);
    const record = isAnothers && (await reader.ledger.resource(holder));
    if (record && (await namesWantedBy(reader, record)).includes(names[at] ?? '')) {
      throw new UserError(`its name or its place already belongs to ${addressOf(record.stack, record.logicalId)}.`);
    }
  }
  return new Map(names.map((name, at) => [name, { stack, logicalId, scope, version: held[at]?.version }]));
}

async function namesWantedBy(reader: Reader, record: ResourceRecord): Promise<string[]> {
  const { id, scope, declared, operation } = record;
  const { intent, inDoubt, leftovers = [] } = operation;
  const own = [id && declared, inDoubt].flatMap((one) => (one ? { type: record.type, declared: one } : []));
  const names = [...own, ...(intent ? [intent] : []), ...leftovers].map(async ({ type, declared: { properties } }) =>
    namesOf(await driverFor(reader, { type, scope }), properties),
  );
  return (await Promise.all(names)).flat();
}

export async function nameTaken(reader: Reader, key: ResourceKey, type: string, id: string): Promise<UserError> {
  const [[owner], record] = await Promise.all([
    reader.ledger.owners([physicalOf(key.scope, { type, id })]),
    reader.ledger.resource(key),
  ]);
  // `ids` counts only for an address that stands for no resource, and `renamed` only for one with no record at all.
  const leaves = record?.id ? `, which leaves ${record.id} as it is,` : '';
  const forgetting = record ? `run "setpoint forget ${addressOf(key.stack, key.logicalId)}"${leaves} and ` : '';
  if (!owner) {
    const asYaml = /^\w[\w./:@|=+-]*$/.test(id) ? id : `'${id.replaceAll("'", "''")}'`;
    return new UserError(
      `${id} already exists, and is not Setpoint's. Choose another name, or import it: ${record?.id ? forgetting : ''}add "ids: { ${key.logicalId}: ${asYaml} }" to setpoint.yaml.`,
    );
  }
  if (owner.stack === key.stack && owner.logicalId === key.logicalId) {
    return new UserError(
      `${id} was deleted, and the one that now has its name is not Setpoint's. Choose another name.`,
    );
  }
  const rename = ` If this is a rename, ${forgetting}add "renamed: { ${key.logicalId}: ${owner.logicalId} }" to setpoint.yaml.`;
  const address = addressOf(owner.stack, owner.logicalId);
  return new UserError(`${id} already belongs to ${address}.${owner.stack === key.stack ? rename : ''}`);
}

/** The hosts that hand their own member over to this resource, by physical name. */
export const handedOverTo = ({ index }: Pick<ResourceRecord, 'index'>): string[] =>
  index.flatMap(({ physical, handedOver }) => (handedOver ? physical : []));

/**
 * Of the places that `subject` names and that were not last applied to this part, those that hold someone else's. What an
 * update that is in doubt has put there is the part's own.
 */
export async function takenPlaces(
  reader: Reader,
  record: ResourceRecord,
  driver: Driver,
  subject: Subject,
): Promise<Host[]> {
  if (!isPart(driver)) return [];
  const { declared, operation } = record;
  const applied = hostsOf(driver, { ...subject, desired: await desiredOf(reader.vault, declared) }).map(placeOfClaim);
  const inDoubt = { ...subject, desired: operation.inDoubt ? await desiredOf(reader.vault, operation.inDoubt) : {} };
  const added = hostsOf(driver, subject).filter(
    (host) =>
      !host.claim.isPartial && !applied.includes(placeOfClaim(host)) && !handedOverTo(record).includes(host.physical),
  );
  const taken: Host[] = [];
  for (const host of added) {
    const isThere = (other: Host): boolean => placeOfClaim(other) === placeOfClaim(host);
    const desired = onlyOn(driver, subject, isThere);
    if (!desired || !(await reader.checks.occupant(driver, knownMembersOf(desired)))) continue;
    const sent = hostsOf(driver, inDoubt).some(isThere) && onlyOn(driver, inDoubt, isThere);
    const live = sent && (await readOrThrow(driver, { id: subject.id, desired: sent }));
    // The read before showed something there, so one of the two lags.
    if (sent && !live) throw new NotYet(`${host.id} does not show the same twice`);
    if (!live || diff(driver.rules, { desired: sent, live }).changes.length > 0) taken.push(host);
  }
  return taken;
}

/** On another resource under a host's name, a part's old place is a new one. Only its own stack's host comes with all that is on it. */
export async function requireFreeOnStrangers(
  reader: Reader,
  { stack, driver, subject }: OnHosts,
  strange: Record<string, Json>,
): Promise<void> {
  const hosts = hostsOf(driver, subject).filter(({ physical, claim }) => physical in strange && !claim.isPartial);
  if (hosts.length === 0 || !isPart(driver)) return;
  const owners = await reader.ledger.owners(hosts.map(({ physical }) => physical));
  for (const host of hosts.filter((_, at) => owners[at]?.stack !== stack)) {
    const desired = onlyOn(driver, subject, (other) => placeOfClaim(other) === placeOfClaim(host));
    if (desired && (await reader.checks.occupant(driver, knownMembersOf(desired)))) throw placeTaken([host]);
  }
}

/** A plan can know some of a list of hosts, and not yet the rest or the policy. */
export function knownMembersOf(desired: Properties): Properties {
  const lists = Object.entries(desired).map(([name, value]) => [
    name,
    Array.isArray(value) ? value.filter((member) => !holdsUnknown(member)) : value,
  ]);
  return knownPart(Object.fromEntries(lists)).desired;
}

export const placeTaken = (hosts: Host[]): UserError =>
  new UserError(
    `${hosts.map(({ id }) => id).join(', ')} already has something in that place, which is not Setpoint's. Take that away first, or leave the host out.`,
  );
