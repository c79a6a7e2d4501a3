import type { Address, EC2 } from '@aws-sdk/client-ec2';
import { NotYet, notYetOn, tolerate } from '../../aws/errors.ts';
import { asInput } from '../../aws/inputs.ts';
import { firstOf } from '../../catalog/terraform.ts';
import type { TrailEvent } from '../../model/cloudtrail.ts';
import { asText, optionalText } from '../../model/values.ts';
import { entry } from '../shared/kind.ts';
import { despiteLag } from '../shared/lag.ts';
import type { Provider } from '../shared/provider.ts';
import { declares } from '../shared/reads.ts';
import { INTENT_TAG } from '../shared/tags.ts';
import { each } from '../table/facet.ts';
import { table } from '../table/table.ts';
import { createOnce, isUnseen } from './creation.ts';
import { fieldsIn } from './events.ts';
import { EC2_TABLE, ec2Tags } from './table.ts';
import { nameTagIn, updateTags } from './tags.ts';

const TYPE = 'AWS::EC2::EIP';

/**
 * Its id is its address, which is all that CloudFormation gives. Most calls name only its allocation or its association,
 * so every Elastic IP listens under this id too. An account has few.
 */
const ANY_ADDRESS = 'eipalloc-*';

function idsIn(event: TrailEvent): string[] {
  const addresses = fieldsIn(event, 'publicIp', 'carrierIp', 'address');
  const others = fieldsIn(event, 'allocationId', 'associationId', 'resourcesSet.items.resourceId');
  return addresses.length === 0 && others.some((id) => id.startsWith('eip')) ? [ANY_ADDRESS] : addresses;
}

const ipOf = ({ PublicIp, CarrierIp }: Address = {}): string | undefined => PublicIp ?? CarrierIp;

/** The call has no pages. */
const allOf = async (ec2: EC2): Promise<Address[]> => (await ec2.describeAddresses({})).Addresses ?? [];

const addressAt = async (ec2: EC2, id: string): Promise<Address | undefined> =>
  (await allOf(ec2)).find((address) => ipOf(address) === id || address.AllocationId === id);

async function disassociate(ec2: EC2, { AssociationId }: Address = {}): Promise<void> {
  if (AssociationId) await tolerate('InvalidAssociationID.NotFound', ec2.disassociateAddress({ AssociationId }));
}

export const eip: Provider = despiteLag(
  isUnseen,
  table<EC2>({
    ...EC2_TABLE,
    type: TYPE,
    goneOn: [],
    whenDeleted: { ask: 'a new Elastic IP would be another address' },
    // Cloud Control's identifier is the address, a bar and the allocation.
    identify: (id) => id.replace(/\|.*/, ''),
    incarnation: 'AllocationId',
    namedByIncarnation: true,
    ref: (id, live) => asText(live.PublicIp ?? id),
    links: () => [{ type: TYPE, id: ANY_ADDRESS }],
    events: { idsIn },
    terraform: {
      aws_eip: {
        type: TYPE,
        id: firstOf('public_ip', 'carrier_ip'),
        // Terraform fills `instance` on a refresh, also where an association has set it.
        inline: { InstanceId: 'instance' },
      },
    },

    reads: ['DescribeAddresses'],
    async describe(ec2, at) {
      const found = await addressAt(ec2, at.id);
      // Where it declares no instance, that is for an association to say.
      return (
        found && { ...found, PublicIp: ipOf(found), InstanceId: declares(at, 'InstanceId') ? found.InstanceId : '' }
      );
    },
    facets: [
      {
        properties: {
          ...each('Address IpamPoolId TransferAddress'),
          Domain: { default: 'vpc', readsAs: (_declared, read) => read === 'vpc' },
          NetworkBorderGroup: { filled: true },
          PublicIpv4Pool: { default: 'amazon', createOnly: true },
        },
      },
      {
        properties: { InstanceId: {} },
        asks: 'it moves the address, and its traffic, to another instance or to none',
        calls: ['AssociateAddress', 'DisassociateAddress'],
        async write(ec2, { id, live, target }) {
          const [AllocationId, InstanceId] = [asText(live.AllocationId), optionalText(target.InstanceId)];
          if (!InstanceId) return disassociate(ec2, await addressAt(ec2, id));
          const associated = ec2.associateAddress({ AllocationId, InstanceId, AllowReassociation: true });
          await notYetOn('IncorrectInstanceState', associated);
        },
      },
      { ...ec2Tags, write: (_ec2, at) => updateTags(at.aws, asText(at.live.AllocationId), at) },
    ],

    async find(ec2, { desired }, token) {
      const isOurs = ({ Tags = [] }: Address): boolean =>
        Tags.some((it) => it.Key === INTENT_TAG && it.Value === token);
      const wanted = desired.Address ?? desired.TransferAddress;
      return ipOf((await allOf(ec2)).find((address) => isOurs(address) || (wanted && ipOf(address) === wanted)));
    },
    create: {
      calls: ['AcceptAddressTransfer', 'AllocateAddress'],
      run: (_ec2, { aws, desired }, token) =>
        createOnce(aws, { type: 'elastic-ip', desired, token }, async (ec2, TagSpecifications) => {
          const { Address, IpamPoolId, NetworkBorderGroup, PublicIpv4Pool, TransferAddress } = desired;
          if (TransferAddress) {
            await ec2.acceptAddressTransfer({ Address: asText(TransferAddress), TagSpecifications });
            return asText(TransferAddress);
          }
          const request = { Domain: 'vpc', Address, IpamPoolId, NetworkBorderGroup, PublicIpv4Pool, TagSpecifications };
          return ipOf(await ec2.allocateAddress(asInput(request)));
        }),
    },
    delete: {
      calls: ['ReleaseAddress'],
      async run(ec2, { id, desired }) {
        const found = await addressAt(ec2, id);
        if (!found) return;
        // Only its own association is ended. A NAT gateway that is being deleted lets go by itself.
        if (desired.InstanceId && found.InstanceId === desired.InstanceId) await disassociate(ec2, found);
        else if (found.AssociationId) throw new NotYet(`${id} is still in use, as ${found.AssociationId}`);
        const { AllocationId, NetworkBorderGroup } = found;
        const released = notYetOn('InvalidIPAddress.InUse', ec2.releaseAddress({ AllocationId, NetworkBorderGroup }));
        await tolerate('InvalidAllocationID.NotFound', released);
      },
    },
    list: {
      run: async (ec2) =>
        (await allOf(ec2)).map((address) =>
          entry(ipOf(address), { name: nameTagIn(address.Tags), isDefault: address.ServiceManaged !== undefined }),
        ),
      facts: {
        async IsAssociated(aws) {
          const used = (await allOf(await EC2_TABLE.client(aws))).filter(({ AssociationId }) => AssociationId);
          return ({ id }) => used.some((address) => ipOf(address) === id || address.AllocationId === id);
        },
      },
    },
  }),
);
