import type { Role } from '@aws-sdk/client-iam';
import { NotYet, tolerate } from '../../aws/errors.ts';
import { blocks, joinedBy } from '../../catalog/terraform.ts';
import { textsAt } from '../../model/cloudtrail.ts';
import { tagList } from '../../model/tags.ts';
import { ANY_CASE, asText, optionalNumber, optionalText } from '../../model/values.ts';
import { entry } from '../shared/kind.ts';
import { EVERYTHING, type Provider } from '../shared/provider.ts';
import { initialTagList, writeTags } from '../shared/tags.ts';
import { IAM_EVENTS, IAM_TYPE, iamClient, listed, NO_SUCH_ENTITY, oncePropagated, withDeclaredTagKeys } from './api.ts';
import {
  attachmentsOf,
  BOUNDARY_RULE,
  POLICY_RULES,
  policyCalls,
  policyParts,
  removeCarried,
  updateCarried,
} from './carried-policies.ts';
import { listRoles, readRole, readRoles } from './role-read.ts';

const TYPE = 'AWS::IAM::Role';

const INLINE_POLICY = { PolicyName: 'name', PolicyDocument: 'policy' };

/** Service-linked roles, those of IAM Identity Center, and the one that Organizations puts in a new account. */
const isAwsOwn = ({ Path = '', RoleName }: Role): boolean =>
  /^\/aws-(service-role|reserved)\//.test(Path) || RoleName === 'OrganizationAccountAccessRole';

