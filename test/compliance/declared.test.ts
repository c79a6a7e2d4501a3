import { describe, expect, it } from 'vitest';
import { reviewBundle } from '../../lib/bundle/index.ts';
import { reviewDeclared } from '../../lib/compliance/declared.ts';
import { KNOWN_AFTER_APPLY } from '../../lib/model/definition.ts';
import { DEFAULT_LIMITS, withMandatoryRules } from '../../lib/model/limits.ts';
import { bundleOf, define } from '../bundle/support.ts';

const NOW = Date.parse('2027-03-01T23:59:59Z');
const OWNER = '{ id: owner, type: "*", require: "has(tags.Owner)", enforce: true }';

const filesOf = (compliance: string, resources: string[], rest = '') => ({
  'setpoint.yaml': `compliance:\n  ${compliance}\n${rest}`,
  'template.yaml': [
    'Resources:',
    ...resources.map((resource) => `  ${resource}`),
    'Parameters: { Delay: { Type: Number, Default: 0 } }',
  ].join('\n'),
});
const lines = (review) =>
  Object.fromEntries(
    ['errors', 'warnings'].map((kind) => [
      kind,
      review[kind].map(({ file, line, message }) => `${file}:${line}: ${message}`),
    ]),
  );
const review = async (files, now = NOW) => lines(await reviewBundle(bundleOf(files), { now }));
const planned = async (files, limits = DEFAULT_LIMITS) => {
  const definition = await define(files);
  const settings = withMandatoryRules(definition.settings, limits);
  return lines(
    await reviewDeclared({ ...definition, settings }, NOW, { references: () => KNOWN_AFTER_APPLY, namesOf: () => [] }),
  );
};

const aQueue = (properties = '', id = 'Orders') => `${id}: { Type: AWS::SQS::Queue, Properties: { ${properties} } }`;
const OWNED = aQueue('Tags: [{ Key: Owner, Value: ops }], DelaySeconds: 900', 'Other');
const enforcing = (type: string, require: string) =>
  `rules: [{ id: r, type: "${type}", require: '${require}', enforce: true }]`;
const CLEAN = { errors: [], warnings: [] };
const BROKEN = { errors: [expect.stringContaining('breaks')], warnings: [] };
const WARNED = { errors: [], warnings: [expect.any(String)] };

describe('a declared resource', () => {
  it('that breaks an enforced rule is an error at its line', async () => {
    expect(await review(filesOf(`rules: [${OWNER}]`, [OWNED, aQueue()]))).toEqual({
      errors: ['template.yaml:3: Orders breaks rule owner (medium, enforced): has(tags.Owner) is false.'],
      warnings: [],
    });
  });

  it('is only warned of if the rule is not enforced, or the stack is guarded', async () => {
    expect(await review(filesOf(`rules: [${OWNER.replace('true', 'false')}]`, [aQueue()]))).toEqual(WARNED);
    expect(await review(filesOf(`rules: [${OWNER}]`, [aQueue()], 'mode: guard'))).toEqual(WARNED);
  });

  it('is excused through the last day of its exception', async () => {
    const exception = '{ rule: owner, resource: Orders, until: 2027-03-01, reason: migration }';
    const files = filesOf(`rules: [${OWNER}]\n  exceptions: [${exception}]`, [aQueue()]);
    expect(await review(files)).toEqual(CLEAN);
    expect(await review(files, NOW + 1000)).toEqual({
      errors: [expect.stringContaining('Its exception ran out on 2027-03-01.')],
      warnings: ['setpoint.yaml:3: the exception from owner for Orders ran out on 2027-03-01; renew it or take it out'],
    });
  });

  it('has the defaults inside an object that it leaves out, where a read shows them', async () => {
    const rules = enforcing('AWS::ECR::Repository', 'properties.EncryptionConfiguration.EncryptionType == "AES256"');
    expect(await review(filesOf(rules, ['Images: { Type: AWS::ECR::Repository }']))).toEqual(CLEAN);
  });

  it('is checked in each environment', async () => {
    const environments = 'environments: { dev: , prod: { parameters: { Delay: 9 } } }';
    const files = filesOf(
      enforcing('AWS::SQS::Queue', 'properties.DelaySeconds == 0'),
      [aQueue('DelaySeconds: !Ref Delay')],
      environments,
    );
    expect((await review(files)).errors).toEqual([expect.stringContaining('in shop/prod: Orders breaks')]);
  });

  it("is held to the installer's rule, whatever the bundle says", async () => {
    const rule = { id: 'owner', type: '*', require: 'has(tags.Owner)', severity: 'high', enforce: true } as const;
    const limits = { ...DEFAULT_LIMITS, compliance: { packs: [], rules: [rule], exceptions: [] } };
    const own =
      'rules: [{ id: owner, type: "*", require: "true" }]\n  exceptions: [{ rule: owner, resource: "*", until: 2099-01-01, reason: x }]';
    expect(await planned(filesOf(own, [aQueue()]), limits)).toEqual({
      errors: [expect.stringMatching(/breaks the installer's rule owner .* Only the installer's exceptions/)],
      warnings: ['setpoint.yaml:2: rule owner is not used, since the installer has a rule with that id'],
    });
  });
});

