import { expect, it } from 'vitest';
import { publicStatements } from '../../../lib/compliance/baseline/public-access.ts';
import type { Json, Properties } from '../../../lib/model/json.ts';

const TOPIC = 'arn:aws:sns:eu-west-1:111122223333:orders';

const isPublic = (statement: Properties) =>
  publicStatements({ Statement: { Effect: 'Allow', Action: 'sqs:SendMessage', ...statement } }).length > 0;

const isPublicIf = (operator: string, key: string, values: Json) =>
  isPublic({ Principal: '*', Condition: { [operator]: { [key]: values } } });

it.each<[string, string, Json]>([
  ['ArnEquals', 'aws:SourceArn', TOPIC],
  ['ArnLike', 'AWS:SOURCEARN', [TOPIC, 'arn:aws:s3:::uploads']],
  ['StringEquals', 'aws:SourceAccount', 111122223333],
  ['StringEquals', 'aws:PrincipalOrgID', 'o-abc123'],
  ['StringEqualsIgnoreCase', 'aws:SourceVpce', 'vpce-1a2b'],
  ['ForAnyValue:StringLike', 'aws:PrincipalOrgPaths', ['o-abc123/r-ab12/ou-ab12-1111/']],
  ['IpAddress', 'aws:SourceIp', ['10.0.0.0/8', '203.0.113.7', '2001:db8::/32']],
])('%s %s %j keeps the public out', (operator, key, values) => {
  expect(isPublicIf(operator, key, values)).toBe(false);
});

it.each<[string, string, Json]>([
  ['ArnNotEquals', 'aws:SourceArn', TOPIC],
  ['StringNotEquals', 'aws:PrincipalOrgID', 'o-abc123'],
  ['StringEqualsIfExists', 'aws:SourceAccount', '111122223333'],
  ['ForAllValues:StringEquals', 'aws:PrincipalOrgID', 'o-abc123'],
  ['Null', 'aws:SourceArn', 'false'],
  ['ArnLike', 'aws:SourceArn', 'arn:aws:sns:*:*:*'],
  ['ArnEquals', 'aws:SourceArn', [TOPIC, '*']],
  ['StringLike', 'aws:SourceAccount', '????????????'],
  ['StringEquals', 'aws:PrincipalAccount', `\${aws:PrincipalAccount}`],
  ['StringEquals', 'aws:PrincipalAccount', 'anonymous'],
  ['StringEquals', 'aws:SourceAccount', []],
  ['StringEquals', 'aws:Referer', 'https://example.com'],
  ['Bool', 'aws:SecureTransport', 'true'],
  ['IpAddress', 'aws:SourceIp', ['203.0.113.0/24', '0.0.0.0/0']],
  ['IpAddress', 'aws:SourceIp', ['0.0.0.0/1', '128.0.0.0/1']],
  ['IpAddress', 'aws:SourceIp', '::/0'],
  ['NotIpAddress', 'aws:SourceIp', '203.0.113.0/24'],
])('%s %s %j does not', (operator, key, values) => {
  expect(isPublicIf(operator, key, values)).toBe(true);
});

it('needs only one narrow test among several', () => {
  const Condition = {
    ArnLike: { 'aws:SourceArn': 'arn:aws:sns:*' },
    StringEquals: { 'aws:SourceAccount': '111122223333' },
  };
  expect(isPublic({ Principal: '*', Condition })).toBe(false);
});

it.each<[Properties, boolean]>([
  [{ Principal: '*' }, true],
  [{ Principal: { AWS: ['111122223333', '*'] } }, true],
  [{ NotPrincipal: { AWS: '444455556666' } }, true],
  [{ Principal: '*', Effect: 'Deny' }, false],
  [{ Principal: { AWS: '444455556666' } }, false],
  [{ Principal: { Service: 'sns.amazonaws.com' } }, false],
])('%j is public: %s', (statement, expected) => {
  expect(isPublic(statement)).toBe(expected);
});

it('does not take a policy that it cannot parse for a private one', () => {
  expect(() => publicStatements('{"Statement": [')).toThrow('not a JSON document');
});
