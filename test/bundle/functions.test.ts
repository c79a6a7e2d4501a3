import { describe, expect, it } from 'vitest';
import { KNOWN_AFTER_APPLY } from '../../lib/model/definition.ts';
import { define, dependenciesOf, propertiesOf, QUEUE, refusal, ssmParameter } from './support.ts';

const templateWith = (expression: string) => `
Parameters:
  Stage: { Type: String, Default: prod }
  Names: { Type: CommaDelimitedList, Default: "a, b ,c" }
  Switch: { Type: String, Default: True, AllowedValues: [True, False] }
Mappings:
  Sizes:
    prod: { Count: 3, Zones: [x, y] }
    012345678901: { Count: 1.10 }
Conditions:
  IsProd: !Equals [!Ref Stage, prod]
  IsDev: !Not [!Condition IsProd]
  IsOn: !Equals [!Ref Switch, "true"]
  Both: !And [!Condition IsProd, !Condition IsDev]
  Either: { "Fn::Or": [{ Condition: IsProd }, { Condition: IsDev }] }
${QUEUE}${ssmParameter(expression)}`;

describe('an expression', () => {
  it.each([
    ['!Ref Stage', 'prod'],
    ['{ Ref: Queue }', '<Queue>'],
    ['!GetAtt Queue.Arn', '<Queue.Arn>'],
    ['{ "Fn::GetAtt": [Queue, Arn] }', '<Queue.Arn>'],
    ['!Sub "${Stage}-${Queue}-${Queue.Arn}-${!Literal}-$HOME"', 'prod-<Queue>-<Queue.Arn>-${Literal}-$HOME'],
    ['!Sub ["${Stage}/${Id}", { Stage: mine, Id: !Ref Queue }]', 'mine/<Queue>'],
    ['!Sub ["${A}", { A: "${Stage}" }]', '${Stage}'],
    ['!Sub "${AWS::Partition} ${AWS::Region} ${AWS::AccountId}"', 'aws eu-west-1 111122223333'],
    ['!Sub "${AWS::StackName}.${AWS::URLSuffix}"', 'shop-prod.amazonaws.com'],
    ['!Select [1, !Split [/, !Ref AWS::StackId]]', 'shop-prod'],
    ['!Join ["-", [a, !Ref AWS::NoValue, 1.50]]', 'a-1.50'],
    ['!Join ["+", !Ref Names]', 'a+b+c'],
    ['!Select ["1", !GetAZs ""]', 'eu-west-1b'],
    ['!Select [0, { "Fn::GetAZs": !Ref AWS::Region }]', 'eu-west-1a'],
    ['!FindInMap [Sizes, !Ref Stage, Count]', '3'],
    ['!FindInMap [Sizes, "012345678901", Count]', '1.10'],
    ['!FindInMap [Sizes, dev, Count, { DefaultValue: 9 }]', '9'],
    ['!Select [1, !FindInMap [Sizes, prod, Zones]]', 'y'],
    ['!If [IsProd, a, b]', 'a'],
    ['!If [Both, a, b]', 'b'],
    ['!If [Either, a, b]', 'a'],
    ['!If [IsOn, a, b]', 'a'],
    ['!If [IsDev, !Select [9, []], unharmed]', 'unharmed'],
    ['!Base64 héllo', 'aMOpbGxv'],
    ['!Join [" ", !Cidr [192.168.0.0/24, 3, 5]]', '192.168.0.0/27 192.168.0.32/27 192.168.0.64/27'],
    ['!Select [1, !Cidr ["2001:db8:0:ff00::/56", 2, 64]]', '2001:db8:0:ff01::/64'],
    ['{ "Fn::Length": !Ref Names }', '3'],
    ['{ "Fn::ToJsonString": { a: [1, !Ref Stage], b: !Ref AWS::NoValue } }', '{"a":[1,"prod"]}'],
  ])('%s gives %s', async (expression, expected) => {
    expect(propertiesOf(await define(templateWith(expression))).Setting.Value).toBe(expected);
  });

  it.each([
    '!Ref Queue',
    '!Sub "a-${Queue.Arn}"',
    '!Join ["", [a, !Ref Queue]]',
    '!Select [0, !Split [":", !Ref Queue]]',
    '{ "Fn::Base64": !Ref Queue }',
    '!Select [0, !Cidr [!Ref Queue, 1, 8]]',
    '!FindInMap [Sizes, !Ref Queue, Count]',
    '{ "Fn::ToJsonString": [!Ref Queue] }',
  ])('%s is known after apply until the queue exists', async (expression) => {
    const stack = await define(templateWith(expression));
    expect(propertiesOf(stack, () => KNOWN_AFTER_APPLY).Setting.Value).toEqual(KNOWN_AFTER_APPLY);
    expect(dependenciesOf(stack).Setting).toEqual(['Queue']);
  });

  it.each([
    ['!Select [3, !Ref Names]', 'Fn::Select finds no index "3" in a list of 3'],
    ['!FindInMap [Sizes, prod, Cuont]', 'finds no "Cuont" in Mappings.Sizes.prod; did you mean "Count"?'],
    ['!Join [a, b]', 'Fn::Join takes a delimiter and a list of texts'],
    ['!Sub "${Names}"', 'Fn::Sub needs text for "Names", not a list'],
    ['!If [IsPord, a, b]', 'there is no condition "IsPord"; did you mean "IsProd"?'],
    ['!GetAtt Queue.Anr', 'AWS::SQS::Queue has no attribute "Anr"; did you mean "Arn"?'],
    ['!Subb a', 'does not know the function Fn::Subb; did you mean "Fn::Sub"?'],
    ['!ref Stage', 'did you mean "Ref"?'],
    ['!Select [0, !Cidr [10.0.0.0/24, 3, 7]]', 'the block is too small'],
    ['!Select [0, !GetAZs us-east-1]', 'lists the zones of eu-west-1 only'],
    ['{ "Fn::ImportValue": !Ref Queue }', 'cannot depend on a resource'],
    ['{ "Fn::RefAll": AWS::EC2::VPC::Id }', 'in Rules only'],
    ['!Rain::Embed code.py', 'a directive of the Rain tool'],
  ])('%s is refused', async (expression, message) => {
    expect(await refusal(() => define(templateWith(expression)))).toEqual([expect.stringContaining(message)]);
  });

  it('depends only on the branch that is taken', async () => {
    expect(dependenciesOf(await define(templateWith('!If [IsDev, !Ref Queue, none]'))).Setting).toEqual([]);
  });

  it('fails at resolve on what only the real value shows', async () => {
    const stack = await define(templateWith('!Select [5, !Split [":", !Ref Queue]]'));
    expect(await refusal(() => propertiesOf(stack))).toEqual([expect.stringContaining('no index "5" in a list of 1')]);
  });
});