describe("a bundle's exception", () => {
  const warningsOf = async (rule: string, resource: string, names?: string[]) => {
    const exception = `exceptions: [{ rule: ${rule}, resource: "${resource}", until: 2099-01-01, reason: x }]`;
    const definition = await define(filesOf(exception, [aQueue('QueueName: orders')]));
    const known = names && ({ references: undefined, namesOf: () => names } as never);
    return lines(await reviewDeclared({ ...definition, stack: 'shop/dev' }, NOW, known)).warnings;
  };

  it.each(['*', 'Orders', 'ord*', 'arn:aws:sqs:eu-west-1:111122223333:orders', 'shop/prod/OnlyThere'])(
    'for %s gets no warning',
    async (resource) => expect(await warningsOf('SQS.1', resource)).toEqual([]),
  );

  it.each([
    ['S3.8', '*', undefined, 'the rule covers no resource of this stack'],
    ['IAM.4', '*', undefined, 'the rule covers no resource of this stack'],
    ['SQS.1', 'legacy-*', undefined, 'matches no name that the template gives'],
    ['SQS.1', 'other/prod/Orders', undefined, 'matches no name that the template gives'],
    ['SQS.1', 'legacy', ['https://sqs/orders'], 'no resource of this stack that the rule covers has that name'],
  ])('from %s for %s is pointed out, with what to do', async (rule, resource, names, why) => {
    const [warning, ...others] = await warningsOf(rule, resource, names);
    expect(others).toEqual([]);
    expect(warning).toMatch(new RegExp(`^setpoint.yaml:2: .*${why}.*take it out.*installer.*setpoint accept`, 'i'));
  });
});

describe('a value that comes from another resource', () => {
  const withTag = (tag: string, rules = `rules: [${OWNER}]`) => filesOf(rules, [OWNED, aQueue(`Tags: [${tag}]`)]);

  it('leaves a tag present, and an absent one absent', async () => {
    expect(await planned(withTag('{ Key: Owner, Value: !Ref Other }'))).toEqual(CLEAN);
    expect(await planned(withTag('{ Key: Team, Value: !Ref Other }'))).toEqual(BROKEN);
    expect(await planned(withTag('{ Key: !Ref Other, Value: x }'))).toEqual(BROKEN);
  });

  it('gives a warning where the verdict turns on it', async () => {
    expect(await planned(withTag('{ Key: Owner, Value: !Ref Other }', enforcing('*', 'tags.Owner == "ops"')))).toEqual({
      errors: [],
      warnings: [
        expect.stringMatching(/^template.yaml:3: Orders cannot be checked against rule r .* Tags is not known yet/),
      ],
    });
  });

  it('is followed where the bundle declares it', async () => {
    const setting = 'Setting: { Type: AWS::SSM::Parameter, Properties: { Type: String, Value: "900" } }';
    const resources = [aQueue('DelaySeconds: !GetAtt Setting.Value'), setting];
    expect(await review(filesOf(enforcing('AWS::SQS::Queue', 'properties.DelaySeconds < 60'), resources))).toEqual(
      BROKEN,
    );
  });
});

describe('what only the account can tell', () => {
  it('does not hide the rest of a resource from validate', async () => {
    const lookups = 'QueueName: "{{resolve:ssm:/name}}", KmsMasterKeyId: !ImportValue key';
    expect(await review(filesOf(`rules: [${OWNER}]`, [aQueue(lookups)]))).toEqual(BROKEN);
  });

  it.each(['has(properties.KmsMasterKeyId)', '!has(properties.KmsMasterKeyId)'])(
    'leaves %s to the rollout',
    async (require) => {
      const files = filesOf(enforcing('AWS::SQS::Queue', require), [
        aQueue('KmsMasterKeyId: !If [InIreland, key, !Ref AWS::NoValue]'),
      ]);
      files['template.yaml'] += '\nConditions: { InIreland: !Equals [!Ref AWS::Region, eu-west-1] }';
      expect(await review(files)).toEqual(WARNED);
      expect(await planned(files)).toEqual(require.startsWith('!') ? BROKEN : CLEAN);
    },
  );
});

