import { isPassing, NotYet } from '../../aws/errors.ts';
import { patient } from '../../aws/session.ts';
import { mayHaveLostCharacters, originalsOf } from '../../bundle/lost-characters.ts';
import type { Deployed } from '../../bundle/shared/deployed.ts';
import { providerOf } from '../../drivers/index.ts';
import type { Subject } from '../../drivers/shared/provider.ts';
import { addressOf } from '../../model/address.ts';
import { isDeletion } from '../../model/decide.ts';
import { KNOWN_AFTER_APPLY, knownPart, type ResourceDefinition, type StackDefinition } from '../../model/definition.ts';
import { SECOND_MS } from '../../model/duration.ts';
import { messageOf, UserError } from '../../model/errors.ts';
import type { Properties } from '../../model/json.ts';
import { orNone, sortedSet } from '../../model/json.ts';
import type { RolloutRecord } from '../../model/records.ts';
import type { LooseEntry } from '../../model/resource-record.ts';
import { Concealer } from '../../model/secrets.ts';
import type { Driver, Reader } from '../engine.ts';
import { desiredOf } from '../resource/declared.ts';
import { driverFor } from '../resource/driver.ts';
import type { Host } from '../resource/hosts.ts';
import { hostsOf } from '../resource/hosts.ts';
import { ownerAmong, physicalOf } from '../resource/physical-index.ts';
import { SHOWS_WITHIN_MS } from '../rollout/deployment.ts';
import { givenId, isRecordOf } from '../rollout/given-id.ts';
import { evaluate, type Referent, resolveDesired } from '../rollout/references.ts';
import { inDependencyOrder } from '../rollout/survey.ts';

/**
 * The resources of a deployment that cannot be guarded, each with the reason. A bundle that a person wrote would be
 * refused for them. Here nobody can edit them out, and they must not keep the rest unguarded.
 * Also the texts that CloudFormation has garbled, which only the resources themselves can tell.
 */
