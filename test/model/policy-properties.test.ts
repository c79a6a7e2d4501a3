import fc from 'fast-check';
import { expect, it } from 'vitest';
import { sameDocument } from '../../lib/model/equivalence.ts';

// Few names, so that statements often overlap and two policies are often nearly the same.
const RUNS = { seed: 1, numRuns: 500 };

const some = (...names: string[]) => fc.shuffledSubarray(names, { minLength: 1 });

const statement = fc.record({
  effect: fc.constantFrom('Allow', 'Deny'),
  overTls: fc.boolean(),
  accounts: some('111122223333', '444455556666'),
  actions: some('s3:GetObject', 's3:PutObject', 's3:ListBucket'),
  resources: some('arn:aws:s3:::b/a', 'arn:aws:s3:::b/A'),
});
const statements = fc.array(statement, { minLength: 1, maxLength: 4 });

/** The meaning: one statement for each account, action and resource. */
const takenApart = (all) =>
  all.flatMap((one) =>
    one.accounts.flatMap((account) =>
      one.actions.flatMap((action) =>
        one.resources.map((resource) => ({ ...one, accounts: [account], actions: [action], resources: [resource] })),
      ),
    ),
  );

const meaningOf = (all) => [...new Set(takenApart(all).map((one) => JSON.stringify(one)))].sort().join();

function written(all, spelling: 'plain' | 'other') {
  const isPlain = spelling === 'plain';
  const listed = (names) => (isPlain ? names : names.length === 1 ? names[0] : names.toReversed());
  const Statement = all.map(({ effect, overTls, accounts, actions, resources }, index) => ({
    Sid: isPlain ? undefined : `S${index}`,
    Effect: effect,
    Principal: { AWS: listed(accounts.map((id) => (isPlain ? id : `arn:aws:iam::${id}:root`))) },
    Action: listed(actions.map((action) => (isPlain ? action : action.toUpperCase()))),
    Resource: listed(resources),
    Condition: overTls ? { Bool: { 'aws:SecureTransport': isPlain ? true : ['true'] } } : undefined,
  }));
  return JSON.stringify({ Version: '2012-10-17', Statement: listed(Statement) });
}

it('takes a policy for the same however it is split and spelled', () => {
  const holds = fc.property(statements, (all) =>
    sameDocument(written(all, 'plain'), written(takenApart(all), 'other')),
  );
  fc.assert(holds, RUNS);
});

it('finds one grant more or less, unless another statement covers it', () => {
  const outcomes = new Set<boolean>();
  const holds = fc.property(statements, statement, fc.nat(), fc.boolean(), (all, added, at, adds) => {
    const grants = takenApart(all);
    const edited = adds ? [...all, takenApart([added])[0]] : grants.toSpliced(at % grants.length, 1);
    const isSame = meaningOf(all) === meaningOf(edited);
    outcomes.add(isSame);
    expect(sameDocument(written(all, 'plain'), written(edited, 'other'))).toBe(isSame);
  });
  fc.assert(holds, RUNS);
  expect(outcomes.size).toBe(2);
});