describe('what a sibling declares counts as part of the resource', () => {
  const GROUP = 'Web: { Type: AWS::EC2::SecurityGroup, Properties: { GroupDescription: web } }';
  const ingress = (peer: string) =>
    `In: { Type: AWS::EC2::SecurityGroupIngress, Properties: { GroupId: !Ref Web, IpProtocol: tcp, FromPort: 22, ToPort: 22, ${peer} } }`;

  it("for a group's rules, and its default way out", async () => {
    const closed = (list: string) =>
      enforcing('AWS::EC2::SecurityGroup', `!properties.${list}.exists(r, has(r.CidrIp) && r.CidrIp == "0.0.0.0/0")`);
    expect(await review(filesOf(closed('SecurityGroupIngress'), [GROUP, ingress('CidrIp: 0.0.0.0/0')]))).toEqual(
      BROKEN,
    );
    expect(
      await review(filesOf(closed('SecurityGroupIngress'), [GROUP, ingress('SourceSecurityGroupId: !Ref Web')])),
    ).toEqual(CLEAN);
    expect(await review(filesOf(closed('SecurityGroupEgress'), [GROUP]))).toEqual(BROKEN);
  });

  it("for a queue's policy", async () => {
    const rules = enforcing(
      'AWS::SQS::Queue',
      '!has(properties.Policy) || properties.Policy.Statement.all(s, s.Effect == "Deny")',
    );
    const policy = (effect: string) =>
      `Access: { Type: AWS::SQS::QueuePolicy, Properties: { Queues: [!Ref Orders], PolicyDocument: { Statement: { Effect: ${effect}, Principal: "*", Action: "sqs:*", Resource: !GetAtt Orders.Arn } } } }`;
    expect(await review(filesOf(rules, [aQueue(), policy('Deny')]))).toEqual(CLEAN);
    expect(await review(filesOf(rules, [aQueue(), policy('Allow')]))).toEqual(BROKEN);
  });
});

describe("a pack's control", () => {
  const PLAIN = aQueue('SqsManagedSseEnabled: false');

  it('warns, with the edit that meets it', async () => {
    expect(await review(filesOf('packs: [baseline]', [PLAIN]))).toEqual({
      errors: [],
      warnings: [
        expect.stringMatching(/^template.yaml:2: Orders breaks rule SQS.1 .* set SqsManagedSseEnabled: true\.$/),
      ],
    });
  });

  it('is not put off by a value that is not known, beside one that breaks it', async () => {
    const rule = (peer: string) => `{ IpProtocol: tcp, FromPort: 22, ToPort: 22, ${peer} }`;
    const group = (...rules: string[]) =>
      filesOf('rules: [{ id: EC2.19, enforce: true }]', [
        'Other: { Type: AWS::EC2::SecurityGroup, Properties: { GroupDescription: other } }',
        `Web: { Type: AWS::EC2::SecurityGroup, Properties: { GroupDescription: web, SecurityGroupIngress: [${rules}] } }`,
      ]);
    const fromOther = rule('SourceSecurityGroupId: !Ref Other');
    expect(await planned(group(fromOther))).toEqual(WARNED);
    expect(await planned(group(fromOther, rule('CidrIp: 0.0.0.0/0')))).toEqual(BROKEN);
    expect(await planned(group(rule('CidrIp: 0.0.0.0/0, Description: !Ref Other')))).toEqual(BROKEN);
  });

  it('can be enforced', async () => {
    expect(await review(filesOf('rules: [{ id: SQS.1, enforce: true }]', [PLAIN]))).toEqual(BROKEN);
  });
});

