import type { ResourceRef, Scope } from './address.ts';
import type { Limits } from './limits.ts';

/** The SSM parameters under this path are Setpoint's own. No bundle reads or writes them. */
export const OWN_PARAMETERS = '/setpoint/';

/** The SSM parameter through which the command line finds the control plane. One per account and region. */
export const DESCRIPTION_PARAMETER = `${OWN_PARAMETERS}control-plane`;

/** The parameters under this path hold the installer's limits. */
export const LIMITS_PARAMETERS = `${OWN_PARAMETERS}limits/`;

/** A SecureString that the user sets: the URL that notices are posted to. */
export const WEBHOOK_PARAMETER = `${OWN_PARAMETERS}webhook`;

/** The same for a notice route. It begins with that name, so that one pattern keeps the writers from them all. */
export const webhookOfRoute = (route: string): string => `${WEBHOOK_PARAMETER}s/${route}`;

/** The environment variable through which the functions get the same description. */
export const DESCRIPTION_VARIABLE = 'SETPOINT_CONTROL_PLANE';

/** The one that tells each function which of a member account's roles is for it. */
export const ACCESS_VARIABLE = 'SETPOINT_ACCESS';

export const DESCRIPTION_FORMAT = 2;

/** The CloudFormation stack that `setpoint install` and this package's own CDK app make. */
export const STACK_NAME = 'Setpoint';

/** They tell Setpoint's stacks from others, whatever a StackSet or a person has named them. */
export const STACK_DESCRIPTIONS = {
  controlPlane: 'The Setpoint control plane',
  member: 'Opens this account and region to a Setpoint control plane',
};

/** It holds the functions' code and the template. CDK's own bootstrap would also make a role that is an administrator. */
export const stagingBucketOf = ({ account, region }: Scope): string => `setpoint-install-${account}-${region}`;

/** No stack owns it, since `install` needs it before there is one. */
export const isStagingBucket = (scope: Scope, { type, id }: ResourceRef): boolean =>
  type === 'AWS::S3::Bucket' && id === stagingBucketOf(scope);

/** Where the control plane's template keeps the props that it was made with, so that an upgrade can keep them. */
export const PROPS_METADATA = 'Setpoint::Props';

/** The rules for changes are numbered, as are those by which a member forwards them. */
export const RULES = {
  changes: 'setpoint-changes-',
  tick: 'setpoint-tick',
  members: 'setpoint-changes-members',
  forward: 'setpoint-forward-',
};

/** Where members send their events. */
export const MEMBER_BUS = 'setpoint-members';

export const WRITER_FUNCTIONS = ['setpoint-reconcile', 'setpoint-rollout', 'setpoint-sweep'];

/** It gets every notice, and the alarms. The names of the routes' topics begin with this one. */
export const TOPIC = 'setpoint-notices';

export const QUEUES = {
  work: 'setpoint-work',
  uploads: 'setpoint-uploads',
  notify: 'setpoint-notify.fifo',
  webhook: 'setpoint-webhook',
  deadWork: 'setpoint-work-dead-letters',
  deadWebhook: 'setpoint-webhook-dead-letters',
} as const;

/** What a deployed control plane consists of. */
export interface Description extends Scope {
  format: number;
  /** The CloudFormation stack that it is deployed in. */
  stackId: string;
  bucket: string;
  ledger: string;
  vault: string;
  queueUrl: string;
  uploadsQueueUrl: string;
  notifyQueueUrl: string;
  webhookQueueUrl: string;
  topicArn: string;
  stateMachines: { rollout: string; sweep: string; approval: string };
  ownRoles: string[];
  genericWrites: string[];
  limits: Limits;
}

/** As the functions' environment and the parameter have it. The rest is in parameters of its own. */
export interface StoredDescription extends Omit<Description, 'limits' | 'genericWrites'> {
  settings: { digest: string; parts: number; values: string[] };
}

/** Each route is a function of its own, so that IAM can grant one without the other. */
export type Route = 'decisions' | 'deployments';