export async function gapsIn(
  reader: Reader,
  definition: StackDefinition,
): Promise<Pick<Deployed, 'unchecked' | 'failed' | 'originals'> & Pick<RolloutRecord, 'uncheckedParts'>> {
  const { stack, scope } = definition;
  const records = new Map((await reader.ledger.resources(definition)).map((record) => [record.logicalId, record]));
  const referents = new Map<string, Referent>();
  const unchecked: Record<string, string> = {};
  const failed: string[] = [];
  const originals: Record<string, string[]> = {};

  const uncheckedParts: LooseEntry[] = [];

  /** A part that cannot be checked is on its host all the same, and must not be healed away. */
  async function noteClaims(resource: ResourceDefinition): Promise<void> {
    const { logicalId, type, physicalId: id = '', dependsOn } = resource;
    const driver = await driverFor(reader, { type, scope });
    const { desired, secret } = resolveDesired(resource, driver, referents);
    const hidden = secret.filter((name) => desired[name] !== undefined);
    const hostsWith = (properties: Properties): Host[] => {
      const unknown = Object.fromEntries(hidden.map((name) => [name, KNOWN_AFTER_APPLY]));
      return hostsOf(driver, { id, desired: { ...properties, ...unknown } });
    };
    // A host that could not be read has no attributes to be named by, but CloudFormation gives its id.
    const unread = definition.resources.filter(
      (one) => dependsOn.includes(one.logicalId) && !referents.get(one.logicalId)?.existing,
    );
    const onUnread = unread.flatMap(({ logicalId: name, type: hostType, physicalId = '' }) => {
      const { value } = evaluate(referents, (references) =>
        resource.resolve((other, attribute) => (other === name ? physicalId : references(other, attribute))),
      );
      return hostsWith(value).filter((host) => host.type === hostType && host.id === physicalId);
    });
    for (const { physical, claim } of [...hostsWith(desired), ...onUnread]) {
      uncheckedParts.push({ kind: 'unchecked', physical, claim, stack, logicalId });
      if (hidden.length > 0) uncheckedParts.push({ kind: 'secret', physical, property: claim.property });
    }
  }

  const showsBy = reader.clock.now() + SHOWS_WITHIN_MS;

  /** What a deployment has just made may not show yet. A part that cannot be found without some value never will. */
  async function readNew({ provider, aws }: Driver, subject: Subject): Promise<Properties | undefined> {
    for (;;) {
      const live = await provider.read(patient(aws), subject);
      const isAwaited = !provider.guessesIds && (provider.name || !provider.links);
      if (live || !isAwaited || reader.clock.now() >= showsBy) return live;
      await reader.clock.sleep(SECOND_MS);
    }
  }

  function noteOriginals(logicalId: string, shown: Properties, ...witnesses: (Properties | undefined)[]): void {
    const found = originalsOf(shown, witnesses);
    if (found.length > 0) originals[logicalId] = found;
  }

  async function obstacleTo(resource: ResourceDefinition): Promise<string | undefined> {
    const { logicalId, type } = resource;
    const driver = await driverFor(reader, { type, scope });
    const { desired: declared, secret } = resolveDesired(resource, driver, referents);
    const referent: Referent = { driver, desired: declared, secret };
    const { provider, aws } = driver;
    const { desired, unresolved } = knownPart(declared);
    const id = givenId(resource, declared) ?? '';
    const record = records.get(logicalId);
    // To pass over a recorded resource would drop its record. The deployment is tried again instead.
    const unread = (error: unknown): never => {
      throw new NotYet(`${logicalId} cannot be read: ${reader.checks.redact(messageOf(error), secret, desired)}`);
    };
    if (record && isRecordOf(record, resource, declared)) {
      // Its parts are told by its attributes, so one that has never been seen must be read.
      const isDeleted = record.drift.changes.some(isDeletion) && !record.operation.adopting;
      const seen =
        record.observed.properties ?? (isDeleted ? undefined : await readNew(driver, { id, desired }).catch(unread));
      referents.set(logicalId, { ...referent, existing: seen && { id, live: seen } });
      if (!mayHaveLostCharacters(desired)) return undefined;
      const live = await provider.read(patient(aws), { id, desired }).catch((error) => {
        if (isPassing(error)) throw error;
        return undefined;
      });
      // A text that has drifted is still known from the last deployment.
      noteOriginals(logicalId, desired, live, await desiredOf(reader.vault, record.declared));
      return undefined;
    }

    const owner = ownerAmong(await reader.ledger.holders(physicalOf(scope, { type, id })));
    if (owner && owner.stack !== stack) return `it is recorded as ${addressOf(owner.stack, owner.logicalId)}`;
    const live = await readNew(driver, { id, desired }).catch((error) => {
      if (isPassing(error)) throw error;
      // A type that AWS does not offer there, or that the install chooses not to read, is no failure.
      if (!(error instanceof UserError)) failed.push(logicalId);
      const opening = error instanceof UserError ? 'it cannot be read: ' : 'it could not be read: ';
      throw new Error(`${opening}${new Concealer(secret, undefined).message(messageOf(error), desired)}`);
    });
    // Not finding a resource shows that it is deleted only if it was looked for in the right place.
    if (!live && provider.guessesIds)
      return `Cloud Control finds no ${type} under CloudFormation's id, ${resource.physicalId}`;
    if (!live && provider.links && !provider.name && unresolved.length > 0) {
      return `it cannot be found without its ${unresolved.join(' and ')}, which CloudFormation does not show`;
    }
    referents.set(logicalId, { ...referent, existing: live && { id, live } });
    noteOriginals(logicalId, desired, live);
    return undefined;
  }

  await inDependencyOrder(definition, async (resource) => {
    const obstacle = await obstacleTo(resource).catch((error) => {
      if (isPassing(error)) throw error;
      return messageOf(error);
    });
    if (!obstacle) return;
    unchecked[resource.logicalId] = obstacle;
    if (providerOf(resource.type)?.links) await noteClaims(resource).catch(unlessUserError);
  });
  return {
    unchecked,
    failed: orNone(sortedSet(failed)),
    uncheckedParts: orNone(sortedSet(uncheckedParts)),
    ...(Object.keys(originals).length > 0 && { originals }),
  };
}

/** A template that cannot be resolved says nothing of where its part is. */
function unlessUserError(error: unknown): void {
  if (!(error instanceof UserError)) throw error;
}
