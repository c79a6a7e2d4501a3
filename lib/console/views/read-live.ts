import type { ControlPlane } from '../../control-plane/client.ts';
import { recordedSiblings } from '../../engine/recorded-siblings.ts';
import { compare, contextOf } from '../../engine/resource/compare.ts';
import { driverFor } from '../../engine/resource/driver.ts';
import { observe } from '../../engine/resource/observe.ts';
import { physicalOf } from '../../engine/resource/physical-index.ts';
import { settingsOf, withoutDigests } from '../../model/baseline.ts';
import { type Change, propertyOf } from '../../model/change.ts';
import { KNOWN_AFTER_APPLY, knownPart } from '../../model/definition.ts';
import { chooseFor, identityOf } from '../../model/drift-policy.ts';
import type { Properties } from '../../model/json.ts';
import type { Observation } from '../../model/observation.ts';
import { type ResourceRecord, secretsOf } from '../../model/resource-record.ts';
import { Concealer, holdsDigest } from '../../model/secrets.ts';

export type LiveReading =
  Exclude<Observation, { kind: 'present' }> | { kind: 'present'; seen: Properties; changes: Change[] };

/**
 * Reads with the user's own credentials, and compares as the reconciler does. It records nothing. What is declared in
 * the vault cannot be compared here, so for those properties it gives the drift that is on record. What a rule
 * ignores is no drift.
 */
export async function readLive(plane: ControlPlane, record: ResourceRecord): Promise<LiveReading> {
  const { properties } = record.declared;
  const sealed = Object.keys(properties).filter((name) => holdsDigest(properties[name]));
  const declared = { ...properties, ...Object.fromEntries(sealed.map((name) => [name, KNOWN_AFTER_APPLY])) };
  const driver = await driverFor(plane, record);
  const subject = { id: record.id ?? '', desired: knownPart(declared).desired, whole: settingsOf(driver.rules) };
  const observation = await observe(driver.provider, driver.aws, subject);
  if (observation.kind !== 'present') return observation;

  const siblings: ControlPlane['checks']['siblings'] = ({ ledger }, scope, ref) =>
    recordedSiblings(ledger, physicalOf(scope, ref));
  const context = await contextOf({ ...plane, checks: { ...plane.checks, siblings } }, record);
  const concealer = new Concealer([...secretsOf(record), ...(context?.secret ?? [])], undefined);
  const stored = record.observed.baseline;
  const unknown = Object.keys(stored?.properties ?? {}).filter((name) => holdsDigest(stored?.properties[name]));
  const baseline = stored && withoutDigests(stored);
  const { seen = {}, changes } = compare(plane, record, {
    driver,
    subject,
    declared,
    observation,
    baseline,
    concealer,
    context,
  });
  const isHidden = (change: Change): boolean =>
    [...sealed, ...unknown, ...concealer.secret].includes(propertyOf(change));
  const identity = identityOf(record, driver.rules, subject.desired);
  const isIgnored = (change: Change): boolean =>
    context !== undefined && chooseFor(context.stack.settings.drift, identity, change).action === 'ignore';
  const compared = changes.filter((change) => !isHidden(change) && !isIgnored(change));
  return { kind: 'present', seen, changes: [...compared, ...record.drift.changes.filter(isHidden)] };
}
