import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parse, stringify } from 'yaml';
import { compare } from '../../lib/drivers/compare.ts';
import { digestOf, type Properties } from '../../lib/model/json.ts';
import { type Circumstances, QUEUE, recordOf, written } from './support.ts';

const resource = (type: string, properties: string, name = 'It') =>
  `  ${name}:\n    Type: ${type}\n    Properties:\n${properties.replace(/^/gm, '      ')}\n`;
const template = (properties: string, type = QUEUE, head = '') => `${head}Resources:\n${resource(type, properties)}`;

const DELAYED = recordOf(QUEUE, { DelaySeconds: 1 }, { DelaySeconds: 9 });
const DELAY = 'Parameters:\n  Delay: { Type: Number, Default: 1, MaxValue: 10 }\n';
const BY_PARAMETER = template('DelaySeconds: !Ref Delay', QUEUE, DELAY);
const TWO = 'name: shop\nenvironments:\n  dev:\n  prod:\n';

/** Expects that text to be the only edit, in that file. */
async function edits(
  files: Record<string, string> | string,
  record: typeof DELAYED,
  [file, from, to]: string[],
  given?: Circumstances,
) {
  const { changed, manual } = await written(files, record, given);
  const before = typeof files === 'string' ? files : (files[file as string] as string);
  expect({ changed, manual }).toEqual({
    changed: { [file as string]: before.replace(from as string, () => to as string) },
    manual: [],
  });
}

async function leaves(
  files: Record<string, string> | string,
  record: typeof DELAYED,
  said: string,
  given?: Circumstances,
) {
  const { changed, manual } = await written(files, record, given);
  expect({ changed, manual }).toEqual({ changed: {}, manual: [expect.stringContaining(said)] });
}

describe('a value from a parameter', () => {
  it('goes to the default of a bundle with one environment', () =>
    edits(BY_PARAMETER, DELAYED, ['template.yaml', 'Default: 1', 'Default: 9']));

  it("goes to the environment's own value, or gives it one", async () => {
    const listed = `${TWO}    parameters:\n      Delay: 1 # short\n`;
    await edits({ 'template.yaml': BY_PARAMETER, 'setpoint.yaml': listed }, DELAYED, ['setpoint.yaml', '1 #', '9 #']);
    const added = ['setpoint.yaml', 'prod:\n', 'prod:\n    parameters:\n      Delay: 9\n'];
    await edits({ 'template.yaml': BY_PARAMETER, 'setpoint.yaml': TWO }, DELAYED, added);
  });

  it('is left where two environments share it by an anchor', () => {
    const manifest = 'name: shop\nenvironments:\n  dev: &all { parameters: { Delay: 1 } }\n  prod: *all\n';
    return leaves(
      { 'template.yaml': BY_PARAMETER, 'setpoint.yaml': manifest },
      DELAYED,
      'would also change It in shop/dev',
    );
  });

  it.each<[string, string, Circumstances]>([
    ['which other values use too', `${BY_PARAMETER}Outputs:\n  It: { Value: !Sub "\${Delay}s" }\n`, {}],
    ['so give it with -p', BY_PARAMETER, { parameters: { Delay: '1' } }],
    ['so give it with -p', BY_PARAMETER.replace(', Default: 1', ''), {}],
    ['so give it to CloudFormation', BY_PARAMETER, { isFollowed: true }],
    ['which is read from SSM', BY_PARAMETER.replace('Number', '"AWS::SSM::Parameter::Value<String>"'), {}],
  ])('is left, %s', (why, text, given) =>
    leaves(
      text,
      DELAYED,
      `template.yaml:7 Set DelaySeconds to 9. Its value comes from the parameter Delay, ${why}`,
      given,
    ),
  );

  it('is left if the parameter does not allow it', () =>
    leaves(BY_PARAMETER, recordOf(QUEUE, { DelaySeconds: 1 }, { DelaySeconds: 11 }), 'above its MaxValue'));
});

