import { providerOf } from '../../drivers/index.ts';
import type { Subject } from '../../drivers/shared/provider.ts';
import type { ResourceRef } from '../../model/address.ts';
import { hasLostAttachments } from '../../model/attached.ts';
import { type Baseline, isIncomplete, settingsOf } from '../../model/baseline.ts';
import { hasNewKeys } from '../../model/baseline-lists.ts';
import type { Change } from '../../model/change.ts';
import { withoutClaims } from '../../model/claims.ts';
import type { StackSettings } from '../../model/definition.ts';
import { knownPart } from '../../model/definition.ts';
import { digestsOf, only, unconcealed, without } from '../../model/differences.ts';
import type { Comparison } from '../../model/drift.ts';
import { driftFrom } from '../../model/drift.ts';
import { choose, identityOf } from '../../model/drift-policy.ts';
import type { Properties } from '../../model/json.ts';
import { sortedSet } from '../../model/json.ts';
import { settingsInForce } from '../../model/limits.ts';
import { liveValues } from '../../model/live-values.ts';
import type { Observation } from '../../model/observation.ts';
import type { HealBudget, Pause, StackRecord } from '../../model/records.ts';
import type { Observed, ResourceRecord } from '../../model/resource-record.ts';
import { secretsOf } from '../../model/resource-record.ts';
import type { Concealer } from '../../model/secrets.ts';
import type { Driver, Reader, Siblings } from '../engine.ts';
import { baselineOf, showsAnother } from './baseline.ts';
import { concealerFor, desiredOf, secretsShown } from './declared.ts';
import { driverFor } from './driver.ts';
import { observe } from './observe.ts';
import { physicalOf } from './physical-index.ts';

/** What is read only once there is a difference, so that a resource at rest costs nothing more. */
export interface Context extends Siblings {
  stack: StackRecord;
  pause?: Pause;
  budget: HealBudget;
}

/** One read of a recorded resource, with all that it takes to compare it. */
export interface Reading {
  driver: Driver;
  /** `desired` holds only what is known. */
  subject: Subject;
  /** What is declared, with its secrets and its unknown values. */
  declared: Properties;
  observation: Observation;
  /** When it was asked for. Left out for one of a bulk read, which can be minutes old. */
  readAt?: number;
  baseline?: Baseline;
  /** This read has moved it, so the ledger has another. */
  isBaselineMoved?: true;
  concealer: Concealer;
  context?: Context;
}

/** How a reading differs from what was last applied. Secrets are concealed, and what the stack ignores is left out. */
export interface Diffed extends Comparison {
  /** Live state as the ledger may hold it. */
  seen?: Properties;
  /** The live values behind some of `changes`, with their secrets. */
  liveValues(changes: Change[]): Properties;
}

/** For the first comparison, which finds out whether the stack's own rules need to be read at all. */
const NO_RULES = { default: 'heal', rules: [], limits: { resource: 0, stack: 0 } } satisfies StackSettings['drift'];

/** Reads a recorded resource, unless the caller has. */
export async function readRecord(reader: Reader, record: ResourceRecord, known?: Observation): Promise<Reading> {
  const driver = await driverFor(reader, record);
  const declared = await desiredOf(reader.vault, record.declared);
  const subject = { id: record.id ?? '', desired: knownPart(declared).desired, whole: settingsOf(driver.rules) };
  const readAt = known ? undefined : reader.clock.now();
  const observation = known ?? (await observe(driver.provider, driver.aws, subject));
  const shown = observation.kind === 'present' ? secretsShown(driver.rules, declared, observation.live) : [];
  const concealer = await concealerFor(reader.vault, sortedSet([...secretsOf(record), ...shown]));
  const baseline = await baselineOf(reader.vault, record.observed);
  const reading = { driver, subject, declared, observation, readAt, baseline, concealer };
  const movesBaseline =
    observation.kind === 'present' &&
    (isIncomplete(driver.rules, declared, baseline) ||
      hasNewKeys(driver.rules, baseline?.properties ?? {}, observation.live) ||
      hasLostAttachments(driver.rules, baseline?.properties ?? {}, observation.live));
  const isSettled = !isUnfinished(record) && !movesBaseline;
  const isAtRest = isSettled && compare(reader, record, reading).changes.length === 0;
  return isAtRest ? reading : inContext(reader, record, reading, await contextOf(reader, record));
}

