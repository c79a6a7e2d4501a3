import type { AttachedPolicy, IAM } from '@aws-sdk/client-iam';
import { joinedBy, type Part } from '../../catalog/terraform.ts';
import { asList, isObject, type Json, type Properties, parseIfJson, sortedSet, valueAt } from '../../model/json.ts';
import type { PropertyRule, PropertyRules } from '../../model/rules.ts';
import { membersOf, type Update } from '../../model/update.ts';
import { ANY_CASE, asText, asTexts } from '../../model/values.ts';
import type { EventTable, Link, Subject } from '../shared/provider.ts';
import type { Facet } from '../table/facet.ts';
import { addThenRemove, decoded, isAwsManaged, listed, nameKey } from './api.ts';
import { attach, deleteInline, detach, getInline, type Identity, type Kind, listOf, putInline } from './identities.ts';
import { arnsOf, type IdentityDetail } from './snapshot.ts';

// Roles, users and groups carry inline and managed policies in the same way.

const policyNameOf = (policy: Json): string => asText(valueAt(policy, ['PolicyName']));

const policyKey = (policy: Json): string => nameKey(policyNameOf(policy));

function onlyDenies(policy: Json): boolean {
  const statements = asList(valueAt(parseIfJson(valueAt(policy, ['PolicyDocument'])), ['Statement']));
  return statements.length > 0 && statements.every((statement) => valueAt(statement, ['Effect']) === 'Deny');
}

const isQuarantine = (arn: string): boolean =>
  isAwsManaged(arn) && /\/(AWSDenyAll|AWSCompromisedKeyQuarantine\w*)$/.test(arn);

const widensAccess = (denials: string[]): string | undefined =>
  denials.length > 0 ? `removing ${denials.join(' and ')} lifts a denial, which widens access` : undefined;

// Responders lock an identity with a policy that only denies, such as the console's `AWSRevokeOlderSessions`.
export const POLICY_RULES: PropertyRules = {
  ManagedPolicyArns: {
    ...ANY_CASE,
    guarded: true,
    harm(desired, actual) {
      const declared = asTexts(desired).map(nameKey);
      return widensAccess(asTexts(actual).filter((arn) => isQuarantine(arn) && !declared.includes(nameKey(arn))));
    },
  },
  Policies: {
    guarded: true,
    key: policyKey,
    harm(desired, actual) {
      const declared = asList(desired).map(policyKey);
      const extra = asList(actual).filter((policy) => !declared.includes(policyKey(policy)));
      return widensAccess(extra.filter(onlyDenies).map(policyNameOf));
    },
  },
  'Policies.PolicyName': ANY_CASE,
};

export const BOUNDARY_RULE: PropertyRule = {
  ...ANY_CASE,
  harm: (desired) => (desired ? undefined : 'removing a permissions boundary widens access'),
};

type ListCall = (
  input: object,
) => Promise<{ Marker?: string; AttachedPolicies?: AttachedPolicy[]; PolicyNames?: string[] }>;

export async function readCarried(iam: IAM, identity: Identity): Promise<Properties> {
  const { kind, name } = identity;
  const pagesOf = (call: ListCall) => (paging: object) => call.call(iam, { [`${kind}Name`]: name, ...paging });
  const [attachedArns, policyNames] = await Promise.all([
    listed(pagesOf(iam[`listAttached${kind}Policies`] as ListCall), (page) => arnsOf(page.AttachedPolicies)),
    listed(pagesOf(iam[`list${kind}Policies`] as ListCall), (page) => page.PolicyNames),
  ]);
  const policies: Json[] = [];
  // One at a time: IAM's rate limit is low, and shared by the whole account.
  for (const PolicyName of policyNames) {
    const PolicyDocument = await getInline(iam, identity, PolicyName);
    if (PolicyDocument) policies.push({ PolicyName, PolicyDocument });
  }
  return { ManagedPolicyArns: sortedSet(attachedArns), Policies: sortedSet(policies) };
}

