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
    ["a number's spelling", [when('NumericLessThan', 'k', [1, 1.2])], [when('NumericLessThan', 'k', ['1.0', '1.20'])]],
    [
      'case that an operator ignores',
      [when('StringEqualsIgnoreCase', 'k', 'a')],
      [when('StringEqualsIgnoreCase', 'k', 'A')],
    ],
    ["one address's mask", [when('NotIpAddress', 'k', '192.0.2.1')], [when('NotIpAddress', 'k', '192.0.2.1/32')]],
    [
      'the spelling of an origin access identity',
      [{ Principal: { AWS: 'arn:aws:iam::cloudfront:user/CloudFront Origin Access Identity E1' } }],
      [{ Principal: { AWS: 'arn:aws:iam::cloudfront:user/CloudFront_Origin_Access_Identity_E1' } }],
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
    ["a number's zeros", [when('NumericLessThan', 'k', 1)], [when('NumericLessThan', 'k', '10')]],
    ['a number that is compared as text', [when('StringEquals', 'k', '1')], [when('StringEquals', 'k', '1.0')]],
    ['an IPv6 mask of 32', [when('IpAddress', 'k', '2001:db8::')], [when('IpAddress', 'k', '2001:db8::/32')]],
    ["a condition's operator", [when('StringEquals', 'k', 'a')], [when('StringEqualsIfExists', 'k', 'a')]],
  ])('differ in %s', (_title, desired, live) => {
    expect(changes(policy(...desired), policy(...live))).toHaveLength(1);
  });

  it('are compared by meaning when one is URL-encoded, as IAM gives it', () => {
    const encoded = (document) => encodeURIComponent(JSON.stringify(document, null, 2));
    expect(changes(policy({}), encoded(policy({ Sid: 'A' })))).toEqual([]);
    expect(changes(policy({}), encoded(policy({}, { Action: '*' })))).toMatchObject([{ extra: [{ Action: '*' }] }]);
    expect(changes(policy({}), '%7B%')).toHaveLength(1);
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
