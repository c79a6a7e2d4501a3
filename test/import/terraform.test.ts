import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { firstClassProviders } from '../../lib/drivers/index.ts';
import { rulesOfType } from '../../lib/import/draft.ts';
import { TYPES } from '../../lib/import/terraform/types.ts';
import { type StackDefinition, WITHHELD } from '../../lib/model/definition.ts';
import { asList } from '../../lib/model/json.ts';
import { folderWith } from '../support/cli.ts';
import { outsidePath } from '../support/outside-data.ts';
import { aResource, aState, imported, instancesIn, sensitive } from './support.ts';

const ARN = (service: string, rest: string) => `arn:aws:${service}:us-east-1:000000000000:${rest}`;
const POLICY = (Action: string) => ({ Version: '2012-10-17', Statement: [{ Effect: 'Allow', Action, Resource: '*' }] });
const ADMIN = 'arn:aws:iam::aws:policy/AdministratorAccess';
const READER = 'arn:aws:iam::aws:policy/ReadOnlyAccess';

const aQueue = (name: string, attributes = {}, instance = {}, rest = {}) =>
  aResource(
    `aws_sqs_queue.${name}`,
    { id: `https://sqs/0/${name}`, arn: ARN('sqs', name), name, ...attributes },
    instance,
    rest,
  );
const aRole = (attributes = {}) =>
  aResource('aws_iam_role.api', {
    id: 'api',
    name: 'api',
    assume_role_policy: JSON.stringify(POLICY('sts:AssumeRole')),
    ...attributes,
  });
const anAttachment = (policy_arn: string) =>
  aResource('aws_iam_role_policy_attachment.it', { role: 'api', policy_arn });

const secretsIn = ({ resources }: StackDefinition) =>
  Object.fromEntries(
    resources.flatMap(({ logicalId, secretProperties: names }) => (names.length > 0 ? [[logicalId, names]] : [])),
  );

const ORDERS = outsidePath('terraform-estate');

describe.skipIf(!existsSync(ORDERS))('the orders estate (needs ../shared/data/terraform-estate)', () => {
  const read = (name: string) => readFileSync(join(ORDERS, name));

  it('accounts for each instance, and gives the same bundle from either form of the state', async () => {
    const [fromState, fromShow] = [await imported(read('terraform.tfstate')), await imported(read('show.json'))];
    expect([fromShow.template, fromShow.manifest]).toEqual([fromState.template, fromState.manifest]);

    const taken = fromState.bundles.flatMap(({ adopted }) => adopted.flatMap(({ draft }) => draft.sources));
    const all = instancesIn(read('terraform.tfstate')).map(({ address }) => address);
    expect([...taken, ...Object.keys(fromState.reasons)].sort()).toEqual(all);
    const managed = Object.keys(fromState.reasons).filter((address) => !address.startsWith('data.'));
    expect(managed).toEqual([]);
    expect(fromState.template).not.toContain('FAKE');
  });

  it('folds split resources into their owners, and refers to what is in the bundle', async () => {
    const { resources, definition } = await imported(read('terraform.tfstate'));
    expect(definition.settings.mode).toBe('guard');
    expect(resources.BucketInvoices).toMatchObject({
      VersioningConfiguration: { Status: 'Enabled' },
      BucketEncryption: {
        ServerSideEncryptionConfiguration: [{ ServerSideEncryptionByDefault: { KMSMasterKeyID: '<DataKey.Arn>' } }],
      },
    });
    expect(resources.DbSecurityGroup?.SecurityGroupIngress).toEqual([
      { IpProtocol: 'tcp', FromPort: 5432, ToPort: 5432, CidrIp: '10.99.0.0/24', Description: 'Postgres from VPN' },
      {
        IpProtocol: 'tcp',
        FromPort: 5432,
        ToPort: 5432,
        SourceSecurityGroupId: '<WebSecurityGroup.GroupId>',
        Description: 'Postgres from web',
      },
    ]);
    expect(resources.ApiRole).toMatchObject({
      ManagedPolicyArns: ['<DataPolicy>'],
      Policies: [{ PolicyName: 'queue' }],
    });
    expect(resources.JobsQueue).toMatchObject({
      VisibilityTimeout: 120,
      DelaySeconds: 0,
      RedrivePolicy: { deadLetterTargetArn: '<DlqQueue.Arn>' },
    });
    expect(resources.PrivateSubnet1).toMatchObject({ CidrBlock: '10.20.1.0/24', VpcId: '<MainVpc>' });
    expect(JSON.stringify(resources.DataPolicy)).toContain('<BucketInvoices.Arn>/*');
    expect(resources.EventsTopicPolicy).toBeUndefined();
  });
});

