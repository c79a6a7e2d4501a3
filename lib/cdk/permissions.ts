import { Aws } from 'aws-cdk-lib';
import { Effect, type IRole, ManagedPolicy, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import { Construct } from 'constructs';
import { inChunks } from '../aws/paging.ts';
import { DESCRIPTION_PARAMETER } from '../control-plane/description.ts';
import { sortedSet } from '../model/json.ts';
import { GENERIC_ACTIONS } from '../providers/generic/index.ts';
import { nativeProviders } from '../providers/index.ts';
import { INBOX, RESULTS } from '../store/bundle-store.ts';
import { keepingBoundary } from './boundary.ts';
import { executionsArn, FUNCTIONS, type FunctionName, functionArn, IAM_PATH, machineArn, WRITERS } from './names.ts';
import type { Settings } from './props.ts';
import type { Storage } from './storage.ts';
import type { Triggers } from './triggers.ts';

/** A managed policy holds 6,144 characters. */
const ACTIONS_IN_A_POLICY = 160;

/** What a bundle's own values are looked up with. */
const LOOKUP_ACTIONS = [
  'cloudformation:ListExports',
  'ec2:DescribeAvailabilityZones',
  'secretsmanager:GetSecretValue',
  'ssm:GetParameter',
];

const TABLE_ACTIONS = ['GetItem', 'BatchGetItem', 'Query', 'PutItem', 'DeleteItem'].map(
  (action) => `dynamodb:${action}`,
);

export interface Parts {
  roles: Record<FunctionName, IRole>;
  storage: Storage;
  triggers: Triggers;
  notices: ITopic;
}

function allow(roles: IRole[], actions: string[], resources: string[]): void {
  for (const role of roles) role.addToPrincipalPolicy(new PolicyStatement({ actions, resources }));
}

/** What each function may do to the control plane itself. */
export function grantInternalAccess(scope: Construct, { roles, storage, triggers, notices }: Parts): void {
  const { reconcile, rollout, sweep, approval, inbox, tick, decisions, deployments } = roles;
  const { bucket, ledger, vault } = storage;
  const recorders = [reconcile, rollout, sweep, approval, tick, decisions, deployments];
  allow(recorders, TABLE_ACTIONS, [ledger.tableArn, vault.tableArn]);
  allow(recorders, ['sns:Publish'], [notices.topicArn]);
  allow(recorders, ['states:StartExecution', 'states:SendTaskSuccess'], [machineArn(scope, 'approval')]);
  allow([inbox], ['dynamodb:BatchGetItem'], [ledger.tableArn]);
  allow([reconcile, rollout, sweep, approval, tick, decisions], ['sqs:SendMessage'], [triggers.queue.queueArn]);
  allow([reconcile, sweep, inbox, tick, deployments], ['states:StartExecution'], [machineArn(scope, 'rollout')]);
  allow([rollout, tick, decisions, deployments], ['states:StartExecution'], [machineArn(scope, 'sweep')]);
  allow([tick], ['states:DescribeExecution'], [executionsArn(scope, 'rollout')]);

  const under = (...prefixes: string[]): string[] => prefixes.map((prefix) => bucket.arnForObjects(`${prefix}*`));
  allow([rollout, inbox, tick], ['s3:ListBucketVersions'], [bucket.bucketArn]);
  allow([rollout], ['s3:GetObjectVersion'], under(INBOX));
  allow([rollout], ['s3:GetObject', 's3:PutObject'], under('bundles/', 'plans/', 'assets/'));
  allow([rollout, tick], ['s3:PutObject'], under(RESULTS));
  allow([rollout], LOOKUP_ACTIONS, ['*']);
}

/** What the functions that heal or roll out may do to the account. It is derived from the providers. */
export function grantWatchedAccess(parent: Construct, parts: Parts, { genericWrites, limits }: Settings): void {
  const scope = new Construct(parent, 'Access');
  const roles = WRITERS.map((name) => parts.roles[name]);
  const tables = [...nativeProviders.map(({ actions }) => actions), GENERIC_ACTIONS];
  const read = sortedSet(tables.flatMap((actions) => actions.read));
  const write = sortedSet([
    ...nativeProviders.flatMap(({ actions }) => actions.write),
    ...(genericWrites.length > 0 ? GENERIC_ACTIONS.write : []),
  ]).filter((action) => !read.includes(action));

  for (const [kind, all] of Object.entries({ Read: read, Write: write })) {
    for (const [index, actions] of inChunks(all, ACTIONS_IN_A_POLICY).entries()) {
      const statements = [new PolicyStatement({ actions, resources: ['*'] })];
      new ManagedPolicy(scope, `${kind}${index + 1}`, { path: IAM_PATH, roles, statements });
    }
  }
  new ManagedPolicy(scope, 'SpareItself', {
    path: IAM_PATH,
    roles,
    statements: [
      sparing(scope, parts),
      ...(limits.permissionsBoundary ? keepingBoundary(limits.permissionsBoundary) : []),
    ],
  });
}

/** Those wide permissions stop at the control plane, so that no bundle can take it over or take it down. */
function sparing(scope: Construct, { storage, triggers, notices }: Parts): PolicyStatement {
  const iam = `arn:${Aws.PARTITION}:iam::${Aws.ACCOUNT_ID}`;
  return new PolicyStatement({
    effect: Effect.DENY,
    notActions: [
      ...TABLE_ACTIONS,
      's3:ListBucketVersions',
      'sns:Publish',
      ...['SendMessage', 'ReceiveMessage', 'DeleteMessage', 'ChangeMessageVisibility', 'Get*'].map(
        (action) => `sqs:${action}`,
      ),
    ],
    resources: [
      `${iam}:role${IAM_PATH}*`,
      `${iam}:policy${IAM_PATH}*`,
      `arn:${Aws.PARTITION}:ssm:${Aws.REGION}:${Aws.ACCOUNT_ID}:parameter${DESCRIPTION_PARAMETER}`,
      ...FUNCTIONS.map((name) => functionArn(scope, name)),
      ...[storage.bucket.bucketArn, storage.ledger.tableArn, storage.vault.tableArn],
      ...[triggers.queue.queueArn, triggers.deadLetters.queueArn, notices.topicArn],
    ],
  });
}
