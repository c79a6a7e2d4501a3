import { describe, expect, it } from 'vitest';
import { diff } from '../../lib/model/diff.ts';
import { rules } from './diff-example.ts';

const BASE = { Effect: 'Allow', Action: 's3:GetObject', Resource: 'arn:aws:s3:::b/*' };
const policy = (...statements) => ({ Statement: statements.map((statement) => ({ ...BASE, ...statement })) });
const changes = (desired, live) => diff(rules, { desired: { Document: desired }, live: { Document: live } }).changes;
const when = (operator: string, key: string, value: unknown) => ({ Condition: { [operator]: { [key]: value } } });
const except = (...NotAction: string[]) => ({ Action: undefined, NotAction });

describe('two policies', () => {
  it.each([
    ['labels', [{ Sid: 'A' }], [{ Sid: 'B' }]],
    ["actions' case", [{}], [{ Action: ['S3:getobject'] }]],
    [
      'grouping',
      [{ Action: ['a', 'b'], Resource: ['x', 'y'] }],
      [
        { Action: 'b', Resource: ['y', 'x'] },
        { Action: 'a', Resource: 'x' },
        { Action: 'a', Resource: 'y' },
      ],
    ],
    ['a repeated statement', [{}], [{}, {}]],
    [
      'an account and its root',
      [{ Principal: { AWS: '111122223333' } }],
      [{ Principal: { AWS: ['arn:aws-cn:iam::111122223333:root'] } }],
    ],
    ['the spelling of everyone', [{ Principal: '*' }], [{ Principal: { AWS: '*' } }]],
    [
      "a condition's spelling",
      [when('Bool', 'aws:SecureTransport', false)],
      [when('Bool', 'AWS:securetransport', ['False'])],
    ],
    ['an empty condition', [{}], [{ Condition: {} }]],
  ])('are the same apart from %s', (_title, desired, live) => {
    expect(changes(policy(...desired), JSON.stringify(policy(...live)))).toEqual([]);
  });

  it.each([
    ['effect', [{}], [{ Effect: 'Deny' }]],
    ["a resource's case", [{}], [{ Resource: 'arn:aws:s3:::B/*' }]],
    [
      'a combination that neither statement had',
      [
        { Action: 'a', Resource: 'x' },
        { Action: 'b', Resource: 'y' },
      ],
      [{ Action: ['a', 'b'], Resource: ['x', 'y'] }],
    ],
    ['a split list of exceptions', [except('a', 'b')], [except('a'), except('b')]],
    ['an action made an exception', [{ Action: 'a' }], [except('a')]],
    ["a principal's kind", [{ Principal: { Service: 'x' } }], [{ Principal: { Federated: 'x' } }]],
    ["a condition value's case", [when('StringEquals', 'k', 'a')], [when('StringEquals', 'k', 'A')]],
    ["a condition's operator", [when('StringEquals', 'k', 'a')], [when('StringEqualsIfExists', 'k', 'a')]],
  ])('differ in %s', (_title, desired, live) => {
    expect(changes(policy(...desired), policy(...live))).toHaveLength(1);
  });

  it('differ in version only where a variable makes it matter', () => {
    const versions = (document) =>
      changes({ ...document, Version: '2012-10-17' }, { ...document, Version: '2008-10-17' });
    expect(versions(policy({}))).toEqual([]);
    expect(versions(policy({ Resource: `arn:aws:s3:::b/\${aws:username}` }))).toHaveLength(1);
  });

  it('show only the statements that differ', () => {
    const [added, removed] = [{ Action: '*' }, { Effect: 'Deny' }];
    expect(changes(policy({}, removed), policy(added, {}))).toMatchObject([{ missing: [removed], extra: [added] }]);
    expect(changes(policy({}), undefined)).toMatchObject([{ missing: [BASE], extra: [] }]);
  });
});