describe('a value that other text gives', () => {
  const MAPPED = template(
    'DelaySeconds: !FindInMap [By, !Ref AWS::Region, Delay]',
    QUEUE,
    'Mappings:\n  By:\n    eu-west-1: { Delay: 1 }\n',
  );
  const CHOSEN = template(
    'DelaySeconds: !If [Slow, 1, 1]',
    QUEUE,
    'Parameters:\n  P: { Type: String, Default: a }\nConditions:\n  Slow: !Equals [!Ref P, a]\n',
  );
  const ANCHORED = `Resources:\n  Other:\n    Type: ${QUEUE}\n    Properties: &all\n      DelaySeconds: &delay 1\n`;

  it('is edited in a mapping', () => edits(MAPPED, DELAYED, ['template.yaml', 'Delay: 1', 'Delay: 9']));

  it('is left in a mapping that another environment may read', () =>
    leaves(
      { 'template.yaml': MAPPED, 'setpoint.yaml': TWO },
      DELAYED,
      'template.yaml:3 Set DelaySeconds to 9. Its value comes from the mapping',
    ));

  it("is edited in a followed stack's branch only once -p tells which", async () => {
    await leaves(CHOSEN, DELAYED, 'It depends on the condition Slow', { isFollowed: true });
    await edits(CHOSEN, DELAYED, ['template.yaml', '1, 1]', '1, 9]'], { isFollowed: true, parameters: { P: 'b' } });
  });

  it('is left at an anchor, and overrides a merge', async () => {
    await leaves(ANCHORED + resource(QUEUE, 'DelaySeconds: *delay'), DELAYED, 'would also change Other');
    await edits(ANCHORED + resource(QUEUE, '<<: *all'), DELAYED, [
      'template.yaml',
      '*all\n',
      '*all\n      DelaySeconds: 9\n',
    ]);
  });

  it('is left at an anchor that an undecided branch uses', () => {
    const text =
      CHOSEN.replace('!If [Slow, 1, 1]', '&delay 1') + resource(QUEUE, 'DelaySeconds: !If [Slow, *delay, 2]', 'Other');
    return leaves(text, DELAYED, 'would also change Other', { isFollowed: true });
  });

  it('is left in a dynamic reference', () =>
    leaves(template('DelaySeconds: "{{resolve:ssm:delay}}"'), DELAYED, 'comes from a dynamic reference'));

  it('is edited as a literal that environments share, with a note', async () => {
    const { notes } = await written({ 'template.yaml': template('DelaySeconds: 1'), 'setpoint.yaml': TWO }, DELAYED);
    expect(notes).toEqual([expect.stringContaining('also holds for shop/dev')]);
  });
});

describe('text', () => {
  const TOPIC = 'AWS::SNS::Topic';
  const named = (from: string, to: string) => recordOf(TOPIC, { DisplayName: from }, { DisplayName: to });
  const SUB = template('DisplayName: !Sub ${AWS::Region}-orders', TOPIC);

  it('is edited in a Fn::Sub away from its variables', async () => {
    await edits(SUB, named('eu-west-1-orders', 'eu-west-1-${x}'), ['template.yaml', 'orders', '${!x}']);
    await leaves(SUB, named('eu-west-1-orders', 'eu-west-12-orders'), 'comes from Fn::Sub');
  });

  it('is never written as a dynamic reference', () =>
    leaves(
      template('DisplayName: a', TOPIC),
      named('a', '{{resolve:secretsmanager:prod}}'),
      'for a function or a dynamic reference',
    ));

  it("is read by YAML 1.1 in CloudFormation's template", () =>
    edits(template('DisplayName: yes', TOPIC), named('true', 'off'), ['template.yaml', 'yes', '"off"'], {
      isFollowed: true,
    }));

  it.each(['(secret:0123abcd)', '(20000 characters, digest 0123abcd)', '****'])(
    'is not written as %s',
    async (value) => {
      const { changed, manual } = await written(template('DisplayName: a', TOPIC), named('a', value));
      expect({ changed, manual }).toEqual({
        changed: {},
        manual: [expect.stringMatching(/^template.yaml:5 Set DisplayName to its live/)],
      });
    },
  );

  it('that the source builds from a secret is not shown', async () => {
    const text = template(
      'DisplayName: !Ref P',
      TOPIC,
      'Parameters:\n  P: { Type: String, NoEcho: true, Default: hunter2 }\n',
    );
    await leaves(text, named('a', 'b'), 'builds this property from a secret');
  });
});

