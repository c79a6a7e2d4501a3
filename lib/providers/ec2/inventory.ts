import { entry, type Kind } from '../kind.ts';
import { groups } from './lookups.ts';
import { securityGroup } from './security-group.ts';

export const securityGroups: Kind = {
  type: securityGroup.type,
  actions: [],
  createdBy: ['CreateSecurityGroup'],
  list: async (aws) =>
    (await groups.where(aws, {})).map(({ GroupId, GroupName }) =>
      entry(GroupId, { name: GroupName, isDefault: GroupName === 'default' }),
    ),
};
