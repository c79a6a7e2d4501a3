import { describe, expect, it } from 'vitest';
import { define, dependenciesOf, named, problemsIn, propertiesOf, QUEUE, refusal, ssmParameter } from './support.ts';

const use = (name: string, url: string, more = '', keys = '') =>
  `  ${name}: { Type: AWS::CloudFormation::Stack, Properties: { TemplateURL: ${url}, ${more} }, ${keys} }\n`;

const WORKER = `Parameters:
  Source: { Type: String, Default: "" }
  Delay: { Type: Number, Default: 0 }
Conditions:
  HasSource: !Not [!Equals [!Ref Source, ""]]
Resources:
  Queue: { Type: AWS::SQS::Queue, Properties: { DelaySeconds: !Ref Delay, Tags: [{ Key: team, Value: own }] } }
${ssmParameter('!Ref Source')}    Condition: HasSource
Outputs:
  Arn: { Value: !GetAtt Queue.Arn }
  Source: { Value: !Ref Source }
`;

const withWorker = (resources: string) => ({
  'template.yaml': `Resources:\n${resources}`,
  'modules/worker.yaml': WORKER,
});

describe('a module', () => {
  it('can be used twice, and only what uses an input waits for it', async () => {
    const stack = await define(
      withWorker(
        `${use('Second', './modules/worker.yaml', 'Parameters: { Source: !GetAtt First.Outputs.Arn }')}${use('First', 'modules\\worker.yaml', 'Parameters: { Delay: 5 }')}Outputs:\n  Last: { Value: !Sub "\${Second.Outputs.Arn}" }`,
      ),
    );
    expect(dependenciesOf(stack)).toEqual({ 'First.Queue': [], 'Second.Queue': [], 'Second.Setting': ['First.Queue'] });
    expect(propertiesOf(stack)).toMatchObject({
      'First.Queue': { DelaySeconds: 5 },
      'Second.Queue': { DelaySeconds: 0 },
      'Second.Setting': { Value: '<First.Queue.Arn>' },
    });
    expect(stack.outputs.map((output) => [output.name, output.resolve(named)])).toEqual([
      ['Last', '<Second.Queue.Arn>'],
    ]);
    expect(stack.resources[0].where).toBe('modules/worker.yaml:7');
  });

  it('passes DependsOn, Retain and tags on to what is in it', async () => {
    const tags = 'Tags: [{ Key: team, Value: outer }, { Key: stage, Value: prod }], Parameters: { Source: a }';
    const stack = await define(
      withWorker(
        `  Before: { Type: AWS::SQS::Queue }\n  After: { Type: AWS::SQS::Queue, DependsOn: Worker }\n${use('Worker', 'modules/worker.yaml', tags, 'DependsOn: Before, DeletionPolicy: Retain')}`,
      ),
    );
    expect(dependenciesOf(stack)).toMatchObject({
      'Worker.Queue': ['Before'],
      After: ['Worker.Queue', 'Worker.Setting'],
    });
    expect(stack.resources.map(({ deletionPolicy }) => deletionPolicy)).toEqual([
      'Delete',
      'Retain',
      'Retain',
      'Delete',
    ]);
    const properties = propertiesOf(stack);
    expect(properties['Worker.Queue'].Tags).toEqual([
      { Key: 'team', Value: 'own' },
      { Key: 'stage', Value: 'prod' },
    ]);
    expect(properties['Worker.Setting'].Tags).toEqual({ team: 'outer', stage: 'prod' });
  });

  it('can hold others, keeps a secret secret, and can be renamed whole', async () => {
    const stack = await define({
      'setpoint.yaml': 'renamed: { Outer: Old }',
      'template.yaml': `Parameters: { Key: { Type: String, NoEcho: true, Default: k } }\nResources:\n${use('Outer', 'modules/outer.yaml', 'Parameters: { Key: !Ref Key }')}`,
      'modules/outer.yaml': `Parameters: { Key: { Type: String } }\nResources:\n${use('Inner', 'worker.yaml', 'Parameters: { Source: !Ref Key }')}`,
      'modules/worker.yaml': WORKER,
    });
    expect(stack.resources[1]).toMatchObject({
      logicalId: 'Outer.Inner.Setting',
      renamedFrom: 'Old.Inner.Setting',
      secretProperties: ['Value'],
    });
  });

  it.each([
    [use('A', '../worker.yaml'), 'TemplateURL "../worker.yaml" is outside the bundle'],
    [use('A', '/etc/worker.yaml'), 'is outside the bundle'],
    [use('A', 'modules/gone.yaml'), 'is not a file of the bundle'],
    [use('A', 'template.yaml'), 'a module includes itself: template.yaml -> template.yaml'],
    [use('A', 'modules/worker.yaml', 'Parameters: { Dealy: 1 }'), 'has no parameter "Dealy"; did you mean "Delay"?'],
    [use('A', 'modules/worker.yaml', 'Parameters: { Source: !Ref Gone }'), 'A: refers to "Gone"'],
    [
      use('A', 'modules/worker.yaml') + ssmParameter('!GetAtt A.Outputs.Anr'),
      'has no output "Anr"; did you mean "Arn"?',
    ],
    [
      use('A', 'modules/worker.yaml', 'Parameters: { Source: !GetAtt B.Outputs.Source }') +
        use('B', 'modules/worker.yaml', 'Parameters: { Source: !GetAtt A.Outputs.Source }'),
      'circular dependency: A.Outputs.Source -> B.Outputs.Source -> A.Outputs.Source',
    ],
  ])('is refused: %s', async (resources, message) => {
    expect(await problemsIn(withWorker(resources))).toEqual([expect.stringContaining(message)]);
  });

  it('reports a problem of its own once, in its own file', async () => {
    const files = withWorker(use('A', 'modules/worker.yaml') + use('B', 'modules/worker.yaml'));
    expect(await problemsIn({ ...files, 'modules/worker.yaml': `${QUEUE}    Properties: { Dealy: 1 }` })).toEqual([
      'modules/worker.yaml:4: Queue: "Dealy" is not a property of AWS::SQS::Queue',
    ]);
  });

  it('cannot decide a condition on a value that only a resource can tell', async () => {
    const files = withWorker(
      `  Queue: { Type: AWS::SQS::Queue }\n${use('A', 'modules/worker.yaml', 'Parameters: { Source: !Ref Queue }')}`,
    );
    const picky = { ...files, 'modules/worker.yaml': WORKER.replace('Source, ""', 'Source, some') };
    expect(await refusal(() => define(picky))).toEqual([
      'modules/worker.yaml:5: condition HasSource: it depends on a value that is not known before apply',
    ]);
  });
});