describe('a list', () => {
  const ROLE = 'AWS::IAM::Role';
  const attached = (from: string[], to: string[]) =>
    recordOf(ROLE, { ManagedPolicyArns: from }, { ManagedPolicyArns: to });
  const policy = (...Statement: object[]) => ({ Version: '2012-10-17', Statement }) as Properties;

  it('keeps the members that the source cannot tell, or leaves out', async () => {
    const text = template('ManagedPolicyArns:\n  - !Ref AWS::NoValue\n  - a\n  - !ImportValue b', ROLE);
    const edit = ['template.yaml', '  - a\n        - !ImportValue b', '  - !ImportValue b\n        - c'];
    await edits(text, attached(['a', 'b'], ['c', 'b']), edit);
  });

  it('takes a later member after an earlier run', () =>
    edits(template('ManagedPolicyArns: [a, b]', ROLE), attached(['a'], ['a', 'b', 'c']), [
      'template.yaml',
      'b]',
      'b, c]',
    ]));

  it('is left if the source has a member of its own', () =>
    leaves(
      template('ManagedPolicyArns: [a, x]', ROLE),
      attached(['a'], ['a', 'b']),
      'The source has ["a", "x"], but ["a"] was deployed',
    ));

  it('has a widened statement edited in place, also in JSON text', async () => {
    const statement = (Action: string[]) => ({
      Sid: 'Read',
      Effect: 'Allow',
      Action,
      Resource: 'arn:aws:s3:::eu-west-1',
    });
    const inline = (...actions: string[]) => ({
      Policies: [{ PolicyName: 'p', PolicyDocument: policy(statement(actions)) }],
    });
    const record = recordOf(ROLE, inline('s3:Get*'), inline('s3:Get*', 's3:Put*'));
    const yaml = stringify(inline('s3:Get*'))
      .trimEnd()
      .replace('arn:aws:s3:::eu-west-1', () => '!Sub arn:aws:s3:::${AWS::Region}');
    await edits(template(yaml, ROLE), record, ['template.yaml', 's3:Get*', `s3:Get*\n${' '.repeat(18)}- s3:Put*`]);
    const text = `Policies:\n  - PolicyName: p\n    PolicyDocument: '${JSON.stringify(policy(statement(['s3:Get*'])))}'`;
    await edits(template(text, ROLE), record, ['template.yaml', '"s3:Get*"', '"s3:Get*", "s3:Put*"']);
  });

  it('ends as it is live, whatever has been added, removed or edited', () => {
    const GROUP = 'AWS::EC2::SecurityGroup';
    const rule = fc.tuple(
      fc.constantFrom(22, 80, 443),
      fc.constantFrom('10.0.0.0/8', '0.0.0.0/0'),
      fc.constantFrom('yes', 'a: b', 'web'),
    );
    const sides = fc.uniqueArray(rule, { maxLength: 4, selector: ([port, cidr]) => port + cidr }).chain((rules) =>
      fc.constantFrom('0755', 'no', '#', 'a\nb').map((Value) => ({
        GroupDescription: 'web',
        SecurityGroupIngress: rules.map(([port, CidrIp, Description]) => ({
          IpProtocol: 'tcp',
          FromPort: port,
          ToPort: port,
          CidrIp,
          Description,
        })),
        Tags: [{ Key: 'Team', Value }],
      })),
    );
    const writers = fc.constantFrom<(it: object) => string>(
      (it) => stringify(it, { version: '1.1' }),
      (it) => JSON.stringify(it, null, 2),
    );
    return fc.assert(
      fc.asyncProperty(sides, sides, writers, async (declared, live, write) => {
        const text = write({ Resources: { It: { Type: GROUP, Properties: declared } } });
        const { changed, manual } = await written(text, recordOf(GROUP, declared, live));
        const { Properties } = parse(changed['template.yaml'] ?? text, { version: '1.1' }).Resources.It;
        expect([manual, compare(GROUP, Properties, live).changes]).toEqual([[], []]);
      }),
      { seed: 18, numRuns: Number(process.env.SETPOINT_RUNS ?? 30) },
    );
  });
});

