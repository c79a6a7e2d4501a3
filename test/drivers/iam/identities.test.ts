import { describe, expect, it } from 'vitest';
import { group } from '../../../lib/drivers/iam/group.ts';
import { managedPolicy } from '../../../lib/drivers/iam/managed-policy.ts';
import { policy } from '../../../lib/drivers/iam/policy.ts';
import { groupPolicy, userPolicy } from '../../../lib/drivers/iam/single-policy.ts';
import { user } from '../../../lib/drivers/iam/user.ts';
import { userToGroupAddition } from '../../../lib/drivers/iam/user-to-group-addition.ts';
import { compare } from '../../../lib/index.ts';
import { WITHHELD } from '../../../lib/model/definition.ts';
import { aResource, aState, imported, sensitive } from '../../import/support.ts';
import { uniqueName } from '../../support/aws.ts';
import { providerContract } from '../contract.ts';
import { awsThrough, deployed, noWaiting } from '../lifecycle.ts';
import { aGroup, allowing, aManagedPolicy, aUser, denying, iamOf } from './fixtures.ts';
import { fullSnapshot } from './stubs.ts';

const ADMIN = 'arn:aws:iam::aws:policy/AdministratorAccess';
const own = { PolicyName: 'own', PolicyDocument: allowing('s3:GetObject') };
const backdoor = { PolicyName: 'backdoor', PolicyDocument: JSON.stringify(allowing('*')) };
const lock = { PolicyName: 'lock', PolicyDocument: JSON.stringify(denying('*')) };
const widened = { ...backdoor, PolicyName: own.PolicyName };
const name = uniqueName('partner');

providerContract(user, {
  stub: fullSnapshot(name),
  examples: [
    {
      desired: async () => ({
        UserName: name,
        Path: '/shop/',
        Groups: [await aGroup()],
        Policies: [own],
        PermissionsBoundary: await aManagedPolicy(),
        Tags: [{ Key: 'team', Value: 'shop' }],
      }),
      changes: [
        { differs: 'Path', change: (hand, UserName) => iamOf(hand).updateUser({ UserName, NewPath: '/admins/' }) },
        {
          differs: 'Groups',
          async change(hand, UserName, { Groups }) {
            await iamOf(hand).removeUserFromGroup({ UserName, GroupName: String(Groups) });
            await iamOf(hand).addUserToGroup({ UserName, GroupName: await aGroup() });
          },
        },
        {
          differs: 'ManagedPolicyArns',
          change: (hand, UserName) => iamOf(hand).attachUserPolicy({ UserName, PolicyArn: ADMIN }),
        },
        { differs: 'Policies', change: (hand, UserName) => iamOf(hand).putUserPolicy({ UserName, ...backdoor }) },
        {
          differs: 'Policies',
          how: 'by a responder',
          asks: true,
          change: (hand, UserName) => iamOf(hand).putUserPolicy({ UserName, ...lock }),
        },
        {
          differs: 'PermissionsBoundary',
          change: (hand, UserName) => iamOf(hand).deleteUserPermissionsBoundary({ UserName }),
        },
        {
          differs: 'LoginProfile',
          asks: true,
          change: (hand, UserName) => iamOf(hand).createLoginProfile({ UserName, Password: 'made-by-hand' }),
        },
        { differs: 'Tags', change: (hand, UserName) => iamOf(hand).untagUser({ UserName, TagKeys: ['team'] }) },
        {
          differs: 'AccessKeys',
          undeclared: true,
          asks: true,
          change: (hand, UserName) => iamOf(hand).createAccessKey({ UserName }),
        },
      ],
      async tidy(hand, UserName) {
        const [{ AccessKeyId }] = (await iamOf(hand).listAccessKeys({ UserName })).AccessKeyMetadata;
        await iamOf(hand).deleteAccessKey({ UserName, AccessKeyId });
      },
    },
  ],
});

providerContract(group, {
  examples: [
    {
      desired: async () => ({
        GroupName: uniqueName('staff'),
        ManagedPolicyArns: [await aManagedPolicy()],
        Path: '/shop/',
      }),
      changes: [
        { differs: 'Path', change: (hand, GroupName) => iamOf(hand).updateGroup({ GroupName, NewPath: '/admins/' }) },
        {
          differs: 'ManagedPolicyArns',
          change: (hand, GroupName) => iamOf(hand).attachGroupPolicy({ GroupName, PolicyArn: ADMIN }),
        },
        { differs: 'Policies', change: (hand, GroupName) => iamOf(hand).putGroupPolicy({ GroupName, ...backdoor }) },
      ],
    },
  ],
});

providerContract(userPolicy, {
  examples: [
    {
      desired: async () => ({ UserName: await aUser(), ...own }),
      changes: [
        {
          differs: 'PolicyDocument',
          change: (hand, _id, { UserName }) => iamOf(hand).putUserPolicy({ UserName: String(UserName), ...widened }),
        },
      ],
    },
  ],
});

providerContract(groupPolicy, {
  examples: [
    {
      desired: async () => ({ GroupName: await aGroup(), ...own }),
      changes: [
        {
          differs: 'PolicyDocument',
          change: (hand, _id, { GroupName }) =>
            iamOf(hand).putGroupPolicy({ GroupName: String(GroupName), ...widened }),
        },
      ],
    },
  ],
});