describe('a policy that a sibling declares', () => {
  const enforced = (id: string, ...resources: string[]) => filesOf(`rules: [{ id: ${id}, enforce: true }]`, resources);
  const policy = (type: string, target: string, statement: string) =>
    `Access: { Type: AWS::${type}, Properties: { ${target}, PolicyDocument: { Statement: [{ Effect: Allow, Resource: !Ref It, ${statement} }] } } }`;
  const BUCKET =
    'It: { Type: AWS::S3::Bucket, Properties: { PublicAccessBlockConfiguration: { BlockPublicAcls: true, RestrictPublicBuckets: false } } }';
  const onBucket = (statement: string) => policy('S3::BucketPolicy', 'Bucket: !Ref It', statement);

  it.each([
    ['S3.2', BUCKET, 'S3::BucketPolicy', 'Bucket: !Ref It'],
    ['S3.3', BUCKET, 'S3::BucketPolicy', 'Bucket: !Ref It'],
    ['S3.6', BUCKET, 'S3::BucketPolicy', 'Bucket: !Ref It'],
    ['SQS.3', aQueue('', 'It'), 'SQS::QueuePolicy', 'Queues: [!Ref It]'],
    ['SNS.4', 'It: { Type: AWS::SNS::Topic }', 'SNS::TopicPolicy', 'Topics: [!Ref It]'],
  ])('is refused by %s if it is public, and not if a condition narrows it', async (id, host, type, target) => {
    const open = 'Principal: "*", Action: "*"';
    const narrowed = `${open}, Condition: { ArnEquals: { "aws:SourceArn": !GetAtt Other.Arn } }`;
    expect(await review(enforced(id, host))).toEqual(CLEAN);
    expect(await review(enforced(id, host, policy(type, target, open)))).toEqual(BROKEN);
    expect(await planned(enforced(id, host, OWNED, policy(type, target, narrowed)))).toEqual(WARNED);
  });

  it("is not taken for another account's until the stack's account is known", async () => {
    const files = enforced('S3.6', BUCKET, onBucket('Principal: { AWS: "999988887777" }, Action: "s3:*"'));
    expect(await review(files)).toEqual(WARNED);
    expect(await planned(files)).toEqual(BROKEN);
  });
});

