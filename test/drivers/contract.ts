import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import type { Aws } from '../../lib/aws/session.ts';
import { TYPES_WITH_ARNS } from '../../lib/catalog/arns.ts';
import { touchedBy } from '../../lib/drivers/events.ts';
import { firstClassProvider, rulesOf } from '../../lib/drivers/index.ts';
import { matchesOf } from '../../lib/drivers/matching.ts';
import { EVERYTHING, type Link, type Provider } from '../../lib/drivers/shared/provider.ts';
import { observe, observeMany } from '../../lib/engine/resource/observe.ts';
import { affectedResources, compare } from '../../lib/index.ts';
import type { ResourceRef } from '../../lib/model/address.ts';
import { type Baseline, settingOf } from '../../lib/model/baseline.ts';
import type { TrailEvent } from '../../lib/model/cloudtrail.ts';
import { UserError } from '../../lib/model/errors.ts';
import { type Properties, valueAt } from '../../lib/model/json.ts';
import { updateFor } from '../../lib/model/update.ts';
import { isPart } from '../../scripts/type-reference/identity.ts';
import { as, awsAs, controls, endpoint, ONLY_READING, uniqueName } from '../support/aws.ts';
import { aRecord } from '../support/records.ts';
import { type Stub, startStub } from '../support/stub.ts';
import { converge } from './converge.ts';
import { gapsIn, mutableSettings } from './coverage.ts';
import {
  baselineFrom,
  expectFound,
  foundBetween,
  isSameWrite,
  isWatchedUndeclared,
  propertiesOf,
  without,
} from './undeclared.ts';

/** SDK client settings for the person who changes things by hand. */
export type Hand = ReturnType<typeof as>;

export interface HandChange {
  /** The top-level properties that the change makes differ. */
  differs: string | string[];
  how?: string;
  change(hand: Hand, id: string, desired: Properties): Promise<unknown>;
  /** Undoing it loses data or is irreversible, so a heal must ask first. */
  asks?: true;
  /** The emulator lacks the call. */
  stubbed?: true;
  /** The example leaves these properties out, so only the baseline shows the change. */
  undeclared?: true;
  /** The template's own names for what it changes, where a read shows that under `differs`. */
  sets?: string[];
  /** Only a new resource would undo it. It stays, so it comes last in its example. */
  replaces?: true;
  /** Why no event here tells of all of it. */
  noEvent?: string;
  /** The undeclared properties that change along with it. */
  also?: string[];
  /** What is found in place of `differs` when the template leaves those out, where a read then spells it otherwise. */
  foundAs?: string[];
  /** Why its baseline cannot be written back, as Setpoint's error says it. */
  refused?: RegExp;
}

/** For an undeclared setting that Setpoint finds, and leaves to a person. */
export const ONLY_COMPARED = { undeclared: true, asks: true, refused: /cannot change/ } as const;

export interface Example {
  title?: string;
  /** Sets up what the resource needs, and returns its declared properties. */
  desired(hand: Hand): Properties | Promise<Properties>;
  /** For a type that is only guarded: makes the resource, and returns its id. */
  createByHand?(hand: Hand, desired: Properties): Promise<string>;
  changes: HandChange[];
  /** Takes away what those changes have left, where that would keep the resource from being deleted. */
  tidy?(hand: Hand, id: string): Promise<unknown>;
}

export interface Contract {
  examples: Example[];
  /** Properties that count as mutable although no call changes them, each with the reason. */
  unchangeable?: Record<string, string>;
  /** Properties that can be changed by hand, but whose change is no drift of this resource, each with the reason. */
  unwatched?: Record<string, string>;
  /** Properties that are not tried undeclared although the schema does not require them, each with the reason. */
  alwaysDeclared?: Record<string, string>;
  /** Attributes that the type has in its schema, but that a read does not give, each with the reason. */
  noAttribute?: Record<string, string>;
  /** Its own writes whose events do not name it, each with the reason. */
  unheard?: Record<string, string>;
  /** For a type whose deleted resources keep their names for a while. */
  freeName?(hand: Hand, id: string): Promise<unknown>;
  stub?: Stub;
}

/** What every provider must do, tried through the real SDK and the engine's own read and write path. */
export function providerContract(provider: Provider, contract: Contract) {
  const changed = contract.examples.flatMap((example) => example.changes.flatMap((change) => change.differs));

  describe(provider.type, () => {
    it('has a hand change for each mutable, readable setting, or says why not', () => {
      // The simulation's providers stand for a few of a type's properties.
      const isReal = provider === firstClassProvider(provider.type);
      const settings = mutableSettings(provider).filter((name) => isReal || name in provider.properties);
      expect(gapsIn(provider, contract, settings)).toEqual([]);
    });

    it('owns up to what it changes only through a stub', () => {
      const all = contract.examples.flatMap((example) => example.changes);
      const real = all.flatMap(({ differs, stubbed }) => (stubbed ? [] : differs));
      const unlisted = changed.filter((name) => !real.includes(name) && !provider.stubbed?.includes(name));
      expect(unlisted).toEqual([]);
    });

    for (const example of contract.examples) {
      describe(example.title ?? 'as declared', () => runExample(provider, contract, example));
    }
  });
}

