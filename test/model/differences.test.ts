import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { accessIn } from '../../lib/drivers/grants-access.ts';
import { firstClassProviders, rulesOfHost } from '../../lib/drivers/index.ts';
import { pathsTyped } from '../../lib/drivers/typed-paths.ts';
import { differencesOf, digestsOf, joined, only, without } from '../../lib/model/differences.ts';
import { reachOf } from '../../lib/model/holds.ts';
import { pathsWhere } from '../../lib/model/rules.ts';
import { RUNS } from './drift-example.ts';

const listChange = (same, missing, extra) => ({
  ...{ path: ['Rules'], missing, extra },
  ...{ desired: [...same, ...missing], actual: [...same, ...extra] },
});
const member = fc.record({ Name: fc.constantFrom('a', 'b', 'c', 'd', 'e'), From: fc.nat(4), To: fc.nat(4) });
const aChange = fc
  .tuple(fc.uniqueArray(member, { minLength: 2, maxLength: 7, selector: JSON.stringify }), fc.nat(7))
  .map(([members, at]) => listChange([{ Name: 'kept' }], members.slice(0, at), members.slice(at)));
const digestsIn = (changes) => changes.flatMap(digestsOf).sort();

describe('the differences of a list', () => {
  it('keep their numbers in whatever order AWS lists them, and however the change is cut', () => {
    const numbered = (changes) => differencesOf(changes).map((one) => digestsOf(one).sort());
    fc.assert(
      fc.property(aChange, fc.nat(), (change, pick) => {
        const reversed = { ...change, missing: change.missing.toReversed(), extra: change.extra.toReversed() };
        const all = numbered([change]);
        const some = all[pick % all.length];
        expect(numbered([reversed])).toEqual(all);
        expect(numbered([...only([change], some), ...without([change], some)])).toEqual(all);
      }),
      RUNS,
    );
  });

  it('are cut without loss, and join again', () => {
    fc.assert(
      fc.property(aChange, (change) => {
        const first = digestsOf(differencesOf([change])[0]);
        const parts = [...only([change], first), ...without([change], first)];
        expect(digestsIn(only([change], first))).toEqual(first.sort());
        expect(joined(parts).map((whole) => digestsIn([whole]))).toEqual([digestsIn([change])]);
      }),
      RUNS,
    );
  });

  it('take an edited member for one, since a list cannot hold it twice', () => {
    const [was, is] = [1, 2].map((size) => ({ PolicyName: 'access', Size: size, Note: size }));
    expect(differencesOf([listChange([], [was], [is, { PolicyName: 'debug' }])])).toMatchObject([
      { missing: [was], extra: [is] },
      { missing: [], extra: [{ PolicyName: 'debug' }] },
    ]);
  });
});

describe('a hold', () => {
  const FUNCTION = 'AWS::Lambda::Function';
  const change = (path: string, actual: unknown = 1) => ({ path: path.split('.'), actual });

  it.each([
    [FUNCTION, change('ReservedConcurrentExecutions'), 'all'],
    [FUNCTION, change('Environment.Variables.AuthMode'), 'all'],
    [FUNCTION, change('CodeSha256'), 'all'],
    [FUNCTION, change('PolicyStatements'), 'none'],
    [FUNCTION, change('FunctionUrls'), 'none'],
    [FUNCTION, change('Role'), 'none'],
    ['AWS::ECS::Service', change('DesiredCount'), 'all'],
    ['AWS::Route53::RecordSet', change('Weight'), 'all'],
    ['AWS::SQS::Queue', change('RedrivePolicy', { maxReceiveCount: 9 }), 'all'],
    ['AWS::S3::Bucket', change('PublicAccessBlockConfiguration.BlockPublicAcls'), 'none'],
    ['AWS::RDS::DBInstance', change('PubliclyAccessible'), 'none'],
    ['AWS::Events::Rule', change('Targets'), 'unsure'],
    ['AWS::EFS::FileSystem', change('FileSystemPolicy', '{"Statement":[]}'), 'none'],
    ['AWS::EKS::Cluster', change('ResourcesVpcConfig.EndpointPublicAccess'), 'unsure'],
  ])('without paths, on an %s, takes in %j: %s', (type, drift, reach) => {
    expect(reachOf({}, drift, accessIn(type))).toBe(reach);
  });

  it('without paths takes in no attachment and no policy, of any type', () => {
    const held = firstClassProviders.flatMap(({ type }) =>
      pathsWhere(rulesOfHost(type), ({ attached, guarded, shape }) => attached || (guarded && shape?.kind === 'json'))
        .filter((path) => accessIn(type)({ path, actual: 1 }) !== 'grants')
        .map((path) => `${type} ${path.join('.')}`),
    );
    expect(held).toEqual([]);
  });

  it.each([
    [{ Variables: { FLAG: 'on' } }, 'all'],
    [{ Variables: { FLAG: 'on', OTHER: '1' } }, 'unsure'],
    [{ Variables: { OTHER: '1' } }, 'none'],
  ])('of one variable takes in a whole new environment of %j: %s', (actual, reach) => {
    const hold = { covers: [{ path: 'Environment.Variables.FLAG' }] };
    expect(reachOf(hold, change('Environment', actual), accessIn(FUNCTION))).toBe(reach);
  });

  it.each([
    ['ephemeralstorage.size', ['EphemeralStorage.Size']],
    ['Environment.Variables.log.level', ['Environment.Variables.log.level']],
    ['Tags.team', ['Tags.team']],
    ['Code', ['Code', 'CodeSha256']],
    ['reserved_concurrent_executions', ['ReservedConcurrentExecutions']],
  ])('takes the path %s', (typed, paths) => {
    expect(pathsTyped(FUNCTION, { terraform: ['aws_lambda_function.worker'] }, typed)).toEqual(paths);
  });

  it.each([
    ['concurren', 'Name one of ReservedConcurrentExecutions.'],
    ['Layers.0', 'Layers can only be held whole'],
    ['EphemeralStorage.Sise', 'did you mean "Size"'],
    ['Arn', 'has no property Arn'],
  ])('refuses the path %s, which would hold nothing', (typed, message) => {
    expect(() => pathsTyped(FUNCTION, undefined, typed)).toThrow(message);
  });
});