describe('the depot estate', () => {
  const state = readFileSync(new URL('estate/terraform.tfstate', import.meta.url));

  it('skips only what has no first-class type or is a secret, and copies no secret', async () => {
    const { reasons, bundles } = await imported(state);
    expect(Object.keys(reasons)).toEqual(['aws_secretsmanager_secret_version.api']);
    expect(state.toString()).toContain('not-a-real');
    expect(JSON.stringify(bundles)).not.toContain('not-a-real');
  });

  it('gives each region a bundle', async () => {
    const { bundles, folder } = await imported(state);
    expect(bundles.map(({ destination }) => destination)).toMatchObject([
      { name: 'estate', folder, scope: { account: '000000000000', region: 'us-east-1' } },
      { name: 'estate-eu-west-1', folder: join(folder, 'eu-west-1'), scope: { region: 'eu-west-1' } },
    ]);
  });

  it('keeps a zero that is a value, and drops one that means "not set"', async () => {
    const { resources } = await imported(state);
    expect(resources.WorkQueue?.VisibilityTimeout).toBe(0);
    expect(resources.DeadAlarm?.Threshold).toBe(0);
    expect(resources.AppSecurityGroup?.SecurityGroupIngress).toMatchObject([{ FromPort: 0 }, { FromPort: 0 }]);
    expect(resources.WorkerLogGroup).not.toHaveProperty('RetentionInDays');
    expect(resources.WorkMapping).not.toHaveProperty('MaximumRetryAttempts');
  });

  it('declares by a resource of its own what cannot be folded', async () => {
    const { resources } = await imported(state);
    expect(resources.InlineDefaultRoute).toEqual({
      RouteTableId: '<InlineRouteTable>',
      DestinationCidrBlock: '0.0.0.0/0',
      GatewayId: '<MainInternetGateway>',
    });
    expect(resources.DeadQueuePolicy?.Queues).toEqual(['<DeadQueue>']);
    expect(resources.OnAnothersGroupIngress).toMatchObject({
      GroupId: expect.stringMatching(/^sg-/),
      IpProtocol: '-1',
    });
    expect(resources.DeadSubscription?.FilterPolicy).toBe('{"Ref":["high"]}');
  });
});