function runExample(provider: Provider, contract: Contract, example: Example) {
  const { stub, freeName, noAttribute = {}, alwaysDeclared = {}, unheard = {} } = contract;
  const rules = rulesOf(provider);
  const setpoint = uniqueName('setpoint');
  const alice = uniqueName('alice');
  const token = uniqueName('token');
  let server: Awaited<ReturnType<typeof startStub>> | undefined;
  let aws: Aws;
  let reader: Aws;
  let hand: Hand;
  let desired: Properties;
  let id: string;
  let first: Properties;
  const accepted: string[] = [];

  const subjectFor = (declared = desired) => ({ id, desired: declared, whole: true });
  const look = (declared = desired) => observe(provider, reader, subjectFor(declared));
  const writes = () => controls().calls({ caller: setpoint, write: true });
  async function read(declared = desired) {
    const seen = await look(declared);
    if (seen.kind !== 'present') throw new Error(`expected it to be present: ${JSON.stringify(seen)}`);
    return seen.live;
  }

  const heal = (declared: Properties, live: Properties, baseline?: Baseline) =>
    converge(provider, aws, { subject: subjectFor(declared), live, baseline });

  const identityIn = (live: Properties) => [provider.incarnation, provider.createdAt].map((name) => name && live[name]);

  const keyOf = (ref: ResourceRef) => `${ref.type} ${firstClassProvider(ref.type)?.indexKey?.(ref.id) ?? ref.id}`;
  /** The resource itself and its links, as far as the event names them. */
  function reachedBy(event: unknown, declared = desired): Link[] {
    const named = affectedResources(event).map(keyOf);
    const watched = [{ type: provider.type, id }, ...(provider.links?.({ id, desired: declared }) ?? [])];
    return watched.filter((ref) => named.includes(keyOf(ref)));
  }

  /** Whether the engine would look at the resource, and put the change down to this event. */
  const tellsOf = (event: TrailEvent, property: string, declared: Properties) =>
    reachedBy(event, declared).some(({ type, claim, id: linked }) => {
      const touched = touchedBy(event, type);
      const isOwn = type === provider.type && linked === id;
      return (
        touched === EVERYTHING || (isOwn ? touched.includes(property) : !claim || touched.includes(claim.property))
      );
    });

  beforeAll(async () => {
    server = stub && (await startStub(stub));
    const via = { endpoint: server?.endpoint ?? endpoint() };
    aws = awsAs(setpoint, via);
    reader = awsAs(`${setpoint}${ONLY_READING}`, via);
    hand = { ...as(alice), ...via };
    desired = await example.desired(hand);
  });
  afterAll(() => server?.close());

  it('is created in sync, and can then be found', async () => {
    expect(await provider.find(reader, desired, token)).toBeUndefined();
    id = await (example.createByHand?.(hand, desired) ?? (provider.create?.(aws, desired, token) as Promise<string>));
    await converge(provider, aws, { subject: { id, desired } });
    first = await read();
    expect(compare(provider, desired, first).changes).toEqual([]);
    if (provider.create) expect(await provider.find(aws, desired, token)).toBe(id);
  });

  it('answers GetAtt for its attributes', async () => {
    const live = await read();
    const lacking = rules.schema.attributes.filter((name) => valueAt(live, name.split('.')) === undefined);
    expect(lacking.filter((name) => !(name in noAttribute))).toEqual([]);
  });

  it('is known by the name and the ARN that AWS gives it, with no read on record', () => {
    const { partition, account, region } = aws;
    const record = aRecord({ type: provider.type, id, scope: { partition, account, region } });
    const noun = provider.type.split('::').at(-1);
    const arns = TYPES_WITH_ARNS.has(provider.type) ? [first.Arn, first[`${noun}Arn`], first[`${noun}ARN`]] : [];
    const declared = { ...record.declared, properties: desired };
    for (const text of [...arns, provider.name && first[provider.name.property]].filter(Boolean))
      expect(matchesOf(String(text), [{ ...record, declared }]), `${text} for ${id}`).toMatchObject([{ fit: 'exact' }]);
  });

  it('writes nothing when it is in sync', async () => {
    const before = await writes();
    await heal(desired, await read(), baselineFrom(provider, desired, first));
    expect(await writes()).toEqual(before);
  });

  if (provider.listing) {
    it('is listed', async ({ skip }) => {
      skip(aws.clientFor !== undefined, 'the simulated cloud has no listings');
      const listed = (await provider.listing?.list(aws)) ?? [];
      expect(listed.map((entry) => keyOf({ ...provider, id: entry.id }))).toContain(keyOf({ ...provider, id }));
    });
  }

  if (provider.readMany) {
    it('reads the same in bulk', async () => {
      const subject = { ...subjectFor(), baseline: baselineFrom(provider, desired, first).properties };
      expect((await provider.readMany?.(reader, [subject]))?.get(id)).toEqual(await read());
    });
  }

  /** Makes the change, and returns a check that its events tell of these properties. */
  async function make({ change, stubbed, noEvent }: HandChange) {
    const before = (await controls().events({ caller: alice })).length;
    await change(hand, id, desired);
    const events = (await controls().events({ caller: alice })).slice(before);
    return (properties: string[], declared: Properties) => {
      const untold = properties.filter((property) => !events.some((event) => tellsOf(event, property, declared)));
      // A call that a stub answers leaves no event.
      if (noEvent) expect.soft(untold, 'its reason is out of date').not.toEqual([]);
      else if (!stubbed) expect.soft(untold, events.map((event) => event.eventName).join()).toEqual([]);
    };
  }

  /** A heal-only install has to be able to make the calls of a heal. */
  async function asHealOnly({ differs }: HandChange, healing: () => Promise<unknown>) {
    const earlier = (await writes()).length;
    await healing();
    const made = (await writes()).slice(earlier).map(({ operation }) => operation);
    const withheld = provider.actions.lifecycle?.filter((action) => made.includes(action.split(':')[1] ?? ''));
    if (!provider.lifecycleProperties?.includes(String(differs))) expect(withheld ?? []).toEqual([]);
  }

  /** Returns whether it could. */
  async function writeBack(tried: HandChange, bare: Properties, live: Properties, baseline: Baseline) {
    const writing = asHealOnly(tried, () => heal(bare, live, baseline));
    if (!tried.refused) return writing.then(() => true);
    await expect(writing).rejects.toThrow(UserError);
    await expect(writing).rejects.toThrow(tried.refused);
    return false;
  }

  /** Where a hand change has unset a setting and the heal has set it, that is also a change from a baseline without it. */
  async function unsetAgain(bare: Properties, unset: Properties, names: string[]) {
    const live = await read(bare);
    const { baseline, wasQuiet, found } = foundBetween(provider, bare, [unset, live]);
    expect(found, 'found once it is set').toEqual(expect.arrayContaining(names));
    if (!wasQuiet) return;
    await heal(bare, live, baseline).catch((error) => {
      if (!(error instanceof UserError)) throw error;
      expect(error.message).toMatch(new RegExp(names.join('|')));
    });
    await heal(desired, await read());
  }

  async function tryDeclared(tried: HandChange) {
    const names = [tried.differs].flat();
    const leftOut = names.filter((name) => isWatchedUndeclared(provider, name) && !(name in alwaysDeclared));
    const bare = without(desired, leftOut);
    const before = leftOut.length > 0 ? await read(bare) : undefined;
    const expectTold = await make(tried);
    let live = await read();
    const { action, changes } = compare(provider, desired, live);
    expect(propertiesOf(changes)).toEqual([...names].sort());
    expect(action).toBe(tried.replaces ? 'replace' : 'update');
    expect(changes.some(({ harm }) => harm)).toBe(tried.asks ?? false);
    expectTold(names, desired);

    const found = [...(tried.foundAs ?? names), ...(tried.also ?? [])];
    const after = before && (await read(bare));
    if (before && after) {
      const { baseline, wasQuiet } = expectFound(provider, bare, [before, after], found);
      expectTold(tried.foundAs ?? leftOut, bare);
      if (tried.replaces) return void accepted.push(...names);
      const back = updateFor(rules, { desired: bare, live: after }, { baseline });
      const needsOwnWrite = wasQuiet && !isSameWrite(back, updateFor(rules, { desired, live }));
      if (needsOwnWrite && (await writeBack(tried, bare, after, baseline))) {
        expect(compare(provider, desired, await read()).changes, 'after its baseline is written').toEqual([]);
        await make(tried);
        live = await read();
      }
    }

    await asHealOnly(tried, () => heal(desired, live));
    expect(compare(provider, desired, await read()).changes).toEqual([]);

    if (tried.also) await heal(desired, await read(), baselineFrom(provider, desired, first));

    const isUnset = (name: string) =>
      before && after && settingOf(rules, before, name) !== undefined && settingOf(rules, after, name) === undefined;
    if (after && leftOut.some(isUnset)) await unsetAgain(bare, after, leftOut.filter(isUnset));
  }

  async function tryUndeclared(tried: HandChange) {
    const names = [tried.differs].flat();
    const before = await read();
    const expectTold = await make(tried);
    const live = await read();
    const { baseline } = expectFound(provider, desired, [before, live], [...names, ...(tried.also ?? [])]);
    const { action, changes } = compare(provider, desired, live, { baseline });
    expect(changes.filter(({ undeclared, path }) => !undeclared && !rules.properties[path[0]]?.guarded)).toEqual([]);
    expect(action).toBe(tried.replaces ? 'replace' : 'update');
    expect(changes.some(({ harm }) => harm)).toBe(tried.asks ?? false);
    expectTold(names, desired);
    // What cannot be written back is accepted.
    if (tried.replaces || !(await writeBack(tried, desired, live, baseline))) accepted.push(...propertiesOf(changes));
  }

  for (const tried of example.changes) {
    const { differs, how, stubbed, undeclared } = tried;
    const title = `${[differs].flat().join(' and ')}${how ? `, ${how}` : ''}${stubbed ? ' (stubbed)' : ''}`;
    if (undeclared) it(`finds a change to the undeclared ${title}`, () => tryUndeclared(tried));
    else it(`finds and heals a change to ${title}`, () => tryDeclared(tried));
  }

  it('is back at its first baseline, after all those changes', async () => {
    const { changes } = compare(provider, desired, await read(), { baseline: baselineFrom(provider, desired, first) });
    expect(changes.filter(({ path }) => !accepted.includes(path[0] as string))).toEqual([]);
  });

  if (provider.incarnation || provider.createdAt) {
    it('is still the one that was created, after all those changes', async () => {
      const [incarnation, createdAt] = identityIn(first);
      if (provider.incarnation) expect(incarnation).toBeTruthy();
      if (provider.createdAt) expect(new Date(createdAt as string).toISOString()).toBe(createdAt);
      // Some services count in seconds, and a time that follows the clock must get the chance to show it.
      await sleep(Math.max(0, Date.parse(createdAt as string) + 1100 - Date.now()));
      expect(identityIn(await read())).toEqual([incarnation, createdAt]);
    });
  }

  it.each(['throttle', 'deny'] as const)('is unknown, and is not written to, when AWS says %s', async (kind) => {
    const before = await writes();
    const fault = await controls().addFault({ kind, caller: setpoint });
    // The SDK waits for a random share of its back-off before each retry.
    const random = vi.spyOn(Math, 'random').mockReturnValue(0);
    try {
      const seen = await observeMany(provider, aws, Array(provider.readMany ? 5 : 1).fill({ id, desired }));
      expect(seen[0]).toMatchObject({ kind: 'unknown', reason: expect.stringMatching(/^\w+ \w+ failed/) });
      expect(seen[0]?.kind === 'unknown' && seen[0].denied).toBe(kind === 'deny' || undefined);
    } finally {
      random.mockRestore();
      await fault();
    }
    expect(await writes()).toEqual(before);
  });

  if (provider.delete) {
    it('is missing once deleted, and deleting it again succeeds', async () => {
      await example.tidy?.(hand, id);
      await provider.delete?.(aws, { id, desired });
      const seen = await look();
      // A key or a secret lingers until its waiting period ends.
      expect(seen.kind === 'present' && seen.live.PendingDeletion ? { kind: 'absent' } : seen).toEqual({
        kind: 'absent',
      });
      await provider.delete?.(aws, { id, desired });
    });
  }

  it('hears of each of its writes through a CloudTrail event', async () => {
    const events = (await controls().events({ caller: setpoint })).filter((event) => !event.errorCode);
    const missed = events.filter((event) => reachedBy(event).length === 0 && !unheard[event.eventName]);
    expect(events.length > 0).toBe(provider.actions.write.length > 0 || provider.create !== undefined);
    expect(missed.map((event) => event.eventName)).toEqual([]);
  });

  if (provider.create && !isPart(provider)) {
    it('is told from a later one of the same declaration, unless the reference says otherwise', async () => {
      await freeName?.(hand, id);
      const later = { id: (await provider.create?.(aws, desired, uniqueName('token'))) as string, desired };
      const live = await converge(provider, aws, { subject: later }).then(() => provider.read(aws, later));
      const differs = provider.incarnation ? identityIn(live ?? first)[0] !== identityIn(first)[0] : later.id !== id;
      expect(differs).toBe(!provider.knownByName);
      await provider.delete?.(aws, later);
    });
  }
}