/** The same, from the account's snapshot. */
export const carriedIn = ({ attachedArns, inline }: IdentityDetail): Properties => ({
  ManagedPolicyArns: sortedSet(attachedArns),
  Policies: sortedSet(inline.map((it) => ({ PolicyName: it.PolicyName, PolicyDocument: decoded(it.PolicyDocument) }))),
});

/** One policy at a time: those that siblings declare are on the same identity. */
export function updateCarried(iam: IAM, identity: Identity, update: Update): Promise<void> {
  const inline = membersOf(update, 'Policies');
  const managed = membersOf(update, 'ManagedPolicyArns');
  // A policy whose document differs is both missing and extra, and is only overwritten.
  const declared = asList(update.target.Policies).map(policyKey);
  const undeclared = inline.extra.filter((policy) => !declared.includes(policyKey(policy)));
  return addThenRemove(
    async () => {
      for (const policy of inline.missing.filter(isObject)) await putInline(iam, identity, policy);
      for (const arn of asTexts(managed.missing)) await attach(iam, identity, arn);
    },
    async () => {
      for (const arn of asTexts(managed.extra)) await detach(iam, identity, arn);
      for (const policy of undeclared) await deleteInline(iam, identity, policyNameOf(policy));
    },
  );
}

/** IAM deletes no identity that still carries a policy. */
export async function removeCarried(iam: IAM, identity: Identity, live: Properties): Promise<void> {
  for (const arn of asTexts(live.ManagedPolicyArns)) await detach(iam, identity, arn);
  for (const policy of asList(live.Policies)) await deleteInline(iam, identity, policyNameOf(policy));
}

export const policyCalls = (kind: Kind): EventTable['calls'] => ({
  [`Attach${kind}Policy`]: ['ManagedPolicyArns'],
  [`Detach${kind}Policy`]: ['ManagedPolicyArns'],
  [`Put${kind}Policy`]: ['Policies'],
  [`Delete${kind}Policy`]: ['Policies'],
});

/** Both lists are one row, so that a permission which moves from one to the other is never interrupted. */
export const policiesFacet = (kind: Kind): Facet<IAM> => ({
  properties: POLICY_RULES,
  reads: [`Get${kind}Policy`, `ListAttached${kind}Policies`, `List${kind}Policies`],
  actions: Object.keys(policyCalls(kind)),
  write: (iam, at) => updateCarried(iam, { kind, name: at.id }, at),
});

/** A managed policy that lists its own identities must not detach itself from this one. */
export const attachmentsOf =
  (kind: Kind) =>
  ({ id, desired }: Subject): Link[] =>
    asTexts(desired.ManagedPolicyArns)
      .filter((arn) => !isAwsManaged(arn))
      .map((arn) => ({ type: 'AWS::IAM::ManagedPolicy', id: arn, claim: { property: listOf(kind), member: id } }));

/** The Terraform resources that put policies on an identity of this kind. */
export function policyParts(kind: Kind): Record<string, Part> {
  const [of, noun] = [`AWS::IAM::${kind}`, kind.toLowerCase()];
  const [name, all] = [`${noun}_name`, `${noun}s`];
  return {
    [`aws_iam_${noun}_policies_exclusive`]: { of, owner: name, fields: { Policies: null } },
    [`aws_iam_${noun}_policy_attachment`]: {
      of,
      owner: noun,
      place: 'policy_arn',
      importId: joinedBy('/', noun, 'policy_arn'),
      fields: { ManagedPolicyArns: 'policy_arn' },
    },
    [`aws_iam_${noun}_policy_attachments_exclusive`]: { of, owner: name, fields: { ManagedPolicyArns: 'policy_arns' } },
    aws_iam_policy_attachment: {
      of,
      owner: all,
      when: all,
      place: 'policy_arn',
      fields: { ManagedPolicyArns: 'policy_arn' },
    },
  };
}
