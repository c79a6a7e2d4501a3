import { describe, expect, it } from 'vitest';
import { READER_GROUPS } from '../../lib/catalog/reader-roles.ts';
import { FUNCTIONS, PLANNERS, VISITORS, WRITERS } from '../../lib/cdk/names.ts';
import { inventoryKinds, packKinds } from '../../lib/drivers/inventory.ts';
import { CLOUDFORMATION_ACTIONS } from '../../lib/engine/resource/cloudformation.ts';
import { decide } from './iam.ts';
import { arn, installationWith, PARTITION, REGION } from './installation.ts';
import { actionsTo, needsTo } from './needs.ts';

const installed = installationWith({ readOnly: false });
const { may, could } = installed;

const PEOPLE = ['viewer', 'approver', 'planner', 'deployer'];
const EVERYONE = [...FUNCTIONS, ...PEOPLE];
const RECORDERS = ['reconcile', 'rollout', 'sweep', 'approval', 'tick', 'decisions', 'deployments'];

const ledger = installed.one('DynamoDB::Table', 'Ledger').arn;
const vault = installed.one('DynamoDB::Table', 'Vault').arn;
const key = installed.one('KMS::Key').arn;
const bucket = installed.one('S3::Bucket').arn;
const webhookUrl = arn('ssm', 'parameter/setpoint/webhook');
const queue = (name: string) => arn('sqs', `setpoint-${name}`);
const machine = (name: string) => arn('states', `stateMachine:setpoint-${name}`);
const execution = (name: string) => arn('states', `execution:setpoint-${name}:1`);
const lambda = (name: string) => arn('lambda', `function:setpoint-${name}`);
const via = (service: string) => ({ 'kms:ViaService': `${service}.${REGION}.amazonaws.com` });
const item = (pk: string) => ({ 'dynamodb:LeadingKeys': [pk] });

const whoMay = (action: string, resource: string, context = {}, installation = installed) =>
  EVERYONE.filter((who) => installation.may(who, action, resource, context)).sort();

const someResource = (action: string) => arn(action.split(':')[0] ?? '', 'theirs');

