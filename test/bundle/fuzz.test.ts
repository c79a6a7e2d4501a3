import fc from 'fast-check';
import { expect, it } from 'vitest';
import { BundleError, openBundle, packBundle, validateBundle } from '../../lib/bundle/index.ts';
import { parseJson } from '../../lib/bundle/syntax/json.ts';
import { toDocument } from '../../lib/bundle/template/conform.ts';
import { holdsUnknown, KNOWN_AFTER_APPLY } from '../../lib/model/definition.ts';
import { defineBundle, named, zip } from './support.ts';

const RUNS = { seed: 20_100_909, numRuns: 300 };

const BUNDLE = {
  'setpoint.yaml': {
    template: 'main.json',
    mode: 'manage',
    environments: { prod: { region: 'eu-west-1', parameters: { Stage: 'prod' } } },
    drift: { rules: [{ paths: ['A'], action: 'ask' }], limits: { resource: 2 } },
    renamed: { Queue: 'Old' },
  },
  'main.json': {
    Parameters: {
      Stage: { Type: 'String', AllowedPattern: '.*' },
      Names: { Type: 'CommaDelimitedList', Default: 'a,b' },
    },
    Rules: { Rule: { Assertions: [{ Assert: { 'Fn::Contains': [{ Ref: 'Names' }, 'a'] } }] } },
    Mappings: { Map: { prod: { a: 1 } } },
    Conditions: { IsProd: { 'Fn::Equals': [{ Ref: 'Stage' }, 'prod'] } },
    Resources: {
      Queue: {
        Type: 'AWS::SQS::Queue',
        Condition: 'IsProd',
        Properties: { DelaySeconds: { 'Fn::FindInMap': ['Map', 'prod', 'a'] } },
      },
      'Fn::ForEach::Queues': ['N', { Ref: 'Names' }, { 'Q${N}': { Type: 'AWS::SQS::Queue', DependsOn: ['Child'] } }],
      Child: {
        Type: 'AWS::CloudFormation::Stack',
        Properties: {
          TemplateURL: 'child.json',
          Parameters: { Stage: { Ref: 'Queue' } },
          Tags: [{ Key: 'a', Value: 'b' }],
        },
      },
    },
    Outputs: { Out: { Value: { 'Fn::GetAtt': 'Child.Outputs.Out' }, Export: { Name: 'out' } } },
  },
  'child.json': {
    Parameters: { Stage: { Type: 'String' } },
    Resources: { Queue: { Type: 'AWS::SQS::Queue', Properties: { QueueName: { 'Fn::Sub': '${Stage}' } } } },
    Outputs: { Out: { Value: { Ref: 'Queue' } } },
  },
};

const YAML = `Parameters: { Stage: &type { Type: String, Default: a }, Other: *type }
Resources:
  Queue:
    Type: AWS::SQS::Queue
    Properties:
      <<: { DelaySeconds: 1 }
      QueueName: !Join
        - "-"
        - [!Ref Stage, !Sub '\${AWS::Region}']
      KmsMasterKeyId: |
        text
`;

const word = fc.constantFrom(
  ...['', 'Queue', 'Queue.Arn', 'Child', 'Child.Outputs.Out', 'Stage', 'Names', 'IsProd', 'Map', 'prod', 'a', 'guard'],
  ...[
    '${Queue}',
    '${N}',
    '{{resolve:ssm:a}}',
    '{{resolve:secretsmanager:',
    'AWS::NoValue',
    '10.0.0.0/8',
    '__proto__',
    '.',
    '..',
  ],
);
const key = fc.constantFrom(
  ...['Ref', 'Condition', 'Type', 'DefaultValue', 'constructor', 'Fn::ForEach::X', 'Fn::Transform'],
  ...'GetAtt Sub Join Select Split FindInMap If Equals And Not Base64 Cidr GetAZs ImportValue Length ToJsonString'
    .split(' ')
    .map((name) => `Fn::${name}`),
);
const { expression } = fc.letrec((tie) => ({
  expression: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(word, word, fc.constantFrom(null, true, 0, 2, -1, 1e30)),
    fc.array(tie('expression'), { maxLength: 4 }),
    fc.dictionary(key, tie('expression'), { maxKeys: 1 }),
  ),
}));

const pathsIn = (value, path: string[] = []) =>
  typeof value === 'object'
    ? Object.keys(value).flatMap((name) => [[...path, name], ...pathsIn(value[name], [...path, name])])
    : [];

const zipOf = (bundle) =>
  zip(Object.fromEntries(Object.entries(bundle).map(([path, json]) => [path, JSON.stringify(json)])));

/** Does all that can be done with an upload. Tells whether it was accepted, and throws on a crash. */
async function isAccepted(bytes: Uint8Array) {
  try {
    const bundle = openBundle(packBundle(openBundle(bytes, 'upload'), {}), 'packed');
    await validateBundle(bundle, {});
    const { resources, outputs, settings } = await defineBundle(bundle, { lookups: { ssmParameter: async () => 'a' } });
    for (const part of [...resources, ...outputs]) {
      part.resolve(() => KNOWN_AFTER_APPLY);
      const resolved = part.resolve(named);
      if (settings.mode === 'manage') expect(holdsUnknown(resolved)).toBe(false);
    }
    return true;
  } catch (error) {
    if (!(error instanceof BundleError)) throw error;
    expect(error.problems.length).toBeGreaterThan(0);
    expect(error.problems.every(({ file, line, message }) => file && line >= 1 && message)).toBe(true);
    return false;
  }
}

it('starts from sound bundles', async () => {
  expect([await isAccepted(zipOf(BUNDLE)), await isAccepted(Buffer.from(YAML))]).toEqual([true, true]);
});

it('gives a result or a BundleError for any expression in any place', async () => {
  const property = fc.asyncProperty(fc.constantFrom(...pathsIn(BUNDLE)), expression, async (path, value) => {
    const bundle = structuredClone(BUNDLE);
    path.slice(0, -1).reduce((parent, name) => parent[name], bundle)[path.at(-1)] = value;
    await isAccepted(zipOf(bundle));
  });
  await fc.assert(property, RUNS);
});

it('gives a result or a BundleError for mangled YAML', async () => {
  const junk = fc.string({ unit: fc.constantFrom(...'[]{}:,-?&*!|>"\'#%@\n\t a0'), maxLength: 4 });
  const property = fc.asyncProperty(fc.nat(YAML.length), fc.nat(12), junk, async (at, cut, text) => {
    await isAccepted(Buffer.from(YAML.slice(0, at) + text + YAML.slice(at + cut)));
  });
  await fc.assert(property, RUNS);
});

it('gives a result or a BundleError for a damaged zip', async () => {
  const sound = zipOf(BUNDLE);
  const property = fc.asyncProperty(fc.nat(sound.length - 1), fc.nat(255), async (at, byte) => {
    await isAccepted(sound.with(at, byte));
  });
  await fc.assert(property, RUNS);
});

it('reads JSON as JSON.parse does, but for numbers too large to keep their digits', () => {
  const keepLarge = (_, value) =>
    typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER ? String(value) : value;
  const property = fc.property(fc.json({ stringUnit: 'binary' }), (text) => {
    const read = toDocument(parseJson(text, 'a.json', () => expect.unreachable()));
    expect(JSON.stringify(read)).toBe(JSON.stringify(JSON.parse(text, keepLarge)));
  });
  fc.assert(property, RUNS);
});