describe('Fn::ForEach', () => {
  it('unrolls resources, conditions, properties and outputs, also nested', async () => {
    const stack = await define(`
Transform: AWS::LanguageExtensions
Parameters:
  Teams: { Type: CommaDelimitedList, Default: "red-1,blue" }
Conditions:
  Fn::ForEach::Teams: [Team, !Ref Teams, { "IsBlue&{Team}": !Equals [!Ref Team, blue] }]
Resources:
  Fn::ForEach::Teams:
    - Team
    - !Ref Teams
    - Fn::ForEach::Kinds:
        - Kind
        - [In, Out]
        - "Queue&{Team}\${Kind}":
            Type: AWS::SQS::Queue
            Properties:
              QueueName: !Sub "\${Team}-\${Kind}"
              DelaySeconds: !If [!Sub "IsBlue&{Team}", 5, !Ref AWS::NoValue]
  Index:
    Type: AWS::SSM::Parameter
    Properties:
      Type: String
      Value: x
      Tags:
        Fn::ForEach::Tags: [Kind, [In, Out], { "\${Kind}": !Sub "\${Queueblue\${Kind}.Arn}" }]
Outputs:
  Fn::ForEach::Urls: [Kind, [In], { "Url\${Kind}": { Value: { Ref: !Sub "Queueblue\${Kind}" } } }]
`);
    expect(propertiesOf(stack)).toEqual({
      Queuered1In: { QueueName: 'red-1-In' },
      Queuered1Out: { QueueName: 'red-1-Out' },
      QueueblueIn: { QueueName: 'blue-In', DelaySeconds: 5 },
      QueueblueOut: { QueueName: 'blue-Out', DelaySeconds: 5 },
      Index: { Type: 'String', Value: 'x', Tags: { In: '<QueueblueIn.Arn>', Out: '<QueueblueOut.Arn>' } },
    });
    expect(stack.outputs.map((output) => [output.name, output.resolve((id) => id)])).toEqual([
      ['UrlIn', 'QueueblueIn'],
    ]);
  });

  it('refuses to make one name twice', async () => {
    const template = 'Resources:\n  Fn::ForEach::A: [N, [a-b, ab], { "Q&{N}": { Type: AWS::SQS::Queue } }]';
    expect(await refusal(() => define(template))).toEqual(['template.yaml:2: Fn::ForEach makes "Qab" more than once']);
  });
});
