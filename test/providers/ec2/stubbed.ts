/** The properties that are tested only against a stub, because the emulator drops them or lacks their calls. */
export const stubbed: Record<string, string[]> = {
  'AWS::EC2::Instance': ['DisableApiTermination', 'MetadataOptions', 'SecurityGroupIds', 'SecurityGroups'],
  'AWS::EC2::Route': [
    'CarrierGatewayId',
    'CoreNetworkArn',
    'DestinationIpv6CidrBlock',
    'DestinationPrefixListId',
    'EgressOnlyInternetGatewayId',
    'InstanceId',
    'LocalGatewayId',
    'NetworkInterfaceId',
    'OdbNetworkArn',
    'TransitGatewayId',
    'VpcEndpointId',
    'VpcPeeringConnectionId',
  ],
  'AWS::EC2::SecurityGroupEgress': ['DestinationPrefixListId'],
  'AWS::EC2::SecurityGroupIngress': ['SourcePrefixListId'],
  'AWS::EC2::Subnet': ['AssignIpv6AddressOnCreation', 'EnableDns64', 'EnableLniAtDeviceIndex', 'Ipv6CidrBlock'],
  'AWS::EC2::VPC': ['InstanceTenancy'],
};
