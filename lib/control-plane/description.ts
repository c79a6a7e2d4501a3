import type { Scope } from '../model/address.ts';
import type { Limits } from '../model/limits.ts';

/** The SSM parameter through which the command line finds the control plane. One per account and region. */
export const DESCRIPTION_PARAMETER = '/setpoint/control-plane';

/** The environment variable through which the functions get the same description. */
export const DESCRIPTION_VARIABLE = 'SETPOINT_CONTROL_PLANE';

export const DESCRIPTION_FORMAT = 1;

/** What a deployed control plane consists of. */
export interface Description extends Scope {
  format: number;
  bucket: string;
  ledger: string;
  vault: string;
  queueUrl: string;
  topicArn: string;
  stateMachines: { rollout: string; sweep: string; approval: string };
  ownRoles: string[];
  genericWrites: string[];
  limits: Limits;
}

/** Each route is a function URL of its own, so that IAM can grant one without the other. */
export type Route = 'decisions' | 'deployments';

export interface PublishedDescription extends Description {
  urls: Record<Route, string>;
}
