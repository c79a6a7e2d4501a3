import { describe, expect, it } from 'vitest';
import { imported } from './support.ts';

const [OURS, THEIRS] = ['000000000000', '444455556666'];
const AWS = 'registry.terraform.io/hashicorp/aws';
const document = (Action: string, Resource = '*') =>
  JSON.stringify({ Statement: [{ Effect: 'Allow', Action, Resource }] });

function shown(address: string, values: object, rest = {}) {
  const [type] = address.replace(/^data\./, '').split('.');
  return { address, mode: address.startsWith('data.') ? 'data' : 'managed', type, provider_name: AWS, values, ...rest };
}

const showJson = (...resources: object[]) =>
  JSON.stringify({ format_version: '1.0', values: { root_module: { resources } } });

/** The same resources as a state has them, each with its provider's alias. */
const asState = (...resources) =>
  JSON.stringify({
    version: 4,
    resources: resources.map(({ address, mode, type, values, alias = '' }) => ({
      ...{ mode, type, name: address.split('.').at(-1), provider: `provider["${AWS}"]${alias}` },
      instances: [{ attributes: values }],
    })),
  });

const arnOf = (account: string) => `arn:aws:iam::${account}:role/builder`;
const role = (name: string, account: string, trusted = '*') =>
  shown(`aws_iam_role.${name}`, {
    ...{ id: 'builder', name: 'builder', arn: arnOf(account) },
    assume_role_policy: document('sts:AssumeRole', trusted),
  });
const rolePolicy = (name: string, action: string, rest = {}) =>
  shown(
    `aws_iam_role_policy.${name}`,
    { id: 'builder:work', name: 'work', role: 'builder', policy: document(action) },
    rest,
  );
const queue = (name: string, region = 'us-east-1') =>
  shown(`aws_sqs_queue.${name}`, { id: `https://sqs/0/${name}`, name, arn: `arn:aws:sqs:${region}:${OURS}:${name}` });

const ours = [queue('jobs'), role('live', OURS)];
const onOurs = { depends_on: ['aws_iam_role.live'] };

