import { beforeAll, describe, expect, it } from 'vitest';
import { providerOf, rulesOf } from '../../lib/drivers/index.ts';
import { KNOWN_AFTER_APPLY } from '../../lib/model/definition.ts';
import { define, problemsIn, propertiesOf, QUEUE, ssmParameter } from './support.ts';

// Two providers with gaps, whatever the real ones come to cover.
beforeAll(() => {
  const [logGroup, instance] = ['AWS::Logs::LogGroup', 'AWS::EC2::Instance'].map(providerOf);
  const [whole, creating] = [{ ...logGroup }, { ...instance }];
  // A type's rules are kept once made, and other files need those of the whole type.
  rulesOf(logGroup);
  logGroup.properties = { LogGroupName: {} };
  delete instance.create;
  return () => {
    Object.assign(logGroup, whole);
    Object.assign(instance, creating);
  };
});

const guarded = (template: string) => ({ 'setpoint.yaml': 'mode: guard', 'template.yaml': template });

describe('validation', () => {
  it('gives all problems at once, each with its line', async () => {
    expect(
      await problemsIn(`Resources:
  Bucket:
    Type: AWS::S3::Bucket
    Properties:
      BucketNam: logs
      VersioningConfiguration: { Status: Disabled }
  Queue:
    Type: AWS::SQS::Queu
  Other:
    Type: AWS::SQS::Queue
    DelaySeconds: 5
    DependsOn: Buckt
    Properties:
      VisibilityTimeout: soon
      QueueName: !Ref Nmae
      Tags:
  Role:
    Type: AWS::IAM::Role
Parameters:
  Name: { Type: string }
Output: {}
`),
    ).toEqual([
      'template.yaml:5: Bucket: "BucketNam" is not a property of AWS::S3::Bucket; did you mean "BucketName"?',
      'template.yaml:6: Bucket: VersioningConfiguration.Status must be one of Enabled, Suspended, not "Disabled"',
      'template.yaml:8: Queue: unknown resource type "AWS::SQS::Queu"; did you mean "AWS::SQS::Queue"?',
      'template.yaml:11: Other: "DelaySeconds" is not a key of a resource; indent it under Properties',
      'template.yaml:12: Other: DependsOn names "Buckt", which is not a resource of this template; did you mean "Bucket"?',
      'template.yaml:14: Other: VisibilityTimeout must be a number, not "soon"',
      'template.yaml:15: Other: refers to "Nmae", which is not a parameter or a resource of this template; did you mean "Name"?',
      'template.yaml:16: Other: Tags has no value; give it one, or leave it out',
      'template.yaml:17: Role: AWS::IAM::Role needs the property AssumeRolePolicyDocument',
      'template.yaml:20: parameter Name: string is not a parameter type; did you mean "String"?',
      'template.yaml:21: "Output" is not a section of a template; did you mean "Outputs"?',
    ]);
  });

  it('keeps apart the same problem in two resources of a one-line template', async () => {
    const wrong = { Type: 'AWS::SQS::Queue', Properties: { DelaySeconds: 'x' } };
    expect(await problemsIn(JSON.stringify({ Resources: { A: wrong, B: wrong } }))).toHaveLength(2);
  });

  it('prints a cycle as a path', async () => {
    const resources = ssmParameter('!Ref B', 'A') + ssmParameter('!Sub ${C}', 'B') + ssmParameter('x', 'C');
    expect(await problemsIn(`Resources:\n${resources}    DependsOn: A`)).toEqual([
      'template.yaml:2: circular dependency: A -> B -> C -> A',
    ]);
    expect(await problemsIn(`Conditions:\n  B: !Not [!Condition A]\n  A: !Not [!Condition B]\n${QUEUE}`)).toEqual([
      'template.yaml:3: circular dependency: A -> B -> A',
    ]);
  });

  it.each([
    ['', 'this template is empty'],
    [`\`\`\`yaml\n${QUEUE}\`\`\``, ':1: this is a Markdown code fence'],
    [QUEUE.replaceAll('  ', '\u00A0\u00A0'), ':2: this line has a no-break space'],
    [`Description:\u00A0a\n${QUEUE}`, ':1: this line has a no-break space'],
    ['just words', 'this is not a template'],
    ['name: a-package', 'it has no Resources section'],
    ['Resources: {}', 'declares no resources'],
    ['Resources:\n  Meta: { Type: AWS::CDK::Metadata }', 'declares no resources'],
    [`Conditions: { Never: !Equals [a, b] }\n${QUEUE}    Condition: Never`, 'conditions leave no resources'],
    [`${QUEUE}  Queue:\n    Type: AWS::SNS::Topic`, ':4: "Queue" is already given on line 2'],
    [`${QUEUE}\tProperties: {}`, ':4: invalid YAML'],
    [`${QUEUE}---\n${QUEUE}`, ':5: a second YAML document'],
    ['Resources:\n  my-queue: { Type: AWS::SQS::Queue }', 'letters and digits'],
    [`Conditions: { C: !Equals [!Ref Queue, a] }\n${QUEUE}`, 'a condition cannot refer to the resource Queue'],
    [
      `${QUEUE}Outputs:\n  A: { Value: a, Export: { Name: n } }\n  B: { Value: b, Export: { Name: n } }`,
      'already made',
    ],
  ])('refuses %j', async (template, message) => {
    expect(await problemsIn(template)).toEqual([expect.stringContaining(message)]);
  });

  it('finds the line of a JSON error', async () => {
    const template = '{\n  "Resources": {\n    "A": {}\n    "B": {}\n  }\n}';
    expect(await problemsIn({ 'template.json': template })).toEqual([
      'template.json:4: invalid JSON: expected "," or "}"',
    ]);
  });

  it('lets through a value that AWS may have added since, and catches a slip', async () => {
    const withTier = (tier: string) => `Resources:\n${ssmParameter('x')}      Tier: ${tier}`;
    expect(await problemsIn(withTier('Premium'))).toEqual([]);
    expect(await problemsIn(withTier('standard'))).toEqual([]);
    expect(await problemsIn(withTier('Standrad'))).toEqual([expect.stringContaining('Tier must be one of Standard')]);
  });
});

