import { describe, expect, it } from 'vitest';
import { codified } from './terraform-support.ts';

const block = (header, ...lines) => `${header} {\n${lines.map((line) => (line ? `  ${line}\n` : '\n')).join('')}}\n`;
const resource = (address, ...lines) => block(`resource "${address.replace('.', '" "')}"`, ...lines);
const queue = (...lines) => resource('aws_sqs_queue.q', ...lines);
const importOf = (to, id) => block('import', `to = ${to}`, `id = "${id}"`);
const file = (...blocks) => blocks.join('\n');

const TIMEOUT = {
  type: 'SQS::Queue',
  at: 'aws_sqs_queue.q',
  declared: { VisibilityTimeout: 60 },
  live: { VisibilityTimeout: 300 },
};
const DELAY = { ...TIMEOUT, declared: { DelaySeconds: 0 }, live: { DelaySeconds: 9 } };
const timeout = (expression) => `visibility_timeout_seconds = ${expression}`;

async function expectEdit(source, request, expected) {
  const { files, manual } = await codified(source, request);
  expect(manual).toEqual([]);
  expect(files).toEqual(typeof expected === 'string' ? { 'main.tf': expected } : expected);
}

async function expectAdvice(source, request, advice, root) {
  const { files, manual } = await codified(source, request, root);
  expect(files).toEqual({});
  expect(manual).toEqual([expect.stringMatching(advice)]);
}

