import type { EC2, NetworkAcl } from '@aws-sdk/client-ec2';
import { type Block, partOf, type Whole } from '../../catalog/terraform.ts';
import type { TrailEvent } from '../../model/cloudtrail.ts';
import { digestOf, type Json } from '../../model/json.ts';
import type { PropertyRule } from '../../model/rules.ts';
import { membersOf } from '../../model/update.ts';
import { asProperties, asText, isOn, objectsOf } from '../../model/values.ts';
import { entry, type Fact } from '../shared/kind.ts';
import { despiteLag } from '../shared/lag.ts';
import type { Provider } from '../shared/provider.ts';
import { table } from '../table/table.ts';
import { addedEntries, deleteEntry, entryInState, NO_SUCH_ACL, placeOfEntry } from './acl-entries.ts';
import { createdWith, createOnce, isUnseen } from './creation.ts';
import { ec2Events, fieldsIn } from './events.ts';
import { networkAcls } from './lookups.ts';
import { EC2_TABLE, ec2Tags } from './table.ts';
import { ec2TagOf, nameTagIn } from './tags.ts';

const TYPE = 'AWS::EC2::NetworkAcl';

/** The call that moves a subnet names neither it nor the ACL that it leaves, so every association listens under this id. */
export const ANY_ACL_ASSOCIATION = 'aclassoc-*';

const aclsIn = (event: TrailEvent): string[] => [
  ...fieldsIn(event, 'networkAclId', 'networkAcl.networkAclId'),
  ...(event.eventName === 'ReplaceNetworkAclAssociation' ? [ANY_ACL_ASSOCIATION] : []),
];

const liftsADenial: PropertyRule['harm'] = (_desired, actual) =>
  objectsOf(actual).some(({ RuleAction }) => RuleAction === 'deny')
    ? 'removing an entry that denies lets traffic through'
    : undefined;

const stateOf = (acl: NetworkAcl): object => ({
  ...acl,
  Id: acl.NetworkAclId,
  Entries: addedEntries(acl),
  // The subnets of a default ACL are all those that have no other, so nothing declares them.
  Subnets: acl.IsDefault ? [] : acl.Associations?.map(({ SubnetId }) => SubnetId),
});

const inboundEntries: Fact = async (aws) => {
  const entries = new Map((await networkAcls.all(aws)).map((acl) => [acl.NetworkAclId, acl.Entries ?? []]));
  return ({ id }) =>
    entries
      .get(id)
      ?.filter(({ Egress }) => !Egress)
      .map(asProperties);
};

const entriesInState = ({ ingress, egress }: Block): Json[] => [
  ...objectsOf(ingress).map((rule) => entryInState(rule, false)),
  ...objectsOf(egress).map((rule) => entryInState(rule, true)),
];

const inState = (more = {}): Whole => ({ type: TYPE, inline: { Entries: entriesInState, ...more } });

const ofAcl = partOf(TYPE, 'network_acl_id');

export const networkAcl: Provider = despiteLag(
  isUnseen,
  table<EC2>({
    ...EC2_TABLE,
    type: TYPE,
    knowsEveryDefault: true,
    goneOn: NO_SUCH_ACL,
    whenDeleted: { ask: 'a new network ACL would have a new id' },
    events: ec2Events('acl', aclsIn, { ReplaceNetworkAclAssociation: ['Subnets'] }),
    terraform: {
      aws_default_network_acl: inState(),
      aws_network_acl: inState({ Subnets: 'subnet_ids' }),
      aws_network_acl_association: ofAcl({ Subnets: 'subnet_id' }),
      aws_network_acl_rule: ofAcl({ Entries: (rule) => entryInState(rule, isOn(rule.egress)) }),
      aws_ec2_tag: ec2TagOf(TYPE, 'acl'),
    },

    reads: ['DescribeNetworkAcls'],
    async describe(_ec2, { aws, id }) {
      const found = await networkAcls.byId(aws, id);
      return found && stateOf(found);
    },
    async describeMany(_ec2, subjects, aws) {
      const found = await networkAcls.byIds(
        aws,
        subjects.map(({ id }) => id),
      );
      return new Map([...found].map(([id, acl]) => [id, stateOf(acl)]));
    },
    facets: [
      // Only reads have `Subnets`. An import declares an association for each.
      { properties: { VpcId: {}, Subnets: { onlyCompared: true, shape: { kind: 'list', of: { kind: 'string' } } } } },
      {
        // Only reads have it. Each declared entry claims its place, and what is left was added by hand.
        properties: {
          Entries: {
            shape: { kind: 'list', of: { kind: 'json' } },
            guarded: true,
            key: placeOfEntry,
            harm: liftsADenial,
          },
        },
        calls: ['CreateNetworkAclEntry', 'DeleteNetworkAclEntry', 'ReplaceNetworkAclEntry'],
        actions: ['DeleteNetworkAclEntry'],
        async write(ec2, at) {
          for (const extra of membersOf(at, 'Entries').extra) await deleteEntry(ec2, at.id, placeOfEntry(extra));
        },
      },
      ec2Tags,
    ],

    find: (_ec2, { aws }, token) => createdWith(aws, networkAcls, token),
    create: {
      calls: ['CreateNetworkAcl'],
      run: (_ec2, { aws, desired }, token) =>
        createOnce(aws, { type: 'network-acl', desired, token }, async (ec2, TagSpecifications) => {
          const request = { VpcId: asText(desired.VpcId), ClientToken: digestOf(token), TagSpecifications };
          return (await ec2.createNetworkAcl(request)).NetworkAcl?.NetworkAclId;
        }),
    },
    delete: { calls: ['DeleteNetworkAcl'], run: (ec2, { id }) => ec2.deleteNetworkAcl({ NetworkAclId: id }) },
    list: {
      run: async (_ec2, aws) =>
        (await networkAcls.all(aws)).map(({ NetworkAclId, Tags, IsDefault }) =>
          entry(NetworkAclId, { name: nameTagIn(Tags), isDefault: IsDefault }),
        ),
      facts: { InboundEntries: inboundEntries },
    },
  }),
);