describe('parameters and rules', () => {
  it.each([
    ['Type: Number, MinValue: 1', '0', '"0" is below its MinValue, 1'],
    ['Type: Number, MaxValue: 9', '10', '"10" is above its MaxValue, 9'],
    ['Type: "List<Number>"', '1,x', '"x" is not a number'],
    ['Type: String, MinLength: 2', 'a', '"a" is shorter than its MinLength, 2'],
    ['Type: String, MaxLength: 2', 'abc', '"abc" is longer than its MaxLength, 2'],
    ['Type: CommaDelimitedList, AllowedValues: [a, b]', 'a,c', '"c" is not one of a, b'],
    [
      'Type: String, AllowedPattern: a|b, ConstraintDescription: A or B',
      'ab',
      '"ab" does not match its AllowedPattern, a|b (A or B)',
    ],
    ["Type: String, AllowedPattern: '[\\p{L}\\_]+'", 'é1', '"é1" does not match its AllowedPattern, [\\p{L}\\_]+'],
    ["Type: String, AllowedPattern: '[\\p{L}\\_]+'", 'é_', undefined],
    ["Type: String, AllowedPattern: '(?i)abc'", 'ABC', undefined],
    ["Type: String, AllowedPattern: '\\A\\p{Alnum}++\\z'", 'java', undefined],
    ['Type: String, AllowedValues: [True, False]', 'true', undefined],
    ['Type: Number, AllowedValues: [1.0]', '1', undefined],
  ])('{%s} given %s', async (declaration, P, message) => {
    const problems = await problemsIn(`Parameters:\n  P: { ${declaration} }\n${QUEUE}`, { parameters: { P } });
    expect(problems).toEqual(message ? [`template.yaml:2: parameter P: ${message}`] : []);
  });

  it('refuses a value for a parameter that there is not', async () => {
    const problems = await problemsIn(`Parameters:\n  Stage: { Type: String }\n${QUEUE}`, {
      parameters: { stage: 'a' },
    });
    expect(problems).toEqual(['template.yaml:1: template.yaml has no parameter "stage"; did you mean "Stage"?']);
  });

  it('evaluates assertions once their parameters are known', async () => {
    const template = `Parameters: { Stage: { Type: String }, Size: { Type: String, Default: small } }
Rules:
  BigInProd:
    RuleCondition: !Equals [!Ref Stage, prod]
    Assertions:
      - Assert: !Contains [[large, huge], !Ref Size]
        AssertDescription: prod needs room
${QUEUE}`;
    expect(await problemsIn(template)).toEqual([]);
    expect(await problemsIn(template, { parameters: { Stage: 'dev' } })).toEqual([]);
    expect(await problemsIn(template, { parameters: { Stage: 'prod' } })).toEqual([
      'template.yaml:6: rule BigInProd: prod needs room',
    ]);
  });
});

