import { describe, expect, it } from 'vitest';
import { touchedBy } from '../../../lib/drivers/events.ts';
import { firstClassProvider } from '../../../lib/drivers/index.ts';
import { affectedResources } from '../../../lib/index.ts';

const event = (eventName: string, requestParameters, responseElements = {}) => ({
  eventSource: 'ec2.amazonaws.com',
  eventName,
  requestParameters,
  responseElements,
});
const named = (...parts: Parameters<typeof event>) =>
  affectedResources(event(...parts)).map(({ type, id }) => `${type.replace('AWS::EC2::', '')} ${id}`);
const groupSet = { items: [{ groupId: 'sg-1' }] };

describe("EC2's events", () => {
  it.each(['CreateTags', 'DeleteTags'])('%s names each resource under its own type', (name) => {
    const ids = [
      'sg-1',
      'sgr-1',
      'vpc-1',
      'vpce-1',
      'subnet-1',
      'igw-1',
      'eigw-1',
      'rtb-1',
      'i-1',
      'i-2',
      'vol-1',
      'eni-1',
    ];
    expect(named(name, { resourcesSet: { items: ids.map((resourceId) => ({ resourceId })) } }).sort()).toEqual([
      'Instance i-1',
      'Instance i-2',
      'InternetGateway igw-1',
      'RouteTable rtb-1',
      'SecurityGroup sg-1',
      'Subnet subnet-1',
      'VPC vpc-1',
    ]);
  });

  it.each([
    [
      'AuthorizeSecurityGroupIngress',
      { groupId: 'sg-1', ipPermissions: { items: [{ groups: { items: [{ groupId: 'sg-2' }] } }] } },
      {},
      'SecurityGroup sg-1',
    ],
    ['AuthorizeSecurityGroupIngress', { groupName: 'web' }, { securityGroupRuleSet: groupSet }, 'SecurityGroup sg-1'],
    ['RevokeSecurityGroupIngress', { groupName: 'web' }, {}, 'SecurityGroup web'],
    [
      'UpdateSecurityGroupRuleDescriptionsEgress',
      { UpdateSecurityGroupRuleDescriptionsEgressRequest: { GroupId: 'sg-1' } },
      {},
      'SecurityGroup sg-1',
    ],
    ['CreateSubnet', { vpcId: 'vpc-1' }, { subnet: { subnetId: 'subnet-1', vpcId: 'vpc-1' } }, 'Subnet subnet-1'],
    [
      'DisassociateSubnetCidrBlock',
      {},
      { DisassociateSubnetCidrBlockResponse: { subnetId: 'subnet-1' } },
      'Subnet subnet-1',
    ],
    ['DetachInternetGateway', { vpcId: 'vpc-1', internetGatewayId: 'igw-1' }, {}, 'VPC vpc-1'],
    ['CreateRoute', { routeTableId: 'rtb-1', instanceId: 'i-1' }, {}, 'RouteTable rtb-1'],
    [
      'AssociateRouteTable',
      { routeTableId: 'rtb-1', subnetId: 'subnet-1' },
      { associationId: 'rtbassoc-1' },
      'RouteTable rtb-1',
    ],
    ['ModifyInstanceAttribute', { instanceId: 'i-1', groupSet }, {}, 'Instance i-1'],
    [
      'ModifyInstanceMetadataOptions',
      { ModifyInstanceMetadataOptionsRequest: { InstanceId: 'i-1' } },
      {},
      'Instance i-1',
    ],
  ])('%s names only what it acted on (%#)', (name, request, response, resource) => {
    expect(named(name, request, response)).toEqual([resource]);
  });

  it.each([
    ['SecurityGroup', { GroupName: 'Web' }, event('DeleteSecurityGroup', { groupName: 'web' })],
    [
      'SubnetRouteTableAssociation',
      { RouteTableId: 'rtb-1' },
      event('DisassociateRouteTable', { associationId: 'rtbassoc-9' }),
    ],
    [
      'SubnetRouteTableAssociation',
      { RouteTableId: 'rtb-1' },
      event('ReplaceRouteTableAssociation', { associationId: 'rtbassoc-9', routeTableId: 'rtb-2' }),
    ],
    [
      'Instance',
      { SecurityGroupIds: ['sg-2'] },
      event('ModifyNetworkInterfaceAttribute', { networkInterfaceId: 'eni-1', groupSet }),
    ],
  ])('reach a %s that they do not name (%#)', (type, desired, trailEvent) => {
    const keyOf = ({ type, id }) => `${type} ${firstClassProvider(type)?.indexKey?.(id) ?? id}`;
    const linked = firstClassProvider(`AWS::EC2::${type}`)?.links?.({ id: 'any', desired }).map(keyOf);
    expect(affectedResources(trailEvent).filter((ref) => linked?.includes(keyOf(ref)))).toHaveLength(1);
  });

  it('ignore a change to an interface that leaves its groups alone', () => {
    expect(
      named('ModifyNetworkInterfaceAttribute', { networkInterfaceId: 'eni-1', sourceDestCheck: { value: false } }),
    ).toEqual([]);
  });

  it.each([
    ['Subnet', 'ModifySubnetAttribute', { mapPublicIpOnLaunch: { value: true } }, ['MapPublicIpOnLaunch']],
    ['VPC', 'ModifyVpcAttribute', { enableDnsSupport: { value: false } }, ['EnableDnsSupport']],
    ['Instance', 'ModifyInstanceAttribute', { sourceDestCheck: { value: false } }, ['SourceDestCheck']],
    ['Instance', 'ModifyInstanceAttribute', { attribute: 'userData', value: 'hidden' }, ['UserDataDigest']],
    ['Instance', 'ModifyInstanceAttribute', { attribute: 'disableApiTermination' }, ['DisableApiTermination']],
    ['Instance', 'ModifyInstanceAttribute', { enaSupport: { value: true } }, []],
  ])('say which property of a %s was set', (type, name, request, properties) => {
    expect(touchedBy(event(name, request), `AWS::EC2::${type}`)).toEqual(properties);
  });
});