describe('the table of types', () => {
  const rows = Object.values(TYPES).flat();

  it('names only properties that the providers handle', () => {
    const unhandled = rows.flatMap((row) => {
      const [types, fields] =
        'of' in row ? [asList(row.of), row.fields] : [[row.type], { ...row.fields, ...row.inline }];
      return types.flatMap((type) => Object.keys(fields).filter((name) => !rulesOfType(type).properties[name]));
    });
    expect(unhandled).toEqual([]);
  });

  it('reaches every first-class type that has events of its own', () => {
    const reached = rows.flatMap((row) => ('type' in row ? row.type : []));
    expect(firstClassProviders.filter(({ type, events }) => events && !reached.includes(type))).toEqual([]);
  });

  it('maps what the local cloud cannot apply', async () => {
    const rule = {
      id: 'all',
      status: 'Enabled',
      priority: 0,
      filter: [{ prefix: '', and: [], tag: [] }],
      delete_marker_replication: [{ status: 'Enabled' }],
      destination: [{ bucket: 'arn:aws:s3:::copy', metrics: [], encryption_configuration: [] }],
    };
    const { resources } = await imported(
      aState(
        aResource('aws_s3_bucket.data', { id: 'data', bucket: 'data' }),
        aResource('aws_s3_bucket_replication_configuration.data', {
          bucket: 'data',
          role: 'arn:aws:iam::0:role/r',
          rule: [rule],
        }),
        aResource('aws_dynamodb_table.stock', {
          id: 'stock',
          name: 'stock',
          hash_key: 'a',
          attribute: [{ name: 'a', type: 'S' }],
        }),
        aResource('aws_dynamodb_global_secondary_index.b', {
          table_name: 'stock',
          index_name: 'by-b',
          key_schema: [{ attribute_name: 'b', attribute_type: 'N', key_type: 'HASH' }],
          projection: [{ projection_type: 'ALL' }],
        }),
        aResource('aws_lambda_function_url.hook', { function_name: 'hook', authorization_type: 'NONE' }),
      ),
    );
    expect(resources.DataBucket?.ReplicationConfiguration).toEqual({
      Role: 'arn:aws:iam::0:role/r',
      Rules: [
        {
          Id: 'all',
          Status: 'Enabled',
          Priority: 0,
          Filter: { Prefix: '' },
          DeleteMarkerReplication: { Status: 'Enabled' },
          Destination: { Bucket: 'arn:aws:s3:::copy' },
        },
      ],
    });
    expect(resources.StockTable).toMatchObject({
      AttributeDefinitions: [{ AttributeName: 'a' }, { AttributeName: 'b', AttributeType: 'N' }],
      GlobalSecondaryIndexes: [
        {
          IndexName: 'by-b',
          KeySchema: [{ AttributeName: 'b', KeyType: 'HASH' }],
          Projection: { ProjectionType: 'ALL' },
        },
      ],
    });
    expect(Object.values(resources).filter(({ Principal }) => Principal === '*')).toHaveLength(2);
  });
});

