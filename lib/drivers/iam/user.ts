import type { IAM, User } from '@aws-sdk/client-iam';
import { tolerate } from '../../aws/errors.ts';
import { constant, INEXPRESSIBLE } from '../../catalog/terraform.ts';
import { type TrailEvent, textsAt } from '../../model/cloudtrail.ts';
import { UserError } from '../../model/errors.ts';
import { type Properties, sortedSet } from '../../model/json.ts';
import { tagList } from '../../model/tags.ts';
import { membersOf } from '../../model/update.ts';
import { ANY_CASE, asText, asTexts, optionalText } from '../../model/values.ts';
import { entry } from '../shared/kind.ts';
import type { Provider } from '../shared/provider.ts';
import { initialTagList } from '../shared/tags.ts';
import { type At, tagsFacet } from '../table/facet.ts';
import { table } from '../table/table.ts';
import { addThenRemove, IDENTITY_TABLE, listed, NO_SUCH_ENTITY, oncePropagated, withDeclaredTagKeys } from './api.ts';
import {
  attachmentsOf,
  BOUNDARY_RULE,
  carriedIn,
  policiesFacet,
  policyCalls,
  policyParts,
  readCarried,
  removeCarried,
} from './carried-policies.ts';
import {
  accessKeys,
  activeKeyDates,
  consoleAccess,
  credentialsOf,
  credentialUse,
  loginProfile,
  markingProfiles,
} from './credentials.ts';
import { join, leave } from './identities.ts';
import { mayHaveBoundary, snapshotOf } from './snapshot.ts';

const TYPE = 'AWS::IAM::User';

const stateOf = (user: Partial<User>, groups: string[], carried: Properties): object => ({
  ...user,
  ...carried,
  CreatedAt: user.CreateDate,
  Groups: sortedSet(groups),
  PermissionsBoundary: user.PermissionsBoundary?.PermissionsBoundaryArn,
  Tags: sortedSet(user.Tags ?? []),
});

const groupsOf = (iam: IAM, UserName: string): Promise<string[]> =>
  listed(
    (paging) => iam.listGroupsForUser({ UserName, ...paging }),
    (page) => page.Groups?.flatMap(({ GroupName }) => GroupName ?? []),
  );

async function describeMany(iam: IAM, subjects: At[]): Promise<Map<string | undefined, object>> {
  const bounded = new Set(subjects.filter(mayHaveBoundary).map(({ id }) => id));
  const { users } = await snapshotOf(iam, ['User']);
  const certain = users.filter(({ name, PermissionsBoundary }) => PermissionsBoundary || !bounded.has(name));
  return new Map(certain.map((user) => [user.name, stateOf(user, user.GroupList ?? [], carriedIn(user))]));
}

/** Users who manage their own keys need not name themselves. */
function usersIn(event: TrailEvent): string[] {
  const named = textsAt(event, 'requestParameters.userName', 'requestParameters.newUserName');
  return named.length > 0 || !event.eventName.endsWith('AccessKey') ? named : textsAt(event, 'userIdentity.userName');
}

