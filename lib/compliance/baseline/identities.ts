import { ALL_PARTITIONS } from '../../model/address.ts';
import type { Json, JsonObject } from '../../model/json.ts';
import { asText, asTexts, objectsOf } from '../../model/values.ts';
import type { Circumstances } from '../shared/rule.ts';
import { type Control, control, dayOf, daysSince, fail, failOn, PASS, SKIP } from './control.ts';
import { actionsOf, coversAction, coversResource, statementsOf } from './statements.ts';

const USER = ['AWS::IAM::User'];
const IDENTITIES = ['AWS::IAM::Group', 'AWS::IAM::Role', ...USER];
const MAX_KEY_DAYS = 90;

/** What is wrong with a statement that allows, if anything, as the end of a sentence about it. */
type Fault = (statement: JsonObject, circumstances: Circumstances) => string | undefined;

const faultsIn = (policy: Json | undefined, fault: Fault, circumstances: Circumstances, place = ''): string[] =>
  statementsOf(policy).flatMap((statement) => {
    const found = fault(statement, circumstances);
    return found ? `${statement.label}${place} ${found}` : [];
  });

const allowsEverything: Fault = (statement) =>
  actionsOf(statement).some((action) => /^\*(:\*)?$/.test(action)) && asTexts(statement.Resource).includes('*')
    ? 'allows every action on every resource'
    : undefined;

const allowsWholeService: Fault = (statement) => {
  if (statement.NotAction !== undefined) return 'allows every action but those in its NotAction';
  const whole = actionsOf(statement).filter((action) => /(^|:)\*$/.test(action));
  return whole.length > 0 ? `allows ${whole.join(', ')}` : undefined;
};

const decryptsWithAnyKey: Fault = (statement, { account }) => {
  const granted = ['kms:Decrypt', 'kms:ReEncryptFrom'].filter((action) => coversAction(statement, action));
  // A pattern that matches a key which does not exist, in a region which does not exist, matches them all.
  const isAnyKey = ALL_PARTITIONS.some((partition) =>
    coversResource(statement, `arn:${partition}:kms:nowhere:${account}:key/none`),
  );
  return granted.length > 0 && isAnyKey ? `allows ${granted.join(' and ')} with every key` : undefined;
};

type Wording = Pick<Control, 'id' | 'title' | 'severity' | 'explanation' | 'fix'>;

const managedPolicyControl = (fault: Fault, wording: Wording): Control =>
  control({
    ...wording,
    types: ['AWS::IAM::ManagedPolicy'],
    reads: ['AttachmentCount', 'PermissionsBoundaryUsageCount', 'PolicyDocument'],
    check({ properties }, circumstances) {
      // A boundary grants nothing, however wide it is.
      if (properties.PermissionsBoundaryUsageCount && !properties.AttachmentCount) return SKIP;
      return failOn(faultsIn(properties.PolicyDocument, fault, circumstances));
    },
  });

const unusedCredentials = (id: string, days: number): Control =>
  control({
    id,
    title: `Credentials that are unused for ${days} days are removed`,
    severity: 'medium',
    explanation: 'Nobody misses a forgotten password or key, so nobody notices when someone else starts to use it.',
    fix: 'Delete the password, or deactivate the access key.',
    types: USER,
    reads: [],
    liveOnly: true,
    check: ({ facts }, { now }) =>
      failOn(
        objectsOf(facts.CredentialUse)
          .filter(({ IdleSince }) => daysSince(IdleSince, now) >= days)
          .map(({ Credential, IdleSince }) => `${asText(Credential)} has not been used since ${dayOf(IdleSince)}`),
      ),
  });

const ANY_KEY = {
  severity: 'medium',
  explanation: 'Whoever holds it can decrypt with every key that trusts the account, including keys made later.',
  fix: 'In Resource, name the keys that kms:Decrypt and kms:ReEncryptFrom are needed for.',
} as const;

