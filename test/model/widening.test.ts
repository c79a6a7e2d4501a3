import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { KNOWN_AFTER_APPLY } from '../../lib/model/definition.ts';
import { diff } from '../../lib/model/diff.ts';
import { firstWidening } from '../../lib/model/widening.ts';
import { nativeProvider, rulesOf } from '../../lib/providers/index.ts';
import { rules as example } from './diff-example.ts';
import { RUNS } from './drift-example.ts';

function widens(type, previous, desired, isGrant = false) {
  const rules = typeof type === 'string' ? rulesOf(nativeProvider(`AWS::${type}`)) : type;
  const { changes } = diff(rules, { desired, live: previous }, { previous });
  expect(changes).not.toEqual([]);
  return firstWidening(rules, desired, changes, isGrant) !== undefined;
}

const statement = (Effect) => ({ Effect, Action: 's3:GetObject', Resource: '*' });
const inline = (...effects) => ({
  Policies: effects.map((Effect) => ({ PolicyName: Effect, PolicyDocument: { Statement: [statement(Effect)] } })),
});
const port = (number) => ({ IpProtocol: 'tcp', FromPort: number, ToPort: number, CidrIp: '0.0.0.0/0' });
const blocking = (BlockPublicAcls) => ({
  PublicAccessBlockConfiguration: {
    BlockPublicAcls,
    BlockPublicPolicy: true,
    IgnorePublicAcls: true,
    RestrictPublicBuckets: true,
  },
});
const selecting = (...kinds) => ({ EventSelectors: kinds.map((ReadWriteType) => ({ ReadWriteType })) });

describe('a rollout may widen access when it', () => {
  it.each([
    ['adds a policy', 'IAM::Role', {}, inline('Allow')],
    ['takes a denial away', 'IAM::Role', inline('Allow', 'Deny'), inline('Allow')],
    ['attaches what is not known yet', 'IAM::Role', {}, { ManagedPolicyArns: [KNOWN_AFTER_APPLY] }],
    ['swaps a boundary', 'IAM::Role', { PermissionsBoundary: 'a' }, { PermissionsBoundary: 'b' }],
    ['gives a function a role', 'Lambda::Function', { Role: 'reader' }, { Role: 'admin' }],
    ['switches a block off', 'S3::Bucket', blocking(true), blocking(false)],
    ['has a trail log less', 'CloudTrail::Trail', selecting('ReadOnly', 'WriteOnly'), selecting('ReadOnly')],
    [
      'allows all outbound traffic again',
      'EC2::SecurityGroup',
      { SecurityGroupEgress: [port(443)] },
      { SecurityGroupEgress: [{ IpProtocol: '-1', CidrIp: '0.0.0.0/0' }] },
    ],
    [
      'shortens a list of an unknown kind',
      { ...example, unknownDefaults: true },
      { Members: ['a', 'b'] },
      { Members: ['a'] },
    ],
  ])('%s', (_, type, previous, desired) => {
    expect(widens(type, previous, desired)).toBe(true);
  });

  it('changes a resource that is itself a grant', () => {
    expect(widens(example, { Note: 'a' }, { Note: 'b' }, true)).toBe(true);
  });
});

describe('it does not when it', () => {
  it.each([
    ['takes a grant away', 'IAM::Role', inline('Allow', 'Deny'), inline('Deny')],
    ['adds a boundary', 'IAM::Role', {}, { PermissionsBoundary: 'a' }],
    ['switches a block on', 'S3::Bucket', blocking(false), blocking(true)],
    ['changes a timeout and a tag', 'SQS::Queue', {}, { VisibilityTimeout: 5, Tags: [{ Key: 'a', Value: 'b' }] }],
  ])('%s', (_, type, previous, desired) => {
    expect(widens(type, previous, desired)).toBe(false);
  });
});

it('a group is widened exactly when a port is opened', () => {
  const ports = fc.subarray([22, 80, 443, 5432]);
  const open = (numbers) => ({ SecurityGroupIngress: numbers.map(port) });
  const holds = fc.property(ports, ports, (before, after) => {
    fc.pre(before.join() !== after.join());
    expect(widens('EC2::SecurityGroup', open(before), open(after))).toBe(after.some((one) => !before.includes(one)));
  });
  fc.assert(holds, RUNS);
});