export const user: Provider = table<IAM>({
  ...IDENTITY_TABLE,
  type: TYPE,
  name: { property: 'UserName', maxLength: 64 },
  whenDeleted: { ask: 'a new user has another unique id, and none of the credentials of the old one' },
  incarnation: 'UserId',
  extras: ['UserId', 'CreatedAt'],
  adjust: (sides) => markingProfiles(withDeclaredTagKeys(sides)),
  links: attachmentsOf('User'),
  harmless: { always: { PermissionsBoundary: 'first value', Policies: 'fewer allows' } },
  events: {
    calls: policyCalls('User'),
    idsIn: usersIn,
  },
  terraform: {
    aws_iam_user: { type: TYPE, lacks: 'LoginProfile Policies', id: 'name', fields: { UserName: 'name' } },
    aws_iam_user_group_membership: { of: TYPE, owner: 'user', fields: { Groups: 'groups' } },
    aws_iam_user_login_profile: { of: TYPE, owner: 'user', fields: { LoginProfile: constant(INEXPRESSIBLE) } },
    ...policyParts('User'),
  },

  reads: ['GetAccountAuthorizationDetails', 'GetUser', 'ListAccessKeys', 'ListGroupsForUser', 'ListMFADevices'],
  async describe(iam, { id: name }) {
    const { User = {} } = await iam.getUser({ UserName: name });
    return stateOf(User, await groupsOf(iam, name), await readCarried(iam, { kind: 'User', name }));
  },
  describeMany,
  facets: [
    { properties: { UserName: { ...ANY_CASE, filled: true } } },
    // A boundary goes on before anything is granted, and comes off in the last row.
    {
      properties: { PermissionsBoundary: BOUNDARY_RULE },
      calls: ['PutUserPermissionsBoundary'],
      async write(iam, { id: UserName, target }) {
        const PermissionsBoundary = asText(target.PermissionsBoundary);
        if (PermissionsBoundary)
          await oncePropagated(iam.putUserPermissionsBoundary({ UserName, PermissionsBoundary }));
      },
    },
    {
      properties: { Path: { default: '/' } },
      calls: ['UpdateUser'],
      write: (iam, { id, target }) => iam.updateUser({ UserName: id, NewPath: asText(target.Path) }),
    },
    {
      properties: { Groups: { ...ANY_CASE, guarded: true } },
      calls: ['AddUserToGroup', 'RemoveUserFromGroup'],
      write(iam, at) {
        const { missing, extra } = membersOf(at, 'Groups');
        return addThenRemove(
          async () => {
            for (const group of asTexts(missing)) await join(iam, at.id, group);
          },
          async () => {
            for (const group of asTexts(extra)) await leave(iam, at.id, group);
          },
        );
      },
    },
    policiesFacet('User'),
    loginProfile,
    accessKeys,
    tagsFacet({
      calls: ['TagUser', 'UntagUser'],
      set: (iam, { id }, tags) => iam.tagUser({ UserName: id, Tags: tagList(tags) }),
      remove: (iam, { id }, TagKeys) => iam.untagUser({ UserName: id, TagKeys }),
    }),
    {
      properties: { PermissionsBoundary: BOUNDARY_RULE },
      calls: ['DeleteUserPermissionsBoundary'],
      async write(iam, { id: UserName, target }) {
        if (!target.PermissionsBoundary)
          await tolerate(NO_SUCH_ENTITY, iam.deleteUserPermissionsBoundary({ UserName }));
      },
    },
  ],

  find: async (iam, { desired }) => (await iam.getUser({ UserName: asText(desired.UserName) })).User?.UserName,
  create: {
    calls: ['CreateUser'],
    async run(iam, { desired }) {
      const UserName = asText(desired.UserName);
      const [Path, PermissionsBoundary] = [optionalText(desired.Path), optionalText(desired.PermissionsBoundary)];
      await oncePropagated(iam.createUser({ UserName, Path, PermissionsBoundary, Tags: initialTagList(desired) }));
      return UserName;
    },
  },
  delete: {
    calls: ['DeleteUser'],
    async run(iam, { id: name }) {
      // Checked first, so that a user who cannot be deleted is not left in use without policies.
      const credentials = await credentialsOf(iam, name);
      if (credentials.length > 0) {
        throw new UserError(`The user ${name} still has ${credentials.join(' and ')}. Remove those first.`);
      }
      await tolerate(NO_SUCH_ENTITY, iam.deleteLoginProfile({ UserName: name }));
      const identity = { kind: 'User', name } as const;
      const carried = await readCarried(iam, identity);
      for (const group of await groupsOf(iam, name)) await leave(iam, name, group);
      await removeCarried(iam, identity, carried);
      await oncePropagated(tolerate(NO_SUCH_ENTITY, iam.deleteUser({ UserName: name })));
    },
  },
  list: {
    actions: ['ListUsers'],
    async run(iam) {
      const users = await listed(
        (paging) => iam.listUsers(paging),
        (page) => page.Users,
      );
      return users.map(({ UserName: name, CreateDate }) => entry(name, { name, created: CreateDate }));
    },
    facts: { ConsoleAccess: consoleAccess, ActiveKeyDates: activeKeyDates, CredentialUse: credentialUse },
  },
});