describe('an import', () => {
  it('gives a reason for all that it skips', async () => {
    const { reasons } = await imported(
      aState(
        aQueue('jobs'),
        aQueue('other', {}),
        aQueue('old', {}, { deposed: '00ab' }),
        aQueue('broken', {}, { status: 'tainted' }),
        aQueue('seen', {}, {}, { mode: 'data' }),
        aQueue('theirs', { arn: 'arn:aws:sqs:us-east-1:111122223333:theirs' }),
        aResource('random_pet.name', {}, {}, { provider: 'provider["registry.opentofu.org/hashicorp/random"]' }),
        aResource('aws_s3_bucket_versioning.lone', {
          bucket: 'elsewhere',
          versioning_configuration: [{ status: 'Enabled' }],
        }),
        aResource('aws_iam_role_policies_exclusive.lone', { role_name: 'elsewhere', policy_names: [] }),
      ),
    );
    expect(reasons).toEqual({
      'aws_iam_role_policies_exclusive.lone': 'it adds nothing to elsewhere, which is not in this state',
      'aws_sqs_queue.broken': expect.stringContaining('tainted'),
      'aws_sqs_queue.old (deposed object 00ab)': expect.stringContaining('replaced'),
      'aws_sqs_queue.theirs': expect.stringContaining('account 111122223333'),
      'data.aws_sqs_queue.seen': expect.stringContaining('data source'),
      'random_pet.name': 'it is not a resource of the AWS provider',
    });
  });

  it('gives distinct logical ids to keys that read alike, and keeps them when a resource moves', async () => {
    const keyed = (index_key: string, module: string) => aQueue(index_key, {}, { index_key }, { module, name: 'this' });
    const first = await imported(
      aState(keyed('a.b', 'module.x["eu.1"]'), keyed('a_b', 'module.x["eu.1"]'), aQueue('jobs')),
    );
    const ids = Object.keys(first.resources);
    expect(ids.sort()).toEqual([
      'JobsQueue',
      expect.stringMatching(/^XEu1ABQueue\w{6}$/),
      expect.stringMatching(/^XEu1ABQueue\w{6}$/),
    ]);

    const moved = aState(
      keyed('a.b', 'module.y'),
      keyed('a_b', 'module.y'),
      aQueue('jobs', { id: 'https://sqs/0/new', name: 'new' }),
    );
    const second = await imported(moved, { folder: first.folder });
    expect(Object.keys(second.resources).sort()).toEqual(ids);
    expect(second.manifest).toContain('JobsQueue: https://sqs/0/new');
  });

  it('takes parts of one name to the owner in their own region', async () => {
    const repository = (name: string, region: string) =>
      aResource(`aws_ecr_repository.${name}`, { id: 'app', name: 'app', region });
    const policy = aResource('aws_ecr_repository_policy.it', {
      repository: 'app',
      region: 'us-west-2',
      policy: JSON.stringify(POLICY('ecr:*')),
    });
    const { bundles } = await imported(
      aState(repository('east', 'us-east-1'), repository('west', 'us-west-2'), policy),
    );
    expect(bundles.map(({ files }) => files['template.yaml']?.includes('ecr:*'))).toEqual([false, true]);
  });

  it('reads numbers and switches that are written as text', async () => {
    const group = { id: 'app', name: 'app', retention_in_days: '0', deletion_protection_enabled: 'true' };
    const { resources } = await imported(aState(aResource('aws_cloudwatch_log_group.app', group)));
    expect(resources.AppLogGroup).toEqual({ LogGroupName: 'app', DeletionProtectionEnabled: true });
  });

  it('leaves text as text', async () => {
    const tags_all = { '<<': 'yes', Account: '012345678901', Date: '2026-01-01', 'a: b': '#{x}\n!Ref y' };
    const { resources, template } = await imported(
      aState(aQueue('jobs', { tags_all }), aRole({ description: '{{resolve:secretsmanager:other}}' })),
    );
    const tags = asList(resources.JobsQueue?.Tags as { Key: string; Value: string }[]);
    expect(Object.fromEntries(tags.map(({ Key, Value }) => [Key, Value]))).toEqual(tags_all);
    expect(template).not.toContain('resolve');
  });
});