describe('the functions', () => {
  it.each<[string, string, string[], object?]>([
    ['dynamodb:PutItem', ledger, RECORDERS, item('STACKS')],
    ['dynamodb:DeleteItem', ledger, [...RECORDERS, 'notify', 'audit'], item('OUTBOX')],
    ['dynamodb:PutItem', ledger, [...RECORDERS, 'inbox'], item('UPLOAD#r1')],
    ['dynamodb:PutItem', ledger, [...RECORDERS, 'audit'], item('FINDINGS#@111122223333/eu-west-1')],
    ['dynamodb:PutItem', ledger, [...RECORDERS, 'audit'], item('RESOLVED#@111122223333/eu-west-1')],
    ['dynamodb:DeleteItem', ledger, RECORDERS, item('STACKS')],
    ['dynamodb:Query', ledger, [...RECORDERS, ...PEOPLE, 'notify', 'audit'], item('ALERTS')],
    ['dynamodb:BatchGetItem', ledger, [...RECORDERS, ...PEOPLE, 'audit']],
    ['dynamodb:Scan', ledger, ['deployments']],
    ['dynamodb:Scan', vault, []],
    ['dynamodb:PutItem', vault, RECORDERS, item('TOKENS')],
    ['dynamodb:PutItem', vault, [...RECORDERS, 'inbox'], item('EXECUTION-KEY')],
    ['dynamodb:GetItem', vault, [...RECORDERS, 'inbox', 'audit'], item('EXECUTION-KEY')],
    ['dynamodb:GetItem', vault, RECORDERS, item('TOKENS')],
    ['kms:Decrypt', key, [...RECORDERS, 'inbox', 'audit'], via('dynamodb')],
    ['states:SendTaskHeartbeat', '*', ['approval']],
    ['sqs:SendMessage', queue('work'), RECORDERS.filter((name) => name !== 'deployments')],
    ['sqs:SendMessage', queue('notify.fifo'), [...RECORDERS, 'audit']],
    ['sqs:SendMessage', queue('webhook'), ['notify']],
    ['sqs:ChangeMessageVisibility', queue('work'), ['reconcile']],
    ['sqs:ChangeMessageVisibility', queue('notify.fifo'), ['notify']],
    ['sqs:ChangeMessageVisibility', queue('webhook'), ['webhook']],
    ['states:StartExecution', machine('approval'), RECORDERS],
    ['states:SendTaskSuccess', '*', RECORDERS],
    ['states:SendTaskSuccess', machine('approval'), RECORDERS],
    ['states:StartExecution', machine('rollout'), ['reconcile', 'sweep', 'inbox', 'tick', 'deployments']],
    ['states:StartExecution', machine('sweep'), ['rollout', 'tick', 'decisions', 'deployments']],
    ['states:DescribeExecution', execution('approval'), RECORDERS],
    ['states:DescribeExecution', execution('rollout'), ['reconcile', 'sweep', 'inbox', 'tick', 'deployments']],
    ['states:DescribeExecution', execution('sweep'), ['rollout', 'tick', 'decisions', 'deployments']],
    ['states:GetExecutionHistory', execution('approval'), []],
    ['cloudtrail:LookupEvents', '*', [...VISITORS]],
    ['s3:PutObject', `${bucket}/sweeps/1/0-0.json`, ['sweep', 'audit']],
    ['s3:PutObject', `${bucket}/reports/shop/prod/1.json`, ['sweep']],
    ['s3:GetObject', `${bucket}/reports/shop/prod/1.json`, ['sweep', ...PEOPLE]],
    ['sns:Publish', installed.one('SNS::Topic').arn, ['notify', 'webhook']],
    ['events:PutEvents', arn('events', 'event-bus/default'), ['notify', 'webhook'], { 'events:source': 'setpoint' }],
    ['events:PutEvents', arn('events', 'event-bus/default'), [], { 'events:source': 'other' }],
    ['ssm:GetParameter', webhookUrl, ['webhook']],
    ['s3:ListBucketVersions', bucket, ['rollout', 'tick']],
    ['s3:PutObject', `${bucket}/inbox/shop/prod/a.zip`, ['deployer']],
    ['s3:PutObject', `${bucket}/bundles/a.zip`, ['rollout']],
    ['s3:PutObject', `${bucket}/results/a.json`, ['rollout', 'tick']],
    ['s3:GetObject', `${bucket}/assets/a.zip`, [...WRITERS]],
  ])('%s on %s is for those that call it', (action, resource, holders, context) => {
    expect(whoMay(action, resource, context)).toEqual([...holders].sort());
  });

  it.each(FUNCTIONS)('%s writes its log', (name) => {
    const stream = arn('logs', `log-group:/setpoint/functions/${name}:log-stream:1`);
    expect(may(name, 'logs:CreateLogStream', stream) && may(name, 'logs:PutLogEvents', stream)).toBe(true);
  });

  it.each(FUNCTIONS)('%s reads the limits', (name) => {
    expect(may(name, 'ssm:GetParameters', arn('ssm', 'parameter/setpoint/limits/1'))).toBe(true);
  });

  it('those that check who is calling can find the caller’s ARN', () => {
    for (const who of ['decisions', 'deployments'])
      expect(may(who, 'iam:GetRole', arn('iam', 'role/pay/ci', ''))).toBe(true);
    expect([may('inbox', 'iam:ListRoles'), may('inbox', 'iam:ListUsers')]).toEqual([true, true]);
  });

  it('the tick reads trails, and the webhook function decrypts only its URL', () => {
    for (const action of ['DescribeTrails', 'GetTrailStatus', 'GetEventSelectors']) {
      expect(may('tick', `cloudtrail:${action}`, arn('cloudtrail', 'trail/main'))).toBe(true);
    }
    const decrypting = (parameter: string) =>
      may('webhook', 'kms:Decrypt', key, { ...via('ssm'), 'kms:EncryptionContext:PARAMETER_ARN': parameter });
    expect([decrypting(webhookUrl), decrypting(arn('ssm', 'parameter/other'))]).toEqual([true, false]);
  });

  it.each(PLANNERS)('%s reads bundles, and looks up their values', (who) => {
    expect(may(who, 's3:GetObject', `${bucket}/bundles/a.zip`)).toBe(true);
    expect(may(who, 'kms:Decrypt', key, via('s3'))).toBe(true);
    for (const action of [
      'cloudformation:ListExports',
      'ec2:DescribeAvailabilityZones',
      'ec2:DescribeSubnets',
      'ssm:GetParameter',
    ]) {
      expect(may(who, action, someResource(action)), action).toBe(true);
    }
  });

  it('rollout stores bundles', () => {
    expect(may('rollout', 'kms:GenerateDataKey', key, via('s3'))).toBe(true);
  });
});

