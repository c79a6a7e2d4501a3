import { Aspects, CfnResource, Stack, Validations } from 'aws-cdk-lib';
import { CfnManagedPolicy, CfnPolicy } from 'aws-cdk-lib/aws-iam';
import type { Construct } from 'constructs';
import { asList } from '../model/json.ts';

// Where Setpoint departs from cdk-nag's AwsSolutions pack, and why. These are the CDK's own acknowledgements, so an
// app that runs cdk-nag inherits them, and one that does not needs nothing more.

/** A rule, the paths under the construct that it is waived for, and the reason. */
const DEPARTURES: [string, RegExp, string][] = [
  [
    'S1',
    /^Storage\/Bundles\/Resource$/,
    'The bucket is versioned, and each rollout is in the history. To log reads too, add its data events to a trail.',
  ],
  ['S1', /^Trail\/Logs\/Resource$/, 'It is itself a log bucket, and log file validation shows any change to it.'],
  [
    'SQS3',
    /^Notices\/Notify\/Resource$/,
    "A message says only that the ledger's outbox holds something, and the tick says so again every minute.",
  ],
  ['SQS3', /^Triggers\/UploadsQueue\/Resource$/, 'The tick gives a result to each upload that nothing has taken up.'],
  [
    'L1',
    /^Functions\/[a-z]+\/Resource$/,
    'The runtime is pinned to Node.js 24, which Lambda supports until April 2028.',
  ],
  [
    'SF1',
    /^(Approval|Rollout|Sweep)\/Machine\/Resource$/,
    'Failures are logged. Step Functions keeps the whole history for 90 days, and the functions have logs of their own.',
  ],
  [
    'SF2',
    /^(Approval|Rollout|Sweep)\/Machine\/Resource$/,
    'The functions are not traced, so a trace would only repeat the execution history.',
  ],
];

interface Wildcard {
  /** Of the policy, under the construct. */
  path: string;
  action: string;
  /** As cdk-nag names it: `Action::…` or `Resource::…`. */
  finding: string;
}

const isOnWatched = ({ path }: Wildcard): boolean => /^Access\/(Types\/\w+\/)?(Read|Write)\d+\//.test(path);

const onAnyResource =
  (actions: RegExp) =>
  ({ finding, action }: Wildcard): boolean =>
    finding === 'Resource::*' && actions.test(action);

const WILDCARDS: [(wildcard: Wildcard) => boolean, string][] = [
  [
    (wildcard) => isOnWatched(wildcard) && wildcard.finding === 'Resource::*',
    'A bundle may declare any resource, and a sweep reads them all.',
  ],
  [
    onAnyResource(/^(states:SendTask(Success|Heartbeat)|cloudformation:ListStacks|cloudtrail:DescribeTrails)$/),
    'IAM has no resource for a task token, nor for a list of stacks or trails.',
  ],
  [
    ({ finding, action }) =>
      /^iam:List(Roles|Users)$/.test(action) || (action === 'iam:GetRole' && finding.endsWith(':role/*')),
    'Any role or user may call or upload, and only IAM knows its whole ARN.',
  ],
  [
    ({ finding, action }) => action === 'ssm:GetParameters' && finding.endsWith(':parameter/setpoint/limits/*'),
    "It covers the parameters that hold the installer's limits, whose number depends on their size.",
  ],
  [
    ({ finding, action }) =>
      (action === 'sns:Publish' && finding.endsWith(':setpoint-notices-*')) ||
      (action === 'ssm:GetParameter' && finding.endsWith(':parameter/setpoint/webhooks/*')),
    "It covers the topics or the webhooks of the installer's notice routes.",
  ],
  [
    ({ finding, action, path }) => finding === 'Resource::*' && action.startsWith('logs:') && /^\w+\/Role\//.test(path),
    'IAM has no resource for the calls with which Step Functions sets up the delivery of its logs.',
  ],
  [onAnyResource(/^cloudtrail:Get(TrailStatus|EventSelectors)$/), 'Any trail may be the one that logs this region.'],
  [
    onAnyResource(
      /^(cloudformation:ListExports|ec2:Describe(AvailabilityZones|Subnets)|secretsmanager:GetSecretValue|ssm:GetParameter)$/,
    ),
    'A template may refer to any export, zone, subnet, secret or parameter.',
  ],
  [
    ({ finding, action }) => action === 'secretsmanager:GetSecretValue' && finding.includes(':secret:'),
    "It is one of the installer's patterns of the secrets that bundles may look up.",
  ],
  [
    onAnyResource(/^kms:Decrypt$/),
    "The key is the user's choice, and conditions tie it to a parameter, a secret or a Terraform state.",
  ],
  [
    ({ finding, action }) =>
      (/^s3:(GetObject|GetBucketLocation|ListBucket)$/.test(action) && finding.includes(':s3:::')) ||
      (action === 'dynamodb:GetItem' && finding.endsWith(':dynamodb:*:*:table/*')),
    "It is one of the installer's patterns of Terraform states, or the lock of one in whichever table.",
  ],
  [
    ({ finding, action }) => action.startsWith('s3:') && /<\w*StorageBundles\w+\.Arn>\/\w+\/\*$/.test(finding),
    "It covers the objects under one prefix of Setpoint's own bucket.",
  ],
  [
    ({ finding }) => /:execution:(setpoint-\w+:|\{.*ApprovalMachine.*\})\*$/.test(finding),
    "It covers the executions of one of Setpoint's own state machines.",
  ],
  [
    ({ finding, path }) => /^\w+\/Role\//.test(path) && /<\w*Functions\w+\.Arn>:\*$/.test(finding),
    "It covers the versions of one of Setpoint's own functions, as the CDK grants them.",
  ],
  [
    ({ finding, action }) => action === 'sts:AssumeRole' && finding.includes(':role/setpoint/SetpointTypes*'),
    'It covers the roles that read Cloud Control types, here or in a member.',
  ],
  [
    ({ finding, action }) => action === 'sts:AssumeRole' && finding.includes(':iam::*:role/setpoint/Setpoint'),
    'The role has one name in every member, and a condition says which accounts are members.',
  ],
];

