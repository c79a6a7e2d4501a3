import type { Change } from '../../model/change.ts';
import { diff } from '../../model/diff.ts';
import { only, unconcealed } from '../../model/differences.ts';
import { inDoubtAfter } from '../../model/in-doubt.ts';
import type { Properties } from '../../model/json.ts';
import { asList, orNone, sortedSet, stableText } from '../../model/json.ts';
import type { Permit } from '../../model/permit.ts';
import { isWithin } from '../../model/permit.ts';
import type { Declaration, IndexEntry } from '../../model/resource-record.ts';
import { secretsOf } from '../../model/resource-record.ts';
import type { Driver, Engine } from '../engine.ts';
import type { Convergence } from './converge.ts';
import { converge } from './converge.ts';
import { concealerFor, declare, desiredOf, isSameDeclaration } from './declared.ts';
import { hostsOf, isPart, onlyOn, reachedBy } from './hosts.ts';
import { readOrThrow } from './observe.ts';
import { placesToSpare, requireHosts, saveReserving } from './ownership.ts';
import { bothIndexes, indexFor } from './physical-index.ts';
import { namesOf, placeOfClaim, placeTaken, takenPlaces } from './places.ts';
import type { Passage, UpdateRequest, Written } from './request.ts';
import { Moved } from './request.ts';
import { attemptAt, requireKnownSpellings } from './spellings.ts';

/** A resource that has just been created is brought to all that is declared, short of taking away what a service has added. */
export const WHILE_NEW: Permit = {
  changes: [],
  isApproved: true,
  isNew: true,
  allows: ({ harm, extra }) => !(harm && extra?.length),
};

/** The gate's update. It writes what the permit allows, and leaves the rest. */
export async function update(given: Passage, request: UpdateRequest): Promise<Written> {
  const { engine, writer, driver } = given;
  const { permit, declared, written, baseline } = request;
  const passage = await withoutOthersPlaces(given, request);
  const { subject, live, context } = passage;
  if (!live) throw new Moved('it has been deleted');
  const keep = [...request.keep, ...(writer.record.drift.garbled ?? []).map((property) => [property])];
  const options = { previous: subject.previous, claims: context.claims, keep, baseline, readableOnly: written };
  const changesWith = (spared?: Change[]): Change[] =>
    diff(driver.rules, { desired: subject.desired, live }, { ...options, spared }).changes;
  const conceal = await concealing(passage, declared);
  const whole = changesWith();
  const spared = whole.flatMap((change) => {
    const concealed = conceal(change);
    return only([concealed], request.spared ?? []).map((part) => unconcealed(change, concealed, part));
  });
  const changes = spared.length > 0 ? changesWith(spared) : whole;

  requireKnownSpellings(attemptAt(passage, request), changes);
  const takenOver = requireSameIncarnation(passage, permit);
  const allowed = requireAsShown(engine, permit, [...takenOver, ...changes.map(conceal)], live);
  if (allowed.length === 0) return { live };
  const hosts = await requireHosts(engine, writer.record, driver, reachedBy(driver, subject, live), permit);
  // The read that showed a place to be free can have lagged, and been of an earlier host than the one that is recorded now.
  const isNewHost = Object.keys(hosts).some((physical) => !writer.record.observed.hosts?.[physical]);
  if (declared && isNewHost) await requireFreePlaces(given);
  const reservations = await engine.checks.reserve(engine, writer.record, newPlaces(passage, declared));

  await request.begin?.();
  if (takenOver.length > 0) {
    writer.note('observed', { incarnation: takenOver[0]?.actual, predecessor: undefined, baseline: undefined });
  }
  if (Object.keys(hosts).length > 0) writer.note('observed', { hosts: { ...writer.record.observed.hosts, ...hosts } });
  const wasInDoubt = writer.record.operation.inDoubt !== undefined;
  const index = declared ? await noteInDoubt(passage, declared, live) : writer.record.index;
  const intent = { index, ...(permit.rollout && ({ status: 'applying' } as const)) };
  if (writer.differs(intent) || reservations.size > 0) await saveReserving(engine, writer, intent, reservations);

  const work = {
    subject,
    live,
    claims: context.claims,
    keep,
    spared,
    baseline,
    written,
    forbidden: await forbidding(passage, driver, permit),
  };
  try {
    return {
      live: await converge(driver, work, (it) => passage.send.update(driver, subject.id, it)),
    };
  } catch (error) {
    if (!wasInDoubt && !passage.mayHaveWritten(error)) writer.note('operation', { inDoubt: undefined });
    throw error;
  }
}

async function requireFreePlaces({ engine, writer, driver, subject }: Passage): Promise<void> {
  const taken = await takenPlaces(engine, writer.record, driver, subject);
  if (taken.length > 0) throw placeTaken(taken);
}

