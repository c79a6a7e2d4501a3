import type { IAM, InstanceProfile } from '@aws-sdk/client-iam';
import { tolerate } from '../../aws/errors.ts';
import type { Aws } from '../../aws/session.ts';
import { textsAt } from '../../model/cloudtrail.ts';
import type { Json, Properties } from '../../model/json.ts';
import { membersOf } from '../../model/update.ts';
import { ANY_CASE, asText, asTexts, optionalText } from '../../model/values.ts';
import { isoTime } from '../shared/creation-time.ts';
import { entry } from '../shared/kind.ts';
import { EVERYTHING, type Provider } from '../shared/provider.ts';
import { readEach } from '../shared/reads.ts';
import { IAM_EVENTS, IAM_TYPE, iamClient, listed, NO_SUCH_ENTITY, nameKey, oncePropagated } from './api.ts';

const stateOf = (profile: InstanceProfile): Properties => ({
  Arn: profile.Arn,
  CreatedAt: isoTime(profile.CreateDate),
  InstanceProfileId: profile.InstanceProfileId,
  InstanceProfileName: profile.InstanceProfileName,
  Path: profile.Path,
  Roles: (profile.Roles ?? []).flatMap(({ RoleName }) => RoleName ?? []),
});

async function getProfile(aws: Aws, InstanceProfileName: string): Promise<InstanceProfile | undefined> {
  const iam = await iamClient(aws);
  return (await tolerate(NO_SUCH_ENTITY, iam.getInstanceProfile({ InstanceProfileName })))?.InstanceProfile;
}

const listProfiles = (iam: IAM): Promise<InstanceProfile[]> =>
  listed(
    (paging) => iam.listInstanceProfiles(paging),
    (page) => page.InstanceProfiles,
  );

async function removeRoles(iam: IAM, InstanceProfileName: string, roles: Json | undefined): Promise<void> {
  for (const RoleName of asTexts(roles)) {
    await tolerate(NO_SUCH_ENTITY, iam.removeRoleFromInstanceProfile({ InstanceProfileName, RoleName }));
  }
}

export const instanceProfile: Provider = {
  ...IAM_TYPE,
  type: 'AWS::IAM::InstanceProfile',
  properties: {
    InstanceProfileName: { ...ANY_CASE, filled: true },
    Path: { default: '/' },
    Roles: { ...ANY_CASE, guarded: true },
  },
  events: {
    source: IAM_EVENTS,
    calls: {
      CreateInstanceProfile: EVERYTHING,
      DeleteInstanceProfile: EVERYTHING,
      AddRoleToInstanceProfile: ['Roles'],
      RemoveRoleFromInstanceProfile: ['Roles'],
    },
    idsIn: (event) => textsAt(event, 'requestParameters.instanceProfileName'),
  },
  actions: {
    read: ['iam:GetInstanceProfile', 'iam:ListInstanceProfiles'],
    write: ['iam:AddRoleToInstanceProfile', 'iam:PassRole', 'iam:RemoveRoleFromInstanceProfile'],
    lifecycle: ['iam:CreateInstanceProfile', 'iam:DeleteInstanceProfile'],
  },
  name: { property: 'InstanceProfileName', maxLength: 128 },
  whenDeleted: { ask: 'a new instance profile has another unique id, and running instances stay with the old one' },
  incarnation: 'InstanceProfileId',
  createdAt: 'CreatedAt',
  terraform: {
    aws_iam_instance_profile: {
      type: 'AWS::IAM::InstanceProfile',
      fields: { InstanceProfileName: 'name', Roles: 'role' },
    },
  },
  listing: {
    global: true,
    actions: [],
    createdBy: ['CreateInstanceProfile'],
    list: async (aws) =>
      (await listProfiles(await iamClient(aws))).map(({ InstanceProfileName: name, CreateDate }) =>
        entry(name, { name, created: CreateDate }),
      ),
  },

  async read(aws, { id }) {
    const profile = await getProfile(aws, id);
    return profile && stateOf(profile);
  },

  async readMany(aws, subjects) {
    const profiles = await listProfiles(await iamClient(aws));
    const byName = new Map(profiles.map((profile) => [nameKey(profile.InstanceProfileName), profile]));
    return readEach(subjects, ({ id }) => {
      const profile = byName.get(nameKey(id));
      return profile && stateOf(profile);
    });
  },

  find: async (aws, desired) => (await getProfile(aws, asText(desired.InstanceProfileName)))?.InstanceProfileName,

  async create(aws, desired) {
    const InstanceProfileName = asText(desired.InstanceProfileName);
    await (await iamClient(aws)).createInstanceProfile({
      InstanceProfileName,
      Path: optionalText(desired.Path),
    });
    return InstanceProfileName;
  },

  async update(aws, InstanceProfileName, update) {
    const iam = await iamClient(aws);
    const { missing, extra } = membersOf(update, 'Roles');
    // A profile holds one role, so the wrong one has to go first.
    await removeRoles(iam, InstanceProfileName, extra);
    for (const RoleName of asTexts(missing)) {
      await oncePropagated(iam.addRoleToInstanceProfile({ InstanceProfileName, RoleName }));
    }
  },

  async delete(aws, { id: InstanceProfileName }) {
    const iam = await iamClient(aws);
    const profile = await getProfile(aws, InstanceProfileName);
    if (!profile) return;
    await removeRoles(iam, InstanceProfileName, stateOf(profile).Roles);
    await oncePropagated(tolerate(NO_SUCH_ENTITY, iam.deleteInstanceProfile({ InstanceProfileName })));
  },
};
