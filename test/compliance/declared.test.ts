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
