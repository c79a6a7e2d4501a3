import type { IAM, Policy, PolicyVersion } from '@aws-sdk/client-iam';
import { NotYet, tolerate } from '../../aws/errors.ts';
import { textsAt } from '../../model/cloudtrail.ts';
import { ANY_CASE, asText, optionalText } from '../../model/values.ts';
import { NARROWER_POLICY } from '../shared/harmless.ts';
import { entry } from '../shared/kind.ts';
import { EVERYTHING, type Provider } from '../shared/provider.ts';
import { IAM_EVENTS, IAM_TYPE, iamClient, listed, NO_SUCH_ENTITY, nameKey, oncePropagated } from './api.ts';
import { actionsFor, attach, claimOn, detach, IDENTITY_LISTS, identitiesIn, identityChanges } from './identities.ts';
import { getPolicy, identitiesUsing, isAmong, readPolicies, readPolicy } from './managed-policy-read.ts';

const MAX_VERSIONS = 5;

const numberOf = ({ VersionId = '' }: PolicyVersion): number => Number.parseInt(VersionId.slice(1), 10);

/** Deletes the oldest versions until only this many are left beside the default one. */
async function pruneVersions(iam: IAM, PolicyArn: string, spared: number): Promise<void> {
  const versions = await listed(
    (paging) => iam.listPolicyVersions({ PolicyArn, ...paging }),
    (page) => page.Versions,
  );
  const newestFirst = versions.filter((version) => !version.IsDefaultVersion).sort((a, b) => numberOf(b) - numberOf(a));
  for (const { VersionId } of newestFirst.slice(spared)) {
    await tolerate(NO_SUCH_ENTITY, iam.deletePolicyVersion({ PolicyArn, VersionId }));
  }
}

const listPolicies = (iam: IAM): Promise<Policy[]> =>
  listed(
    (paging) => iam.listPolicies({ Scope: 'Local', ...paging }),
    (page) => page.Policies,
  );

export const managedPolicy: Provider = {
  ...IAM_TYPE,
  type: 'AWS::IAM::ManagedPolicy',
  properties: {
    Description: {},
    ManagedPolicyName: { ...ANY_CASE, filled: true },
    Path: { default: '/' },
    PolicyDocument: {},
    ...IDENTITY_LISTS,
  },
  // An attachment to a role is that role's event, which the policy hears of through its links.
  events: {
    source: IAM_EVENTS,
    calls: {
      CreatePolicy: EVERYTHING,
      DeletePolicy: EVERYTHING,
      CreatePolicyVersion: ({ requestParameters }) =>
        requestParameters && !requestParameters.setAsDefault ? [] : ['PolicyDocument'],
      SetDefaultPolicyVersion: ['PolicyDocument'],
      DeletePolicyVersion: [],
      AttachGroupPolicy: ['Groups'],
      DetachGroupPolicy: ['Groups'],
      AttachUserPolicy: ['Users'],
      DetachUserPolicy: ['Users'],
    },
    idsIn: (event) => textsAt(event, 'requestParameters.policyArn', 'responseElements.policy.arn'),
  },
  actions: {
    read: [
      'iam:GetAccountAuthorizationDetails',
      'iam:GetPolicy',
      'iam:GetPolicyVersion',
      'iam:ListEntitiesForPolicy',
      'iam:ListPolicies',
      'iam:ListPolicyVersions',
    ],
    write: ['iam:CreatePolicyVersion', 'iam:DeletePolicyVersion', ...actionsFor('Attach%Policy', 'Detach%Policy')],
    lifecycle: ['iam:CreatePolicy', 'iam:DeletePolicy'],
  },
  name: { property: 'ManagedPolicyName', maxLength: 128 },
  heldBy: {
    'AWS::IAM::Role': ['ManagedPolicyArns', 'PermissionsBoundary'],
    'AWS::IAM::User': ['ManagedPolicyArns', 'PermissionsBoundary'],
    'AWS::IAM::Group': ['ManagedPolicyArns'],
  },
  whenDeleted: { recreate: true, warning: 'its earlier versions, and attachments that no stack declares, are gone' },
  incarnation: 'PolicyId',
  createdAt: 'CreateDate',
  links: ({ id, desired }) => identitiesIn(desired).map((identity) => claimOn(identity, 'ManagedPolicyArns', id)),
  harmless: NARROWER_POLICY,
  terraform: {
    aws_iam_policy: {
      type: 'AWS::IAM::ManagedPolicy',
      lacks: 'Groups Roles Users',
      id: 'arn',
      fields: { ManagedPolicyName: 'name', PolicyDocument: 'policy' },
    },
  },
  listing: {
    global: true,
    actions: ['iam:ListPolicies'],
    createdBy: ['CreatePolicy'],
    list: async (aws) =>
      (await listPolicies(await iamClient(aws))).map(({ Arn, PolicyName, CreateDate }) =>
        entry(Arn, { name: PolicyName, created: CreateDate }),
      ),
  },

  read: readPolicy,
  readMany: readPolicies,

  // A name is taken whatever the path, so the ARN cannot be worked out.
  async find(aws, { ManagedPolicyName }) {
    const policies = await listPolicies(await iamClient(aws));
    return policies.find(({ PolicyName }) => nameKey(PolicyName) === nameKey(ManagedPolicyName))?.Arn;
  },

  async create(aws, desired) {
    const { Policy } = await (await iamClient(aws)).createPolicy({
      PolicyName: asText(desired.ManagedPolicyName),
      PolicyDocument: asText(desired.PolicyDocument),
      Description: optionalText(desired.Description),
      Path: optionalText(desired.Path),
    });
    return asText(Policy?.Arn);
  },

  async update(aws, PolicyArn, update) {
    const iam = await iamClient(aws);
    const { missing, extra } = identityChanges(update);
    // In this order, no identity ever holds a document that was not meant for it.
    for (const identity of extra) await detach(iam, identity, PolicyArn);
    if (update.changed.has('PolicyDocument')) {
      // Room is needed for the default version and the new one.
      await pruneVersions(iam, PolicyArn, MAX_VERSIONS - 2);
      const PolicyDocument = asText(update.target.PolicyDocument);
      await iam.createPolicyVersion({ PolicyArn, PolicyDocument, SetAsDefault: true });
    }
    for (const identity of missing) await attach(iam, identity, PolicyArn);
  },

  async delete(aws, { id: PolicyArn, desired, previous }) {
    const iam = await iamClient(aws);
    if (!(await getPolicy(iam, PolicyArn))) return;
    const attached = await identitiesUsing(iam, PolicyArn, 'PermissionsPolicy');
    const declared = [desired, previous].flatMap(identitiesIn);
    // Whoever else uses it has to let go first. Until then, nothing is taken apart.
    const others = [
      ...attached.filter((identity) => !isAmong(declared, identity)),
      ...(await identitiesUsing(iam, PolicyArn, 'PermissionsBoundary')),
    ].map(({ kind, name }) => `${kind.toLowerCase()} ${name}`);
    if (others.length > 0) throw new NotYet(`${PolicyArn} is still used by ${others.join(', ')}`);
    for (const identity of attached) await detach(iam, identity, PolicyArn);
    await pruneVersions(iam, PolicyArn, 0);
    await oncePropagated(tolerate(NO_SUCH_ENTITY, iam.deletePolicy({ PolicyArn })));
  },
};
