import type { Group, IAM } from '@aws-sdk/client-iam';
import { NotYet, tolerate } from '../../aws/errors.ts';
import { textsAt } from '../../model/cloudtrail.ts';
import type { Properties } from '../../model/json.ts';
import { ANY_CASE, asText, optionalText } from '../../model/values.ts';
import { entry } from '../shared/kind.ts';
import type { Provider } from '../shared/provider.ts';
import { table } from '../table/table.ts';
import { IDENTITY_TABLE, listed, NO_SUCH_ENTITY, oncePropagated } from './api.ts';
import {
  attachmentsOf,
  carriedIn,
  policiesFacet,
  policyCalls,
  policyParts,
  readCarried,
  removeCarried,
} from './carried-policies.ts';
import { usersIn } from './identities.ts';
import { snapshotOf } from './snapshot.ts';

const TYPE = 'AWS::IAM::Group';

const stateOf = (group: Partial<Group> | undefined, carried: Properties): object => ({
  ...group,
  ...carried,
  CreatedAt: group?.CreateDate,
});

const getGroup = async (iam: IAM, GroupName: string): Promise<Group | undefined> =>
  (await iam.getGroup({ GroupName, MaxItems: 1 })).Group;

export const group: Provider = table<IAM>({
  ...IDENTITY_TABLE,
  type: TYPE,
  name: { property: 'GroupName', maxLength: 128 },
  heldBy: { 'AWS::IAM::User': ['Groups'], 'AWS::IAM::UserToGroupAddition': ['GroupName'] },
  whenDeleted: { ask: 'a new group has another unique id, and no members' },
  incarnation: 'GroupId',
  extras: ['GroupId', 'CreatedAt'],
  links: attachmentsOf('Group'),
  harmless: { always: { Policies: 'fewer allows' } },
  events: {
    calls: policyCalls('Group'),
    idsIn: (event) => textsAt(event, 'requestParameters.groupName', 'requestParameters.newGroupName'),
  },
  terraform: {
    aws_iam_group: { type: TYPE, lacks: 'Policies', id: 'name', fields: { GroupName: 'name' } },
    ...policyParts('Group'),
  },

  reads: ['GetAccountAuthorizationDetails', 'GetGroup'],
  describe: async (iam, { id: name }) =>
    stateOf(await getGroup(iam, name), await readCarried(iam, { kind: 'Group', name })),
  async describeMany(iam) {
    const { groups } = await snapshotOf(iam, ['Group']);
    return new Map(groups.map((found) => [found.name, stateOf(found, carriedIn(found))]));
  },
  facets: [
    { properties: { GroupName: { ...ANY_CASE, filled: true } } },
    {
      properties: { Path: { default: '/' } },
      calls: ['UpdateGroup'],
      write: (iam, { id, target }) => iam.updateGroup({ GroupName: id, NewPath: asText(target.Path) }),
    },
    policiesFacet('Group'),
  ],

  find: async (iam, { desired }) => (await getGroup(iam, asText(desired.GroupName)))?.GroupName,
  create: {
    calls: ['CreateGroup'],
    async run(iam, { desired }) {
      await iam.createGroup({ GroupName: asText(desired.GroupName), Path: optionalText(desired.Path) });
      return asText(desired.GroupName);
    },
  },
  delete: {
    calls: ['DeleteGroup'],
    async run(iam, { id: name }) {
      // Checked first, so that the members of a group which cannot be deleted keep their rights.
      const members = await usersIn(iam, name);
      if (members.length > 0) throw new NotYet(`group ${name} still has the members ${members.join(', ')}`);
      const identity = { kind: 'Group', name } as const;
      await removeCarried(iam, identity, await readCarried(iam, identity));
      await oncePropagated(tolerate(NO_SUCH_ENTITY, iam.deleteGroup({ GroupName: name })));
    },
  },
  list: {
    actions: ['ListGroups'],
    async run(iam) {
      const groups = await listed(
        (paging) => iam.listGroups(paging),
        (page) => page.Groups,
      );
      return groups.map(({ GroupName: name, CreateDate }) => entry(name, { name, created: CreateDate }));
    },
  },
});
