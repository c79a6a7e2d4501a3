# Each resource stands for one change by hand in codify.test.ts.
Transform: AWS::LanguageExtensions
Parameters:
  Stage: { Type: String, Default: dev }
  Retention: { Type: Number, Default: 3600 }
  Delay: { Type: Number, Default: 1 }
  Token: { Type: String, NoEcho: true }
Mappings:
  Sizes:
    dev: { Message: 1024 }
    prod: { Message: 2048 }
Conditions:
  IsProd: !Equals [!Ref Stage, prod]
Resources:
  Timeout:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 60 # seconds
  Bare:
    Type: AWS::SQS::Queue
  FromParameter:
    Type: AWS::SQS::Queue
    Properties:
      MessageRetentionPeriod: !Ref Retention
  FromMapping:
    Type: AWS::SQS::Queue
    Properties:
      MaximumMessageSize: !FindInMap [Sizes, !Ref Stage, Message]
  FromBranch:
    Type: AWS::SQS::Queue
    Properties:
      ReceiveMessageWaitTimeSeconds: !If [IsProd, 10, !Ref AWS::NoValue]
  Redriven:
    Type: AWS::SQS::Queue
  Retagged:
    Type: AWS::SQS::Queue
    Properties:
      Tags:
        - { Key: Audited, Value: never }
  Untagged:
    Type: AWS::SQS::Queue
    Properties:
      Tags:
        - Key: Team
          Value: orders
        - Key: Stage
          Value: !Ref Stage
  WithPolicy:
    Type: AWS::SQS::Queue
  ItsPolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref WithPolicy]
      PolicyDocument:
        Version: 2012-10-17
        Statement:
          - Effect: Allow
            Principal: { Service: sns.amazonaws.com }
            Action: sqs:SendMessage
            Resource: !GetAtt WithPolicy.Arn

  Versioned:
    Type: AWS::S3::Bucket
    Properties:
      VersioningConfiguration: { Status: Enabled }
  Unblocked:
    Type: AWS::S3::Bucket
  Expiring:
    Type: AWS::S3::Bucket
    Properties:
      LifecycleConfiguration:
        Rules:
          # Scratch files.
          - Id: old
            Status: Enabled
            Prefix: tmp/
            ExpirationInDays: 30

  Opened:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: web
      SecurityGroupIngress:
        - { IpProtocol: tcp, FromPort: 443, ToPort: 443, CidrIp: 10.0.0.0/8 }
  Closed:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: web
      SecurityGroupIngress:
        - IpProtocol: tcp
          FromPort: 443
          ToPort: 443
          CidrIp: 10.0.0.0/8
        - IpProtocol: tcp
          FromPort: 80
          ToPort: 80
          SourceSecurityGroupId: !GetAtt Opened.GroupId

  Attached:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: &trust
        Version: "2012-10-17"
        Statement: [{ Effect: Allow, Principal: { Service: lambda.amazonaws.com }, Action: "sts:AssumeRole" }]
  Inline:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: *trust
  Described:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: *trust
      Description: !Sub ${Stage} worker

  Text:
    Type: AWS::SSM::Parameter
    Properties: { Type: String, Value: private }
  Named:
    Type: AWS::SNS::Topic
    Properties:
      DisplayName: Orders
  Table:
    Type: AWS::DynamoDB::Table
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions: [{ AttributeName: id, AttributeType: S }]
      KeySchema: [{ AttributeName: id, KeyType: HASH }]
  Logs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: 30
  Images:
    Type: AWS::ECR::Repository
    Properties:
      ImageTagMutability: "IMMUTABLE"
  Nightly:
    Type: AWS::Events::Rule
    Properties:
      ScheduleExpression: rate(1 day)

  Shared:
    Type: AWS::SQS::Queue
    Properties:
      DelaySeconds: !Ref Delay
  Fn::ForEach::Loop:
    - Name
    - [A, B]
    - Loop${Name}:
        Type: AWS::SQS::Queue
        Properties:
          DelaySeconds: !Ref Delay
          VisibilityTimeout: 60
  Hidden:
    Type: AWS::SSM::Parameter
    Properties: { Type: String, Value: !Ref Token }
  Deleted:
    Type: AWS::SQS::Queue
  Granted:
    Type: AWS::SQS::Queue
