import { grantsToOthers, SWITCHES } from '../../drivers/s3/access.ts';
import type { Evaluation } from '../../model/compliance.ts';
import type { Json, JsonObject, Properties } from '../../model/json.ts';
import { isOn, objectOf } from '../../model/values.ts';
import { type Control, control, fail, failOn, PASS, type Seen, SKIP } from './control.ts';
import { describePublic, namesEveryone, narrowingTests, publicStatements } from './public-access.ts';
import { actionsOf, coversAction, principalsOf, statementsOf } from './statements.ts';

const BUCKET = ['AWS::S3::Bucket'];

const ALL_BLOCKED: Properties = {
  PublicAccessBlockConfiguration: Object.fromEntries(SWITCHES.map((name) => [name, true])),
};

function failIfUnblocked(block: Json | undefined, edit?: Properties): Evaluation {
  const off = SWITCHES.filter((name) => !isOn(objectOf(block)[name]));
  return off.length === 0 ? PASS : fail(`${off.join(', ')} ${off.length > 1 ? 'are' : 'is'} off`, edit);
}

interface Access {
  verb: string;
  /** The actions of this kind, by how their names start, and some to try wildcards and `NotAction` on. */
  actions: RegExp;
  samples: string[];
  permissions: RegExp;
}

const READ: Access = {
  verb: 'read',
  actions: /^s3:(get|list)/,
  samples: ['s3:GetObject', 's3:GetObjectVersion', 's3:GetBucketAcl', 's3:ListBucket', 's3:ListBucketVersions'],
  permissions: /READ|FULL_CONTROL/,
};

const WRITE: Access = {
  verb: 'write',
  actions: /^s3:(abort|delete|put|replicate|restore)/,
  samples: ['s3:PutObject', 's3:PutObjectAcl', 's3:PutBucketAcl', 's3:PutBucketPolicy', 's3:DeleteObject'],
  permissions: /WRITE|FULL_CONTROL/,
};

const EXPOSURE = ['AccessControl', 'Policy', 'PublicAccessBlockConfiguration'] as const;

function failIfExposed({ id, properties, facts }: Seen<(typeof EXPOSURE)[number]>, access: Access): Evaluation {
  // A template must keep the bucket private by itself: the account's block is not its to declare.
  const isLive = id !== '';
  const isBlocked = (name: string): boolean =>
    isOn(objectOf(properties.PublicAccessBlockConfiguration)[name]) ||
    (isLive && isOn(objectOf(facts.AccountPublicAccessBlock)[name]));
  const grantsIt = (statement: JsonObject): boolean =>
    actionsOf(statement).some((action) => access.actions.test(action)) ||
    access.samples.some((action) => coversAction(statement, action));

  const statements = publicStatements(properties.Policy).filter(grantsIt);
  // Anyone can open an AWS account, so its authenticated users are the public too.
  const hasPublicGrant = grantsToOthers(properties.AccessControl).some(
    (grant) => /^(All|Authenticated)Users /.test(grant) && access.permissions.test(grant),
  );
  // The other two switches refuse new grants, and leave those that exist in force.
  const byPolicy = statements.length > 0 && !isBlocked('RestrictPublicBuckets') ? statements : [];
  const byAcl = hasPublicGrant && !isBlocked('IgnorePublicAcls') ? [`its ACL allows anyone to ${access.verb}`] : [];
  const faults = [...byPolicy.map((one) => describePublic(one, `anyone to ${access.verb}`)), ...byAcl];
  // On a new bucket the block alone is no fix: S3 would then refuse the grant, and the rollout would fail.
  return failOn(faults, isLive ? ALL_BLOCKED : undefined);
}

const CONTROLLING_ACTIONS = [
  's3:DeleteBucketPolicy',
  's3:PutBucketAcl',
  's3:PutBucketPolicy',
  's3:PutEncryptionConfiguration',
  's3:PutObjectAcl',
];

function reachesOtherAccounts(statement: JsonObject, account: string): boolean {
  const isOurs = (idOrArn: string): boolean => {
    if (!account) throw new Error("the stack's account is not known");
    return idOrArn === account || idOrArn.split(':')[4] === account;
  };
  if (namesEveryone(statement)) {
    // The keys about a network or an access point say whose that is, and not who calls through it.
    const aboutCaller = narrowingTests(statement).filter(({ key }) => /^aws:(principal|source(a|owner))/.test(key));
    return !aboutCaller.some(({ values }) => values.every(isOurs));
  }
  // A principal that has been deleted shows as its unique id, and grants nothing.
  const accounts = principalsOf(statement, 'AWS').filter((principal) => /^(\d{12}$|arn:)/.test(principal));
  return !accounts.every(isOurs) || principalsOf(statement, 'CanonicalUser').length > 0;
}

