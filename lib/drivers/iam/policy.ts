import type { Whole } from '../../catalog/terraform.ts';
import { type TrailEvent, textsAt } from '../../model/cloudtrail.ts';
import { sameDocument } from '../../model/equivalence.ts';
import { UserError } from '../../model/errors.ts';
import type { Json, Properties } from '../../model/json.ts';
import { ANY_CASE, asText } from '../../model/values.ts';
import { NARROWER_POLICY } from '../shared/harmless.ts';
import { EVERYTHING, type Provider, type Subject } from '../shared/provider.ts';
import { policyIdFor } from '../shared/shared-policy.ts';
import { addThenRemove, IAM_EVENTS, IAM_TYPE, iamClient, nameKey } from './api.ts';
import {
  actionsFor,
  deleteInline,
  IDENTITY_LISTS,
  type Identity,
  identitiesIn,
  identityChanges,
  identityLists,
  putInline,
} from './identities.ts';
import { claimInline, type Documents, inlineKey, inlineReads, liveDocuments } from './inline.ts';

const TYPE = 'AWS::IAM::Policy';

/** The policy as one identity has it. */
interface Copy {
  identity: Identity;
  name: string;
  document: Json;
}

const idFor = (desired: Properties): string =>
  policyIdFor(identitiesIn(desired).map((identity) => inlineKey(identity, asText(desired.PolicyName))));

/** The copies in the places that any of these declarations names, in their order. */
async function copiesOf(documents: Documents, ...declarations: (Properties | undefined)[]): Promise<Copy[]> {
  const copies = new Map<string, Copy | undefined>();
  for (const declared of declarations) {
    const name = asText(declared?.PolicyName);
    for (const identity of identitiesIn(declared)) {
      if (copies.has(inlineKey(identity, name))) continue;
      const document = await documents(identity, name);
      copies.set(inlineKey(identity, name), document ? { identity, name, document } : undefined);
    }
  }
  return [...copies.values()].filter((copy) => copy !== undefined);
}

async function stateOf(documents: Documents, { id, desired, previous }: Subject): Promise<Properties | undefined> {
  const copies = await copiesOf(documents, desired, previous);
  const [first] = copies;
  if (!first) return undefined;
  // The copies can disagree, and one that is wrong must not hide behind one that is right.
  const misnamed = copies.find(({ name }) => nameKey(name) !== nameKey(desired.PolicyName));
  const edited = copies.find(({ document }) => !sameDocument(desired.PolicyDocument, document));
  return {
    ...identityLists(copies.map(({ identity }) => identity)),
    Id: id,
    PolicyDocument: (edited ?? first).document,
    PolicyName: (misnamed ?? first).name,
  };
}

function inlineKeysIn(event: TrailEvent): string[] {
  const kind = event.eventName.includes('User') ? 'User' : 'Group';
  const [name, policyName] = textsAt(event, `requestParameters.${kind}Name`, 'requestParameters.policyName');
  return name && policyName ? [inlineKey({ kind, name }, policyName)] : [];
}

const fromTerraform = (list: string, attribute: string): Whole => ({
  type: TYPE,
  lacks: ['Groups', 'Roles', 'Users'].filter((other) => other !== list).join(' '),
  id: ({ id }) => policyIdFor([`${attribute}/${id}`]),
  fields: { PolicyName: 'name', PolicyDocument: 'policy', [list]: attribute },
});

export const policy: Provider = {
  ...IAM_TYPE,
  type: TYPE,
  properties: { PolicyDocument: {}, PolicyName: ANY_CASE, ...IDENTITY_LISTS },
  // It hears of a role through its link. A user or a group is indexed in one case only, and a call can name it in any.
  events: {
    source: IAM_EVENTS,
    calls: {
      PutGroupPolicy: ['Groups', 'PolicyDocument'],
      PutUserPolicy: ['Users', 'PolicyDocument'],
      DeleteGroupPolicy: EVERYTHING,
      DeleteUserPolicy: EVERYTHING,
    },
    idsIn: inlineKeysIn,
  },
  actions: {
    read: ['iam:GetAccountAuthorizationDetails', ...actionsFor('Get%Policy')],
    write: actionsFor('Delete%Policy', 'Put%Policy'),
  },
  whenDeleted: { recreate: true },
  harmless: NARROWER_POLICY,
  links({ desired }) {
    const name = asText(desired.PolicyName);
    const identities = identitiesIn(desired);
    const aliases = identities.filter(({ kind }) => kind !== 'Role').map((identity) => inlineKey(identity, name));
    return [...identities.map((identity) => claimInline(identity, name)), ...aliases.map((id) => ({ type: TYPE, id }))];
  },
  terraform: {
    aws_iam_group_policy: fromTerraform('Groups', 'group'),
    aws_iam_user_policy: fromTerraform('Users', 'user'),
  },

  ...inlineReads(stateOf, ({ desired, previous }) => [desired, previous].flatMap(identitiesIn).map(({ kind }) => kind)),

  find: async (aws, desired) => ((await copiesOf(liveDocuments(aws), desired)).length > 0 ? idFor(desired) : undefined),

  async create(aws, desired) {
    const identities = identitiesIn(desired);
    if (identities.length === 0) {
      throw new UserError(`policy ${asText(desired.PolicyName)} is for nobody: give it Roles, Users or Groups`);
    }
    const iam = await iamClient(aws);
    for (const identity of identities) await putInline(iam, identity, desired);
    return idFor(desired);
  },

  async update(aws, _id, update) {
    const iam = await iamClient(aws);
    const { changed, live, target } = update;
    const { missing, extra } = identityChanges(update);
    const isRenamed = changed.has('PolicyName');
    const stale = isRenamed || changed.has('PolicyDocument') ? identitiesIn(target) : missing;
    await addThenRemove(
      async () => {
        for (const identity of stale) await putInline(iam, identity, target);
      },
      async () => {
        for (const identity of isRenamed ? identitiesIn(live) : extra) {
          await deleteInline(iam, identity, asText(live.PolicyName));
        }
      },
    );
  },

  async delete(aws, { desired, previous }) {
    const iam = await iamClient(aws);
    const copies = await copiesOf(liveDocuments(aws), desired, previous);
    for (const { identity, name } of copies) await deleteInline(iam, identity, name);
  },
};
