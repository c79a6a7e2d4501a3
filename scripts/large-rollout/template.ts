import type { Json } from '../../lib/model/json.ts';

export const RESOURCES_PER_SERVICE = 10;

type Resources = Record<string, { Type: string; Properties: Record<string, Json> }>;

const arn = (name: string): Json => ({ 'Fn::GetAtt': [name, 'Arn'] });
const policy = (...Statement: Json[]): Json => ({ Version: '2012-10-17', Statement });

/** Nine resources that refer to each other, as a small service's do. */
function service(n: number, release: string): Resources {
  const Tags = [{ Key: 'Service', Value: `service-${n}` }];
  return {
    [`Bucket${n}`]: { Type: 'AWS::S3::Bucket', Properties: { VersioningConfiguration: { Status: 'Enabled' }, Tags } },
    [`DeadLetters${n}`]: { Type: 'AWS::SQS::Queue', Properties: { MessageRetentionPeriod: 1_209_600 } },
    [`Queue${n}`]: {
      Type: 'AWS::SQS::Queue',
      Properties: { RedrivePolicy: { deadLetterTargetArn: arn(`DeadLetters${n}`), maxReceiveCount: 5 }, Tags },
    },
    [`Topic${n}`]: { Type: 'AWS::SNS::Topic', Properties: { Tags } },
    [`Table${n}`]: {
      Type: 'AWS::DynamoDB::Table',
      Properties: {
        BillingMode: 'PAY_PER_REQUEST',
        AttributeDefinitions: [{ AttributeName: 'id', AttributeType: 'S' }],
        KeySchema: [{ AttributeName: 'id', KeyType: 'HASH' }],
      },
    },
    [`Logs${n}`]: { Type: 'AWS::Logs::LogGroup', Properties: { RetentionInDays: 30 } },
    [`Role${n}`]: {
      Type: 'AWS::IAM::Role',
      Properties: {
        RoleName: `service-${n}`,
        AssumeRolePolicyDocument: policy({
          Effect: 'Allow',
          Principal: { Service: 'lambda.amazonaws.com' },
          Action: 'sts:AssumeRole',
        }),
      },
    },
    [`Access${n}`]: {
      Type: 'AWS::IAM::RolePolicy',
      Properties: {
        RoleName: { Ref: `Role${n}` },
        PolicyName: 'access',
        PolicyDocument: policy(
          { Effect: 'Allow', Action: 's3:ListBucket', Resource: arn(`Bucket${n}`) },
          { Effect: 'Allow', Action: 'sqs:ReceiveMessage', Resource: arn(`Queue${n}`) },
          { Effect: 'Allow', Action: 'sns:Publish', Resource: { Ref: `Topic${n}` } },
          { Effect: 'Allow', Action: 'dynamodb:GetItem', Resource: arn(`Table${n}`) },
        ),
      },
    },
    [`Release${n}`]: {
      Type: 'AWS::SSM::Parameter',
      Properties: { Name: `/service-${n}/release`, Type: 'String', Value: release },
    },
  };
}

/**
 * A template with ten resources for each service, and the shapes that grow with it: a chain of dependencies through
 * all the services, one policy on all their queues, and an output for each.
 */
export function templateFor(services: number, release: string): Json {
  const numbers = Array.from({ length: services }, (_, n) => n);
  const links = numbers.slice(1).map((n) => {
    const Value = { Ref: n > 1 ? `Link${n - 1}` : 'Queue0' };
    return [`Link${n}`, { Type: 'AWS::SSM::Parameter', Properties: { Type: 'String', Value } }];
  });
  const tlsOnly = { Bool: { 'aws:SecureTransport': 'false' } };
  return {
    Resources: {
      ...Object.assign({}, ...numbers.map((n) => service(n, release))),
      ...Object.fromEntries(links),
      TlsOnly: {
        Type: 'AWS::SQS::QueuePolicy',
        Properties: {
          Queues: numbers.map((n) => ({ Ref: `Queue${n}` })),
          PolicyDocument: policy({
            Effect: 'Deny',
            Principal: '*',
            Action: 'sqs:*',
            Resource: '*',
            Condition: tlsOnly,
          }),
        },
      },
    },
    Outputs: Object.fromEntries(numbers.map((n) => [`Queue${n}`, { Value: { Ref: `Queue${n}` } }])),
  };
}
