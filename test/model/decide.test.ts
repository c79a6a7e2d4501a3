import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { DELETED, decide } from '../../lib/model/decide.ts';
import { changeDigest } from '../../lib/model/differences.ts';
import { ago, arnOf, event, MINUTE, NOTE, policyOf, RUNS, SIZE, settingsOf, situation } from './drift-example.ts';

const ADDED = { path: ['Rules'], missing: [], extra: [{ Port: 22 }, { Port: 80 }] };
const REPLACING = { ...SIZE, replaces: true };

const guard = (rest = {}) => settingsOf(policyOf(), { mode: 'guard', ...rest });
const withDeployer = guard({ deployers: [arnOf('pipeline')] });
const addedThrough = (via) => [event('alice', 'Authorize', [22, 80], { via })];
const rulingOn = (facts) => decide(situation(facts))[0];

describe('under heal', () => {
  it.each([
    ['a plain change', {}],
    ['a deletion that loses no identity', { changes: [DELETED] }],
    ['what a person added in the console', { changes: [ADDED], events: addedThrough('signin.amazonaws.com') }],
    ['a value that a service changed', { events: [event('a', 'Set', [5], { via: 'ssm.amazonaws.com' })] }],
    ['a change by one who is no deployer', { settings: withDeployer, events: [event('alice', 'Set', [5])] }],
    ['a difference other than the declined one', { declined: [changeDigest({ ...SIZE, actual: 6 })] }],
  ])('%s is healed', (_, facts) => {
    expect(rulingOn(facts).action).toBe('heal');
  });

  it.each([
    ['first guarded', { inherited: [changeDigest(SIZE)] }],
    ['replacing the resource', { changes: [REPLACING] }],
    ['it loses data', { changes: [{ ...SIZE, harm: 'it loses data' }] }],
    ['a new table is empty', { changes: [DELETED], askBeforeRecreating: 'a new table is empty' }],
    ['a guarded resource was deleted', { changes: [DELETED], settings: guard() }],
    ['now has its name', { changes: [SIZE, { path: ['RoleId'], actual: 'new' }], incarnation: 'RoleId' }],
    ['may depend on it', { changes: [ADDED], events: addedThrough('cloudformation.amazonaws.com') }],
    ['snooze by alice has ended', { holds: [{ kind: 'snooze', by: 'alice', until: ago(MINUTE) }] }],
    ['whether a deployer made', { settings: withDeployer }],
  ])('Setpoint asks, saying "%s"', (why, facts) => {
    expect(rulingOn(facts)).toEqual({ change: expect.anything(), action: 'ask', why: expect.stringContaining(why) });
  });

  it.each([
    ['snoozed it', { holds: [{ kind: 'snooze', by: 'alice', until: ago(-MINUTE) }] }],
    ['not approved', { declined: [changeDigest(SIZE)] }],
    ['never replaced', { changes: [REPLACING], settings: guard() }],
    ['it is read-only', { unwritable: 'it is read-only' }],
  ])('Setpoint only reports, saying "%s"', (why, facts) => {
    expect(rulingOn(facts)).toMatchObject({ action: 'report', why: expect.stringContaining(why) });
  });
});

describe("a deployer's change", () => {
  const events = [event('pipeline', 'Set', [5])];

  it('puts the bundle behind, in guard mode only', () => {
    expect(rulingOn({ settings: withDeployer, events })).toMatchObject({ action: 'ask', behind: true });
    expect(rulingOn({ settings: { ...withDeployer, mode: 'manage' }, events }).action).toBe('heal');
  });

  it('keeps that property out of heals, and no other', () => {
    const later = [event('alice', 'Set', [5, 'by hand'])];
    const rulings = decide(
      situation({ settings: withDeployer, changes: [SIZE, NOTE], behind: ['Size'], events: later }),
    );
    expect(rulings).toMatchObject([{ action: 'ask', behind: true }, { action: 'heal' }]);
  });
});

describe('a list that several people have changed', () => {
  const facts = (action, events) => ({
    settings: settingsOf(policyOf([{ actor: arnOf('on-call'), action }])),
    changes: [ADDED],
    events,
  });
  const [developers, onCalls] = [event('developer', 'Authorize', [22]), event('on-call', 'Authorize', [80])];

  it.each([
    ['ask', 'ask'],
    ['report', 'report'],
    ['ignore', 'ask'],
  ])('is not healed when the rule for one of them is %s', (action, outcome) => {
    expect(rulingOn(facts(action, [developers, onCalls])).action).toBe(outcome);
  });

  it('is asked about while a part has no author', () => {
    expect(rulingOn(facts('report', [developers]))).toMatchObject({
      action: 'ask',
      why: expect.stringContaining('not known'),
    });
  });
});

describe("a change's digest", () => {
  const members = fc.uniqueArray(fc.nat(), { minLength: 1 });
  const digest = (missing, extra) => changeDigest({ path: ['Rules'], actual: extra, missing, extra });

  it('depends on the members and their side, and not on their order', () => {
    const holds = fc.property(members, (some) => {
      expect(digest([], some.toReversed())).toBe(digest([], some));
      expect([digest(some, []), digest([], some.slice(1))]).not.toContain(digest([], some));
    });
    fc.assert(holds, RUNS);
  });
});
