Description: What the samples expect to find in the account.
Resources:
  Bucket:
    Type: AWS::S3::Bucket
  Queue:
    Type: AWS::SQS::Queue
  Vpc:
    Type: AWS::EC2::VPC
    Properties:
      CidrBlock: 10.8.0.0/16
  RouteTable:
    Type: AWS::EC2::RouteTable
    Properties:
      VpcId: !Ref Vpc
  Group:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: Reached from a peer
      VpcId: !Ref Vpc
Outputs:
  Bucket:
    Value: !Ref Bucket
  QueueArn:
    Value: !GetAtt Queue.Arn
  RouteTable:
    Value: !Ref RouteTable
  Group:
    Value: !Ref Group