describe('secrets', () => {
  const parameter = (name: string, type: string) =>
    aResource(`aws_ssm_parameter.${name}`, { id: name, name, type, value: `${name}-value` });

  it("copies a plain parameter's value only when asked to, and a SecureString's never", async () => {
    const state = aState(parameter('plain', 'String'), parameter('secure', 'SecureString'));
    expect((await imported(state)).template).not.toContain('-value');
    const { resources } = await imported(state, { copiesParameters: true });
    expect([resources.PlainParameter?.Value, resources.SecureParameter?.Value]).toEqual(['plain-value', WITHHELD]);
  });

  it('leaves out what is marked, and says that it is withheld', async () => {
    const ingress = [{ protocol: 'tcp', from_port: 22, to_port: 22, cidr_blocks: ['198.51.100.7/32'] }];
    const topic = ARN('sns', 'pager');
    const { bundles, definition, resources, reasons } = await imported(
      aState(
        aQueue(
          'jobs',
          { delay_seconds: 777, tags: { Key: 'hunter2' }, tags_all: { Key: 'hunter2', Team: 'a' } },
          sensitive('delay_seconds', 'tags.Key'),
        ),
        aQueue('named', { id: 'https://sqs/0/hunter2', name: 'hunter2' }, sensitive('name')),
        aResource(
          'aws_security_group.ssh',
          { id: 'sg-1', name: 'ssh', description: 'ssh', ingress },
          sensitive('ingress'),
        ),
        aResource('aws_sns_topic.pager', { arn: topic, name: 'pager' }),
        aResource(
          'aws_sns_topic_subscription.pager',
          { id: `${topic}:1`, topic_arn: topic, protocol: 'https', endpoint: 'https://example.com/hunter2' },
          sensitive('endpoint'),
        ),
      ),
    );
    expect(JSON.stringify([bundles.map(({ files }) => files), reasons])).not.toMatch(/hunter2|777|198\.51/);
    expect(resources.JobsQueue?.Tags).toEqual([{ Key: 'Team', Value: 'a' }]);
    expect(definition.settings.drift.rules).toEqual([]);
    expect([resources.SshSecurityGroup?.SecurityGroupIngress, resources.PagerTopic?.Subscription]).toEqual([
      WITHHELD,
      WITHHELD,
    ]);
    expect(definition.skipped).toMatchObject([
      { logicalId: 'JobsQueue', properties: ['Tags'] },
      { logicalId: 'aws_sns_topic_subscription.pager', reason: expect.stringContaining('sensitive') },
      { logicalId: 'aws_sqs_queue.named', type: 'aws_sqs_queue' },
    ]);
    expect(secretsIn(definition)).toEqual({
      JobsQueue: ['DelaySeconds', 'Tags'],
      SshSecurityGroup: ['SecurityGroupIngress'],
      PagerTopic: ['Subscription'],
    });
  });

  const topic = ARN('sns', 'pager');
  const aTopic = aResource('aws_sns_topic.pager', { arn: topic, name: 'pager' });
  const aSubscription = { id: `${topic}:1`, topic_arn: topic, protocol: 'https', endpoint: 'https://a.test/hunter2' };
  const secretPolicy = JSON.stringify(POLICY('hunter2:*'));

  it.each<[string, object[], object]>([
    [
      "a parameter's value",
      [aResource('aws_ssm_parameter.api', { name: '/api', type: 'String', value: 'hunter2' })],
      { ApiParameter: ['Value'] },
    ],
    ['the only tag', [aQueue('jobs', { tags: { Token: 'hunter2' } }, sensitive('tags'))], { JobsQueue: ['Tags'] }],
    [
      "a target's input",
      [
        aResource('aws_cloudwatch_event_rule.r', { id: 'r', name: 'r', schedule_expression: 'rate(1 day)' }),
        aResource(
          'aws_cloudwatch_event_target.t',
          { rule: 'r', target_id: 't', arn: ARN('sqs', 'jobs'), input: '"hunter2"' },
          sensitive('input'),
        ),
      ],
      { RRule: ['Targets'] },
    ],
    [
      'a policy, which a refresh has copied to its queue unmarked',
      [
        aQueue('jobs', { policy: secretPolicy }),
        aResource(
          'aws_sqs_queue_policy.it',
          { queue_url: 'https://sqs/0/jobs', policy: secretPolicy },
          sensitive('policy'),
        ),
      ],
      { JobsQueue: ['Policy'] },
    ],
    [
      'an inline policy beside one that is a resource',
      [
        {
          ...aRole(),
          instances: aResource(
            'aws_iam_role.api',
            { ...aRole().instances[0]?.attributes, inline_policy: [{ name: 'a', policy: secretPolicy }] },
            sensitive('inline_policy'),
          ).instances,
        },
        aResource('aws_iam_role_policy.b', { role: 'api', name: 'b', policy: JSON.stringify(POLICY('s3:*')) }),
      ],
      { ApiRole: ['Policies'] },
    ],
    [
      'a subscription whose topic is sensitive too',
      [aTopic, aResource('aws_sns_topic_subscription.it', aSubscription, sensitive('endpoint', 'topic_arn'))],
      { PagerTopic: ['Subscription'] },
    ],
  ])('makes the live side of %s secret', async (_, resources, expected) => {
    const { definition, template } = await imported(aState(...resources));
    expect(secretsIn(definition)).toEqual(expected);
    expect(template).not.toContain('hunter2');
  });

  it('takes away the rule that an earlier import wrote in place of watching a value', async () => {
    const rule =
      '{ resource: JobsQueue, paths: [ Policy ], action: ignore } # Kept up by the import: this value cannot be written in a bundle.';
    const folder = folderWith({ 'setpoint.yaml': `drift:\n  rules:\n    - ${rule}\n` });
    expect((await imported(aState(aQueue('jobs')), { folder })).definition.settings.drift.rules).toEqual([]);
  });

  it('stays secret at the next import, for as long as its resource is there', async () => {
    const marked = (name: string) => aQueue(name, { tags: { Token: 'hunter2' } }, sensitive('tags.Token'));
    const { folder } = await imported(aState(marked('jobs'), marked('gone')));

    const { definition, manifest } = await imported(aState(aQueue('jobs')), { folder });

    expect(secretsIn(definition)).toEqual({ JobsQueue: ['Tags'] });
    expect(manifest).not.toContain('Gone');
  });
});

