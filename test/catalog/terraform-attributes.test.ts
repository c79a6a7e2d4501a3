import { expect, it } from 'vitest';
import { terraformAttribute } from '../../lib/drivers/terraform-attributes.ts';

const [QUEUE, BUCKET, GROUP] = ['AWS::SQS::Queue', 'AWS::S3::Bucket', 'AWS::EC2::SecurityGroup'];
const find = (type: string, addresses: string[], path: string) => terraformAttribute(type, addresses, path.split('.'));

it.each([
  [QUEUE, 'aws_sqs_queue.q', 'VisibilityTimeout', 'visibility_timeout_seconds', []],
  [QUEUE, 'module.a["x.aws_s3_bucket.y"].aws_sqs_queue.q[0]', 'KmsMasterKeyId', 'kms_master_key_id', []],
  [QUEUE, 'aws_sqs_queue.q', 'Tags.Owner', 'tags', ['Owner']],
  ['AWS::Lambda::Function', 'aws_lambda_function.f', 'Environment.Variables.Stage', 'environment.variables', ['Stage']],
  ['AWS::Lambda::Function', 'aws_lambda_function.f', 'FileSystemConfigs', 'file_system_config', []],
  ['AWS::CloudWatch::Alarm', 'aws_cloudwatch_metric_alarm.a', 'Threshold', 'threshold', []],
])('finds an attribute of the resource itself: %s %s %s', (type, address, path, attribute, inside) => {
  expect(find(type, [address], path)).toMatchObject({ address, attribute, inside, isCopy: true });
});

it('finds the part that sets a property', () => {
  const addresses = ['aws_s3_bucket.b', 'aws_s3_bucket_public_access_block.b', 'aws_s3_bucket_versioning.b'];

  expect(find(BUCKET, addresses, 'VersioningConfiguration.Status')).toMatchObject({
    address: 'aws_s3_bucket_versioning.b',
    attribute: 'versioning_configuration.status',
  });
  expect(find(BUCKET, addresses, 'PublicAccessBlockConfiguration.BlockPublicAcls')).toMatchObject({
    address: 'aws_s3_bucket_public_access_block.b',
    attribute: 'block_public_acls',
  });
});

it('says which type would set a property where the state has no part for it', () => {
  const block = find(BUCKET, ['aws_s3_bucket.b'], 'PublicAccessBlockConfiguration.BlockPublicAcls');
  expect(block).toMatchObject({ resourceType: 'aws_s3_bucket_public_access_block', parts: [] });
  expect([block?.address, block?.inline]).toEqual([undefined, undefined]);

  expect(find(GROUP, ['aws_security_group.web'], 'SecurityGroupIngress')).toMatchObject({
    resourceType: 'aws_vpc_security_group_ingress_rule',
    inline: { attribute: 'ingress' },
  });
  expect(find(BUCKET, ['aws_s3_bucket.b'], 'VersioningConfiguration.Status')?.inline).toMatchObject({
    attribute: 'versioning.enabled',
    isCopy: false,
  });
});

it('picks none of several parts that set a list between them', () => {
  const parts = ['aws_vpc_security_group_ingress_rule.a', 'aws_vpc_security_group_ingress_rule.b'];
  const found = find(
    GROUP,
    ['aws_security_group.web', 'aws_vpc_security_group_egress_rule.c', ...parts],
    'SecurityGroupIngress',
  );

  expect([found?.address, found?.parts]).toEqual([undefined, parts]);
});

it.each([
  [QUEUE, 'aws_sns_topic.t', 'VisibilityTimeout'],
  [QUEUE, 'aws_sqs_queue.q', 'constructor'],
  [GROUP, 'aws_security_group.web', 'AllowAllEgress'],
  ['AWS::IAM::User', 'aws_iam_user.ci', 'AccessKeys'],
  ['AWS::Lambda::Function', 'aws_lambda_function.f', 'FunctionUrls'],
  [QUEUE, 'aws_sqs_queue.q', ''],
  ['AWS::IAM::User', 'aws_iam_user.u', 'Policies'],
  ['AWS::Athena::WorkGroup', 'aws_athena_workgroup.w', 'State'],
])('does not guess: %s %s %s', (type, address, path) => {
  expect(find(type, [address], path)).toBeUndefined();
});
