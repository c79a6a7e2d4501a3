import type { Instance } from '@aws-sdk/client-ec2';
import { ec2Client } from '../../aws/clients.ts';
import type { Aws } from '../../aws/session.ts';
import type { TrailEvent } from '../../model/cloudtrail.ts';
import { SECOND_MS } from '../../model/duration.ts';
import type { Properties } from '../../model/json.ts';
import type { PropertyRule } from '../../model/rules.ts';
import { asProperties, isOn } from '../../model/values.ts';
import { entry } from '../shared/kind.ts';
import { writingOnly } from '../shared/only-compared.ts';
import { EVERYTHING, type Provider, type Subject } from '../shared/provider.ts';
import { declares } from '../shared/reads.ts';
import { ec2Events, fieldsIn, touchedIfSent } from './events.ts';
import { liveGroups, withDeclaredGroups, writeGroups } from './instance-groups.ts';
import { liveMetadata, metadataRules, withImageDefault, writeMetadata } from './instance-metadata.ts';
import { COMPARED_ATTRIBUTES, COMPARED_CALLS, comparedRules, liveSettings } from './instance-settings.ts';
import { instances } from './lookups.ts';
import { readsOf } from './reads.ts';
import { ec2TagOf, liveTags, nameTagIn, TAG_ACTIONS, updateTags } from './tags.ts';

const TYPE = 'AWS::EC2::Instance';

/**
 * The console changes an instance's groups through its interface, and that call gives only the interface's id. All such
 * ids share this key, so that the call has every instance looked at.
 */
const ANY_INTERFACE = 'eni-*';

const GROUPS: PropertyRule = { filled: true, createOnly: false };

function instancesIn(event: TrailEvent): string[] {
  const regrouped = fieldsIn(event, 'groupSet.items.groupId').length > 0 ? fieldsIn(event, 'networkInterfaceId') : [];
  const nested = ['iamInstanceProfileAssociation.instanceId', 'InstanceCreditSpecification.InstanceId'];
  return [...fieldsIn(event, 'instanceId', 'instancesSet.items.instanceId', ...nested), ...regrouped];
}

async function terminationProtection(aws: Aws, subject: Subject): Promise<Properties> {
  if (!declares(subject, 'DisableApiTermination')) return {};
  const ec2 = await ec2Client(aws);
  const answer = await ec2.describeInstanceAttribute({ InstanceId: subject.id, Attribute: 'disableApiTermination' });
  return { DisableApiTermination: answer.DisableApiTermination?.Value };
}

/** A terminated instance stays listed for about an hour. */
export const isTerminated = ({ State }: Instance): boolean =>
  State?.Name === 'shutting-down' || State?.Name === 'terminated';

async function liveInstance(found: Instance, subject: Subject, aws: Aws): Promise<Properties | undefined> {
  if (isTerminated(found)) return undefined;
  return asProperties({
    ...(await liveSettings(await ec2Client(aws), found, subject)),
    ...liveGroups(found, subject.desired),
    ...(await liveMetadata(aws, found, subject.desired)),
    ...(await terminationProtection(aws, subject)),
    Tags: liveTags(found.Tags),
    AvailabilityZone: found.Placement?.AvailabilityZone,
    InstanceId: found.InstanceId,
    PrivateDnsName: found.PrivateDnsName,
    PrivateIp: found.PrivateIpAddress,
    PublicDnsName: found.PublicDnsName,
    PublicIp: found.PublicIpAddress,
    State: found.State,
    VpcId: found.VpcId,
  });
}

/** Guarded only: Setpoint never launches, stops or terminates one. */
export const instance: Provider = writingOnly({
  type: TYPE,
  properties: {
    ...comparedRules,
    ...metadataRules,
    DisableApiTermination: { default: false },
    SecurityGroupIds: { ...GROUPS, movesWith: ['NetworkInterfaces', 'SecurityGroups'] },
    SecurityGroups: GROUPS,
    Tags: {},
  },
  adjust: (sides) => ({ desired: withDeclaredGroups(withImageDefault(sides)), live: sides.live }),
  events: ec2Events('i', instancesIn, {
    ...COMPARED_CALLS,
    RunInstances: EVERYTHING,
    TerminateInstances: EVERYTHING,
    // These change only its attributes.
    StartInstances: [],
    StopInstances: [],
    ModifyInstanceAttribute: touchedIfSent({
      ...COMPARED_ATTRIBUTES,
      DisableApiTermination: /disableApiTermination/i,
      SecurityGroupIds: /groupSet/i,
      SecurityGroups: /groupSet/i,
    }),
    ModifyInstanceMetadataOptions: ['MetadataOptions'],
    ModifyNetworkInterfaceAttribute: ['SecurityGroupIds', 'SecurityGroups'],
  }),
  actions: {
    read: [
      'ec2:DescribeImages',
      'ec2:DescribeInstanceAttribute',
      'ec2:DescribeInstanceCreditSpecifications',
      'ec2:DescribeInstances',
      'ec2:DescribeSecurityGroups',
    ],
    write: [
      'ec2:ModifyInstanceAttribute',
      'ec2:ModifyInstanceMetadataOptions',
      'ec2:ModifyNetworkInterfaceAttribute',
      ...TAG_ACTIONS,
    ],
  },
  settlesInMs: 10 * SECOND_MS,
  whenDeleted: { ask: 'Setpoint does not launch instances' },
  indexKey: (id) => (id.startsWith('eni-') ? ANY_INTERFACE : id),
  links: () => [{ type: TYPE, id: ANY_INTERFACE }],
  terraform: {
    aws_instance: {
      type: TYPE,
      lacks: 'Affinity KernelId RamdiskId',
      fields: { SecurityGroupIds: 'vpc_security_group_ids', SecurityGroups: null },
    },
    aws_ec2_tag: ec2TagOf(TYPE, 'i'),
  },

  ...readsOf(instances, liveInstance),

  find: async () => undefined,

  async update(aws, InstanceId, update) {
    const { changed, target } = update;
    if (changed.has('SecurityGroupIds') || changed.has('SecurityGroups')) await writeGroups(aws, InstanceId, target);
    if (changed.has('MetadataOptions')) await writeMetadata(aws, InstanceId, update);
    if (changed.has('DisableApiTermination')) {
      const DisableApiTermination = { Value: isOn(target.DisableApiTermination) };
      await (await ec2Client(aws)).modifyInstanceAttribute({ InstanceId, DisableApiTermination });
    }
    await updateTags(aws, InstanceId, update);
  },

  listing: {
    actions: [],
    createdBy: ['RunInstances'],
    list: async (aws) =>
      (await instances.all(aws))
        .filter((found) => !isTerminated(found))
        // Its launch time is that of its last start, so it does not say when it was created.
        .map(({ InstanceId, Tags }) => entry(InstanceId, { name: nameTagIn(Tags) })),
    facts: {
      /** What it has come out as, whichever image, subnet or launch template decided that. */
      async Launched(aws, items) {
        const all = await instances.byIds(
          aws,
          items.map(({ id }) => id),
        );
        return ({ id }) => {
          const found = all.get(id);
          const interfaces = found?.NetworkInterfaces ?? [];
          return (
            found && {
              HasPublicIp: Boolean(found.PublicIpAddress),
              HasSeveralInterfaces: interfaces.length > 1,
              VirtualizationType: found.VirtualizationType,
            }
          );
        };
      },
    },
  },
});