export async function inContext(
  { vault }: Reader,
  record: ResourceRecord,
  reading: Reading,
  context: Context | undefined,
): Promise<Reading> {
  const secret = sortedSet([...secretsOf(record), ...reading.concealer.secret, ...(context?.secret ?? [])]);
  return { ...reading, context, concealer: await concealerFor(vault, secret) };
}

/** A rollout has begun with it, and has not brought it to its bundle. */
export const isUnfinished = ({ operation: { step } }: ResourceRecord): boolean =>
  step !== undefined && step.stage !== 'done';

type Named = Pick<ResourceRecord, 'type' | 'id'> & { observed?: Pick<Observed, 'incarnation'> };

/** What else than its id the parts on a resource can call it. */
export function claimedAs({ type, id, observed }: Named): ResourceRef[] {
  const other = id && providerOf(type)?.namedByIncarnation && observed?.incarnation;
  return typeof other === 'string' && other ? [{ type, id: other }] : [];
}

/** Call it after the live read, not before: a sibling records its claim first, so whatever that read showed is covered. */
export async function contextOf(
  reader: Reader,
  record: Named & Pick<ResourceRecord, 'stack' | 'scope'>,
): Promise<Context | undefined> {
  const { stack: name, scope, type, id } = record;
  const { stack, pause, budget, isLinked } = await reader.ledger.stackAndPause(
    name,
    id && physicalOf(scope, { type, id }),
  );
  const refs = [...(id && isLinked ? [{ type, id }] : []), ...claimedAs(record)];
  const found = await Promise.all(refs.map((ref) => reader.checks.siblings(reader, scope, ref)));
  const siblings: Siblings = {
    claims: found.flatMap(({ claims }) => claims),
    secret: found.flatMap(({ secret }) => secret),
    loose: found.flatMap(({ loose }) => loose),
  };
  return stack && { ...siblings, pause, budget, stack: { ...stack, settings: settingsInForce(stack, reader.limits) } };
}

export function compare(reader: Reader, record: ResourceRecord, reading: Reading): Diffed {
  const { driver, subject, declared, observation, concealer, context } = reading;
  const { provider, rules } = driver;
  if (observation.kind === 'unknown') return { changes: [], keep: [], liveValues: () => ({}) };
  const [policy, claims] = [context?.stack.settings.drift ?? NO_RULES, context?.claims ?? []];
  const live = observation.kind === 'present' ? observation.live : undefined;
  const resource = identityOf(record, rules, subject.desired);
  const baseline = live && showsAnother(reader, driver, record.observed, live) ? undefined : reading.baseline;
  const comparison = driftFrom({ rules, policy, resource, desired: declared, live, claims, baseline });
  if (!live) return { ...comparison, liveValues: () => ({}) };

  const concealed = comparison.changes.map((change) => concealer.change(change));
  // Without what siblings declare, which can hold their secrets, and is not this resource's to keep.
  const sides = { desired: subject.desired, live: withoutClaims(rules, { desired: subject.desired, live }, claims) };
  const among = (sift: typeof only, some: Change[]): Change[] =>
    comparison.changes.flatMap((change, at) => {
      const whole = concealed[at] as Change;
      const parts = change.perhapsDeclared ? [] : sift([whole], some.flatMap(digestsOf));
      return parts.map((part) => unconcealed(change, whole, part));
    });
  const isIgnored = ({ path }: Change): boolean =>
    concealed.length === 0 && choose(policy, resource, path).action === 'ignore';
  const another = reader.checks.successor(provider, record.observed, live).filter((change) => !isIgnored(change));
  return {
    ...comparison,
    changes: [...another, ...concealed],
    seen: concealer.properties(sides.live),
    liveValues: (some) => liveValues(rules, sides, among(only, some), among(without, some)),
  };
}