describe('the output of "terraform show -json"', () => {
  it.each([
    ['two hosts of one name', role('sandbox', THEIRS)],
    ["a provider's identity", shown('data.aws_caller_identity.sandbox', { account_id: THEIRS })],
    ['a data source', shown('data.aws_iam_role.other', { arn: `arn:aws:iam::${THEIRS}:role/other` })],
    ['a type that is skipped', shown('aws_glue_job.it', { arn: `arn:aws:glue:us-east-1:${THEIRS}:job/it` })],
    ['an ARN in another resource', shown('aws_glue_job.it', { role_arn: arnOf(THEIRS) })],
  ])('gives no policy to our role where another account shows through %s', async (_, other) => {
    const { reasons, template, manifest } = await imported(
      showJson(...ours, other, rolePolicy('it', 'everything:*', onOurs)),
    );
    expect(reasons['aws_iam_role_policy.it']).toMatch(/does not say which account.*terraform state pull/);
    expect(template).not.toContain('everything');
    // It may be ours all the same, so it must not be healed away.
    expect(manifest).toMatch(/asFound:\n {2}LiveRole: \[ Policies \]/);
  });

  it('goes by an identity, or by a policy that can only be attached in its own account', async () => {
    const attachment = (name: string, account: string) =>
      shown(`aws_iam_role_policy_attachment.${name}`, {
        role: 'builder',
        policy_arn: `arn:aws:iam::${account}:policy/p`,
      });
    const { resources, reasons } = await imported(
      showJson(
        ...[...ours, role('sandbox', THEIRS), attachment('a', OURS), attachment('b', THEIRS), queue('b'), queue('c')],
        rolePolicy('live', 'sqs:ListQueues', { identity: { account_id: OURS } }),
        rolePolicy('sandbox', '*', { identity: { account_id: THEIRS } }),
      ),
    );
    expect(resources.LiveRole).toMatchObject({
      ManagedPolicyArns: [`arn:aws:iam::${OURS}:policy/p`],
      Policies: [{ PolicyDocument: { Statement: [{ Action: 'sqs:ListQueues' }] } }],
    });
    expect(reasons['aws_iam_role_policy.sandbox']).toContain(`account ${THEIRS}`);
  });

  it('is imported whole where it only trusts another account, or reads what that shares', async () => {
    const trusting = [queue('jobs'), role('live', OURS, `arn:aws:iam::${THEIRS}:root`)];
    const { reasons, resources } = await imported(
      showJson(
        ...trusting,
        shown('data.aws_ami.it', { owner_id: THEIRS, arn: `arn:aws:ec2:us-east-1:${THEIRS}:image/ami-1` }),
        shown('data.aws_vpc.it', { owner_id: THEIRS, arn: `arn:aws:ec2:us-east-1:${THEIRS}:vpc/vpc-1` }),
        shown('aws_s3_bucket.logs', { id: 'logs', bucket: 'logs', arn: 'arn:aws:s3:::logs' }),
        rolePolicy('it', 'sqs:*', onOurs),
      ),
    );
    expect(Object.keys(reasons)).toEqual(['data.aws_ami.it', 'data.aws_vpc.it']);
    expect(resources.LiveRole?.Policies).toHaveLength(1);

    const unrelated = await imported(showJson(...trusting, { ...queue('b'), ...onOurs }, rolePolicy('it', 'sqs:*')));
    expect(Object.keys(unrelated.reasons)).toEqual(['aws_iam_role_policy.it']);
  });

  it('leaves out a bucket, whose ARN has no account, while no read shows whose it is', async () => {
    const { reasons } = await imported(
      showJson(
        ...[...ours, role('sandbox', THEIRS), shown('aws_s3_bucket.logs', { id: 'logs', bucket: 'logs' })],
        shown('aws_s3_bucket_policy.logs', { bucket: 'logs', policy: document('s3:*') }),
      ),
    );
    for (const address of ['aws_s3_bucket.logs', 'aws_s3_bucket_policy.logs'])
      expect(reasons[address]).toContain('does not say which account');
  });
});

describe('a state', () => {
  it('does not give a provider that shows no account that of another', async () => {
    const aliased = rolePolicy('it', 'sqs:*', { alias: '.other' });
    expect((await imported(asState(...ours, aliased))).reasons[aliased.address]).toContain('aws_caller_identity');
    const identity = shown('data.aws_caller_identity.other', { account_id: OURS }, { alias: '.other' });
    expect((await imported(asState(...ours, aliased, identity))).resources.LiveRole?.Policies).toHaveLength(1);
  });

  const rule = (name: string, region: string) =>
    shown(`aws_cloudwatch_event_rule.${name}`, {
      id: 'relay',
      name: 'relay',
      arn: `arn:aws:events:${region}:${OURS}:rule/relay`,
    });
  const arn = `arn:aws:events:eu-west-1:${THEIRS}:event-bus/default`;
  const target = shown('aws_cloudwatch_event_target.west', { rule: 'relay', target_id: 'west', arn });

  it.each([asState, showJson])('does not take a destination for the place of what points to it', async (form) => {
    const topic = `arn:aws:sns:us-east-1:${THEIRS}:news`;
    const subscription = {
      id: `${topic}:1`,
      arn: `${topic}:1`,
      owner_id: OURS,
      topic_arn: topic,
      protocol: 'sqs',
      endpoint: 'q',
    };
    const { resources, reasons } = await imported(
      form(rule('relay', 'us-east-1'), target, shown('aws_sns_topic_subscription.news', subscription)),
    );
    expect(reasons).toEqual({});
    expect(resources.RelayRule?.Targets).toEqual([{ Id: 'west', Arn: arn }]);
  });

  it('skips a part that can be on either of two regions', async () => {
    const { reasons } = await imported(showJson(rule('east', 'us-east-1'), rule('west', 'eu-west-1'), target));
    expect(reasons[target.address]).toContain('does not say which region');
  });
});