export const bucketAccessControls: Control[] = [
  control({
    id: 'CloudTrail.6',
    title: "A trail's bucket is not public",
    severity: 'critical',
    explanation:
      'The logs show an attacker how the account is built and used, and whoever can write there can hide in them.',
    fix: 'Take the public grant out of the policy or the ACL, and block public access.',
    types: BUCKET,
    reads: [...EXPOSURE],
    liveOnly: true,
    check(seen) {
      if (!seen.facts.HoldsTrailLogs) return SKIP;
      const reading = failIfExposed(seen, READ);
      return reading.kind === 'fail' ? reading : failIfExposed(seen, WRITE);
    },
  }),
  control({
    id: 'S3.1',
    title: 'The account blocks public access to S3',
    severity: 'medium',
    explanation: 'Without the account-wide block, one wrong setting on one bucket is enough to publish its objects.',
    fix: 'Switch on all four Block Public Access settings for the account, once no bucket needs to be public.',
    types: ['AWS::::Account'],
    reads: [],
    liveOnly: true,
    check: ({ facts }) => failIfUnblocked(facts.AccountPublicAccessBlock),
  }),
  control({
    id: 'S3.2',
    title: 'Buckets cannot be read by the public',
    severity: 'critical',
    explanation: 'Anyone on the internet can list or download what such a bucket holds.',
    fix: 'Take the public grant out of the policy or the ACL, and block public access. Serve a site through CloudFront.',
    types: BUCKET,
    reads: [...EXPOSURE],
    check: (seen) => failIfExposed(seen, READ),
  }),
  control({
    id: 'S3.3',
    title: 'Buckets cannot be written by the public',
    severity: 'critical',
    explanation: 'Anyone on the internet can replace or delete objects, or store their own at your expense.',
    fix: 'Take the public grant out of the policy or the ACL, and block public access. Take uploads by presigned URL.',
    types: BUCKET,
    reads: [...EXPOSURE],
    check: (seen) => failIfExposed(seen, WRITE),
  }),
  control({
    id: 'S3.6',
    title: 'Other accounts cannot change who reaches a bucket',
    severity: 'high',
    explanation: 'An account that may change the policy, an ACL or the encryption can give the data to anyone.',
    fix: `Take these out of what the policy grants to other accounts: ${CONTROLLING_ACTIONS.join(', ')}.`,
    types: BUCKET,
    reads: ['Policy'],
    check: ({ properties }, { account }) =>
      failOn(
        statementsOf(properties.Policy).flatMap((statement) => {
          const granted = CONTROLLING_ACTIONS.filter((action) => coversAction(statement, action));
          return granted.length > 0 && reachesOtherAccounts(statement, account)
            ? `${statement.label} of its policy allows another account ${granted.join(', ')}`
            : [];
        }),
      ),
  }),
  control({
    id: 'S3.8',
    title: 'Buckets block public access',
    severity: 'high',
    explanation: 'The block keeps a bucket private even when someone gives it a public policy or ACL by mistake.',
    fix: 'Set all four members of PublicAccessBlockConfiguration to true.',
    types: BUCKET,
    reads: ['PublicAccessBlockConfiguration'],
    check: ({ properties }) => failIfUnblocked(properties.PublicAccessBlockConfiguration, ALL_BLOCKED),
  }),
  control({
    id: 'S3.12',
    title: 'Buckets grant nothing by ACL',
    severity: 'medium',
    explanation: 'An ACL is a second list of who has access, which a review of the policies does not show.',
    fix: 'Move the grants to the bucket policy, take out AccessControl, and set the ownership to BucketOwnerEnforced.',
    types: BUCKET,
    reads: ['AccessControl'],
    check({ properties }) {
      const acl = properties.AccessControl;
      if (grantsToOthers(acl).length === 0) return PASS;
      return fail(typeof acl === 'string' ? `its ACL is ${acl}` : 'its ACL grants access to others', {
        AccessControl: null,
        OwnershipControls: { Rules: [{ ObjectOwnership: 'BucketOwnerEnforced' }] },
      });
    },
  }),
];
