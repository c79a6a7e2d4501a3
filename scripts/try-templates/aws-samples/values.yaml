# For `--values`, with the public repository aws-cloudformation/aws-cloudformation-templates.
given: given.yaml
parameters:
  AccountIdDestination: "111122223333"
  AccountIdSource: "111122223333"
  CentralEventBusArn: arn:aws:events:us-east-1:111122223333:event-bus/central
  EnvName: "{stack}-dev"
  LambdaHandlerPath: index.lambda_handler
  PeerOwnerIds: "111122223333,444455556666"
  PeerVPCCIDR: 10.9.0.0/16
  PolicyBucketName: "{Bucket}"
  PublisherAccountID: "111122223333"
  RouteTableIds: "{RouteTable}"
  SecurityGroupIds: "{Group}"
  SubscriptionEndPoint: "{QueueArn}"
  # The emulator does not ask whether a route's target exists.
  VPCPeeringConnectionId: pcx-0123456789abcdef0
