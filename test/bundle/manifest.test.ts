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

describe('the compliance section', () => {
  const withRule = (require: string, type = 'AWS::SQS::Queue') =>
    `rules:\n    - id: r\n      type: "${type}"\n      require: ${JSON.stringify(require)}`;
  const withException = (fields: string) => `exceptions: [{ rule: SQS.1, resource: Queue, ${fields} }]`;

  it('reaches the settings, unless it says nothing', async () => {
    const section = `compliance:\n  packs: [baseline]\n  ${withRule('true')}\n  ${withException('until: 2027-03-01, reason: why')}`;
    expect((await define(withManifest(section))).settings.compliance).toMatchObject({
      packs: ['baseline'],
      rules: [{ id: 'r', require: 'true', severity: 'medium' }],
      exceptions: [{ rule: 'SQS.1', until: '2027-03-01' }],
    });
    for (const empty of ['compliance:', 'compliance: {}', 'compliance:\n  rules:'])
      expect((await define(withManifest(empty))).settings).not.toHaveProperty('compliance');
  });

  it.each([
    ['packs: [basline]', 2, 'has no pack "basline"; did you mean "baseline"?'],
    [withRule('has(tags.A'), 5, 'require is not valid CEL'],
    [withRule('size(tags)'), 5, 'must be true or false, but gives a value of type int'],
    [withRule('DelaySeconds == 0'), 5, 'did you mean "properties.DelaySeconds"?'],
    [withRule('has(tag.Owner)'), 5, 'did you mean "tags"?'],
    [withRule('has(Tags.Owner)'), 5, 'did you mean "tags"?'],
    [withRule('has(tags["a-b"])'), 5, 'write "key" in tags'],
    [withRule('properties.DelaySecond == 0'), 5, 'did you mean "DelaySeconds"?'],
    [withRule('"DelaySecond" in properties', 'AWS::SQS::*'), 5, 'did you mean "DelaySeconds"?'],
    [withRule('properties.VersioningConfiguration.Statu == ""', 'AWS::S3::Bucket'), 5, 'did you mean "Status"?'],
    [withRule('has(properties.Tags.Owner)'), 5, 'Tags is a list in AWS::SQS::Queue'],
    [withRule('resource.arn == ""'), 5, 'a resource has only type, id, name'],
    [withRule('has(tags.Owner)', 'AWS::SQS::QueuePolicy'), 5, 'which AWS::SQS::QueuePolicy cannot have'],
    [withRule('resource.name.matches("(?=a)")'), 5, 'not usable RE2'],
    [withRule('resource.name.matches("a{999}b{999}c{999}")'), 5, 'it repeats too much'],
    [withRule(`${'true && '.repeat(300)}true`), 5, 'has 2404 characters, and the limit is 2000'],
    [withRule(`${'('.repeat(60)}true${')'.repeat(60)}`), 5, 'maxDepth'],
    [withRule('true', 'AWS::SQS::Queu'), 4, 'matches no resource type; did you mean "AWS::SQS::Queue"?'],
    [withRule('true', 'AWS::Lamda::*'), 4, 'did you mean "AWS::Lambda::*"?'],
    [`${withRule('true')}\n    - { id: r, type: "*", require: "true" }`, 6, 'an earlier rule has this id'],
    [`${withRule('true')}\n      enforce: maybe`, 6, 'must be true or false'],
    [`${withRule('true')}\n      mandatory: true`, 6, 'unknown key "mandatory"'],
    ['rules: [{ id: r, type: "*" }]', 2, 'require is missing'],
    ['rules: [{ id: SQS.1, type: "*", require: "true" }]', 2, "kept for the packs' controls"],
    ['rules: [{ id: IAM.4, enforce: true }]', 2, 'it cannot be enforced'],
    ['rules: [{ id: sqs.1, enforce: true }]', 2, 'no pack has such a control; did you mean "SQS.1"?'],
    [withException('until: 2027-03-01'), 2, 'reason is missing'],
    [withException('until: 2027-03-01, reason: " "'), 2, 'reason must be the reason'],
    [withException('reason: why'), 2, 'until is missing'],
    [withException('until: 2027-02-30, reason: why'), 2, 'must be a day such as 2027-03-01, not "2027-02-30"'],
    [withException('until: 01/03/2027, reason: why'), 2, 'must be a day such as'],
    [
      withException('until: 2027-03-01, reason: why').replace('SQS.1', 'SQS1'),
      2,
      'there is no rule "SQS1"; did you mean "SQS.1"?',
    ],
  ])('refuses %j', async (section, line, message) => {
    const problems = await problemsIn(withManifest(`compliance:\n  ${section}`));
    expect(problems).toEqual([expect.stringContaining(message)]);
    expect(problems[0]).toMatch(`setpoint.yaml:${line}: `);
  });

  it('has all its problems reported at once, also to an upload', async () => {
    const section = `compliance:\n  packs: [x]\n  ${withRule('1 +')}\n  ${withException('reason: why')}`;
    const places = (await refusal(() => define(withManifest(section)))).map((line) => line.split(': ')[0]);
    expect(places).toEqual(['setpoint.yaml:2', 'setpoint.yaml:6', 'setpoint.yaml:7']);
  });
});