describe('however a sibling names its host', () => {
  const PUBLIC = 'PolicyDocument: { Statement: [{ Effect: Allow, Principal: "*", Action: "*", Resource: "*" }] }';
  const PRIVATE = PUBLIC.replace('Principal: "*"', 'Principal: { AWS: "777788889999" }');
  const NOT_PUBLIC = '!has(properties.Policy) || properties.Policy.Statement.all(s, !("*" in s.Principal.AWS))';
  const TOPIC = 'It: { Type: AWS::SNS::Topic, Properties: { TopicName: news } }';
  const QUEUE = aQueue('QueueName: inbox', 'It');
  const part = (type: string, properties: string, id = 'Open') =>
    `${id}: { Type: AWS::${type}, Properties: { ${properties} } }`;
  const control = (id: string) => `rules: [{ id: ${id}, enforce: true }]`;
  const sub = (text: string) => `!Sub "${text.replace(/<(.*?)>/g, '$${$1}')}"`;
  const TOPIC_ARN = sub('arn:<AWS::Partition>:sns:<AWS::Region>:<AWS::AccountId>:news');
  const broken = (logicalId: string) => ({ errors: [expect.stringContaining(`${logicalId} breaks`)] });

  it.each([
    ['SNS.4', TOPIC, 'SNS::TopicPolicy', `Topics: [${TOPIC_ARN}]`],
    ['SNS.4', TOPIC, 'SNS::TopicPolicy', 'Topics: ["arn:aws:sns:eu-west-1:111122223333:news"]'],
    [
      'SNS.4',
      TOPIC,
      'SNS::TopicInlinePolicy',
      `TopicArn: ${sub('arn:aws:sns:<AWS::Region>:111122223333:<It.TopicName>')}`,
    ],
    ['SQS.3', QUEUE, 'SQS::QueuePolicy', 'Queues: ["https://sqs.eu-west-1.amazonaws.com/111122223333/inbox"]'],
    [
      'SQS.3',
      QUEUE,
      'SQS::QueuePolicy',
      `Queues: [${sub('https://sqs.<AWS::Region>.<AWS::URLSuffix>/<AWS::AccountId>/inbox')}]`,
    ],
    ['SQS.3', QUEUE, 'SQS::QueueInlinePolicy', 'Queue: !GetAtt It.QueueUrl'],
  ])('%s and a rule of the user see the policy (%#)', async (id, host, type, target) => {
    for (const rules of [control(id), enforcing(id === 'SNS.4' ? 'AWS::SNS::Topic' : 'AWS::SQS::Queue', NOT_PUBLIC)]) {
      const files = (policy: string) => filesOf(rules, [host, part(type, `${target}, ${policy}`)]);
      expect((await review(files(PUBLIC))).errors).toEqual(BROKEN.errors);
      expect(await planned(files(PUBLIC))).toEqual({ ...broken('It'), warnings: [] });
      expect((await review(files(PRIVATE))).errors).toEqual([]);
      expect(await planned(files(PRIVATE))).toEqual(CLEAN);
    }
  });

  it('a host is not refused for want of a policy that may be its own, and its exception holds', async () => {
    const resources = [TOPIC, part('SNS::TopicPolicy', `Topics: [${TOPIC_ARN}], ${PUBLIC}`)];
    expect(await review(filesOf(enforcing('AWS::SNS::Topic', 'has(properties.Policy)'), resources))).toEqual(WARNED);
    const excused = `${control('SNS.4')}\n  exceptions: [{ rule: SNS.4, resource: It, until: 2099-01-01, reason: feed }]`;
    expect([await review(filesOf(excused, resources)), await planned(filesOf(excused, resources))]).toEqual([
      CLEAN,
      CLEAN,
    ]);
  });

  it.each(['eu-west-1:111122223333:other', 'us-east-1:111122223333:news', 'eu-west-1:999988887777:news'])(
    'a policy for a topic outside the stack answers for itself: %s',
    async (topic) => {
      const open = part('SNS::TopicPolicy', `Topics: ["arn:aws:sns:${topic}"], ${PUBLIC}`);
      expect(await planned(filesOf(control('SNS.4'), [TOPIC, open]))).toMatchObject(broken('Open'));
      // What the topic is like otherwise is not this stack's doing.
      expect(await planned(filesOf(control('SNS.1'), [open]))).toEqual(CLEAN);
      expect(await planned(filesOf(enforcing('AWS::SNS::Topic', 'has(tags.Owner)'), [open]))).toEqual(CLEAN);
    },
  );

  it('a rule for a group outside the stack answers for itself', async () => {
    const from = (cidr: string) =>
      filesOf(control('EC2.19'), [
        part(
          'EC2::SecurityGroupIngress',
          `GroupId: sg-0123456789abcdef0, IpProtocol: tcp, FromPort: 22, ToPort: 22, CidrIp: ${cidr}`,
        ),
      ]);
    expect(await planned(from('0.0.0.0/0'))).toMatchObject(broken('Open'));
    expect(await planned(from('10.0.0.0/8'))).toEqual(CLEAN);
  });

  it.each([
    [PUBLIC, PRIVATE],
    [PRIVATE, PUBLIC],
    [PUBLIC, PUBLIC],
  ])('each of two policies is judged (%#)', async (...policies) => {
    const both = policies.map((policy, at) => part('SQS::QueuePolicy', `Queues: [!Ref It], ${policy}`, `Policy${at}`));
    for (const rules of [control('SQS.3'), enforcing('AWS::SQS::Queue', NOT_PUBLIC)])
      expect(await review(filesOf(rules, [QUEUE, ...both]))).toEqual(BROKEN);
  });

  const DOCUMENT = 'PolicyDocument: { Statement: [{ Effect: Allow, Action: "kms:Decrypt", Resource: "*" }] }';
  const user = (properties = '') => part('IAM::User', `UserName: robot, ${properties}`, 'It');

  it.each([
    ['IAM.2', user(), part('IAM::ManagedPolicy', `Users: [!Ref It], ${DOCUMENT}`)],
    ['IAM.2', user(), part('IAM::ManagedPolicy', `Users: [Robot], ${DOCUMENT}`)],
    ['IAM.2', user('ManagedPolicyArns: [!Ref Open]'), part('IAM::ManagedPolicy', DOCUMENT)],
    ['IAM.2', user(), part('IAM::UserPolicy', `UserName: robot, PolicyName: p, ${DOCUMENT}`)],
    ['KMS.2', user(), part('IAM::Policy', `Users: [robot], PolicyName: p, ${DOCUMENT}`)],
  ])("%s sees a user's policy (%#)", async (id, ...resources) => {
    const files = filesOf(control(id), resources);
    expect([await review(files), await planned(files)]).toEqual([BROKEN, BROKEN]);
  });

  it("IAM.2 does not take a group's policy, or one that a condition may leave out, for the user's", async () => {
    const group = part('IAM::ManagedPolicy', `Groups: [robot], ${DOCUMENT}`);
    expect(await review(filesOf(control('IAM.2'), [user(), group]))).toEqual(CLEAN);
    const files = filesOf(control('IAM.2'), [
      user('ManagedPolicyArns: [!If [InIreland, !Ref Open, !Ref AWS::NoValue]]'),
      group,
    ]);
    files['template.yaml'] += '\nConditions: { InIreland: !Equals [!Ref AWS::Region, us-east-1] }';
    expect(await review(files)).toEqual(WARNED);
  });
});