describe('a nested stack', () => {
  const NESTED = { ...DELAYED, logicalId: 'Inner.It' };
  const uses = (name: string, rest = '') =>
    resource('AWS::CloudFormation::Stack', `TemplateURL: parts/queue.yaml${rest}`, name);
  const files = (main: string, inner: string) => ({ 'main.yaml': `Resources:\n${main}`, 'parts/queue.yaml': inner });

  it('is edited in its file, unless it is used twice', async () => {
    const inner = template('DelaySeconds: 1');
    await edits(files(uses('Inner'), inner), NESTED, ['parts/queue.yaml', '1', '9']);
    await leaves(files(uses('Inner') + uses('Twin'), inner), NESTED, 'would also change Twin.It');
  });

  it('is given the value by its parent', async () => {
    const main = uses('Inner', '\nParameters: { Delay: 1 }') + uses('Twin');
    await edits(files(main, BY_PARAMETER), NESTED, ['main.yaml', 'Delay: 1', 'Delay: 9'], { isFollowed: true });
  });

  it('that is in S3 is named', () =>
    leaves(
      `Resources:\n${uses('Inner').replace('parts', 'https://b.s3.amazonaws.com')}`,
      NESTED,
      'template.yaml:2 Set DelaySeconds to 9. It is in a nested',
      { isFollowed: true },
    ));
});

describe('a SAM template', () => {
  const SAM = template(
    'Handler: a.b',
    'AWS::Serverless::Function',
    'Transform: AWS::Serverless-2016-10-31\nGlobals:\n  Function: { Timeout: 5 }\n',
  );
  const changed = (from: Properties, to: Properties) => recordOf('AWS::Lambda::Function', from, to);

  it('has a function override its globals', () =>
    edits(SAM, changed({ Timeout: 5 }, { Timeout: 9 }), ['template.yaml', 'a.b\n', 'a.b\n      Timeout: 9\n'], {
      isFollowed: true,
    }));

  it('is left for what SAM makes', async () => {
    const traced = changed({ TracingConfig: { Mode: 'PassThrough' } }, { TracingConfig: { Mode: 'Active' } });
    await leaves(SAM, traced, 'SAM builds this property', { isFollowed: true });
    await leaves(SAM, { ...DELAYED, logicalId: 'ItQueue' }, 'AWS::Serverless-2016-10-31 must make it', {
      isFollowed: true,
    });
  });
});

describe('a source that is not the deployed one', () => {
  const NAMED = recordOf(QUEUE, { QueueName: 'a', DelaySeconds: 1 }, { QueueName: 'a', DelaySeconds: 9 });

  it.each<[string | Record<string, string>, string]>([
    [
      { 'setpoint.yaml': 'name: other', 'template.yaml': template('DelaySeconds: 1') },
      'is the bundle other, and not shop',
    ],
    [template('DelaySeconds: 1').replace('It', 'Other'), 'template.yaml does not declare It'],
    [template('DisplayName: a', 'AWS::SNS::Topic'), 'template.yaml:2: It is a AWS::SNS::Topic here'],
    [template('QueueName: b\nDelaySeconds: 1'), 'has another QueueName here'],
    [template('DelaySeconds: [1'), 'invalid YAML'],
    ['', 'template.yaml:1: this template is empty'],
    [{ 'notes.txt': '' }, 'found no template'],
  ])('is refused: %j', (files, message) => expect(written(files, NAMED)).rejects.toThrow(message));

  it('is left where it has a third value', () =>
    leaves(
      template('DelaySeconds: 4'),
      DELAYED,
      'template.yaml:5 Set DelaySeconds to 9. The source has 4, but 1 was deployed.',
    ));

  it('can be named by its file among several', () =>
    edits(
      { 'a.yaml': template('DelaySeconds: 1'), 'b.yaml': template('DelaySeconds: 1') },
      DELAYED,
      ['b.yaml', '1', '9'],
      { source: 'b.yaml' },
    ));
});

