import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { choose } from '../../lib/model/drift-policy.ts';
import { aResource, aState, imported } from './support.ts';

const ADMIN = 'arn:aws:iam::aws:policy/AdministratorAccess';
const port = (number: number) => ({ protocol: 'tcp', from_port: number, to_port: number, cidr_blocks: ['10.0.0.0/8'] });

const RESOURCES = {
  'aws_lambda_function.it': {
    ...{ id: 'it', function_name: 'it', memory_size: 256, timeout: 9, vpc_config: [], tags: { 'a.b': '1', c: '2' } },
    environment: [{ variables: { A: '1', B: '2' } }],
  },
  'aws_dynamodb_table.it': {
    id: 'it',
    name: 'it',
    hash_key: 'a',
    read_capacity: 5,
    write_capacity: 5,
    point_in_time_recovery: [],
  },
  'aws_security_group.it': { id: 'sg-1', name: 'it', description: 'it', ingress: [port(443)], egress: [] },
  'aws_iam_role.it': { id: 'it', name: 'it', description: '', managed_policy_arns: [ADMIN], inline_policy: [] },
  'aws_s3_bucket.it': { id: 'it', bucket: 'it', versioning: [{ enabled: true }] },
  'aws_s3_bucket_versioning.it': { bucket: 'it', versioning_configuration: [{ status: 'Enabled' }] },
  'aws_s3_bucket_policy.it': { bucket: 'it', policy: '{"Statement":[{"Effect":"Deny","Action":"s3:*"}]}' },
  'aws_security_group_rule.it': { type: 'ingress', security_group_id: 'sg-1', description: 'ssh', ...port(22) },
};

const stateOf = (...addresses: string[]) =>
  aState(...addresses.map((address) => aResource(address, RESOURCES[address])));

const rulesIn = ({ definition }) =>
  definition.settings.drift.rules.map(({ resource, paths, action }) => `${action} ${resource} ${paths.join(' ')}`);

describe('ignore_changes', () => {
  it.each<[string[], string[][], string[]]>([
    [['aws_lambda_function.it'], [['memory_size'], ['tags', 'a.b']], ['ignore ItFunction MemorySize Tags.a.b']],
    [['aws_lambda_function.it'], [['source_code_hash']], ['ignore ItFunction Code CodeSha256']],
    [
      ['aws_lambda_function.it'],
      [['environment', '0', 'variables', 'A']],
      ['ignore ItFunction Environment.Variables.A'],
    ],
    [['aws_lambda_function.it'], [['vpc_config'], ['publish']], ['ignore ItFunction VpcConfig']],
    [['aws_dynamodb_table.it'], [['read_capacity']], ['ignore ItTable ProvisionedThroughput.ReadCapacityUnits']],
    [['aws_dynamodb_table.it'], [['point_in_time_recovery']], ['ignore ItTable PointInTimeRecoverySpecification']],
    [['aws_security_group.it'], [['egress']], ['ignore ItSecurityGroup AllowAllEgress SecurityGroupEgress']],
    [['aws_s3_bucket_versioning.it', 'aws_s3_bucket.it'], [[]], ['ignore ItBucket VersioningConfiguration']],
    [['aws_s3_bucket_policy.it', 'aws_s3_bucket.it'], [['policy']], ['ignore ItBucketPolicy PolicyDocument']],
    [['aws_s3_bucket.it', 'aws_s3_bucket_versioning.it'], [['versioning']], []],
    [['aws_security_group_rule.it', 'aws_security_group.it'], [['description']], ['ignore ItIngress Description']],
    [['aws_iam_role.it'], [[]], ['ignore ItRole Description RoleName Tags']],
  ])('on the first of %j, naming %j', async (addresses, ignores, expected) => {
    const code = { [addresses[0]]: { sets: [], ignores } };
    expect(rulesIn(await imported(stateOf(...addresses), { code }))).toEqual(expected);
  });

  it('under "all" asks about a list of rules that the block sets, and goes on healing one that it does not', async () => {
    const code = { 'aws_security_group.it': { sets: ['ingress'], ignores: [[]] } };
    const { definition } = await imported(stateOf('aws_security_group.it'), { code, drift: 'heal' });
    const group = { type: 'AWS::EC2::SecurityGroup', logicalId: 'ItSecurityGroup', tags: {} };
    const actions = ['SecurityGroupIngress', 'SecurityGroupEgress', 'Tags'].map(
      (property) => choose(definition.settings.drift, group, [property]).action,
    );
    expect(actions).toEqual(['ask', 'heal', 'ignore']);
  });

  it("on one rule's source leaves the rest of its group watched", async () => {
    const code = { 'aws_security_group_rule.it': { sets: [], ignores: [['cidr_blocks']] } };
    const result = await imported(stateOf('aws_security_group.it', 'aws_security_group_rule.it'), { code });
    expect(rulesIn(result)).toEqual([]);
    expect(result.resources.ItIngressPart?.Member).toEqual({
      IpProtocol: 'tcp',
      FromPort: 22,
      ToPort: 22,
      Description: 'ssh',
    });
    expect(result.definition.skipped).toMatchObject([{ properties: ['SecurityGroupIngress'] }]);
  });

  it("is kept up beside a person's rules, and remembered by an import without the source", async () => {
    const state = stateOf('aws_lambda_function.it');
    const ignoring = (...ignores: string[][]) => ({ 'aws_lambda_function.it': { sets: [], ignores } });
    const { folder } = await imported(state, { code: ignoring(['timeout']) });
    const [path, mine] = [
      join(folder, 'setpoint.yaml'),
      'drift:\n  rules:\n    # Mine.\n    - { resource: "*", paths: [ Role ], action: ask }\n',
    ];
    writeFileSync(path, readFileSync(path, 'utf8') + mine);

    expect(rulesIn(await imported(state, { folder }))).toEqual(['ignore ItFunction Timeout', 'ask * Role']);
    const last = await imported(state, { folder, code: ignoring() });
    expect(rulesIn(last)).toEqual(['ask * Role']);
    expect(last.manifest).toContain(mine);
  });
});

describe('with the source, an attribute that a refresh fills', () => {
  const state = stateOf('aws_iam_role.it');
  const setting = (...sets: string[]) => ({ 'aws_iam_role.it': { sets, ignores: [] } });

  it('is declared exactly when the code sets it, also by the next import', async () => {
    const { folder, resources } = await imported(state, { code: setting('name') });
    expect(resources.ItRole).not.toHaveProperty('ManagedPolicyArns');
    expect((await imported(state, { folder })).resources.ItRole).not.toHaveProperty('ManagedPolicyArns');
    for (const code of [setting('managed_policy_arns'), undefined]) {
      const { template, resources: later } = await imported(state, { folder, code });
      expect(later.ItRole?.ManagedPolicyArns).toEqual([ADMIN]);
      expect(template).not.toContain('Inline');
    }
  });

  it('is joined with split resources where the code has both', async () => {
    const code = { 'aws_security_group.it': { sets: ['ingress'], ignores: [] } };
    const { resources } = await imported(stateOf('aws_security_group.it', 'aws_security_group_rule.it'), { code });
    expect(resources.ItSecurityGroup?.SecurityGroupIngress).toMatchObject([{ FromPort: 443 }, { FromPort: 22 }]);
  });
});

it('refuses a source that has none of the resources', async () => {
  const code = { 'module.other.aws_iam_role.it': { sets: [], ignores: [] } };
  await expect(imported(stateOf('aws_iam_role.it'), { code })).rejects.toThrow(
    /declares none of the state's resources/,
  );
});