describe('watched resources', () => {
  it('hold data and keys that Setpoint uses only through a service', () => {
    for (const action of [
      's3:GetObject',
      'kms:Decrypt',
      'kms:CreateGrant',
      'iam:CreateServiceLinkedRole',
      'cognito-idp:DescribeUserPoolClient',
    ]) {
      expect(whoMay(action, someResource(action)), action).toEqual([]);
    }
  });

  it('are read by the functions that heal, audit and plan', () => {
    for (const { action, context } of needsTo('read')) {
      expect(whoMay(action, someResource(action), context), action).toEqual(expect.arrayContaining([...VISITORS]));
    }
  });

  it("include the control plane's own, which a sweep would otherwise have to call unknown", () => {
    const reads = [...actionsTo('read'), ...[...inventoryKinds, ...packKinds].flatMap(({ actions }) => actions)];
    for (const resource of installed.resources.flatMap((one) => one.arn || [])) {
      const own = reads.filter((action) => action.startsWith(`${resource.split(':')[2]}:`));
      for (const action of own.filter((name) => !/Decrypt/.test(name))) {
        expect(may('audit', action, resource), `${action} ${resource}`).toBe(true);
      }
    }
  });

  it('include CloudFormation’s stacks, and the control plane’s own among them', () => {
    const own = arn('cloudformation', 'stack/Setpoint/1234abcd-12ab-34cd-56ef-1234567890ab');
    for (const action of CLOUDFORMATION_ACTIONS) {
      for (const who of WRITERS) expect(may(who, action, own), `${who} ${action}`).toBe(true);
    }
  });

  it('are written by the writers alone', () => {
    const writes = needsTo('write').filter(({ action }) => !actionsTo('read').has(action));
    expect(writes.length).toBeGreaterThan(100);
    for (const { action, context } of writes)
      expect(whoMay(action, someResource(action), context), action).toEqual([...WRITERS]);
  });
});

