import type { IRole, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { LIMITS_PARAMETERS, WEBHOOK_PARAMETER, webhookOfRoute } from '../model/control-plane.ts';
import { topicOfRoute } from '../model/notice-route.ts';
import { EVENT_SOURCE } from '../notices/published.ts';
import { BUNDLES, INBOX, PLANS, REPORTS, RESULTS, SWEEP_PARTS } from '../store/bundle-store.ts';
import { findingsOf, historyOf, OPEN_ALERTS, OUTBOX, resolvedOf, SWEEPS, uploadKey } from '../store/keys.ts';
import { EXECUTION_KEY } from '../store/vault.ts';
import { arnOf, executionsArn, type FunctionName, type MachineName, machineArn, parameterArn, TOPIC } from './names.ts';
import type { Notices } from './notices.ts';
import { allow, onItems, prefixed, via } from './statements.ts';
import type { Storage } from './storage.ts';
import type { Triggers } from './triggers.ts';

const ASSETS = 'assets/';

/** When a name is taken, whoever starts an execution asks how the one with that name has ended. */
const starting = (machine: MachineName): PolicyStatement[] => [
  allow(['states:StartExecution'], [machineArn(machine)]),
  allow(['states:DescribeExecution'], [executionsArn(machine)]),
];

/** What each function may do, besides reading and writing watched resources. An event source grants its own queue. */
export function grantInternalAccess(
  roles: Record<FunctionName, IRole>,
  { storage, triggers, notices }: { storage: Storage; triggers: Triggers; notices: Notices },
): void {
  const { reconcile, rollout, sweep, audit, approval, inbox, tick, decisions, deployments, notify, webhook } = roles;
  const { bucket, ledger, vault, key } = storage;
  const grant = (holders: IRole[], ...statements: PolicyStatement[]): void => {
    for (const role of holders) for (const statement of statements) role.addToPrincipalPolicy(statement);
  };

  grant(Object.values(roles), allow(['ssm:GetParameters'], [parameterArn(`${LIMITS_PARAMETERS}*`)]));
  // STS and S3 name a caller without the role's path, or by an id alone, and people are named by their ARNs.
  grant([decisions, deployments], allow(['iam:GetRole'], [arnOf('iam', 'role/*', '')]));
  grant([inbox], allow(prefixed('iam', 'ListRoles', 'ListUsers'), ['*']));
  grant([inbox], allow(['dynamodb:PutItem'], [ledger.tableArn], onItems(uploadKey('*').pk)));
  // The key that seals the input of a state machine. The inbox may be the first to need it, and then makes it.
  grant([inbox], allow(['dynamodb:PutItem'], [vault.tableArn], onItems(EXECUTION_KEY)));
  grant(
    [inbox, audit],
    allow(['dynamodb:GetItem'], [vault.tableArn], onItems(EXECUTION_KEY)),
    allow(['kms:Decrypt'], [key.keyArn], via('dynamodb')),
  );
  grant([approval], allow(['states:SendTaskHeartbeat'], ['*']));

  // A write to the ledger can wake an alert's flow, whose token is in the vault, and can leave a notice.
  grant(
    [reconcile, rollout, sweep, approval, tick, decisions, deployments],
    allow(prefixed('dynamodb', 'GetItem', 'BatchGetItem', 'Query', 'PutItem', 'DeleteItem'), [
      ledger.tableArn,
      vault.tableArn,
    ]),
    allow(['kms:Decrypt'], [key.keyArn], via('dynamodb')),
    ...starting('approval'),
    // IAM has no resource for this action. The token is what limits it.
    allow(['states:SendTaskSuccess'], ['*']),
    allow(['sqs:SendMessage'], [notices.notifyQueue.queueArn]),
  );
  grant([reconcile, rollout, sweep, approval, tick, decisions], allow(['sqs:SendMessage'], [triggers.queue.queueArn]));
  grant([reconcile, sweep, inbox, tick, deployments], ...starting('rollout'));
  grant([rollout, tick, decisions, deployments], ...starting('sweep'));
  grant([deployments], allow(['cloudformation:ListStacks'], ['*']));
  // To forget a damaged item, it has to find what belongs to it.
  grant([deployments], allow(['dynamodb:Scan'], [ledger.tableArn]));
  grant([tick], allow(prefixed('cloudtrail', 'DescribeTrails', 'GetTrailStatus', 'GetEventSelectors'), ['*']));

  grant(
    [audit],
    allow(prefixed('dynamodb', 'GetItem', 'BatchGetItem', 'Query'), [ledger.tableArn]),
    allow(
      prefixed('dynamodb', 'PutItem', 'DeleteItem'),
      [ledger.tableArn],
      onItems(findingsOf('@*'), resolvedOf('@*'), historyOf('@*'), OUTBOX),
    ),
    allow(['sqs:SendMessage'], [notices.notifyQueue.queueArn]),
    allow(['s3:PutObject'], storage.under(SWEEP_PARTS)),
  );
  grant(
    [sweep],
    allow(['s3:GetObject', 's3:PutObject'], storage.under(SWEEP_PARTS, REPORTS)),
    // Without it, S3 answers for a report that has expired with a denial.
    allow(['s3:ListBucket'], [bucket.bucketArn]),
  );

  grant([rollout, tick], allow(['s3:ListBucketVersions'], [bucket.bucketArn]));
  grant([rollout, tick], allow(['s3:PutObject'], storage.under(RESULTS)));
  // It ends a rollout whose execution has died, and says which steps that has left.
  grant([tick], allow(['s3:GetObject'], storage.under(PLANS)));
  // Lambda fetches a function's code in the name of whoever creates or heals it.
  grant([reconcile, sweep], allow(['s3:GetObject'], storage.under(ASSETS)));
  grant(
    [rollout],
    allow(['s3:GetObjectVersion'], storage.under(INBOX)),
    allow(['s3:GetObject', 's3:PutObject'], storage.under(BUNDLES, PLANS, ASSETS)),
    allow(['kms:Decrypt', 'kms:GenerateDataKey'], [key.keyArn], via('s3')),
  );

  // It plans for people, who need no right to read what a bundle refers to.
  grant(
    [deployments],
    allow(['s3:GetObject'], storage.under(BUNDLES)),
    allow(['kms:Decrypt'], [key.keyArn], via('s3')),
  );

  grant(
    [notify],
    allow(['dynamodb:Query'], [ledger.tableArn], onItems(OUTBOX, OPEN_ALERTS, SWEEPS)),
    allow(['dynamodb:DeleteItem'], [ledger.tableArn], onItems(OUTBOX)),
    allow(['sqs:SendMessage'], [notices.webhookQueue.queueArn]),
  );
  // By a pattern, since a role's policy has no room to name every route.
  const routeTopics = Object.keys(notices.routes).length > 0 ? [arnOf('sns', topicOfRoute(TOPIC, '*'))] : [];
  // The webhook function also tries again what SNS or EventBridge did not take.
  grant(
    [notify, webhook],
    allow(['sns:Publish'], [notices.topic.topicArn, ...routeTopics]),
    allow(['events:PutEvents'], [arnOf('events', 'event-bus/default')], {
      'ForAllValues:StringEquals': { 'events:source': [EVENT_SOURCE] },
    }),
  );
  const urls = [WEBHOOK_PARAMETER, ...(notices.routeWebhooks > 0 ? [webhookOfRoute('*')] : [])].map(parameterArn);
  grant(
    [webhook],
    allow(['ssm:GetParameter'], urls),
    allow(['kms:Decrypt'], ['*'], { StringLike: { 'kms:EncryptionContext:PARAMETER_ARN': urls } }),
  );
}
