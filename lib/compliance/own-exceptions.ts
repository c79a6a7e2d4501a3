import { addressOf, OWN_STACK, type Scope } from '../model/address.ts';
import type { Exception } from '../model/compliance.ts';
import { DESCRIPTION_PARAMETER, stagingBucketOf } from '../model/control-plane.ts';

// Where the control plane departs from the pack, and why. Each holds for as long as a release has it.

const NO_END = '9999-12-31';

const IS_A_LOG =
  'It is itself a log bucket. Its policy lets only CloudTrail and administrators write, and signed digests show any change.';

/** A control, the constructs that it is waived for as their logical ids spell them, and the reason. */
const DEPARTURES: [rule: string, constructs: string, reason: string][] = [
  [
    'CloudTrail.2',
    'Trail',
    'The trail is there to raise events, in an account that has none. S3 encrypts its files. For an audit trail under a KMS key, bring your own.',
  ],
  [
    'CloudTrail.5',
    'Trail',
    "Setpoint takes the trail's events from EventBridge. A copy in CloudWatch Logs would be charged for every call in the account.",
  ],
  ['CloudTrail.7', 'TrailLogs', IS_A_LOG],
  [
    'KMS.1',
    'Access(Read|Write)\\d+',
    'A watched resource can be under any key. Conditions let only the service that holds the resource use the key for Setpoint.',
  ],
  [
    'KMS.2',
    'Roles(deployments|rollout|webhook)',
    'You choose the keys of the secrets, states and webhooks that Setpoint may read. Conditions tie their use to those.',
  ],
  [
    'S3.9',
    'StorageBundles',
    'The bucket is versioned and closed by its policy, each upload is in the history, and each read shows in CloudTrail as a use of its key.',
  ],
  ['S3.9', 'TrailLogs', IS_A_LOG],
  [
    'SNS.1',
    'Notices(Topic|setpointnotices\\w+)',
    "Notices hold no secret, and Setpoint's alarms must still get out when a key is disabled or denied.",
  ],
];

const builtIn = (rule: string, resource: string, reason: string): Exception => ({
  ...{ rule, resource, reason, until: NO_END },
  ...{ mandatory: true, builtIn: true },
});

/** The CDK ends a logical id with a digest of the construct's path. */
const DIGEST = '[0-9A-F]{8}';

/**
 * For the resources of Setpoint's own stack. That may be a user's stack with more in it, so only those count whose
 * logical ids begin like that of the parameter which describes the control plane.
 */
export function ownStackExceptions(resources: { logicalId: string; type: string; id?: string }[]): Exception[] {
  const description = resources.find(({ type, id }) => type === 'AWS::SSM::Parameter' && id === DESCRIPTION_PARAMETER);
  const prefix = new RegExp(`^(.*)Description${DIGEST}$`).exec(description?.logicalId ?? '')?.[1];
  if (prefix === undefined) return [];
  const ours = resources.map(({ logicalId }) => logicalId).filter((logicalId) => logicalId.startsWith(prefix));
  return DEPARTURES.flatMap(([rule, constructs, reason]) =>
    ours
      .filter((logicalId) => new RegExp(`^${constructs}${DIGEST}$`).test(logicalId.slice(prefix.length)))
      .map((logicalId) => builtIn(rule, addressOf(OWN_STACK, logicalId), reason)),
  );
}

/** For the bucket that `install` makes in the control plane's account and region, which no stack records. */
export const installBucketException = (home: Scope): Exception =>
  builtIn(
    'S3.9',
    stagingBucketOf(home),
    "It holds only Setpoint's own code and template. It is versioned, and its policy lets only administrators write.",
  );