describe('an attribute that a refresh fills', () => {
  const attached = async (state: string, options = {}) =>
    (await imported(state, options)).resources.ApiRole?.ManagedPolicyArns;

  it('gives way to resources of their own', async () => {
    expect(await attached(aState(aRole({ managed_policy_arns: [ADMIN, READER] }), anAttachment(READER)))).toEqual([
      READER,
    ]);
  });

  it('is followed where the code sets it', async () => {
    const { folder } = await imported(aState(aRole({ managed_policy_arns: [READER] })));
    expect(await attached(aState(aRole({ managed_policy_arns: [ADMIN] })), { folder })).toEqual([ADMIN]);
  });

  it('adds nothing to a later import where it was empty, unless a person accepts it', async () => {
    const { folder } = await imported(aState(aRole(), aQueue('jobs')));
    const refreshed = aState(
      aRole({ managed_policy_arns: [ADMIN] }),
      aQueue('jobs', { policy: JSON.stringify(POLICY('sqs:*')) }),
    );
    for (const _time of [1, 2])
      expect((await imported(refreshed, { folder })).template).not.toMatch(/Administrator|sqs:\*/);
    expect(await attached(refreshed, { folder, accepted: ['aws_iam_role.api'] })).toEqual([ADMIN]);
  });

  it('does not bring back the last attachment, which it still lists after its removal', async () => {
    const { folder } = await imported(aState(aRole(), anAttachment(ADMIN)));
    expect(await attached(aState(aRole({ managed_policy_arns: [ADMIN] })), { folder })).toBeUndefined();
  });
});

describe('the folder', () => {
  const state = aState(aQueue('jobs'));

  it("keeps a person's edits to the manifest", async () => {
    const { folder, manifest } = await imported(state, { drift: 'heal', deployers: ['*:role/ci'] });
    const rule =
      '  rules:\n    # The autoscaler sets this.\n    - { resource: JobsQueue, paths: [ DelaySeconds ], action: ignore }\n';
    const edited = `# Ask the platform team.\n${manifest.replace('  default: heal\n', `$&${rule}`)}sweep: 15m\n`;
    writeFileSync(join(folder, 'setpoint.yaml'), edited);
    expect((await imported(state, { folder })).manifest).toBe(edited);

    const { definition } = await imported(aState(aQueue('jobs'), aQueue('more')), {
      folder,
      deployers: ['*:role/other'],
    });
    expect(definition.settings).toMatchObject({
      drift: { default: 'heal', rules: [{ resource: 'JobsQueue' }] },
      deployers: ['*:role/ci', '*:role/other'],
    });
  });

  it.each([
    [
      'a template of its own',
      { 'template.yaml': 'Resources: {}\n' },
      /template.yaml was not written by "import terraform"/,
    ],
    ["another stack's manifest", { 'setpoint.yaml': 'name: other\n' }, /setpoint.yaml is for other, not for estate/],
    ['a manifest with a slip', { 'setpoint.yaml': 'name: estate\ndrift:\n  default: mend\n' }, /setpoint.yaml:3: /],
  ])('is left alone when it holds %s', async (_, files, message) => {
    const folder = folderWith(files);
    await expect(imported(state, { folder })).rejects.toThrow(message);
    for (const [name, text] of Object.entries(files)) expect(readFileSync(join(folder, name), 'utf8')).toBe(text);
  });
});
