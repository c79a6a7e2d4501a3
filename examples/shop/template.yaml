Description: The back end of a small shop

Parameters:
  Stage:
    Type: String
    AllowedValues: [dev, prod]

Conditions:
  IsProd: !Equals [!Ref Stage, prod]

Resources:
  Uploads:
    Type: AWS::S3::Bucket
    Properties:
      VersioningConfiguration: !If [IsProd, { Status: Enabled }, !Ref AWS::NoValue]

  Orders:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: !Sub shop-${Stage}-orders
      VisibilityTimeout: 60

  Web:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: HTTPS from anywhere
      SecurityGroupIngress:
        - { IpProtocol: tcp, FromPort: 443, ToPort: 443, CidrIp: 0.0.0.0/0 }

  Worker:
    Type: AWS::IAM::Role
    Properties:
      RoleName: !Join ["-", [shop, !Ref Stage, worker]]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - { Effect: Allow, Principal: { Service: lambda.amazonaws.com }, Action: sts:AssumeRole }
      Policies:
        - PolicyName: take-orders
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - { Effect: Allow, Action: [sqs:ReceiveMessage, sqs:DeleteMessage], Resource: !GetAtt Orders.Arn }

  OrdersUrl:
    Type: AWS::SSM::Parameter
    Properties:
      Name: !Sub /shop/${Stage}/orders-url
      Type: String
      Value: !Ref Orders

Outputs:
  Uploads:
    Value: !Ref Uploads
  WebGroup:
    Value: !GetAtt Web.GroupId