describe('no bundle', () => {
  const HARM: Record<string, string[]> = {
    cloudwatch: ['DeleteAlarms', 'DisableAlarmActions', 'PutMetricAlarm', 'DeleteDashboards'],
    dynamodb: ['DeleteTable', 'UpdateTable', 'PutResourcePolicy', 'EnableKinesisStreamingDestination'],
    events: ['PutRule', 'DeleteRule', 'PutTargets', 'RemoveTargets'],
    iam: ['PutRolePolicy', 'DetachRolePolicy', 'UpdateAssumeRolePolicy', 'PassRole', 'CreatePolicyVersion'],
    kms: ['PutKeyPolicy', 'CreateGrant', 'DisableKey', 'ScheduleKeyDeletion', 'UpdateAlias'],
    lambda: ['UpdateFunctionCode', 'AddPermission', 'DeleteFunctionConcurrency', 'InvokeFunction'],
    logs: ['DeleteLogGroup', 'PutRetentionPolicy', 'PutSubscriptionFilter'],
    s3: ['PutBucketPolicy', 'PutLifecycleConfiguration', 'PutReplicationConfiguration', 'PutEncryptionConfiguration'],
    sns: ['DeleteTopic', 'SetTopicAttributes', 'Unsubscribe', 'Publish'],
    sqs: ['DeleteQueue', 'SetQueueAttributes', 'PurgeQueue'],
    ssm: ['PutParameter', 'DeleteParameter'],
    states: ['UpdateStateMachine', 'DeleteStateMachine'],
  };

  it('changes any part of the control plane, however wide the writers’ permissions are', () => {
    const parts = [
      ...installed.resources.flatMap((resource) => resource.arn || []),
      webhookUrl,
      `${lambda('decisions')}:1`,
    ];
    expect(parts.length).toBeGreaterThan(50);
    for (const resource of parts) {
      const service = resource.split(':')[2] ?? '';
      expect(HARM[service], resource).toBeDefined();
      for (const action of (HARM[service] ?? []).map((name) => `${service}:${name}`)) {
        expect(could('rollout', action, someResource(action)), action).toBe(true);
        for (const who of WRITERS) expect(could(who, action, resource), `${action} ${resource}`).toBe(false);
      }
    }
  });

  it('does more to one of its rules than to switch it back on', () => {
    const others = [
      'PutRule',
      'DisableRule',
      'DeleteRule',
      'PutTargets',
      'RemoveTargets',
      'TagResource',
      'UntagResource',
    ];
    const rules = installed.all('Events::Rule');
    expect(rules.length).toBeGreaterThan(3);
    for (const { arn: rule } of rules) {
      expect(whoMay('events:EnableRule', rule), rule).toEqual([...WRITERS]);
      for (const action of others.map((name) => `events:${name}`)) {
        expect(
          [...whoMay(action, rule), ...VISITORS.filter((who) => could(who, action, rule))],
          `${action} ${rule}`,
        ).toEqual([]);
      }
    }
  });

  it('gets at it by another way', () => {
    const mapping = arn('lambda', 'event-source-mapping:1');
    const deleting = (name: string) =>
      could('rollout', 'lambda:DeleteEventSourceMapping', mapping, { 'lambda:FunctionArn': name });

    expect([deleting(lambda('reconcile')), deleting(arn('lambda', 'function:theirs'))]).toEqual([false, true]);
    for (const action of ['GetParameter', 'GetParameters', 'GetParameterHistory']) {
      for (const who of [...WRITERS, 'audit']) expect(could(who, `ssm:${action}`, webhookUrl)).toBe(false);
    }
    expect(could('rollout', 'ssm:GetParametersByPath', arn('ssm', 'parameter/'))).toBe(false);
    expect(could('rollout', 's3:DeleteObjectVersion', `${bucket}/bundles/a.zip`)).toBe(false);
    expect(could('rollout', 'states:GetExecutionHistory', arn('states', 'execution:setpoint-approval:1'))).toBe(false);
    for (const context of [{}, via('ssm')]) expect(could('rollout', 'kms:Decrypt', key, context)).toBe(false);
  });

  it('has a handler of Cloud Control write to the stores, or read the tables', () => {
    const throughAService = { 'aws:ViaAWSService': 'true' };
    const calls = [
      ['s3:PutObject', `${bucket}/bundles/a.zip`],
      ...[ledger, vault].flatMap((table) => ['PutItem', 'GetItem', 'Query'].map((name) => [`dynamodb:${name}`, table])),
    ] as [string, string][];
    for (const [action, resource] of calls) {
      expect([may('rollout', action, resource), could('rollout', action, resource, throughAService)]).toEqual([
        true,
        false,
      ]);
    }
  });

  it('has a writer assume a role, but for those that read types and those of members', () => {
    const roles = [
      ...installed.all('IAM::Role').map((role) => role.arn),
      ...['admin', 'setpoint/administrators/rescue'].map((name) => arn('iam', `role/${name}`, '')),
    ];
    expect(roles.filter((role) => could('rollout', 'sts:AssumeRole', role))).toEqual(
      READER_GROUPS.map((group) => installed.roleOf(`Types${group}`).arn),
    );
  });

  it('meets writers that have their permissions and not yet those limits', () => {
    const policies = installed.policiesOn(installed.roleOf('rollout'), 'IAM::ManagedPolicy');
    const [limits, grants] = ['Deny', 'Allow'].map((effect) =>
      policies.filter(({ Properties }) => Properties.PolicyDocument.Statement[0].Effect === effect),
    );
    expect(grants?.map(({ DependsOn }) => DependsOn)).toEqual(grants?.map(() => limits?.map(({ id }) => id)));
  });
});