/** Refuses a place that is taken, and has the update pass over those that it would leave but that are no longer its own. */
async function withoutOthersPlaces(passage: Passage, { permit, declared }: UpdateRequest): Promise<Passage> {
  const { driver, subject } = passage;
  if (!declared) return passage;
  await requireFreePlaces(passage);
  if (!subject.previous) return passage;
  const wanted = hostsOf(driver, subject).map(placeOfClaim);
  const before = { id: subject.id, desired: subject.previous };
  const spared = await placesToSpare(passage, permit, before, (host) => !wanted.includes(placeOfClaim(host)));
  if (spared.length === 0) return passage;
  const previous = onlyOn(driver, before, (host) => !spared.includes(placeOfClaim(host))) ?? subject.desired;
  if (!isPart(driver)) {
    // Its read lists every host that it is attached to, so those are kept as a sibling's would be.
    const members = Object.entries(subject.previous).flatMap(([property, value]) =>
      asList(value)
        .filter((member) => !asList(previous[property]).includes(member))
        .map((member) => ({ property, member })),
    );
    return { ...passage, context: { ...passage.context, claims: [...passage.context.claims, ...members] } };
  }
  const narrowed = { ...subject, previous };
  // A part that was nowhere else is on none of its hosts yet.
  const live = (await readOrThrow(driver, narrowed)) ?? (passage.live && withoutHosts(passage.live));
  return { ...passage, subject: narrowed, live };
}

const withoutHosts = (live: Properties): Properties =>
  Object.fromEntries(Object.entries(live).map(([name, value]) => [name, Array.isArray(value) ? [] : value]));

/** Returns the change that takes over another resource under its name, where an approval has shown that very one. */
function requireSameIncarnation({ engine, driver, recorded, live = {} }: Passage, permit: Permit): Change[] {
  const another = engine.checks.successor(driver.provider, recorded, live);
  const isShown = (change: Change): boolean => permit.changes.some((shown) => isWithin(change, shown));
  if (another.length > 0 && !(permit.isApproved && another.every(isShown))) {
    throw new Moved('another resource now has its name');
  }
  return another;
}

/** A step is all of its changes or none. A heal or an undo is those that were chosen, each just as it was then. */
function requireAsShown({ checks }: Engine, permit: Permit, changes: Change[], live: Properties): Change[] {
  const allowed = changes.filter((change) => !change.replaces && checks.isAllowed(permit, change, live));
  const isAsShown = permit.rollout
    ? allowed.length === changes.length
    : permit.changes.every(({ path }) => allowed.some((change) => stableText(change.path) === stableText(path)));
  if (!isAsShown) throw new Moved('it has changed since it was looked at');
  return allowed;
}

async function concealing(
  { engine, writer, context }: Passage,
  declared?: Declaration,
): Promise<(change: Change) => Change> {
  const secret = [...secretsOf(writer.record), ...context.secret, ...(declared?.secret ?? [])];
  const concealer = await concealerFor(engine.vault, secret);
  return (change) => concealer.change(change);
}

/** Each read-back is held to the permit too: it can show what someone else has done in the meantime. */
export async function forbidding(
  passage: Passage,
  { provider }: Driver,
  permit: Permit,
): Promise<Convergence['forbidden']> {
  const { engine, writer } = passage;
  const conceal = await concealing(passage);
  return (changes, live) => {
    if (engine.checks.successor(provider, writer.record.observed, live).length > 0) {
      throw new Moved('another resource now has its name');
    }
    return changes.filter((change) => !engine.checks.isAllowed(permit, conceal(change), live));
  };
}

function newPlaces({ driver, writer }: Passage, declared: Declaration | undefined): string[] {
  if (!declared || !isPart(driver)) return [];
  const held = namesOf(driver, writer.record.declared.properties);
  return namesOf(driver, declared.properties).filter((name) => !held.includes(name));
}

/** Notes what the update can leave behind, and that it may be secret. Returns the index with its claims. */
async function noteInDoubt(passage: Passage, declared: Declaration, live: Properties): Promise<IndexEntry[]> {
  const { engine, writer, driver, subject } = passage;
  const { record } = writer;
  const last = record.operation.inDoubt ?? record.declared;
  if (!isSameDeclaration(record.declared, declared) || record.operation.inDoubt) {
    const values = inDoubtAfter(driver.rules, await desiredOf(engine.vault, last), { desired: subject.desired, live });
    const secret = sortedSet([...last.secret, ...declared.secret]);
    writer.note('operation', { inDoubt: await declare(engine.vault, values, secret, record.operation.inDoubt) });
    writer.note('observed', { secret: orNone(secretsOf(writer.record)) });
  }
  return bothIndexes(record.index, indexFor(driver, subject, declared.secret));
}
