import { withSettingAt } from '../../model/baseline.ts';
import { type Change, propertyOf } from '../../model/change.ts';
import { digestsOf, isSamePath, without } from '../../model/differences.ts';
import { placeOf } from '../../model/equivalence.ts';
import { type Hold, leavingUndecided } from '../../model/holds.ts';
import { acceptancesOf } from '../../model/in-force.ts';
import type { Json, Properties } from '../../model/json.ts';
import { digestOf, orNone, own, sortedSet, stableText, withValueAt } from '../../model/json.ts';
import { overlaid } from '../../model/live-values.ts';
import { timeOf } from '../../model/records.ts';
import type { Acceptance, Drift, ResourceRecord, StoredBaseline } from '../../model/resource-record.ts';
import { endAlert } from '../alerts.ts';
import type { Engine } from '../engine.ts';
import { baselineOf, movedBaseline, toStore } from '../resource/baseline.ts';
import { concealerFor, declare, desiredOf } from '../resource/declared.ts';
import { driverFor } from '../resource/driver.ts';
import type { RecordWriter } from '../resource/lease.ts';
import { bothIndexes, indexFor } from '../resource/physical-index.ts';
import type { Assessment } from './decide.ts';
import { statusOf } from './record.ts';

// An accepted value takes the declared one's place in the record, so that it is what heals restore. Beside it stands a
// digest of what the bundle said, by which a rollout can tell whether the bundle has changed that property since.

/** Makes the live values that were accepted the desired ones, or for undeclared settings their baseline. */
export async function accept(engine: Engine, writer: RecordWriter, assessment: Assessment): Promise<void> {
  const { driver, subject, response, alert, concealer } = assessment;
  const { declared: before, observed, drift, operation } = writer.record;
  const { accepted: taken = [] } = response;
  const another = taken.find((change) => propertyOf(change) === driver.provider.incarnation);
  const values = assessment.liveValues(taken.filter(({ undeclared }) => !undeclared));
  const desired = overlaid(assessment.declared, values);
  const secret = sortedSet([...before.secret, ...concealer.secret.filter((name) => name in values)]);
  const declaration = await declare(engine.vault, desired, secret, before);
  const bundleSaid = (await concealerFor(engine.vault, secret)).properties(assessment.declared);
  const digests = Object.keys(values).map((name) => [name, digestOf(bundleSaid[name])]);
  const unaccepted = response.rulings.filter(
    ({ change, action }) => action !== 'ignore' && leftOf([change], taken).length > 0,
  );
  const baseline = await acceptedBaseline(engine, writer.record, assessment, {
    desired,
    isAnother: another !== undefined,
  });
  const accepted: Partial<ResourceRecord> = {
    // Whoever waits for the alert to end reads the record next, so it must not still say that it waits.
    ...statusOf(writer.record, { changes: unaccepted.map(({ change }) => change), rulings: unaccepted }),
    declared: { ...before, ...declaration, accepted: { ...Object.fromEntries(digests), ...before.accepted } },
    observed: { ...observed, ...(another && { incarnation: another.actual, predecessor: undefined }), baseline },
    drift: withoutAccepted(drift, taken),
    // A heal that was held up has nothing left to write.
    operation: operation.lastWrite?.stage === 'confirmed' ? operation : { ...operation, lastWrite: undefined },
    index: bothIndexes(
      indexFor(driver, { id: subject.id, desired }, secret),
      operation.inDoubt ? writer.record.index : [],
    ),
    holds: leavingUndecided(writer.record.holds, alert, engine.clock.now()),
    acceptances: await acceptancesAfter(engine, writer.record, assessment, Object.keys(values), baseline),
  };
  await writer.save(accepted, (transaction) => endAlert(transaction, alert, 'accepted'));
}

const leftOf = (changes: Change[], accepted: Change[]): Change[] => without(changes, accepted.flatMap(digestsOf));

function withoutAccepted(drift: Drift, accepted: Change[]): Drift {
  const left = drift.changes.map((change) => leftOf([change], accepted)[0]);
  return {
    ...drift,
    changes: left.filter((change) => change !== undefined),
    rulings: orNone((drift.rulings ?? []).filter((_, at) => left[at])),
    alert: undefined,
  };
}