describe('under a permissions boundary, a writer', () => {
  const boundary = arn('iam', 'policy/boundary', '');
  const bounded = installationWith({ readOnly: false, permissionsBoundary: boundary });
  const onRoleWith = (action: string, policy?: string) =>
    WRITERS.some((who) =>
      bounded.could(
        who,
        `iam:${action}`,
        arn('iam', 'role/app', ''),
        policy ? { 'iam:PermissionsBoundary': policy } : {},
      ),
    );

  it.each([
    'CreateRole',
    'PutRolePermissionsBoundary',
    'PutRolePolicy',
    'AttachRolePolicy',
    'UpdateAssumeRolePolicy',
    'CreateUser',
    'AttachUserPolicy',
  ])('may %s only with it', (action) => {
    expect(onRoleWith(action, boundary)).toBe(true);
    expect(onRoleWith(action)).toBe(false);
    expect(onRoleWith(action, `arn:${PARTITION}:iam::aws:policy/AdministratorAccess`)).toBe(false);
  });

  it('cannot remove it, edit it, or go round it by a group', () => {
    expect(onRoleWith('DeleteRolePermissionsBoundary', boundary)).toBe(false);
    expect(bounded.could('rollout', 'iam:AttachGroupPolicy', arn('iam', 'group/all', ''))).toBe(false);
    for (const action of [
      'CreatePolicy',
      'CreatePolicyVersion',
      'DeletePolicy',
      'DeletePolicyVersion',
      'SetDefaultPolicyVersion',
    ]) {
      expect(bounded.could('rollout', `iam:${action}`, boundary), action).toBe(false);
      expect(bounded.could('rollout', `iam:${action}`, arn('iam', 'policy/app', '')), action).toBe(true);
    }
  });

  it.each(['CreateAccessKey', 'CreateLoginProfile', 'UpdateLoginProfile', 'AddUserToGroup'])(
    'cannot become a user who lacks it by %s',
    (action) => expect(bounded.could('rollout', `iam:${action}`, arn('iam', 'user/admin', ''))).toBe(false),
  );

  it('still takes an undeclared policy off a role that lacks it', () => {
    expect(onRoleWith('DetachRolePolicy') && onRoleWith('DeleteRolePolicy')).toBe(true);
  });
});

describe('people', () => {
  it.each(PEOPLE)('a %s reads the description, the ledger, plans and results', (who) => {
    expect(may(who, 'ssm:GetParameter', arn('ssm', 'parameter/setpoint/control-plane'))).toBe(true);
    expect(may(who, 'dynamodb:GetItem', ledger)).toBe(true);
    for (const path of ['plans/1.json', 'results/shop/prod/a.zip.json']) {
      expect(may(who, 's3:GetObject', `${bucket}/${path}`)).toBe(true);
    }
  });

  it.each(PEOPLE)('a %s reads no secret', (who) => {
    for (const action of ['GetItem', 'BatchGetItem', 'Query', 'Scan']) {
      expect(may(who, `dynamodb:${action}`, vault, item('SEALED#1'))).toBe(false);
    }
    for (const path of ['inbox/shop/prod/a.zip', 'bundles/a.zip']) {
      expect(
        may(who, 's3:GetObject', `${bucket}/${path}`) || may(who, 's3:GetObjectVersion', `${bucket}/${path}`),
      ).toBe(false);
    }
    expect(may(who, 'kms:Decrypt', key, via('s3'))).toBe(false);
    expect(may(who, 'ssm:GetParameter', arn('ssm', 'parameter/app/password'))).toBe(false);
  });

  it('a deployer reads no task token and no webhook URL', () => {
    for (const action of ['GetItem', 'BatchGetItem', 'Query', 'Scan']) {
      expect(may('deployer', `dynamodb:${action}`, vault, item('TOKENS'))).toBe(false);
    }
    expect(may('deployer', 'states:GetExecutionHistory', arn('states', 'execution:setpoint-approval:1'))).toBe(false);
    expect(may('deployer', 'ssm:GetParameters', webhookUrl)).toBe(false);
    for (const path of ['/', '/setpoint', '/setpoint/']) {
      expect(may('deployer', 'ssm:GetParametersByPath', arn('ssm', `parameter${path}`))).toBe(false);
    }
  });

  it.each([
    ['decisions', ['approver']],
    ['deployments', ['deployer', 'planner']],
  ])('the %s function is for %s', (route, holders) => {
    expect(whoMay('lambda:InvokeFunction', lambda(route))).toEqual(holders);
  });

  it('are denied nothing that their other policies allow', () => {
    const request = { action: 'ssm:PutParameter', resource: webhookUrl, context: {} };
    for (const who of PEOPLE) expect(decide(installed.statementsOf(who), request)).toBe('not allowed');
  });
});