describe('an attribute', () => {
  it.each([
    ['as it is', (text) => text],
    ['with CRLF and a byte order mark', (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`],
    ['with tabs and no final newline', (text) => text.replace(/^ {2}/gm, '\t').trimEnd()],
  ])('is changed or added, and all else stays %s', async (_, saved) => {
    const source = (value, ...added) => saved(`# 🙂 é\n${queue(`${timeout(value)} # why`, ...added, '', 'tags = {}')}`);
    const both = { ...TIMEOUT, live: { ...TIMEOUT.live, ...DELAY.live } };
    await expectEdit(source(60), both, source(300, 'delay_seconds              = 9'));
  });

  it.each([
    ['resource "aws_sqs_queue" "q" {}\n', queue('delay_seconds = 9')],
    ['resource "aws_sqs_queue" "q" { name = "a" }\n', queue('name = "a"', '', 'delay_seconds = 9')],
    [queue('# Nothing yet.'), queue('delay_seconds = 9', '# Nothing yet.')],
    [queue('delay_seconds = null'), queue('delay_seconds = 9')],
    [queue('delay_seconds = "0"'), queue('delay_seconds = "9"')],
  ])('is set in %j', (source, expected) => expectEdit(source, DELAY, expected));

  it('is removed when its value is gone', () =>
    expectEdit(
      queue('name = "a"', '', 'kms_master_key_id = "k"'),
      { ...TIMEOUT, declared: { KmsMasterKeyId: 'k' }, live: {} },
      queue('name = "a"'),
    ));

  it('needs no edit where the source has the value', () => expectEdit(queue(timeout(300)), TIMEOUT, {}));

  it('is left where the source has a third value', () =>
    expectAdvice(
      queue(timeout(61)),
      TIMEOUT,
      /^main.tf:2 Set visibility_timeout_seconds of aws_sqs_queue.q to 300\. .*not the one that was deployed/,
    ));

  it('needs no edit under ignore_changes, which a note says', async () => {
    const result = await codified(
      queue(timeout(60), 'lifecycle { ignore_changes = [visibility_timeout_seconds] }'),
      TIMEOUT,
    );
    expect(result).toMatchObject({
      files: {},
      manual: [],
      notes: [expect.stringContaining('ignore_changes at main.tf:3')],
    });
  });

  it('is edited in the override that sets it', () =>
    expectEdit({ 'main.tf': queue(timeout(60)), 'override.tf': queue(timeout(60)) }, TIMEOUT, {
      'override.tf': queue(timeout(300)),
    }));

  it('is left in JSON', () =>
    expectAdvice(
      { 'main.tf.json': '{ "resource": { "aws_sqs_queue": { "q": {\n"visibility_timeout_seconds": 60 } } } }' },
      TIMEOUT,
      /^main.tf.json:2 Set .* to 300\. .*it is JSON/,
    ));

  it('is not made up where the provider has none', () =>
    expectAdvice(
      resource('aws_cloudwatch_log_group.g'),
      { type: 'Logs::LogGroup', at: 'aws_cloudwatch_log_group.g', live: { BearerTokenAuthenticationEnabled: true } },
      /knows of no attributes/,
    ));

  it('is left where the source has no such resource', () =>
    expectAdvice(resource('aws_sqs_queue.other'), TIMEOUT, /^aws_sqs_queue.q .*300.*no resource at this address/));
});

describe('a value from elsewhere', () => {
  const variable = (value) => block('variable "v"', ...(value === undefined ? [] : [`default = ${value}`]));
  const uses = queue(timeout('var.v'));
  const inModule = { ...TIMEOUT, at: 'module.a.aws_sqs_queue.q' };
  const call = (name, ...lines) => block(`module "${name}"`, 'source = "./m"', ...lines);

  it.each([
    ['a default', (v) => file(variable(v), uses)],
    [
      'a local',
      (v) =>
        file(block('locals', `a = { b = ${v}, c = 60 }`), queue(timeout('local.a["b"]'), 'delay_seconds = local.a.c')),
    ],
    [
      'the side of a condition that is taken',
      (v) => file(variable('"prod"'), queue(timeout(`var.v == "prod" ? ${v} : var.v == "b" ? 1 : 2`))),
    ],
  ])('is edited in %s', (_, source) => expectEdit(source(60), TIMEOUT, source(300)));

  it('is edited in the variable file that is loaded last', () =>
    expectEdit(
      {
        'main.tf': file(variable(60), uses),
        'terraform.tfvars': 'v = 60',
        'b.auto.tfvars': 'v = 60',
        'dev.tfvars': 'v = 5',
      },
      TIMEOUT,
      { 'b.auto.tfvars': 'v = 300' },
    ));

  it.each([
    ['has another value', { 'main.tf': file(variable(5), uses) }, /a -var-file or the environment overrides it/],
    ['is null', { 'main.tf': file(variable('null'), uses) }, /a -var-file or the environment overrides it/],
    ['has no value', { 'main.tf': file(variable(), uses) }, /^main.tf:5 Set .* to 300/],
    [
      'a -var-file may set',
      { 'main.tf': file(variable(60), uses), 'envs/prod.tfvars': 'v = 60' },
      /envs\/prod.tfvars:1/,
    ],
    ['is worked out', { 'main.tf': file(variable(30), queue(timeout('var.v * 2'))) }, /An expression/],
    [
      'the resource uses twice',
      { 'main.tf': file(variable(60), queue(timeout('var.v'), 'delay_seconds = var.v')) },
      /more than once/,
    ],
    ...[
      'var.v',
      'floor(var.v / 6)',
      `"%{ if var.v > 1 }a%{ endif }"`,
      'false ? var.v : 1',
      'aws_sqs_queue.q.visibility_timeout_seconds',
    ].map((use) => [
      `serves another as ${use}`,
      { 'main.tf': file(variable(60), uses, resource('aws_lambda_function.f', `timeout = ${use}`)) },
      /set at main.tf:2, which also serves aws_lambda_function.f/,
    ]),
    [
      'counts instances',
      { 'main.tf': file(variable(60), uses, resource('aws_eip.e', 'count = var.v')) },
      /also serves aws_eip.e/,
    ],
  ])('is left in a variable that %s', (_, source, advice) => expectAdvice(source, TIMEOUT, advice));

  it("is edited in one module call's argument, or added as one", async () => {
    const module = { 'm/main.tf': file(variable(60), uses) };
    const calls = (...lines) => file(call('a', ...lines), call('b'));
    await expectEdit({ ...module, 'main.tf': calls('v      = 60') }, inModule, calls('v      = 300'));
    await expectEdit({ ...module, 'main.tf': calls() }, inModule, calls('v      = 300'));
  });

  it('is edited in the call of a downloaded module, and never in the module', async () => {
    const source = (text, v) => ({
      'main.tf': block('module "a"', 'source = "example/queue/aws"', `v = ${v}`),
      '.terraform/modules/modules.json': '{ "Modules": [{ "Key": "a", "Dir": ".terraform/modules/a" }] }',
      '.terraform/modules/a/main.tf': file(variable(), text),
    });
    await expectEdit(source(uses, 60), inModule, source(uses, 300)['main.tf']);
    await expectAdvice(source(queue(timeout(60)), 60), inModule, /a module that Terraform downloads/);
    await expectAdvice(source(uses, 60)['main.tf'], inModule, /^main.tf:1 .*terraform init/);
  });

  it('is left in a module that other root modules may use', () =>
    expectAdvice(
      { 'prod/main.tf': block('module "a"', 'source = "../m"'), 'm/main.tf': queue(timeout(60)) },
      inModule,
      /^\.\.\/m\/main.tf:2 .*outside/,
      'prod',
    ));

  it("is edited in a for_each map's entry, or added to it", async () => {
    const request = { ...TIMEOUT, at: 'aws_sqs_queue.q["a.b"]' };
    for (const use of ['lookup(each.value, "t", 60)', 'try(each.value.t, 60)']) {
      const source = (entry) =>
        file(variable(`{ "a.b" = ${entry}, c = { t = 60 }, d = {} }`), queue('for_each = var.v', timeout(use)));
      await expectEdit(source('{ t = 60 }'), request, source('{ t = 300 }'));
      await expectEdit(source('{}'), request, source('{ t = 300 }'));
    }
  });

  it.each([
    ['count = 2', '[0]', /serves aws_sqs_queue.q\[1\]|makes aws_sqs_queue.q\[1\]/],
    ['for_each = toset(["a", "b"])', '["a"]', /aws_sqs_queue.q\["b"\]/],
    ['count = var.v', '[0]', /any other instance that variables can make/],
    ['for_each = data.a.b.c', '["a"]', /any other instance/],
  ])('is left in a block with %s', async (repeat, key, advice) => {
    for (const request of [TIMEOUT, DELAY])
      await expectAdvice(
        file(variable(1), queue(repeat, timeout(60))),
        { ...request, at: `aws_sqs_queue.q${key}` },
        advice,
      );
  });

  it('is edited in a block that a switch makes once or not at all', () => {
    const source = (v) =>
      file(
        variable(false),
        queue('count = var.v ? 1 : 0', timeout(v)),
        resource('aws_x.y', 'a = one(aws_sqs_queue.q[*].arn)'),
      );
    return expectEdit(source(60), { ...TIMEOUT, at: 'aws_sqs_queue.q[0]' }, source(300));
  });

  it('refuses a configuration that grows without bound', async () => {
    const locals = Array.from({ length: 60 }, (_, n) => `a${n + 1} = "\${local.a${n}}\${local.a${n}}"`);
    const source = file(block('locals', 'a0 = "x"', ...locals), queue(timeout(60), 'name = local.a60'));
    await expect(codified(source, TIMEOUT)).rejects.toThrow(/^main.tf:\d+: the configuration expands to more than/);
  });
});

describe('maps, lists and documents', () => {
  const tags = (declared, live) => ({ ...TIMEOUT, declared: { Tags: declared }, live: { Tags: live } });
  const defaults = block('provider "aws"', 'default_tags { tags = { Team = "a" } }');

  it('edits a tag where it is written, and overrides a default one', async () => {
    const source = (...lines) =>
      file(defaults, queue('tags = merge(var.tags, {', ...lines, '})'), 'variable "tags" { default = {} }\n');
    await expectEdit(
      source('  Owner = "a"', '  Old   = "b"'),
      tags({ Owner: 'a', Old: 'b', Team: 'a' }, { Owner: 'c', Team: 'd' }),
      source('  Owner = "c"', '  Team  = "d"'),
    );
    await expectAdvice(source(), tags({ Team: 'a' }, {}), /^main.tf:2 Remove tags.Team .*default_tags/);
  });

  it.each([
    ['["a", "b", "c"]', ['a', 'b', 'c'], ['b'], '["b"]'],
    ['["a", aws_x.y.arn]', ['a', 'y'], ['y', 'z'], '[aws_x.y.arn, "z"]'],
    ['[]', [], ['a', 'b'], '["a", "b"]'],
    ['["a"]', ['a'], [], '[]'],
    ['[\n    "a", # first\n    "b"\n  ]', ['a', 'b'], ['a', 'b', 'c'], '[\n    "a", # first\n    "b",\n    "c"\n  ]'],
    ['[\n    "a", # first\n    "b",\n  ]', ['a', 'b'], ['b'], '[\n    "b",\n  ]'],
  ])('edits the list %j by member', (list, before, after, expected) => {
    const alarm = (text) => resource('aws_cloudwatch_metric_alarm.a', `alarm_actions = ${text}`);
    const request = {
      type: 'CloudWatch::Alarm',
      at: 'aws_cloudwatch_metric_alarm.a',
      declared: { AlarmActions: before },
      live: { AlarmActions: after },
    };
    return expectEdit(alarm(list), request, alarm(expected));
  });

  it('keeps the order of a list in which it counts, and does not guess among references', async () => {
    const fn = (text) => resource('aws_lambda_function.f', `layers = ${text}`);
    const layers = (before, after) => ({
      type: 'Lambda::Function',
      at: 'aws_lambda_function.f',
      declared: { Layers: before },
      live: { Layers: after },
    });
    await expectEdit(fn('["a", "c"]'), layers(['a', 'c'], ['a', 'b', 'c']), fn('["a", "b", "c"]'));
    await expectAdvice(fn('["a", "c"]'), layers(['a', 'c'], ['c', 'a']), /changed their order/);
    await expectAdvice(fn('[a.b.arn, a.c.arn]'), layers(['x', 'y'], ['y']), /Remove "x" from layers.*cannot tell/);
  });

  const policy = (...Statement) => ({ Version: '2012-10-17', Statement });
  const reads = { Effect: 'Allow', Action: 's3:GetObject', Resource: 'arn:aws:s3:::b/*' };
  const ofPolicy = (...statements) => ({
    ...{ type: 'IAM::ManagedPolicy', at: 'aws_iam_policy.p' },
    ...{ declared: { PolicyDocument: policy(reads) }, live: { PolicyDocument: policy(...statements) } },
  });

  it('edits a policy in jsonencode, and keeps its references', () => {
    const source = (action) =>
      resource(
        'aws_iam_policy.p',
        'policy = jsonencode({',
        '  Statement = [{',
        '    Effect   = "Allow"',
        `    Action   = ${action} # reads`,
        `    Resource = "\${aws_s3_bucket.b.arn}/*"`,
        '  }]',
        '})',
      );
    return expectEdit(
      source('["s3:GetObject"]'),
      ofPolicy({ ...reads, Action: ['s3:PutObject', 's3:GetObject'] }),
      source('["s3:GetObject", "s3:PutObject"]'),
    );
  });

  it('edits a policy in a heredoc as JSON', () => {
    const first = `    { "Effect": "Allow", "Action": "s3:GetObject", "Resource": "\${aws_s3_bucket.b.arn}/*" }`;
    const source = (...lines) =>
      resource('aws_iam_policy.p', 'policy = <<-EOT', '{', '  "Statement": [', ...lines, '  ]', '}', 'EOT');
    const added = [
      '    {',
      '      "Action": "sqs:*",',
      '      "Effect": "Deny",',
      `      "Resource": "$\${aws:username}"`,
      '    }',
    ];
    return expectEdit(
      source(first),
      ofPolicy(reads, { Effect: 'Deny', Action: 'sqs:*', Resource: `\${aws:username}` }),
      source(`${first},`, ...added),
    );
  });

  it('leaves a policy that a data source makes', () =>
    expectAdvice(
      resource('aws_iam_policy.p', 'policy = data.aws_iam_policy_document.p.json'),
      ofPolicy({ ...reads, Action: 's3:*' }),
      /^main.tf:2 Set policy .*"s3:\*"/,
    ));
});

describe('nested blocks', () => {
  const group = (...lines) => resource('aws_lb_target_group.g', 'protocol = "HTTP"', ...lines);
  const ofGroup = (declared, live) => ({
    type: 'ElasticLoadBalancingV2::TargetGroup',
    at: 'aws_lb_target_group.g',
    declared,
    live,
  });

  it('adds one with the live values of all that it holds', () =>
    expectEdit(
      group(),
      ofGroup({ HealthCheckPath: '/', HealthyThresholdCount: 5 }, { HealthCheckPath: '/up', HealthyThresholdCount: 5 }),
      group('', 'health_check {', '  path              = "/up"', '  healthy_threshold = 5', '}'),
    ));

  it("finds the attribute that a mapping's function reads", () => {
    const delay = (Value) => ({
      TargetGroupAttributes: [
        { Key: 'deregistration_delay.timeout_seconds', Value },
        { Key: 'unheard.of', Value: 'x' },
      ],
    });
    return expectEdit(
      group('deregistration_delay = 300'),
      ofGroup(delay('300'), delay('30')),
      group('deregistration_delay = 30'),
    );
  });

  it('turns a switch along with what depends on it', async () => {
    const table = (...lines) => resource('aws_dynamodb_table.t', ...lines);
    const [request, stream] = [
      { type: 'DynamoDB::Table', at: 'aws_dynamodb_table.t' },
      { StreamSpecification: { StreamViewType: 'KEYS_ONLY' } },
    ];
    const on = table('stream_enabled   = true', 'stream_view_type = "KEYS_ONLY"');
    await expectEdit(table(), { ...request, live: stream }, on);
    await expectEdit(on, { ...request, declared: stream, live: {} }, table('stream_enabled   = false'));
  });
});

describe('split resources', () => {
  const CORS = { CorsConfiguration: { CorsRules: [{ AllowedMethods: ['GET'], AllowedOrigins: ['*'] }] } };
  const ofBucket = { type: 'S3::Bucket', at: 'aws_s3_bucket.b', live: CORS };
  const bucket = resource('aws_s3_bucket.b');
  const rule = ['cors_rule {', '  allowed_methods = ["GET"]', '  allowed_origins = ["*"]', '}'];
  const cors = (name, host) => resource(`aws_s3_bucket_cors_configuration.${name}`, `bucket = ${host}`, '', ...rule);
  const versioning = (status) =>
    resource(
      'aws_s3_bucket_versioning.v',
      'bucket = aws_s3_bucket.b.id',
      `versioning_configuration { status = "${status}" }`,
    );

  it('adds one with an import, or for a finding without', async () => {
    const added = file(bucket, cors('b', 'aws_s3_bucket.b.id'));
    await expectEdit(bucket, ofBucket, file(added, importOf('aws_s3_bucket_cors_configuration.b', 'the-id')));
    await expectEdit(bucket, { ...ofBucket, isFix: true }, added);
  });

  it('edits the one that the source has, in either form', async () => {
    const request = {
      ...ofBucket,
      declared: { VersioningConfiguration: { Status: 'Enabled' } },
      live: { VersioningConfiguration: { Status: 'Suspended' } },
    };
    await expectEdit(file(bucket, versioning('Enabled')), request, file(bucket, versioning('Suspended')));
    const wider = { CorsConfiguration: { CorsRules: [{ AllowedMethods: ['GET', 'PUT'], AllowedOrigins: ['*'] }] } };
    const inline = resource('aws_s3_bucket.b', ...rule);
    await expectEdit(inline, { ...ofBucket, declared: CORS, live: wider }, inline.replace('"GET"', '"GET", "PUT"'));
    await expectAdvice(
      file(inline, cors('b', 'aws_s3_bucket.b.id')),
      { ...ofBucket, declared: CORS, live: wider },
      /Both the resource itself and/,
    );
  });

  it('removes one whose setting is gone, unless something names it', async () => {
    const [request, source] = [
      { ...ofBucket, declared: CORS, live: {} },
      file(bucket, cors('b', 'aws_s3_bucket.b.id')),
    ];
    await expectEdit(source, request, bucket);
    await expectAdvice(
      file(source, queue('depends_on = [aws_s3_bucket_cors_configuration.b]')),
      request,
      /named at main.tf:13/,
    );
  });

  it('adds one beside the call of a module that serves others, through an output', () => {
    const call = block('module "m"', 'source   = "./m"', 'for_each = toset(["a", "b"])');
    return expectEdit(
      { 'main.tf': call, 'm/main.tf': bucket },
      { ...ofBucket, at: 'module.m["a"].aws_s3_bucket.b' },
      {
        'main.tf': file(
          call,
          cors('m_a_b', 'module.m["a"].bucket_b_id'),
          importOf('aws_s3_bucket_cors_configuration.m_a_b', 'the-id'),
        ),
        'm/main.tf': file(bucket, block('output "bucket_b_id"', 'value = aws_s3_bucket.b.id')),
      },
    );
  });

  it('adds one inside a module that serves one caller, and imports it in the root module', () => {
    const call = block('module "m"', 'source = "./m"');
    return expectEdit(
      { 'main.tf': call, 'm/main.tf': bucket },
      { ...ofBucket, at: 'module.m.aws_s3_bucket.b' },
      {
        'main.tf': file(call, importOf('module.m.aws_s3_bucket_cors_configuration.b', 'the-id')),
        'm/main.tf': file(bucket, cors('b', 'aws_s3_bucket.b.id')),
      },
    );
  });

  const role = resource('aws_iam_role.r');
  const attachment = (name, arn) =>
    resource(`aws_iam_role_policy_attachment.${name}`, 'role       = aws_iam_role.r.id', `policy_arn = ${arn}`);
  const attached = (before, after) => ({
    type: 'IAM::Role',
    at: 'aws_iam_role.r',
    declared: { ManagedPolicyArns: before },
    live: { ManagedPolicyArns: after },
  });

  it('adds and removes the attachments of a role', async () => {
    const own = attachment('own', 'aws_iam_policy.p.arn');
    const added = [
      attachment('r_read_only', '"p/ReadOnly"'),
      importOf('aws_iam_role_policy_attachment.r_read_only', 'the-id/p/ReadOnly'),
    ];
    await expectEdit(file(role, own), attached(['p/own'], ['p/own', 'p/ReadOnly']), file(role, own, ...added));
    await expectEdit(file(role, added[0], own), attached(['p/own', 'p/ReadOnly'], ['p/own']), file(role, own));
    // The one that is meant has been removed by hand, and the other must not be taken for it.
    await expectEdit(file(role, own), attached(['p/own', 'p/ReadOnly'], ['p/own']), {});
  });

  it('adds to the list that is exclusive', () => {
    const source = (list) =>
      file(
        role,
        resource(
          'aws_iam_role_policy_attachments_exclusive.x',
          'role_name = aws_iam_role.r.name',
          `policy_arns = ${list}`,
        ),
      );
    return expectEdit(source('["a"]'), attached(['a'], ['a', 'b']), source('["a", "b"]'));
  });

  const port = (number) => ({ IpProtocol: 'tcp', FromPort: number, ToPort: number, CidrIp: '10.0.0.0/8' });
  const rules = (before, after) => ({
    type: 'EC2::SecurityGroup',
    at: 'aws_security_group.g',
    declared: { SecurityGroupIngress: before },
    live: { SecurityGroupIngress: after },
  });

  it("adds a rule inline where the group's are", () => {
    const ingress = (number) => [
      'ingress {',
      '  protocol    = "tcp"',
      `  from_port   = ${number}`,
      `  to_port     = ${number}`,
      '  cidr_blocks = ["10.0.0.0/8"]',
      '}',
    ];
    const group = (...lines) => resource('aws_security_group.g', ...ingress(443), ...lines);
    return expectEdit(group(), rules([port(443)], [port(443), port(22)]), group('', ...ingress(22)));
  });

  it('never removes a block that also gives what stays', async () => {
    const ingress = [
      'ingress {',
      'protocol = "tcp"',
      'from_port = 1',
      'to_port = 1',
      'cidr_blocks = ["10.0.0.0/8"]',
      'ipv6_cidr_blocks = ["::/0"]',
      '}',
    ];
    const ipv6 = { IpProtocol: 'tcp', FromPort: 1, ToPort: 1, CidrIpv6: '::/0' };
    await expectAdvice(
      resource('aws_security_group.g', ...ingress),
      rules([port(1), ipv6], [ipv6]),
      /cannot tell which/,
    );
    const common = resource(
      'aws_iam_policy_attachment.a',
      'roles = [aws_iam_role.r.name, "other"]',
      'policy_arn = "a"',
    );
    await expectAdvice(file(role, common), attached(['a'], []), /may serve other resources/);
  });

  it('adds none where the source has one that is switched off', () => {
    const off = resource(
      'aws_s3_bucket_cors_configuration.c',
      'count = var.cors ? 1 : 0',
      'bucket = aws_s3_bucket.b.id',
    );
    return expectAdvice(file(bucket, off), ofBucket, /^main.tf:4 .*switched it on/);
  });

  it('declares an egress that has been opened as a rule', () => {
    const [group, open] = [resource('aws_security_group.g'), [{ IpProtocol: '-1', CidrIp: '0.0.0.0/0' }]];
    const changes = [
      { path: ['AllowAllEgress'], desired: [], actual: open, missing: [], extra: open, undeclared: true },
    ];
    const rule = resource(
      'aws_security_group_rule.g_egress',
      'security_group_id = aws_security_group.g.id',
      'type              = "egress"',
      'protocol          = "-1"',
      'from_port         = 0',
      'to_port           = 0',
      'cidr_blocks       = ["0.0.0.0/0"]',
    );
    const imported = importOf('aws_security_group_rule.g_egress', 'the-id_egress_all_0_0_0.0.0.0/0');
    return expectEdit(group, { ...rules([], []), changes }, file(group, rule, imported));
  });

  it("puts a lifecycle rule's conditions under one filter", async () => {
    const Rules = [
      { Id: 'a', Status: 'Enabled', ExpirationInDays: 7, Prefix: 'tmp/', TagFilters: [{ Key: 'k', Value: 'v' }] },
      { Id: 'b', Status: 'Enabled', ExpirationInDays: 9 },
    ];
    const { files } = await codified(bucket, { ...ofBucket, live: { LifecycleConfiguration: { Rules } } });
    expect(files['main.tf'].replace(/\s+/g, ' ')).toMatch(
      /filter \{ and \{ prefix = "tmp\/" tags = \{ k = "v" \} \} \}.* filter \{\}/,
    );
  });

  it('never replaces the resource of a rule that may have been edited in place', () => {
    const lines = [
      'security_group_id = aws_security_group.g.id',
      'ip_protocol = "tcp"',
      'from_port = 443',
      'to_port = 443',
      'cidr_ipv4 = "10.0.0.0/8"',
    ];
    const source = file(resource('aws_security_group.g'), resource('aws_vpc_security_group_ingress_rule.r', ...lines));
    return expectAdvice(source, rules([port(443)], [port(8443)]), /^main.tf:4 .*8443/);
  });

  it('edits what a template declares as a resource of its own', () => {
    const route = (target) =>
      resource(
        'aws_route.r',
        'route_table_id = aws_route_table.t.id',
        'destination_cidr_block = "0.0.0.0/0"',
        `gateway_id = "${target}"`,
      );
    const to = (GatewayId) => ({ RouteTableId: 'rtb-1', DestinationCidrBlock: '0.0.0.0/0', GatewayId });
    return expectEdit(
      route('igw-1'),
      { type: 'EC2::Route', at: 'aws_route.r', id: 'rtb-1|0.0.0.0/0', declared: to('igw-1'), live: to('igw-2') },
      route('igw-2'),
    );
  });
});