export const identityControls: Control[] = [
  managedPolicyControl(allowsEverything, {
    id: 'IAM.1',
    title: 'Managed policies do not allow everything',
    severity: 'high',
    explanation: 'Whoever gets such a policy, or steals credentials that have it, owns the account.',
    fix: 'List the actions and the resources that are needed in place of the two wildcards.',
  }),
  control({
    id: 'IAM.2',
    title: 'Users get their permissions from groups',
    severity: 'low',
    explanation: 'Permissions that are given person by person are hard to review, and stay when the job changes.',
    fix: 'Put the policies on a group or a role, and take them off the user.',
    types: USER,
    reads: ['ManagedPolicyArns', 'Policies'],
    check: ({ properties }) =>
      failOn([
        ...asTexts(properties.ManagedPolicyArns).map(
          (arn) => `${/\/([^/]+)$/.exec(arn)?.[1] ?? 'a managed policy'} is attached to the user`,
        ),
        ...objectsOf(properties.Policies).map(
          ({ PolicyName }) => `the user has the inline policy ${asText(PolicyName)}`,
        ),
      ]),
  }),
  control({
    id: 'IAM.3',
    title: `Access keys are at most ${MAX_KEY_DAYS} days old`,
    severity: 'medium',
    explanation: 'The longer a key lives, the more places it has been copied to, and the longer a leak stays useful.',
    fix: 'Create a new key, move its users over, and deactivate the old one. Better still, use a role.',
    types: USER,
    reads: [],
    liveOnly: true,
    check: ({ facts }, { now }) =>
      failOn(
        asTexts(facts.ActiveKeyDates)
          .filter((created) => daysSince(created, now) > MAX_KEY_DAYS)
          .map((created) => `an active access key dates from ${dayOf(created)}`),
      ),
  }),
  control({
    id: 'IAM.4',
    title: 'The root user has no access key',
    severity: 'critical',
    explanation: 'No IAM policy can limit what a root key does.',
    fix: 'Give whatever uses the key a role, then sign in as the root user and delete the key.',
    types: ['AWS::::Account'],
    reads: [],
    liveOnly: true,
    check: ({ facts }) => (facts.HasRootKey ? fail('the root user has an access key') : PASS),
  }),
  control({
    id: 'IAM.5',
    title: 'Users with a password have MFA',
    severity: 'medium',
    explanation: 'Without a second factor, a phished or reused password is all it takes to sign in.',
    fix: 'Have the user register an MFA device, or delete the password.',
    types: USER,
    reads: [],
    liveOnly: true,
    check({ facts }) {
      if (facts.ConsoleAccess === 'none') return SKIP;
      return facts.ConsoleAccess === 'mfa' ? PASS : fail('the user has a console password and no MFA device');
    },
  }),
  unusedCredentials('IAM.8', 90),
  managedPolicyControl(allowsWholeService, {
    id: 'IAM.21',
    title: 'Managed policies do not allow a whole service',
    severity: 'low',
    explanation: 'A wildcard for a service includes its deletions, its permissions and all that AWS adds to it later.',
    fix: 'List the actions that are needed, or use a prefix such as ec2:Describe*.',
  }),
  unusedCredentials('IAM.22', 45),
  control({
    id: 'IAM.26',
    title: 'Expired server certificates are removed',
    severity: 'medium',
    explanation: 'As long as it is there, it can be put on a load balancer by mistake.',
    fix: 'Move whatever still uses it to a certificate from ACM, and delete it.',
    types: ['AWS::IAM::ServerCertificate'],
    reads: [],
    liveOnly: true,
    check: ({ facts: { Expiration } }, { now }) =>
      daysSince(Expiration, now) > 0 ? fail(`it expired on ${dayOf(Expiration)}`) : PASS,
  }),
  control({
    id: 'IAM.27',
    title: 'Nobody has full access to CloudShell',
    severity: 'medium',
    explanation: 'CloudShell can move files in and out of the account, past the controls of your own network.',
    fix: 'Take AWSCloudShellFullAccess off, and allow CloudShell without its uploads and downloads where it is needed.',
    types: IDENTITIES,
    reads: ['ManagedPolicyArns'],
    check: ({ properties }) =>
      asTexts(properties.ManagedPolicyArns).some((arn) => /:iam::aws:policy\/AWSCloudShellFullAccess$/i.test(arn))
        ? fail('AWSCloudShellFullAccess is attached to it')
        : PASS,
  }),
  managedPolicyControl(decryptsWithAnyKey, {
    id: 'KMS.1',
    title: 'Managed policies do not allow decryption with every key',
    ...ANY_KEY,
  }),
  control({
    id: 'KMS.2',
    title: 'Inline policies do not allow decryption with every key',
    ...ANY_KEY,
    types: IDENTITIES,
    reads: ['Policies'],
    check: ({ properties }, circumstances) =>
      failOn(
        objectsOf(properties.Policies).flatMap(({ PolicyName, PolicyDocument }) =>
          faultsIn(PolicyDocument, decryptsWithAnyKey, circumstances, ` of ${asText(PolicyName)}`),
        ),
      ),
  }),
];