/** Another resource that is accepted under the name starts a baseline of its own. */
async function acceptedBaseline(
  { vault }: Engine,
  { observed }: ResourceRecord,
  { driver, observation, baseline, context, concealer, changes, response, liveValues }: Assessment,
  { desired, isAnother }: { desired: Properties; isAnother: boolean },
): Promise<StoredBaseline | undefined> {
  if (observation.kind !== 'present') return observed.baseline;
  const { accepted = [] } = response;
  const left = leftOf(changes, accepted);
  const edited = accepted.filter(({ undeclared }) => !undeclared).map(propertyOf);
  const taken = accepted.filter(({ undeclared }) => undeclared);
  // The baseline takes a list as it is read, so one that is accepted in part is read without its other differences.
  const inPart = taken.some((change) => left.some((other) => isSamePath(change, other)));
  const live = inPart ? overlaid(observation.live, liveValues(taken)) : observation.live;
  const seen = { driver, desired, live, claims: context?.claims ?? [] };
  // Accepting a declared value has written nothing, so whatever else has left the baseline stays drift.
  const move = { drift: left, open: left, unwritten: left, taken, edited };
  return toStore(vault, observed, movedBaseline(seen, isAnother ? undefined : baseline, move), concealer.secret);
}

/** A value that is accepted twice goes back to what it was before the first time. */
async function acceptancesAfter(
  { vault, clock }: Engine,
  record: ResourceRecord,
  { declared, baseline, concealer, response, alert }: Assessment,
  properties: string[],
  moved: StoredBaseline | undefined,
): Promise<Acceptance[] | undefined> {
  const earlier = acceptancesOf(record);
  const settings = response.accepted?.filter(({ undeclared }) => undeclared) ?? [];
  const latest: Acceptance[] = [
    ...properties.map((name) => ({ path: [name], at: timeOf(clock.now()) })),
    ...settings.map(({ path, undeclared }) => ({ path, undeclared, at: own(moved?.movedAt, path.join('.')) })),
  ];
  const nameOf = ({ path, undeclared }: Acceptance): string => stableText([path, undeclared]);
  const all = new Map(earlier.map((one) => [nameOf(one), one]));
  for (const one of latest) {
    const [name = ''] = one.path;
    const value: Json = own(one.undeclared ? baseline?.properties : declared, name) ?? null;
    const secret = concealer.secret.filter((other) => other === name);
    const { before } = all.get(nameOf(one)) ?? { before: await declare(vault, { [name]: value }, secret, undefined) };
    all.set(nameOf(one), { ...one, by: alert?.decision?.by, before });
  }
  return orNone([...all.values()]);
}

export const hasReleased = ({ acceptances }: ResourceRecord): boolean =>
  acceptances?.some(({ releasedBy }) => releasedBy) ?? false;

/**
 * Puts back on record what the released values have taken the place of. It writes nothing to the resource, and leaves a hold
 * that has ended, so that the difference is asked about.
 */
export async function dropReleased(engine: Engine, writer: RecordWriter): Promise<void> {
  const { vault, clock } = engine;
  const { record } = writer;
  const driver = await driverFor(engine, record);
  const all = acceptancesOf(record);
  const released = all.filter(({ releasedBy }) => releasedBy);
  let [desired, baseline] = [await desiredOf(vault, record.declared), await baselineOf(vault, record.observed)];
  let { accepted = {} } = record.declared;
  for (const { path, undeclared, before } of released) {
    const [name = '', ...inside] = path;
    const values = before ? await desiredOf(vault, before) : {};
    if (!undeclared) {
      desired = overlaid(desired, values);
      accepted = Object.fromEntries(Object.entries(accepted).filter(([other]) => other !== name));
    } else if (baseline) {
      const { properties, movedAt } = baseline;
      const value = withSettingAt(
        placeOf(driver.rules, name),
        own(properties, name),
        values[name] ?? undefined,
        inside,
      );
      const others = Object.entries(movedAt ?? {}).filter(([other]) => other !== path.join('.'));
      baseline = {
        ...baseline,
        properties: withValueAt(properties, [name], value),
        movedAt: Object.fromEntries(others),
      };
    }
  }
  const { declared, observed, operation, id = '' } = record;
  const secret = [...(observed.baseline?.secret ?? []), ...released.flatMap(({ before }) => before?.secret ?? [])];
  const now = timeOf(clock.now());
  const ended = released.map(({ path, releasedBy = '' }): Hold => {
    return {
      kind: 'accepted',
      covers: [{ path: path.join('.') }],
      by: releasedBy,
      since: now,
      until: now,
      told: 'ended',
    };
  });
  await writer.save({
    declared: {
      ...declared,
      ...(await declare(vault, desired, declared.secret, declared)),
      accepted: Object.keys(accepted).length > 0 ? accepted : undefined,
    },
    observed: { ...observed, baseline: baseline && (await toStore(vault, observed, baseline, secret)) },
    index: bothIndexes(indexFor(driver, { id, desired }, declared.secret), operation.inDoubt ? record.index : []),
    holds: orNone([...(record.holds ?? []), ...ended]),
    acceptances: orNone(all.filter((one) => !released.includes(one))),
  });
}