providerContract(userToGroupAddition, {
  examples: [
    {
      desired: async () => ({ GroupName: await aGroup(), Users: [await aUser(), await aUser()] }),
      changes: [
        {
          differs: 'Users',
          change: (hand, _id, { GroupName, Users }) =>
            iamOf(hand).removeUserFromGroup({ GroupName: String(GroupName), UserName: Users[1] }),
        },
      ],
    },
  ],
});

describe('a user', () => {
  it('keeps what siblings declare on it, and loses the rest', async () => {
    const host = await deployed(user, { UserName: uniqueName('user') });
    const Users = [host.id];
    const siblings = [
      await deployed(policy, { ...own, Users }),
      await deployed(userPolicy, { ...own, PolicyName: 'single', UserName: host.id }),
      await deployed(managedPolicy, { ManagedPolicyName: uniqueName('p'), PolicyDocument: own.PolicyDocument, Users }),
      await deployed(userToGroupAddition, { GroupName: await aGroup(), Users }),
    ];
    const declared = await host.read();
    await iamOf().addUserToGroup({ UserName: host.id, GroupName: await aGroup() });
    await iamOf().putUserPolicy({ UserName: host.id, ...backdoor });
    await host.heal({ claims: siblings.flatMap((sibling) => sibling.claimsOn(host.id)) });
    expect(await host.read()).toEqual(declared);
    expect(declared).toMatchObject({
      Groups: { length: 1 },
      ManagedPolicyArns: { length: 1 },
      Policies: { length: 2 },
    });
  });

  it('is sent a password when it is created and when a bundle changes it, but not by a heal', async () => {
    const passwords: string[] = [];
    const aws = await awsThrough(({ body }) => void passwords.push(...new URLSearchParams(body).getAll('Password')));
    const it = await deployed(user, { UserName: uniqueName('user'), LoginProfile: { Password: 'first' } }, aws);
    await iamOf().updateLoginProfile({ UserName: it.id, PasswordResetRequired: true });
    expect((await it.drift()).action).toBe('update');
    await it.heal();
    await it.rollOut({ LoginProfile: { Password: 'second' } });
    expect(passwords).toEqual(['first', 'second']);
  });

  it('has not drifted by changing the password that it was told to change', async () => {
    const LoginProfile = { Password: 'first', PasswordResetRequired: true };
    const it = await deployed(user, { UserName: uniqueName('user'), LoginProfile });
    await iamOf().updateLoginProfile({ UserName: it.id, PasswordResetRequired: false });
    const notChecked = ['LoginProfile.Password', 'LoginProfile.PasswordResetRequired'];
    expect(await it.drift()).toEqual({ action: 'none', changes: [], notChecked: expect.arrayContaining(notChecked) });
    await iamOf().deleteLoginProfile({ UserName: it.id });
    expect((await it.drift()).changes).toMatchObject([{ path: ['LoginProfile'], harm: expect.any(String) }]);
  });

  it('is left whole by a delete while it has an access key', async () => {
    const it = await deployed(user, { UserName: uniqueName('user'), Policies: [own] });
    await iamOf().createAccessKey({ UserName: it.id });
    await expect(it.destroy()).rejects.toThrow('still has access keys');
    expect((await it.drift()).changes).toEqual([]);
  });
});

it('leaves a group whole by a delete while it has members', async () => {
  const aws = await awsThrough(() => undefined, noWaiting);
  const staff = await deployed(group, { GroupName: uniqueName('staff'), Policies: [own] }, aws);
  await iamOf().addUserToGroup({ UserName: await aUser(), GroupName: staff.id });
  await expect(staff.destroy()).rejects.toMatchObject({ name: 'NotYet' });
  expect((await staff.drift()).changes).toEqual([]);
});

it('imports users and groups from Terraform with their parts, and without a password', async () => {
  const { resources, reasons, manifest, template } = await imported(
    aState(
      aResource('aws_iam_user.ci', { id: 'ci', name: 'ci', path: '/', permissions_boundary: '', tags: {} }),
      aResource('aws_iam_group.devs', { id: 'devs', name: 'devs', path: '/' }),
      aResource('aws_iam_user_policy_attachment.ci', { user: 'ci', policy_arn: ADMIN }),
      aResource('aws_iam_policy_attachment.all', { roles: [], users: [], groups: ['devs'], policy_arn: ADMIN }),
      aResource('aws_iam_user_group_membership.ci', { user: 'ci', groups: ['devs'] }),
      aResource('aws_iam_user_group_membership.guest', { user: 'guest', groups: ['devs'] }),
      aResource('aws_iam_group_membership.ops', { id: 'team', group: 'ops', users: ['ci'] }),
      aResource('aws_iam_user_login_profile.ci', { user: 'ci', password: 'hunter2' }, sensitive('password')),
    ),
  );
  expect(reasons).toEqual({});
  expect(Object.values(resources)).toEqual(
    expect.arrayContaining([
      { UserName: 'ci', Path: '/', LoginProfile: WITHHELD, Groups: ['<DevsGroup>'], ManagedPolicyArns: [ADMIN] },
      { GroupName: 'devs', Path: '/', ManagedPolicyArns: [ADMIN] },
      { GroupName: 'devs', Users: ['guest'] },
      { GroupName: 'ops', Users: ['<CiUser>'] },
    ]),
  );
  expect(template).not.toContain('hunter2');
  expect(manifest).toContain('withheld:\n  CiUser: [ LoginProfile ]');
  const live = { GroupName: 'devs', Path: '/', ManagedPolicyArns: [ADMIN], Policies: [] };
  expect(compare(group, resources.DevsGroup, live).changes).toEqual([]);
});