describe('what is written down', () => {
  const accepted = (now: Properties, live: Properties, deployed: number) => {
    const record = recordOf(QUEUE, now, live);
    return { ...record, declared: { ...record.declared, accepted: { DelaySeconds: digestOf(deployed) } } };
  };
  const TEXT = template('DelaySeconds: 1');
  const SHOWN = [{ path: ['DelaySeconds'], desired: 1, actual: 5 }];

  it('is an accepted value, also once its alert is no longer kept', async () => {
    const record = accepted({ DelaySeconds: 5 }, { DelaySeconds: 5 }, 1);
    for (const given of [{ accepted: [SHOWN] }, {}]) await edits(TEXT, record, ['template.yaml', '1', '5'], given);
  });

  it('is for an alert what it showed, and for an address what is live', async () => {
    const record = accepted({ DelaySeconds: 5 }, { DelaySeconds: 9 }, 1);
    await edits(TEXT, record, ['template.yaml', '1', '5'], { accepted: [SHOWN], shown: SHOWN });
    await edits(TEXT, record, ['template.yaml', '1', '9'], { accepted: [SHOWN] });
  });

  it('is an accepted value that is spelled otherwise than the one deployed, after an older one', () => {
    const redrive = (maxReceiveCount: number | string) => ({
      RedrivePolicy: { deadLetterTargetArn: 'a', maxReceiveCount },
    });
    const record = recordOf(QUEUE, redrive(3), redrive(3));
    record.declared.accepted = { RedrivePolicy: digestOf(redrive('2').RedrivePolicy) };
    const moved = (desired: number) => [{ path: ['RedrivePolicy', 'maxReceiveCount'], desired, actual: desired + 1 }];
    const text = template('RedrivePolicy: { deadLetterTargetArn: a, maxReceiveCount: "2" }');
    return edits(text, record, ['template.yaml', '2', '3'], { accepted: [moved(1), moved(2)] });
  });

  it('is a removal, where AWS no longer shows a value', () =>
    edits(TEXT, recordOf(QUEUE, { DelaySeconds: 1 }, {}), ['template.yaml', '\n      DelaySeconds: 1', ' {}']));

  it('is an accepted setting that nothing declares', () => {
    const live = { DelaySeconds: 1, VisibilityTimeout: 5 };
    const record = recordOf(QUEUE, { DelaySeconds: 1 }, live, {
      drift: { changes: [] },
      observed: { properties: live, baseline: { properties: live } },
    });
    const changes = [{ path: ['VisibilityTimeout'], desired: 30, actual: 5, undeclared: true }];
    return edits(TEXT, record, ['template.yaml', '1\n', '1\n      VisibilityTimeout: 5\n'], { accepted: [changes] });
  });

  it('is for a finding the value that passes, if its rule has one', async () => {
    const record = recordOf(QUEUE, { SqsManagedSseEnabled: false }, { SqsManagedSseEnabled: false });
    const text = template('SqsManagedSseEnabled: false');
    const finding = (edit?: string) =>
      ({ findings: [{ rule: 'SQS.1', message: 'it is open', edit }] }) as Circumstances;
    await edits(
      text,
      record,
      ['template.yaml', 'false', 'true'],
      finding('It: { Properties: { SqsManagedSseEnabled: true } }'),
    );
    await leaves(text, record, 'template.yaml:4 It breaks SQS.1: it is open. Set SqsManaged', finding());
    await leaves(TEXT, DELAYED, 'DelaySeconds has drifted', finding('It: { Properties: { DelaySeconds: 5 } }'));
  });

  it('keeps the other members of a list of keys and values', () => {
    const declared = { LoadBalancerAttributes: [{ Key: 'idle_timeout.timeout_seconds', Value: '30' }] };
    const record = recordOf('AWS::ElasticLoadBalancingV2::LoadBalancer', declared, declared);
    const list = ['LoadBalancerAttributes:', '  - Key: idle_timeout.timeout_seconds', '    Value: "30"'];
    const text = template(list.join('\n'), record.type);
    const edit =
      'It: { Properties: { LoadBalancerAttributes: [{ Key: deletion_protection.enabled, Value: "true" }] } }';
    const added = '"30"\n        - Key: deletion_protection.enabled\n          Value: "true"';
    return edits(text, record, ['template.yaml', '"30"', added], {
      findings: [{ rule: 'ELB.6', edit }],
    } as Circumstances);
  });

  it("is for CDK the construct's path, the property and the value", () =>
    leaves(
      {},
      { ...DELAYED, declared: { ...DELAYED.declared, origin: { cdk: 'Shop/Orders/Resource' } } },
      'Shop/Orders/Resource Set DelaySeconds to 9.',
    ));
});