export const role: Provider = {
  ...IAM_TYPE,
  type: TYPE,
  properties: {
    AssumeRolePolicyDocument: {},
    Description: {},
    ...POLICY_RULES,
    // The default is also the shortest that IAM allows.
    MaxSessionDuration: { default: 3600, guarded: true },
    Path: { default: '/' },
    PermissionsBoundary: BOUNDARY_RULE,
    RoleName: { ...ANY_CASE, filled: true },
    Tags: {},
  },
  adjust: withDeclaredTagKeys,
  events: {
    source: IAM_EVENTS,
    calls: {
      AcquireRole: EVERYTHING,
      CreateRole: EVERYTHING,
      CreateServiceLinkedRole: EVERYTHING,
      DeleteRole: EVERYTHING,
      DeleteServiceLinkedRole: EVERYTHING,
      UpdateAssumeRolePolicy: ['AssumeRolePolicyDocument'],
      UpdateRole: ['Description', 'MaxSessionDuration'],
      UpdateRoleDescription: ['Description'],
      ...policyCalls('Role'),
      PutRolePermissionsBoundary: ['PermissionsBoundary'],
      DeleteRolePermissionsBoundary: ['PermissionsBoundary'],
      TagRole: ['Tags'],
      UntagRole: ['Tags'],
    },
    idsIn: (event) => textsAt(event, 'requestParameters.roleName', 'responseElements.role.roleName').slice(0, 1),
  },
  actions: {
    read: [
      'iam:GetAccountAuthorizationDetails',
      'iam:GetRole',
      'iam:GetRolePolicy',
      'iam:ListAttachedRolePolicies',
      'iam:ListInstanceProfilesForRole',
      'iam:ListRolePolicies',
      'iam:ListRoles',
    ],
    write: [
      'iam:AttachRolePolicy',
      'iam:DeleteRolePermissionsBoundary',
      'iam:DeleteRolePolicy',
      'iam:DetachRolePolicy',
      'iam:PutRolePermissionsBoundary',
      'iam:PutRolePolicy',
      'iam:TagRole',
      'iam:UntagRole',
      'iam:UpdateAssumeRolePolicy',
      'iam:UpdateRole',
    ],
    lifecycle: ['iam:CreateRole', 'iam:DeleteRole'],
  },
  name: { property: 'RoleName', maxLength: 64 },
  heldBy: { 'AWS::IAM::InstanceProfile': ['Roles'] },
  whenDeleted: { ask: 'a new role has another unique id, so policies that named the old one will not apply to it' },
  incarnation: 'RoleId',
  createdAt: 'CreatedAt',
  links: attachmentsOf('Role'),
  // A plan does not read a managed policy that is attached by its ARN, so to detach one may lift a denial.
  harmless: {
    always: {
      AssumeRolePolicyDocument: 'fewer allows',
      Description: 'any value',
      PermissionsBoundary: 'first value',
      Policies: 'fewer allows',
    },
  },
  terraform: {
    aws_iam_role: {
      type: TYPE,
      fields: { AssumeRolePolicyDocument: 'assume_role_policy', RoleName: 'name' },
      inline: { ManagedPolicyArns: 'managed_policy_arns', Policies: blocks('inline_policy', INLINE_POLICY) },
    },
    aws_iam_role_policy: {
      of: TYPE,
      owner: 'role',
      importId: joinedBy(':', 'role', 'name'),
      fields: { Policies: INLINE_POLICY },
    },
    ...policyParts('Role'),
  },
  listing: {
    global: true,
    actions: [],
    createdBy: ['CreateRole'],
    list: async (aws) =>
      (await listRoles(await iamClient(aws))).map((found) =>
        entry(found.RoleName, { name: found.RoleName, created: found.CreateDate, isDefault: isAwsOwn(found) }),
      ),
  },

  read: readRole,
  readMany: readRoles,

  async find(aws, { RoleName }) {
    const iam = await iamClient(aws);
    return (await tolerate(NO_SUCH_ENTITY, iam.getRole({ RoleName: asText(RoleName) })))?.Role?.RoleName;
  },

  async create(aws, desired) {
    const RoleName = asText(desired.RoleName);
    const created = (await iamClient(aws)).createRole({
      RoleName,
      AssumeRolePolicyDocument: asText(desired.AssumeRolePolicyDocument),
      Description: optionalText(desired.Description),
      MaxSessionDuration: optionalNumber(desired.MaxSessionDuration),
      Path: optionalText(desired.Path),
      PermissionsBoundary: optionalText(desired.PermissionsBoundary),
      Tags: initialTagList(desired),
    });
    await oncePropagated(created);
    return RoleName;
  },

  async update(aws, RoleName, update) {
    const iam = await iamClient(aws);
    const { changed, target, tags } = update;
    const PermissionsBoundary = asText(target.PermissionsBoundary);
    // A boundary goes on before any policy does, and comes off after.
    if (changed.has('PermissionsBoundary') && PermissionsBoundary) {
      await oncePropagated(iam.putRolePermissionsBoundary({ RoleName, PermissionsBoundary }));
    }
    if (changed.has('AssumeRolePolicyDocument')) {
      const PolicyDocument = asText(target.AssumeRolePolicyDocument);
      await oncePropagated(iam.updateAssumeRolePolicy({ RoleName, PolicyDocument }));
    }
    await updateCarried(iam, { kind: 'Role', name: RoleName }, update);
    if (changed.has('PermissionsBoundary') && !PermissionsBoundary) {
      await tolerate(NO_SUCH_ENTITY, iam.deleteRolePermissionsBoundary({ RoleName }));
    }
    if (changed.has('Description') || changed.has('MaxSessionDuration')) {
      // A duration that is left out goes back to an hour.
      const MaxSessionDuration = Number(target.MaxSessionDuration);
      await iam.updateRole({ RoleName, Description: asText(target.Description), MaxSessionDuration });
    }
    await writeTags(tags, {
      set: (set) => iam.tagRole({ RoleName, Tags: tagList(set) }),
      remove: (keys) => iam.untagRole({ RoleName, TagKeys: keys }),
    });
  },

  async delete(aws, subject) {
    const iam = await iamClient(aws);
    const RoleName = subject.id;
    const live = await readRole(aws, subject);
    if (!live) return;
    // Checked first, so that a role which cannot be deleted is not left in use without its policies.
    const profiles = await listed(
      (paging) => iam.listInstanceProfilesForRole({ RoleName, ...paging }),
      (page) => page.InstanceProfiles?.map((profile) => profile.InstanceProfileName),
    );
    if (profiles.length > 0) throw new NotYet(`role ${RoleName} is still in instance profile ${profiles.join(', ')}`);
    await removeCarried(iam, { kind: 'Role', name: RoleName }, live);
    await oncePropagated(tolerate(NO_SUCH_ENTITY, iam.deleteRole({ RoleName })));
  },
};
