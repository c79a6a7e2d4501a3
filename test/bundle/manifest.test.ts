import { describe, expect, it } from 'vitest';
import { targetOf } from '../../lib/bundle/index.ts';
import { bundleOf, define, problemsIn, propertiesOf, QUEUE, refusal } from './support.ts';

const TEMPLATE = `Parameters:
  Delay: { Type: Number, Default: 0, MaxValue: 900 }
${QUEUE}    Properties: { DelaySeconds: !Ref Delay }
`;
const withManifest = (manifest: string) => ({ 'setpoint.yaml': manifest, 'template.yaml': TEMPLATE });

const SHOP = withManifest(`name: store
environments:
  dev:
  prod: { account: 111122223333, region: eu-west-1, parameters: { Delay: 30 } }
  audit: { account: 012345678901 }
drift:
  default: report
  rules:
    - { type: "AWS::IAM::*", paths: [Policies], action: ask }
  limits: { resource: 5 }
sweep: 15m
absent:
  - { type: AWS::S3::Bucket, id: old-exports }
renamed: { Queue: Jobs }
ids: { Queue: 007 }
`);

describe('setpoint.yaml', () => {
  it('gives a stack its settings and parameters', async () => {
    const stack = await define(SHOP);
    expect(stack).toMatchObject({
      stack: 'shop/prod',
      settings: {
        mode: 'manage',
        drift: {
          default: 'report',
          rules: [{ type: 'AWS::IAM::*', paths: ['Policies'], action: 'ask' }],
          limits: { resource: 5, stack: 25 },
        },
        sweepEveryMs: 900_000,
      },
      absent: [{ type: 'AWS::S3::Bucket', id: 'old-exports' }],
      resources: [{ renamedFrom: 'Jobs', physicalId: '007' }],
    });
    expect(propertiesOf(stack).Queue).toEqual({ DelaySeconds: 30 });
    expect(propertiesOf(await define(SHOP, { stack: 'shop/dev' })).Queue).toEqual({ DelaySeconds: 0 });
    expect(propertiesOf(await define(SHOP, { parameters: { Delay: '7' } })).Queue).toEqual({ DelaySeconds: 7 });
  });

  it.each([
    ['name: shop', 'manage', 'heal'],
    ['mode: guard\ndrift:\nenvironments:', 'guard', 'ask'],
  ])('%j has defaults', async (manifest, mode, action) => {
    expect((await define(withManifest(manifest))).settings).toEqual({
      mode,
      drift: { default: action, rules: [], limits: { resource: 3, stack: 25 } },
      deployers: [],
      alerts: { remindAfterMs: 14_400_000, expireAfterMs: 259_200_000 },
      sweepEveryMs: 3_600_000,
    });
  });

  it('picks the target', async () => {
    expect(targetOf(bundleOf(SHOP), { env: 'audit' })).toEqual({ stack: 'store/audit', account: '012345678901' });
    expect(targetOf(bundleOf(SHOP), { env: 'dev', name: 'mine' })).toEqual({ stack: 'mine/dev' });
    expect(targetOf(bundleOf(withManifest('environments: { only: {} }')), {})).toEqual({ stack: 'shop/only' });
    expect(targetOf(bundleOf(withManifest('name: a')), {})).toEqual({ stack: 'a/default' });
    expect(await refusal(() => targetOf(bundleOf(SHOP), {}))).toEqual([
      'setpoint.yaml:2: pick an environment with --env: dev, prod, audit',
    ]);
    expect(await refusal(() => targetOf(bundleOf(QUEUE), { name: '../a' }))).toEqual([
      expect.stringContaining('cannot name'),
    ]);
  });

  it('refuses an upload to an environment that it lacks, or to another account', async () => {
    expect(await refusal(() => define(SHOP, { stack: 'shop/prd' }))).toEqual([
      'setpoint.yaml:2: this bundle has no environment "prd"; did you mean "prod"?',
    ]);
    expect(await refusal(() => define(SHOP, { stack: 'shop/audit' }))).toEqual([
      'setpoint.yaml:5: shop/audit belongs in account 012345678901, not in 111122223333',
    ]);
  });

  it.each([
    ['name: a\nenviroments: {}', '2: unknown key "enviroments"; did you mean "environments"?'],
    ['drift:\n  rules:\n    - { action: ask, path: [A] }', '3: unknown key "path"; did you mean "paths"?'],
    ['drift:\n  rules:\n    - { type: "*" }', '3: drift.rules.action is missing'],
    ['drift:\n  rules:\n    - { action: ignore, resource: }', '3: drift.rules.resource must be a logical id'],
    ['mode: watch', '1: mode must be one of manage, guard, not "watch"'],
    ['sweep: 60', '1: sweep must be a duration such as 15m, 1h or 1d, not "60"'],
    [
      'environments:\n  prod:\n    account: 12345678901',
      '3: environments.prod.account must be an account id of 12 digits',
    ],
    ['environments:\n  a/b: {}', '2: environments.a/b is not a valid name'],
    [
      'environments:\n  dev: {}\n  prod:\n    parameters: { Delay: 901 }',
      '4: parameter Delay: "901" is above its MaxValue',
    ],
    ['drift:\n  limits: { stack: 0 }', '2: drift.limits.stack must be a whole number from 1 to 5000, not "0"'],
    ['mode: guard\nabsent: [{ type: AWS::S3::Bucket, id: a }]', '2: absent cannot be used in guard mode'],
    ['absent: [{ type: AWS::S3::Buckett, id: a }]', '1: unknown resource type "AWS::S3::Buckett"'],
    ['ids: { Qeue: a }', '1: ids names "Qeue", which is not a resource of the template; did you mean "Queue"?'],
    ['renamed: { Queue: Queue }', '1: Queue cannot be renamed from Queue, which the template still declares'],
    ['', '1: this manifest is empty'],
    ['- a list', '1: the manifest must be a mapping'],
    ['name: [', '1: invalid YAML'],
  ])('%j is refused', async (manifest, message) => {
    expect(await problemsIn(withManifest(manifest))).toEqual([expect.stringContaining(`setpoint.yaml:${message}`)]);
  });

  it("has its problems reported along with the template's", async () => {
    const files = { 'setpoint.yaml': 'sweep: never', 'template.yaml': `${QUEUE}    DependsOn: Gone` };
    expect((await refusal(() => define(files))).map((line) => line.split(': ')[0])).toEqual([
      'setpoint.yaml:1',
      'template.yaml:4',
    ]);
  });
});