describe.each(['', ', Default: ""'])('the branches of a condition on a parameter {Type: String%s}', (fallback) => {
  const header = `Parameters: { Delay: { Type: String${fallback} } }
Conditions: { HasDelay: !Not [!Equals [!Ref Delay, ""]] }
${QUEUE}    Properties:
`;

  it('are both checked', async () => {
    const template = `${header}      Tags: !If [HasDelay, [{ Key: a, Valeu: !Ref Gone }], []]\n`;
    expect(await problemsIn(template)).toEqual([
      expect.stringContaining('refers to "Gone"'),
      expect.stringContaining('"Valeu" is not a property of Tags'),
    ]);
  });

  it('are not blamed for values that never reach them', async () => {
    const template = `${header}      DelaySeconds: !If [HasDelay, !Ref Delay, !Ref AWS::NoValue]
      QueueName: !If [HasDelay, !Ref Setting, none]
${ssmParameter('!If [HasDelay, !Select [1, !Split [",", !Ref Delay]], !Ref Queue]')}    Condition: HasDelay`;
    expect(await problemsIn(template)).toEqual([]);
  });

  it('may hold a loop whose names are not known', async () => {
    const template = `${header}      DelaySeconds: 1
  Fn::ForEach::Queues: [N, !Split [",", !Ref Delay], { "Extra&{N}": { Type: AWS::SQS::Queue } }]
Outputs:
  Fn::ForEach::Urls: [N, !Split [",", !Ref Delay], { "Url&{N}": { Value: !Sub "\${Extra&{N}.Arn}" } }]`;
    expect(await problemsIn(template)).toEqual([]);
  });
});

describe('what only CloudFormation can do', () => {
  const other = (body: string) => `${QUEUE}  Other: { ${body} }`;

  it.each([
    [`Transform: Count\n${QUEUE}    Count: 3`, 'the macro Count'],
    [`Transform: AWS::Serverless-2016-10-31\nGlobals: {}\n${QUEUE}`, 'the SAM transform'],
    [`${QUEUE}    Properties:\n      Fn::Transform: { Name: AWS::Include }`, 'the macro AWS::Include'],
    [other('Type: AWS::Serverless::Function'), 'AWS::Serverless::Function is a SAM resource'],
    [other('Type: Custom::Seed'), 'Custom::Seed is a custom resource'],
    [other('Type: AWS::CloudFormation::WaitConditionHandle'), 'Cloud Control does not have it'],
    [other('Type: AWS::OpsWorks::Stack'), 'Cloud Control does not have it'],
    [other('Type: Acme::Widget::Thing'), 'AWS publishes no schema'],
    [other('Type: AWS::CloudFormation::Stack, Properties: { TemplateURL: "https://example.com/t" }'), 'relative path'],
    [other('Type: AWS::EC2::Instance'), 'does not create or destroy AWS::EC2::Instance'],
    [
      other('Type: AWS::Logs::LogGroup, Properties: { RetentionInDays: 7 }'),
      'cannot manage the property RetentionInDays',
    ],
    [`${QUEUE}    CreationPolicy: {}`, 'CreationPolicy waits for signals'],
  ])('is refused by name, and accepted in guard mode: %j', async (template, name) => {
    const problems = await problemsIn(template);
    expect(problems).toEqual([expect.stringContaining(name)]);
    expect(problems[0]).toContain('use guard mode');
    expect(await problemsIn(guarded(template))).toEqual([]);
  });

  it('is listed as skipped in guard mode, and what comes from it is not made up', async () => {
    const values = ['!GetAtt Other.Token', '!Ref AWS::StackId', '!Ref Other'];
    const template = `${other('Type: Custom::Seed')}\n${values.map((value, n) => ssmParameter(value, `P${n}`)).join('')}`;
    const stack = await define({ ...guarded(template), 'setpoint.yaml': 'mode: guard\nids: { Other: seed-1 }' });
    const { P0, P1, P2 } = propertiesOf(stack);
    expect([P0.Value, P1.Value, P2.Value]).toEqual([KNOWN_AFTER_APPLY, KNOWN_AFTER_APPLY, 'seed-1']);
    expect(stack.skipped).toMatchObject([{ logicalId: 'Other', type: 'Custom::Seed' }]);
    expect(stack.resources.flatMap(({ dependsOn }) => dependsOn)).toEqual([]);
  });
});
