import fc from 'fast-check';
import { expect, it } from 'vitest';
import { describeTotals, type FailureFacts, failureOf, sectionsOf } from '../../lib/model/failure.ts';
import { aRecord } from '../support/records.ts';

const stack = 'shop/prod';
const at = (logicalId: string) => `${stack}/${logicalId}`;
const aRollout = (more = {}) => ({ id: 'r1', stack, source: { kind: 'upload' }, bundle: 'new', sequence: 2, ...more });
const failedRecord = (logicalId: string, more = {}) =>
  aRecord({
    stack,
    logicalId,
    id: undefined,
    operation: { step: { rollout: 'r1', stage: 'failed', failure: 'no' } },
    ...more,
  });

/** New resources, each after some of those before it. One fails if it is `broken` and nothing before it has failed. */
function adding(resources: { after: number[]; broken: boolean }[]) {
  const causes: Set<string>[] = [];
  const writes = new Map<string, string[]>();
  const records = [];
  for (const [index, { after, broken }] of resources.entries()) {
    const earlier = after.filter((other) => other < index);
    const found = new Set(earlier.flatMap((other) => [...causes[other]]));
    if (broken && found.size === 0) {
      found.add(at(`R${index}`));
      records.push(failedRecord(`R${index}`));
    }
    causes.push(found);
    if (found.size > 0)
      writes.set(
        `R${index}`,
        earlier.map((other) => `R${other}`),
      );
  }
  const steps = resources.map((_, index) => ({ address: at(`R${index}`), action: 'add', changes: [] }));
  const errors = records.map(({ logicalId }) => ({ address: at(logicalId), message: 'no' }));
  const facts = { rollout: aRollout(), plan: { stack, steps }, records, errors, left: { writes, removals: new Map() } };
  return { failure: failureOf(facts as FailureFacts), causes, undone: writes.size };
}

it('lists every step that was left once, with the failures that it came after', () => {
  const resource = fc.record({ after: fc.array(fc.nat(14), { maxLength: 3 }), broken: fc.boolean() });
  fc.assert(
    fc.property(fc.array(resource, { maxLength: 15, size: 'max' }), (resources) => {
      const { failure, causes, undone } = adding(resources);
      const listed = [...failure.failed, ...failure.heldUp].map(({ address }) => address);
      expect([listed.length, new Set(listed).size]).toEqual([undone, undone]);
      for (const { address, by } of failure.heldUp) {
        const all = [...causes[Number(address.slice(at('R').length))]];
        expect(by).toHaveLength(Math.min(all.length, 5));
        expect(all).toEqual(expect.arrayContaining(by));
      }
    }),
    { seed: 19 },
  );
});

it('stays small for a long chain, and counts what it leaves out', () => {
  const { failure } = adding(
    Array.from({ length: 10_000 }, (_, index) => ({ after: index ? [index - 1] : [], broken: true })),
  );
  expect(describeTotals(failure)).toBe('1 step failed, which held up 9999 more');
  expect(sectionsOf(failure).map(({ entries, leftOut }) => [entries.length, leftOut])).toEqual([
    [1, 0],
    [50, 9949],
  ]);
});

it('says that both stand when a replacement was created and could not be filled in', () => {
  const record = failedRecord('Orders', { id: 'new' });
  record.observed = { createdAt: '2026-03-10T12:00:00Z' };
  record.operation.leftovers = [{ id: 'old' } as never];
  const steps = [{ address: at('Orders'), action: 'replace', id: 'old', changes: [] }];
  const left = { writes: new Map([['Orders', []]]), removals: new Map([['Orders', []]]) };
  const failure = failureOf({ rollout: aRollout(), plan: { steps }, records: [record], errors: [], left } as never);
  expect(failure.failed).toMatchObject([{ message: 'it could not be replaced: no', isHalfDone: undefined }]);
  expect(failure.standing.map(({ id }) => id)).toEqual(['old', 'new']);
});

it.each([
  ['an upload after a whole bundle', {}, ['old'], true],
  ['a first upload', {}, [], false],
  ['the same bundle again, from which a rollback would go further back', {}, ['new', 'old'], false],
  ['an upload that never began to apply', { sequence: undefined }, ['old'], false],
  ['a rollback', { source: { kind: 'stored' } }, ['bad', 'new'], false],
  ['a followed deployment', { source: { kind: 'cloudformation' } }, ['old'], false],
])('advises a rollback only where it leads to the last whole bundle: %s', (_, more, applied, isAdvised) => {
  const { next } = failureOf({ rollout: aRollout(more), stack: { applied }, errors: [] } as never);
  expect(next.some((advice) => advice.includes(`run "setpoint rollback ${stack}"`))).toBe(isAdvised);
});

it('offers to keep a replaced resource, but no rule that a heal of its host would remove', () => {
  const steps = [{ address: at('Rule'), action: 'replace', id: 'old', changes: [] }];
  const left = { writes: new Map(), removals: new Map([['Rule', []]]) };
  const offers = [[], [{ physical: 'group', claim: { property: 'SecurityGroupIngress' } }]].map((index) => {
    const record = { ...failedRecord('Rule', { id: 'new' }), index };
    record.operation.leftovers = [{ id: 'old' } as never];
    const { next } = failureOf({ rollout: aRollout(), plan: { steps }, records: [record], errors: [], left } as never);
    return next.some((advice) => advice.startsWith('To keep old'));
  });
  expect(offers).toEqual([true, false]);
});
