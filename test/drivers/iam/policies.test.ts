import { instanceProfile } from '../../../lib/drivers/iam/instance-profile.ts';
import { managedPolicy } from '../../../lib/drivers/iam/managed-policy.ts';
import { policy } from '../../../lib/drivers/iam/policy.ts';
import { rolePolicy } from '../../../lib/drivers/iam/single-policy.ts';
import { uniqueName } from '../../support/aws.ts';
import { providerContract } from '../contract.ts';
import { aGroup, allowing, aRole, aUser, iamOf } from './fixtures.ts';
import { fullSnapshot } from './stubs.ts';

const EVERYTHING = JSON.stringify(allowing('*'));
const name = uniqueName('reports');
const everyKind = async () => ({ Roles: [await aRole()], Users: [await aUser()], Groups: [await aGroup()] });

const ATTACHED_BY_ANYONE = Object.fromEntries(
  ['Groups', 'Roles', 'Users'].map((name) => [name, 'others attach it too, and each identity watches what it carries']),
);

providerContract(managedPolicy, {
  alwaysDeclared: ATTACHED_BY_ANYONE,
  stub: fullSnapshot(name),
  examples: [
    {
      desired: async () => ({
        ManagedPolicyName: name,
        Path: '/shop/',
        Description: '',
        PolicyDocument: allowing('s3:GetObject'),
        ...(await everyKind()),
      }),
      changes: [
        {
          differs: 'PolicyDocument',
          change: (hand, PolicyArn) =>
            iamOf(hand).createPolicyVersion({ PolicyArn, PolicyDocument: EVERYTHING, SetAsDefault: true }),
        },
        {
          differs: 'Roles',
          how: 'detached',
          change: (hand, PolicyArn, { Roles }) => iamOf(hand).detachRolePolicy({ PolicyArn, RoleName: String(Roles) }),
        },
        {
          differs: 'Users',
          how: 'detached',
          change: (hand, PolicyArn, { Users }) => iamOf(hand).detachUserPolicy({ PolicyArn, UserName: String(Users) }),
        },
        {
          differs: 'Users',
          how: 'attached',
          change: async (hand, PolicyArn) => iamOf(hand).attachUserPolicy({ PolicyArn, UserName: await aUser() }),
        },
        {
          differs: 'Groups',
          change: (hand, PolicyArn, { Groups }) =>
            iamOf(hand).detachGroupPolicy({ PolicyArn, GroupName: String(Groups) }),
        },
      ],
    },
  ],
});

const PolicyName = 'reports';

providerContract(policy, {
  alwaysDeclared: ATTACHED_BY_ANYONE,
  unchangeable: { PolicyName: 'IAM cannot rename a policy, so only a bundle changes it' },
  examples: [
    {
      desired: async () => ({ PolicyName, PolicyDocument: allowing('s3:GetObject'), ...(await everyKind()) }),
      changes: [
        {
          differs: 'PolicyDocument',
          how: 'on the last of three',
          change: (hand, _id, { Groups }) =>
            iamOf(hand).putGroupPolicy({ GroupName: String(Groups), PolicyName, PolicyDocument: EVERYTHING }),
        },
        {
          differs: 'Roles',
          change: (hand, _id, { Roles }) => iamOf(hand).deleteRolePolicy({ RoleName: String(Roles), PolicyName }),
        },
        {
          differs: 'Users',
          change: (hand, _id, { Users }) => iamOf(hand).deleteUserPolicy({ UserName: String(Users), PolicyName }),
        },
        {
          differs: 'Groups',
          change: (hand, _id, { Groups }) => iamOf(hand).deleteGroupPolicy({ GroupName: String(Groups), PolicyName }),
        },
      ],
    },
  ],
});

providerContract(rolePolicy, {
  examples: [
    {
      desired: async () => ({ RoleName: await aRole(), PolicyName, PolicyDocument: allowing('s3:GetObject') }),
      changes: [
        {
          differs: 'PolicyDocument',
          change: (hand, _id, { RoleName }) =>
            iamOf(hand).putRolePolicy({ RoleName: String(RoleName), PolicyName, PolicyDocument: EVERYTHING }),
        },
      ],
    },
  ],
});

providerContract(instanceProfile, {
  examples: [
    {
      desired: async () => ({ InstanceProfileName: uniqueName('web'), Path: '/shop/', Roles: [await aRole()] }),
      changes: [
        {
          differs: 'Roles',
          how: 'swapped',
          async change(hand, InstanceProfileName, { Roles }) {
            await iamOf(hand).removeRoleFromInstanceProfile({ InstanceProfileName, RoleName: String(Roles) });
            await iamOf(hand).addRoleToInstanceProfile({ InstanceProfileName, RoleName: await aRole() });
          },
        },
      ],
    },
  ],
});