/** A resolved value as cdk-nag spells it in a finding. */
function spelled(value: unknown): string {
  if (typeof value === 'string') return value;
  const { Ref, 'Fn::GetAtt': attribute, 'Fn::Join': joined } = value as Intrinsic;
  if (joined) return joined[1].map(spelled).join(joined[0]);
  return attribute || Ref ? `<${attribute?.join('.') ?? Ref}>` : JSON.stringify(value);
}

type Intrinsic = { Ref?: string; 'Fn::GetAtt'?: string[]; 'Fn::Join'?: [string, unknown[]] };
type Statement = { Effect: string; Action?: string | string[]; Resource?: unknown };

function wildcardsIn(policy: CfnPolicy | CfnManagedPolicy, path: string): Wildcard[] {
  const statements: Statement[] = Stack.of(policy).resolve(policy.policyDocument).Statement;
  return statements
    .filter(({ Effect }) => Effect === 'Allow')
    .flatMap(({ Action, Resource }) =>
      asList(Action).flatMap((action) =>
        [`Action::${action}`, ...asList(Resource).map((resource) => `Resource::${spelled(resource)}`)]
          .filter((finding) => finding.includes('*'))
          .map((finding) => ({ path, action, finding })),
      ),
    );
}

/** A finding is waived only if every action behind it has a reason, so one that a user adds to a role still shows. */
function explainedIn(wildcards: Wildcard[]): [string, string][] {
  const reasonOf = (wildcard: Wildcard): string | undefined => WILDCARDS.find(([applies]) => applies(wildcard))?.[1];
  return [...new Set(wildcards.map(({ finding }) => finding))].flatMap((finding): [string, string][] => {
    const reasons = new Set(wildcards.filter((wildcard) => wildcard.finding === finding).map(reasonOf));
    return reasons.has(undefined) ? [] : [[`IAM5[${finding}]`, [...reasons].join(' ')]];
  });
}

/** At synthesis, since findings hold logical ids, which are not settled until then. */
export function acknowledgeDepartures(scope: Construct): void {
  Aspects.of(scope).add({
    visit(node) {
      if (!CfnResource.isCfnResource(node)) return;
      const path = node.node.path.slice(scope.node.path.length + 1);
      const isPolicy = node instanceof CfnPolicy || node instanceof CfnManagedPolicy;
      const waived = isPolicy
        ? explainedIn(wildcardsIn(node, path))
        : DEPARTURES.filter(([, paths]) => paths.test(path)).map(([rule, , reason]) => [rule, reason] as const);
      for (const [rule, reason] of waived) Validations.of(node).acknowledge({ id: `AwsSolutions-${rule}`, reason });
    },
  });
}
