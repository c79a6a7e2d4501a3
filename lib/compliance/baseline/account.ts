import type { Evaluation } from '../../model/compliance.ts';
import type { JsonObject } from '../../model/json.ts';
import { isOn, objectOf } from '../../model/values.ts';
import { type Control, control, fail, failOn, PASS, type Seen } from './control.ts';

const ON_ACCOUNT = { types: ['AWS::::Account'], reads: [], liveOnly: true } satisfies Partial<Control>;

const CHARACTERS = {
  RequireUppercaseCharacters: 'capital letter',
  RequireLowercaseCharacters: 'small letter',
  RequireNumbers: 'digit',
  RequireSymbols: 'symbol',
};

const onPasswordPolicy =
  (faultsIn: (policy: JsonObject) => string[]) =>
  ({ facts }: Seen<never>): Evaluation => {
    const policy = objectOf(facts.PasswordPolicy);
    return Object.keys(policy).length > 0 ? failOn(faultsIn(policy)) : fail('the account has no password policy');
  };

const shorterThan = (least: number, { MinimumPasswordLength }: JsonObject): string[] =>
  Number(MinimumPasswordLength) >= least ? [] : [`a password may be as short as ${MinimumPasswordLength} characters`];

const NO_ROOT_MFA = 'the root user has a password and no MFA device';

const objectLogging = (id: string, access: 'read' | 'write', fact: string): Control =>
  control({
    id,
    title: `A trail logs every ${access} of an object`,
    severity: 'medium',
    explanation: `By default CloudTrail leaves objects out, so nobody can say afterwards who ${access === 'read' ? 'downloaded' : 'changed or deleted'} one.`,
    fix: `Have a multi-region trail log ${access} data events for all buckets. AWS charges for each event.`,
    ...ON_ACCOUNT,
    check: ({ facts }) => (facts[fact] ? PASS : fail(`no multi-region trail is logging the ${access}s of all buckets`)),
  });

export const accountControls: Control[] = [
  control({
    id: 'Account.1',
    title: 'The account has a security contact',
    severity: 'medium',
    explanation: "Without one, AWS's warning of a leaked key or of abuse goes only to the root user's mailbox.",
    fix: 'In the settings of the account, add an alternate contact for security. A team address outlasts a person.',
    ...ON_ACCOUNT,
    check: ({ facts }) => (facts.HasSecurityContact ? PASS : fail('the account has no security contact')),
  }),
  control({
    id: 'IAM.6',
    title: 'The root user has hardware MFA',
    severity: 'critical',
    explanation: 'The seed of a virtual device can be copied, and it lives on a phone that can be broken into.',
    fix: "Register a security key or a hardware token, and remove the virtual devices. Or delete the root user's credentials.",
    ...ON_ACCOUNT,
    check({ facts }) {
      if (facts.RootSignIn === 'none') return PASS;
      if (facts.RootSignIn !== 'mfa') return fail(NO_ROOT_MFA);
      return facts.HasVirtualRootMfa ? fail('the root user can sign in with a virtual MFA device') : PASS;
    },
  }),
  control({
    id: 'IAM.7',
    title: 'The password policy is strong',
    severity: 'medium',
    explanation: 'A short or plain password can be guessed.',
    fix: 'Set a password policy that asks for 8 characters or more, with both cases, a digit and a symbol.',
    ...ON_ACCOUNT,
    check: onPasswordPolicy((policy) => [
      ...shorterThan(8, policy),
      ...Object.entries(CHARACTERS).flatMap(([name, kind]) =>
        isOn(policy[name]) ? [] : `a password needs no ${kind}`,
      ),
    ]),
  }),
  control({
    id: 'IAM.9',
    title: 'The root user has MFA',
    severity: 'critical',
    explanation: 'Without it, one password is all that guards everything in the account.',
    fix: "Sign in as the root user and register an MFA device. In an organization, you can delete the root user's credentials.",
    ...ON_ACCOUNT,
    check: ({ facts }) => (facts.RootSignIn === 'none' || facts.RootSignIn === 'mfa' ? PASS : fail(NO_ROOT_MFA)),
  }),
  control({
    id: 'IAM.15',
    title: 'Passwords have at least 14 characters',
    severity: 'medium',
    explanation: 'Length does more than anything else to keep a password from being guessed.',
    fix: 'Set MinimumPasswordLength to 14 or more in the password policy.',
    ...ON_ACCOUNT,
    check: onPasswordPolicy((policy) => shorterThan(14, policy)),
  }),
  control({
    id: 'IAM.16',
    title: 'Passwords cannot be used again',
    severity: 'low',
    explanation: 'A password that was changed because it leaked must not come back.',
    fix: 'Set PasswordReusePrevention to 24 in the password policy.',
    ...ON_ACCOUNT,
    check: onPasswordPolicy(({ PasswordReusePrevention: remembered = 0 }) =>
      Number(remembered) >= 24 ? [] : [`the policy remembers ${remembered} of the last 24 passwords`],
    ),
  }),
  control({
    id: 'IAM.18',
    title: 'Somebody can open a case with AWS Support',
    severity: 'low',
    explanation: 'In an incident, those who handle it should not need an administrator to reach AWS.',
    fix: 'Attach the policy AWSSupportAccess to a role that they can assume.',
    ...ON_ACCOUNT,
    check: ({ facts }) => (facts.IsSupportPolicyAttached ? PASS : fail('no role, group or user has AWSSupportAccess')),
  }),
  objectLogging('S3.22', 'write', 'LogsObjectWrites'),
  objectLogging('S3.23', 'read', 'LogsObjectReads'),
];
